def lessons_page(bench: object) -> None:
    pass

def export_tab(bench: object) -> None:
    pass

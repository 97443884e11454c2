def data_tab(bench: object) -> None:
    pass

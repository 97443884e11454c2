def results_tab(bench: object) -> None:
    pass

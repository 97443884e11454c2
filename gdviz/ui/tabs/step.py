def step_tab(bench: object) -> None:
    pass

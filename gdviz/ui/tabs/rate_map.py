def rate_map_tab(bench: object) -> None:
    pass

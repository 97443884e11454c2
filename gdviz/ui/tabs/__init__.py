"""The tabs under the player. Only the open one is computed."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

Tabs = Mapping[str, Callable[[Any], None]]


def open_tab(key: str, tabs: Tabs) -> str:
    name = st.session_state.get(f"{key}-tab")
    return name if isinstance(name, str) and name in tabs else next(iter(tabs))


def show_tabs(state: Any, tabs: Tabs) -> None:
    if state.exercise:  # the rate map would find the rate
        tabs = {name: draw for name, draw in tabs.items() if name != "Rate map"}
    containers = st.tabs(list(tabs), key=f"{state.key}-tab", on_change="rerun")
    for container, draw in zip(containers, tabs.values(), strict=True):
        if container.open:
            with container:
                draw(state)

"""Mounting the browser's side: the player, plain charts, and the shell that loads them."""

import threading
from collections.abc import Callable
from typing import Any

import streamlit as st

from gdviz.ui.server.routes import CLOSED_URL, PLAYER_URL, PLOTLY_URL

Event = dict[str, Any]
first_picture = threading.Event()  # set once any visitor has been sent a player

_LOAD = f"""
const address = (path) => new URL(path, document.baseURI).href;
const added = (tag, attributes) => new Promise((onload, onerror) =>
  document.head.append(Object.assign(document.createElement(tag), attributes, {{ onload, onerror }})));
const loaded = () => window.gdviz ??= Promise.all([
  import(address("{PLAYER_URL}/component.js")),
  added("script", {{ src: address("{PLOTLY_URL}") }}),
  ...["player", "dial"].map((name) =>
    added("link", {{ rel: "stylesheet", href: address(`{PLAYER_URL}/${{name}}.css`) }})),
]).then(([module]) => module);
"""
_VIEW = """
export default function (component) {
  loaded().then((module) => module.show(component));
  return () => loaded().then((module) => module.hide(component.parentElement));
}
"""
_SHELL = f"""
export default function ({{ setStateValue }}) {{
  loaded();
  import(address("{PLAYER_URL}/tab.js")).then((tab) => tab.connect(setStateValue, address("{CLOSED_URL}")));
}}
"""
_NEWS = f"""
export default function ({{ data }}) {{
  import(address("{PLAYER_URL}/tab.js")).then((tab) => tab.hear(data));
}}
"""


def _mount(name: str, script: str, key: str, data: object, on_event: Callable[[Event], None] | None = None) -> Any:
    def deliver() -> None:
        event = st.session_state[key].get("event")
        if on_event and isinstance(event, dict):
            on_event(event)

    component = st.components.v2.component(name, js=_LOAD + script, isolate_styles=False)
    return component(key=key, data=data, on_event_change=deliver)


def shell() -> Event | None:
    """Start loading Plotly while Python works. Returns the tab's last report: see `BrowserTab`."""
    report = _mount("gdviz_shell", _SHELL, "shell", None).get("event")
    return report if isinstance(report, dict) else None


def tell_tab(news: Event) -> None:
    _mount("gdviz_news", _NEWS, "news", news)


def show(key: str, payload: bytes, on_event: Callable[[Event], None] | None = None) -> None:
    """Draw a packed payload. The view under one key lives on from run to run."""
    _mount("gdviz_view", _VIEW, key, payload, on_event)

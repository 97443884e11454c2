"""Mounting the browser's side: the player, plain charts, and the shell that loads them."""

import threading
from collections.abc import Callable
from typing import Any

import streamlit as st

from gdviz.ui.server.routes import PLAYER_URL, PLOTLY_URL

Event = dict[str, Any]
first_picture = threading.Event()  # set once any visitor has been sent a player

_LOAD = f"""
const address = (path) => new URL(path, document.baseURI).href;
const added = (tag, attributes) => new Promise((onload, onerror) =>
  document.head.append(Object.assign(document.createElement(tag), attributes, {{ onload, onerror }})));
const loaded = () => window.gdviz ??= Promise.all([
  import(address("{PLAYER_URL}/component.js")),
  added("script", {{ src: address("{PLOTLY_URL}") }}),
  added("link", {{ rel: "stylesheet", href: address("{PLAYER_URL}/player.css") }}),
]).then(([module]) => module);
"""
_VIEW = """
export default function (component) {
  loaded().then((module) => module.show(component));
  return () => loaded().then((module) => module.hide(component.parentElement));
}
"""
_SHELL = """
export default function ({ setStateValue }) {
  loaded();
  // A state, not a trigger: Streamlit reruns on Back too, and that rerun can swallow a trigger.
  window.onpopstate = () => setStateValue("event", { link: location.search, at: Date.now() });
}
"""


def _mount(name: str, script: str, key: str, data: bytes | None, on_event: Callable[[Event], None] | None) -> None:
    def deliver() -> None:
        event = st.session_state[key].get("event")
        if on_event and isinstance(event, dict):
            on_event(event)

    component = st.components.v2.component(name, js=_LOAD + script, isolate_styles=False)
    component(key=key, data=data, on_event_change=deliver)


def shell(on_event: Callable[[Event], None]) -> None:
    """Start loading Plotly while Python works, and report the browser's Back and Forward."""
    _mount("gdviz_shell", _SHELL, "shell", None, on_event)


def show(key: str, payload: bytes, on_event: Callable[[Event], None] | None = None) -> None:
    """Draw a packed payload. The view under one key lives on from run to run."""
    _mount("gdviz_view", _VIEW, key, payload, on_event)

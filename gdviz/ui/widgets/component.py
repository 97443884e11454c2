"""Mounting the browser's side: the player, plain charts, and the shell that loads them."""

import threading
from collections.abc import Callable
from typing import Any

import streamlit as st

from gdviz.ui.server.routes import CLOSED_URL, PLAYER_URL, PLOTLY_URL

Event = dict[str, Any]
first_picture = threading.Event()  # set once any visitor has been sent a player

_UNLOADED = (
    "✕ The pictures cannot be drawn, because the browser could not load {file}. Reload the page. If that does not help,"
    " tell whoever hosts gdviz: a proxy may be keeping back the files under gdviz/."
)
# A proxy may answer with a page of its own. A browser refuses that as a module or a style, but runs it as a script.
_LOAD = f"""
const address = (path) => new URL(path, document.baseURI).href;
const added = (tag, attributes) => new Promise((onload, onerror) =>
  document.head.append(Object.assign(document.createElement(tag), attributes, {{ onload, onerror }})));
const needed = (file, load) => load(address(file)).catch(() => Promise.reject(file));
const imported = (name) => needed(`{PLAYER_URL}/${{name}}.js`, (url) => import(url));
const loaded = () => window.gdviz ??= Promise.all([
  imported("component"),
  imported("tab"),
  needed("{PLOTLY_URL}", (src) => added("script", {{ src }}).then(() => window.Plotly ?? Promise.reject())),
  ...["player", "dial"].map((name) =>
    needed(`{PLAYER_URL}/${{name}}.css`, (href) => added("link", {{ rel: "stylesheet", href }}))),
]).then(([module]) => module);
const leftToTheView = () => {{}};
"""
_VIEW = f"""
export default function (component) {{
  const sayWhy = (file) => component.parentElement.replaceChildren(Object.assign(document.createElement("div"), {{
    className: "gd-say gd-error", role: "alert", textContent: `{_UNLOADED.format(file="${file}")}`,
  }}));
  loaded().then((module) => module.show(component), sayWhy);
  return () => loaded().then((module) => module.hide(component.parentElement), leftToTheView);
}}
"""
_SHELL = f"""
export default function ({{ setStateValue }}) {{
  loaded().catch(leftToTheView);
  imported("tab").then((tab) => tab.connect(setStateValue, address("{CLOSED_URL}")), leftToTheView);
}}
"""
_NEWS = """
export default function ({ data }) {
  imported("tab").then((tab) => tab.hear(data), leftToTheView);
}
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

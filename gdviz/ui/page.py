"""The script that Streamlit runs afresh on every change."""

from typing import Any

import streamlit as st

from gdviz.ui.server.routes import page_style
from gdviz.ui.widgets import component


def _on_shell_event(event: dict[str, Any]) -> None:
    from gdviz.ui.state.session import went_back

    went_back(str(event.get("link", "")))


def _navigate(page: str) -> None:
    st.session_state["session"].page = page


def main() -> None:
    st.set_page_config(page_title="gdviz: see gradient descent", layout="wide", initial_sidebar_state=256)
    with st.container(key="hidden"):
        st.html(f"<style>{page_style()}</style>")
        component.shell(_on_shell_event)

    # The engine takes a moment to import, during which the shell has the browser load Plotly.
    from gdviz.ui.pages.compare import compare_page
    from gdviz.ui.pages.functions import functions_page
    from gdviz.ui.pages.lessons import lessons_page
    from gdviz.ui.state.session import PAGES, current
    from gdviz.ui.widgets.controls import bound

    session = current()
    with st.sidebar:
        st.html('<div class="gd-brand">gdviz <small>see gradient descent</small></div>')
        if session.shown_controls is None:
            wiring = bound("page", session.page, _navigate)
            options = {"required": True, "label_visibility": "collapsed", "width": "stretch"}
            st.segmented_control("Page", PAGES, format_func=PAGES.__getitem__, **wiring, **options)  # type: ignore[call-overload]
    {"compare": compare_page, "functions": functions_page, "lessons": lessons_page}[session.page](session)
    session.write_link()
    if session.state.adjusted:
        session.state.adjusted = False
        st.rerun()


main()

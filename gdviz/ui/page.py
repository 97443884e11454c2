"""The script that Streamlit runs afresh on every change."""

from typing import Any

import streamlit as st

from gdviz.ui import component
from gdviz.ui.routes import page_style


def _on_shell_event(event: dict[str, Any]) -> None:
    from gdviz.ui.session import went_back

    went_back(str(event.get("link", "")))


def _navigate(page: str) -> None:
    st.session_state["session"].page = page


def main() -> None:
    st.set_page_config(page_title="gdviz: see gradient descent", layout="wide", initial_sidebar_state=256)
    with st.container(key="hidden"):
        st.html(f"<style>{page_style()}</style>")
        component.shell(_on_shell_event)

    # The engine takes a moment to import, during which the shell has the browser load Plotly.
    from gdviz.ui.compare_page import compare_page
    from gdviz.ui.controls import bound
    from gdviz.ui.functions_page import functions_page
    from gdviz.ui.lessons_page import lessons_page
    from gdviz.ui.session import PAGES, current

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

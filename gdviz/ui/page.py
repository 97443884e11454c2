"""The script that Streamlit runs afresh on every change."""

from contextlib import AbstractContextManager

import streamlit as st

from gdviz.ui.server.routes import page_style
from gdviz.ui.server.turns import Rank, making_a_page
from gdviz.ui.widgets import component


def _navigate(page: str) -> None:
    st.session_state["session"].page = page


def _page(hidden: AbstractContextManager[object], report: component.Event | None) -> None:
    # The engine takes a moment to import, during which the shell has the browser load Plotly.
    from gdviz.ui.pages.compare import compare_page
    from gdviz.ui.pages.functions import functions_page
    from gdviz.ui.pages.lessons import lessons_page
    from gdviz.ui.state.browser_tab import current_tab
    from gdviz.ui.state.session import PAGES
    from gdviz.ui.widgets.controls import bound
    from gdviz.ui.widgets.texts import say

    tab = current_tab()
    tab.hear(report)
    session = tab.session
    session.compare.drop_erased()
    tab.save()  # now as well as afterwards, since a long run may never finish
    with st.container(key="loss", horizontal=True, vertical_alignment="center"):
        if tab.loss:
            say(tab.loss, "error")
            st.button("Dismiss", key="dismiss-loss", on_click=setattr, args=(tab, "loss", ""))
    if session.shown_controls is None:
        with st.sidebar:
            st.html('<div class="gd-brand">gdviz <small>see gradient descent</small></div>')
            wiring = bound("page", session.page, _navigate)
            options = {"required": True, "label_visibility": "collapsed", "width": "stretch"}
            st.segmented_control("Page", PAGES, format_func=PAGES.__getitem__, **wiring, **options)  # type: ignore[call-overload]
    {"compare": compare_page, "functions": functions_page, "lessons": lessons_page}[session.page](session)
    tab.save()
    tab.write_link()
    with hidden:
        component.tell_tab(tab.news())
    if session.state.adjusted:
        session.state.adjusted = False
        st.rerun()


def main() -> None:
    st.set_page_config(page_title="gdviz: see gradient descent", layout="wide", initial_sidebar_state=256)
    with (hidden := st.container(key="hidden")):
        st.html(f"<style>{page_style()}</style>")
        report = component.shell()
    session = st.session_state.get("session")
    with making_a_page(Rank.CHANGE if session and not session.compare.offered else Rank.FIRST_PICTURE):
        _page(hidden, report)


main()

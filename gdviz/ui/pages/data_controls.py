"""Choosing a table and its columns."""

from collections.abc import Sequence
from contextlib import suppress

import streamlit as st

from gdviz.errors import InputError
from gdviz.lessons.opening import SUFFIXES, read_upload
from gdviz.notices import Notice
from gdviz.tables.choose import guess_columns
from gdviz.tables.derived import name_of
from gdviz.tables.table import Table
from gdviz.ui.state.authoring import open_lessons
from gdviz.ui.state.browser_tab import current_tab
from gdviz.ui.state.session import Session
from gdviz.ui.state.source import PASTED
from gdviz.ui.state.states import READING, TableState
from gdviz.ui.tabs.data import offer_choices
from gdviz.ui.widgets.controls import bound, control, drawer
from gdviz.ui.widgets.texts import literal, say
from gdviz.ui.widgets.uploader import uploader
from gdviz.ui.widgets.work import stop_if_replaced, work


def _remove_table() -> None:
    session = current_tab().session
    session.compare.remove_table()
    if session.lessons.own.tables():
        text = "Your slides have their own copies of their tables. To remove those too, delete the slides."
        session.compare.notices.append(Notice(text, warning=True))


def source_controls(state: TableState) -> None:
    source, titles = state.source, state.shelf.titles()
    with st.container(horizontal=True, key="table-choice", gap="xxsmall", wrap=False, vertical_alignment="bottom"):
        st.selectbox(
            "Data",
            titles,
            format_func=lambda key: titles.get(key, key),
            help="A sample, or a table of your own. Your table stays in the memory of the computer that runs gdviz.",
            placeholder="Upload the table",
            **bound("sample", source.key if source else None, state.choose_table),
        )
        if state.has_own_table:
            about = "Remove this table from gdviz, with its edits and kept runs. Your file is not touched."
            st.button("✕", key="remove-table", help=about, on_click=_remove_table)

    pasting = st.session_state.setdefault("pasting", bool(state.pasted))
    with st.container(horizontal=True, key="own-table", gap="xsmall", wrap=False):
        uploader("Upload a table", "upload", state.offer)
        st.button("Paste", key="open-paste", on_click=st.session_state.update, kwargs={"pasting": not pasting})
    with st.container(key="paste-box"):
        if pasting:
            _paste_box(state)


def _paste_box(state: TableState) -> None:
    """It stands in the sidebar, since a pop-up that is closed by a click outside it loses its text."""

    def use() -> None:
        if text := st.session_state["paste"].strip("\r\n"):
            state.offer(PASTED, text.encode(errors="replace"))

    wiring = bound("paste", state.pasted, lambda text: setattr(state, "pasted", text))
    st.text_area("Cells copied from a spreadsheet, or lines of a CSV", height=140, **wiring)
    st.button("Use this table", on_click=use, type="primary", width="stretch")


def offer_way_back(state: TableState) -> None:
    """Beside an error about a table that has never given a result."""
    if state.source and not state.source.fitted and (good := [own for own in state.shelf.own if own.fitted]):
        title = state.shelf.titles()[good[0].key]
        st.button(f"Back to {literal(title)}", key="way-back", on_click=state.choose_table, args=(good[0].key,))


def try_offered_file(session: Session) -> None:
    """A file that cannot be read leaves the visitor's table and settings as they were."""
    state = session.compare
    if (offered := state.offered) is None:
        return
    try:
        if (file := offered.source) and file.name.lower().endswith(SUFFIXES):
            open_lessons(session, work(lambda: read_upload(file.name, file.data or b"")))
            state.offered = None
            st.rerun()  # it may belong on another page
        table = work(offered.table)
    except InputError as error:
        with st.container(horizontal=True, vertical_alignment="center"):
            say(str(error), "error")
            st.button("Dismiss", on_click=setattr, args=(state, "offered", None))
        offer_choices(offered, error.setting)
        with st.container(horizontal=True, width=600):
            for name in READING:
                if name == error.setting or name in offered.settings.chosen():
                    control(offered, name)
    else:
        state.take_offer(offered, table)
        st.session_state["pasting"] = bool(state.pasted)


def settle_columns(state: TableState, table: Table) -> None:
    """Fill in the first guess at x and y, so that the sidebar shows what is being fitted."""
    with state.turn, suppress(InputError):  # the run reports it
        stop_if_replaced()
        state.fit_columns(table)
        x, y = guess_columns(table, state.settings.x, state.settings.y)
        state.settings = state.settings.changed(x=x, y=y)


def column_control(state: TableState, table: Table, name: str) -> None:
    """The pickers for x and y take a typed formula too. One that cannot be read changes nothing."""
    settings = state.settings

    def choose(x: Sequence[str], y: str | None) -> None:
        try:
            y = y and name_of(table, y)
            x = [own for own in (name_of(table, text) for text in x) if own != y]
        except InputError as error:
            state.notices = [Notice(str(error), warning=True)]
        else:
            state.change(x=x, y=y)

    if name == "x":
        columns = [column for column in table.columns if column != settings.y]
        control(state, "x", columns, on_change=lambda x: choose(x, settings.y), typed=True)
        return
    control(state, "y", table.columns, on_change=lambda y: choose(settings.x, y), typed=True)
    if (
        settings.y
        and settings.y in table.cells
        and (settings.positive is not None or _has_many_classes(table, settings.y))
    ):
        control(state, "positive", table.categories(settings.y))


def shaping_controls(state: TableState, table: Table) -> None:
    """What else can be done to the columns and the rows, under the pickers."""
    chosen = (*state.settings.x, state.settings.y or "")
    numbers = [name for name in chosen if name in table.cells and table.kind(name) == "number"]
    st.caption("Or type a formula, such as log(area)")
    if (more := drawer("Rows and categories", "compare-shaping")).open:
        with more:
            control(state, "where")
            control(state, "category", list(dict.fromkeys([*numbers, *state.settings.category])))


def _has_many_classes(table: Table, column: str) -> bool:
    return table.kind(column) == "category" and len(table.categories(column)) > 2

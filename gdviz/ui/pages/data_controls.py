"""Choosing a table and its columns."""

from contextlib import suppress

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from gdviz.errors import InputError
from gdviz.lessons.presets import SAMPLES
from gdviz.tables.choose import guess_columns
from gdviz.tables.table import Table
from gdviz.ui.state.source import OWN, PASTED
from gdviz.ui.state.states import READING, TableState
from gdviz.ui.tabs.data import offer_choices
from gdviz.ui.widgets.controls import bound, control
from gdviz.ui.widgets.texts import say
from gdviz.ui.widgets.work import stop_if_replaced, work


def source_controls(state: TableState) -> None:
    mine = state.source if state.source and state.source.sample == OWN else state.own and state.own[0]
    titles = ({OWN: mine.name} if mine else {}) | {name: sample.title for name, sample in SAMPLES.items()}
    st.selectbox(
        "Data",
        titles,
        format_func=titles.__getitem__,
        help="A sample, or a table of your own. Your table stays on the computer that runs gdviz.",
        placeholder="Upload the table",
        **bound("sample", state.source.sample if state.source else None, state.choose_sample),
    )

    def uploaded() -> None:
        if isinstance(file := st.session_state["upload"], UploadedFile):
            state.offer(file.name, file.getvalue())
            if run := get_script_run_ctx():  # Streamlit copies the whole of a file that it holds, on every run
                run.uploaded_file_mgr.remove_file(run.session_id, file.file_id)  # type: ignore[attr-defined]

    def pasted() -> None:
        if text := st.session_state["paste"].strip("\r\n"):
            state.offer(PASTED, text.encode(errors="replace"))

    with st.container(horizontal=True, key="own-table", gap="xsmall", wrap=False):
        st.file_uploader("Upload a table", key="upload", on_change=uploaded, label_visibility="collapsed")
        with st.popover("Paste"):
            st.text_area(
                "Cells copied from a spreadsheet, or lines of a CSV", key="paste", on_change=pasted, height=180
            )
            st.button("Use this table", on_click=pasted)


def try_offered_file(state: TableState) -> None:
    """A file that cannot be read leaves the visitor's table and settings as they were."""
    if (offered := state.offered) is None:
        return
    try:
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


def settle_columns(state: TableState, table: Table) -> None:
    """Fill in the first guess at x and y, so that the sidebar shows what is being fitted."""
    with state.turn, suppress(InputError):  # the run reports it
        stop_if_replaced()
        state.fit_columns(table)
        x, y = guess_columns(table, state.settings.x, state.settings.y)
        state.settings = state.settings.changed(x=x, y=y)


def column_control(state: TableState, table: Table, name: str) -> None:
    settings = state.settings
    if name == "x":
        control(state, "x", [column for column in table.columns if column != settings.y])
        return

    def choose(y: str) -> None:
        state.change(y=y, x=[column for column in settings.x if column != y])

    control(state, "y", table.columns, on_change=choose)
    if settings.y is not None and (settings.positive is not None or _has_many_classes(table, settings.y)):
        control(state, "positive", table.categories(settings.y))


def _has_many_classes(table: Table, column: str) -> bool:
    return table.kind(column) == "category" and len(table.categories(column)) > 2

"""The table itself in the Data tab: a preview, or for a small table, a grid to edit."""

from typing import Any

import streamlit as st

from gdviz.errors import InputError
from gdviz.experiment.compare import Comparison, read_options
from gdviz.exports.markup import row, section, table, tag
from gdviz.exports.results import equation_html
from gdviz.tables.derived import ingredients
from gdviz.tables.table import Table
from gdviz.ui.state.editor import EDITABLE_COLUMNS, EDITABLE_ROWS, HELD, LINE, Editor
from gdviz.ui.state.states import TableState
from gdviz.ui.widgets.texts import say
from gdviz.ui.widgets.work import work

_ROW_PIXELS, _ROWS_IN_VIEW = 30, 13
SET_ASIDE = (
    "Your edits are not in use, since they were made when the file was read with other columns. They return with those"
    " columns, unless you edit these."
)


def _grid_key(state: TableState, editor: Editor) -> str:
    return f"{state.key}-grid-{editor.serial}"


def _held_out(state: TableState, current: Table) -> frozenset[int]:
    """The held-out lines among those that a grid can show."""
    race = state.shown.race if state.shown else None
    if not (race and race.table is current and race.settings == state.settings) or race.problem.design.held_out is None:
        return frozenset()
    return frozenset(race.dataset.lines[:EDITABLE_ROWS][race.problem.design.held_out[:EDITABLE_ROWS]].tolist())


def _editor(state: TableState, current: Table) -> Editor:
    """A grid that was off the screen has forgotten its edits, so it starts again from the table as it is now."""
    source = state.source
    assert source
    chosen = ingredients(current, (state.settings.y, *state.settings.x))
    held, editor = _held_out(state, current), source.editor
    alive = editor and _grid_key(state, editor) in st.session_state
    if not (editor and alive and editor.table is current and (editor.first, editor.held) == (chosen, held)):
        editor = source.editor = work(lambda: Editor(current, source.edits, chosen, held))
    return editor


def _on_edit(state: TableState, key: str) -> None:
    source = state.source
    if not (source and (editor := source.editor) and _grid_key(state, editor) == key):
        return
    state.change()
    report = st.session_state[key]
    try:
        if state.table() is editor.table:
            source.edit(editor.edits(report), read_options(state.settings))
            editor.table = state.table()
        redraw = editor.may_mislead(report)
    except InputError as error:
        st.session_state[f"{state.key}-refused"], redraw = f"That edit was undone. {error}", True
    if redraw:
        source.editor = None


def _undo(state: TableState) -> None:
    if state.source:
        state.source.edits = None


def show_grid(state: TableState, current: Table) -> None:
    editor = _editor(state, current)
    columns: dict[str, Any] = {LINE: st.column_config.NumberColumn("line", disabled=True, width=56, pinned=True)}
    columns[HELD] = st.column_config.TextColumn(HELD, disabled=True, width=68, pinned=True)
    for column, name in editor.names.items():
        width, numeric = 180 if len(name) > 24 else None, column in editor.numeric
        if numeric and not editor.editable:
            columns[column] = st.column_config.NumberColumn(name, width=width, format="%.15g")
        else:
            columns[column] = st.column_config.TextColumn(name, width=width, alignment="right" if numeric else "left")
    looks: dict[str, Any] = {"column_config": columns, "column_order": editor.order, "hide_index": True}
    looks |= {"row_height": _ROW_PIXELS, "placeholder": ""}
    looks["height"] = 38 + _ROW_PIXELS * min(len(editor.grid) + editor.editable, _ROWS_IN_VIEW)
    if editor.editable:
        key = _grid_key(state, editor)
        st.data_editor(editor.grid, num_rows="dynamic", key=key, on_change=_on_edit, args=(state, key), **looks)
        say("Double-click a cell to change it, and see what one outlier does. Your file is never changed.", "note")
    else:
        st.dataframe(editor.grid, **looks)
        part = f"The first {len(editor.grid):,} of {current.rows:,} rows. " * (len(editor.grid) < current.rows)
        say(f"{part}A table of up to {EDITABLE_ROWS:,} rows and {EDITABLE_COLUMNS} columns can be edited here.", "note")
    if editor.held:
        say("A held-out row only tests the fit: it moves the held-out metrics, and not the equation.", "note")


def _exact_equation(state: TableState, which: Table) -> str:
    try:
        optimum = Comparison(which, state.settings, state.shown.race if state.shown else None).optimum
    except InputError:
        return "no result"
    return optimum.equation if optimum else "no exact fit"


def show_edits(state: TableState, current: Table, original: Table) -> None:
    """The exact fit before and after, as the pictures may have scrolled out of sight, and the way back."""
    source = state.source
    if refused := st.session_state.pop(f"{state.key}-refused", None):
        say(refused, "error")
    if source is None or not source.edits:
        return
    if current is original:
        say(SET_ASIDE, "warning")
        return
    tables = {"The file": original, "Edited": current}
    fits = work(lambda: {label: _exact_equation(state, which) for label, which in tables.items()})
    rows = [row(label, [equation_html(equation)]) for label, equation in fits.items()]
    st.html(tag("div", section("What your edits do", table(["", "Exact fit"], rows, "gd-edits")), kind="gd-results"))
    st.button("Undo all edits", key=f"{state.key}-undo", on_click=_undo, args=(state,))

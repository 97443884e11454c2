"""The table itself in the Data tab: a preview, or for a small table, a grid to edit."""

from typing import Any

import streamlit as st

from gdviz.errors import InputError
from gdviz.experiment.compare import Comparison
from gdviz.exports.markup import row, section, table, tag
from gdviz.exports.results import equation_html
from gdviz.notices import Notice
from gdviz.tables.table import Table
from gdviz.ui.state.editor import EDITABLE_COLUMNS, EDITABLE_ROWS, HELD, LINE, Sheet
from gdviz.ui.state.states import TableState
from gdviz.ui.widgets.texts import say
from gdviz.ui.widgets.work import work

_ROW_PIXELS, _ROWS_IN_VIEW = 30, 13


def _grid_key(state: TableState, sheet: Sheet) -> str:
    return f"{state.key}-grid-{sheet.serial}"


def _held_out(state: TableState, current: Table) -> frozenset[int]:
    """The held-out lines among those that a grid can show."""
    race = state.shown.race if state.shown else None
    if not (race and race.table is current and race.settings == state.settings) or race.problem.design.held_out is None:
        return frozenset()
    return frozenset(race.dataset.lines[:EDITABLE_ROWS][race.problem.design.held_out[:EDITABLE_ROWS]].tolist())


def _sheet(state: TableState, current: Table, original: Table) -> Sheet:
    """A grid that was off the screen has forgotten its edits, so it starts again from the table as it is now."""
    chosen, sheet = (state.settings.y or "", *state.settings.x), st.session_state.pop(f"{state.key}-cells", None)
    alive = isinstance(sheet, Sheet) and _grid_key(state, sheet) in st.session_state
    held = _held_out(state, current)
    if not (alive and sheet.table is current and (sheet.first, sheet.held) == (chosen, held)):
        sheet = work(lambda: Sheet(current, original, chosen, held))
    assert isinstance(sheet, Sheet)
    if sheet.editable:  # remembering a large table here would keep it in memory after the next upload
        st.session_state[f"{state.key}-cells"] = sheet
    return sheet


def _on_edit(state: TableState, sheet: Sheet) -> None:
    state.change()
    try:
        if state.source and state.table() is sheet.table:
            frame = sheet.edited(st.session_state[_grid_key(state, sheet)])
            state.source.edit(frame)
            sheet.table = state.table()
    except InputError as error:
        state.notices.append(Notice(f"That edit was undone. {error}", warning=True))
        st.session_state.pop(f"{state.key}-cells", None)


def show_grid(state: TableState, current: Table, original: Table) -> None:
    sheet = _sheet(state, current, original)
    columns: dict[str, Any] = {LINE: st.column_config.NumberColumn("line", disabled=True, width=56, pinned=True)}
    columns[HELD] = st.column_config.TextColumn(HELD, disabled=True, width=68, pinned=True)
    for column, name in sheet.names.items():
        width = 180 if len(name) > 24 else None
        if sheet.grid[column].dtype.kind == "f":
            columns[column] = st.column_config.NumberColumn(name, width=width, format="%.15g")
        else:
            columns[column] = st.column_config.TextColumn(name, width=width)
    looks: dict[str, Any] = {"column_config": columns, "column_order": sheet.order, "hide_index": True}
    looks |= {"row_height": _ROW_PIXELS, "placeholder": ""}
    looks["height"] = 38 + _ROW_PIXELS * min(len(sheet.grid) + sheet.editable, _ROWS_IN_VIEW)
    if sheet.editable:
        key = _grid_key(state, sheet)
        st.data_editor(sheet.grid, num_rows="dynamic", key=key, on_change=_on_edit, args=(state, sheet), **looks)
        say("Double-click a cell to change it, and see what one outlier does. Your file is never changed.", "note")
    else:
        st.dataframe(sheet.grid, **looks)
        part = f"The first {len(sheet.grid):,} of {current.rows:,} rows. " * (len(sheet.grid) < current.rows)
        say(f"{part}A table of up to {EDITABLE_ROWS:,} rows and {EDITABLE_COLUMNS} columns can be edited here.", "note")
    if sheet.held:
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
    if source is None or source.edited is None:
        return
    tables = {"The file": original, "Edited": current}
    fits = work(lambda: {label: _exact_equation(state, which) for label, which in tables.items()})
    rows = [row(label, [equation_html(equation)]) for label, equation in fits.items()]
    st.html(tag("div", section("What your edits do", table(["", "Exact fit"], rows, "gd-edits")), kind="gd-results"))
    st.button("Undo all edits", key=f"{state.key}-undo", on_click=source.edit, args=(None,))

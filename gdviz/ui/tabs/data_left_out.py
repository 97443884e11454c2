"""Each row that was left out, with its line and the reason."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from gdviz.errors import InputError
from gdviz.experiment.compare import dataset_for
from gdviz.exports.markup import remark, row, section, table, tag
from gdviz.tables.table import SHOWN_CELLS, LeftOut, Table
from gdviz.text import count
from gdviz.ui.state.states import TableState
from gdviz.ui.widgets.work import work

_PAGE = 200


def _unusable(state: TableState, current: Table) -> Sequence[LeftOut] | None:
    """What the reader and the chosen columns leave out. None if those columns cannot be used."""
    settings, race = state.settings, state.shown.race if state.shown else None
    if race and race.table is current and race.settings == settings:
        return race.dataset.omitted
    try:
        return work(lambda: dataset_for(current, settings)).omitted
    except InputError:
        return None


def _cells(current: Table, group: LeftOut, index: int) -> str:
    """A row that the reader set aside is no longer in the table, so its group holds its cells."""
    line = group.lines[index]
    place = int(np.searchsorted(current.lines, line))
    if index < len(group.cells):
        cells = list(group.cells[index])
        while cells and not cells[-1].strip():
            cells.pop()
    elif place < current.rows and current.lines[place] == line:
        cells = list(current.row(place, SHOWN_CELLS + 1))
    else:
        return ""
    return " | ".join(cell[:80] or "(empty)" for cell in cells[:SHOWN_CELLS]) + " | …" * (len(cells) > SHOWN_CELLS)


def show_left_out(state: TableState, current: Table, original: Table) -> None:
    omitted = _unusable(state, current)
    groups = list(dict.fromkeys([*original.left_out, *current.left_out, *(omitted or ())]))
    lines = np.concatenate([np.empty(0, np.int64), *(group.lines for group in groups)])
    note = "Rows with a missing value will be listed once the chosen columns can be used." * (omitted is None)
    if not len(lines):
        st.html(tag("div", section("Rows left out", remark(note or "None: every row is used.")), kind="gd-results"))
        return

    listing, page, pages = st.empty(), 1, -(-len(lines) // _PAGE)
    if pages > 1:
        page = st.number_input(f"Page (1 to {pages:,})", 1, pages, key=f"{state.key}-left-out-{pages}", width=160)
        note = "; ".join(f"{count(len(group.lines), 'row')}: {group.reason}" for group in groups[:20]) + f". {note}"
    ends, rows = np.cumsum([len(group.lines) for group in groups]), []
    for place in np.argsort(lines, kind="stable")[(page - 1) * _PAGE : page * _PAGE]:
        which = int(np.searchsorted(ends, place, "right"))
        group = groups[which]
        cells = _cells(current, group, int(place - ends[which]) + len(group.lines))
        rows.append(row(f"{lines[place]:,}", [group.reason, tag("span", cells, kind="gd-terms")]))
    body = table(["Line", "Reason", "Cells"], rows, "gd-left-out")
    listing.html(tag("div", section(f"Rows left out: {len(lines):,}", body, remark(note)), kind="gd-results"))

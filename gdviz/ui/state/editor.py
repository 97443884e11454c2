"""A table's first rows as a grid, and what the grid's reports mean as edits of the table."""

import itertools
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gdviz.tables.table import Table
from gdviz.ui.state.edits import Edits, check_cell

EDITABLE_ROWS, EDITABLE_COLUMNS = 1000, 50
LINE, HELD = "line", "held out"
_PREVIEW_CELLS = 50_000
_COLUMNS_IN_VIEW = 4
_TWO_WAYS = re.compile(r"\s*[-+]?[1-9]\d{0,2}[.,]\d{3}\s*")  # 1,500
_serials = itertools.count()


class Editor:
    """The grid reports all the edits since it was first drawn, so `grid` never changes under it.

    Its columns go by position, since a table's own names could clash with `line` or with the grid's reserved ones.
    Its numbers are text while it can be edited, since the grid's own box for numbers throws 70,5 away.
    """

    def __init__(
        self, table: Table, edits: Edits | None = None, first: tuple[str, ...] = (), held: frozenset[int] = frozenset()
    ) -> None:
        """`edits` are those that `table` has already. `first` are the columns to keep in sight when there are many.

        `held` are the lines that are held out of the fit.
        """
        self.first, self.held = first, held
        self.table = table  # what the grid stands for, its edits included
        self.serial = next(_serials)
        self._original = original = table.unedited if edits and edits.suit(table) and table.unedited else table
        self._before = edits if edits and original is not table else Edits.none_yet(table)
        self.editable = original.rows <= EDITABLE_ROWS and len(table.columns) <= EDITABLE_COLUMNS
        self.names = {f"c{place}": name for place, name in enumerate(table.columns)}
        rows = table.rows if self.editable else min(EDITABLE_ROWS, _PREVIEW_CELLS // len(table.columns))
        self.grid = table.preview(rows).set_axis(list(self.names), axis=1).reset_index(names=LINE)
        self.numeric = {column for column in self.names if self.grid[column].dtype.kind == "f"}
        for column in self.numeric if self.editable else ():
            mark = "," if table.glance(self.names[column]).decimal == "comma" else "."
            self.grid[column] = ["" if np.isnan(v) else f"{v:.15g}".replace(".", mark) for v in self.grid[column]]
        crowded = len(self.names) > _COLUMNS_IN_VIEW
        rank = {name: place - len(first) for place, name in enumerate(first)} if crowded else {}
        self.order = [LINE, *sorted(self.names, key=lambda column: rank.get(self.names[column], 0))]
        if held:
            self.grid[HELD] = np.where(self.grid[LINE].isin(held), "✓", "")
            self.order.insert(1, HELD)
        taken = [original.lines, *(group.lines for group in original.left_out)]
        self._last_line = max(*(int(lines.max(initial=0)) for lines in taken), *self._before.added, 0)

    def edits(self, report: Mapping[str, Any]) -> Edits:
        """All the table's edits, given the grid's report. New rows are numbered on from the file's last line."""
        lines, before = self.grid[LINE].tolist(), self._before
        added = dict(enumerate(report.get("added_rows", ()), self._last_line + 1))
        changed = {lines[int(place)]: cells for place, cells in report.get("edited_rows", {}).items()}
        typed = {
            (line, self.names[column]): text or ""
            for line, cells in (changed | added).items()
            for column, text in cells.items()
            if column in self.names
        }
        for (_, name), text in typed.items():
            check_cell(self._original, name, text)
        deleted = before.deleted | {lines[place] for place in report.get("deleted_rows", ())}
        return replace(before, cells={**before.cells, **typed}, deleted=deleted, added=(*before.added, *added))

    def may_mislead(self, report: Mapping[str, Any]) -> bool:
        """Whether a typed number can be read in two ways, so that the grid should show how it was."""
        rows = [*report.get("edited_rows", {}).values(), *report.get("added_rows", ())]
        return any(_TWO_WAYS.fullmatch(cells.get(column) or "") for cells in rows for column in self.numeric)

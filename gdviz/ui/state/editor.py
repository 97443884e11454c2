"""A table's first rows as a grid, and what edits in that grid make of the table. Nothing here draws."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gdviz.tables.table import Table

EDITABLE_ROWS, EDITABLE_COLUMNS = 1000, 50
LINE, HELD = "line", "held out"
_PREVIEW_CELLS = 50_000
_COLUMNS_IN_VIEW = 4
_serials = itertools.count()


class Sheet:
    """The grid reports all the edits since it was first drawn, so `grid` never changes under it.

    Its columns go by position, since a table's own names could clash with `line` or with the grid's reserved ones.
    """

    def __init__(
        self, table: Table, original: Table, first: tuple[str, ...] = (), held: frozenset[int] = frozenset()
    ) -> None:
        """`original` is the file's own table. `first` are the columns to keep in sight when there are many.

        `held` are the lines that are held out of the fit.
        """
        self.first, self.held = first, held
        self.table = table  # what the grid stands for, its edits included
        self.serial = next(_serials)
        self.editable = table.rows <= EDITABLE_ROWS and len(table.columns) <= EDITABLE_COLUMNS
        self.names = {f"c{place}": name for place, name in enumerate(table.columns)}
        self._labels = table.labels
        preview = table.preview(min(EDITABLE_ROWS, _PREVIEW_CELLS // len(table.columns)))
        self.grid = preview.set_axis(list(self.names), axis=1).reset_index(names=LINE)
        crowded = len(self.names) > _COLUMNS_IN_VIEW
        rank = {name: place - len(first) for place, name in enumerate(first)} if crowded else {}
        self.order = [LINE, *sorted(self.names, key=lambda column: rank.get(self.names[column], 0))]
        if held:
            self.grid[HELD] = np.where(self.grid[LINE].isin(held), "✓", "")
            self.order.insert(1, HELD)
        taken = [table.lines, original.lines, *(group.lines for group in original.left_out)]
        self._last_line = max(int(lines.max(initial=0)) for lines in taken)

    def edited(self, edits: Mapping[str, Any]) -> pd.DataFrame:
        """The whole table after these edits, indexed by line. New rows are numbered on from the file's last."""
        rows: list[dict[Any, Any]] = self.grid.to_dict("records")
        for place, cells in edits.get("edited_rows", {}).items():
            rows[int(place)] |= cells
        deleted = set(edits.get("deleted_rows", ()))
        rows = [cells for place, cells in enumerate(rows) if place not in deleted]
        added = enumerate(edits.get("added_rows", ()), self._last_line + 1)
        rows += [cells | {LINE: line} for line, cells in added]
        columns: dict[str, Any] = {}
        for column, name in self.names.items():
            cells = [cells.get(column) for cells in rows]
            if self.grid[column].dtype.kind == "f":
                columns[name] = pd.to_numeric(pd.Series(cells, dtype=object), errors="coerce").to_numpy(float)
            else:
                columns[name] = pd.Categorical(cells) if name in self._labels else pd.array(cells, "str")
        return pd.DataFrame(columns, index=pd.Index(np.array([cells[LINE] for cells in rows], np.int64), name=LINE))

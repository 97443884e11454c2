"""Which rows a fit uses, with an account of the others: filtered, lacking a value, or outside a formula's domain."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from gdviz.notices import Notice
from gdviz.tables.cells import Floats, Integers, Mask, listing, quote
from gdviz.tables.columns.column import Column
from gdviz.tables.derived import Derived
from gdviz.tables.table import LeftOut, Table
from gdviz.tables.where import truth_of
from gdviz.text import count


@dataclass(eq=False)
class ChosenRows:
    table: Table
    mask: Mask
    filtered: int = 0
    derived: dict[str, Floats] = field(default_factory=dict)  # Each formula's value in every row of the table.
    omitted: list[LeftOut] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    causes: list[str] = field(default_factory=list)  # What the filters and the formulas left out, in sentences.

    @property
    def kept(self) -> slice | Integers:
        return np.flatnonzero(self.mask) if self.omitted else slice(None)

    def _leave_out(self, rows: Integers | Mask, reason: str, dropped: bool = True) -> None:
        self.omitted.append(LeftOut(self.table.lines[rows], reason, dropped))
        self.mask[rows] = False

    def filter(self, condition: str, truth: Floats) -> None:
        before, out = int(self.mask.sum()), self.mask & (truth < 1)
        gone, unknown = int(out.sum()), int((truth[out] > 0).sum())
        text = f"The filter {quote(condition, 80)} keeps {before - gone:,} of {count(before, 'row')}."
        text += f" It leaves out {unknown:,} for want of a value to compare." * bool(unknown)
        self.notices.append(Notice(text))
        self.causes.append(text)
        self.filtered += gone
        if gone:
            self._leave_out(out, f"the filter {quote(condition, 80)} is not met", dropped=False)

    def require(self, columns: Mapping[str, Column]) -> None:
        """Keep the rows that have a value in each of these columns."""
        table, gaps, among = self.table, {}, int(self.mask.sum())
        for name, column in columns.items():
            present = np.isfinite(column.values)
            if present.all():
                continue
            if len(unread := column.unreadable[self.mask[column.unreadable]]):
                self._leave_out(unread, reason := f"{quote(name)} cannot be read as a {column.kind}")
                cell = quote(table.row(int(unread[0]))[table.columns.index(name)])
                text = f"Dropped {count(len(unread), 'row')} where {reason}, such as {cell}"
                self.notices.append(Notice(f"{text} on line {table.lines[unread[0]]}.", warning=True))
            if len(lacking := np.flatnonzero(self.mask & ~present)):
                gaps[name] = len(lacking)
                self._leave_out(lacking, f"{quote(name)} is missing")
        if rows := sum(gaps.values()):
            text = f"Dropped {count(rows, 'row')} with a missing value in {listing(list(gaps))}."
            self.notices.append(Notice(text, warning=rows > among / 2))

    def derive(self, formula: Derived, columns: Mapping[str, Column]) -> None:
        """Work a formula out, and keep the rows in which it has a value."""
        raw = {name: columns[name].values for name in formula.columns}
        values = self.derived[formula.text] = formula.values(raw, self.table.rows)
        if len(outside := np.flatnonzero(self.mask & np.isnan(values))):
            self._leave_out(outside, reason := f"{quote(formula.text, 80)} has no value")
            first = f"{'such as' if len(outside) > 1 else 'on'} line {self.table.lines[outside[0]]}"
            first += f": {formula.fault(raw, int(outside[0]))}"
            self.causes.append(f"Dropped {count(len(outside), 'row')} where {reason}, {first}.")
            self.notices.append(Notice(self.causes[-1], warning=True))


def choose_rows(
    table: Table,
    columns: Mapping[str, Column],
    formulas: Mapping[str, Derived],
    where: tuple[str, ...],
    read: Callable[[str], Column],
) -> ChosenRows:
    """The filters go first, so that a row which is not wanted is never counted as dropped."""
    rows = ChosenRows(table, np.ones(table.rows, bool))
    for condition in filter(str.strip, where):
        rows.filter(condition, truth_of(table, condition, read))
    rows.require(columns)
    for formula in formulas.values():
        rows.derive(formula, columns)
    return rows

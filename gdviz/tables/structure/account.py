"""The account of which rows are skipped and why, and of those that are kept in doubt. The user has the last word."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from gdviz.notices import Notice, Remedy
from gdviz.tables.cells import Integers, Mask
from gdviz.tables.table import SHOWN_CELLS, LeftOut, Table
from gdviz.text import count

Places: TypeAlias = Sequence[int] | Integers  # Rows of a table, counted from 0.

_MOST_SPANS = 20  # that one click adds to a link
_MOST_DOUBTS = 3


class Account:
    """`out` marks the rows that are not observations. Those that `keep_rows` names come back only in `close`, and
    those that `skip_rows` names go only then, so that neither changes how the other rows are judged.
    """

    def __init__(self, table: Table, empty: Mask) -> None:
        self.table, self.out, self.gaps = table, empty, np.flatnonzero(empty)
        self._left_out = [LeftOut(table.lines[self.gaps], "empty row")] if len(self.gaps) else []
        self._notices: list[tuple[int, Notice]] = []  # each with its first row
        self._kept: list[Integers] = []
        self._doubts: list[tuple[Integers, str]] = []

    def skip(self, rows: Places, reason: str, warning: bool = False) -> None:
        """Leave out rows that are not observations, with the offer to keep them."""
        if not len(places := self.still_in(rows)):
            return
        lines, keep_rows = self.table.lines, self.table.options.keep_rows
        if (asked := _among(lines[places], keep_rows)).any():
            self._kept.append(kept := places[asked])
            self.out[kept] = True
            self.note(kept, f"Kept {self.name(kept)}, as you asked. The reason to leave it out: {reason}.", True)
        if len(places := places[~asked]):
            label = "Keep these rows" if len(places) > 1 else "Keep this row"
            self._remove(places, reason, _adding(label, "keep_rows", keep_rows, lines[places]), warning)

    def drop(self, rows: Places, reason: str) -> None:
        """Leave out observations that cannot be used."""
        if len(places := self.still_in(rows)):
            self._remove(places, reason, None, warning=True, dropped=True)

    def doubt(self, rows: Places, why: str) -> None:
        """Keep rows that may not be observations, with the offer to leave them out. `why` follows "Line 5"."""
        if len(self._doubts) < _MOST_DOUBTS and not any(rows[0] in places for places, _ in self._doubts):
            self._doubts.append((np.array(rows, np.int64), why))

    def note(self, places: Integers, text: str, warning: bool = False, remedy: Remedy | None = None) -> None:
        self._notices.append((int(places[0]), Notice(text, remedy, warning)))

    def still_in(self, rows: Places) -> Integers:
        places = np.array(rows, np.int64)
        return places[~self.out[places]]

    def name(self, places: Integers) -> str:
        lines = self.table.lines[places]
        if len(lines) <= 5:
            return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}"
        return f"{count(len(lines), 'line')} from line {lines[0]}"

    def close(self) -> Table:
        """The table without the rows that are left out, and with this account of them."""
        table, skip_rows = self.table, self.table.options.skip_rows
        for places in self._kept:
            self.out[places] = False
        if skip_rows and len(asked := self.still_in(np.flatnonzero(_among(table.lines, skip_rows)))):
            table = replace(table, unskipped=table.without(np.flatnonzero(self.out)) if self.out.any() else table)
            back = Remedy("Put them back" if len(asked) > 1 else "Put it back", {"skip_rows": ()})
            self._remove(asked, "you asked for this", back, warning=False)
        for rows, why in self._doubts:
            if not self.out[rows[0]] and not _among(table.lines[rows[:1]], table.options.keep_rows)[0]:
                self._offer_to_skip(self.still_in(rows), why)
        if not self._left_out and not self._notices:
            return table
        table = table.without(np.flatnonzero(self.out)) if self._left_out else table
        in_order = (notice for _, notice in sorted(self._notices, key=lambda pair: pair[0]))
        return replace(table, notices=(*table.notices, *in_order), left_out=(*table.left_out, *self._left_out))

    def _remove(
        self, places: Integers, reason: str, remedy: Remedy | None, warning: bool, dropped: bool = False
    ) -> None:
        self.out[places] = True
        cells = [self.table.row(at, SHOWN_CELLS + 1) for at in places[:200].tolist()]
        self._left_out.append(LeftOut(self.table.lines[places], reason, dropped, cells))
        self.note(places, f"Left out {self.name(places)}: {reason}.", warning, remedy)

    def _offer_to_skip(self, places: Integers, why: str) -> None:
        first, last = self.table.lines[places[[0, -1]]].tolist()
        span, these = (f"{first}-{last}", "these rows") if last > first else (str(first), "this row")
        kept = f"Lines {first} to {last} are kept" if last > first else "It is kept"
        remedy = Remedy(f"Leave out {these}", {"skip_rows": (*self.table.options.skip_rows, span)})
        self.note(places, f"Line {first} {why}. {kept}; to leave out {these}, add {span} to skip_rows.", True, remedy)


def skipping(table: Table, skip_rows: tuple[str, ...]) -> Table:
    """A table that has been read already, without these lines."""
    asked = replace(table, options=replace(table.options, skip_rows=skip_rows))
    return Account(asked, np.zeros(table.rows, bool)).close()


def _among(lines: Integers, spans: Sequence[str]) -> Mask:
    found = np.zeros(len(lines), bool)
    for first, _, last in (span.partition("-") for span in spans):
        found |= (int(first) <= lines) & (lines <= int(last or first))
    return found


def _adding(label: str, setting: str, already: Sequence[str], lines: Integers) -> Remedy | None:
    breaks = np.flatnonzero(np.diff(lines) != 1) + 1
    if len(breaks) >= _MOST_SPANS:
        return None
    spans = (f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in np.split(lines, breaks))
    return Remedy(label, {setting: (*already, *spans)})

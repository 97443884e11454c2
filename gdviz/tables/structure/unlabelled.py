"""Summaries that no known word labels, told by their arithmetic and their place."""

import re
from collections.abc import Sequence

import numpy as np

from gdviz.notices import Notice
from gdviz.tables.cells import Mask, tidy
from gdviz.tables.structure.arithmetic import Arithmetic
from gdviz.tables.structure.labels import find_label, speaks_of_marks
from gdviz.tables.structure.layout import Pattern
from gdviz.tables.table import Table

EDGE = 12  # rows at either end of a table that may be summaries


class Unlabelled:
    """`data` marks the rows that still count as observations, against which the others are checked.

    `found` gains each summary with its label and whether it is beyond doubt, and `doubts` each row kept with a warning.
    """

    def __init__(self, table: Table, pattern: Pattern, out: Mask) -> None:
        self.table, self.pattern, self.out, self.data = table, pattern, out, ~out
        self.check = Arithmetic(table, pattern)
        self.found: list[tuple[int, str, bool]] = []
        self.doubts: dict[int, Notice] = {}

    def judge_subtotals(self) -> None:
        """Small numbers add up by chance, so subtotals go only if they stand apart, or divide up the whole table."""
        groups = dict(self.check.subtotals(self.data))
        if not groups or any(find_label(self.table.row(row), self.pattern) for row in list(groups)[:20]):
            return
        below = np.count_nonzero(self.data[max(groups) + 1 :])
        if len(groups) == 1 and below < EDGE and not self.out[max(groups) + 1 :].any():
            return  # A total, which is judged with the rows below it.
        throughout = len(groups) > 1 and below <= 2 and max(map(len, groups.values())) > 2
        for row, group in groups.items():
            several = self.check.width(row) > 1 and len(group) > 2
            apart = self._is_nameless(row, int(group[-1])) or (several and self.out[row + 1 : row + 2].any())
            if throughout or apart:
                self._leave([row])
            elif several and len(group) > 4:
                self._keep(row, "holds the sums of the rows above it")

    def judge_ends(self) -> None:
        for on_top in (False, True):
            rows = self._end(on_top)
            for size in self.check.block_sizes(rows[:-4], self.data) if len(rows) > 4 else []:
                if self._judge_block(rows[:size], rows[size]):
                    break

    def judge_first_row(self) -> None:
        """Points possible: full marks in a first row whose name sets it apart. A pupil may have earned them, too."""
        first, *rest = self._end(on_top=True) or [0]
        if len(rest) < 2 or self.data[:first].any() or not self.check.is_full_marks(first, self.data):
            return
        others = self.data.copy()
        others[first] = False
        stands_out = self.check.stands_out(first, others)
        if 0 not in self.pattern.values:
            name, *names = (tidy(self.table.row(row, 1)[0]) for row in (first, *rest))
            numbered = [re.search(r"\d", text) is not None for text in (name, *names)]
            worded = speaks_of_marks(name) and not any(map(speaks_of_marks, names))
            if (not name and all(names[:3])) or worded or (stands_out and not numbered[0] and all(numbered[1:])):
                self._leave([first], name)
                return
        if stands_out and len(rest) > 4:
            self._keep(first, "holds round numbers that no other row exceeds, as a row of points possible would")

    def judge_stragglers(self) -> None:
        """Point out a last row, or two, below the table's only empty row."""
        rows = self._end(on_top=False)
        if len(rows) < 5 or 0 in self.pattern.values or not self.table.row(rows[2], 1)[0].strip():
            return
        for row in rows[:2]:
            if self.out[row - 1] and not self.out[min(EDGE, rows[4]) : max(0, row - 3)].any():
                text = f"Line {self.table.lines[row]} stands apart below the table, and is kept as an observation."
                self.doubts.setdefault(row, Notice(text, warning=True))

    def _end(self, on_top: bool) -> list[int]:
        """The observations at one end, from the outermost."""
        start = 0 if on_top else max(0, len(self.data) - 200)
        rows = start + np.flatnonzero(self.data[start : start + 200])
        return list((rows if on_top else rows[::-1])[: EDGE + 4].tolist())

    def _judge_block(self, block: Sequence[int], inner: int) -> bool:
        """Leave out rows at one end if each is a statistic of the rest or has a label, and chance cannot explain it."""
        check, others = self.check, self.data.copy()
        others[block] = False
        low, high = sorted((inner, block[-1]))
        beyond_gap = self.out[low:high].any() and not self.out[max(0, low - 4) : low].any()
        statistics, labels = {}, {}
        for row in block:
            if label := find_label(self.table.row(row), self.pattern):
                labels[row] = label[1]
            if statistic := check.statistic(row, others):
                statistics[row] = statistic
            elif not label:
                return False
        if len(labels) == len(block):
            return True

        def is_convincing(row: int, statistic: str) -> bool:
            apart, several = beyond_gap or self._is_nameless(row, inner), check.width(row) > 1
            if statistic in ("sum", "total") and (sums := check.clear_sums(row, others)):
                if apart or (several and any(abs(value) >= 10 or not value.is_integer() for value in sums)):
                    return True
                if len(block) == 1:  # Small counts add up by chance.
                    self._keep(row, "holds sums of the other rows")
            if statistic != "mean":
                return False
            in_company = not {"spread", "count"}.isdisjoint(statistics.values()) and check.chance(row, others) < 0.01
            return apart or (several and (in_company or check.is_finer(row, others)))

        if any(is_convincing(row, statistic) for row, statistic in statistics.items()):
            for row in block:
                self._leave([row], labels.get(row, ""), sure=row in labels and row in statistics)
            return True
        if list(statistics.values()) == ["mean"] and len(block) == 1 and check.chance(block[0], others) < 0.001:
            self._keep(block[0], "holds the means of the other rows")
        return False

    def _is_nameless(self, row: int, neighbour: int) -> bool:
        name, other = (self.table.row(at, 1)[0].strip() for at in (row, neighbour))
        return 0 not in self.pattern.values and not name and bool(other)

    def _leave(self, rows: Sequence[int], label: str = "", sure: bool = False) -> None:
        self.found += [(row, label, sure) for row in rows]
        self.data[rows] = False

    def _keep(self, row: int, why: str) -> None:
        if len(self.doubts) < 3:
            text = f"Line {self.table.lines[row]} {why}. It is kept: remove it if it is not an observation."
            self.doubts.setdefault(row, Notice(text, warning=True))

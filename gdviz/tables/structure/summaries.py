"""Totals, averages and points possible. A row goes only if a label or its position marks it, and, since Max is also
a name, mostly only if its numbers agree.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile

import numpy as np
import pyarrow.compute as pc

from gdviz.tables.cells import Integers, Mask, Text, fold, matches, may_contain, quote, shape, tidy
from gdviz.tables.columns.column import Column
from gdviz.tables.structure.account import Account
from gdviz.tables.structure.arithmetic import Arithmetic
from gdviz.tables.structure.labels import ANYWHERE, RATINGS, find_label, is_clear, speaks_of_marks, statistic_of
from gdviz.tables.structure.layout import Pattern

_EDGE = 12  # rows at either end of a table that may be summaries


def skip_summaries(account: Account, pattern: Pattern) -> None:
    search = _Search(account, pattern)
    if search.check.names and np.count_nonzero(search.data) > 2:
        search.run()
    grouped = defaultdict(list)
    for row, label, sure in sorted(search.found):
        grouped[label, sure].append(row)
    for (label, sure), rows in grouped.items():
        account.skip(rows, f"{quote(label)} is not an observation" if label else "a summary of other rows", not sure)


class _Search:
    """`data` marks the rows that still count as observations, against which the others are checked.

    `found` gains each summary, with its label and whether it is beyond doubt.
    """

    def __init__(self, account: Account, pattern: Pattern) -> None:
        self.account, self.table, self.pattern, self.out = account, account.table, pattern, account.out
        self.data = ~account.out
        self.check = Arithmetic(self.table, pattern)
        self.found: list[tuple[int, str, bool]] = []

    def run(self) -> None:
        nameless = self._nameless()
        apart = self._apart()
        if nameless or apart:
            self._judge_nameless_subtotals(nameless)
            for on_top in (False, True):
                self._judge_placed(self._end(on_top), {*nameless[:_EDGE], *nameless[-_EDGE:], *apart})
        top, bottom = (dict(self._edge(self._end(on_top))) for on_top in (True, False))
        if len(top) == np.count_nonzero(self.data):
            return
        self.data[[*top, *bottom]] = False
        self._judge_inside({row: label for row, label in self._inside() if self.data[row]})
        kept = [row for block in (top, bottom) for row in self._judge_edge(block, block is top)]
        self.data[kept] = True
        if not top:
            self._judge_first_row(nameless)
        self._doubt_last_rows([row for row in apart if self.data[row]])

    def _end(self, on_top: bool) -> list[int]:
        """The observations at one end, from the outermost."""
        start = 0 if on_top else max(0, len(self.data) - 200)
        rows = start + np.flatnonzero(self.data[start : start + 200])
        return list((rows if on_top else rows[::-1])[:_EDGE].tolist())

    def _leave(self, rows: list[int], label: str = "", sure: bool = False) -> None:
        self.found += [(row, label, sure) for row in rows]
        self.data[rows] = False

    def _nameless(self) -> list[int]:
        """The rows whose first cell is empty, where most have one."""
        cells = self.table.cells[self.table.columns[0]]
        blank = np.isnan(cells.values) if isinstance(cells, Column) else np.asarray(pc.binary_length(cells)) == 0
        rows = np.flatnonzero(blank & self.data)
        return list(rows.tolist()) if 2 * len(rows) < len(blank) - len(self.account.gaps) else []

    def _apart(self) -> list[int]:
        """The few rows below the only empty row among the observations."""
        gaps = self.account.gaps
        if not len(gaps) or not (last := self._end(on_top=False)):
            return []
        gaps = gaps[(gaps > np.argmax(self.data)) & (gaps < last[0])]
        rows = [row for row in last[::-1] if len(gaps) and row > gaps[0]]
        return rows if len(rows) < len(last) and len(rows) < np.count_nonzero(self.data) / 2 else []

    def _judge_nameless_subtotals(self, rows: list[int]) -> None:
        plain = self.data.copy()
        plain[rows] = False
        wanted = ("sum", "total", "mean") if len(rows) > 1 else ("sum", "total")
        agree = [row for row in rows[:20] if self.check.statistic(row, self._group(row, plain)) in wanted]
        if 2 * len(agree) > len(rows[:20]):
            self._leave(agree + rows[20:] * (len(agree) == 20))

    def _judge_placed(self, end: list[int], placed: set[int]) -> None:
        """Unlabelled rows at one end that are nameless or stand apart go, if they sum up the rest."""
        block = list(takewhile(lambda row: row in placed or find_label(self.table.row(row), self.pattern), end))
        if placed.isdisjoint(block):
            return
        others = self.data.copy()
        others[block] = False
        statistics = {row: self.check.statistic(row, others) for row in block}
        if not {"sum", "total", "mean"}.isdisjoint(statistics.values()):
            self._leave([row for row in block if statistics[row] and not find_label(self.table.row(row), self.pattern)])

    def _judge_first_row(self, nameless: list[int]) -> None:
        """Points possible: full marks in a first row whose name sets it apart. A pupil may have earned them, too."""
        first, *rest = self._end(on_top=True) or [0]
        if len(rest) < 2 or not self.check.is_full_marks(first, self.data):
            return
        if 0 not in self.pattern.values:
            name, *names = (tidy(self.table.row(row, 1)[0]) for row in (first, *rest))
            if first in nameless[:1] or (speaks_of_marks(name) and not any(map(speaks_of_marks, names))):
                self._leave([first], name)
                return
        others = self.data.copy()
        others[first] = False
        if len(rest) > 4 and self.check.stands_out(first, others):
            self.account.doubt([first], "holds round numbers that no other row exceeds, as points possible would")

    def _doubt_last_rows(self, apart: list[int]) -> None:
        last = self._end(on_top=False)[:-4][:3][::-1]
        if last and (row := self.check.closing_summary(last, self.data)) is not None:
            self.account.doubt(last[last.index(row) :], "holds the sums or means of the rows above it")
        elif 0 < len(apart) <= 2:
            self.account.doubt(apart, "stands apart below the table")

    def _edge(self, rows: Iterable[int]) -> Iterator[tuple[int, tuple[int, str]]]:
        """The unbroken run of labelled rows at one end of the table."""
        for row in map(int, rows):
            if not (label := find_label(self.table.row(row), self.pattern)):
                return
            yield row, label

    def _inside(self) -> Iterator[tuple[int, str]]:
        """Rows anywhere that are labelled as a total or an average, in the first column or the first two of words."""
        table = self.table
        for at in sorted({0, *[at for at in range(len(table.columns)) if at not in self.pattern.values][:2]}):
            cells: Text = table.cells[table.columns[at]]
            if at in self.pattern.values and not len(table.column(table.columns[at]).unreadable):
                continue
            if not isinstance(cells, Column) and may_contain(cells, ANYWHERE):
                hits = matches(cells, ANYWHERE)
                found = cells.filter(hits)
                labels = {cell: tidy(cell) for cell in found.unique().to_pylist() if statistic_of(cell)}
                pairs = zip(np.flatnonzero(hits).tolist(), found.to_pylist(), strict=True)
                yield from ((row, labels[cell]) for row, cell in pairs if cell in labels)

    def _judge_inside(self, labels: dict[int, str]) -> None:
        """Subtotals go only if they add up, and all together: Average may be a rating, and Total a category."""
        if not labels:
            return
        statistics = {label: statistic_of(label) for label in set(labels.values())}
        groups = defaultdict(list)
        for row in sorted(labels):
            groups[statistics[labels[row]]].append(row)
        plain = self.data.copy()
        plain[list(labels)] = False
        for statistic, rows in groups.items():
            agree = [self.check.sums_up(row, self._group(row, plain), statistic) for row in rows[:20]]
            if np.mean(agree) > 0.7 or (len(rows) == 1 and self.check.sums_up(rows[0], plain, statistic)):
                for row in rows:
                    self._leave([row], labels[row] if len(rows) < 4 else "", sure=True)
                after = rows[0] + np.flatnonzero(self.data[rows[0] :])
                if len(rows) == 1 and len(after) <= min(3, rows[0] / 2):  # Such as a pass rate below the total.
                    self._leave(after.tolist())
            elif statistic == "total" or (len(rows) == 1 and is_clear(labels[rows[0]]) and not self._has_ratings()):
                self._doubt(rows[0], labels[rows[0]])

    def _judge_edge(self, block: dict[int, tuple[int, str]], on_top: bool) -> Iterator[int]:
        """Decide on the labelled rows at one end, and yield those that are observations after all."""
        checked = {}
        for row, (_, label) in block.items():
            others: list[Mask | Integers] = [self.data, self._group(row, self.data)] if self.found else [self.data]
            checked[row] = any(self.check.sums_up(row, rows, statistic_of(label)) for rows in others)
        for row, (at, label) in block.items():
            statistic, clear = statistic_of(label), is_clear(label) or at in self.pattern.values
            rating = statistic == "mean" and not checked[row] and self._has_ratings()
            category = at not in self.pattern.values and (rating or self._recurs(row, at, block))
            in_company = len(block) > 2 and sum(checked.values()) > 1 and not self._may_be_a_name(row, block)
            full = statistic in ("possible", "max") and self.check.is_full_marks(row, self.data)
            if not (category or checked[row] or in_company or full) and self._is_remark(row, at):
                if clear:
                    self._doubt(row, label)
                yield row
            elif category:
                if statistic == "total":
                    self._doubt(row, label)
                yield row
            elif checked[row] or in_company or (clear and (statistic == "possible" or at in self.pattern.values)):
                self.found.append((row, label, clear or (checked[row] and len(block) > 1)))
            elif clear or (on_top and self.check.is_full_marks(row, self.data) and speaks_of_marks(label)):
                self.found.append((row, label, False))
            else:
                if statistic in ("total", "mean", "possible"):
                    self._doubt(row, label)
                yield row

    def _group(self, row: int, plain: Mask) -> Integers:
        """The run of plain rows before this one."""
        before = plain[:row][::-1]
        end = row - int(np.argmax(before)) if row else 0
        breaks = ~(plain[:end] | self.out[:end])[::-1]
        start = end - int(np.argmax(breaks)) if breaks.any() else 0
        return start + np.flatnonzero(plain[start:end])

    def _is_remark(self, row: int, at: int) -> bool:
        """Whether a word comes after the row's numbers, where a comment or a table at the side would be."""
        before = self.table.row(row, at)
        return at not in self.pattern.values and any(shape(cell) in ("number", "measure") for cell in before)

    def _may_be_a_name(self, row: int, block: dict[int, tuple[int, str]]) -> bool:
        """Whether the row touches the observations, and has a label that is also a name."""
        return row == list(block)[-1] and statistic_of(block[row][1]) in ("min", "max") and not is_clear(block[row][1])

    def _recurs(self, row: int, at: int, block: dict[int, tuple[int, str]]) -> bool:
        """Whether observations share this row's label, which makes it a category."""
        cells: Text = self.table.cells[self.table.columns[at]]
        if isinstance(cells, Column):
            return False
        same = np.asarray(pc.equal(cells, cells[row]))
        return bool((same & self.data).any()) or int(same[list(block)].sum()) > 2

    def _has_ratings(self) -> bool:
        words = [name for at, name in enumerate(self.table.columns) if at not in self.pattern.values][:2]
        return any(fold(level) in RATINGS for name in words for level in self.table.glance(name).levels)

    def _doubt(self, row: int, label: str) -> None:
        self.account.doubt([row], f"is labelled {quote(label)}, but its numbers do not sum up other rows")

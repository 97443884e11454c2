"""Totals, averages and points possible. A label alone is weak evidence (Max is a name), so the sums are checked."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow.compute as pc

from gdviz.inputs.cells import Floats, Integers, Mask, Text, fold, matches, may_contain, quote, tidy
from gdviz.inputs.column import Column
from gdviz.inputs.labels import ANYWHERE, RATINGS, find_label, is_clear, statistic_of
from gdviz.inputs.layout import Pattern
from gdviz.inputs.table import Table
from gdviz.notices import Notice

_EDGE = 12
_STATISTICS: dict[str, tuple[Callable[[Floats], Any], ...]] = {
    "sum": (np.sum,),
    "total": (np.sum, np.mean),  # A row of totals often averages the columns that cannot be added.
    "mean": (np.mean,),
    "median": (np.median,),
    "min": (np.min,),
    "max": (np.max,),
    "spread": (np.std, lambda values: np.std(values, ddof=1), np.var, lambda values: np.var(values, ddof=1)),
    "count": (len,),
}


def find_summaries(
    table: Table, pattern: Pattern, out: Mask
) -> tuple[list[tuple[int, str, bool]], list[tuple[int, Notice]]]:
    """The summary rows, each with its label and whether it is beyond doubt; and rows kept in doubt, with a warning."""
    search = _Search(table, pattern, out)
    if search.numeric and len(search.live) > 2:
        search.run()
    return sorted(search.found), search.doubts


class _Search:
    """`data` marks the rows that still count as observations, against which the others are checked."""

    def __init__(self, table: Table, pattern: Pattern, out: Mask) -> None:
        self.table, self.pattern, self.out, self.data = table, pattern, out, ~out
        self.live: Any = np.flatnonzero(~out) if out.any() else range(table.rows)
        names = (table.columns[at] for at, usual in pattern.values.items() if usual != "date")
        self.numeric = [name for name in names if name != "index"][:12]
        self.found: list[tuple[int, str, bool]] = []
        self.doubts: list[tuple[int, Notice]] = []

    def run(self) -> None:
        top, bottom = dict(self._edge(self.live[:_EDGE])), dict(self._edge(self.live[::-1][:_EDGE]))
        if len(top) == len(self.live):
            return
        self.data[[*top, *bottom]] = False
        self._judge_inside({row: label for row, label in self._inside() if self.data[row]})
        kept = [row for block in (top, bottom) for row in self._judge_edge(block, block is top)]
        self.data[kept] = True
        self._judge_first_row()
        self._judge_last_rows()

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
            agree = [self._sums_up(row, self._group(row, plain), statistic) for row in rows[:20]]
            if np.mean(agree) > 0.7 or (len(rows) == 1 and self._sums_up(rows[0], plain, statistic)):
                self.found += [(row, labels[row] if len(rows) < 4 else "", True) for row in rows]
                self.data[rows] = False
                after = rows[0] + np.flatnonzero(self.data[rows[0] :])
                if len(rows) == 1 and len(after) <= min(3, rows[0] / 2):  # Such as a pass rate below the total.
                    self.found += [(row, "", False) for row in after.tolist()]
                    self.data[after] = False
            elif statistic == "total" or (len(rows) == 1 and is_clear(labels[rows[0]]) and not self._has_ratings()):
                self._doubt(rows[0], labels[rows[0]])

    def _judge_edge(self, block: dict[int, tuple[int, str]], on_top: bool) -> Iterator[int]:
        """Decide on the labelled rows at one end, and yield those that are observations after all."""
        checked = {}
        for row, (_, label) in block.items():
            others: list[Mask | Integers] = [self.data, self._group(row, self.data)] if self.found else [self.data]
            checked[row] = any(self._sums_up(row, rows, statistic_of(label)) for rows in others)
        for row, (at, label) in block.items():
            statistic, clear = statistic_of(label), is_clear(label) or at in self.pattern.values
            rating = statistic == "mean" and not checked[row] and self._has_ratings()
            category = at not in self.pattern.values and (rating or self._recurs(row, at, block))
            in_company = len(block) > 3 and sum(checked.values()) > 1 and not self._may_be_a_name(row, block)
            if category:
                if statistic == "total":
                    self._doubt(row, label)
                yield row
            elif checked[row] or in_company or (clear and (statistic == "possible" or at in self.pattern.values)):
                self.found.append((row, label, clear or (checked[row] and len(block) > 1)))
            elif clear or (statistic == "max" and on_top and self._is_full_marks(row)):
                self.found.append((row, label, False))
            else:
                if statistic in ("total", "mean", "possible"):
                    self._doubt(row, label)
                yield row

    def _judge_first_row(self) -> None:
        """Points possible without a label: a first row of full marks that alone has no name."""
        first, *rest = map(int, self.live[:4])
        if 0 in self.pattern.values or not self.data[first] or self.table.row(first)[0].strip():
            return
        if all(self.table.row(row)[0].strip() for row in rest) and self._is_full_marks(first):
            self.found.append((first, "", False))
            self.data[first] = False

    def _judge_last_rows(self) -> None:
        """A last row, or two, that no known word labels: sums of the rest, or means in a row that stands apart."""
        table = self.table
        rows = (np.flatnonzero(self.data[-200:]) + max(0, table.rows - 200))[-5:].tolist()
        if len(rows) < 5:
            return
        labelled = 0 not in self.pattern.values and bool(table.row(rows[-3])[0].strip())
        for last in (rows[-2:], rows[-1:]):
            below_gap = bool(self.out[last[0] - 1]) and not self.out[rows[0] : last[0] - 3].any()
            apart = [below_gap or (labelled and not table.row(row)[0].strip()) for row in last]
            others = self.data.copy()
            others[last] = False
            if all(
                self._is_sum(row, others, 1 if alone else 2) or (alone and self._sums_up(row, others, "mean"))
                for row, alone in zip(last, apart, strict=True)
            ):
                self.found += [(row, "", False) for row in last]
                return
            if below_gap and self.out[_EDGE : last[0] - 3].sum() == 0 and labelled:
                text = f"Line {table.lines[last[0]]} stands apart below the table, and is kept as an observation."
                self.doubts.append((last[0], Notice(text, warning=True)))

    def _group(self, row: int, plain: Mask) -> Integers:
        """The run of plain rows before this one."""
        before = plain[:row][::-1]
        end = row - int(np.argmax(before)) if row else 0
        breaks = ~(plain[:end] | self.out[:end])[::-1]
        start = end - int(np.argmax(breaks)) if breaks.any() else 0
        return start + np.flatnonzero(plain[start:end])

    def _numbers(self, row: int) -> Iterator[tuple[float, Floats]]:
        """Each number in the row, with its whole column."""
        for name in self.numeric:
            column = self.table.column(name)
            if column.kind == "number" and np.isfinite(column.values[row]):
                yield float(column.values[row]), column.values

    def _agreement(self, row: int, others: Mask | Integers, statistic: str) -> Iterator[bool]:
        """For each number in the row, whether it is that statistic of the other rows, to the digits that it shows."""
        for value, column in self._numbers(row):
            rest = column[others]
            rest = rest[np.isfinite(rest)]
            places = next((places for places in range(12) if round(value, places) == value), 12)
            rounding = 0.5001 * 10.0**-places if places or abs(value) > 2 else 0.05
            slack = 1e-9 * abs(value) + (0 if statistic in ("min", "max", "count") else rounding)
            with np.errstate(all="ignore"):
                results = [float(function(rest)) for function in _STATISTICS[statistic]] if len(rest) > 1 else []
            yield any(abs(result - value) <= slack for result in results)

    def _sums_up(self, row: int, others: Mask | Integers, statistic: str) -> bool:
        agree = list(self._agreement(row, others, statistic)) if statistic in _STATISTICS else []
        most = statistic in ("total", "mean") and sum(agree) >= max(2, 0.6 * len(agree))
        return bool(agree) and (most or all(agree))

    def _is_sum(self, row: int, others: Mask, least: int) -> bool:
        """Whether every number in the row is its column's sum, and at least `least` stand clear of the other values."""
        clear = 0
        for value, column in self._numbers(row):
            nearby = column[max(0, row - 20) : row][others[max(0, row - 20) : row]].tolist()
            if nearby and min(nearby) >= 0 and value < max(nearby):  # The usual case, settled without adding up.
                return False
            clear += abs(value) / 1.5 > np.fmax.reduce(np.abs(column[others]))
        return clear >= least and all(self._agreement(row, others, "sum"))

    def _is_full_marks(self, row: int) -> bool:
        """Whether a row holds round numbers that no other row exceeds."""
        tops = [value % 5 == 0 and not (column[self.data] > value).any() for value, column in self._numbers(row)]
        return bool(tops) and all(tops)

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
        if len(self.doubts) < 2:
            text = f"Line {self.table.lines[row]} is labelled {quote(label)}, but its numbers do not sum up other rows"
            text += ", so it is kept. Remove it if it is not an observation."
            self.doubts.append((row, Notice(text, warning=True)))

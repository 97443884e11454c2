"""Totals, averages and points possible. A label alone is weak evidence (Max is a name), so the sums are checked."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow.compute as pc

from gdviz.notices import Notice
from gdviz.tables.cells import Integers, Mask, Text, fold, matches, may_contain, quote, shape, tidy
from gdviz.tables.columns.column import Column
from gdviz.tables.structure.labels import ANYWHERE, RATINGS, find_label, is_clear, speaks_of_marks, statistic_of
from gdviz.tables.structure.layout import Pattern
from gdviz.tables.structure.unlabelled import EDGE, Unlabelled
from gdviz.tables.table import Table


def find_summaries(
    table: Table, pattern: Pattern, out: Mask
) -> tuple[list[tuple[int, str, bool]], list[tuple[int, Notice]]]:
    """The summary rows, each with its label and whether it is beyond doubt; and rows kept in doubt, with a warning."""
    search = _Search(table, pattern, out)
    if search.check.names and np.count_nonzero(search.data) > 2:
        search.run()
    gone = {row for row, _, _ in search.found}
    return sorted(search.found), [(row, notice) for row, notice in search.doubts.items() if row not in gone]


class _Search(Unlabelled):
    """Adds the rows that have a label to those that arithmetic alone finds."""

    def run(self) -> None:
        self.judge_subtotals()
        self.judge_ends()
        found = len(self.found)
        top, bottom = (dict(self._edge(self._end(on_top)[:EDGE])) for on_top in (True, False))
        if len(top) == np.count_nonzero(self.data):
            return
        self.data[[*top, *bottom]] = False
        self._judge_inside({row: label for row, label in self._inside() if self.data[row]})
        kept = [row for block in (top, bottom) for row in self._judge_edge(block, block is top)]
        self.data[kept] = True
        if not top:
            self.judge_first_row()
        if len(self.found) > found:
            self.judge_ends()
        self.judge_stragglers()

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
            checked[row] = any(self.check.sums_up(row, rows, statistic_of(label)) for rows in others)
        for row, (at, label) in block.items():
            statistic, clear = statistic_of(label), is_clear(label) or at in self.pattern.values
            rating = statistic == "mean" and not checked[row] and self._has_ratings()
            category = at not in self.pattern.values and (rating or self._recurs(row, at, block))
            in_company = len(block) > 3 and sum(checked.values()) > 1 and not self._may_be_a_name(row, block)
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
        if len(self.doubts) < 2:
            text = f"Line {self.table.lines[row]} is labelled {quote(label)}, but its numbers do not sum up other rows"
            text += ", so it is kept. Remove it if it is not an observation."
            self.doubts[row] = Notice(text, warning=True)

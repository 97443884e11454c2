"""Whether the numbers in a row are sums, means or other statistics of other rows."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from gdviz.tables.cells import Floats, Integers, Mask
from gdviz.tables.structure.layout import Pattern
from gdviz.tables.table import Table

Rows: TypeAlias = Mask | Integers

_STATISTICS: dict[str, tuple[Callable[[Floats], Any], ...]] = {
    "sum": (np.sum,),
    "mean": (np.mean,),
    "total": (np.sum, np.mean),  # A row of totals often averages the columns that cannot be added.
    "spread": (
        np.std,
        np.var,
        lambda values: np.std(values, ddof=1),
        lambda values: np.var(values, ddof=1),
        lambda values: np.std(values, ddof=1) / np.sqrt(len(values)),
    ),
    "count": (len,),
    "median": (np.median,),
    "min": (np.min,),
    "max": (np.max,),
    "other": (np.ptp, lambda values: np.quantile(values, 0.25), lambda values: np.quantile(values, 0.75)),
}
_LONG = 10_000  # rows, beyond which a column is read only on good evidence
_GROUP = 2000  # rows at most above a subtotal that has no label


class Arithmetic:
    """Columns are read one at a time, so that an ordinary row is settled by the first."""

    def __init__(self, table: Table, pattern: Pattern) -> None:
        names = (table.columns[at] for at, usual in pattern.values.items() if usual != "date")
        self.table, self.names = table, [name for name in names if name != "index"][:12]

    def columns(self, most: int | None = None) -> Iterator[Floats]:
        return (column.values for column in map(self.table.column, self.names[:most]) if column.kind == "number")

    def numbers(self, row: int) -> Iterator[tuple[float, Floats]]:
        """Each number in the row, with its whole column."""
        return ((float(column[row]), column) for column in self.columns() if math.isfinite(column[row]))

    def width(self, row: int) -> int:
        return sum(1 for _ in self.numbers(row))

    def sums_up(self, row: int, others: Rows, statistic: str) -> bool:
        agree = list(self._agreement(row, others, statistic)) if statistic in _STATISTICS else []
        most = statistic in ("total", "mean") and sum(agree) >= max(2, 0.6 * len(agree))
        return bool(agree) and (most or all(agree))

    def statistic(self, row: int, others: Rows) -> str:
        """The statistic of the other rows that every number in the row is. Empty if there is none."""
        found = (name for name in _STATISTICS if all(self._agreement(row, others, name)))
        return next(found, "") if self.width(row) else ""

    def clear_sums(self, row: int, others: Rows) -> list[float]:
        """Those of the row's numbers that are their column's sum, and stand clear of its other values."""
        pairs = zip(self.numbers(row), self._agreement(row, others, "sum"), strict=True)
        sums = (pair for pair, agrees in pairs if agrees)
        return [value for value, column in sums if abs(value) / 1.5 > np.abs(_finite(column[others])).max()]

    def is_finer(self, row: int, others: Rows) -> bool:
        """Whether the row shows more digits than was measured, or too many to agree with anything by chance."""
        return any(
            _places(value) > min(5, max(map(_places, _finite(column[others])[-200:].tolist()), default=12))
            for value, column in self.numbers(row)
        )

    def chance(self, row: int, others: Rows) -> float:
        """Roughly how likely an observation is to equal the means, to the digits that this row shows."""
        with np.errstate(all="ignore"):
            odds = [_slack(value) / np.std(_finite(column[others])) for value, column in self.numbers(row)]
        return float(np.prod(np.minimum(odds, 1)))

    def is_full_marks(self, row: int, others: Mask) -> bool:
        """Whether a row holds round numbers that no other row exceeds."""
        tops = (value % 5 == 0 and not ((column > value) & others).any() for value, column in self.numbers(row))
        return all(tops) and self.width(row) > 0

    def stands_out(self, row: int, others: Mask) -> bool:
        """Whether a round first row is unlike the rest, which are seldom round and do not descend from it."""
        rests = [_finite(column[others]) for _, column in self.numbers(row)]
        sorted_down = any(len(rest) > 3 and rest[0] > rest[-1] and (rest[1:] <= rest[:-1]).all() for rest in rests)
        return len(rests) > 1 and not sorted_down and all(2 * (rest % 5 == 0).sum() < len(rest) for rest in rests)

    def block_sizes(self, edge: Sequence[int], data: Mask) -> list[int]:
        """Each n for which one of the first n rows of `edge` holds sums or means of the data without those n."""
        pairs = [(size, at) for size in range(1, len(edge) + 1) for at in range(size)]
        for column in self.columns():
            values = column[edge].tolist()
            with np.errstate(all="ignore"):
                rest = column if data.all() else column[data]
                if not math.isfinite(total := float(rest.sum())):
                    total = float((rest := _finite(rest)).sum())
            left = [(total, len(rest))]
            for value in values:
                left.append((left[-1][0] - value, left[-1][1] - 1) if math.isfinite(value) else left[-1])
            slacks = [_slack(value) if math.isfinite(value) else None for value in values]
            pairs = [(n, at) for n, at in pairs if _is_sum_or_mean(values[at], slacks[at], *left[n])]
            if not pairs:
                break
        return sorted({size for size, _ in pairs})

    def subtotals(self, data: Mask) -> Iterator[tuple[int, Integers]]:
        """From the top, each row that sums the rows since the last such row, with those rows."""
        for column in self.columns(1 if len(data) > _LONG else 3):
            start = 0
            while found := self._next_subtotal(column, start + np.flatnonzero(data[start : start + _GROUP])):
                yield found
                start = found[0] + 1
            if start:
                return

    def _next_subtotal(self, column: Floats, rows: Integers) -> tuple[int, Integers] | None:
        values = column[rows]
        with np.errstate(all="ignore"):
            sums = np.where(np.isfinite(values), values, 0).cumsum()
            close = np.abs(values[2:] - sums[1:-1]) <= np.minimum(0.51, 0.02 * np.abs(values[2:]))
        for at in (np.flatnonzero(close & (values[2:] != 0))[:5] + 2).tolist():
            row, group = int(rows[at]), rows[:at]
            if all(self._agreement(row, group, "total")) and self.clear_sums(row, group):
                return row, group
        return None

    def _agreement(self, row: int, others: Rows, statistic: str) -> Iterator[bool]:
        """For each number in the row, whether it is that statistic of the other rows, to the digits that it shows."""
        for value, column in self.numbers(row):
            rest = _finite(column[others])
            slack = 1e-9 * abs(value) if statistic in ("min", "max", "count") else _slack(value)
            with np.errstate(all="ignore"):
                results = [float(function(rest)) for function in _STATISTICS[statistic]] if len(rest) > 1 else []
            yield any(abs(result - value) <= slack for result in results)


def _finite(values: Floats) -> Floats:
    return values[np.isfinite(values)]


def _places(value: float) -> int:
    digits, _, exponent = f"{value:.15g}".partition("e")
    return min(12, max(0, len(digits.partition(".")[2]) - int(exponent or 0)))


def _slack(value: float) -> float:
    """How far a number may lie from the one that it was rounded from."""
    places = _places(value)
    return 1e-9 * abs(value) + (0.5001 * 10.0**-places if places or abs(value) > 2 else 0.05)


def _is_sum_or_mean(value: float, slack: float | None, total: float, rows: int) -> bool:
    if slack is None or abs(value - total) <= slack:
        return True
    return rows > 1 and abs(value - total / rows) <= slack and (rows < _LONG or not value.is_integer())

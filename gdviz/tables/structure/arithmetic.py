"""Whether the numbers in a row are sums, means or other statistics of other rows.

Small numbers add up by chance, so this only bears out what a label or a position suggests, or raises a doubt.
"""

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


class Arithmetic:
    """Columns are read one at a time, so that an ordinary row is settled by the first."""

    def __init__(self, table: Table, pattern: Pattern) -> None:
        names = (table.columns[at] for at, usual in pattern.values.items() if usual != "date")
        self.table, self.names = table, [name for name in names if name != "index"][:12]

    def columns(self) -> Iterator[Floats]:
        return (column.values for column in map(self.table.column, self.names) if column.kind == "number")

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

    def is_full_marks(self, row: int, others: Mask) -> bool:
        """Whether a row holds round numbers that no other row exceeds."""
        tops = (value % 5 == 0 and not ((column > value) & others).any() for value, column in self.numbers(row))
        return all(tops) and self.width(row) > 0

    def stands_out(self, row: int, others: Mask) -> bool:
        """Whether a round first row is unlike the rest, which are seldom round and do not descend from it."""
        rests = [_finite(column[others]) for _, column in self.numbers(row)]
        sorted_down = any(len(rest) > 3 and rest[0] > rest[-1] and (rest[1:] <= rest[:-1]).all() for rest in rests)
        return len(rests) > 1 and not sorted_down and all(2 * (rest % 5 == 0).sum() < len(rest) for rest in rests)

    def closing_summary(self, last: Sequence[int], data: Mask) -> int | None:
        """The first of the `last` rows of the data that holds the sums, or the fractional means, of all above it."""
        found, columns = list(last), 0
        means: set[int] = set()
        for column in self.columns():
            with np.errstate(all="ignore"):
                above = _finite(column[: last[0]][data[: last[0]]])
                total, size = float(above.sum()), len(above)
            for row, value in zip(last, column[last].tolist(), strict=True):
                if not math.isfinite(value):
                    found = [other for other in found if other != row]
                    continue
                if row in found and not abs(value - total) < min(_slack(value), abs(value) / 100):
                    means.add(row)
                    if not size or value.is_integer() or not abs(value - total / size) <= _slack(value):
                        found.remove(row)
                total, size = total + value, size + 1
            if not found:
                return None
            columns += 1
        return next((row for row in found if columns > (row in means)), None)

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

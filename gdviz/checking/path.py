"""Which of a path's columns are weights, costs or a count of steps, and how exact its numbers are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Self

import numpy as np

from gdviz.checking.reading import Column
from gdviz.engine.compiling import Array, Indices
from gdviz.errors import InputError
from gdviz.lazy import lazy
from gdviz.tables.cells import listing
from gdviz.text import count

_COUNT = re.compile(r"(epoch|iter|iteration|step|update|batch|index|it|ep|i|t|k)s?|unnamed: 0")
_COST = re.compile(r"(.*[_ ])?(loss|cost|error|err|mse|sse|rmse|bce|entropy|j|l)(es|s)?([_ ].*)?")
_OTHER = re.compile(
    r"(val|test|grad|d[jl]?_?d?[wbmc]\d*$|d_?theta|acc|lr$|time|r2$|norm$).*|.*(rate|grad|gradient|acc)"
)
_INTERCEPT = re.compile(r"intercept|bias|const|constant")
HUGE = 1e15  # beyond this, a run may overflow at any moment in somebody's arithmetic


@dataclass(frozen=True, eq=False)
class Path:
    """It ends at the first row that overflowed."""

    values: Array  # (rows, weights), or (rows, 1) for costs
    rounding: Array  # the most by which printing may have changed each value
    of_costs: bool
    labels: Indices | None  # the count that was printed with each row
    rows_given: int
    in_order: bool = False  # the columns' names have settled the intercept's place

    def __len__(self) -> int:
        return len(self.values)

    def head(self, rows: int) -> Self:
        labels = None if self.labels is None else self.labels[:rows]
        return replace(self, values=self.values[:rows], rounding=self.rounding[:rows], labels=labels)

    @lazy
    def counts(self) -> Indices:
        """How far each row is from the first, in updates, epochs or prints."""
        return np.arange(len(self)) if self.labels is None else self.labels - self.labels[0]

    @property
    def hides_stride(self) -> bool:
        """No count was printed, or only each row's number, so any number of updates may lie between two rows."""
        return bool(self.counts[-1] == len(self) - 1)

    @lazy
    def finite_rows(self) -> int:
        return int(np.isfinite(self.values).all(axis=1).sum())

    @lazy
    def sizes(self) -> Array:
        """The largest number so far, at each row."""
        return np.fmax.accumulate(np.nan_to_num(np.abs(self.values), posinf=0).max(axis=1, keepdims=True))

    @lazy
    def doubt_of_start(self) -> Array:
        """How far a loop may stray because it began at the rounded first row. That error grows only as the steps do."""
        with np.errstate(all="ignore"):
            steps = np.abs(np.diff(self.values, axis=0)).max(axis=1) / np.diff(self.counts)
            growth = np.fmax.accumulate(np.append(1.0, steps / (steps[0] + 2 * self.rounding[0].max())))
            return np.asarray(np.linalg.norm(self.rounding[0]) * growth[:, None])

    def tolerance(self, times: Indices) -> Array:
        """For the first rows, after these numbers of updates: their rounding, and what float32 could have lost."""
        share = (2e-5 if self.of_costs else 2e-6) + 1.2e-7 * np.minimum(times, 10_000)[..., None]
        rows = times.shape[-1]
        return np.asarray(1.3 * self.rounding[:rows] + share * self.sizes[:rows] + 1e-300)


def _digits(column: Column) -> tuple[int, int]:
    """The most decimal places that any of its numbers has, and the most significant digits."""
    numbers = [number.as_tuple() for text in column.written if (number := Decimal(text)).is_finite()]
    return max((-int(n.exponent) for n in numbers), default=0), max((len(n.digits) for n in numbers), default=1)


def _rounding(columns: Sequence[Column]) -> Array:
    """Half a unit in the last place, whether the format fixed the decimals or the significant digits."""
    digits = [_digits(column) for column in columns]
    finest = np.max(digits, axis=0) if any(column.values.any() for column in columns) else (15, 15)
    halves = []
    for column, own in zip(columns, digits, strict=True):
        # A weight that stays at 0.0 says nothing of the format.
        places, significant = finest if len(set(column.written)) == 1 and own[0] <= 1 else own
        with np.errstate(all="ignore"):
            leading = np.floor(np.log10(np.nan_to_num(np.abs(column.values), posinf=0)))
            halves.append(0.5 * 10.0 ** np.maximum(-float(places), leading - significant + 1))
    return np.column_stack(halves)


def _rises(column: Column) -> bool:
    values = column.values
    return bool(((values >= 0) & (values < 1e12)).all() and (values % 1 == 0).all() and (np.diff(values) > 0).all())


def _without_a_cost(columns: list[Column]) -> list[Column]:
    """One unnamed column too many is the cost: the last, or else the first, if it is never negative and falls."""
    ends = [column for column in (columns[-1], columns[0]) if not column.name and not (column.values < 0).any()]
    cost = max(ends, key=lambda column: (column.values[0] > column.values[1], column.values[0] > 0), default=None)
    return [column for column in columns if column is not cost]


def make_path(columns: Sequence[Column], inputs: tuple[str, ...], intercept: bool) -> Path:
    """`inputs` names the model's weights after the intercept. Where there are weights, costs are passed over."""
    if not columns or len(columns[0].values) < 2:
        raise InputError("The path has fewer than 2 rows. Give a row for each update, and the start first.")
    names, wanted = [name.lower() for name in inputs], len(inputs) + intercept
    counters = [c for c in columns if c.name not in names and _COUNT.fullmatch(c.name)]
    rest = [c for c in columns if c not in counters and (c.name in names or not _OTHER.fullmatch(c.name))]
    rest = [c for c in rest if c.name != "alpha" or len(set(c.written)) > 1]
    while len(rest) > 1 and _rises(rest[0]) and (len(rest) > wanted or len(rest[0].values) > 3):
        counters.append(rest.pop(0))
    costs = [c for c in rest if c.name not in names and _COST.fullmatch(c.name)]
    weights = [c for c in rest if c not in costs]
    if len(weights) == wanted + 1 and not costs:
        weights = _without_a_cost(weights)
    if len(weights) == 1 and not costs:
        only = weights[0]
        if len(inputs) > 1 or not (only.name in ("w", "m", "slope", "weight", *names) or only.values[0] <= 0):
            costs, weights = weights, []
    if len(weights) not in (wanted, len(inputs)):
        if not costs:
            raise InputError(
                f"Each row of the path has {count(len(weights), 'weight')}, and this model has {wanted}:"
                f" {'the intercept, and ' * intercept}one for {'each of ' * (len(inputs) > 1)}{listing(inputs)}."
                " Choose the inputs that your loop used.",
                "x",
            )
        weights = []

    by_name = sorted(c.name for c in weights if c.name in names) == sorted(names)
    if in_order := by_name or any(_INTERCEPT.fullmatch(c.name) for c in weights):
        places = {name: place for place, name in enumerate(names)}
        weights.sort(key=lambda c: places.get(c.name, -1) if by_name else not _INTERCEPT.fullmatch(c.name))
    chosen = weights or costs[:1]
    values = np.column_stack([column.values for column in chosen])
    labels = max((c.values.astype(np.int64) for c in counters if _rises(c)), key=lambda v: v[-1], default=None)
    finite = np.append(np.isfinite(values).all(axis=1), False)
    path = Path(values, _rounding(chosen), not weights, labels, len(values), in_order)
    return path.head(int(finite.argmin()) + 1)

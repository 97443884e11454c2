"""From a dataset to the table that the optimizer sees: powers, held-out rows and scaling."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gdviz import limits
from gdviz.errors import InputError
from gdviz.lazy import lazy
from gdviz.tables.dataset import Dataset

Array = NDArray[np.float64]
Rows = NDArray[np.int64]

_SAFE = 1e40  # between 1/_SAFE and _SAFE, squares of sums of products neither overflow nor vanish
_BLOCK_VALUES = 1 << 15


@dataclass(frozen=True, eq=False)
class Design:
    """Model input j is (dataset column `sources[j]` to the power `powers[j]`, less `centre[j]`) / `spread[j]`.

    `centre` and `spread` have one more entry, for the target.
    """

    dataset: Dataset
    sources: Rows
    powers: Rows
    centre: Array
    spread: Array
    standardized: bool
    held_out: NDArray[np.bool_] | None

    @lazy
    def names(self) -> tuple[str, ...]:
        return _names(self.dataset, self.sources, self.powers)

    @lazy
    def rows(self) -> Rows:
        """The dataset's rows that are trained on."""
        return np.arange(len(self.dataset.target)) if self.held_out is None else np.flatnonzero(~self.held_out)

    @lazy
    def table(self) -> Array:
        """The training rows, each holding the model's inputs and then the target."""
        return self._table(slice(None) if self.held_out is None else ~self.held_out)

    @lazy
    def test_table(self) -> Array | None:
        return None if self.held_out is None else self._table(self.held_out)

    def _table(self, rows: slice | NDArray[np.bool_]) -> Array:
        inputs, target = self.dataset.inputs[rows], self.dataset.target[rows]
        table = np.empty((len(target), len(self.sources) + 1))
        table[:, -1] = (target - self.centre[-1]) / self.spread[-1] if self.scales_target else target
        step = _BLOCK_VALUES // table.shape[1]
        for first in range(0, len(target), step):
            table[first : first + step, :-1] = self.transform(inputs[first : first + step])
        return table

    @property
    def scales_target(self) -> bool:
        return bool(self.centre[-1] != 0 or self.spread[-1] != 1)

    def transform(self, inputs: Array) -> Array:
        """Rows in the data's own units, as the optimizer sees them."""
        with np.errstate(all="ignore"):
            if self.powers.max() > 1:
                inputs = inputs[:, self.sources] ** self.powers
            # Halved first, so that the difference of two numbers near the largest float cannot overflow.
            return (inputs * 0.5 - self.centre[:-1] * 0.5) / (self.spread[:-1] * 0.5)

    def in_target_units(self, z: Array) -> Array:
        scaled: Array = z * self.spread[-1] + self.centre[-1] if self.scales_target else z
        return scaled

    @lazy
    def to_own_units(self) -> Array:
        """The matrix that takes a linear model's weights to its intercept and coefficients in the data's own units."""
        with np.errstate(over="ignore"):
            matrix = np.diag(np.r_[1.0, 1 / self.spread[:-1]])
        matrix[0, 1:] = -self.centre[:-1] / self.spread[:-1]
        return matrix

    def own_units(self, weights: Array) -> Array:
        with np.errstate(all="ignore"):
            return weights @ self.to_own_units.T


def _names(dataset: Dataset, sources: Rows, powers: Rows) -> tuple[str, ...]:
    names: list[str] = []
    for source, power in zip(sources, powers, strict=True):
        names.append(dataset.names[source] + (f"^{power}" if power > 1 else ""))
        if names[-1] in names[:-1]:
            raise InputError(f"“{names[-1]}” is both a column and a power of another. Leave one out.", "degree")
    return tuple(names)


def _hold_out(dataset: Dataset, fraction: float, seed: int) -> NDArray[np.bool_] | None:
    """In an edited table the draw is still made among the rows that it had before, so an edit moves no other row."""
    if not fraction:
        return None
    rows, before = len(dataset.target), dataset.unedited_lines
    among = rows if before is None else len(before)
    held = np.zeros(among, bool)
    held[np.random.default_rng(seed).choice(among, min(among, max(1, round(fraction * among))), replace=False)] = True
    if before is not None:
        held = np.isin(dataset.lines, before[held])
    if not held.any():
        raise InputError("The edits leave none of the held-out rows. Raise the holdout, or change the seed.", "holdout")
    if rows - held.sum() < 2:
        raise InputError(f"A holdout of {fraction:g} leaves fewer than 2 of the {rows} rows to train on.", "holdout")
    if dataset.classes and np.ptp(dataset.target[~held]) == 0:
        raise InputError("This holdout leaves only one class to train on. Lower it, or change the seed.", "holdout")
    return held


def _moments(values: Array, name: str, scaled: bool, advice: str) -> tuple[float, float]:
    """The centre and spread to scale a column by, having checked that the optimizer can work with it."""
    lowest, highest = float(values.min()), float(values.max())
    size = max(-lowest, highest)
    ordinary = size == 0 or 1 / _SAFE < size < _SAFE
    if not (ordinary or (scaled and 1e-306 < size < np.inf)):
        raise InputError(
            f"The numbers in “{name}” are too {'large' if size > 1 else 'small'} to square safely"
            f" (gdviz handles sizes from 1e-40 to 1e40). {advice}"
        )
    if not scaled:
        return 0.0, 1.0
    if lowest == highest:
        return lowest, size or 1.0
    unit = 1.0 if ordinary else size
    values = values if ordinary else values / unit
    mean = float(values.mean())
    offsets = values - mean
    return mean * unit, float(np.sqrt(np.einsum("i,i", offsets, offsets) / len(values))) * unit


def make_design(
    dataset: Dataset, degree: int, standardize: bool, scale_target: bool, holdout: float, seed: int
) -> Design:
    """Scaling is learned on the training rows alone."""
    terms = [(j, p) for j, flag in enumerate(dataset.indicator) for p in range(1, 2 if flag else degree + 1)]
    if len(terms) > limits.MODEL_INPUTS or len(terms) * len(dataset.target) > limits.MODEL_VALUES:
        raise InputError(
            f"Degree {degree} makes {len(terms):,} inputs and {len(terms) * len(dataset.target):,} values. The limits"
            f" are {limits.MODEL_INPUTS} inputs and {limits.MODEL_VALUES:,} values: lower the degree.",
            "degree",
        )
    sources, powers = np.array(terms).T
    held_out = _hold_out(dataset, holdout, seed)
    train = slice(None) if held_out is None else ~held_out
    moments = []
    for name, (source, power) in zip(_names(dataset, sources, powers), terms, strict=True):
        with np.errstate(over="ignore"):
            values = dataset.inputs[train, source] ** power if power > 1 else dataset.inputs[train, source]
        if power > 1 and not values.any() and dataset.inputs[train, source].any():
            raise InputError(f"The numbers in “{name}” are too small to hold. Lower the degree.", "degree")
        advice = (
            "Lower the degree." if power > 1 else "Change its units" + ("." if standardize else ", or standardize.")
        )
        moments.append(_moments(values, name, standardize, advice))
    _moments(dataset.target, dataset.y, False, "Change its units.")
    moments.append(_moments(dataset.target[train], dataset.y, True, "") if scale_target else (0.0, 1.0))
    centre, spread = np.array(moments).T
    return Design(dataset, sources, powers, centre, spread, standardize, held_out)

"""From a dataset to the table that the optimizer sees: powers, held-out rows and scaling."""

from dataclasses import dataclass
from math import comb

import numpy as np
from numpy.typing import NDArray

from gdviz import limits
from gdviz.errors import InputError
from gdviz.lazy import lazy
from gdviz.tables.dataset import Dataset
from gdviz.tables.features import Feature

Array = NDArray[np.float64]
Rows = NDArray[np.int64]

_SAFE = 1e40  # between 1/_SAFE and _SAFE, squares of sums of products neither overflow nor vanish
_BLOCK_VALUES = 1 << 15


@dataclass(frozen=True, eq=False)
class Design:
    """Model input j is (u to the power `powers[j]`, less `centre[j]`) / `spread[j]`.

    u is (dataset column `sources[j]`, less `origin[j]`) / `unit[j]`: the standardized column for a higher power, if
    the design is standardized, and else the column itself. `centre` and `spread` have one more entry, for the target.
    """

    dataset: Dataset
    sources: Rows
    powers: Rows
    origin: Array
    unit: Array
    centre: Array
    spread: Array
    standardized: bool
    held_out: NDArray[np.bool_] | None

    @lazy
    def names(self) -> tuple[str, ...]:
        return _names(self.dataset, self.sources, self.powers)

    def columns_of(self, feature: Feature) -> slice:
        """The dataset's columns that a chosen input becomes."""
        features = self.dataset.features
        first = sum(len(earlier.names) for earlier in features[: features.index(feature)])
        return slice(first, first + len(feature.names))

    def levels_of(self, feature: Feature) -> Rows:
        """Each training row's level of a category, as a position in `feature.levels`."""
        indicators = self.dataset.inputs[self.rows, self.columns_of(feature)]
        return np.asarray(indicators @ np.arange(1, len(feature.levels)), np.int64)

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
                inputs = _scaled(inputs[:, self.sources], self.origin, self.unit) ** self.powers
            return _scaled(inputs, self.centre[:-1], self.spread[:-1])

    def in_target_units(self, z: Array) -> Array:
        scaled: Array = z * self.spread[-1] + self.centre[-1] if self.scales_target else z
        return scaled

    @lazy
    def to_own_units(self) -> Array:
        """The matrix that takes a linear model's weights to its intercept and coefficients in the data's own units."""
        return self.to_units_about(np.zeros(len(self.dataset.names)))

    def to_units_about(self, points: Array) -> Array:
        """Like `to_own_units`, for an equation in powers of (column − point), with one point for each column."""
        matrix = np.zeros((len(self.powers) + 1,) * 2)
        matrix[0, 0] = 1.0
        with np.errstate(all="ignore"):
            for j, power in enumerate(self.powers.tolist()):
                # The binomial theorem. A column's lower powers stand just before this one.
                shift = (points[self.sources[j]] - self.origin[j]) / self.unit[j]
                parts = [comb(power, k) * shift ** (power - k) / self.unit[j] ** k for k in range(1, power + 1)]
                matrix[j + 2 - power : j + 2, j + 1] = parts / self.spread[j]
                matrix[0, j + 1] = (shift**power - self.centre[j]) / self.spread[j]
        return matrix

    def own_units(self, weights: Array) -> Array:
        with np.errstate(all="ignore"):
            return weights @ self.to_own_units.T


def _scaled(values: Array, centre: Array | float, spread: Array | float) -> Array:
    """Halved first, so that the difference of two numbers near the largest float cannot overflow."""
    return (values * 0.5 - centre * 0.5) / (spread * 0.5)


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


def _check_power(values: Array, power: int, name: str) -> None:
    """A coefficient in the data's own units multiplies the raw power, so a float must hold that too."""
    size = float(np.abs(values).max())
    if size and abs(power * np.log10(size)) > 300:
        raise InputError(
            f"The numbers in “{name}” are too {'large' if size > 1 else 'small'} to hold. Lower the degree.", "degree"
        )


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
    moments: list[tuple[float, float]] = []
    origin, unit = np.zeros(len(terms)), np.ones(len(terms))
    for j, (name, (source, power)) in enumerate(zip(_names(dataset, sources, powers), terms, strict=True)):
        values, advice = (
            dataset.inputs[train, source],
            "Change its units" + ("." if standardize else ", or standardize."),
        )
        if power > 1:
            _check_power(values, power, name)
            # Raw powers of a column far from 0, such as years, are almost the same column over again.
            origin[j], unit[j] = moments[j + 1 - power]
            values, advice = _scaled(values, origin[j], unit[j]) ** power, "Lower the degree."
        # An even power of a column with two values can be constant but for rounding, which scaling must not magnify.
        rounding = power > 1 and np.ptp(values) < 1e-9 * values.max()
        moments.append(_moments(values, name, standardize and not rounding, advice))
    _moments(dataset.target, dataset.y, False, "Change its units.")
    moments.append(_moments(dataset.target[train], dataset.y, True, "") if scale_target else (0.0, 1.0))
    centre, spread = np.array(moments).T
    return Design(dataset, sources, powers, origin, unit, centre, spread, standardize, held_out)

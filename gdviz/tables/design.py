"""From a dataset to the table that the optimizer sees: powers, cross terms, held-out rows and scaling."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import comb, prod

import numpy as np
from numpy.typing import NDArray

from gdviz import progress
from gdviz.errors import InputError
from gdviz.lazy import lazy
from gdviz.tables.dataset import Dataset
from gdviz.tables.features import Feature
from gdviz.tables.terms import Term, make_terms, names_of

Array = NDArray[np.float64]
Rows = NDArray[np.int64]

_SAFE = 1e40  # between 1/_SAFE and _SAFE, squares of sums of products neither overflow nor vanish
_BLOCK_VALUES = 1 << 15


@dataclass(frozen=True, eq=False)
class Design:
    """Model input j is (the product of the columns in `terms[j]`, less `centre[j]`) / `spread[j]`.

    In a product of two or more, column c is first made (column − `origin[c]`) / `unit[c]`, which standardizes it if the
    design is standardized. `centre` and `spread` have one more entry, for the target. With no intercept nothing is
    centred, since a shift would bring one back.
    """

    dataset: Dataset
    terms: tuple[Term, ...]
    names: tuple[str, ...]
    origin: Array
    unit: Array
    centre: Array
    spread: Array
    standardized: bool
    held_out: NDArray[np.bool_] | None

    @lazy
    def powers(self) -> Rows:
        """Each term's degree: how many columns it multiplies."""
        return np.array([len(term) for term in self.terms])

    def powers_of(self, column: int) -> NDArray[np.bool_]:
        """Which terms are this column of the dataset, or a power of it."""
        return np.array([set(term) == {column} for term in self.terms])

    def columns_of(self, feature: Feature) -> slice:
        """The dataset's columns that a chosen input becomes."""
        features = self.dataset.features
        first = sum(len(earlier.names) for earlier in features[: features.index(feature)])
        return slice(first, first + len(feature.names))

    def values_of(self, feature: Feature) -> tuple[Array, tuple[str, ...]]:
        """A chosen column in every row, and its labels. If it has any, each value is a place among them."""
        dataset = self.dataset
        if feature is dataset.features[-1]:
            return dataset.target, dataset.classes or ()
        inputs = dataset.inputs[:, self.columns_of(feature)]
        return (feature.codes(inputs).astype(float) if feature.levels else inputs[:, 0]), feature.levels

    def levels_of(self, feature: Feature) -> Rows:
        """Each training row's level of a category, as a position in `feature.levels`."""
        return feature.codes(self.dataset.inputs[self.rows, self.columns_of(feature)])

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
        table = np.empty((len(target), len(self.terms) + 1))
        for some in progress.blocks(len(target), _BLOCK_VALUES // table.shape[1]):
            table[some, :-1] = self.transform(inputs[some])
            table[some, -1] = (target[some] - self.centre[-1]) / self.spread[-1] if self.scales_target else target[some]
        return table

    @property
    def scales_target(self) -> bool:
        return bool(self.centre[-1] != 0 or self.spread[-1] != 1)

    def transform(self, inputs: Array) -> Array:
        """Rows in the data's own units, as the optimizer sees them."""
        with np.errstate(all="ignore"):
            if self.powers.max() > 1:
                columns = np.column_stack([inputs, _scaled(inputs, self.origin, self.unit), np.ones(len(inputs))])
                inputs = columns[:, self._factors[0]]
                for places in self._factors[1:]:
                    inputs *= columns[:, places]
            return _scaled(inputs, self.centre[:-1], self.spread[:-1])

    @lazy
    def _factors(self) -> Rows:
        """Each term's first factor, second factor and so on, as places among the raw columns, the scaled ones and 1."""
        width = len(self.origin)
        factors = np.full((self.powers.max(), len(self.terms)), 2 * width)
        for j, term in enumerate(self.terms):
            factors[: len(term), j] = np.array(term) + width * (len(term) > 1)
        return factors

    def in_target_units(self, z: Array) -> Array:
        scaled: Array = z * self.spread[-1] + self.centre[-1] if self.scales_target else z
        return scaled

    @lazy
    def to_own_units(self) -> Array:
        """The matrix that takes a linear model's weights to its intercept and coefficients in the data's own units."""
        return self.to_units_about(np.zeros(len(self.dataset.names)))

    def to_units_about(self, points: Array) -> Array:
        """Like `to_own_units`, for an equation in powers of (column − point), with one point for each column."""
        places = {term: place for place, term in enumerate([(), *self.terms])}
        matrix = np.zeros((len(places),) * 2)
        matrix[0, 0] = self.dataset.intercept
        with np.errstate(all="ignore"):
            for j, term in enumerate(self.terms):
                for lower, share in self._expanded(term, points):
                    matrix[places[lower], j + 1] = (share if lower else share - self.centre[j]) / self.spread[j]
        return matrix

    def _expanded(self, term: Term, points: Array) -> Iterator[tuple[Term, float]]:
        """A term as a sum of products of (column − point), each with its coefficient, by the binomial theorem."""
        origin, unit = (self.origin, self.unit) if len(term) > 1 else (np.zeros(len(points)), np.ones(len(points)))
        shift, powers = (points - origin) / unit, Counter(term)
        for kept in product(*(range(power + 1) for power in powers.values())):
            parts = list(zip(powers, powers.values(), kept, strict=True))
            lower = tuple(c for c, _, k in parts for _ in range(k))
            yield lower, prod(comb(power, k) * shift[c] ** (power - k) / unit[c] ** k for c, power, k in parts)

    def own_units(self, weights: Array) -> Array:
        with np.errstate(all="ignore"):
            return weights @ self.to_own_units.T


def _scaled(values: Array, centre: Array | float, spread: Array | float) -> Array:
    """Halved first, so that the difference of two numbers near the largest float cannot overflow."""
    return (values * 0.5 - centre * 0.5) / (spread * 0.5)


def _hold_out(dataset: Dataset, fraction: float, seed: int) -> NDArray[np.bool_] | None:
    """The draw is made among the rows as they first were, so an edit, or a row left out, moves no other row."""
    if not fraction:
        return None
    rows, before = len(dataset.target), dataset.unedited_lines
    among = rows if before is None else len(before)
    held = np.zeros(among, bool)
    held[np.random.default_rng(seed).choice(among, min(among, max(1, round(fraction * among))), replace=False)] = True
    if before is not None:
        held = np.isin(dataset.lines, before[held])
    if not held.any():
        raise InputError("None of the held-out rows is left. Raise the holdout, or change the seed.", "holdout")
    if rows - held.sum() < 2:
        raise InputError(f"A holdout of {fraction:g} leaves fewer than 2 of the {rows} rows to train on.", "holdout")
    if dataset.classes and np.ptp(dataset.target[~held]) == 0:
        raise InputError("This holdout leaves only one class to train on. Lower it, or change the seed.", "holdout")
    for code, name in enumerate(dataset.classes or ()):
        if code not in dataset.target[~held]:
            raise InputError(f"This holdout leaves no “{name}” to train on. Lower it, or change the seed.", "holdout")
    return held


def _moments(values: Array, name: str, scaled: bool, centred: bool, advice: str) -> tuple[float, float]:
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
        return lowest * centred, size or 1.0
    unit = 1.0 if ordinary else size
    values = values if ordinary else values / unit
    mean = float(values.mean()) if centred else 0.0
    offsets = values - mean
    return mean * unit, float(np.sqrt(np.einsum("i,i", offsets, offsets) / len(values))) * unit


def _check_product(sizes: Array, name: str, advice: str) -> None:
    """A coefficient in the data's own units multiplies the raw product, so a float must hold that too."""
    if sizes.all() and abs(digits := np.log10(sizes).sum()) > 300:
        raise InputError(
            f"The numbers in “{name}” are too {'large' if digits > 0 else 'small'} to hold. {advice}", "degree"
        )


def make_design(
    dataset: Dataset,
    degree: int,
    standardize: bool,
    scale_target: bool,
    holdout: float,
    seed: int,
    interactions: bool = False,
) -> Design:
    """Scaling is learned on the training rows alone."""
    terms = make_terms(dataset, degree, interactions)
    names, held_out = names_of(dataset, terms), _hold_out(dataset, holdout, seed)
    train, centred = slice(None) if held_out is None else ~held_out, dataset.intercept
    if not (centred or dataset.inputs[train].any()):
        raise InputError("Every input is 0 in all the training rows, so there is nothing to fit.", "intercept")
    advice = "Change its units" + ("." if standardize else ", or standardize.")
    columns = [
        _moments(dataset.inputs[train, c], name, standardize, centred, advice) for c, name in enumerate(dataset.names)
    ]
    origin, unit = np.array(columns).T
    moments = []
    for name, term in zip(names, terms, strict=True):
        if len(term) == 1:
            moments.append(columns[term[0]])
            continue
        advice = "Lower the degree." if degree > 1 else "Change the columns' units."
        raw = {c: dataset.inputs[train, c] for c in set(term)}
        _check_product(np.array([max(raw[c].max(), -raw[c].min()) for c in term]), name, advice)
        # Raw powers of a column far from 0, such as years, are almost the same column over again.
        with np.errstate(all="ignore"):
            values = np.asarray(prod(_scaled(raw[c], origin[c], unit[c]) ** k for c, k in Counter(term).items()))
        # An even power of a column with two values can be constant but for rounding, which scaling must not magnify.
        rounding = np.ptp(values) < 1e-9 * np.abs(values).max()
        moments.append(_moments(values, name, standardize and not rounding, centred, advice))
    _moments(dataset.target, dataset.y, False, centred, "Change its units.")
    moments.append(_moments(dataset.target[train], dataset.y, True, centred, "") if scale_target else (0.0, 1.0))
    centre, spread = np.array(moments).T
    return Design(dataset, terms, names, origin, unit, centre, spread, standardize, held_out)

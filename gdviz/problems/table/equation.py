"""How a table's equations are written, so that working one out as printed gives the fit's own predictions."""

import math
import re
from collections.abc import Callable

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.engine.costs import Cost
from gdviz.problems.table.separation import Separation, pure_groups
from gdviz.tables.design import Design
from gdviz.tables.terms import written
from gdviz.text import listed, number_within

_PRECISION = 1e-3  # of the target's spread
_MOST_CANCELLING = 1000  # a column whose terms would be this many times larger than their sum is written about a point


class Notation:
    """The terms of a linear model's equation, the intercept first, and how exact each coefficient must be."""

    def __init__(self, design: Design, cost: Cost) -> None:
        self.design, dataset = design, design.dataset
        self.left = dataset.y
        if dataset.classes and cost.classifies:
            self.left = f"{'log-odds' if cost.log_odds else 'score'} of {dataset.y}={dataset.classes[1]}"
        # Log-odds have no spread of their own. An error of 0.002 in them moves a probability by at most 0.0005.
        spread = 2.0 if cost.classifies else float(dataset.target.std()) or abs(float(dataset.target[0])) or 1.0
        self.tolerance = _PRECISION * spread

        lowest, highest = dataset.inputs.min(axis=0), dataset.inputs.max(axis=0)
        # Writing a column about a point would bring in an intercept.
        degrees = [int(design.powers_of(c).sum()) * dataset.intercept for c in range(len(dataset.names))]
        self.points = np.array([_point(*span) for span in zip(lowest.tolist(), highest.tolist(), degrees, strict=True)])
        self.matrix = design.to_units_about(self.points)
        factors = [_about(*pair) for pair in zip(dataset.factors, self.points.tolist(), strict=True)]
        self.names = tuple(written(term, factors, " × ") for term in design.terms)
        with np.errstate(all="ignore"):
            reach = np.maximum(highest - self.points, self.points - lowest)
            sizes = [reach[list(term)].prod() for term in design.terms]
            self.errors: Array = self.tolerance / len(self.matrix) / np.r_[1.0, sizes]

    @property
    def dates(self) -> str:
        """What the numbers count, for each column of dates."""
        features = [feature for feature in self.design.dataset.features if feature.kind == "date"]
        return listed(f"{f.name} in days since {f.lowest_text}" for f in features) if features else ""

    def coefficients(self, weights: Array) -> Array:
        with np.errstate(all="ignore"):
            return weights @ self.matrix.T

    def digits(self, weights: Array) -> list[int]:
        """For each term, significant digits that are enough at every row of `weights`."""
        with np.errstate(all="ignore"):
            needed = np.log10(5 * np.abs(self.coefficients(weights)).max(axis=0, initial=0.0) / self.errors)
        return [int(digits) for digits in np.ceil(np.clip(np.nan_to_num(needed), 4, 17))]

    def equation(self, weights: Array) -> str:
        return self._finished(self._terms(weights))

    def limit(self, separation: Separation) -> str:
        """The equation that a fit tends to under partial separation. ∞ × 0 is 0."""
        terms = [term for term in self._terms(separation.finite) if not term.startswith(" + 0 × ")]
        groups = pure_groups(self.design, separation.rows)
        if not groups or (np.any([group.rows for group in groups], axis=0) != separation.rows).any():
            return self._finished([*terms, ", where the classes overlap"])
        return self._finished([*terms, *(f" {'+' if g.positive else '−'} ∞ × {g.term}" for g in groups)])

    def _terms(self, weights: Array) -> list[str]:
        return self._written(self.coefficients(weights), self.errors)

    def _written(self, coefficients: Array, allowed: Array) -> list[str]:
        (intercept, *slopes), (error, *errors) = coefficients.tolist(), allowed.tolist()
        terms = (f"{_signed(c, e)} × {name}" for c, e, name in zip(slopes, errors, self.names, strict=True))
        return [number_within(intercept, error), *terms] if self.design.dataset.intercept else list(terms)

    def _finished(self, terms: list[str]) -> str:
        return self._dated(f"{self.left} = {_side(terms)}")

    def _dated(self, equation: str) -> str:
        return f"{equation}, with {self.dates}" if self.dates else equation


class ClassNotation(Notation):
    """An equation for each class's score. The highest score is the prediction, and softmax gives the probabilities."""

    def __init__(self, design: Design, cost: Cost, for_all_weights: Callable[[Array], Array]) -> None:
        super().__init__(design, cost)
        self._classes = design.dataset.classes or ()
        self.matrix, self.errors = for_all_weights(self.matrix), np.tile(self.errors / 2, len(self._classes))

    def equation(self, weights: Array) -> str:
        each = self.coefficients(weights).reshape(len(self._classes), -1)
        sides = (_side(self._written(own, self.errors[: len(own)])) for own in each)
        return self._dated(
            "; ".join(f"score of {name} = {side}" for name, side in zip(self._classes, sides, strict=True))
        )


def _side(terms: list[str]) -> str:
    return re.sub("^ − ", "−", "".join(terms).removeprefix(" + "))


def equations_of(equation: str) -> list[str]:
    """Each class's equation, where there are several."""
    return re.split(r"(?<=;) (?=score of )", equation)


def terms_of(equation: str) -> list[str]:
    """An equation, split at the places where a line may break."""
    return re.split(r" (?=[+−] [^\s)]+ × )|(?<=,) (?=with |where )|(?<=;) (?=score of )", equation)


def _signed(value: float, error: float) -> str:
    return f" {'−' if value < 0 else '+'} {number_within(abs(value), error)}"


def _about(name: str, point: float) -> str:
    shift = _signed(-point, 0.0)
    return f"({name}{shift.replace(',', '') if abs(point) < 1e4 else shift})" if point else name  # as years are


def _point(lowest: float, highest: float, degree: int) -> float:
    """0, or a round number near the middle of a column that lies too far from 0 for its powers."""
    middle, half = lowest / 2 + highest / 2, highest / 2 - lowest / 2
    if not (half and degree) or abs(middle) / half + 1 < _MOST_CANCELLING ** (1 / degree):
        return 0.0
    return round(middle, -math.floor(math.log10(half / 3)))

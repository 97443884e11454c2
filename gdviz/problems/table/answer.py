"""A set of weights as an answer to a table: its equation, its coefficients and how well it fits."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.errors import InputError
from gdviz.lazy import lazy
from gdviz.problems.table.metrics import Metrics, confusion, margins_of_error, metrics
from gdviz.problems.table.optimum import Optimum
from gdviz.problems.verdict import Verdict
from gdviz.text import count

if TYPE_CHECKING:
    from gdviz.problems.table.problem import TableProblem


@dataclass(frozen=True, eq=False)
class Line:
    """A set of weights as an answer: its coefficients in the data's own units, and how well it fits."""

    problem: TableProblem
    weights: Array
    label: str = "Exact"
    verdict: Verdict | None = None  # of the run that ended here; None for the exact fit
    blew_up: bool = False  # the run's last weights mean nothing, so they are not shown as an answer

    def __repr__(self) -> str:
        return f"<{self.label}: {self.equation}>"

    @property
    def _optimum(self) -> Optimum | None:
        """The optimum, if this is the exact fit."""
        optimum = self.problem.optimum
        return optimum if optimum and self.weights is optimum.weights else None

    def in_units(self, matrix: Array) -> list[float]:
        """The intercept and coefficients that this matrix makes of the weights. The exact fit's may be infinite."""
        with np.errstate(all="ignore"):
            return list((self._optimum.coefficients(matrix) if self._optimum else matrix @ self.weights).tolist())

    @lazy
    def _own(self) -> list[float]:
        return self.in_units(self.problem.to_own_units) if self.problem.linear else []

    @property
    def intercept(self) -> float | None:
        """None for a network, which has only `weights`. With several classes, each one's is among `coefficients`."""
        return self._own[0] if self.problem.one_line else None

    @property
    def coefficients(self) -> dict[str, float]:
        named = list(zip(self.problem.named(["intercept", *self.problem.design.names]), self._own, strict=False))
        return dict(named[self.problem.one_line :])

    @lazy
    def cost(self) -> float:
        return self.problem.surface.exact(self.weights)

    @lazy
    def metrics(self) -> Metrics:
        known = self._optimum and self.problem.exact_metrics
        return known or metrics(self.problem, self.weights, self.problem.objective.table)

    @lazy
    def test_metrics(self) -> Metrics | None:
        table = self.problem.design.test_table
        return None if table is None else metrics(self.problem, self.weights, table)

    def confusion(self, held_out: bool = False) -> list[list[int]]:
        """For each actual class, how many of its rows were given to each class."""
        table = self.problem.design.test_table if held_out else self.problem.objective.table
        if not self.problem.objective.cost.classifies:
            raise InputError("Only a fit to classes has a confusion matrix, and this one predicts a number.")
        if table is None:
            raise InputError("No rows are held out. Set holdout to a share such as 0.2.", "holdout")
        return list(confusion(self.problem, self.weights, table).tolist())

    @property
    def equation(self) -> str:
        notation, separation = self.problem.notation, self._optimum and self._optimum.separation
        if self.blew_up:
            return "no equation: the run blew up"
        if not self.problem.linear:
            *first, last = self.problem.model.hidden
            return f"{notation.left} = a network of {' + '.join([*map(str, first), count(last, 'hidden unit')])}"
        if separation and separation.endless and self.problem.one_line:
            return notation.limit(separation)
        return notation.equation(self.weights)

    @lazy
    def intervals(self) -> list[tuple[float, float]] | None:
        """95% intervals for the intercept and then each coefficient, where theory gives them."""
        return self.intervals_in(self.problem.to_own_units)

    def intervals_in(self, matrix: Array) -> list[tuple[float, float]] | None:
        if (margins := margins_of_error(self.problem, matrix)) is None:
            return None
        return [(c - margin, c + margin) for c, margin in zip(self.in_units(matrix), margins.tolist(), strict=True)]

    @property
    def gap(self) -> float | None:
        """How far the final cost lies above the optimum's."""
        if self.problem.optimum is None or self.problem.blurred:
            return None
        exact = self.problem.surface.least_squares
        return float(self.problem.gap(self.weights[None])[0]) if exact else max(self.cost - self.problem.lowest, 0.0)

    def to_dict(self) -> dict[str, Any]:
        return (
            {
                "equation": self.equation,
                "intercept": self.intercept,
                "coefficients": self.coefficients,
                "cost": self.cost,
                "metrics": self.metrics,
                "test_metrics": self.test_metrics,
            }
            | ({"confusion": self.confusion()} if self.problem.several else {})
            | ({"gap": self.gap, "blew_up": self.blew_up} if self.verdict else {})
        )

"""A set of weights as an answer to a table: its equation, its coefficients and how well it fits."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from gdviz.engine.compiling import Array
from gdviz.lazy import lazy
from gdviz.problems.table.metrics import Metrics, margins_of_error, metrics
from gdviz.problems.verdict import Verdict
from gdviz.text import count, number

if TYPE_CHECKING:
    from gdviz.problems.table.problem import TableProblem


@dataclass(frozen=True, eq=False)
class Line:
    """A set of weights as an answer: its coefficients in the data's own units, and how well it fits."""

    problem: TableProblem
    weights: Array
    label: str = "Exact"
    verdict: Verdict | None = None  # of the run that ended here; None for the exact fit

    @lazy
    def _own(self) -> list[float]:
        return list(self.problem.design.own_units(self.weights).tolist()) if self.problem.linear else []

    @property
    def intercept(self) -> float | None:
        """None for a network, which has only `weights`."""
        return self._own[0] if self._own else None

    @property
    def coefficients(self) -> dict[str, float]:
        return dict(zip(self.problem.design.names, self._own[1:], strict=False))

    @lazy
    def cost(self) -> float:
        return self.problem.surface.exact(self.weights)

    @lazy
    def metrics(self) -> Metrics:
        return metrics(self.problem, self.weights, self.problem.objective.table)

    @lazy
    def test_metrics(self) -> Metrics | None:
        table = self.problem.design.test_table
        return None if table is None else metrics(self.problem, self.weights, table)

    @property
    def equation(self) -> str:
        design, classes = self.problem.design, self.problem.design.dataset.classes
        left = design.dataset.y
        if classes and self.problem.objective.cost.classifies:
            left = f"{'log-odds' if self.problem.objective.cost.log_odds else 'score'} of {left}={classes[1]}"
        if self.intercept is None:
            return f"{left} = a network of {count(self.problem.model.hidden, 'hidden unit')}"
        terms = (f" {'−' if c < 0 else '+'} {number(abs(c), 4)} × {name}" for name, c in self.coefficients.items())
        return f"{left} = {number(self.intercept, 4)}{''.join(terms)}"

    @lazy
    def intervals(self) -> list[tuple[float, float]] | None:
        """95% intervals for the intercept and then each coefficient, where theory gives them."""
        margins = margins_of_error(self.problem)
        if margins is None:
            return None
        return [(value - margin, value + margin) for value, margin in zip(self._own, margins.tolist(), strict=True)]

    @property
    def gap(self) -> float | None:
        """How far the final cost lies above the optimum's."""
        if self.problem.optimum is None:
            return None
        exact = self.problem.surface.quadratic
        return float(self.problem.gap(self.weights[None])[0]) if exact else max(self.cost - self.problem.lowest, 0.0)

    def to_dict(self) -> dict[str, Any]:
        return {
            "intercept": self.intercept,
            "coefficients": self.coefficients,
            "cost": self.cost,
            "metrics": self.metrics,
            "test_metrics": self.test_metrics,
        } | ({"gap": self.gap} if self.verdict else {})

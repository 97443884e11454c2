"""A typed function within a window, as a problem for gradient descent."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from gdviz.engine.compiling import Array, Indices
from gdviz.engine.costs import COSTS
from gdviz.engine.history import History
from gdviz.engine.plan import Objective, Plan
from gdviz.formulas.formula import Function
from gdviz.notices import Remedy
from gdviz.problems.facts import Fact
from gdviz.problems.function import advice, descents, remedies
from gdviz.problems.function.grid import View
from gdviz.problems.function.judge import judgements, onset
from gdviz.problems.function.rates import derived_rate
from gdviz.problems.function.site import Site
from gdviz.problems.method import Method, Run
from gdviz.problems.problem import Problem
from gdviz.problems.verdict import Judgement, Verdict

_ADDS_ITS_ROWS = COSTS["half-sse"]  # a formula has no loss, but its partial derivatives must be added, not averaged


@dataclass(frozen=True)
class Point:
    """Where a run on a function ended."""

    point: dict[str, float]
    value: float

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


class FunctionProblem(Site, Problem[Point]):
    unit, length = "step", "steps"
    can_curve_down = True

    def __init__(self, formula: Function, window: View) -> None:
        super().__init__(formula, window)
        rows = np.arange(len(formula.variables), dtype=float).reshape(-1, 1)
        self.objective = Objective(formula.model, rows, _ADDS_ITS_ROWS)

    @property
    def axes(self) -> list[int]:
        """The variables that pictures show."""
        return list(range(len(self.window)))

    @property
    def drawn(self) -> "FunctionProblem":
        """The problem in those variables alone."""
        return self

    def cost(self, weights: Array) -> Array:
        return self.formula.value_at(weights)

    def exact_cost(self, weights: Array) -> Array:
        return self.cost(weights)

    @property
    def ordinary_cost(self) -> float:
        return self.relief

    def gradient(self, weights: Array) -> Array:
        return self.formula.gradient_at(weights)

    def hessian(self, weights: Array) -> Array:
        return self.formula.hessian_at(weights)

    def answer(self, run: Run[Point]) -> Point:
        return Point(dict(zip(self.formula.variables, run.weights.tolist(), strict=True)), run.cost)

    def derived_rate(self, plan: Plan) -> float:
        return float(derived_rate(self, plan))

    def exact_limit(self, plan: Plan) -> float | None:
        curvature = self.bowl_curvature
        if curvature is None or plan.stochastic or plan.schedule != "constant":
            return None
        # A run that starts exactly on a valley's floor never meets its walls, so its limit has to be measured.
        start = np.array(plan.start)
        curvatures, directions = np.linalg.eigh(self.curvature(start, step=1e-4))
        slope = np.abs(self.gradient(start) @ directions)
        if slope[curvatures > 0.999 * curvature].max(initial=0) < 1e-9 * slope.max():
            return None
        return plan.optimizer.limit(curvature, plan.tuning)

    def rough_limit(self, plan: Plan) -> float | None:
        return self.exact_limit(plan)

    def histories(self, method: Method[Point], rates: Sequence[float]) -> Iterator[History]:
        return descents.histories(self, method, rates)

    def replayed(self, run: Run[Point], updates: Indices) -> Array:
        if run.method.has_rate:
            return super().replayed(run, updates * run.plan.batches)
        points, best = descents.guesses(self, run.plan)
        return points[best[updates]]

    def planned(self, plan: Plan) -> int:
        return plan.epochs

    def judging_effort(self, plan: Plan) -> float:
        return 2e-4

    def judge(self, method: Method[Point], rates: Sequence[float], histories: Iterator[History]) -> Iterator[Judgement]:
        return iter(judgements(self, method, rates, list(histories)))

    def onset(self, plan: Plan, judged: Iterable[Judgement], fails: Callable[[Verdict], bool]) -> int | None:
        judged = list(judged)
        return onset(self, np.array(plan.start), judged, [fails(judgement.verdict) for judgement in judged])

    def facts(self, run: Run[Point], seconds: float) -> Iterator[Fact]:
        return iter(advice.facts(self, run, seconds))

    def suggestions(self, run: Run[Point]) -> Iterator[Remedy]:
        return remedies.suggestions(self, run)

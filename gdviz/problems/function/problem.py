"""A typed function within a window: everything that can be known about it before any descent."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.engine.costs import COSTS
from gdviz.engine.history import History
from gdviz.engine.models import Typed
from gdviz.engine.plan import Objective, Plan
from gdviz.formulas.formula import Formula
from gdviz.lazy import lazy
from gdviz.notices import Remedy
from gdviz.problems.facts import Fact
from gdviz.problems.function import advice, descents
from gdviz.problems.function.grid import View
from gdviz.problems.function.judge import FunctionJudge, judgements
from gdviz.problems.function.landscape import Landscape, survey
from gdviz.problems.function.rates import derived_rate
from gdviz.problems.function.search import follow_downhill
from gdviz.problems.method import Method, Run
from gdviz.problems.problem import Problem
from gdviz.problems.verdict import Judgement
from gdviz.text import number

_ADDS_ITS_ROWS = COSTS["half-sse"]  # a formula has no loss, but its partial derivatives must be added, not averaged


@dataclass(frozen=True)
class Point:
    """Where a run on a function ended."""

    point: dict[str, float]
    value: float

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


class FunctionProblem(Problem[Point]):
    unit, length = "step", "steps"

    def __init__(self, formula: Formula, window: View) -> None:
        self.formula, self.window = formula, window
        self.low, self.high = np.array(window, dtype=float).T
        self.width = self.high - self.low
        rows = np.arange(len(formula.variables), dtype=float).reshape(-1, 1)
        self.objective = Objective(Typed(formula.value, formula.gradient), rows, _ADDS_ITS_ROWS)
        self._judges: dict[tuple[tuple[float, ...], bool], FunctionJudge] = {}

    def cost(self, weights: Array) -> Array:
        return self.formula.value_at(weights)

    def exact_cost(self, weights: Array) -> Array:
        return self.cost(weights)

    @property
    def ordinary_cost(self) -> float:
        return self.relief

    def gradient(self, weights: Array) -> Array:
        return self.formula.gradient_at(weights)

    def answer(self, run: Run[Point]) -> Point:
        return Point(dict(zip(self.formula.variables, run.weights.tolist(), strict=True)), run.cost)

    def derived_rate(self, plan: Plan) -> float:
        return float(derived_rate(self, plan))

    def exact_limit(self, plan: Plan) -> float | None:
        curvature = self.bowl_curvature
        if curvature is None or not plan.optimizer.stability or plan.stochastic or plan.schedule != "constant":
            return None
        return plan.optimizer.stability(plan.tuning) / curvature

    def rough_limit(self, plan: Plan) -> float | None:
        return self.exact_limit(plan)

    def histories(self, method: Method[Point], rates: Sequence[float]) -> Iterator[History]:
        return descents.histories(self, method, rates)

    def planned(self, plan: Plan) -> int:
        return plan.epochs

    def judge_of(self, plan: Plan) -> FunctionJudge:
        """Runs from one start share a judge, whose searches are slow."""
        key = plan.start, plan.optimizer.name == "plain" and plan.schedule == "constant"
        if (judge := self._judges.get(key)) is None:
            judge = FunctionJudge(self, np.array(plan.start), key[1])
            self._judges = dict([*list(self._judges.items())[-7:], (key, judge)])
        return judge

    def judge(self, method: Method[Point], rates: Sequence[float], histories: Iterator[History]) -> Iterator[Judgement]:
        return iter(judgements(self, method, rates, list(histories)))

    def facts(self, run: Run[Point], seconds: float) -> Iterator[Fact]:
        return advice.facts(self, run, seconds)

    def suggestions(self, run: Run[Point]) -> Iterator[Remedy]:
        return advice.suggestions(self, run)

    @lazy
    def landscape(self) -> Landscape:
        return survey(self.formula, self.window)

    @lazy
    def relief(self) -> float:
        """A typical height of the ground in view above its lowest point."""
        heights = self.landscape.values[np.isfinite(self.landscape.values)] - self.landscape.lowest_value
        return (float(np.quantile(heights, 0.25)) or float(heights.max()) or 1.0) if len(heights) else 1.0

    def curvature(self, points: Array) -> Array:
        """The Hessian at each point, by differences of the gradient."""
        steps = 1e-4 * self.width
        ahead, behind = (self.formula.gradient_at(points[:, None] + sign * np.diag(steps)) for sign in (1, -1))
        with np.errstate(all="ignore"):
            return np.asarray((ahead - behind) / (2 * steps[:, None]))

    @lazy
    def bowl_curvature(self) -> float | None:
        """λmax, if the function is a quadratic bowl, whose curvature is the same everywhere."""
        places = np.random.default_rng(0).uniform(-1, 1, (12, len(self.width))) * np.geomspace(0.1, 100, 12)[:, None]
        hessians = self.curvature((self.low + self.high) / 2 + places * self.width)
        if not np.isfinite(hessians).all() or self.formula.kinks:
            return None
        lowest, *_, highest = np.linalg.eigvalsh(hessians[0])[[0, -1]]
        same = np.abs(hessians - hessians[0]).max() < 1e-7 * highest
        return float(f"{highest:.10g}") if same and lowest > -1e-7 * highest else None

    def in_view(self, point: Array) -> bool:
        return bool(((self.low <= point) & (point <= self.high)).all())

    def distance(self, points: Array, place: Array) -> Array:
        """As a share of the window."""
        return np.asarray(np.abs((points - place) / self.width).max(axis=-1))

    def pit_at(self, point: Array) -> Array | None:
        """The surveyed minimum that a point lies in or right beside."""
        pits = self.landscape.minima[~self.landscape.is_floor]
        if len(pits) and (away := self.distance(pits, point)).min() < 0.005:
            return np.asarray(pits[away.argmin()])
        return None

    def bottom_near(self, point: Array) -> Array | None:
        """The local minimum that a point is heading for. None if the way down has no end. This takes a search."""
        return follow_downhill(self.formula, point).minimum if (pit := self.pit_at(point)) is None else pit

    def newton_step(self, point: Array) -> Array | None:
        """The way to the level point of the quadratic that fits here, be it a minimum, a maximum or a saddle."""
        hessian, slope = self.curvature(point[None])[0], self.formula.gradient_at(point)
        if not (np.isfinite(hessian).all() and np.isfinite(slope).all()) or np.abs(hessian).max() < 1e-290:
            return None
        return np.asarray(-np.linalg.lstsq(hessian, slope, rcond=1e-12)[0])

    def level_point_near(self, point: Array) -> Array | None:
        """A point in view with no slope, found by Newton's method."""
        for _ in range(60):
            if (step := self.newton_step(point)) is None or not self.in_view(point := point + step):
                return None
            if np.abs(step / self.width).max() < 1e-7:
                return point if self.steepness(point) < 1e-6 else None
        return None

    def steepness(self, point: Array) -> float:
        """The slope, where 1 would cross the view's relief in the view's width."""
        return float(np.abs(self.formula.gradient_at(point) * self.width).max() / self.relief)

    def in_valley(self, point: Array) -> bool:
        """Whether the ground curves up far more across the way down than along it."""
        hessian, slope = self.curvature(point[None])[0], self.formula.gradient_at(point)
        if len(point) == 1 or not np.isfinite(hessian).all():
            return False
        across = np.linalg.eigvalsh(hessian)[-1]
        narrow = np.linalg.norm(slope) < 0.02 * across * self.width.min()  # a cone curves only across, but is wide
        return bool(narrow and 20 * abs(slope @ hessian @ slope) < across * (slope @ slope))

    def falls_for_ever(self, point: Array) -> bool:
        """Whether the ground keeps falling along the straight line downhill, to far beyond the view."""
        slope = self.formula.gradient_at(point)
        size = max(self.width.max(), np.abs(point).max())
        lengths = size * np.r_[np.linspace(0, 1, 200), np.geomspace(1.1, 1e6, 60)]
        values = self.formula.value_at(point - lengths[:, None] * slope / np.abs(slope).max())
        return bool(((values[1:] < values[:-1]) | (values[1:] == -np.inf)).all())

    def place(self, point: Array) -> str:
        """A point in words, with what is only rounding shown as 0."""
        values = np.where(np.abs(point) < 1e-9 * self.width, 0.0, point)
        return ", ".join(
            f"{name} = {number(value)}" for name, value in zip(self.formula.variables, values, strict=True)
        )

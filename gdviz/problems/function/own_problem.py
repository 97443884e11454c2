"""A user's own function as a problem. It is judged as a formula is, but its ground is surveyed in few calls."""

import numpy as np

from gdviz.engine.batch_optimizers import Newton
from gdviz.engine.compiling import Array
from gdviz.engine.plan import Plan
from gdviz.engine.uncompiled import SECONDS_FOR_A_CALL
from gdviz.formulas.own_function import OwnFunction
from gdviz.lazy import lazy
from gdviz.problems.function.grid import Grid, View, as_view
from gdviz.problems.function.landscape import Landscape
from gdviz.problems.function.problem import FunctionProblem
from gdviz.problems.function.search import Destination
from gdviz.problems.function.site import NEAR
from gdviz.problems.function.view import MARGIN, PLAIN_HALF_WIDTH
from gdviz.text import count, listed

_SEARCHES = 8  # from the lowest dips of the grid
_SAMPLES = 400  # of the window, where it has too many variables for a grid
_CALLS_FOR_A_HESSIAN, _VARIABLES_FOR_A_HESSIAN = 5000, 200
_CALLS_FOR_A_VERDICT, _CALLS_FOR_RUNNING_ON = 100, 4000


def default_view(function: OwnFunction, start: Array) -> View:
    """A cube round the minimum below the start, or round the start if there is none."""
    from gdviz.problems.function.own_search import follow_downhill  # SciPy is slow to import

    bottom = follow_downhill(function, start).minimum
    centre = start if bottom is None else bottom
    half = MARGIN * float(np.abs(start - centre).max())
    if half < 1e-6 * np.abs(start).max() or not half:
        half = max(PLAIN_HALF_WIDTH, 1e-3 * float(np.abs(start).max()))
    if bottom is not None:
        # A pit must not pass for the lowest point only because the window ends just short of lower ground.
        offsets, floor = (
            np.random.default_rng(0).uniform(-half, half, (_SAMPLES // 2, len(start))),
            function.value(bottom),
        )
        lower = (
            times
            for times in (1, 2, 3)
            if (function.value_at(centre + times * offsets) < floor - 1e-3 * abs(floor) - 1e-9).any()
        )
        half *= next(lower, 0) + 1
    return as_view(centre - half, centre + half)


class OwnProblem(FunctionProblem):
    formula: OwnFunction

    def __init__(self, function: OwnFunction, window: View, start: Array) -> None:
        super().__init__(function, window)
        self.start = start
        self._destinations: dict[bytes, Destination] = {}
        size, self._calls = len(start), function.model.calls
        self._has_hessian = size <= _VARIABLES_FOR_A_HESSIAN and 2 * size * self._calls <= _CALLS_FOR_A_HESSIAN

    def downhill_from(self, point: Array) -> Destination:
        if (key := point.tobytes()) not in self._destinations:
            from gdviz.problems.function.own_search import follow_downhill  # SciPy is slow to import

            self._destinations[key] = follow_downhill(self.formula, point)
        return self._destinations[key]

    def calls_for_a_step(self, plan: Plan) -> int:
        """A line search's own few calls are left out."""
        return self._calls * (1 + 2 * plan.rows if isinstance(plan.optimizer, Newton) else plan.batches)

    def steps_to_tell(self, plan: Plan) -> int:
        return min(super().steps_to_tell(plan), _CALLS_FOR_RUNNING_ON // self.calls_for_a_step(plan))

    def judging_effort(self, plan: Plan) -> float:
        return super().judging_effort(plan) + SECONDS_FOR_A_CALL * (_CALLS_FOR_A_VERDICT + 5 * self._calls)

    # The survey.

    @lazy
    def _anchor(self) -> Array:
        """The point that a slice goes through."""
        bottom = self.bottom_below(self.start)
        return bottom if bottom is not None and self.in_view(bottom) else self.start

    @lazy
    def axes(self) -> list[int]:
        """Past two variables, the two that have furthest to go, or failing that the steepest."""
        way = self._anchor - self.start if (self._anchor != self.start).any() else self.gradient(self.start)
        return sorted(np.argsort(-np.abs(way).round(6), kind="stable")[:2].tolist())

    @lazy
    def drawn(self) -> "OwnProblem":
        if len(self.start) <= 2:
            return self
        window = tuple(self.window[j] for j in self.axes)
        return OwnProblem(self.formula.sliced(self._anchor, self.axes), window, self._anchor[self.axes])

    @lazy
    @np.errstate(all="ignore")
    def landscape(self) -> Landscape:
        size = len(self.start)
        if size <= 2:
            grid = Grid.over(self.formula, self.window)
            axes, points, values, dips = grid.axes, grid.points, grid.values, grid.lowest_dips(_SEARCHES)
        else:
            points = np.random.default_rng(0).uniform(self.low, self.high, (_SAMPLES, size))
            axes, values, found = (), self.height(points), self.drawn.landscape.minima[:2]
            dips = np.tile(self._anchor, (len(found), 1))
            dips[:, self.axes] = found
        minima = self._minima_below([self.start, *dips])
        samples = np.vstack([minima, self.start, points.reshape(-1, size)])
        heights = np.r_[self.height(samples[: len(minima) + 1]), values.ravel()]
        heights[len(minima)] += 0 if self.in_view(self.start) else np.inf
        lowest, nowhere = np.where(np.isfinite(heights), heights, np.inf).argmin(), np.empty((0, size))
        return Landscape(
            view=self.window,
            axes=axes,
            values=np.where(np.isfinite(values), values, np.nan),
            minima=minima,
            minima_values=heights[: len(minima)],
            is_floor=np.zeros(len(minima), dtype=bool),
            is_complete=False,
            lowest_point=samples[lowest],
            lowest_value=float(heights[lowest]),
            convex=None,
            kinks=nowhere,
            poles=nowhere,
            bottomless=nowhere,
            has_gaps=bool(np.isnan(values).any()),
            summary=self._summary(len(minima)),
        )

    def _minima_below(self, starts: list[Array]) -> Array:
        """Those in view, each once, lowest first."""
        minima: list[Array] = []
        for start in starts:
            if minima and self.distance(np.array(minima), start).min() < 0.015:  # within a cell of the grid
                continue
            bottom = self.bottom_below(start)
            if (
                bottom is not None
                and self.in_view(bottom)
                and not any(self._is_same(bottom, known) for known in minima)
            ):
                minima.append(bottom)
        return np.array(sorted(minima, key=self.formula.value)).reshape(-1, len(self.start))

    def _is_same(self, bottom: Array, other: Array) -> bool:
        """One place, or two on one flat floor."""
        heights = self.height(np.linspace(bottom, other, 8))
        return bool(self.distance(bottom, other) <= NEAR or np.ptp(heights) <= 1e-12 * (1 + abs(heights[0])))

    def _summary(self, minima: int) -> str:
        found = {0: "no minimum", 1: "one minimum"}.get(minima, f"{minima} minima")
        summary = f"Searches downhill from a few points found {found} in this view; there may be more."
        if len(self.start) <= 2:
            return summary
        held = "at the start" if self._anchor is self.start else "at the minimum below the start"
        others = count(len(self.start) - 2, "other variable")
        return (
            f"{summary} The picture is a slice along {listed(self.drawn.formula.variables)}, with {others} held {held}."
        )

    # Curvature, where that can be afforded, and searches in its place.

    def curvature(self, points: Array, step: float = 0.0) -> Array:
        shape = (*points.shape, points.shape[-1])
        if not self._has_hessian:
            return np.broadcast_to(np.nan, shape)
        return np.array([self.hessian(point) for point in points.reshape(-1, shape[-1])]).reshape(shape)

    @np.errstate(all="ignore")
    def steepest_curvature(self, points: Array) -> float:
        """By the power method, which takes a few gradients however many variables there are."""
        way, steepest, step = np.random.default_rng(0).normal(size=len(self.start)), 0.0, 1e-3 * self.width.min()
        for point in np.repeat(points, 3, axis=0):
            way /= np.linalg.norm(way)
            change = (self.gradient(point + step * way) - self.gradient(point - step * way)) / (2 * step)
            if 0 < (size := float(np.linalg.norm(change))) < np.inf:
                way, steepest = change, max(steepest, size)
        return steepest

    @lazy
    @np.errstate(all="ignore")
    def bowl_curvature(self) -> float | None:
        """Long differences are exact on a bowl. It is one if they foretell the gradient near its bottom and far off."""
        if not self._has_hessian or self._anchor is self.start:
            return None
        hessian, random = super().curvature(self._anchor, step=0.25), np.random.default_rng(0)
        if not np.isfinite(hessian).all():
            return None
        lowest, highest = np.linalg.eigvalsh(hessian)[[0, -1]]
        for reach in np.geomspace(0.003, 30, 30):
            offset = reach * self.width * random.uniform(-1, 1, len(self.start))
            ahead, behind = self.formula.gradient_at([self._anchor + offset, self._anchor - offset])
            if not np.abs((ahead - behind) / 2 - hessian @ offset).max() <= 1e-6 * highest * np.abs(offset).max():
                return None
        return float(f"{highest:.7g}") if highest > 0 and lowest > -1e-7 * highest else None

    def is_saddle(self, level_point: Array) -> bool:
        bottom = self.bottom_below(level_point)
        return bottom is None or bool(self.height(bottom) < self.height(level_point) - 1e-6 * self.relief)

    def _unlisted_minimum_at(self, point: Array) -> Array | None:
        """Only a nearly level point is worth a search, and not one on its way into a known minimum."""
        pit = self.nearest_minimum(point)
        is_above_pit = (
            pit is not None
            and self.distance(point, pit) < 0.05
            and self.height(point) > self.height(pit) + 1e-9 * self.relief
        )
        return None if is_above_pit or not self.steepness(point) < 1e-3 else self.bottom_below(point)

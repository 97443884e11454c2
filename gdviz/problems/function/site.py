"""A function within a window, and the questions that a judge asks about a point on it."""

import math
from functools import lru_cache

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.engine.plan import Plan
from gdviz.formulas.formula import Function
from gdviz.lazy import lazy
from gdviz.problems.function.facts import Place
from gdviz.problems.function.grid import View
from gdviz.problems.function.landscape import Landscape, survey
from gdviz.problems.function.probe import Flags, falls_all_the_way
from gdviz.problems.function.search import Destination, Ending, follow_downhill, kind_of_point

NEAR = 1e-3  # of the window's width: closer than this, two points look the same


class Site:
    def __init__(self, formula: Function, window: View) -> None:
        self.formula, self.window, self.height = formula, window, formula.value_at
        self.low, self.high = np.array(window, dtype=float).T
        self.width = self.high - self.low

    @lazy
    def landscape(self) -> Landscape:
        return survey(self.formula, self.window)

    @lazy
    def relief(self) -> float:
        """A typical height of the ground in view above its lowest point, or its lowest minimum if there is a pole."""
        landscape = self.landscape
        values = landscape.values[np.isfinite(landscape.values)]
        if not len(values):
            return 1.0
        base = landscape.lowest_value
        if len(landscape.bottomless):
            base = landscape.minima_values[0] if len(landscape.minima) else np.median(values)
        heights = np.abs(values - base)
        return float(np.quantile(heights, 0.25)) or float(heights.max()) or 1.0

    def steps_to_tell(self, plan: Plan) -> int:
        """How far to run on, to see whether a swing settles, lasts or blows up."""
        return 0 if plan.optimizer.never_climbs else 1000

    # Places.

    def in_view(self, point: Array) -> bool:
        return bool(((self.low <= point) & (point <= self.high)).all())

    def distance(self, points: Array, place: Array) -> Array:
        """As a share of the window."""
        return np.asarray(np.abs((points - place) / self.width).max(axis=-1))

    def place(self, point: Array) -> str:
        return str(self.locate(point))

    def locate(self, point: Array) -> Place:
        """With what is only rounding shown as 0."""
        return Place(self.formula.variables, tuple(np.where(np.abs(point) < 1e-9 * self.width, 0.0, point).tolist()))

    def locate_end(self, point: Array) -> Place:
        """For a point whose value is said too. Beside a pole or a cusp, 0 would have another value."""
        place = self.locate(point)
        there, here = self.height(np.array([place.point, point]))
        is_same = math.isclose(there, here, rel_tol=1e-6, abs_tol=1e-12 * self.relief) or not math.isfinite(here)
        return place if is_same else Place(place.names, tuple(point.tolist()))

    def is_on_kink(self, point: Array, within: float = 1e-9) -> bool:
        kinks = self.landscape.kinks
        return bool(len(kinks) and self.distance(kinks, point).min() < within)

    # Slope and curvature.

    def steepness(self, point: Array) -> float:
        """The slope, where 1 would cross the view's relief in the view's width."""
        return float(np.abs(self.formula.gradient_at(point) * self.width).max() / self.relief)

    @np.errstate(all="ignore")
    def curvature(self, points: Array, step: float = 1e-7) -> Array:
        """The Hessian at each point, by differences of the gradient over this share of the window."""
        steps = np.diag(step * self.width)
        ahead, behind = self.formula.gradient_at(np.stack([points[..., None, :] + steps, points[..., None, :] - steps]))
        return np.asarray((ahead - behind) / (2 * step * self.width[:, None]))

    def steepest_curvature(self, points: Array) -> float:
        """Up or down, at any of these points."""
        hessians = np.nan_to_num(self.curvature(points, step=1e-4), posinf=0, neginf=0)
        return float(np.abs(np.linalg.eigvalsh(hessians)).max())

    @lazy
    def bowl_curvature(self) -> float | None:
        """λmax, if the function is a quadratic bowl, whose curvature is the same everywhere."""
        places = np.random.default_rng(0).uniform(-1, 1, (12, len(self.width))) * np.geomspace(0.1, 100, 12)[:, None]
        hessians = self.curvature((self.low + self.high) / 2 + places * self.width, step=1e-4)
        if not np.isfinite(hessians).all() or self.formula.kinks:
            return None
        lowest, *_, highest = np.linalg.eigvalsh(hessians[0])[[0, -1]]
        same = np.abs(hessians - hessians[0]).max() < 1e-7 * highest
        return float(f"{highest:.10g}") if same and lowest > -1e-7 * highest else None

    def newton_step(self, point: Array) -> Array | None:
        """The way to the level point of the quadratic that fits here, be it a minimum, a maximum or a saddle."""
        hessian, slope = self.curvature(point), self.formula.gradient_at(point)
        if not (np.isfinite(hessian).all() and np.isfinite(slope).all()) or np.abs(hessian).max() < 1e-290:
            return None
        return np.asarray(-np.linalg.lstsq(hessian, slope, rcond=1e-8)[0])

    def _least_curvature(self, point: Array) -> float:
        """Negative where the ground curves down some way. 1 would rise by about the relief across the view."""
        return float(np.linalg.eigvalsh(np.nan_to_num(self.curvature(point)))[0] * self.width.min() ** 2 / self.relief)

    def is_saddle(self, level_point: Array) -> bool:
        """A maximum counts as one. Only where the curvature cannot tell, as on x³, does this take a search."""
        if abs(least := self._least_curvature(level_point)) > 1:
            return least < 0
        return self.in_view(level_point) and kind_of_point(self.formula, level_point, self.width) == "saddle"

    # Minima.

    def tolerance(self, bottom: Array) -> float:
        """How far above a minimum a run may be and still have reached it."""
        return max(1e-3 * abs(float(self.height(bottom))), 1e-4 * self.relief)

    def at_bottom(self, points: Array, bottom: Array) -> Flags:
        """Whether each point is at a minimum, both in height and in place."""
        low_enough = self.height(points) - self.height(bottom) <= self.tolerance(bottom)
        return np.asarray(low_enough & (self.distance(points, bottom) <= NEAR))

    def has_lower_ground(self, point: Array) -> bool:
        """Whether anywhere in view is lower than this point, by more than a search's own error."""
        height = float(self.height(point))
        error = 1e-6 * min(self.relief, 1 + abs(height)) + 1e-12 * abs(height)
        return len(self.landscape.bottomless) > 0 or self.landscape.lowest_value < height - error

    def is_lowest(self, bottom: Array) -> bool:
        return not self.has_lower_ground(bottom)

    def nearest_minimum(self, point: Array) -> Array | None:
        minima = self.landscape.minima
        return np.asarray(minima[self.distance(minima, point).argmin()]) if len(minima) else None

    def pit_at(self, point: Array) -> Array | None:
        """The surveyed minimum that a point lies in. In a wide view, a close one may still be the pit next door."""
        pit = self.nearest_minimum(point)
        if pit is None or self.distance(point, pit) > NEAR:
            return None
        is_same = self.landscape.is_complete or self.distance(point, pit) < 1e-7
        return pit if is_same or falls_all_the_way(self.formula, point, pit) else None

    def minimum_reached(self, points: Array, start: Array) -> Array | None:
        """The minimum that these points of a run are all at."""
        if self.distance(points, points[-1]).max() > 2 * NEAR or self._is_all_downhill(start):
            return None
        bottom = self.pit_at(points[-1])
        bottom = self._unlisted_minimum_at(points[-1]) if bottom is None else bottom
        return bottom if bottom is not None and self.at_bottom(points, bottom).all() else None

    def _unlisted_minimum_at(self, point: Array) -> Array | None:
        """One that is out of view or that the survey missed, or a point on a trough or a flat floor."""
        landscape, level = self.landscape, point
        if landscape.is_complete and not landscape.is_floor.any() and self.in_view(point):
            return None
        for _ in range(3):
            if (step := self.newton_step(level)) is None:
                break
            if self.distance(level := level + step, point) > NEAR:
                return None
            if np.abs(step / self.width).max() < 1e-7:
                break
        if not self.steepness(level) < 1e-6:
            return None
        is_on_floor = (np.abs(landscape.minima_values - self.height(level)) <= 1e-9 * self.relief)[landscape.is_floor]
        if is_on_floor.any() or (least := self._least_curvature(level)) > 1e-3:
            return level
        return self.bottom_below(point) if step is not None and least > -1e-3 else None

    # The way down.

    def downhill_from(self, point: Array) -> Destination:
        return follow_downhill(self.formula, point)

    def bottom_below(self, point: Array) -> Array | None:
        """The minimum downhill of a point. This takes a search, which is remembered."""
        return self.downhill_from(point).minimum

    def kink_below(self, point: Array) -> Array | None:
        """That minimum, if it has no slope of its own."""
        bottom = self.bottom_below(point)
        return bottom if bottom is not None and self.is_on_kink(bottom, within=0.02) else None

    def way_down(self, point: Array, start: Array) -> Destination:
        """Where the ground leads from a point. A sweep cannot afford a search for each run, so two lines come first."""
        known = self.downhill_from(start)
        if falls_all_the_way(self.formula, point, known.point):
            return known
        if self._falls_for_ever(point):
            return Destination(Ending.ENDLESS, point)
        return self.downhill_from(point)

    @np.errstate(all="ignore")
    def _falls_for_ever(self, point: Array) -> bool:
        slope = self.formula.gradient_at(point)
        far = point - 1e9 * max(self.width.max(), np.abs(point).max()) * slope / np.abs(slope).max()
        return falls_all_the_way(self.formula, point, far) and bool(self.height(far) < self.height((point + far) / 2))

    def has_no_minimum_below(self, point: Array, start: Array) -> bool:
        """Whether the way down from where a run has got to leads to no minimum, nor to a saddle where it would stop."""
        if (bottom := self.bottom_below(start)) is not None and not self._may_have_left(point, bottom):
            return False
        if self._leads_to_saddle(point, start):
            return False
        return self._is_all_downhill(start) or self.way_down(point, start).minimum is None

    def _is_all_downhill(self, start: Array) -> bool:
        """Whether no minimum is known at all, in view or below the start."""
        return not len(self.landscape.minima) and self.bottom_below(start) is None

    def _may_have_left(self, point: Array, bottom: Array) -> bool:
        """Whether a run whose start had a minimum below it may now be on a slope that has none."""
        if self.in_view(point) and self.is_lowest(bottom):
            return False
        if self.height(point) < min([self.height(bottom), *self.landscape.minima_values[:1]]) - self.tolerance(bottom):
            return True
        if self.formula.kinks and not falls_all_the_way(self.formula, point, bottom):  # it may have jumped a pole
            return True
        return bool(self.formula.gradient_at(point) @ (point - bottom) < 0 and self._falls_for_ever(point))

    def _leads_to_saddle(self, point: Array, start: Array) -> bool:
        if (saddle := _saddle_near(self, tuple(start.tolist()))) is None:
            return False
        way, downhill = saddle - point, -self.formula.gradient_at(point)
        return bool(way @ downhill > (1 - 1e-12) * np.linalg.norm(way) * np.linalg.norm(downhill))


@lru_cache(maxsize=16)
def _saddle_near(site: Site, start: tuple[float, ...]) -> Array | None:
    """A level point in view that is no minimum, found by Newton's method."""
    point = np.array(start)
    for _ in range(60):
        if (step := site.newton_step(point)) is None or not site.in_view(point := point + step):
            return None
        if np.abs(step / site.width).max() < 1e-7:
            return point if site.steepness(point) < 1e-6 and site.is_saddle(point) else None
    return None

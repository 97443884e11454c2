"""A typed function within a window: everything that can be known about it before any descent."""

import numpy as np

from gdviz.analysis.terrain import Terrain, View, settle, survey
from gdviz.engine.compiling import Array
from gdviz.engine.costs import COSTS
from gdviz.engine.models import Typed
from gdviz.engine.plan import Objective
from gdviz.inputs.formula import Formula
from gdviz.lazy import lazy
from gdviz.text import number

_ADDS_ITS_ROWS = COSTS["half-sse"]  # a formula has no loss, but its partial derivatives must be added, not averaged


class Hill:
    def __init__(self, formula: Formula, window: View) -> None:
        self.formula, self.window = formula, window
        self.low, self.high = np.array(window, dtype=float).T
        self.width = self.high - self.low
        rows = np.arange(len(formula.variables), dtype=float).reshape(-1, 1)
        self.objective = Objective(Typed(formula.value, formula.gradient), rows, _ADDS_ITS_ROWS)

    @lazy
    def terrain(self) -> Terrain:
        return survey(self.formula, self.window)

    @lazy
    def relief(self) -> float:
        """A typical height of the ground in view above its lowest point."""
        heights = self.terrain.values[np.isfinite(self.terrain.values)] - self.terrain.lowest_value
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

    def bottom_near(self, point: Array) -> Array | None:
        """The local minimum that a point is heading for. None if the way down has no end."""
        pits = self.terrain.minima[~self.terrain.is_floor]
        if len(pits) and (away := self.distance(pits, point)).min() < 0.005:
            return np.asarray(pits[away.argmin()])
        return settle(self.formula, point)

    def place(self, point: Array) -> str:
        """A point in words, with what is only rounding shown as 0."""
        values = np.where(np.abs(point) < 1e-9 * self.width, 0.0, point)
        return ", ".join(
            f"{name} = {number(value)}" for name, value in zip(self.formula.variables, values, strict=True)
        )

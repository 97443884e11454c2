"""Newton's method and backtracking line search. They look at more than the slope, so they need the whole cost.

Each `look` is given the ground, the weights w, the gradient g and the rate. It returns a direction and a rate, and the
loop then steps as ever: w ← w − rate × direction.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.engine.optimizers import OPTIMIZERS, Ground, Optimizer, Tuning, plain

ENOUGH = 0.1  # Armijo's c: the share of the fall that the slope promises, which a step must deliver


class Newton(Optimizer):
    """Go to the level point of the quadratic that fits here: solve H·d = g, where H holds the second derivatives.

    That point is a minimum only if the ground curves up every way. Along a direction with no curvature, it stays put.
    """

    name, compiled, batch_only, linear, textbook_rate = "newton", False, True, True, 1.0

    def look(self, ground: Ground, w: Array, g: Array, rate: float) -> tuple[Array, float]:
        hessian = ground.hessian(w)
        if not np.isfinite(hessian).all() or not np.isfinite(g).all():
            return 0 * g, rate
        # Solved in units that give each weight a curvature of 1, or a large input would drown a small one.
        units = np.sqrt(np.abs(hessian.diagonal()))
        units[units < 1e-150] = 1.0
        direction = np.linalg.lstsq(hessian / units / units[:, None], g / units, rcond=1e-13)[0] / units
        # With no solution, as on a cone, those units would turn some of the slope along a flat direction into a step.
        if np.abs((hessian @ direction - g) / units).max() > 0.01 * np.abs(g / units).max():
            direction = np.linalg.lstsq(hessian, g, rcond=1e-13)[0]
        return direction, rate

    def limit(self, curvature: float, k: Tuning) -> float:
        """On any bowl, a step multiplies the distance left by 1 − rate."""
        return 2.0


class Trial(NamedTuple):
    rate: float
    cost: float
    needed: float  # the cost to get below

    @property
    def passes(self) -> bool:
        return self.cost < self.needed


def trials(ground: Ground, w: Array, g: Array, rate: float) -> Iterator[Trial]:
    """Halve the rate until the cost falls enough (Armijo, 1966), or until so short a step would be lost in rounding."""
    (cost,) = ground.exact_cost(w[None]).tolist()
    while True:
        there, promised = w - rate * g, float(rate * g @ g)
        trial = Trial(rate, float(ground.exact_cost(there[None])[0]), cost - ENOUGH * promised)
        yield trial
        if trial.passes or not cost - promised < cost or (there == w).all() or not rate:
            return
        rate /= 2


class Backtracking(Optimizer):
    """Straight downhill, at the first of the rate, half of it, a quarter of it, ... that lowers the cost enough."""

    name, compiled, batch_only, never_climbs = "backtracking", False, True, True

    def look(self, ground: Ground, w: Array, g: Array, rate: float) -> tuple[Array, float]:
        *_, last = trials(ground, w, g, rate)
        return g, last.rate if last.passes else 0.0

    def guide(self, updates: int, k: Tuning) -> tuple[Optimizer, float]:
        """Three halvings lead back to a rate that would do with no search at all."""
        return OPTIMIZERS["plain"], 8.0


ALL_OPTIMIZERS = OPTIMIZERS | {
    optimizer.name: optimizer
    for optimizer in [
        Newton(plain, "Newton's method", {"w": "{w} − {α}·{H⁻¹g}"}),
        Backtracking(plain, "Backtracking", OPTIMIZERS["plain"].lines),
    ]
}

"""Going downhill on a user's own function, of any number of variables, in few calls of their code.

search.py tries fifty points on every line, which a formula plays side by side and Python code cannot.
"""

from typing import Any

import numpy as np
from scipy.optimize import minimize

from gdviz.engine.compiling import Array
from gdviz.formulas.own_function import OwnFunction
from gdviz.problems.function.search import Destination, Ending, tidy

MOST_GRADIENTS = 2000  # in one search
_FEW_VARIABLES = 4  # up to here, a simplex can finish a search that stopped on a kink or at the domain's edge


class _Search:
    def __init__(self, function: OwnFunction, scale: float) -> None:
        self.function, self.scale, self.gradients_left = function, scale, MOST_GRADIENTS

    def within(self, point: Array, reach: float) -> Array:
        """The bottom within `reach` of a point on every axis, by L-BFGS-B in units that make it of ordinary size."""
        function, here = self.function, self.function.value(point)
        fall = reach * float(np.abs(function.gradient_at(point)).max())
        if not 0 < fall < np.inf or not np.isfinite(here):
            return point

        def height(offset: Array) -> tuple[float, Array]:
            there = point + reach * offset
            rise, slope = (function.value(there) - here) / fall, function.gradient_at(there) * reach / fall
            return (rise, slope) if np.isfinite(rise) and np.isfinite(slope).all() else (1.0, np.zeros(len(point)))

        options: Any = {"maxfun": self.gradients_left, "ftol": 1e-15, "gtol": 1e-12}
        found = minimize(height, np.zeros(len(point)), jac=True, bounds=[(-1, 1)] * len(point), options=options)
        self.gradients_left -= found.nfev
        return np.asarray(point + reach * found.x) if found.fun < 0 else point

    def polished(self, point: Array) -> Array:
        slope = float(np.abs(self.function.gradient_at(point)).max())
        if len(point) > _FEW_VARIABLES or slope * self.scale <= 1e-6 * (1 + abs(self.function.value(point))):
            return point
        simplex = np.vstack([point, point + 1e-3 * self.scale * np.eye(len(point))])
        options: Any = {"initial_simplex": simplex, "xatol": 1e-10 * self.scale, "fatol": np.inf, "maxfev": 1000}

        def height(there: Array) -> float:
            value = self.function.value(there)
            return value if np.isfinite(value) else np.inf

        return np.asarray(minimize(height, point, method="Nelder-Mead", options=options).x)

    def to_rest(self, point: Array) -> Array | None:
        """Short reaches at first keep it in its own basin. None if it is still falling, however far it reaches."""
        reach = 0.02 * self.scale
        while self.gradients_left > 0:
            before, point = point, self.within(point, reach)
            if np.abs(point - before).max() < 0.99 * reach:
                break
            reach *= 1.5 if reach < self.scale else 10
            if reach > 1e9 * self.scale:
                return None
        return self.polished(point)


@np.errstate(all="ignore")
def follow_downhill(function: OwnFunction, start: Array) -> Destination:
    scale = float(np.abs(np.r_[function.start, start]).max()) or 1.0
    search, random = _Search(function, scale), np.random.default_rng(0)
    if (end := search.to_rest(start)) is None:
        return Destination(Ending.ENDLESS, start)
    # A search can rest on a saddle, and then needs a push. On x³ only one way will do.
    push = 1e-2 * scale * random.uniform(0.5, 1, len(start)) * random.choice([-1, 1], len(start))
    for way in (push, -push):
        if (other := search.to_rest(end + way)) is None:
            return Destination(Ending.ENDLESS, end)
        low, high = function.value(other), function.value(end)
        if low < high - 1e-9 * abs(function.value(end + way) - high) - 1e3 * function.precision * abs(high):
            end = other
    size = max(scale, float(np.abs(end).max()))
    if not np.isfinite(function.value_at(end + 1e-4 * size * np.sign([push, -push]))).all():
        return Destination(
            Ending.EDGE if np.isnan(function.value_at([end + push, end - push])).any() else Ending.ENDLESS, end
        )
    return Destination(
        Ending.ENDLESS if _fades(function, start, end, scale) else Ending.MINIMUM, tidy(end, np.array([size]))
    )


def _fades(function: OwnFunction, start: Array, end: Array, scale: float) -> bool:
    """Whether a search went far, and stopped only because the slope became too faint to follow, as that of eˣ does."""
    travel = np.where(np.abs(end - start) > 3 * scale, end - start, 0.0)
    return bool(travel.any() and (function.value_at(end + np.outer([1, 10], travel)) <= function.value(end)).all())

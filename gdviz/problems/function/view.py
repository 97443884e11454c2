"""Where to start on a formula, and how much of it to show, when the user has not said."""

from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from gdviz.engine.fast.tape import Floats
from gdviz.errors import InputError
from gdviz.formulas.formula import Formula
from gdviz.problems.function.grid import Grid, View, find_minima
from gdviz.problems.function.search import settle

MINIMA_SHOWN = 4
MARGIN = 1.25
PLAIN_HALF_WIDTH = 3.0  # When there is no distance to a minimum to go by.

_FAVOURITES = {1: [(2,), (3,), (1.5,), (0.5,), (-2,)], 2: [(2, 1.5), (1.3, 0.7), (0.5, 0.25), (-2, 1.5), (2, -1.5)]}


def default_start(formula: Formula) -> Floats:
    """A point of round numbers, in the domain and on a slope if the formula has one."""
    variables = len(formula.variables)
    even = np.arange(1, 801 if variables == 1 else 41) / (4 if variables == 1 else 2)
    sizes = np.concatenate([even, *(digit * 10.0 ** np.arange(-6, 10) for digit in (1, 2, 5))])
    others = np.array(list(product(np.concatenate([sizes, -sizes]), repeat=variables)))
    others = others[np.argsort(np.abs(np.log(np.abs(others))).sum(axis=1), kind="stable")]
    points = np.concatenate([_FAVOURITES[variables], others])
    steepness = np.abs(formula.gradient_at(points)).max(axis=1)
    defined = np.isfinite(formula.value_at(points)) & np.isfinite(steepness)
    for usable in (defined & (steepness > 1e-2) & (steepness < 1e6), defined & (steepness > 1e-12), defined):
        if usable.any():
            return np.asarray(points[usable.argmax()])
    reason = formula.domain_fault(points[0]) or "its values are too large to compute"
    raise InputError(f"No start was found where the formula has a value: {reason}. Give a start.", setting="start")


def default_view(formula: Formula, start: ArrayLike) -> View:
    """A window centred on the minima nearest the start, wide enough for the start, and mostly in the domain."""
    point = np.clip(np.array(start, dtype=np.float64).ravel(), -1e300, 1e300)
    minima = _minima_near(formula, point)
    centre = (minima.min(axis=0) + minima.max(axis=0)) / 2 if len(minima) else np.zeros_like(point)
    half = MARGIN * np.abs(np.vstack([point, minima]) - centre).max()
    if not len(minima) or half < 1e-6 * (1 + np.abs(point).max()):
        half = max(half, PLAIN_HALF_WIDTH, 1e-3 * np.abs(point).max())
    if len(minima):
        half = _wide_enough_for_lower_ground(formula, centre, half, float(formula.value_at(minima).min()))
    low, high = centre - half, centre + half

    grid = Grid.over(formula, _as_view(low, high))
    wanted = np.vstack([point, minima, grid.points[np.isfinite(grid.values)]])
    margin = 0.04 * np.ptp(wanted, axis=0).max() + grid.cell
    return _as_view(np.maximum(low, wanted.min(axis=0) - margin), np.minimum(high, wanted.max(axis=0) + margin))


def _wide_enough_for_lower_ground(formula: Formula, centre: Floats, half: float, lowest: float) -> float:
    """A pit must not pass for the lowest point only because the window ends just short of a drop, as on a cubic."""
    for wider in (half, 2 * half, 3 * half):
        heights = Grid.over(formula, _as_view(centre - wider, centre + wider)).values
        if (heights < lowest - 1e-3 * (1 + abs(lowest))).any():
            return wider
    return half


def _minima_near(formula: Formula, point: Floats) -> Floats:
    """The minimum downhill of the point, its nearest neighbours, and the lowest one around if it stands out."""
    reach = max(10.0, 2 * np.abs(point).max())
    minima, is_floor, _ = find_minima(formula, Grid.over(formula, _as_view(point - reach, point + reach)))
    pits = minima[~is_floor]
    chosen = list(pits[np.argsort(np.linalg.norm((pits - point) / reach, axis=1), kind="stable")[:MINIMA_SHOWN]])
    if len(pits) > 1 and not np.isclose(*formula.value_at(pits[:2])):
        chosen.append(pits[0])
    downhill = settle(formula, point)
    if downhill is not None:
        chosen.append(downhill)
    return np.array(chosen).reshape(-1, len(point))


def _as_view(low: Floats, high: Floats) -> View:
    return tuple(zip(low.tolist(), high.tolist(), strict=True))

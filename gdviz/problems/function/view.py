"""Where to start on a formula, and how much of it to show, when the user has not said."""

from functools import lru_cache
from itertools import chain, product

import numpy as np
from numpy.typing import ArrayLike

from gdviz.engine.fast.tape import Floats
from gdviz.errors import InputError
from gdviz.formulas.formula import Function
from gdviz.problems.function.grid import Grid, View, as_view, find_kinks, find_minima
from gdviz.problems.function.probe import compass, is_pole
from gdviz.problems.function.search import follow_downhill
from gdviz.text import rounded

MINIMA_SHOWN = 4
MARGIN = 1.25
PLAIN_HALF_WIDTH = 3.0  # When there is no distance to a minimum to go by.
TALLEST_WALL = 1.5  # How far a curve may run past its landmarks' heights, as a multiple of their spread.

_FAVOURITES: dict[int, list[tuple[float, ...]]] = {
    1: [(2,), (3,), (1.5,), (0.5,), (-2,)],
    2: [(2, 1.5), (1.3, 0.7), (0.5, 0.25), (-2, 1.5), (2, -1.5)],
}


@lru_cache(maxsize=128)
def default_start(formula: Function) -> tuple[float, ...]:
    """A point of round numbers in the domain, on a slope that leads to a minimum if there is one nearby."""
    candidates = _on_a_slope(formula, _round_points(len(formula.variables)))
    if not len(candidates):
        reason = formula.domain_fault(_FAVOURITES[len(formula.variables)][0]) or "its values are too large to compute"
        raise InputError(f"No start was found where the formula has a value: {reason}. Give a start.", setting="start")
    first = candidates[0]
    if follow_downhill(formula, first).minimum is None:
        for minimum in _pits(formula, _surroundings(formula, first))[:1]:
            offsets = np.array([2, 1, 0.5, 0.1])[:, None, None] * compass(len(first), 4)
            beside = np.vectorize(rounded)((minimum + offsets).reshape(-1, len(first)))
            for point in [*candidates[1:5], *_on_a_slope(formula, beside)]:
                if follow_downhill(formula, point).minimum is not None:
                    return tuple(point.tolist())
    return tuple(first.tolist())


def _round_points(variables: int) -> Floats:
    """The plainest first."""
    even = np.arange(1, 801 if variables == 1 else 41) / (4 if variables == 1 else 2)
    sizes = np.concatenate([even, *(digit * 10.0 ** np.arange(-6, 10) for digit in (1, 2, 5))])
    others = np.array(list(product(np.concatenate([sizes, -sizes]), repeat=variables)))
    others = others[np.argsort(np.abs(np.log(np.abs(others))).sum(axis=1), kind="stable")]
    return np.concatenate([_FAVOURITES[variables], others])


def _on_a_slope(formula: Function, points: Floats) -> Floats:
    """The points on a moderate slope. Failing that, those on any slope, or just those in the domain."""
    steepness = np.abs(formula.gradient_at(points)).max(axis=1)
    defined = np.isfinite(formula.value_at(points)) & np.isfinite(steepness)
    first = steepness[defined][:5]  # a point far more level than these is beside a hilltop or a pit
    least = max(1e-2, 0.05 * float(np.median(first))) if len(first) else 0.0
    for usable in (defined & (steepness > least) & (steepness < 1e6), defined & (steepness > 1e-12)):
        if usable.any():
            return np.asarray(points[usable])
    return np.asarray(points[defined])


def default_view(formula: Function, start: ArrayLike) -> View:
    """A window round the start and the minima nearest it, without the poles and walls that would dwarf them."""
    point = np.clip(np.array(start, dtype=np.float64).ravel(), -1e300, 1e300)
    around, downhill = _surroundings(formula, point), follow_downhill(formula, point).minimum
    floor, ceiling = _between_poles(formula, around, point, downhill)
    minima = _minima_to_show(formula, around, point, downhill)
    minima = minima[((floor < minima) & (minima < ceiling)).all(axis=1)]
    landmarks = np.vstack([point, minima])
    # With no minimum, a curve's hump is its feature. The slope beyond it, which the run goes down, needs room too.
    features = minima if len(minima) or len(point) > 1 else _nearest(_humps(formula, around), point, 1)
    centre = (features.min(axis=0) + features.max(axis=0)) / 2 if len(features) else np.zeros_like(point)
    half = MARGIN * np.abs(landmarks - centre).max()
    if not len(minima) or half < 1e-6 * (1 + np.abs(point).max()):
        half = max(half, PLAIN_HALF_WIDTH, 1e-3 * np.abs(point).max())

    def window(times: float) -> Grid:
        low, high = np.clip([centre - times * half, centre + times * half], floor, ceiling)
        return _within_domain(formula, Grid.over(formula, as_view(low, high)), landmarks)

    chosen = window(2 if len(features) > len(minima) else 1)
    if len(minima):
        # A pit must not pass for the lowest point only because the window ends just short of a drop, as on a cubic.
        lowest = formula.value_at(minima).min()
        grids = chain([chosen], map(window, (2, 3)))
        chosen = next((grid for grid in grids if (grid.values < lowest - 1e-3 * (1 + abs(lowest))).any()), chosen)
    return _without_walls(formula, chosen, landmarks) if len(point) == 1 else as_view(chosen.low, chosen.high)


def _within_domain(formula: Function, grid: Grid, landmarks: Floats) -> Grid:
    wanted = np.vstack([landmarks, grid.points[np.isfinite(grid.values)]])
    margin = 0.04 * np.ptp(wanted, axis=0).max() + grid.cell
    low, high = np.clip([wanted.min(axis=0) - margin, wanted.max(axis=0) + margin], grid.low, grid.high)
    return Grid.over(formula, as_view(low, high))


def _between_poles(formula: Function, around: Grid, point: Floats, minimum: Floats | None) -> tuple[Floats, Floats]:
    """How far each axis may go: just short of the poles on either side of the way down."""
    floor, ceiling = np.full(len(point), -np.inf), np.full(len(point), np.inf)
    if minimum is None or not formula.kinks:
        return floor, ceiling
    _, poles = find_kinks(formula, around)
    poles = poles[is_pole(formula, poles, around.width)]
    for axis, (first, last) in enumerate(np.sort([point, minimum], axis=0).T):
        in_line = poles[np.delete(np.abs(poles - minimum) < 2 * around.cell, axis, axis=1).all(axis=1), axis]
        floor[axis] = 0.9 * in_line[in_line < first].max(initial=-np.inf) + 0.1 * first
        ceiling[axis] = 0.9 * in_line[in_line > last].min(initial=np.inf) + 0.1 * last
    return floor, ceiling


def _humps(formula: Function, grid: Grid) -> Floats:
    """The tops of a curve's humps. At a pole the slope also changes sign, but does not ease."""
    slopes = formula.gradient_at(grid.points)[:, 0]
    eases = (slopes[:-3] > slopes[1:-2]) & (slopes[3:] < slopes[2:-1])
    return np.asarray(grid.points[1:-2][(slopes[1:-2] > 0) & (slopes[2:-1] <= 0) & eases])


def _without_walls(formula: Function, grid: Grid, landmarks: Floats) -> View:
    """Cut a curve off where it leaves the heights of its landmarks and humps far behind, as x·e⁻ˣ does below 0."""
    is_valley = len(landmarks) > 1
    landmarks = np.vstack([landmarks, _humps(formula, grid)])
    x, first, last = grid.axes[0], landmarks.min(), landmarks.max()
    heights = formula.value_at(landmarks)
    if not is_valley:  # The run has nowhere to stop, so the ground that it goes down counts too.
        heights = np.append(heights, grid.values[0 if formula.gradient_at(landmarks[0])[0] > 0 else -1])
    if last - first < grid.cell[0] or not np.isfinite(heights).all():
        return as_view(grid.low, grid.high)
    allowed = TALLEST_WALL * np.ptp(heights)
    is_wall = (grid.values > heights.max() + allowed) | (grid.values < heights.min() - allowed)
    margin = 0.05 * (last - first)
    low = x[is_wall & (x < first - margin)].max(initial=x[0])
    high = x[is_wall & (x > last + margin)].min(initial=x[-1])
    return ((float(low), float(high)),)


def _surroundings(formula: Function, point: Floats) -> Grid:
    reach = max(10.0, 2 * np.abs(point).max())
    return Grid.over(formula, as_view(point - reach, point + reach))


def _pits(formula: Function, grid: Grid) -> Floats:
    """Lowest first."""
    minima, is_floor, _ = find_minima(formula, grid)
    return np.asarray(minima[~is_floor])


def _nearest(points: Floats, point: Floats, most: int) -> Floats:
    return np.asarray(points[np.argsort(np.hypot.reduce(np.abs(points - point), axis=1), kind="stable")[:most]])


def _minima_to_show(formula: Function, around: Grid, point: Floats, downhill: Floats | None) -> Floats:
    """The minimum downhill of the point, its nearest neighbours, and the lowest one around if it stands out."""
    pits = _pits(formula, around)
    chosen = list(_nearest(pits, point, MINIMA_SHOWN))
    if len(pits) > 1 and not np.isclose(*formula.value_at(pits[:2])):
        chosen.append(pits[0])
    return np.array(chosen if downhill is None else [*chosen, downhill]).reshape(-1, len(point))

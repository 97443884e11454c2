"""Feeling the ground round a point by its values alone, which works on creases and cusps too.

Everything here works on many points at once. `scale` is the length that counts as large along each axis, usually
the view's width; other lengths are fractions of it.
"""

from collections.abc import Callable
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gdviz.engine.fast.tape import Floats
from gdviz.formulas.formula import Function

Flags = NDArray[np.bool_]

EPSILON = float(np.finfo(np.float64).eps)
PATTERN = np.array([0, -1, 1, -2, 2, -3, 3, -4, 4]) / 4  # For `zoom`. The centre is first, so that it wins a tie.
_ALONG_A_LINE = np.union1d(np.linspace(0, 0.999, 100), np.geomspace(1e-14, 0.01, 200))


class Ground(IntEnum):
    """What lies round a point."""

    FALLS = -1  # Lower on some side.
    LEVEL = 0  # Nowhere lower, but no higher on some side: a trough or a flat floor.
    RISES = 1  # Higher on every side.


def zoom(height: Callable[[Floats], Floats], centres: Floats, offsets: Floats, rounds: int) -> Floats:
    """Close in on the lowest `height` near each centre, with a pattern of `offsets` that shrinks fourfold a round."""
    rows = np.arange(len(centres))
    for round_ in range(rounds if len(centres) else 0):
        trials = centres[:, None] + offsets / 4.0**round_
        centres = trials[rows, _argmin(height(trials))]
    return centres


def compass(variables: int, count: int = 8) -> Floats:
    """Directions all round a point. None lies along an axis or a diagonal, where creases tend to run."""
    angles = 0.3 + np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.array([[1.0], [-1.0]]) if variables == 1 else np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def lowest_on_ring(formula: Function, points: Floats, radii: Floats) -> Floats:
    """The lowest point on a ring round each point. `radii` has the shape of `points`."""

    def at(angles: Floats) -> Floats:
        directions = np.concatenate([np.cos(angles), np.sin(angles)], axis=-1).reshape(len(points), -1, 2)
        return np.asarray(points[:, None] + radii[:, None] * directions)

    def height(angles: Floats) -> Floats:
        return formula.value_at(at(angles)).reshape(angles.shape[:-1])

    if points.shape[1] == 1:
        ring = points[:, None] + radii[:, None] * compass(1)
    else:
        # The way out of a narrow valley falls between any fixed directions, and may be at either end of it.
        spacing = 2 * np.pi / 32
        angles = np.tile(0.3 + spacing * np.arange(32.0), (len(points), 1))
        heights = height(angles[..., None])
        first = angles[0, _argmin(heights)]
        second = angles[0, _argmin(np.where(np.cos(angles - first[:, None]) < 0.5, heights, np.inf))]
        ring = at(zoom(height, np.column_stack([first, second]).reshape(-1, 1), spacing * PATTERN[:, None], 14))
    return np.asarray(ring[np.arange(len(points)), _argmin(formula.value_at(ring))])


def _argmin(heights: Floats) -> NDArray[np.intp]:
    return np.asarray(np.where(np.isnan(heights), np.inf, heights).argmin(axis=1))


@np.errstate(all="ignore")
def probe(formula: Function, points: Floats, scale: Floats, radii: ArrayLike) -> tuple[NDArray[np.int64], Floats]:
    """The Ground round each point, by the smallest ring that is not level, and the lowest point on that ring."""
    directions = compass(points.shape[1])
    values = formula.value_at(points)
    jitter = formula.value_at(points[:, None] + 1e-13 * (scale + np.abs(points[:, None])) * directions)
    noise = 8 * EPSILON * np.abs(values) + 8 * np.nan_to_num(np.abs(jitter - values[:, None])).max(axis=1)
    ground, exits = np.full(len(points), Ground.LEVEL), points.copy()
    for radius in np.ravel(radii):
        open_ = np.flatnonzero(ground == Ground.LEVEL)
        if not len(open_):
            break
        exits[open_] = lowest_on_ring(formula, points[open_], np.tile(radius * scale, (len(open_), 1)))
        rise = formula.value_at(exits[open_]) - values[open_]
        walls = formula.value_at(points[open_, None] + radius * scale * directions) - values[open_, None]
        tolerance = noise[open_] + 1e-8 * np.nan_to_num(np.abs(walls), posinf=0.0).max(axis=1)
        ground[open_] = np.where(np.abs(rise) > tolerance, np.sign(rise), Ground.LEVEL)
    return ground, exits


@np.errstate(all="ignore")
def is_pole(formula: Function, points: Floats, scale: Floats) -> Flags:
    """Whether the values run away as each point is approached, where they should close in on a limit."""
    far, near, nearest = _approaching(formula, points, scale, [1e-4, 1e-7, 1e-10])
    change = np.abs(nearest - near)
    runs_away = (change > 0.9 * np.abs(near - far)) & (change > 1e-6 * (1 + np.abs(near)))
    return np.asarray((runs_away | np.isinf(nearest)).any(axis=1))


@np.errstate(all="ignore")
def is_bottomless(formula: Function, points: Floats, scale: Floats) -> Flags:
    """Whether from some side the values fall by as much again, each time the distance to a point is cut tenfold."""
    values = _approaching(formula, points, scale, np.geomspace(1e-6, 1e-10, 5))
    drops = -np.diff(values, axis=0)
    falls = (drops[0] > 1e-7 * (1 + np.abs(values[0]))) & (drops[1:] > 0.97 * drops[:-1]).all(axis=0)
    return np.asarray((falls | (values[-1] == -np.inf)).any(axis=1))


def _approaching(formula: Function, points: Floats, scale: Floats, distances: ArrayLike) -> Floats:
    """The values round each point, as (distance, point, direction)."""
    return formula.value_at(points[:, None] + np.reshape(distances, (-1, 1, 1, 1)) * compass(points.shape[1]) * scale)


@np.errstate(all="ignore")
def falls_all_the_way(formula: Function, point: Floats, goal: Floats) -> bool:
    """Whether the ground never rises along the straight line from a point to a goal, however far off that is."""
    values = formula.value_at(point + _ALONG_A_LINE[:, None] * (goal - point))
    return bool((values[1:] <= values[:-1] + 1e-13 * np.nan_to_num(np.abs(values[:-1]))).all())


def is_interior(formula: Function, points: Floats, scale: Floats) -> Flags:
    """Whether the formula is defined and bounded at each point and all round it."""
    around = formula.value_at(points[:, None] + 1e-9 * scale * compass(points.shape[1]))
    return np.isfinite(formula.value_at(points)) & np.isfinite(around).all(axis=1) & ~is_pole(formula, points, scale)

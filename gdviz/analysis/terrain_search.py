"""Finding where a formula's minima really are, to judge gradient descent against.

Everything here works on many points at once. `scale` is the length that counts as large along each axis, usually
the view's width; other lengths are fractions of it.
"""

from collections.abc import Callable
from enum import IntEnum
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gdviz.engine.tape import Floats
from gdviz.inputs.formula import Formula

Flags = NDArray[np.bool_]

EPSILON = float(np.finfo(np.float64).eps)
RUNGS = np.append(0.0, 4.0 ** np.arange(-26, 1))  # Trial steps, as fractions of the longest one allowed.


class Ground(IntEnum):
    """What lies round a point."""

    FALLS = -1  # Lower on some side.
    LEVEL = 0  # Nowhere lower, but no higher on some side: a trough or a flat floor.
    RISES = 1  # Higher on every side.


@np.errstate(all="ignore")
def descend(
    formula: Formula, starts: Floats, scale: Floats, reach: float, leash: float, turns: int
) -> tuple[Floats, Flags]:
    """Go downhill from each start, and return where each ends and whether it came to rest there.

    This is BFGS, each step going just past the first dip along its line, which also follows a creased valley.
    The longest step starts at `reach` and doubles each time it is used in full. A search is given up once it is
    `leash` from its start.
    """
    points = np.array(starts, dtype=np.float64)
    count, variables = points.shape
    gradients = formula.gradient_at(points) * scale
    inverse_hessians = np.full((count, variables, variables), np.nan)
    reaches, still = np.full(count, reach), np.zeros(count, dtype=np.int64)
    for _ in range(turns):
        size = np.abs(gradients).max(axis=1)
        still[~(size > 0) | np.isinf(size)] = 3
        live = np.flatnonzero((still < 3) & (np.abs((points - starts) / scale).max(axis=1) < leash))
        if not len(live):
            break
        here, gradient = points[live], gradients[live]
        steepest = -_unit(gradient)
        heading = _unit(np.einsum("nij,nj->ni", inverse_hessians[live], steepest))
        lost = ~((heading * steepest).sum(axis=1) > 0)
        heading[lost], inverse_hessians[live[lost]] = steepest[lost], np.nan

        lengths = _first_dip(formula, here, heading * scale, reaches[live])
        points[live] = here + lengths[:, None] * heading * scale
        gradients[live] = formula.gradient_at(points[live]) * scale
        steps = (points[live] - here) / scale
        inverse_hessians[live] = _bfgs(inverse_hessians[live], steps, gradients[live] - gradient)
        reaches[live] *= np.where(lengths == reaches[live], 2, 1)
        is_tiny = (np.abs(steps) <= 4 * EPSILON * (np.abs(here / scale) + 0.01)).all(axis=1)
        still[live] = np.where(is_tiny, still[live] + 1, 0)
    return points, still >= 3


def _unit(vectors: Floats) -> Floats:
    shrunk = vectors / np.abs(vectors).max(axis=1, keepdims=True)  # Squaring first could overflow.
    return np.asarray(shrunk / np.linalg.norm(shrunk, axis=1, keepdims=True))


def _first_dip(formula: Formula, points: Floats, headings: Floats, reaches: Floats) -> Floats:
    """How far along each heading the ground first stops falling.

    The slope's sign decides, since it stays exact long after the values have stopped changing.
    """
    rows = np.arange(len(points))
    lengths, ceiling = reaches[:, None] * RUNGS, None
    for _ in range(3):
        trials = points[:, None] + lengths[..., None] * headings[:, None]
        values = formula.value_at(trials)
        slopes = (formula.gradient_at(trials) * headings[:, None]).sum(axis=2)
        if ceiling is None:
            relief = np.nan_to_num(np.abs(values[:, -1] - values[:, 0]), posinf=0.0)
            ceiling = values[:, 0] + 1e-13 * np.abs(values[:, 0]) + 1e-6 * relief
        is_low = values <= ceiling[:, None]
        stops = ~(is_low & (slopes < 0))
        stops[:, 0], stops[:, -1] = False, True
        past = stops.argmax(axis=1)
        near, far = lengths[rows, past - 1], lengths[rows, past]
        lengths = near[:, None] + (far - near)[:, None] * np.linspace(0, 1, 13)
        lengths[:, -1] = far
    return np.where(is_low[rows, past], far, near)


def _bfgs(inverse_hessians: Floats, steps: Floats, changes: Floats) -> Floats:
    """The updated estimates. NaN stands for none, and sends the next step straight downhill."""
    identity = np.eye(steps.shape[1])
    curvature = (steps * changes).sum(axis=1)[:, None, None]
    first_guess = identity * curvature / (changes * changes).sum(axis=1)[:, None, None]
    old = np.where(np.isnan(inverse_hessians), first_guess, inverse_hessians)
    turn = identity - steps[:, :, None] * changes[:, None, :] / curvature
    new = turn @ old @ turn.transpose(0, 2, 1) + steps[:, :, None] * steps[:, None, :] / curvature
    return np.where(curvature > 0, new, inverse_hessians)


def zoom(height: Callable[[Floats], Floats], centres: Floats, offsets: Floats, rounds: int) -> Floats:
    """Close in on the lowest `height` near each centre, with a pattern of `offsets` that shrinks fourfold a round."""
    rows = np.arange(len(centres))
    for round_ in range(rounds if len(centres) else 0):
        trials = centres[:, None] + offsets / 4.0**round_
        heights = height(trials)
        centres = trials[rows, np.where(np.isnan(heights), np.inf, heights).argmin(axis=1)]
    return centres


def compass(variables: int, count: int = 8) -> Floats:
    """Directions all round a point. None lies along an axis or a diagonal, where creases tend to run."""
    angles = 0.3 + np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.array([[1.0], [-1.0]]) if variables == 1 else np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def _lowest_on_ring(formula: Formula, points: Floats, radius: Floats) -> Floats:
    ring = points[:, None] + radius * compass(points.shape[1], 32)
    values = formula.value_at(ring)
    best = np.where(np.isnan(values), np.inf, values).argmin(axis=1)
    if points.shape[1] == 1:
        return ring[np.arange(len(points)), best]

    def at(angles: Floats) -> Floats:
        return points[:, None] + radius * np.concatenate([np.cos(angles), np.sin(angles)], axis=-1)

    # The way out of a narrow valley falls between any fixed directions.
    spacing = 2 * np.pi / 32
    offsets = spacing * np.linspace(-1, 1, 9)[:, None]
    angles = zoom(lambda angles: formula.value_at(at(angles)), 0.3 + spacing * best[:, None], offsets, 14)
    return at(angles[:, None])[:, 0]


@np.errstate(all="ignore")
def probe(formula: Formula, points: Floats, scale: Floats, radii: ArrayLike) -> tuple[NDArray[np.int64], Floats]:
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
        exits[open_] = _lowest_on_ring(formula, points[open_], radius * scale)
        rise = formula.value_at(exits[open_]) - values[open_]
        walls = formula.value_at(points[open_, None] + radius * scale * directions) - values[open_, None]
        tolerance = noise[open_] + 1e-8 * np.nan_to_num(np.abs(walls), posinf=0.0).max(axis=1)
        ground[open_] = np.where(np.abs(rise) > tolerance, np.sign(rise), Ground.LEVEL)
    return ground, exits


@np.errstate(all="ignore")
def is_pole(formula: Formula, points: Floats, scale: Floats) -> Flags:
    """Whether the values run away as each point is approached, where they should close in on a limit."""
    offsets = np.array([1e-4, 1e-7, 1e-10])[:, None, None, None] * compass(points.shape[1]) * scale
    far, near, nearest = formula.value_at(points[:, None] + offsets)
    change = np.abs(nearest - near)
    runs_away = (change > 0.9 * np.abs(near - far)) & (change > 1e-6 * (1 + np.abs(near)))
    return np.asarray((runs_away | np.isinf(nearest)).any(axis=1))


def is_interior(formula: Formula, points: Floats, scale: Floats) -> Flags:
    """Whether the formula is defined and bounded at each point and all round it."""
    around = formula.value_at(points[:, None] + 1e-9 * scale * compass(points.shape[1]))
    return np.isfinite(formula.value_at(points)) & np.isfinite(around).all(axis=1) & ~is_pole(formula, points, scale)


def tidy(points: Floats, scale: Floats) -> Floats:
    """Round away the last traces of a search, so that 0 is 0 and not 3e-19."""
    decimals = 12 - int(np.clip(np.log10(scale.min()), -200, 200))
    with np.errstate(all="ignore"):
        rounded = np.round(points, decimals - 6) + 0.0
        return np.where(np.abs(rounded - points) < 1e-15 * (scale + np.abs(points)), rounded, points)


@np.errstate(all="ignore")
def settle(formula: Formula, point: ArrayLike) -> Floats | None:
    """The local minimum downhill of a point. None if the way down never ends, or ends at a pole or the domain's edge."""
    start = np.array(point, dtype=np.float64).reshape(1, -1)
    here = start
    for _ in range(4):
        scale = np.full(start.shape[1], 1 + np.abs(here).max())
        ends, rested = descend(formula, here, scale, reach=1e-3 / np.sqrt(scale[0]), leash=1e12, turns=200)
        travelled = np.abs(ends - here).max()
        scale = np.full(start.shape[1], 1 + np.abs(ends).max())
        ends = tidy(ends, scale)
        if not (rested[0] and is_interior(formula, ends, scale)[0]):
            return None
        ground, here = probe(formula, ends, scale, [1e-6, 1e-4, 1e-2])
        if ground[0] == Ground.LEVEL and travelled > 0 and _fades_away(formula, start[0], ends[0]):
            return None
        if ground[0] != Ground.FALLS:
            return np.asarray(ends[0])
    return None


def _fades_away(formula: Formula, start: Floats, end: Floats) -> bool:
    """Whether a search stopped only because the slope became too small to represent, as that of eˣ does."""
    for travel in (end - start, *np.diag(end - start)):
        drop = abs(formula.value_at(end - travel) - formula.value_at(end))
        slope_behind = abs(formula.gradient_at(end - 0.1 * travel) @ travel)
        if slope_behind < 1e-9 * drop and not formula.value_at(end + travel) > formula.value_at(end):
            return True
    return False


@np.errstate(all="ignore")
def kind_of_point(formula: Formula, point: ArrayLike, scale: ArrayLike) -> Literal["minimum", "saddle"]:
    """Whether a run that rests at a point is in a minimum. Anything else, a maximum too, counts as a saddle.

    `scale` is the view's width, as one number or one for each axis. The point may be up to 5% of it from the bottom.
    """
    start = np.array(point, dtype=np.float64).reshape(1, -1)
    widths = np.ones(start.shape[1]) * np.asarray(scale, dtype=np.float64)
    end, _ = descend(formula, start, widths, reach=1e-3, leash=0.05, turns=100)
    distance = np.abs((end - start) / widths).max()
    # On the way into a minimum the slope eases. If it steepens, the point was balanced on top of something.
    steepness = np.linalg.norm(formula.gradient_at(np.vstack([start, (start + end) / 2])), axis=1)
    if distance >= 0.05 or (distance > 1e-4 and steepness[1] > 100 * steepness[0]):
        return "saddle"
    ground, _ = probe(formula, end, widths, [1e-6, 1e-4, 1e-3, 1e-2, 5e-2])
    is_bottom = ground[0] != Ground.FALLS and np.isfinite(formula.value_at(end[0]))
    return "minimum" if is_bottom and not is_pole(formula, end, widths)[0] else "saddle"

"""Finding where a formula's minima really are, to judge gradient descent against.

Lengths are fractions of `scale`, which is usually the view's width along each axis.

SciPy's minimizers take one start at a time, which is several times slower on a field of pits. They also leap from one
basin into another, and stop short in a crease.
"""

from enum import Enum, auto
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gdviz.engine.fast.tape import Floats, evaluate
from gdviz.formulas.formula import Function
from gdviz.problems.function.probe import (
    EPSILON,
    Flags,
    Ground,
    compass,
    is_bottomless,
    is_interior,
    is_pole,
    lowest_on_ring,
    probe,
)

CREASE_HOPS = 50
MOST_IN_CREASES = 12  # Followed at a time, the first ones first.
TRIAL_STEPS = np.append(0.0, 4.0 ** np.arange(-26, 1))  # Trial steps, as fractions of the longest one allowed.


@np.errstate(all="ignore")
def descend(
    formula: Function, starts: Floats, scale: Floats, reach: float | Floats, leash: float, turns: int
) -> tuple[Floats, Flags]:
    """Go downhill from each start, and return where each ends and whether it came to rest there.

    This is BFGS, each step going just past the first dip along its line, which also follows a straight crease.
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
        # Short steps near the start keep a search in its own basin. Far from it, they may grow without limit.
        longest = 0.03 + 0.2 * np.abs((points[live] - starts[live]) / scale).max(axis=1) ** 2
        reaches[live] = np.minimum(reaches[live] * np.where(lengths == reaches[live], 2, 1), longest)
        is_tiny = (np.abs(steps) <= 4 * EPSILON * (np.abs(here / scale) + 0.01)).all(axis=1)
        still[live] = np.where(is_tiny, still[live] + 1, 0)
    rested = still >= 3
    if formula.kinks and variables == 2:
        _follow_creases(formula, points, rested, starts, scale, leash)
    return points, rested


def _follow_creases(
    formula: Function, points: Floats, rested: Flags, starts: Floats, scale: Floats, leash: float
) -> None:
    """Finish, in place, the searches caught in a curved crease, where every straight line soon climbs a wall.

    Each hops to the lowest point on a ring round it, and the ring shrinks when there is nothing lower.
    """
    on_crease = np.zeros(len(points), dtype=bool)
    for kink in formula.kinks:
        signs = np.sign(evaluate(kink, points[:, None] + 1e-3 * scale * compass(2)))
        on_crease |= np.ptp(signs, axis=1) > 0
    radii = np.zeros(len(points))
    if on_crease.any():
        ground, _ = probe(formula, points[on_crease], scale, [1e-6])
        radii[on_crease], rested[on_crease] = np.where(ground == Ground.FALLS, 0.04, 0.0), ground != Ground.FALLS
    for _ in range(CREASE_HOPS):
        is_hopping = (radii > 1e-8) & (np.abs((points - starts) / scale).max(axis=1) < leash)
        live = np.flatnonzero(is_hopping)[:MOST_IN_CREASES]
        if not len(live):
            break
        hops = lowest_on_ring(formula, points[live], radii[live, None] * scale)
        values = formula.value_at(points[live])
        is_lower = formula.value_at(hops) < values - 4 * EPSILON * np.abs(values)
        points[live[is_lower]] = hops[is_lower]
        radii[live[~is_lower]] /= 3
        rested[live] = radii[live] <= 1e-8


def _unit(vectors: Floats) -> Floats:
    shrunk = vectors / np.abs(vectors).max(axis=1, keepdims=True)  # Squaring first could overflow.
    return np.asarray(shrunk / np.linalg.norm(shrunk, axis=1, keepdims=True))


def _first_dip(formula: Function, points: Floats, headings: Floats, reaches: Floats) -> Floats:
    """How far along each heading the ground first stops falling.

    The slope's sign decides, since it stays exact long after the values have stopped changing.
    """
    rows = np.arange(len(points))
    lengths, ceiling = reaches[:, None] * TRIAL_STEPS, None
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
    return np.asarray(np.where(is_low[rows, past], far, near))


def _bfgs(inverse_hessians: Floats, steps: Floats, changes: Floats) -> Floats:
    """The updated estimates. NaN stands for none, and sends the next step straight downhill."""
    identity = np.eye(steps.shape[1])
    curvature = (steps * changes).sum(axis=1)[:, None, None]
    first_guess = identity * curvature / (changes * changes).sum(axis=1)[:, None, None]
    old = np.where(np.isnan(inverse_hessians), first_guess, inverse_hessians)
    turn = identity - steps[:, :, None] * changes[:, None, :] / curvature
    new = turn @ old @ turn.transpose(0, 2, 1) + steps[:, :, None] * steps[:, None, :] / curvature
    return np.where(curvature > 0, new, np.nan)


def tidy(points: Floats, scale: Floats) -> Floats:
    """Round away the last traces of a search, so that 0 is 0 and not 3e-19."""
    decimals = 12 - int(np.clip(np.log10(scale.min()), -200, 200))
    with np.errstate(all="ignore"):
        rounded = np.round(points, decimals - 6) + 0.0
        return np.where(np.abs(rounded - points) < 1e-15 * (scale + np.abs(points)), rounded, points)


class Ending(Enum):
    MINIMUM = auto()
    EDGE = auto()  # of the domain, as for √x
    POLE = auto()  # as for ln x
    ENDLESS = auto()


class Destination(NamedTuple):
    """Where the way downhill leads. On an endless way, `point` is where the search gave up."""

    ending: Ending
    point: Floats

    @property
    def minimum(self) -> Floats | None:
        return self.point if self.ending is Ending.MINIMUM else None


def follow_downhill(formula: Function, point: ArrayLike) -> Destination:
    return _followed(formula, tuple(np.asarray(point).tolist()))


@lru_cache(maxsize=512)  # The default start, the view, every run of a race and every remedy ask about the same point.
@np.errstate(all="ignore")
def _followed(formula: Function, point: tuple[float, ...]) -> Destination:
    start = np.array(point, dtype=np.float64).reshape(1, -1)
    here = start
    for _ in range(4):  # A search can rest on a saddle, and then needs a push.
        scale = np.full(start.shape[1], 1 + np.abs(here).max())
        ends, rested = descend(formula, here, scale, reach=1e-3 / np.sqrt(scale[0]), leash=1e12, turns=200)
        travelled = np.abs(ends - here).max()
        scale = np.full(start.shape[1], 1 + np.abs(ends).max())
        ends = tidy(ends, scale)
        if not is_interior(formula, ends, scale)[0]:
            return Destination(_kind_of_boundary(formula, ends[0], scale), ends[0])
        ground, here = probe(formula, ends, scale, [1e-6, 1e-4, 1e-2])
        if ground[0] == Ground.RISES:  # At rest or not: a search can go to and fro in the last digit.
            return Destination(Ending.MINIMUM, ends[0])
        if not rested[0] or (ground[0] == Ground.LEVEL and travelled > 0 and _fades_away(formula, start[0], ends[0])):
            break
        if ground[0] == Ground.LEVEL:
            return Destination(Ending.MINIMUM, ends[0])
    return Destination(Ending.ENDLESS, ends[0])


def _kind_of_boundary(formula: Function, point: Floats, scale: Floats) -> Ending:
    """A search also stops where the values overflow, and that is no pole: no divisor or logarithm is near 0 there."""
    points = np.vstack([point, point + 1e-4 * scale * compass(len(point))])
    sizes = [np.nan_to_num(np.abs(evaluate(kink, points))) for kink in formula.kinks]
    if not any(size[0] < 0.5 * size.max() for size in sizes):
        return Ending.ENDLESS
    return Ending.POLE if is_bottomless(formula, point[None], scale)[0] else Ending.EDGE


def _fades_away(formula: Function, start: Floats, end: Floats) -> bool:
    """Whether a search stopped only because the slope became too small to represent, as that of eˣ does."""
    for travel in (end - start, *np.diag(end - start)):
        drop = abs(formula.value_at(end - travel) - formula.value_at(end))
        slope_behind = abs(formula.gradient_at(end - 0.1 * travel) @ travel)
        rises_again = (formula.value_at(end + np.outer([1, 10], travel)) > formula.value_at(end)).any()
        if slope_behind < 1e-9 * drop and not rises_again:
            return True
    return False


@np.errstate(all="ignore")
def kind_of_point(formula: Function, point: ArrayLike, scale: ArrayLike) -> Literal["minimum", "saddle"]:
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

"""What a grid over the view reveals: minima, creases, poles and convexity."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from gdviz.engine.fast.tape import Floats, Tape, evaluate
from gdviz.formulas.formula import Function
from gdviz.problems.function.probe import PATTERN, Flags, Ground, compass, is_interior, is_pole, probe, zoom
from gdviz.problems.function.search import descend, tidy

View = tuple[tuple[float, float], ...]

POINTS_ALONG_AN_AXIS = {1: 400, 2: 80}
MOST_SEARCHES = 200  # A finer field of pits than this is beyond the grid anyway. The lowest are kept.
CLOSER_LOOKS = 4  # Finer grids round the lowest point, each an eighth as wide as the last.
SEARCHES_IN_A_CLOSER_LOOK = 9
MOST_KINKS = 1200
SAME_POINT = 2e-3  # As a fraction of the view: less than a cell.


def as_view(low: Floats, high: Floats) -> View:
    return tuple(zip(low.tolist(), high.tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class Grid:
    low: Floats
    high: Floats
    axes: tuple[Floats, ...]
    points: Floats  # (x, 1) or (y, x, 2)
    values: Floats

    @classmethod
    def over(cls, formula: Function, view: View) -> "Grid":
        low, high = np.array(view, dtype=np.float64).T
        axes = tuple(np.linspace(a, b, POINTS_ALONG_AN_AXIS[len(view)]) for a, b in view)
        points = np.stack(np.meshgrid(*axes), axis=-1)
        return cls(low, high, axes, points, formula.value_at(points))

    @property
    def width(self) -> Floats:
        return self.high - self.low

    @property
    def cell(self) -> Floats:
        return self.width / (len(self.axes[0]) - 1)

    def holds(self, points: Floats, margin: float = 0.0) -> Flags:
        inside = (points >= self.low + margin * self.width) & (points <= self.high - margin * self.width)
        return np.asarray(inside.all(axis=-1))

    def lowest_dips(self, most: int) -> Floats:
        dips = _dips(self.values)
        return np.asarray(self.points[dips][np.argsort(self.values[dips], kind="stable")[:most]])

    def distinct(self, points: Floats) -> Flags:
        """Which points do not repeat an earlier one."""
        is_same = np.ones((len(points), len(points)), dtype=bool)
        for along in (points / self.width).T:
            is_same &= np.abs(along[:, None] - along) < SAME_POINT
        return np.asarray(~np.tril(is_same, -1).any(axis=1))


def _neighbours(values: Floats) -> Floats:
    """The grid shifted by a cell in each direction, with NaN past its edges. Opposite shifts are at i and -1 - i."""
    padded = np.pad(values, 1, constant_values=np.nan)
    shifts = [shift for shift in product(range(3), repeat=values.ndim) if set(shift) != {1}]
    return np.stack([padded[tuple(map(slice, shift, np.add(shift, values.shape)))] for shift in shifts])


def _dips(values: Floats) -> Flags:
    around = _neighbours(values)
    return np.asarray(np.isfinite(values) & ~(around < values).any(axis=0) & (around > values).any(axis=0))


def _thinned(points: Floats, most: int) -> Floats:
    return points[:: -(-len(points) // most) or 1]


def _closer_looks(formula: Function, grid: Grid) -> Iterator[Grid]:
    """In a wide view the deepest pit can lie between grid points, but it is seldom far from the lowest of them."""
    view = grid
    for _ in range(CLOSER_LOOKS):
        centre = grid.points.reshape(-1, len(grid.axes))[np.nan_to_num(grid.values, nan=np.inf).argmin()]
        low, high = np.clip([centre - grid.width / 16, centre + grid.width / 16], view.low, view.high)
        yield (grid := Grid.over(formula, as_view(low, high)))


@np.errstate(all="ignore")
def find_minima(formula: Function, grid: Grid) -> tuple[Floats, Flags, Floats]:
    """The interior minima, lowest first; which of them stand for a whole flat floor; and where every search ended."""
    # A trough whose sides flatten towards one end, as in x²y², leaves no dip on the grid.
    ring = grid.low + grid.width * (0.5 + 0.2 * compass(len(grid.axes), 4))
    groups = [(np.vstack([grid.lowest_dips(MOST_SEARCHES), ring]), grid)]
    groups += [(finer.lowest_dips(SEARCHES_IN_A_CLOSER_LOOK), finer) for finer in _closer_looks(formula, grid)]
    reaches = np.concatenate([[0.5 * (own.cell / grid.width).min()] * len(starts) for starts, own in groups])
    ends, _ = descend(formula, np.vstack([starts for starts, _ in groups]), grid.width, reaches, leash=1.0, turns=60)
    ends = tidy(ends[grid.holds(ends)], grid.width)

    points = ends[np.argsort(formula.value_at(ends), kind="stable")]
    points = points[grid.distinct(points) & grid.holds(points, margin=1e-9)]
    points = points[is_interior(formula, points, grid.width)]
    ground, _ = probe(formula, points, grid.width, [3e-4, 3e-3, 2e-2])
    values = formula.value_at(points)
    around = formula.value_at(points[:, None] + 0.02 * grid.width * compass(len(grid.axes)))
    walls = np.nan_to_num(around - values[:, None]).max(axis=1)

    # Level ground with no wall near it is the wide bottom of the likes of x²⁰, or a slope too faint to represent.
    is_walled = walls > 1e-9 * np.abs(values) + 1e-100
    unsure = (ground == Ground.LEVEL) & ~is_walled
    ground[unsure], _ = probe(formula, points[unsure], grid.width, [0.2])

    # Of each floor, keep the most central point.
    floors = np.flatnonzero((ground == Ground.LEVEL) & is_walled)
    off_centre = np.linalg.norm((points[floors] - grid.low) / grid.width - 0.5, axis=1)
    keep = ground == Ground.RISES
    levels: list[float] = []
    for floor in floors[np.argsort(off_centre, kind="stable")]:
        if all(abs(values[floor] - level) > 1e-6 * walls[floor] for level in levels):
            levels.append(values[floor])
            keep[floor] = True
    return points[keep], ground[keep] == Ground.LEVEL, ends[~is_pole(formula, ends, grid.width)]


@np.errstate(all="ignore")
def shows_every_dip(formula: Function, grid: Grid, lowest: Floats) -> bool:
    """Whether the grid is fine enough to count the minima by.

    On lines through its lowest point, far more samples must find no more dips. They crowd in round that point.
    """
    offsets = np.geomspace(1e-6, 1, 1500)
    for axis, ticks in enumerate(grid.axes):
        crowded = lowest[axis] + grid.width[axis] * np.concatenate([-offsets, offsets])
        finer = np.unique(np.clip(np.concatenate([ticks, crowded]), ticks[0], ticks[-1]))
        line = np.tile(lowest, (len(finer), 1))
        line[:, axis] = finer
        slopes = formula.gradient_at(line)[:, axis]
        is_down = slopes < -1e-12 * np.median(np.nan_to_num(np.abs(slopes)))
        fine, coarse = ((down[:-1] & ~down[1:]).sum() for down in (is_down, is_down[np.isin(finer, ticks)]))
        if fine > coarse:
            return False
    return True


def lowest_on_edges(formula: Function, grid: Grid) -> Floats:
    """The lowest point of each side of the view, which may lie between two grid points."""
    if len(grid.axes) == 1:
        return grid.points[[0, -1]]
    values = np.where(np.isnan(grid.values), np.inf, grid.values)
    ends = [0, -1]
    on_rows, on_columns = (ends, values[ends].argmin(axis=1)), (values[:, ends].argmin(axis=0), ends)
    centres = np.vstack([grid.points[on_rows], grid.points[on_columns]])
    offsets = PATTERN[:, None] * np.repeat(np.diag(grid.cell), 2, axis=0)[:, None]
    found = zoom(lambda points: formula.value_at(np.clip(points, grid.low, grid.high)), centres, offsets, 22)
    return np.clip(found, grid.low, grid.high)


@np.errstate(all="ignore")
def find_kinks(formula: Function, grid: Grid) -> tuple[Floats, Floats]:
    """Points where the formula has a value but no slope, and points where it has no value. Curves come as dots."""
    most = MOST_KINKS // max(len(formula.kinks), 3)
    points = np.concatenate([np.empty((0, len(grid.axes))), *(_zeros(tape, grid, most) for tape in formula.kinks)])
    points = tidy(points, grid.width)
    points = points[grid.holds(points) & grid.distinct(points)]
    points = points[np.argsort(points[:, 0], kind="stable")]
    undefined = np.isnan(formula.value_at(points)) | is_pole(formula, points, grid.width)

    # Across a smooth point, the differences in value and in slope shrink with the distance.
    around = points[:, None] + np.array([1e-4, 1e-7])[:, None, None, None] * compass(len(grid.axes)) * grid.width
    readings = np.concatenate([formula.gradient_at(around), formula.value_at(around)[..., None]], axis=-1)
    wide, close = np.nan_to_num(np.abs(readings - np.roll(readings, readings.shape[2] // 2, axis=2))).max(axis=2)
    size_wide, size_close = np.nan_to_num(np.abs(readings)).max(axis=2)
    jumps = (close > 0.6 * wide) & (close > 1e-9 * size_close + 1e-14)
    steepens = size_close[:, :-1] > 1.5 * size_wide[:, :-1] + 1e-9
    return points[(jumps.any(axis=1) | steepens.any(axis=1)) & ~undefined], points[undefined]


def _zeros(tape: Tape, grid: Grid, most: int) -> Floats:
    """Where an expression crosses zero between grid points, or only touches it, as x² + y² does."""
    values, variables = evaluate(tape, grid.points), len(grid.axes)
    size = partial(_size, tape)
    around = _neighbours(values)
    found = []
    for step, neighbour in zip(np.diag(grid.cell), around[[1]] if variables == 1 else around[[4, 6]], strict=True):
        crosses = (np.sign(values) * np.sign(neighbour) <= 0) & (values != neighbour)
        middles = _thinned(grid.points[crosses], most // 2 + 1) + step / 2
        found.append(zoom(size, middles, PATTERN[:, None] * step / 2, 24))
    is_near_zero = np.abs(values) <= np.nan_to_num(np.abs(around - values)).max(axis=0)
    touches = _dips(np.abs(values)) & is_near_zero & ~(np.sign(around) * np.sign(values) < 0).any(axis=0)
    square = np.array(list(product(PATTERN, repeat=variables))) * grid.cell
    found.append(zoom(size, _thinned(grid.points[touches], most // 8 + 1), square, 24))
    points = np.concatenate(found)
    nearby = np.nan_to_num(size(points[:, None] + compass(variables) * grid.cell)).max(axis=1)
    return np.asarray(points[size(points) <= 1e-4 * nearby])


def _size(tape: Tape, points: Floats) -> Floats:
    return np.abs(evaluate(tape, points))


@np.errstate(all="ignore")
def is_convex(formula: Function, grid: Grid) -> bool:
    """Whether the part of the view where the formula is defined is in one piece, and the formula is convex on it."""
    defined = ~np.isnan(grid.values)
    if not defined.any():
        return False
    for axis in range(defined.ndim):
        if (np.diff(defined, axis=axis, prepend=False, append=False).sum(axis=axis) > 2).any():
            return False
    finite = np.isfinite(grid.values)
    points, values = grid.points[finite], grid.values[finite]
    if not len(values):
        return False
    noise = 1e-12 * np.median(np.abs(values))

    # No point lies above the chord between its neighbours, which catches small bumps.
    around = _neighbours(grid.values)
    if (2 * grid.values - around - around[::-1] > 1e-12 * np.abs(around) + noise + 1e-300).any():
        return False

    # No point lies below a tangent, which catches a gentle bend in any direction.
    bases = points[:: 67 if defined.ndim == 2 else 4]
    heights, gradients = formula.value_at(bases), formula.gradient_at(bases)
    intercepts = heights - (gradients * bases).sum(axis=1)
    slack = 1e-11 * (np.abs(heights) + np.abs(gradients) @ np.abs(points).max(axis=0)) + noise
    tangents = np.einsum("bi,ip->bp", gradients, np.ascontiguousarray(points.T)) + (intercepts - slack)[:, None]
    return not (tangents > values + 1e-11 * np.abs(values)).any()

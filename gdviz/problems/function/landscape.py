"""What can be said about a formula within a view: its minima, its creases, and whether it is convex.

The findings are numerical. A feature narrower than a cell of the grid can be missed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from gdviz.engine.fast.tape import Floats
from gdviz.formulas.formula import Function
from gdviz.problems.function.grid import (
    MOST_SEARCHES,
    Grid,
    View,
    find_kinks,
    find_minima,
    is_convex,
    lowest_on_edges,
    shows_every_dip,
)
from gdviz.problems.function.probe import Flags, compass, is_bottomless
from gdviz.text import listed


@dataclass(frozen=True, eq=False)
class Landscape:
    view: View
    axes: tuple[Floats, ...]
    values: Floats  # [x] or [y, x]; NaN outside the domain, and where the value overflows.
    minima: Floats  # (minima, variables): those inside the view, lowest first.
    minima_values: Floats
    is_floor: Flags  # For each minimum, whether it stands for a whole trough or flat floor of equally low points.
    is_complete: bool  # False if the view holds more minima than the search could find.
    lowest_point: Floats
    lowest_value: float  # Anywhere in view, edges too. Beside a pole, the lowest found. NaN if nothing is defined.
    convex: bool | None  # None where that was not examined.
    kinks: Floats  # (points, variables) with a value but no slope. A crease comes as dots along it.
    poles: Floats  # (points, variables) with no value, such as 0 for 1/x, across which a curve should not be joined.
    bottomless: Floats  # Those poles beside which the values fall without bound.
    has_gaps: bool
    summary: str


def survey(formula: Function, view: View) -> Landscape:
    """Map a formula over a view, which is one (low, high) pair for each variable."""
    grid = Grid.over(formula, view)
    minima, is_floor, search_ends = find_minima(formula, grid)
    kinks, poles = find_kinks(formula, grid)
    bottomless = poles[is_bottomless(formula, poles, grid.width)]
    samples = np.vstack([search_ends, kinks, lowest_on_edges(formula, grid), grid.points.reshape(-1, len(view))])
    heights = formula.value_at(samples)
    lowest = np.where(np.isfinite(heights), heights, np.inf).argmin()
    is_complete = len(minima) < 0.75 * MOST_SEARCHES and shows_every_dip(formula, grid, samples[lowest])
    convex = is_complete and len(minima) <= 1 and is_convex(formula, grid)
    # A grid point can land exactly on a pole. Only in a whole region are the points beside it undefined too.
    undefined = grid.points[np.isnan(grid.values)]
    beside = undefined[:, None] + 0.1 * grid.cell * compass(len(view), 2)
    has_region_gaps = bool(np.isnan(formula.value_at(beside)).any())

    if has_values := np.isfinite(heights[lowest]):
        where = partial(_places_in_words, formula.variables, grid)
        summary = _shape_in_words(convex, is_floor, is_complete) + _flaws_in_words(where, kinks, poles, has_region_gaps)
        if len(bottomless):
            just_named = len(bottomless) == len(poles) and not has_region_gaps
            summary += f" It falls without bound {'there' if just_named else where(bottomless)}."
    else:
        summary = "The function has no value that can be computed anywhere in this view."
    return Landscape(
        view=view,
        axes=grid.axes,
        values=np.where(np.isfinite(grid.values), grid.values, np.nan),
        minima=minima,
        minima_values=formula.value_at(minima),
        is_floor=is_floor,
        is_complete=is_complete,
        lowest_point=samples[lowest],
        lowest_value=float(heights[lowest]) if has_values else np.nan,
        convex=convex,
        kinks=kinks,
        poles=poles,
        bottomless=bottomless,
        has_gaps=len(undefined) + len(poles) > 0,
        summary=summary,
    )


def _shape_in_words(convex: bool, is_floor: Flags, is_complete: bool) -> str:
    pits, found = int((~is_floor).sum()), []
    if pits:
        found.append("at least " * (not is_complete) + ("one minimum" if pits == 1 else f"{pits} local minima"))
    if is_floor.any():
        found.append("a flat floor of equally low points")
    minima = " and ".join(found) or ("no minimum inside it" if is_complete else "no minimum that could be found")
    return f"In this view the function is {'convex' if convex else 'not convex'}, with {minima}."


def _flaws_in_words(where: Callable[[Floats], str], kinks: Floats, poles: Floats, has_gaps: bool) -> str:
    flaws = [f"not differentiable {where(kinks)}"] if len(kinks) else []
    if has_gaps:
        flaws.append("undefined in part of the view")
    elif len(poles):
        flaws.append(f"undefined {where(poles)}")
    return f" It is {', and '.join(flaws) or 'differentiable throughout'}."


def _places_in_words(variables: tuple[str, ...], grid: Grid, points: Floats) -> str:
    if len(points) > 4:
        return "at many points" if len(variables) == 1 else _curves_in_words(variables, grid, points)
    written = [", ".join(map(_number, point, grid.width)) for point in points]
    if len(variables) == 1:
        return f"at {variables[0]} = {listed(written)}"
    return "at " + listed([f"({point})" for point in written])


def _curves_in_words(variables: tuple[str, ...], grid: Grid, points: Floats) -> str:
    """Name the lines if the points all lie on a few that run along the axes."""
    lines, covered = [], np.zeros(len(points), dtype=bool)
    for name, along, width in zip(variables, points.T, grid.width, strict=True):
        places, which, counts = np.unique(np.round(along / width, 9), return_inverse=True, return_counts=True)
        is_line = counts >= len(grid.axes[0]) // 4
        lines += [f"{name} = {_number(place * width, width)}" for place in places[is_line]]
        covered |= is_line[which]
    return f"along {listed(lines)}" if covered.all() and len(lines) <= 4 else "at many points"


def _number(value: float, width: float) -> str:
    return "0" if abs(value) < 1e-7 * width else f"{value:.4g}".replace("-", "−")

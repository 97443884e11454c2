"""Somebody's path beside the right one."""

import numpy as np

from gdviz.checking.diagnosis import Diagnosis
from gdviz.checking.facts import Difference
from gdviz.engine.compiling import Array, Indices
from gdviz.figures.contours import Frame, contour_trace
from gdviz.figures.panel import Panel, Trace, axis, layout, padded, scatter, start_marker, within_reach
from gdviz.figures.style import plain
from gdviz.problems.table.surface import sample_rows

Points = tuple[Array, Array]
_POINTS, _CELLS = 400, 60


def _shown(rows: int) -> Indices:
    """Every early row, and then ever fewer."""
    return np.arange(rows) if rows <= _POINTS else np.unique(np.geomspace(1, rows, _POINTS).round().astype(int)) - 1


def _span(found: Diagnosis, column: int) -> tuple[float, float]:
    """It holds both paths, but one that flies off only until it is far beyond the other and their first difference."""
    paths = [found.path.values[:, column], found.right_values[:, column]]
    early = np.concatenate([path[: max(found.differing_row + 1, 2)] for path in paths])
    size = np.abs(early[np.isfinite(early)]).max()
    farthest = [np.nan_to_num(np.abs(path), nan=np.inf).max() for path in paths]
    calm = min(farthest) if min(farthest) < 1e6 * size else 10 * size
    most = max(farthest) if max(farthest) < 30 * calm else 3 * max(size, calm)
    every = np.concatenate(paths)
    return padded(every[np.abs(every) <= min(most, 1e300)], 0.1)


def _in_view(values: Array, span: tuple[float, float]) -> Indices:
    """A path that swings ever wider would paint the picture over, so it is drawn only until it has left for good."""
    inside = np.flatnonzero((span[0] <= values) & (values <= span[1]))
    return _shown(min(len(values), int(inside.max(initial=0)) + 2))


def _pair(found: Diagnosis, theirs: Points, right: Points, differing: Array | tuple[float, float]) -> list[Trace]:
    """The right path is wide and lies beneath, so that both can be seen where they agree."""
    name = "Right (middle of the seeds)" if found.spread else "Right"
    mode = "lines+markers" if len(theirs[0]) <= 120 else "lines"
    traces = [
        scatter(*right, name, line={"color": "@run0", "width": 5}, opacity=0.75),
        scatter(*theirs, "Yours", line={"color": "@run1", "width": 2}, marker={"size": 5}, mode=mode),
    ]
    if found.cause:
        ring = {"symbol": "circle-open", "size": 15, "color": "@diverging", "line": {"width": 2.5}}
        traces.append(scatter([differing[0]], [differing[1]], "First difference", marker=ring))
    return traces


def _by_update(found: Diagnosis, column: int) -> Panel:
    span, name = _span(found, column), found.names[column]
    theirs, right = (
        (found.updates[rows].astype(float), within_reach(values[rows, column], span))
        for values in (found.path.values, found.right_values)
        for rows in [_in_view(values[:, column], span)]
    )
    traces = _pair(
        found, theirs, right, (found.updates[found.differing_row], found.path.values[found.differing_row, column])
    )
    if found.spread:
        rows = _in_view(found.right_values[:, column], span)
        seeds = within_reach(found.spread.printed[rows, :, column], span)
        outline = np.append(right[0], right[0][::-1]), np.append(seeds.min(axis=1), seeds.max(axis=1)[::-1])
        looks: Trace = {
            "fill": "toself",
            "fillcolor": "@run0",
            "opacity": 0.2,
            "line": {"width": 0},
            "hoverinfo": "skip",
        }
        traces.insert(0, scatter(*outline, "All the seeds", **looks))
    # With hundreds of updates, the first ones, where paths part, would be squeezed against the axis.
    first, last = float(found.updates[0]), max(theirs[0][-1], right[0][-1])
    if len(theirs[0]) < len(_shown(len(found.path))):  # it has flown off: keep its few points apart
        last = min(last, max(10 * theirs[0][-1], first + 30))
    log = bool(last > _POINTS and found.updates[1] < 10)
    first = first or float(log * found.updates[1])
    updates = axis("update", (0.9 * first, 1.1 * last) if log else padded([first, last], 0.03), log)
    frame = layout(updates, axis(plain(name, 44), span), showlegend=True)
    return Panel("check-updates", f"The {name}, update by update", traces, frame, width=1.5)


def _over_contours(found: Diagnosis, columns: list[int]) -> Panel:
    (left, right_edge), (bottom, top) = spans = [_span(found, column) for column in columns]
    frame, loop = Frame((left, bottom), (right_edge, top), False), found.right.loop
    x, y, places = frame.grid(_CELLS)
    anchor = found.right_values[-1 if np.abs(found.right_values[-1]).max() < 1e3 * np.abs(spans).max() else 0]
    printed = np.tile(anchor, (len(places), 1))
    printed[:, columns] = places
    weights = found.right.readout.weights_for(printed)
    heights = loop.costs(weights, sample_rows(loop.plan.rows, 2000)).reshape(_CELLS, _CELLS)

    def points(values: Array) -> Points:
        rows = min((_in_view(values[:, c], span) for c, span in zip(columns, spans, strict=True)), key=len)
        return within_reach(values[rows, columns[0]], spans[0]), within_reach(values[rows, columns[1]], spans[1])

    theirs, differing = points(found.path.values), found.path.values[found.differing_row, columns]
    traces = [contour_trace(x, y, heights, "mean loss"), *_pair(found, theirs, points(found.right_values), differing)]
    axes = frame.axes((found.names[columns[0]], found.names[columns[1]]))
    axes |= {"showlegend": True, "margin": axes["margin"] | {"t": 30}}
    start = [start_marker(theirs[0][0], theirs[1][0], "Your first row") | {"showlegend": False}]
    note = "a slice: the other weights are held still" * (len(found.names) > 2)
    return Panel("check-paths", "Your path and the right one", traces, axes, note, start, width=1.5)


@np.errstate(all="ignore")
def check_panels(found: Diagnosis) -> list[Panel]:
    """They show the weight that differs, or else the one that moves most, and the next most."""
    moves = np.ptp(found.path.values[: found.path.finite_rows], axis=0)
    named = [found.names.index(fact.name) for fact in found.facts if isinstance(fact, Difference)]
    first, *others = dict.fromkeys([*named, *np.argsort(-moves, kind="stable").tolist()])
    contours = [_over_contours(found, sorted([first, others[0]]))] if others else []
    return [*contours, _by_update(found, first)]

"""One step in pictures: where it is taken, its arrows close up, and the rows that it looked at."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.experiment.step import Step
from gdviz.figures.contours import Frame, contour_trace
from gdviz.figures.function_figures import FunctionFigures
from gdviz.figures.panel import Panel, Trace, padded, scatter, star, within_reach
from gdviz.figures.plane import Section
from gdviz.figures.step_line import line_panel
from gdviz.figures.step_rows import rows_panel
from gdviz.figures.style import Style
from gdviz.figures.table_figures import TableFigures
from gdviz.text import number

Height = Callable[[Array], Array]
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_LEGEND = {"x": 1.01, "y": 1, "xanchor": "left", "font": {"color": "@ink", "size": 12}}
_LONGEST_LABEL = 32
_FARTHEST = 1e120  # beyond this, lengths overflow when they are squared


def subscript(j: int) -> str:
    return str(j).translate(_SUBSCRIPTS)


def symbol(figures: TableFigures | FunctionFigures, j: int) -> str:
    """Parameter j's name in equations. A formula's is the user's own text."""
    return figures.formula.variables[j] if isinstance(figures, FunctionFigures) else f"θ{subscript(j)}"


@dataclass(frozen=True, eq=False)
class _Arrow:
    """Its ends are measured from where the step starts."""

    name: str
    tail: Array
    head: Array
    colour: str
    width: float = 2.0
    dash: str = "solid"

    def trace(self, origin: Array | float = 0.0) -> Trace:
        x, y = (origin + np.array([self.tail, self.head])).T
        line = {"color": self.colour, "width": self.width, "dash": self.dash}
        tip: Trace = {
            "symbol": "arrow",
            "angleref": "previous",
            "size": [0, 7 + 2.6 * self.width],
            "color": self.colour,
        }
        tip |= {"opacity": 1, "line": {"width": 0}}
        return scatter(x, y, self.name, line=line, marker=tip, mode="lines+markers", hoverinfo="name")


def _arrows(step: Step, style: Style, axes: Array, otherwise: float) -> list[_Arrow]:
    """The step and its parts, to scale. A gradient has other units, so it is drawn only as a direction."""
    zero, move, momentum = np.zeros(2), axes @ step.move, axes @ step.momentum
    arrows = [_Arrow("step", zero, move, style.colour, 3.6)]
    if step.guess is not None:
        arrows.append(_Arrow("guess", zero, axes @ (step.guess - step.before), "@ink", 1.6, "dot"))
    elif step.in_turn and len(step.before) > 1:
        corner = move * [1, 0]
        arrows.append(_Arrow("first move", zero, corner, "@run3"))
        arrows.append(_Arrow("second move", corner, move, "@run4", dash="dot"))
    elif momentum.any():
        arrows.append(_Arrow("momentum's part", zero, momentum, "@run3", dash="dash"))
        arrows.append(_Arrow("gradient's part", momentum, axes @ step.descent, "@run4"))
    if step.l1.any():
        arrows.append(_Arrow("L1's pull towards 0", axes @ step.descent, move, "@run5", dash="dot"))
    length = max(float(np.hypot(*arrow.head)) for arrow in arrows) or otherwise
    slopes = [
        (
            "slopes used" if step.in_turn else "gradient, without L1" if step.l1.any() else "gradient (uphill)",
            step.gradient,
            "@ink",
            "solid",
        )
    ]
    if step.sampled:
        slopes.append(("downhill, all rows", -step.full_gradient, "@muted", "dot"))
    for name, slope, colour, dash in slopes:
        if 0 < (size := float(np.hypot(*(axes @ slope)))) < np.inf:
            arrows.append(_Arrow(name, zero, axes @ slope / size * 0.7 * length, colour, dash=dash))
    return [arrow for arrow in arrows if (arrow.head != arrow.tail).any()]


def _round(points: Array, least: float, room: float) -> Frame:
    low, high = points.min(axis=0), points.max(axis=0)
    centre, half = (low + high) / 2, room * float((high - low).max()) / 2 or least
    (left, bottom), (right, top) = (centre - half).tolist(), (centre + half).tolist()
    return Frame((left, bottom), (right, top), True)


def _holding(frame: Frame, points: Array) -> Frame:
    """The player's frame, widened if the run has left it."""
    grow = float((np.abs(points - frame.centre) / frame.half).max())
    if grow <= 1:
        return frame
    (left, bottom), (right, top) = (frame.centre + np.outer([-1.15, 1.15], grow * frame.half)).tolist()
    return Frame((left, bottom), (right, top), frame.equal)


def _axes(frame: Frame, labels: tuple[str, str]) -> dict[str, Any]:
    """With few and short tick labels, since a step can be of any size."""
    made = frame.axes(labels)
    for name, half in zip(("xaxis", "yaxis"), frame.half, strict=True):
        ticks = 4 if name == "xaxis" and not 0.03 < half < 1e4 else 6
        made[name] |= {"tickangle": 0, "exponentformat": "e", "minexponent": 3, "nticks": ticks, "automargin": True}
    return made


def _here(place: Array) -> Trace:
    marker = {"size": 10, "color": "@paper", "line": {"color": "@ink", "width": 2.5}}
    return scatter(place[:1], place[1:], marker=marker, hovertext="before the step", hoverinfo="text")


def _visible_moves(arrows: list[_Arrow], frame: Frame, place: Array) -> list[Trace]:
    """An arrow shorter than its own head would seem to come from behind its start."""
    moves = (arrow for arrow in arrows if arrow.name in ("step", "guess"))
    return [arrow.trace(place) for arrow in moves if np.hypot(*(arrow.head / frame.half)) > 0.13]


def _resolved(values: Array) -> bool:
    """Whether these differ by more than rounding."""
    known = values[np.isfinite(values)]
    return bool(len(known) and np.ptp(known) > 1e-12 * np.abs(known).max())


class _Ground:
    """The plane through the step's start, along the player's two directions."""

    def __init__(self, figures: TableFigures | FunctionFigures, step: Step, style: Style) -> None:
        self.figures, self.step, self.style = figures, step, style
        if isinstance(figures, TableFigures):
            self.axes, self.labels, self.place = (
                figures.plane.axes,
                figures.plane.labels,
                figures.plane.place(step.before),
            )
            self.height: Height = figures.problem.gap
            self.cells, self.stretch = 61 if figures.problem.surface.least_squares else 35, np.array([2.2, 1.3])
        else:
            self.axes, self.labels, self.place = np.eye(2), (symbol(figures, 0), symbol(figures, 1)), step.before
            self.height, self.cells, self.stretch = figures.formula.value_at, 121, np.array([3.6, 1.2])
        self.arrows = _arrows(step, style, self.axes, float(figures.frame.half.min()) / 10)

    def _contours(self, frame: Frame, origin: Array, even: bool) -> list[Trace]:
        """`origin` is where the step starts on the frame's axes."""
        reach = frame.reach * (self.stretch if frame.equal else 1.0)  # equal scales widen one axis to fill the panel
        (left, bottom), (right, top) = (frame.centre - reach).tolist(), (frame.centre + reach).tolist()
        x, y, places = Frame((left, bottom), (right, top), False).grid(self.cells)
        weights = self.step.before + (places - origin) @ self.axes
        if frame.half.max() < 1e-12 * np.abs(self.step.before).max():
            return []
        in_frame = (np.abs(places - frame.centre) <= 1.3 * frame.half).all(axis=1)
        traces: list[Trace] = []
        for height in [self.height, *([self.step.batch_surface.cost] if self.step.sampled else [])]:
            heights = height(weights)
            if not _resolved(heights):
                break
            grid = heights.reshape(len(y), len(x))
            trace = contour_trace(x, y, grid, "", not frame.equal, heights[in_frame]) | {"hoverinfo": "skip"}
            del trace["customdata"], trace["hovertemplate"]
            if even:  # close up, the ground is a slope and not a bowl
                known = heights[np.isfinite(heights)]
                trace["z"] = np.where(np.isfinite(grid), (grid - known.min()) / np.ptp(known), np.nan).astype(
                    np.float32
                )
            if traces:
                trace["contours"] = {"start": 0.14, "end": 1.0, "size": 0.14, "coloring": "none"}
                trace |= {"line": {"color": self.style.colour, "width": 1.2}, "opacity": 0.65, "showlegend": even}
                trace["name"] = "batch's contours"
            traces.append(trace)
        return traces

    def overview(self) -> Panel:
        figures, step = self.figures, self.step
        ends = self.place + np.array([np.zeros(2), self.axes @ step.move])
        frame, above = _holding(figures.frame, ends), []
        if isinstance(figures, FunctionFigures):
            above = [trace for trace in figures.ground_panel().above if trace["name"] != "Start"]
        elif figures.problem.optimum and len(step.free) == 2:
            goal = figures.plane.place(figures.problem.optimum.weights)
            above = [star(goal[:1], goal[1:], "Optimum", "The optimum for all the rows")]
        moves = _visible_moves(self.arrows, frame, self.place)
        traces = [*self._contours(frame, self.place, False), *above, *moves, _here(self.place)]
        title, note = ("The batch's contours", "over those of all rows") if step.sampled else ("Where it is", "")
        if len(step.free) > 2:
            note = "a slice through this step"
        x, y = (label if len(label) <= _LONGEST_LABEL else self._short_label(i) for i, label in enumerate(self.labels))
        return Panel("where", title, traces, _axes(frame, (x, y)), note, width=0.92)

    def _short_label(self, i: int) -> str:
        moved = np.flatnonzero(self.axes[i])
        return symbol(self.figures, int(moved[0])) if len(moved) == 1 else f"main direction {i + 1}"

    def close_up(self) -> Panel:
        points = np.array([np.zeros(2), *(arrow.head for arrow in self.arrows)])
        frame = _round(points, float(self.figures.frame.half.min()) / 10, 1.25)
        x, y = (f"change in {self._short_label(i)}" for i in (0, 1))
        return _close_up(self.step, self._contours(frame, np.zeros(2), True), self.arrows, _axes(frame, (x, y)))


def _close_up(step: Step, ground: list[Trace], arrows: list[_Arrow], frame: dict[str, Any]) -> Panel:
    """Its axes count from the step's start, so that even a tiny step has room and short labels."""
    note = "gradients show direction only" if step.move.any() else "it does not move"
    if step.guess is not None:
        note = "the guess is kept" if step.move.any() else "the guess is no lower, so it stays"
    traces = [*ground, *(arrow.trace() for arrow in arrows), _here(np.zeros(2))]
    return Panel(
        "arrows", "The step, close up", traces, frame | {"showlegend": True, "legend": _LEGEND}, note, width=1.2
    )


def _on_a_curve(step: Step, style: Style, frame: Frame, value: Height, labels: tuple[str, str, str]) -> list[Panel]:
    """For one moving parameter. `labels` name it, the height over it, and that height for short."""
    (name, height, short), (j,), (before, after) = labels, step.free, step.costs
    arrows = _arrows(step, style, np.outer([1.0, 0.0], np.eye(len(step.before))[j]), float(frame.half[0]) / 10)
    place, move, slope = (
        np.array([step.before[j], before]),
        float(step.move[j]),
        (step.full_gradient if step.sampled or step.l1.any() else step.gradient)[j],
    )
    dashes = {"color": style.colour, "width": 1.8, "dash": "dash"}

    def curve(frame: Frame, origin: Array) -> list[Trace]:
        """The function, its tangent, and the ball where it lands."""
        x, span = np.linspace(frame.low[0], frame.high[0], 301), (frame.low[1], frame.high[1])
        heights = value((x - origin[0] + place[0])[:, None])
        y = within_reach(heights - before + origin[1], span)
        traces = [scatter(x, y, line={"color": "@muted", "width": 3}, hoverinfo="skip")] * _resolved(heights)
        if step.guess is None:
            tangent = within_reach(origin[1] + slope * (x - origin[0]), span)
            traces.append(scatter(x, tangent, "tangent", line=dashes, hoverinfo="skip"))
        ball = {"size": 11, "color": style.colour, "symbol": style.marker}
        landing = origin + np.array([move, after - before])
        return [*traces, scatter(landing[:1], landing[1:], "after the step", marker=ball, hoverinfo="name")]

    ends = np.array([place, [step.after[j], after if abs(after) < _FARTHEST else before]])
    if (np.abs(ends - frame.centre) > frame.half).any():
        x, y = (padded(np.r_[ends[:, i], frame.low[i], frame.high[i]]) for i in (0, 1))
        frame = Frame((x[0], y[0]), (x[1], y[1]), False)
    moves = _visible_moves(arrows, frame, place)
    where = Panel("where", "Where it is", [*curve(frame, place), *moves, _here(place)], _axes(frame, (name, height)))

    heads = [0.0, *(arrow.head[0] for arrow in arrows)]
    left, right = padded(heads, 0.15)
    rises = value(np.linspace(left, right, 41)[:, None] + place[0]) - before
    low, high = padded(np.r_[0.0, slope * move, rises[np.abs(rises) < _FARTHEST]], 0.2)
    # The step's parts lie along the same line as the step, so each is lifted clear of it.
    lifts = {"momentum's part": 0.07, "gradient's part": 0.14}
    for i, arrow in enumerate(arrows):
        lift = np.array([0.0, lifts.get(arrow.name, -0.07 * (arrow.name != "step" and len(arrows) > 2)) * (high - low)])
        arrows[i] = replace(arrow, tail=arrow.tail + lift, head=arrow.head + lift)
    near = Frame((left, low), (right, high), False)
    changes = f"change in {name}", f"change in {short}"
    return [where, _close_up(step, curve(near, np.zeros(2)), arrows, _axes(near, changes))]


@np.errstate(all="ignore")
def step_panels(figures: TableFigures | FunctionFigures, step: Step, style: Style) -> list[Panel]:
    """None of the ground is drawn for a step whose numbers have overflowed."""
    panels = []
    if (np.abs([step.before, step.move, step.momentum]) < _FARTHEST).all() and np.isfinite(step.costs[0]):
        if isinstance(figures, FunctionFigures) and figures.flat:
            name = symbol(figures, 0)
            panels = _on_a_curve(step, style, figures.frame, figures.formula.value_at, (name, f"f({name})", "f"))
        elif isinstance(figures, TableFigures) and isinstance(figures.plane, Section):
            labels = symbol(figures, step.free[0]), "cost on all rows", "cost"
            panels = _on_a_curve(step, style, figures.frame, figures.plane.heights, labels)
        else:
            ground = _Ground(figures, step, style)
            panels = [ground.overview(), ground.close_up()]
    if panels and step.method.plan.optimizer.batch_only:
        panels.append(line_panel(step, style, "cost" if isinstance(figures, TableFigures) else "f"))
    elif isinstance(figures, TableFigures):
        panels.append(rows_panel(figures, step, style))
    facts = f"The step takes the cost from {number(step.costs[0], 5)} to {number(step.costs[1], 5)}."
    return [replace(panel, facts=facts) for panel in panels]

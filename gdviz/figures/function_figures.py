"""The three panels of a typed function: its curve or contours, its value by step, and its slope or surface."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdviz.engine.compiling import Array, Indices
from gdviz.engine.history import EVERY_UPDATE_UNTIL, History
from gdviz.errors import InputError
from gdviz.experiment.basins import basins
from gdviz.experiment.explore import Exploration
from gdviz.figures import contours
from gdviz.figures.contours import Frame
from gdviz.figures.figures import Figures, Kept
from gdviz.figures.panel import (
    Mark,
    Panel,
    Trace,
    axis,
    floor_line,
    layout,
    padded,
    scatter,
    star,
    start_marker,
    within_reach,
)
from gdviz.figures.style import Style, plain
from gdviz.figures.surface import Relief
from gdviz.lazy import lazy
from gdviz.problems.method import Run
from gdviz.settings import View
from gdviz.text import number, rounded

_BASIN_COLOURS = ("@run3", "@run1", "@run4", "@run2", "@run0", "@run5")


def _apart(regions: Indices, colours: int) -> Indices:
    """A colour for each cell of a map, so that neighbouring regions differ wherever there are colours enough."""
    borders = np.hstack(
        [[regions[1:].ravel(), regions[:-1].ravel()], [regions[:, 1:].ravel(), regions[:, :-1].ravel()]]
    )
    chosen = np.full(regions.max() + 2, -1)  # the last place is for region −1, which has no colour
    for region in range(regions.max() + 1):
        taken = set(chosen[borders[:, (borders == region).any(axis=0)]].ravel())
        # The first colour is kept for region 0, the deepest pit's.
        choices = 1 + (np.arange(colours) + region) % (colours - 1) if region else np.zeros(1, int)
        chosen[region] = next((colour for colour in choices if colour not in taken), choices[0])
    return np.asarray(chosen[regions])


def _turning_heights(values: Array) -> Array:
    """Of the humps and dips along a curve. The spike beside a pole is neither: a true turn is gentle."""
    with np.errstate(all="ignore"):
        rise = np.diff(values)
        turns = 1 + np.flatnonzero((rise[1:-2] > 0) != (rise[2:-1] > 0))
        gentle = (abs(rise[turns]) <= 1.1 * abs(rise[turns - 1])) & (abs(rise[turns + 1]) <= 1.1 * abs(rise[turns + 2]))
    return values[turns[gentle] + 1]


def _span_that_matters(values: Array, must_hold: Sequence[float]) -> tuple[float, float]:
    """The whole curve, unless a pole or a wall would flatten it. Then only the heights near its humps and dips."""
    known, turns = values[np.isfinite(values)], _turning_heights(values)
    if not len(known):
        return padded(must_hold)
    held = np.r_[must_hold, turns]
    with np.errstate(over="ignore"):
        beyond = np.maximum(held.min() - known, known - held.max())
        if len(known) == len(values) and max(np.ptp(held), np.median(beyond)) >= 0.15 * np.ptp(known):
            room = np.inf
        else:  # some of the curve is always in view, and half of it where nothing stands out
            share = min(np.mean(beyond <= 0) + (0.08 if len(turns) or np.ptp(held) else 0.5), 1)
            room = max(1.5 * np.ptp(held), np.quantile(beyond, share))
    return padded(np.r_[known[beyond <= room], held], 0.08)


class FunctionFigures(Figures):
    def __init__(
        self, race: Exploration, view: View, kept: Sequence[Kept] = (), earlier: Figures | None = None
    ) -> None:
        self.subject = self.problem = problem = race.problem.drawn  # past two variables, a slice
        self.race, self.formula = race, problem.formula
        super().__init__(race, view, kept, earlier)
        self.start = np.array(race.runs[0].plan.start)[race.problem.axes]
        self.flat = len(self.start) == 1
        self.at_start = float(race.formula.value_at(race.runs[0].plan.start))
        if self.flat:
            curve = self._broken_at_poles(problem.landscape.values)
            low, high = _span_that_matters(curve, [self.at_start, *problem.landscape.minima_values])
            self.frame = Frame((problem.window[0][0], low), (problem.window[0][1], high), False)
        else:
            (left, right), (bottom, top) = problem.window
            # Equal scales show ground beyond the window, which the basin map does not cover.
            equal = 0.5 <= problem.width[0] / problem.width[1] <= 2 and not view.basins
            self.frame = Frame((left, bottom), (right, top), bool(equal))

    @property
    def clock_unit(self) -> str:
        return "steps"

    @property
    def in_relief(self) -> bool:
        return self.view.surface and not self.flat

    @property
    def views(self) -> dict[str, bool]:
        return {name: on for name, on in super().views.items() if name != "surface" or not self.flat}

    @property
    def geometry(self) -> Hashable:
        return self.frame, self.clock_span

    def start_at(self, x: float, y: float) -> tuple[float, ...]:
        digits = 3 + int(np.log10(max(1.0, np.abs(self.problem.low / self.problem.width).max())))
        return tuple(rounded(value, digits) for value in (x, y)[: len(self.start)])

    def _placed(self, points: Array) -> Array:
        return np.column_stack([points[:, 0], self.formula.value_at(points)]) if self.flat else points

    def _landmarks(self) -> list[Trace]:
        """The start, each local minimum, the lowest of them, and where there is no slope."""
        problem, landscape = self.problem, self.problem.landscape
        heights, lowest = landscape.minima_values, self._lowest
        hovers = np.array(
            [f"{plain(problem.place(p))}<br>f = {number(f, 5)}" for p, f in zip(landscape.minima, heights, strict=True)]
        )
        traces = []
        if len(landscape.kinks):
            marker = {
                "symbol": "x-thin",
                "size": 9 if len(landscape.kinks) < 9 else 3,
                "line": {"color": "@ink", "width": 1.5},
            }
            x, y = self._placed(landscape.kinks).T
            traces.append(scatter(x, y, "No slope", marker=marker, hoverinfo="name"))
        if not lowest.all():
            marker = {"symbol": "triangle-down", "size": 9, "color": "@star", "line": {"color": "#1d2330", "width": 1}}
            hover = [f"<b>Local minimum</b><br>{text}" for text in hovers[~lowest]]
            x, y = self._placed(landscape.minima[~lowest]).T
            traces.append(scatter(x, y, "Local minimum", marker=marker, hovertext=hover, hoverinfo="text"))
        if lowest.any():
            x, y = self._placed(landscape.minima[lowest]).T
            traces.append(star(x, y, "Lowest", [f"<b>Lowest in view</b><br>{text}" for text in hovers[lowest]]))
        x, y = self._placed(self.start[None])[0]
        return [*traces, start_marker(x, y, f"<b>Start</b><br>{plain(problem.place(self.start))}")]

    def _broken_at_poles(self, values: Array) -> Array:
        values = values.copy()
        values[np.searchsorted(self.problem.landscape.axes[0], self.problem.landscape.poles[:, 0]) % len(values)] = (
            np.nan
        )
        return values

    def ground_panel(self) -> Panel:
        landscape, names = self.problem.landscape, self.formula.variables
        if self.flat:
            y = within_reach(self._broken_at_poles(landscape.values), (self.frame.low[1], self.frame.high[1]))
            traces = [scatter(landscape.axes[0], y, line={"color": "@muted", "width": 3}, hoverinfo="x+y")]
            frame = self.frame.axes((names[0], f"f({names[0]})"))
        else:
            x, y, places = self.frame.grid(101, beyond=True)
            heights = self.formula.value_at(places).reshape(len(y), len(x))
            traces = [contours.contour_trace(x, y, heights, "f", levels_from=landscape.values, bowl=self._has_bottom)]
            frame = self.frame.axes((names[0], names[1]))
        title, note = "The function" if self.flat else "Paths on the contours", ""
        if self.problem is not self.race.problem:
            note = f"a slice along 2 of the {len(self.race.formula.variables):,} variables"
            if self.view.basins:
                raise InputError("A basin map needs a function of one or two variables.", "basins")
        if self.view.basins:
            if not self.flat:  # filled contours would cover the map
                traces[0]["contours"]["coloring"], traces[0]["line"]["color"] = "none", "@ring"
            run = next(run for run in self.race.runs if run.method.name == "descent")
            traces.append(self.remember(("basins", replace(run.plan, start=()), run.rate), lambda: self._basins(run)))
            whose = f" of {run.method.label}" * (len(self.runs) > 1)
            title, note = f"Basins{whose} at rate {number(run.rate)}", "a patch for each minimum"
        return Panel(
            "paths", title, traces, frame, note, self._landmarks(), "place", facts=self.race.problem.landscape.summary
        )

    def _basins(self, run: Run[Any]) -> Trace:
        axes, ends = basins(self.problem, run.plan, run.rate)
        count = len(_BASIN_COLOURS)
        scale = [[(i + edge) / count, colour] for i, colour in enumerate(_BASIN_COLOURS) for edge in (0, 1)]
        y = np.array([self.frame.low[1], self.frame.high[1]]) if self.flat else axes[1]
        z = np.atleast_2d(np.where(ends < 0, np.nan, _apart(np.atleast_2d(ends), count) + 0.5))
        looks = {
            "colorscale": scale,
            "zmin": 0,
            "zmax": count,
            "opacity": 0.3,
            "showscale": False,
            "hoverinfo": "skip",
        }
        return {"type": "heatmap", "x": axes[0], "y": y, "z": z, **looks}

    @lazy
    def _lowest(self) -> NDArray[np.bool_]:
        """Which of the minima are as low as anything in view."""
        landscape = self.problem.landscape
        return np.asarray(landscape.minima_values <= landscape.lowest_value + 1e-9 * self.problem.relief)

    @property
    def _has_bottom(self) -> bool:
        """Whether the lowest point in view is a minimum, and not just where the window cuts a slope."""
        return bool(self._lowest.any())

    @lazy
    def _relief(self) -> Relief:
        landscape = self.problem.landscape
        (x, y), start = landscape.axes, np.r_[self.start, self.formula.value_at(self.start)]
        return Relief(x, y, landscape.values, start, self._has_bottom)

    @lazy
    def value_span(self) -> tuple[float, float]:
        lowest = min(self.problem.landscape.lowest_value, self.at_start)
        if self.flat:  # beside a pole, the lowest value found lies far below the picture
            lowest = max(lowest, self.frame.low[1])
        least = 0.3 * float(self.frame.half[1]) if self.flat else 0.02 * self.problem.relief
        height = max(self.at_start - lowest, least)
        return (1e-9 * height, 5 * height) if self.view.gap else (lowest - 0.06 * height, lowest + 1.5 * height)

    @lazy
    def _slopes(self) -> tuple[Array, tuple[float, float]]:
        slopes = self.formula.gradient_at(self.problem.landscape.axes[0][:, None])[:, 0]
        return slopes, _span_that_matters(slopes, [0.0, float(self.formula.gradient_at(self.start)[0])])

    def _third_panel(self) -> Panel:
        landscape, names = self.problem.landscape, self.formula.variables
        if not self.flat:
            lowest = np.column_stack([landscape.minima, landscape.minima_values])[self._lowest]
            return self._relief.panel((*names, "f"), lowest)
        slopes, span = self._slopes
        y = within_reach(self._broken_at_poles(slopes), span)
        level = axis(plain(f"f′({names[0]})"), span, zeroline=True, zerolinecolor="@ring", zerolinewidth=2)
        curve = scatter(landscape.axes[0], y, line={"color": "@muted", "width": 3}, hoverinfo="x+y")
        frame = layout(axis(plain(names[0]), self.problem.window[0]), level)
        return Panel("slope", "The slope", [curve], frame, "each step is the rate times this, downhill")

    def backdrops(self) -> list[Panel]:
        traces, lowest = [], self.problem.landscape.lowest_value
        if self._has_bottom and not self.view.gap:
            x = self.along_clock(np.array([0, 1.15 * self.clock_span[1]]))
            traces.append(floor_line(x, lowest, "Lowest in view"))
        y = axis("height above the lowest" if self.view.gap else "f", self.value_span, log=self.view.gap)
        loss = self.loss_panel("Height after each step", traces, y)
        ground, third = self.ground_panel(), self.remember(("third", *self.start), self._third_panel)
        large, small = (third, ground) if self.in_relief else (ground, third)
        return [*self.path_panels(large), loss, small]

    def marks(self, run: Run[Any], style: Style, history: History, clock: Array, shapes: Indices) -> list[Mark]:
        points, values = history.weights[:, self.race.problem.axes], self.race.formula.value_at(history.weights)
        terms = "".join(
            f"{plain(name)} = %{{customdata[{2 + j}]:.5g}}, " for j, name in enumerate(self.formula.variables)
        )
        trace = contours.path_trace(
            run.label, style, f", step %{{customdata[0]:,}}<br>{terms}f = %{{customdata[1]:.5g}}"
        )
        hover = np.column_stack([history.updates, values, points])
        if self.view.gap:
            heights = np.clip(
                values - self.problem.landscape.lowest_value, 1e-3 * self.value_span[0], 1e6 * self.value_span[1]
            )
        else:
            heights = within_reach(values, self.value_span)
        curve = self.loss_mark(run, style, "f", clock, heights)
        if not run.method.has_rate:  # it jumps from one record to the next, along no path
            trace["line"] |= {"dash": "1px,5px"}
        if not self.flat:
            on_slice = values if self.problem is self.race.problem else self.formula.value_at(points)
            on_surface = self._relief.mark(run.label, style, points, on_slice)
            return [contours.path_mark("paths", self.frame, points, trace, hover), curve, on_surface]

        trace["line"]["width"], trace["marker"]["size"] = 1.4, 9
        places = np.column_stack([points, np.where(np.isnan(values), np.r_[values[0], values[:-1]], values)])
        slopes = self.formula.gradient_at(points)[:, 0]
        # Along a curve only the markers show, so where they ended, the rest would look like one long step.
        path = replace(contours.path_mark("paths", self.frame, places, trace, hover), dotted=EVERY_UPDATE_UNTIL)
        marks = [path, curve]
        if not run.method.has_rate:
            return marks
        on_slope = np.column_stack(
            [within_reach(points[:, 0], self.problem.window[0]), within_reach(slopes, self._slopes[1])]
        )
        marks.append(Mark("slope", "path", trace, on_slope, dotted=path.dotted, hover=hover))
        return [*self._tangent_and_step(style, history, places, slopes), *marks]

    def _tangent_and_step(self, style: Style, history: History, places: Array, slopes: Array) -> list[Mark]:
        half = self.frame.half
        with np.errstate(all="ignore"):
            along = np.column_stack([np.ones(len(slopes)), slopes])
            along *= 0.4 / np.linalg.norm(along / half, axis=1, keepdims=True)
            tangent = np.stack([places - along, places + along], axis=1)
            step = np.repeat(places[:, None], 2, axis=1)
            step[:-1, 1, 0] = within_reach(places[1:, 0], self.problem.window[0])
            # Only a step that is in the history, and long enough to see, gets an arrow.
            seen = np.r_[np.diff(history.updates) == 1, False] & (
                np.abs(step[:, 1, 0] - step[:, 0, 0]) > 0.01 * half[0]
            )
            in_view = (np.abs(places - self.frame.centre) <= half).all(axis=1)
        step[~(seen & in_view)], tangent[~in_view] = np.nan, np.nan
        looks = {"type": "scatter", "mode": "lines", "hoverinfo": "skip", "showlegend": False}
        arrow = {"symbol": "arrow", "angleref": "previous", "size": [0, 13], "color": "@ink"}
        return [
            Mark("paths", "shape", looks | {"line": {"color": style.colour, "width": 2, "dash": "dash"}}, tangent),
            Mark(
                "paths",
                "shape",
                looks | {"mode": "lines+markers", "line": {"color": "@ink", "width": 2.5}, "marker": arrow},
                step,
            ),
        ]

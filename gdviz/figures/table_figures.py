"""The three panels of a comparison: contours, loss curves and the data."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gdviz import limits
from gdviz.engine.compiling import Array, Indices
from gdviz.engine.history import History
from gdviz.experiment.compare import Comparison
from gdviz.experiment.seeds import SEEDS, over_seeds
from gdviz.experiment.summary import cost_formula
from gdviz.figures import contours
from gdviz.figures.class_pictures import class_picture
from gdviz.figures.data_panel import DataPicture, data_picture
from gdviz.figures.diagram import Diagram
from gdviz.figures.figures import Figures, Kept
from gdviz.figures.panel import Mark, Panel, Trace, axis, floor_line, scatter, star, start_marker, with_inner_legend
from gdviz.figures.penalty import penalty_traces
from gdviz.figures.plane import Section, choose_frame, choose_plane
from gdviz.figures.style import Style, plain
from gdviz.figures.surface import Relief
from gdviz.lazy import lazy
from gdviz.problems.method import Run
from gdviz.problems.table.answer import Line
from gdviz.problems.table.equation import terms_of
from gdviz.problems.table.facts import Overfit
from gdviz.problems.table.softmax import SoftmaxProblem
from gdviz.settings import View
from gdviz.text import number, rounded

_HOVER_TERMS = 5


class TableFigures(Figures):
    def __init__(self, race: Comparison, view: View, kept: Sequence[Kept] = (), earlier: Figures | None = None) -> None:
        self.race = race
        self.subject = self.problem = race.problem
        super().__init__(race, view, kept, earlier)
        self.plane, places = choose_plane(race, view.plane)
        self.frame = choose_frame(race, self.plane, places, view.zoom)
        self.picture = self.remember("picture", self._picture)
        self.start = np.array(race.runs[0].plan.start)
        self.shows_gap = view.gap and self.problem.optimum is not None
        drawn = view.diagram and self.problem.model.hidden and not (self.split or self.in_relief)
        self.diagram = self.remember("diagram", lambda: Diagram(self.problem)) if drawn else None

    def _picture(self) -> DataPicture:
        return class_picture(self.problem) if isinstance(self.problem, SoftmaxProblem) else data_picture(self.problem)

    @property
    def geometry(self) -> Hashable:
        return self._ground_key, self.clock_span

    @property
    def _ground_key(self) -> Hashable:
        return self.frame, self.plane.origin.tobytes(), self.plane.axes.tobytes()

    @property
    def views(self) -> dict[str, bool]:
        if self.diagram:
            return {"diagram": True}
        views = {"diagram": False} if self.problem.model.hidden else {}
        views |= ({"zoom": self.view.zoom} if self.problem.goal else {}) | super().views
        return {name: on for name, on in views.items() if name != "surface" or not isinstance(self.plane, Section)}

    @property
    def in_relief(self) -> bool:
        return self.view.surface and not isinstance(self.plane, Section)

    def start_at(self, x: float, y: float) -> tuple[float, ...]:
        """Only the plane's two directions change, and the numbers stay short enough to read in a link."""
        moved = self.start + (np.array([x, y]) - self.plane.place(self.start)) @ self.plane.axes
        digits = 3 + int(np.log10(max(1.0, np.abs(self.frame.centre / self.frame.half).max())))
        return tuple(
            rounded(new, digits) if new != old else old for new, old in zip(moved, self.start.tolist(), strict=True)
        )

    def ground(self, beyond: bool = False) -> tuple[Array, Array, Array]:
        """The cost over the frame: x values, y values, and heights[y, x]."""
        cells = 81 if self.problem.surface.least_squares else 57 if self.problem.linear else 41
        x, y, places = self.frame.grid(cells, beyond)
        return x, y, self.problem.cost(self.plane.weights(places)).reshape(cells, cells)

    def _described(self, title: str, weights: Array) -> str:
        terms = terms_of(Line(self.problem, weights).equation)
        lines = (
            " ".join(plain(term, 80) for term in terms[first : first + 3]) for first in range(0, min(len(terms), 12), 3)
        )
        return f"<b>{title}</b><br>{'<br>'.join(lines)}{' …' * (len(terms) > 12)}"

    def contour_panel(self) -> Panel:
        def traces() -> list[Trace]:
            if isinstance(self.plane, Section):
                x = np.linspace(self.frame.low[0], self.frame.high[0], 201)
                return [scatter(x, self.plane.heights(x), line={"color": "@muted", "width": 3}, hoverinfo="x+y")]
            x, y, heights = self.ground(beyond=True)
            near = [np.abs(line - self.frame.centre[i]) <= 1.2 * self.frame.reach[i] for i, line in enumerate((x, y))]
            ground = contours.contour_trace(x, y, heights, "cost", not self.frame.equal, heights[near[1]][:, near[0]])
            penalty = problem.surface.penalty(self.plane.weights(np.stack(np.meshgrid(x, y), axis=-1)))
            return [ground, *penalty_traces(problem, self.plane.axes, x, y, heights - penalty)]

        problem, (x, y) = self.problem, self.plane.place(self.start)
        above = [start_marker(x, y, self._described("Start", self.start))]
        if problem.goal:
            x, y = self.plane.place(problem.goal.weights)
            name = "Best found" if problem.blurred else "Optimum"
            hover = f"{self._described(name, problem.goal.weights)}<br>cost {number(problem.lowest, 5)}"
            above.append(star([x], [y], name, hover))
        drawn, note, axes = (
            self.remember(self._ground_key, traces),
            self._ground_note,
            self.frame.axes(self.plane.labels),
        )
        axes = with_inner_legend(axes, "left") if len(drawn) > 1 else axes
        return Panel("paths", "Paths down the cost", drawn, axes, note, above, "place")

    @lazy
    def _relief(self) -> Relief:
        start = self.plane.place(self.start)
        ground = self.remember(("relief", self._ground_key), self.ground)
        return Relief(*ground, np.r_[start, self.problem.cost(self.plane.weights(start[None]))])

    def _surface_panel(self) -> Panel:
        optimum = self.problem.goal
        lowest = [[*self.plane.place(optimum.weights), self.problem.lowest]] if optimum else []
        return self._relief.panel((*self.plane.labels, "cost"), np.array(lowest), self._ground_note)

    @property
    def _ground_note(self) -> str:
        return "; ".join(filter(None, [self.plane.note, self._sample_note]))

    @property
    def _sample_note(self) -> str:
        sampled = self.problem.surface.sampled
        return f"from a sample of {sampled:,} rows" if sampled else ""

    @lazy
    def cost_span(self) -> tuple[float, float]:
        problem = self.problem
        top = 3 * max(float(problem.cost(self.start[None])[0]), problem.baseline, 1e3 * problem.floor)
        if self.shows_gap:
            return max(1e-3 * problem.tolerance, 1e-14 * top), top
        if problem.optimum:
            bottom = max(problem.lowest, 10 * problem.floor, 1e-12 * top)
        else:
            bottom = max(min(float(problem.cost(run.weights[None])[0]) for run in self.runs), 1e-6 * top)
            bottom = 10 ** (np.floor(2 * np.log10(min(bottom, top / 10))) / 2)
        if problem.test_surface:  # that curve has no penalty, and may end below the other
            ends = [problem.optimum.weights] if problem.optimum else [run.weights for run in self.runs]
            bottom = float(np.fmin.reduce(self._held_out_cost(np.array(ends)).clip(bottom / 10), initial=bottom))
        return bottom * (bottom / top) ** 0.06, top

    def _held_out_cost(self, weights: Array) -> Array:
        """On the scale of the training cost."""
        test = self.problem.test_surface
        assert test
        return test.cost(weights) * self.problem.surface.scale / test.scale

    def _heights(self, costs: Array, lowest: float) -> Array:
        low, high = self.cost_span
        return np.clip(costs - lowest if self.shows_gap else costs, 1e-3 * low, 1e6 * high)

    def _loss_panel(self) -> Panel:
        traces = []
        if self.problem.optimum and not self.shows_gap:
            x = self.along_clock(np.array([0, 1.15 * self.clock_span[1]]))
            traces.append(floor_line(x, self.problem.lowest, "Lowest cost"))
        if self.problem.test_surface and not self.shows_gap:
            traces.append(
                scatter([np.nan], [np.nan], "held-out rows", line={"color": "@muted", "width": 5}, opacity=0.4)
            )
            if any(run.fact(Overfit) for run in self.runs):
                turn = {"symbol": "triangle-up", "size": 10, "color": "@muted"}
                traces.append(scatter([np.nan], [np.nan], "overfits from here", marker=turn))
        y = axis("cost above the optimum" if self.shows_gap else "cost", self.cost_span, log=True)
        note = "; ".join(filter(None, [cost_formula(self.race), self._sample_note]))
        return self.loss_panel("Cost", traces, y, note)

    def _large_panels(self) -> list[Panel]:
        if self.diagram:
            panel = self.diagram.panel()
            told = [f"{run.label}: {self.diagram.told(run.weights)}" for run in self.runs if not run.blew_up]
            return [replace(panel, facts=" ".join([panel.facts, *told]))]
        return self.path_panels(self._surface_panel() if self.in_relief else self.contour_panel())

    def film(self, history: History, clock: Array, dial_frames: int | None) -> dict[str, Any] | None:
        return self.diagram.film(history, clock, len(self.runs), dial_frames) if self.diagram else None

    def backdrops(self) -> list[Panel]:
        panels = [*self._large_panels(), self._loss_panel(), self.remember("data", self.picture.panel)]
        if self.view.spread:
            extra = self._spread()
            panels = [replace(panel, traces=[*panel.traces, *extra.get(panel.id, [])]) for panel in panels]
        return panels

    def _spread(self) -> dict[str, list[Trace]]:
        """For each run that shuffles, the band of its loss curves over many seeds, and the cloud of its end points."""
        seconds = SEEDS * sum(run.method.effort() for run in self.runs if run.plan.shuffled)
        limits.check_work("JOB_SECONDS", seconds, f"The spread over {SEEDS} seeds", "Use fewer epochs.", "spread")
        extra: dict[str, list[Trace]] = {"loss": []}
        for index, (run, style) in enumerate(zip(self.runs, self.styles, strict=True)):
            if not run.plan.shuffled:
                continue
            spread = self.remember(("seeds", run.plan, run.rate), lambda run=run: over_seeds(run))  # type: ignore[misc]
            x = self.along_clock(self.clock(run, spread.updates))
            low, high = (self._heights(edge, self.problem.lowest) for edge in (spread.lowest, spread.highest))
            band = {"fill": "toself", "fillcolor": style.colour, "opacity": 0.22, "line": {"width": 0}}
            name = "" if extra["loss"] else f"range of {SEEDS} seeds"
            extra["loss"].append(scatter(np.r_[x, x[::-1]], np.r_[low, high[::-1]], name, hoverinfo="skip", **band))
            ends = self.plane.place(spread.ends)
            ends = ends[(np.abs(ends - self.frame.centre) < 10 * self.frame.half).all(axis=1)]
            marker = {"color": style.colour, "symbol": f"{style.marker}-open", "size": 8, "line": {"width": 1.5}}
            cloud = scatter(*ends.T, marker=marker, hovertemplate=f"{run.label}, with another seed<extra></extra>")
            for panel in ("paths", f"paths{index}"):
                extra.setdefault(panel, []).append(cloud)
        return extra

    def _path_hover(self, weights: Array, costs: Array) -> str:
        hover, notation = ", update %{customdata[0]:,}<br>cost %{customdata[1]:.5g}", self.problem.notation
        if not self.problem.one_line:
            return hover
        first, *digits = notation.digits(weights[costs <= 100 * max(costs[0], self.problem.baseline)])
        names = notation.names[:_HOVER_TERMS]
        terms = [f" %{{customdata[{3 + j}]:+.{digits[j]}~g}} × {plain(name, 40)}" for j, name in enumerate(names)]
        terms += [" + …"] * (len(digits) > _HOVER_TERMS)
        terms += [f"<br>with {plain(notation.dates, 90)}"] * bool(notation.dates)
        intercept = f" %{{customdata[2]:.{first}~g}}" * self.problem.objective.intercept
        return f"{hover}<br>{plain(notation.left, 40)} ={intercept}{''.join(terms)}"

    def _held_out_marks(self, run: Run[Any], style: Style, history: History, clock: Array) -> list[Mark]:
        """The held-out cost, and a marker that appears where it turned, if the run overfits."""
        if not self.problem.test_surface:
            return []
        held = self._heights(self._held_out_cost(history.weights), 0.0)
        curve = self.loss_mark(run, style, "held-out cost", clock, held)
        curve.trace.update(line=curve.trace["line"] | {"width": 5, "dash": "solid"}, opacity=0.3, showlegend=False)
        turn, frames = np.full((2, 1, 2), np.nan), np.zeros(2, np.int64)
        for fact in run.facts if run in self.runs else run.brief_facts:  # those that its card tells
            if isinstance(fact, Overfit):
                turn[1] = self.along_clock(self.clock(run, np.array([fact.update])))[0], fact.then
                frames[1] = np.searchsorted(history.updates, fact.update)
        marker = {"symbol": "triangle-up", "size": 12, "color": style.colour, "line": {"color": "@paper", "width": 1}}
        hover = f"<b>{run.label}</b><br>held-out cost %{{y:.5g}}, before it rose<extra></extra>"
        looks = {"type": "scatter", "mode": "markers", "marker": marker, "hovertemplate": hover, "showlegend": False}
        return [curve, Mark("loss", "shape", looks, turn, frames)]

    def _path_mark(self, run: Run[Any], style: Style, history: History, costs: Array) -> Mark:
        problem, weights = self.problem, history.weights
        places = self.plane.place(weights)
        if self.in_relief:
            return self._relief.mark(run.label, style, places, problem.cost(self.plane.weights(places)))
        if run not in self.runs:  # the dial's runs and the kept ones have a hover text of their own
            return contours.path_mark("paths", self.frame, places, contours.path_trace(run.label, style))
        own = problem.notation.coefficients(weights)[:, : 1 + _HOVER_TERMS] if problem.one_line else weights[:, :0]
        trace = contours.path_trace(run.label, style, self._path_hover(weights, costs))
        mark = contours.path_mark("paths", self.frame, places, trace, np.column_stack([history.updates, costs, own]))
        return replace(mark, calms=run.plan.schedule != "constant")

    def marks(self, run: Run[Any], style: Style, history: History, clock: Array, shapes: Indices) -> list[Mark]:
        weights = history.weights
        costs = run.problem.cost(weights)
        heights = self._heights(self.problem.gap(weights) if self.shows_gap else costs, 0.0)
        marks = [] if self.diagram else [self._path_mark(run, style, history, costs)]
        marks.append(self.loss_mark(run, style, "gap" if self.shows_gap else "cost", clock, heights))
        if not self.shows_gap:
            marks += self._held_out_marks(run, style, history, clock)
        first = run.method is self.runs[0].method
        if self.view.residuals and first and (sticks := self.picture.residuals(weights[shapes])) is not None:
            looks = {"type": "scatter", "mode": "lines", "line": {"color": style.colour, "width": 1.2}, "opacity": 0.7}
            marks.append(Mark("data", "shape", looks | {"hoverinfo": "skip", "showlegend": False}, sticks, shapes))
        frames = shapes if self.picture.heavy or len(shapes) == 1 else np.arange(len(weights))
        marks.append(
            Mark("data", "shape", self.picture.trace(run.label, style), self.picture.shapes(weights[frames]), frames)
        )
        return marks

    def told(self, run: Run[Any], mark: Mark) -> str:
        if mark.panel == "data" and self.problem.linear:
            return f"{Line(self.problem, run.weights).equation}."
        return super().told(run, mark)

"""What the pictures of a table and of a formula share: the race's clock, the loss curves, and kept runs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from gdviz.engine.compiling import Array, Indices
from gdviz.engine.history import History, rows_seen
from gdviz.experiment.race import Race
from gdviz.figures.panel import Mark, Panel, Trace, Track, at_rest, axis, figure, layout, scatter, with_inner_legend
from gdviz.figures.style import Style, plain, style_of
from gdviz.lazy import lazy
from gdviz.problems.method import Run
from gdviz.settings import View
from gdviz.text import count, number

Value = TypeVar("Value")
_KEPT_DASHES = ("solid", "dash", "dot")
MOST_KEPT = len(_KEPT_DASHES)


@dataclass(frozen=True, eq=False)
class Kept:
    """An earlier race, left on screen as faint traces."""

    label: str
    race: Race[Any, Any]


@lru_cache(maxsize=64)
def spread_out(frames: int, most: int) -> Indices:
    """At most `most` of so many frames: all of the first few, then ever fewer, and the last."""
    if frames <= most:
        return np.arange(frames)
    early = most // 2
    later = np.geomspace(early + 1, frames, most - early)[::-1] if early else np.array([frames])
    return np.union1d(np.arange(early), later.round().astype(np.int64) - 1)


class Figures(ABC):
    """The panels for one race in one view, and the track of any run on them."""

    subject: object  # the problem; work remembered for one is no good for another

    def __init__(self, race: Race[Any, Any], view: View, kept: Sequence[Kept], earlier: "Figures | None") -> None:
        self.view, self.kept, self.unit = view, kept, race.problem.unit
        self.runs: tuple[Run[Any], ...] = race.runs
        self.styles = [style_of(race, index) for index in range(len(self.runs))]
        self._earlier = earlier._remembered if earlier and earlier.subject is self.subject else {}
        self._remembered: dict[Hashable, Any] = {}

    def remember(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Work that the last figures may have done already."""
        if key not in self._remembered:
            self._remembered[key] = self._earlier.pop(key) if key in self._earlier else compute()
        value: Value = self._remembered[key]
        return value

    @abstractmethod
    def backdrops(self) -> list[Panel]: ...

    @abstractmethod
    def marks(self, run: Run[Any], style: Style, history: History, clock: Array, shapes: Indices) -> list[Mark]:
        """What a history of this run's method draws. Shapes are wanted only for the frames in `shapes`."""

    def film(self, history: History, clock: Array, dial_frames: int | None) -> dict[str, Any] | None:
        """What a history draws on a network's diagram, if one is shown."""
        return None

    @abstractmethod
    def start_at(self, x: float, y: float) -> tuple[float, ...]:
        """The start that a click on the first panel means."""

    @property
    @abstractmethod
    def geometry(self) -> Hashable:
        """Changes whenever a run at a given rate would be drawn elsewhere."""

    @property
    def clock_unit(self) -> str:
        return self.view.axis

    @property
    def log_axis(self) -> bool:
        """Epochs are drawn evenly, as in a textbook, unless the view says otherwise."""
        return self.clock_unit != "epochs" if self.view.log_axis is None else self.view.log_axis

    @property
    def in_relief(self) -> bool:
        """Whether the large panel is the surface."""
        return self.view.surface

    @property
    def split(self) -> bool:
        return self.view.split and len(self.runs) > 1 and not self.in_relief

    @property
    def views(self) -> dict[str, bool]:
        """The view's switches that the large panel offers, and whether each is on."""
        return {"surface": self.in_relief} | ({"split": self.split} if len(self.runs) > 1 else {})

    def clock(self, run: Run[Any], updates: Indices) -> Array:
        if self.clock_unit in ("rows", "epochs"):
            return rows_seen(run.plan, updates) / (run.plan.rows if self.clock_unit == "epochs" else 1)
        each = run.seconds / max(run.updates, 1) if self.clock_unit == "seconds" else 1.0
        return np.asarray(updates * each, float)

    @lazy
    def clock_span(self) -> tuple[float, float]:
        """From the quickest first update to the slowest last one."""
        runs = [*self.runs, *(run for kept in self.kept for run in kept.race.runs)]
        ends = np.array([self.clock(run, np.array([1, run.problem.planned(run.plan)])) for run in runs])
        return float(ends[:, 0].min()), float(ends[:, 1].max())

    def along_clock(self, clock: Array) -> Array:
        """A log axis has no 0, so there the start is drawn at the left edge."""
        return np.maximum(clock, 0.6 * self.clock_span[0]) if self.log_axis else clock

    def clock_axis(self) -> dict[str, Any]:
        first, last = self.clock_span
        title = {"rows": "rows seen", "seconds": "seconds (measured)"}.get(self.clock_unit, self.clock_unit)
        return axis(title, (0.6 * first, 1.15 * last) if self.log_axis else (0, 1.02 * last), self.log_axis)

    def curve_trace(self, run: Run[Any], style: Style, what: str) -> Trace:
        # While a method is still reading its batch, its cost stays where it was.
        shape = "hv" if self.clock_unit in ("rows", "seconds") else "linear"
        line = {"color": style.colour, "width": 2.4, "shape": shape, "dash": style.dash}
        if run.plan.stochastic:  # dashes and a thick line would turn its noise into a smear
            line |= {"width": 1.6, "dash": "solid"}
        return {
            "type": "scatter",
            "mode": "lines",
            "name": run.label,
            "line": line,
            "marker": {"color": style.colour, "symbol": style.marker, "size": 6},
            "hovertemplate": f"<b>{run.label}</b><br>{what} %{{y:.5g}} at %{{x:,.4~r}}<extra></extra>",
        }

    def with_legend(self, panel: Panel) -> Panel:
        """The large panel names the runs, if there are several."""
        return replace(panel, layout=with_inner_legend(panel.layout, "left")) if len(self.runs) > 1 else panel

    def loss_panel(self, title: str, traces: list[Trace], y: dict[str, Any], note: str = "") -> Panel:
        return Panel("loss", title, traces, with_inner_legend(layout(self.clock_axis(), y), "right"), note)

    def loss_mark(self, run: Run[Any], style: Style, what: str, clock: Array, heights: Array) -> Mark:
        """It is in the legend where the large panel has none."""
        trace = self.curve_trace(run, style, what) | {"showlegend": self.split}
        return Mark("loss", "curve", trace, np.column_stack([self.along_clock(clock), heights]))

    def path_panels(self, panel: Panel) -> list[Panel]:
        """The contours once, or once for each run."""
        if not self.split:
            return [self.with_legend(panel)]
        width = 3 / min(len(self.runs), 3)
        return [replace(panel, id=f"paths{i}", title=run.label, width=width) for i, run in enumerate(self.runs)]

    def track(self, index: int, run: Run[Any], most: int = 10_000, most_shapes: int = 160) -> Track:
        """The track of a run of method `index`, on at most `most` of its true iterates."""
        history, frames = run.history, spread_out(len(run.history.updates), most)
        history = History(history.updates[frames], history.weights[frames], history.blew_up_at)
        clock = self.clock(run, history.updates)
        marks = self.marks(run, self.styles[index], history, clock, spread_out(len(frames), most_shapes))
        if self.split:
            marks = [replace(mark, panel=f"paths{index}") if mark.panel == "paths" else mark for mark in marks]
        return Track(
            clock, history.updates, marks, self.film(history, clock, None if run in self.runs else most_shapes)
        )

    @lazy
    def tracks(self) -> list[Track]:
        return [self.track(index, run) for index, run in enumerate(self.runs)]

    @lazy
    def panels(self) -> list[Panel]:
        panels = self.backdrops()
        if self.split:
            panels = [panel if panel.id.startswith("paths") else replace(panel, width=1.5) for panel in panels]
        return [replace(p, traces=[*p.traces, *self._faint(p.id)], facts=self._facts(p)) for p in panels]

    def _facts(self, panel: Panel) -> str:
        """The panel's own, and then what each run does in it."""
        sentences = [panel.facts]
        for run, track in zip(self.runs, self.tracks, strict=True):
            if mark := next((mark for mark in track.marks if mark.panel == panel.id and "name" in mark.trace), None):
                sentences.append(f"{run.label}, {run.verdict.replace('-', ' ')}: {self.told(run, mark)}")
        return " ".join(sentences).strip()

    def told(self, run: Run[Any], mark: Mark) -> str:
        """In words, what this mark shows of a run."""
        if mark.kind != "path" or run.verdict.failed or not np.isfinite(mark.points[[0, -1]]).all():
            return run.message
        start, end = (", ".join(map(number, point)) for point in mark.points[[0, -1]])
        return f"from ({start}) to ({end}) in {count(run.updates, self.unit)}."

    @lazy
    def _kept_marks(self) -> list[tuple[str, str, int, Mark]]:
        found = []
        for kept, dash in zip(self.kept, _KEPT_DASHES, strict=False):
            for index, run in enumerate(kept.race.runs):
                style = style_of(kept.race, index)
                last = np.array([len(run.history.updates) - 1])
                marks = self.marks(run, style, run.history, self.clock(run, run.history.updates), last)
                found += [(plain(kept.label), dash, index, mark) for mark in marks if mark.kind != "shape"]
        return found

    def _faint(self, panel: str) -> list[Trace]:
        traces = []
        grey = (
            {"color": "@dots"} if all(len(kept.race.runs) == 1 for kept in self.kept) else {}
        )  # no runs to tell apart
        for label, dash, index, mark in self._kept_marks:
            if panel in (mark.panel, f"{mark.panel}{index}"):
                line = {**mark.trace["line"], "dash": dash, "width": 1.8} | grey
                hover = f"{mark.trace['name']}, kept: {label}<extra></extra>"
                traces.append(
                    at_rest(mark)
                    | {"line": line, "opacity": 0.4, "meta": index, "showlegend": False, "hovertemplate": hover}
                )
        for kept, dash in zip(self.kept if panel == "loss" else (), _KEPT_DASHES, strict=False):
            line = {"color": "@dots", "dash": dash, "width": 1.8}
            traces.append(scatter([np.nan], [np.nan], f"kept: {plain(kept.label, 28)}", line=line))
        return traces

    def as_dicts(self) -> dict[str, dict[str, Any]]:
        return {panel.id: figure(panel, self.tracks) for panel in self.panels if not panel.diagram}

"""A panel is a Plotly figure that stands still. A track is what one run draws on the panels as it moves."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from gdviz.engine.compiling import Array, Indices
from gdviz.figures.style import themed
from gdviz.text import listed

Trace = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Panel:
    """`title` and `note` are plain text. Text inside traces and the layout must have gone through `style.plain`."""

    id: str
    title: str
    traces: list[Trace]
    layout: dict[str, Any]
    note: str = ""
    above: list[Trace] = field(default_factory=list)  # markers that stay on top of the runs
    click: Literal["", "place", "point"] = ""  # report the place clicked, or the clicked point's x, y and customdata
    width: float = 1.0  # its share of a row of three
    facts: str = ""  # what it shows, in plain sentences
    diagram: dict[str, Any] | None = None  # a network to draw, in place of traces and a layout

    @property
    def description(self) -> str:
        """The text that stands in for the picture."""
        axes = self.layout.get("scene", self.layout)
        titles = [axes[name].get("title", {}).get("text") for name in ("zaxis", "yaxis", "xaxis") if name in axes]
        first, *others = [html.unescape(title) for title in titles if title] or [""]
        drawn = f": {first} against {listed(others)}" if others else ""
        return f"{self.title}{drawn}{f' ({self.note})' if self.note else ''}. {self.facts}".strip()


@dataclass(frozen=True, eq=False)
class Mark:
    """A `path` or `curve` has one point a frame and is drawn up to the present; a `shape` is drawn anew in each."""

    panel: str
    kind: Literal["path", "curve", "shape"]
    trace: Trace  # its looks
    points: Array  # (frames, axes), or for a shape (frames, points, axes); NaN breaks a line
    frames: Indices | None = None  # which of the track's frames a shape has, if not all
    hovers_from: int | None = None  # the frame from which a path only circles about, and is faded
    calms: bool = False  # its rate decays, so its cloud is drawn paler where it is older
    dotted: int = 30  # how many of a path's first steps each get a marker
    hover: Array | None = None  # (frames, values), for the trace's hover template


@dataclass(frozen=True, eq=False)
class Track:
    clock: Array  # each frame's place on the axis that the race is run by
    updates: Indices
    marks: list[Mark]
    film: dict[str, Any] | None = None  # its frames on a network's diagram


def axis(title: str, span: ArrayLike | None = None, log: bool = False, **more: Any) -> dict[str, Any]:
    """A fixed span keeps a run that flies off from rescaling the picture."""
    made: dict[str, Any] = {
        "title": {"text": title, "standoff": 6, "font": {"size": 13}},
        "gridcolor": "@grid",
        "linecolor": "@ring",
    }
    made |= {"showline": True, "zeroline": False, "ticks": "outside", "ticklen": 3, "tickcolor": "@ring"}
    made |= {"type": "log" if log else "linear", "exponentformat": "SI", "minexponent": 4, "separatethousands": log}
    if span is not None:
        low, high = np.log10(span) if log else np.asarray(span, float)
        made["range"] = [float(low), float(high)]
        if log and (low < -3 or high > 9):
            made |= {"exponentformat": "power", "minexponent": 2}
        if log and high - low > 0.7:
            made["dtick"] = 1 + int(high - low) // 6
            if high - low < 2.6:  # with a format of their own, 2 and 5 are labelled as large as 1 and 10
                made |= {"dtick": "D2", "tickformat": ",~g"}
    return made | more


def _room_for_ticks(y: dict[str, Any]) -> int:
    """The left margin in pixels. It is fixed in advance, as the player works out from it what is in view."""
    if "range" not in y or y["type"] == "log":
        return 58
    low, high = y["range"]
    size, width = max(abs(low), abs(high), 1e-300), max(high / 2 - low / 2, 1e-300)
    digits = 1 + max(np.log10(size), 0) // 1 if 1e-4 < size < 1e5 else 5
    decimals = np.clip(np.ceil(0.5 - np.log10(width / (1.0 if 1e-4 < size < 1e5 else size))), 0, 9)
    return int(max(54, 32 + 7 * (digits + decimals + (low < 0) + (size >= 1e4))))


def layout(x: dict[str, Any], y: dict[str, Any], **more: Any) -> dict[str, Any]:
    """With `showlegend`, the legend is a row above the plot, where it covers nothing."""
    legend = {"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom", "bgcolor": "rgba(0,0,0,0)"}
    return {
        "xaxis": x,
        "yaxis": y,
        "margin": {"l": _room_for_ticks(y), "r": 8, "t": 30 if more.get("showlegend") else 6, "b": 42},
        "font": {"color": "@muted", "size": 13},
        "paper_bgcolor": "@paper",
        "plot_bgcolor": "@paper",
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "@paper", "font": {"color": "@ink"}, "align": "left"},
        "showlegend": False,
        "legend": legend | {"font": {"color": "@ink", "size": 13}},
        **more,
    }


def with_inner_legend(frame: dict[str, Any], side: Literal["left", "right"]) -> dict[str, Any]:
    """A row of legend in a top corner of the plot, where it takes no height from it."""
    place = {"x": 0.012 if side == "left" else 0.988, "xanchor": side, "y": 0.985, "yanchor": "top"}
    return frame | {"showlegend": True, "legend": frame["legend"] | place | {"bgcolor": "@veil"}}


def scatter(x: ArrayLike, y: ArrayLike, name: str = "", **more: Any) -> Trace:
    """Lines, unless only a `marker` is given. It is in the legend if it has a name."""
    mode = "markers" if "marker" in more and "line" not in more else "lines"
    points = {"x": np.asarray(x, float), "y": np.asarray(y, float)}
    return {"type": "scatter", "mode": mode, **points, "name": name, "showlegend": bool(name), **more}


def star(x: ArrayLike, y: ArrayLike, name: str, hover: str | Sequence[str]) -> Trace:
    marker = {"symbol": "star", "size": 17, "color": "@star", "line": {"color": "#1d2330", "width": 1.2}}
    return scatter(x, y, name, marker=marker, hovertext=hover, hoverinfo="text")


def start_marker(x: float, y: float, hover: str) -> Trace:
    marker = {"symbol": "circle", "size": 15, "color": "rgba(0,0,0,0)", "line": {"color": "@ink", "width": 2}}
    return scatter([x], [y], "Start", marker=marker, hovertext=hover, hoverinfo="text")


def floor_line(x: ArrayLike, height: float, name: str) -> Trace:
    """The level that a loss curve is heading for."""
    return scatter(x, [height] * 2, name, line={"color": "@ink", "width": 1.5, "dash": "dash"}, hoverinfo="name+y")


def padded(values: ArrayLike, share: float = 0.06) -> tuple[float, float]:
    """A span that holds these values with a little room."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    room = (share * high - share * low) or abs(high) * 0.1 or 1.0
    return max(low - room, -1.7e308), min(high + room, 1.7e308)


def across(span: Sequence[float], points: int) -> Array:
    """Evenly spaced points, also where the span's width is too large for a float."""
    return 2 * np.linspace(span[0] / 2, span[1] / 2, points)


def within_reach(values: Array, span: Sequence[float]) -> Array:
    """Values far outside the picture, brought near enough for a browser to draw lines towards them."""
    with np.errstate(over="ignore"):
        room = 1e3 * (span[1] - span[0])
        return np.clip(values, span[0] - room, span[1] + room)


def at_rest(mark: Mark) -> Trace:
    """The mark as a finished run leaves it."""
    points = mark.points[-1] if mark.kind == "shape" else mark.points
    hover = {} if mark.hover is None else {"customdata": mark.hover}
    return {**mark.trace, **dict(zip("xyz", points.T, strict=False)), **hover}


def figure(panel: Panel, tracks: Sequence[Track] = ()) -> dict[str, Any]:
    """A panel with its finished runs, in the light theme, ready for `plotly.graph_objects.Figure`."""
    runs = [at_rest(mark) for track in tracks for mark in track.marks if mark.panel == panel.id]
    return dict(themed({"data": [*panel.traces, *runs, *panel.above], "layout": panel.layout}))

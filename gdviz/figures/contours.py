"""Height over a plane: as contours, as a surface, and the paths across them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.figures.panel import Mark, Panel, Trace, axis, layout
from gdviz.figures.style import Style, plain

_LEVELS = 13
_BEYOND = 4.0


@dataclass(frozen=True)
class Frame:
    """The part of a plane that is in view."""

    low: tuple[float, float]
    high: tuple[float, float]
    equal: bool  # a unit is as long on both axes, so that paths cross contours at right angles

    @property
    def centre(self) -> Array:
        return np.add(self.low, self.high) / 2

    @property
    def half(self) -> Array:
        return np.subtract(self.high, self.low) / 2

    def grid(self, cells: int, beyond: bool = False) -> tuple[Array, Array, Array]:
        """Its x values, its y values, and all its points in the order [y, x].

        Equal scales stretch one axis to fill the panel. For that, the grid can thin out `beyond` the frame.
        """
        even = np.linspace(-1, 1, cells)
        stretched = 1.2 * even + (_BEYOND - 1.2) * even**7 if beyond and self.equal else even
        x, y = (self.centre + stretched[:, None] * self.half).T
        return x, y, np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)

    def axes(self, labels: tuple[str, str]) -> dict[str, Any]:
        x, y = (axis(plain(labels[i], 44), (self.low[i], self.high[i]), showgrid=False) for i in (0, 1))
        return layout(x, y | ({"scaleanchor": "x"} if self.equal else {}))


def contour_trace(
    x: Array,
    y: Array,
    heights: Array,
    what: str,
    narrow: bool = False,
    levels_from: Array | None = None,
    bowl: bool = True,
) -> Trace:
    """Levels crowd towards the bottom of a `bowl`, to show its floor. Hovering gives the true height."""
    low, high = height_span(heights if levels_from is None else levels_from, 0.0)
    # A valley narrower than a cell would break into beads, so there the lowest levels are left out.
    blur = 3e-4 if narrow else 0.0
    with np.errstate(all="ignore"):
        level = (heights - low) / (high - low)
        level = (np.maximum(level, 0) + blur) ** 0.35 - blur**0.35 if bowl else 0.25 + 0.65 * level
        shown = heights.astype(np.float32)
    return {
        "type": "contour",
        "x": x,
        "y": y,
        "z": np.where(np.isnan(level), np.nan, np.clip(level, -1.0, 2.0)).astype(np.float32),
        "customdata": shown,
        "contours": {"start": 1 / _LEVELS, "end": 1.0, "size": 1 / _LEVELS},
        "colorscale": [[0, "@floor"], [1, "@rim"]],
        "line": {"color": "@ring", "width": 0.7},
        "showscale": False,
        "hovertemplate": f"%{{x:.4g}}, %{{y:.4g}}<br>{what} %{{customdata:.4g}}<extra></extra>",
    }


def surface_panel(x: Array, y: Array, heights: Array, labels: tuple[str, ...], above: list[Trace]) -> Panel:
    low, high = height_span(heights)
    scene: dict[str, Any] = {"camera": {"eye": {"x": 0.8, "y": -1.65, "z": 1.7}, "center": {"x": 0, "y": 0, "z": -0.2}}}
    scene |= {"aspectmode": "manual", "aspectratio": {"x": 1, "y": 1, "z": 0.55}}
    for name, label, span in zip("xyz", labels, ([x[0], x[-1]], [y[0], y[-1]], [low, high]), strict=True):
        scene[f"{name}axis"] = {
            "title": {"text": plain(label, 44), "font": {"size": 12}},
            "range": list(map(float, span)),
            "nticks": 5,
        }
        scene[f"{name}axis"] |= {"gridcolor": "@ring", "showspikes": False, "zeroline": False, "tickfont": {"size": 11}}
    surface = {"type": "surface", "x": x, "y": y, "z": np.where(np.isfinite(heights), heights, np.nan), "opacity": 0.72}
    surface |= {"colorscale": [[0, "@low"], [1, "@high"]], "cmin": low, "cmax": high, "showscale": False}
    surface |= {"contours": {"z": {"show": True, "color": "@ring", "highlight": False}}, "hoverinfo": "x+y+z"}
    frame = layout({}, {}, scene=scene, margin={"l": 0, "r": 0, "t": 0, "b": 0})
    del frame["xaxis"], frame["yaxis"]
    return Panel("surface", "Surface", [surface], frame, "", above)


def height_span(heights: Array, room: float = 0.02) -> tuple[float, float]:
    known = heights[np.isfinite(heights)]
    low, high = (float(known.min()), float(np.quantile(known, 0.98))) if len(known) else (0.0, 1.0)
    return low - room * (high - low), high if high > low else low + max(1.0, abs(low))


def surface_star(place: Array, z: float) -> Trace:
    x, y = place.tolist()
    marker = {"symbol": "diamond", "size": 6, "color": "@star", "line": {"color": "@ink", "width": 1}}
    return {"type": "scatter3d", "mode": "markers", "x": [x], "y": [y], "z": [z], "marker": marker, "name": "Lowest"}


def path_trace(name: str, style: Style, hover: str = "") -> Trace:
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "line": {"color": style.colour, "width": 2.2},
        "marker": {"color": style.colour, "symbol": style.marker, "size": 6},
        "hovertemplate": f"<b>{name}</b>{hover}<extra></extra>",
    }


def path_mark(panel: str, frame: Frame, points: Array, trace: Trace, hover: Array | None = None) -> Mark:
    """Points far outside the frame are drawn nearer, in the same direction, where a browser can still reach them."""
    with np.errstate(all="ignore"):
        unit = np.nan_to_num((points - frame.centre) / frame.half, nan=1e9, posinf=1e200, neginf=-1e200)
    excess = np.abs(unit).max(axis=1, keepdims=True) / 1e3
    shown = np.where(excess <= 1, points, frame.centre + unit / np.maximum(excess, 1.0) * frame.half)
    return Mark(panel, "path", trace, shown, hovers_from=_hovers_from(np.clip(unit, -1e3, 1e3)), hover=hover)


def _hovers_from(points: Array) -> int | None:
    """Where a path first enters the cloud that it ends in. None if its end is still a journey."""
    ending = points[-len(points) // 4 :]
    away = np.linalg.norm(points - ending.mean(axis=0), axis=1)
    radius = away[-len(ending) :].max()
    if np.linalg.norm(np.diff(ending, axis=0), axis=1).sum() <= 8 * radius:
        return None
    return max(int(np.argmax(away <= radius)), 12)


def surface_mark(name: str, style: Style, frame: Frame, span: tuple[float, float], points: Array, z: Array) -> Mark:
    """A path on the surface, as far as it stays in the box."""
    with np.errstate(all="ignore"):
        inside = (np.abs(points - frame.centre) <= frame.half).all(axis=1) & (z <= span[1]) & (z >= span[0])
    trace = path_trace(name, style) | {"type": "scatter3d", "line": {"color": style.colour, "width": 5}}
    trace["marker"] = {"color": style.colour, "symbol": "circle", "size": 3}
    raised = np.minimum(z + 0.015 * (span[1] - span[0]), span[1])  # or the surface's flat facets would bury it
    return Mark("surface", "path", trace, np.where(inside[:, None], np.column_stack([points, raised]), np.nan))

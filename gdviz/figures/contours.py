"""Height over a plane as contours, and the paths across them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.figures.panel import Mark, Trace, axis, layout
from gdviz.figures.style import GROUND, Style, plain
from gdviz.lazy import lazy

_LEVELS = 13
_BEYOND = 4.0


@dataclass(frozen=True)
class Frame:
    """The part of a plane that is in view."""

    low: tuple[float, float]
    high: tuple[float, float]
    equal: bool  # a unit is as long on both axes, so that paths cross contours at right angles

    @lazy
    def centre(self) -> Array:
        return np.add(self.low, self.high) / 2

    @lazy
    def half(self) -> Array:
        return np.subtract(self.high, self.low) / 2

    @property
    def reach(self) -> Array:
        """Half of what may come into view: equal scales stretch the shorter side."""
        return np.full(2, self.half.max()) if self.equal else self.half

    def grid(self, cells: int, beyond: bool = False) -> tuple[Array, Array, Array]:
        """Its x values, its y values, and all its points in the order [y, x].

        A panel of any shape must be filled at equal scales. For that, the grid can thin out `beyond` the frame.
        """
        even = np.linspace(-1, 1, cells)
        stretched = 1.2 * even + (_BEYOND - 1.2) * even**7 if beyond and self.equal else even
        x, y = (self.centre + stretched[:, None] * self.reach).T
        return x, y, np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)

    def axes(self, labels: tuple[str, str]) -> dict[str, Any]:
        x, y = (axis(plain(labels[i], 44), (self.low[i], self.high[i]), showgrid=False) for i in (0, 1))
        return layout(x, y | ({"scaleanchor": "x"} if self.equal else {}))


def colour_levels(heights: Array, span: tuple[float, float], bowl: bool, blur: float = 0.0) -> Array:
    """Heights as places on the colour scale. They crowd towards the bottom of a `bowl`, to show its floor."""
    with np.errstate(all="ignore"):
        level = (heights - span[0]) / (span[1] - span[0])
        level = (np.maximum(level, 0) + blur) ** 0.4 - blur**0.4 if bowl else 0.1 + 0.85 * level
    return np.asarray(np.clip(level, -1.0, 2.0), np.float32)


def contour_trace(
    x: Array,
    y: Array,
    heights: Array,
    what: str,
    narrow: bool = False,
    levels_from: Array | None = None,
    bowl: bool = True,
) -> Trace:
    """Hovering gives the true height."""
    span = height_span(heights if levels_from is None else levels_from, 0.0)
    with np.errstate(over="ignore"):
        shown = heights.astype(np.float32)
    return {
        "type": "contour",
        "x": x,
        "y": y,
        # A valley narrower than a cell would break into beads, so there the lowest levels are left out.
        "z": colour_levels(heights, span, bowl, 3e-4 if narrow else 0.0),
        "customdata": shown,
        "contours": {"start": 1 / _LEVELS, "end": 1.0, "size": 1 / _LEVELS},
        "colorscale": GROUND,
        "line": {"color": "@contour", "width": 0.8},
        "showscale": False,
        "hovertemplate": f"%{{x:.4g}}, %{{y:.4g}}<br>{what} %{{customdata:.4g}}<extra></extra>",
    }


def height_span(heights: Array, room: float = 0.02) -> tuple[float, float]:
    known = heights[np.isfinite(heights)]
    low, high = (float(known.min()), float(np.quantile(known, 0.98))) if len(known) else (0.0, 1.0)
    return low - room * (high - low), high if high > low else low + max(1.0, abs(low))


def path_trace(name: str, style: Style, hover: str = "") -> Trace:
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "line": {"color": style.colour, "width": 2.6},
        "marker": {"color": style.colour, "symbol": style.marker, "size": 6},
        "hovertemplate": f"<b>{name}</b>{hover}<extra></extra>",
    }


def path_mark(panel: str, frame: Frame, points: Array, trace: Trace, hover: Array | None = None) -> Mark:
    """Points far outside the frame are drawn nearer, in the same direction, where a browser can still reach them."""
    with np.errstate(all="ignore"):
        unit = (points - frame.centre) / frame.half
    if np.abs(unit).max() <= 1e3:
        return Mark(panel, "path", trace, points, hovers_from=hovers_from(unit), hover=hover)
    unit = np.nan_to_num(unit, nan=1e9, posinf=1e200, neginf=-1e200)
    excess = np.abs(unit).max(axis=1, keepdims=True) / 1e3
    shown = np.where(excess <= 1, points, frame.centre + unit / np.maximum(excess, 1.0) * frame.half)
    return Mark(panel, "path", trace, shown, hovers_from=hovers_from(np.clip(unit, -1e3, 1e3)), hover=hover)


def hovers_from(points: Array) -> int | None:
    """Where a path first enters the cloud that it ends in. None if its end is still a journey."""
    ending = points[-len(points) // 4 :]
    away = np.linalg.norm(points - ending.mean(axis=0), axis=1)
    radius = away[-len(ending) :].max()
    if np.linalg.norm(np.diff(ending, axis=0), axis=1).sum() <= 8 * radius:
        return None
    return max(int(np.argmax(away <= radius)), 12)

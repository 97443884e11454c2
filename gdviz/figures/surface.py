"""Height over a plane as a surface in three dimensions, and the paths that lie on it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.figures.contours import colour_levels, height_span, hovers_from, path_trace
from gdviz.figures.panel import Mark, Panel, Trace, layout
from gdviz.figures.style import GROUND, THEMES, Style, plain
from gdviz.lazy import lazy

_RINGS = 12
_STARS = 30
_OUTLINE = "0 0 1px #000, 0 0 1px #000, 0 0 2px #000"


@dataclass(eq=False)
class Relief:
    """`heights[y, x]`, in a box that is tall enough for the `start`: its x, y and height."""

    x: Array
    y: Array
    heights: Array
    start: Array
    bowl: bool = True

    @lazy
    def span(self) -> tuple[float, float]:
        """Walls far above the start are cut off, or they would flatten the ground that the runs cross."""
        low, high = height_span(self.heights)
        above_start = low + 1.25 * (self.start[2] - low)
        return low, float(max(np.nanquantile(np.minimum(self.heights, high), 0.7), min(above_start, high)))

    def _raised(self, z: Array) -> Array:
        """Or the surface's flat facets would bury it."""
        low, high = self.span
        return np.minimum(z + 0.02 * (high - low), high)

    def _points(self, name: str, points: Array, marker: Trace) -> Trace:
        x, y, z = points.T
        looks = {"type": "scatter3d", "mode": "markers", "marker": marker, "name": name, "hoverinfo": "skip"}
        return looks | {"x": x, "y": y, "z": self._raised(z)}

    def _camera(self) -> dict[str, Any]:
        """From the corner that faces the start, so that the runs come down the far wall."""
        side = [1 if self.start[i] < line.mean() else -1 for i, line in enumerate((self.x, self.y))]
        return {"eye": {"x": 0.6 * side[0], "y": 1.35 * side[1], "z": 1.35}, "center": {"x": 0, "y": 0, "z": -0.17}}

    def panel(self, labels: tuple[str, ...], lowest: Array, note: str = "") -> Panel:
        """`lowest` has a row of x, y and height for each of the lowest points."""
        low, high = self.span
        scene: dict[str, Any] = {"camera": self._camera(), "aspectratio": {"x": 1.5, "y": 1.1, "z": 0.55}}
        for name, label, span in zip("xyz", labels, (self.x, self.y, np.array([low, high])), strict=True):
            looks = {"nticks": 4, "gridcolor": "@grid", "showspikes": False, "zeroline": False}
            title = {"text": plain(label, 44), "font": {"size": 13}}
            scene[f"{name}axis"] = looks | {"title": title, "range": span[[0, -1]].tolist()}
        rings = {"show": True, "start": low, "end": high, "size": (high - low) / _RINGS, "color": "#ffffff", "width": 1}
        surface = {
            "type": "surface",
            "x": self.x,
            "y": self.y,
            "z": np.where(np.isfinite(self.heights), self.heights, np.nan),
            "surfacecolor": np.nan_to_num(colour_levels(self.heights, (low, high), self.bowl)),
            "colorscale": GROUND,
            "cmin": 0.2,
            "cmax": 1.05,
            "opacity": 0.9,  # what lies behind a wall still shows
            "showscale": False,
            "lighting": {"ambient": 0.85, "diffuse": 0.3, "specular": 0.05},
            "contours": {"x": {"highlight": False}, "y": {"highlight": False}, "z": rings | {"highlight": False}},
            "hoverinfo": "x+y+z",
        }
        above = [self._points("Start", self.start[None], {"symbol": "circle", "size": 5, "color": "@ink"})]
        if len(lowest):  # a star is a label, which no wall can hide; the trace is there for the legend
            name = f'<span style="color:{THEMES["light"]["star"]};text-shadow:{_OUTLINE}">★</span> Lowest'
            above.append(self._points(name, lowest, {"symbol": "circle", "size": 5, "color": "rgba(0,0,0,0)"}))
            star = {"text": "★", "showarrow": False, "font": {"color": "@star", "size": 22, "shadow": _OUTLINE}}
            scene["annotations"] = [star | dict(zip("xyz", point, strict=True)) for point in lowest[:_STARS].tolist()]
        frame = layout({}, {}, scene=scene | {"aspectmode": "manual"}, margin={"l": 0, "r": 0, "t": 0, "b": 0})
        del frame["xaxis"], frame["yaxis"]
        return Panel("surface", "The surface", [surface], frame, note, above)

    def mark(self, name: str, style: Style, places: Array, z: Array) -> Mark:
        """A path on the surface, as far as it stays in the box."""
        points, (low, high) = np.column_stack([places, z]), self.span
        inside = ((points >= [self.x[0], self.y[0], low]) & (points <= [self.x[-1], self.y[-1], high])).all(axis=1)
        trace = path_trace(name, style) | {"type": "scatter3d", "line": {"color": style.colour, "width": 6}}
        trace["marker"] = {"color": style.colour, "symbol": "circle", "size": 3}
        points[:, 2] = self._raised(z)
        points[~inside] = np.nan
        return Mark(
            "surface",
            "path",
            trace,
            points,
            hovers_from=hovers_from(points[:, :2]) if np.isfinite(points[-1]).all() else None,
        )

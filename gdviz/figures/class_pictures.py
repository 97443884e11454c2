"""The data panel for several classes: probabilities along one input, regions over two, or else each row's own."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.engine.costs import softmax
from gdviz.figures.data_panel import Boundary, DataPicture, OneInput, PredictedAgainstActual
from gdviz.figures.panel import Panel, Trace, across, scatter
from gdviz.figures.style import class_look, plain
from gdviz.problems.table.softmax import SoftmaxProblem


class _Classes(DataPicture):
    problem: SoftmaxProblem

    def outputs(self, weights: Array, inputs: Array) -> Array:
        """Probabilities, as (sets of weights, classes, rows)."""
        with np.errstate(all="ignore"):
            return softmax(self.problem.model.predict(weights, self.design.transform(inputs)))

    def predicted(self, weights: Array, inputs: Array, target: Array) -> Array:
        """The probability given to each row's own class."""
        return self.outputs(weights, inputs)[:, target.astype(int), np.arange(len(target))]

    def symbols(self, target: Array) -> list[str]:
        return [class_look(int(k))["symbol"] for k in target]

    def _dots(self, places: Array, target: Array, name: str = "", open_: str = "") -> list[Trace]:
        """Only filled dots are listed in the legend, or it would cover the picture."""
        traces = []
        for k, label in enumerate(self.problem.classes):
            marker = class_look(k, open_) | {"size": 6 if len(target) < 400 else 4}
            x, y = places[target == k].T
            dots = scatter(x, y, f"{plain(label, 24)} {name}", marker=marker, hoverinfo="x+y+name")
            traces.append(dots | {"showlegend": not open_})
        return traces


class Probabilities(_Classes, OneInput):
    """A curve for each class. The rows stand in a line for each class, below the curves."""

    def __init__(self, problem: SoftmaxProblem) -> None:
        super().__init__(problem)
        self.title, self.labels = "Each class's probability", (self.labels[0], f"probability of each {self.dataset.y}")
        self.x, self.y_span = across(self.x_span, 50), (-0.3, 1.3)

    def places(self, inputs: Array, target: Array) -> Array:
        return np.column_stack([inputs[:, 0], -0.06 - 0.2 * target / (len(self.problem.classes) - 1)])

    def shapes(self, weights: Array) -> Array:
        curves = np.full((len(weights), len(self.problem.classes), len(self.x) + 1, 2), np.nan)
        curves[:, :, :-1, 0], curves[:, :, :-1, 1] = self.x, self.outputs(weights, self.x[:, None])
        return curves.reshape(len(weights), -1, 2)

    def residuals(self, weights: Array) -> None:
        return None

    def exact_fit(self) -> list[Trace]:
        curves = self.outputs(self.problem.reference[None], self.x[:, None])[0]
        return [
            scatter(self.x, y, line={"color": class_look(k)["color"], "width": 9}, opacity=0.35, hoverinfo="skip")
            for k, y in enumerate(curves)
        ]

    def panel(self) -> Panel:
        panel = super().panel()
        panel.layout["yaxis"]["tickvals"] = [0, 0.5, 1]
        return replace(panel, note=panel.note or "wide lines: the exact fit" * bool(self.problem.optimum))


class Regions(_Classes, Boundary):
    """The exact fit's regions are shaded, and each run draws the borders of its own."""

    title = "Data and each class's region"

    def __init__(self, problem: SoftmaxProblem) -> None:
        super().__init__(problem)
        self._points = 30 * len(problem.classes)

    def _scores(self, weights: Array, places: Array) -> Array:
        return self.problem.predict(weights, self.design.transform(places))

    def _curved_border(self, weights: Array, z: Array, pair: tuple[int, int]) -> Array:
        """Where two classes tie, as far as no third is ahead of them. NaN breaks the line."""
        line = self.level_line(z[pair[0]] - z[pair[1]])
        scores = self._scores(weights, line)
        lead = scores[pair[0]] - np.delete(scores, pair, axis=0).max(axis=0)
        cut = np.flatnonzero(lead[:-1] * lead[1:] < 0)
        corners = line[cut] + (line[cut + 1] - line[cut]) * (lead[cut] / (lead[cut] - lead[cut + 1]))[:, None]
        line = np.insert(np.where((lead >= 0)[:, None], line, np.nan), cut + 1, corners, axis=0)
        return np.vstack([line, [np.nan, np.nan]])

    def _straight_borders(self, weights: Array) -> Array:
        """For each pair of classes, the stretch of the line where they tie on which no third is ahead."""
        corner, size = np.array([self.x[0], self.y[0]]), np.array([np.ptp(self.x), np.ptp(self.y)])
        z = self.problem.model.predict(weights, self.design.transform(corner + size * [[0, 0], [1, 0], [0, 1]]))
        z[..., 1:] -= z[..., :1]  # each score as a + b·u + c·v, where u and v run from 0 to 1 across the picture
        edges = np.broadcast_to([[0, 1, 0], [1, -1, 0], [0, 0, 1], [1, 0, -1]], (len(z), 4, 3))
        borders = []
        for pair in combinations(range(z.shape[1]), 2):
            tie = z[:, pair[0]] - z[:, pair[1]]
            tie /= np.hypot(tie[:, 1:2], tie[:, 2:])
            point, way = -tie[:, :1] * tie[:, 1:], tie[:, :0:-1] * [-1, 1]
            # Each of these is positive on the stretch, and changes by `slope` for each step along the line.
            leads = np.concatenate([z[:, pair[:1]] - np.delete(z, pair, axis=1), edges], axis=1)
            slope = np.einsum("ijk,ik->ij", leads[..., 1:], way) + 0.0
            crossing = -(leads[..., 0] + np.einsum("ijk,ik->ij", leads[..., 1:], point)) / slope
            first, last = np.where(slope >= 0, crossing, -np.inf).max(1), np.where(slope < 0, crossing, np.inf).min(1)
            ends = np.where((first < last)[:, None], np.column_stack([first, last, np.full(len(z), np.nan)]), np.nan)
            borders.append(corner + size * (point[:, None] + ends[..., None] * way[:, None]))
        return np.concatenate(borders, axis=1)

    @np.errstate(all="ignore")
    def shapes(self, weights: Array) -> Array:
        if self.problem.model.inputs == 2:
            return self._straight_borders(weights)
        shapes = np.full((len(weights), self._points, 2), np.nan)
        for shape, w in zip(shapes, weights, strict=True):
            z = self.problem.predict(w, self.grid)
            second, first = np.argsort(z, axis=0)[-2:]
            rivals = np.zeros((len(z), len(z)), bool)
            rivals[first, second] = rivals[second, first] = True
            line = np.vstack(
                [self._curved_border(w, z, pair) for pair in combinations(range(len(z)), 2) if rivals[pair]]
            )
            drawn = ~np.isnan(line[:, 0])
            before, after = np.roll(drawn, 1), np.roll(drawn, -1)
            ends = np.flatnonzero((drawn != before) | (drawn & ~after))[: len(shape)]  # of each piece, and its break
            between = np.flatnonzero(drawn & before & after)
            spread = np.linspace(0, len(between) - 1, min(len(between), len(shape) - len(ends))).astype(int)
            kept = np.union1d(ends, between[spread])
            shape[: len(kept)] = line[kept]
        return shapes

    def backdrop(self) -> list[Trace]:
        from contourpy import contour_generator

        x, y = (across(span, 120) for span in (self.x_span, self.y_span))
        z = self._scores(self.problem.reference, np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2))
        regions = []
        for k in range(len(z)):
            lead = (z[k] - np.delete(z, k, axis=0).max(axis=0)).reshape(len(y), len(x))
            look: Trace = {"fill": "toself", "fillcolor": class_look(k)["color"], "opacity": 0.16, "line": {"width": 0}}
            pieces, offsets, *_ = contour_generator(x, y, lead, fill_type="OuterOffset").filled(0.0, np.inf)
            for points, starts in zip(pieces, offsets, strict=True):
                # Each hole is entered from the outline's first point and left by the same way, so it stays empty.
                outline = np.insert(np.asarray(points), np.asarray(starts)[1:], np.asarray(points)[0], axis=0)
                regions.append(scatter(*outline.T, hoverinfo="skip", **look))
        return [*regions, *super().backdrop()]

    def exact_fit(self) -> list[Trace]:
        return []

    def panel(self) -> Panel:
        panel, problem = super().panel(), self.problem
        shaded = (
            "one fit with no mistakes"
            if problem.separable
            else "the best found"
            if problem.blurred
            else "the exact fit"
        )
        return replace(panel, note="; ".join(filter(None, [f"shaded: {shaded}", panel.note])))


class OwnClass(_Classes, PredictedAgainstActual):
    title = "How sure of the right class"

    def __init__(self, problem: SoftmaxProblem) -> None:
        super().__init__(problem)
        self.x_span, self.y_span = (-0.5, len(problem.classes) - 0.5), (-0.05, 1.3)
        self.labels = self.labels[0], "probability given to it"

    def _dots(self, places: Array, target: Array, name: str = "", open_: str = "") -> list[Trace]:
        return DataPicture._dots(self, places, target, name, open_)

    def residuals(self, weights: Array) -> Array:
        sticks = super().residuals(weights)
        sticks[:, ::3, 1] = 1.0
        return sticks

    def guide(self) -> tuple[tuple[float, float], str]:
        return (0.5, 0.5), "Right if above"


def class_picture(problem: SoftmaxProblem) -> DataPicture:
    inputs = len(problem.design.dataset.names)
    return Probabilities(problem) if inputs == 1 else Regions(problem) if inputs == 2 else OwnClass(problem)

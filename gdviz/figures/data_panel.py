"""The data, with what a set of weights makes of it: a line or curve, a boundary, or predicted against actual."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Literal

import numpy as np

from gdviz.engine.compiling import Array, Indices
from gdviz.engine.costs import probability
from gdviz.figures.panel import Panel, Trace, across, axis, layout, padded, scatter, with_inner_legend, within_reach
from gdviz.figures.style import Style, plain
from gdviz.problems.table.problem import TableProblem

_MOVING_ROWS = 120


class DataPicture(ABC):
    title = "Data and fitted lines"
    heavy = True  # its shapes are too large to send for every frame
    x_span: tuple[float, float]
    y_span: tuple[float, float]
    labels: tuple[str, str]

    def __init__(self, problem: TableProblem) -> None:
        self.problem, self.design, self.dataset = problem, problem.design, problem.design.dataset
        self.classifies = problem.objective.cost.classifies
        self.inputs, self.target = self.rows(problem.shown_rows)
        self.few = slice(None, None, -(-len(self.target) // _MOVING_ROWS))

    def rows(self, training_rows: Indices) -> tuple[Array, Array]:
        chosen = self.design.rows[training_rows]
        return self.dataset.inputs[chosen], self.dataset.target[chosen]

    def outputs(self, weights: Array, inputs: Array) -> Array:
        """What each set of weights predicts for rows in the data's own units. For classes it runs from 0 to 1."""
        with np.errstate(all="ignore"):
            z = self.design.in_target_units(self.problem.model.predict(weights, self.design.transform(inputs)))
            if not self.classifies:
                return z
            return probability(z) if self.problem.objective.cost.log_odds else np.clip((z + 1) / 2, 0, 1)

    def predicted(self, weights: Array, inputs: Array, target: Array) -> Array:
        """The one number that is drawn for each of these rows."""
        return self.outputs(weights, inputs)

    def symbols(self, target: Array) -> list[str]:
        return ["triangle-up" if value else "circle" for value in target]

    @abstractmethod
    def places(self, inputs: Array, target: Array) -> Array | None:
        """Where these rows are drawn, if they stand still."""

    @abstractmethod
    def shapes(self, weights: Array) -> Array:
        """(sets of weights, points, 2)."""

    def residuals(self, weights: Array) -> Array | None:
        return None

    def trace(self, name: str, style: Style) -> Trace:
        line = {"color": style.colour, "width": 2.6, "dash": style.dash}
        return {
            "type": "scatter",
            "mode": "lines",
            "name": name,
            "line": line,
            "hoverinfo": "name",
            "showlegend": False,
        }

    def _dots(self, places: Array, target: Array, name: str = "", open_: str = "") -> list[Trace]:
        colour = "@dots" if open_ or self.design.held_out is None else "@ink"  # to stand out among the held-out rows
        marker = {"color": colour, "size": 6 if len(target) < 400 else 4, "opacity": 0.8, "symbol": f"circle{open_}"}
        return [scatter(places[:, 0], places[:, 1], name, marker=marker, hoverinfo="x+y")]

    def backdrop(self) -> list[Trace]:
        places = self.places(self.inputs, self.target)
        assert places is not None
        traces = self._dots(places, self.target)
        if self.design.held_out is not None:
            held = np.flatnonzero(self.design.held_out)
            held = held[:: -(-len(held) // 400)]
            places = self.places(self.dataset.inputs[held], self.dataset.target[held])
            assert places is not None
            traces += self._dots(places, self.dataset.target[held], "held out", "-open")
        return [*traces, *self.exact_fit()] if self.problem.optimum and not self.problem.blurred else traces

    def exact_fit(self) -> list[Trace]:
        assert self.problem.optimum
        x, y = self.shapes(self.problem.optimum.weights[None])[0].T
        return [scatter(x, y, "Exact fit", line={"color": "@ink", "width": 9}, opacity=0.22, hoverinfo="name")]

    def panel(self) -> Panel:
        shown, rows = len(self.target), self.problem.rows
        x, y = axis(plain(self.labels[0], 44), self.x_span), axis(plain(self.labels[1], 44), self.y_span)
        note = f"a sample of {shown:,} of {rows:,} rows" if shown < rows else ""
        return Panel("data", self.title, self.backdrop(), with_inner_legend(layout(x, y), self.free_side), note)

    @property
    def free_side(self) -> Literal["left", "right"]:
        """The top corner that has fewer rows in it."""
        places = self.places(self.inputs, self.target)
        if places is None:
            return "left"
        high = places[places[:, 1] > self.y_span[0] / 2 + self.y_span[1] / 2, 0]
        return "left" if 2 * np.sum(high > self.x_span[0] / 2 + self.x_span[1] / 2) >= len(high) else "right"

    def input_label(self, j: int) -> str:
        name = self.dataset.names[j]
        if self.dataset.indicator[j] or (feature := self.dataset.describe(name)).kind != "date":
            return name
        return f"{name} (days since {feature.lowest_text})"

    @property
    def output_label(self) -> str:
        if not (self.classifies and self.dataset.classes):
            return self.dataset.y
        what = "probability" if self.problem.objective.cost.log_odds else "margin (0 to 1)"
        return f"{what} of {self.dataset.y}={self.dataset.classes[1]}"


class OneInput(DataPicture):
    def __init__(self, problem: TableProblem) -> None:
        super().__init__(problem)
        # With no intercept the origin is in view, unless the rows would then be too small to see.
        near = not self.dataset.intercept and np.abs(self.inputs).max() < 4 * np.ptp(self.inputs)
        x, y = (np.append(values, [0.0] * int(near)) for values in (self.inputs, self.target))
        self.x_span = padded(x, 0.04)
        self.y_span = (-0.08, 1.3) if self.classifies else padded(y, 0.16)
        self.labels = self.input_label(0), self.output_label
        self.heavy = self.classifies or problem.model.parameters > 2
        self.x = across(self.x_span, 70 if self.heavy else 2)
        if self.heavy:
            self.title = "Data and fitted curves"

    def places(self, inputs: Array, target: Array) -> Array:
        return np.column_stack([inputs[:, 0], target])

    def shapes(self, weights: Array) -> Array:
        y = self.outputs(weights, self.x[:, None])
        if not self.heavy:  # a wild line is made less steep, but still crosses the picture where it really does
            middle, room = (self.y_span[0] + self.y_span[1]) / 2, 500 * (self.y_span[1] - self.y_span[0])
            y = middle + (y - middle) / np.maximum(np.abs(y - middle).max(axis=1, keepdims=True) / room, 1.0)
        y = within_reach(y, self.y_span)
        return np.stack([np.broadcast_to(self.x, y.shape), y], axis=-1)

    def residuals(self, weights: Array) -> Array | None:
        x, y = self.inputs[self.few], self.target[self.few]
        sticks = np.full((len(weights), len(y), 3, 2), np.nan)
        sticks[:, :, :2, 0], sticks[:, :, 0, 1] = x, y
        sticks[:, :, 1, 1] = within_reach(self.outputs(weights, x), self.y_span)
        return sticks.reshape(len(weights), -1, 2)


class Boundary(DataPicture):
    title = "Data and decision boundaries"
    _CELLS, _POINTS = 40, 110

    def __init__(self, problem: TableProblem) -> None:
        super().__init__(problem)
        self.x_span = padded(self.inputs[:, 0])
        self.y_span = padded(self.inputs[:, 1])[0], padded(self.inputs[:, 1], 0.3)[1]  # with room for the legend
        self.labels = self.input_label(0), self.input_label(1)
        self.heavy = problem.model.parameters > 3
        # A straight boundary is found exactly from the four corners.
        self.x, self.y = (across(span, self._CELLS if self.heavy else 2) for span in (self.x_span, self.y_span))
        self._mesh = np.meshgrid(self.x, self.y)
        self.grid = self.design.transform(np.stack(self._mesh, axis=-1).reshape(-1, 2))

    def places(self, inputs: Array, target: Array) -> Array:
        return inputs

    def _dots(self, places: Array, target: Array, name: str = "", open_: str = "") -> list[Trace]:
        assert self.dataset.classes
        looks = ({"color": "@dots", "symbol": f"circle{open_}"}, {"color": "@ink", "symbol": f"triangle-up{open_}"})
        classes = places[target == 0].T, places[target == 1].T
        return [
            scatter(
                x,
                y,
                f"{plain(label, 24)} {name}",
                marker=look | {"size": 6 if len(target) < 400 else 4},
                hoverinfo="x+y",
            )
            for (x, y), label, look in zip(classes, self.dataset.classes, looks, strict=True)
        ]

    def level_line(self, z: Array) -> Array:
        """Where z, given on the grid, is 0. NaN breaks the line."""
        from contourpy import FillType, LineType, SerialContourGenerator, ZInterp

        # A dial draws thousands of these, and `contour_generator` spends most of its time checking its arguments.
        heights = z.reshape(len(self.y), len(self.x))
        generator = SerialContourGenerator(
            self._mesh[0],
            self._mesh[1],
            heights,
            ~np.isfinite(heights),
            corner_mask=True,
            line_type=LineType.ChunkCombinedNan,
            fill_type=FillType.OuterOffset,
            quad_as_tri=False,
            z_interp=ZInterp.Linear,
        )
        line = generator.lines(0.0)[0][0]
        return np.zeros((0, 2)) if line is None else np.asarray(line, float)

    def shapes(self, weights: Array) -> Array:
        shapes = np.full((len(weights), self._POINTS if self.heavy else 2, 2), np.nan)
        for shape, w in zip(shapes, weights, strict=True):
            if len(line := self.level_line(z := self.problem.predict(w, self.grid))):
                breaks = np.flatnonzero(np.isnan(line[:, 0]))[: len(shape) // 2]
                kept = np.union1d(np.linspace(0, len(line) - 1, len(shape) - len(breaks)).astype(int), breaks)
                shape[: len(kept)] = line[kept]
            elif not self.heavy:
                shape[:] = self._nearest_on_line(z)
        return shapes

    @np.errstate(all="ignore")
    def _nearest_on_line(self, z: Array) -> Array:
        """Where a straight boundary passes outside the picture, from z at its corners. The player points to there."""
        slope = np.array([z[1] - z[0], z[2] - z[0]])
        length = np.hypot(*slope)
        shares = 0.5 - np.clip(z.mean() / length, -1e3, 1e3) * slope / length
        return np.asarray([self.x[0], self.y[0]] + shares * [np.ptp(self.x), np.ptp(self.y)])


class PredictedAgainstActual(DataPicture):
    title = "Predicted against actual"

    def __init__(self, problem: TableProblem) -> None:
        super().__init__(problem)
        self.x_span = self.y_span = (-0.25, 1.25) if self.classifies else padded(self.target, 0.12)
        self.labels = (
            f"actual {self.dataset.y}",
            self.output_label if self.classifies else f"predicted {self.dataset.y}",
        )
        self.x = self.target
        if self.classifies:  # spread out sideways, or each class would be one thin column
            self.x = self.target + np.random.default_rng(0).uniform(-0.18, 0.18, len(self.target))
            self.y_span = (-0.05, 1.15)

    def places(self, inputs: Array, target: Array) -> None:
        return None

    def shapes(self, weights: Array) -> Array:
        y = within_reach(self.predicted(weights, self.inputs[self.few], self.target[self.few]), self.y_span)
        return np.stack([np.broadcast_to(self.x[self.few], y.shape), y], axis=-1)

    def residuals(self, weights: Array) -> Array:
        sticks = np.repeat(self.shapes(weights)[:, :, None], 3, axis=2)
        sticks[:, :, 0, 1], sticks[:, :, 2] = self.target[self.few], np.nan
        return sticks.reshape(len(weights), -1, 2)

    def trace(self, name: str, style: Style) -> Trace:
        marker = {"color": style.colour, "symbol": style.marker, "size": 5}
        return {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "marker": marker,
            "opacity": 0.7,
            "showlegend": False,
        }

    def guide(self) -> tuple[tuple[float, float], str]:
        return ((0.5, 0.5), "Threshold") if self.classifies else (self.y_span, "Perfect prediction")

    def backdrop(self) -> list[Trace]:
        y, name = self.guide()
        line = {"color": "@muted", "width": 1.5, "dash": "dash"}
        traces = [scatter(self.x_span, y, name, line=line, hoverinfo="skip")]
        if self.problem.optimum:
            exact = self.predicted(self.problem.optimum.weights[None], self.inputs, self.target)[0]
            traces += self._dots(np.column_stack([self.x, exact]), self.target, "Exact fit", "-open")
        return traces

    def panel(self) -> Panel:
        moving, panel = len(self.target[self.few]), super().panel()
        if self.classifies and (classes := self.dataset.classes):
            panel.layout["xaxis"] |= {
                "tickvals": list(range(len(classes))),
                "ticktext": [plain(c, 12) for c in classes],
            }
            panel.layout["yaxis"]["tickvals"] = [0, 0.5, 1]
        if moving == self.problem.rows:
            return panel
        return replace(panel, note=f"runs drawn for {moving} of {self.problem.rows:,} rows")


def data_picture(problem: TableProblem) -> DataPicture:
    inputs = len(problem.design.dataset.names)
    if inputs == 1:
        return OneInput(problem)
    return Boundary(problem) if inputs == 2 and problem.objective.cost.classifies else PredictedAgainstActual(problem)

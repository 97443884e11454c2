"""A network, drawn: its weights as lines, what each unit makes of the inputs, and each layer's gradient size.

A diagram is what stands still. A film is one run's frames on it, in whole numbers from −127 to 127 that the browser
turns into colours and widths.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdviz.engine.compiling import Array, Indices
from gdviz.engine.costs import probability
from gdviz.engine.history import History
from gdviz.engine.models import Network
from gdviz.figures.panel import Panel, across, padded
from gdviz.problems.table.layers import dead_units, gradient_sizes
from gdviz.problems.table.problem import TableProblem
from gdviz.text import count, listed, number

_MOST_INPUTS = 24
_MOST_DOTS = 250
_MANY_UNITS = 40  # more are drawn so small that coarse pictures do
_FEWEST_FRAMES, _MOST_FRAMES = 8, 90
# Cells along each side of a unit's picture, and of the prediction's.
_AT_REST, _PLAYING, _ON_THE_DIAL = (40, 110), (16, 48), (9, 24)
_FILM_BYTES = 1_000_000  # for all the runs on screen
_FILM_WORK = 200_000_000  # rows × weights × frames, likewise: about a tenth of a second
_DIAL_BYTES = 10_000  # for each run at each rate of the dial
_HALF_STRENGTH = 1.2  # a weight of this size is drawn half as strong as any can be


def _levels(values: Array) -> NDArray[np.int8]:
    return np.round(127 * np.clip(np.nan_to_num(values), -1, 1)).astype(np.int8).ravel()


def _within(values: Array, span: tuple[float, float]) -> Array:
    """From −1 at one end of the span to 1 at the other."""
    return (values - (span[0] / 2 + span[1] / 2)) / (span[1] / 2 - span[0] / 2)


def _evenly_played(clock: Array, most: int) -> Indices:
    """At most so many frames, with the last, at about even intervals of the playback, whose time is logarithmic."""
    time = np.log1p(clock / clock[min(1, len(clock) - 1)].clip(1e-300))
    return np.unique(np.searchsorted(time, np.linspace(time[-1], 0, most)))


class Diagram:
    def __init__(self, problem: TableProblem) -> None:
        assert isinstance(problem.model, Network)
        self.problem, self.model, self.design = problem, problem.model, problem.design
        self.dataset, self.classifies = problem.design.dataset, problem.objective.cost.classifies
        self.inputs = min(self.model.inputs, _MOST_INPUTS)
        self.rows = self.design.rows[problem.shown_rows]
        columns = self.dataset.inputs[self.rows].T
        self.spans = [padded(column) for column in columns] if len(columns) <= 2 else []  # of the pictures' sides
        self.target_span = (0.0, 1.0) if self.classifies else padded(self.dataset.target[self.rows])
        self._grids = {cells: self._grid(cells) for cells in (*_AT_REST, *_PLAYING, *_ON_THE_DIAL)}

    def _grid(self, cells: int) -> Array:
        """The cells' centres in reading order, as the model's inputs."""
        if not self.spans:
            return np.empty((0, self.model.inputs))
        x, *y = (across(span, 2 * cells + 1)[1::2] for span in self.spans)
        places = np.stack(np.meshgrid(x, *(side[::-1] for side in y)), axis=-1)
        return self.design.transform(places.reshape(-1, len(self.spans)))

    def panel(self) -> Panel:
        model, dataset, rows = self.model, self.dataset, self.rows[:: -(-len(self.rows) // _MOST_DOTS)]
        places = [_within(column, span) for column, span in zip(dataset.inputs[rows].T, self.spans, strict=False)]
        fed = self._grids[_PLAYING[0]].T[: self.inputs]
        ends = dataset.classes if self.classifies and dataset.classes else [number(end, 2) for end in self.target_span]
        spec = {
            "layers": [self.inputs, *model.hidden, 1],
            "inputs": self.design.names[: self.inputs],
            "output": dataset.y,
            "ends": list(ends),
            "dimensions": len(self.spans),
            "inputPictures": _levels(np.array([_within(row, padded(row, 0)) for row in fed if len(row)])),
            "dots": np.column_stack([*places, _within(dataset.target[rows], self.target_span)]).astype(np.float32),
        }
        notes = [model.activation.name]
        notes += [f"the first {self.inputs} of {model.inputs} inputs"] * (self.inputs < model.inputs)
        notes += [f"from a sample of {self.problem.surface.sampled:,} rows"] if self.problem.surface.sampled else []
        layers = listed([str(units) for units in model.hidden])
        facts = f"{count(model.inputs, 'input')}, then {layers} hidden units, then {dataset.y}."
        return Panel("network", "Network", [], {}, "; ".join(notes), facts=facts, diagram=spec)

    @np.errstate(all="ignore")
    def told(self, weights: Array) -> str:
        sizes = gradient_sizes(self.problem.objective, weights, self.problem.surface.sample)
        return f"from the first layer to the output, its gradient sizes end at {listed([number(s, 2) for s in sizes])}."

    def _units(self, weights: Array, cells: int) -> Array:
        """A bounded activation fills its whole range of colour. A ReLU is blank where it is off."""
        a, activation = np.vstack(self.model.forwards(weights, self._grids[cells])[1:-1]), self.model.activation
        if activation.bounded:
            return _within(a, (activation.output(-np.inf), activation.output(np.inf)))
        return np.asarray(a / a.max(axis=1, keepdims=True, initial=0.0))

    def _prediction(self, weights: Array, cells: int) -> Array:
        z = self.problem.predict(weights, self._grids[cells])
        if not self.classifies:
            return _within(z, self.target_span)
        return 2 * probability(z) - 1 if self.problem.objective.cost.log_odds else z

    def _frame(self, weights: Array, cells: tuple[int, int]) -> dict[str, Any]:
        first, *others = (layer[:, 1:] for layer in self.model.layers(weights))
        lines = np.concatenate([layer.ravel() for layer in (first[:, : self.inputs], *others)])
        return {
            "lines": _levels(lines / (np.abs(lines) + _HALF_STRENGTH)),
            "units": _levels(self._units(weights, cells[0])),
            "prediction": _levels(self._prediction(weights, cells[1])),
            "dead": np.flatnonzero(dead_units(self.model, weights, self.problem.surface.sample[:, :-1])).tolist(),
        }

    @np.errstate(all="ignore")
    def film(self, history: History, clock: Array, runs: int, dial_frames: int | None = None) -> dict[str, Any]:
        """For one of so many runs on screen or, coarser and with at most `dial_frames`, for a rate of the dial."""
        model, sample = self.model, self.problem.surface.sample
        cells = _ON_THE_DIAL if dial_frames or sum(model.hidden) > _MANY_UNITS else _PLAYING
        size = model.parameters + sum(model.hidden) * len(self._grids[cells[0]]) + len(self._grids[cells[1]])
        if dial_frames:
            most = min(dial_frames, max(_DIAL_BYTES // size, 2))
        else:
            affordable = min(_FILM_BYTES // size, _FILM_WORK // (len(sample) * model.parameters)) // runs
            most = min(max(affordable, _FEWEST_FRAMES), _MOST_FRAMES)
        chosen = _evenly_played(clock, most)
        weights, sharpness = history.weights[chosen], [cells] * (len(chosen) - 1) + [cells if dial_frames else _AT_REST]
        gradients = np.array([gradient_sizes(self.problem.objective, w, sample) for w in weights])
        frames = [
            self._frame(w, sides) | {"bars": bars, "sizes": [number(size, 2) for size in row]}
            for w, sides, row, bars in zip(weights, sharpness, gradients, _bars(gradients), strict=True)
        ]
        return {"at": chosen.astype(np.float32), "frames": frames}


def _bars(sizes: Array) -> list[list[float]]:
    """Heights from 0 to 1, on a log scale of three to eight decades that holds for the whole film."""
    logs = np.log10(sizes)
    known = logs[np.isfinite(logs)] if np.isfinite(logs).any() else np.zeros(1)
    top = known.max()
    bottom = np.clip(known.min() - 0.5, top - 8, top - 3)
    heights: list[list[float]] = np.nan_to_num((logs - bottom) / (top - bottom)).clip(0, 1).round(3).tolist()
    return heights

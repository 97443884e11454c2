"""All that a right loop is free to choose. What the student stated is given; for the rest, every usual choice is tried.

Each choice has a rarity, and the search tries the loops with the least total first.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from gdviz.checking.loop import Loop, Order, Space
from gdviz.checking.path import Path
from gdviz.checking.slips import right
from gdviz.engine.compiling import Array, Indices
from gdviz.engine.optimizers import OPTIMIZERS
from gdviz.experiment.compare import Comparison
from gdviz.lazy import lazy
from gdviz.tables.design import make_design
from gdviz.text import count

FROM_ZERO = "every weight starts at 0"
_USUAL_BATCHES = (32, 16, 10, 8, 4, 20, 5, 64)
_OWN_UNITS = "the weights are printed in the data's own units"
_RARER_BATCHES = (2, 25, 50, 100, 128, 256)
_STRIDES = ((2, 3, 4, 5, 10, 20), (6, 7, 8, 15, 25, 30, 40, 50, 100), (200, 250, 500, 1000))
# How each scaling is told, its rarity, whether it counts as standardizing, and a column's centre and spread under it.
_SCALINGS: tuple[tuple[str, int, bool, Callable[[Array], tuple[Array | float, Array | float]]], ...] = (
    ("standardized", 0, True, lambda v: (v.mean(0), v.std(0))),
    ("standardized with n − 1, as pandas does it", 1, True, lambda v: (v.mean(0), v.std(0, ddof=1))),
    ("scaled to run from 0 to 1", 1, False, lambda v: (v.min(0), np.ptp(v, axis=0))),
    ("divided by the largest value", 2, False, lambda v: (0.0, np.abs(v).max(0))),
    ("centred and divided by the range", 2, False, lambda v: (v.mean(0), np.ptp(v, axis=0))),
    ("centred", 2, False, lambda v: (v.mean(0), 1.0)),
)


@dataclass(frozen=True, eq=False)
class Readout:
    """What a loop prints: `matrix` times its weights, or else a multiple of its cost."""

    words: tuple[str, ...] = ()
    matrix: Array | None = None
    factor: float = 1.0
    power: float = 1.0
    tally: int = 0  # which of the loop's tallies, if it keeps them

    def read(self, reports: Array) -> Array:
        if self.matrix is not None:
            return reports @ self.matrix.T
        return (self.factor * reports[..., self.tally, None]) ** self.power

    def weights_for(self, printed: Array) -> Array:
        """A weight that is not printed is taken as 0."""
        return printed @ self._inverse.T

    @lazy
    def _inverse(self) -> Array:
        return np.linalg.pinv(np.asarray(self.matrix))


@dataclass(frozen=True)
class Timing:
    """When a loop prints: first after `first` updates, and then `unit` updates for each of the path's counts."""

    first: int
    unit: int
    early: bool = False  # the start is followed by update 1, as with `if i % k == 0` after the update

    def times(self, counts: Indices) -> Indices:
        times = self.first + self.unit * counts
        return np.maximum(times - self.unit + 1, 0) if self.early else times


@dataclass(frozen=True, eq=False)
class Family:
    """A loop with all the ways in which it might have been printed. One run serves them all."""

    loop: Loop
    readouts: tuple[Readout, ...]
    timings: tuple[Timing, ...]
    from_first_row: bool
    words: tuple[str, ...]


class Conventions:
    def __init__(self, race: Comparison, stated: set[str], path: Path) -> None:
        self.race, self.stated, self.path, self.settings = race, stated, path, race.settings
        self.objective, self.rows = race.problem.objective, race.problem.rows
        self.weights = self.objective.model.parameters
        self._timings, self._readouts, self.families = cache(self._group), cache(self._columns), cache(self._listed)

    def _listed(self, rarity: int) -> list[Family]:
        """The right loops of just this rarity, the likelier first."""
        found = []
        for loop, own, words in self._loops(rarity):
            for start, skips, readouts, more, assumed in self._starts(loop, rarity - own):
                from_first_row = start is not None and not assumed
                for tallies in (False, True)[: 1 + (self.path.of_costs and loop.plan.stochastic)]:
                    for timings, rarer in self._timings(loop.batches, from_first_row)[: 1 if skips else None]:
                        if own + more + rarer + tallies == rarity:
                            plan = loop.plan if start is None else replace(loop.plan, start=tuple(start.tolist()))
                            begun = replace(loop, plan=plan, skips=skips, tallies=tallies)
                            shown = self._tallies(begun) if tallies else readouts
                            found.append(Family(begun, shown, timings, from_first_row, (*words, *assumed)))
        return found

    def _loops(self, rarest: int) -> Iterator[tuple[Loop, int, tuple[str, ...]]]:
        plan = self.race.methods[0].plan
        others = () if "optimizer" in self.stated else (OPTIMIZERS["momentum"], OPTIMIZERS["adam"])
        for optimizer in (plan.optimizer, *others):
            named = (f"the optimizer is {optimizer.label}",) * (optimizer is not plan.optimizer)
            for size, order, rarity, words in self._batchings():
                room = min(rarest, 3) - rarity - 2 * len(named)
                if room >= 0:
                    its = replace(
                        plan, batch_size=size, optimizer=optimizer, tuning=self.settings.tuning_for(optimizer)
                    )
                    for space in (space for space in self._spaces if space.rarity <= room):
                        total = rarity + space.rarity + 2 * len(named)
                        yield Loop(self.objective, space, its, right, order), total, (*words, *named, *space.words)

    def _batchings(self) -> Iterator[tuple[int, Order, int, tuple[str, ...]]]:
        settings, rows, sized = self.settings, self.rows, "batch_size" in self.stated
        methods = settings.method if "method" in self.stated or not sized else ("minibatch",)
        sizes = {size: 0 for size, name in ((rows, "batch"), (1, "sgd")) if name in methods}
        if "minibatch" in methods and sized:
            sizes[self.race.batch_size] = 0
        elif "minibatch" in methods:
            for rarity, some in ((1, (*_USUAL_BATCHES, self.race.batch_size)), (2, _RARER_BATCHES), (3, range(3, 41))):
                sizes |= {
                    size: rarity - (len(methods) == rarity == 1) for size in some if size < rows and size not in sizes
                }
        for size, rarity in (sizes or {rows: 0}).items():
            each = {1: "one row (SGD)", rows: "all the rows (batch descent)"}.get(size, count(size, "row"))
            words = (f"each update uses {each}",) * (len(sizes) > 1)
            if size == rows:
                yield size, "file", rarity, words
                continue
            shuffle = settings.shuffle if "shuffle" in self.stated else None
            if not shuffle:
                yield size, "file", rarity, words
                if rows % size:
                    yield size, "whole batches", rarity + 1, words
            if shuffle is not False:
                yield size, "seeded", rarity + 3 * (shuffle is None), words

    @lazy
    def _spaces(self) -> list[Space]:
        settings, dataset = self.settings, self.race.dataset
        raw, standard = (
            make_design(dataset, settings.degree, scaled, False, settings.holdout, settings.seed, settings.interactions)
            for scaled in (False, True)
        )
        x, y, ones = raw.table[:, :-1], raw.table[:, -1], np.full((self.rows, 1), float(settings.intercept))
        given = settings.standardize if "standardize" in self.stated else None
        spaces = [] if given else [Space(np.hstack([ones, x]), y, ("the inputs are not scaled",) * (given is None))]
        if given is not False:
            words = ("the inputs are standardized",) * (given is None)
            spaces.append(Space(np.hstack([ones, standard.table[:, :-1]]), y, words, 0, standard.to_own_units))
        for name, rarity, standardizes, moments in _SCALINGS:
            if given is None or (given and standardizes):
                (centre, spread), (middle, width) = moments(x), moments(y)
                scaled = np.hstack([ones, (x - centre) / np.where(spread, spread, 1.0)])
                if not any(np.allclose(scaled[:50], space.x[:50], 1e-9, 1e-12) for space in spaces):
                    spaces.append(Space(scaled, y, (f"the inputs are {name}",), rarity))
                if width and not self.objective.cost.classifies:
                    words = (f"the inputs and the target are {name}",)
                    spaces.append(Space(scaled, (y - middle) / width, words, min(rarity + 1, 2)))
        if dataset.classes and dataset.classes != ("0", "1") and "positive" not in self.stated:
            other = f"“{dataset.classes[0]}” is class 1"
            spaces += [replace(s, y=1 - s.y, words=(*s.words, other), rarity=s.rarity + 1) for s in spaces]
        if settings.intercept and self._omits_intercept and "intercept" not in self.stated:
            mask = self.objective.model.penalised
            spaces += [Space(s.x * mask, s.y, (*s.words, "the model has no intercept"), s.rarity) for s in spaces]
        return spaces

    @property
    def _omits_intercept(self) -> bool:
        return not self.path.of_costs and self.path.values.shape[1] < self.weights

    def _starts(
        self, loop: Loop, rarest: int
    ) -> Iterator[tuple[Array | None, int, tuple[Readout, ...], int, tuple[str, ...]]]:
        """The start (None for the plan's), the batches before it, the readouts, the rarity and what was assumed."""
        path, given = self.path, "start" in self.stated
        readouts = self._costs if path.of_costs else self._readouts(loop.space)
        yield None, 0, readouts, 0, (FROM_ZERO,) * bool(not given and path.values[0].any())
        if given:
            return
        if path.of_costs:
            yield self.objective.free.astype(float), 0, readouts, 2, ("every weight starts at 1",)
        elif path.values[0].any():
            for readout in readouts:
                for skips in (0, 1)[: 1 + loop.plan.stochastic]:
                    if (rarity := skips + 2 * (_OWN_UNITS in readout.words)) <= rarest:
                        yield readout.weights_for(path.values[0]), skips, (readout,), rarity, ()

    def _columns(self, space: Space) -> tuple[Readout, ...]:
        first = np.eye(self.weights)[int(self._omits_intercept) :]
        orders: dict[tuple[str, ...], Array] = {(): first}
        if not self._omits_intercept and not self.path.in_order:
            orders["the intercept is the last column",] = np.roll(first, -1, axis=0)
        if space.to_own_units is not None:
            orders |= {(*words, _OWN_UNITS): matrix @ space.to_own_units for words, matrix in orders.items()}
        return tuple(Readout(words, matrix) for words, matrix in orders.items())

    @lazy
    def _costs(self) -> tuple[Readout, ...]:
        cost, rows = self.objective.cost, self.rows
        forms = {"the mean loss": (1.0, 1.0), "the summed loss": (rows, 1.0)}
        if cost.squared:
            half = 1 / cost.curvature
            forms = {
                "half the mean squared error": (half, 1.0),
                "the mean squared error": (2 * half, 1.0),
                "half the sum of squares": (rows * half, 1.0),
                "the sum of squares": (2 * rows * half, 1.0),
                "the root mean squared error": (2 * half, 0.5),
            }
        return tuple(Readout((f"the cost is {name}",), None, *form) for name, form in forms.items())

    def _tallies(self, loop: Loop) -> tuple[Readout, ...]:
        ways = (
            ("on the latest batch", 0, 1),
            ("averaged over the epoch's batches as they come", 1, 1),
            ("added up over the epoch's batches as they come", 1, loop.batches),
            ("averaged over the epoch's rows as they come", 2, 1),
        )
        means = self._costs[: 1 + self.objective.cost.squared]
        return tuple(
            Readout((f"{mean.words[0]}, {way}",), None, mean.factor * times, tally=tally)
            for way, tally, times in ways
            for mean in means
        )

    def _group(self, batches: int, from_first_row: bool) -> list[tuple[tuple[Timing, ...], int]]:
        """In groups, by how long a run they need. A printed count may be of updates or of epochs."""
        labels = self.path.labels
        label = 0 if labels is None else int(labels[0])
        at_start = from_first_row or not (self.path.of_costs or self.path.values[0].any() or "start" in self.stated)

        def timings(strides: tuple[int, ...], size: int) -> tuple[Timing, ...]:
            firsts = {k: (0,) if at_start else dict.fromkeys((label, label + 1, 0, 1, k)) for k in strides}
            early = [Timing(0, k, early=True) for k in strides if k > 1 and size == 1]
            return (*(Timing(first * size, k * size) for k in strides for first in firsts[k]), *early)

        sizes = dict.fromkeys((1, batches))
        groups = [(timings((1,), size), int(size > 1)) for size in sizes]
        if self.path.hides_stride:
            for rarity, strides in enumerate(_STRIDES, 1):
                groups += [(timings(strides, size), rarity + (batches > 1) + (size > 1)) for size in sizes]
        return groups

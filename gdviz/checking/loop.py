"""A loop as a student might write it, with or without a slip. It runs many lanes at once, each at its own rate."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import Literal

import numpy as np

from gdviz.checking.slips import Batch, Slip
from gdviz.engine.compiling import Array, Indices
from gdviz.engine.optimizers import OPTIMIZERS
from gdviz.engine.plan import Objective, Plan

Order = Literal["file", "whole batches", "seeded", "shuffled", "drawn"]
_CALL = 20.0  # Effort is counted in what are roughly microseconds. This much goes on any update, however small.
_VALUES_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class Space:
    """The table as the loop sees it, after any scaling."""

    x: Array  # its first column is ones, or zeros for a model with no intercept
    y: Array
    words: tuple[str, ...] = ()  # what was assumed to get it
    rarity: int = 0
    to_own_units: Array | None = None


@dataclass(frozen=True, eq=False)
class Loop:
    objective: Objective
    space: Space
    plan: Plan
    slip: Slip
    order: Order = "file"  # "seeded" is gdviz's own shuffle. The last two differ from lane to lane.
    skips: int = 0  # the batches that came before the start
    tallies: bool = False  # it reports the costs of its batches, in place of its weights

    @property
    def batches(self) -> int:
        return self.plan.rows // self.plan.batch_size if self.order == "whole batches" else self.plan.batches

    @property
    def random(self) -> bool:
        return self.order in ("shuffled", "drawn")

    def run(self, rates: Array, times: Indices, nudge: Array | float = 0.0) -> Array:
        """(times, lanes, weights), after each of these rising numbers of updates. `nudge` moves the lanes' starts."""
        starts = np.tile(self.plan.start, (len(rates), 1)) + nudge
        with np.errstate(all="ignore"):
            if self._leaps(times):
                return self._leap(rates, starts, times // self.batches)
            wanted, states = set(times.tolist()), self._states(rates, starts, np.zeros_like(starts))
            return np.array([state[0] for t, state in enumerate(islice(states, times[-1] + 1)) if t in wanted])

    def effort(self, lanes: int, times: Indices) -> float:
        weights, updates, leaping = len(self.plan.start), int(times[-1]), 0.0
        if self._leaps(times):
            leaping = len(times) * (3 + lanes * weights**2 / 100) + 6 * _CALL * len(set(np.diff(times[:50]).tolist()))
            lanes, updates = lanes * (2 * weights + 1), self.batches
        shuffling = (
            (1 + updates // self.batches) * self.plan.rows * (lanes / 30 if self.random else self.order == "seeded")
        )
        return (
            leaping
            + shuffling
            + updates * (_CALL + self.effort_of_rows(lanes, self.plan.batch_size)) * (1 + self.tallies)
        )

    def effort_of_rows(self, lanes: int, rows: int) -> float:
        each = len(self.plan.start) * (8 if self.random else 1) + (8 if self.objective.cost.squared else 40)
        return (lanes + 2) * rows * each / (4000 if lanes * rows < _VALUES_AT_ONCE / 8 else 1500)  # past the cache

    def costs(self, weights: Array, rows: Indices | slice = slice(None)) -> Array:
        """The mean loss on the table, with any penalty, for each set of weights."""
        flat, objective = weights.reshape(-1, weights.shape[-1]), self.objective
        x, y = self.space.x[rows], self.space.y[rows]
        blocks = np.array_split(flat, 1 + len(flat) * len(y) // _VALUES_AT_ONCE)
        with np.errstate(all="ignore"):
            means = np.concatenate([self._mean_loss(block @ x.T, y) for block in blocks])
            if objective.l2:
                share = 1 / self.plan.rows if objective.cost.summed else 1.0
                means += share * objective.l2 / 2 * (flat[:, 1:] ** 2).sum(axis=1)
        return means.reshape(weights.shape[:-1])

    def _mean_loss(self, z: Array, y: Array) -> Array:
        return np.asarray(np.mean(self.objective.cost.loss(z, y, self.objective.delta), axis=-1))

    def _rows(self, lanes: int) -> Iterator[tuple[Array, Array]]:
        x, y, (rows, size) = self.space.x, self.space.y, (self.plan.rows, self.plan.batch_size)
        random, firsts = np.random.default_rng(self.plan.seed) if self.random else None, range(0, rows, size)
        for epoch in count():
            order = replace(self.plan, shuffle=True).order(epoch) if self.order == "seeded" else None
            if random:
                every = np.broadcast_to(np.arange(rows), (lanes, rows))
                order = (
                    random.integers(rows, size=every.shape) if self.order == "drawn" else random.permuted(every, axis=1)
                )
            for first in firsts[: self.batches]:
                chosen = slice(first, first + size) if order is None else order[..., first : first + size]
                yield x[chosen], y[chosen]

    def _states(self, rates: Array, w: Array, g: Array) -> Iterator[tuple[Array, Array]]:
        """What the loop reports, and its last gradient: at the start, and then after each update."""
        plan, rate, start = self.plan, rates[:, None], np.array(self.plan.start)
        memories = [np.zeros_like(w) for _ in plan.optimizer.memories]
        tally = np.full((len(w), 3), np.nan)  # the last batch's cost, and the epoch's mean by batches and by rows
        yield tally if self.tallies else w, g
        for t, (x, y) in enumerate(islice(self._rows(len(w)), self.skips, None)):
            at = Batch(self.objective, x, y, rate if plan.schedule == "constant" else rate * plan.decay(t), start, g)
            if self.tallies:
                shares = np.array([1, 1 / self.batches, at.rows / plan.rows])
                earlier = tally * [0, 1, 1] if t % self.batches else 0.0
                tally = earlier + self._mean_loss(at.predict(w), y)[:, None] * shares
            g = self.slip.gradient(at, w)
            direction, *memories = plan.optimizer.update(g, t + 1, plan.tuning, *memories)
            w = w - at.rate * direction
            yield tally if self.tallies else w, g

    def _leaps(self, times: Indices) -> bool:
        """Whether every epoch is the same affine map, and there are enough of them for its matrix to pay."""
        plain = self.plan.optimizer is OPTIMIZERS["plain"] and self.plan.schedule == "constant"
        alike = plain and self.objective.cost.squared and self.order in ("file", "whole batches") and not self.tallies
        epochs, weights = times[-1] / self.batches, len(self.plan.start)
        enough = epochs > (2 * weights + 4 if self.plan.batch_size > 32 else 2)
        small = weights <= 24 and weights * self.plan.batch_size <= 30_000
        return bool(alike and enough and small and not (times % self.batches).any())

    def _leap(self, rates: Array, starts: Array, epochs: Indices) -> Array:
        """An epoch's matrix is read off by running one epoch from 0 and from each axis of (weights, last gradient)."""
        lanes, weights = starts.shape
        size, far = 2 * weights, 2.0**40  # far out, an axis's own effect keeps its digits beside the constant term
        probes = np.tile(far * np.eye(size + 1, size), (lanes, 1))
        states = self._states(np.repeat(rates, size + 1), probes[:, :weights], probes[:, weights:])
        ends = np.hstack(next(islice(states, self.batches, None))).reshape(lanes, size + 1, size)
        matrix = np.zeros((lanes, size + 1, size + 1))
        matrix[:, :-1, :-1], matrix[:, -1, :-1], matrix[:, -1, -1] = (ends[:, :-1] - ends[:, -1:]) / far, ends[:, -1], 1

        gaps = np.diff(epochs, prepend=0).tolist()
        powers = {gap: np.linalg.matrix_power(matrix, gap) for gap in set(gaps)}
        state = np.hstack([starts, np.zeros_like(starts), np.ones((lanes, 1))])[:, None]
        return np.array([state := state @ powers[gap] for gap in gaps])[:, :, 0, :weights]

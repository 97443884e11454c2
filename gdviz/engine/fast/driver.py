"""Driving the compiled loop from Python, a slice at a time, so that a run shows progress and can be cancelled."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdviz import limits, progress
from gdviz.engine.compiling import Array, Indices
from gdviz.engine.costs import COSTS
from gdviz.engine.fast import gradients
from gdviz.engine.fast.caching import at_hand
from gdviz.engine.fast.effort import is_direct, seconds_for_a_row
from gdviz.engine.fast.loop import Rules, Sizes, kernel
from gdviz.engine.fast.network import network_gradient
from gdviz.engine.fast.softmax import softmax_gradient
from gdviz.engine.fast.work import Loss
from gdviz.engine.history import in_range
from gdviz.engine.models import Linear, Model, Softmax, Typed
from gdviz.engine.optimizers import MOST_MEMORIES, OPTIMIZERS, Tuning
from gdviz.engine.plan import Objective, Plan
from gdviz.engine.schedules import SCHEDULES

LARGE_ROWS = 50_000
_MOST_ROWS_SHUFFLED_AHEAD = 250_000  # beyond this, the shuffle and the table crowd each other out of the cache
_SECONDS_BETWEEN_REPORTS = 0.05
_factory = threading.Lock()


def _sizes(model: Model) -> Sizes:
    return model.inputs, (*model.hidden, *[0] * (limits.HIDDEN_LAYERS - len(model.hidden))), model.parameters


def loop_for(objective: Objective, lanes: int, direct: bool = False) -> Any:
    """Only a single run of a shallow model on a large table is worth a second or two of compiling, once."""
    model = objective.model
    with _factory:
        if isinstance(model, Typed):
            return kernel(gradients.typed_gradient, lanes, direct=False)
        if isinstance(model, Softmax):
            return kernel(softmax_gradient, lanes, direct=False)
        if lanes > 1 or len(objective.table) <= LARGE_ROWS or len(model.hidden) > 1:
            return kernel(gradients.table_gradient, lanes)
        own = gradients.linear_gradient if isinstance(model, Linear) else network_gradient
        return kernel(own, lanes, (model.inputs, model.hidden or (0,), model.parameters), direct)


def is_compiled() -> bool:
    """Whether the loop for single runs on ordinary tables is in memory or on disk."""
    with _factory:
        return at_hand(kernel(gradients.table_gradient, 1))


def _read_only(array: NDArray[Any], kind: type) -> NDArray[Any]:
    """Numba compiles again for each layout, and for read-only arrays. This gives it one kind, seldom by copying."""
    view: NDArray[Any] = np.require(array, kind, ["C_CONTIGUOUS", "ALIGNED"]).view()
    view.flags.writeable = False
    return view


def _rules(objective: Objective, plan: Plan, direct: bool) -> Rules:
    """Always of the same types, or a whole number in place of a float would compile the loop again."""
    return Rules(
        Loss(list(COSTS).index(objective.cost.name), float(objective.delta)),
        objective.cost.summed,
        bool(objective.intercept),
        float(objective.l2),
        float(objective.l1),
        list(OPTIMIZERS).index(plan.optimizer.name),
        Tuning(*map(float, plan.tuning)),
        list(SCHEDULES).index(plan.schedule),
        float(plan.decay_to),
        int(plan.batch_size),
        int(plan.batches),
        int(plan.updates),
        bool(plan.shuffled),
        int(plan.seed),
        direct,
    )


class Pass:
    """One pass of the compiled loop over a plan, for as many rates as it has lanes."""

    def __init__(self, objective: Objective, plan: Plan, rates: Sequence[float], keep_gradient: bool = False) -> None:
        model, lanes = objective.model, len(rates)
        self.plan, direct = plan, is_direct(objective, plan) and not keep_gradient
        self.weights = np.repeat(np.array(plan.start, float)[:, None], lanes, axis=1)
        self.memories = np.zeros((MOST_MEMORIES, model.parameters, lanes))
        self.gradient = np.zeros((model.parameters, lanes))  # at the last mark, with `keep_gradient`
        unfinished = np.zeros_like(self.gradient)  # the sum over a batch that a slice ends within
        # Each step of SGD waits for the one before, which leaves the processor time to shuffle the next epoch.
        orders = 2 if plan.batch_size == 1 and plan.rows <= _MOST_ROWS_SHUFFLED_AHEAD else 1
        self._orders = np.zeros((orders, plan.rows if plan.shuffled else 0), np.uint32)
        self._arguments = (
            _read_only(objective.table, np.float64),
            self._orders,
            (self.weights, self.memories.reshape(-1, lanes), self.gradient, unfinished),
            np.array(rates, float),
            model.penalised,
            _sizes(model),
            gradients.extras(model, lanes),
            _rules(objective, plan, direct),
        )
        self.stride = max(1, int(_SECONDS_BETWEEN_REPORTS / seconds_for_a_row(objective, plan, lanes)))  # in rows
        self._loop = loop_for(objective, lanes, direct)
        if not self._loop.signatures:
            progress.report("Compiling the descent loop. This happens once")
            self._slice(0, 0, np.ones(1, np.int64), np.empty((1, model.parameters, lanes)))

    def _slice(self, begin: int, end: int, marks: Indices, kept: Array) -> int:
        return int(self._loop(*self._arguments, (begin, end), _read_only(marks, np.int64), kept))

    def advance(self, first: int, last: int, marks: Indices) -> Array:
        """Go on from epoch `first`, as far as the last of `marks`, which lies before epoch `last`.

        Gives the weights after each mark, as (mark, parameter, lane). NaN once every lane has blown up.
        """
        kept = np.full((len(marks), *self.weights.shape), np.nan)
        done = int(marks[0] == first * self.plan.batches)
        kept[:done] = self.weights
        label = "Descending" if self.weights.shape[1] == 1 else "Trying many rates"
        rows, end = self.plan.rows, last * self.plan.rows
        for begin in range(first * rows, end, self.stride):
            progress.report(label, begin / (self.plan.epochs * rows))
            done += self._slice(begin, min(begin + self.stride, end), marks[done:], kept[done:])
            if done == len(marks) or (done and not in_range(kept[done - 1].T).any()):
                break
        return kept

    def keep(self, marks: Indices) -> Array:
        """The weights after each update in `marks`, from the start, as (lane, mark, parameter)."""
        return np.ascontiguousarray(self.advance(0, -(-int(marks[-1]) // self.plan.batches), marks).transpose(2, 0, 1))

    def rows_of(self, update: int) -> Indices:
        """The rows of the update at which the pass has stopped."""
        epoch, batch = divmod(update - 1, self.plan.batches)
        first = batch * self.plan.batch_size
        places = np.arange(first, min(first + self.plan.batch_size, self.plan.rows))
        return self._orders[epoch % len(self._orders), places].astype(np.int64) if self.plan.shuffled else places

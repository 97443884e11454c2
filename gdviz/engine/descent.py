"""Driving the compiled loop from Python, a few epochs at a time, so that a run shows progress and can be cancelled."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gdviz import progress
from gdviz.engine.compiling import Array, Indices, read_only
from gdviz.engine.costs import COSTS
from gdviz.engine.fast.loop import BLOWN_UP, Rules, kernel
from gdviz.engine.history import History, marks_for
from gdviz.engine.models import GRADIENTS, Loss, Model
from gdviz.engine.optimizers import OPTIMIZERS, Tuning
from gdviz.engine.plan import Objective, Plan
from gdviz.engine.schedules import SCHEDULES
from gdviz.engine.shuffle import row_order

LANES = 64
_MOST_PARAMETERS_IN_LANES = 160  # beyond this, 64 copies of the weights would not fit on a thread's stack
_WORK_BETWEEN_REPORTS = 20_000_000
_factory = threading.Lock()


def lanes_for(model: Model, rates: int) -> int:
    return LANES if rates > 4 and model.parameters <= _MOST_PARAMETERS_IN_LANES else 1


def _rules(objective: Objective, plan: Plan) -> Rules:
    """Always of the same types, or a whole number in place of a float would compile the loop again."""
    return Rules(
        Loss(list(COSTS).index(objective.cost.name), float(objective.delta)),
        objective.cost.summed,
        float(objective.l2),
        list(OPTIMIZERS).index(plan.optimizer.name),
        Tuning(*map(float, plan.tuning)),
        list(SCHEDULES).index(plan.schedule),
        float(plan.decay_to),
        plan.batch_size,
        plan.batches,
        plan.updates,
        bool(plan.shuffled),
        int(plan.seed),
    )


class _Pass:
    """One pass of the loop over the rows, for as many rates as it has lanes."""

    def __init__(self, objective: Objective, plan: Plan, rates: Sequence[float]) -> None:
        model, lanes = objective.model, len(rates)
        self.plan = plan
        self.memory = np.zeros((4, model.parameters, lanes))  # the weights, v, s, and the last gradient
        self.memory[0] = np.array(plan.start)[:, None]
        order = np.arange(plan.rows, dtype=np.uint32)
        self.fixed = (
            read_only(objective.table, np.float64),
            order,
            self.memory,
            np.array(rates, float),
            model.penalised,
        )
        self.extras, self.rules = model.extras(lanes), _rules(objective, plan)
        self.stride = max(1, _WORK_BETWEEN_REPORTS // (plan.rows * model.parameters * lanes))
        with _factory:
            self.loop = kernel(GRADIENTS[type(model)], model.inputs, model.hidden, model.parameters, lanes)
        if not self.loop.signatures:
            progress.report("Compiling the descent loop for this model. This happens once")
            self.advance(0, 0, np.ones(1, np.int64), np.empty((1, model.parameters, lanes)))

    def advance(self, first: int, last: int, marks: Indices, kept: Array) -> int:
        return int(self.loop(*self.fixed, self.extras, self.rules, (first, last), read_only(marks, np.int64), kept))

    def chunks(self, epochs: int, most: int = 2**62) -> Iterator[tuple[int, int]]:
        stride = min(self.stride, most)
        for first in range(0, epochs, stride):
            progress.report("Descending" if self.memory.shape[2] == 1 else "Trying many rates", first / epochs)
            yield first, min(first + stride, epochs)

    def keep(self, marks: Indices) -> Array:
        """The weights after each update in `marks`, as (lane, mark, parameter). NaN once every lane has blown up."""
        kept = np.full((len(marks), *self.memory.shape[1:]), np.nan)
        done = int(marks[0] == 0)
        kept[:done] = self.memory[0]
        for first, last in self.chunks(-(-int(marks[-1]) // self.plan.batches)):
            done += self.advance(first, last, marks[done:], kept[done:])
            if done and not in_range(kept[done - 1].T).any():
                break
        return np.ascontiguousarray(kept.transpose(2, 0, 1))


def in_range(weights: Array) -> Any:
    return (np.abs(weights) < BLOWN_UP).all(axis=-1)


def prepare(objective: Objective, plan: Plan, rates: int = 1) -> None:
    """Compile or load the loop now, so that its first use is neither slow nor timed as part of a run."""
    _Pass(objective, plan, [0.0] * lanes_for(objective.model, rates))


def iterates(objective: Objective, plan: Plan, rates: Sequence[float], marks: Indices) -> Iterator[Array]:
    """For each rate, the weights after each update in `marks`, which must rise."""
    lanes = lanes_for(objective.model, len(rates))
    for first in range(0, len(rates), lanes):
        group = list(rates[first : first + lanes])
        yield from _Pass(objective, plan, group + group[-1:] * (lanes - len(group))).keep(marks)[: len(group)]


def as_history(marks: Indices, weights: Array) -> History:
    fine = in_range(weights)
    if fine.all():
        return History(marks, weights)
    end = int(fine.argmin())
    return History(marks[:end], weights[:end], int(marks[end]))


def _epochs_until_settled(objective: Objective, plan: Plan, rate: float, cost: Callable[[Array], Array]) -> int:
    """The first epoch over which the weights moved, or the cost changed, by less than its tolerance."""
    run = _Pass(objective, plan, [rate])
    for first, last in run.chunks(plan.epochs, most=1024):
        # One mark more than the loop will reach makes it save its memory for the next chunk.
        marks = np.arange(first + 1, last + 2) * plan.batches
        ends = np.full((len(marks) + 1, *run.memory.shape[1:]), np.nan)
        ends[0] = run.memory[0]
        run.advance(first, last, marks, ends[1:])
        path = ends[:-1, :, 0]
        with np.errstate(all="ignore"):
            stop = ~in_range(path[1:]) | (np.linalg.norm(np.diff(path, axis=0), axis=1) < plan.step_tolerance)
            if plan.cost_tolerance:
                stop |= np.abs(np.diff(cost(path))) < plan.cost_tolerance
        if stop.any():
            return first + int(stop.argmax()) + 1
    return plan.epochs


def descend(
    objective: Objective, plan: Plan, rates: Sequence[float], cost: Callable[[Array], Array]
) -> Iterator[History]:
    """One run for each rate. `cost` gives the cost of many sets of weights; only a cost tolerance uses it."""
    if not (plan.step_tolerance or plan.cost_tolerance):
        marks = marks_for(plan.updates, plan.batches)
        yield from (as_history(marks, weights) for weights in iterates(objective, plan, rates, marks))
        return
    # Which updates to keep depends on where the run ends, so find that first.
    for rate in rates:
        marks = marks_for(_epochs_until_settled(objective, plan, rate, cost) * plan.batches, plan.batches)
        yield as_history(marks, _Pass(objective, plan, [rate]).keep(marks)[0])


@dataclass(frozen=True, eq=False)
class Update:
    """One update, as the loop made it."""

    number: int
    rows: Indices
    before: Array
    gradient: Array
    rate: float  # after the schedule
    after: Array


def replay(objective: Objective, plan: Plan, rate: float, number: int) -> Update:
    """Run again as far as update `number`, counted from 1, and report that update."""
    run = _Pass(objective, plan, [rate])
    before, after = run.keep(np.array([number - 1, number]))[0]
    epoch, batch = divmod(number - 1, plan.batches)
    order = row_order(plan.rows, plan.seed, epoch) if plan.shuffled else np.arange(plan.rows)
    rows = order[batch * plan.batch_size : (batch + 1) * plan.batch_size].astype(np.int64)
    decay = SCHEDULES[plan.schedule]((number - 1) / plan.updates, plan.decay_to)
    return Update(number, rows, before, run.memory[3, :, 0], float(rate * decay), after)


def memories_after(objective: Objective, plan: Plan, rate: float, updates: int) -> Array:
    """The optimizer's v and s after so many updates."""
    run = _Pass(objective, plan, [rate])
    run.keep(np.array([updates]))
    return run.memory[1:3, :, 0]

"""Whole descents, as the rest of gdviz asks for them: at many rates, stopping early, or replayed."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from gdviz.engine import stand_in, uncompiled
from gdviz.engine.compiling import Array, Indices
from gdviz.engine.fast.effort import LANES as LANES
from gdviz.engine.fast.effort import effort as compiled_effort
from gdviz.engine.fast.effort import lanes_for as lanes_for
from gdviz.engine.history import History, marks_for
from gdviz.engine.history import in_range as in_range
from gdviz.engine.loop import Update
from gdviz.engine.plan import Objective, Plan

if TYPE_CHECKING:
    from gdviz.engine.fast.driver import Pass


def _pass(objective: Objective, plan: Plan, rates: Sequence[float], keep_gradient: bool = False) -> "Pass":
    from gdviz.engine.fast.driver import Pass  # Numba is slow to import

    stand_in.relieve()
    return Pass(objective, plan, rates, keep_gradient)


def prepare(objective: Objective, plan: Plan) -> None:
    """Compile or load the loop now, so that its first use is not timed as part of a run."""
    if not (uncompiled.takes(objective, plan) or stand_in.takes(objective, plan)):
        _pass(objective, plan, [0.0])


def effort(objective: Objective, plan: Plan, rates: int = 1) -> float:
    """Roughly the seconds that so many runs take."""
    if uncompiled.takes(objective, plan):
        return rates * uncompiled.effort(objective, plan)
    return compiled_effort(objective, plan, rates)


def iterates(objective: Objective, plan: Plan, rates: Sequence[float], marks: Indices) -> Iterator[Array]:
    """For each rate, the weights after each update in `marks`, which must rise."""
    if uncompiled.takes(objective, plan):
        yield from (uncompiled.iterates(objective, plan, rate, marks) for rate in rates)
        return
    lanes = lanes_for(objective.model, len(rates))
    if lanes == 1 and stand_in.takes(objective, plan, len(rates)):
        yield from stand_in.iterates(objective, plan, rates, marks)
        return
    for first in range(0, len(rates), lanes):
        group = list(rates[first : first + lanes])
        yield from _pass(objective, plan, group + group[-1:] * (lanes - len(group))).keep(marks)[: len(group)]


def as_history(marks: Indices, weights: Array) -> History:
    fine = in_range(weights)
    if fine.all():
        return History(marks, weights)
    end = int(fine.argmin())
    return History(marks[:end], weights[:end], int(marks[end]))


def _epochs_until_settled(objective: Objective, plan: Plan, rate: float, cost: Callable[[Array], Array]) -> int:
    """The first epoch over which the weights moved, or the cost changed, by less than its tolerance."""

    @np.errstate(all="ignore")
    def settled(path: Array) -> Array:
        stop = ~in_range(path[1:]) | (np.linalg.norm(np.diff(path, axis=0), axis=1) < plan.step_tolerance)
        if plan.cost_tolerance:
            stop |= np.abs(np.diff(cost(path))) < plan.cost_tolerance
        return np.asarray(stop)

    if uncompiled.takes(objective, plan):
        return uncompiled.epochs_until_settled(objective, plan, rate, settled)
    run = _pass(objective, plan, [rate])
    stride = min(max(run.stride // plan.rows, 1), 1024)
    for first in range(0, plan.epochs, stride):
        last = min(first + stride, plan.epochs)
        ends = run.advance(first, last, np.arange(first, last + 1) * plan.batches)
        if (stop := settled(ends[:, :, 0])).any():
            return first + int(stop.argmax()) + 1
    return plan.epochs


def descend(
    objective: Objective, plan: Plan, rates: Sequence[float], cost: Callable[[Array], Array]
) -> Iterator[History]:
    """One run for each rate. `cost` gives the cost of many sets of weights; only a cost tolerance uses it."""
    if not plan.may_stop:
        marks = marks_for(plan.updates, plan.batches)
        yield from (as_history(marks, weights) for weights in iterates(objective, plan, rates, marks))
        return
    # Which updates to keep depends on where the run ends, so find that first.
    for rate in rates:
        marks = marks_for(_epochs_until_settled(objective, plan, rate, cost) * plan.batches, plan.batches)
        yield as_history(marks, next(iterates(objective, plan, [rate], marks)))


def replay(objective: Objective, plan: Plan, rate: float, number: int) -> Update:
    """Run again as far as update `number`, counted from 1, and report that update."""
    if uncompiled.takes(objective, plan):
        return uncompiled.replay(objective, plan, rate, number)
    run = _pass(objective, plan, [rate], keep_gradient=True)
    before, after = run.keep(np.array([number - 1, number]))[0]
    return Update(number, run.rows_of(number), before, run.gradient[:, 0], rate * plan.decay(number - 1), after)


def memories_after(objective: Objective, plan: Plan, rate: float, updates: int) -> dict[str, Array]:
    """Each of the optimizer's memories after so many updates."""
    if not plan.optimizer.memories:
        return {}
    run = _pass(objective, plan, [rate])
    run.keep(np.array([updates]))
    return dict(zip(plan.optimizer.memories, run.memories[:, :, 0], strict=False))

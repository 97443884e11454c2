"""The plain loop makes small runs when that is quicker than getting the compiled one.

That is so in a new process, which has yet to import Numba, and on the very first launch, when nothing is compiled.
It takes only jobs whose every operation it can make in the compiled loop's order. The numbers are then the same, bit
for bit, whichever loop ran.
"""

import threading
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from gdviz.engine.compiling import Array, Indices
from gdviz.engine.history import in_range
from gdviz.engine.loop import gradient_descent
from gdviz.engine.models import Linear
from gdviz.engine.plan import Objective, Plan

on_duty = threading.Event()  # set by whoever undertakes to compile the loop in the background
_LOADING_SECONDS = 0.2  # to import Numba and load the compiled loop
_seconds_left = _LOADING_SECONDS  # once the stand-in has used these, waiting for the compiled loop would have paid
_EXACT_SCHEDULES = ("constant", "step", "exponential", "inverse-time")  # NumPy has a cosine of its own


def _effort(plan: Plan) -> float:
    """Roughly the seconds that one run takes."""
    return 1e-5 * plan.updates + 2e-7 * plan.rows * plan.epochs


def relieve() -> None:
    """The compiled loop is loaded, or will have to be."""
    global _seconds_left
    _seconds_left = 0.0


def takes(objective: Objective, plan: Plan, rates: int = 1) -> bool:
    narrow = isinstance(objective.model, Linear) and objective.model.inputs < 8
    simple = objective.cost.squared and not (objective.l2 or objective.l1) and plan.optimizer.name == "plain"
    small = rates * _effort(plan) <= (_LOADING_SECONDS if on_duty.is_set() else _seconds_left)
    return narrow and simple and small and plan.schedule in _EXACT_SCHEDULES and not plan.may_stop


def iterates(objective: Objective, plan: Plan, rates: Sequence[float], marks: Indices) -> Iterator[Array]:
    """For each rate, the weights after each update in `marks`. NaN once the run has blown up."""
    global _seconds_left
    _seconds_left -= len(rates) * _effort(plan)
    return (_run(objective, plan, rate, marks) for rate in rates)


@np.errstate(all="ignore")
def _run(objective: Objective, plan: Plan, rate: float, marks: Indices) -> Array:
    x, y = (
        np.column_stack([np.full(plan.rows, float(objective.intercept)), objective.table[:, :-1]]),
        objective.table[:, -1],
    )

    def gradient(w: Array, rows: Indices) -> Array:
        """`cumsum` adds from first to last, where `sum` and `@` choose an order of their own."""
        batch = x[rows]
        slopes = objective.cost.slope((batch * w).cumsum(axis=1)[:, -1], y[rows], objective.delta)
        total: Array = (slopes[:, None] * batch).cumsum(axis=0)[-1]
        return total if objective.cost.summed else total / len(rows)

    updates = islice(gradient_descent(gradient, plan, rate), marks[-1])
    kept = np.array([plan.start, *(update.after for update in updates)], float)[marks]
    kept[1:][np.logical_or.accumulate(~in_range(kept) & (marks > 0))[:-1]] = np.nan
    return kept

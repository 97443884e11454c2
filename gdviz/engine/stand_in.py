"""On the very first launch nothing is compiled yet, so the plain loop makes the runs of the first picture.

It takes only small jobs whose every operation it can make in the compiled loop's order. The numbers are then the same,
bit for bit, whichever loop ran.
"""

import threading
from itertools import islice

import numpy as np

from gdviz.engine.compiling import Array, Indices
from gdviz.engine.history import in_range
from gdviz.engine.loop import gradient_descent
from gdviz.engine.models import Linear
from gdviz.engine.plan import Objective, Plan

on_duty = threading.Event()  # set by whoever undertakes to compile the loop in the background
_MOST_UPDATES, _MOST_ROW_VISITS = 20_000, 1_000_000  # about a sixth of a second
_EXACT_SCHEDULES = ("constant", "step", "exponential", "inverse-time")  # NumPy has a cosine of its own


def takes(objective: Objective, plan: Plan) -> bool:
    narrow = isinstance(objective.model, Linear) and objective.model.inputs < 8
    simple = objective.cost.squared and not (objective.l2 or objective.l1) and plan.optimizer.name == "plain"
    small = plan.updates <= _MOST_UPDATES and plan.rows * plan.epochs <= _MOST_ROW_VISITS
    return on_duty.is_set() and narrow and simple and small and plan.schedule in _EXACT_SCHEDULES


@np.errstate(all="ignore")
def iterates(objective: Objective, plan: Plan, rate: float, marks: Indices) -> Array:
    """The weights after each update in `marks`. NaN once the run has blown up."""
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

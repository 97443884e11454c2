"""Whole runs on the plain loop, for what cannot be compiled: Newton's method, line search, and a user's own code."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from gdviz import progress
from gdviz.engine.compiling import Array, Indices
from gdviz.engine.history import BLOWN_UP
from gdviz.engine.loop import Update, gradient_descent
from gdviz.engine.models import Coded, Typed
from gdviz.engine.plan import Objective, Plan

_LONGEST_CYCLE = 8
SECONDS_FOR_A_CALL = 4e-6  # of a user's function. It is counted as a quick one, so that budgets are numbers of calls.


def takes(objective: Objective, plan: Plan) -> bool:
    return not plan.optimizer.compiled or isinstance(objective.model, Coded)


def effort(objective: Objective, plan: Plan) -> float:
    """Roughly the seconds that one run takes."""
    model, size = objective.model, objective.model.parameters
    if isinstance(model, Coded):
        gradient = model.calls * SECONDS_FOR_A_CALL
    else:
        gradient = 8e-6 * size if isinstance(model, Typed) else 1e-9 * plan.batch_size * (8 + 2 * size)
    if plan.optimizer.never_climbs:
        look = 3e-5 + 2 * gradient
    else:
        hessian = gradient * size * (2 if isinstance(model, Coded) else 0.1)
        look = (4e-5 + hessian + 1e-9 * size**3) * plan.optimizer.batch_only
    return plan.updates * (2e-5 + gradient + look) * (2 if plan.may_stop else 1)


def _updates(objective: Objective, plan: Plan, rate: float) -> Iterator[Update]:
    """As far as the first that blows up."""

    def gradient(weights: Array, rows: Indices) -> Array:
        return objective.gradient(weights, rows if plan.stochastic else None)

    for update in gradient_descent(gradient, plan, rate, objective.l1_pull if objective.l1 else None):
        progress.report("Descending", update.number / plan.updates)
        yield update
        if not np.abs(update.after).max() < BLOWN_UP:
            return


@np.errstate(all="ignore")
def iterates(objective: Objective, plan: Plan, rate: float, marks: Indices) -> Array:
    """The weights after each update in `marks`. NaN once the run has blown up."""
    kept = np.full((len(marks), len(plan.start)), np.nan)
    kept[marks == 0] = plan.start
    places = {mark: place for place, mark in enumerate(marks.tolist())}
    # With nothing to go by but where it is, a run that comes back to a point will go round for ever.
    forgetful = plan.optimizer.batch_only or plan.optimizer.name == "plain"
    recent: deque[bytes] = deque(
        maxlen=_LONGEST_CYCLE * (forgetful and plan.schedule == "constant" and not plan.stochastic)
    )
    for update in islice(_updates(objective, plan, rate), marks[-1]):
        if (point := update.after.tobytes()) in recent:
            cycle = np.array([np.frombuffer(earlier) for earlier in recent])[recent.index(point) :]
            rest = marks >= update.number
            kept[rest] = cycle[(marks[rest] - update.number) % len(cycle)]
            break
        recent.append(point)
        if update.number in places:
            kept[places[update.number]] = update.after
    return kept


@np.errstate(all="ignore")
def epochs_until_settled(objective: Objective, plan: Plan, rate: float, settled: Callable[[Array], Array]) -> int:
    """`settled` is given the weights before and after each epoch."""
    before, epoch = np.array(plan.start), 0
    for epoch, update in enumerate(islice(_updates(objective, plan, rate), plan.batches - 1, None, plan.batches), 1):
        if settled(np.array([before, update.after])).any():
            return epoch
        before = update.after
    return min(epoch + 1, plan.epochs)  # it ran to the end, or blew up within the next epoch


@np.errstate(all="ignore")
def replay(objective: Objective, plan: Plan, rate: float, number: int) -> Update:
    return deque(islice(_updates(objective, plan, rate), number), maxlen=1)[0]

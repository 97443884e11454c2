"""How the compiled loop takes a job, and for how long. That is counted, never timed, so that it is repeatable.

Each pair of figures is in nanoseconds, for a single run and for a pass of all the lanes, on the machine of
docs/performance.md.
"""

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.engine.fast.tape import Op, Tape
from gdviz.engine.models import Linear, Model, Network, Softmax, Typed
from gdviz.engine.optimizers import MOST_MEMORIES
from gdviz.engine.plan import Objective, Plan

LANES = 64
_MOST_PARAMETERS_IN_LANES = 640 // (2 + MOST_MEMORIES)  # beyond this, 64 runs would not fit on a thread's stack


def lanes_for(model: Model, rates: int) -> int:
    return LANES if rates > 4 and model.parameters <= _MOST_PARAMETERS_IN_LANES else 1


def is_direct(objective: Objective, plan: Plan) -> bool:
    """Whether this is SGD at its plainest, which needs no gradient to be stored."""
    plainest = (plan.batch_size, plan.optimizer.name, plan.schedule) == (1, "plain", "constant")
    return plainest and objective.intercept and type(objective.model) is Linear and not (objective.l2 or objective.l1)


def _playing(tape: Tape) -> Array:
    operations = tape.code[:, 0]
    library_calls = ((operations == Op.POWER) | (operations >= Op.CBRT)).sum()
    return np.array([1.2 * len(operations) + 7 * library_calls, 8 * len(operations) + 400 * library_calls])


def _row(objective: Objective) -> Array:
    model, size = objective.model, objective.model.parameters
    if isinstance(model, Typed):
        return np.array(_playing(model.value) + np.mean([_playing(tape) for tape in model.gradient], axis=0) + [6, 60])
    if isinstance(model, Softmax):
        return np.array([20 + 10 * model.classes + 0.25 * size, 60 * model.classes + 9 * size])
    sums = [22 + 0.6 * size, 16 * size] if isinstance(model, Network) else [5 + 0.25 * size, 2 + 6 * size]
    further_layers = np.array([30, 900]) * max(len(model.hidden) - 1, 0)
    return np.asarray(sums + further_layers + np.array([8, 15]) * objective.cost.log_odds)


def _update(objective: Objective, plan: Plan) -> Array:
    size = objective.model.parameters
    step = [3 + 0.25 * size, 8 * size] if plan.optimizer.stability else [30 + 1.2 * size, 30 + 45 * size]
    passes = 2.0 if objective.l1 else 1.0
    return np.zeros(2) if is_direct(objective, plan) else passes * np.array(step) + 12 * (plan.schedule != "constant")


def seconds_for_a_row(objective: Objective, plan: Plan, lanes: int) -> float:
    """With the row's share of its update."""
    alone, together = _row(objective) + plan.batches / plan.rows * _update(objective, plan)
    return 1e-9 * float(alone if lanes == 1 else together)


def effort(objective: Objective, plan: Plan, rates: int = 1) -> float:
    """Roughly the seconds that so many runs take."""
    lanes = 1 if plan.may_stop else lanes_for(objective.model, rates)
    passes = -(-rates // lanes) * (2 if plan.may_stop else 1)
    return passes * plan.epochs * plan.rows * seconds_for_a_row(objective, plan, lanes)

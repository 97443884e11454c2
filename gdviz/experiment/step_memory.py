"""An optimizer's memories in the middle of a run."""

from dataclasses import replace

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.engine.descent import _Pass
from gdviz.engine.plan import Objective, Plan
from gdviz.engine.shuffle import row_order


def memories_after(objective: Objective, plan: Plan, rate: float, updates: int) -> Array:
    """v and s after so many updates.

    The loop saves them only where an epoch ends, so the rows met in the unfinished epoch are run as a short one.
    """
    epochs, batches = divmod(updates, plan.batches)
    run = _Pass(objective, plan, [rate])
    never, kept = np.array([plan.updates + 1]), np.empty((1, *run.memory.shape[1:]))
    for first, last in run.chunks(epochs):
        run.advance(first, last, never, kept)
    if not batches:
        return run.memory[1:3, :, 0]

    rows = batches * plan.batch_size
    met = row_order(plan.rows, plan.seed, epochs)[:rows] if plan.shuffled else np.arange(rows)
    short = _Pass(replace(objective, table=objective.table[met]), replace(plan, rows=rows), [rate])
    share = rows / plan.rows if objective.cost.summed else 1.0  # a summed cost spreads its penalty over the table
    short.rules, short.memory[:] = run.rules._replace(shuffled=False, l2=share * objective.l2), run.memory
    short.advance(epochs, epochs + 1, never, kept)
    return short.memory[1:3, :, 0]

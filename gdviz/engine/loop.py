"""Gradient descent. Batch, mini-batch and SGD differ only in `batch_size`: all the rows, some, or one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from gdviz.engine.compiling import Array, Indices
from gdviz.engine.optimizers import shrink
from gdviz.engine.plan import Plan


@dataclass(frozen=True, eq=False)
class Update:
    """One step downhill."""

    number: int  # counted from 1
    rows: Indices
    before: Array
    gradient: Array
    rate: float  # after the schedule
    after: Array


def gradient_descent(
    gradient: Callable[[Array, Indices], Array], plan: Plan, rate: float, l1: Callable[[Indices], Array] | None = None
) -> Iterator[Update]:
    """Make the plan's updates, one by one. `gradient(weights, rows)` says which way is uphill, judging by those rows.

    `l1(rows)` is an L1 penalty's λ for each weight. The caller may stop whenever it has seen enough.
    """
    w = np.array(plan.start, dtype=float)
    memories = [np.zeros_like(w) for _ in plan.optimizer.memories]
    t = 0

    for epoch in range(plan.epochs):
        order = plan.order(epoch)

        for first in range(0, plan.rows, plan.batch_size):
            rows = order[first : first + plan.batch_size]
            rate_now = rate * plan.decay(t)
            t += 1

            g = gradient(w, rows)
            direction, *memories = plan.optimizer.update(g, t, plan.tuning, *memories)
            if plan.ground:  # Newton's method chooses another direction, and a line search another rate
                direction, rate_now = plan.optimizer.look(plan.ground, w, g, rate_now)
            before, w = w, w - rate_now * direction
            if l1 and (pace := plan.optimizer.pace):
                w = shrink(w, rate_now * l1(rows) * pace.rule(t, plan.tuning, *memories))

            yield Update(t, rows, before, g, rate_now, w)

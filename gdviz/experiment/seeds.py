"""How much of a run is the luck of the shuffle."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gdviz import progress
from gdviz.engine.compiling import Array, Indices
from gdviz.engine.descent import iterates
from gdviz.problems.method import Run

SEEDS = 20


@dataclass(frozen=True, eq=False)
class Spread:
    updates: Indices
    lowest: Array  # the lowest cost after each of those updates, over all the seeds
    highest: Array
    ends: Array


def over_seeds(run: Run[Any]) -> Spread:
    """The run again from the same start, with its own seed and the ones after it."""
    method, marks = run.method, run.history.updates

    def again(offset: int) -> tuple[Array, Array]:
        progress.report(f"{run.label} with {SEEDS} seeds", offset / SEEDS)
        plan = replace(run.plan, seed=run.plan.seed + offset)
        weights = next(iterates(method.problem.objective, plan, [run.rate], marks))
        return method.problem.cost(weights), weights[-1]

    costs, ends = (np.array(part) for part in zip(*progress.side_by_side(again, range(SEEDS)), strict=True))
    return Spread(marks, costs.min(axis=0), costs.max(axis=0), ends)

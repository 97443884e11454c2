"""A learning rate from a small trial sweep, for costs whose shape no closed form describes.

A kinked cost is nothing like a bowl: its slope is as steep beside the optimum as far from it.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from gdviz.engine.descent import LANES, iterates
from gdviz.engine.plan import Objective, Plan
from gdviz.problems.method import Method
from gdviz.problems.table.surface import Surface, sample_rows
from gdviz.text import rounded

if TYPE_CHECKING:
    from gdviz.problems.table.problem import TableProblem

_WORK = 2_000_000  # row visits × (weights + 4): some hundredths of a second for the whole sweep
_CHECKING_SECONDS = 0.1
_FEWEST_ROWS, _MOST_ROWS = 200, 2000


def piloted_rate(problem: TableProblem, plan: Plan) -> float:
    """The lowest rate at which a trial run, and those at the next rates, end about as low as any."""
    objective, trial = _scaled_down(problem.objective, plan)
    rates = [rounded(rate) for rate in np.geomspace(*_span(problem, trial), LANES)]
    # The last updates, and a few more, since a run that chatters is only sometimes at its worst.
    marks = np.unique(np.maximum(trial.updates - np.array([0, 1, 2, 3, trial.batches, trial.updates // 10]), 1))
    ends = np.array(list(iterates(objective, trial, rates, marks)))
    costs = Surface(objective).cost(ends.reshape(-1, ends.shape[-1])).reshape(len(rates), -1).mean(axis=1)
    costs = np.maximum(costs, (costs + np.r_[costs[1:], costs[-1]]) / 2)  # no lucky rate, nor one on a cliff's edge
    ranks = np.argsort(np.maximum(costs, costs.min() + 1e-4 * problem.floor), kind="stable")
    # With more updates, a lower rate both travels further and chatters less.
    longer = plan.optimizer.reach(plan.updates, plan.tuning) / trial.optimizer.reach(trial.updates, trial.tuning)
    ranked = [rounded(rates[rank] / np.sqrt(longer)) for rank in ranks]
    # The lowest end can still chatter too much to be usable. Where real runs are quick, pass over any that fail.
    method = Method(problem, plan)
    affordable = ranked[: min(int(_CHECKING_SECONDS / method.effort()), LANES // 2)]
    return next((rate for rate in affordable if not method.run(rate).verdict.failed), ranked[0])


def _scaled_down(objective: Objective, plan: Plan) -> tuple[Objective, Plan]:
    """The job itself if it is small. Otherwise fewer rows, and then fewer updates."""
    plan = replace(plan, step_tolerance=0.0, cost_tolerance=0.0)
    visits = _WORK // (len(plan.start) + 4)
    if plan.rows <= _MOST_ROWS and plan.rows * plan.epochs <= visits:
        return objective, plan
    enough = _MOST_ROWS if plan.stochastic else np.clip(visits // plan.epochs, _FEWEST_ROWS, _MOST_ROWS)
    rows = min(plan.rows, int(enough))
    size = min(plan.batch_size, rows)
    if size < plan.batch_size or rows < plan.rows:
        rows -= rows % size  # a short last batch would add a jolt that the real run lacks
    epochs = max(1, min(plan.updates // -(-rows // size), visits // rows))
    sample = replace(objective, table=objective.table[sample_rows(plan.rows, rows)])
    return sample, replace(plan, rows=rows, batch_size=size, epochs=epochs)


def _span(problem: TableProblem, plan: Plan) -> tuple[float, float]:
    """The rates to try, round the lowest that could cover the distance to the optimum."""
    assert problem.optimum
    start, optimum = np.array(plan.start), problem.optimum
    unsure = np.sqrt((optimum.noise / problem.rows + problem.floor / problem.surface.scale) / optimum.modes[0][-1])
    distance = max(float(np.linalg.norm(start - optimum.weights)), float(unsure))
    rate = distance / plan.optimizer.reach(plan.updates, plan.tuning)
    magnified = max(1.0, float(np.sqrt(problem.gram.diagonal().max())) / 10)  # a large input magnifies each step
    if not plan.optimizer.stability:  # each weight moves by about the rate, whatever the slope
        return 1e-2 * rate / magnified, 1e4 * rate
    rate *= distance / max(float(problem.gap(start[None])[0]), problem.tolerance)
    # A penalty is a squared cost, and has a limit under any loss.
    limit = 0.9 * plan.optimizer.stability(plan.tuning) / (problem.objective.l2 or 1e-300)
    return 1e-2 * min(rate, limit) / magnified**2, min(1e4 * rate, limit)

"""Whether a run has gone on fitting its training rows at the expense of the held-out ones."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gdviz.engine.compiling import Array, Indices
from gdviz.engine.descent import iterates
from gdviz.engine.history import History, closing_windows
from gdviz.engine.plan import Plan
from gdviz.problems.table.ending import points_in_a_window, thinned
from gdviz.problems.table.facts import Overfit
from gdviz.problems.table.surface import predictions

if TYPE_CHECKING:
    from gdviz.problems.table.problem import TableProblem

_CLEAR_RISE = 1.05


def held_out_cost(problem: TableProblem, weights: Array) -> Array:
    """On the scale of the training cost, as the loss curves show it."""
    test = problem.test_surface
    assert test
    return test.cost(weights, exact=True) * problem.surface.scale / test.scale


def _trained_better(problem: TableProblem, weights: Array) -> bool:
    """Whether all later weights beat the first. A cost that falls only by shedding its penalty is underfitting."""
    costs = problem.gap(weights, exact=True)
    return all(part[1:].max() < part[0] for part in (costs, costs - problem.surface.penalty(weights)))


def _beyond_chance(problem: TableProblem, then: Array, now: Array) -> bool:
    """Whether the rise is shared by the held-out rows, by a paired t-test, and is not one or two rows' luck."""
    assert problem.test_surface
    objective = problem.test_surface.objective
    x, y = objective.table[:, :-1], objective.table[:, -1]
    before, after = (objective.cost.loss(predictions(problem.model, w, x), y, objective.delta) for w in (then, now))
    rises = after - before
    # A model with few weights for its rows has little room to overfit, so chance is the likelier reason.
    needed = 2.5 if 10 * problem.model.parameters < problem.rows else 1.0
    return len(y) > 2 and bool(rises.mean() * np.sqrt(len(y)) > needed * rises.std(ddof=1))


def _fact(plan: Plan, update: int, then: float, now: float, lowest: bool) -> Overfit:
    return Overfit(update, None if update % plan.batches else update // plan.batches, then, now, lowest)


def overfit(problem: TableProblem, plan: Plan, history: History) -> Overfit | None:
    """From a few kept updates. The whole closing window must be worse held out, and better trained, than one."""
    end, most = int(history.updates[-1]), points_in_a_window(problem)
    closing = closing_windows(end, plan.batches)[0]
    if problem.test_surface is None or closing[0] <= plan.batches:
        return None
    closing = closing[thinned(len(closing), min(most, 8))]
    wanted = np.geomspace(plan.batches, closing[0] - 1, min(24, 2 * most))
    earlier: Indices = np.unique(history.updates[np.searchsorted(history.updates, wanted)])
    costs = held_out_cost(problem, history.at(np.r_[earlier, closing]))
    best = int(costs[: len(earlier)].argmin())
    if not costs[len(earlier) :].min() > _CLEAR_RISE * costs[best]:
        return None
    weights = history.at(np.r_[earlier[best], closing])
    if not _trained_better(problem, weights) or not _beyond_chance(problem, weights[0], weights[-1]):
        return None
    return _fact(plan, int(earlier[best]), float(costs[best]), float(costs[-1]), False)


def at_best_epoch(
    problem: TableProblem, plan: Plan, rate: float, history: History, seen: Overfit, seconds: float
) -> Overfit:
    """The same from a replay, which measures the end of every epoch if `seconds` allows, and else of some."""
    assert problem.test_surface
    epochs = int(history.updates[-1]) // plan.batches
    affordable = max(int(seconds / problem.test_surface.effort), 12)
    every = epochs <= affordable
    chosen = np.arange(1, epochs + 1) if every else np.unique(np.geomspace(1, epochs, affordable).round())
    marks = chosen.astype(np.int64) * plan.batches
    weights = next(iterates(problem.objective, plan, [rate], marks))
    costs = held_out_cost(problem, weights)
    best = int(costs.argmin())
    if not (_trained_better(problem, weights[[best, -1]]) and costs[best] < seen.now):
        return seen
    return _fact(plan, int(marks[best]), float(costs[best]), seen.now, every)

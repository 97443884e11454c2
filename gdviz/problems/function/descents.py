"""Runs on a function: ordinary descent, and the two foils to set beside it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gdviz.engine.compiling import Array, Indices
from gdviz.engine.descent import as_history, descend, in_range, iterates
from gdviz.engine.history import History, marks_for
from gdviz.engine.plan import Plan
from gdviz.problems.method import Method

if TYPE_CHECKING:
    from gdviz.problems.function.problem import FunctionProblem


def histories(problem: FunctionProblem, method: Method[Any], rates: Sequence[float]) -> Iterator[History]:
    plan, marks = method.plan, marks_for(method.plan.epochs, 1)
    if not method.has_rate:
        points, best = guesses(problem, plan)
        yield from [History(marks, points[best[marks]])] * len(rates)
    elif plan.stochastic:
        # The classic mistake: each variable moves in turn. A step is counted once all have had their turn.
        for weights in iterates(problem.objective, plan, rates, marks * plan.batches):
            yield as_history(marks, weights)
    else:
        for rate, history in zip(rates, descend(problem.objective, plan, rates, problem.cost), strict=True):
            yield _up_to_the_edge(problem, plan, history, rate)


def _up_to_the_edge(problem: FunctionProblem, plan: Plan, history: History, rate: float) -> History:
    """A thinned history can skip the step that left the domain, which is the one to show."""
    if history.blew_up_at is None or history.blew_up_at - history.updates[-1] == 1:
        return history
    marks = np.arange(history.updates[-1] + 1, history.blew_up_at + 1)
    weights = next(iterates(problem.objective, plan, [rate], marks))
    fine = int(np.argmin(in_range(weights)))
    last = slice(max(0, fine - 2), fine)
    return History(np.r_[history.updates, marks[last]], np.r_[history.weights, weights[last]], int(marks[fine]))


def guesses(problem: FunctionProblem, plan: Plan) -> tuple[Array, Indices]:
    """The start and one random point in view for each step, and after each of them the place of the lowest so far."""
    tried = np.random.default_rng(plan.seed).uniform(problem.low, problem.high, (plan.epochs, len(problem.low)))
    points = np.r_[[plan.start], tried]
    values = np.nan_to_num(problem.cost(points), nan=np.inf)
    records = np.where(values == np.minimum.accumulate(values), np.arange(plan.epochs + 1), 0)
    return points, np.maximum.accumulate(records)

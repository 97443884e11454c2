"""Runs on a function: ordinary descent, and the two foils to set beside it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gdviz.engine.compiling import Array, Indices
from gdviz.engine.descent import as_history, descend, in_range, iterates
from gdviz.engine.history import History, marks_for
from gdviz.engine.plan import Objective, Plan
from gdviz.problems.function.site import Site
from gdviz.problems.method import Method, Run

_SECONDS_TO_READ_A_STEP = 1e-7


def histories(site: Site, method: Method[Any], rates: Sequence[float]) -> Iterator[History]:
    problem, plan, marks = method.problem, method.plan, marks_for(method.plan.epochs, 1)
    if not method.has_rate:
        points, best = guesses(site, plan)
        yield from [History(marks, points[best[marks]])] * len(rates)
    elif plan.stochastic:
        # The classic mistake: each variable moves in turn. A step is counted once all have had their turn.
        for weights in iterates(problem.objective, plan, rates, marks * plan.batches):
            yield as_history(marks, weights)
    else:
        for rate, history in zip(rates, descend(problem.objective, plan, rates, problem.cost), strict=True):
            yield _up_to_the_edge(problem.objective, plan, history, rate)


def _up_to_the_edge(objective: Objective, plan: Plan, history: History, rate: float) -> History:
    """A thinned history can skip the step that left the domain, which is the one to show."""
    if history.blew_up_at is None or history.blew_up_at - history.updates[-1] == 1:
        return history
    marks = np.arange(history.updates[-1] + 1, history.blew_up_at + 1)
    weights = next(iterates(objective, plan, [rate], marks))
    fine = int(np.argmin(in_range(weights)))
    last = slice(max(0, fine - 2), fine)
    return History(np.r_[history.updates, marks[last]], np.r_[history.weights, weights[last]], int(marks[fine]))


def every_step(run: Run[Any], seconds: float) -> Array | None:
    """The start and the point after each step. Where the history is thinned, that takes a replay within `seconds`."""
    if len(run.history.updates) > run.updates:
        return run.history.weights
    if run.method.effort() + _SECONDS_TO_READ_A_STEP * run.updates > seconds:
        return None
    return run.problem.replayed(run, np.arange(run.updates + 1))


def guesses(site: Site, plan: Plan) -> tuple[Array, Indices]:
    """The start and one random point in view for each step, and after each of them the place of the lowest so far."""
    tried = np.random.default_rng(plan.seed).uniform(site.low, site.high, (plan.epochs, len(site.low)))
    points = np.r_[[plan.start], tried]
    values = np.nan_to_num(site.height(points), nan=np.inf)
    records = np.where(values == np.minimum.accumulate(values), np.arange(plan.epochs + 1), 0)
    return points, np.maximum.accumulate(records)

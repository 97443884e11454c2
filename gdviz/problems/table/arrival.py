"""When a run arrived at the lowest cost, or how long it would still need."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from gdviz.engine.descent import iterates
from gdviz.engine.history import History, marks_for
from gdviz.problems import findings
from gdviz.problems.facts import Arrival, Fact
from gdviz.problems.method import Run
from gdviz.problems.response import gain
from gdviz.problems.table.facts import EndsClose
from gdviz.problems.table.judge import judge
from gdviz.problems.verdict import Verdict

if TYPE_CHECKING:
    from gdviz.problems.table.problem import TableProblem

_SECONDS_FOR_A_WEIGHT = 1.2e-8  # to keep one weight of one update, and bound the gap there
_ALWAYS_SECONDS = 2e-4  # even a run on the dial can afford this


def arrival(problem: TableProblem, run: Run[Any], seconds: float) -> Iterator[Fact]:
    tolerance, converged = problem.tolerance, run.verdict is Verdict.CONVERGED
    if not converged and (not seconds or run.cost - problem.lowest > tolerance):
        return
    place = "within 0.1% of the lowest cost" if tolerance > problem.floor else "at an all but perfect fit"
    thinned = len(run.history.updates) <= run.updates
    outside_at = _seen_outside(problem, run.history) if thinned and seconds else None
    if (update := _first_update_inside(problem, run, outside_at or 0, seconds + _ALWAYS_SECONDS)) is not None:
        yield Arrival(update, tolerance, place, problem.unit, converged)
    elif converged:
        yield EndsClose(tolerance, place, outside_at)


def _first_update_inside(problem: TableProblem, run: Run[Any], first: int, seconds: float) -> int | None:
    """Every update is measured, backwards from the end, as far as the last one outside. None if that takes too long."""
    weights, effort = run.history.weights, problem.surface.effort
    if len(weights) <= run.updates:
        kept = (run.updates - first) * weights.shape[1]
        seconds -= _ALWAYS_SECONDS + run.method.effort() + kept * _SECONDS_FOR_A_WEIGHT
        if seconds < 0:
            return None
        weights = next(iterates(problem.objective, run.plan, [run.rate], np.arange(first, run.updates + 1)))
    doubtful = np.flatnonzero(problem.gap_bound(weights) > problem.tolerance)
    block = max(1, int(_ALWAYS_SECONDS / effort))
    while len(doubtful):
        doubtful, latest = doubtful[:-block], doubtful[-block:]
        if (seconds := seconds - len(latest) * effort) < 0:
            return None
        if len(outside := latest[problem.gap(weights[latest], exact=True) > problem.tolerance]):
            return min(first + int(outside[-1]) + 1, run.updates)
    return first


def _seen_outside(problem: TableProblem, history: History) -> int | None:
    """A late kept update that lies outside the tolerance. The estimate finds it, and all the rows confirm it."""
    places = np.unique(np.linspace(0, len(history.updates) - 1, 48).astype(int))
    likely = places[problem.gap(history.weights[places]) > 2 * problem.tolerance][-1:]
    confirmed = likely[problem.gap_exceeds(history.weights[likely], problem.tolerance)]
    return int(history.updates[confirmed[0]]) if len(confirmed) else None


def forecast(problem: TableProblem, run: Run[Any], seconds: float) -> Iterator[Fact]:
    assert problem.optimum
    plan, method, goal = run.plan, run.method, problem.optimum.weights
    if not plan.optimizer.stability:
        return findings.forecast(run, seconds)
    curvatures, directions = problem.optimum.modes
    pull = run.rate * curvatures * (plan.batch_size if problem.objective.cost.summed else 1)

    # A first guess, from how fast the gap shrinks along each direction of the bowl.
    gaps = 0.5 * problem.surface.scale * curvatures * ((run.weights - goal) @ directions) ** 2
    pace = np.clip(np.minimum(pull * gain(plan), np.abs(2 - pull)), 1e-300, 1 / gain(plan) / 2)
    updates = np.max(np.log(np.maximum(gaps / problem.tolerance, 1)) / (2 * pace))
    guess = math.ceil(min(1.15 * updates / plan.batches, 1e13)) + 3

    def in_closed_form(epochs: int) -> Verdict:
        """Each update of plain batch descent multiplies the distance along each direction by 1 − pull."""
        marks = marks_for(epochs, 1)
        shrunk = np.exp(marks[:, None] * np.log1p(-np.minimum(pull, 0.5)))  # keeps the digits of a tiny pull
        left = np.where(pull < 0.5, shrunk, (1 - pull) ** marks[:, None].astype(float))
        weights = goal + (left * ((np.array(plan.start) - goal) @ directions)) @ directions.T
        return judge(problem, replace(plan, epochs=epochs), History(marks, weights), stable=True).verdict

    closed = method.exact_limit is not None and gain(plan) == 1
    return findings.forecast(run, seconds, guess, in_closed_form if closed else None)

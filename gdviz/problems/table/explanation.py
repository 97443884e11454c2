"""The facts about a run on a table, in the order to say them: what happened, why, and how good the answer is."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from gdviz.engine.history import closing_windows
from gdviz.problems import findings, looking
from gdviz.problems.facts import Fact
from gdviz.problems.method import Run
from gdviz.problems.table import causes
from gdviz.problems.table.answer import Line
from gdviz.problems.table.arrival import arrival, forecast
from gdviz.problems.table.facts import Astray, Overfit, Overshoot, Quality, Rebound, Wobble, Zeros
from gdviz.problems.table.layers import many_dead
from gdviz.problems.table.overfitting import at_best_epoch
from gdviz.problems.verdict import Verdict

if TYPE_CHECKING:
    from gdviz.problems.table.problem import TableProblem

_ROWS_SCORED_ON_THE_DIAL = 5000


def facts(problem: TableProblem, run: Run[Line], seconds: float) -> list[Fact]:
    with np.errstate(all="ignore"):
        story = _failure if run.verdict.failed else _progress
        return [
            *story(problem, run, seconds),
            *looking.facts(run),
            *_zeros(problem, run),
            *_dead(problem, run, seconds),
            *_quality(problem, run, seconds),
            *findings.early_stop(run),
        ]


def _failure(problem: TableProblem, run: Run[Line], seconds: float) -> Iterator[Fact]:
    yield from findings.too_high(run)
    yield from findings.overflow(run)
    yield from run.judgement.facts
    if run.verdict is Verdict.DIVERGING:
        yield from causes.of_steepness(problem, run.plan)
    elif problem.linear:
        yield from () if run.judgement.facts else _wobble(problem, run)
        yield from causes.of_noise(problem, run, seconds)


def _progress(problem: TableProblem, run: Run[Line], seconds: float) -> Iterator[Fact]:
    verdict = run.verdict
    if verdict is Verdict.SLOW:
        yield from findings.blame_on_decay(run, seconds)
    for fact in run.judgement.facts:
        if seconds and isinstance(fact, Overfit):
            fact = at_best_epoch(problem, run.plan, run.rate, run.history, fact, 2 * seconds)
        yield fact
    if verdict is Verdict.NOISY:
        yield from causes.sampling(run.plan)
        yield from _wobble(problem, run) if problem.linear else ()
        yield from causes.of_noise(problem, run, seconds)
    if problem.optimum is None or problem.blurred:
        return
    yield from arrival(problem, run, seconds)
    if verdict in (Verdict.CONVERGED, Verdict.SLOW) and not run.plan.stochastic:
        yield from [Overshoot()] if findings.overshoots(run.history) else _rebound(problem, run)
    if verdict is Verdict.SLOW:
        valley = list(causes.of_delay(problem, run))
        yield from valley
        if valley or run.cost - problem.lowest <= problem.tolerance:
            yield from _astray(problem, run)
        yield from forecast(problem, run, 1.5 * seconds)


def _zeros(problem: TableProblem, run: Run[Line]) -> Iterator[Fact]:
    if problem.objective.l1 and not run.verdict.failed:
        penalised, optimum = problem.model.penalised > 0, problem.optimum
        exact = int((optimum.weights[penalised] == 0).sum()) if optimum and not optimum.flat.size else None
        yield Zeros(int((run.weights[penalised] == 0).sum()), int(penalised.sum()), exact)


def _dead(problem: TableProblem, run: Run[Line], seconds: float) -> Iterator[Fact]:
    affordable = seconds or problem.rows <= _ROWS_SCORED_ON_THE_DIAL
    if problem.model.hidden and affordable and run.verdict is not Verdict.DIVERGING:
        yield from many_dead(problem, run.plan, run.weights)


def _quality(problem: TableProblem, run: Run[Line], seconds: float) -> Iterator[Fact]:
    if run.verdict.failed or not (seconds or problem.rows <= _ROWS_SCORED_ON_THE_DIAL):
        return
    metric, line = "accuracy" if problem.objective.cost.classifies else "r2", run.answer
    if (value := line.metrics[metric]) is not None and np.isfinite(value):
        exact = problem.exact_metrics[metric] if problem.exact_metrics else None
        yield Quality(metric, value, exact, line.test_metrics[metric] if line.test_metrics else None)


def _name(problem: TableProblem, j: int) -> str | None:
    """As the equation has it. A straight line's slope is the same about any point, so it keeps the column's name."""
    names = problem.notation.names if problem.design.powers.max() > 1 else problem.design.names
    return problem.named(["intercept", *names])[j] if j else None


def _wobble(problem: TableProblem, run: Run[Line]) -> Iterator[Fact]:
    """The slope that moves most for its standard error, if it has moved both ways."""
    window = closing_windows(run.updates, run.plan.batches)[0]
    weights = run.history.at(window)
    values = problem.notation.coefficients(weights)
    spread = problem.own_units(weights).std(axis=0) / (problem.errors if problem.optimum else 1)
    j = int(np.where(problem.model.penalised, np.nan_to_num(spread), -1).argmax())
    moves = np.diff(values[:, j])
    if (moves > 0).any() and (moves < 0).any():
        low, high = values[:, j].argmin(), values[:, j].argmax()
        updates = int(window[low]), int(window[high])
        yield Wobble(_name(problem, j), float(values[low, j]), float(values[high, j]), updates, run.verdict.failed)


def _rebound(problem: TableProblem, run: Run[Line]) -> Iterator[Fact]:
    if run.verdict is Verdict.CONVERGED or problem.surface.sampled or not problem.objective.cost.curvature:
        return
    gaps = problem.gap(run.history.weights[:64])
    moves = np.sign(np.diff(gaps)) * (np.abs(np.diff(gaps)) > 1e-9 * (problem.lowest + gaps[1:]))
    rise = int((moves > 0).argmax())
    if moves[0] < 0 < moves[rise] and (moves[rise:] < 0).any():
        yield Rebound(rise + 1)


def _astray(problem: TableProblem, run: Run[Line]) -> Iterator[Fact]:
    """The slope that lies furthest outside its leeway, or failing that the intercept."""
    assert problem.optimum
    got, exact = problem.notation.coefficients(np.array([run.weights, problem.optimum.weights]))
    astray = np.nan_to_num(np.abs(problem.own_units(run.weights - problem.optimum.weights)) / problem.leeway)
    slopes = np.where(problem.model.penalised, astray, 0)
    j = int(slopes.argmax()) if slopes.max() > 1 else 0
    if astray[j] > 1 and (j or problem.one_line):
        yield Astray(_name(problem, j), float(got[j]), float(exact[j]))

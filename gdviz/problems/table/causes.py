"""Why a run on a table is slow, noisy or diverging. A cause follows from a closed form, or is tested by a run."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.engine.history import closing_windows
from gdviz.engine.plan import Plan
from gdviz.problems.facts import Fact
from gdviz.problems.method import Run
from gdviz.problems.table.facts import (
    Correlated,
    FarRow,
    Kinks,
    Sampling,
    ShortBatch,
    SteepPenalty,
    Unscaled,
    Unstandardized,
    Valley,
)
from gdviz.problems.table.far_rows import FAR_OUT
from gdviz.problems.table.judge import FLAT, in_valley

if TYPE_CHECKING:
    from gdviz.problems.table.problem import TableProblem


def even_batch_size(rows: int, near: int) -> int:
    """A batch size close to `near` that leaves no tiny last batch."""
    sizes = range(max(2, round(0.75 * near)), max(2, round(1.25 * near)) + 1)
    return min(
        rows, min(sizes, key=lambda size: ((-rows % size) * 4 > size, -rows % size * 2 > size, abs(size - near)))
    )


def has_short_batch(problem: TableProblem, plan: Plan) -> bool:
    """Whether the last batch is so short that its few rows, averaged, might jolt the run once an epoch."""
    return 3 * plan.last_batch <= plan.batch_size and not problem.objective.cost.summed


def _correlations(problem: TableProblem) -> Array:
    """The mean products of the inputs once they are standardized: their correlations, if there is an intercept.

    Below the QR's first row, the columns are centred.
    """
    columns = problem.surface.triangle[int(problem.objective.intercept) :, 1:-1]
    columns = columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-300)
    return np.asarray(columns.T @ columns)


def of_steepness(problem: TableProblem, plan: Plan) -> Iterator[Fact]:
    """What makes a squared cost steep, if one thing stands out."""
    if not problem.surface.least_squares or plan.optimizer.batch_only:
        return
    design, correlations = problem.design, _correlations(problem)
    penalty = problem.objective.l2 / problem.surface.scale
    standardized = problem.objective.cost.curvature * max(float(np.linalg.eigvalsh(correlations)[-1]), 1.0) + penalty
    if penalty > 0.5 * problem.steepest():
        yield SteepPenalty()
    elif not design.standardized and design.powers.max() == 1 and (ratio := problem.steepest() / standardized) > 3:
        sizes = np.sqrt(problem.gram.diagonal()[1:])
        yield Unscaled(design.names[sizes.argmax()], float(sizes.max()), ratio)
    elif plan.stochastic and design.powers.max() == 1:
        row = problem.longest_row[0]
        inputs = problem.objective.table[:, :-1]
        deviations = np.maximum(np.linalg.norm(problem.surface.triangle[1:, 1:-1], axis=0), 1e-300)
        out = np.abs(inputs[row] - np.ones(len(inputs)) @ inputs / len(inputs)) / deviations
        if FAR_OUT <= out.max() <= np.sqrt(problem.rows):
            at = int(design.rows[row])
            yield FarRow(at + 1, int(design.dataset.lines[at]), design.names[out.argmax()], float(out.max()))


def sampling(plan: Plan) -> Iterator[Fact]:
    if plan.stochastic:
        yield Sampling(plan.batch_size, plan.rows, plan.shuffled)


def of_noise(problem: TableProblem, run: Run[Any], seconds: float) -> Iterator[Fact]:
    plan = run.plan
    if has_short_batch(problem, plan) and run.method.effort() < seconds:
        even = run.method.changed(batch_size=even_batch_size(plan.rows, plan.batch_size))
        if not has_short_batch(problem, even.plan) and even.run(run.rate).judgement.gap < 0.5 * run.judgement.gap:
            yield ShortBatch(plan.last_batch, even.plan.batch_size)
    if not (plan.stochastic or problem.objective.cost.curvature) and plan.schedule == "constant" and run.updates >= 16:
        late, earlier = (np.diff(run.history.at(window), axis=0) for window in closing_windows(run.updates, 1))
        if np.linalg.norm(late, axis=1).mean() > 0.8 * np.linalg.norm(earlier, axis=1).mean():
            yield Kinks()


def of_delay(problem: TableProblem, run: Run[Any]) -> Iterator[Fact]:
    """A valley, and what makes it."""
    assert problem.optimum
    if run.plan.optimizer.textbook_rate:  # Newton's method is as quick along a valley as across it
        return
    if problem.surface.sampled or not (problem.goal and in_valley(problem, run.weights)):
        return
    offset, side = run.weights - problem.optimum.weights, problem.optimum.modes[1][:, -1]
    across = problem.optimum.weights + np.linalg.norm(offset) * np.array([side, -side])
    gaps = problem.gap(np.vstack([run.weights, across]))
    if not (gaps[0] > problem.floor and FLAT / 3 < (ratio := float(gaps[1:].min() / gaps[0])) < np.inf):
        return
    yield Valley(ratio, tuple(side.tolist()))
    plain = problem.design.powers.max() == 1
    if not problem.design.standardized:
        flattest, steepest = np.linalg.eigvalsh(_correlations(problem))[[0, -1]].tolist()
        known = plain and problem.surface.quadratic and not problem.objective.l2 and steepest < flattest * ratio / 2
        yield Unstandardized(steepest / flattest if known else None)
    elif problem.model.inputs > 1 and plain and problem.objective.intercept:
        to_go = np.abs(offset).reshape(-1, len(problem.gram)).max(axis=0)[1:]
        first, second = sorted(np.argsort(-to_go)[:2].tolist())
        if abs(correlation := float(_correlations(problem)[first, second])) >= 0.9:
            yield Correlated((problem.design.names[first], problem.design.names[second]), correlation)

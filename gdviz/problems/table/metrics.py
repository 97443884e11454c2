"""How good a fit is, on every row, and how far its coefficients can be trusted."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from gdviz import progress
from gdviz.engine.compiling import Array, Indices

if TYPE_CHECKING:
    from gdviz.problems.table.problem import TableProblem

Metrics = dict[str, float | None]
Blocks = Iterator[tuple[Array, Array]]

_BLOCK_ROWS = 1 << 15


def _blocks(problem: TableProblem, weights: Array, table: Array) -> Blocks:
    """Predictions beside their targets, a few rows at a time, so that a large table needs no more memory."""
    for rows in progress.blocks(len(table), _BLOCK_ROWS):
        yield problem.predict(weights, table[rows, :-1]), problem.design.in_target_units(table[rows, -1])


def _regression(blocks: Blocks, rows: int, centre: float) -> Metrics:
    sums, defined = np.zeros(4), True
    for z, y in blocks:
        defined &= bool(z.min() >= 0 and y.min() >= 0)
        logs = np.log1p(z) - np.log1p(y) if defined else np.zeros(0)
        sums += [np.sum((z - y) ** 2), np.abs(z - y).sum(), np.sum((y - centre) ** 2), np.sum(logs**2)]
    mse, mae, variance, msle = (sums / rows).tolist()
    return {
        "mse": mse,
        "rmse": mse**0.5,
        "mae": mae,
        "r2": 1 - mse / variance if variance else None,
        "rmsle": msle**0.5 if defined else None,
    }


def _tally(problem: TableProblem, blocks: Blocks) -> tuple[Indices, float]:
    """The confusion matrix, and the sum of the rows' losses."""
    classes, cost = len(problem.classes), problem.objective.cost
    cells, loss = np.zeros(classes**2, np.int64), 0.0
    for z, y in blocks:
        cells += np.bincount(classes * y.astype(int) + np.maximum(problem.likeliest(z), 0), minlength=len(cells))
        loss += float(cost.loss(z, y, 0.0).sum()) if cost.log_odds else 0.0
    return cells.reshape(classes, classes), loss


@np.errstate(all="ignore")
def confusion(problem: TableProblem, weights: Array, table: Array) -> Indices:
    """A row for each actual class, and a column for each predicted one."""
    return _tally(problem, _blocks(problem, weights, table))[0]


def _classification(problem: TableProblem, blocks: Blocks, rows: int) -> Metrics:
    cells, loss = _tally(problem, blocks)
    found = {
        "accuracy": int(cells.trace()) / rows,
        "log_loss": loss / rows if problem.objective.cost.log_odds else None,
    }
    if problem.several:
        return found
    (true_negative, false_positive), (false_negative, true_positive) = cells.tolist()
    return found | {
        "true_positive": true_positive,
        "false_positive": false_positive,
        "false_negative": false_negative,
        "true_negative": true_negative,
    }


def metrics(problem: TableProblem, weights: Array, table: Array) -> Metrics:
    """In the target's own units. One that is not defined here is None."""
    blocks, cost, y = _blocks(problem, weights, table), problem.objective.cost, table[:, -1]
    with np.errstate(all="ignore"):
        if cost.classifies:
            return _classification(problem, blocks, len(table))
        centre = y.mean(keepdims=True) if np.ptp(y) else y[:1]  # a constant's mean can be off by a rounding
        return _regression(blocks, len(table), float(problem.design.in_target_units(centre)[0]))


def margins_of_error(problem: TableProblem, to_own_units: Array) -> Array | None:
    """Half the width of each coefficient's 95% interval; NaN for one that is not unique.

    The textbook intervals hold for least squares (Student's t) and logistic regression (Wald), with no penalty.
    """
    from scipy.special import ndtri, stdtrit  # slow to import, and not needed for the first picture

    cost, optimum = problem.objective.cost, problem.optimum
    if optimum is None or problem.objective.l2 or problem.objective.l1 or not cost.has_intervals:
        return None
    freedom = problem.rows - optimum.root.shape[1]
    if freedom < 1:
        return None
    multiple = stdtrit(freedom, 0.975) if cost.squared else ndtri(0.975)
    with np.errstate(all="ignore"):
        errors = optimum.widths(to_own_units) * np.sqrt(optimum.noise / problem.rows)
        return np.where(optimum.unique(to_own_units), multiple * errors, np.nan)

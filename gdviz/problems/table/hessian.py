"""The second derivatives of a linear model's cost, for Newton's method."""

import numpy as np

from gdviz import progress
from gdviz.engine.compiling import Array
from gdviz.engine.plan import Objective
from gdviz.problems.table.optimum import row_curvatures
from gdviz.problems.table.surface import Surface

_ROWS_AT_ONCE = 8192


def _on_rows(objective: Objective, weights: Array, rows: Array) -> Array:
    """Σ loss″·x·xᵀ, with a leading 1 in x."""
    from scipy.special import expit, softmax  # slow to import

    x, y = np.column_stack([np.ones(len(rows)), rows[:, :-1]]), rows[:, -1]
    z = weights.reshape(-1, x.shape[1]) @ x.T
    if len(z) > 1:  # softmax has a block for each pair of classes
        p = softmax(z, axis=0)
        pairs = [[p[a] * ((a == b) - p[b]) for b in range(len(p))] for a in range(len(p))]
    elif objective.cost.log_odds:
        pairs = [[expit(z[0]) * expit(-z[0])]]
    else:
        reach = 1e-4 * (objective.delta if objective.cost.uses_delta else 1.0)
        pairs = [[row_curvatures(objective, z[0], y, reach)]]
    return np.block([[(x.T * curvatures) @ x for curvatures in row] for row in pairs])


def hessian(surface: Surface, weights: Array) -> Array:
    objective, table = surface.objective, surface.objective.table
    if surface.least_squares:
        mean = objective.cost.curvature * surface.triangle[:, :-1].T @ surface.triangle[:, :-1]
    else:
        blocks = (table[rows] for rows in progress.blocks(len(table), _ROWS_AT_ONCE))
        mean = np.asarray(sum(_on_rows(objective, weights, block) for block in blocks)) / len(table)
    whole = surface.scale * mean + np.diag(objective.l2 * objective.model.penalised)
    return np.asarray(whole * np.outer(objective.free, objective.free))

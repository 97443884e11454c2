"""What can go wrong inside a network: a gradient that fades on its way back, and ReLU units that are never on."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gdviz import progress
from gdviz.engine.compiling import Array
from gdviz.engine.models import Network
from gdviz.engine.plan import Objective, Plan
from gdviz.problems.table.facts import DeadUnits, VanishingGradient

if TYPE_CHECKING:
    from gdviz.problems.table.problem import TableProblem

_FADED = 20  # times smaller in the first layer than in the last
_MANY_DEAD = 0.25  # a smaller share is usual, and does little harm
_ROWS_AT_ONCE = 1024


def _blocks(rows: Array) -> Iterator[Array]:
    return (rows[some] for some in progress.blocks(len(rows), _ROWS_AT_ONCE))


def gradient_sizes(objective: Objective, weights: Array, table: Array) -> Array:
    """For each layer from the first to the output, the root mean square of one row's slope for one of its weights.

    The cost's own gradient would not do: rows that pull opposite ways cancel in it, by luck and in every layer.
    """
    model = objective.model
    assert isinstance(model, Network)
    squares = np.zeros(len(model.shapes))
    for block in _blocks(table):
        layers = model.backwards(weights, block[:, :-1], block[:, -1], objective.slope)
        squares += [(shares**2).mean(axis=0) @ (1 + (a**2).sum(axis=0)) / (1 + len(a)) for shares, a in layers]
    return np.sqrt(squares / len(table))


def dead_units(model: Network, weights: Array, x: Array) -> NDArray[np.bool_]:
    """For each hidden unit, layer after layer, whether it is a ReLU that gives 0 on every row of x."""
    dead = np.full(sum(model.hidden), not model.activation.bounded)
    for block in _blocks(x):
        if not dead.any():
            break
        dead &= ~np.vstack(model.forwards(weights, block)[1:-1]).any(axis=1)
    return dead


def vanishing_gradient(problem: TableProblem, weights: Array) -> VanishingGradient | None:
    if len(problem.model.hidden) < 2:
        return None
    sizes = gradient_sizes(problem.objective, weights, problem.objective.table)
    fades = (np.diff(sizes) > 0).all() and 0 < _FADED * sizes[0] < sizes[-1]
    return VanishingGradient(float(sizes[0]), float(sizes[-1])) if fades else None


def many_dead(problem: TableProblem, plan: Plan, weights: Array) -> Iterator[DeadUnits]:
    model, x = problem.model, problem.objective.table[:, :-1]
    assert isinstance(model, Network)
    dead = dead_units(model, weights, x)
    whole = [bool(layer.all()) for layer in np.split(dead, np.cumsum(model.hidden)[:-1])]
    if any(whole) or dead.mean() >= _MANY_DEAD:
        at_start = int(dead_units(model, np.array(plan.start), x).sum())
        yield DeadUnits(int(dead.sum()), len(dead), at_start, whole.index(True) + 1 if any(whole) else None)

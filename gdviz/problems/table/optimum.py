"""The exact optimum of a linear model, and the shape of the bowl around it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gdviz.engine.compiling import Array
from gdviz.engine.costs import Solver
from gdviz.engine.plan import Objective
from gdviz.lazy import lazy
from gdviz.problems.table import solvers
from gdviz.problems.table.algebra import Inverse, invert

_WARM_START_ROWS = 4000


@dataclass(frozen=True, eq=False)
class Optimum:
    """`hessian` and `noise` describe the cost averaged over rows, also where the cost in use is a sum."""

    weights: Array
    hessian: Array  # smoothed, for a cost with kinks
    root: Array  # root @ root.T is the Hessian's inverse
    noise: float  # one row's gradient has a covariance of about noise × hessian
    flat: Array  # its columns are the directions along which the cost does not change

    @lazy
    def modes(self) -> tuple[Array, Array]:
        """The bowl's curvatures, rising, and their directions as columns."""
        curvatures, directions = np.linalg.eigh(self.hessian)
        return np.maximum(curvatures, 0.0), directions

    def unique(self, to_own_units: Array) -> NDArray[np.bool_]:
        """Which coefficients are the same in every best fit."""
        with np.errstate(all="ignore"):
            rows = to_own_units / np.abs(to_own_units).max(axis=1, keepdims=True)
        moved = np.abs(rows @ self.flat) > 1e-7 * np.abs(self.flat).max(axis=0, initial=0.0)
        return np.asarray(~moved.any(axis=1))

    def widths(self, to_own_units: Array) -> Array:
        """How far each coefficient can move for a rise of ½ in the cost. Times √(noise/n), its standard error."""
        with np.errstate(all="ignore"):
            return np.asarray(np.hypot.reduce(np.abs(to_own_units @ self.root), axis=1))


def find_optimum(objective: Objective, triangle: Array) -> Optimum | None:
    """None where there is no minimum. `triangle` is `algebra.triangle` of the objective's table."""
    cost, rows = objective.cost, len(objective.table)
    ridge = objective.model.penalised * objective.l2 / (rows if cost.summed else 1)
    curvature = cost.curvature or 1.0
    stacked = np.vstack([np.sqrt(curvature) * triangle[:, :-1], np.diag(np.sqrt(ridge))])
    inverse = invert(stacked)
    if cost.squared:
        weights = inverse.solve(np.r_[np.sqrt(curvature) * triangle[:, -1], np.zeros(len(ridge))])
        squares = float(np.sum((triangle @ np.r_[weights, -1.0]) ** 2))
        variance = squares * rows / max(rows - inverse.root.shape[1], 1)
        return Optimum(weights, stacked.T @ stacked, inverse.root, curvature * variance, inverse.flat)

    basis = inverse.root[1:].T @ objective.table[:, :-1].T
    basis += inverse.root[:1].T
    y = np.ascontiguousarray(objective.table[:, -1])
    small_ridge = inverse.root.T @ (ridge[:, None] * inverse.root)
    if cost.solver is Solver.LOGISTIC:
        return _logistic(basis, y, small_ridge, inverse, stacked)
    return _kinked(objective, basis, y, small_ridge, inverse, stacked)


def _around(u: Array, hessian: Array, noise: float, inverse: Inverse, stacked: Array, flat: Array) -> Optimum:
    """Carry an optimum and its Hessian from the orthonormal basis back to the optimizer's space."""
    back = inverse.left.T @ stacked
    curvatures, directions = np.linalg.eigh(hessian)
    root = inverse.root @ directions / np.sqrt(np.maximum(curvatures, 1e-15 * curvatures[-1]))
    return Optimum(inverse.root @ u, back.T @ hessian @ back, root, noise, flat)


def _logistic(basis: Array, y: Array, ridge: Array, inverse: Inverse, stacked: Array) -> Optimum | None:
    start = np.zeros(len(basis))
    if (stride := len(y) // _WARM_START_ROWS) > 3:
        rough = solvers.logistic(basis[:, ::stride].copy(), y[::stride].copy(), ridge, start)
        start = start if rough is None else rough[0]
    found = solvers.logistic(basis, y, ridge, start)
    return None if found is None else _around(*found, 1.0, inverse, stacked, inverse.flat)


def _kinked(objective: Objective, basis: Array, y: Array, ridge: Array, inverse: Inverse, stacked: Array) -> Optimum:
    cost, delta = objective.cost, objective.delta
    aim = 2 * y - 1 if cost.classifies else y
    # Only a classifier's bounds differ from row to row.
    targets = y if cost.classifies else y[:1]
    low, high = (np.broadcast_to(cost.slope(far, targets, delta), len(y)) for far in (-np.inf, np.inf))
    u = solvers.bounded_slope(basis, aim, (low, high), cost.curvature, ridge)
    z, flat = u @ basis, inverse.flat
    if cost.classifies and not ridge.any() and (margin := (aim * z).min()) > 1 - 1e-6:
        # Separable classes: any wide enough margin costs nothing, so no coefficient is unique.
        u, z, flat = u / margin, z / margin, np.eye(len(inverse.root))
    # A kink has no curvature of its own, but many rows' kinks add up to one. Measure it across a typical residual.
    reach = max(float(np.median(np.abs(z - aim))), 1e-4 * float(aim.std()), 1e-9 * float(np.abs(aim).max()), 1e-60)
    curvature = float(np.mean(cost.slope(z + reach, y, delta) - cost.slope(z - reach, y, delta))) / (2 * reach)
    curvature = max(curvature, 1e-12 / reach)
    noise = float(np.mean(cost.slope(z, y, delta) ** 2)) / curvature
    return _around(u, curvature * (basis @ basis.T) / len(y) + ridge, noise, inverse, stacked, flat)

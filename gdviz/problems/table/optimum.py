"""The exact optimum of a linear model, and the shape of the bowl around it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdviz.engine.compiling import Array
from gdviz.engine.costs import Solver, probability
from gdviz.engine.plan import Objective
from gdviz.lazy import lazy
from gdviz.problems.table import solvers
from gdviz.problems.table.algebra import Inverse, denoised, invert, moved
from gdviz.problems.table.lasso import lasso, proximal_newton
from gdviz.problems.table.separation import SETTLED_LOSS, Separation, Split, split_off
from gdviz.problems.table.surface import sample_rows


@dataclass(frozen=True, eq=False)
class Optimum:
    """`hessian` and `noise` describe the cost averaged over rows, also where the cost in use is a sum."""

    weights: Array
    hessian: Array  # smoothed, for a cost with kinks
    root: Array  # root @ root.T is the Hessian's inverse
    noise: float  # one row's gradient has a covariance of about noise × hessian
    flat: Array  # its columns are the directions along which the cost does not change
    separation: Separation | None = None  # if endless, `weights` are a point within 1e-9 of the cost's infimum

    @lazy
    def modes(self) -> tuple[Array, Array]:
        """The bowl's curvatures, rising, and their directions as columns."""
        curvatures, directions = np.linalg.eigh(self.hessian)
        return np.maximum(curvatures, 0.0), directions

    def unique(self, to_own_units: Array) -> NDArray[np.bool_]:
        """Which coefficients are the same in every best fit."""
        return ~moved(to_own_units, self.flat)

    def coefficients(self, to_own_units: Array) -> Array:
        """The intercept and coefficients in the data's own units, with ±∞ for those that grow without end."""
        with np.errstate(all="ignore"):
            own: Array = to_own_units @ self.weights
            if not (self.separation and self.separation.endless):
                return own
            direction = self.separation.direction
            return np.where(moved(to_own_units, direction[:, None]), np.inf * (to_own_units @ direction), own)

    def widths(self, to_own_units: Array) -> Array:
        """How far each coefficient can move for a rise of ½ in the cost. Times √(noise/n), its standard error."""
        with np.errstate(all="ignore"):
            return np.asarray(np.hypot.reduce(np.abs(to_own_units @ self.root), axis=1))


class Bowl(NamedTuple):
    """An optimum in an orthonormal basis."""

    bottom: Array
    hessian: Array
    noise: float


def find_optimum(objective: Objective, triangle: Array) -> Optimum | None:
    """None where the classes are completely separable and the cost has no minimum.

    `triangle` is `algebra.triangle` of the objective's table.
    """
    cost, rows = objective.cost, len(objective.table)
    ridge, pull = (
        objective.model.penalised * size / (rows if cost.summed else 1) for size in (objective.l2, objective.l1)
    )
    curvature = cost.curvature if 0 < cost.curvature < np.inf else 1.0
    stacked = np.vstack([np.sqrt(curvature) * triangle[:, :-1], np.diag(np.sqrt(ridge))])
    inverse = invert(stacked)
    if cost.squared:
        target = np.r_[np.sqrt(curvature) * triangle[:, -1], np.zeros(len(ridge))]
        weights = lasso(stacked, target, pull, np.zeros(len(pull))) if pull.any() else inverse.solve(target)
        squares = float(np.sum((triangle @ np.r_[weights, -1.0]) ** 2))
        variance = squares * rows / max(rows - inverse.root.shape[1], 1)
        flat = flat_under_l1(objective, weights, stacked) if pull.any() and inverse.flat.size else inverse.flat
        return Optimum(weights, stacked.T @ stacked, inverse.root, curvature * variance, flat)
    if pull.any():
        return _under_l1(objective, inverse, stacked, ridge, pull)

    basis = inverse.basis(objective.table)
    y = np.ascontiguousarray(objective.table[:, -1])
    bowl = _solve(objective, basis, y, inverse.root.T @ (ridge[:, None] * inverse.root))
    optimum = carried_back(bowl, inverse, stacked)
    if ridge.any() or not cost.classifies:
        return optimum

    z = bowl.bottom @ basis
    if (narrowest := ((2 * y - 1) * z).min()) > solvers.CLEAR_MARGIN:
        margin, endless = _enough_margin(objective, 1e-9)
        # Any wide enough margin costs nothing, so no coefficient is unique.
        return (
            None if endless else replace(optimum, weights=optimum.weights * margin / narrowest, flat=np.eye(len(ridge)))
        )
    split = split_off(
        lambda rows: solvers.weighted_gram(basis, (~rows).astype(float)),
        lambda ways, rows: ways.T @ basis[:, rows] * (2 * y[rows] - 1),
        cost.loss(z, y, objective.delta) < SETTLED_LOSS,
    )
    return _finite_part(objective, basis, y, split, inverse, stacked) if split else optimum


def _under_l1(objective: Objective, inverse: Inverse, stacked: Array, ridge: Array, pull: Array) -> Optimum:
    """The penalty rises in every direction, so there is always a minimum, and collinear inputs are not all alike."""
    cost, y = objective.cost, np.ascontiguousarray(objective.table[:, -1])
    inputs = np.vstack([np.full(len(y), float(objective.intercept)), objective.table[:, :-1].T])
    if cost.solver is Solver.LOGISTIC:

        def value(w: Array) -> float:
            return float(cost.loss(w @ inputs, y, 0.0).mean() + 0.5 * ridge @ w**2)

        @np.errstate(over="ignore")
        def shape(w: Array) -> tuple[Array, Array]:
            p = probability(w @ inputs)
            return inputs @ (p - y) / len(y) + ridge * w, solvers.weighted_gram(inputs, p * (1 - p)) + np.diag(ridge)

        weights = proximal_newton(value, shape, pull, np.zeros(len(pull)))
        hessian, noise = shape(weights)[1], 1.0
    else:
        weights, hessian, noise = _with_kinks(objective, inputs, ridge, pull)
    weights[~objective.free] = 0.0
    optimum = carried_back(
        Bowl(weights @ inverse.root, inverse.root.T @ hessian @ inverse.root, noise), inverse, stacked
    )
    flat = flat_under_l1(objective, weights, stacked) if inverse.flat.size else inverse.flat
    return replace(optimum, weights=weights, flat=flat)


def _with_kinks(objective: Objective, inputs: Array, ridge: Array, pull: Array) -> Bowl:
    """By the interior point, on standardized inputs: in an orthonormal basis, one steep corner would swamp the rest."""
    cost, y = objective.cost, np.ascontiguousarray(objective.table[:, -1])
    centres = inputs.mean(axis=1) * (pull > 0) * objective.intercept
    basis = inputs - centres[:, None]
    spreads = np.sqrt(np.mean(basis**2, axis=1))
    spreads[spreads == 0] = 1.0
    basis /= spreads[:, None]
    forth = np.diag(spreads)
    forth[0] += centres
    back = np.linalg.inv(forth)
    # A penalty steeper than the loss can ever be holds its weight at 0, however much steeper it is.
    steepest = max(float(np.abs(cost.slope(far, y, objective.delta)).max()) for far in (-np.inf, np.inf))
    corners = np.diag(np.minimum(pull / spreads, 2 * steepest))[:, pull > 0]
    bowl = _by_interior_point(objective, basis, y, back.T @ (ridge[:, None] * back), corners)
    # An interior point only comes very close to a corner.
    size = 1.0 if cost.classifies else float(np.abs(y - np.median(y)).mean() + 1e-6 * np.abs(y).mean())
    bottom = np.where((pull > 0) & (np.abs(bowl.bottom) <= 1e-8 * size), 0.0, bowl.bottom)
    return Bowl(np.where((pull > 0) & (bottom == 0), 0.0, back @ bottom), forth.T @ bowl.hessian @ forth, bowl.noise)


def flat_under_l1(objective: Objective, weights: Array, stacked: Array) -> Array:
    """Collinear inputs can trade weight for nothing only if each is in use, or on the very brink of it."""
    tied = (weights != 0) | (objective.model.penalised == 0)
    if objective.cost.curvature:  # otherwise the interior point has already used every input that it could
        tied |= np.abs(objective.gradient(weights)) >= (1 - 1e-7) * objective.l1_pull()
    among = invert(stacked[:, tied]).flat
    flat = np.zeros((len(weights), among.shape[1]))
    flat[tied] = among
    return flat


def carried_back(bowl: Bowl, inverse: Inverse, stacked: Array) -> Optimum:
    """From the orthonormal basis to the optimizer's space."""
    back = inverse.left.T @ stacked
    curvatures, directions = np.linalg.eigh(bowl.hessian)
    root = inverse.root @ directions / np.sqrt(np.maximum(curvatures, 1e-15 * curvatures[-1]))
    return Optimum(inverse.root @ bowl.bottom, back.T @ bowl.hessian @ back, root, bowl.noise, inverse.flat)


def _enough_margin(objective: Objective, loss: float) -> tuple[float, bool]:
    """The least whole margin at which a row's loss is down to `loss`, and whether it would fall further."""
    margins = np.arange(1.0, 100.0)
    losses = objective.cost.loss(margins, np.ones(len(margins)), objective.delta)
    first = min(int((losses > loss).sum()), len(margins) - 1)
    return float(margins[first]), bool(losses[first] > 0)


def _finite_part(
    objective: Objective, basis: Array, y: Array, split: Split, inverse: Inverse, stacked: Array
) -> Optimum:
    """Fit the overlapping rows, and then go just far enough along the direction that separates the others."""
    rows, fixed = split.rows, split.fixed
    share = 1 - float(rows.mean())
    bowl = _solve(objective, fixed.T @ basis[:, ~rows], y[~rows], np.zeros((fixed.shape[1],) * 2))
    flat = np.c_[inverse.flat, denoised(inverse.root @ split.free, inverse.norms)]
    within = Inverse(inverse.root @ fixed, inverse.left @ fixed, flat, inverse.norms)
    optimum = carried_back(bowl._replace(hessian=share * bowl.hessian), within, stacked)

    finite = _sparsest(optimum.weights, flat, inverse.norms)
    direction = denoised(inverse.root @ split.direction[:, None], inverse.norms)[:, 0]
    inputs, side = objective.table[rows, :-1], 2 * y[rows] - 1
    margins, gains = (side * (weights[0] + inputs @ weights[1:]) for weights in (finite, direction))
    margin, endless = _enough_margin(objective, 1e-9 * share)
    weights = finite + max(float(((margin - margins) / gains).max()), 0.0) * direction
    return replace(optimum, weights=weights, separation=Separation(rows, finite, direction, endless))


def _sparsest(weights: Array, flat: Array, norms: Array) -> Array:
    """Use each flat direction to bring one input's weight to 0, by elimination."""
    columns = np.c_[flat, weights]
    for k in range(flat.shape[1]):
        shares = np.abs(columns[:, k] * norms)
        pivot = 1 + shares[1:].argmax() if shares[1:].max() > 1e-7 * shares[0] else 0  # 0: there is no intercept
        columns[:, k + 1 :] -= np.outer(columns[:, k] / columns[pivot, k], columns[pivot, k + 1 :])
    return np.array(columns[:, -1])


def _solve(objective: Objective, basis: Array, y: Array, ridge: Array) -> Bowl:
    if objective.cost.solver is Solver.LOGISTIC:
        return Bowl(*solvers.logistic(basis, y, ridge), 1.0)
    if objective.cost.solver is Solver.INTERIOR_POINT:
        return _by_interior_point(objective, basis, y, ridge, np.zeros((len(basis), 0)))
    return _by_scipy(objective, basis, y, ridge)


def _by_interior_point(objective: Objective, basis: Array, y: Array, ridge: Array, corners: Array) -> Bowl:
    cost, delta = objective.cost, objective.delta
    aim = 2 * y - 1 if cost.classifies else y
    # Only a classifier's bounds differ from row to row.
    targets = y if cost.classifies else y[:1]
    low, high = (np.broadcast_to(cost.slope(far, targets, delta), len(y)) for far in (-np.inf, np.inf))
    u = solvers.bounded_slope(basis, aim, (low, high), cost.curvature, ridge, corners)
    z = u @ basis
    # A kink has no curvature of its own, but many rows' kinks add up to one. Measure it across a typical residual.
    reach = max(float(np.median(np.abs(z - aim))), 1e-4 * float(aim.std()), 1e-9 * float(np.abs(aim).max()), 1e-60)
    curvature = max(float(row_curvatures(objective, z, y, reach).mean()), 1e-12 / reach)
    noise = float(np.mean(cost.slope(z, y, delta) ** 2)) / curvature
    return Bowl(u, curvature * (basis @ basis.T) / len(y) + ridge, noise)


@np.errstate(all="ignore")
def _by_scipy(objective: Objective, basis: Array, y: Array, ridge: Array) -> Bowl:
    cost, delta = objective.cost, objective.delta
    ones = np.linalg.lstsq(basis @ basis.T + len(y) * ridge, basis.sum(axis=1))[0]  # z = 1 in every row
    size, u = float(y.std()) or 1.0, best_constant(objective) * ones

    def loss(z: Array) -> tuple[Array, Array]:
        return cost.loss(z, y, delta), cost.slope(z, y, delta)

    if cost.curvature:
        u = solvers.smooth(loss, basis, ridge, u, (size, 1.0, 1e-3 * size))  # z need not be in the target's units
    else:
        for width in size * 0.1 ** np.arange(8):
            u = solvers.smooth(solvers.rounded_off(loss, width), basis, ridge, u, (width,))
    z = u @ basis
    slopes = cost.slope(z, y, delta)
    # The loss may have kinks, so measure its curvature across a distance over which a typical slope changes by half.
    for reach in min(size, 1.0) * 4.0 ** np.arange(-10, 70):
        by_row = np.maximum(row_curvatures(objective, z, y, reach), 1e-12 / reach)
        if reach * by_row.mean() >= 0.5 * np.abs(slopes).mean():
            break
    return Bowl(u, solvers.weighted_gram(basis, by_row) + ridge, float(np.mean(slopes**2) / by_row.mean()))


def row_curvatures(objective: Objective, z: Array, y: Array, reach: float) -> Array:
    """Each row's second derivative, averaged over `reach` on either side of its prediction."""
    above, below = (objective.cost.slope(z + step, y, objective.delta) for step in (reach, -reach))
    return np.asarray((above - below) / (2 * reach))


@np.errstate(all="ignore")
def best_constant(objective: Objective) -> float:
    """The one prediction that costs least, where the mean slope changes sign. On a large table, that of a sample."""
    y = objective.table[sample_rows(len(objective.table), 4000), -1]
    # Bisecting asinh(z) reaches a constant of any size.
    low, high = -100.0, 100.0
    for _ in range(60):
        middle = (low + high) / 2
        falling = np.mean(objective.cost.slope(np.full(len(y), np.sinh(middle)), y, objective.delta)) < 0
        low, high = (middle, high) if falling else (low, middle)
    return float(np.sinh(high))

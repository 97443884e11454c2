"""The exact optimum for several classes.

Adding the same number to every class's score changes no probability, so the search is over contrasts: weights that add
up to 0 across the classes. A contest is one row against one class that is not its own. Separation is a matter of
contests, since a class can be told from a second without a mistake and still overlap a third.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from gdviz import progress
from gdviz.engine.compiling import Array, Indices
from gdviz.engine.costs import cross_entropy, cross_entropy_slope, softmax
from gdviz.engine.models import Softmax
from gdviz.engine.plan import Objective
from gdviz.problems.table import solvers
from gdviz.problems.table.algebra import Inverse, denoised, invert
from gdviz.problems.table.lasso import proximal_newton
from gdviz.problems.table.optimum import Bowl, Optimum, carried_back, flat_under_l1
from gdviz.problems.table.separation import SETTLED_LOSS, Mask, Separation, split_off

_WARM_START_ROWS = 4000
_WIDE_MARGIN = 23.0  # a contest won by this much costs 1e-10


class SoftmaxOptimum(Optimum):
    def coefficients(self, to_own_units: Array) -> Array:
        """Always finite: where they could grow without end, ∞ − ∞ would leave the classes that overlap unranked."""
        with np.errstate(all="ignore"):
            return to_own_units @ self.weights


@dataclass(frozen=True, eq=False)
class _Rows:
    """The scores are `mix @ u @ basis`, with a row for each class. `u` is kept as one long vector."""

    mix: Array
    basis: Array
    y: Indices
    ridge: Array
    decided: Mask | None = None  # contests that count as won already

    @property
    def contests(self) -> Mask:
        return np.asarray(np.arange(len(self.mix))[:, None] != self.y)

    def scores(self, u: Array) -> Array:
        z: Array = self.mix @ u.reshape(-1, len(self.basis)) @ self.basis
        return z if self.decided is None else np.where(self.decided, -1e300, z)

    def margins(self, u: Array) -> Array:
        z = self.scores(u)
        return np.asarray(np.take_along_axis(z, self.y[None], axis=0) - z)

    def cost(self, u: Array) -> float:
        return float(cross_entropy(self.scores(u), self.y, 0.0).mean() + 0.5 * u @ self.ridge @ u)

    def shape(self, u: Array) -> tuple[Array, Array]:
        """The gradient and the Hessian."""
        z = self.scores(u)
        p, slopes = softmax(z), cross_entropy_slope(z, self.y, 0.0)
        gradient = (self.mix.T @ (slopes @ self.basis.T)).ravel() / len(self.y)
        return gradient + self.ridge @ u, self._over_pairs(p, p) + self.ridge

    def gram(self, contests: Mask) -> Array:
        """The mean square of these contests' margins is u·gram·u."""
        own, rivals = (~self.contests).astype(float), contests.astype(float)
        return self._over_pairs(own, rivals) + self._over_pairs(rivals, own)

    def _over_pairs(self, first: Array, second: Array) -> Array:
        """Σ first[a]·second[b]·(za − zb)² over the pairs of classes, as a matrix. No term of it cancels another."""
        total = np.zeros_like(self.ridge)
        for a, b in combinations(range(len(self.mix)), 2):
            apart = self.mix[a] - self.mix[b]
            total += np.kron(np.outer(apart, apart), solvers.weighted_gram(self.basis, first[a] * second[b]))
        return total


def _newton(rows: _Rows, within: Array) -> tuple[Array, Array]:
    """The optimum among combinations of the columns of `within`, and the Hessian there.

    Where there is no minimum, it stops once the classes are separated, or the cost is within 1e-12 of its infimum.
    """
    u = np.zeros(len(within))
    if (stride := len(rows.y) // _WARM_START_ROWS) > 3 and rows.decided is None:
        rough, hessian = _newton(_Rows(rows.mix, rows.basis[:, ::stride].copy(), rows.y[::stride], rows.ridge), within)
        curvatures, directions = np.linalg.eigh(hessian)
        sure = directions[:, curvatures > 1e-6]  # a sample may be separated where the table is not
        u = sure @ (rough @ sure)
    here, open_ = rows.cost(u), rows.contests if rows.decided is None else rows.contests & ~rows.decided
    for attempt in range(200):
        progress.report("Finding the exact fit", min(attempt / 12, 0.95))
        gradient, hessian = rows.shape(u)
        step = -within @ np.linalg.lstsq(within.T @ hessian @ within, gradient @ within, rcond=1e-15)[0]
        largest = float(np.abs(rows.margins(step)[open_]).max())
        if largest < 1e-5:  # the error after this last step is about its square
            return u + step, hessian
        futile = largest > 0.5 and -gradient @ step < 1e-12
        while (there := rows.cost(u + step)) > here and largest > 0.5:
            step, largest = step / 2, largest / 2
        u, here = u + step, there
        if not rows.ridge.any() and (futile or rows.margins(u)[open_].min() > solvers.CLEAR_MARGIN):
            break
    return u, hessian


def softmax_optimum(objective: Objective, triangle: Array) -> tuple[Optimum | None, Array]:
    """The optimum and its weights. Where the classes are separable there is none, and the weights make no mistake."""
    model, y = objective.model, objective.table[:, -1].astype(np.int64)
    assert isinstance(model, Softmax)
    ridge = objective.l2 * model.penalised[: 1 + model.inputs]
    one_stacked = np.vstack([np.sqrt(objective.cost.curvature) * triangle[:, :-1], np.diag(np.sqrt(ridge))])
    one = invert(one_stacked)
    mix = np.linalg.svd(np.ones((model.classes, 1)))[0][:, 1:]
    same, stacked = np.eye(model.classes - 1), np.kron(mix.T, one_stacked)
    root, flat, norms = np.kron(mix, one.root), np.kron(mix, one.flat), np.tile(one.norms, model.classes)
    inverse = Inverse(root, np.asarray(np.kron(same, one.left)), flat, norms)
    if objective.l1:
        optimum = _under_l1(objective, y, inverse, stacked, ridge)
        return optimum, optimum.weights

    basis = one.basis(objective.table)
    rows = _Rows(mix, basis, y, np.asarray(np.kron(same, one.root.T @ (ridge[:, None] * one.root))))
    u, hessian = _newton(rows, np.eye(root.shape[1]))
    if not objective.l2 and rows.margins(u)[rows.contests].min() > solvers.CLEAR_MARGIN:
        return None, root @ u
    found = None if objective.l2 else _partly_separated(rows, u, inverse, stacked)
    optimum = SoftmaxOptimum(**vars(found or carried_back(Bowl(u, hessian, 1.0), inverse, stacked)))
    # What all the classes' weights share feels the penalty alone.
    optimum.hessian[:] += np.kron(np.full((model.classes,) * 2, 1 / model.classes), np.diag(ridge))
    return optimum, optimum.weights


def _partly_separated(rows: _Rows, u: Array, inverse: Inverse, stacked: Array) -> Optimum | None:
    """Fit the contests that overlap, and then go just far enough along the direction that wins the others."""
    contests = rows.contests
    split = split_off(
        lambda won: rows.gram(contests & ~won),
        lambda ways, won: np.array([rows.margins(way)[won] for way in ways.T]),
        contests & (softmax(rows.scores(u)) < SETTLED_LOSS),
    )
    if split is None:
        return None
    fixed = split.fixed
    u, hessian = _newton(_Rows(rows.mix, rows.basis, rows.y, rows.ridge, split.rows), fixed)
    needed = (_WIDE_MARGIN - rows.margins(u)[split.rows]) / rows.margins(split.direction)[split.rows]
    flat = np.c_[inverse.flat, denoised(inverse.root @ split.free, inverse.norms)]
    within = Inverse(inverse.root @ fixed, inverse.left @ fixed, flat, inverse.norms)
    finite = carried_back(Bowl(u @ fixed, fixed.T @ hessian @ fixed, 1.0), within, stacked)
    direction = denoised(inverse.root @ split.direction[:, None], inverse.norms)[:, 0]
    weights = finite.weights + max(float(needed.max()), 0.0) * direction
    return Optimum(
        weights, finite.hessian, finite.root, 1.0, flat, Separation(split.rows, finite.weights, direction, True)
    )


def _under_l1(objective: Objective, y: Indices, inverse: Inverse, stacked: Array, ridge: Array) -> Optimum:
    """Here the classes' weights need not add up to 0: the penalty prefers as many of them as possible at 0."""
    pull = objective.l1_pull()
    classes = len(pull) // len(ridge)
    inputs = np.vstack([np.full(len(y), float(objective.intercept)), objective.table[:, :-1].T])
    rows = _Rows(np.eye(classes), inputs, y, np.diag(np.tile(ridge, classes)))
    weights = proximal_newton(rows.cost, rows.shape, pull, np.zeros(len(pull)))
    weights[pull == 0] -= weights[pull == 0].mean()
    weights[~objective.free] = 0.0
    hessian = rows.shape(weights)[1]
    root = carried_back(
        Bowl(weights @ inverse.root, inverse.root.T @ hessian @ inverse.root, 1.0), inverse, stacked
    ).root
    flat = flat_under_l1(objective, weights, np.vstack([stacked, np.sqrt(rows.ridge), pull == 0]))
    return SoftmaxOptimum(weights, hessian, root, 1.0, flat)

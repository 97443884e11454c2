"""Exact optima under an L1 penalty, Σ pullⱼ·|wⱼ|. A weight that belongs at 0 comes out as exactly 0."""

from collections.abc import Callable

import numpy as np

from gdviz import progress
from gdviz.engine.compiling import Array
from gdviz.problems.table.algebra import invert

Shape = Callable[[Array], tuple[Array, Array]]  # from weights to a smooth cost's gradient and Hessian


def lasso(matrix: Array, target: Array, pull: Array, start: Array) -> Array:
    """The least of ½‖matrix·w − target‖² + pull·|w|, by the feature-sign search of Lee, Battle, Raina and Ng (2006).

    With the signs of the weights fixed, the penalty is a tilt and the problem is least squares. A weight that reaches
    0 on the way to that answer is left out, and one that the residuals pull on harder than the penalty is let in.
    """
    w, signs, newest = start.copy(), np.sign(start), -1
    norms = np.maximum(np.linalg.norm(matrix, axis=0), 1e-300)
    for _ in range(50 * len(w)):
        free = (signs != 0) | (pull == 0)
        way, reach = np.zeros(len(w)), 1.0
        if free.any():
            way[free], reach = _way_down(matrix[:, free], target - matrix @ w, (pull * signs)[free])
        with np.errstate(all="ignore"):
            until_zero = np.where((pull > 0) & (signs * way < 0), -w / way, np.inf)
        if until_zero[first := until_zero.argmin()] < reach:
            if first == newest and w[first] == 0:
                break  # it was let in by rounding alone
            w += until_zero[first] * way
            w[first] = signs[first] = 0.0
            continue
        w += way
        signs = np.sign(w)
        slopes = matrix.T @ (matrix @ w - target)
        excess = np.where(free, 0.0, np.abs(slopes) - pull * (1 + 1e-10)) / norms
        if excess[newest := excess.argmax()] <= 1e-14 * np.linalg.norm(target):
            break
        signs[newest] = -np.sign(slopes[newest])
    return w


def _way_down(matrix: Array, residuals: Array, tilt: Array) -> tuple[Array, float]:
    """A direction, and how far the cost falls along it: without end, where columns are collinear and the tilt falls."""
    inverse = invert(matrix)
    along = tilt @ inverse.flat
    if (np.abs(along) > 1e-9 * (np.abs(tilt) @ np.abs(inverse.flat))).any():
        return -inverse.flat @ along, np.inf
    return inverse.root @ (inverse.left.T @ residuals - tilt @ inverse.root), 1.0


def proximal_newton(cost: Callable[[Array], float], shape: Shape, pull: Array, start: Array) -> Array:
    """The least of a smooth convex cost + pull·|w|. Each step solves the lasso on the bowl that fits where it is."""
    w, here = start, cost(start) + pull @ np.abs(start)
    for attempt in range(200):
        progress.report("Finding the exact fit", min(attempt / 12, 0.95))
        gradient, hessian = shape(w)
        norms = np.sqrt(hessian.diagonal()) + 1e-150
        curvatures, directions = np.linalg.eigh(hessian / np.outer(norms, norms))
        roots = np.sqrt(np.maximum(curvatures, 1e-13))
        matrix = roots[:, None] * directions.T * norms
        goal = lasso(matrix, matrix @ w - (gradient / norms) @ directions / roots, pull, w)
        promised = gradient @ (w - goal) + pull @ (np.abs(w) - np.abs(goal))
        if promised < 1e-13 * here:
            return goal
        for _ in range(40):
            if (there := cost(goal) + pull @ np.abs(goal)) < here:
                break
            goal = (w + goal) / 2
        else:
            break
        w, here = goal, there
    return w

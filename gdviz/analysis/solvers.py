"""Reference optima for costs that have no closed form.

Both solvers minimise mean(loss(z)) + ½·uᵀ·ridge·u, where z = u @ basis and the rows of `basis` are about orthonormal.
"""

import numpy as np

from gdviz import progress
from gdviz.engine.compiling import Array
from gdviz.engine.costs import log_loss, probability


def _weighted_gram(basis: Array, weights: Array) -> Array:
    return (basis * weights) @ basis.T / len(weights)


def _solve(matrix: Array, target: Array) -> Array:
    return np.linalg.lstsq(matrix, target, rcond=1e-15)[0].astype(float)


def logistic(basis: Array, y: Array, ridge: Array, start: Array) -> tuple[Array, Array] | None:
    """The optimum and the Hessian there, by Newton's method. None where the classes are separable and there is none."""
    side, u = 2 * y - 1, start
    z = u @ basis

    def cost(u: Array, z: Array) -> float:
        return float(log_loss(z, y, 0.0).mean() + 0.5 * u @ ridge @ u)

    for attempt in range(200):
        progress.report("Finding the exact fit", min(attempt / 12, 0.95))
        with np.errstate(over="ignore"):
            p = probability(z)
        hessian = _weighted_gram(basis, p * (1 - p)) + ridge
        step = -_solve(hessian, basis @ (p - y) / len(y) + ridge @ u)
        moves = step @ basis
        largest = max(moves.max(), -moves.min())
        if largest < 1e-5:  # the error after this last step is about its square
            return u + step, hessian
        # A direction that harms no row can be followed for ever, which proves that there is no minimum.
        if not ridge.any() and ((side * moves).min() > -1e-9 * largest or (side * z).min() > 0):
            return None
        if largest > 0.5:
            here = cost(u, z)
            while cost(u + step, z + moves) > here and largest > 0.5:
                step, moves, largest = step / 2, moves / 2, largest / 2
        u, z = u + step, z + moves
    return (u, hessian) if ridge.any() else None


def bounded_slope(basis: Array, aim: Array, bounds: tuple[Array, Array], softness: float, ridge: Array) -> Array:
    """The optimum for a loss whose slope is bounded: loss = max of a·(z − aim) − softness·a²/2, over a within bounds.

    MAE, Huber and hinge all have this form. The method is a primal-dual interior point with Mehrotra's corrector,
    whose work grows in step with the rows; a general linear programme's grows much faster.
    """
    rows, (low, high) = len(aim), bounds
    u = _solve(basis @ basis.T / rows + ridge, basis @ aim / rows)
    miss = u @ basis - aim
    size = float(np.abs(miss).mean())
    if size <= 1e-13 * np.abs(aim).mean():
        return u
    a = (low + high) / 2
    room = np.array([high - a, a - low])  # how far each slope is from its two bounds
    price = np.array([np.maximum(miss, 0), np.maximum(-miss, 0)]) + 0.1 * size
    sides = np.array([[-1.0], [1.0]])
    first_gap = float((room * price).mean())

    for _ in range(100):
        gap = float((room * price).mean())
        if gap < 1e-11 * first_gap:
            break
        progress.report("Finding the exact fit", max(0.0, np.log10(first_gap / gap) / 11))
        ease = 1 / (softness + (price / room).sum(axis=0))
        matrix = _weighted_gram(basis, ease) + ridge
        wanted = np.zeros((2, 1))
        for correcting in (False, True):
            pull = wanted / room
            push = (miss - softness * a - pull[0] + pull[1]) * ease
            du = -_solve(matrix, basis @ (a + push) / rows + ridge @ u)
            moves = du @ basis
            da = moves * ease + push
            d_room = sides * da
            d_price = pull - price - price / room * d_room
            length = 0.995 / max(0.995, -(d_room / room).min(), -(d_price / price).min())
            if not correcting:
                reached = ((room + length * d_room) * (price + length * d_price)).mean()
                wanted = gap * (reached / gap) ** 3 - length * d_room * d_price
        u, miss, a = u + length * du, miss + length * moves, a + length * da
        room, price = room + length * d_room, price + length * d_price
    return u

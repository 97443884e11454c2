"""Reference optima for costs that have no closed form.

The solvers minimise mean(loss(z)) + ½·uᵀ·ridge·u, where z = u @ basis and the rows of `basis` are about orthonormal.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdviz import progress
from gdviz.engine.compiling import Array, Indices
from gdviz.engine.costs import log_loss, probability

Loss = Callable[[Array], tuple[Array, Array]]  # from predictions to each row's loss and slope

CLEAR_MARGIN = 1e-6  # a row with this margin is on its own side of the boundary by more than rounding
_BLOCK_ROWS = 8192
_WARM_START_ROWS = 4000


def weighted_gram(basis: Array, weights: Array) -> Array:
    """In blocks, which stay in the processor's cache and need no second copy of the basis."""
    total = np.zeros((len(basis), len(basis)))
    for rows in progress.blocks(len(weights), _BLOCK_ROWS):
        total += (basis[:, rows] * weights[rows]) @ basis[:, rows].T
    return total / len(weights)


def _solve(matrix: Array, target: Array) -> Array:
    return np.linalg.lstsq(matrix, target, rcond=1e-15)[0].astype(float)


def smooth(loss: Loss, basis: Array, ridge: Array, start: Array, units: Sequence[float]) -> Array:
    """The optimum of a smooth convex loss, by SciPy's BFGS. `units` are guesses at how far away it is."""
    from scipy.optimize import minimize  # slow to import, and no built-in cost needs it

    def cost(offset: Array, origin: Array, unit: float) -> tuple[float, Array]:
        u = origin + unit * offset
        losses, slopes = loss(u @ basis)
        value = float(losses.mean() + 0.5 * u @ ridge @ u)
        return value if np.isfinite(value) else np.inf, unit * (basis @ slopes / len(slopes) + ridge @ u)

    zero = np.zeros(len(start))
    u, lowest = start, cost(zero, start, 1.0)[0]
    for attempt in range(50):
        progress.report("Finding the exact fit", min(attempt / 3, 0.95))
        before = lowest
        for unit in units:  # BFGS gives up where its steps are of the wrong size, so it starts afresh with each
            found = minimize(cost, zero, (u, unit), method="BFGS", jac=True, tol=0.0)
            if found.fun < lowest:
                u, lowest = u + unit * found.x, float(found.fun)
        if not before - lowest > 1e-12 * abs(lowest):
            break
    return u


def rounded_off(loss: Loss, width: float) -> Loss:
    """A convex loss with its kinks smoothed: the Moreau envelope, the least of loss(p) + (z − p)²/(2·width) over p."""

    def envelope(z: Array) -> tuple[Array, Array]:
        # The envelope's slope s has slope(z − width·s) = s, and lies between 0 and the loss's own. Bisect for it.
        slopes = loss(z)[1]
        step = np.abs(slopes)
        for _ in range(36):
            step /= 2
            slopes = slopes + step * np.sign(loss(z - width * slopes)[1] - slopes)
        return loss(z - width * slopes)[0] + 0.5 * width * slopes**2, slopes

    return envelope


def logistic(basis: Array, y: Array, ridge: Array) -> tuple[Array, Array]:
    """The optimum and the Hessian there, by Newton's method.

    Where there is no minimum, it stops once the classes are separated, or the cost is within 1e-12 of its infimum.
    """
    side, u = 2 * y - 1, np.zeros(len(basis))
    if (stride := len(y) // _WARM_START_ROWS) > 3:
        rough, hessian = logistic(basis[:, ::stride].copy(), y[::stride].copy(), ridge)
        curvatures, directions = np.linalg.eigh(hessian)
        sure = directions[:, curvatures > 1e-6]  # a sample may be separated where the table is not
        u = sure @ (rough @ sure)
    z = u @ basis

    def cost(u: Array, z: Array) -> float:
        return float(log_loss(z, y, 0.0).mean() + 0.5 * u @ ridge @ u)

    for attempt in range(200):
        progress.report("Finding the exact fit", min(attempt / 12, 0.95))
        with np.errstate(over="ignore"):
            p = probability(z)
        hessian, gradient = weighted_gram(basis, p * (1 - p)) + ridge, basis @ (p - y) / len(y) + ridge @ u
        step = -_solve(hessian, gradient)
        moves = step @ basis
        largest = max(moves.max(), -moves.min())
        if largest < 1e-5:  # the error after this last step is about its square
            return u + step, hessian
        # Long steps that gain nothing only push separated rows further out.
        futile = largest > 0.5 and -gradient @ step < 1e-12
        if largest > 0.5:
            here = cost(u, z)
            while cost(u + step, z + moves) > here and largest > 0.5:
                step, moves, largest = step / 2, moves / 2, largest / 2
        u, z = u + step, z + moves
        if not ridge.any() and (futile or (side * z).min() > CLEAR_MARGIN):
            break
    return u, hessian


class _Rows(NamedTuple):
    """Rows whose loss is the max of a·(z − aim) − softness·a²/2, over slopes a from `low` to `high`."""

    basis: Array
    aim: Array
    low: Array
    high: Array
    softness: Array

    def some(self, rows: Indices) -> "_Rows":
        return _Rows(*(values[..., rows] for values in self))


def bounded_slope(
    basis: Array, aim: Array, bounds: tuple[Array, Array], softness: float, ridge: Array, corners: Array
) -> Array:
    """The optimum for a loss whose slope is bounded: loss = max of a·(z − aim) − softness·a²/2, over a within bounds.

    MAE, Huber and hinge all have this form. So has an L1 penalty, which adds |u·c| for each column c of `corners`.
    """
    rows = _Rows(basis, aim, *bounds, np.broadcast_to(softness, len(aim)))
    sample = round(1.5 * (len(aim) ** 2 * len(basis)) ** (1 / 3))
    found = _from_a_sample(rows, ridge, corners, sample) if 8 * sample < len(aim) else None
    return _interior_point(corners, rows, ridge) if found is None else found


def _from_a_sample(rows: _Rows, ridge: Array, corners: Array, sample: int) -> Array | None:
    """Solve a large table through its few rows that lie near a corner of the loss, after Portnoy and Koenker.

    A sample's optimum shows which piece of the loss each other row is on, so those rows can be merged. If they are all
    still on their pieces at the merged problem's optimum, that is the whole table's too. None if they will not stay.
    """
    basis, aim, low, high, softness = rows
    chosen = np.random.default_rng(0).choice(len(aim), sample, replace=False)
    residual = _interior_point(corners, rows.some(chosen), ridge) @ basis - aim
    piece = (residual > softness * high).view(np.int8) - (residual < softness * low).view(np.int8)
    slack = 1e-10 * np.abs(residual).mean() + 1e-13 * np.abs(aim).mean()

    def depth(residual: Array) -> Array:
        """How far inside its piece each row lies."""
        beyond = np.maximum(residual - softness * high, softness * low - residual)
        return np.where(piece == 0, -beyond, np.where(piece * residual > 0, beyond, -np.abs(residual)))

    # A row far from the others is the least certain of its piece.
    certainty = depth(residual) / np.sqrt(np.einsum("ij,ij->j", basis, basis))
    doubtful = np.zeros(len(aim), bool)
    for count in (3 * sample, 4 * sample, 6 * sample, 8 * sample):
        doubtful[np.argpartition(certainty, count)[:count]] = True
        merged = _merged(rows, ridge, piece, doubtful)
        u = _interior_point(corners * len(aim) / len(merged[0].aim), *merged)
        strayed = (depth(u @ basis - aim) < -slack) & ~doubtful
        if not strayed.any():
            return u
        if strayed.sum() < count:
            doubtful |= strayed
    return None


def _merged(
    rows: _Rows, ridge: Array, piece: NDArray[np.int8], doubtful: NDArray[np.bool_]
) -> tuple[_Rows, Array, Array]:
    """The doubtful rows, one heavy row for the others on each straight piece, and one bowl for those between."""
    basis, aim, low, _, softness = rows
    parts = [rows.some(np.flatnonzero(doubtful))]
    for side in (-1, 1):
        for lowest in np.unique([low.min(), low.max()]):  # the hinge's two classes have different bounds
            group = (piece == side) & (low == lowest) & ~doubtful
            if count := group.sum():
                one, share = rows.some(group.argmax(keepdims=True)), group[:, None] / count
                parts.append(_Rows(basis @ share, aim @ share, count * one.low, count * one.high, one.softness / count))
    kept = _Rows(*(np.concatenate(values, axis=-1) for values in zip(*parts, strict=True)))
    curved = ((piece == 0) & ~doubtful) / softness[0] if softness[0] else np.zeros(len(aim))
    scale = len(aim) / len(kept.aim)
    return kept, scale * (ridge + weighted_gram(basis, curved)), basis @ (curved * aim) / len(kept.aim)


def _with_corners(rows: _Rows, corners: Array) -> _Rows:
    """Each corner is one more row, as steep as all the others are many."""
    if not corners.size:
        return rows
    lengths = np.linalg.norm(corners, axis=0)
    slopes, zeros = len(rows.aim) * lengths, np.zeros(len(lengths))
    more = _Rows(corners / lengths, zeros, -slopes, slopes, zeros)
    return _Rows(*(np.concatenate(values, axis=-1) for values in zip(rows, more, strict=True)))


def _interior_point(corners: Array, problem: _Rows, ridge: Array, lean: Array | float = 0.0) -> Array:
    """A primal-dual interior point with Mehrotra's corrector. `lean` takes lean·u off the cost.

    Each step's work grows in step with the rows; a general linear programme's grows much faster.
    """
    basis, aim, low, high, softness = _with_corners(problem, corners)
    rows = len(problem.aim)
    u = _solve(basis @ basis.T / rows + ridge, basis @ aim / rows + lean)
    residual = u @ basis - aim
    size = float(np.abs(residual).mean())
    if size <= 1e-13 * np.abs(aim).mean():  # a perfect fit, with every corner at 0 too
        return u
    a = (low + high) / 2
    room = np.array([high - a, a - low])  # how far each slope is from its two bounds
    # Prices fall quickly and rise slowly, so start high: a narrow margin needs weights of about the number of rows.
    price = np.array([np.maximum(residual, 0), np.maximum(-residual, 0)]) + rows * size
    sides = np.array([[-1.0], [1.0]])
    typical = float(room[:, :rows].mean()) * size

    for _ in range(300):
        gap = float((room * price).mean())
        if gap < 1e-11 * typical:
            break
        progress.report("Finding the exact fit", max(0.0, np.log10(typical / gap) / 11))
        ease = 1 / (softness + (price / room).sum(axis=0))
        matrix = weighted_gram(basis, ease) * (len(aim) / rows) + ridge
        units = np.sqrt(np.where(matrix.diagonal() > 0, matrix.diagonal(), 1.0))  # a weight at a corner is very stiff
        matrix /= np.outer(units, units)
        wanted = np.zeros((2, 1))
        for correcting in (False, True):
            pull = wanted / room
            push = (residual - softness * a - pull[0] + pull[1]) * ease
            du = -_solve(matrix, (basis @ (a + push) / rows + ridge @ u - lean) / units) / units
            moves = du @ basis
            da = moves * ease + push
            d_room = sides * da
            d_price = pull - price - price / room * d_room
            length = 0.995 / max(0.995, -(d_room / room).min(), -(d_price / price).min())
            if not correcting:
                reached = ((room + length * d_room) * (price + length * d_price)).mean()
                wanted = gap * (reached / gap) ** 3 - length * d_room * d_price
        u, residual, a = u + length * du, residual + length * moves, a + length * da
        room, price = room + length * d_room, price + length * d_price
    return u

"""The linear algebra of a table: one QR factorisation, and what follows from it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gdviz import progress
from gdviz.engine.compiling import Array

_RANK_TOLERANCE = 2e-12  # exact twins fall near 1e-16; NIST's degree-10 Filip problem, which is solvable, near 1e-10
_ROUNDING = 1e-7
_ROWS_IN_A_PRODUCT = 1 << 15  # one product over a whole large table would hold up Ctrl+C
_MANY_VALUES = 100_000


def _upper(matrix: Array) -> Array:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


@np.errstate(all="ignore")
def _by_cholesky(table: Array) -> Array | None:
    """The same R from the columns' products, several times sooner. None where that would cost more than 4 digits."""
    products = np.ones((table.shape[1] + 1,) * 2)
    products[0, 1:] = products[1:, 0] = np.ones(len(table)) @ table / len(table)
    parts = (table[rows] for rows in progress.blocks(len(table), _ROWS_IN_A_PRODUCT))
    products[1:, 1:] = sum(part.T @ part for part in parts) / len(table)
    lengths = np.sqrt(products.diagonal())
    if not np.isfinite(cosines := products / np.outer(lengths, lengths)).all():
        return None
    lowest, *_, highest = np.linalg.eigvalsh(cosines)
    return np.asarray(np.linalg.cholesky(cosines).T * lengths) if lowest > 1e-4 * highest else None


def triangle(table: Array) -> Array:
    """R of the QR factorisation of [1 X y]/√n. The mean squared residual of any weights w is then ‖R·[w, −1]‖².

    The rows are taken in blocks that fit the processor's cache, and the blocks' own triangles are factorised again.
    """
    rows, width = len(table), table.shape[1] + 1
    if rows * width >= _MANY_VALUES and (quick := _by_cholesky(table)) is not None:
        return quick
    step = max(20 * width, 16384 // width)
    parts = [np.zeros((width, width))]
    for first in range(0, rows, step):
        progress.report("Finding the exact fit", first / rows)
        block = np.ones((min(step, rows - first), width), order="F")
        block[:, 1:] = table[first : first + step]
        parts.append(_upper(block))
    # The zeros go last: they only make the result square when there are few rows.
    return _upper(np.concatenate(parts[::-1])) / math.sqrt(rows)


@dataclass(frozen=True, eq=False)
class Inverse:
    """A matrix M, inverted as far as it can be. `root @ root.T` is the inverse of MᵀM."""

    root: Array
    left: Array
    flat: Array  # its columns are the directions that M sends to zero
    norms: Array  # the length of each column of M

    def basis(self, table: Array) -> Array:
        """([1 X] @ root)ᵀ, for a table whose last column is the target."""
        basis = np.empty((self.root.shape[1], len(table)))
        for rows in progress.blocks(len(table), _ROWS_IN_A_PRODUCT):
            basis[:, rows] = self.root[1:].T @ table[rows, :-1].T + self.root[:1].T
        return basis

    def solve(self, target: Array) -> Array:
        return self.root @ (self.left.T @ target)


def invert(matrix: Array) -> Inverse:
    """Columns are brought to one length first, so that their units cannot make one look redundant."""
    norms = np.linalg.norm(matrix, axis=0)
    empty = norms == 0
    norms[empty] = 1.0
    left, sizes, right = np.linalg.svd(matrix / norms, full_matrices=False)
    rank = int((sizes > _RANK_TOLERANCE * sizes[0]).sum())
    directions = right.T / norms[:, None]
    directions[empty, :rank] = 0.0  # and not a rounding away from it
    return Inverse(directions[:, :rank] / sizes[:rank], left[:, :rank], denoised(directions[:, rank:], norms), norms)


def denoised(directions: Array, norms: Array) -> Array:
    """These directions, with exactly 0 for each weight that they move by rounding alone."""
    shares = directions * norms[:, None]
    shares /= np.linalg.norm(shares, axis=0)
    return np.asarray(directions * (np.linalg.norm(shares, axis=1, keepdims=True) > _ROUNDING))


def moved(to_own_units: Array, directions: Array) -> NDArray[np.bool_]:
    """Which coefficients change along any of these denoised directions. Parts that cancel are no change."""
    with np.errstate(all="ignore"):
        rows = to_own_units / np.abs(to_own_units).max(axis=1, keepdims=True)
        return np.asarray((np.abs(rows @ directions) > _ROUNDING * (np.abs(rows) @ np.abs(directions))).any(axis=1))

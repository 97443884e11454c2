"""The order of the rows in each epoch. It depends on the seed and the epoch alone, so any update can be replayed."""

import numpy as np
from numpy.typing import NDArray

from gdviz.engine.compiling import compiled, rule

Order = NDArray[np.uint32]
_STRIDE = np.uint64(0x9E3779B97F4A7C15)


@rule
def _scramble(bits: np.uint64) -> np.uint64:
    """SplitMix64 (Steele, Lea and Flood, 2014): turns a counter into random-looking bits."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@rule
def shuffle(order: Order, seed: int, epoch: int) -> None:
    """Fisher and Yates's shuffle: each new row takes a random place, and the row that was there moves to the end."""
    counter = _scramble(_scramble(np.uint64(seed) + _STRIDE) + np.uint64(epoch))
    for row in range(len(order)):
        counter += _STRIDE
        place = ((_scramble(counter) >> np.uint64(32)) * np.uint64(row + 1)) >> np.uint64(32)
        order[np.uint64(row)] = order[place]
        order[place] = row


@compiled
def _shuffle(order: Order, seed: int, epoch: int) -> None:
    shuffle(order, seed, epoch)


def row_order(rows: int, seed: int, epoch: int) -> Order:
    """The order in which the loop meets the rows in this epoch, counted from 0."""
    order = np.zeros(rows, np.uint32)
    _shuffle(order, seed, epoch)
    return order

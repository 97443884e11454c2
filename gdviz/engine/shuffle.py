"""The order of the rows in each epoch. It depends on the seed and the epoch alone, so any update can be replayed."""

import numpy as np

from gdviz.engine.compiling import Indices, Number, rule

_STRIDE = np.uint64(0x9E3779B97F4A7C15)


def row_order(rows: int, seed: int, epoch: int) -> Indices:
    """Fisher and Yates's shuffle: each new row takes a random place, and the row that was there moves to the end."""
    with np.errstate(over="ignore"):  # the counters are meant to wrap round
        places = random_place(epoch_key(seed, epoch), np.arange(rows))
    order = [0] * rows
    for row, place in enumerate(places.tolist()):
        order[row] = order[place]
        order[place] = row
    return np.array(order, np.int64)


@rule
def epoch_key(seed: int, epoch: int) -> Number:
    return _scramble(_scramble(np.uint64(seed) + _STRIDE) + np.uint64(epoch))


@rule
def random_place(key: Number, row: Number) -> Number:
    """A whole number from 0 to `row`, each as likely as any other."""
    choices = np.uint64(row + 1)
    return ((_scramble(key + choices * _STRIDE) >> np.uint64(32)) * choices) >> np.uint64(32)


@rule
def _scramble(bits: Number) -> Number:
    """SplitMix64 (Steele, Lea and Flood, 2014): turns a counter into random-looking bits."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))

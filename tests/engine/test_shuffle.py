from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from gdviz.engine.shuffle import row_order


@pytest.mark.parametrize("rows", [1, 2, 3, 1000, 100_001])
def test_every_row_comes_once(rows):
    assert np.array_equal(np.sort(row_order(rows, 2**32 - 1, 3)), np.arange(rows))


@pytest.mark.parametrize("draw", [lambda i: row_order(5, 0, i), lambda i: row_order(5, i, 0)], ids=["epochs", "seeds"])
def test_every_order_is_equally_likely(draw):
    counts = Counter(tuple(draw(i)) for i in range(24_000))
    assert len(counts) == 120
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_one_epoch_s_order_says_nothing_about_the_next():
    orders = [tuple(row_order(3, 0, epoch)) for epoch in range(7200)]
    counts = Counter(zip(orders[::2], orders[1::2], strict=True))
    assert len(counts) == 36
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_each_seed_and_epoch_has_its_own_order():
    assert len({tuple(row_order(30, seed, epoch)) for seed in range(20) for epoch in range(20)}) == 400

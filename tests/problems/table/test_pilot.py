"""`auto` under kinked costs, against the best of a wide sweep."""

import numpy as np
import pandas as pd
import pytest

import gdviz
from gdviz.engine.optimizers import OPTIMIZERS

RNG = np.random.default_rng(0)
X, NOISE = RNG.normal(size=(2, 6000))
WEAK = X + 3 * NOISE
TARGETS = {
    "rare class": ("hinge", 1 * (WEAK > 2.8)),
    "large target": ("mae", 3e5 + 5e4 * WEAK),
    "outliers": ("huber", 400 + 30 * WEAK + 5000 * (RNG.random(6000) < 0.05)),
}


@pytest.mark.parametrize(("rows", "l2"), [(150, 0.0), (150, 0.01), (6000, 0.01)])
@pytest.mark.parametrize("kind", TARGETS)
def test_auto_does_not_stall(kind, rows, l2):
    cost, y = TARGETS[kind]
    table, optimizers = pd.DataFrame({"x": X, "y": y})[:rows], list(OPTIMIZERS) if rows < 1000 else ["plain"]
    result = gdviz.compare(table, x="x", y="y", cost=cost, l2=l2, optimizer=optimizers)
    for run, swept in zip(result.runs, result.sweep(np.geomspace(1e-6, 1e6, 25)), strict=True):
        best = min(other.cost for other in swept if not other.verdict.failed)
        assert run.verdict in ("converged", "noisy", "slow"), run
        assert run.cost < 1.1 * best, run


def test_a_level_with_one_outcome_does_not_upset_auto():
    table = pd.DataFrame({"x": X, "group": np.resize(list("aaaabbbbc"), 6000), "y": X + NOISE > 0})[:300]
    table["y"] |= table.group == "c"
    result = gdviz.compare(table, x=["x", "group"], y="y", optimizer=list(OPTIMIZERS))
    for run in result.runs:
        assert run.verdict in ("converged", "noisy", "slow"), run
        assert run.cost < 1.05 * result.optimum.cost, run

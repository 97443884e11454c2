import numpy as np
import pytest

from gdviz.engine.costs import COSTS
from gdviz.engine.models import Linear, Network
from gdviz.engine.plan import Objective
from gdviz.problems.table.surface import Surface, sample_rows


def surface(model, name, rows):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, rows) if COSTS[name].classifies else rng.normal(size=rows)
    return Surface(Objective(model, np.c_[rng.normal(size=(rows, 2)), y], COSTS[name], l2=0.2, delta=0.5))


def row_by_row(objective, weights):
    z = objective.model.predict(weights, objective.table[:, :-1])
    losses = objective.cost.loss(z, objective.table[:, -1], 0.5)
    total = losses.sum(axis=1) if objective.cost.summed else losses.mean(axis=1)
    return total + 0.1 * (weights[:, objective.model.penalised == 1] ** 2).sum(axis=1)


@pytest.mark.parametrize("rows", [60, 40_000])
@pytest.mark.parametrize("name", COSTS)
@pytest.mark.parametrize("model", [Linear(2), Network(2, (3,))], ids=str)
def test_a_cost_is_exact_or_says_that_it_is_from_a_sample(model, name, rows):
    found = surface(model, name, rows)
    weights = np.random.default_rng(1).normal(size=(25, model.parameters))
    expected = row_by_row(found.objective, weights)
    assert bool(found.sampled) == (rows > 60 and not (COSTS[name].squared and model == Linear(2)))
    assert found.cost(weights) == pytest.approx(expected, rel=0.15 if found.sampled else 1e-12)
    assert found.exact(weights[0]) == pytest.approx(expected[0], rel=1e-12)


@pytest.mark.parametrize("name", COSTS)
def test_the_sample_s_gradient_against_finite_differences(name):
    found, w, steps = surface(Linear(2), name, 60), np.array([0.3, -1, 2]), 1e-6 * np.eye(3)
    assert found.sample_gradient(w) == pytest.approx((found.cost(w + steps) - found.cost(w - steps)) / 2e-6, abs=1e-6)


@pytest.mark.parametrize("rows", [60, 3000])
@pytest.mark.parametrize("name", COSTS)
def test_a_cost_too_large_to_hold_is_infinity(name, rows):
    found, weights = surface(Linear(2), name, rows), np.array([[1e308, -1e308, 1e308], [np.nan, 0, 0]])
    assert found.cost(weights).tolist() == [np.inf, np.inf]
    assert [found.exact(w) for w in weights] == [np.inf, np.inf]


def test_a_sample_is_always_the_same_distinct_rows():
    assert sample_rows(4, 10).tolist() == [0, 1, 2, 3]
    rows = sample_rows(10_000, 500)
    assert np.array_equal(rows, np.unique(sample_rows(10_000, 500)))
    assert len(rows) == 500
    assert rows.mean() == pytest.approx(5000, rel=0.1)

"""Every slope and gradient against finite differences."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import special
from sklearn.neural_network import MLPClassifier

from gdviz.engine.activations import ACTIVATIONS
from gdviz.engine.costs import COSTS
from gdviz.engine.descent import LANES, iterates, lanes_for, replay
from gdviz.engine.models import Linear, Network
from gdviz.engine.plan import Objective, Plan

DELTA = 0.7
LOSSES = {
    "half-mse": lambda z, y: (z - y) ** 2 / 2,
    "mse": lambda z, y: (z - y) ** 2,
    "half-sse": lambda z, y: (z - y) ** 2 / 2,
    "mae": lambda z, y: abs(z - y),
    "huber": lambda z, y: special.huber(DELTA, z - y),
    "log": lambda z, y: -special.log_expit(np.where(y == 1, z, -z)),
    "hinge": lambda z, y: np.clip(1 - np.where(y == 1, z, -z), 0, None),
}
CURVES = {"tanh": np.tanh, "relu": lambda totals: totals.clip(0), "sigmoid": special.expit}
DEEP = [Network(2, hidden, ACTIVATIONS[name]) for hidden, name in [((9, 2), "relu"), ((3, 1, 4, 2), "sigmoid")]]


def problem(model, name, rows=12):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, rows) if COSTS[name].classifies else rng.normal(size=rows)
    objective = Objective(model, np.c_[rng.normal(size=(rows, model.inputs)), y], COSTS[name], 0.3, DELTA)
    return objective, rng.normal(size=model.parameters) / np.sqrt(model.inputs)


def forwards(model, w, x):
    """The predictions, and the weights that a penalty shrinks."""
    if not model.hidden:
        return w[0] + x @ w[1:], w[1:]
    left, a, shrunk = list(w), list(x.T), []
    for layer, units in enumerate((*model.hidden, 1)):
        totals = []
        for _ in range(units):  # from the end of the list, and so from each layer's last unit
            (bias, *weights), left = left[-1 - len(a) :], left[: -1 - len(a)]
            totals.insert(0, bias + np.dot(weights, a))
            shrunk += weights
        a = CURVES[model.activation.name](np.array(totals)) if layer < len(model.hidden) else totals
    return a[0], np.array(shrunk)


def slope_along(objective, w, direction):
    def cost(w):
        z, shrunk = forwards(objective.model, w, objective.table[:, :-1])
        losses = LOSSES[objective.cost.name](z, objective.table[:, -1])
        return (losses.sum() if objective.cost.summed else losses.mean()) + objective.l2 / 2 * shrunk @ shrunk

    return (cost(w + 1e-6 * direction) - cost(w - 1e-6 * direction)) / 2e-6


@pytest.mark.parametrize("name", COSTS)
def test_each_loss_and_its_slope(name):
    cost, rng = COSTS[name], np.random.default_rng(0)
    z, y = 3 * rng.normal(size=500), rng.integers(0, 2, 500) if cost.classifies else rng.normal(size=500)
    assert cost.loss(z, y, DELTA) == pytest.approx(LOSSES[name](z, y), abs=1e-13)
    slope = (cost.loss(z + 1e-6, y, DELTA) - cost.loss(z - 1e-6, y, DELTA)) / 2e-6
    assert cost.slope(z, y, DELTA) == pytest.approx(slope, abs=1e-7)
    curvature = (cost.slope(z + 1e-6, y, DELTA) - cost.slope(z - 1e-6, y, DELTA)) / 2e-6
    assert curvature.max() == pytest.approx(cost.curvature, abs=1e-4)


def test_the_log_loss_of_a_huge_logit_is_exact():
    z, y = np.array([1e300, -1e300, 1e300, -1e300]), np.array([1.0, 0.0, 0.0, 1.0])
    assert COSTS["log"].loss(z, y, 0.0).tolist() == [0, 0, 1e300, 1e300]


@pytest.mark.parametrize("name", COSTS)
@pytest.mark.parametrize("model", [Linear(2), Network(2, (4,)), Network(2, (4,), ACTIVATIONS["relu"]), *DEEP], ids=str)
def test_the_loop_s_gradient(model, name):
    objective, w = problem(model, name)
    expected = [slope_along(objective, w, direction) for direction in np.eye(len(w))]
    assert objective.gradient(w) == pytest.approx(expected, abs=1e-7)
    assert replay(objective, Plan(tuple(w), 12, 12, 1), 0.1, 1).gradient == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("model", [Linear(3), Network(3, (5,)), Network(1, (1,), ACTIVATIONS["relu"]), *DEEP], ids=str)
def test_predictions_for_many_sets_of_weights(model):
    rng = np.random.default_rng(0)
    weights, x = rng.normal(size=(4, model.parameters)), rng.normal(size=(9, model.inputs))
    assert model.predict(weights, x) == pytest.approx(np.array([forwards(model, w, x)[0] for w in weights]))


@pytest.mark.parametrize(
    ("model", "lanes"), [(Network(200, (32,) * 4), 1), (Linear(159), LANES), (Network(2, (32,)), LANES)], ids=str
)
def test_the_largest_shapes_run_on_a_small_stack(model, lanes):
    objective, w = problem(model, "log")
    assert lanes_for(model, LANES) == lanes

    def step():
        return list(iterates(objective, Plan(tuple(w), 12, 12, 1), [1.0] * LANES, np.array([1])))[-1][0]

    step()  # the compiler itself needs more room
    usual = threading.stack_size(512 * 1024)
    try:
        with ThreadPoolExecutor(1) as pool:
            gradient = w - pool.submit(step).result()
    finally:
        threading.stack_size(usual)
    for direction in np.random.default_rng(1).normal(size=(5, len(w))):
        assert gradient @ direction == pytest.approx(slope_along(objective, w, direction), abs=1e-6)


@pytest.mark.parametrize(("name", "theirs"), [("tanh", "tanh"), ("relu", "relu"), ("sigmoid", "logistic")])
def test_a_deep_network_descends_as_scikit_learn_s_does(name, theirs):
    model = Network(3, (17, 8, 5), ACTIVATIONS[name])
    objective, w = problem(model, "log", rows=20)
    x, y = objective.table[:, :-1], objective.table[:, -1]
    plain = {"solver": "sgd", "momentum": 0, "alpha": 0, "learning_rate_init": 0.1, "shuffle": False}
    other = MLPClassifier(model.hidden, theirs, batch_size=5, **plain).partial_fit(x, y, classes=[0, 1])
    for layer, biases, weights in zip(model.layers(w), other.intercepts_, other.coefs_, strict=True):
        biases[:], weights[:] = layer[:, 0], layer[:, 1:].T
    for _ in range(10):
        other.partial_fit(x, y)
    end = replay(
        Objective(model, objective.table, COSTS["log"]), Plan(tuple(w), 20, 5, 10, shuffle=False), 0.1, 40
    ).after
    for layer, biases, weights in zip(model.layers(end), other.intercepts_, other.coefs_, strict=True):
        assert layer == pytest.approx(np.c_[biases, weights.T], abs=1e-10)


def test_one_layer_starts_where_it_always_has():
    spread = np.repeat([8**-0.5, 2**-0.5], [9, 24])
    assert Network(2, (8,)).random_weights(5).tolist() == np.random.default_rng(5).normal(0.0, spread).tolist()

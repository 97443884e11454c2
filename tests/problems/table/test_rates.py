"""The rates `auto` and `best`, and each method's limit."""

import numpy as np
import pandas as pd
import pytest

import gdviz
from gdviz.engine.costs import COSTS
from gdviz.engine.optimizers import OPTIMIZERS
from gdviz.engine.plan import Plan
from gdviz.engine.schedules import SCHEDULES
from gdviz.problems.table.rates import _distance_left
from gdviz.text import rounded

EVERY_OPTIMIZER = list(OPTIMIZERS)


def line(seed, rows=80, slope=3.0, shape="normal"):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(0, 1.3, rows) if shape == "skewed" else rng.normal(5, 2, rows)
    if shape == "outlying":
        x[0] = 80
    return pd.DataFrame({"x": x, "y": 40 + slope * x + rng.normal(0, 4, rows)})


def classes(seed, rows=120):
    rng = np.random.default_rng(seed)
    x = rng.normal(5, 2, rows)
    return pd.DataFrame({"x": x, "y": 1 * (rng.random(rows) < 1 / (1 + np.exp(5 - x)))})


def compare(table, **settings):
    return gdviz.compare(table, **{"x": "x", "y": "y", **settings})


@pytest.fixture
def samples(pytestconfig):
    return pytestconfig.rootpath / "data"


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("cost", COSTS)
def test_auto_gets_close_with_every_cost_optimizer_and_method_and_never_backs_off(cost, schedule):
    table = classes(1) if COSTS[cost].classifies else line(1)
    result = compare(table, cost=cost, optimizer=EVERY_OPTIMIZER, schedule=schedule)
    for run in result.runs:
        assert run.verdict in ("converged", "noisy", "slow"), run
        assert run.rate == rounded(run._run.method.derived_rate), run
        # Fifty steps are too few for the swings of a rule with momentum to fade.
        ringing = run.method == "batch" and run.optimizer in ("momentum", "adam")
        if schedule in ("constant", "cosine") and not ringing:
            assert run.cost < 1.15 * result.optimum.cost, run


@pytest.mark.parametrize("cost", COSTS)
@pytest.mark.parametrize(
    "model", [{"l2": 0.3}, {"degree": 2}, {"standardize": False}, {"hidden": 8}, {"hidden": 8, "activation": "relu"}]
)
def test_no_model_fails_at_the_default_rate(model, cost):
    table = classes(2) if COSTS[cost].classifies else line(2, shape="skewed")
    for run in compare(table, cost=cost, optimizer=EVERY_OPTIMIZER, **model).runs:
        assert run.verdict in ("converged", "noisy", "slow"), run
        assert run.cost < run.problem.surface.exact(np.array(run.plan.start)), run


@pytest.mark.parametrize("shape", ["normal", "skewed"])
@pytest.mark.parametrize("slope", [0.2, 3.0])
def test_auto_ends_within_two_percent_and_keeps_even_a_weak_slope(shape, slope):
    for seed in range(15):
        table = line(seed, 20 + 19 * seed, slope, shape)
        (exact, _), covariance = np.polyfit(table.x, table.y, 1, cov=True)
        result = compare(table, seed=seed)
        for run in result.runs:
            assert run.cost < 1.02 * result.optimum.cost
            assert run.coefficients["x"] == pytest.approx(exact, abs=0.5 * covariance[0, 0] ** 0.5)


def test_adam_follows_the_scale_of_house_prices(samples):
    result = gdviz.compare(samples / "houses.csv", x="area", y="price", optimizer="adam", epochs=200)
    assert result.runs[0].rate > 1000
    assert [run.cost for run in result.runs] == pytest.approx([result.optimum.cost] * 3, rel=0.01)


@pytest.mark.parametrize("activation", ["tanh", "relu"])
def test_networks_learn_the_curve_and_the_moons(samples, activation):
    network = {"hidden": 8, "epochs": 500, "activation": activation}
    assert min(run.metrics["r2"] for run in compare(samples / "curve.csv", **network).runs) > 0.93
    moons = gdviz.compare(samples / "moons.csv", x=["x1", "x2"], y="moon", **network)
    assert min(run.metrics["accuracy"] for run in moons.runs) > 0.97


@pytest.mark.parametrize("optimizer", ["plain", "momentum", "nesterov"])
def test_the_closed_form_matches_stepping_through_the_rule(optimizer):
    plan, pull = Plan((0.0,), 1, 1, 1, OPTIMIZERS[optimizer]), np.array([0.001, 0.05, 1.0, 1.3])
    w, memories = np.ones(4), np.zeros((len(plan.optimizer.memories), 4))
    for _ in range(30):
        direction, *memories = plan.optimizer.update(w, 1.0, plan.tuning, *memories)
        w = w - pull * direction
    assert _distance_left(plan, pull, 30) == pytest.approx(np.abs(w), abs=1e-6)


@pytest.mark.parametrize(("cost", "scale"), [("half-mse", 1), ("mse", 2), ("half-sse", 80)])
def test_batch_limits_are_exact(cost, scale):
    table = line(3)
    inputs = np.c_[np.ones(80), table.x]
    steepest = scale * np.linalg.eigvalsh(inputs.T @ inputs / 80)[-1]
    result = compare(table, cost=cost, method="batch", standardize=False, optimizer=["plain", "momentum", "nesterov"])
    assert [run.rate_limit * steepest for run in result.runs] == pytest.approx([2, 3.8, 3.8 / 2.8], rel=1e-12)


@pytest.mark.parametrize("shape", ["normal", "skewed", "outlying"])
@pytest.mark.parametrize("seed", range(6))
def test_a_method_is_stable_at_half_its_limit_and_diverges_just_above(shape, seed):
    for run in compare(line(seed, 50 + 30 * seed, shape=shape), seed=seed, standardize=seed % 3 > 0).runs:
        *below, above, further, furthest = run._run.method.sweep(
            [run.rate_limit * times for times in (0.1, 0.5, 1.002, 1.02, 1.1)]
        )
        assert "diverging" not in [trial.verdict for trial in below], run
        assert above.verdict == furthest.verdict == "diverging", run
        assert further.verdict.failed, run  # SGD has narrow bands above its limit in which it only swings


def test_the_measured_limit_is_where_the_product_of_the_updates_starts_to_stretch():
    table = line(4, 40, shape="skewed")
    limit = compare(table, method="sgd", shuffle=False, epochs=400).runs[0].rate_limit
    rows = np.c_[np.ones(40), (table.x - table.x.mean()) / table.x.std(ddof=0)]

    def stretch(rate):
        epoch = np.linalg.multi_dot([np.eye(2) - rate * np.outer(row, row) for row in rows[::-1]])
        return np.abs(np.linalg.eigvals(epoch)).max()

    assert max(map(stretch, np.linspace(0.01, 0.98, 50) * limit)) < 1 < stretch(1.01 * limit)


def test_a_cost_that_cannot_blow_up_has_its_limit_where_it_oscillates():
    for run in compare(classes(3)).runs:
        below, at = run._run.method.sweep([run.rate_limit / 2, run.rate_limit])
        assert not below.verdict.failed
        assert at.verdict == "oscillating"


def test_adagrad_has_no_limit_on_a_squared_cost():
    assert compare(line(0), method="batch", optimizer="adagrad").runs[0].rate_limit is None


@pytest.mark.parametrize("settings", [{}, {"epochs": 3}, {"cost": "mae"}, {"standardize": False}])
def test_best_is_never_worse_than_auto(settings):
    auto, best = (compare(line(5), rate=rate, optimizer=["plain", "adam"], **settings) for rate in ("auto", "best"))
    for plain, tuned in zip(auto.runs, best.runs, strict=True):
        assert tuned.cost <= plain.cost * (1 + 1e-12)
        assert tuned.judgement.verdict.rank >= plain.judgement.verdict.rank

"""Verdicts on tables, and their messages, against the definitions worked out afresh."""

import re

import numpy as np
import pandas as pd
import pytest

import gdviz

SWEEP = np.geomspace(1e-6, 1e5, 64).tolist()
RNG = np.random.default_rng(7)
X = RNG.uniform(0, 10, 41)
LINE = pd.DataFrame({"x": X, "y": 40 + 5 * X + RNG.normal(0, 4, 41)})
CLASSES = pd.DataFrame({"x": X, "y": 1 * (X + RNG.normal(0, 2, 41) > 5)})
YEARS = LINE.assign(x=1980 + np.argsort(np.argsort(X)))


def runs(table, **settings):
    return gdviz.compare(table, x="x", y="y", **settings).runs


def batch(table, **settings):
    return runs(table, method="batch", **settings)[0]


@pytest.mark.parametrize("optimizer", ["plain", "momentum", "adam"])
@pytest.mark.parametrize("epochs", [2, 50])
def test_each_verdict_in_a_sweep_means_what_it_says(optimizer, epochs):
    rows = np.c_[np.ones(41), (X - X.mean()) / X.std()]

    def cost(weights):
        return np.mean((weights @ rows.T - LINE.y.to_numpy()) ** 2, axis=-1) / 2

    lowest, constant = cost(np.linalg.lstsq(rows, LINE.y)[0]), LINE.y.var(ddof=0) / 2
    for run in runs(LINE, optimizer=optimizer, epochs=epochs):
        trials = list(run._run.method.sweep(SWEEP))
        assert trials[0].verdict == "slow"
        for trial in trials:
            costs = cost(trial.history.weights)
            if trial.verdict == "converged":
                assert costs[-1] <= 1.001 * lowest
            elif trial.verdict == "noisy":
                assert costs[-1] < constant
            elif trial.verdict == "slow":
                assert costs[-1] < 1.01 * costs[0]
            else:
                assert costs.max() > (constant + lowest) / 2
            assert 30 < len(trial.message) <= 190


@pytest.mark.parametrize("epochs", [1, 2, 5, 50])
@pytest.mark.parametrize(
    ("table", "settings"),
    [
        (CLASSES, {"cost": "log"}),
        (CLASSES, {"cost": "hinge"}),
        (CLASSES, {"optimizer": "adam"}),
        (CLASSES, {"hidden": 8}),
        (LINE, {"cost": "mae"}),
        (LINE, {"cost": "huber"}),
        (LINE, {"hidden": 8, "activation": "relu"}),
    ],
)
def test_a_huge_rate_always_warns_and_a_tiny_one_is_slow(table, settings, epochs):
    for run in runs(table, rate=30_000, epochs=epochs, **settings):
        assert run.judgement.verdict.failed, run
    assert [run.verdict for run in runs(table, rate=1e-8, epochs=epochs, **settings)] == ["slow"] * 3


def test_divergence_is_caught_while_the_cost_is_still_small():
    limit = batch(LINE, standardize=False).rate_limit
    run = batch(LINE, standardize=False, rate=1.002 * limit, epochs=20)
    assert run.verdict == "diverging"
    assert run.cost < 1.2 * np.mean(LINE.y**2) / 2
    assert f"above the limit of {limit:.3g}" in run.message
    assert "since update 1. The size of x" in run.message


@pytest.mark.parametrize(
    ("rate", "verdict", "words"),
    [
        (1.7, "converged", "overshoot"),
        (1.95, "slow", "overshoots"),
        (1.999, "oscillating", "swings too widely"),
        (2, "oscillating", "exactly at the limit of 2"),
        (2.0001, "diverging", "2.0001 is above the limit of 2"),
    ],
)
def test_overshooting_up_to_the_limit(rate, verdict, words):
    run = batch(LINE, rate=rate)
    assert run.verdict == verdict
    assert words in run.message


def test_a_far_row_is_named_and_its_spikes_alone_are_not_divergence():
    table = pd.concat([LINE] * 5, ignore_index=True)
    table.loc[204] = 1000, 5050
    (run,) = runs(table, method="sgd", rate=0.1)
    assert run.verdict == "diverging"
    assert re.search(r"Row 205 .* its x is 14 standard deviations out", run.message)

    # Above 2/‖row‖² that row's own update overshoots, but the other rows make up for it.
    table.loc[204] = 25, 165
    rate = 3 / (1 + (25 - table.x.mean()) ** 2 / table.x.var(ddof=0))
    assert runs(table, method="sgd", rate=rate)[0].verdict == "noisy"


@pytest.mark.parametrize("rate", [0.07, 0.08, 0.1])
def test_almost_there_counts_the_epochs_that_are_left(rate):
    more = int(re.search(r"Almost there: about (\d+) more epochs", batch(LINE, rate=rate).message)[1])
    assert batch(LINE, rate=rate, epochs=50 + more).verdict == "converged"
    assert batch(LINE, rate=rate, epochs=50 + more - 5).verdict == "slow"


def test_a_flat_curve_in_a_valley_is_slow_for_every_method():
    for run in runs(YEARS, standardize=False, epochs=2000):
        assert run.verdict == "slow"
        assert "long flat valley" in run.message
        assert f"not {np.polyfit(YEARS.x, YEARS.y, 1)[0]:.3g}. Standardizing" in run.message


def test_noise_is_called_normal_with_its_true_wobble():
    (run,) = runs(LINE, method="sgd", rate=0.1, epochs=6)
    assert run.verdict == "noisy"
    assert run.message.startswith("Normal sampling noise")
    wobble = float(re.search(r"the slope wobbles by ±([\d.]+)", run.message)[1])
    assert wobble == pytest.approx(run.history.weights[-60:, 1].std() / X.std(), rel=0.3)


def test_a_short_last_batch_is_named():
    (run,) = runs(LINE, method="minibatch", batch_size=10, rate=0.2)
    assert run.verdict == "noisy"
    assert "short last batch (1 row)" in run.message


def test_momentum_that_is_still_swinging_promises_no_date():
    run = batch(LINE, optimizer="momentum", rate=0.1)
    assert run.verdict == "slow"
    assert "past the bottom and back" in run.message


@pytest.mark.parametrize("target", [3 + 2 * X, np.full(41, 7.0), np.zeros(41)])
def test_perfect_fits_converge(target):
    for run in runs(LINE.assign(y=target)):
        assert run.verdict == "converged"
        assert "perfect fit" in run.message


def test_starting_at_the_optimum():
    start = tuple(gdviz.compare(LINE, x="x", y="y").optimum.weights)
    assert [run.verdict for run in runs(LINE, start=start)] == ["converged"] * 3
    assert [run.verdict for run in runs(LINE, start=start, rate=0.2)] == ["converged", "noisy", "noisy"]
    assert [run.verdict for run in runs(LINE, start=start, rate=3)] == ["diverging"] * 3


def test_a_tolerance_does_not_make_a_run_converged():
    early, late = (batch(LINE, rate=0.3, step_tolerance=tolerance) for tolerance in (5, 1e-3))
    assert (early.verdict, late.verdict) == ("slow", "converged")
    assert early.message.endswith(f"The tolerance stopped it at update {early.updates}.")


def test_separable_classes_have_no_minimum_at_any_rate():
    table = LINE.assign(y=1 * (X > 5))
    assert {run.verdict for rate in (1e-6, "auto", 1e4) for run in runs(table, rate=rate)} == {"no-minimum"}
    assert batch(table, l2=0.1).verdict == "converged"

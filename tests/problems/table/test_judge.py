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
        trials = list(run._run.method.sweep(SWEEP[:20:5] + SWEEP[20:]))  # the lowest rates all crawl alike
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
            assert 30 < len(trial.message) <= 260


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
    assert f"to {run.cost:,.0f} at update 20. Unscaled, x is about {np.sqrt(np.mean(X**2)):.2g} in size" in run.message


@pytest.mark.parametrize(
    ("rate", "verdict", "words"),
    [
        (1.7, "converged", "overshoot"),
        (1.95, "slow", "overshoot"),
        (1.999, "oscillating", "1.999 is too high: this method stops being usable at 1.999, and diverges from 2."),
        (2, "oscillating", "is at the limit of 2"),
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


@pytest.mark.parametrize("rate", [1e-4, 0.07, 0.1])
def test_a_forecast_is_never_too_short_and_at_most_a_third_too_long(rate):
    run = batch(LINE, rate=rate)
    assert f"converged after {run.epochs_to_go:,} more epochs" in run.message
    assert batch(LINE, rate=rate, epochs=50 + run.epochs_to_go).verdict == "converged"
    assert batch(LINE, rate=rate, epochs=50 + int(run.epochs_to_go / 1.3) - 1).verdict == "slow"


def test_the_update_of_arrival_is_the_closed_form_s_even_where_the_history_is_thinned():
    # On one standardized input the gap shrinks by (1 − rate)² at each update.
    result = gdviz.compare(LINE, x="x", y="y", method="batch", rate=0.001, epochs=20_000)
    lowest, start = result.optimum.cost, np.mean(LINE.y**2) / 2
    arrival = int(np.ceil(np.log(1e-3 * lowest / (start - lowest)) / (2 * np.log(0.999))))
    assert arrival not in result.runs[0].history.updates
    assert result.runs[0].converged_at == arrival
    assert f"since update {arrival:,}." in result.runs[0].message


def test_a_job_too_large_to_date_gives_a_bound():
    rng = np.random.default_rng(0)
    x = rng.normal(size=100_000)
    (run,) = runs(pd.DataFrame({"x": x, "y": 5 + x + rng.normal(size=len(x))}), method="sgd")
    assert (run.verdict, run.converged_at) == ("converged", None)
    assert "It ends within 0.1% of the lowest cost, and got there some time after update" in run.message


def test_a_valley_is_slow_for_every_method():
    for run in runs(YEARS, standardize=False, epochs=2000):
        assert run.verdict == "slow"
        assert "creeping along a valley" in run.message
        assert f"where the exact fit has {np.polyfit(YEARS.x, YEARS.y, 1)[0]:.3g}." in run.message
        assert "Standardizing makes it a round bowl." in run.message
        assert "move together" not in run.message


def test_only_correlated_inputs_are_said_to_move_together():
    table = LINE.assign(twin=X + np.random.default_rng(1).normal(0, 0.1, 41))
    (run,) = gdviz.compare(table, x=["x", "twin"], y="y", method="batch", start=[65, 60, -45]).runs
    assert f"x and twin move together (correlation {np.corrcoef(table.x, table.twin)[0, 1]:.4g})" in run.message


def test_a_run_stuck_in_a_valley_is_not_called_noise():
    rng = np.random.default_rng(5)
    age, rare = rng.uniform(1, 30, 60), 1.0 * (rng.random(60) < 0.5)
    table = pd.DataFrame({"age": age, "rare": rare, "y": 40 * age + 900 * rare - 300 + rng.normal(0, 150, 60)})
    (run,) = gdviz.compare(table, x=["age", "rare"], y="y", method="sgd", standardize=False).runs
    assert run.coefficients["rare"] < 700
    assert run.verdict == "slow"


def test_a_level_that_a_sample_would_miss_still_decides_the_verdict():
    rng = np.random.default_rng(2)
    x, rare = rng.normal(size=30_000), 1.0 * (np.arange(30_000) % 2500 == 7)
    table = pd.DataFrame({"x": x, "rare": rare, "y": 2 * x + 30 * rare + rng.normal(size=30_000)})
    result = gdviz.compare(table, x=["x", "rare"], y="y", cost="mae", method="batch", rate=0.1, epochs=120)
    (run,) = result.runs
    assert run.cost > 1.002 * result.optimum.cost
    assert run.verdict == "slow"


def test_overfitting_is_named_at_the_epoch_where_the_held_out_cost_was_lowest():
    rng = np.random.default_rng(4)
    table = pd.DataFrame(rng.normal(size=(60, 4)), columns=list("abcy")).eval("y = y + 2 * a")
    settings = {"hidden": 24, "holdout": 0.5, "method": "batch", "optimizer": "adam", "rate": 0.02, "epochs": 250}
    result = gdviz.compare(table, x=list("abc"), y="y", **settings)
    (run,) = result.runs
    held_out = result.experiment.problem.design.test_table
    z = result.experiment.problem.model.predict(run.history.weights[1:], held_out[:, :-1])
    best = 1 + int(np.mean((z - held_out[:, -1]) ** 2, axis=1).argmin())
    assert run.verdict == "overfitting"
    assert f"lowest after epoch {best}," in run.message
    assert run.remedies[0].changes["epochs"] == best
    assert result.changed(**run.remedies[0].changes).runs[0].test_metrics["r2"] > run.test_metrics["r2"] + 0.05


def test_a_line_that_only_passes_a_lucky_point_is_not_overfitting():
    verdicts = {run.verdict for seed in range(20) for run in runs(LINE, holdout=0.3, seed=seed)}
    assert "overfitting" not in verdicts


def test_noise_is_given_as_values_that_the_slope_took():
    (run,) = runs(LINE, method="sgd", rate=0.1, epochs=6)
    assert run.verdict == "noisy"
    assert run.message.startswith("Each update sees only 1 of the 41 rows.")
    slopes = {f"{slope:.3g}" for slope in run.history.weights[-62:, 1] / X.std()}
    assert set(re.search(r"the slope of x still wobbles between (\S+) and (\S+)\.", run.message).groups()) <= slopes


def test_a_short_last_batch_is_named():
    (run,) = runs(LINE, method="minibatch", batch_size=10, rate=0.2)
    assert run.verdict == "noisy"
    assert "short last batch (1 row)" in run.message


def test_momentum_is_said_to_swing_past_the_bottom():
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


def test_separable_classes_have_no_minimum_unless_the_rate_is_to_blame():
    table = LINE.assign(y=1 * (X > 5))
    assert {run.verdict for rate in (1e-6, "auto", 3) for run in runs(table, rate=rate)} == {"no-minimum"}
    thrown = batch(table, rate=1e4, epochs=1)
    assert thrown.cost > 2 * np.log(2)
    assert thrown.verdict == "oscillating"
    assert batch(table, l2=0.1).verdict == "converged"

"""Verdicts on typed functions."""

import math
from itertools import groupby

import numpy as np
import pytest

import gdviz
from gdviz.engine.optimizers import OPTIMIZERS

WELL = "x^4 - 3x^2 + x"
ROSENBROCK = "(1-x)^2 + 100(y-x^2)^2"
HIMMELBLAU = "(x^2+y-11)^2 + (x+y^2-7)^2"
PITS = "x^2 + y^2 - 10cos(3x) - 10cos(3y)"


def descend(formula, start, **settings):
    return gdviz.explore(formula, start=start, **settings).runs[0]


@pytest.mark.parametrize(
    ("formula", "start", "verdicts"),
    [
        ("x^2 + 5", [6], "slow converged diverging"),
        ("x^4", [2], "slow diverging"),
        ("x^2 - y^2", [1, 0], "slow saddle diverging"),
        (HIMMELBLAU, [0, 0], "slow converged oscillating diverging"),
        (PITS, [2.5, 1.5], "slow local-minimum oscillating diverging"),
        ("x - ln(x)", [3], "slow converged oscillating diverging"),
        ("x^3 - 3x", [2], "slow local-minimum no-minimum"),
        ("abs(x)", [2.03], "slow oscillating"),
        ("sqrt(x^2 + y^2)", [2, 1.5], "slow oscillating"),
        *((formula, [2], "no-minimum") for formula in ("x", "-x^2", "exp(x)", "ln(x)", "sqrt(x)", "1/x")),
        ("1/x", [-2], "no-minimum"),
    ],
)
def test_verdicts_as_the_rate_rises(formula, start, verdicts):
    method = descend(formula, start, steps=300)._run.method
    trials = list(method.sweep(np.geomspace(1.1e-6, 1e3, 64).tolist()))
    found = [verdict for verdict, _ in groupby(trial.verdict for trial in trials)]
    assert found == verdicts.split()
    # The lowest rates all crawl alike, and each one's message takes a forecast.
    assert max(len(trial.message) for trial in trials[:24:6] + trials[24:]) <= 200


@pytest.mark.parametrize(
    ("formula", "start", "rate", "steps", "verdict", "words"),
    [
        ("x^2", [3], 0.5, 1, "converged", "x = 0"),
        ("x^2", [3], 0.9, 100, "converged", "overshoot"),
        ("x^2", [3], 1, 50, "oscillating", "at the limit of 1"),
        ("x^2", [3], 1.001, 1, "diverging", "above the limit of 1"),
        ("x^2", [0], 0.1, 5, "converged", "x = 0"),
        ("x^4", [2], 0.13, 1, "diverging", "above the limit"),
        ("x^4", [2], 0.01, 10**6, "converged", "lowest point"),
        ("abs(x)", [1], 5, 1, "oscillating", "by up to 5 a step"),
        ("sin(x)", [-1.5], 20, 1, "oscillating", "swings"),
        ("sin(x)", [1], 1, 100, "converged", "f = −1"),
        (WELL, [2], 0.01, 500, "local-minimum", "x = 1.13, with f = −1.07. Elsewhere in view f falls to −3.51"),
        ("x^4 - 3x^2 + 0.01x + 5000", [2], 0.01, 500, "local-minimum", "f is lower by 0.024"),
        ("0x", [2], 0.1, 10, "converged", "lowest point"),
        ("cos(x)", [0], 0.1, 10, "saddle", "no minimum"),
        ("x^3", [2], 0.01, 100, "slow", "ends as “saddle”"),
        ("x^3", [2], 0.01, 10**5, "saddle", "level"),
        ("x^3", [-1], 0.1, 100, "no-minimum", "without end"),
        ("x^2 - y^2", [1, 0.01], 0.1, 100, "no-minimum", "without end"),
        ("1 - exp(-x^2)", [3], 0.1, 100, "slow", "plateau"),
        ("1 - exp(-x^2)", [1], 1000, 100, "saddle", "Step 1 threw it uphill to x = −735"),
        ("(x - y)^2", [1, 2], 0.1, 100, "converged", "x = 1.5, y = 1.5"),
        ("x + abs(x)", [1], 0.3, 100, "converged", "f = 0"),
        ("x - ln(x)", [3], 6, 100, "diverging", "Step 1 lands on x = −1, outside the domain"),
        ("ln(x)", [1], 2, 100, "no-minimum", "Beside x = 0, f falls without bound"),
        ("sqrt(x)", [1], 0.1, 100, "no-minimum", "falls to the edge of its domain at x = 0"),
        ("x^(2/3)", [-2], 0.05, 100, "oscillating", "kink"),
        ("x^2", [3], 1.1, 20, "diverging", "Each swing is wider than the last"),
        ("sqrt(x^2 + y^2)", [2, 1.5], 0.003, 100, "slow", "It has got to x = 1.76, y = 1.32"),
        (ROSENBROCK, [-1.2, 1], 0.001, 1000, "slow", "narrow valley"),
        (ROSENBROCK, [-1.2, 1], 0.001, 10**5, "converged", "x = 1, y = 1"),
    ],
)
def test_verdicts_and_their_words(formula, start, rate, steps, verdict, words):
    run = descend(formula, start, rate=rate, steps=steps)
    assert run.verdict == verdict
    assert words in run.message


@pytest.mark.parametrize(
    ("formula", "start"),
    [("x^2 + 5", [6]), (WELL, [2]), ("x^2 + 25y^2", [4, 1]), (ROSENBROCK, [-1.2, 1]), ("abs(x)", [2]), (PITS, [2, 1])],
)
def test_no_optimizer_fails_at_auto_and_best_is_no_worse(formula, start):
    auto, best = (gdviz.explore(formula, start=start, optimizer=list(OPTIMIZERS), rate=r) for r in ("auto", "best"))
    for run, tuned in zip(auto.runs, best.runs, strict=True):
        assert not run.judgement.verdict.failed, run
        assert tuned.value <= run.value < run.problem.cost(np.array(start, float)), run


def test_limits():
    assert descend("x^2 + 25y^2", [4, 0]).rate_limit == pytest.approx(1, rel=0.01)  # y stays at 0
    assert descend("x^2 + 25y^2", [4, 1]).rate_limit == 0.04
    assert descend("x^4", [2]).rate_limit == pytest.approx(1 / 8, rel=0.01)  # where the first step lands on −2
    assert descend("x", [2]).rate_limit is None


@pytest.mark.parametrize("half", [100, 10_000])
def test_a_pit_in_a_wide_view_is_neither_the_lowest_point_nor_slow(half):
    run = descend("20 + x^2 - 10cos(2pi x) + y^2 - 10cos(2pi y)", [1, 0], window=[-half, half] * 2, rate=0.002)
    assert run.verdict == "local-minimum"
    assert "f falls to 0." in run.message


def test_a_sample_beside_a_pole_is_not_the_lowest_value():
    assert "Beside x = 0, f falls without bound" in descend("x^2 + 16/x", [3], window=[-5, 5]).message


def test_chaos_round_a_cusp_is_not_taken_for_swings_that_die_down():
    (runs,) = gdviz.explore("1/2 x^2 + x^(2/3)").sweep(np.geomspace(0.02, 1, 60))
    assert {run.verdict for run in runs} == {"oscillating"}


def test_rmsprop_that_swings_for_ever_is_oscillating():
    run = descend("x^2 + 50y^2", [-9, 2.5], optimizer="rmsprop", rho=0.9, rate=2, steps=60)
    assert run.verdict == "oscillating"
    assert "by up to 2.8 a step" in run.message  # in the end, each variable moves by the rate


@pytest.mark.parametrize("steps", [100, 1000, 20_000])
def test_adams_limit_on_rosenbrock_is_not_inside_a_slow_band(steps):
    result = gdviz.explore(ROSENBROCK, start=[-1.2, 1], window=[-2, 2, -1, 3], optimizer="adam", steps=steps)
    limit = result.experiment.methods[0].limit
    (above,) = result.sweep(np.geomspace(1.01, 3, 12) * limit) if limit else ([],)
    assert sum(run.verdict == "slow" for run in above) <= 3


@pytest.mark.parametrize("steps", [40, 5000])
def test_arrival_and_forecast_follow_the_closed_form(steps):
    rate = 4 / steps
    arrival = math.ceil(math.log(0.005 / 36) / (2 * math.log(1 - 2 * rate)))  # 36(1 − 2·rate)²ⁿ ≤ 0.1% of 5
    assert descend("x^2 + 5", [6], rate=rate, steps=steps).converged_at == arrival
    needed = math.log(0.015 / 6) / math.log(1 - 2 * rate)  # to within 0.1% of a window 15 wide
    more = descend("x^2 + 5", [6], rate=rate, steps=steps // 4).epochs_to_go
    assert needed - steps // 4 <= more <= 1.3 * (needed + 3 - steps // 4)

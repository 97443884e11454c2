"""Vanishing gradients and dead units are named when they are there, and only then."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gdviz
from gdviz.lessons.presets import SAMPLES
from gdviz.problems.table.facts import DeadUnits, VanishingGradient
from gdviz.tables.samples import sample_path
from tests.audit.table_replay import Replay
from tests.audit.tables import CHECKS

CIRCLE = pd.read_csv(sample_path("circle")).assign(y=lambda table: 1 * (table.place == "outer"))


def fit(**settings):
    usual = {"x": ["x1", "x2"], "y": "y", "cost": "log", "method": "minibatch", "batch_size": 20, "epochs": 40}
    return gdviz.compare(CIRCLE, **usual | settings)


@pytest.mark.parametrize(("seed", "method"), list(enumerate(["batch", "minibatch", "sgd"])))
def test_four_sigmoid_layers_are_slow_and_say_why(method, seed):
    result = fit(hidden=(4, 4, 4, 4), activation="sigmoid", method=method, seed=seed)
    (run,), replay = result.runs, Replay(CIRCLE, result, 0)
    fact = run.fact(VanishingGradient)
    assert run.verdict == "slow"
    assert CHECKS[VanishingGradient](fact, replay)
    assert not CHECKS[VanishingGradient](replace(fact, first=2 * fact.first), replay)


def test_the_remedy_for_a_vanishing_gradient_learns():
    result = fit(hidden=(4, 4, 4, 4), activation="sigmoid")
    (remedy,) = result.runs[0].remedies
    assert remedy.label == "Use tanh units"
    assert result.changed(**remedy.changes).runs[0].metrics["accuracy"] > 0.9


@pytest.mark.parametrize("settings", [{"hidden": (4, 4, 4, 4)}, {"hidden": 4, "activation": "sigmoid"}])
def test_a_low_rate_is_not_mistaken_for_either(settings):
    (run,) = fit(rate=1e-4, **settings).runs
    assert (run.verdict, run.fact(VanishingGradient), run.fact(DeadUnits)) == ("slow", None, None)


def test_units_that_a_high_rate_kills_are_counted():
    result = fit(hidden=(6, 6), activation="relu", optimizer="adam", rate=2)
    fact, replay = result.runs[0].fact(DeadUnits), Replay(CIRCLE, result, 0)
    assert fact.dead > fact.at_start
    assert CHECKS[DeadUnits](fact, replay)
    assert not CHECKS[DeadUnits](replace(fact, dead=fact.dead - 1), replay)
    assert result.changed(rate=0.01).runs[0].fact(DeadUnits) is None


def test_a_layer_that_starts_dead_is_named():
    start = np.r_[0, 1, 1, -9, 0, 0, -9, 0, 0]
    (run,) = fit(hidden=2, activation="relu", start=start).runs
    assert run.fact(DeadUnits) == DeadUnits(2, 2, 2, 1)
    assert "predicts a constant" in run.message


@pytest.mark.parametrize("name", ["xor", "circle", "spiral"])
def test_each_playground_sample_opens_on_a_network_that_learns_it(name):
    runs = gdviz.compare(sample_path(name), **SAMPLES[name].settings.chosen()).runs
    assert min(run.metrics["accuracy"] for run in runs) >= 0.99

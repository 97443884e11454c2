"""One method at several rates on one plot."""

import numpy as np
import pandas as pd
import pytest

import gdviz
from gdviz.experiment import dial
from gdviz.experiment.presets import PRESETS
from gdviz.experiment.rate_map import loading, own_rate
from gdviz.figures.style import style_of
from gdviz.problems.method import Method

X = np.arange(20.0)
TABLE = pd.DataFrame({"x": X, "y": 3 + 2 * X + np.sin(X)})


def test_each_rate_is_the_run_that_it_would_be_alone():
    result = gdviz.compare(TABLE, method="batch", rate="0.001,0.5,2.5")
    assert [run.label for run in result.runs] == ["Rate 0.001", "Rate 0.5", "Rate 2.5"]
    assert [run.verdict for run in result.runs] == ["slow", "converged", "diverging"]
    for run in result.runs:
        alone = gdviz.compare(TABLE, method="batch", rate=run.rate).runs[0]
        assert (run.message, run.coefficients) == (alone.message, alone.coefficients)
    assert len({style_of(result.experiment, index).colour for index in range(3)}) == 3
    assert list(result.predict(TABLE[["x"]]).columns[:3]) == list(result.results().run[:3])
    assert own_rate(result.experiment, "Rate 2.5", 1.0) == {"rate": [0.001, 0.5, 1.0]}


@pytest.mark.parametrize("method", ["batch", "minibatch", "sgd"])
@pytest.mark.parametrize("size", [1, 4, 20])
def test_a_click_on_the_heat_map_moves_the_last_rate_and_keeps_the_others(method, size):
    race = gdviz.compare(TABLE, method=method, rate="0.001,0.5,2.5").experiment
    runs = race.changed(**loading(race, "plain", 0.1, size)).runs
    assert [(run.rate, run.plan.batch_size) for run in runs] == [(0.001, size), (0.5, size), (0.1, size)]


def test_the_limit_and_the_dial_take_no_more_sweeps_than_for_one_rate(monkeypatch):
    sweeps, sweep = [], Method.sweep
    monkeypatch.setattr(Method, "sweep", lambda method, rates: sweeps.append(rates) or sweep(method, rates))

    def counted(rate):
        sweeps.clear()
        result = gdviz.compare(TABLE, method="sgd", rate=rate)
        assert len(set(result.experiment.for_each_run(lambda index: result.runs[index].rate_limit))) == 1
        assert len(dial.sweep(result.experiment).runs) == 1
        return len(sweeps)

    assert counted([0.001, 0.01, 0.05, 0.1]) == counted(0.1)


def test_a_remedy_keeps_every_run_even_if_two_rates_become_equal():
    safe = gdviz.explore("x^2 + 5", start=6, rate=1.5).runs[0].remedies[0].changes["rate"][0]
    result = gdviz.explore("x^2 + 5", start=6, rate=[safe, 1.5])
    after = result.changed(**result.runs[1].remedies[0].changes)
    assert [run.label for run in after.runs] == [f"Rate {safe}", f"Rate {safe} (2)"]
    assert after.runs[1].verdict == "converged"


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_is_what_it_would_be_for_one_rate(name):
    one, several = (gdviz.explore("x^2 + 9y^2", rate=rate).experiment for rate in (0.01, [0.01, "auto", 1]))
    assert PRESETS[name](several) == PRESETS[name](one)


def test_equal_rates_for_several_methods_are_one_rate():
    assert gdviz.compare(TABLE, rate=[0.1, 0.1]).settings.rate == 0.1


def test_too_many_rates_are_refused():
    with pytest.raises(gdviz.InputError, match="at most 6"):
        gdviz.explore("x^2", rate=np.linspace(0.1, 0.7, 7))

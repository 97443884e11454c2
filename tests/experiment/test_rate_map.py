"""The rate map against arithmetic and against single runs."""

import numpy as np
import pandas as pd
import pytest

import gdviz
from gdviz.experiment.rate_map import RateMap, batch_sizes, by_batch_size, loading, map_key, own_rate
from gdviz.figures.function_figures import FunctionFigures
from gdviz.figures.rate_map import gap_panel, heat_panel
from gdviz.figures.table_figures import TableFigures
from gdviz.player.packing import pack
from gdviz.player.payload import charts
from gdviz.problems.verdict import Verdict
from gdviz.progress import Cancelled, Job
from gdviz.settings import View

RANDOM = np.random.default_rng(2)
X = RANDOM.normal(size=40)
TABLE = pd.DataFrame({"x": X, "y": 3 + 2 * X + RANDOM.normal(size=40), "sign": (X > 0).astype(int), "same": 2 * X})


def race_of(**settings):
    return gdviz.compare(TABLE, **{"x": "x", "y": "y", "rate": 0.1, "epochs": 20} | settings).experiment


def runners(race):
    return list(race.methods)


def panels_of(race):
    rate_map = RateMap(race)
    figures = (TableFigures if hasattr(race, "dataset") else FunctionFigures)(race, View())
    panels = [gap_panel(figures, rate_map.rates, rate_map.sweeps(runners(race)))]
    if isinstance(figures, TableFigures):
        optimizer = race.settings.optimizer[0]
        sweeps = rate_map.sweeps(by_batch_size(race, optimizer))
        panels.append(heat_panel(figures, optimizer, rate_map.rates, batch_sizes(race.problem.rows), sweeps))
    return np.array(rate_map.rates), panels


def test_the_curve_of_a_parabola_is_its_closed_form():
    race = gdviz.explore("x^2 + 5", start=[6], rate=0.1, steps=20).experiment
    rates, (panel,) = panels_of(race)
    curve, crosses, _, limit = panel.traces
    expected = np.mean([36 * (1 - 2 * rates) ** (2 * step) for step in (18, 19, 20)], axis=0)
    clear = (rates < 1) & (expected > 1e-6)
    assert clear.sum() > 30
    np.testing.assert_allclose(curve["y"][clear], expected[clear], rtol=1e-6)
    assert np.isfinite(crosses["y"]).tolist() == (rates > 1).tolist()
    assert (curve["name"], limit["x"].tolist()) == ("Gradient descent: limit 1", [1, 1])
    assert panel.above[0]["x"].tolist() == [0.1]


def test_the_first_failure_is_marked_where_no_limit_was_measured(monkeypatch):
    race = race_of(method="sgd")
    monkeypatch.setitem(vars(race.methods[0]), "limit", None)
    rates, (panel, _) = panels_of(race)
    curve, *_, mark = panel.traces
    first = rates[np.isnan(curve["y"])][0]
    assert (curve["name"], mark["x"].tolist()) == (f"SGD: fails at {first:g}", [first, first])


def test_the_heat_map_crosses_out_full_batches_past_the_exact_limit():
    rates, (_, heat) = panels_of(race_of())
    crosses = heat.above[0]
    assert crosses["name"] == "diverging"
    assert crosses["x"][crosses["y"] == len(batch_sizes(40)) - 1].tolist() == rates[rates > 2].tolist() != []
    assert heat.above[-1]["x"].tolist() == [0.1] * 3


def test_a_cell_is_the_run_that_a_click_on_it_loads():
    race = race_of(method="batch")
    rates, (_, heat) = panels_of(race)
    cells = heat.traces[0]
    for row, column in [(0, 10), (2, 25), (5, 30)]:
        rate, size = cells["customdata"][row][column]
        assert (rate, size) == (rates[column], 2**row)
        run = race.changed(**loading(race, "plain", rate, size)).runs[-1]
        assert (run.method.name, run.plan.batch_size) == ("minibatch", size)
        assert 10 ** cells["z"][row, column] == pytest.approx(run.judgement.gap)


def test_a_click_sets_the_rate_of_its_own_run_alone():
    race = race_of(rate=[0.3, "best", 0.01])
    assert race.changed(**loading(race, "plain", 0.5, 4)).settings.rate == (0.3, 0.5, 0.01)
    assert race.changed(**own_rate(race, "SGD", 0.5)).settings.rate == (0.3, "best", 0.5)
    race = race_of(method="minibatch", optimizer=["plain", "adam"], rate=0.1)
    assert race.changed(**loading(race, "adam", 0.5, 4)).settings.rate == (0.1, 0.5)


def test_a_click_leaves_nothing_to_compute():
    race = race_of()
    rate_map = RateMap(race)
    assert rate_map.effort(runners(race), by_batch_size(race, "plain")) > 0
    rate_map.sweeps([*runners(race), *by_batch_size(race, "plain")])
    clicked = race.changed(**loading(race, "plain", 0.5, 4))
    assert map_key(clicked) == map_key(race) != map_key(race.changed(seed=1))
    assert RateMap(clicked).rates == rate_map.rates
    assert rate_map.effort(runners(clicked), by_batch_size(clicked, "plain")) == 0


def test_cancelled_work_leaves_no_half_sweep():
    race = race_of(method="batch")
    rate_map = RateMap(race)
    with pytest.raises(Cancelled):
        Job(cancelled=True).run(lambda: rate_map.sweeps(runners(race)))
    (sweep,) = rate_map.sweeps(runners(race))
    assert len(sweep) == len(rate_map.rates)
    assert (sweep[0].verdict, sweep[-1].verdict) == (Verdict.SLOW, Verdict.DIVERGING)


@pytest.mark.parametrize(
    ("rows", "sizes"),
    [
        (1, [1]),
        (2, [1, 2]),
        (32, [1, 2, 4, 8, 16, 32]),
        (10**6, [1, 8, 64, 512, 4096, 32768, 262144, 10**6]),
    ],
)
def test_batch_sizes_run_from_one_row_to_all(rows, sizes):
    assert batch_sizes(rows) == sizes


@pytest.mark.parametrize(
    "settings",
    [
        {"y": "sign"},
        {"y": "same", "rate": 1e200},
        {"cost": "mae", "optimizer": ["adagrad", "adam"], "method": "sgd", "step_tolerance": 1e-3},
        {"formula": "x", "start": [0], "rate": 1e-200},
        {"formula": "x^2", "start": [0], "guess": True},
        {"formula": "x^2 - y^2", "start": [1, 1], "steps": 5000, "sequential": True},
    ],
    ids=str,
)
def test_every_rate_has_a_place_in_the_picture(settings):
    race = gdviz.explore(**settings).experiment if "formula" in settings else race_of(**settings)
    rates, panels = panels_of(race)
    assert pack(charts(panels))
    heights = np.array([trace["y"] for trace in panels[0].traces if "customdata" in trace])
    low, high = 10.0 ** np.array(panels[0].layout["yaxis"]["range"])
    assert ((low < heights) & (heights < high)).sum(axis=0).tolist() == [len(race.runs)] * len(rates)

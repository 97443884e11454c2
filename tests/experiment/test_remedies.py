"""Every remedy is applied, as a click would, and must give a better verdict."""

import numpy as np
import pandas as pd
import pytest

import gdviz
from gdviz.problems.table.causes import even_batch_size
from gdviz.tables.samples import sample_path


def line(rows=41):
    rng = np.random.default_rng(3)
    x = rng.uniform(0, 10, rows)
    y = 40 + 5 * x + rng.normal(0, 4, rows)
    return pd.DataFrame({"x": x, "y": y, "year": x + 2000, "passed": 1 * (y > 65), "late": 1 * (x > 5)})


def compare(table=None, **settings):
    return gdviz.compare(line() if table is None else table, **{"x": "x", "y": "y", **settings})


def check(result):
    for index, run in enumerate(result.runs):
        assert bool(run.remedies) == (run.verdict != "converged"), run
        for remedy in run.remedies:
            after = result.race.changed(**remedy.changes).runs[index]
            assert after.judgement.verdict.rank > run.judgement.verdict.rank, (run, remedy)


@pytest.mark.parametrize("rate", [1e-7, 0.1, 1.5, "auto"])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"epochs": 1},
        {"batch_size": 10},
        {"x": "year", "standardize": False},
        {"step_tolerance": 0.1},
        {"optimizer": ["momentum", "adam"]},
        {"cost": "mae"},
        {"y": "passed"},
        {"y": "late"},
    ],
)
def test_remedies_on_tables(settings, rate):
    check(compare(rate=rate, **settings))


@pytest.mark.parametrize(
    ("formula", "start", "rate"),
    [
        ("x^2 + 5", [6], 1e-5),
        ("x^2 + 5", [6], 1),
        ("x^2 + 25y^2", [4, 1], 0.01),
        ("x^4 - 3x^2 + x", [2], 0.02),
        ("x^3 - 3x", [2], 1),
        ("cos(x)", [0], 0.1),
        ("abs(x)", [2.03], 0.3),
        ("x - ln(x)", [3], 10),
    ],
)
def test_remedies_on_functions(formula, start, rate):
    check(gdviz.explore(formula, start=start, rate=rate))


def test_noise_is_offered_decay_and_a_valley_standardizing():
    assert "Let the rate decay" in [remedy.label for remedy in compare(method="sgd", rate=0.1).runs[0].remedies]
    assert compare(x="year", standardize=False).runs[0].remedies[0].label == "Standardize"


def test_a_new_rate_goes_to_the_failing_run_alone():
    result = compare(rate=1.5)
    (remedy,) = result.runs[2].remedies
    assert [run.rate for run in result.race.changed(**remedy.changes).runs] == [1.5, 1.5, compare().runs[2].rate]


def test_on_a_large_table_a_remedy_that_was_not_tried_says_so():
    result = compare(line(100_000), rate=0.01, epochs=200)
    assert result.runs[2].remedies[0].label.endswith("(not tried)")
    assert [run.verdict for run in result.runs] == ["slow", "converged", "noisy"]
    check(result)


def test_the_default_batch_size_leaves_no_tiny_last_batch():
    for rows in range(128, 2000):
        size = even_batch_size(rows, 32)
        assert 24 <= size <= 40
        assert (rows % size or size) >= size / 2


def test_decay_leaves_the_other_runs_no_worse():
    result = gdviz.compare(sample_path("study"), x="hours", y="grade", rate=0.15)
    (decay,) = (remedy for remedy in result.runs[2].remedies if "schedule" in remedy.changes)
    assert [run.verdict for run in result.runs] == ["converged", "noisy", "noisy"]
    assert [run.verdict for run in result.race.changed(**decay.changes).runs] == ["converged"] * 3
    assert decay.label == "Let the rate decay, with new rates for the others"


def test_a_slow_run_blames_the_schedule_only_if_it_is_the_cause():
    held_back, too_low = (compare(method="batch", rate=rate, schedule="exponential").runs[0] for rate in (0.15, 1e-4))
    assert (held_back.verdict, too_low.verdict) == ("slow", "slow")
    assert held_back.message.startswith("The exponential schedule lowers its rate too soon.")
    assert "schedule" not in too_low.message


@pytest.mark.parametrize(("rate", "verdict"), [("auto", "slow"), (0.11, "oscillating"), (0.5, "oscillating")])
def test_a_kink_is_cured_by_decay_alone(rate, verdict):
    result = gdviz.explore("abs(x)", start=[3.2], steps=30, rate=rate)
    (remedy,) = result.runs[0].remedies
    assert (result.runs[0].verdict, remedy.changes["schedule"]) == (verdict, "exponential")
    assert result.race.changed(**remedy.changes).runs[0].verdict == "converged"

"""A replayed step against NumPy, its written arithmetic against Python's, and its pictures' coordinates."""

import re

import numpy as np
import pandas as pd
import pytest

import gdviz
from gdviz.engine.optimizers import OPTIMIZERS
from gdviz.engine.schedules import SCHEDULES
from gdviz.engine.shuffle import row_order
from gdviz.experiment.step import first_steps, last_step, take
from gdviz.experiment.step_arithmetic import worked
from gdviz.figures.function_figures import FunctionFigures
from gdviz.figures.step import step_panels
from gdviz.figures.table_figures import TableFigures
from gdviz.player.packing import pack
from gdviz.player.payload import charts
from gdviz.settings import View
from gdviz.ui.tabs.step_html import arithmetic, first_steps_table

RANDOM = np.random.default_rng(4)
X = RANDOM.normal(size=23)
Y = 3 + 2 * X + RANDOM.normal(size=23)
TABLE = pd.DataFrame({"x": X, "y": Y, "other": RANDOM.normal(size=23), "high": (Y > 3).astype(int)})


def compared(**settings):
    usual = {"x": "x", "y": "y", "method": "minibatch", "batch_size": 5, "rate": 0.05, "standardize": False}
    return gdviz.compare(TABLE, **usual | settings)


def step_of(run, number):
    return take(run._run.method, run.rate, number)


def figures_of(result):
    return (TableFigures if hasattr(result.experiment, "dataset") else FunctionFigures)(result.experiment, View())


def pictures(result, number, index=0):
    figures = figures_of(result)
    panels = step_panels(figures, step_of(result.runs[index], number), figures.styles[index])
    return {panel.id: panel for panel in panels}


def arrows(panel):
    named = [trace for trace in panel.traces if trace.get("mode") == "lines+markers"]
    return {trace["name"]: np.column_stack([trace["x"], trace["y"]]) for trace in named}


def calculated(working):
    text = re.sub("√([0-9.e−]+)", r"(\1)**0.5", working)
    return eval(text.replace("×", "*").replace("−", "-").replace("²", "**2").replace("^", "**"))


def test_an_update_that_the_history_did_not_keep_matches_momentum_done_in_numpy():
    run = compared(optimizer="momentum", epochs=400, schedule="exponential", cost="half-sse", l2=3, rate=0.004).runs[0]
    number = next(n for n in range(1003, 2000, 5) if n not in run.history.updates)
    w, v = np.zeros(2), np.zeros(2)
    for update in range(number):
        epoch, batch = divmod(update, 5)
        rows = row_order(23, 0, epoch)[5 * batch : 5 * batch + 5]
        misses = w[0] + w[1] * X[rows] - Y[rows]
        g = np.array([misses.sum(), misses @ X[rows] + 3 * w[1] * len(rows) / 23])
        rate = 0.004 * 0.01 ** (update / 2000)
        before, carried, v = w, -rate * 0.9 * v, 0.9 * v + g
        w = w - rate * v

    step = step_of(run, number)
    assert step.rows.tolist() == rows.tolist()
    found = [step.before, step.gradient, step.momentum, step.move, step.after]
    np.testing.assert_allclose(found, [before, g, carried, -rate * v, w], rtol=1e-9)
    misses = before[0] + before[1] * X - Y
    np.testing.assert_allclose(step.full_gradient, [misses.sum(), misses @ X + 3 * before[1]], rtol=1e-8)
    own = 0.5 * np.sum(misses[rows] ** 2) + 1.5 * before[1] ** 2 * 5 / 23
    assert step.batch_surface.cost(before[None])[0] == pytest.approx(own)
    assert step.costs[0] == pytest.approx(0.5 * misses @ misses + 1.5 * before[1] ** 2)


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_every_written_line_checks_out_and_ends_at_the_engines_weight(optimizer, schedule):
    run = compared(optimizer=optimizer, schedule=schedule).runs[0]
    for number in (1, 2, 5, 6, 133, 250):
        step = step_of(run, number)
        np.testing.assert_array_equal(step.after, run.history.at(np.array([number]))[0])
        np.testing.assert_allclose(step.before + step.move, step.after, rtol=1e-13)
        for j in (0, 1):
            lines = worked(step, j).lines
            for line in lines:
                digits, _, power = line.result.replace("−", "-").partition("e")
                last_place = 10.0 ** (int(power or 0) - len(digits.partition(".")[2]))
                assert abs(calculated(line.working) - calculated(line.result)) <= 0.5001 * last_place
            assert lines[-1].target == "w"
            assert abs(calculated(lines[-1].result) - step.after[j]) <= 5.1e-4 * abs(step.move[j])


def test_round_numbers_are_written_as_a_textbook_would():
    run = gdviz.explore("(x - 1)^2", start=[3.1], rate=0.01).runs[0]
    (line,) = worked(step_of(run, 1), 0).lines
    assert (line.working, line.result) == ("3.1 − 0.01 × 4.2", "3.058")

    run = gdviz.explore("x^2", start=[-2], rate=0.1, optimizer="momentum").runs[0]
    assert [(line.target, line.working, line.result) for line in worked(step_of(run, 2), 0).lines] == [
        ("v", "0.9 × (−4) + (−3.2)", "−6.8"),
        ("w", "−1.6 − 0.1 × (−6.8)", "−0.92"),
    ]


def test_the_first_steps_at_a_second_rate():
    run = gdviz.explore("x^2 + 5", start=[6], rate=0.1).runs[0]
    steps = first_steps(run._run.method, 0.25)
    halves = 6 * 0.5 ** np.arange(10)
    assert [(s.before[0], s.gradient[0], s.move[0], s.costs[0]) for s in steps] == [
        (x, 2 * x, -x / 2, x * x + 5) for x in halves
    ]
    assert len(first_steps(run._run.method, 1e60)) == 2


def test_one_at_a_time_takes_the_second_slope_at_the_new_place():
    run = gdviz.explore("x^2 + x*y + y^2", start=[2, 1], rate=0.1, sequential=True).runs[0]
    step = step_of(run, 1)
    np.testing.assert_allclose([step.gradient, step.after], [[5, 1.5 + 2], [1.5, 0.65]])
    np.testing.assert_array_equal(step_of(run, 7).after, run.history.weights[7])


def test_a_guess_is_kept_only_if_it_is_lower():
    run = gdviz.explore("x^2", start=[3], window=[-4, 4], guess=True, steps=12).runs[-1]
    best, kept = 3.0, 0
    for number, guess in enumerate(np.random.default_rng(0).uniform(-4, 4, 12), 1):
        step, after = step_of(run, number), min(best, guess, key=abs)
        assert (step.before[0], step.guess[0], step.after[0]) == (best, guess, after)
        best, kept = after, kept + (after != best)
    assert 0 < kept < 12


def test_the_arrows_add_up_and_the_batch_is_lit():
    result = compared(optimizer="momentum")
    step, panels = step_of(result.runs[0], 8), pictures(result, 8)
    drawn = arrows(panels["arrows"])
    np.testing.assert_allclose(drawn["step"], [[0, 0], step.after - step.before])
    np.testing.assert_allclose(drawn["momentum's part"][1], 0.9 * step_of(result.runs[0], 7).move)
    np.testing.assert_allclose(np.diff(drawn["gradient's part"], axis=0)[0], -0.05 * step.gradient)
    uphill = drawn["gradient (uphill)"][1]
    np.testing.assert_allclose(uphill / np.hypot(*uphill), step.gradient / np.hypot(*step.gradient))
    lit = panels["rows"].traces[-1]
    np.testing.assert_array_equal([lit["x"], lit["y"]], [X[step.rows], Y[step.rows]])
    assert [trace["type"] for trace in panels["where"].traces].count("contour") == 2


def test_a_tiny_step_fills_its_frame():
    panel = pictures(compared(method="batch", rate=0.3, epochs=60), 60)["arrows"]
    head, (low, high) = arrows(panel)["step"][1], panel.layout["xaxis"]["range"]
    assert 0.3 * (high - low) < np.hypot(*head) < 1e-5


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "sgd", "rate": 9},
        {"method": "batch", "rate": 1e200},
        {"method": "batch", "rate": 1e-200},
        {"method": "batch", "rate": 0.5, "epochs": 2000},
        {"y": "high", "holdout": 0.2, "optimizer": "nesterov"},
        {"x": ["x", "other"], "y": "high"},
        {"x": ["x", "other"], "cost": "mae", "method": "sgd"},
        {"hidden": 8, "optimizer": "adam"},
        {"hidden": (3, 2), "activation": "sigmoid"},
        {"formula": "x^2", "start": [0]},
        {"formula": "abs(x)", "start": [1], "rate": 0.3, "optimizer": ["plain", "adam"], "guess": True},
        {"formula": "x - ln(x)", "start": [4], "rate": 9},
        {"formula": "e^(x^2)", "start": [2], "rate": 1},
        {"formula": "x^2 - y^2", "start": [1, 1], "rate": 9, "sequential": True, "guess": True},
        {"formula": "sqrt(x) + y^2", "start": [1, 1], "rate": 1e200, "optimizer": "rmsprop"},
    ],
    ids=str,
)
def test_the_first_and_last_steps_of_any_run_can_be_shown(settings):
    result = gdviz.explore(**settings) if "formula" in settings else compared(**settings)
    figures = figures_of(result)
    for run, style in zip(result.runs, figures.styles, strict=True):
        for number in (1, last_step(run)):
            step = step_of(run, number)
            panels = step_panels(figures, step, style)
            assert pack(charts(panels))
            assert "arrows" in [panel.id for panel in panels] or not np.abs(step.after).max() < 1e100
            text = arithmetic(figures, step) + first_steps_table(
                figures, [first_steps(run._run.method, run.rate)], number
            )
            assert not re.search(r"\b(nan|inf)\b", text)
        if run.updates:
            np.testing.assert_array_equal(step.after, run.weights)


def test_a_column_name_stays_text():
    name = "<b>x</b>"
    result = gdviz.compare(TABLE.rename(columns={"x": name}), x=name, y="y")
    text = arithmetic(figures_of(result), step_of(result.runs[0], 1))
    assert "&lt;b&gt;x&lt;/b&gt;" in text
    assert name not in text
    assert all(name not in str(panel.layout) for panel in pictures(result, 1).values())

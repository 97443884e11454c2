"""Every recipe in docs/extending.md, applied to a copy of the package, and entries that must be refused."""

import json
import re
import textwrap
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize

from gdviz.engine.optimizers import OPTIMIZERS
from gdviz.experiment.step_arithmetic import lines_are_true

GUIDE = Path(__file__).parents[2] / "docs" / "extending.md"
X, Y = np.array([-1.0, 0, 1, 2, 4, 5]), np.array([2.0, 2.5, 5, 7.5, 11, 12])
ONES_AND_X = np.c_[np.ones(len(X)), X]
# One process asks everything, since each would have to load the package again.
QUESTIONS = """
import contextlib, io, json
import gdviz, gdviz.cli
from gdviz.engine.costs import COSTS
from gdviz.experiment.step import take
from gdviz.experiment.step_arithmetic import worked
from gdviz.settings import CompareSettings
from streamlit.testing.v1 import AppTest

def command(words):
    words = f"compare line.csv --method batch --rate 0.05 --epochs 20 --no-standardize --json {words}"
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        gdviz.cli.main(words.split())
    return json.loads(printed.getvalue())

def lines(name):
    result = gdviz.compare("line.csv", method="batch", rate=0.05, standardize=False, optimizer=name, nu=0.4)
    (run,) = result.experiment.runs
    return [[line.target, line.working] for line in worked(take(run.method, run.rate, 1), 0).lines]

def controls(name):
    page = AppTest.from_string(f'''
from types import SimpleNamespace
import streamlit as st
from gdviz.settings import CompareSettings
from gdviz.ui.pages.descent_controls import optimizer_controls
settings = CompareSettings(optimizer="{name}")
optimizer_controls(SimpleNamespace(key="", settings=settings, spec=settings.specs().get, value=vars(settings).get))
''', default_timeout=60).run()
    return [box.label for box in page.text_input]

optimizers = ("signum", "amsgrad", "qhm")
print(json.dumps({
    **{name: command(f"--optimizer {name} --nu 0.4") for name in optimizers},
    "linear": command("--schedule linear"),
    "cost": command(f"--cost {list(COSTS)[0]}"),
    "lines": {name: lines(name) for name in optimizers},
    "controls": {name: controls(name) for name in optimizers},
    "link": CompareSettings().with_query(CompareSettings(nu=0.4).to_query())[0].nu,
}))
"""


def recipe(heading):
    section = GUIDE.read_text(encoding="utf-8").split(f"# {heading}\n")[1].split("\n##")[0]
    return re.findall(r"```python\n(.*?)```", section, re.DOTALL)


@pytest.fixture(scope="module")
def extended(copy):
    field, *qhm = recipe("A setting of its own")
    copy.insert("optimizers.py", "    epsilon: Annotated", textwrap.indent(field, "    "))
    for name, first_entry, (rules, entry) in [
        ("optimizers.py", "        Optimizer(plain", recipe("An optimizer")),
        ("optimizers.py", "        Optimizer(plain", recipe("More memories")),
        ("optimizers.py", "        Optimizer(plain", qhm),
        ("schedules.py", '    "constant":', recipe("A schedule")),
        ("costs.py", '        Cost("half-mse"', recipe("A cost")[:2]),
    ]:
        copy.insert(name, "@rule\n", rules + "\n\n")
        copy.insert(name, first_entry, entry)
    np.savetxt(copy.folder / "line.csv", np.c_[X, Y], delimiter=",", header="x,y", comments="")
    return json.loads(copy.python(QUESTIONS))


def weights(answer):
    return [answer["intercept"], answer["coefficients"]["x"]]


@pytest.mark.parametrize("name", ["signum", "amsgrad", "qhm", "linear"])
def test_the_command_follows_the_new_rule(extended, name):
    w, v, s, m = np.zeros((4, 2))
    for t in range(20):
        g = (ONES_AND_X @ w - Y) @ ONES_AND_X / len(Y)
        v, s = 0.9 * v + 0.1 * g, 0.999 * s + 0.001 * g**2
        m = np.maximum(m, s)
        steps = {"signum": np.sign(v), "amsgrad": v / (m**0.5 + 1e-8), "qhm": 0.6 * g + 0.4 * v}
        w = w - 0.05 * steps.get(name, (1 - 0.99 * t / 20) * g)
    assert weights(extended[name]["runs"][0]) == pytest.approx(w, abs=1e-11)


def test_a_stated_stability_gives_the_exact_limit(extended):
    pull = extended["qhm"]["runs"][0]["rate_limit"] * np.linalg.eigvalsh(ONES_AND_X.T @ ONES_AND_X / len(Y))[-1]
    one_update = [[1 - pull * (0.6 + 0.4 * 0.1), -pull * 0.4 * 0.9], [0.1, 0.9]]
    assert np.abs(np.linalg.eigvals(one_update)).max() == pytest.approx(1)


def test_the_new_cost_descends_and_has_its_own_optimum(extended):
    names = {"np": np, "rule": lambda function: function, "Number": float}
    exec(recipe("A cost")[0], names)
    loss, slope = list(names.values())[-2:]
    w = np.zeros(2)
    for _ in range(20):
        w = w - 0.05 * slope(ONES_AND_X @ w, Y, 1.0) @ ONES_AND_X / len(Y)
    assert weights(extended["cost"]["runs"][0]) == pytest.approx(w, abs=1e-11)
    precise = {"method": "Nelder-Mead", "tol": 1e-12}
    lowest = optimize.minimize(lambda w: loss(ONES_AND_X @ w, Y, 1.0).mean(), [3, 2], **precise).fun
    assert extended["cost"]["optimum"]["cost"] == pytest.approx(lowest, rel=1e-6)


def test_the_page_shows_each_rule_s_controls_and_arithmetic(extended):
    assert extended["controls"] == {
        "signum": ["Momentum β"],
        "amsgrad": ["Momentum β", "Adam β₂", "ε"],
        "qhm": ["Momentum β", "QHM ν"],
    }
    assert extended["link"] == 0.4
    assert extended["lines"]["signum"][-1] == ["w", "0 − 0.05 × sign(−0.66667)"]
    assert extended["lines"]["amsgrad"][2] == ["m", "max(0, 0.04444)"]
    assert extended["lines"]["qhm"][-1][1].startswith("0 − 0.05 × ((1−0.4) × (−6.66")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"settings": ("beta", "epsilon")}, "reads “beta2”"),
        ({"update": lambda g, t, k, v, s: (g, v)}, "each of its memories"),
        ({"lines": {"v": "{v}", "w": "{w}"}}, "a line for each"),
        ({"stability": lambda k: 2.0}, "must be measured"),
    ],
)
def test_an_entry_that_does_not_fit_its_rule_is_refused(changes, words):
    with pytest.raises(ValueError, match=words):
        replace(OPTIMIZERS["adam"], **changes)


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_the_lines_say_what_the_rule_does(name):
    assert lines_are_true(OPTIMIZERS[name])


@pytest.mark.parametrize("line", ["{β}·{v} − {g}", "{ρ}·{v} + {g}", "{b}·{v} + {g}", "β·v + g", "clip({v})"])
def test_wrong_lines_are_noticed(line):
    assert not lines_are_true(replace(OPTIMIZERS["momentum"], lines={"v": line, "w": "{w} − {α}·{v}"}))

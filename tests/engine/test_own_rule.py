"""A user's own update rule."""

import numpy as np
import pandas as pd
import pytest

import gdviz
from gdviz.engine import optimizers
from gdviz.problems.looking import WrongWay
from gdviz.settings import CompareSettings

X = np.arange(12.0)
TABLE = pd.DataFrame({"x": X, "y": 3 + 2 * X + np.sin(X)})


def heavy(g, v, beta=0.9):
    v *= beta  # in place, as students write it
    v += g
    return v, v


@pytest.mark.parametrize(("name", "rule"), [("plain", lambda g: g), ("momentum", heavy), ("adam", optimizers.adam)])
def test_a_copy_of_a_built_in_rule_takes_the_same_path(name, rule):
    runs = gdviz.compare(TABLE, optimizer=[name, rule], rate=0.05, epochs=8, schedule="step").runs
    for built_in, own in zip(runs[::2], runs[1::2], strict=True):
        assert own.history.weights == pytest.approx(built_in.history.weights, rel=1e-10)
        assert own.verdict == built_in.verdict
    assert len({run.label for run in runs}) == 6


def test_its_limit_is_measured_and_a_slow_explosion_is_seen():
    (run,) = gdviz.compare(TABLE, method="batch", optimizer=lambda g: g, rate=2.05).runs
    assert (run.verdict, run.rate_limit) == ("diverging", pytest.approx(2, rel=0.01))


def test_the_wrong_sign_is_named_and_the_rate_is_not_blamed():
    (run,) = gdviz.explore("x^2", optimizer=lambda g: -g).runs
    assert (run.verdict, run.rate_limit, run.remedies) == ("diverging", None, ())
    assert WrongWay() in run.facts
    assert "too high" not in run.message


def test_a_notebook_gets_the_dial():
    page = gdviz.compare(TABLE, optimizer=[np.sign, lambda g: g, lambda g: 2 * g], epochs=3)._repr_html_()
    assert "has no dial" not in page
    assert "Your rule 2" in page


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        (lambda w, g, lr: w - lr * g, "asks for g and lr"),
        (lambda g, v: g + v, "must return a direction and v"),
        (lambda g: None, "direction of 2 numbers"),
        (lambda g: g.sum(), "direction of 2 numbers"),
        (lambda g: g + np.random.default_rng().normal(), "two answers"),
    ],
)
def test_a_rule_of_another_shape_is_explained(rule, words):
    with pytest.raises(gdviz.InputError, match=words):
        gdviz.compare(TABLE, optimizer=rule)


def test_an_exception_is_the_users_own():
    def broken(g, t):
        if t > 150:
            raise ValueError("mine")
        return g

    with pytest.raises(ValueError, match="mine") as caught:
        gdviz.compare(TABLE, optimizer=broken)
    assert (caught.type, caught.traceback[-1].name) == (ValueError, "broken")


@pytest.mark.parametrize("text", ["lambda g: g", "numpy.sign", "heavy", "__import__('os').getcwd"])
def test_no_text_becomes_a_rule(text):
    settings, notices = CompareSettings().with_query({"optimizer": [text]})
    assert settings.optimizer == ("plain",)
    assert "optimizer must be" in notices[0].text

"""A user's own function, against the same one typed as a formula."""

import math

import numpy as np
import pytest

import gdviz
from gdviz.settings import ExploreSettings


def bowl(p):
    return (p[0] - 1) ** 2 + 3 * p[1] ** 2


@pytest.mark.parametrize(
    ("code", "formula", "settings", "verdict"),
    [
        (bowl, "(x - 1)^2 + 3y^2", {"start": [4, 4], "rate": 0.1}, "converged"),
        (bowl, "(x - 1)^2 + 3y^2", {"start": [4, 4], "rate": 0.001}, "slow"),
        (bowl, "(x - 1)^2 + 3y^2", {"start": [4, 4], "rate": 0.35, "steps": 30}, "diverging"),
        (bowl, "(x - 1)^2 + 3y^2", {"start": [4, 4], "optimizer": "newton", "steps": 2}, "converged"),
        (lambda x: x**4 - 3 * x**2 + x, "x^4 - 3x^2 + x", {"start": 2, "rate": 0.02}, "local-minimum"),
        (lambda x, y: x**2 - y**2, "x^2 - y^2", {"start": [1, 0], "rate": 0.2}, "saddle"),
        (lambda x: math.exp(x), "e^x", {"start": 1, "rate": 0.1}, "no-minimum"),
        (lambda x: x - math.log(x), "x - ln(x)", {"start": 3, "rate": 9}, "diverging"),
        (lambda x: abs(x), "|x|", {"start": 1, "rate": 0.3}, "oscillating"),
    ],
)
def test_code_descends_as_its_formula_does(code, formula, settings, verdict):
    (own,), (typed,) = gdviz.explore(code, **settings).runs, gdviz.explore(formula, **settings).runs
    assert own.verdict == typed.verdict == verdict
    assert own.history.weights == pytest.approx(typed.history.weights, rel=1e-6, abs=1e-6)


def test_many_variables_are_judged_whole_and_drawn_as_a_slice():
    curvatures, start = np.arange(1.0, 7), np.array([0.0, 5, 0, 2, 9, 0])
    result = gdviz.explore(lambda w: curvatures @ (w - 1) ** 2, start=start, rate=0.01, steps=10)
    (run,) = result.runs
    assert run.weights == pytest.approx(1 + (start - 1) * (1 - 0.02 * curvatures) ** 10)
    assert (run.verdict, run.rate_limit) == ("slow", pytest.approx(1 / 6))
    figures = result.figures()
    assert (figures["paths"].layout.xaxis.title.text, figures["paths"].layout.yaxis.title.text) == ("w[1]", "w[4]")
    assert result.history().value.iloc[-1] == run.value == pytest.approx(curvatures @ (run.weights - 1) ** 2)
    assert result.changed(rate="auto", steps=200).runs[0].verdict == "converged"


def test_a_notebook_gets_the_dial_within_a_budget_of_calls():
    calls = []
    result = gdviz.explore(lambda p: calls.append(None) or bowl(p), start=[4, 4])
    assert len(calls) < 12_000
    assert "has no dial" not in result._repr_html_()
    assert len(calls) < 150_000


@pytest.mark.parametrize(
    ("gradient", "start", "words"),
    [
        (lambda p: [2 * (p[0] - 1), 3 * p[1]], [4, 4], r"p\[1\] \(coordinate 1\), at the start it gives 12, .* 24"),
        (lambda p: [2 * (p[0] - 1), 3 * p[1]], [4, 0], r"p\[1\] \(coordinate 1\), near the start"),
        (lambda p: [2 * p[0]], [4, 4], "must return 2 numbers"),
    ],
)
def test_a_wrong_gradient_is_refused(gradient, start, words):
    with pytest.raises(gdviz.InputError, match=words):
        gdviz.explore(bowl, start=start, gradient=gradient)


@pytest.mark.parametrize(
    ("code", "gradient", "start"),
    [
        (lambda x: abs(x - 2), lambda x: 1.0 if x >= 2 else -1.0, 2),
        (lambda x: x**3, lambda x: 3 * x**2, 0),
        (lambda x: 1e9 + x**2, lambda x: 2 * x, 1),
        (lambda x: math.sin(1e6 * x), lambda x: 1e6 * math.cos(1e6 * x), 1e-6),
        (lambda x: np.float32(x) ** 2, lambda x: 2 * x, 1.7),
    ],
)
def test_a_right_gradient_is_used_as_given(code, gradient, start):
    (run,) = gdviz.explore(code, start=start, gradient=gradient, rate=1e-15, steps=1).runs
    assert run.weights[0] == start - 1e-15 * gradient(start)


@pytest.mark.parametrize("after", [0, 50, 3000])
@pytest.mark.parametrize("kind", [ValueError, ZeroDivisionError])
def test_an_exception_is_the_users_own(after, kind):
    calls = []

    def broken(p):
        calls.append(None)
        if len(calls) > after:
            raise kind("mine")
        return bowl(p)

    with pytest.raises(kind, match="mine") as caught:
        gdviz.explore(broken, start=[4, 4])
    assert (caught.type, caught.traceback[-1].name) == (kind, "broken")


@pytest.mark.parametrize(
    ("code", "settings", "words"),
    [
        (bowl, {}, "needs a start"),
        (lambda p: p, {"start": [1, 2]}, "must return 1 number, and returned 2"),
        (lambda p: None, {"start": [1, 2]}, "NoneType"),
        (lambda x, y: x * y, {"start": [1, 2, 3]}, "takes 2 arguments"),
        (lambda p: np.random.default_rng().normal(), {"start": [1]}, "two values"),
        (lambda p: p @ p, {"start": np.ones(8), "steps": 1_000_000}, "16,000,000 times"),
        ("x^2", {"gradient": bowl}, "typed formula has its own"),
    ],
)
def test_what_cannot_be_used_is_explained(code, settings, words):
    with pytest.raises(gdviz.InputError, match=words):
        gdviz.explore(code, **settings)


def test_no_text_is_run_as_code(tmp_path):
    text = f"lambda p: open({str(tmp_path / 'ran')!r}, 'w')"
    settings, _ = ExploreSettings().with_query({"formula": [text], "gradient": [text], "optimizer": [text]})
    assert settings.chosen() == {"formula": text}
    with pytest.raises(gdviz.InputError):
        gdviz.explore(settings.formula, start=[1])
    assert list(tmp_path.iterdir()) == []

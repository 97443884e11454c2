"""Several classes: the exact fit against scikit-learn, separation, and what is written and predicted."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix

import gdviz
from gdviz.exports.results import results_html
from gdviz.figures.class_pictures import class_picture
from gdviz.problems.table.equation import equations_of
from gdviz.tables.samples import sample_path

BILL, DEPTH, FLIPPER, MASS = "bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"


def table(rows=200, classes=3):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(rows, 3))
    scores = x[:, :2] @ rng.normal(0, 1.5, (2, classes)) + rng.gumbel(size=(rows, classes))
    frame = pd.DataFrame(x * [1, 10, 0.1] + [0, 50, 3], columns=list("abc"))
    return frame.assign(y=[f"k{k}" for k in scores.argmax(axis=1)])


def compare(frame, **settings):
    return gdviz.compare(frame, **{"x": list("abc"), "y": "y", "method": "batch", **settings})


def penguins(*x, **settings):
    return gdviz.compare(sample_path("penguins"), x=list(x), y="species", method="batch", **settings)


@pytest.mark.parametrize(("rows", "classes"), [(200, 3), (600, 10), (17_000, 4)])
@pytest.mark.parametrize("l2", [0.0, 0.05])
def test_the_exact_fit_matches_scikit_learn(rows, classes, l2):
    frame = table(rows, classes)
    result, x = compare(frame, l2=l2, standardize=False, epochs=1, rate=1e-6), frame[list("abc")]
    theirs = LogisticRegression(C=1 / (l2 * rows) if l2 else np.inf, solver="newton-cholesky", tol=1e-12).fit(
        x, frame.y
    )
    expected = np.c_[theirs.intercept_, theirs.coef_].ravel()
    assert list(result.optimum.coefficients.values()) == pytest.approx(expected, rel=1e-5, abs=1e-6)
    assert result.predict(x[:20])["Exact"].to_numpy() == pytest.approx(theirs.predict_proba(x[:20]), abs=1e-6)
    assert result.optimum.confusion() == confusion_matrix(frame.y, theirs.predict(x)).tolist()


def test_l1_matches_scikit_learn():
    problem = compare(table(), l1=0.03).experiment.problem
    rows = problem.objective.table
    theirs = LogisticRegression(l1_ratio=1, C=1 / 6, solver="saga", tol=1e-11, max_iter=10_000)
    theirs.fit(rows[:, :-1], rows[:, -1])
    slopes = problem.optimum.weights.reshape(3, -1)[:, 1:]
    assert slopes == pytest.approx(theirs.coef_, abs=1e-5)
    assert (slopes == 0).tolist() == (theirs.coef_ == 0).tolist()
    assert (slopes == 0).any()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"optimizer": "adam"},
        {"start": "random"},
        {"l1": 0.01, "rate": 1},
        {"l2": 0.1},
        {"intercept": False, "x": ["a"]},
    ],
    ids=str,
)
def test_a_run_converges_to_the_exact_coefficients(settings):
    result = compare(table(), epochs=2000, **settings)
    assert result.runs[0].verdict == "converged"
    assert result.runs[0].coefficients == pytest.approx(result.optimum.coefficients, rel=1e-2, abs=1e-2)


def test_intervals_match_the_inverse_of_the_information():
    frame = table()
    exact, x = compare(frame).optimum, np.c_[np.ones(200), frame[list("abc")]]
    chances = softmax(x @ np.reshape(list(exact.coefficients.values()), (3, 4)).T, axis=1)
    information = sum(np.kron(np.diag(p) - np.outer(p, p), np.outer(r, r)) for p, r in zip(chances, x, strict=True))
    errors = np.sqrt(np.linalg.pinv(information, 1e-12).diagonal())
    assert np.diff(exact.intervals)[:, 0] / 2 == pytest.approx(1.959964 * errors, rel=1e-4)


@pytest.mark.parametrize("x", [(BILL, FLIPPER), (BILL, DEPTH, FLIPPER)], ids=["overlapping", "partly separable"])
def test_the_equations_reproduce_the_predictions(x):
    result, rows = penguins(*x), pd.read_csv(sample_path("penguins")).dropna()
    for line in (result.optimum, result.runs[0].answer):
        sides = [each.removesuffix(";").split(" = ")[1] for each in equations_of(line.equation)]
        scores = [rows.eval(side.replace("−", "-").replace("×", "*").replace(",", "")) for side in sides]
        assert pytest.approx(result.predict(rows)[line.label].to_numpy(), abs=1e-3) == softmax(scores, axis=0).T


def test_separable_classes_have_no_minimum():
    result = penguins(BILL, DEPTH, FLIPPER, MASS)
    assert (result.optimum, result.runs[0].verdict) == (None, "no-minimum")
    assert penguins(BILL, DEPTH, FLIPPER, MASS, l2=0.01, epochs=2000).runs[0].verdict == "converged"


def test_a_class_that_stands_apart_is_named_and_the_rest_are_fitted():
    frame = table()
    frame.loc[frame.y == "k2", "c"] += 5
    result, rest = compare(frame), frame[frame.y != "k2"]
    assert "tell “k0” from “k2” and “k1” from “k2” without a mistake" in result.experiment.notices[0].text
    assert result.optimum.cost == pytest.approx(compare(rest).optimum.cost * len(rest) / 200, abs=1e-9)
    assert result.runs[0].verdict == "slow"


def test_a_level_that_never_has_one_class_is_reported():
    frame = table().assign(c=lambda frame: np.where((frame.y != "k0") & (frame.index < 30), "new", "old"))
    said = f"In {(frame.c == 'new').sum()} rows, the inputs rule out “k0” for certain."
    assert any(said in notice.text for notice in compare(frame).experiment.notices)


def test_codes_are_offered_as_classes_and_positive_still_picks_one():
    frame = table().assign(y=lambda frame: frame.y.str[1].astype(int))
    remedy = compare(frame).experiment.notices[0].remedy
    assert compare(frame, **remedy.changes).optimum.cost == compare(table()).optimum.cost
    assert compare(table(), positive="k1").to_dict()["classes"] == ["not k1", "k1"]


@pytest.mark.parametrize(
    ("frame", "settings", "words"),
    [
        (table(900, 14), {}, "The limit is 10 classes"),
        (table(), {"hidden": 4}, "Set hidden to 0 for softmax"),
        (table().assign(a=lambda frame: 1 * (frame.y == "k1")), {"x": "a", "intercept": False}, "intercept"),
        (table(), {"cost": "hinge"}, "only the log cost"),
        (table(600, 10), {"degree": 20}, "the limit for softmax is 600"),
        (table().assign(y=["rare"] + ["k0", "k1"] * 99 + ["k0"]), {"holdout": 0.9}, "leaves no “rare”"),
    ],
)
def test_what_cannot_be_fitted_is_refused(frame, settings, words):
    with pytest.raises(gdviz.InputError, match=words):
        compare(frame, **settings)


@pytest.mark.parametrize(("degree", "margin"), [(1, 1e-9), (2, 0.02)])
def test_a_border_lies_where_the_two_likeliest_classes_tie(degree, margin):
    problem = penguins(BILL, FLIPPER, degree=degree).experiment.problem
    picture, weights = class_picture(problem), problem.optimum.weights[None]
    points = picture.shapes(weights)[0]
    chances = picture.outputs(weights, points[~np.isnan(points[:, 0])])[0]
    second, first = np.sort(chances, axis=0)[-2:]
    assert second == pytest.approx(first, abs=margin)
    assert np.isclose(first, 1 / 3, atol=margin).sum() >= 3  # three borders meet in one point


@pytest.mark.parametrize("x", [(BILL,), (BILL, FLIPPER), (BILL, DEPTH, "island")])
def test_every_export_has_every_class(x):
    result = penguins(*x, holdout=0.2)
    assert "Batch probability of Gentoo" in result.predictions()
    assert f"coef_{BILL} (Chinstrap)" in result.history()
    assert results_html(result.experiment).count("<strong>") == 3 * 2 * (
        1 + bool(result.optimum)
    )  # classes, parts, answers
    assert "Chinstrap" in result.to_html()
    assert np.sum(result.to_dict()["runs"][0]["confusion"]) == result.experiment.problem.rows

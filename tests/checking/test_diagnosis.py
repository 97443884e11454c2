"""`gdviz.check` and `gdviz check`, on loops that are written here and in tests/audit/student_loops.py."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import SGDRegressor

import gdviz
from gdviz import limits
from gdviz.cli import main
from gdviz.figures.check import check_panels
from gdviz.tables.samples import sample_path
from tests.audit.student_loops import BUGS, sigmoid, with_a_bias, with_theta

STUDY, EXAM = pd.read_csv(sample_path("study")), pd.read_csv(sample_path("exam"))
X, Y = STUDY[["hours"]].to_numpy(), STUDY["grade"].to_numpy(float)
ONES = np.c_[np.ones(60), X]


def check(path, **settings):
    return gdviz.check(STUDY, path, **{"x": "hours", "y": "grade"} | settings)


def batch(bug=None, rate=0.01, epochs=30):
    return with_theta(X, Y, rate, epochs, 60, False, bug, [0, 0])


def descend(gradient, rate=0.01, weights=2):
    path = [np.zeros(weights)]
    for _ in range(20):
        path.append(path[-1] - rate * gradient(path[-1]))
    return np.array(path)


@pytest.mark.parametrize("bug", [None, *BUGS])
def test_each_common_slip_is_named_from_weights_and_from_costs(bug):
    path = batch(bug)
    first = {None: None, "never-reset": 2, "broadcast": 2}.get(bug, 1)
    for given in (path, ((path @ ONES.T - Y) ** 2).mean(axis=1) / 2):
        found = check(given, rate=0.01)
        assert (found.cause, found.first_difference) == (bug, first)
        assert all(panel.traces for panel in check_panels(found.diagnosis))


@pytest.mark.parametrize(
    ("cause", "gradient"),
    [
        ("averaged", lambda w: ONES.T @ (ONES @ w - Y) / 3600),
        ("swapped", lambda w: (ONES.T @ (ONES @ w - Y) / 60)[::-1]),
        ("missing-input", lambda w: np.full(2, np.mean(ONES @ w - Y))),
        ("last-row", lambda w: ONES[-1] * (ONES[-1] @ w - Y[-1]) / 60),
        ("stale", lambda w: ONES.T @ -Y / 60),
        ("overwritten", lambda w: ONES.T @ (ONES @ w - Y) / 60 + 100 * w),
        ("frozen", lambda w: 0 * w),
        ("summed", lambda w: np.array([np.sum(ONES @ w - Y), np.mean((ONES @ w - Y) * X[:, 0])])),
        ("broadcast", lambda w: np.array([np.mean(((ONES @ w)[:, None] - Y) * x[:, None]) for x in ONES.T])),
        ("rate", lambda w: 0.37 * ONES.T @ (ONES @ w - Y) / 60),
    ],
)
def test_rarer_slips(cause, gradient):
    assert check(descend(gradient), rate=0.01, method="batch").cause == cause


@pytest.mark.parametrize(
    ("cause", "residual"),
    [
        (None, lambda z, y: sigmoid(z) - y),
        (None, lambda z, y: sigmoid(z) - (1 - y)),
        ("no-sigmoid", lambda z, y: z - y),
        ("sigmoid-slope", lambda z, y: (sigmoid(z) - y) * sigmoid(z) * (1 - sigmoid(z))),
    ],
)
def test_logistic(cause, residual):
    ones, y = np.c_[np.ones(len(EXAM)), EXAM[["hours", "sleep"]]], (EXAM["passed"] == "yes").to_numpy(float)
    path = descend(lambda w: ones.T @ residual(ones @ w, y) / len(y), weights=3)
    assert gdviz.check(EXAM, path, x=["hours", "sleep"], y="passed", method="batch").cause == cause


@pytest.mark.parametrize(
    ("cause", "pull"), [(None, [0, 3]), (None, [0, 3 / 60]), (None, [0, 6]), ("penalised-intercept", [3, 3])]
)
def test_penalties(cause, pull):
    assert check(descend(lambda w: ONES.T @ (ONES @ w - Y) / 60 + w * pull), l2=3, rate=0.01).cause == cause


def test_the_message_has_both_numbers_and_the_arithmetic():
    slope = -np.mean(Y * X[:, 0])
    message = check(batch("sign"), rate=0.01).message
    assert f"your slope is −{-0.01 * slope:.4f}, and the right loop has {-0.01 * slope:.4f}" in message
    assert f"0 − 0.01 × (−{-slope:.2f}) = {-0.01 * slope:.4f}" in message


def test_a_factor_of_two_is_a_convention_and_needs_a_stated_rate():
    assert "not a bug" in check(batch("factor-two"), rate=0.01).message
    assert check(batch("factor-two"), rate=0.01, cost="mse").cause is None
    unstated = check(batch("factor-two"))
    assert unstated.cause is None
    assert "the rate is 0.02" in unstated.message
    assert "twice the gradient (that of the mean squared error) at 0.01" in unstated.message


def test_beside_a_slip_the_rate_is_also_given_for_a_cost_without_the_half():
    uphill = descend(lambda w: -2 * ONES.T @ (ONES @ w - Y) / 60, rate=0.001)
    assert "the rate is 0.002 (or 0.001, if your gradient has a factor 2)" in check(uphill).message
    assert "factor 2" not in check(uphill, rate=0.002).message


def test_what_was_not_stated_is_inferred_and_what_was_is_given():
    scaled = (X - X.mean()) / X.std(ddof=1)
    path = with_a_bias(scaled, Y, 0.013, 200, 60, False, None, [0, 0])[10::10, ::-1].round(4)
    found = check(path)
    assert found.cause is None
    for words in ("rate is 0.013", "n − 1", "the last column", "every 10 updates", "start is not printed", "rounded"):
        assert words in found.message
    assert check(path, standardize=False, method="batch").cause == "unknown"


def test_an_unknown_slip_is_shown_where_it_parts():
    path = batch()
    path[7:] += 0.3
    found = check(path, rate=0.01)
    assert (found.cause, found.first_difference) == ("unknown", 7)


def test_a_right_loop_that_overflows_is_right():
    for kind in (np.float32, np.float64):
        found = check(with_a_bias(X.astype(kind), Y.astype(kind), 0.5, 400, 60, False, None, [0, 0]))
        assert found.cause is None
        assert "blows up too at the rate 0.5" in found.message
        assert all(panel.traces for panel in check_panels(found.diagnosis))


def test_scikit_learn_is_right():
    model, path = SGDRegressor(penalty=None, learning_rate="constant", eta0=0.002, shuffle=False), []
    for _ in range(12):
        model.partial_fit(X, Y)
        path.append([model.intercept_[0], model.coef_[0]])
    assert check(path).to_dict()["rate"] == 0.002


def test_a_running_mean_of_the_batches_costs_is_understood():
    path = with_a_bias(X, Y, 0.004, 10, 16, False, None, [0, 0])
    costs = [np.mean((ONES @ w - Y)[16 * (t % 4) :][:16] ** 2) for t, w in enumerate(path[:-1])]
    printed = "".join(f"Epoch {e + 1}/10 loss: {c:.4f}\n" for e, c in enumerate(np.reshape(costs, (10, 4)).mean(1)))
    assert "averaged over the epoch's batches" in check(printed).message


def test_a_stated_optimizer_and_schedule_are_followed():
    settings = {"method": "minibatch", "batch_size": 7, "optimizer": "adam", "schedule": "cosine", "epochs": 3}
    run = gdviz.compare(STUDY, x="hours", y="grade", rate=0.3, **settings).experiment.runs[0]
    assert check(run.history.weights, **settings).message.startswith("Your path matches")


@pytest.mark.parametrize("bug", [None, "sign", "summed"])
def test_a_shuffled_path_is_compared_with_the_spread(bug):
    path = with_a_bias(X, Y, 0.002, 4, 8, False, bug, [0, 0], np.random.RandomState(3))
    found = check(path, rate=0.002, batch_size=8, shuffle=True)
    assert found.cause == bug
    assert "spread over 40 seeds" in found.message
    assert check_panels(found.diagnosis)[1].traces[0]["name"] == "All the seeds"


@pytest.mark.parametrize(
    ("path", "settings", "words"),
    [
        (batch(), {"hidden": 4}, "linear and logistic"),
        (batch(), {"rate": [0.1, 0.2]}, "one rate"),
        (batch(), {"schedule": "cosine"}, "State the epochs"),
        (batch(), {"optimizer": "newton"}, "cannot be checked"),
        (batch(), {"rat": 1}, "Did you mean rate"),
        (np.full((9, 2), 1.5), {}, "w.copy"),
        ([[0, 0], [np.nan, np.nan]], {}, "overflows too soon"),
    ],
)
def test_refusals(path, settings, words):
    with pytest.raises(gdviz.InputError, match=words):
        check(path, **settings)


def test_a_table_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "CHECKED_ROWS", 59)
    with pytest.raises(gdviz.InputError, match="at most 59 rows"):
        check(batch())


def test_the_command(tmp_path, capsys):
    table, path, page = (str(tmp_path / name) for name in ("table.csv", "path.csv", "page.html"))
    STUDY.rename(columns={"grade": "<b>grade"}).to_csv(table, index=False)
    np.savetxt(path, batch("intercept"), delimiter=",")
    arguments = ["check", table, path, "--x", "hours", "--y", "<b>grade", "--no-standardize"]
    assert main([*arguments, "--json", "--html", page]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["cause"], found["first_difference"], found["rate"]) == ("intercept", 1, 0.01)
    assert "never moves the intercept" in found["message"]
    assert "Predicting &lt;b&gt;grade" in (tmp_path / "page.html").read_text("utf-8")
    assert main([*arguments, "--html", path]) == 2
    assert "is the path itself" in capsys.readouterr().err

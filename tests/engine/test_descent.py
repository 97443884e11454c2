"""The loop against scikit-learn and against the published rules."""

import math
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import SGDClassifier, SGDRegressor

from gdviz import progress
from gdviz.engine.activations import ACTIVATIONS
from gdviz.engine.costs import COSTS
from gdviz.engine.descent import LANES, descend, replay
from gdviz.engine.fast import driver
from gdviz.engine.history import BLOWN_UP, EVERY_UPDATE_UNTIL, closing_windows, marks_for, rows_seen
from gdviz.engine.models import Linear, Network
from gdviz.engine.optimizers import OPTIMIZERS, Tuning
from gdviz.engine.plan import Objective, Plan
from gdviz.engine.schedules import SCHEDULES
from gdviz.engine.shuffle import row_order

ROWS = 50
X = np.random.default_rng(0).normal(size=(ROWS, 2))
Y = 1 + X @ [2, -3] + np.random.default_rng(1).normal(size=ROWS)
CLASSES = 1.0 * (Y + 3 * np.random.default_rng(2).normal(size=ROWS) > 1)
ONES_AND_X = np.c_[np.ones(ROWS), X]
BEST = np.linalg.lstsq(ONES_AND_X, Y)[0]


def objective(cost="half-mse", model=None, **options):
    return Objective(model or Linear(2), np.c_[X, CLASSES if COSTS[cost].classifies else Y], COSTS[cost], **options)


def plan(batch_size, epochs, start=(0.0, 0.0, 0.0), **options):
    return Plan(start, ROWS, batch_size, epochs, **options)


def half_mse(weights):
    return 0.5 * ((weights @ ONES_AND_X.T - Y) ** 2).mean(axis=1)


def run(objective, plan, rate):
    return next(descend(objective, plan, [rate], half_mse))


def gradient(w, rows):
    return ONES_AND_X[rows].T @ (ONES_AND_X[rows] @ w - Y[rows]) / len(rows)


@pytest.mark.parametrize("l2", [0.0, 0.1])
@pytest.mark.parametrize(
    ("cost", "loss"), [("half-mse", "squared_error"), ("huber", "huber"), ("log", "log_loss"), ("hinge", "hinge")]
)
def test_sgd_matches_scikit_learn(cost, loss, l2):
    estimator, y = (SGDClassifier, CLASSES) if COSTS[cost].classifies else (SGDRegressor, Y)
    textbook = {"learning_rate": "constant", "eta0": 0.05, "shuffle": False, "tol": None, "max_iter": 20}
    theirs = estimator(loss=loss, penalty="l2" if l2 else None, alpha=l2, epsilon=0.7, **textbook).fit(X, y)
    ours = run(objective(cost, l2=l2, delta=0.7), plan(1, 20, shuffle=False), 0.05).weights[-1]
    assert ours == pytest.approx(np.r_[theirs.intercept_, theirs.coef_.ravel()], abs=1e-10, rel=0)


def published(name, g, state, t, k):
    """The step at rate 1, as the documentation of torch.optim gives it."""
    if name in ("momentum", "nesterov"):
        state["b"] = g if t == 1 else k.beta * state["b"] + g
        return g + k.beta * state["b"] if name == "nesterov" else state["b"]
    if name == "adagrad":
        state["sum"] = state.get("sum", 0) + g**2
        return g / (np.sqrt(state["sum"]) + k.epsilon)
    if name == "rmsprop":
        state["v"] = k.rho * state.get("v", 0) + (1 - k.rho) * g**2
        return g / (np.sqrt(state["v"]) + k.epsilon)
    if name == "adam":
        state["m"] = k.beta * state.get("m", 0) + (1 - k.beta) * g
        state["v"] = k.beta2 * state.get("v", 0) + (1 - k.beta2) * g**2
        m_hat, v_hat = state["m"] / (1 - k.beta**t), state["v"] / (1 - k.beta2**t)
        return m_hat / (np.sqrt(v_hat) + k.epsilon)
    return g


SHARES = {
    "constant": lambda t, total, end: 1,
    "step": lambda t, total, end: (end ** (1 / 3)) ** (4 * t // total),
    "exponential": lambda t, total, end: math.exp(math.log(end) * t / total),
    "inverse-time": lambda t, total, end: end * total / (end * total + (1 - end) * t),
    "cosine": lambda t, total, end: end + (1 - end) * math.cos(math.pi * t / (2 * total)) ** 2,
}


@pytest.mark.parametrize("batch_size", [1, 8, ROWS])
@pytest.mark.parametrize("schedule", SHARES)
@pytest.mark.parametrize("name", ["plain", "momentum", "nesterov", "adagrad", "rmsprop", "adam"])
def test_every_update_follows_the_published_rule(name, schedule, batch_size):
    k, epochs = Tuning(0.8, 0.95, 0.9, 1e-3), 4
    w, state, path = np.array([0.5, -1.0, 2.0]), {}, []
    ours = plan(batch_size, epochs, tuple(w), optimizer=OPTIMIZERS[name], tuning=k, schedule=schedule, decay_to=0.2)
    for epoch in range(epochs):
        for rows in np.split(row_order(ROWS, 0, epoch), range(batch_size, ROWS, batch_size)):
            rate = 0.02 * SHARES[schedule](len(path), epochs * math.ceil(ROWS / batch_size), 0.2)
            w = w - rate * published(name, gradient(w, rows) + 0.1 * w * [0, 1, 1], state, len(path) + 1, k)
            path.append(w)
    assert run(objective(l2=0.1), ours, 0.02).weights[1:] == pytest.approx(np.array(path), abs=1e-12, rel=0)


@pytest.mark.parametrize("name", ["plain", "momentum", "nesterov"])
def test_the_stated_stability_is_where_batch_descent_turns(name):
    rule = OPTIMIZERS[name]
    limit = rule.stability(Tuning()) / np.linalg.eigvalsh(ONES_AND_X.T @ ONES_AND_X / ROWS)[-1]
    below, above = descend(objective(), plan(ROWS, 3000, optimizer=rule), [0.99 * limit, 1.01 * limit], half_mse)
    assert below.weights[-1] == pytest.approx(BEST)
    assert np.abs(above.weights[-1]).max() > 1e6


@pytest.mark.parametrize(("cost", "factor"), [("mse", 2), ("half-sse", 10)])
def test_the_squared_costs_differ_by_a_factor_in_the_rate(cost, factor):
    expected = run(objective(), plan(10, 5), 0.01 * factor).weights
    assert run(objective(cost), plan(10, 5), 0.01).weights == pytest.approx(expected, abs=1e-13)


@pytest.mark.parametrize("batch_size", [1, 7, ROWS])
def test_a_summed_cost_with_a_penalty_has_one_optimum_for_all_methods(batch_size):
    ridge = np.linalg.solve(ONES_AND_X.T @ ONES_AND_X + np.diag([0, 30, 30]), ONES_AND_X.T @ Y)
    calming = plan(batch_size, 3000, schedule="exponential", decay_to=1e-3)
    assert run(objective("half-sse", l2=30.0), calming, 0.005).weights[-1] == pytest.approx(ridge, abs=2e-4)
    assert np.abs(ridge - BEST).max() > 0.5


@pytest.mark.parametrize("model", [Linear(2), Network(2, (4,)), Network(2, (4,), ACTIVATIONS["relu"])], ids=str)
@pytest.mark.parametrize(("cost", "name"), [*zip(COSTS, [*OPTIMIZERS, *OPTIMIZERS], strict=False), ("log", "plain")])
def test_lanes_equal_single_runs_bit_for_bit(model, cost, name):
    start = tuple(np.random.default_rng(3).normal(size=model.parameters))
    problem = objective(cost, model, l2=0.01)
    how = plan(7, 60, start, optimizer=OPTIMIZERS[name], schedule="cosine")
    rates = np.geomspace(1e-4, 30, LANES + 3).tolist()
    for rate, lane in list(zip(rates, descend(problem, how, rates, None), strict=True))[::3]:
        single = run(problem, how, rate)
        assert np.array_equal(lane.weights, single.weights)
        assert lane.blew_up_at == single.blew_up_at


@pytest.mark.parametrize("rows_in_a_slice", [1, 11, 50, 173])
@pytest.mark.parametrize("tolerance", [0.0, 1e-3])
@pytest.mark.parametrize(("batch_size", "optimizer"), [(1, "plain"), (1, "adam"), (7, "adam"), (50, "momentum")])
def test_where_a_run_is_sliced_changes_nothing(monkeypatch, batch_size, optimizer, tolerance, rows_in_a_slice):
    schedule = "constant" if optimizer == "plain" else "step"
    how = plan(batch_size, 12, optimizer=OPTIMIZERS[optimizer], schedule=schedule, step_tolerance=tolerance)
    whole = run(objective(), how, 0.05)
    monkeypatch.setattr(driver, "seconds_for_a_row", lambda *_: 1.0)
    monkeypatch.setattr(driver, "_SECONDS_BETWEEN_REPORTS", rows_in_a_slice)
    assert np.array_equal(run(objective(), how, 0.05).weights, whole.weights)


@pytest.mark.parametrize("shuffle", [True, False])
@pytest.mark.parametrize("number", [1, 7, 8, 9, 200, 800])
def test_any_update_replays_exactly(number, shuffle):
    how = plan(7, 100, seed=5, schedule="exponential", shuffle=shuffle)
    history, update = run(objective(), how, 0.05), replay(objective(), how, 0.05, number)
    assert np.array_equal([update.before, update.after], history.at(np.array([number - 1, number])))
    assert len(update.rows) == (1 if number % 8 == 0 else 7)
    assert update.rate == pytest.approx(0.05 * 0.01 ** ((number - 1) / 800))
    assert update.gradient == pytest.approx(gradient(update.before, update.rows), abs=1e-13)
    assert update.after == pytest.approx(update.before - update.rate * update.gradient, abs=1e-15)


def test_a_long_run_keeps_a_bounded_set_of_true_iterates():
    how = plan(1, 20_000)
    history = run(objective(), how, 0.01)
    assert len(history.updates) < 500
    assert history.updates[: EVERY_UPDATE_UNTIL + 1].tolist() == list(range(EVERY_UPDATE_UNTIL + 1))
    assert history.updates[-1] == 1_000_000
    for place in (300, 400, -1):
        again = replay(objective(), how, 0.01, int(history.updates[place]))
        assert np.array_equal(history.weights[place], again.after)


@pytest.mark.parametrize(("batches", "epochs"), [(1, 1), (1, 2), (3, 1), (7, 40), (1, 10**6), (10**7, 500)])
def test_marks_run_from_the_start_to_the_end_and_hold_both_windows(batches, epochs):
    marks = marks_for(batches * epochs, batches)
    assert (marks[0], marks[-1]) == (0, batches * epochs)
    assert (np.diff(marks) > 0).all()
    assert len(marks) < 520
    assert np.isin(np.concatenate(closing_windows(batches * epochs, batches)), marks).all()


def test_rows_seen_counts_a_short_last_batch():
    assert rows_seen(plan(20, 2), np.arange(7)).tolist() == [0, 20, 40, 50, 70, 90, 100]


def test_a_blow_up_ends_the_run_and_keeps_its_history():
    w, path = np.zeros(3), []
    while np.abs(w).max() < BLOWN_UP:
        path.append(w)
        w = w - 50 * gradient(w, np.arange(ROWS))
    history = run(objective(), plan(ROWS, 10**9), 50.0)  # this would take minutes if it did not stop
    assert history.blew_up_at == len(path)
    assert history.weights == pytest.approx(np.array(path), rel=1e-9)


def test_a_first_step_that_overflows_leaves_the_start():
    history = run(objective(), plan(1, 3), 1e308)
    assert (history.weights.tolist(), history.blew_up_at) == ([[0, 0, 0]], 1)


def test_a_huge_rate_on_the_log_cost_swings_without_overflowing():
    history = run(objective("log"), plan(1, 50), 1e12)
    assert history.blew_up_at is None
    assert 1e10 < np.abs(history.weights[-1]).max() < 1e15


@pytest.mark.parametrize("rate", [0.3, 0.003])  # the slow run crosses a chunk of 1,024 epochs
@pytest.mark.parametrize("tolerance", ["step_tolerance", "cost_tolerance"])
def test_a_tolerance_stops_at_the_first_epoch_that_meets_it(tolerance, rate):
    w, epochs, change = np.zeros(3), 0, np.inf
    while change >= 1e-6:
        before, w, epochs = w, w - rate * gradient(w, np.arange(ROWS)), epochs + 1
        change = np.linalg.norm(w - before) if "step" in tolerance else np.ptp(half_mse(np.array([w, before])))
    history = run(objective(), plan(ROWS, 100_000, **{tolerance: 1e-6}), rate)
    assert history.updates[-1] == epochs
    assert history.weights[-1] == pytest.approx(w, abs=1e-12)


def test_a_tolerance_that_is_never_met_changes_nothing():
    how = plan(7, 30, schedule="cosine")
    for rate in (0.1, 100.0):
        free, watched = run(objective(), how, rate), run(objective(), replace(how, step_tolerance=1e-12), rate)
        assert watched.blew_up_at == free.blew_up_at
        assert np.array_equal(watched.weights, free.weights)


def test_a_run_reports_progress_and_can_be_cancelled():
    class Impatient(progress.Job):
        def __setattr__(self, name, value):
            super().__setattr__(name, value)
            if name == "fraction" and value > 0:
                self.cancelled = True

    job = Impatient()
    with pytest.raises(progress.Cancelled):
        job.run(lambda: run(objective(), plan(ROWS, 10**9), 0.01))
    assert job.label == "Descending"
    assert 0 < job.fraction < 0.001


def test_no_kind_of_array_or_number_causes_another_compile():
    table = np.c_[X, Y].round()
    frozen = table.copy()
    frozen.flags.writeable = False
    expected = run(Objective(Linear(2), table), plan(5, 3), 0.125).weights
    for variant in (frozen, np.asfortranarray(table), table.astype(int), np.repeat(table, 2, axis=0)[::2]):
        how = plan(5, 3, (0, 0, 0), tuning=Tuning(0, 0, 0, 1), decay_to=1, seed=np.uint32(0), shuffle=np.True_)
        assert np.array_equal(run(Objective(Linear(2), variant, l2=0, delta=1), how, 0.125).weights, expected)
    assert len(driver.loop_for(objective(), 1).signatures) == 1


@pytest.mark.parametrize("name", [name for name in SCHEDULES if name != "constant"])
def test_each_decay_falls_from_one_to_its_end(name):
    shares = SCHEDULES[name](np.linspace(0, 1 - 1e-12, 100), 0.05)
    assert (shares[0], shares[-1]) == pytest.approx((1, 0.05))
    assert (np.diff(shares) <= 0).all()

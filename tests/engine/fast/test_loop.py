"""The compiled loop against the plain one, and each of its versions against the others."""

from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest

from gdviz.engine.activations import ACTIVATIONS
from gdviz.engine.costs import COSTS, SOFTMAX
from gdviz.engine.descent import LANES, iterates, memories_after, replay
from gdviz.engine.fast import driver
from gdviz.engine.fast.effort import lanes_for
from gdviz.engine.fast.loop import kernel
from gdviz.engine.loop import gradient_descent
from gdviz.engine.models import Linear, Network, Softmax, Typed
from gdviz.engine.optimizers import OPTIMIZERS
from gdviz.engine.plan import Objective, Plan
from gdviz.engine.schedules import SCHEDULES
from gdviz.formulas.formula import parse_formula

ROWS = 23
MODELS = [Linear(1), Linear(8), Linear(21), Network(1, (1,)), Network(3, (5,)), Network(9, (4,), ACTIVATIONS["relu"])]
DEEP = Network(1, (9, 8, 2, 3), ACTIVATIONS["sigmoid"])


def job(model, cost="half-mse", l2=0.0, batch_size=1, **options):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, ROWS) if COSTS[cost].classifies else rng.normal(size=ROWS)
    objective = Objective(model, np.c_[rng.normal(size=(ROWS, model.inputs)), y], COSTS[cost], l2, 0.7)
    return objective, Plan(tuple(rng.normal(size=model.parameters)), ROWS, batch_size, 3, seed=4, **options)


def path(objective, plan, rates):
    return np.array(list(iterates(objective, plan, rates, np.arange(1, plan.updates + 1))))


@pytest.mark.parametrize("batch_size", [1, 5, ROWS])
@pytest.mark.parametrize("model", [*MODELS, DEEP], ids=str)
def test_every_update_matches_the_plain_loop(model, batch_size):
    choices = zip(cycle(COSTS), cycle(OPTIMIZERS.values()), cycle(SCHEDULES), [0.0] * 31 + [0.2] * 11, strict=False)
    for cost, optimizer, schedule, l2 in choices:
        objective, plan = job(model, cost, l2, batch_size, optimizer=optimizer, schedule=schedule, shuffle=not l2)
        plain = list(gradient_descent(objective.gradient, plan, 0.003))
        np.testing.assert_allclose(path(objective, plan, [0.003])[0], [u.after for u in plain], atol=1e-9, rtol=1e-9)
        again = replay(objective, plan, 0.003, plan.updates - 1)
        assert (again.rows.tolist(), again.rate) == (plain[-2].rows.tolist(), plain[-2].rate)
        np.testing.assert_allclose(again.gradient, plain[-2].gradient, atol=1e-8)


@pytest.mark.parametrize("batch_size", [1, 5, ROWS])
@pytest.mark.parametrize("model", [*MODELS, DEEP][2::2], ids=str)
def test_every_proximal_step_matches_the_plain_loop(model, batch_size):
    proximal = [optimizer for optimizer in OPTIMIZERS.values() if optimizer.pace]
    for cost, optimizer, schedule in zip(COSTS, cycle(proximal), cycle(SCHEDULES), strict=False):
        objective, plan = job(model, cost, 0.1, batch_size, optimizer=optimizer, schedule=schedule)
        objective = replace(objective, l1=40.0)
        plain = np.array([u.after for u in gradient_descent(objective.gradient, plan, 0.003, objective.l1_pull)])
        compiled = path(objective, plan, [0.003])[0]
        np.testing.assert_allclose(compiled, plain, atol=1e-9, rtol=1e-9)
        assert np.array_equal(compiled == 0, plain == 0)


@pytest.mark.parametrize("batch_size", [1, 5, ROWS])
@pytest.mark.parametrize("model", [Softmax(1, 3), Softmax(11, 10)], ids=str)
def test_softmax_matches_the_plain_loop_alone_and_in_lanes(model, batch_size):
    for optimizer, penalty in zip(["plain", "nesterov", "adam"], [0.0, 0.2, 0.2], strict=True):
        objective, plan = job(model, "log", penalty, batch_size, optimizer=OPTIMIZERS[optimizer])
        objective.table[:, -1] = np.arange(ROWS) % model.classes
        objective = replace(objective, cost=SOFTMAX, l1=penalty)
        plain = [u.after for u in gradient_descent(objective.gradient, plan, 0.03, objective.l1_pull)]
        compiled = path(objective, plan, [0.03])[0]
        np.testing.assert_allclose(compiled, plain, atol=1e-9, rtol=1e-9)
        assert np.array_equal(path(objective, plan, [0.01, 0.02, 0.03, 0.04, 0.05])[2], compiled)


@pytest.mark.parametrize("batch_size", [1, 2], ids=["in turn", "together"])
def test_a_formula_matches_the_plain_loop(batch_size):
    formula = parse_formula("x^2 * y^2 + sin(x) - ln(y)")
    objective = Objective(Typed(formula.value, formula.gradient), np.array([[0.0], [1.0]]), COSTS["half-sse"])
    plan = Plan((1.0, 2.0), 2, batch_size, 20, shuffle=False)
    for rate in (0.05, 3.0):  # the second leaves the domain
        plain = [update.after for update in gradient_descent(objective.gradient, plan, rate)]
        np.testing.assert_allclose(path(objective, plan, [rate])[0], plain, rtol=1e-12)
    assert np.isnan(plain[-1]).all()


@pytest.mark.parametrize("model", [Linear(1), Linear(21), Network(3, (5,))], ids=str)
def test_every_version_of_the_loop_gives_the_same_bits(model, monkeypatch):
    jobs = [job(model), job(model, "log"), job(model, "huber", 0.1, 5, optimizer=OPTIMIZERS["adam"], schedule="cosine")]
    usual = [path(*each, [0.02])[0] for each in jobs]
    np.testing.assert_array_equal(path(*jobs[0], [0.02] * LANES)[-1], usual[0])
    np.testing.assert_array_equal(replay(*jobs[0], 0.02, 3 * ROWS).after, usual[0][-1])
    for each, expected in zip(jobs[1:], usual[1:], strict=True):
        np.testing.assert_array_equal(path(*each, [0.02] * LANES)[-1], expected)
    generic = driver.loop_for(jobs[0][0], 1)
    monkeypatch.setattr(driver, "LARGE_ROWS", 0)
    assert driver.loop_for(jobs[0][0], 1) is not generic
    for each, expected in zip(jobs, usual, strict=True):
        np.testing.assert_array_equal(path(*each, [0.02])[0], expected)


def test_a_deep_network_gives_the_same_bits_in_a_lane():
    assert lanes_for(DEEP, LANES) == LANES
    np.testing.assert_array_equal(path(*job(DEEP), [0.02] * LANES)[-1], path(*job(DEEP), [0.02])[0])


def test_a_new_size_of_model_compiles_nothing():
    for rates in ([0.1], [0.1] * LANES):
        path(*job(Linear(1)), rates)
        loop, loops = driver.loop_for(job(Linear(1))[0], len(rates)), kernel.cache_info().currsize
        for model in (Linear(4), Linear(37), Network(6, (7,), ACTIVATIONS["relu"]), DEEP):
            path(*job(model), rates)
        assert (kernel.cache_info().currsize, len(loop.signatures)) == (loops, 1)


def test_the_memories_have_their_names():
    objective, plan = job(Linear(2), batch_size=ROWS, optimizer=OPTIMIZERS["adam"])
    g, memories = objective.gradient(np.array(plan.start)), memories_after(objective, plan, 0.1, 1)
    assert memories == {"v": pytest.approx(0.1 * g), "s": pytest.approx(0.001 * g**2)}

"""Learning rates from theory: the exact limit, a rate that is provably stable, and a rate that should work."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.engine.costs import Solver
from gdviz.engine.models import Network
from gdviz.engine.optimizers import OPTIMIZERS
from gdviz.engine.plan import Plan
from gdviz.engine.schedules import SCHEDULES
from gdviz.problems.response import first_step, gain, response
from gdviz.problems.table.optimum import Optimum
from gdviz.problems.table.pilot import piloted_rate

if TYPE_CHECKING:
    from gdviz.problems.table.problem import TableProblem


def _rows_added(problem: TableProblem, plan: Plan) -> int:
    """A summed cost's gradient is this many times an averaged one's."""
    return plan.batch_size if problem.objective.cost.summed else 1


def _distance_left(plan: Plan, pull: Array, updates: int) -> Array:
    """The share of the distance to the optimum left after so many updates, where rate × curvature is `pull`.

    Each update multiplies (distance, v) by the same 2×2 matrix, whose powers follow from its two eigenvalues.
    """
    a, b, d = response(plan)
    first = 1 - pull * a
    middle = (first + d) / 2
    split = np.sqrt((middle**2 - first * d - pull * b).astype(complex)) + 1e-9
    high, low = middle + split, middle - split
    left = (high**updates * (first - low) - low**updates * (first - high)) / (2 * split)
    return np.asarray(np.fmin(np.abs(left), 1.0))


def batch_limit(problem: TableProblem, plan: Plan, gram: Array | None = None) -> float | None:
    """Where full-batch descent with a rule that does not adapt turns unstable on the cost's steepest curvature."""
    return plan.optimizer.limit(problem.steepest(gram) * _rows_added(problem, plan), plan.tuning)


def _row_curvature(problem: TableProblem) -> float:
    return (problem.curvature or 1.0) * problem.longest_row[1] + problem.objective.l2 / problem.surface.scale


def stable_below(problem: TableProblem, plan: Plan) -> float:
    """On a squared cost, a rate below which no update can push two runs apart. 0 where theory gives none."""
    if not (plan.stochastic and plan.optimizer.stability):
        return batch_limit(problem, plan) or 0.0
    return 2 / (_row_curvature(problem) * _rows_added(problem, plan)) if gain(plan) == 1 else 0.0


def _ceiling(problem: TableProblem, plan: Plan, steepest: float, row_curvature: float) -> float:
    """About half the limit. A batch's curvature lies between the whole table's and that of its worst row."""
    assert plan.optimizer.stability
    half = plan.optimizer.stability(plan.tuning) / 2
    if not plan.stochastic:
        return 1.8 * half / steepest
    size = min(plan.batch_size, 2 * plan.last_batch)
    share = (problem.rows - size) / (size * (problem.rows - 1))
    return 1 / ((1 - share) * steepest / half + share * gain(plan) * row_curvature)


def _decay(plan: Plan) -> tuple[float, float]:
    """The share of the rate in force on average, and near the end."""
    shares = np.broadcast_to(SCHEDULES[plan.schedule](np.linspace(0, 0.95, 20), plan.decay_to), 20)
    return float(shares.mean()), float(shares[-1])


def _reach(plan: Plan) -> float:
    """How far the whole run travels at rate 1, down a slope of 1."""
    return plan.optimizer.reach(plan.updates, plan.tuning) * _decay(plan)[0]


def _round_rates(low: float, high: float) -> Array:
    """Every rate of two digits from about `low` up to `high`."""
    decades = np.arange(np.floor(np.log10(low)), np.floor(np.log10(high)) + 1) - 1
    rates = (10.0 ** decades[:, None] * np.arange(10, 100)).ravel()
    return np.asarray(rates[rates <= high])


def _left_on_the_bowl(optimum: Optimum, plan: Plan, rates: Array) -> Array:
    """What is left of the start's gap at each rate, if the cost is the bowl round its optimum."""
    curvatures, directions = optimum.modes
    gaps = 0.5 * curvatures * ((np.array(plan.start) - optimum.weights) @ directions) ** 2
    pull = rates[:, None] * curvatures * _decay(plan)[0]
    # A verdict wants a noisy run to arrive a little before its end. Two updates keep a passing swing from counting.
    updates = plan.updates - plan.updates // 10 * plan.stochastic
    squares = [_distance_left(plan, pull, max(updates - back, 1)) ** 2 for back in (0, 1)]
    return np.asarray(np.mean(squares, axis=0) @ gaps)


def _left_on_the_way(problem: TableProblem, optimum: Optimum, distances: Array, offset: Array) -> Array:
    """The gap left after walking straight in from `offset`, at the pace that the real cost's slope allows.

    Far from the optimum, a cost that is not squared is much less steep than the bowl. `distances` are rate × reach.
    """
    shares = np.geomspace(1, 1e-4, 25)
    gaps = problem.gap(optimum.weights + shares[:, None] * offset) + 1e-300
    needed = np.diff(shares) ** 2 * (offset @ offset) / np.maximum(-np.diff(gaps), 1e-300)
    return np.asarray(np.exp(np.interp(distances, np.r_[0, needed.cumsum()], np.log(gaps))))


def _noise(problem: TableProblem, optimum: Optimum, plan: Plan, rates: Array) -> Array:
    """The gap that sampling noise keeps up at each rate, on the bowl round the optimum."""
    if not plan.stochastic:
        return np.zeros(len(rates))
    pull = rates[:, None] * optimum.modes[0] * _decay(plan)[1] * gain(plan)
    per_epoch = pull * plan.batches
    # Within an epoch the rows' errors cancel, so reshuffling is much quieter than independent draws.
    spread = pull / (2 * plan.batch_size) * per_epoch / (per_epoch + 3)
    if not problem.objective.cost.summed:  # a short last batch gives its rows more weight than the rest
        jolt = (1 - plan.last_batch / plan.batch_size) ** 2 / plan.last_batch
        spread += jolt * pull**2 / -np.expm1(-2 * per_epoch - 1e-300)
    return np.asarray(0.5 * optimum.noise * spread.sum(axis=1))


def _balanced(problem: TableProblem, optimum: Optimum, plan: Plan) -> float:
    """Predict the final gap at each rate in closed form, and take the lowest rate that is nearly the best.

    The gap is what is left of the start, which a higher rate shrinks, plus noise, which it swells.
    """
    cost, added, scale = problem.objective.cost, _rows_added(problem, plan), problem.surface.scale
    curvatures, directions = optimum.modes
    offset, steepest = np.array(plan.start) - optimum.weights, float(curvatures[-1])
    stable = _ceiling(problem, plan, problem.steepest(), _row_curvature(problem))
    rates = _round_rates(1e-8 * stable / added, stable / added) * added
    noise, left = _noise(problem, optimum, plan, rates), _left_on_the_bowl(optimum, plan, rates)
    if not cost.squared:
        parts = offset @ directions
        for way in (offset, *(parts * directions).T[np.argsort(-curvatures * parts**2)[:3]]):
            left = np.maximum(left, _left_on_the_way(problem, optimum, rates * _reach(plan) / 1.5, way))

    usable = problem.usable_gap / scale
    quiet = max(1, int(np.logical_and.accumulate(noise <= np.clip(left, 0.1 * usable, 0.3 * usable)).sum()))
    total = (left + noise)[:quiet]
    enough = max(1.05 * total.min(), 1e-4 * problem.floor / scale)
    # A start that is already at the optimum would be content with a rate of nothing.
    least = min(0.5 / (plan.updates * gain(plan) * steepest), rates[quiet - 1])
    return float(max(rates[np.argmax(total <= enough)], least)) / added


def _for_network(problem: TableProblem, plan: Plan) -> float:
    assert isinstance(problem.model, Network)
    reach = _reach(plan)
    inputs = float(np.linalg.eigvalsh(problem.gram)[-1])
    if not plan.optimizer.stability:
        return min(max(30 / reach, reach**-0.5), 0.6 / plan.optimizer.reach(4, plan.tuning)) / float(np.sqrt(inputs))
    curvature, bounded = problem.curvature or 2.0, problem.model.activation.bounded
    units = max(problem.model.hidden) * (0.4 if bounded else 0.4 * inputs)
    inner = 2 * problem.model.activation.steepest * np.sqrt(len(problem.model.hidden))
    steepest = curvature * (1 + units + inner * inputs) + problem.objective.l2 / problem.surface.scale
    worst = steepest + curvature * inner * problem.longest_row[1]
    ceiling = _ceiling(problem, plan, steepest, 2 * worst) * (1 if plan.stochastic else 0.7)
    if not (bounded or plan.stochastic):  # momentum piles up speed, and a unit swept past its kink is lost
        ceiling /= np.sqrt(gain(plan))
    return float(min(ceiling, 600 / (curvature * reach)) / _rows_added(problem, plan))


def _adaptive(problem: TableProblem, optimum: Optimum, plan: Plan) -> float:
    """Each weight moves by about the rate whatever its gradient, so the rate follows the distance to go."""
    offset = np.array(plan.start) - optimum.weights
    unsure = np.sqrt((optimum.noise / problem.rows + problem.floor / problem.surface.scale) / optimum.modes[0][-1])
    distance = max(float(np.abs(offset).max()), float(unsure))
    # Halving the distance halves the gap on a steady slope and quarters it in a bowl. A slope that fades needs more.
    whole, half = problem.gap(optimum.weights + np.array([offset, offset / 2])) + 1e-300
    spare = np.interp(whole / half, [2, 4], [1.6, 4 if plan.stochastic else 5])
    rate = min(float(spare * distance / _reach(plan)), distance / first_step(plan))

    noise = 0.0
    if plan.stochastic:
        # Once its gradients are mostly noise, the rule is plain descent with its rate divided by their typical size.
        sizes = np.sqrt(optimum.noise * optimum.hessian.diagonal() / plan.batch_size)
        plain = replace(plan, optimizer=OPTIMIZERS["plain"])
        alike = _balanced(problem, optimum, plain) * _rows_added(problem, plan) * _reach(plain) / _reach(plan)
        rate, noise = max(rate, float(alike * sizes.min())), problem.surface.scale * float(sizes.sum())

    # The steps do not shrink near the bottom. One of the last must do no more harm than stopping short would.
    rates = rate * np.geomspace(1, 1e-9, 60)[:, None]
    before, after = (plan.optimizer.reach(plan.updates - back, plan.tuning) for back in (1, 0))
    steps = rates * (after - before) * _decay(plan)[1]
    directions = optimum.modes[1]
    jolt = problem.gap(optimum.weights + (1 + plan.stochastic) * steps * np.sign(directions[:, -1]))
    parts, travel = offset @ directions, rates * _reach(plan) / spare
    short = problem.gap(optimum.weights + (parts - np.clip(parts, -travel, travel)) @ directions.T)
    harmless = np.maximum(jolt, noise * steps[:, 0]) <= np.maximum(problem.usable_gap, short)
    return float(rates[harmless.argmax() if harmless.any() else -1, 0])


@np.errstate(all="ignore")
def derived_rate(problem: TableProblem, plan: Plan) -> float:
    """A rate that should get this plan close to the answer without failing."""
    if not problem.linear:
        return _for_network(problem, plan)
    if problem.optimum and problem.objective.cost.solver not in (Solver.LEAST_SQUARES, Solver.LOGISTIC):
        return piloted_rate(problem, plan)
    if problem.optimum:
        return (_balanced if plan.optimizer.stability else _adaptive)(problem, problem.optimum, plan)
    if plan.optimizer.stability:
        return _ceiling(problem, plan, problem.steepest(), _row_curvature(problem)) / 2
    return 30 / _reach(plan) / float(np.sqrt(problem.gram.diagonal().max()))


def bold_rate(problem: TableProblem, plan: Plan) -> float | None:
    """For batch, a rate that never overshoots. Any other path strays by about √(rate × curvature / batch size)."""
    optimum, added = problem.optimum, _rows_added(problem, plan)
    if not (optimum and plan.optimizer.stability and problem.objective.cost.curvature):
        return None
    if not plan.stochastic:
        return 0.9 / (problem.steepest() * gain(plan) * added)
    curvatures = optimum.modes[0]
    # At the end the noise keeps up a gap, which must be well within what is usable, and small beside the journey.
    journey = float(problem.gap(np.array([plan.start]))[0]) * len(curvatures) / 2  # a picture shows two directions
    harmless = min(0.3 * problem.usable_gap, 0.3 * problem.lowest + 0.01 * problem.baseline, 0.015 * journey)
    quiet = 4 * harmless / problem.surface.scale / (optimum.noise * float(curvatures.sum()) + 1e-300)
    # A batch's rate grows more slowly than its size, so mini-batch strays about half as far as SGD.
    rate = min(0.1 / float(curvatures.mean()), quiet) * min(plan.batch_size**0.3, 3) / gain(plan)
    if problem.surface.least_squares:
        rate = min(rate, _ceiling(problem, plan, problem.steepest(), _row_curvature(problem)))
    return rate / added

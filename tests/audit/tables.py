"""Each thing that gdviz says about a run on a table, checked against a replay or by doing what it says."""

import math
from itertools import pairwise

import numpy as np

import gdviz
from gdviz import limits
from gdviz.problems import facts as common
from gdviz.problems.table import facts
from gdviz.text import rounded
from tests.audit.common import COMMON_CHECKS, follow_presets, follow_remedies, halves_the_gap, same
from tests.audit.table_corpus import problem
from tests.audit.table_replay import Replay, SoftmaxReplay

_MOST_ROW_VISITS = 3e7  # a forecast that is longer than this is not followed
_OBVIOUS = [{"rate": "auto"}, {"rate": "best"}, {"rate": "auto", "standardize": True}]


def _hessian(replay, x):
    curvature = 2 if replay.settings.cost == "mse" else 1
    return curvature * x.T @ x / len(x) + np.diag(replay.penalised) * replay.settings.l2 / replay.scale


def _within(fact, replay):
    """For each update, whether it is surely inside the tolerance, and whether it is surely outside."""
    gaps = replay.cost(replay.path) - replay.lowest
    worded = same(fact.tolerance, 1e-3 * replay.lowest) if "0.1%" in fact.place else fact.tolerance < 1e-4 * gaps[0]
    return worded & (gaps <= fact.tolerance * 1.0001), gaps > fact.tolerance * 0.9999


def _arrival(fact, replay):
    inside, outside = _within(fact, replay)
    return inside[fact.update :].all() and (fact.update == 0 or outside[fact.update - 1])


def _ends_close(fact, replay):
    inside, outside = _within(fact, replay)
    return inside[-1] and (fact.outside_at is None or outside[fact.outside_at])


def _quality(fact, replay):
    end = replay.path[-1]
    return (
        same(fact.value, replay.score(end, replay.x, replay.y), 1e-5)
        and (fact.exact is None or same(fact.exact, replay.score(replay.optimum, replay.x, replay.y), 1e-5))
        and (fact.held_out is None or same(fact.held_out, replay.score(end, replay.test_x, replay.test_y), 1e-5))
    )


def _overfit(fact, replay):
    then, now = replay.path[fact.update], replay.path[-1]
    at_epochs = map(replay.held_out_cost, replay.path[replay.run.plan.batches :: replay.run.plan.batches])
    return (
        same(fact.then, replay.held_out_cost(then))
        and same(fact.now, replay.held_out_cost(now))
        and fact.now > fact.then
        and replay.cost(now) < replay.cost(then)
        and (not fact.lowest or same(fact.then, min(at_epochs)))
    )


def _wobble(fact, replay):
    values = [replay.coefficient(replay.path[update], fact.name) for update in fact.updates]
    return same(fact.low, values[0]) and same(fact.high, values[1]) and min(fact.updates) > 0.7 * replay.run.updates


def _rebound(fact, replay):
    moves = np.diff(replay.cost(replay.path)) / replay.cost(replay.path[1:])
    return (moves[: fact.update - 1] < 1e-8).all() and moves[fact.update - 1] > 0 > moves[fact.update :].min()


def _unstable(fact, replay):
    """The matrix that one update applies to the distance and the velocity, along the steepest direction."""
    pull = replay.run.rate * replay.scale * np.linalg.eigvalsh(_hessian(replay, replay.x))[-1]
    of_gradient, of_velocity = {"plain": (1, 0), "momentum": (1, 0.9), "nesterov": (1.9, 0.81)}[
        replay.run.plan.optimizer.name
    ]
    update = [[1 - pull * of_gradient, -pull * of_velocity], [1, 0.9 * bool(of_velocity)]]
    return np.abs(np.linalg.eigvals(update)).max() > 1


def _parting(fact, replay):
    twin, batches = replay.descend(fact.other_start), replay.run.plan.batches
    if len(twin) < len(replay.path):
        return True
    apart = np.linalg.norm(twin - replay.path, axis=1)
    return apart[::-batches][:3].max() > apart[0] * (1 - 1e-6)


def _kinks(fact, replay):
    steps = np.linalg.norm(np.diff(replay.path, axis=0), axis=1)
    return replay.settings.cost in ("mae", "hinge") and steps[-16:].max() > 0.5 * steps[len(steps) // 4 :].mean()


def _valley(fact, replay):
    distance = np.linalg.norm(replay.path[-1] - replay.optimum)
    across = np.array(fact.across) / np.linalg.norm(fact.across) * distance
    side = min(replay.cost(replay.optimum + across), replay.cost(replay.optimum - across)) - replay.lowest
    return math.isclose(fact.ratio, side / (replay.cost(replay.path[-1]) - replay.lowest), rel_tol=0.01)


def _correlated(fact, replay):
    columns = replay.raw[~replay.held][:, [replay.names.index(name) for name in fact.names]]
    return same(fact.correlation, np.corrcoef(columns.T)[0, 1]) and abs(fact.correlation) >= 0.9


def _far_row(fact, replay):
    row, j = np.flatnonzero(~replay.held)[(replay.x**2).sum(axis=1).argmax()], replay.names.index(fact.name)
    out = abs(replay.raw[row, j] - replay.mean[j]) / replay.deviation[j]
    return fact.row == fact.line == row + 1 and same(fact.deviations, out)


def _unscaled(fact, replay):
    raw = replay.raw[~replay.held]
    scaled = replay.standardized
    now, then = (np.linalg.eigvalsh(_hessian(replay, x))[-1] for x in (replay.x, scaled))
    size = np.sqrt(np.mean(raw[:, replay.names.index(fact.name)] ** 2))
    return same(fact.size, size) and math.isclose(fact.ratio, now / then, rel_tol=0.01)


def _unstandardized(fact, replay):
    scaled = replay.standardized
    first = int(not replay.settings.intercept)
    known = fact.ratio is None or same(fact.ratio, np.linalg.cond(_hessian(replay, scaled)[first:, first:]))
    return known and not replay.settings.standardize


def _vanishing(fact, replay):
    each = np.array([replay.loss_gradient(replay.path[-1], [row]) for row in range(len(replay.y))])
    sizes = [np.sqrt(np.mean(each[:, layer] ** 2)) for layer in replay.places]
    return same(fact.first, sizes[0]) and same(fact.last, sizes[-1]) and (np.diff(sizes) >= 0).all()


def _dead(fact, replay):
    before, after = (
        [(fed[:, 1:] == 0).all(axis=0) for fed in replay.outputs(w, replay.x)[1:]] for w in replay.path[[0, -1]]
    )
    whole = next((number for number, layer in enumerate(after, 1) if layer.all()), None)
    constant = whole is None or np.ptp(replay.predict(replay.path[-1], replay.x)) < 1e-9
    measured = facts.DeadUnits(sum(map(sum, after)), sum(map(len, after)), sum(map(sum, before)), whole)
    return replay.settings.activation == "relu" and constant and fact == measured


CHECKS = {
    **COMMON_CHECKS,
    common.Arrival: _arrival,
    facts.Quality: _quality,
    facts.Distance: lambda fact, replay: (
        same(fact.gap, replay.cost(replay.path[-1]) - replay.lowest, 1e-8 * replay.lowest)
        and (not fact.lowest or same(fact.lowest, replay.lowest))
    ),
    facts.EndsClose: _ends_close,
    facts.AtRest: lambda fact, replay: replay.steepness(replay.path[-1]) < fact.gradient * replay.scale,
    facts.Separable: lambda fact, replay: replay.separable(),
    facts.Overfit: _overfit,
    facts.Change: lambda fact, replay: (
        same(fact.before, replay.cost(replay.path[fact.first]))
        and same(fact.after, replay.cost(replay.path[fact.last]))
    ),
    facts.Wobble: _wobble,
    facts.CostWobble: lambda fact, replay: all(
        map(same, (fact.low, fact.high), (replay.cost(replay.path[update]) for update in fact.updates))
    ),
    facts.Overshoot: lambda fact, replay: all(a @ b < 0 for a, b in pairwise(np.diff(replay.path[:5], axis=0))),
    facts.Rebound: _rebound,
    facts.Astray: lambda fact, replay: (
        same(fact.value, replay.coefficient(replay.path[-1], fact.name))
        and same(fact.exact, replay.coefficient(replay.optimum, fact.name), 1e-9 * abs(fact.value))
    ),
    facts.Unstable: _unstable,
    facts.Parting: _parting,
    facts.Sampling: lambda fact, replay: (
        (fact.rows, fact.shuffled) == (len(replay.y), replay.settings.shuffle)
        and -(-fact.rows // fact.batch_size) * replay.run.plan.epochs == len(replay.path) - 1
    ),
    facts.ShortBatch: lambda fact, replay: (
        len(replay.y) % replay.run.plan.batch_size == fact.rows and halves_the_gap(replay, batch_size=fact.even)
    ),
    facts.Zeros: lambda fact, replay: (
        (fact.zeros, fact.weights) == (np.sum(replay.path[-1][replay.penalised > 0] == 0), replay.penalised.sum())
        and (fact.exact is None or fact.exact == np.sum(replay.optimum[replay.penalised > 0] == 0))
    ),
    facts.Kinks: _kinks,
    facts.VanishingGradient: _vanishing,
    facts.DeadUnits: _dead,
    facts.Valley: _valley,
    facts.Correlated: _correlated,
    facts.FarRow: _far_row,
    facts.Unstandardized: _unstandardized,
    facts.Unscaled: _unscaled,
    facts.SteepPenalty: lambda fact, replay: (
        replay.settings.l2 / replay.scale > 0.5 * np.linalg.eigvalsh(_hessian(replay, replay.x))[-1]
    ),
}


def _verdict_holds(replay):
    """What each verdict promises about the final cost."""
    run = replay.run
    if run.verdict.failed or run.problem.optimum is None:
        return True
    start, end = replay.cost(replay.path[0]), replay.cost(replay.path[-1])
    most = {"converged": run.problem.tolerance, "noisy": run.problem.usable_gap}.get(run.verdict)
    return end - replay.lowest <= 1.0001 * (most or max(2 * start, run.problem.usable_gap))


def _is_good(run):
    return run.verdict.usable or (run.problem.optimum is None and not run.verdict.failed)


def _too_long(fact, run):
    long = isinstance(fact, common.Forecast | common.StillSlow)
    return long and fact.more * run.plan.rows > min(_MOST_ROW_VISITS, limits.ROW_VISITS)


@np.errstate(all="ignore")
def audit(seed, tally, **changes):
    frame, settings, times = problem(seed)
    try:
        result = gdviz.compare(frame, **settings | changes)
    except gdviz.InputError:
        tally.remarks["problems were refused"] += 1
        return
    if seed % 8 == 0:
        follow_presets(result, _is_good, tally, f"seed {seed}")
    for run in result.runs if times == 1 else ():
        tally.record(
            "auto is below the limit",
            run.rate == run.plan.optimizer.textbook_rate or run.rate < (run.rate_limit or np.inf),
            f"seed {seed}, {run}",
        )
    if times != 1:
        result = result.changed(rate=[rounded(run.rate * times) for run in result.runs])
    for index, run in enumerate(result.experiment.runs):
        replay, where = (SoftmaxReplay if run.problem.several else Replay)(frame, result, index), f"seed {seed}, {run}"
        said = [fact for fact in dict.fromkeys((*run.facts, *run.brief_facts)) if not _too_long(fact, run)]
        tally.remarks["forecasts were too long to follow"] += sum(_too_long(fact, run) for fact in run.facts)
        tally.facts(said, CHECKS, replay, where)
        tally.record("verdict holds", _verdict_holds(replay), where)
        follow_remedies(replay, _OBVIOUS, tally, where)
        tally.remarks[f"runs were {'chaotic' if replay.chaotic else 'replayed in full'}"] += 1
        if run.verdict == "converged" and run.problem.optimum:
            tally.remarks[f"converged runs had {'no' if run.converged_at is None else 'an'} exact arrival"] += 1
        if run.verdict == "slow" and run.problem.optimum:
            tally.remarks[f"slow runs had {'no' if run.epochs_to_go is None else 'a'} forecast"] += 1

"""The checks that hold for tables and functions alike. A replay has the `run`, its `path`, and `changed`."""

import math

import numpy as np

import gdviz
from gdviz.experiment.presets import PRESETS
from gdviz.problems import facts, looking
from gdviz.text import rounded
from tests.audit.rules import backtrack, hessian


def same(said, measured, margin=0.0):
    return math.isclose(said, measured, rel_tol=1e-4, abs_tol=margin)


def _too_high(fact, replay):
    if replay.changed(rate=replay.run.method.auto_rate).verdict.failed or not replay.run.verdict.failed:
        return False
    if fact.limit is None:
        return True
    above = replay.changed(rate=fact.limit * (1 + 1e-9 * bool(replay.run.method.exact_limit)))
    diverges = fact.diverges_at is None or replay.changed(rate=fact.diverges_at * 1.001).verdict.failed
    return fact.rate >= fact.limit * (1 - 1e-9) and above.verdict.failed and diverges


def _overflow(fact, replay):
    first = int(np.argmin((np.abs(replay.path) < 1e100).all(axis=1)))
    return first == fact.update if fact.first else 0 < first <= fact.update


def _after(replay, more):
    return replay.changed(**{replay.run.problem.length: replay.run.plan.epochs + more}).verdict


def _forecast(fact, replay):
    if _after(replay, fact.more) != fact.verdict or _after(replay, math.ceil(1.3 * fact.more)) == "slow":
        return False
    fewest = math.ceil(fact.more / 1.3) - 1
    shorter = sorted({*np.linspace(fewest, fact.more - 1, 8).astype(int).tolist(), *range(fewest, fewest + 3)})
    shorter += [int(rounded(length)) for length in np.linspace(fewest, fact.more - 1, 30)]
    return any(_after(replay, more) == "slow" for more in shorter if more < fact.more)


def halves_the_gap(replay, **changes):
    return replay.changed(**changes).judgement.gap < 0.5 * replay.run.judgement.gap


def _halved(fact, replay):
    start, cost = replay.path[0], getattr(replay, "cost", None) or replay.value
    return (
        fact.rate == replay.run.rate / 2**fact.times == backtrack(cost, start, replay.gradient(start), replay.run.rate)
    )


def _heads_uphill(fact, replay):
    before, after = replay.path[fact.step - 1 : fact.step + 1]
    return replay.gradient(before) @ (after - before) > 0 > np.linalg.eigvalsh(hessian(replay.gradient, before))[0]


def _stalled(fact, replay):
    before, end = replay.path[-2:]
    return np.allclose(before, end, rtol=1e-9, atol=1e-12) and replay.gradient(end).any()


COMMON_CHECKS = {
    looking.Halved: _halved,
    looking.HeadsUphill: _heads_uphill,
    looking.Stalled: _stalled,
    looking.WrongWay: lambda fact, replay: (
        replay.gradient(replay.path[0]) @ np.diff(replay.run.history.weights[:2], axis=0)[0] > 0
    ),
    facts.TooHigh: _too_high,
    facts.Overflow: _overflow,
    facts.Forecast: _forecast,
    facts.StillSlow: lambda fact, replay: _after(replay, fact.more) == "slow",
    facts.DecayTooSoon: lambda fact, replay: halves_the_gap(replay, schedule="constant"),
    facts.StoppedEarly: lambda fact, replay: fact.update == len(replay.path) - 1 < replay.run.plan.updates,
}


def follow_remedies(replay, obvious, tally, where):
    """`obvious` lists the changes that a user might try on a failed run."""
    result, index = replay.result, replay.index
    run, offered = replay.run, result.runs[index].remedies
    outcomes = [result.experiment.changed(**remedy.changes).run(index) for remedy in offered]
    for remedy, after in zip(offered, outcomes, strict=True):
        halved = after.verdict is run.verdict and after.judgement.gap < 0.5 * run.judgement.gap
        better = after.verdict.rank > run.verdict.rank or halved
        if remedy.label.endswith("(not tried)"):
            tally.remarks[f"remedies marked “not tried” {'helped' if better else 'did not help'}"] += 1
        else:
            tally.record("remedy helps", better, f"{where}: {remedy}")
    if run.verdict.failed:
        cured = bool(outcomes) and outcomes[0].verdict.usable
        true = cured or not any(replay.changed(**changes).verdict.usable for changes in obvious)
        tally.record("first remedy cures if any does", true, f"{where}: {offered}")
        tally.remarks[f"failed runs were {'' if cured else 'not '}usable after the first remedy"] += 1


def follow_presets(result, is_good, tally, where):
    promises = {
        "Good": is_good,
        "Too slow": lambda run: run.verdict == "slow",
        "Zigzag": lambda run: run.plan.stochastic or not run.verdict.failed,
        "Explodes": lambda run: run.verdict.failed,
    }
    for name, preset in PRESETS.items():
        try:
            changes = preset(result.experiment).changes
        except gdviz.InputError:
            tally.remarks[f"times “{name}” was disabled with a reason"] += 1
        else:
            runs = [run for run in result.experiment.changed(**changes).runs if run.method.has_rate]
            tally.record("preset does what it says", all(map(promises[name], runs)), f"{where}: {name}")

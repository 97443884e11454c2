"""Each thing that gdviz says about a run on a function, checked against a replay or by doing what it says."""

import math
import re
from itertools import pairwise

import numpy as np

import gdviz
from gdviz import limits
from gdviz.problems import facts as common
from gdviz.problems.function import facts
from gdviz.text import number, rounded
from tests.audit.common import COMMON_CHECKS, follow_presets, follow_remedies, same
from tests.audit.function_corpus import problem
from tests.audit.function_replay import Replay

_OBVIOUS = [{"rate": "auto"}, {"rate": "best"}, {"rate": "auto", "steps": 2000}]


def _is_at(place, point, replay):
    return np.allclose(place.point, point, rtol=1e-4, atol=1e-7 * replay.width.max())


def _position(fact, replay):
    return _is_at(fact.place, replay.end, replay) and same(fact.value, replay.value(replay.end), 1e-9)


def _is_near_a_minimum(point, replay):
    return replay.distance(replay.polished(np.array(point), size=1e-7), point) <= 1.01e-3 or (
        replay.function.text == "(x - y)^2" and abs(point[0] - point[1]) <= 2e-3 * replay.width[0]
    )


def _at_lowest(fact, replay):
    bottom = replay.value(replay.polished(replay.end, size=1e-7))
    in_view = ((replay.low <= replay.end) & (replay.end <= replay.high)).all()
    is_lowest = bottom <= replay.lowest + 1e-5 * (1 + abs(bottom))
    return _position(fact, replay) and _is_near_a_minimum(replay.end, replay) and is_lowest and fact.in_view == in_view


def _on_level_ground(fact, replay):
    slope = np.abs(replay.gradient(replay.end) * replay.width).max()
    is_still = replay.distance(replay.in_range[-2:], replay.end).max() <= 2e-3
    is_level = slope <= 0.1 * replay.run.problem.relief and is_still
    return _position(fact, replay) and is_level and replay.lowest < fact.value and not _is_at_a_bottom(replay)


def _is_at_a_bottom(replay):
    """Whether the ground is higher all round the end, at a hundredth of the window."""
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    ring = np.c_[np.cos(angles), np.sin(angles)] if len(replay.end) == 2 else np.array([[-1], [1]])
    return (replay.value(replay.end + 0.01 * replay.width * ring) > replay.value(replay.end)).all()


def _lower_ground(fact, replay):
    margin = 1e-6 * (1 + abs(fact.value))
    values = replay.value(fact.place.point), replay.lowest, replay.value(replay.end) - fact.drop
    return all(same(fact.value, value, margin) for value in values)


def _ending(replay):
    sound = [
        point for point in replay.in_range[-3:] if np.isfinite([replay.value(point), *replay.gradient(point)]).all()
    ]
    return replay.function.ending(*sound[-1])


def _kink(fact, replay):
    kink = replay.function.kink
    return kink and _is_at(fact.place, kink, replay) and np.ptp(np.sign(replay.path[-8:] - kink), axis=0).any()


def _valley(fact, replay):
    nudges = 1e-6 * np.eye(2)
    hessian = [(replay.gradient(replay.end + nudge) - replay.gradient(replay.end - nudge)) / 2e-6 for nudge in nudges]
    along, across = np.linalg.eigvalsh(hessian)
    return across >= 0.999 * fact.ratio * abs(along) and fact.ratio >= 10


def _plateau(fact, replay):
    here, there = (np.linalg.norm(replay.gradient(point)) for point in (replay.end, fact.place.point))
    is_further_down = replay.value(fact.place.point) < replay.value(replay.end)
    return same(fact.slope, here, 1e-12) and same(fact.steeper, there) and here < there / 10 and is_further_down


def _left_domain(fact, replay):
    is_outside = np.isnan(replay.value(replay.path))
    return is_outside.argmax() == fact.step and _is_at(fact.place, replay.path[fact.step], replay)


def _thrown(fact, replay):
    start, before, after = replay.value(replay.path[[0, fact.step - 1, fact.step]])
    return _is_at(fact.place, replay.path[fact.step], replay) and after > max(start, before)


def _overshooting(fact, replay):
    points = replay.path[: fact.steps + 1]
    passes = all((after - before) @ replay.gradient(after) > 0 for before, after in pairwise(points))
    return passes and (np.diff(np.linalg.norm(np.diff(points, axis=0), axis=1)) < 0).all()


def _starts_at(holds, first):
    return all(holds[first:]) and len(holds) > first and (first == 0 or not holds[first - 1])


def _rising(fact, replay):
    return _starts_at([b > a or b == np.inf for a, b in pairwise(replay.value(replay.in_range))], fact.since - 1)


def _widening(fact, replay):
    return _starts_at(
        [a @ b < 0 and b @ b > a @ a for a, b in pairwise(np.diff(replay.in_range, axis=0))], fact.since - 1
    )


def _swinging(fact, replay):
    path = replay.path_of(fact.last) if fact.run_on else replay.path
    steps = np.diff(path, axis=0)
    late = np.vstack([steps[len(steps) // 2 - 1 :] if len(steps) > 1 else steps, -replay.gradient(path[-1])])
    widest = np.linalg.norm(steps[-fact.steps :], axis=1).max()
    return len(steps) == fact.last and same(fact.widest, widest) and (late[1:] * late[:-1] < 0).any()


def _arrival(fact, replay):
    lowest = min(replay.lowest, replay.value(replay.polished(replay.end, size=1e-7))) if fact.said else replay.lowest
    worded = same(fact.tolerance, 1e-3 * abs(lowest)) if "0.1%" in fact.place else number(fact.tolerance) in fact.place
    return worded and _starts_at(replay.value(replay.path) - lowest <= fact.tolerance, fact.update)


CHECKS = {
    **COMMON_CHECKS,
    common.Arrival: _arrival,
    facts.Position: _position,
    facts.AtLowest: _at_lowest,
    facts.InPit: lambda fact, replay: (
        _position(fact, replay) and _is_near_a_minimum(replay.end, replay) and replay.lowest < fact.value
    ),
    facts.OnLevelGround: _on_level_ground,
    facts.BestGuess: lambda fact, replay: _position(fact, replay) and fact.guesses == replay.result.settings.steps,
    facts.LowerGround: _lower_ground,
    facts.Bottomless: lambda fact, replay: (
        fact.pole.point == (replay.function.pole,) and (replay.lowest == -np.inf or _ending(replay) == "pole")
    ),
    facts.EndlessSlope: lambda fact, replay: replay.function.ending(*fact.place.point) == "endless",
    facts.SlopeToEdge: lambda fact, replay: _ending(replay) == "edge" and _is_at(fact.edge, [0], replay),
    facts.Kink: _kink,
    facts.Valley: _valley,
    facts.Plateau: _plateau,
    facts.LeftMinimum: lambda fact, replay: (
        replay.function.ending(*replay.path[0]) == "minimum" != _ending(replay)
        and _is_near_a_minimum(fact.minimum.point, replay)
    ),
    facts.LeftDomain: _left_domain,
    facts.Thrown: _thrown,
    facts.Overshooting: _overshooting,
    facts.Rising: _rising,
    facts.Widening: _widening,
    facts.Swinging: _swinging,
    facts.BlowsUpLater: lambda fact, replay: not (np.abs(replay.path_of(fact.step)[-1]) < 1e100).all(),
}


def _verdict_holds(replay):
    """What a verdict promises beyond its facts."""
    run = replay.run
    if not run.method.has_rate:
        return True
    match run.verdict:
        case "no-minimum":
            return _ending(replay) != "minimum"
        case "slow":
            is_at_rest = run.plan.schedule == "constant" and (replay.end == replay.in_range[-2]).all()
            is_bound_for_a_saddle = replay.function.text == "x^2 - y^2" and replay.end[1] == 0
            if run.plan.optimizer.batch_only:  # either can stop on a slope, and Newton's method can leave a basin
                return True
            return not is_at_rest and (_ending(replay) == "minimum" or is_bound_for_a_saddle)
        case "oscillating":
            return run.fact(facts.Swinging) is not None
    return True


def _label_holds(remedy, replay):
    """The numbers on a button are those that it sets, and it changes no rate or length that it does not name."""
    before, after = replay.run, replay.result.experiment.changed(**remedy.changes).run(replay.index)
    said = [
        float(text.replace(",", "").replace("−", "-")) for text in re.findall(r"−?\d[\d,.]*(?:e−?\d+)?", remedy.label)
    ]
    changed = [after.plan.epochs] * (after.plan.epochs != before.plan.epochs)
    changed += [*after.plan.start] * (after.plan.start != before.plan.start)
    changed += [after.rate] * ("rate" in remedy.changes and after.rate != before.rate and "auto" not in remedy.label)
    return all(any(math.isclose(value, text, abs_tol=1e-9) for text in said) for value in changed) and (
        ("decay" in remedy.label.lower()) == ("schedule" in remedy.changes)
    )


@np.errstate(all="ignore")
def audit(seed, tally, **changes):
    function, settings, times = problem(seed)
    result = gdviz.explore(function.text, **settings | changes)
    if seed % 8 == 0:
        follow_presets(
            result,
            lambda run: run.verdict in ("converged", "local-minimum"),
            tally,
            f"seed {seed}",
        )
    if times != 1:
        result = result.changed(rate=rounded(result.runs[0].rate * times))
    for index, run in enumerate(result.experiment.runs):
        replay, where = Replay(function, result, index), f"seed {seed}, {function.text}, {run}"
        too_long = [
            fact for fact in run.facts if 1.3 * getattr(fact, "more", 0) + run.plan.epochs > limits.FORMULA_STEPS
        ]
        tally.remarks["forecasts were too long to follow"] += len(too_long)
        tally.facts(
            [fact for fact in dict.fromkeys((*run.facts, *run.brief_facts)) if fact not in too_long],
            CHECKS,
            replay,
            where,
        )
        tally.record("verdict holds", _verdict_holds(replay), where)
        if not run.method.has_rate:
            continue
        tally.remarks[f"runs were {'chaotic' if replay.chaotic else 'replayed in full'}"] += 1
        # Which pit Newton's method ends in, at a rate other than 1, is luck and no cure.
        follow_remedies(replay, [{"rate": 1}] if run.plan.optimizer.name == "newton" else _OBVIOUS, tally, where)
        for remedy in result.runs[index].remedies:
            tally.record("remedy does what its label says", _label_holds(remedy, replay), f"{where}: {remedy}")
        if run.verdict == "converged":
            tally.remarks[f"converged runs had {'no' if run.converged_at is None else 'an'} exact arrival"] += 1
        if run.verdict == "slow":
            tally.remarks[f"slow runs had {'no' if run.epochs_to_go is None else 'a'} forecast"] += 1

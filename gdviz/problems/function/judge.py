"""The verdicts on runs down a typed function.

Where a run ends says whether it has arrived, and the ground below that point says whether there is anywhere to arrive.
A run that has turned back on itself may yet settle, swing for ever or blow up, so it is run on to see which.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.engine.history import History
from gdviz.problems.facts import Fact
from gdviz.problems.function.facts import BlowsUpLater, Swinging
from gdviz.problems.function.site import NEAR, Site
from gdviz.problems.method import Method
from gdviz.problems.verdict import Judgement, Verdict

_CLOSING_STEPS = 16
_LOST = 1e9  # windows from the start: a run that is thrown so far uphill has blown up, in all but overflowing


@np.errstate(all="ignore")
def judgements(site: Site, method: Method[Any], rates: Sequence[float], histories: list[History]) -> list[Judgement]:
    plan, limit = method.plan, method.exact_limit
    if not method.has_rate:
        return [_of_guessing(site, history) for history in histories[:1]] * len(histories)
    verdicts = [_plain_to_see(site, run, limit and rate / limit) for rate, run in zip(rates, histories, strict=True)]
    if plan.optimizer.textbook_rate:
        verdicts = [
            Verdict.DIVERGING if _is_flung_out(site, run) else own for run, own in zip(histories, verdicts, strict=True)
        ]
    undecided = [at for at, verdict in enumerate(verdicts) if verdict is None]
    later = {at: histories[at] for at in undecided}
    if (
        plan.epochs < (steps := site.steps_to_tell(plan)) and plan.schedule == "constant"
    ):  # a longer schedule would be another run
        longer = method.problem.histories(method.changed(epochs=steps), [rates[at] for at in undecided])
        later = dict(zip(undecided, longer, strict=True))
    found = []
    for at, (history, verdict) in enumerate(zip(histories, verdicts, strict=True)):
        verdict = verdict or _by_running_on(site, history, later[at])
        facts = _evidence(site, verdict, history, later.get(at, history))
        found.append(Judgement(verdict, _gap(site, history, verdict), facts=facts))
    return found


def _is_flung_out(site: Site, history: History) -> bool:
    """Newton's method can be thrown so far uphill that the curvature rounds to 0, and it stops short of overflow."""
    start, end = history.weights[[0, -1]]
    return bool(site.distance(end, start) > 1e3 and site.height(end) - site.height(start) > 1e3 * site.relief)


def _gap(site: Site, history: History, verdict: Verdict) -> float:
    if history.blew_up_at is not None:
        return 0.0 if verdict is Verdict.CONVERGED else np.inf
    gap = float(site.height(history.weights[-3:]).mean()) - site.landscape.lowest_value
    return max(gap, 0.0) if np.isfinite(gap) else np.inf


def _of_guessing(site: Site, history: History) -> Judgement:
    end = history.weights[-1]
    found = any(site.at_bottom(end, bottom) and site.is_lowest(bottom) for bottom in site.landscape.minima[:1])
    gap = max(float(site.height(end)) - site.landscape.lowest_value, 0.0)
    return Judgement(Verdict.CONVERGED if found else Verdict.SLOW, gap)


def recent(history: History) -> Array:
    """The points that must all be at a minimum for the run to have arrived, and not to be just passing through."""
    return history.weights[-max(1, min(3, int(history.updates[-1]) // 10)) :]


def _is_cut_short(site: Site, history: History) -> bool:
    """Whether the run overflowed, or stepped to where the function has no value or no slope."""
    return history.blew_up_at is not None or not np.isfinite(site.height(history.weights[-1]))


def _plain_to_see(site: Site, history: History, share_of_limit: float | None) -> Verdict | None:
    """The verdict, unless it takes running on. `share_of_limit` is the rate over the exact limit, if there is one."""
    if _is_cut_short(site, history):
        return _cut_short(site, history)
    end, has_moved = history.weights[-1], (history.weights != history.weights[0]).any()
    if share_of_limit and share_of_limit > 1 + 1e-9 and has_moved:
        return Verdict.DIVERGING
    if (bottom := site.minimum_reached(recent(history), history.weights[0])) is not None:
        return Verdict.CONVERGED if site.is_lowest(bottom) else Verdict.LOCAL_MINIMUM
    if share_of_limit and share_of_limit >= 1 - 1e-9:
        return Verdict.OSCILLATING
    is_still = site.distance(recent(history)[0], end) <= 2 * NEAR and (steepness := site.steepness(end)) <= 0.1
    if is_still and _is_balanced(site, history):
        return Verdict.SADDLE
    if is_still and not (has_moved or steepness):
        return Verdict.CONVERGED if site.in_view(end) and site.is_lowest(end) else Verdict.SADDLE
    if not share_of_limit and _has_turned_back(site, history):
        return None
    if site.has_no_minimum_below(end, history.weights[0]):
        return Verdict.NO_MINIMUM
    if site.distance(end, history.weights[0]) > _LOST and site.height(end) > site.height(history.weights[0]):
        return Verdict.DIVERGING
    is_stranded = is_still and steepness < 1e-9 and site.distance(history.weights[-2], end) < 1e-9
    return Verdict.SADDLE if is_stranded and site.has_lower_ground(end) else Verdict.SLOW


def _cut_short(site: Site, history: History) -> Verdict:
    start, end = history.weights[[0, -1]]
    if _overflows(site, history) and len(history.weights) > 1:
        return Verdict.NO_MINIMUM if _falls_to_the_end(site, history) else Verdict.DIVERGING
    if site.is_on_kink(end) and (pit := site.pit_at(end)) is not None:  # right on the tip of a cone
        return Verdict.CONVERGED if site.is_lowest(pit) else Verdict.LOCAL_MINIMUM
    return Verdict.NO_MINIMUM if site.bottom_below(start) is None else Verdict.DIVERGING


def _overflows(site: Site, history: History) -> bool:
    """Of a run that was cut short, which may instead have left the domain or landed where there is no slope."""
    end = history.weights[-1]
    return not (site.formula.domain_fault(end) if np.isnan(site.height(end)) else site.is_on_kink(end))


def _falls_to_the_end(site: Site, history: History) -> bool:
    values = site.height(history.weights)
    known = values[~np.isnan(values)]
    return bool(len(known) > 1 and known[-1] < known[0] and (known[-3:][1:] <= known[-3:][:-1]).all())


def _is_balanced(site: Site, history: History) -> bool:
    """Whether a run rests on a level point that is no minimum, and is not on its way off it."""
    end = history.weights[-1]
    pit = site.nearest_minimum(end)
    if (pit is not None and site.distance(end, pit) < 10 * NEAR) or (step := site.newton_step(end)) is None:
        return False
    before, now = site.distance(history.weights[-2:], end + step)
    is_staying = now <= before or now < NEAR / 100
    return bool(is_staying and site.distance(recent(history), end + step).max() <= NEAR and site.is_saddle(end + step))


def _second_half(history: History) -> Array:
    end = history.updates[-1]
    return np.asarray(history.weights[history.updates.searchsorted(min(end // 2, end - 2)) :])


def _swings(points: Array) -> bool:
    """On a straight way down the distance covered equals the distance gained. Swings cover more."""
    steps = points[1:] - points[:-1]
    return bool(np.sqrt(np.einsum("ij,ij->i", steps, steps)).sum() > 1.5 * math.dist(points[0], points[-1]))


def _has_turned_back(site: Site, history: History) -> bool:
    """Whether the run has been swinging, or its last step went uphill or past the lowest point on its line."""
    before, end = history.weights[-2:]
    if _swings(_second_half(history)) or (end - before) @ site.formula.gradient_at(end) > 0:
        return True
    return bool(np.less(*site.height(history.weights[-2:])))


def _by_running_on(site: Site, history: History, later: History) -> Verdict:
    """`later` is the same run, carried on if that was possible."""
    if _explodes(site, later):
        return Verdict.DIVERGING
    if site.has_no_minimum_below(history.weights[-1], history.weights[0]):
        return Verdict.NO_MINIMUM
    if _is_cut_short(site, later):
        return Verdict.OSCILLATING if _swings(_second_half(history)) else Verdict.SLOW
    if not (_swings_above_its_start(site, history) or _keeps_swinging(site, later)):
        return Verdict.SLOW
    return Verdict.SLOW if _arrives(site, later, after=int(history.updates[-1])) else Verdict.OSCILLATING


def _swings_above_its_start(site: Site, history: History) -> bool:
    closing = history.weights[history.updates > 3 * history.updates[-1] // 4]
    return bool(site.height(closing).max() > site.height(history.weights[0]) and _swings(_second_half(history)))


def _keeps_swinging(site: Site, history: History) -> bool:
    points = _second_half(history)
    steps = np.diff(points, axis=0)
    return _swings(points) and (steps[1:] * steps[:-1] < 0).sum(axis=0).max() >= 3 and not _dies_down(site, history)


def _explodes(site: Site, history: History) -> bool:
    """Whether a run overflows uphill, or ends higher on each swing and by more each time, as a cycle never does."""
    if _is_cut_short(site, history):
        return not _falls_to_the_end(site, history) and _overflows(site, history)
    points = history.weights[-_CLOSING_STEPS:]
    values = site.height(points)
    gains = values[2:] - values[:-2]
    grows = len(gains) > 2 and (gains > 1e-12 * np.abs(values[2:])).all() and gains[-1] >= gains[-3]
    is_far_out = site.distance(points[-1], history.weights[0]) > 1
    return bool(grows and is_far_out and _swings(points) and values[-1] > site.height(history.weights[0]))


def _dies_down(site: Site, history: History) -> bool:
    """Whether the swings' peaks are lower in each quarter of the run."""
    end, values = history.updates[-1], site.height(history.weights)
    pit = site.nearest_minimum(history.weights[-1])
    floor = min(values[history.updates >= end // 4].min(), np.inf if pit is None else site.height(pit))
    first, second, third = (values[history.updates >= quarter * end // 4].max() - floor for quarter in (1, 2, 3))
    # A swing that is closing in on a cycle falls too, but by a smaller share in each quarter.
    is_falling = (np.diff(values[history.updates >= end // 2]) <= 1e-14 * abs(values[-1])).all()
    steadily = is_falling and 1 - third / second > 0.5 * (1 - second / first) > 1e-9
    if steadily or not (second < 0.85 * first and third < 0.85 * second):
        return bool(steadily)
    # Round a cusp the swings are chaotic, and their peaks can fall by chance. Their usual height does not.
    earlier = values[(history.updates >= end // 4) & (history.updates <= end // 2)]
    return bool(np.median(values[history.updates >= 3 * end // 4]) - floor < 0.75 * (np.median(earlier) - floor))


def _arrives(site: Site, history: History, after: int) -> bool:
    """Whether the run ends at a minimum, or first stays at one after this step. RMSProp may leave it again."""
    if site.minimum_reached(recent(history), history.weights[0]) is not None:
        return True
    if (pit := site.nearest_minimum(history.weights[-1])) is None:
        return False
    there = site.at_bottom(history.weights, pit)
    stays = history.updates[2:][there[2:] & there[1:-1] & there[:-2]]
    return bool(len(stays) and stays[0] > after)


def _evidence(site: Site, verdict: Verdict, history: History, later: History) -> tuple[Fact, ...]:
    """What running on, or else the run's own last steps, showed of a failure."""
    if verdict is Verdict.DIVERGING and history.blew_up_at is None and later.blew_up_at is not None:
        return (BlowsUpLater(later.blew_up_at),)
    if verdict is not Verdict.OSCILLATING:
        return ()
    shown = later if later.blew_up_at is None and _swings(later.weights[-_CLOSING_STEPS:]) else history
    last = int(shown.updates[-1])
    is_unbroken = np.arange(len(shown.updates))[::-1] == last - shown.updates
    points = shown.weights[is_unbroken][-_CLOSING_STEPS:]
    widest = float(np.linalg.norm(np.diff(points, axis=0), axis=1).max())
    return (Swinging(last, len(points) - 1, widest, run_on=last > history.updates[-1]),)


def onset(site: Site, start: Array, judged: Sequence[Judgement], failed: Sequence[bool]) -> int | None:
    """Among runs at rising rates, the first that fails with its next neighbours, and after which few get anywhere.

    Adam can fail in a narrow band of rates and work again far above it. Such a band is not its limit.
    """
    at_start = float(site.height(start)) - site.landscape.lowest_value
    works = ~np.array(failed) & [one.gap < at_start and one.verdict is not Verdict.NO_MINIMUM for one in judged]
    gets_by = works | [one.verdict is Verdict.SLOW for one in judged]
    return next((int(i) for i in np.flatnonzero(failed) if gets_by[i:][:8].sum() <= 1 and works[i:].mean() < 0.2), None)

"""Establishing the facts that hold for any problem."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdviz.engine.compiling import Array
from gdviz.engine.history import History
from gdviz.problems.facts import DecayTooSoon, Fact, Forecast, Overflow, StillSlow, StoppedEarly, TooHigh
from gdviz.problems.looking import is_stalled
from gdviz.problems.method import QUICK_SECONDS, Run
from gdviz.problems.verdict import Verdict
from gdviz.text import rounded

_OVERHEAD_SECONDS = 3e-4  # of any run, however short
_MARGIN = 1.3  # a forecast may be this many times too long


def turns(steps: Array) -> NDArray[np.bool_]:
    """For each step but the first, whether it heads back the way that the last one came."""
    return np.asarray(np.einsum("ij,ij->i", steps[1:], steps[:-1]) < 0)


def overshoots(history: History) -> bool:
    """Whether each of the first steps turns back on the one before."""
    steps = np.diff(history.weights[:5], axis=0)
    return len(steps) > 1 and bool(turns(steps).all())


def rate_to_suggest(run: Run[Any]) -> float:
    """Confirming `auto` takes a run, which is worth it only for a failure or a small job."""
    method = run.method
    return method.auto_rate if run.verdict.failed or method.effort() < QUICK_SECONDS else method.derived_rate


def too_high(run: Run[Any]) -> Iterator[Fact]:
    """The rate of a run that failed is blamed only if a lower one does not fail."""
    method, rate = run.method, run.rate
    can_explode = method.exact_limit or run.problem.can_explode(run.plan)
    if run.plan.optimizer.climbs or rate <= method.auto_rate:
        return
    if method.limit and rate >= method.limit * (1 - 1e-9):
        yield TooHigh(rate, method.limit)
    elif method.limit and method.usable_limit and rate >= 0.99 * method.usable_limit:  # as near as it was measured
        yield TooHigh(rate, min(rate, method.usable_limit), method.limit if can_explode else None)
    else:  # the job is too large to sweep, or the run lies in a band of failure that the sweep stepped over
        yield TooHigh(rate, None)


def overflow(run: Run[Any]) -> Iterator[Fact]:
    if (update := run.history.blew_up_at) is not None:
        yield Overflow(update, update == run.updates + 1, run.problem.unit)


def early_stop(run: Run[Any]) -> Iterator[Fact]:
    if run.stopped_early:
        yield StoppedEarly(run.updates, run.problem.unit)


def blame_on_decay(run: Run[Any], seconds: float) -> Iterator[Fact]:
    """A slow run under a schedule is tried again at a constant rate."""
    if run.plan.schedule != "constant" and run.method.effort() < seconds:
        steady = run.method.changed(schedule="constant").run(run.rate)
        if steady.judgement.gap < 0.5 * run.judgement.gap and not steady.verdict.failed:
            yield DecayTooSoon(run.plan.schedule)


def forecast(
    run: Run[Any], seconds: float, guess: int | None = None, verdict_after: Callable[[int], Verdict] | None = None
) -> Iterator[Fact]:
    """How much longer a slow run needs, found by making longer runs for as long as `seconds` allows.

    `guess` is a number of further epochs to try first. `verdict_after` judges a run of so many epochs in all, where
    a closed form can do that without descending.
    """
    if not seconds or run.stopped_early or not run.method.has_rate or is_stalled(run):
        return
    epochs, noun = run.plan.epochs, run.problem.length.removesuffix("s")
    verdicts = {0: Verdict.SLOW}

    def tried(more: int) -> bool:
        nonlocal seconds
        if more not in verdicts:
            longer = run.method.changed(epochs=epochs + more)
            effort = _OVERHEAD_SECONDS + (0 if verdict_after else longer.effort())
            if effort > seconds or more > 1e12:
                return False
            seconds -= effort
            verdicts[more] = verdict_after(epochs + more) if verdict_after else longer.run(run.rate).verdict
        return True

    # With noise, a run that has stopped being slow can read slow again a little later. So the answer must hold at 1.3
    # times its length too. If it does not, that length is too few and any later one too many: nothing can be said.
    more = _round(guess or epochs / 2)
    if not tried(more):  # the guess is out of reach, so settle for a bound
        more = _round(10 * epochs)
        if tried(more) and verdicts[more] is Verdict.SLOW:
            seconds = 0.0
    while tried(more):
        slow = max(length for length, verdict in verdicts.items() if verdict is Verdict.SLOW)
        done = min((length for length, verdict in verdicts.items() if verdict is not Verdict.SLOW), default=None)
        near_guess = guess and len(verdicts) == 2
        if done is None:
            more = _round(slow * (1.2 if near_guess else 3) + 1)
        elif done < slow:
            return
        elif done > max(slow + 1, _MARGIN * slow):
            more = _round(math.sqrt(slow * done) if slow else done / (1.2 if near_guess else 3))
            more = min(max(more, slow + 1), done - 1)
        elif (more := math.ceil(_MARGIN * done)) in verdicts:
            yield Forecast(done, verdicts[done].value, noun)
            return
    slow = max(length for length, verdict in verdicts.items() if verdict is Verdict.SLOW)
    if slow >= epochs and slow == max(verdicts):
        yield StillSlow(slow, noun)


def _round(length: float) -> int:
    return max(1, round(rounded(length)))

"""Establishing the facts that hold for any problem."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from gdviz.problems.facts import DecayTooSoon, Fact, Forecast, Overflow, StillSlow, StoppedEarly, TooHigh
from gdviz.problems.method import Run
from gdviz.problems.verdict import Verdict

_OVERHEAD_SECONDS = 3e-4  # of any run, however short
_MARGIN = 1.3  # a forecast may be this many times too long


def too_high(run: Run[Any]) -> TooHigh:
    """For a run that failed."""
    limit = run.rate_limit
    if limit is None or run.rate >= limit * (1 - 1e-9):
        return TooHigh(run.rate, limit)
    return TooHigh(run.rate, run.usable_limit, limit)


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
    if not seconds or run.stopped_early or not run.method.has_rate:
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

    # With noise, a run that has stopped being slow can read slow again a little later. So only the last slow length
    # counts, and the answer must hold at 1.3 times its length too.
    more = max(guess or epochs // 2, 1)
    while not tried(more) and more > 1:  # the guess is out of reach, so settle for a bound
        more //= 4 if more > 4 else more
    while tried(more):
        slow = max(length for length, verdict in verdicts.items() if verdict is Verdict.SLOW)
        done = min((length for length in verdicts if length > slow), default=None)
        if done is None:
            more = math.ceil(slow * (_MARGIN if len(verdicts) == 2 and guess else 3))
        elif done > max(slow + 1, 1.25 * slow):
            more = round(math.sqrt(slow * done)) if slow else int(done / (_MARGIN if guess == done else 3))
            more = min(max(more, slow + 1), done - 1)
        elif (more := math.ceil(_MARGIN * done)) in verdicts:
            yield Forecast(done, verdicts[done].value, noun)
            return
    slow = max(length for length, verdict in verdicts.items() if verdict is Verdict.SLOW)
    if slow >= epochs:
        yield StillSlow(slow, noun)

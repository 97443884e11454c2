"""One click that gives a run a better verdict. Each suggestion is tried, as a race of its own, before it is offered."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from gdviz import limits
from gdviz.engine.descent import LANES
from gdviz.errors import InputError
from gdviz.experiment.race import Race
from gdviz.notices import Remedy
from gdviz.problems.looking import is_stalled
from gdviz.problems.method import QUICK_SECONDS, Run
from gdviz.problems.verdict import Verdict

_NO_STOPPING: dict[str, object] = {"step_tolerance": 0.0, "cost_tolerance": 0.0}
_OVERHEAD_SECONDS = 1e-3  # of any race, however small


def remedies(race: Race[Any, Any], index: int) -> tuple[Remedy, ...]:
    """A change to the data asks another question of it, so it is only ever offered after a change to the descent."""
    first = _to_the_descent(race, index)
    return (first[0], other) if first and (other := _to_the_data(race, index)) else first


def _to_the_data(race: Race[Any, Any], index: int) -> Remedy | None:
    """The first change to the data after which this run is usable at the rate that it has."""
    seconds = _urgent_seconds(race.runs[index])
    for remedy in race.reshapings(index):
        if (seconds := seconds - _effort(race, index, remedy)) < 0:
            break
        with suppress(InputError):
            if race.changed(**remedy.changes).run(index).verdict.usable:
                return remedy
    return None


def _urgent_seconds(run: Run[Any]) -> float:
    return max(5 * QUICK_SECONDS, 3.5 * run.method.effort())


def _to_the_descent(race: Race[Any, Any], index: int) -> tuple[Remedy, ...]:
    """Up to two changes after which this run is usable, and better than it is now.

    Failing that, the one that helps most. Where the job is too large to try any that helps, the likeliest, marked so.
    """
    run = race.runs[index]
    wanted = 2 if run.verdict in (Verdict.NOISY, Verdict.OSCILLATING) else 1
    urgent = run.verdict.failed or run.verdict is Verdict.OVERFITTING
    seconds = _urgent_seconds(run) if urgent else 1.5 * QUICK_SECONDS
    cures: dict[str, Remedy] = {}
    helps: list[tuple[Run[Any], Remedy]] = []
    untried: list[Remedy] = []
    tried: set[str] = set()
    for remedy in _addressed(race, index):
        kind = next(iter(remedy.changes))
        if kind in cures or (cures and race.problem.length in remedy.changes):
            continue
        if (effort := _effort(race, index, remedy)) > seconds:
            untried += [Remedy(f"{remedy.label} (not tried)", remedy.changes)] * (kind not in tried)
            continue
        seconds -= effort
        tried.add(kind)
        try:
            after = race.changed(**remedy.changes)
            outcome = after.run(index)
        except InputError:
            continue
        better = outcome.verdict.rank > run.verdict.rank
        if better and outcome.verdict.usable:
            cures[kind] = _sparing_the_others(race, after, index, remedy)
        elif better or (outcome.verdict is run.verdict and outcome.judgement.gap < 0.5 * run.judgement.gap):
            helps.append((outcome, remedy))
        if len(cures) == wanted:
            break
    if cures:
        return tuple(cures.values())
    return (_most_helpful(helps),) if helps else tuple(untried[:1])


def _most_helpful(helps: list[tuple[Run[Any], Remedy]]) -> Remedy:
    """The likeliest, unless a later one gives a better verdict or under half the gap."""
    best, chosen = helps[0]
    for outcome, remedy in helps[1:]:
        if (outcome.verdict.rank, best.judgement.gap) > (best.verdict.rank, 2 * outcome.judgement.gap):
            best, chosen = outcome, remedy
    return chosen


def _sparing_the_others(race: Race[Any, Any], after: Race[Any, Any], index: int, remedy: Remedy) -> Remedy:
    """All runs share one schedule. Any that it would set back get the rate `auto`, if that spares them."""
    others = [at for at in range(len(race.methods)) if at != index]
    if "schedule" not in remedy.changes or sum(_effort(race, at, remedy) for at in others) > QUICK_SECONDS / 2:
        return remedy

    def set_back(changed: Race[Any, Any], among: list[int]) -> list[int]:
        return [at for at in among if changed.run(at).verdict.rank < race.runs[at].verdict.rank]

    worse = set_back(after, others)
    rates = tuple("auto" if at in worse else rate for at, rate in enumerate(after.rate_choices))
    if not worse or set_back(after.changed(rate=rates), worse) == worse:
        return remedy
    whose = f"a new rate for {race.runs[worse[0]].label}" if len(worse) == 1 else "new rates for the others"
    return Remedy(f"{remedy.label}, with {whose}", {**remedy.changes, "rate": rates})


def _addressed(race: Race[Any, Any], index: int) -> Iterator[Remedy]:
    """The suggestions, with a new rate going to this run alone, so that the others are no worse for it."""
    run = race.runs[index]
    can_stop = bool(run.plan.step_tolerance or run.plan.cost_tolerance) and not run.verdict.failed
    if run.stopped_early and run.verdict is Verdict.SLOW:
        yield Remedy("Do not stop early", dict(_NO_STOPPING))
    if run.plan.optimizer.climbs:
        return
    if is_stalled(run):
        other = "plain" if run.plan.optimizer.never_climbs else "backtracking"
        if other not in race.settings.optimizer:
            chosen = [other if name == run.plan.optimizer.name else name for name in race.settings.optimizer]
            yield Remedy("Use plain descent" if other == "plain" else "Use backtracking", {"optimizer": chosen})
        return
    for remedy in race.problem.suggestions(run):
        length = remedy.changes.get(race.problem.length)
        if length and sum(method.changed(epochs=length).effort() for method in race.methods) > limits.RACE_SECONDS:
            continue
        changes = {**remedy.changes, **(_NO_STOPPING if can_stop else {})}
        if "rate" in changes and (race.by_rate or not changes.keys() & {"standardize", "l2", "activation"}):
            rates: list[object] = list(race.rate_choices)
            rates[index] = changes["rate"]
            changes["rate"] = tuple(rates)
        yield Remedy(remedy.label + ", with no early stop" * can_stop, changes)


def _effort(race: Race[Any, Any], index: int, remedy: Remedy) -> float:
    """Roughly the seconds that one run takes under a remedy."""
    method = race.methods[index]
    length, rate = remedy.changes.get(race.problem.length, method.plan.epochs), remedy.changes.get("rate")
    assert isinstance(length, int)
    choice = rate[index] if isinstance(rate, tuple) else rate or race.rate_choices[index]
    return _OVERHEAD_SECONDS + method.changed(epochs=length).effort(LANES if choice == "best" else 1)

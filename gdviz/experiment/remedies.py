"""One click that gives a run a better verdict: each suggestion is tried as a race of its own before it is offered."""

from collections.abc import Iterator
from typing import Any

from gdviz.engine.descent import LANES
from gdviz.errors import InputError
from gdviz.experiment.race import Race
from gdviz.notices import Remedy
from gdviz.problems.method import QUICK_SECONDS
from gdviz.problems.verdict import Judgement, Verdict

_NO_STOPPING: dict[str, object] = {"step_tolerance": 0.0, "cost_tolerance": 0.0}


def remedies(race: Race[Any, Any], index: int) -> tuple[Remedy, ...]:
    """Up to two clicks that each give this run a better verdict, tried first as far as that is quick.

    Failing that, the likeliest one that was too long to try, or that at least halves the gap.
    """
    verdict = race.runs[index].verdict
    wanted = 2 if verdict in (Verdict.NOISY, Verdict.OSCILLATING) else 1
    seconds = QUICK_SECONDS * (5 if verdict.failed else 1)
    proven: dict[str, Remedy] = {}
    likely: dict[str, Remedy] = {}
    for remedy in _addressed(race, index):
        kind = next(iter(remedy.changes))
        if kind in proven or (proven and "epochs" in remedy.changes):
            continue
        if (effort := _effort(race, index, remedy, index)) > seconds:
            likely.setdefault(kind, remedy)
        elif outcome := _outcome(race, index, remedy):
            seconds -= effort
            if outcome.verdict.rank > verdict.rank:
                if harmless := _sparing_the_others(race, index, remedy):
                    proven[kind] = harmless
                else:
                    likely.setdefault(kind, remedy)
            elif outcome.verdict is verdict and outcome.gap < 0.5 * race.runs[index].judgement.gap:
                likely.setdefault(kind, remedy)
        if len(proven) == wanted:
            break
    return tuple((proven or likely).values())[:wanted]


def _sparing_the_others(race: Race[Any, Any], index: int, remedy: Remedy) -> Remedy | None:
    """All runs share one schedule. Any that it would set back get their own rate; None if that is no cure."""
    others = [at for at in range(len(race.methods)) if at != index]
    if "schedule" not in remedy.changes or sum(_effort(race, index, remedy, at) for at in others) > QUICK_SECONDS / 2:
        return remedy

    def set_back(after: Race[Any, Any], among: list[int]) -> list[int]:
        return [at for at in among if after.run(at).verdict.rank < race.run(at).verdict.rank]

    after = race.changed(**remedy.changes)
    if not (worse := set_back(after, others)):
        return remedy
    rates = tuple("auto" if at in worse else rate for at, rate in enumerate(after.rate_choices))
    if set_back(after.changed(rate=rates), worse):
        return None
    names = race.methods[worse[0]].label if len(worse) == 1 else "others"
    return Remedy(f"{remedy.label}, retuning {names}", {**remedy.changes, "rate": rates})


def _addressed(race: Race[Any, Any], index: int) -> Iterator[Remedy]:
    """The suggestions, with a new rate going to this run alone, so that the others are no worse for it."""
    can_stop = (
        bool(race.methods[index].plan.step_tolerance or race.methods[index].plan.cost_tolerance)
        and not race.runs[index].verdict.failed
    )
    if race.runs[index].stopped_early and race.runs[index].verdict is Verdict.SLOW:
        yield Remedy("Do not stop early", dict(_NO_STOPPING))
    for remedy in race.problem.suggestions(race.runs[index]):
        changes = {**remedy.changes, **(_NO_STOPPING if can_stop else {})}
        if "rate" in changes and not changes.keys() & {"standardize", "l2"}:
            rates: list[object] = list(race.rate_choices)
            rates[index] = changes["rate"]
            changes["rate"] = tuple(rates)
        yield Remedy(remedy.label + ", with no early stop" * can_stop, changes)


def _effort(race: Race[Any, Any], index: int, remedy: Remedy, other: int) -> float:
    length = remedy.changes.get("epochs", remedy.changes.get("steps", race.methods[index].plan.epochs))
    assert isinstance(length, int)
    tuned = race.rate_choices[other] == "best" and (other != index or "rate" not in remedy.changes)
    return race.methods[other].effort(LANES if tuned else 1) * length / race.methods[index].plan.epochs


def _outcome(race: Race[Any, Any], index: int, remedy: Remedy) -> Judgement | None:
    try:
        return race.changed(**remedy.changes).run(index).judgement
    except InputError:
        return None

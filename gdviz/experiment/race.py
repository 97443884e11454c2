"""What a comparison on a table and an exploration of a formula share: several runs from one start."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

from gdviz import progress
from gdviz.engine.compiling import Array
from gdviz.engine.descent import LANES
from gdviz.engine.optimizers import OPTIMIZERS, Tuning
from gdviz.engine.plan import Plan
from gdviz.errors import InputError
from gdviz.lazy import lazy
from gdviz.notices import Notice, Remedy
from gdviz.problems.contender import QUICK_SECONDS, Contender
from gdviz.problems.verdict import Finding, Trial, Verdict
from gdviz.settings import RateChoice, Settings
from gdviz.text import count

SettingsType = TypeVar("SettingsType", bound=Settings)
RunType = TypeVar("RunType", bound="Run")
_NO_STOPPING: dict[str, object] = {"step_tolerance": 0.0, "cost_tolerance": 0.0}


@dataclass(frozen=True, eq=False)
class Entry:
    """One runner in the race."""

    label: str
    method: str
    contender: Contender

    @property
    def optimizer(self) -> str:
        return self.contender.plan.optimizer.name


def make_plan(
    settings: Settings, optimizer: str, start: Array, rows: int, batch_size: int, epochs: int, shuffle: bool
) -> Plan:
    rule = OPTIMIZERS[optimizer]
    return Plan(
        start=tuple(start.tolist()),
        rows=rows,
        batch_size=batch_size,
        epochs=epochs,
        optimizer=rule,
        tuning=Tuning(settings.beta, settings.rho, settings.beta2, settings.epsilon or rule.epsilon),
        schedule=settings.schedule,
        decay_to=settings.decay_to,
        shuffle=shuffle,
        seed=settings.seed,
        step_tolerance=settings.step_tolerance,
        cost_tolerance=settings.cost_tolerance,
    )


class Race(ABC, Generic[SettingsType, RunType]):
    """Nothing descends until `runs` is read."""

    settings: SettingsType
    entries: tuple[Entry, ...]
    notices: tuple[Notice, ...]
    run_type: type[RunType]

    @abstractmethod
    def changed(self, **changes: Any) -> Self:
        """The race under other settings, reusing whatever work still holds."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    @property
    def rate_choices(self) -> tuple[RateChoice, ...]:
        rate, runs = self.settings.rate, len(self.entries)
        if isinstance(rate, tuple) and len(rate) != runs:
            raise InputError(f"rate has {len(rate)} values, for {count(runs, 'run')}. Give one, or one each.", "rate")
        return rate if isinstance(rate, tuple) else (rate,) * runs

    def run(self, index: int) -> RunType:
        contender, rate = self.entries[index].contender, self.rate_choices[index]
        if isinstance(rate, str):
            rate = contender.best_rate if rate == "best" else contender.auto_rate
        # A run refers to a copy that has no runs. A cycle would keep a large table in memory until the next collection.
        setup = copy(self)
        vars(setup).pop("runs", None)
        return self.run_type(setup, index, *contender.timed(rate))

    @lazy
    def runs(self) -> tuple[RunType, ...]:
        places = range(len(self.entries))
        heavy = sum(entry.contender.effort() for entry in self.entries) > 0.005
        return tuple(progress.side_by_side(self.run, places) if heavy else map(self.run, places))


class Run:
    """One finished run. Whatever needs a sweep of rates is computed when first read."""

    def __init__(self, race: Race[Any, Any], index: int, trial: Trial, seconds: float) -> None:
        entry = race.entries[index]
        self._race, self._index = race, index
        self.label, self.method, self.optimizer = entry.label, entry.method, entry.optimizer
        self.contender, self.plan = entry.contender, entry.contender.plan
        self.trial, self.history, self.seconds = trial, trial.history, seconds
        self.rate, self.verdict, self.updates = trial.rate, trial.verdict.value, trial.updates
        self.weights: Array = trial.history.weights[-1]

    def __repr__(self) -> str:
        return f"<{self.label} at rate {self.rate:g}: {self.verdict}>"

    @property
    def rate_limit(self) -> float | None:
        limit = self.contender.limit
        if limit is not None and self.contender.exact_limit is None and self.contender.beyond_limit(self.trial):
            return min(limit, self.rate)  # this run may lie in a band of failure that the scan stepped over
        return limit

    @property
    def _stopped_early(self) -> bool:
        planned = self.plan.epochs if self.method in ("sequential", "guess") else self.plan.updates
        return self.history.blew_up_at is None and self.updates < planned

    @lazy
    def message(self) -> str:
        stop = f" The tolerance stopped it at update {self.updates:,}." if self._stopped_early else ""
        return self._blame_on_decay() + self.contender.explain(self.trial) + stop

    def _blame_on_decay(self) -> str:
        """A slow run is tried again at a constant rate, where that is quick."""
        if self.trial.verdict is not Verdict.SLOW or self.plan.schedule == "constant":
            return ""
        if self.contender.effort() > QUICK_SECONDS:
            return f"The {self.plan.schedule} schedule is shrinking its steps. "
        steady = self._outcome(Remedy("", {"schedule": "constant", "rate": self.rate}))
        to_blame = steady is not None and steady.gap < 0.5 * self.trial.finding.gap
        return f"The {self.plan.schedule} schedule lowers its rate too soon. " * to_blame

    @lazy
    def remedies(self) -> tuple[Remedy, ...]:
        """Up to two clicks that each give this run a better verdict, tried first as far as that is quick.

        Failing that, the likeliest one that was too long to try, or that at least halves the gap.
        """
        verdict = self.trial.verdict
        wanted = 2 if verdict in (Verdict.NOISY, Verdict.OSCILLATING) else 1
        seconds = QUICK_SECONDS * (5 if verdict.failed else 1)
        proven: dict[str, Remedy] = {}
        likely: dict[str, Remedy] = {}
        for remedy in self._addressed():
            kind = next(iter(remedy.changes))
            if kind in proven or (proven and "epochs" in remedy.changes):
                continue
            if (effort := self._effort(remedy, self._index)) > seconds:
                likely.setdefault(kind, remedy)
            elif outcome := self._outcome(remedy):
                seconds -= effort
                if outcome.verdict.rank > verdict.rank:
                    if harmless := self._sparing_the_others(remedy):
                        proven[kind] = harmless
                    else:
                        likely.setdefault(kind, remedy)
                elif outcome.verdict is verdict and outcome.gap < 0.5 * self.trial.finding.gap:
                    likely.setdefault(kind, remedy)
            if len(proven) == wanted:
                break
        return tuple((proven or likely).values())[:wanted]

    def _sparing_the_others(self, remedy: Remedy) -> Remedy | None:
        """All runs share one schedule. Any that it would set back get their own rate; None if that is no cure."""
        race = self._race
        others = [index for index in range(len(race.entries)) if index != self._index]
        if "schedule" not in remedy.changes or sum(self._effort(remedy, index) for index in others) > QUICK_SECONDS / 2:
            return remedy

        def set_back(after: Race[Any, Any], among: list[int]) -> list[int]:
            return [at for at in among if after.run(at).trial.verdict.rank < race.run(at).trial.verdict.rank]

        after = race.changed(**remedy.changes)
        if not (worse := set_back(after, others)):
            return remedy
        rates = tuple("auto" if index in worse else rate for index, rate in enumerate(after.rate_choices))
        if set_back(after.changed(rate=rates), worse):
            return None
        names = race.entries[worse[0]].label if len(worse) == 1 else "others"
        return Remedy(f"{remedy.label}, retuning {names}", {**remedy.changes, "rate": rates})

    def _addressed(self) -> Iterator[Remedy]:
        """The suggestions, with a new rate going to this run alone, so that the others are no worse for it."""
        can_stop = bool(self.plan.step_tolerance or self.plan.cost_tolerance) and not self.trial.verdict.failed
        if self._stopped_early and self.trial.verdict is Verdict.SLOW:
            yield Remedy("Do not stop early", dict(_NO_STOPPING))
        for remedy in self.contender.suggestions(self.trial):
            changes = {**remedy.changes, **(_NO_STOPPING if can_stop else {})}
            if "rate" in changes and not changes.keys() & {"standardize", "l2"}:
                rates: list[object] = list(self._race.rate_choices)
                rates[self._index] = changes["rate"]
                changes["rate"] = tuple(rates)
            yield Remedy(remedy.label + ", with no early stop" * can_stop, changes)

    def _effort(self, remedy: Remedy, index: int) -> float:
        length = remedy.changes.get("epochs", remedy.changes.get("steps", self.plan.epochs))
        assert isinstance(length, int)
        tuned = self._race.rate_choices[index] == "best" and (index != self._index or "rate" not in remedy.changes)
        return self._race.entries[index].contender.effort(LANES if tuned else 1) * length / self.plan.epochs

    def _outcome(self, remedy: Remedy) -> Finding | None:
        try:
            finding: Finding = self._race.changed(**remedy.changes).run(self._index).trial.finding
        except InputError:
            return None
        return finding

    def to_dict(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "optimizer": self.optimizer,
            "rate": self.rate,
            "rate_limit": self.rate_limit,
            "updates": self.updates,
            "seconds": self.seconds,
            "verdict": self.verdict,
            "message": self.message,
            "remedies": [{"label": remedy.label, "changes": remedy.changes} for remedy in self.remedies],
        }

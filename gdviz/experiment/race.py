"""What a comparison on a table and an exploration of a formula share: several runs from one start."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

from gdviz import progress
from gdviz.analysis.contender import Contender
from gdviz.analysis.verdict import Trial, Verdict
from gdviz.engine.compiling import Array
from gdviz.engine.optimizers import OPTIMIZERS, Tuning
from gdviz.engine.plan import Plan
from gdviz.errors import InputError
from gdviz.lazy import lazy
from gdviz.notices import Notice, Remedy
from gdviz.settings import RateChoice, Settings
from gdviz.text import count

SettingsType = TypeVar("SettingsType", bound=Settings)
RunType = TypeVar("RunType", bound="Run")
_CHECKING_SECONDS = 0.15  # a remedy is tried before it is offered, if that takes less than this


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
        return self.contender.limit

    @lazy
    def message(self) -> str:
        early = self.history.blew_up_at is None and self.updates < self.plan.updates and self.method != "sequential"
        stop = f" It met the tolerance and stopped after {count(self.updates, 'update')}." if early else ""
        return self.contender.explain(self.trial) + stop

    @lazy
    def remedies(self) -> tuple[Remedy, ...]:
        """Up to two clicks that each give this run a better verdict."""
        found: dict[frozenset[str], Remedy] = {}
        for remedy in self._addressed():
            if (
                (key := frozenset(remedy.changes)) not in found
                and not (found and "epochs" in key)
                and self._helps(remedy)
            ):
                found[key] = remedy
                if len(found) == (2 if self.trial.verdict in (Verdict.NOISY, Verdict.OSCILLATING) else 1):
                    break
        return tuple(found.values())

    def _addressed(self) -> Iterator[Remedy]:
        """The suggestions, with a new rate going to this run alone, so that the others are no worse for it."""
        for remedy in self.contender.suggestions(self.trial):
            changes = dict(remedy.changes)
            if "rate" in changes and not changes.keys() & {"standardize", "l2"}:
                rates: list[object] = list(self._race.rate_choices)
                rates[self._index] = changes["rate"]
                changes["rate"] = tuple(rates)
            yield Remedy(remedy.label, changes)

    def _helps(self, remedy: Remedy) -> bool:
        try:
            race = self._race.changed(**remedy.changes)
            if race.entries[self._index].contender.effort() > _CHECKING_SECONDS:
                # Too long to try. What theory picks for a failed run is safe to offer untried; more epochs may not be.
                return self.contender.effort() > _CHECKING_SECONDS / 4
            return bool(race.run(self._index).trial.verdict.rank > self.trial.verdict.rank)
        except InputError:
            return False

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

"""A race: several methods on one problem, from one start, each at its own rate."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, Generic, Self, TypeVar

from gdviz import progress
from gdviz.engine.compiling import Array
from gdviz.engine.optimizers import OPTIMIZERS
from gdviz.engine.plan import Plan
from gdviz.errors import InputError
from gdviz.lazy import lazy
from gdviz.notices import Notice
from gdviz.problems.method import Method, Run
from gdviz.problems.problem import AnswerType, Problem
from gdviz.settings import RateChoice, Settings
from gdviz.text import count

SettingsType = TypeVar("SettingsType", bound=Settings)


def make_plan(
    settings: Settings, optimizer: str, start: Array, rows: int, batch_size: int, epochs: int, shuffle: bool
) -> Plan:
    return Plan(
        start=tuple(start.tolist()),
        rows=rows,
        batch_size=batch_size,
        epochs=epochs,
        optimizer=OPTIMIZERS[optimizer],
        tuning=settings.tuning_for(optimizer),
        schedule=settings.schedule,
        decay_to=settings.decay_to,
        shuffle=shuffle,
        seed=settings.seed,
        step_tolerance=settings.step_tolerance,
        cost_tolerance=settings.cost_tolerance,
    )


class Race(ABC, Generic[SettingsType, AnswerType]):
    """Nothing descends until a run is read."""

    settings: SettingsType
    problem: Problem[AnswerType]
    methods: tuple[Method[AnswerType], ...]
    notices: tuple[Notice, ...]

    @abstractmethod
    def changed(self, **changes: Any) -> Self:
        """The race under other settings, reusing whatever work still holds."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """The JSON's keys for the problem."""

    def describe_run(self, index: int) -> dict[str, Any]:
        """The JSON's keys for where a run ended."""
        return self.runs[index].answer.to_dict()

    @property
    def rate_choices(self) -> tuple[RateChoice, ...]:
        rate, runs = self.settings.rate, len(self.methods)
        if isinstance(rate, tuple) and len(rate) != runs:
            raise InputError(f"rate has {len(rate)} values, for {count(runs, 'run')}. Give one, or one each.", "rate")
        return rate if isinstance(rate, tuple) else (rate,) * runs

    def run(self, index: int) -> Run[AnswerType]:
        method, rate = self.methods[index], self.rate_choices[index]
        return method.run(getattr(method, f"{rate}_rate") if isinstance(rate, str) else rate)

    @lazy
    def runs(self) -> tuple[Run[AnswerType], ...]:
        places = range(len(self.methods))
        heavy = sum(method.effort() for method in self.methods) > 0.005
        return tuple(progress.side_by_side(self.run, places) if heavy else map(self.run, places))


def reusing(
    earlier: Race[Any, AnswerType] | None, methods: Iterable[Method[AnswerType]]
) -> tuple[Method[AnswerType], ...]:
    """These methods, but the earlier race's own where they are the same, since those know their limits already."""
    known = {(method.problem, method.plan, method.label): method for method in earlier.methods} if earlier else {}
    return tuple(known.get((method.problem, method.plan, method.label), method) for method in methods)

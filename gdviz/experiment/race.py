"""A race: several methods on one problem, from one start, each at its own rate. Or one method, at several."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, Generic, Self, TypeVar

from gdviz import limits, progress
from gdviz.engine import uncompiled
from gdviz.engine.batch_optimizers import ALL_OPTIMIZERS
from gdviz.engine.compiling import Array
from gdviz.engine.descent import LANES
from gdviz.engine.optimizers import Optimizer
from gdviz.engine.own_rule import own_rule
from gdviz.engine.plan import Plan
from gdviz.errors import InputError
from gdviz.lazy import lazy
from gdviz.notices import Notice, Remedy
from gdviz.problems.method import Method, Run
from gdviz.problems.problem import AnswerType, Problem
from gdviz.settings import RateChoice, Settings
from gdviz.settings.kinds import Rate
from gdviz.text import count

SettingsType = TypeVar("SettingsType", bound=Settings)
Value = TypeVar("Value")


def optimizers_for(settings: Settings, parameters: int) -> list[Optimizer]:
    found: list[Optimizer] = []
    for choice in settings.optimizer:
        taken = [optimizer.label for optimizer in found]
        found.append(own_rule(choice, parameters, taken) if callable(choice) else ALL_OPTIMIZERS[choice])
    return found


def make_plan(
    problem: Problem[Any],
    settings: Settings,
    optimizer: Optimizer,
    start: Array,
    rows: int,
    batch_size: int,
    epochs: int,
    shuffle: bool,
) -> Plan:
    plan = Plan(
        start=tuple(start.tolist()),
        rows=rows,
        batch_size=batch_size,
        epochs=epochs,
        optimizer=optimizer,
        tuning=settings.tuning_for(optimizer),
        schedule=settings.schedule,
        decay_to=settings.decay_to,
        shuffle=shuffle,
        seed=settings.seed,
        step_tolerance=settings.step_tolerance,
        cost_tolerance=settings.cost_tolerance,
        ground=problem if optimizer.batch_only else None,
    )
    if not optimizer.compiled and plan.updates > limits.UNCOMPILED_UPDATES:
        raise InputError(
            f"{optimizer.label} would make {plan.updates:,} updates, and its limit in one run is"
            f" {limits.UNCOMPILED_UPDATES:,}. Use fewer {problem.length}{', or larger batches' * plan.stochastic}.",
            problem.length,
        )
    return plan


class Race(ABC, Generic[SettingsType, AnswerType]):
    """Nothing descends until a run is read."""

    settings: SettingsType
    problem: Problem[AnswerType]
    methods: tuple[Method[AnswerType], ...]  # one for each run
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

    def reshapings(self, index: int) -> Iterator[Remedy]:
        """Changes to the data that might cure this run at the rate that it has, the slightest first."""
        return iter(())

    def _line_up(self, methods: Iterable[Method[AnswerType]], earlier: "Race[Any, AnswerType] | None") -> None:
        """Enter these methods, or the earlier race's own where they are the same, since those know their limits."""
        known = {(method.problem, method.plan, method.label): method for method in earlier.methods} if earlier else {}
        self.methods = tuple(known.get((method.problem, method.plan, method.label), method) for method in methods)
        if not isinstance(rates := self.settings.rate, tuple):
            return
        if len(self.methods) > 1:
            self.settings = self.settings.changed(rate=rates[0]) if len(set(rates)) == 1 else self.settings
        elif len(rates) <= limits.RATES_ON_ONE_PLOT:
            self.methods *= len(rates)
        else:
            raise InputError(
                f"rate has {len(rates):,} values, and one plot holds at most {limits.RATES_ON_ONE_PLOT}.", "rate"
            )

    def check(self) -> None:
        """Refuse a race that cannot be run: it needs a rate for each run, and no more work than is allowed."""
        length, choices = self.problem.length, self.rate_choices
        seconds = sum(method.effort() for method in self.methods)
        limits.check_work("RACE_SECONDS", seconds, "These runs", f"Use fewer {length}, or fewer runs.", length)
        if "best" in choices:
            seconds = sum(method.effort(LANES) for method in self.distinct_methods)
            limits.check_work("JOB_SECONDS", seconds, "Finding the best rates", f"Use fewer {length}.", "rate")

    @property
    def distinct_methods(self) -> tuple[Method[AnswerType], ...]:
        return tuple(dict.fromkeys(self.methods))

    @property
    def by_rate(self) -> bool:
        """Whether the runs are one method at several rates."""
        return len(self.distinct_methods) < len(self.methods)

    @property
    def has_uncompiled_runs(self) -> bool:
        return any(uncompiled.takes(self.problem.objective, method.plan) for method in self.methods)

    @property
    def rate_choices(self) -> tuple[RateChoice, ...]:
        rate, runs = self.settings.rate, len(self.methods)
        if isinstance(rate, tuple) and len(rate) != runs:
            raise InputError(
                f"rate has {len(rate)} values, for {count(runs, 'run')}. Give one, or one each."
                " For a run at each rate, choose one method and one optimizer.",
                "rate",
            )
        return rate if isinstance(rate, tuple) else (rate,) * runs

    def run(self, index: int) -> Run[AnswerType]:
        method, choices = self.methods[index], self.rate_choices
        run = method.run(method.rate_for(choices[index]))
        if not self.by_rate:
            return run
        # Tables and legends tell runs apart by their labels, so a rate that is given twice is numbered.
        repeats = choices[:index].count(choices[index])
        return replace(run, own_label=f"Rate {Rate().write(choices[index])}" + f" ({repeats + 1})" * bool(repeats))

    def for_each_run(self, work: Callable[[int], Value]) -> list[Value]:
        """Side by side, unless that would work out a shared limit twice, or call a user's code from threads."""
        places = range(len(self.methods))
        in_turn = self.by_rate or self.has_uncompiled_runs
        return list(map(work, places)) if in_turn else progress.side_by_side(work, places)

    def for_each_run_if_heavy(self, work: Callable[[int], Value]) -> list[Value]:
        """For work that takes about as long as a run, which on a small problem is less than threads would cost."""
        heavy = sum(method.effort() for method in self.methods) > 0.005
        return self.for_each_run(work) if heavy else list(map(work, range(len(self.methods))))

    @lazy
    def runs(self) -> tuple[Run[AnswerType], ...]:
        self.check()
        return tuple(self.for_each_run_if_heavy(self.run))

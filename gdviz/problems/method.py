"""A method is one way of descending one problem. A run is a method at one rate, finished and judged."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import tee
from typing import Any, Generic, TypeVar

import numpy as np

from gdviz.engine import uncompiled
from gdviz.engine.compiling import Array
from gdviz.engine.descent import LANES, effort, prepare
from gdviz.engine.history import History
from gdviz.engine.plan import Plan
from gdviz.lazy import lazy
from gdviz.limits import LOWEST_RATE, RATES_ON_ONE_PLOT
from gdviz.problems.facts import Arrival, Fact, Forecast
from gdviz.problems.problem import AnswerType, Problem
from gdviz.problems.verdict import Judgement, Verdict
from gdviz.text import rounded

FactType = TypeVar("FactType", bound=Fact)
QUICK_SECONDS = 0.02  # runs that take this long in all can be made on every update of the page
SWEEP_SECONDS = 1.0  # a limit takes some four passes, and must come within a few seconds
_RATES_ONE_BY_ONE = 24  # on the plain loop, three passes of these find a limit as closely as two of all the lanes
_IN_WORDS = {Verdict.NOISY: "noisy but usable"}


@dataclass(frozen=True, eq=False)
class Method(Generic[AnswerType]):
    problem: Problem[AnswerType]
    plan: Plan
    name: str = ""  # as in the JSON: "batch", "minibatch", "sgd", or on a function "descent" and its foils
    label: str = ""
    has_rate: bool = True  # random guessing has none
    # Not whole runs, which refer back to their method: a cycle would keep a large table in memory.
    _recent: dict[float, tuple[History, Judgement, float]] = field(default_factory=dict, init=False, repr=False)

    def changed(self, **changes: Any) -> Method[AnswerType]:
        """The same method with some fields of its plan changed."""
        return replace(self, plan=replace(self.plan, **changes))

    def run(self, rate: float) -> Run[AnswerType]:
        """One run, with the seconds that its descent took. The last few are remembered."""
        if (found := self._recent.get(rate)) is None:
            prepare(self.problem.objective, self.plan)
            # Runs share the processor, so count this thread's time; its clock is too coarse for short runs on Windows.
            wall, own = time.perf_counter(), time.thread_time()
            history = next(self.problem.histories(self, [rate]))
            seconds = time.thread_time() - own or time.perf_counter() - wall
            found = self._recent[rate] = history, next(self._judge([rate], iter([history]))), seconds
            for oldest in list(self._recent)[: -RATES_ON_ONE_PLOT - 2]:
                self._recent.pop(oldest, None)
        return Run(self, rate, *found)

    def sweep(self, rates: Sequence[float]) -> Iterator[Run[AnswerType]]:
        """A real run at each rate, many in each pass over the rows."""
        histories, judged = tee(self.problem.histories(self, rates))
        for rate, history, judgement in zip(rates, histories, self._judge(rates, judged), strict=True):
            yield Run(self, rate, history, judgement)

    def _judge(self, rates: Sequence[float], histories: Iterator[History]) -> Iterator[Judgement]:
        """The problem's verdicts, but for what is known of the optimizer whatever its path looks like."""
        optimizer = self.plan.optimizer
        for judgement in self.problem.judge(self, rates, histories):
            is_unsteady = judgement.verdict.failed or judgement.verdict is Verdict.NOISY
            if optimizer.never_climbs and is_unsteady:  # it may zigzag, but each step lowers the cost
                yield Judgement(Verdict.SLOW, judgement.gap)
            elif optimizer.climbs and (is_unsteady or judgement.verdict is Verdict.SLOW):
                yield Judgement(Verdict.DIVERGING, judgement.gap)
            else:
                yield judgement

    def effort(self, rates: int = 1) -> float:
        """Roughly the seconds that so many runs take. It is counted, not timed, so that answers are repeatable."""
        return effort(self.problem.objective, self.plan, rates) + rates * self.problem.judging_effort(self.plan)

    @property
    def sweepable(self) -> bool:
        return self.effort(LANES) <= SWEEP_SECONDS

    @lazy
    def derived_rate(self) -> float:
        """The rate that theory expects to work, in two digits, and within the range that a setting can hold."""
        if rate := self.plan.optimizer.textbook_rate:
            return rate
        like, factor = self.plan.optimizer.guide(self.plan.updates, self.plan.tuning)
        rate = np.nan_to_num(
            factor * self.problem.derived_rate(replace(self.plan, optimizer=like, ground=None)), nan=1.0
        )
        return rounded(float(np.clip(rate, 1e-180, 1e180)))

    @lazy
    def auto_rate(self) -> float:
        """The derived rate, lowered in the rare case that the run fails at it."""
        rate = self.derived_rate
        for attempt in range(1, 15):
            if self.plan.optimizer.climbs or not self.run(rate).verdict.failed:
                break
            rate = max(rounded(rate / 3**attempt), LOWEST_RATE)
        return rate

    @lazy
    def bold_rate(self) -> float:
        """A rate that shows the method's character, lowered towards `auto` until the run ends usable."""
        rate = self.problem.bold_rate(self.plan)
        if rate:  # batch is no faster than `auto`, and a noisy method no quieter
            rate = (max if self.plan.stochastic else min)(rate, self.derived_rate)
        while rate:
            if self.run(rounded(rate)).verdict.usable:
                return rounded(rate)
            rate = rate / 3 if rate > 3 * self.derived_rate else None
        return self.auto_rate

    @lazy
    def best_rate(self) -> float:
        """The rate whose last few epochs lie lowest, of a sweep round `auto`. It never ends worse than `auto`."""
        auto = self.run(self.auto_rate)
        top = max(min(300 * auto.rate, 0.99 * (self.exact_limit or np.inf)), auto.rate)
        runs = [auto, *self.sweep([rounded(rate, 3) for rate in np.geomspace(auto.rate / 30, top, LANES)])]
        runs.sort(key=lambda run: (run.verdict is not Verdict.CONVERGED, run.judgement.gap))
        return next(
            run.rate for run in runs if run is auto or (run.verdict.rank >= auto.verdict.rank and run.cost <= auto.cost)
        )

    def rate_for(self, choice: float | str) -> float:
        """The number that a value of the `rate` setting stands for."""
        if choice == "auto" and self.plan.optimizer.textbook_rate:
            return self.plan.optimizer.textbook_rate
        return float(getattr(self, f"{choice}_rate")) if isinstance(choice, str) else choice

    @lazy
    def exact_limit(self) -> float | None:
        return self.problem.exact_limit(self.plan) if self.has_rate else None

    @lazy
    def limit(self) -> float | None:
        """The lowest rate above `auto` that diverges or, where nothing can blow up, that oscillates."""
        if self.exact_limit is not None or not self.problem.can_explode(self.plan):
            return self.exact_limit or self.usable_limit
        return self._first_rate_that(lambda verdict: verdict is Verdict.DIVERGING)

    @lazy
    def usable_limit(self) -> float | None:
        """The lowest rate above `auto` that fails in either way."""
        found = self._first_rate_that(lambda verdict: verdict.failed)
        if found is None or not (self.exact_limit or self.problem.can_explode(self.plan)):
            return found
        return min(found, self.limit or found)

    @lazy
    def _scans(self) -> dict[tuple[float, float], list[Judgement]]:
        return {}

    def _scan(self, rates: list[float]) -> Iterable[Judgement]:
        """Runs are judged only as far as they are read, unless both limits are measured and so both will read them."""
        judged = (run.judgement for run in self.sweep(rates))
        if self.exact_limit is not None or not self.problem.can_explode(self.plan):
            return judged
        if (span := (rates[0], rates[-1])) not in self._scans:
            self._scans[span] = list(judged)
        return self._scans[span]

    def _first_rate_that(self, fails: Callable[[Verdict], bool]) -> float | None:
        """The scan goes upwards, because SGD can be stable again above a failing rate."""
        one_by_one = uncompiled.takes(self.problem.objective, self.plan)

        def first(low: float, high: float) -> tuple[float, float] | None:
            """The first failing rate, and the one two places before it."""
            rates = np.geomspace(low, high, _RATES_ONE_BY_ONE if one_by_one else LANES).tolist()
            at = self.problem.onset(self.plan, self._scan(rates), fails)
            return None if at is None else (rates[max(at - 2, 0)], rates[at])

        if not (self.has_rate and self.sweepable) or self.plan.optimizer.never_climbs or self.plan.optimizer.climbs:
            return None
        low = self.auto_rate
        found = first(low, 1e4 * low) or first(1e4 * low, 1e8 * low)
        for _ in range(2 if one_by_one else 1):
            found = found and (first(*found) or found)
        return found and found[1]


@dataclass(frozen=True, eq=False)
class Run(Generic[AnswerType]):
    """Whatever needs further runs, such as a limit or a forecast, is worked out when first read."""

    method: Method[AnswerType]
    rate: float
    history: History
    judgement: Judgement
    seconds: float = 0.0  # not measured in a sweep
    own_label: str = ""  # where its method has several runs in one race

    def __repr__(self) -> str:
        return f"<{self.label} at rate {self.rate:g}: {self.verdict}>"

    @property
    def label(self) -> str:
        return self.own_label or self.method.label

    @property
    def problem(self) -> Problem[AnswerType]:
        return self.method.problem

    @property
    def plan(self) -> Plan:
        return self.method.plan

    @property
    def verdict(self) -> Verdict:
        return self.judgement.verdict

    @property
    def updates(self) -> int:
        return int(self.history.updates[-1])

    @property
    def weights(self) -> Array:
        return np.asarray(self.history.weights[-1])

    @property
    def stopped_early(self) -> bool:
        return self.history.blew_up_at is None and self.updates < self.problem.planned(self.plan)

    @lazy
    def cost(self) -> float:
        return float(self.problem.exact_cost(self.weights[None])[0])

    @lazy
    def blew_up(self) -> bool:
        """Whether it has diverged so far that where it ended means nothing."""
        if self.verdict is not Verdict.DIVERGING:
            return False
        start = float(self.problem.exact_cost(self.history.weights[:1])[0])
        absurd = 100 * max(abs(start), self.problem.ordinary_cost)
        return self.history.blew_up_at is not None or not abs(self.cost) <= absurd

    @lazy
    def answer(self) -> AnswerType:
        return self.problem.answer(self)

    @property
    def rate_limit(self) -> float | None:
        """The method's limit, or this run's own rate if that lies in a band of failure which the scan stepped over."""
        limit = self.method.limit
        beyond = self.verdict is Verdict.DIVERGING if self.problem.can_explode(self.plan) else self.verdict.failed
        return min(limit, self.rate) if limit and beyond and self.method.exact_limit is None else limit

    @property
    def usable_limit(self) -> float | None:
        """The same for the rate at which the method stops being usable, which may be lower."""
        limit = self.method.usable_limit
        return min(limit, self.rate) if limit and self.verdict.failed else limit

    @lazy
    def facts(self) -> tuple[Fact, ...]:
        return tuple(self.problem.facts(self, QUICK_SECONDS))

    @lazy
    def brief_facts(self) -> tuple[Fact, ...]:
        """Those that need no further run: the dial has hundreds of runs to describe."""
        return tuple(self.problem.facts(self, 0.0))

    def fact(self, kind: type[FactType]) -> FactType | None:
        return next((fact for fact in self.facts if isinstance(fact, kind)), None)

    @property
    def message(self) -> str:
        return message_from(self.facts)

    @property
    def headline(self) -> str:
        return headline_from(self.verdict, self.facts)

    @property
    def converged_at(self) -> int | None:
        return arrival.update if (arrival := self.fact(Arrival)) else None

    @property
    def epochs_to_go(self) -> int | None:
        return forecast.more if (forecast := self.fact(Forecast)) else None


def message_from(facts: Sequence[Fact]) -> str:
    return " ".join(filter(None, (fact.sentence for fact in facts)))


def headline_from(verdict: Verdict, facts: Sequence[Fact]) -> str:
    """A card's one line, such as "diverging, limit 1.06" or "converged, R² 0.86"."""
    return ", ".join([_IN_WORDS.get(verdict, verdict.replace("-", " ")), *(fact.tag for fact in facts if fact.tag)])

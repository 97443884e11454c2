"""One way of descending one problem, at any rate: its runs, its limit, and the rates `auto` and `best`."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.engine.descent import LANES, descend, lanes_for, prepare
from gdviz.engine.history import History
from gdviz.engine.models import Typed
from gdviz.engine.plan import Objective, Plan
from gdviz.lazy import lazy
from gdviz.limits import LOWEST_RATE
from gdviz.notices import Remedy
from gdviz.problems.verdict import Trial, Verdict
from gdviz.text import rounded

QUICK_SECONDS = 0.02  # runs that take this long in all can be made on every update of the page
SWEEP_SECONDS = 1.0  # a limit takes some four passes, and must come within a few seconds


class Contender(ABC):
    def __init__(self, objective: Objective, plan: Plan) -> None:
        self.objective, self.plan = objective, plan
        self._recent: dict[float, tuple[Trial, float]] = {}

    @abstractmethod
    def cost(self, weights: Array) -> Array:
        """The cost at each row of `weights`."""

    @abstractmethod
    def judged(self, rates: Sequence[float], histories: Iterator[History]) -> Iterator[Trial]: ...

    @property
    @abstractmethod
    def derived_rate(self) -> float:
        """A rate that theory expects to work."""

    @property
    @abstractmethod
    def exact_limit(self) -> float | None:
        """The limit, where theory gives it."""

    @property
    @abstractmethod
    def safe_rate(self) -> float:
        """A rate surely below the limit, from which to scan upwards."""

    @abstractmethod
    def explain(self, trial: Trial) -> str:
        """What happened and why, in a sentence or two."""

    @abstractmethod
    def suggestions(self, trial: Trial) -> Iterator[Remedy]:
        """Changes that might help, likeliest first. A `rate` among them is meant for this run alone."""

    def beyond_limit(self, trial: Trial) -> bool:
        return trial.verdict.failed

    def histories(self, rates: Sequence[float]) -> Iterator[History]:
        return descend(self.objective, self.plan, rates, self.cost)

    def trials(self, rates: Sequence[float]) -> Iterator[Trial]:
        """A real run at each rate, many in each pass over the rows."""
        return self.judged(rates, self.histories(rates))

    def timed(self, rate: float) -> tuple[Trial, float]:
        """One run, and the seconds that its descent took. The last few are remembered."""
        if (found := self._recent.get(rate)) is None:
            prepare(self.objective, self.plan)
            # Runs share the processor, so count this thread's time; its clock is too coarse for short runs on Windows.
            wall, own = time.perf_counter(), time.thread_time()
            history = next(self.histories([rate]))
            seconds = time.thread_time() - own or time.perf_counter() - wall
            found = next(self.judged([rate], iter([history]))), seconds
            self._recent = dict([*list(self._recent.items())[-3:], (rate, found)])
        return found

    def effort(self, rates: int = 1) -> float:
        """Roughly the seconds that so many runs take. It is counted, not timed, so that answers are repeatable."""
        model, plan = self.objective.model, self.plan
        stops = plan.step_tolerance or plan.cost_tolerance
        lanes = 1 if stops else lanes_for(model, rates)
        curved = model.hidden + (self.objective.cost.log_odds)
        if isinstance(model, Typed):
            curved = sum(len(tape.code) for tape in (model.value, *model.gradient)) // 8
        share = 1.0 if lanes == 1 else 0.15
        in_lanes = lanes > 1 and not isinstance(model, Typed)
        per_row = (3 + model.parameters) * share + (1.5 if in_lanes else 5) * curved
        per_update = model.parameters * (1 if plan.optimizer.stability else 6) * share
        nanoseconds = plan.epochs * plan.rows * per_row + plan.updates * per_update
        return 1e-9 * nanoseconds * -(-rates // lanes) * lanes * (2 if stops else 1)

    @property
    def sweepable(self) -> bool:
        return self.effort(LANES) <= SWEEP_SECONDS

    @property
    def untried_rate(self) -> float:
        """The derived rate in two digits, and within the range that a setting can hold."""
        return rounded(float(np.clip(np.nan_to_num(self.derived_rate, nan=1.0), 1e-180, 1e180)))

    @lazy
    def auto_rate(self) -> float:
        """The derived rate, lowered in the rare case that the run fails at it."""
        rate = self.untried_rate
        for attempt in range(1, 15):
            if not self.timed(rate)[0].verdict.failed:
                break
            rate = max(rounded(rate / 3**attempt), LOWEST_RATE)
        return rate

    @lazy
    def best_rate(self) -> float:
        """The rate whose last few epochs lie lowest, of a sweep round `auto`. It never ends worse than `auto`."""
        auto = self.timed(self.auto_rate)[0]
        top = max(min(300 * auto.rate, 0.99 * (self.exact_limit or np.inf)), auto.rate)
        trials = [auto, *self.trials([rounded(rate, 3) for rate in np.geomspace(auto.rate / 30, top, LANES)])]
        ends = self.cost(np.array([trial.history.weights[-1] for trial in trials]))
        no_worse = [
            trial
            for trial, end in zip(trials, ends, strict=True)
            if trial is auto or (end <= ends[0] and trial.verdict.rank >= auto.verdict.rank)
        ]
        return min(no_worse, key=lambda trial: (trial.verdict is not Verdict.CONVERGED, trial.finding.gap)).rate

    @lazy
    def limit(self) -> float | None:
        """The lowest rate that fails. The scan goes upwards, because SGD can be stable again above a failing rate."""
        if self.exact_limit is not None or not self.sweepable:
            return self.exact_limit
        low = self.safe_rate
        for _ in range(2):
            rates = np.geomspace(low, 1e4 * low, LANES)
            if (first := self._first_failure(rates)) is not None:
                below = rates[max(first - 2, 0)] if first else low / 100
                finer = np.geomspace(below, rates[first], LANES)
                again = self._first_failure(finer)
                return float(rates[first] if again is None else finer[again])
            low = rates[-1]
        return None

    def _first_failure(self, rates: Array) -> int | None:
        return next((i for i, trial in enumerate(self.trials(rates.tolist())) if self.beyond_limit(trial)), None)

"""A method on a table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.engine.descent import iterates
from gdviz.engine.history import History, closing_windows
from gdviz.engine.plan import Plan
from gdviz.lazy import lazy
from gdviz.notices import Remedy
from gdviz.problems.contender import Contender
from gdviz.problems.table import advice, rates, remedies
from gdviz.problems.table.judge import judge
from gdviz.problems.table.problem import TableProblem
from gdviz.problems.verdict import Finding, Trial, Verdict


class FitContender(Contender):
    def __init__(self, problem: TableProblem, plan: Plan) -> None:
        super().__init__(problem.objective, plan)
        self.problem = problem
        # A squared cost under a rule that does not adapt is a linear system, which is either stable or explodes.
        self.can_explode = problem.surface.quadratic and plan.optimizer.stability is not None

    def cost(self, weights: Array) -> Array:
        return self.problem.cost(weights)

    @lazy
    def derived_rate(self) -> float:
        return rates.derived_rate(self.problem, self.plan)

    @lazy
    def exact_limit(self) -> float | None:
        known = self.can_explode and not self.plan.stochastic and self.plan.schedule == "constant"
        return rates.batch_limit(self.problem, self.plan) if known else None

    @lazy
    def _stable_below(self) -> float:
        return rates.stable_below(self.problem, self.plan)

    @property
    def safe_rate(self) -> float:
        return (self.can_explode and self._stable_below) or self.untried_rate / 10

    def beyond_limit(self, trial: Trial) -> bool:
        return trial.verdict is Verdict.DIVERGING if self.can_explode else trial.verdict.failed

    def explain(self, trial: Trial) -> str:
        return advice.explain(self.problem, self, trial)

    def suggestions(self, trial: Trial) -> Iterator[Remedy]:
        return remedies.suggestions(self.problem, self, trial)

    def judged(self, rates: Sequence[float], histories: Iterator[History]) -> Iterator[Trial]:
        trials = (Trial(rate, run, self._judge(rate, run)) for rate, run in zip(rates, histories, strict=True))
        return self._with_twins(list(trials)) if self.can_explode and self.exact_limit is None else trials

    def _judge(self, rate: float, history: History) -> Finding:
        if self.exact_limit is None:
            return judge(self.problem, self.plan, history)
        excess = rate / self.exact_limit - 1
        finding = judge(self.problem, self.plan, history, stable=True)
        if excess < -1e-12 or history.blew_up_at is not None:
            return finding
        return Finding(Verdict.DIVERGING if excess > 1e-12 else Verdict.OSCILLATING, finding.gap)

    def _with_twins(self, trials: list[Trial]) -> Iterator[Trial]:
        """Tell divergence from spikes: run again from another start on the same shuffles, and see if the two part."""
        doubtful = [trial for trial in trials if self._in_doubt(trial)]
        parted: set[Trial] = set()
        for end in {trial.updates for trial in doubtful}:
            parted.update(self._parting([trial for trial in doubtful if trial.updates == end], end))
        for trial in trials:
            yield replace(trial, finding=Finding(Verdict.DIVERGING, trial.finding.gap)) if trial in parted else trial

    def _in_doubt(self, trial: Trial) -> bool:
        """Whether theory leaves room for divergence. Where it gives no safe rate, only an unusable run is suspect."""
        if trial.verdict in (Verdict.DIVERGING, Verdict.CONVERGED):
            return False
        return trial.rate >= self._stable_below if self._stable_below else trial.finding.gap > self.problem.usable_gap

    def _parting(self, trials: list[Trial], end: int) -> Iterator[Trial]:
        assert self.problem.optimum
        start = np.array(self.plan.start)
        size = float(np.linalg.norm(start) + np.linalg.norm(self.problem.optimum.weights)) or 1.0
        nudge = size * self.problem.optimum.modes[1].sum(axis=1)  # an equal share along each direction of the bowl
        window = closing_windows(end, self.plan.batches)[0]
        marks = window[window % self.plan.batches == 0][-3:]  # at the ends of epochs, when every row has had its say
        twin = replace(self.plan, start=tuple(start + nudge))
        twins = iterates(self.objective, twin, [trial.rate for trial in trials], marks)
        for trial, weights in zip(trials, twins, strict=True):
            with np.errstate(all="ignore"):
                apart = np.linalg.norm(weights - trial.history.at(marks), axis=1) / np.linalg.norm(nudge)
                closer = np.log(apart).mean() < 1e-9
            # A run thrown this far has lost the digits that would show its twin.
            if not closer or np.abs(trial.history.weights[-1]).max() > 1e13 * size:
                yield trial

"""An optimizer on a typed function, and the two foils to set beside it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, product

import numpy as np

from gdviz import limits
from gdviz.engine.compiling import Array, Indices
from gdviz.engine.descent import as_history, in_range, iterates
from gdviz.engine.history import History, marks_for
from gdviz.engine.plan import Plan
from gdviz.lazy import lazy
from gdviz.notices import Remedy
from gdviz.problems.contender import QUICK_SECONDS, Contender
from gdviz.problems.function import judge as hill_judge
from gdviz.problems.function.problem import FunctionProblem
from gdviz.problems.table.advice import too_high, turning_point
from gdviz.problems.table.rates import first_step, gain
from gdviz.problems.table.remedies import use_rate
from gdviz.problems.verdict import Cause, Finding, Trial, Verdict
from gdviz.text import number, rounded

_STEPS_TO_TELL = 250


class HillContender(Contender):
    def __init__(self, problem: FunctionProblem, plan: Plan) -> None:
        super().__init__(problem.objective, plan)
        fixed_steps = plan.optimizer.name == "plain" and plan.schedule == "constant"
        self.problem, self._judge = problem, hill_judge.FunctionJudge(problem, np.array(plan.start), fixed_steps)

    def cost(self, weights: Array) -> Array:
        return self.problem.formula.value_at(weights)

    def histories(self, rates: Sequence[float]) -> Iterator[History]:
        for rate, history in zip(rates, super().histories(rates), strict=True):
            yield self._up_to_the_edge(history, rate)

    def _up_to_the_edge(self, history: History, rate: float) -> History:
        """A thinned history can skip the step that left the domain, which is the one to show."""
        if history.blew_up_at is None or history.blew_up_at - history.updates[-1] == 1:
            return history
        marks = np.arange(history.updates[-1] + 1, history.blew_up_at + 1)
        weights = next(iterates(self.objective, self.plan, [rate], marks))
        fine = int(np.argmin(in_range(weights)))
        last = slice(max(0, fine - 2), fine)
        return History(np.r_[history.updates, marks[last]], np.r_[history.weights, weights[last]], int(marks[fine]))

    @lazy
    def exact_limit(self) -> float | None:
        plan, curvature = self.plan, self.problem.bowl_curvature
        if curvature is None or not plan.optimizer.stability or plan.stochastic or plan.schedule != "constant":
            return None
        return plan.optimizer.stability(plan.tuning) / curvature

    @lazy
    def derived_rate(self) -> float:
        with np.errstate(all="ignore"):
            return float(self._derived_rate())

    def _derived_rate(self) -> float:
        problem, plan, start, bottom = self.problem, self.plan, np.array(self.plan.start), self._judge.bottom
        goal = start if bottom is None else bottom
        way = float(np.abs(goal - start).max())
        way = way if way > 1e-9 * problem.width.min() else float(problem.width.min()) / 4
        reach = plan.optimizer.reach(plan.epochs, plan.tuning)
        if not plan.optimizer.stability:
            return min(5 * way / reach, way / first_step(plan))
        # The path is unknown, so take the slopes and curvatures on the straight line to the bottom.
        line = start + np.linspace(0, 0.97, 12)[:, None] * (goal - start)
        slope = float(np.nan_to_num(np.linalg.norm(problem.formula.gradient_at(line), axis=1), posinf=0).max())
        curvature = float(np.abs(np.linalg.eigvalsh(np.nan_to_num(problem.curvature(line), posinf=0, neginf=0))).max())
        walk = float(np.linalg.norm(goal - start) or way) / (slope * reach) if slope else 0.1
        if bottom is None:
            return min(1.5 * walk, 1 / curvature if curvature else np.inf)
        if curvature * way <= 1e-3 * slope or self._judge.kinked:
            return 0.95 * walk  # it would bounce for ever, so let it stop just short, even when rounded up
        # In one variable half the limit lands at once, which shows nothing. A valley needs all the rate it can take.
        share = 0.15 if len(start) == 1 and gain(plan) == 1 else 0.4
        return share * plan.optimizer.stability(plan.tuning) / curvature / math.sqrt(gain(plan))

    @property
    def safe_rate(self) -> float:
        return self.auto_rate / 3

    def judged(self, rates: Sequence[float], histories: Iterator[History]) -> Iterator[Trial]:
        limit = self.exact_limit
        trials = [
            Trial(rate, history, self._judge.judge(history, rate / limit - 1 if limit else None))
            for rate, history in zip(rates, histories, strict=True)
        ]
        exploding = set() if limit else self._exploding(trials)
        for trial in trials:
            yield replace(trial, finding=Finding(Verdict.DIVERGING, trial.finding.gap)) if trial in exploding else trial

    def _exploding(self, trials: list[Trial]) -> set[Trial]:
        """The swinging runs that grow without bound. A short run cannot show that, so it is run on to see."""
        doubtful = [trial for trial in trials if trial.verdict is Verdict.OSCILLATING]
        histories: Iterator[History] = (trial.history for trial in doubtful)
        if self.plan.epochs < _STEPS_TO_TELL and self.plan.schedule == "constant":
            longer = type(self)(self.problem, replace(self.plan, epochs=_STEPS_TO_TELL))
            histories = longer.histories([trial.rate for trial in doubtful])
        with np.errstate(all="ignore"):
            pairs = zip(doubtful, histories, strict=True)
            return {trial for trial, history in pairs if hill_judge.running_away(self.problem, history)}

    @np.errstate(all="ignore")
    def explain(self, trial: Trial) -> str:
        problem, cause, end = self.problem, trial.finding.cause, trial.history.weights[-1]
        here, value = problem.place(end), number(float(self.cost(end)))
        if cause is Cause.DOMAIN:
            left = f"Step {trial.updates:,} lands on {here}, outside the domain: {problem.formula.domain_fault(end)}."
            if trial.verdict is Verdict.NO_MINIMUM:
                return f"It falls to the edge of its domain, with no minimum. {left}"
            return f"{too_high(self, trial)}. {left}"
        match trial.verdict:
            case Verdict.NO_MINIMUM if cause is Cause.THROWN:
                return f"Its steps carried it past the minimum, onto ground that falls without end. It is at {here}."
            case Verdict.NO_MINIMUM:
                return f"This way runs downhill without end, so there is nothing to reach. It has got to {here}."
            case Verdict.DIVERGING:
                turn = turning_point(self, trial, "f", "step")
                return f"{too_high(self, trial)}: {turn}. Each swing is wider than the last."
            case Verdict.OSCILLATING if cause is Cause.KINK:
                step = number(float(np.linalg.norm(np.diff(trial.history.weights[-2:], axis=0))), 2)
                return f"The bottom is a kink: the slope stays steep right up to it, so it bounces by {step} a step."
            case Verdict.OSCILLATING:
                return f"{too_high(self, trial)}. It swings from side to side without settling, and is now at {here}."
            case Verdict.SADDLE if cause is Cause.PLATEAU and trial.history.weights.std(axis=0).any():
                return f"A long step threw it onto level ground at {here}. This is no minimum: try a lower rate."
            case Verdict.SADDLE:
                return f"At rest at {here}, where the ground is level. This is no minimum: there is lower ground."
            case Verdict.LOCAL_MINIMUM:
                lowest = number(problem.landscape.lowest_value)
                return f"At rest in a pit at {here}, with f = {value}. Elsewhere in view f falls to {lowest}."
            case Verdict.SLOW if cause is Cause.THROWN:
                return f"A long step threw it out to {here}, and it is only creeping back. Try a lower rate."
            case Verdict.SLOW if cause is Cause.VALLEY:
                return f"Creeping along a narrow valley, at {here}. Its steep walls limit the rate."
            case Verdict.SLOW if cause is Cause.PLATEAU:
                return f"On a plateau at {here}: the ground is nearly level, so the steps are tiny."
            case Verdict.SLOW if cause is Cause.OVERSHOOT:
                return f"Each step overshoots to the far side, but the swings are shrinking. It is at {here}."
            case Verdict.SLOW:
                return f"Still on its way at rate {number(trial.rate)}: it has got to {here}, with f = {value}."
        overshoot = " Its steps overshoot the bottom, but by less each time." if cause is Cause.OVERSHOOT else ""
        where = "At the lowest point in view" if problem.in_view(end) else "At a minimum as low as any in view"
        return f"{where}: {here}, with f = {value}.{overshoot}"

    def suggestions(self, trial: Trial) -> Iterator[Remedy]:
        verdict, cause, problem = trial.verdict, trial.finding.cause, self.problem
        if verdict is Verdict.CONVERGED:
            return
        if verdict in (Verdict.LOCAL_MINIMUM, Verdict.SADDLE, Verdict.NO_MINIMUM):
            if cause in (Cause.THROWN, Cause.PLATEAU):
                yield use_rate(self.auto_rate)
            window = tuple(chain(*problem.window))  # the default view would follow the start, and might hold other pits
            for bottom in problem.landscape.minima[:1]:
                for share, rate in product((0.08, -0.08, 0.02), ({}, {"rate": "auto"})):
                    start = tuple(rounded(value, 3) for value in bottom + share * problem.width)
                    yield Remedy(
                        f"Start at {problem.place(np.array(start))}", {"start": start, "window": window, **rate}
                    )
            return
        decay = Remedy("Let the rate decay", {"schedule": "exponential", "decay_to": 1e-5})
        own = self.auto_rate if verdict.failed or self.effort() < QUICK_SECONDS else self.untried_rate
        higher = Remedy("Use a higher rate that decays", {**decay.changes, "rate": rounded(30 * own)})
        if cause is Cause.KINK or (verdict is Verdict.SLOW and self._judge.kinked):
            # This decay covers a twelfth of the ground that a constant rate does, so a low rate would stop short.
            yield from (decay, higher) if trial.rate > 20 * own else (higher, decay)
            if cause is Cause.KINK and self.plan.epochs >= 10:
                return  # a lower rate or more steps would only put off the bouncing
        if verdict.failed or not 0.8 < own / trial.rate < 1.25:
            yield use_rate(own)
        for times, choice in product((2, 10, 100, 1000), (trial.rate, "auto")):
            if (steps := max(self.plan.epochs, 10) * times) <= limits.FORMULA_STEPS:
                label = f"Run {steps:,} steps{' at rate auto' * (choice == 'auto')}"
                yield Remedy(label, {"steps": steps, "rate": choice})
        yield higher


class OneAtATime(HillContender):
    """The classic mistake: each variable moves in turn, and the next one's slope is taken at the new place."""

    def histories(self, rates: Sequence[float]) -> Iterator[History]:
        """Counted in whole steps, in each of which every variable has had its turn."""
        marks = marks_for(self.plan.epochs, 1)
        for weights in iterates(self.objective, self.plan, rates, marks * self.plan.batches):
            yield as_history(marks, weights)


class Guessing(HillContender):
    """Try one random point in view for each step, and keep the lowest so far. The rate plays no part."""

    @lazy
    def tries(self) -> tuple[Array, Indices]:
        """The start and then each guess, and after each of them the place of the best so far."""
        problem, steps = self.problem, self.plan.epochs
        guesses = np.random.default_rng(self.plan.seed).uniform(problem.low, problem.high, (steps, len(problem.low)))
        points = np.r_[[self.plan.start], guesses]
        values = np.nan_to_num(self.cost(points), nan=np.inf)
        records = np.where(values == np.minimum.accumulate(values), np.arange(steps + 1), 0)
        return points, np.maximum.accumulate(records)

    @lazy
    def _history(self) -> History:
        (points, best), marks = self.tries, marks_for(self.plan.epochs, 1)
        return History(marks, points[best[marks]])

    def histories(self, rates: Sequence[float]) -> Iterator[History]:
        return (self._history for _ in rates)

    @lazy
    def _finding(self) -> Finding:
        problem, end = self.problem, self._history.weights[-1:]
        found = any(hill_judge.arrived(problem, end, bottom) for bottom in problem.landscape.minima[:1])
        gap = max(float(self.cost(end[0])) - problem.landscape.lowest_value, 0.0)
        return Finding(Verdict.CONVERGED if found else Verdict.SLOW, gap)

    def judged(self, rates: Sequence[float], histories: Iterator[History]) -> Iterator[Trial]:
        return (Trial(rate, self._history, self._finding) for rate in rates)

    @lazy
    def limit(self) -> float | None:
        return None

    def explain(self, trial: Trial) -> str:
        best = self.problem.place(trial.history.weights[-1])
        return (
            f"The best of {self.plan.epochs:,} guesses is {best}, {number(trial.finding.gap)} above the lowest in view."
        )

    def suggestions(self, trial: Trial) -> Iterator[Remedy]:
        return iter(())

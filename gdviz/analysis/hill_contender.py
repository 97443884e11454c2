"""An optimizer on a typed function, and the two foils to set beside it."""

from collections.abc import Iterator, Sequence

import numpy as np

from gdviz import limits
from gdviz.analysis import hill_judge
from gdviz.analysis.advice import too_high, turning_point, use_rate
from gdviz.analysis.contender import Contender
from gdviz.analysis.hill import Hill
from gdviz.analysis.rates import gain
from gdviz.analysis.verdict import Cause, Finding, Trial, Verdict
from gdviz.engine.compiling import Array
from gdviz.engine.descent import as_history, in_range, iterates
from gdviz.engine.history import History, marks_for
from gdviz.engine.plan import Plan
from gdviz.lazy import lazy
from gdviz.notices import Remedy
from gdviz.text import number, rounded


class HillContender(Contender):
    def __init__(self, hill: Hill, plan: Plan) -> None:
        super().__init__(hill.objective, plan)
        self.hill = hill

    def cost(self, weights: Array) -> Array:
        return self.hill.formula.value_at(weights)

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
    def exact_limit(self) -> float | None:  # type: ignore[override]
        plan, curvature = self.plan, self.hill.bowl_curvature
        if curvature is None or not plan.optimizer.stability or plan.stochastic or plan.schedule != "constant":
            return None
        return plan.optimizer.stability(plan.tuning) / curvature

    @lazy
    def derived_rate(self) -> float:  # type: ignore[override]
        hill, plan, start = self.hill, self.plan, np.array(self.plan.start)
        bottom = hill.bottom_near(start)
        goal = start if bottom is None else bottom
        way = float(np.abs(goal - start).max()) or float(hill.width.min()) / 4
        reach = plan.optimizer.reach(plan.epochs, plan.tuning)
        if not plan.optimizer.stability:
            return min(3 * way / reach, way)
        # The path is unknown, so take the slopes and curvatures on the straight line to the bottom.
        line = start + np.linspace(0, 0.97, 12)[:, None] * (goal - start)
        slope = float(np.nan_to_num(np.linalg.norm(hill.formula.gradient_at(line), axis=1), posinf=0).max())
        curvature = float(np.abs(np.linalg.eigvalsh(np.nan_to_num(hill.curvature(line), posinf=0, neginf=0))).max())
        walk = 1.5 * way / (slope * reach) if slope else 0.1
        if bottom is None or curvature * way <= 1e-3 * slope:
            return walk
        round_bowl = len(start) == 1 and gain(plan) == 1
        return (0.15 if round_bowl else 0.4) * plan.optimizer.stability(plan.tuning) / curvature / gain(plan) ** 0.5

    @property
    def safe_rate(self) -> float:
        return self.auto_rate / 3

    def judged(self, rates: Sequence[float], histories: Iterator[History]) -> Iterator[Trial]:
        for rate, history in zip(rates, histories, strict=True):
            excess = rate / self.exact_limit - 1 if self.exact_limit else None
            yield Trial(rate, history, hill_judge.judge(self.hill, history, excess))

    def explain(self, trial: Trial) -> str:
        hill, cause, end = self.hill, trial.finding.cause, trial.history.weights[-1]
        here, value = hill.place(end), number(float(self.cost(end)))
        if cause is Cause.DOMAIN:
            left = f"Step {trial.updates:,} lands on {here}, outside the domain: {hill.formula.domain_fault(end)}."
            if trial.verdict is Verdict.NO_MINIMUM:
                return f"The function falls all the way to the edge of its domain, with no minimum. {left}"
            return f"{too_high(self, trial)}. {left}"
        match trial.verdict:
            case Verdict.NO_MINIMUM:
                return f"This way runs downhill without end, so there is nothing to reach. It has got to {here}."
            case Verdict.DIVERGING:
                return f"{too_high(self, trial)}: {turning_point(self, trial)}. Each step lands higher than it left."
            case Verdict.OSCILLATING if cause is Cause.KINK:
                return "The bottom is a kink: the slope stays steep right up to it, so the steps never shrink."
            case Verdict.OSCILLATING:
                return f"{too_high(self, trial)}. It bounces from side to side, and gets no closer."
            case Verdict.SADDLE:
                return f"At rest at {here}, where the ground is level. This is no minimum: a nudge would send it lower."
            case Verdict.LOCAL_MINIMUM:
                lowest = number(hill.terrain.lowest_value)
                return f"At rest in a pit at {here}, with f = {value}. Elsewhere in view f falls to {lowest}."
            case Verdict.SLOW if cause is Cause.PLATEAU:
                return f"On a plateau at {here}: the ground is nearly level, so the steps are tiny."
            case Verdict.SLOW if cause is Cause.OVERSHOOT:
                return f"Each step overshoots to the far side, but the swings are shrinking. It is at {here}."
            case Verdict.SLOW:
                return f"Still on its way at rate {number(trial.rate)}: it has got to {here}, with f = {value}."
        overshoot = " Each step overshoots the bottom, but by less each time." if cause is Cause.OVERSHOOT else ""
        return f"At the lowest point in view: {here}, with f = {value}.{overshoot}"

    def suggestions(self, trial: Trial) -> Iterator[Remedy]:
        verdict, hill = trial.verdict, self.hill
        if verdict in (Verdict.CONVERGED, Verdict.NO_MINIMUM):
            return
        if verdict in (Verdict.LOCAL_MINIMUM, Verdict.SADDLE):
            for bottom in hill.terrain.minima[:1]:
                for share in (0.08, -0.08, 0.02):
                    start = tuple(rounded(value, 3) for value in bottom + share * hill.width)
                    yield Remedy(f"Start at {hill.place(np.array(start))}", {"start": start})
            return
        if trial.updates < self.plan.epochs and trial.history.blew_up_at is None:
            yield Remedy("Do not stop early", {"step_tolerance": 0.0, "cost_tolerance": 0.0})
        if trial.finding.cause is Cause.KINK:
            yield Remedy("Let the rate decay", {"schedule": "exponential", "decay_to": 1e-4})
        if not 0.8 < self.auto_rate / trial.rate < 1.25:
            yield use_rate(self.auto_rate)
        for times in (2, 10, 100, 1000):
            if (steps := self.plan.epochs * times) <= limits.FORMULA_STEPS:
                yield Remedy(f"Run {steps:,} steps", {"steps": steps, "rate": trial.rate})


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
    def _history(self) -> History:
        hill, steps = self.hill, self.plan.epochs
        guesses = np.random.default_rng(self.plan.seed).uniform(hill.low, hill.high, (steps, len(hill.low)))
        points = np.r_[[self.plan.start], guesses]
        values = np.nan_to_num(self.cost(points), nan=np.inf)
        record = np.where(values == np.minimum.accumulate(values), np.arange(steps + 1), 0)
        marks = marks_for(steps, 1)
        return History(marks, points[np.maximum.accumulate(record)[marks]])

    def histories(self, rates: Sequence[float]) -> Iterator[History]:
        return (self._history for _ in rates)

    @lazy
    def _finding(self) -> Finding:
        hill, end = self.hill, self._history.weights[-1:]
        found = any(hill_judge.arrived(hill, end, bottom) for bottom in hill.terrain.minima[:1])
        gap = max(float(self.cost(end[0])) - hill.terrain.lowest_value, 0.0)
        return Finding(Verdict.CONVERGED if found else Verdict.SLOW, gap)

    def judged(self, rates: Sequence[float], histories: Iterator[History]) -> Iterator[Trial]:
        return (Trial(rate, self._history, self._finding) for rate in rates)

    @lazy
    def limit(self) -> float | None:
        return None

    def explain(self, trial: Trial) -> str:
        best = self.hill.place(trial.history.weights[-1])
        return (
            f"The best of {self.plan.epochs:,} guesses is {best}, {number(trial.finding.gap)} above the lowest in view."
        )

    def suggestions(self, trial: Trial) -> Iterator[Remedy]:
        return iter(())

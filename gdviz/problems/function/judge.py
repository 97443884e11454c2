"""The verdicts on runs down a typed function."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.engine.history import History
from gdviz.lazy import lazy
from gdviz.problems.findings import overshoots, turns
from gdviz.problems.function.search import kind_of_point
from gdviz.problems.method import Method
from gdviz.problems.verdict import Cause, Judgement, Verdict

if TYPE_CHECKING:
    from gdviz.problems.function.problem import FunctionProblem

_STEPS_TO_TELL = 250
_NEAR = 1e-3  # of the view's width: closer than this, two points look the same


def _close_enough(problem: FunctionProblem, height: float) -> float:
    return max(1e-3 * abs(height), 1e-4 * problem.relief)


def arrived(problem: FunctionProblem, points: Array, bottom: Array) -> bool:
    """Whether all these points are at the bottom, both in height and in place."""
    height = float(problem.formula.value_at(bottom))
    low_enough = (problem.formula.value_at(points) - height).max() <= _close_enough(problem, height)
    return bool(low_enough and problem.distance(points, bottom).max() <= _NEAR)


def running_away(problem: FunctionProblem, history: History) -> bool:
    """Whether a run overflows uphill, or ends higher on each swing and by more each time, as a cycle never does."""
    values = problem.formula.value_at(history.weights)
    if history.blew_up_at is not None or not np.isfinite(values[-1]):
        return not _falls_to_the_end(values) and problem.formula.domain_fault(history.weights[-1]) is None
    last = values[-16:]
    gains = last[2:] - last[:-2]
    growing = len(gains) > 2 and (gains > 1e-12 * np.abs(last[2:])).all() and gains[-1] >= gains[-3]
    swinging = turns(np.diff(history.weights[-16:], axis=0)).any()
    return bool(growing and swinging and values[-1] > values[0])


def _falls_to_the_end(values: Array) -> bool:
    known = values[~np.isnan(values)]
    return bool(len(known) > 1 and known[-1] < known[0] and (known[-3:][1:] <= known[-3:][:-1]).all())


class FunctionJudge:
    """Judges runs from one start. Searches are slow, so they are made from the start, once, wherever that will do."""

    def __init__(self, problem: FunctionProblem, start: Array, fixed_steps: bool) -> None:
        """`fixed_steps` says that a step depends on the slope alone: no decay, and no optimizer with a memory."""
        self.problem, self.start, self.fixed_steps = problem, start, fixed_steps

    @lazy
    def bottom(self) -> Array | None:
        """The minimum downhill of the start."""
        return self.problem.bottom_near(self.start)

    @lazy
    def _saddle(self) -> Array | None:
        """A level point near the start that is no minimum."""
        problem = self.problem
        level = problem.level_point_near(self.start) if problem.steepness(self.start) else self.start
        return level if level is not None and kind_of_point(problem.formula, level, problem.width) == "saddle" else None

    @lazy
    def _floor(self) -> float:
        """The height of the lowest minimum known. Infinity where there is none."""
        heights = self.problem.landscape.minima_values[:1].tolist()
        return float(min([np.inf, *heights, *([] if self.bottom is None else [self._value(self.bottom)])]))

    def _value(self, point: Array) -> float:
        return float(self.problem.formula.value_at(point))

    def _endless(self, point: Array) -> bool:
        """Whether the way down from a point has no minimum at its end."""
        if self._floor == np.inf:
            return True
        if self.bottom is not None and self._value(point) >= self._floor and self.problem.in_view(point):
            return False
        if self.problem.falls_for_ever(point):
            return True
        doubtful = self.bottom is None or self._value(point) < self._floor
        return doubtful and self.problem.bottom_near(point) is None

    def _no_minimum(self) -> tuple[Verdict, Cause]:
        return Verdict.NO_MINIMUM, Cause.NONE if self.bottom is None else Cause.THROWN

    def _minimum_at(self, recent: Array) -> Array | None:
        """The minimum that these points have all arrived at."""
        problem, point = self.problem, recent[-1]
        if self._floor == np.inf or problem.distance(recent, point).max() > 2 * _NEAR:
            return None
        known = problem.pit_at(point)
        if known is None and self.bottom is not None and problem.distance(point, self.bottom) < 5 * _NEAR:
            known = self.bottom
        if known is not None:
            return known if arrived(problem, recent, known) else None
        # A minimum out of view, or a point on a trough or a flat floor.
        step = problem.newton_step(point)
        if step is None:
            lowest = self._value(point) <= self._floor + _close_enough(problem, self._floor) / 10
            return point if lowest and problem.steepness(point) == 0 else None
        curvatures = np.linalg.eigvalsh(problem.curvature(point[None])[0])
        bowl = curvatures[-1] > 0 and curvatures[0] > -1e-3 * curvatures[-1]
        if not (bowl and arrived(problem, recent, point + step)):
            return None
        if curvatures[0] * problem.width.min() ** 2 > problem.relief and problem.steepness(point + step) < 1e-2:
            return np.asarray(point + step)
        bottom = problem.bottom_near(point)
        return bottom if bottom is not None and arrived(problem, recent, bottom) else None

    def _cut_short(self, history: History, values: Array) -> tuple[Verdict, Cause]:
        """A run that overflowed, or stepped to where the function has no value or no slope."""
        problem, end = self.problem, history.weights[-1]
        if problem.formula.domain_fault(end) is not None:
            before = history.weights[max(0, len(values) - 2)]
            endless = self.bottom is None and self._endless(before)
            return Verdict.NO_MINIMUM if endless else Verdict.DIVERGING, Cause.DOMAIN
        if (pit := problem.pit_at(end)) is not None and np.isnan(problem.formula.gradient_at(end)).any():
            return self._at_minimum(pit, Cause.KINK)  # right on the tip of a cone
        unbounded = _falls_to_the_end(values) or (len(values) == 1 and self._floor == np.inf)
        return self._no_minimum() if unbounded else (Verdict.DIVERGING, Cause.NONE)

    def _at_minimum(self, bottom: Array, cause: Cause) -> tuple[Verdict, Cause]:
        height = self._value(bottom)
        lower = self.problem.landscape.lowest_value < height - max(1e-5 * self.problem.relief, 1e-12 * abs(height))
        return Verdict.LOCAL_MINIMUM if lower else Verdict.CONVERGED, cause

    def _heading_for_saddle(self, point: Array) -> bool:
        if self._saddle is None:
            return False
        way, downhill = self._saddle - point, -self.problem.formula.gradient_at(point)
        return bool(way @ downhill > (1 - 1e-12) * np.linalg.norm(way) * np.linalg.norm(downhill))

    def _whole_run(self, history: History, values: Array, excess: float | None) -> tuple[Verdict, Cause]:
        problem, end, point = self.problem, int(history.updates[-1]), history.weights[-1]
        recent = history.weights[-max(1, min(3, end // 10)) :]
        overshoot = Cause.OVERSHOOT if overshoots(history) else Cause.NONE
        if excess is not None and excess > 1e-9 and np.ptp(history.weights, axis=0).any():
            return Verdict.DIVERGING, Cause.NONE
        if (bottom := self._minimum_at(recent)) is not None:
            return self._at_minimum(bottom, overshoot)
        if excess is not None and excess >= -1e-9:
            return Verdict.OSCILLATING, Cause.NONE
        if self._stepped_over_kink(history.weights[-4:]):
            return Verdict.OSCILLATING, Cause.KINK

        second_half = np.flatnonzero(history.updates >= min(end // 2, end - 2))
        steps = np.diff(history.weights[second_half], axis=0)
        falling = bool((np.diff(values[second_half]) <= 1e-14 * np.abs(values[-1])).all())
        # On a straight way down the distance covered equals the distance gained. Swings cover more.
        swinging = np.linalg.norm(steps, axis=1).sum() > 1.5 * np.linalg.norm(steps.sum(axis=0))
        if self._saddle is not None and problem.distance(recent, self._saddle).max() <= _NEAR:
            leaving = problem.distance(point, self._saddle) > problem.distance(history.weights[-2], self._saddle)
            if not leaving or problem.distance(point, self._saddle) < _NEAR / 100:
                return Verdict.SADDLE, Cause.NONE
        lowest_yet = values[-1] <= values[second_half].min() and (values[-1] < values[0] or not swinging)
        if lowest_yet and self._heading_for_saddle(point):
            return Verdict.SLOW, overshoot
        if (lowest_yet and self._endless(point)) or (self._floor == np.inf and not swinging):
            return self._no_minimum()

        steepness = problem.steepness(point)
        if not swinging and (steepness == 0 or self._balanced(recent, steepness)):
            return Verdict.SADDLE, Cause.NONE if steepness else Cause.PLATEAU
        last_peak = values[history.updates > 3 * end // 4].max()
        if last_peak > values[0] + _close_enough(problem, values[0]) and (swinging or not falling):
            return Verdict.OSCILLATING, Cause.KINK if self.kinked else Cause.NONE
        reversals = (steps[1:] * steps[:-1] < 0).sum(axis=0).max(initial=0)
        if excess is not None or not swinging or reversals < 3 or self._dying_down(history, values, falling):
            return Verdict.SLOW, self._cause_of_delay(point, steepness) or overshoot
        return Verdict.OSCILLATING, Cause.KINK if self.kinked else Cause.NONE

    def _stepped_over_kink(self, points: Array) -> bool:
        """Whether one of these steps went across a kink at the bottom, after which it can only bounce."""
        if (
            not (self.fixed_steps and self.kinked)
            or self.bottom is None
            or arrived(self.problem, points[-2:], self.bottom)
        ):
            return False
        away, steps = np.linalg.norm(points - self.bottom, axis=1), np.linalg.norm(np.diff(points, axis=0), axis=1)
        across = turns(points - self.bottom) & (away[:-1] + away[1:] < 1.01 * steps)
        return bool(across.any() and self.problem.steepness(points[-1]) > 0)

    def _cause_of_delay(self, point: Array, steepness: float) -> Cause | None:
        problem, level = self.problem, steepness < 0.05
        worse_off = self._value(point) > self._value(self.start) or (level and not problem.in_view(point))
        if worse_off and problem.distance(point, self.start) > 0.1:
            return Cause.THROWN
        if problem.in_valley(point):
            return Cause.VALLEY
        return Cause.PLATEAU if level and (problem.distance(problem.landscape.minima, point) > 0.1).all() else None

    def _balanced(self, recent: Array, steepness: float) -> bool:
        """Whether a run rests on some other level point than the one near the start, and that is no minimum."""
        problem, point = self.problem, recent[-1]
        if steepness > 1e-3 or (step := problem.newton_step(point)) is None:
            return False
        resting = problem.distance(recent, point + step).max() < _NEAR / 10
        return bool(resting and kind_of_point(problem.formula, point, problem.width) == "saddle")

    def _dying_down(self, history: History, values: Array, falling: bool) -> bool:
        """Whether the swings' peaks are lower in each quarter of the run. Chance alone rarely does that."""
        end = history.updates[-1]
        minima, heights = self.problem.landscape.minima, self.problem.landscape.minima_values
        nearest = heights[self.problem.distance(minima, history.weights[-1]).argmin()] if len(minima) else self._floor
        floor = min(values[history.updates >= end // 4].min(), nearest)
        first, second, third = (values[history.updates >= quarter * end // 4].max() - floor for quarter in (1, 2, 3))
        # A swing that is closing in on a cycle falls too, but by a smaller share in each quarter.
        steadily = falling and 1 - third / second > 0.5 * (1 - second / first) > 1e-9
        return bool(steadily or (second < 0.85 * first and third < 0.85 * second))

    @lazy
    def kinked(self) -> bool:
        """Whether the minimum downhill of the start has no slope of its own."""
        kinks = self.problem.landscape.kinks
        return bool(self.bottom is not None and len(kinks) and self.problem.distance(kinks, self.bottom).min() < 0.02)

    @np.errstate(all="ignore")
    def judge(self, history: History, excess: float | None) -> Judgement:
        """`excess` is the share by which the rate lies above the exact limit, where there is one."""
        values = self.problem.formula.value_at(history.weights)
        if history.blew_up_at is not None or not np.isfinite(values[-1]):
            verdict, cause = self._cut_short(history, values)
            return Judgement(verdict, 0.0 if verdict is Verdict.CONVERGED else np.inf, cause)
        verdict, cause = self._whole_run(history, values, excess)
        return Judgement(verdict, max(float(values[-3:].mean()) - self.problem.landscape.lowest_value, 0.0), cause)


def judgements(
    problem: FunctionProblem, method: Method[Any], rates: Sequence[float], histories: list[History]
) -> list[Judgement]:
    if not method.has_rate:
        return [_of_guessing(problem, history) for history in histories[:1]] * len(histories)
    judge, limit = problem.judge_of(method.plan), method.exact_limit
    found = [judge.judge(run, rate / limit - 1 if limit else None) for rate, run in zip(rates, histories, strict=True)]
    # A short run cannot show whether its swings grow without bound, so it is run on to see.
    swinging = [] if limit else [at for at, judgement in enumerate(found) if judgement.verdict is Verdict.OSCILLATING]
    longer: Iterator[History] = (histories[at] for at in swinging)
    if method.plan.epochs < _STEPS_TO_TELL and method.plan.schedule == "constant":
        longer = problem.histories(method.changed(epochs=_STEPS_TO_TELL), [rates[at] for at in swinging])
    with np.errstate(all="ignore"):
        for at, history in zip(swinging, longer, strict=True):
            if running_away(problem, history):
                found[at] = Judgement(Verdict.DIVERGING, found[at].gap)
    return found


def _of_guessing(problem: FunctionProblem, history: History) -> Judgement:
    end = history.weights[-1:]
    found = any(arrived(problem, end, bottom) for bottom in problem.landscape.minima[:1])
    gap = max(float(problem.cost(end[0])) - problem.landscape.lowest_value, 0.0)
    return Judgement(Verdict.CONVERGED if found else Verdict.SLOW, gap)

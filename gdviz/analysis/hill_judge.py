"""The verdict on one run down a typed function."""

import numpy as np

from gdviz.analysis.hill import Hill
from gdviz.analysis.judge import overshoots
from gdviz.analysis.terrain import kind_of_point
from gdviz.analysis.verdict import Cause, Finding, Verdict
from gdviz.engine.compiling import Array
from gdviz.engine.history import History, closing_windows


def _close_enough(hill: Hill, height: float) -> float:
    return max(1e-3 * abs(height), 1e-4 * hill.relief)


def arrived(hill: Hill, points: Array, bottom: Array) -> bool:
    """Whether all these points are at the bottom, both in height and in place."""
    height = float(hill.formula.value_at(bottom))
    low_enough = (hill.formula.value_at(points) - height).max() <= _close_enough(hill, height)
    return bool(low_enough and hill.distance(points, bottom).max() <= 1e-3)


def _cut_short(hill: Hill, history: History, values: Array) -> tuple[Verdict, Cause]:
    """A run that overflowed, or stepped to where the function has no value or no slope."""
    end = history.weights[-1]
    if hill.formula.domain_fault(end) is not None:
        endless = hill.bottom_near(history.weights[max(0, len(values) - 2)]) is None
        return Verdict.NO_MINIMUM if endless else Verdict.DIVERGING, Cause.DOMAIN
    if np.isnan(hill.formula.gradient_at(end)).any() and (bottom := hill.bottom_near(end)) is not None:
        return Verdict.CONVERGED if arrived(hill, end[None], bottom) else Verdict.DIVERGING, Cause.KINK
    known = values[~np.isnan(values)]
    falling = len(known) > 1 and known[-1] < known[0] and (known[-3:][1:] <= known[-3:][:-1]).all()
    return Verdict.NO_MINIMUM if falling else Verdict.DIVERGING, Cause.NONE


def _running_away(values: Array, at_start: float) -> bool:
    """Higher on each swing, and by more each time. A swing that settles into a cycle gains less and less."""
    if len(values) < 5:
        return bool(len(values) > 1 and (np.diff(values) > 1e-12 * np.abs(values[1:])).all())
    gains = values[2:] - values[:-2]
    return bool(values[-1] > at_start and (gains > 1e-12 * np.abs(values[2:])).all() and gains[-1] >= gains[-3])


def _whole_run(hill: Hill, history: History, values: Array, excess: float | None) -> tuple[Verdict, Cause]:
    end = int(history.updates[-1])
    late, earlier = (np.searchsorted(history.updates, marks) for marks in closing_windows(end, 1))
    point = history.weights[-1]
    recent = history.weights[-max(1, min(3, end // 10)) :]
    overshoot = Cause.OVERSHOOT if overshoots(history) else Cause.NONE
    tail = slice(-min(len(values), max(len(late), 5)), None)
    if excess is None and _running_away(values[tail], values[0]) and (end < 5 or not hill.in_view(point)):
        return Verdict.DIVERGING, Cause.NONE

    slope, first_slope = np.linalg.norm(hill.formula.gradient_at(np.array([point, history.weights[0]])), axis=1)
    bottom = hill.bottom_near(point)
    if bottom is not None and arrived(hill, recent, bottom):
        height = float(hill.formula.value_at(bottom))
        lower = hill.terrain.lowest_value < height - _close_enough(hill, height) / 10
        return Verdict.LOCAL_MINIMUM if lower else Verdict.CONVERGED, overshoot
    if excess is not None and excess >= -1e-9:
        return Verdict.DIVERGING if excess > 1e-9 else Verdict.OSCILLATING, Cause.NONE

    flat = slope * hill.width.min() < 1e-3 * hill.relief
    resting = flat and slope <= 1e-3 * first_slope and hill.distance(recent, point).max() < 1e-4
    if resting and kind_of_point(hill.formula, point, hill.width) == "saddle":
        return Verdict.SADDLE, Cause.NONE
    falling = bool((np.diff(values[tail]) <= 0).all())
    steps = np.diff(history.weights[tail], axis=0)
    turning = bool((np.einsum("ij,ij->i", steps[1:], steps[:-1]) < 0).any())
    if bottom is None and values[-1] <= values[earlier].min() and (values[-1] < values[0] or not turning):
        return Verdict.NO_MINIMUM, Cause.NONE
    floor = values.min() if bottom is None else min(values.min(), float(hill.formula.value_at(bottom)))
    dying_down = values[late].max() - floor < 0.9 * (values[earlier].max() - floor)
    if excess is not None or dying_down or not turning or (falling and values[-1] < values[tail][0]):
        plateau = slope * hill.width.min() < 0.05 * hill.relief and (
            bottom is None or hill.distance(point, bottom) > 0.1
        )
        return Verdict.SLOW, Cause.PLATEAU if plateau else overshoot
    kinks = hill.terrain.kinks
    at_kink = bottom is not None and len(kinks) and hill.distance(kinks, bottom).min() < 0.02
    return Verdict.OSCILLATING, Cause.KINK if at_kink else Cause.NONE


def judge(hill: Hill, history: History, excess: float | None) -> Finding:
    """`excess` is the share by which the rate lies above the exact limit, where there is one."""
    values = hill.formula.value_at(history.weights)
    with np.errstate(all="ignore"):
        if history.blew_up_at is not None or not np.isfinite(values[-1]):
            verdict, cause = _cut_short(hill, history, values)
            return Finding(verdict, 0.0 if verdict is Verdict.CONVERGED else np.inf, cause)
        verdict, cause = _whole_run(hill, history, values, excess)
        return Finding(verdict, max(float(values[-3:].mean()) - hill.terrain.lowest_value, 0.0), cause)

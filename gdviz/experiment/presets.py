"""The dial's presets. Each is run before it is used, and is refused with the reason if it cannot do what it says."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from gdviz import limits
from gdviz.engine.compiling import Array
from gdviz.engine.descent import LANES
from gdviz.errors import InputError
from gdviz.experiment.compare import Comparison
from gdviz.experiment.race import Race
from gdviz.limits import HIGHEST_RATE, LOWEST_RATE
from gdviz.problems.findings import turns
from gdviz.problems.method import SWEEP_SECONDS, Method, Run
from gdviz.problems.verdict import Verdict
from gdviz.settings import RateChoice
from gdviz.text import listed, rounded

_LONGER, _MOST_SECONDS = (2, 4, 10, 20), 3.0  # how many times the usual epochs to try, and the most for all their runs


@dataclass(frozen=True)
class Preset:
    """The settings that a preset changes, and a remark if they are more than the rate."""

    changes: dict[str, Any]
    remark: str = ""


def settable(rate: float, digits: int = 2) -> float:
    """Rounded, and within the range that the setting can hold."""
    return rounded(min(max(rate, LOWEST_RATE), HIGHEST_RATE), digits)


def rated(race: Race[Any, Any]) -> list[Method[Any]]:
    return [method for method in race.distinct_methods if method.has_rate]


def roughly_failing(method: Method[Any]) -> float:
    """About where trouble starts, without a sweep."""
    return method.problem.rough_limit(method.plan) or 30 * method.derived_rate


def _for_all(race: Race[Any, Any], rates: list[float], wanted: Callable[[Run[Any]], bool], otherwise: str) -> Preset:
    """The first of these rates at which every run is as wanted. `otherwise` has a place for the runs that are not."""
    for rate in rates:
        if not (unmoved := [method.label for method in rated(race) if not wanted(method.run(rate))]):
            return Preset({"rate": rate})
    raise InputError(otherwise.format(listed(unmoved, "or")))


def _too_slow(race: Race[Any, Any]) -> Preset:
    lowest = min(method.auto_rate for method in rated(race))
    rates = [settable(lowest / times, 1) for times in (15, 100, 3000)]
    return _for_all(race, rates, lambda run: run.verdict is Verdict.SLOW, "No rate that was tried leaves {} slow here.")


def _explodes(race: Race[Any, Any]) -> Preset:
    highest = max(method.limit or roughly_failing(method) for method in rated(race))
    rates = [settable(highest * times) for times in (1.1, 3, 10, 100, 1e4)]
    if all(method.run(rates[0]).verdict is Verdict.DIVERGING for method in rated(race)):
        return Preset({"rate": rates[0]})
    # Swinging is a poor explosion, so the rates at which most runs diverge come first.
    rates.sort(key=lambda rate: sum(method.run(rate).verdict is not Verdict.DIVERGING for method in rated(race)))
    return _for_all(race, rates, lambda run: run.verdict.failed, "No rate that was tried makes {} fail here.")


def _is_good(race: Race[Any, Any], run: Run[Any]) -> bool:
    if isinstance(race, Comparison) and race.optimum is None:  # with no optimum to reach, it must keep up with `auto`
        return not run.verdict.failed and run.cost <= 1.5 * run.method.run(run.method.auto_rate).cost
    return run.verdict.usable or run.verdict is Verdict.LOCAL_MINIMUM


def _good_rates(race: Race[Any, Any]) -> float | tuple[RateChoice | None, ...]:
    """One rate that is good for all the runs, or else each run's own, with None for a run that has none."""
    methods = rated(race)
    own = [method.auto_rate for method in methods]
    if all(method.sweepable for method in methods):
        rates = sorted({settable(rate) for rate in np.geomspace(min(own), max(own), 16)})
        at_each = zip(rates, zip(*(method.sweep(rates) for method in methods), strict=True), strict=True)
        scores = {
            rate: sum(run.verdict.rank for run in runs)
            for rate, runs in at_each
            if all(_is_good(race, run) for run in runs)
        }
        if scores:
            return max(scores, key=scores.__getitem__)

    def choice(method: Method[Any]) -> RateChoice | None:
        if not method.has_rate or _is_good(race, method.run(method.rate_for("auto"))):
            return "auto"
        return method.best_rate if method.sweepable and _is_good(race, method.run(method.best_rate)) else None

    return tuple(map(choice, race.distinct_methods))


def _grounds_for_good(race: Race[Any, Any]) -> Iterator[Preset]:
    """As things are, then with standardized inputs, and then for four times as long as well."""
    changes: dict[str, Any] = {}
    yield Preset(changes)
    if isinstance(race, Comparison) and not race.settings.standardize:
        changes = _standardized(race)
        yield Preset(changes, "Standardize is now on: without it, no good rate was found.")
    length, name = 4 * race.distinct_methods[0].plan.epochs, race.problem.length
    if sum(method.effort(LANES) for method in race.distinct_methods) < SWEEP_SECONDS / 4:
        remark = f"{'Standardize is now on, and it' if changes else 'It'} now runs {length:,} {name}"
        yield Preset(changes | {name: length}, f"{remark}: in fewer, no good rate was found.")


def _good(race: Race[Any, Any]) -> Preset:
    for ground in _grounds_for_good(race):
        rate = _good_rates(race.changed(**ground.changes))
        if not isinstance(rate, tuple) or None not in rate:
            return Preset(ground.changes | {"rate": rate}, ground.remark)
        stuck = [method.label for method, own in zip(race.distinct_methods, rate, strict=True) if own is None]
    raise InputError(f"No rate that was tried brings {listed(stuck, 'or')} to a minimum here.")


def _standardized(race: Comparison) -> dict[str, Any]:
    """The changes that turn standardizing on, and start from the same line as before."""
    changes: dict[str, Any] = {"standardize": True, "start": None, "rate": None}
    if isinstance(race.settings.start, tuple) and race.problem.one_line and race.settings.degree == 1:
        weights = np.linalg.solve(race.changed(**changes).problem.design.to_own_units, race.settings.start)
        changes["start"] = tuple(rounded(weight, 3) for weight in weights)
    return changes


def _zigzags(path: Array) -> bool:
    """Whether a path swings from side to side and, given a second direction, visibly gets along it meanwhile."""
    steps = np.diff(path[:41], axis=0)
    # It may take a few steps to reach the valley, but the swings must still be large enough to see.
    first = next((at for at in range(min(len(steps) - 3, 10)) if turns(steps[at : at + 6]).all()), None)
    if first is None or np.linalg.norm(steps[first]) < 0.1 * np.linalg.norm(np.ptp(path[:41], axis=0)):
        return False
    across, travel = (steps[first] - steps[first + 1]) / 2, steps[first:].sum(axis=0)
    along = travel - across * (travel @ across) / (across @ across)
    return path.shape[1] == 1 or bool(np.linalg.norm(along) > 0.15 * np.linalg.norm(across))


def _grounds_for_zigzag(race: Race[Any, Any]) -> Iterator[Preset]:
    """On a table the start moves well up one side of the valley, and round contours are unscaled to make a valley."""
    if not isinstance(race, Comparison) or race.optimum is None:
        yield Preset({})
        return
    for unscale in (False, True) if race.settings.standardize else (False,):
        changes: dict[str, Any] = {"standardize": False, "start": None, "rate": None} if unscale else {}
        if optimum := race.changed(**changes).problem.optimum:
            directions = optimum.modes[1][:, [0, -1]]
            directions = directions * np.where(optimum.weights @ directions < 0, -1, 1)
            start = optimum.weights - np.linalg.norm(optimum.weights) * directions @ [0.8, 0.5]
            remark = "Standardize is now off, which makes the bowl a valley, and the" if unscale else "The"
            yield Preset(changes | {"start": tuple(rounded(w, 3) for w in start)}, f"{remark} start is up one side.")


def _zigzag(race: Race[Any, Any]) -> Preset:
    """Each run that sees the whole slope goes just under its limit. Near that, the others would explode."""
    if all(method.plan.stochastic for method in rated(race)):
        raise InputError("Zigzag needs a run that uses all the rows at once. Add Batch.")
    for ground in _grounds_for_zigzag(race):
        rates = tuple(map(_zigzag_rate, race.changed(**ground.changes).distinct_methods))
        if any(rates):
            return Preset(ground.changes | {"rate": tuple(rate or "auto" for rate in rates)}, ground.remark)
    raise InputError("No rate that was tried draws a clear zigzag here.")


def _zigzag_rate(method: Method[Any]) -> float | None:
    if method.plan.stochastic or not method.has_rate:
        return None
    limit = method.limit or roughly_failing(method)
    runs = (method.run(settable(share * limit, 3)) for share in (0.94, 0.8, 0.6))
    return next((run.rate for run in runs if not run.verdict.failed and _zigzags(run.history.weights)), None)


PRESETS: dict[str, Callable[[Race[Any, Any]], Preset]] = {
    "Good": _good,
    "Too slow": _too_slow,
    "Zigzag": _zigzag,
    "Explodes": _explodes,
}


def with_time_to_arrive(race: Comparison) -> Comparison:
    """`bold` promises usable runs, but where inputs move together, no rate brings batch in within the usual epochs."""

    def is_slow(trial: Comparison) -> bool:
        batches = (method for method in trial.methods if not method.plan.stochastic)
        return any(method.run(method.bold_rate).verdict is Verdict.SLOW for method in batches)

    if race.settings.rate != "bold" or "epochs" in race.settings.chosen() or not race.optimum or not is_slow(race):
        return race
    effort, most = sum(method.effort() for method in race.methods), min(_MOST_SECONDS, limits.RACE_SECONDS)
    trials = (race.changed(epochs=times * race.settings.epochs) for times in _LONGER if times * effort <= most)
    with suppress(InputError):  # so many epochs are past a limit
        return next((trial for trial in trials if not is_slow(trial)), race)
    return race

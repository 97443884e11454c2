"""The learning-rate dial: its range, its sweep of rates, and its presets."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gdviz.engine.descent import LANES
from gdviz.experiment.compare import Comparison
from gdviz.experiment.race import Race
from gdviz.limits import HIGHEST_RATE, LOWEST_RATE
from gdviz.problems.method import Method, Run
from gdviz.text import rounded

PRESETS = ("Good", "Too slow", "Zigzag", "Explodes")
_NEAR_A_LIMIT = (0.7, 0.85, 0.93, 0.98, 1.02, 1.08, 1.25)


def _settable(rate: float, digits: int = 2) -> float:
    """Rounded, and within the range that the setting can hold."""
    return rounded(min(max(rate, LOWEST_RATE), HIGHEST_RATE), digits)


def _methods(race: Race[Any, Any]) -> list[Method[Any]]:
    return [method for method in race.methods if method.has_rate]


def _roughly_failing(method: Method[Any]) -> float:
    """About where trouble starts for the steadiest method, without a sweep."""
    return method.problem.rough_limit(method.plan) or 30 * method.derived_rate


@dataclass(frozen=True, eq=False)
class Sweep:
    """A real run of each method at each rate of the dial. The runs are made as they are read, to spare memory."""

    rates: list[float]
    runs: list[Iterator[Run[Any]]]
    limits: list[float | None]
    presets: dict[str, float]


def sweep(race: Race[Any, Any]) -> Sweep:
    presets = shared_presets(race)
    rates = sweep_rates(race, presets.values())
    return Sweep(rates, [method.sweep(rates) for method in race.methods], [m.limit for m in race.methods], presets)


def span(race: Race[Any, Any]) -> tuple[float, float]:
    """From crawling to explosion, on the scale of this problem. It does not depend on the rate in use."""
    methods = _methods(race)
    low = min(method.derived_rate for method in methods) / 60
    high = max(_roughly_failing(method) for method in methods) * 3
    high = min(max(high, 3e3 * LOWEST_RATE), HIGHEST_RATE)
    return _settable(min(low, high / 3e3), 1), _settable(high, 1)


def has_sweep(race: Race[Any, Any], seconds: float = 2.5) -> bool:
    methods = _methods(race)
    return all(c.sweepable for c in methods) and sum(c.effort(LANES) for c in methods) < seconds


def sweep_rates(race: Race[Any, Any], presets: Iterable[float]) -> list[float]:
    """Evenly spaced on the dial, with its marks and presets, and denser round each limit."""
    low, high = span(race)
    chosen = {rounded(rate) for rate in np.geomspace(low, high, LANES + 4)}
    chosen |= {10.0**power for power in range(int(np.log10(low)) - 1, int(np.log10(high)) + 1)}
    limits = sorted({limit for method in _methods(race) if (limit := method.limit)})
    chosen |= {rounded(limit * share, 3) for limit in limits[:6] for share in _NEAR_A_LIMIT}
    return sorted({rate for rate in chosen if low <= rate <= high} | set(presets))


def shared_presets(race: Race[Any, Any]) -> dict[str, float]:
    """The presets that are just one rate for all the runs."""
    methods = _methods(race)
    own = [method.auto_rate for method in methods]
    limits = [method.limit or _roughly_failing(method) for method in methods]
    good = min(max(own), min(limits) / (8 if isinstance(race, Comparison) and len(methods) > 1 else 2))
    if all(method.sweepable for method in methods):
        # The rate at which the worst verdict is best, and then the others.
        tried = sorted({rounded(rate) for rate in np.geomspace(min(own), max(own), 16)} | {_settable(good)})
        ranks = np.array([[run.verdict.rank for run in method.sweep(tried)] for method in methods])
        good = tried[max(range(len(tried)), key=lambda i: (ranks[:, i].min(), ranks[:, i].sum(), -i))]
    return {"Good": _settable(good), "Too slow": _settable(min(own) / 15, 1), "Explodes": _settable(1.1 * max(limits))}


def preset(race: Race[Any, Any], name: str) -> dict[str, Any]:
    """The settings that a preset changes."""
    if not isinstance(race, Comparison):
        if name != "Zigzag":
            return {"rate": shared_presets(race)[name]}
        return {"rate": _settable(0.9 * min(c.limit or _roughly_failing(c) for c in _methods(race)))}
    # With one standardized input the contours are circles, on which nothing zigzags.
    standardize = name != "Zigzag" and (name == "Good" or race.settings.standardize)
    changes: dict[str, Any] = {}
    if standardize != race.settings.standardize:
        changes = {"standardize": standardize, "start": None, "rate": None}
        earlier, race = race, race.changed(**changes)
        if isinstance(earlier.settings.start, tuple) and race.problem.linear:  # start from the same line as before
            line = earlier.problem.design.own_units(np.array(earlier.settings.start))
            changes["start"] = tuple(rounded(w, 3) for w in np.linalg.solve(race.problem.design.to_own_units, line))
            race = race.changed(**changes)
    if name != "Zigzag":
        return changes | {"rate": shared_presets(race)[name]}
    if optimum := race.problem.optimum:  # start well up one side of the valley, and well along it
        directions = optimum.modes[1][:, [0, -1]]
        directions = directions * np.where(optimum.weights @ directions < 0, -1, 1)
        start = optimum.weights - np.linalg.norm(optimum.weights) * directions @ [0.8, 0.5]
        changes["start"] = tuple(rounded(weight, 3) for weight in start)
    # Near batch's limit the others would explode, so they keep rates of their own.
    limits = [None if c.plan.stochastic else c.limit or _roughly_failing(c) for c in _methods(race)]
    return changes | {"rate": tuple(_settable(0.94 * limit, 3) if limit else "auto" for limit in limits)}

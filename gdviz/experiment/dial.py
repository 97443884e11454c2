"""The learning-rate dial: its range, and the runs that it shows while it is dragged."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gdviz.engine.descent import LANES
from gdviz.errors import InputError
from gdviz.experiment.presets import PRESETS, rated, roughly_failing, settable
from gdviz.experiment.race import Race
from gdviz.limits import HIGHEST_RATE, LOWEST_RATE
from gdviz.problems.method import Run
from gdviz.text import rounded

_NEAR_A_LIMIT = (0.5, 0.7, 0.85, 0.93, 0.98, 1.02, 1.08, 1.25)  # at half of it, a round bowl takes one step
_UNCOMPILED_SECONDS, _FEWEST_RATES = 2.0, 16
_PASSES, _PASSES_TO_EXPLOSION = 3, 10  # of all the lanes; the latter has two limits to find, and twin runs to judge by


def span(race: Race[Any, Any]) -> tuple[float, float]:
    """From crawling to explosion, on the scale of this problem. It does not depend on the rate in use."""
    low = min(method.derived_rate for method in rated(race)) / 60
    high = max(map(roughly_failing, rated(race))) * 3
    high = min(max(high, 3e3 * LOWEST_RATE), HIGHEST_RATE)
    return settable(min(low, high / 3e3), 1), settable(high, 1)


def _rates_afforded(race: Race[Any, Any]) -> int:
    """The plain loop makes one run at a time, so its dial has fewer rates where each takes long."""
    return min(int(_UNCOMPILED_SECONDS / sum(method.effort() for method in rated(race))), LANES)


def has_sweep(race: Race[Any, Any], seconds: float = 7.5) -> bool:
    """Whether the whole sweep, with its limits and presets, takes less than so much counted work."""
    methods = rated(race)
    if race.has_uncompiled_runs:
        return _FEWEST_RATES * sum(method.effort() for method in methods) < seconds
    passes = [_PASSES_TO_EXPLOSION if race.problem.can_explode(method.plan) else _PASSES for method in methods]
    work = sum(count * method.effort(LANES) for count, method in zip(passes, methods, strict=True))
    return all(method.sweepable for method in methods) and work < seconds


@dataclass(frozen=True, eq=False)
class Sweep:
    """A real run of each method at each rate of the dial. The runs are made as they are read, to spare memory."""

    rates: list[float]
    runs: list[Iterator[Run[Any]]]
    limits: list[float | None]
    usable_limits: list[float | None]
    presets: dict[str, float]  # those that are just one of these rates
    unavailable: dict[str, str]  # those that cannot do what they say here, with the reason


def sweep(race: Race[Any, Any], also: Iterable[float] = ()) -> Sweep:
    """`also` are rates that must be among the dial's."""
    presets, unavailable = {}, {}
    for name, preset in PRESETS.items():
        try:
            changes = preset(race).changes
        except InputError as error:
            unavailable[name] = str(error)
            continue
        if changes.keys() == {"rate"} and isinstance(changes["rate"], float):
            presets[name] = changes["rate"]
    methods, rates = race.distinct_methods, _rates(race, [*presets.values(), *also])
    limits, usable = [method.limit for method in methods], [method.usable_limit for method in methods]
    return Sweep(rates, [method.sweep(rates) for method in methods], limits, usable, presets, unavailable)


def _rates(race: Race[Any, Any], presets: Iterable[float]) -> list[float]:
    """Evenly spaced on the dial, with its marks and presets, and denser round each limit."""
    low, high = span(race)
    spaced = max(_rates_afforded(race), _FEWEST_RATES) if race.has_uncompiled_runs else LANES + 4
    chosen = {rounded(rate) for rate in np.geomspace(low, high, spaced)}
    chosen |= {10.0**power for power in range(int(np.log10(low)) - 1, int(np.log10(high)) + 1)}
    near = (0.98, 1.02) if race.has_uncompiled_runs else _NEAR_A_LIMIT
    limits = sorted({limit for method in race.methods if (limit := method.limit)})
    chosen |= {rounded(limit * share, 3) for limit in limits[:6] for share in near}
    return sorted({rate for rate in chosen if low <= rate <= high} | set(presets))

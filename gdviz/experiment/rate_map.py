"""How runs end at every rate, and on a table at every batch size too."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from gdviz import progress
from gdviz.engine.descent import LANES, lanes_for
from gdviz.experiment import dial
from gdviz.experiment.compare import Comparison
from gdviz.experiment.race import Race
from gdviz.problems.method import Method
from gdviz.problems.verdict import Judgement
from gdviz.text import rounded

Sweep = list[Judgement]  # one for each of the map's rates
_RATES, _RATES_ONE_BY_ONE = 48, 24
_MOST_SIZES = 9
_PASSES_FOR_A_LIMIT = 2


def _neutral(race: Race[Any, Any]) -> dict[str, Any]:
    """Settings that take out whatever a click on the map can change."""
    return {"rate": None} | ({"batch_size": None, "method": None} if isinstance(race, Comparison) else {})


def map_key(race: Race[Any, Any]) -> Hashable:
    """Races on one problem that have the same key can share a map."""
    key: Hashable = race.settings.changed(**_neutral(race))
    return key


def batch_sizes(rows: int) -> list[int]:
    """From one row to all of them, in powers of two."""
    powers = (rows - 1).bit_length()
    return [2**power for power in range(0, powers, -(-powers // (_MOST_SIZES - 1)) or 1)] + [rows]


def by_batch_size(race: Comparison, optimizer: str) -> list[Method[Any]]:
    method = next(method for method in race.methods if method.plan.optimizer.name == optimizer)
    if method.plan.optimizer.batch_only:
        return []
    return [method.changed(batch_size=size) for size in batch_sizes(method.plan.rows)]


def own_rate(race: Race[Any, Any], label: str, rate: float) -> dict[str, Any]:
    """The settings that give this run this rate, and leave the others as they are."""
    rates = zip(race.runs, race.rate_choices, strict=True)
    return {"rate": [rate if run.label == label and run.method.has_rate else own for run, own in rates]}


def loading(race: Comparison, optimizer: str, rate: float, batch_size: int) -> dict[str, Any]:
    """The settings that put one cell of the heat map on screen. Only mini-batch has a batch size to set."""
    methods = race.settings.method
    if race.by_rate:  # the rates stay side by side, so they all take the cell's batch size, and the last takes its rate
        same_size = batch_size == race.methods[0].plan.batch_size
        resized = {} if same_size else {"batch_size": batch_size, "method": "minibatch"}
        return own_rate(race, race.runs[-1].label, rate) | resized
    if any(method.plan.optimizer.batch_only for method in race.methods):  # those cannot come along
        return {"rate": rate, "batch_size": batch_size, "method": "minibatch", "optimizer": optimizer}
    if "minibatch" not in methods:
        methods = ("minibatch",) if len(race.settings.optimizer) > 1 else (*methods, "minibatch")
    rates = {(m.name, m.plan.optimizer.name): own for m, own in zip(race.methods, race.rate_choices, strict=True)}
    rates["minibatch", optimizer] = rate
    each = [rates.get((method, name), "auto") for method in methods for name in race.settings.optimizer]
    return {"rate": each, "batch_size": batch_size, "method": methods}


class RateMap:
    """Real runs at one set of rates. Each sweep is made once, so work that was cancelled resumes where it stopped."""

    def __init__(self, race: Race[Any, Any]) -> None:
        low, high = dial.span(race.changed(**_neutral(race)))
        method = race.methods[0]
        if isinstance(race, Comparison) and not race.problem.surface.least_squares:
            high *= 10  # a cost that cannot blow up fails much later
        stops = method.plan.step_tolerance or method.plan.cost_tolerance
        together = lanes_for(method.problem.objective.model, _RATES) > 1 and not (stops or race.has_uncompiled_runs)
        low, high = np.clip([low, high], 1e-190, 1e190)
        spaced = np.geomspace(low, high, _RATES if together else _RATES_ONE_BY_ONE)
        self.rates = sorted({rounded(rate) for rate in spaced})
        self._sweeps: dict[Hashable, Sweep] = {}

    def _missing(self, methods: Sequence[Method[Any]]) -> list[Method[Any]]:
        return list({key: c for c in methods if (key := (c.has_rate, c.plan)) not in self._sweeps}.values())

    def effort(self, runners: Sequence[Method[Any]], others: Sequence[Method[Any]] = ()) -> float:
        """Roughly the seconds of work still to do, with the limits of the `runners`."""
        seconds = 0.0
        for method in self._missing([*others, *runners]):
            seconds += method.effort(len(self.rates))
            if method in runners and method.sweepable and method.exact_limit is None:
                seconds += _PASSES_FOR_A_LIMIT * method.effort(LANES)
        return seconds

    def sweeps(self, methods: Sequence[Method[Any]]) -> list[Sweep]:
        missing = self._missing(methods)
        for done, method in enumerate(missing):
            judgements = []
            for run in method.sweep(self.rates):
                progress.report(f"Trying many rates: sweep {done + 1} of {len(missing)}", (done + 1) / len(missing))
                judgements.append(run.judgement)
            self._sweeps[method.has_rate, method.plan] = judgements
        return [self._sweeps[method.has_rate, method.plan] for method in methods]

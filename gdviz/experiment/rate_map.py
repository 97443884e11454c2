"""How runs end at every rate, and on a table at every batch size too."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gdviz import progress
from gdviz.engine.descent import LANES, lanes_for
from gdviz.experiment import dial
from gdviz.experiment.compare import Comparison
from gdviz.experiment.race import Race
from gdviz.problems.contender import Contender
from gdviz.problems.table.fit_contender import FitContender
from gdviz.problems.verdict import Finding
from gdviz.text import rounded

Sweep = list[Finding]  # one for each of the map's rates
_RATES, _RATES_ONE_BY_ONE = 48, 24
_MOST_SIZES = 9
_PASSES_FOR_A_LIMIT = 2
_POINTS_JUDGED = 50  # about how often a verdict measures the cost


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


def by_batch_size(race: Comparison, optimizer: str) -> list[Contender]:
    plan = next(entry.contender.plan for entry in race.entries if entry.optimizer == optimizer)
    return [FitContender(race.problem, replace(plan, batch_size=size)) for size in batch_sizes(plan.rows)]


def loading(race: Comparison, rate: float, batch_size: int) -> dict[str, Any]:
    """The settings that put one cell of the heat map on screen. Only mini-batch has a batch size to set."""
    methods = race.settings.method
    if "minibatch" not in methods:
        methods = ("minibatch",) if len(race.settings.optimizer) > 1 else (*methods, "minibatch")
    return {"rate": rate, "batch_size": batch_size, "method": methods}


class RateMap:
    """Real runs at one set of rates. Each sweep is made once, so work that was cancelled resumes where it stopped."""

    def __init__(self, race: Race[Any, Any]) -> None:
        low, high = dial.span(race.changed(**_neutral(race)))
        contender = race.entries[0].contender
        if isinstance(race, Comparison) and not race.problem.surface.quadratic:
            high *= 10  # a cost that cannot blow up fails much later
        stops = contender.plan.step_tolerance or contender.plan.cost_tolerance
        together = lanes_for(contender.objective.model, _RATES) > 1 and not stops
        low, high = np.clip([low, high], 1e-190, 1e190)
        spaced = np.geomspace(low, high, _RATES if together else _RATES_ONE_BY_ONE)
        self.rates = sorted({rounded(rate) for rate in spaced})
        self._sweeps: dict[Hashable, Sweep] = {}

    def _missing(self, contenders: Sequence[Contender]) -> list[Contender]:
        return list({key: c for c in contenders if (key := (type(c), c.plan)) not in self._sweeps}.values())

    def effort(self, runners: Sequence[Contender], others: Sequence[Contender] = ()) -> float:
        """Roughly the seconds of work still to do, with the limits of the `runners`."""
        seconds = 0.0
        for contender in self._missing([*others, *runners]):
            passes, judging = contender.effort(len(self.rates)), 0.0
            if isinstance(contender, FitContender) and not contender.problem.surface.quadratic:
                plan = contender.plan
                measured = _POINTS_JUDGED * (contender.problem.surface.sampled or plan.rows)
                judging = contender.effort() * measured / (plan.epochs * plan.rows)
            seconds += passes + judging * len(self.rates)
            if contender in runners and contender.sweepable and contender.exact_limit is None:
                seconds += _PASSES_FOR_A_LIMIT * contender.effort(LANES)
        return seconds

    def sweeps(self, contenders: Sequence[Contender]) -> list[Sweep]:
        missing = self._missing(contenders)
        for done, contender in enumerate(missing):
            findings = []
            for trial in contender.trials(self.rates):
                progress.report(f"Trying many rates: sweep {done + 1} of {len(missing)}", (done + 1) / len(missing))
                findings.append(trial.finding)
            self._sweeps[type(contender), contender.plan] = findings
        return [self._sweeps[type(contender), contender.plan] for contender in contenders]

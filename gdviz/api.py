"""`gdviz.compare` and `gdviz.explore`, and their results."""

import math
import os
from collections.abc import Iterable
from typing import Any, Generic, TypeVar

import pandas as pd

from gdviz.analysis.verdict import Trial
from gdviz.experiment.compare import Comparison, ExactFit, FitRun, read_options
from gdviz.experiment.explore import Exploration, HillRun
from gdviz.experiment.summary import summary
from gdviz.inputs.reader import read_table
from gdviz.settings import CompareSettings, ExploreSettings
from gdviz.settings.kinds import Rate
from gdviz.settings.schema import Spec

RaceType = TypeVar("RaceType", Comparison, Exploration)


def _strict(value: Any) -> Any:
    """Plain JSON values, with None for what is not finite."""
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value


class Result(Generic[RaceType]):
    def __init__(self, race: RaceType) -> None:
        self.race: RaceType = race
        self.notices = [notice.text for notice in race.notices]

    def __repr__(self) -> str:
        return summary(self.race)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return dict(_strict(self.race.to_dict()))

    def sweep(self, rates: Iterable[float]) -> list[list[Trial]]:
        """For each run, a real run at each of these rates, each with its `rate`, `verdict` and `history`."""
        spec = Spec("rates", None, Rate(), "", "")
        checked = [spec.parse(float(rate)) for rate in rates]
        return [list(entry.contender.trials(checked)) for entry in self.race.entries]


class CompareResult(Result[Comparison]):
    def __init__(self, race: Comparison) -> None:
        super().__init__(race)
        self.settings = race.settings
        self.runs: tuple[FitRun, ...] = race.runs
        self.optimum: ExactFit | None = race.optimum
        self.rows_used, self.rows_dropped = len(race.dataset.target), race.dataset.rows_dropped


class ExploreResult(Result[Exploration]):
    def __init__(self, race: Exploration) -> None:
        super().__init__(race)
        self.settings = race.settings
        self.runs: tuple[HillRun, ...] = race.runs


def compare(table: pd.DataFrame | str | os.PathLike[str] | bytes, /, **settings: Any) -> CompareResult:
    """Run batch, mini-batch and stochastic descent on a DataFrame or a file.

    The settings are those of `gdviz compare --help`, with underscores: `x`, `y`, `method`, `rate`, `epochs`,
    `batch_size` and so on. Bad input raises `gdviz.InputError`; a run that diverges is a result.
    """
    chosen = CompareSettings().changed(**settings)
    name = os.path.basename(table) if isinstance(table, str | os.PathLike) else ""
    return CompareResult(Comparison(read_table(table, read_options(chosen), name), chosen))


def explore(formula: str, **settings: Any) -> ExploreResult:
    """Descend a typed function of one or two variables. The settings are those of `gdviz explore --help`."""
    return ExploreResult(Exploration(ExploreSettings().changed(formula=formula, **settings)))

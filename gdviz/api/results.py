"""What `gdviz.compare`, `explore`, `check` and `load` return: results that show and export themselves."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, overload

from gdviz.errors import InputError
from gdviz.experiment.explore import Exploration
from gdviz.experiment.remedies import remedies
from gdviz.experiment.summary import summary
from gdviz.files import write_file
from gdviz.lazy import lazy
from gdviz.notices import Remedy
from gdviz.problems.method import Run
from gdviz.settings import CompareSettings, ExploreSettings, View
from gdviz.settings.kinds import ONE_RATE, Choice, Flag, Kind
from gdviz.settings.schema import checked
from gdviz.text import printable
from gdviz.words import Words, one_paragraph

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure

    from gdviz.checking.diagnosis import Diagnosis
    from gdviz.experiment.compare import Comparison
    from gdviz.figures.figures import Figures
    from gdviz.lessons.course import Slide
    from gdviz.problems.table.answer import Line
    from gdviz.tables.table import Table

RaceType = TypeVar("RaceType", "Comparison", Exploration)
FilePath = str | os.PathLike[str]


def _strict(value: Any) -> Any:
    """Plain JSON values, with None for what is not finite."""
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value


def _delivered(page: str, path: FilePath | None, table: str | None) -> str | None:
    if path is None:
        return page
    write_file(path, page.encode(), table)
    return None


class RunResult:
    """A run as the JSON has it, with an attribute for each key. Whatever needs more runs is computed when read."""

    _KEYS = (
        *("method", "optimizer", "rate", "rate_limit", "usable_limit", "updates", "seconds"),
        *("verdict", "message", "converged_at", "epochs_to_go"),
    )

    def __init__(self, race: Comparison | Exploration, index: int) -> None:
        self._race, self._index, self._run = race, index, race.runs[index]
        self.method, self.optimizer = self._run.method.name, self._run.plan.optimizer.name
        self.verdict = self._run.verdict.value

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._run if name in dir(self._run) else self._run.answer, name)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *dir(self._run), *dir(self._run.answer)})

    def __repr__(self) -> str:
        return repr(self._run)

    @lazy
    def remedies(self) -> tuple[Remedy, ...]:
        return remedies(self._race, self._index)

    def to_dict(self) -> dict[str, Any]:
        found = {key: getattr(self, key) for key in self._KEYS}
        found["remedies"] = [{"label": remedy.label, "changes": remedy.changes} for remedy in self.remedies]
        return found | self._race.describe_run(self._index)


class Result(Generic[RaceType]):
    _TABLES: tuple[str, ...] = ("history", "results")
    _path: str | None = None  # the table's, if it came from a file

    def __init__(self, experiment: RaceType) -> None:
        self.experiment: RaceType = experiment
        self._slide: Slide | None = None  # what it was loaded from
        self.settings: CompareSettings | ExploreSettings = experiment.settings
        self.notices = [notice.text for notice in experiment.notices]
        self.runs = tuple(RunResult(experiment, index) for index in range(len(experiment.runs)))

    @property
    def race(self) -> Self:
        """A result is its own race: `result.race.changed(...)` is `result.changed(...)`."""
        return self

    @property
    def words(self) -> Words:
        """The `title`, `text`, `question` and `answer` that it was saved with."""
        return Words.of(self._slide) if self._slide else Words()

    @lazy
    def kept(self) -> tuple[Result[RaceType], ...]:
        """The kept runs that it was saved with."""
        kept = self._slide.kept if self._slide else ()
        return tuple(self.changed(**{name: getattr(own, name) for name in own.specs()}) for own in kept)

    def changed(self, **settings: Any) -> Self:
        """The result under other settings, such as a remedy's `changes`. Work that still holds is not done again."""
        return type(self)(self.experiment.changed(**settings))

    def __repr__(self) -> str:
        return summary(self.experiment)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        runs = self.experiment.for_each_run(lambda index: self.runs[index].to_dict())
        return dict(_strict(self.experiment.describe() | {"runs": runs}))

    def sweep(self, rates: Iterable[float]) -> list[list[Run[Any]]]:
        """For each run, a real run at each of these rates, each with its `rate`, `verdict` and `history`."""
        given = rates if isinstance(rates, Iterable) and not isinstance(rates, str) else [rates]
        numbers = [checked("rates", ONE_RATE, math.nan if rate is None else rate) for rate in given]
        swept = {method: list(method.sweep(numbers)) for method in self.experiment.distinct_methods}
        return [swept[method] for method in self.experiment.methods]

    def history(self) -> pd.DataFrame:
        """Where each run stood after every update. A very long run gives every early one, and then ever fewer."""
        from gdviz.exports import tables

        return tables.history(self.experiment)

    def results(self) -> pd.DataFrame:
        """One row a run, with its verdict and its answer."""
        from gdviz.exports import tables

        return tables.results(self.experiment)

    def to_csv(self, path: FilePath, table: str = "results") -> None:
        """Save the table that the method of this name gives, with no cell that a spreadsheet would run."""
        from gdviz.exports.spreadsheet import to_csv

        name = checked("table", Choice(self._TABLES), table, "results")
        write_file(path, to_csv(getattr(self, name)()), self._path)

    def save(
        self,
        path: FilePath,
        *,
        title: str | None = None,
        text: str | None = None,
        all_columns: bool = False,
        **view: Any,
    ) -> str:
        """Save a .gdviz file, with your words, for `gdviz.load` or the dashboard. Returns what it holds of the table.

        Columns that the fit does not use are left out, unless `all_columns` is set.
        """
        from gdviz.lessons import saving

        race, given, held = self.experiment, {"title": title, "text": text}, None
        if isinstance(race, Exploration) and race.function:
            raise InputError(saving.ONLY_DATA)
        if not (name := Path(str(path)).name).lower().endswith(".gdviz"):
            raise InputError(f"“{path}” must end in .gdviz, or the dashboard would take it for a table.")
        words = {key: one_paragraph(checked(key, Kind(), own)) for key, own in given.items() if own is not None}
        slide = self._slide or saving.slide_of(race.settings, View())
        slide = replace(slide, settings=race.settings, view=self._view(view), **words)  # type: ignore[arg-type]
        if not isinstance(race, Exploration):
            slide, held = saving.with_table(slide, race, name, checked("all_columns", Flag(), all_columns))
        write_file(path, saving.saved_file(saving.alone(slide)))
        return saving.contents([replace(held, name="")] if held else [])

    def _view(self, changes: dict[str, Any]) -> View:
        return (self._slide.view if self._slide else View()).changed(**changes)

    def _figures(self, view: dict[str, Any]) -> Figures:
        from gdviz.exports.offline import figures_for

        return figures_for(self.experiment, self._view(view), [own.experiment for own in self.kept])

    def figures(self, **view: Any) -> dict[str, Figure]:
        """The player's panels, with the runs finished. `view` takes settings such as `split=True`."""
        from gdviz.exports.plotly_figures import plotly_figures

        return plotly_figures(self._figures(view | {"diagram": False}))

    @overload
    def to_html(self, path: None = None, **view: Any) -> str: ...
    @overload
    def to_html(self, path: FilePath, **view: Any) -> None: ...
    def to_html(self, path: FilePath | None = None, **view: Any) -> str | None:
        """One page that plays offline: saved at `path`, or else returned."""
        from gdviz.exports.report import report_html

        exercise = self._slide.exercise if self._slide else None
        page = report_html(self.experiment, self._figures(view), words=self.words, exercise=exercise)
        return _delivered(page, path, self._path)

    def _repr_html_(self) -> str:
        from gdviz.exports.report import notebook_html

        return notebook_html(self.experiment, self._figures({}))


class CompareResult(Result["Comparison"]):
    _TABLES = ("history", "results", "predictions", "cleaned")

    def __init__(self, race: Comparison, read: Callable[[CompareSettings], Table], path: str | None = None) -> None:
        """`read` gives the table again, under other settings."""
        super().__init__(race)
        self._read, self._path = read, path
        self.optimum: Line | None = race.optimum
        self.rows_used, self.rows_dropped = len(race.dataset.target), race.dataset.rows_dropped
        self.rows_filtered = race.dataset.rows_filtered

    def changed(self, **settings: Any) -> Self:
        from gdviz.experiment.compare import Comparison, read_options

        race, wanted = self.experiment, self.experiment.settings.changed(**settings)
        # More rows can be left out of the table at hand. Any other change to how it is read needs the source again.
        same_reading = read_options(wanted.changed(skip_rows=race.settings.skip_rows)) == read_options(race.settings)
        at_hand = same_reading and set(wanted.skip_rows) >= set(race.settings.skip_rows)
        changed = race.changed(**settings) if at_hand else Comparison(self._read(wanted), wanted)
        return type(self)(changed, self._read, self._path)

    def to_code(self, library: str = "numpy", run: int = 0, cleaned: FilePath = "cleaned.csv") -> str:
        """One run as a script for "numpy", "sklearn" or "torch", which leaves `intercept` and `coefficients`.

        It reads the table's own file if that is tidy. Otherwise it reads the file `cleaned`, and says so: save that
        with `to_csv(cleaned, "cleaned")`. A run that the library cannot make raises `InputError`.
        """
        from gdviz.exports.scripts import file_at, script

        return script(self.experiment, library, run, file_at(self._path), str(cleaned)).text

    def cleaned(self) -> pd.DataFrame:
        """The chosen columns in the rows that were used, as a script reads them."""
        from gdviz.exports.scripts.reading import cleaned_table

        return cleaned_table(self.experiment.problem.design)

    def predictions(self) -> pd.DataFrame:
        """Each row that was used, with each run's prediction and residual."""
        from gdviz.exports import tables

        return tables.predictions(self.experiment)

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """For new rows with the input columns: a column for each run, and one for the exact fit."""
        from gdviz.experiment.predict import predict

        return predict(self.experiment, frame)


class CheckResult:
    """`cause` is None for a right path. `first_difference` is then None too, and otherwise an update's number."""

    def __init__(self, diagnosis: Diagnosis, path: str | None = None) -> None:
        """`path` is the table's, if it came from a file."""
        self.diagnosis, self.message, self._path = diagnosis, diagnosis.message, path
        self.cause, self.first_difference = diagnosis.cause, diagnosis.first_difference
        self.notices = [notice.text for notice in diagnosis.race.dataset.notices]

    def __repr__(self) -> str:
        lines = [*(fact.sentence for fact in self.diagnosis.facts), *self.notices]
        return "\n".join(map(printable, lines))

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return dict(_strict(self.diagnosis.describe() | {"notices": self.notices}))

    @overload
    def to_html(self, path: None = None) -> str: ...
    @overload
    def to_html(self, path: FilePath) -> None: ...
    def to_html(self, path: FilePath | None = None) -> str | None:
        """Both paths and the message, as one page that works offline: saved at `path`, or else returned."""
        from gdviz.exports.check import check_html

        return _delivered(check_html(self.diagnosis), path, self._path)

    def _repr_html_(self) -> str:
        from gdviz.exports.check import check_html
        from gdviz.exports.report import in_frame

        return in_frame(check_html(self.diagnosis, framed=True))

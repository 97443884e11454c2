"""The two kinds of state: one for a table, one for a typed function."""

from collections.abc import Sequence
from dataclasses import fields
from types import MappingProxyType

import numpy as np

from gdviz.errors import InputError
from gdviz.experiment.compare import Comparison, read_options
from gdviz.experiment.explore import Exploration
from gdviz.figures.figures import Figures, Kept
from gdviz.figures.function_figures import FunctionFigures
from gdviz.figures.table_figures import TableFigures
from gdviz.lessons.presets import FIRST_FUNCTION, FIRST_SAMPLE, FUNCTIONS, SAMPLES
from gdviz.notices import Notice
from gdviz.settings import CompareSettings, ExploreSettings, View
from gdviz.tables.table import ReadOptions, Table
from gdviz.ui.state.page_state import PageState, Query, Question
from gdviz.ui.state.source import OWN, Source

READING = tuple(item.name for item in fields(ReadOptions))
_OF_THE_TABLE = (*READING, "missing", "positive", "start", "rate", "cost", "batch_size")


class TableState(PageState[CompareSettings, Comparison, TableFigures]):
    outdates = MappingProxyType(
        {
            "x": ("start", "plane"),
            "y": ("start", "positive", "cost"),
            "positive": ("start", "cost"),
            "sheet": ("start", "header_row", "keep_rows", "skip_rows", "x", "y", "positive"),
            **dict.fromkeys(("degree", "hidden"), ("start", "plane")),
            "standardize": ("start",),
        }
    )

    def __init__(self, key: str, sample: str = FIRST_SAMPLE) -> None:
        super().__init__(key, SAMPLES[sample].settings)
        self.source: Source | None = Source(sample)  # None while a link waits for the visitor's own file
        self.own: tuple[Source, CompareSettings] | None = None  # kept while a sample is on screen
        self.offered: TableState | None = None  # a new file, which replaces the table only once it can be read

    def table(self) -> Table:
        if self.source is None:
            raise InputError("This link is for a table of your own, which it does not hold. Upload or paste the table.")
        return self.source.table(read_options(self.settings))

    def question(self) -> Question:
        source = self.source
        return *super().question(), source, source and source.edited

    def make_race(self, settings: CompareSettings, earlier: Comparison | None) -> Comparison:
        assert self.source
        return Comparison(self.source.table(read_options(settings)), settings, earlier)

    def make_figures(self, race: Comparison, view: View, kept: Sequence[Kept], earlier: Figures | None) -> TableFigures:
        return TableFigures(race, view, kept, earlier)

    def same_ground(self, one: Comparison, other: Comparison) -> bool:
        names = ("standardize", "degree", "hidden", "activation")
        same = all(getattr(one.settings, name) == getattr(other.settings, name) for name in names)
        return same and one.dataset is other.dataset

    def can_zoom(self, race: Comparison) -> bool:
        return race.optimum is not None

    def change(self, **changes: object) -> None:
        """A sample's opening rate was chosen for its opening model; any other model gets the safe default."""
        opening = SAMPLES[self.source.name].settings if self.source and self.source.sample != OWN else None
        model = {"x", "y", "positive", "degree", "hidden", "cost", "optimizer", "standardize"}
        if opening and self.settings.rate == opening.rate and model & changes.keys():
            changes = {"rate": None} | changes
        if changes.keys() & set(READING):
            self.trusted = False  # the columns may have other names now
        super().change(**changes)

    def query(self) -> dict[str, list[str]]:
        return {"sample": [self.source.sample if self.source else OWN]} | super().query()

    def open_link(self, query: Query) -> None:
        """A link that names its target is complete. A shorter one is read as changes to the sample's opening."""
        name = query.get("sample", [FIRST_SAMPLE])[-1]
        unknown = name != OWN and name not in SAMPLES
        if name == OWN:
            self.source = self.source if self.source and self.source.sample == OWN else self.own and self.own[0]
        elif not self.source or self.source.sample != name:
            self.choose_sample(FIRST_SAMPLE if unknown else name)
        opening = (
            CompareSettings() if name == OWN or "y" in query else SAMPLES[FIRST_SAMPLE if unknown else name].settings
        )
        if "y" not in query and query.keys() & {"x", "degree", "hidden", "standardize"}:
            opening = opening.changed(start=None, rate=None)
        self.follow(query, opening)
        if unknown:
            self.notices.append(
                Notice(f"In the link, there is no sample “{name[:60]}”, so the first is shown.", None, True)
            )

    def choose_sample(self, name: str) -> None:
        if self.source and self.source.sample == OWN:
            self.own = self.source, self.settings
        with self.turn:
            self.source, self.settings = (
                self.own if name == OWN and self.own else (Source(name), SAMPLES[name].settings)
            )
            self.view, self.notices, self.offered = self.view.changed(plane=None, zoom=None), [], None
            self.preset = None

    def offer(self, name: str, data: bytes) -> None:
        """Choices about how to descend carry over to a new table. Those about the last table, or a sample's, do not."""
        settings = self.settings
        if self.source and self.source.sample != OWN:
            opening = SAMPLES[self.source.name].settings.chosen()
            settings = settings.changed(**{k: None for k, v in opening.items() if getattr(settings, k) == v})
        if self.source:
            settings = settings.changed(**dict.fromkeys(_OF_THE_TABLE))
        offered = TableState(f"{self.key}-offered")
        offered.source, offered.settings = Source(name, data), settings
        with self.turn:
            self.offered = offered

    def take_offer(self, offered: "TableState", table: Table) -> None:
        """The offered file has been read. Only a waiting link's columns get a notice if they are absent."""
        settings = offered.settings
        if self.source and not {*settings.x, settings.y} <= set(table.columns):
            settings = settings.changed(x=None, y=None)
        with self.turn:
            if self.offered is offered:
                self.source, self.settings, self.own, self.offered = offered.source, settings, None, None
                self.notices, self.trusted, self.preset = [], False, None
                self.clear()

    def fit_columns(self, table: Table) -> None:
        """After a link or another way of reading the file, forget chosen columns that the table does not have."""
        for name in ("x", "y"):
            chosen = self.settings.x if name == "x" else [self.settings.y] if self.settings.y is not None else []
            try:
                for column in chosen:
                    table.find(column)
            except InputError as error:
                self.settings = self.settings.changed(**{name: None, "start": None})
                self.notices.append(Notice(f"{error} Another column is used instead.", warning=True))


class FunctionState(PageState[ExploreSettings, Exploration, FunctionFigures]):
    outdates = MappingProxyType({"formula": ("start", "window", "rate", "sequential")})

    def __init__(self, key: str) -> None:
        super().__init__(key, FUNCTIONS[FIRST_FUNCTION].settings)

    def make_race(self, settings: ExploreSettings, earlier: Exploration | None) -> Exploration:
        return Exploration(settings, earlier)

    def make_figures(
        self, race: Exploration, view: View, kept: Sequence[Kept], earlier: Figures | None
    ) -> FunctionFigures:
        return FunctionFigures(race, view, kept, earlier)

    def same_ground(self, one: Exploration, other: Exploration) -> bool:
        return one.formula.text == other.formula.text

    def change(self, **changes: object) -> None:
        """A new start leaves the window where it is, so that the picture does not jump from under the pointer."""
        start = changes.get("start")
        problem = self.shown.race.problem if self.shown else None
        if problem and isinstance(start, tuple) and "formula" not in changes and problem.in_view(np.array(start)):
            changes = {"window": [edge for span in problem.window for edge in span]} | changes
        super().change(**changes)

    def query(self) -> dict[str, list[str]]:
        return {"formula": [self.settings.formula]} | super().query()

    def open_link(self, query: Query) -> None:
        self.follow(query, ExploreSettings() if "formula" in query else FUNCTIONS[FIRST_FUNCTION].settings)


AnyState = TableState | FunctionState

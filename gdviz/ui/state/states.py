"""The two kinds of state: one for a table, one for a typed function."""

from collections.abc import Sequence
from dataclasses import fields
from types import MappingProxyType
from typing import Self

import numpy as np

from gdviz.errors import InputError
from gdviz.experiment.compare import Comparison, read_options
from gdviz.experiment.explore import Exploration
from gdviz.experiment.presets import with_time_to_arrive
from gdviz.figures.figures import Figures, Kept
from gdviz.figures.function_figures import FunctionFigures
from gdviz.figures.table_figures import TableFigures
from gdviz.lessons.course import LESSONS
from gdviz.lessons.presets import FIRST_FUNCTION, FIRST_SAMPLE, FUNCTIONS, SAMPLES
from gdviz.notices import Notice
from gdviz.settings import CompareSettings, ExploreSettings, Settings, View
from gdviz.tables.derived import ingredients, resolve
from gdviz.tables.table import ReadOptions, Table
from gdviz.ui.state.kept import Ground
from gdviz.ui.state.page_state import PageState, Query, Question
from gdviz.ui.state.shelf import Shelf
from gdviz.ui.state.shown import Shown
from gdviz.ui.state.source import OWN, PASTED, File, Source
from gdviz.words import NO_WORDS

READING = tuple(item.name for item in fields(ReadOptions))
OVERRIDES = (*READING, "missing")
_SHAPING = ("category", "where", "interactions", "intercept")
_OF_THE_TABLE = (*OVERRIDES, "category", "where", "positive", "holdout", "start", "rate", "cost", "batch_size")
_OPENING_BATCH = 8
_BUILT_IN_FORMULAS = {function.settings.formula for function in FUNCTIONS.values()} | {
    slide.settings.formula
    for lesson in LESSONS.values()
    for slide in lesson.slides
    if isinstance(slide.settings, ExploreSettings)
}
# A change to any other setting gives the weights another meaning.
OF_THE_DESCENT = {
    *Settings.specs(),
    "method",
    "epochs",
    "batch_size",
    "shuffle",
    "cost",
    "huber_delta",
    "l2",
    "l1",
    "holdout",
}


class TableState(PageState[CompareSettings, Comparison, TableFigures]):
    outdates = MappingProxyType(
        {
            "x": ("start", "plane"),
            "y": ("start", "positive", "cost"),
            "positive": ("start", "cost"),
            "sheet": ("start", "header_row", "keep_rows", "skip_rows", "x", "y", "positive", "category", "where"),
            **dict.fromkeys(("degree", "hidden", *_SHAPING), ("start", "plane")),
            "standardize": ("start",),
        }
    )

    def __init__(self, key: str, sample: str = FIRST_SAMPLE) -> None:
        super().__init__(key, SAMPLES[sample].settings)
        self.shelf = Shelf()
        self.source = self.shelf.find(sample)  # None while a link waits for the visitor's own file
        self.offered: TableState | None = None  # a new file, which goes on the shelf only once it can be read
        self.pasted = ""  # what is in the Paste box

    def copy(self) -> Self:
        twin = super().copy()
        twin.shelf, twin.offered = self.shelf.copy(), twin.offered and twin.offered.copy()
        twin.source = twin.source and (twin.shelf.find(twin.source.key) or twin.source.copy())
        return twin

    @property
    def has_own_table(self) -> bool:
        return self.source is not None and self.source.sample == OWN

    def files(self) -> list[File]:
        """Every file of the visitor's own that this holds."""
        sources = [*self.shelf.sources, self.offered and self.offered.source]
        sources += [source.new_rows for source in sources if source]
        return [source.file for source in sources if source and source.data]

    def table(self) -> Table:
        if self.source is None:
            raise InputError("This link is for a table of your own, which it does not hold. Upload or paste the table.")
        return self.source.table(read_options(self.settings))

    def question(self) -> Question:
        source = self.source
        return *super().question(), source, source and source.edits

    def make_race(self, settings: CompareSettings, earlier: Comparison | None) -> Comparison:
        assert self.source
        return Comparison(self.source.table(read_options(settings)), settings, earlier)

    def opening(self, race: Comparison, notices: list[Notice]) -> Comparison:
        """Only new columns are given more epochs, so that the visitor can take them away again."""
        if (self.shown and self.shown.race.dataset is race.dataset) or (longer := with_time_to_arrive(race)) is race:
            return race
        before, after = race.settings.epochs, longer.settings.epochs
        notices.append(Notice(f"It now runs {after:,} epochs: after {before}, Batch is still on its way."))
        return longer

    def make_figures(self, race: Comparison, view: View, kept: Sequence[Kept], earlier: Figures | None) -> TableFigures:
        return TableFigures(race, view, kept, earlier)

    def ground(self, settings: CompareSettings) -> Ground:
        source = self.source
        shaping = {spec.label: getattr(settings, n) for n, spec in settings.specs().items() if n not in OF_THE_DESCENT}
        return {"table": source and source.key, "the cells": (source and source.edits) or None} | shaping

    def built_in(self, race: Comparison, ground: Ground) -> Table | None:
        has_formulas = not {*race.settings.x, race.settings.y} <= set(race.table.columns)
        is_altered = ground["the cells"] or race.settings.chosen().keys() & {"where", *OVERRIDES}
        return race.table if ground["table"] in SAMPLES and not (has_formulas or is_altered) else None

    def accept(self, shown: Shown[Comparison, TableFigures], notices: list[Notice], asked: Question) -> bool:
        with self.turn:
            epochs = self.settings.epochs
            if (accepted := super().accept(shown, notices, asked)) and self.source:
                self.source.fitted = True
                if self.settings.epochs != epochs:
                    self.source.given_epochs = self.settings.epochs
            return accepted

    def change(self, **changes: object) -> None:
        """A sample's opening rate was chosen for its opening model; any other model gets the safe default."""
        opening = SAMPLES[self.source.name].settings if self.source and self.source.sample != OWN else None
        model = {"x", "y", "positive", "degree", "hidden", "cost", "optimizer", "standardize", *_SHAPING}
        if opening and self.settings.rate == opening.rate and model & changes.keys():
            changes = {"rate": None} | changes
        if changes.keys() & set(READING):
            self.trusted = False  # the columns may have other names now
        super().change(**changes)

    def query(self) -> dict[str, list[str]]:
        return {"sample": [self.source.sample if self.source else OWN]} | super().query()

    def filters_by_number(self) -> dict[str, list[str]]:
        """What an address has in place of the filters on the visitor's own table, so that Back can undo one."""
        if not (self.source and self.settings.where):
            return {}
        known = self.source.filters
        return {"filters": [known.setdefault(self.settings.where, str(len(known) + 1))]}

    def open_link(self, query: Query, table: str | None = None) -> None:
        """A link that names its target is complete. A shorter one is read as changes to the sample's opening.

        `table` is the key of the visitor's own table that the link is for, if that is known.
        """
        name = query.get("sample", [FIRST_SAMPLE])[-1]
        unknown = name != OWN and name not in SAMPLES
        source = self._own_table(query, table) if name == OWN else self.shelf.find(FIRST_SAMPLE if unknown else name)
        if source and name == OWN:
            numbered = (where for where, number in source.filters.items() if number in query.get("filters", ()))
            query = {"where": next(numbered, ()), **query}
        if source is not self.source:
            self._show(source, self.settings)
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

    def _own_table(self, query: Query, key: str | None) -> Source | None:
        """One table's overrides must never reach another, so a link from elsewhere must match the table on screen."""
        if key:
            return next((source for source in self.shelf.own if source.key == key), None)
        linked = CompareSettings().with_query(query)[0]
        same = all(getattr(linked, name) == getattr(self.settings, name) for name in ("x", "y", *OVERRIDES))
        return self.source if same and self.source in self.shelf.own else None

    def _show(self, source: Source | None, settings: CompareSettings) -> None:
        with self.turn:
            if self.source:
                self.source.settings = self.settings
            self.source, self.settings, self.view = source, settings, self.view.changed(plane=None, zoom=None)
            self.notices, self.offered, self.preset = [], None, None
            if source and source.sample == OWN:
                self.shelf.rest_all_but(source)

    def choose_table(self, key: str) -> None:
        """A sample opens with its own settings, and the visitor's table with those that it last had."""
        if (source := self.shelf.find(key)) and source is not self.source:
            self._show(source, source.settings if source.sample == OWN else SAMPLES[key].settings)

    def remove_table(self) -> None:
        """Erase the visitor's table that is on screen, in every tab that has it."""
        if (source := self.source) and source.sample == OWN:
            for erased in filter(None, (source, source.new_rows)):
                erased.file.erase()
            self.drop_erased(announce=False)

    def drop_erased(self, announce: bool = True) -> None:
        for source in self.shelf.sources:
            if source.new_rows and source.new_rows.file.erased:
                source.new_rows = None
        for source in [source for source in self.shelf.own if source.file.erased]:
            self._forget(source)
            if announce:
                self.notices.append(Notice(f"“{source.name}” was removed in another tab.", warning=True))

    def _forget(self, source: Source) -> None:
        with self.turn:
            if source is self.source:
                self.choose_table(FIRST_SAMPLE)
            if self.shown and self.shown.ground["table"] == source.key:
                self.clear()
            source.rest()
            self.shelf.own = [own for own in self.shelf.own if own.key != source.key]
            self.kept = self.kept.clearing({"table": source.key})

    def offer(self, name: str, data: bytes) -> None:
        """Choices about how to descend carry over to a new table. Those about the last table, or a sample's, do not."""
        settings = self.settings
        if self.source and self.source.sample != OWN:
            opening = SAMPLES[self.source.name].settings.chosen()
            settings = settings.changed(**{k: None for k, v in opening.items() if getattr(settings, k) == v})
        if self.source:
            given = ("epochs",) * (settings.epochs == self.source.given_epochs)
            settings = settings.changed(**dict.fromkeys(_OF_THE_TABLE + given))
        offered = TableState(f"{self.key}-offered")
        offered.source, offered.settings = Source(File(name, data)), settings
        with self.turn:
            self.offered = offered

    def take_offer(self, offered: "TableState", table: Table) -> None:
        """The offered file has been read. Only a waiting link's columns get a notice if they are absent."""
        settings = offered.settings
        if self.source and not (settings.y and ingredients(table, (*settings.x, settings.y))):
            settings = settings.changed(x=None, y=None)
        if self.source:  # at `auto`, and in large batches, the three methods would draw one line
            settings = settings.changed(rate="bold", batch_size=_OPENING_BATCH if len(table.lines) > 40 else None)
        with self.turn:
            if self.offered is not offered or not (source := offered.source):
                return
            self.take(source, settings)
            self.trusted, self.pasted = False, "" if source.name == PASTED else self.pasted

    def take(self, source: Source, settings: CompareSettings) -> None:
        """Show this table. One that is new goes on the shelf."""
        with self.turn:
            dropped = [] if source in self.shelf.sources else self.shelf.add(source)
            self._show(source, settings)
            for old in dropped:
                self._forget(old)
                text = f"“{old.name}” has left the list of tables, to make room for this one."
                self.notices += [Notice(text, warning=True)] * old.fitted

    def fit_columns(self, table: Table) -> None:
        """After a link or another way of reading the file, forget chosen columns that the table does not have."""
        for name in ("x", "y"):
            chosen = self.settings.x if name == "x" else [self.settings.y] if self.settings.y is not None else []
            try:
                for column in chosen:
                    resolve(table, column)
            except InputError as error:
                self.settings = self.settings.changed(**{name: None, "start": None})
                self.notices.append(Notice(f"{error} Another column is used instead.", warning=True))


class FunctionState(PageState[ExploreSettings, Exploration, FunctionFigures]):
    outdates = MappingProxyType({"formula": ("start", "window", "rate", "sequential")})

    def __init__(self, key: str) -> None:
        super().__init__(key, FUNCTIONS[FIRST_FUNCTION].settings)
        self.words = NO_WORDS  # as a table has them
        self.words_for: Settings | None = None

    def make_race(self, settings: ExploreSettings, earlier: Exploration | None) -> Exploration:
        return Exploration(settings, earlier)

    def make_figures(
        self, race: Exploration, view: View, kept: Sequence[Kept], earlier: Figures | None
    ) -> FunctionFigures:
        return FunctionFigures(race, view, kept, earlier)

    def ground(self, settings: ExploreSettings) -> Ground:
        return {"the function": "".join(settings.formula.split())}

    def built_in(self, race: Exploration, ground: Ground) -> str | None:
        formula = race.settings.formula
        return formula if formula in _BUILT_IN_FORMULAS else None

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

"""The state for one slide of a lesson. It is made afresh for each slide, so it touches nothing of the visitor's."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from gdviz.errors import InputError
from gdviz.experiment.compare import Comparison
from gdviz.figures.contours import Frame
from gdviz.figures.figures import MOST_KEPT, Figures, Kept
from gdviz.figures.style import plain
from gdviz.figures.table_figures import TableFigures
from gdviz.lessons.course import Opening, Slide
from gdviz.lessons.presets import FIRST_SAMPLE
from gdviz.notices import Notice, Remedy
from gdviz.player.payload import Controls
from gdviz.settings import View
from gdviz.text import listed
from gdviz.ui.state.page_state import PageState, Query
from gdviz.ui.state.shown import Shown
from gdviz.ui.state.source import File, Source
from gdviz.ui.state.states import FunctionState, TableState

IN_THE_PLAYER = ("rate", "start")  # the dial and a click set these, to any value


class _OfSlide(PageState[Any, Any, Any]):
    slide: Slide
    revealed = False

    def set_up(self, slide: Slide) -> None:
        self.slide, self.view = slide, slide.view
        self.revealed = not (slide.question or slide.answer)
        for settings in slide.kept[-MOST_KEPT:]:
            self.settings = settings
            try:
                self.accept(*self.compute())
                self.keep(True)
            except InputError as error:
                self.notices.append(Notice(f"A kept run is not shown. {error}", warning=True))
        self.settings, self.exercise = slide.settings, slide.exercise

    @property
    def moved(self) -> list[str]:
        """The live settings that are no longer the slide's, and so no longer those that its words are about."""
        return [name for name in self.slide.live if self.value(name) != self.slide.value(name)]

    def change(self, **changes: Any) -> None:
        """The rate stays unless it is changed, and whatever else a change has reset comes back when it is undone."""
        rate = self.settings.rate
        super().change(**({} if isinstance(rate, tuple | str) else {"rate": rate}) | changes)
        if not self.moved:
            self.settings = self.slide.settings

    def offers(self, remedy: Remedy) -> bool:
        return super().offers(remedy) and remedy.changes.keys() <= set(self.slide.live)

    def go_back(self) -> None:
        with self.turn:
            self.settings, self.view, self.notices = self.slide.settings, self.slide.view, []

    def controls(self, shown: Shown[Any, Any], live: Collection[str] | None, follow_pause: bool) -> Controls:
        """The slide's own panels, and a player that does not run ahead of the question."""
        waits = self.slide.opens is Opening.STILL or (self.slide.opens is Opening.START and not self.revealed)
        return replace(super().controls(shown, live, follow_pause), panels=self.slide.panels, waits=waits)

    def changes(self) -> dict[str, list[str]]:
        """For the link: the live settings that are no longer the slide's."""
        return {name: self.spec(name).texts(value) for name in self.moved if (value := self.value(name)) is not None}

    def restore(self, query: Query) -> None:
        """Take the live settings from a link. One that does not suit the slide is passed over, with a notice."""
        for name in self.slide.live:
            if texts := query.get(name):
                try:
                    self._take(name, self.parse(name, texts if self.spec(name).kind.repeats else texts[-1]))
                except InputError as error:
                    text = f"The link's {name} is not used, and the slide keeps its own. {error}"
                    self.notices.append(Notice(text, warning=True))

    def _take(self, name: str, value: Any) -> None:
        offered = self.slide.choices.get(name)
        if offered and name not in IN_THE_PLAYER and value not in offered:
            raise InputError(f"Here {name} must be {listed(map(self.spec(name).kind.write, offered), 'or')}.")
        if name in View.specs():
            self.view = self.view.changed(**{name: value})
        else:
            race = self.make_race(self.settings.changed(**{name: value}), None)
            race.check()
            self.settings = race.settings


class TableSlideState(_OfSlide, TableState):
    def make_figures(self, race: Comparison, view: View, kept: Sequence[Kept], earlier: Figures | None) -> TableFigures:
        """A slide's frame stays put when the start moves, so that the class can click round one contour."""
        if "paths" in self.slide.panels or self.slide.frame:
            view = view.changed(diagram=False)
        figures = super().make_figures(race, view, kept, earlier)
        if self.slide.frame and not view.zoom:
            left, right, bottom, top = self.slide.frame
            figures.frame = Frame((left, bottom), (right, top), True)
        if self.slide.axes:
            across, up = map(plain, self.slide.axes)
            figures.plane = replace(figures.plane, labels=(across, up))
        return figures

    def let_go(self) -> None:
        """Of the author's table, once the slide is left. A control's callback holds this state for good."""
        if self.slide.table:
            self.slide, self.source = replace(self.slide, table=None), self.shelf.find(FIRST_SAMPLE)
            self.clear()


class FunctionSlideState(_OfSlide, FunctionState):
    pass


SlideState = TableSlideState | FunctionSlideState


def slide_state(slide: Slide) -> SlideState:
    state = TableSlideState("lesson", slide.sample or FIRST_SAMPLE) if slide.on_table else FunctionSlideState("lesson")
    if slide.table and isinstance(state, TableState):
        state.source = Source(File(slide.table.name, slide.table.data))
    state.set_up(slide)
    return state

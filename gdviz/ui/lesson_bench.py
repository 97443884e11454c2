"""The bench for one slide of a lesson. It is made afresh for each slide, so it touches nothing of the visitor's."""

from collections.abc import Sequence
from typing import Any

from gdviz.errors import InputError
from gdviz.experiment.compare import Comparison
from gdviz.figures.contours import Frame
from gdviz.figures.fit_stage import FitStage
from gdviz.figures.stage import Kept, Stage
from gdviz.lessons.course import Opening, Slide
from gdviz.notices import Notice
from gdviz.player.scene import Scene
from gdviz.settings import View
from gdviz.text import listed
from gdviz.ui.bench import Bench, Query
from gdviz.ui.benches import FunctionBench, TableBench

_ROW = 3  # the widths of the panels in one row add up to this


class _OfSlide(Bench[Any, Any, Any]):
    slide: Slide
    revealed = False

    def set_up(self, slide: Slide) -> None:
        self.slide, self.view = slide, slide.view
        for settings in slide.kept:
            self.settings = settings
            self.accept(*self.compute())
            self.keep(True)
        self.settings = slide.settings

    def extras(self) -> Scene:
        """The slide's own panels, and a player that does not run ahead of the question."""
        assert self.shown
        scene, slide = self.shown.scene, self.slide
        waits = slide.opens is Opening.STILL or (slide.opens is Opening.START and not self.revealed)
        panels = {panel["id"]: panel for panel in scene["panels"]}
        chosen = [panels[name] | {"width": _ROW / len(slide.panels)} for name in slide.panels]
        clock = scene["clock"] | {"open": 0 if waits else None}
        return super().extras() | {"panels": chosen or scene["panels"], "clock": clock}

    def changes(self) -> dict[str, list[str]]:
        """For the link: the live settings that are no longer the slide's."""
        values = {name: self.value(name) for name in self.slide.live}
        moved = {name: value for name, value in values.items() if value not in (self.slide.value(name), None)}
        return {name: self.spec(name).texts(value) for name, value in moved.items()}

    def restore(self, query: Query) -> None:
        """Take the live settings from a link. One that does not suit the slide is passed over, with a notice."""
        for name in self.slide.live:
            if texts := query.get(name):
                try:
                    self._take(name, self.spec(name).parse(texts if self.spec(name).kind.repeats else texts[-1]))
                except InputError as error:
                    text = f"The link's {name} is not used, and the slide keeps its own. {error}"
                    self.notices.append(Notice(text, warning=True))

    def _take(self, name: str, value: Any) -> None:
        offered = self.slide.choices.get(name)
        if offered and value not in offered:
            raise InputError(f"Here {name} must be {listed(map(self.spec(name).kind.write, offered), 'or')}.")
        if name in View.specs():
            self.view = self.view.changed(**{name: value})
        else:
            race = self.make_race(self.settings.changed(**{name: value}), None)
            race.rate_choices  # noqa: B018 (reading it checks that there is one rate for each run)
            self.settings = race.settings


class TableSlideBench(_OfSlide, TableBench):
    def make_stage(self, race: Comparison, view: View, kept: Sequence[Kept], earlier: Stage | None) -> FitStage:
        """A slide's frame stays put when the start moves, so that the class can click round one contour."""
        stage = super().make_stage(race, view, kept, earlier)
        if self.slide.frame and not view.zoom:
            left, right, bottom, top = self.slide.frame
            stage.frame = Frame((left, bottom), (right, top), True)
        return stage


class FunctionSlideBench(_OfSlide, FunctionBench):
    pass


SlideBench = TableSlideBench | FunctionSlideBench


def slide_bench(slide: Slide) -> SlideBench:
    bench = TableSlideBench("lesson", slide.sample) if slide.sample else FunctionSlideBench("lesson")
    bench.set_up(slide)
    return bench

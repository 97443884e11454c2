"""One visitor's settings on one page, and how they become the result on screen."""

import itertools
import threading
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Mapping, Sequence
from copy import copy
from typing import Any, Generic, Self, TypeVar

from gdviz.engine import stand_in
from gdviz.errors import InputError
from gdviz.experiment.exercise import Exercise
from gdviz.experiment.presets import PRESETS
from gdviz.experiment.race import Race
from gdviz.figures.figures import Figures, Kept
from gdviz.limits import RATES_ON_ONE_PLOT
from gdviz.notices import Notice, Remedy
from gdviz.player.payload import Controls
from gdviz.settings import Settings, View
from gdviz.settings.kinds import AUTOMATIC_RATES, Rate
from gdviz.settings.schema import Spec
from gdviz.ui.server.shared import SHARED
from gdviz.ui.state.kept import Ground, KeptRun, KeptRuns
from gdviz.ui.state.shown import FiguresType, RaceType, Shown
from gdviz.ui.state.sweep import Sweep
from gdviz.ui.state.typed import with_decimal_point

SettingsType = TypeVar("SettingsType", bound=Settings)
Query = Mapping[str, Sequence[str]]
Question = tuple[object, ...]
_ONE_FOR_EACH = ("rate", "start")  # lists that are typed, and whose right length only the race knows
_serials = itertools.count()


class PageState(ABC, Generic[SettingsType, RaceType, FiguresType]):
    # A change to a setting on the left makes those on the right meaningless, so they go back to their defaults.
    outdates: Mapping[str, tuple[str, ...]]

    def __init__(self, key: str, settings: SettingsType, view: View | None = None) -> None:
        self.key = key  # keeps this state's widgets apart from another's
        self.settings, self.view = settings, view or View()
        self.notices: list[Notice] = []  # about the last thing that the visitor did
        self.trusted = True  # False after a link or a new table, when a setting that does not fit is dropped
        self.preset: str | None = None  # clicked, and not yet worked out
        self.blamed: str | None = None  # the setting that the last attempt at a result failed on
        self.adjusted = False  # the last result changed settings whose controls had been drawn already
        self.exercise: Exercise | None = None  # while there is one, nothing chooses the rate for the visitor
        self.kept = KeptRuns()
        self.paused: list[int] = []  # the update at which each run stands in the player
        self.shown: Shown[RaceType, FiguresType] | None = None
        self._sweep = Sweep()
        self._subject = next(_serials)
        self.turn = threading.RLock()  # a run of the page that is stopping may overlap the next run's changes

    @abstractmethod
    def make_race(self, settings: SettingsType, earlier: RaceType | None) -> RaceType: ...

    @abstractmethod
    def make_figures(
        self, race: RaceType, view: View, kept: Sequence[Kept], earlier: Figures | None
    ) -> FiguresType: ...

    @abstractmethod
    def ground(self, settings: SettingsType) -> Ground:
        """The paths of races on the same ground can be drawn in one picture."""

    @abstractmethod
    def built_in(self, race: RaceType, ground: Ground) -> Hashable:
        """The sample's table or the built-in formula. None if the race has any of the visitor's cells or words."""

    def copy(self) -> Self:
        """Without the result, which can be computed again."""
        twin = copy(self)
        twin.shown, twin.notices, twin._sweep, twin.turn = None, [], Sweep(), threading.RLock()
        return twin

    def spec(self, name: str) -> Spec:
        return (self.settings.specs() | View.specs())[name]

    def value(self, name: str) -> Any:
        return getattr(self.view if name in View.specs() else self.settings, name)

    def parse(self, name: str, value: Any) -> Any:
        """A value that the visitor has given for a setting."""
        parsed = self.spec(name).parse(value)
        if self.exercise and name == "rate" and set(Rate().write(parsed).split(",")) & set(AUTOMATIC_RATES):
            raise InputError("In an exercise you choose the rate. Type a number, such as 0.1 or 1/4.")
        return parsed

    def change(self, **changes: Any) -> None:
        """A value that is not allowed changes nothing, and leaves a notice."""
        self.notices = []
        runs = len(self.shown.race.methods) if self.shown else 0
        changes = {name: with_decimal_point(value, self.spec(name).kind, runs) for name, value in changes.items()}
        if self.exercise and "rate" in changes and changes["rate"] is None:
            del changes["rate"]
        try:
            changes = {name: self.parse(name, value) for name, value in changes.items()}
        except InputError as error:
            self.notices = [Notice(str(error), warning=True)]
            return
        moved = [name for name, value in changes.items() if value != self.value(name)]
        resets: dict[str, Any] = {other: None for name in moved for other in self.outdates.get(name, ())}
        if self.exercise:
            resets.pop("rate", None)
        if isinstance(self.settings.rate, tuple) and {"method", "optimizer", "sequential", "guess"} & set(moved):
            resets["rate"] = self.settings.rate[-1] if self.exercise else None
        changes = resets | changes
        looks = {name: changes.pop(name) for name in View.specs() if name in changes}
        with self.turn:
            self.settings, self.view = self.settings.changed(**changes), self.view.changed(**looks)
            self.preset = None
        if set(moved) - {"rate"}:
            self._sweep.cancel_if_unfinished()

    def offers(self, remedy: Remedy) -> bool:
        """Whether a notice may have this button."""
        return self.exercise is None

    def query(self) -> dict[str, list[str]]:
        return self.settings.to_query() | self.view.to_query()

    def follow(self, query: Query, base: SettingsType) -> None:
        """Take the settings from a link."""
        with self.turn:
            self.settings, problems = base.with_query(query)
            self.view, more = View().with_query(query)
            self.notices, self.trusted, self.preset = problems + more, False, None

    def keep(self, wanted: bool) -> None:
        """Keep the runs on screen, or clear those that are kept."""
        if shown := self.shown:
            run = KeptRun(shown.race.settings, shown.ground)
            self.kept = self.kept.adding(run) if wanted else self.kept.clearing(shown.ground)

    def _kept_races(self, race: RaceType, ground: Ground) -> tuple[Kept, ...]:
        earlier = self.shown
        made: list[Race[Any, Any]] = [earlier.race, *(kept.race for kept in earlier.figures.kept)] if earlier else []
        known = {own.settings: own for own in made} if earlier and earlier.ground == ground else {}
        wanted: list[Any] = [run.settings for run in self.kept.on(ground)]
        return tuple(
            Kept(own.label_beside(race.settings), known.get(own) or self.make_race(own, race)) for own in wanted
        )

    def _race(self, settings: SettingsType, notices: list[Notice]) -> RaceType:
        while True:
            try:
                race = self.make_race(settings, self.shown.race if self.shown else None)
                race.check()
                return race
            except InputError as error:
                name, before = error.setting or "", self.shown.race.settings if self.shown else settings
                if not self.trusted and name in settings.chosen() and name != "formula":
                    notices.append(Notice(f"{error} The default {name} is used instead.", warning=True))
                    settings = settings.changed(**{name: None})
                elif name in _ONE_FOR_EACH and getattr(before, name) != getattr(settings, name):
                    notices.append(Notice(f"{error} The {name} is left as it was.", warning=True))
                    settings = settings.changed(**{name: getattr(before, name)})
                else:
                    raise

    def opening(self, race: RaceType, notices: list[Notice]) -> RaceType:
        """The race to show for this one. Whatever was changed gets a notice."""
        return race

    def _shared(self, race: RaceType, ground: Ground) -> RaceType:
        """A class that opens one link or slide gets one race, which later changes borrow from as usual."""
        if not (built_in := self.built_in(race, ground)) or stand_in.on_duty.is_set():
            return race
        shared: RaceType | None = SHARED.get(key := ("race", built_in, race.settings))
        if shared is None:
            # Each method comes to remember its last few runs.
            SHARED.put(key, race, (RATES_ON_ONE_PLOT + 2) * sum(run.history.weights.nbytes for run in race.runs))
        return shared or race

    def question(self) -> Question:
        """All that a result depends on."""
        return self.settings, self.view, self.preset, self.kept

    def compute(self) -> tuple[Shown[RaceType, FiguresType], list[Notice], Question]:
        """The slow part, for `work`. It changes nothing on the state, since it may be cancelled; `accept` does."""
        notices: list[Notice] = []
        asked = self.question()
        earlier, view, preset = self.shown, self.view, self.preset
        race = self.opening(self._race(self.settings, notices), notices)
        if preset:
            try:
                chosen = PRESETS[preset](race)
                (changed := race.changed(**chosen.changes)).check()
                race = changed
                notices += [Notice(chosen.remark)] * bool(chosen.remark)
            except InputError as error:
                notices.append(Notice(f"“{preset}” cannot be shown here. {error}", warning=True))
        ground = self.ground(race.settings)
        race = race if earlier else self._shared(race, ground)
        kept = self._kept_races(race, ground)
        if earlier and race.settings == earlier.race.settings and race.problem is earlier.race.problem:
            if view == earlier.figures.view and [k.race for k in kept] == [k.race for k in earlier.figures.kept]:
                return earlier, notices, asked
            race = earlier.race
        figures = self.make_figures(race, view, kept, earlier.figures if earlier else None)
        figures.panels, figures.tracks  # noqa: B018 (drawn here, where a view that does not suit can still be refused)
        return Shown(race, figures, ground), notices, asked

    def accept(self, shown: Shown[RaceType, FiguresType], notices: list[Notice], asked: Question) -> bool:
        """False, with nothing changed, if the visitor has asked for something else since."""
        with self.turn:
            if asked != self.question():
                return False
            if self.shown:
                notices = notices + self.kept.notices(self.shown.ground, shown.ground)
            if not (self.shown and self.shown.ground == shown.ground):
                self._subject, self.paused = next(_serials), []
            self.adjusted = shown.race.settings.changed(rate=None) != self.settings.changed(rate=None)
            self.shown, self.settings = shown, shown.race.settings
            self.notices, self.trusted, self.preset = self.notices + notices, True, None
            return True

    def clear(self) -> None:
        """Let go of every result, and so of the table behind them."""
        self._sweep.drop()
        self.shown = None

    def controls(
        self, shown: Shown[RaceType, FiguresType], live: Collection[str] | None, follow_pause: bool
    ) -> Controls:
        """What the player may do. `live` are the only settings that it may change, if there is a limit."""
        free = live is None
        has_dial = live is None or "rate" in live
        sweep = None
        if has_dial:
            built_in = self.built_in(shown.race, shown.ground)
            sweep = self._sweep.url(self._subject, shown.race, shown.figures, self.exercise, built_in)
        return Controls(
            editable=True,
            dial=has_dial,
            sweep=sweep,
            presets=[name for name in PRESETS if free or name != "Zigzag"],  # which changes more than the rate
            remedies=shown.remedies if free and not self.exercise else (),
            moves_start=live is None or "start" in live,
            views=list(View.specs()) if live is None else ["zoom", *live],
            paused=self.paused if follow_pause else None,
            exercise=self.exercise,
            subject=self._subject,
            serial=f"{shown.serial} {follow_pause} {hash(self.exercise) if self.exercise else 0}",
        )

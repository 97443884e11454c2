"""One visitor's settings on one page, and the results last computed from them. Nothing here draws."""

import itertools
import threading
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from gdviz.errors import InputError
from gdviz.experiment import dial
from gdviz.experiment.presets import PRESETS
from gdviz.experiment.race import Race
from gdviz.experiment.remedies import remedies
from gdviz.figures.figures import MOST_KEPT, Figures, Kept
from gdviz.lazy import lazy
from gdviz.notices import Notice, Remedy
from gdviz.player.packing import pack
from gdviz.player.payload import Controls, make_payload, sweep_payload
from gdviz.settings import Settings, View
from gdviz.settings.schema import Spec
from gdviz.ui.server.deferred import Deferred

SettingsType = TypeVar("SettingsType", bound=Settings)
RaceType = TypeVar("RaceType", bound=Race[Any, Any])
FiguresType = TypeVar("FiguresType", bound=Figures)
Query = Mapping[str, Sequence[str]]
Question = tuple[object, ...]
_serials = itertools.count()


@dataclass(frozen=True, eq=False)
class Shown(Generic[RaceType, FiguresType]):
    """What is on screen."""

    race: RaceType
    figures: FiguresType
    serial: int = field(default_factory=lambda: next(_serials))
    _packed: list[tuple[Controls, bytes]] = field(default_factory=list)

    @lazy
    def remedies(self) -> list[tuple[Remedy, ...]]:
        return [remedies(self.race, index) for index in range(len(self.race.runs))]

    def payload(self, controls: Controls) -> bytes:
        """The last one is remembered, since most runs of the page leave the player as it is."""
        last = self._packed[-1:]
        if not (last and last[0][0] == controls):
            self._packed[:] = last = [(controls, pack(make_payload(self.race, self.figures, controls)))]
        return last[0][1]


class PageState(ABC, Generic[SettingsType, RaceType, FiguresType]):
    # A change to a setting on the left makes those on the right meaningless, so they go back to their defaults.
    outdates: Mapping[str, tuple[str, ...]]

    def __init__(self, key: str, settings: SettingsType, view: View | None = None) -> None:
        self.key = key  # keeps this state's widgets apart from another's
        self.settings, self.view = settings, view or View()
        self.notices: list[Notice] = []  # about the last thing that the visitor did
        self.trusted = True  # False after a link or a new table, when a setting that does not fit is dropped
        self.preset: str | None = None  # clicked, and not yet worked out
        self.adjusted = False  # the last result changed settings whose controls had been drawn already
        self.kept: tuple[Kept, ...] = ()
        self.paused: list[int] = []  # the update at which each run stands in the player
        self.shown: Shown[RaceType, FiguresType] | None = None
        self._sweep: tuple[Hashable, Deferred] | None = None
        self._subject = next(_serials)
        self.turn = threading.RLock()  # a run of the page that is stopping may overlap the next run's changes

    @abstractmethod
    def make_race(self, settings: SettingsType, earlier: RaceType | None) -> RaceType: ...

    @abstractmethod
    def make_figures(
        self, race: RaceType, view: View, kept: Sequence[Kept], earlier: Figures | None
    ) -> FiguresType: ...

    @abstractmethod
    def same_ground(self, one: RaceType, other: RaceType) -> bool:
        """Whether the two races' paths can be drawn in one picture."""

    def spec(self, name: str) -> Spec:
        return (self.settings.specs() | View.specs())[name]

    def value(self, name: str) -> Any:
        return getattr(self.view if name in View.specs() else self.settings, name)

    def change(self, **changes: Any) -> None:
        """A value that is not allowed changes nothing, and leaves a notice."""
        self.notices = []
        try:
            changes = {name: self.spec(name).parse(value) for name, value in changes.items()}
        except InputError as error:
            self.notices = [Notice(str(error), warning=True)]
            return
        moved = [name for name, value in changes.items() if value != self.value(name)]
        resets: dict[str, Any] = {other: None for name in moved for other in self.outdates.get(name, ())}
        if isinstance(self.settings.rate, tuple) and {"method", "optimizer", "sequential", "guess"} & set(moved):
            resets["rate"] = None
        changes = resets | changes
        looks = {name: changes.pop(name) for name in View.specs() if name in changes}
        with self.turn:
            self.settings, self.view = self.settings.changed(**changes), self.view.changed(**looks)
            self.preset = None
        if self._sweep and self._sweep[1].payload is None and set(moved) - {"rate"}:
            self._sweep[1].job.cancelled = True

    def query(self) -> dict[str, list[str]]:
        return self.settings.to_query() | self.view.to_query()

    def follow(self, query: Query, base: SettingsType) -> None:
        """Take the settings from a link."""
        with self.turn:
            self.settings, problems = base.with_query(query)
            self.view, more = View().with_query(query)
            self.notices, self.trusted, self.preset = problems + more, False, None

    def keep(self, wanted: bool) -> None:
        if not (wanted and self.shown):
            self.kept = ()
            return
        races: list[Race[Any, Any]] = [
            kept.race for kept in self.kept if kept.race.settings != self.shown.race.settings
        ]
        races.append(self.shown.race)
        self.kept = tuple(Kept("", race) for race in races[-MOST_KEPT:])

    def _labelled(self, race: RaceType) -> tuple[Kept, ...]:
        """Each kept run is named by how it differs from the one on screen."""
        labelled = []
        for kept in self.kept:
            if self.same_ground(race, kept.race):  # type: ignore[arg-type]
                then, specs = kept.race.settings, race.settings.specs()
                differing = [name for name in specs if getattr(then, name) != getattr(race.settings, name)] or ["rate"]
                values = {name: getattr(then, name) for name in differing}
                texts = {name: "default" if v is None else ",".join(specs[name].texts(v)) for name, v in values.items()}
                labelled.append(Kept(", ".join(f"{n.replace('_', ' ')} {t}" for n, t in texts.items()), kept.race))
        return tuple(labelled)

    def _race(self, settings: SettingsType, notices: list[Notice]) -> RaceType:
        while True:
            try:
                race = self.make_race(settings, self.shown.race if self.shown else None)
                race.rate_choices  # noqa: B018 (reading it checks that there is one rate for each run)
                return race
            except InputError as error:
                if self.trusted or error.setting not in settings.chosen() or error.setting == "formula":
                    raise
                assert error.setting
                notices.append(Notice(f"{error} The default {error.setting} is used instead.", warning=True))
                settings = settings.changed(**{error.setting: None})

    def question(self) -> Question:
        """All that a result depends on."""
        return self.settings, self.view, self.preset, self.kept

    def compute(self) -> tuple[Shown[RaceType, FiguresType], list[Notice], Question]:
        """The slow part, for `work`. It changes nothing on the state, since it may be cancelled; `accept` does."""
        notices: list[Notice] = []
        asked = self.question()
        earlier, view, preset = self.shown, self.view, self.preset
        race = self._race(self.settings, notices)
        if preset:
            try:
                chosen = PRESETS[preset](race)
                race = race.changed(**chosen.changes)
                notices += [Notice(chosen.remark)] * bool(chosen.remark)
            except InputError as error:
                notices.append(Notice(f"“{preset}” cannot be shown here. {error}", warning=True))
        kept = self._labelled(race)
        if earlier and race.settings == earlier.race.settings and self.same_ground(race, earlier.race):
            if view == earlier.figures.view and [k.race for k in kept] == [k.race for k in earlier.figures.kept]:
                return earlier, notices, asked
            race = earlier.race
        figures = self.make_figures(race, view, kept, earlier.figures if earlier else None)
        figures.panels, figures.tracks  # noqa: B018 (drawn here, where a view that does not suit can still be refused)
        return Shown(race, figures), notices, asked

    def accept(self, shown: Shown[RaceType, FiguresType], notices: list[Notice], asked: Question) -> bool:
        """False, with nothing changed, if the visitor has asked for something else since."""
        with self.turn:
            if asked != self.question():
                return False
            if not (self.shown and self.same_ground(shown.race, self.shown.race)):
                self._subject, self.paused = next(_serials), []
            self.adjusted = shown.race.settings.changed(rate=None) != self.settings.changed(rate=None)
            self.shown, self.settings, self.kept = shown, shown.race.settings, tuple(shown.figures.kept)
            self.notices, self.trusted, self.preset = self.notices + notices, True, None
            return True

    def clear(self) -> None:
        """Let go of every result, and so of the table behind them."""
        if self._sweep:
            self._sweep[1].job.cancelled = True
        self.shown, self.kept, self._sweep = None, (), None

    def controls(
        self, shown: Shown[RaceType, FiguresType], live: Collection[str] | None, follow_pause: bool
    ) -> Controls:
        """What the player may do. `live` are the only settings that it may change, if there is a limit."""
        free = live is None
        has_dial = live is None or "rate" in live
        return Controls(
            editable=True,
            dial=has_dial,
            sweep=self._sweep_url(shown) if has_dial else None,
            presets=[name for name in PRESETS if free or name != "Zigzag"],  # which changes more than the rate
            remedies=shown.remedies if free else (),
            moves_start=live is None or "start" in live,
            zoomed=self.view.zoom if self.can_zoom(shown.race) else None,
            paused=self.paused if follow_pause else None,
            subject=self._subject,
            serial=f"{shown.serial} {follow_pause}",
        )

    def can_zoom(self, race: RaceType) -> bool:
        return False

    def _sweep_url(self, shown: Shown[RaceType, FiguresType]) -> str | None:
        """The sweep does not depend on the rate in use, so turning the dial never asks for a new one."""
        race, figures = shown.race, shown.figures
        key = self._subject, race.settings.changed(rate=None), figures.view, figures.geometry
        if self._sweep and (self._sweep[0] != key or self._sweep[1].job.cancelled):
            self._sweep[1].job.cancelled, self._sweep = True, None
        if self._sweep is None and dial.has_sweep(race):
            self._sweep = key, Deferred(lambda: pack(sweep_payload(dial.sweep(race), figures)))
        return self._sweep[1].url if self._sweep else None

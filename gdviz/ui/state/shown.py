"""The result on screen, and the payload that draws it."""

import itertools
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary

from gdviz.experiment.race import Race
from gdviz.experiment.remedies import remedies
from gdviz.figures.figures import Figures
from gdviz.notices import Remedy
from gdviz.player.packing import pack
from gdviz.player.payload import Controls, make_payload
from gdviz.ui.state.kept import Ground

RaceType = TypeVar("RaceType", bound=Race[Any, Any])
FiguresType = TypeVar("FiguresType", bound=Figures)
_serials = itertools.count()
# They last as long as their race, which may be shown in several views and to several visitors.
_remedies: "WeakKeyDictionary[Race[Any, Any], list[tuple[Remedy, ...]]]" = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Shown(Generic[RaceType, FiguresType]):
    race: RaceType
    figures: FiguresType
    ground: Ground
    serial: int = field(default_factory=lambda: next(_serials))
    _packed: list[tuple[Controls, bytes]] = field(default_factory=list)

    @property
    def remedies(self) -> list[tuple[Remedy, ...]]:
        if self.race not in _remedies:
            _remedies[self.race] = self.race.for_each_run_if_heavy(lambda index: remedies(self.race, index))
        return _remedies[self.race]

    def payload(self, controls: Controls) -> bytes:
        """The last one is remembered, since most runs of the page leave the player as it is."""
        last = self._packed[-1:]
        if not (last and last[0][0] == controls):
            self._packed[:] = last = [(controls, pack(make_payload(self.race, self.figures, controls)))]
        return last[0][1]

"""The dial's sweep for the picture on screen, which the browser fetches once that picture is up."""

from collections.abc import Hashable
from typing import Any

from gdviz.experiment import dial
from gdviz.experiment.exercise import Exercise
from gdviz.experiment.race import Race
from gdviz.figures.figures import Figures
from gdviz.player.packing import pack
from gdviz.player.payload import sweep_payload
from gdviz.ui.server.deferred import Deferred


class Sweep:
    def __init__(self) -> None:
        self._offered: tuple[Hashable, Deferred] | None = None

    def url(
        self, subject: int, race: Race[Any, Any], figures: Figures, exercise: Exercise | None, built_in: Hashable
    ) -> str | None:
        """None if a sweep would take too long. It does not depend on the rate, so the dial never asks for a new one.

        `built_in` is the sample or function, if the sweep holds nothing of the visitor's and so can be shared.
        """
        looks = figures.view, figures.geometry, len(figures.runs)
        asked = race.settings.changed(rate=None), looks, exercise and exercise.goal
        key = subject, asked
        if self._offered and (self._offered[0] != key or self._offered[1].job.cancelled):
            self.drop()
        if self._offered is None and dial.has_sweep(race):

            def compute() -> bytes:
                return pack(sweep_payload(dial.sweep(race), figures, exercise=exercise))

            self._offered = key, Deferred(compute, (built_in, asked) if built_in else None)
        return self._offered[1].url if self._offered else None

    def cancel_if_unfinished(self) -> None:
        if (offered := self._offered) and offered[1].payload is None:
            offered[1].job.cancelled = True

    def drop(self) -> None:
        offered, self._offered = self._offered, None
        if offered:
            offered[1].job.cancelled = True

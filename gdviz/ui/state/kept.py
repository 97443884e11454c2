"""Kept runs. Only their settings are held, since the same settings always give the same runs."""

from collections.abc import Mapping
from dataclasses import dataclass

from gdviz.figures.figures import MOST_KEPT
from gdviz.notices import Notice
from gdviz.settings import Settings
from gdviz.text import count, listed

# All that fixes the axes of a picture of paths, each under the name that the visitor knows it by.
Ground = Mapping[str, object]
_MOST_IN_ALL = 10 * MOST_KEPT


@dataclass(frozen=True)
class KeptRun:
    settings: Settings
    ground: Ground


@dataclass(frozen=True)
class KeptRuns:
    """Those made on other ground cannot be drawn, and wait until the visitor returns to it."""

    runs: tuple[KeptRun, ...] = ()

    def on(self, ground: Ground) -> list[KeptRun]:
        return [run for run in self.runs if run.ground == ground]

    def adding(self, new: KeptRun) -> "KeptRuns":
        here = [*(run for run in self.on(new.ground) if run != new), new]
        return KeptRuns((*self.clearing(new.ground).runs, *here[-MOST_KEPT:])[-_MOST_IN_ALL:])

    def clearing(self, ground: Ground) -> "KeptRuns":
        """Without those on this ground, or on any that it is a part of."""
        return KeptRuns(tuple(run for run in self.runs if any(run.ground[key] != ground[key] for key in ground)))

    def notices(self, before: Ground, now: Ground) -> list[Notice]:
        """Says so if a change of ground takes any off the screen."""
        if before == now or not (hidden := len(self.on(before))):
            return []
        changed = [name for name in now if before[name] != now[name]]
        cause = "the table" if "table" in changed else listed(changed)
        text = f"{count(hidden, 'kept run')} cannot be drawn after this change to {cause}. Go back to see"
        return [Notice(f"{text} {'it' if hidden == 1 else 'them'} again.", warning=True)]

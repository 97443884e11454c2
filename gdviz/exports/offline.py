"""The payload for a player with no Python behind it, where every rate of the dial must be there in advance."""

from collections.abc import Iterable
from typing import Any

from gdviz.experiment import dial
from gdviz.experiment.compare import Comparison
from gdviz.experiment.exercise import Exercise
from gdviz.experiment.explore import Exploration
from gdviz.experiment.race import Race
from gdviz.figures.figures import Figures, Kept
from gdviz.figures.function_figures import FunctionFigures
from gdviz.figures.table_figures import TableFigures
from gdviz.player.payload import Controls, Payload, make_payload, sweep_payload
from gdviz.settings import View

_PATIENCE_SECONDS = 10.0
_FEWEST_SHAPES, _MOST_SHAPES = 4, 48


def figures_for(race: Comparison | Exploration, view: View, kept: Iterable[Race[Any, Any]] = ()) -> Figures:
    faint = [Kept(own.settings.label_beside(race.settings), own) for own in kept]
    return TableFigures(race, view, faint) if isinstance(race, Comparison) else FunctionFigures(race, view, faint)


def has_dial(race: Race[Any, Any]) -> bool:
    """A file is made once and opened often, so it waits longer for its dial than the dashboard does."""
    return dial.has_sweep(race, _PATIENCE_SECONDS)


def _shapes(sweep: dial.Sweep, figures: Figures, budget: int) -> int:
    """How many frames of each fitted curve the sweep has room for."""
    values = sum(mark.points[0].size for track in figures.tracks for mark in track.marks if mark.kind == "shape")
    room = budget // max(1, 4 * values * len(sweep.rates))
    return int(min(max(room, _FEWEST_SHAPES), _MOST_SHAPES))


def offline_sweep(
    race: Race[Any, Any], figures: Figures, budget: int, exercise: Exercise | None = None, also: Iterable[float] = ()
) -> Payload:
    """`budget` is the bytes, before compression, for the fitted curves and boundaries at all the dial's rates."""
    runs = dial.sweep(race, also)
    return sweep_payload(runs, figures, _shapes(runs, figures, budget), exercise)


def offline_payload(
    race: Race[Any, Any], figures: Figures, with_dial: bool, budget: int, exercise: Exercise | None = None
) -> Payload:
    sweep = offline_sweep(race, figures, budget, exercise) if with_dial else None
    return make_payload(race, figures, Controls(dial=with_dial, sweep=sweep, exercise=exercise))

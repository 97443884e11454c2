"""The scene for a player with no Python behind it, where every rate of the dial must be there in advance."""

from typing import Any

from gdviz.experiment import dial
from gdviz.experiment.compare import Comparison
from gdviz.experiment.explore import Exploration
from gdviz.experiment.race import Race
from gdviz.figures.fit_stage import FitStage
from gdviz.figures.hill_stage import HillStage
from gdviz.figures.stage import Stage
from gdviz.player.scene import Scene, ladder, scene
from gdviz.settings import View

_PATIENCE_SECONDS = 10.0
_FEWEST_SHAPES, _MOST_SHAPES = 4, 48


def stage_for(race: Comparison | Exploration, view: View) -> Stage:
    return FitStage(race, view) if isinstance(race, Comparison) else HillStage(race, view)


def has_dial(race: Race[Any, Any]) -> bool:
    """A file is made once and opened often, so it waits longer for its dial than the dashboard does."""
    return dial.has_ladder(race, _PATIENCE_SECONDS)


def _shapes(race: Race[Any, Any], stage: Stage, budget: int) -> int:
    """How many frames of each fitted curve the ladder has room for."""
    values = sum(mark.points[0].size for track in stage.tracks for mark in track.marks if mark.kind == "shape")
    room = budget // max(1, 4 * values * len(dial.ladder_rates(race)))
    return int(min(max(room, _FEWEST_SHAPES), _MOST_SHAPES))


def offline_scene(race: Race[Any, Any], stage: Stage, with_dial: bool, budget: int) -> Scene:
    """`budget` is the bytes, before compression, for the fitted curves and boundaries at all the dial's rates."""
    rungs = ladder(race, stage, _shapes(race, stage, budget)) if with_dial else None
    return scene(race, stage, editable=False) | {"ladder": rungs, "hideDial": not with_dial}

"""Each ready-made function shows what docs/functions.md says that it does."""

import pytest

from gdviz.experiment.explore import Exploration
from gdviz.lessons.presets import FUNCTIONS
from gdviz.problems.findings import overshoots

OPENINGS = {
    "parabola": ("converged", "lowest point"),
    "double-well": ("local-minimum", "Elsewhere in view"),
    "valley": ("slow", "narrow valley"),
    "saddle": ("saddle", "no minimum"),
    "plateau": ("slow", "plateau"),
    "rosenbrock": ("converged", "since step 4,"),
    "himmelblau": ("converged", "lowest point"),
    "pits": ("local-minimum", "in a pit"),
    "kink": ("oscillating", "kink"),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_opens_on_what_it_is_there_to_show(name):
    (run,), (verdict, words) = Exploration(FUNCTIONS[name].settings).runs, OPENINGS[name]
    assert run.verdict == verdict
    assert words in run.message


@pytest.mark.parametrize("rate", [FUNCTIONS["valley"].settings.rate, "auto", "best"])
def test_momentum_beats_plain_descent_in_the_narrow_valley(rate):
    settings = FUNCTIONS["valley"].settings
    plain, momentum = Exploration(settings.changed(optimizer=("plain", "momentum"), rate=rate)).runs
    assert (plain.verdict, momentum.verdict) == ("slow", "converged")
    assert overshoots(Exploration(settings).runs[0].history)

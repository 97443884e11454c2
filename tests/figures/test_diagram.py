"""The network diagram draws the run's own numbers, in the places where the browser expects them."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import gdviz
from gdviz.exports.offline import offline_payload
from gdviz.figures.panel import padded
from gdviz.figures.table_figures import TableFigures
from gdviz.player.packing import pack
from gdviz.settings import View
from gdviz.tables.samples import sample_path

XOR = pd.read_csv(sample_path("xor"))


def drawn(table=XOR, view=None, **settings):
    usual = {"x": ["x1", "x2"], "y": "signs", "method": "batch", "epochs": 5}
    return TableFigures(gdviz.compare(table, **usual | settings).experiment, view or View())


def square(levels):
    side = round(len(levels) ** 0.5)
    return levels.reshape(side, side) / 127


def test_a_known_network_is_drawn_as_worked_out_by_hand():
    """z = 2·relu(x1) − 3·relu(−x2) + relu(−1), and the last unit is dead."""
    start = [0, 2, -3, 1, 0, 1, 0, 0, 0, -1, -1, 0, 0]
    figures = drawn(hidden=3, activation="relu", standardize=False, start=start, rate=1e-12)
    frame = figures.tracks[0].film["frames"][-1]
    assert np.sign(frame["lines"]).tolist() == [1, 0, 0, -1, 0, 0, 1, -1, 1]
    assert frame["lines"][8] < frame["lines"][6] < -frame["lines"][7]
    assert frame["dead"] == [2]

    def centres(picture):
        x, y = (np.linspace(*padded(XOR[name]), 2 * len(picture) + 1)[1::2] for name in ("x1", "x2"))
        return np.meshgrid(x, y[::-1])

    first, second, _ = map(square, np.split(frame["units"], 3))
    x, y = centres(first)
    assert first == pytest.approx(x.clip(0) / x.max(), abs=0.005)
    assert second == pytest.approx(y.clip(max=0) / y.min(), abs=0.005)
    x, y = centres(prediction := square(frame["prediction"]))
    assert prediction == pytest.approx(2 * expit(2 * x.clip(0) + 3 * y.clip(max=0)) - 1, abs=0.005)


def test_the_bars_show_a_vanishing_gradient():
    figures = drawn(hidden=(3, 3, 3), activation="sigmoid")
    film = figures.tracks[0].film
    assert (film["at"][0], film["at"][-1]) == (0, 5)
    assert (np.diff(film["frames"][-1]["bars"]) > 0.1).all()
    assert film["frames"][-1]["sizes"][0] in figures.panels[0].description


@pytest.mark.parametrize(
    ("hidden", "view", "large"),
    [(0, {}, "paths"), (2, {}, "network"), (2, {"diagram": False}, "paths"), (2, {"surface": True}, "surface")],
)
def test_only_a_network_has_a_diagram_and_only_while_it_is_shown(hidden, view, large):
    figures = drawn(view=View(**view), hidden=hidden)
    assert figures.panels[0].id == large
    assert ("diagram" in figures.views, figures.tracks[0].film is not None) == (hidden > 0, large == "network")


def test_plotly_s_figures_have_the_contours():
    assert "paths" in gdviz.compare(XOR, x=["x1", "x2"], y="signs", hidden=2, epochs=2).figures()


@pytest.mark.parametrize(("inputs", "rate"), [(1, 1e200), (2, 1e3), (30, 0.01)])
def test_any_network_gives_a_small_film_even_as_it_explodes(inputs, rate):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, inputs + 1))).add_prefix("c")
    columns = {"x": list(table)[1:], "y": "c0", "method": ["batch", "sgd"]}
    figures = drawn(table, hidden=(32,) * 4, activation="relu", rate=rate, **columns)
    layers = figures.panels[0].diagram["layers"]
    assert len(figures.tracks[0].film["frames"][-1]["lines"]) == np.dot(layers[:-1], layers[1:])
    assert len(pack(offline_payload(figures.race, figures, False, 0))) < 2_000_000

"""What the panels draw, by their coordinates."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import gdviz
from gdviz.experiment import dial
from gdviz.experiment.explore import Exploration
from gdviz.exports.offline import figures_for
from gdviz.figures.function_figures import FunctionFigures
from gdviz.figures.table_figures import TableFigures
from gdviz.lessons.presets import FUNCTIONS, SAMPLES
from gdviz.player.packing import pack
from gdviz.player.payload import Controls, make_payload, sweep_payload
from gdviz.problems.table.facts import Overfit
from gdviz.settings import ExploreSettings, View
from gdviz.tables.samples import sample_path

STUDY = pd.read_csv(sample_path("study"))
VIEWS = [View(), View(gap=True, split=True, zoom=True, residuals=True, axis="seconds", log_axis=False, basins=True)]
VIEWS.append(View(surface=True, split=True, axis="rows"))


def staged(view=None, table=STUDY, **settings):
    race = gdviz.compare(table, **{"x": "hours", "y": "grade"} | settings).experiment
    return race, TableFigures(race, view or View())


def marks(figures, run, panel):
    return [mark for mark in figures.tracks[run].marks if mark.panel == panel]


@pytest.mark.parametrize("rate", [None, 1e-12, 1e6])
@pytest.mark.parametrize("name", [*SAMPLES, *FUNCTIONS])
def test_every_preset_makes_a_payload_at_any_rate(name, rate):
    chosen = (SAMPLES | FUNCTIONS)[name].settings.chosen() | ({"rate": rate} if rate else {})
    if name in SAMPLES:
        race = gdviz.compare(sample_path(name), **chosen | {"epochs": 10}).experiment
    else:
        race = gdviz.explore(chosen.pop("formula", "x^2 + 5"), **chosen | {"steps": 30}).experiment
    for view in VIEWS:
        figures = figures_for(race, view)
        made = make_payload(race, figures, Controls(editable=True, moves_start=True))
        plots = {panel.id for panel in figures.panels if not panel.diagram}
        assert {mark["panel"] for track in made["tracks"] for mark in track["marks"]} == plots, view
        assert len(pack(made)) < 2_000_000, view
        if rate is None and view == View():
            assert all(go.Figure(figure).data for figure in figures.as_dicts().values())


def test_the_contours_are_the_cost_in_the_optimizers_space():
    _, figures = staged(standardize=False)
    ground = figures.panels[0].traces[0]
    intercept, slope = ground["x"][7], ground["y"][60]
    cost = np.mean((intercept + slope * STUDY.hours - STUDY.grade) ** 2) / 2
    assert ground["customdata"][60, 7] == pytest.approx(cost, rel=1e-6)


def test_curves_and_lines_are_those_of_the_true_iterates():
    race, figures = staged(rate=0.1, batch_size=8)
    intercept, slope = race.problem.design.own_units(race.runs[1].history.weights[9])
    (curve,), (line,) = marks(figures, 1, "loss"), marks(figures, 1, "data")
    cost = np.mean((intercept + slope * STUDY.hours - STUDY.grade) ** 2) / 2
    assert curve.points[9] == pytest.approx(
        [(60 + 8) / 60, cost]
    )  # eight updates make an epoch, with a short last batch
    assert line.points[9, :, 1] == pytest.approx(intercept + slope * line.points[9, :, 0])


def test_the_frame_holds_the_start_and_the_optimum_whatever_the_rate():
    (race, calm), (_, wild) = staged(rate=0.1, start=[90, -30]), staged(rate=50, start=[90, -30])
    assert calm.frame == wild.frame
    for point in ([90, -30], race.optimum.weights):
        assert (np.abs(point - calm.frame.centre) < calm.frame.half).all()


def test_a_slice_passes_through_the_optimum_and_says_so():
    for plane in [(), ("sleep", "hours"), ("main",)]:
        race, figures = staged(View(plane=plane), x=["hours", "sleep"])
        assert figures.plane.weights(figures.plane.place(race.optimum.weights)) == pytest.approx(race.optimum.weights)
        assert "slice" in figures.panels[0].note
    assert staged(View(plane=("sleep", "hours")), x=["hours", "sleep"])[1].plane.axes.tolist() == [[0, 0, 1], [0, 1, 0]]


def test_a_boundary_lies_where_the_classes_are_equally_likely():
    race, figures = staged(table=sample_path("exam"), x=["hours", "sleep"], y="passed")
    run, (boundary,) = race.runs[0], marks(figures, 0, "data")
    assert run.answer.intercept + boundary.points[-1] @ list(run.answer.coefficients.values()) == pytest.approx(
        [0, 0], abs=1e-9
    )


@pytest.mark.parametrize("start", [(9, 1, 0.2), (9, -0.1, 1), (-9, 1, 1)])
def test_a_boundary_outside_the_picture_keeps_a_point_for_the_arrow(start):
    race, figures = staged(table=sample_path("exam"), x=["hours", "sleep"], y="passed", start=start, epochs=1)
    (boundary,), layout = marks(figures, 0, "data"), figures.panels[2].layout
    point, (low, high) = boundary.points[0, 0], np.transpose([layout[f"{name}axis"]["range"] for name in "xy"])
    assert start[0] + race.problem.design.transform(point[None])[0] @ start[1:] == pytest.approx(0, abs=1e-9)
    assert ((point < low) | (point > high)).any()


def test_there_is_no_star_without_an_optimum():
    separable = STUDY.assign(grade=STUDY.hours > 5)
    for figures in (staged(table=separable)[1], staged(View(diagram=False), hidden=8, epochs=3)[1]):
        assert [trace["name"] for trace in figures.panels[0].above] == ["Start"]


def test_a_large_table_is_drawn_from_a_labelled_sample():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"hours": rng.normal(size=30_000), "grade": rng.integers(0, 2, 30_000)})
    paths, loss, data = staged(table=table, epochs=2)[1].panels
    assert all("sample" in panel.note for panel in (paths, loss, data))
    assert len(data.traces[0]["x"]) <= 1001


def test_the_spread_holds_the_run_and_a_cloud_of_twenty():
    _, figures = staged(View(spread=True), rate=0.1, method="sgd")
    band, (curve,) = figures.panels[1].traces[-1], marks(figures, 0, "loss")
    low, high = np.split(band["y"], 2)
    assert (low <= curve.points[:, 1]).all()
    assert (curve.points[:, 1] <= high[::-1]).all()
    assert len(set(figures.panels[0].traces[-1]["x"])) == 20


def test_the_basin_map_splits_at_the_hill_between_two_pits():
    race = gdviz.explore("(x^2 - 1)^2", start=1.5, rate=0.02, steps=300, window=[-2, 2]).experiment
    basins = FunctionFigures(race, View(basins=True)).panels[0].traces[-1]
    left, right = set(basins["z"][0, basins["x"] < -0.01]), set(basins["z"][0, basins["x"] > 0.01])
    assert len(left) == len(right) == 1
    assert left != right


def test_each_swept_run_is_the_run_at_that_rate():
    race, figures = staged(rate=0.1)
    made = sweep_payload(dial.sweep(race), figures)
    rates = np.array(made["rates"])
    assert len(rates) >= 64
    assert {0.001, 0.01, 0.1} <= set(rates)
    for run, limit in enumerate(made["limits"]):
        assert (np.abs(np.log(rates / limit["rate"])) < 0.1).sum() >= 4
        for swept in (5, 40, len(rates) - 12):
            alone = race.changed(rate=rates[swept]).runs[run]
            assert made["runs"][run][swept]["verdict"] == alone.verdict
            if not alone.judgement.verdict.failed:
                assert made["runs"][run][swept]["track"]["marks"][0]["points"][-2:] == pytest.approx(alone.weights)


def test_the_dial_follows_the_scale_of_the_problem():
    race = gdviz.compare(sample_path("houses"), x="area", y="price", optimizer="adam").experiment
    low, high = dial.span(race)
    assert all(low < run.rate < high for run in race.runs)
    assert high > 1e5


@pytest.mark.parametrize(
    ("formula", "settings", "low", "high"),
    [
        ("2πr^2 + 2000/r", {"start": 2, "window": [-3, 14]}, 553.6, 1025.1),  # the bottom, and the start
        ("x e^-x", {"start": 2, "window": [-3, 3]}, 2 / np.e**2, 1 / np.e),  # the start, and the hump
    ],
)
def test_a_wall_does_not_flatten_the_part_of_a_curve_that_matters(formula, settings, low, high):
    figures = FunctionFigures(Exploration(ExploreSettings(formula=formula, **settings)), View())
    bottom, top = figures.panels[0].layout["yaxis"]["range"]
    assert bottom < low < high < top < bottom + 5 * (high - low)
    assert np.ptp(figures.value_span) < 5 * (high - low)


def test_a_parabola_keeps_its_frame_wherever_the_start_is():
    races = (Exploration(ExploreSettings(start=start, window=[-7, 7])) for start in (0, 0.5, 6))
    assert len({FunctionFigures(race, View()).frame for race in races}) == 1


def test_the_surface_marks_every_lowest_point_and_the_basin_map_names_its_run():
    settings = ExploreSettings(formula="(x^2 - 1)^2 + y^2", window=[-2, 2, -2, 2], rate=0.1, steps=20)
    race = Exploration(settings.changed(optimizer=["adam", "momentum"], rate=0.1))
    surface, _, basins = FunctionFigures(race, View(surface=True, basins=True)).panels
    assert sorted(star["x"] for star in surface.layout["scene"]["annotations"]) == pytest.approx([-1, 1], abs=1e-4)
    assert basins.title == "Basins of Adam at rate 0.1"


def test_the_held_out_curve_is_marked_where_overfitting_begins():
    race, figures = staged(table=STUDY[:20], degree=12, holdout=0.4, method="batch", optimizer="adam", epochs=3000)
    fact, (_, held, turn) = race.runs[0].fact(Overfit), marks(figures, 0, "loss")
    assert turn.points[-1, 0] == pytest.approx([fact.update, fact.then])
    assert fact.then <= held.points[:, 1].min()


@pytest.mark.parametrize("model", [{"l2": 1}, {"l2": 0.1, "hidden": 4, "optimizer": "adam", "rate": 0.05}])
def test_a_held_out_curve_that_ends_below_the_penalised_cost_stays_in_view(model):
    _, figures = staged(holdout=0.3, method="batch", epochs=200, **model)
    trained, held = (mark.points[-1, 1] for mark in marks(figures, 0, "loss")[:2])
    assert figures.cost_span[0] < held < 0.8 * trained


@pytest.mark.parametrize(("view", "title", "scale"), [({}, "epochs", "linear"), ({"axis": "rows"}, "rows seen", "log")])
def test_the_cost_is_drawn_against_epochs_unless_a_link_says_otherwise(view, title, scale):
    x = staged(View(**view))[1].panels[1].layout["xaxis"]
    assert (x["title"]["text"], x["type"]) == (title, scale)


@pytest.mark.parametrize(
    ("y", "classes"), [("sex", ["female", "male"]), ("species", ["Adelie", "Chinstrap", "Gentoo"])]
)
def test_actual_classes_are_named_on_their_axis(y, classes):
    inputs = ["bill_length_mm", "bill_depth_mm", "body_mass_g"]
    figure = gdviz.compare(sample_path("penguins"), x=inputs, y=y, epochs=2).figures()["data"]
    assert list(figure.layout.xaxis.ticktext) == classes

"""Rough use never brings a traceback, a warning or a stale picture."""

import gc
import importlib.util
import weakref
from pathlib import Path

import pytest

from gdviz.tables.table import ReadOptions
from gdviz.ui.state.editor import Editor
from gdviz.ui.state.states import TableState

_spec = importlib.util.spec_from_file_location("rough_use", Path(__file__).with_name("rough_use.py"))
rough_use = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(rough_use)
FILES, LINKS, TABS = rough_use.FILES, rough_use.LINKS, rough_use.TABS


@pytest.fixture
def visitor(request, monkeypatch):
    """Seeded by the test's name. A failure shows what the visitor had done."""
    visitor = rough_use.Visitor(request.node.name, monkeypatch)
    yield visitor
    print(*visitor.done, sep="\n")


@pytest.mark.parametrize("name", FILES)
def test_rough_use_of_an_awkward_table(name, visitor):
    visitor.upload(name)
    visitor.set("compare-batch_size", 10**6)
    for tab in TABS["compare"]:
        visitor.change_tab(tab)
    for _ in range(4):
        visitor.act()


@pytest.mark.parametrize("link", LINKS)
def test_rough_use_after_a_link(link, visitor):
    visitor.follow_link(link)
    for _ in range(8):
        visitor.act()


def test_every_view_with_a_kept_run_and_every_export(visitor):
    visitor.use_player({"keep": True})
    visitor.use_player({"rate": 0.02})
    for view in ("zoom", "surface", "split"):
        visitor.use_player({"view": view, "on": True})
    for name in ("log_axis", "gap", "residuals", "spread"):
        visitor.set(f"compare-{name}", name != "log_axis")
    for axis in ("seconds", "updates"):
        visitor.set("compare-axis", axis)
    assert visitor.player["kept"] == 1
    visitor.fetch_sweep()
    visitor.export()
    assert len(visitor.screen.downloads) == 8
    visitor.follow_link("formula=x^2-y^2")
    visitor.set("functions-basins", True)
    visitor.export()
    assert len(visitor.screen.downloads) == 4


def test_categories_dates_many_classes_and_empty_choices(visitor):
    visitor.upload("mixed")
    visitor.set("compare-x", ["day", "team"])
    assert list(visitor.expected().runs[0].coefficients) == ["day", "team=red"]
    visitor.set("compare-y", "kind")
    assert visitor.expected().experiment.problem.several
    assert len(visitor.player["runs"]) == 3
    visitor.set("compare-positive", "b")
    visitor.set("compare-method", [])
    assert len(visitor.player["runs"]) == 3
    visitor.set("compare-x", [])
    assert visitor.app.multiselect(key="compare-x").value == ["score"]


def test_the_controls_follow_the_result(visitor):
    visitor.use_player({"preset": "Zigzag"})
    assert visitor.app.checkbox(key="compare-standardize").value is False
    visitor.set("compare-method", ["batch", "sgd"])
    assert [box.label for box in visitor.app.text_input if "-rate-" in box.key] == ["Rate for Batch", "Rate for SGD"]
    visitor.set("compare-x", ["hours", "sleep"])
    assert len(visitor.app.multiselect(key="compare-plane").options) == 4


def test_a_replaced_table_is_freed_without_a_collection(visitor):
    """`AppTest` itself keeps what the Export tab offers."""
    visitor.upload("long")
    table = weakref.ref(visitor.session.state.table())
    gc.disable()
    try:
        visitor.use_player({"keep": True})
        visitor.fetch_sweep()
        for tab in ("This step", "Rate map", "Data", "Results"):
            visitor.change_tab(tab)
        visitor.set("compare-epochs", 3 * 10**9)
        visitor.upload("two rows")
        visitor.set("compare-epochs", 3)
        assert table() is None
    finally:
        gc.enable()


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda state: state.change(epochs=3),
        lambda state: state.change(split=True),
        lambda state: state.choose_table("outlier"),
        lambda state: state.open_link({"epochs": ["3"]}),
        lambda state: state.source.edit(Editor(state.table()).edits({"deleted_rows": [0]}), ReadOptions()),
    ],
)
def test_a_late_result_never_overwrites_newer_settings(meanwhile):
    state = TableState("compare")
    late = state.compute()
    meanwhile(state)
    newer = state.settings
    assert not state.accept(*late)
    assert (state.settings, state.shown) == (newer, None)
    assert state.accept(*state.compute())


def test_a_file_that_is_read_late_does_not_displace_a_newer_one():
    state = TableState("compare")
    state.offer("first.csv", FILES["two rows"])
    first = state.offered
    state.offer("second.csv", FILES["other columns"])
    state.take_offer(first, first.table())
    assert (state.source.name, state.offered.source.name) == ("study", "second.csv")


def test_a_preset_that_the_table_cannot_take_leaves_the_picture(visitor):
    visitor.upload("huge input")
    visitor.use_player({"preset": "Zigzag"})
    assert len(visitor.player["runs"]) == 3
    assert "“Zigzag” cannot be shown here" in visitor.session.state.notices[0].text


def test_the_dial_offers_only_rates_that_can_be_set(visitor):
    visitor.follow_link("formula=1e300*x^2&start=80&steps=30")
    assert visitor.player["dial"]["span"][0] == 1e-200
    visitor.fetch_sweep()

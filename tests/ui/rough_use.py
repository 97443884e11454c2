"""A visitor who does anything at random, and the checks that the page has kept up."""

import asyncio
import json
import math
import random
import struct
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from unittest.mock import AsyncMock
from urllib.parse import parse_qs

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest, local_script_runner

import gdviz
from gdviz.experiment.compare import read_options
from gdviz.experiment.presets import PRESETS
from gdviz.exports.offline import figures_for
from gdviz.player.packing import pack
from gdviz.player.payload import Controls, make_payload
from gdviz.tables.formats.frames import edited_parquet
from gdviz.tables.samples import sample_path
from gdviz.ui.pages import compare as compare_page
from gdviz.ui.pages import functions as functions_page
from gdviz.ui.server import deferred
from gdviz.ui.state.editor import Editor
from gdviz.ui.state.session import PAGES
from gdviz.ui.state.states import TableState
from gdviz.ui.widgets import component, work

PAGE = Path(gdviz.__file__).parent / "ui" / "page.py"
TABS = {"compare": list(compare_page.TABS), "functions": list(functions_page.TABS)}
_X = np.random.default_rng(0).uniform(1, 9, 24).round(2)
_Y = (3 + 2 * _X + np.random.default_rng(1).normal(size=24)).round(2)


def _csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False).encode()


FILES = {
    "two rows": b"x,y\n1,2\n3,7\n",
    "constant target": _csv(x=_X, y=np.full(24, 5.0)),
    "zero target": _csv(x=_X, y=np.zeros(24)),
    "huge input": _csv(x=_X * 1e300, y=_Y),
    "tiny input": _csv(x=_X * 1e-300, y=_Y),
    "huge target": _csv(x=_X, y=_Y * 1e300),
    "tiny target": _csv(x=_X, y=_Y * 1e-300),
    "far apart": _csv(x=_X * 1e-300, y=_Y * 1e38),
    "other columns": _csv(area=_X, price=_Y),
    "separable": _csv(x=_X, passed=np.where(_X > 5, "yes", "no")),
    "mixed": _csv(
        day=pd.date_range("2024-01-01", periods=24, freq="5D"),
        team=["red", "blue"] * 12,
        kind=["a", "b", "c"] * 8,
        score=np.where(np.arange(24) == 3, np.nan, _Y),
    ),
    "long": _csv(x=np.tile(_X, 50), y=np.tile(_Y, 50)),
    "one column": b"x\n1\n2\n3\n",
    "no table": b"%PDF-1.7",
}
LINKS = [
    "",
    "sample=own&x=area&y=price",
    "sample=exam&epochs=3&rate=1e9",
    "sample=penguins&y=species&x=bill_length_mm",
    "sample=outlier&batch_size=100000&start=1,2,3&rate=1,2",
    "sample=nothing&page=nowhere&x=absent&epochs=-1&plane=absent",
    "show=epochs,plane,positive,batch_size&cost=log",
    "formula=x^2-y^2&start=1e300,1&steps=20",
    "formula=log(x)&start=-1&window=3,1",
    "lesson=rate&slide=2&rate=1e200",
    "lesson=3&slide=99",
]
# What is typed or chosen, for the controls that do not offer every choice as it is stored.
VALUES = {
    "sample": ["study", "outlier", "exam", "penguins"],
    "function": ["parabola", "double-well", "valley", "saddle", "plateau"],
    "page": list(PAGES),
    "epochs": [1, 2, 7, 0, 10**10],
    "steps": [1, 2, 30, 0, 10**7],
    "batch_size": [1, 5, 10**6, None, -1],
    "degree": [1, 2, 21],
    "hidden": ["0", "33", "3,2"],
    "seed": [0, 7, -1],
    "header_row": [None, 0, 2, 999],
    "method": [[], ["sgd"], ["batch", "minibatch"]],
    "optimizer": [[], ["adam"], ["plain", "nesterov"], ["adagrad", "rmsprop", "momentum"]],
    "missing": [[], ["5"]],
    "start": ["", "random", "1", "1,2", "1e300,-1e300", "1e-300,0", "words"],
    "window": ["", "-1,1", "-1,1,-2,2", "0,1e-300", "-1e300,1e300"],
    "formula": ["x^2", "x", "1/x", "sqrt(x)", "abs(x)+y^2", "1e300*x^2", "1e-300*x*y", "5", "x+", ""],
    "holdout": ["0", "0.3", "0.9"],
    "encoding": [None, "utf-16", "cp1251"],
}
NUMBERS = ["0", "0.5", "3", "1e-300", "1e300", "1e30", "1e-30", "", "words"]
RATES = [1e-200, 1e-4, 0.1, 1.9, 50, 1e200, "auto", "best", "0", "words"]


def unpack(payload):
    """What the browser makes of a payload, with each array as its bytes."""
    (length,) = struct.unpack_from("<I", payload)

    def array(item):
        if "$array" not in item:
            return item
        bits, offset, *shape = item["$array"]
        return payload[4 + length + offset :][: bits // 8 * int(np.prod(shape))]

    return json.loads(payload[4 : 4 + length], object_hook=array)


@lru_cache(maxsize=8)
def from_python(settings, file=None):
    """It borrows nothing from the page, or from other settings. Most actions leave it as it was."""
    if file is None:
        return gdviz.explore(**{"formula": settings.formula} | settings.chosen())
    return gdviz.compare(file, **settings.chosen())


@lru_cache(maxsize=8)
def drawn_afresh(result, view):
    return unpack(pack(make_payload(result.experiment, figures_for(result.experiment, view), Controls())))


@dataclass
class Screen:
    """What the last run of the page left, where `AppTest` cannot see it."""

    views: dict = field(default_factory=dict)
    downloads: list = field(default_factory=list)


class Visitor:
    def __init__(self, seed, monkeypatch):
        self.random, self.screen, self.done = random.Random(seed), Screen(), []
        self.app = AppTest.from_file(PAGE)
        self.open = {
            f"{page}-{drawer}": True
            for page in TABS
            for drawer in ("columns", "model", "optimizers", "stopping", "view")
        }
        show, download_button = component.show, st.download_button

        def watched_show(key, payload, on_event=None):
            self.screen.views[key] = unpack(payload), on_event
            show(key, payload, on_event)

        def watched_button(label, build, *others, **options):
            self.screen.downloads.append(build)
            return download_button(label, build, *others, **options)

        monkeypatch.setattr(component, "show", watched_show)
        monkeypatch.setattr(st, "download_button", watched_button)
        # Neither what the page draws nor whether a run counts as finished may depend on the speed of the machine.
        monkeypatch.setattr(work, "_QUIET_SECONDS", math.inf)
        monkeypatch.setattr(local_script_runner, "require_widgets_deltas", lambda runner, _timeout: runner.join())
        # `AppTest` would search every installed package for components, for each visitor.
        monkeypatch.setattr(BidiComponentManager, "discover_and_register_components", lambda *_, **__: None)
        self.run("arrive")

    @property
    def session(self):
        return self.app.session_state["session"]

    @property
    def player(self):
        return self.screen.views.get("player", (None, None))[0]

    def run(self, *action):
        self.done.append(action)
        self.screen = Screen()
        for key, value in self.open.items():
            self.app.session_state[key] = value
        self.app.run()
        assert not self.app.exception, "\n".join([self.app.exception[0].message, *self.app.exception[0].stack_trace])
        self.check_picture()
        self.check_controls()

    def expected(self):
        """The result that Python gives for the table and settings in force, or None if it refuses them."""
        state = self.session.state
        with suppress(gdviz.InputError):
            if not isinstance(state, TableState):
                return from_python(state.settings)
            if source := state.source:
                file = sample_path(source.name) if source.data is None else source.data
                if source.edits and (original := state.table().unedited):
                    lines = state.shown.race.dataset.unedited_lines if self.player else None
                    file = edited_parquet(source.edits.frame(original), original.lines if lines is None else lines)
                return from_python(state.settings, file)
        return None

    def check_picture(self):
        state, result, drawn = self.session.state, self.expected(), self.player
        assert (drawn is None) == (result is None)
        if result is None:
            assert any(
                "gd-error" in said.proto.body or "gd-warning" in said.proto.body for said in self.app.get("html")
            )
            return
        assert [(run["label"], run["verdict"], run["message"]) for run in drawn["runs"]] == [
            (run.label, run.verdict, run.message) for run in result.runs
        ]
        assert drawn["kept"] == len(state.kept.on(state.shown.ground))
        if state.view.axis == "seconds" or drawn["kept"] or self.session.page == "lessons":  # these change the frame
            for shown, run in zip(state.shown.figures.runs, result.runs, strict=True):
                np.testing.assert_array_equal(shown.history.weights, run.history.weights)
            return
        fresh = drawn_afresh(result, state.view)
        assert [panel["key"] for panel in drawn["panels"]] == [panel["key"] for panel in fresh["panels"]]
        assert [track == own for track, own in zip(drawn["tracks"], fresh["tracks"], strict=True)].count(False) == 0

    def check_controls(self):
        state = self.session.state
        for widget in (*self.app.checkbox, *self.app.text_input, *self.app.number_input, *self.app.selectbox):
            name = (widget.key or "").removeprefix(f"{state.key}-")
            if name in state.settings.chosen() | state.view.chosen() or name in ("standardize", "start"):
                value = state.value(name)
                if widget.type == "text_input":
                    value = "" if value is None else state.spec(name).kind.write(value)
                assert widget.value == value or (widget.type == "selectbox" and value not in widget.options), name
        boxes = [box.label for box in self.app.text_input if box.label.startswith("Rate for ")]
        if boxes and self.player:
            assert boxes == [f"Rate for {run['label']}" for run in self.player["runs"] if run["rate"] is not None]

    @property
    def widgets(self):
        app = self.app
        return [*app.checkbox, *app.toggle, *app.text_input, *app.number_input, *app.selectbox, *app.multiselect]

    def set(self, key, value):
        next(widget for widget in self.widgets if widget.key == key).set_value(value)
        self.run("set", key, value)

    def change_control(self):
        pick, relabelled = self.random.choice, ("-link-", "-terms-", "-step-run")
        if not (widgets := [w for w in self.widgets if not any(part in w.key for part in relabelled)]):
            return
        widget = pick(widgets)
        name = widget.key.rpartition("-")[2]
        if name in VALUES:
            value = pick(VALUES[name])
        elif widget.type == "multiselect":
            value = self.random.sample(widget.options, min(pick([0, 1, 1, 2]), len(widget.options)))
        elif widget.type == "selectbox":
            value = pick([option for option in widget.options if option != "automatic"] or [None])
        else:
            choices = {"text_input": NUMBERS, "number_input": [1, 2]}
            value = pick(choices.get(widget.type, [not widget.value]))
        self.set(widget.key, value)

    def press_button(self):
        if buttons := [button for button in self.app.button if not button.disabled and "-open-" not in str(button.key)]:
            button = self.random.choice(buttons).click()
            self.run("press", button.label)

    def change_tab(self, name=None):
        if (page := self.session.page) in TABS:
            name = self.open[f"{page}-tab"] = name or self.random.choice(TABS[page])
            self.run("tab", name)

    def change_page(self):
        if self.session.shown_controls is None:
            page = self.random.choice(["compare", *PAGES])
            self.app.button_group(key="page").set_value(page)
            self.run("page", page)

    def follow_link(self, link=None):
        link = self.random.choice(LINKS) if link is None else link
        self.session.open_link(parse_qs(link))
        self.run("link", link)

    def upload(self, name=None):
        name = name or self.random.choice(list(FILES))
        if self.app.file_uploader:
            self.app.file_uploader[0].set_value((f"{name}.csv", FILES[name], "text/csv"))
            self.run("upload", name)
            state = self.session.state
            assert (state.offered or state).source.data == FILES[name]

    def edit_cell(self):
        state = self.session.state
        if self.player and self.session.page == "compare":
            editor, value = Editor(state.table(), state.source.edits), self.random.choice([None, "0", "1e6", "1e300"])
            report = {"edited_rows": {0: dict.fromkeys(sorted(editor.numeric)[-1:], value)}}
            state.source.edit(editor.edits(report), read_options(state.settings))
            self.run("edit", value)

    def use_player(self, event=None):
        pick = self.random.choice
        events = [
            {"rate": pick(RATES)},
            {"preset": pick(list(PRESETS))},
            {"place": [pick([0, -3.5, 80]), pick([0, 2.5, 1e9])]},
            {"remedy": [pick([0, 1, 2]), 0]},
            {"view": pick(["zoom", "split", "surface"]), "on": pick([True, False])},
            {"keep": pick([True, True, False])},
        ]
        if self.player:
            event = event or pick([*events, {"paused": [pick([0, 1, 10**6]) for _ in self.player["runs"]]}])
            self.screen.views["player"][1](event)
            self.run("player", event)

    def fetch_sweep(self):
        if self.player and (url := self.player["sweep"]):
            self.done.append(("sweep",))
            sweep = unpack(asyncio.run(deferred.fetch(url.rpartition("/")[2], AsyncMock(return_value=False))))
            place = self.random.randrange(len(sweep["rates"]))
            trials = self.expected().sweep([sweep["rates"][place]])
            assert [runs[place]["verdict"] for runs in sweep["runs"]] == [own.verdict.value for (own,) in trials]

    def export(self):
        if self.session.page in TABS:
            self.change_tab("Export")
            assert all(len(build()) > 10 for build in self.screen.downloads)

    def act(self):
        weights = {
            self.change_control: 12,
            self.use_player: 6,
            self.change_tab: 4,
            self.upload: 3,
            self.press_button: 3,
            self.follow_link: 1.5,
            self.change_page: 1.5,
            self.edit_cell: 0.7,
            self.fetch_sweep: 1,
            self.export: 0.5,
        }
        self.random.choices(list(weights), list(weights.values()))[0]()

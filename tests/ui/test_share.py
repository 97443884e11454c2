"""A visitor's share of a server that is for other people too."""

from dataclasses import replace
from unittest.mock import Mock

import pandas as pd
import pytest
import streamlit as st

import gdviz
from gdviz import InputError, limits
from gdviz.experiment.remedies import _addressed
from gdviz.lessons.course import LESSONS
from gdviz.lessons.presets import SAMPLES
from gdviz.tables.reader import read_table
from gdviz.tables.samples import sample_path
from gdviz.ui.offline import download
from gdviz.ui.server import share
from gdviz.ui.server.shared import Shared
from gdviz.ui.state.session import Session
from gdviz.ui.state.slide import slide_state

STUDY = sample_path("study")
NOTE = "share, and its host can raise it with GDVIZ_VISITOR_SHARE"


@pytest.fixture(autouse=True)
def limits_put_back(monkeypatch):
    for name in limits._SHARE:
        monkeypatch.setattr(limits, name, getattr(limits, name))
    monkeypatch.setattr(limits, "_lowered", set())


@pytest.mark.parametrize(
    ("address", "named", "chosen", "megabytes"),
    [
        ("127.0.0.1", [], "", 500),
        ("127.0.0.1", ["localhost"], "", 500),
        ("127.0.0.1", ["class.test"], "", 5),
        ("0.0.0.0", [], "", 5),
        ("0.0.0.0", [], "Off", 500),
        ("127.0.0.1", [], "4", 20),
        ("0.0.0.0", [], "1000", 500),
    ],
)
def test_who_gets_which_share(monkeypatch, address, named, chosen, megabytes):
    options = {"server.address": address, "server.allowedHosts": named, "server.maxUploadSize": 500}
    monkeypatch.setattr(st, "get_option", options.__getitem__)
    monkeypatch.setattr(share, "set_option", options.__setitem__)
    monkeypatch.setenv("GDVIZ_VISITOR_SHARE", chosen)
    share.give_shares(share.chosen_share())
    assert options["server.maxUploadSize"] == limits.FILE_BYTES / 2**20 == megabytes
    assert (NOTE in limits.share_note("FILE_BYTES")) == (megabytes < 500)


@pytest.mark.parametrize("chosen", ["0", "-1", "1.5", "lots"])
def test_a_share_that_cannot_be_read_is_refused(monkeypatch, chosen):
    monkeypatch.setenv("GDVIZ_VISITOR_SHARE", chosen)
    with pytest.raises(SystemExit, match="GDVIZ_VISITOR_SHARE must be a whole number"):
        share.chosen_share()


def levels():
    return pd.DataFrame({"kind": [f"k{i % 100}" for i in range(10_000)], "a": range(10_000), "y": range(10_000)})


def shown(**query):
    return Session({name: [str(value)] for name, value in query.items()}).state.compute()


@pytest.mark.parametrize(
    ("job", "words"),
    [
        (lambda: read_table(b"1,2\n" * 1_500_000), "larger than 5 MB"),
        (lambda: read_table(b"a,b\n" + b"1,2\n" * 60_000), "50,000 rows"),
        (lambda: read_table((b"1," * 99 + b"2\n") * 6000), "500,000 cells"),
        (lambda: read_table((b"1," * 999 + b"2\n") * 50 + b"1\n" * 40_000), "500,000 cells"),
        (lambda: gdviz.compare(levels(), x="kind", y="y"), "500,000 values"),
        (lambda: gdviz.compare(STUDY, epochs=10_000_000), "These runs .* at most 2 are"),
        (lambda: gdviz.explore("x^2", steps=500_000, optimizer="backtracking"), "These runs"),
        (lambda: gdviz.compare(STUDY, hidden="32,32", epochs=10_000, rate="best"), "best rates .* at most 15 are"),
        (
            lambda: shown(sample="study", hidden="32,32", epochs=15_000, method="sgd", rate=0.01, spread="true"),
            "20 seeds",
        ),
    ],
)
def test_past_the_share_a_job_is_refused_in_words_that_name_it(job, words):
    limits.lower_to_share(1)
    with pytest.raises(InputError, match=f"{words}.*{NOTE}"):
        job()


def test_every_sample_and_every_choice_on_a_slide_fits():
    limits.lower_to_share(1)
    for name in SAMPLES:
        state = Session({"sample": [name]}).state
        state.make_race(state.settings.changed(rate="best"), None).check()
    for slide in (slide for lesson in LESSONS.values() for slide in lesson.slides):
        state = slide_state(replace(slide, kept=()))
        offered = [{name: value} for name, values in slide.choices.items() for value in values]
        for changes in [{}, *(own for own in offered if own.keys() <= slide.settings.specs().keys())]:
            state.make_race(slide.settings.changed(**changes), None).check()


def test_no_remedy_leads_past_the_share():
    def lengths():
        race = gdviz.compare(STUDY, method="sgd", rate=1e-9, epochs=100_000).experiment
        return [remedy.changes["epochs"] for remedy in _addressed(race, 0) if "epochs" in remedy.changes]

    unlimited = lengths()
    limits.lower_to_share(1)
    assert len(lengths()) < len(unlimited)


def test_a_built_in_course_is_made_once_and_a_long_one_of_ones_own_is_refused(monkeypatch):
    monkeypatch.setattr(download, "offline_course", make := Mock(return_value=Mock(html="page", contents="slides")))
    monkeypatch.setattr(download, "SHARED", Shared())
    limits.lower_to_share(1)
    for _ in range(2):
        assert download.course_file(tuple(LESSONS.values())) == (b"page", "slides")
    assert make.call_count == 1
    assert download.course_file([replace(LESSONS["rate"], name="ours")]) == (b"page", "slides")
    limits.JOB_SECONDS = 1
    with pytest.raises(InputError, match=f"up to slide .* of 100, .*{NOTE}"):
        download.course_file([replace(LESSONS["rate"], slides=LESSONS["rate"].slides[:1] * 100)])
    assert make.call_count == 2

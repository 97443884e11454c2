"""What an offline course holds, read back out of the file."""

import base64
import gzip
import html
import json
import re
import struct
import sys

import pytest

import gdviz
from gdviz.cli import main
from gdviz.lessons.course import LESSONS
from gdviz.lessons.opening import read_course
from gdviz.ui.offline.course import offline_course

MARKS = "pupil,hours,sleep,secret,grade\n" + "".join(
    f"Pupil {i},{i % 7},{5 + i % 4},{9000 + i},{40 + 5 * (i % 7) + i * 7 % 5}\n" for i in range(24)
)
WORDS = 'title = "T"\ntext = "t"\nquestion = "q"\nanswer = "a"\n'


def slides_of(page):
    """Each slide's facts, with every variant's payload in place of its number."""
    blobs = [gzip.decompress(base64.b64decode(text)) for text in re.findall(r'id="payload\d*">([^<]*)<', page)]
    payloads = [json.loads(blob[4 : 4 + struct.unpack("<I", blob[:4])[0]]) for blob in blobs]
    slides = [json.loads(html.unescape(text)) for text in re.findall(r'<template data-slide="([^"]*)"', page)]
    for variant in (variant for slide in slides for variant in slide["variants"]):
        variant["payload"] = payloads[variant["payload"]]
    return slides


def folder(tmp_path, *slides):
    (tmp_path / "class-7b.csv").write_text(MARKS)
    head = 'title = "Ours"\ntable = "class-7b.csv"\nsettings = { x = "hours", y = "grade", method = "batch" }\n'
    (tmp_path / "01-ours.toml").write_text(head + "".join(f"[[slides]]\n{WORDS}{slide}\n" for slide in slides))
    return tmp_path


def can_be_solved(payload):
    tries = [payload["runs"], *zip(*(payload["sweep"] or {"runs": []})["runs"], strict=True)]
    return any(all(run["standing"]["met"] for run in runs if "standing" in run) for runs in tries)


def test_the_built_in_course_is_whole_small_enough_and_solvable():
    page = offline_course(tuple(LESSONS.values())).html
    assert len(page.encode()) <= 25_000_000
    written = [slide for lesson in LESSONS.values() for slide in lesson.slides]
    for slide, made in zip(written, slides_of(page), strict=True):
        payloads = [variant["payload"] for variant in made["variants"]]
        assert {*made["controls"], *["rate"] * bool(payloads[0]["sweep"])} == set(slide.live), made["name"]
        assert not slide.exercise or any(map(can_be_solved, payloads)), made["name"]


def test_each_value_on_offer_is_a_real_run_and_one_that_cannot_run_is_left_out(tmp_path):
    slide = 'live = ["epochs", "y"]\nchoices = { epochs = [3, 50], y = ["grade", "absent"] }'
    (made,) = slides_of(offline_course(read_course(folder(tmp_path, slide))).html)
    assert made["controls"] == {"epochs": ["Epochs", ["3", "50"]]}
    for variant, epochs in zip(made["variants"], (50, 3), strict=True):
        run = gdviz.compare(MARKS.encode(), x="hours", y="grade", method="batch", epochs=epochs).runs[0]
        assert variant["picks"]["epochs"] == str(epochs) and variant["payload"]["runs"][0]["message"] == run.message


def test_too_many_mixtures_move_one_control_at_a_time(tmp_path):
    slide = 'live = ["epochs", "l2", "seed"]'
    (made,) = slides_of(offline_course(read_course(folder(tmp_path, slide))).html)
    own, *others = (variant["picks"] for variant in made["variants"])
    assert len(others) == 9 and all(len(picks.items() - own.items()) == 1 for picks in others)


def test_the_command_shows_progress_and_says_what_the_file_holds(tmp_path, capsys, monkeypatch):
    source, out = folder(tmp_path, "live = []", 'live = []\nsettings = { x = "sleep" }'), tmp_path / "out.html"
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert main(["course", str(source), "--html", str(out)]) == 0
    said, page = capsys.readouterr().err, out.read_text(encoding="utf-8")
    assert " 50% Running slide 2 of 2" in said and "100%" in said
    held = "the values of “grade” and “hours” in the 24 rows used; the values of “grade” and “sleep” in the 24"
    assert held in said and held in page
    readable = page[page.index("<body>") : page.index('id="plotly"')] + json.dumps(slides_of(page))
    assert "hours" in readable and not re.search("Pupil|secret|class-7b", readable)


@pytest.mark.parametrize(
    ("slide", "out", "message"),
    [
        ('live = []\nsettings = { y = "absent" }', "out.html", "Slide 1 of lesson 1 cannot be run"),
        ("live = []", "class-7b.csv", "must end in .html"),
        ("live = []", "nowhere/out.html", "there is no folder"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(tmp_path, capsys, slide, out, message):
    assert main(["course", str(folder(tmp_path, slide)), "--html", str(tmp_path / out)]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.rglob("*.html")) and (tmp_path / "class-7b.csv").read_text() == MARKS

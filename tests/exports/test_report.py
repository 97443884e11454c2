"""What the exported page holds. tests/browser/test_export.py plays it."""

import base64
import gzip
import json
import re
import struct
from html import unescape

import numpy as np
import pandas as pd
import pytest

import gdviz
from gdviz.experiment.exercise import Exercise
from gdviz.exports import bundle, offline
from gdviz.exports.disclosure import contents
from gdviz.exports.report import NO_DIAL, report_html
from gdviz.lessons.presets import SAMPLES
from gdviz.settings import View
from gdviz.tables.samples import sample_path


def payload(page):
    return gzip.decompress(base64.b64decode(re.search(r'id="payload">([^<]*)<', page)[1]))


def payload_of(page):
    packed = payload(page)
    return json.loads(packed[4 : 4 + struct.unpack("<I", packed[:4])[0]])


def readable(page):
    """The page without its base64, in which any short word can turn up by chance."""
    return re.sub(r'<script type="text/plain"[^<]*', "", page)


# The others have the model and the size of one that is here: circle of moons, xor of spiral, and the rest of study.
@pytest.mark.parametrize("name", [name for name in SAMPLES if name not in ("circle", "xor", "outlier", "gpa")])
def test_each_kind_of_sample_has_a_live_dial_in_under_8_mb(name):
    result = gdviz.compare(sample_path(name), **SAMPLES[name].settings.chosen())
    page = result.to_html()
    payload = payload_of(page)
    assert len(page.encode()) < 8e6
    assert [run["verdict"] for run in payload["runs"]] == [run.verdict for run in result.runs]
    assert [len(runs) for runs in payload["sweep"]["runs"]] == [len(payload["sweep"]["rates"])] * len(result.runs)
    assert not payload["editable"] and not any(panel["click"] for panel in payload["panels"])


def test_the_page_holds_nothing_from_other_columns_titles_or_the_file_name(tmp_path):
    rng = np.random.default_rng(0)
    hours, grades = rng.integers(1, 10, 30), rng.integers(40, 99, 30)
    rows = [f"SECRET pupil {i},{hours[i]},{grades[i]},{7654321.25 + i}" for i in range(30)]
    rows.insert(10, "SECRET late,3,SECRET was ill,1")
    lines = ["Marks of SECRET class", "", "SECRET name,hours,grade,SECRET fee", *rows]
    path = tmp_path / "SECRET.csv"
    path.write_text("\n".join([*lines, f"SECRET total,{hours.sum() + 3},{grades.sum()},", "Source: SECRET school"]))
    result = gdviz.compare(path, x="hours", y="grade")
    assert sum("SECRET" in notice for notice in result.notices) >= 2

    page = result.to_html()
    assert "secret" not in readable(page).lower() and tmp_path.name not in page
    packed = payload(page)
    assert b"secret" not in packed.lower()
    assert struct.pack("<d", 7654321.25) not in packed and b"7654321" not in packed
    assert re.search(r"Dropped 1 row where .grade. cannot be read as a number\.<", unescape(page))
    assert contents(result.experiment) in unescape(page)


def test_the_page_does_not_name_the_sheet(tmp_path):
    pd.read_csv(sample_path("study")).to_excel(tmp_path / "marks.xlsx", sheet_name="SECRET", index=False)
    assert "SECRET" not in readable(gdviz.compare(tmp_path / "marks.xlsx", sheet="SECRET").to_html())


def test_the_account_of_the_contents_names_the_columns_and_the_rows():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 3)), columns=["a", "b", "c"])
    small, large = (contents(gdviz.compare(frame[:rows], x="a", y="c", epochs=1).experiment) for rows in (40, 3000))
    assert "the values of “c” and “a” in the 40 rows used." in small
    assert "in a sample of the 3,000 rows used." in large


def test_a_job_too_large_for_a_dial_says_so(monkeypatch):
    monkeypatch.setattr(offline, "_PATIENCE_SECONDS", 0)
    page = gdviz.explore("x^2").to_html()
    assert NO_DIAL in page
    assert payload_of(page)["sweep"] is None and payload_of(page)["hideDial"]


def test_the_page_of_an_exercise_holds_its_task_and_judges_each_rate_on_the_dial():
    race, exercise = gdviz.explore("x^2", rate=0.01).experiment, Exercise.read("Land at once.", "arrive within 1")
    made = payload_of(report_html(race, offline.figures_for(race, View()), exercise=exercise))
    assert made["exercise"] == {"task": "Land at once.", "goal": "Goal: arrive within 1 step."}
    (swept,) = made["sweep"]["runs"]
    assert 0.5 in [rate for rate, run in zip(made["sweep"]["rates"], swept, strict=True) if run["standing"]["met"]]
    assert not made["runs"][0]["standing"]["met"] and not made["sweep"]["presets"]


def test_the_page_lists_the_settings_in_effect():
    page = gdviz.compare(sample_path("study"), rate=0.05, l2=0.5, shuffle=False).to_html(split=True)
    listed = dict(re.findall("<dt>(.*?)</dt><dd>(.*?)</dd>", page))
    expected = {"Learning rate": "0.05", "L2 penalty λ": "0.5", "Shuffle": "no", "Cost": "half-mse", "Epochs": "50"}
    assert listed.items() >= expected.items()
    assert [panel["id"] for panel in payload_of(page)["panels"]] == ["paths0", "paths1", "paths2", "loss", "data"]


@pytest.mark.parametrize("entry", ["report.js", "course.js"])
def test_the_players_modules_can_share_one_scope(entry):
    script = bundle.script(entry)
    names = re.findall(r"^(?:async )?(?:const|let|function|class) (\w+)", script, re.MULTILINE)
    assert "Player" in names and len(set(names)) == len(names)
    assert not re.search(r"^(import|export)\b|<!--", script, re.MULTILINE)

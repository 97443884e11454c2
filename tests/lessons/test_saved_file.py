"""Saving a file and opening it again, and what is refused."""

import io
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import gdviz
from gdviz import InputError, limits
from gdviz.exports.disclosure import shareable_notices
from gdviz.lessons.course import LESSONS
from gdviz.lessons.opening import read_course, read_upload
from gdviz.lessons.own_tables import trimmed
from gdviz.lessons.saving import contents, saved_file

KEPT = Path(__file__).with_name("kept")
# Simulated marks, with a title, units, decimal commas, durations, dates, gaps, a line too long, and a total.
MARKS = "\n".join(
    [
        "Class 4b",
        "pupil;hours;sleep;day;group;age;room;mark",
        ";h;;;;years;;points",
        *(
            f"Pupil{i:02};{'absent' if i == 7 else f'{1 + i * 7 % 11},{i % 10}'};{6 + i % 3}:{i * 7 % 60:02};"
            f"{13 + i % 15}/02/2024;{('red', 'Blue', 'blue')[i % 3]};{14 + i % 4};{101 + i % 2};"
            f"{-999 if i == 9 else 40 + i * 7 % 11 * 4 + i % 5}{';1;2' * (i == 20)}"
            for i in range(40)
        ),
        "Average;6,1;;;;;;62",
    ]
).encode()
LESSON = """
title = "Marks"
table = "marks.csv"
settings = { x = "hours", y = "mark", skip_rows = "5" }
[[slides]]
title = "One"
text = ""
question = ""
answer = ""
live = ["rate"]
"""


def numbers(result):
    found = result.to_dict()
    runs = [{key: value for key, value in run.items() if key != "seconds"} for run in found["runs"]]
    return runs, found["optimum"], found["rows_used"], found["rows_dropped"], result.predictions().to_csv()


def zipped(members, packing=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", packing) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def columns(lessons):
    return pq.read_table(io.BytesIO(lessons[0].slides[0].table.data)).column_names


@pytest.mark.parametrize(
    ("settings", "held"),
    [
        ({"x": "hours", "holdout": 0.3, "skip_rows": "6", "header_row": 2}, ["hours", "mark"]),
        (
            {"x": "log(hours*age)", "where": "group = blue and day > 14/02/2024"},
            ["hours", "day", "group", "age", "mark"],
        ),
        ({"x": ["sleep", "day", "room"], "category": ["Room", "age"]}, ["sleep", "day", "room", "mark"]),
        ({"x": "sqrt(mark)", "rate": "bold"}, ["mark", "line of mark"]),
    ],
)
def test_opening_gives_the_saved_numbers_from_the_used_columns_alone(tmp_path, settings, held):
    result = gdviz.compare(MARKS, y="mark", missing="-999", epochs=5, **settings)
    said = result.save(path := tmp_path / "marks.gdviz", title="Hours pay", text="Two\nlines.", gap=True)
    opened = gdviz.load(path)
    assert numbers(opened) == numbers(result)
    assert opened.experiment.dataset.features == tuple(
        replace(feature, formula=own.formula)
        for feature, own in zip(result.experiment.dataset.features, opened.experiment.dataset.features, strict=True)
    )
    assert (opened.words.title, opened.words.text) == ("Hours pay", "Two lines.")
    assert columns(lessons := read_course(path)) == ["line", *held]
    assert lessons[0].slides[0].view.gap
    assert f"“{held[0]}”" in said
    assert "“pupil”" not in said
    assert b"Pupil" not in path.read_bytes()


def test_unused_columns_are_saved_when_asked_for_and_saving_again_changes_nothing(tmp_path):
    frame = pd.DataFrame({"line": [1, 2, 3, 5], "y": [2, 3.1, 5, 7], "who": list("abcd"), "odd": np.inf})
    gdviz.compare(frame, x="line", y="y").save(first := tmp_path / "a.gdviz", all_columns=True, text="Mine")
    assert columns(read_course(first)) == ["line_", "line", "y", "who", "odd"]
    (tmp_path / "again").mkdir()
    gdviz.load(first).save(second := tmp_path / "again" / "a.gdviz", all_columns=True)
    assert second.read_bytes() == first.read_bytes()


def test_a_function_is_saved_and_python_code_is_not(tmp_path):
    result = gdviz.explore("x^2 + 3y^2", start=[4, 4], optimizer=["plain", "adam"], rate=[0.1, "auto"])
    result.save(path := tmp_path / "bowl.gdviz")
    assert gdviz.load(path).settings == result.settings
    with pytest.raises(InputError, match="holds only data"):
        gdviz.explore(lambda p: p[0] ** 2, start=[1]).save(path)
    with pytest.raises(InputError, match="slide must be a whole number from 1 to 1"):
        gdviz.load(path, slide=2)


def test_every_field_of_every_built_in_slide_is_saved():
    lessons = tuple(LESSONS.values())
    assert read_upload("all.gdviz", saved_file(lessons)) == lessons


def test_a_kept_run_can_be_automatic_where_its_slide_is_not():
    lesson = LESSONS["cost"]
    slide = replace(lesson.slides[0], kept=(lesson.slides[0].settings.changed(start=None, method=None),))
    lesson = replace(lesson, slides=(slide,))
    assert read_upload("one.gdviz", saved_file([lesson])) == (lesson,)


def test_a_folder_its_zip_and_its_lone_lesson_are_the_same_and_saving_trims_their_table(tmp_path):
    (tmp_path / "marks.csv").write_bytes(MARKS)
    (tmp_path / "03-marks.toml").write_text(LESSON, encoding="utf-8-sig")
    lessons = read_course(tmp_path)
    assert read_course(tmp_path / "03-marks.toml") == lessons
    members = {"term/03-marks.toml": LESSON, "term/marks.csv": MARKS, "__MACOSX/term/._03-marks.toml": b"\0"}
    assert read_upload("term.gdviz", zipped(members)) == lessons
    lean, holdings = trimmed(lessons, all_columns=False)
    assert contents(holdings) == (
        "It holds “hours”, “mark” in all 38 rows of “marks.csv”. It leaves out 6 unused columns."
    )
    (saved := tmp_path / "saved.gdviz").write_bytes(saved_file(lean))
    assert numbers(gdviz.load(saved)) == numbers(gdviz.load(tmp_path))


def test_lessons_of_format_1_still_open():
    cost, rate, scaling = read_course(KEPT)
    assert (cost.title, cost.minutes, cost.first_lecture, rate.number) == ("The cost of a line", 10, True, 4)
    assert (cost.slides[1].frame, cost.slides[1].opens, cost.slides[1].live) == ((30, 90, -14, 28), "still", ("start",))
    assert gdviz.load(KEPT, slide=3).settings.start == (42, -10)
    assert read_upload("again.gdviz", saved_file([cost, rate, scaling])) == (cost, rate, scaling)


def test_a_file_of_format_2_still_opens_with_its_numbers():
    path = KEPT / "format-2.gdviz"
    marks = gdviz.load(path)
    rows = marks.predictions()
    assert rows.line[rows.held_out].tolist() == [3, 8, 10, 14, 16, 20]
    assert rows.set_index("line").mark[[4, 32]].tolist() == [61, 50]  # one edited, one added
    slope, intercept = np.polyfit(rows.hours[~rows.held_out], rows.mark[~rows.held_out], 1)
    assert (intercept, slope) == pytest.approx((38.8786008230453, 3.911522633744854))
    assert [marks.runs[0].intercept, marks.runs[2].intercept] == pytest.approx([13.370350823045271, 39.39930688481735])
    assert (marks.words.answer, [own.settings.rate for own in marks.kept]) == ("Yes.", [0.05])
    assert gdviz.load(path, slide=2).rows_used == 60
    assert gdviz.load(path, slide=3).runs[0].point["x"] == pytest.approx(4 * (1 - 0.1 * 6) ** 2)
    assert read_course(path)[0].slides[2].exercise.task == "Land in one step."


def test_words_are_text_on_the_offline_page(tmp_path):
    words = "<img src=x.png> ![](x.png) a*b*c is *so*"
    gdviz.explore("x^2", steps=3).save(path := tmp_path / "a.gdviz", title="</h2><script>", text=words)
    page = gdviz.load(path).to_html()
    assert "<h2>&lt;/h2&gt;&lt;script&gt;</h2><p>&lt;img src=x.png&gt; ![](x.png) a*b*c is <b>so</b></p>" in page


GOOD = zipped({"01-a.toml": LESSON, "marks.csv": MARKS}, zipfile.ZIP_STORED)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"x,y\n1,2\n", "not a saved gdviz file"),
        (GOOD[:-30], "damaged or cut short"),
        (GOOD.replace(b"Pupil01", b"Pupil99"), "damaged or cut short"),
        (GOOD.replace(b'"One"', b'"Two"'), "damaged or cut short"),
        (zipped({"notes.txt": ""}), "holds no lesson"),
        (zipped({"01-a.toml": LESSON}), "“marks.csv” is not there"),
        (zipped({"01-a.toml": "format = 3\nchapters = 1"}), "format 3, from a newer gdviz"),
        (zipped({"01-a.toml": LESSON.replace("marks.csv", "../marks.csv"), "../marks.csv": MARKS}), "must be inside"),
        (zipped({"01-a.toml": LESSON.replace("marks.csv", "/marks.csv")}), "must be inside"),
        (zipped({"01-a.toml": LESSON, "marks.csv": b"0" * 10**5}), "Unpacked, it is larger than"),
        (zipped({"01-a.toml": LESSON.replace('"One"', "1"), "marks.csv": MARKS}), "“title” must be text"),
        (zipped({"01-a.toml": LESSON + "frame = [1]", "marks.csv": MARKS}), "“frame” must be four numbers"),
        (zipped({"01-a.toml": "a = " + "[" * 5000}), "01-a.toml: "),
        (zipped({"01-a.toml": b"title = '\xe9'"}), "not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(monkeypatch, data, message):
    monkeypatch.setattr(limits, "FILE_BYTES", 10**5)
    with pytest.raises(InputError, match=message):
        read_upload("bad.gdviz", data)


def test_a_link_in_a_folder_does_not_lead_out_of_it(tmp_path):
    (folder := tmp_path / "lessons").mkdir()
    (tmp_path / "private.csv").write_bytes(MARKS)
    (folder / "marks.csv").symlink_to(tmp_path / "private.csv")
    (folder / "01-a.toml").write_text(LESSON)
    with pytest.raises(InputError, match="leads outside the folder"):
        gdviz.load(folder)


@pytest.mark.parametrize("about", ["{", "[]", '{"columns": [{}], "dropped_lines": []}'])
def test_a_damaged_table_is_named_as_such(about):
    file = io.BytesIO()
    pq.write_table(pa.table({"line": [1], "x": [1.0]}, metadata={"gdviz.snapshot": about}), file)
    with pytest.raises(InputError, match="damaged"):
        gdviz.compare(file.getvalue())


def held_out(result):
    return set(result.experiment.dataset.lines[result.experiment.problem.design.held_out].tolist())


@pytest.mark.parametrize("as_frame", [False, True])
def test_leaving_rows_out_moves_no_other_row_between_training_and_held_out(tmp_path, as_frame):
    frame = pd.DataFrame({"x": np.where(np.arange(30) == 3, np.nan, np.arange(30.0)), "y": np.arange(30) ** 2 % 17})
    table = frame if as_frame else frame.to_csv(index=False).encode()
    whole = gdviz.compare(table, x="x", y="y", holdout=0.3, epochs=2)
    lines = [4 if as_frame else 5, 11, 12, 13, min(held_out(whole))]  # the first has no x
    skipped = gdviz.compare(table, **whole.settings.chosen(), skip_rows=list(map(str, lines)))
    in_two_steps = whole.changed(skip_rows="11-13").changed(skip_rows=skipped.settings.skip_rows)
    skipped.save(tmp_path / "view.gdviz")
    for result in (skipped, in_two_steps, gdviz.load(tmp_path / "view.gdviz")):
        assert held_out(result) == held_out(whole) - set(lines)
        assert not any("edited" in notice.text for notice in shareable_notices(result.experiment))


def test_slides_that_leave_rows_out_keep_their_held_out_rows_when_saved(tmp_path):
    (tmp_path / "t.csv").write_text("a,b,y\n" + "".join(f"{i},{i % 5 or ''},{i * i % 17}\n" for i in range(30)))
    head = 'title = "T"\ntable = "t.csv"\nsettings = { y = "y", holdout = 0.3, skip_rows = "6-9" }\n'
    slide = '[[slides]]\ntitle = "T"\ntext = "t"\nquestion = "q"\nanswer = "a"\nlive = []\nsettings = {{ x = "{}" }}\n'
    (tmp_path / "01-t.toml").write_text(head + slide.format("a") + slide.format("b"))
    (saved := tmp_path / "t.gdviz").write_bytes(saved_file(trimmed(read_course(tmp_path), False)[0]))
    for place in (1, 2):
        assert held_out(gdviz.load(saved, slide=place)) == held_out(gdviz.load(tmp_path, slide=place))

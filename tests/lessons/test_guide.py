"""The examples in the pages for teachers work."""

import re
from itertools import accumulate
from pathlib import Path
from urllib.parse import parse_qs

import pytest

from gdviz.formulas.formula import parse_formula
from gdviz.lessons.course import FIRST_LECTURE, LESSONS, read_lesson
from gdviz.ui.state.session import Session
from gdviz.ui.state.slide import slide_state

PAGES = ("teaching", "own-lessons", "functions", "lesson-files")
GUIDE = "".join((Path(__file__).parents[2] / "docs" / f"{page}.md").read_text(encoding="utf-8") for page in PAGES)


def test_the_timings_are_the_lessons_own():
    for lesson, end in zip(FIRST_LECTURE, accumulate(lesson.minutes for lesson in FIRST_LECTURE), strict=True):
        assert f"| {end - lesson.minutes}–{end} | {lesson.number}. {lesson.title} |" in GUIDE
    for lesson in LESSONS.values():
        assert lesson.first_lecture or f"| {lesson.number}. {lesson.title} | {lesson.minutes} |" in GUIDE


@pytest.mark.parametrize("link", re.findall(r"`/\?(.+?)`", GUIDE))
def test_a_link_opens_without_a_notice(link):
    state = Session(parse_qs(link)).state
    state.accept(*state.compute())
    assert state.notices == []
    assert ("goal=" in link) == bool(state.exercise and not state.exercise.goal.standing(state.shown.race.runs[0]).met)


def test_each_example_formula_is_read():
    table = GUIDE.partition("| you can write |")[2].partition("| pasted signs |")[0]
    examples = re.findall("`(.+?)`", table.replace("\\|", "|"))
    assert len(examples) > 40
    for example in examples:
        text = f"{example} x" if re.fullmatch("[a-z]+|π|½|1e-3", example) else example
        assert len(parse_formula(text).variables) in (1, 2)


def test_the_example_lesson_does_what_it_says(tmp_path):
    path = tmp_path / "13-kinks.toml"
    path.write_text(GUIDE.partition("```toml")[2].partition("```")[0], encoding="utf-8")
    shown, *_ = slide_state(read_lesson(path).slides[0]).compute()
    assert sorted(shown.race.runs[0].history.weights[-2:, 0]) == pytest.approx([-0.3, 0.2])

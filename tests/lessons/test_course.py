"""The lesson files, and reading them."""

import pytest

from gdviz.errors import InputError
from gdviz.lessons.course import FIRST_LECTURE, LESSONS, Opening, read_lesson

SLIDES = [pytest.param(slide, id=slide.title) for lesson in LESSONS.values() for slide in lesson.slides]
LESSON = '''
title = "A lesson"
minutes = 5
sample = "study"
settings = { x = "hours", y = "grade", rate = 0.1 }

[[slides]]
title = "A slide"
text = """
Two
lines."""
question = "Why?"
answer = "Because."
settings = { rate = 0.5 }
kept = [{ epochs = 3 }]
live = ["rate"]
'''


def written(tmp_path, text):
    path = tmp_path / "13-extra.toml"
    path.write_text(text, encoding="utf-8")
    return path


def test_lessons_are_numbered_in_order_and_five_make_the_first_lecture():
    assert [lesson.number for lesson in LESSONS.values()] == list(range(1, len(LESSONS) + 1))
    assert [lesson.number for lesson in FIRST_LECTURE] == [1, 3, 4, 5, 6]
    assert sum(lesson.minutes for lesson in FIRST_LECTURE) == 50


@pytest.mark.parametrize("slide", SLIDES)
def test_a_slide_is_short_and_has_one_or_two_controls(slide):
    assert max(len(slide.text), len(slide.answer)) <= 230
    assert len(slide.question) <= 90
    assert slide.question.endswith("?") or 0 < len(slide.task) <= 90
    assert len(slide.live) in (1, 2)
    for name, values in slide.choices.items():
        assert name in slide.live
        assert slide.value(name) in values


def test_a_slide_builds_on_its_lesson(tmp_path):
    lesson = read_lesson(written(tmp_path, LESSON))
    (slide,) = lesson.slides
    assert (lesson.number, lesson.name, lesson.first_lecture) == (13, "extra", False)
    assert (slide.text, slide.sample, slide.opens) == ("Two lines.", "study", Opening.START)
    assert slide.settings.chosen() == {"x": ("hours",), "y": "grade", "rate": 0.5}
    assert slide.kept == (slide.settings.changed(epochs=3),)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('answer = "Because."', "", "“answer” is missing"),
        ("kept =", "keep =", "A slide has no key “keep”"),
        ("minutes = 5", "minutes = 5\nfirst = true", "A lesson has no key “first”"),
        ('"study"', '"studies"', "no sample “studies”"),
        ("rate = 0.5", "rate = -1", "rate must be"),
        ('["rate"]', '["formula"]', "no setting “formula” to keep live"),
        ("kept =", 'task = "Go."\nkept =', "A task needs a goal such as"),
        ("kept =", 'axes = ["across"]\nkept =', "“axes” must be two names"),
        ("minutes = 5", "minutes =", "line 3"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"13-extra.toml: .*{message}"):
        read_lesson(written(tmp_path, LESSON.replace(old, new)))

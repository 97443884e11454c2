"""Exercises on slides and in links, and slides whose controls have moved."""

from itertools import product
from urllib.parse import parse_qs

import pytest

from gdviz.experiment import dial
from gdviz.lessons.course import LESSONS
from gdviz.lessons.opening import read_upload
from gdviz.lessons.saving import saved_file
from gdviz.player.payload import make_payload
from gdviz.ui.state.session import Session
from gdviz.ui.state.slide import slide_state

ONE_STEP = "formula=3x^2&start=4&rate=0.01&task=Land+in+<b>one</b>+step.&goal=arrive+within+1"


def shown(state):
    state.accept(*state.compute())
    return state.shown


def meets(state, run):
    standing = state.exercise.goal.standing(run)
    return standing is None or standing.met


def solved(state):
    return all(meets(state, run) for run in shown(state).race.runs)


def solved_on_the_dial(state):
    runs = dial.sweep(shown(state).race).runs
    return any(all(meets(state, run) for run in at_one_rate) for at_one_rate in zip(*runs, strict=True))


@pytest.mark.parametrize("name", LESSONS)
def test_each_lesson_has_an_exercise_that_starts_unsolved_and_yields_to_its_buttons_and_dial(name):
    (slide,) = [slide for slide in LESSONS[name].slides if slide.exercise]
    state = slide_state(slide)
    assert not solved(state)
    buttons = {name: slide.choices.get(name, (True, False)) for name in slide.live if name != "rate"}
    for values in product(*buttons.values()):
        state.change(**dict(zip(buttons, values, strict=True)))
        if solved_on_the_dial(state) if "rate" in slide.live else solved(state):
            return
    pytest.fail("No choice and no rate of the dial solves it.")


@pytest.mark.parametrize("link", [ONE_STEP, "lesson=rate&slide=5"])
@pytest.mark.parametrize("typed", ["best", " Auto", "bold", "0.1,best", ["best"]])
def test_a_word_does_not_choose_the_rate(link, typed):
    state = Session(parse_qs(link)).state
    state.change(rate=typed)
    assert state.settings.rate == 0.01
    assert "you choose the rate" in state.notices[0].text
    state.change(rate="1/6")
    assert solved(state)


def test_nor_does_a_slides_link_or_another_setting():
    assert Session(parse_qs("lesson=rate&slide=5&rate=best")).state.settings.rate == 0.01
    state = Session(parse_qs("sample=study&goal=arrive+within+2&show=rate,standardize")).state
    rate = state.settings.rate
    state.change(standardize=False)
    assert (state.settings.standardize, state.settings.rate) == (False, rate)


def test_an_exercise_link_keeps_its_task_and_offers_nothing_that_solves_it():
    session = Session(parse_qs(ONE_STEP))
    state, live = session.state, session.shown_controls
    payload = make_payload(shown(state).race, state.shown.figures, state.controls(state.shown, None, False))
    state.clear()
    assert live == ("rate",)
    assert payload["exercise"]["task"] == "Land in <b>one</b> step."
    assert (payload["dial"]["presets"], payload["runs"][0]["remedies"]) == ([], [])
    assert Session(session.query()).state.exercise == state.exercise
    session.open_link(parse_qs("formula=3x^2"))
    assert state.exercise is None
    assert "goal" not in session.query()


@pytest.mark.parametrize("exercise", ["goal=win", "task=Go", f"goal=cost+below+1&task={'x' * 301}"])
def test_a_bad_exercise_leaves_the_rest_of_the_link(exercise):
    state = Session(parse_qs(f"formula=3x^2&rate=0.01&{exercise}")).state
    assert (state.exercise, state.settings.rate) == (None, 0.01)
    assert "exercise is left out" in state.notices[0].text


def test_a_saved_lesson_keeps_its_exercise():
    (lesson,) = read_upload("cost.gdviz", saved_file([LESSONS["cost"]]))
    for before, after in zip(LESSONS["cost"].slides, lesson.slides, strict=True):
        assert (after.exercise, after.axes, after.choices) == (before.exercise, before.axes, before.choices)


@pytest.mark.parametrize(
    ("link", "change", "original"),
    [
        ("lesson=networks&slide=3", {"hidden": 0}, "Hidden units 8"),
        ("lesson=downhill&slide=1", {"start": (3.0,)}, "Start −6"),
        ("lesson=scaling&slide=3", {"rate": 0.1, "standardize": False}, "Learning rate 0.5; Standardize on"),
        ("lesson=batches&slide=3", {"axis": "updates"}, "Race by rows"),
    ],
)
def test_moved_controls_are_named_and_can_be_put_back(link, change, original):
    state = Session(parse_qs(link)).state
    slide = state.slide
    for way_back in (state.go_back, lambda: state.change(**{name: slide.value(name) for name in change})):
        assert not state.moved
        state.change(**change)
        assert slide.caveat(state.moved) == f"These words are for the original: {original}."
        way_back()
        assert (state.settings, state.view) == (slide.settings, slide.view)

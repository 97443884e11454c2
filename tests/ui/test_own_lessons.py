"""From a view to a slide, to a saved file, and back."""

import gc
import weakref
from urllib.parse import parse_qs

import pytest

from gdviz import InputError
from gdviz.lessons.course import LESSONS, Opening, TableFile
from gdviz.lessons.opening import read_upload
from gdviz.lessons.own_tables import trimmed
from gdviz.lessons.saving import alone, saved_file
from gdviz.ui.state import lesson_edits as edits
from gdviz.ui.state.authoring import add_slide, first_session, open_lessons, present_view, show_in_full, take_view
from gdviz.ui.state.edits import Edits
from gdviz.ui.state.session import Session
from gdviz.words import Words

# Simulated
MARKS = "pupil,hours,age,mark\n" + "".join(
    f"Pupil{i},{1 + i * 7 % 11},{14 + i % 4},{'' if i == 3 else 40 + i * 7 % 11 * 4 + i % 5}\n" for i in range(30)
)


def show(state):
    assert state.accept(*state.compute())
    return state.shown


def numbers(shown):
    races = [shown.race, *(kept.race for kept in shown.figures.kept)]
    design = shown.race.problem.design
    return [run.history.weights.tolist() for race in races for run in race.runs], design.held_out.tolist()


def with_marks():
    """With edits, held-out rows, a filter and a kept run."""
    session = Session({})
    state = session.compare
    state.offer("marks.csv", MARKS.encode())
    state.take_offer(state.offered, state.offered.table())
    state.change(x="hours", y="mark", where="age < 17", holdout=0.3, epochs=4, rate=0.05)
    typed = {(4, "mark"): "61", (5, "mark"): "70", (32, "hours"): "3", (32, "age"): "14", (32, "mark"): "50"}
    state.source.edits = Edits(None, state.table().columns, typed, frozenset({2}), (32,))
    show(state)
    state.keep(True)
    state.change(rate=0.1)
    return session


def titles(place):
    return [slide.title for slide in place.lesson.slides]


def test_a_slide_and_its_saved_file_give_the_numbers_of_an_edited_table():
    session = with_marks()
    before = numbers(show(session.compare))
    session.compare.source.words = Words("Hours pay", "", "Do they?", "Yes.")
    add_slide(session, ["rate"], None)
    session.compare.remove_table()
    place = session.lessons
    assert (place.slide.opens, place.slide.live, numbers(show(place.state))) == (Opening.START, ("rate",), before)

    data = saved_file(trimmed(place.own.lessons, all_columns=False)[0])
    assert b"Pupil" not in data
    open_lessons(other := Session({}), read_upload("lessons.gdviz", data))
    assert (other.page, Words.of(other.lessons.slide)) == ("lessons", Words("Hours pay", "", "Do they?", "Yes."))
    assert numbers(show(other.lessons.state)) == before
    assert numbers(show(show_in_full(other, other.lessons.slide))) == before


def test_a_saved_view_of_a_sample_is_not_given_the_visitors_edits_and_does_not_drop_their_words_unsaid():
    session = Session({})
    state = session.compare
    state.source.words = Words("Theirs")
    saved, rows = alone(present_view(state)), state.table().rows
    state.source.words = Words("Mine")
    open_lessons(session, saved)
    assert state.source.words.title == "Theirs"
    assert state.notices[-1].text.endswith("which were: Mine")
    (sample := state.source).edits = Edits(None, state.table().columns, deleted=frozenset({2}))
    open_lessons(session, saved)
    assert state.table().rows == rows
    assert sample.edits


def test_a_copy_is_edited_reordered_and_deleted_with_a_way_back():
    session = Session(parse_qs("lesson=downhill"))
    place, first = session.lessons, titles(session.lessons)
    edits.copy_lesson(place)
    serial = place.slide.serial
    edits.move_slide(place, 1)
    edits.move_slide(place, 1)
    place.go(place.lesson, 0)
    edits.reword(place, serial, "title", "Von links")  # it arrives late
    assert titles(place) == [first[1], first[2], "Von links", *first[3:]]
    assert [slide.title for slide in LESSONS["downhill"].slides] == first
    edits.delete_slide(place)
    assert titles(place)[0] == first[2]
    edits.undo(place)
    assert titles(place)[0] == first[1]
    edits.remove_lesson(place)
    assert (place.is_own, place.own.lessons) == (False, ())
    edits.undo(place)
    assert "Von links" in titles(place)
    edits.delete_slide(place)
    edits.finish(place)
    assert (place.editing, place.own.earlier) == (False, None)


def test_own_lessons_outlast_a_reload_a_link_and_another_file():
    session = Session(parse_qs("formula=x^2"))
    add_slide(session, [], None)
    session.page = "lessons"
    link, lessons = session.query(), session.lessons.own.lessons
    session.start_lessons()
    again = session.copy()
    again.open_link(link)
    assert (again.has_work, again.lessons.lesson) == (True, lessons[0])
    assert (again.lessons.neighbour(1), again.lessons.neighbour(-1)) == (None, None)
    open_lessons(again, lessons)
    assert [(own.number, own.name) for own in again.lessons.own.lessons] == [(1, "mine"), (2, "mine-2")]


def test_a_slide_takes_another_view_or_a_goal_and_keeps_its_words():
    session = Session(parse_qs("lesson=downhill"))
    edits.copy_lesson(place := session.lessons)
    words = Words.of(place.slide)
    session.functions.change(formula="x^2 + y^2")
    take_view(place, session.functions)
    assert (place.slide.settings.formula, place.slide.panels, Words.of(place.slide)) == ("x^2 + y^2", (), words)
    with pytest.raises(InputError, match="needs a goal such as"):
        edits.reword(place, place.slide.serial, "goal", "win")
    edits.reword(place, place.slide.serial, "goal", "arrive within 3")
    assert read_upload("a.gdviz", saved_file(place.own.lessons))[0].slides[0].exercise.goal.updates == 3


def test_a_saved_view_ends_a_links_exercise():
    session = Session(parse_qs("formula=x^2&rate=0.1&goal=arrive within 1"))
    open_lessons(session, alone(present_view(session.functions)))
    assert (session.functions.exercise, session.query().keys() & {"goal", "show"}) == (None, set())


def test_a_slides_old_state_does_not_hold_its_table():
    add_slide(session := with_marks(), [], None)
    place = session.lessons
    state = place.state  # as a control's callback holds it
    read, file = weakref.ref(show(state).race.table), weakref.ref(place.slide.table)
    edits.remove_lesson(place)
    edits.copy_lesson(place)
    gc.collect()
    assert (read(), file()) == (None, None)


def test_a_link_leads_past_the_commands_file_which_stays_in_the_list():
    session = first_session(parse_qs("sample=houses"), TableFile("marks.csv", MARKS.encode()))
    assert session.compare.source.name == "houses"
    assert "marks.csv" in session.compare.shelf.titles().values()

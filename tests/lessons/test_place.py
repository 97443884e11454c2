"""Moving through the lessons, and the link that restores a slide."""

from urllib.parse import parse_qs

import pytest

from gdviz.lessons.course import LESSONS
from gdviz.player.payload import make_payload
from gdviz.ui.state.session import Session


def opened(link):
    return Session(parse_qs(link))


def where(place):
    return place.lesson.number, place.index + 1, place.state.revealed


def drawn(state):
    state.accept(*state.compute())
    return make_payload(state.shown.race, state.shown.figures, state.controls(state.shown, state.slide.live, False))


def test_next_reveals_the_answer_first_and_previous_returns_to_one():
    place = opened("lesson=downhill&slide=4").lessons
    place.forward()
    assert where(place) == (1, 4, True)
    place.forward()
    assert where(place) == (2, 1, False)
    place.back()
    assert where(place) == (1, 4, True)


def test_the_ends_of_the_course_lead_nowhere():
    first, last = opened("page=lessons").lessons, opened("lesson=15&slide=5").lessons
    first.back()
    for _ in range(3):
        last.forward()
    assert (where(first), where(last)) == ((1, 1, False), (15, 5, True))


def test_the_first_lecture_skips_the_other_lessons_and_the_exercises():
    place, seen = opened("lesson=guessing").lessons, []
    place.choose_route(True)
    for _ in range(40):
        seen.append(place.lesson.number)
        assert not place.slide.exercise
        place.forward()
    assert list(dict.fromkeys(seen)) == [1, 3, 4, 5, 6]
    assert place.stops[-1] == (place.lesson, place.index)  # so the last slide is counted as the last


def test_a_link_holds_the_place_and_only_the_controls_that_moved():
    session = opened("page=lessons&route=first-lecture&lesson=6&slide=3")
    session.state.change(standardize=False)
    link = session.query()
    assert link == parse_qs("page=lessons&route=first-lecture&lesson=scaling&slide=3&standardize=false")
    again = Session(link)
    assert (again.state.settings, again.state.notices) == (session.state.settings, [])
    assert again.lessons.lecture_only


def test_a_link_changes_only_live_controls():
    state = opened("lesson=batches&slide=3&axis=updates&epochs=7&sample=houses").state
    assert (state.view.axis, state.settings.epochs, state.source.name) == ("updates", 60, "study")


@pytest.mark.parametrize(
    ("link", "place", "message"),
    [
        ("lesson=calculus&slide=2&start=1", (1, 1), "no lesson “calculus”"),
        ("lesson=rate&slide=9&rate=0.5", (4, 1), "no slide “9”"),
        ("lesson=rate&slide=2&rate=fast", (4, 2), "rate must be a number"),
        ("lesson=11&slide=3&rate=0.1,0.2,0.3", (11, 3), "rate has 3 values"),
        ("lesson=cost&slide=2&start=1", (3, 2), "start has 1 number"),
        ("lesson=stopping&slide=3&epochs=999999", (9, 3), "must be 50, 500 or 5000"),
        ("lesson=minima&route=first-lecture", (7, 1), "no route “first-lecture” through this lesson"),
    ],
)
def test_a_bad_value_falls_back_with_a_notice(link, place, message):
    lessons = opened(link).lessons
    assert where(lessons)[:2] == place
    assert lessons.state.settings == lessons.slide.settings
    (notice,) = lessons.state.notices
    assert notice.warning
    assert message in notice.text


def test_lessons_leave_the_other_pages_alone():
    session = opened("formula=x^4&rate=0.03")
    before = session.query(), session.compare.settings
    session.page = "lessons"
    session.state.change(start=2)
    session.lessons.go(LESSONS["batches"])
    session.state.change(batch_size=2)
    session.page = "functions"
    assert (session.query(), session.compare.settings) == before


@pytest.mark.parametrize(
    ("link", "asking", "revealed"), [("1", 0, None), ("3&slide=2", 0, 0), ("4&slide=2", None, None)]
)
def test_the_player_waits_at_the_start_where_the_class_predicts(link, asking, revealed):
    place = opened(f"lesson={link}").lessons
    assert drawn(place.state)["clock"]["open"] == asking
    place.forward()
    assert drawn(place.state)["clock"]["open"] == revealed


def test_the_contours_stay_put_when_the_start_moves():
    state = opened("lesson=cost&slide=2").state
    before = drawn(state)["panels"][0]
    state.change(start=(70, 20))
    after = drawn(state)["panels"][0]
    assert after["layout"]["xaxis"]["range"] == before["layout"]["xaxis"]["range"]
    assert (after["traces"][0]["z"] == before["traces"][0]["z"]).all()


def test_a_kept_run_is_drawn_with_its_slide():
    state = opened("lesson=noise&slide=3").state
    assert drawn(state)["kept"] == 1
    assert [kept.race.runs[0].plan.schedule for kept in state.shown.figures.kept] == ["constant"]

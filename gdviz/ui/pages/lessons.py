"""The Lessons page: a slide's words and its few controls, above the player."""

import html
from urllib.parse import urlencode

import streamlit as st

from gdviz.lessons.course import FIRST_LECTURE, Opening
from gdviz.lessons.presets import SAMPLES
from gdviz.ui.pages import lesson_editor
from gdviz.ui.pages.lesson_keys import lesson_keys
from gdviz.ui.pages.lessons_offline import send_it_home
from gdviz.ui.pages.player_view import show_player
from gdviz.ui.state.lesson_place import Place
from gdviz.ui.state.session import PAGES, Session
from gdviz.ui.state.slide import IN_THE_PLAYER, SlideState
from gdviz.ui.widgets.controls import bound, control
from gdviz.ui.widgets.texts import label_text, say
from gdviz.words import marked_up

_KEYS = {"PgDn or N": "answer, then next", "PgUp or P": "previous", "A": "answer", "Space": "play", "F": "present"}


def _contents(session: Session) -> None:
    place = session.lessons
    lesson_editor.own_lessons(place)
    minutes = sum(lesson.minutes for lesson in FIRST_LECTURE)
    st.toggle(
        f"First lecture only ({minutes} min)",
        **bound("lesson-route", place.lecture_only, place.choose_route),
    )
    with st.container(key="lesson-list", gap=None):
        for lesson in place.built_in:
            note = f"{lesson.minutes} min" if place.lecture_only else "★" * lesson.first_lecture
            st.button(
                f"**{lesson.number}** {lesson.title}" + (f" *{note}*" if note else ""),
                key=f"lesson-open-{lesson.name}",
                on_click=place.go,
                args=(lesson,),
                type="secondary" if lesson is place.lesson else "tertiary",
                width="stretch",
            )
    if not place.lecture_only:
        st.caption("★ is part of the first lecture.")
    page = "compare" if place.slide.on_table else "functions"
    if place.slide.table:
        lesson_editor.open_in_full(session, f"Open this in {PAGES[page]}")
    else:
        st.link_button(
            f"Open this in {PAGES[page]}",
            "?" + urlencode({"page": [page]} | place.state.query(), doseq=True),
            help="These settings in a new tab, with every control and the arithmetic of each step.",
            width="stretch",
        )
    send_it_home(place)
    lesson_editor.ways_to_write(session)
    rows = "".join(f"<dt>{keys}</dt><dd>{action}</dd>" for keys, action in _KEYS.items())
    st.html(f'<dl class="gd-keys">{rows}</dl>')


def _live_control(state: SlideState, name: str) -> None:
    if name not in state.slide.choices:
        control(state, name)
        return
    spec = state.spec(name)
    st.segmented_control(
        spec.label,
        state.slide.choices[name],
        format_func=lambda value: label_text(", ".join(spec.texts(value))),
        required=True,
        **bound(f"lesson-choice-{name}", state.value(name), lambda value: state.change(**{name: value})),
    )


def _heading(place: Place) -> None:
    lesson, state = place.lesson, place.state
    slides = sum(visited is lesson for visited, _ in place.stops)
    where = f"{lesson.number}. {html.escape(lesson.title)} · {place.index + 1} of {slides}"
    with st.container(key="lesson-title"):
        st.html(f'<div class="gd-slide-title"><small>{where}</small><h2>{html.escape(place.slide.title)}</h2></div>')
        _caveat(state)
    with st.container(key="lesson-live", horizontal=True, vertical_alignment="center", width="content"):
        for name in place.slide.live:
            if name not in IN_THE_PLAYER:
                _live_control(state, name)
    with st.container(key="lesson-buttons", horizontal=True, width="content", wrap=False):
        st.button("Previous", key="lesson-previous", on_click=place.back, disabled=not place.neighbour(-1))
        if place.slide.question or place.slide.answer:
            st.button("Hide" if state.revealed else "Reveal", key="lesson-reveal", on_click=place.toggle_answer)
        ended = state.revealed and not place.neighbour(1)
        st.button("End" if ended else "Next", key="lesson-next", on_click=place.forward, type="primary", disabled=ended)


def _words(place: Place) -> None:
    """A hidden answer still takes its room, so that revealing it moves nothing."""
    slide, phase = place.slide, "revealed" if place.state.revealed else "asking"
    kinds = " gd-moved" * bool(place.state.moved) + " gd-with-exercise" * bool(slide.exercise)
    st.html(
        f'<div class="gd-slide gd-{phase} gd-opens-{slide.opens}{kinds}">'
        f'<div><p>{marked_up(slide.text)}</p><p class="gd-question">{marked_up(slide.question)}</p></div>'
        f'<div class="gd-answer" aria-live="polite"><p>{marked_up(slide.answer)}</p></div></div>'
    )


def _caveat(state: SlideState) -> None:
    """It is always on the page, so that the style sheet can show it while the dial is dragged, before Python hears."""
    with st.container(key="lesson-caveat", horizontal=True, vertical_alignment="center"):
        if not state.exercise:  # whose words ask for the controls to be moved
            st.html(f"<p>{html.escape(state.slide.caveat(state.moved or ['rate']))}</p>")
        st.button("Start again" if state.exercise else "Go back", key="lesson-original", on_click=state.go_back)


def lessons_page(session: Session) -> None:
    place = session.lessons
    slide, state, editing = place.slide, place.state, place.editing and place.is_own
    with st.sidebar:
        (lesson_editor.editor_sidebar if editing else _contents)(session)
        if slide.sample and (credit := SAMPLES[slide.sample].credit):
            say(credit, "note")
    with st.container(key="lesson-words"):
        with st.container(key="lesson-heading", horizontal=True, vertical_alignment="center"):
            _heading(place)
        (lesson_editor.slide_boxes if editing else _words)(place)
        lesson_keys(f"{place.lesson.name} {place.index}", state.revealed, slide.opens is Opening.START)
    show_player(state, slide.live)

"""The visitor's own lessons on the Lessons page: listing, opening, copying and editing them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from gdviz.errors import InputError
from gdviz.lessons.opening import read_upload
from gdviz.notices import Notice
from gdviz.ui.state import lesson_edits as edits
from gdviz.ui.state.authoring import open_lessons, show_in_full, take_view
from gdviz.ui.state.lesson_place import Place
from gdviz.ui.state.session import PAGES, Session
from gdviz.ui.tabs.export_link import control_labels
from gdviz.ui.widgets.authoring import live_control, save_lessons, word_box
from gdviz.ui.widgets.controls import bound, drawer
from gdviz.ui.widgets.texts import literal, say
from gdviz.ui.widgets.uploader import uploader
from gdviz.words import one_paragraph


def _attempt(place: Place, change: Callable[[], object]) -> None:
    try:
        change()
    except InputError as error:
        place.state.notices = [Notice(str(error), warning=True)]


def _row(number: int, title: str, key: str, chosen: bool, on_click: Callable[..., None], *args: Any) -> None:
    label, kind = f"**{number}** {literal(title or 'Untitled')}", "secondary" if chosen else "tertiary"
    st.button(label, key=key, on_click=on_click, args=args, type=kind, width="stretch")  # type: ignore[arg-type]


def _go(place: Place, name: str, index: int = 0) -> None:
    if (lesson := place.own.find(name)) and index < len(lesson.slides):
        place.go(lesson, index)


def _undo(place: Place) -> None:
    if place.own.earlier is not None:
        st.button(
            "Undo", key="lesson-undo", on_click=edits.undo, args=(place,), icon=":material/undo:", width="stretch"
        )


def own_lessons(place: Place) -> None:
    """Above the built-in lessons."""
    if place.own.lessons:
        st.html('<div class="gd-side-heading">Your lessons</div>')
        with st.container(key="lesson-list-own", gap=None):
            for own in place.own.lessons:
                _row(own.number, own.title, f"own-lesson-{own.number}", own is place.lesson, _go, place, own.name)
    if place.is_own:
        st.button("Edit or save", on_click=setattr, args=(place, "editing", True), width="stretch")
    _undo(place)


def ways_to_write(session: Session) -> None:
    place = session.lessons

    def take(name: str, data: bytes) -> None:
        _attempt(place, lambda: open_lessons(session, read_upload(name, data)))

    if (own := drawer("Write your own", "lesson-writing")).open:
        with own:
            st.button(
                "Copy this lesson to edit",
                on_click=_attempt,
                args=(place, partial(edits.copy_lesson, place)),
                width="stretch",
            )
            say("Or set up a view on Compare or Functions, and make it a slide under Export.", "note")
            say("Open saved lessons:", "note")
            uploader("Open saved lessons", "lesson-upload", take)


def open_in_full(session: Session, label: str) -> None:
    """A link to another tab could not carry the slide's table."""

    def show() -> None:
        place = session.lessons
        show_in_full(session, replace(place.slide, settings=place.state.settings, view=place.state.view))

    st.button(label, on_click=show, help="These settings, with every control.", width="stretch")


def _view_buttons(session: Session) -> None:
    place = session.lessons
    page = "compare" if place.slide.on_table else "functions"

    def take(from_page: bool) -> None:
        state = (session.compare if place.slide.on_table else session.functions) if from_page else place.state
        _attempt(place, lambda: take_view(place, state))

    if (view := drawer("Change its view", "lesson-view")).open:
        with view:
            say(f"Set it up on {PAGES[page]}, and come back for it.", "note")
            open_in_full(session, f"Open it in {PAGES[page]}")
            st.button(f"Take the view on {PAGES[page]}", on_click=take, args=(True,), width="stretch")
    if place.state.changes():
        st.button("Keep the moved controls", on_click=take, args=(False,), width="stretch")


def editor_sidebar(session: Session) -> None:
    place = session.lessons
    lesson, index = place.lesson, place.index
    place.state.revealed = True  # the answer is in its box, so Next has nothing to reveal

    def retitle(text: str) -> None:
        if place.is_own and (title := one_paragraph(text)):
            edits.retitle(place, title)

    st.text_input("Lesson title", **bound("own-lesson-title", lesson.title, retitle))
    with st.container(key="lesson-list-slides", gap=None):
        for at, slide in enumerate(lesson.slides):
            _row(at + 1, slide.title, f"own-slide-{at}", at == index, _go, place, lesson.name, at)
    with st.container(key="lesson-order", horizontal=True, gap="xsmall", wrap=False):
        st.button("Up", on_click=edits.move_slide, args=(place, -1), disabled=not index, width="stretch")
        last = index == len(lesson.slides) - 1
        st.button("Down", on_click=edits.move_slide, args=(place, 1), disabled=last, width="stretch")
        st.button("Delete", on_click=edits.delete_slide, args=(place,), width="stretch")
    _undo(place)
    _view_buttons(session)
    st.button("Done", on_click=edits.finish, args=(place,), type="primary", width="stretch")
    with st.container(key="export-lessons"):
        save_lessons(place)
    st.button("Remove this lesson", on_click=edits.remove_lesson, args=(place,), type="tertiary")


def slide_boxes(place: Place) -> None:
    """In place of the slide's words."""
    serial = place.slide.serial

    def box(name: str) -> None:
        def change(text: str) -> None:
            _attempt(place, lambda: edits.reword(place, serial, name, text))

        word_box(f"slide-{serial}", name, getattr(place.slide, name), change)

    def keep_live(names: list[str]) -> None:
        if place.slide.serial == serial:
            choices = {name: values for name, values in place.slide.choices.items() if name in names}
            edits.replace_slide(place, replace(place.slide, live=tuple(names), choices=choices))

    with st.container(key="lesson-boxes"):
        left, middle, right = st.columns([3, 4, 2])
        with left:
            box("title")
            box("text")
        with middle:
            if place.slide.goal:
                box("task")
            if place.slide.question or not place.slide.goal:
                box("question")
            box("answer")
        with right:
            wiring = bound(f"slide-{serial}-live", list(place.slide.live), keep_live)
            live_control(control_labels(place.state), **wiring)
            box("goal")

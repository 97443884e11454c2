"""The Export tab's row for the author's words about the view, which can become a slide, and the saved file."""

from collections.abc import Mapping
from dataclasses import replace

import streamlit as st

from gdviz.errors import InputError
from gdviz.experiment.compare import Comparison
from gdviz.lessons.own_tables import select
from gdviz.lessons.saving import alone, saved_file, with_table
from gdviz.ui.state.authoring import add_slide, bare_view, present_view, words_holder
from gdviz.ui.state.browser_tab import current_tab
from gdviz.ui.state.states import AnyState, TableState
from gdviz.ui.widgets.authoring import live_control, save_button, save_lessons, word_box
from gdviz.ui.widgets.controls import drawer
from gdviz.ui.widgets.texts import say

_NEW = ""  # no lesson has this name


def _word_box(state: AnyState, name: str) -> None:
    def change(text: str) -> None:
        holder = words_holder(state)
        holder.words = replace(holder.words, **{name: text})

    word_box(f"{state.key}-words", name, getattr(words_holder(state).words, name), change)


def _add(state: AnyState) -> None:
    session, chosen = current_tab().session, st.session_state
    try:
        add_slide(session, chosen[f"{state.key}-slide-live"], chosen.get(f"{state.key}-slide-lesson"))
    except InputError as error:
        chosen["slide-added"] = (str(error), "error")
    else:
        place = session.lessons
        chosen["slide-added"] = (f"Added as slide {place.index + 1} of “{place.lesson.title}”.", "note")
        chosen[f"{state.key}-slide-lesson"] = place.lesson.name


def _see_lesson() -> None:
    current_tab().session.show_whole("lessons")


def _slide(state: AnyState, controls: Mapping[str, str]) -> None:
    place, words = current_tab().session.lessons, words_holder(state).words
    for name in ("question", "answer"):
        _word_box(state, name)
    live_control(controls, key=f"{state.key}-slide-live", default=["rate"])
    titles = {lesson.name: lesson.title for lesson in place.own.lessons}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if titles:
            options, key = titles | {_NEW: "A new lesson"}, f"{state.key}-slide-lesson"
            if st.session_state.get(key) not in options:
                st.session_state[key] = place.lesson.name if place.is_own else [*titles][-1]
            st.selectbox("Lesson", options, format_func=lambda name: options.get(name, name), key=key)
        st.button("Add as a slide", on_click=_add, args=(state,), type="primary" if words else "secondary")
    if said := st.session_state.pop("slide-added", None):
        with st.container(horizontal=True, vertical_alignment="center"):
            say(*said)
            if place.is_own:
                st.button("See it in Lessons", on_click=_see_lesson, type="tertiary")


def words_card(state: AnyState, controls: Mapping[str, str]) -> None:
    say("Your conclusion, for the offline page and the saved file.", "note")
    for name in ("title", "text"):
        _word_box(state, name)
    words, key = words_holder(state).words, f"{state.key}-as-slide"
    st.session_state.setdefault(key, bool(words.question or words.answer))
    if (more := drawer("Make it a slide", key)).open:
        with more:
            _slide(state, controls)


def _own_race(state: AnyState) -> tuple[Comparison, str] | None:
    """The race on screen and its table's name, if that table has to go into the file."""
    if isinstance(state, TableState) and state.shown and (source := state.source):
        race = state.shown.race
        return (race, source.name) if source.data is not None or race.table.unedited else None
    return None


def _view_file(state: AnyState, all_columns: bool) -> bytes:
    own = _own_race(state)
    return saved_file(alone(with_table(bare_view(state), *own, all_columns)[0] if own else present_view(state)))


def file_card(state: AnyState) -> None:
    say("This view, with its kept runs and your words. Open it again with Upload.", "note")
    holdings, key = [], f"{state.key}-all-columns"
    if own := _own_race(state):
        race, name = own
        holdings = [select(race.table, name, [bare_view(state)], bool(st.session_state.get(key)))]
    save_button("Save this view", "view.gdviz", lambda all_columns: _view_file(state, all_columns), holdings, key)
    if (place := current_tab().session.lessons).own.lessons:
        save_lessons(place)

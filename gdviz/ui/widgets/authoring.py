"""The controls for writing and saving, which the Export tab and the lesson editor share."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

from gdviz import limits
from gdviz.errors import InputError
from gdviz.lessons.own_tables import Held, trimmed
from gdviz.lessons.saving import contents, saved_file
from gdviz.ui.state.authoring import words_holder
from gdviz.ui.state.lesson_place import Place
from gdviz.ui.state.states import AnyState
from gdviz.ui.widgets.controls import bound
from gdviz.ui.widgets.texts import say
from gdviz.ui.widgets.work import work
from gdviz.words import one_paragraph

File = TypeVar("File", str, bytes)
_TYPING_SECONDS = 0.6
_HINTS = {"text": "What this shows. *Stars* stress a word.", "answer": "Hidden until you reveal it."}
_SHORT_HINTS = {"goal": "For an exercise: arrive within 10", "task": "What the student is asked to do"}
# A slide holds only the columns that it uses, and has room for small controls alone.
_NEVER_LIVE = ("none", "sample", "x", "y", "positive", "category", "where", "missing", "plane")


def saved_words(state: AnyState) -> None:
    """The words that came with a saved view, above its player."""
    holder = words_holder(state)
    if holder.words and holder.words_for:
        st.html(holder.words.html())
        if holder.words_for != state.settings:
            say("These words were saved with other settings than those now in use.", "warning")


def word_box(key: str, name: str, text: str, on_change: Callable[[str], None]) -> None:
    wiring = bound(f"{key}-{name}", text, lambda typed: on_change(one_paragraph(typed)))
    if name in _HINTS:
        st.text_area(name.capitalize(), placeholder=_HINTS[name], height=100, **wiring)
    else:
        most = limits.TASK_CHARACTERS if name == "task" else None
        st.text_input(name.capitalize(), max_chars=most, placeholder=_SHORT_HINTS.get(name), **wiring)


def after_typing(build: Callable[[], File]) -> Callable[[], File]:
    """A box sends its words when a click leaves it, and Streamlit does not wait for them before it makes a download."""

    def built() -> File:
        time.sleep(_TYPING_SECONDS)
        return build()

    return built


def live_control(controls: Mapping[str, str], **wiring: Any) -> None:
    offered = {name: label for name, label in controls.items() if name not in _NEVER_LIVE}
    offered |= {name: name for name in st.session_state.get(wiring["key"], ()) if name not in offered}
    st.multiselect(
        "Controls to leave live",
        offered,
        format_func=lambda name: offered.get(name, name),
        placeholder="None: only watch",
        select_all=False,
        **wiring,
    )


def save_button(label: str, name: str, build: Callable[[bool], bytes], holdings: Sequence[Held], key: str) -> None:
    """`build` is told whether the unused columns are wanted, which is what the box under `key` says."""
    all_columns = bool(st.session_state.get(key))
    st.download_button(
        label,
        after_typing(lambda: build(all_columns)),
        name,
        "application/octet-stream",
        on_click="ignore",
        icon=":material/download:",
    )
    say(contents(holdings), "note")
    if all_columns or any(held.unused for held in holdings):
        st.checkbox("Save the unused columns too", key=key)


def save_lessons(place: Place) -> None:
    """Which columns are used is known only from reading the tables, so that is remembered until a view changes."""
    key, lessons = "lessons-all-columns", place.own.lessons
    all_columns = bool(st.session_state.get(key))
    views = [(id(s.table), s.settings, s.kept, s.live, s.choices) for own in lessons for s in own.slides if s.table]
    asked = views, [hash(table) for table in place.own.tables()], all_columns
    if st.session_state.get("lessons-held", (None,))[0] != asked:
        try:
            st.session_state["lessons-held"] = asked, work(lambda: trimmed(lessons, all_columns)[1])
        except InputError as error:
            say(f"Your lessons cannot be saved until a slide is mended or deleted. {error}", "error")
            return

    def build(all_columns: bool) -> bytes:
        return saved_file(trimmed(place.own.lessons, all_columns)[0])

    say("Your lessons last only as long as this tab, unless you save them.", "note")
    save_button("Save your lessons", "lessons.gdviz", build, st.session_state["lessons-held"][1], key)

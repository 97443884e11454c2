"""The main area of every page: what went wrong or is worth knowing, and the player."""

from collections.abc import Callable, Collection, Sequence
from contextlib import nullcontext
from typing import Any

import streamlit as st

from gdviz.errors import InputError
from gdviz.experiment.presets import PRESETS
from gdviz.notices import Notice
from gdviz.ui.server.turns import pause_page
from gdviz.ui.state.shown import Shown
from gdviz.ui.state.states import AnyState
from gdviz.ui.widgets import component
from gdviz.ui.widgets.texts import label_text, say
from gdviz.ui.widgets.work import work

# The browser needs up to 100 ms to paint a new picture, and half as long again if the rest of the page cuts in.
_PAINTING_SECONDS = 0.12


def show_notices(state: AnyState, notices: Sequence[Notice], key: str) -> None:
    for index, notice in enumerate(notices):
        with st.container(horizontal=True, vertical_alignment="center"):
            say(notice.text, "warning" if notice.warning else "note")
            if (remedy := notice.remedy) and state.offers(remedy):
                st.button(label_text(remedy.label), key=f"{key}-{index}", on_click=state.change, kwargs=remedy.changes)


def show_error(state: AnyState, error: InputError) -> None:
    """The cause, and a way back where one setting is to blame."""
    with st.container(horizontal=True, vertical_alignment="center"):
        say(str(error), "error")
        chosen = {*state.settings.chosen(), *state.view.chosen()}
        if error.setting in chosen - {"x", "y", "formula"}:
            assert error.setting
            label = f"Reset “{state.spec(error.setting).label}”"
            st.button(label, key=f"{state.key}-reset", on_click=state.change, kwargs={error.setting: None})


def _on_event(state: AnyState, event: component.Event) -> None:
    if (shown := state.shown) is None:
        return
    match event:
        case {"rate": rate}:
            state.change(rate=rate)
        case {"preset": name} if name in PRESETS:
            state.change()
            state.preset = name
        case {"place": [int() | float() as x, int() | float() as y]}:
            state.change(start=shown.figures.start_at(x, y))
        case {"remedy": [int() as run, int() as which]}:
            for remedy in [r for offered in shown.remedies[run : run + 1] for r in offered][which : which + 1]:
                state.change(**remedy.changes)
        case {"view": "zoom", "on": on}:
            state.change(zoom=on)
        case {"view": "diagram", "on": on}:
            state.change(diagram=on, split=False, surface=False)
        case {"view": "split" | "surface" as name, "on": on}:
            state.change(**{"split": False, "surface": False, name: on})
        case {"keep": wanted}:
            state.keep(bool(wanted))
        case {"paused": list() as updates}:
            state.paused = [int(update) for update in updates]


def show_player(
    state: AnyState,
    live: Collection[str] | None = None,
    tab: str | None = None,
    if_slow: Callable[[], None] | None = None,
    heading: Callable[[], None] | None = None,
) -> bool:
    """Compute and draw. False if the settings allow no result.

    `live` limits what can be changed from the player. `heading` draws what is said about the result, above it.
    """
    before = state.shown
    top = st.container(key="heading", horizontal=True, vertical_alignment="center") if heading else nullcontext()
    with st.container(key="above"):
        try:
            while not state.accept(*work(state.compute, if_slow)):  # type: ignore[arg-type]
                pass
        except InputError as error:
            state.preset, state.blamed = None, error.setting
            show_notices(state, state.notices, "said")
            show_error(state, error)
            return False
        assert state.shown
        shown: Shown[Any, Any] = state.shown
        payload = work(lambda: shown.payload(state.controls(shown, live, tab == "This step")), if_slow)
        notices = [*state.notices, *shown.race.notices]
        show_notices(state, [notice for notice in notices if notice.warning], "warning")
    if heading:
        with top:
            heading()

    component.show("player", payload, lambda event: _on_event(state, event))
    component.first_picture.set()
    if before and state.shown is not before:
        pause_page(_PAINTING_SECONDS)
    with st.container(key="below"):
        notes = [notice for notice in notices if not notice.warning]
        with st.expander(f"{len(notes)} notes on the table and the fit") if len(notes) > 1 else nullcontext():
            show_notices(state, notes, "note")
    return True

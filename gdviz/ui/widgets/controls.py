"""A widget for any setting, made from its entry in the schema."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import streamlit as st

from gdviz.engine.batch_optimizers import ALL_OPTIMIZERS
from gdviz.settings import METHODS
from gdviz.settings.kinds import Choice, Flag, Real, Several, Suggested, Whole
from gdviz.text import listed
from gdviz.ui.state.states import AnyState

_WORDS = METHODS | {name: optimizer.label for name, optimizer in ALL_OPTIMIZERS.items()}
_AUTOMATIC = "automatic"
_PLACEHOLDERS = {"where": "Type one, such as age < 60", "category": "none"}
RUN_LENGTHS = (1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 300, 500, 1000)


def bound(key: str, value: Any, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """The arguments that make a widget show `value` and report changes, so that it holds no state of its own.

    Streamlit keeps every callback until the session ends, so one must reach a table through the state, and not hold it.
    """
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: on_change(st.session_state[key])}


def _apply(state: AnyState, name: str, change: Callable[[Any], None], value: Any) -> None:
    """A setting that resets others says so, for a moment and without moving anything."""
    before = state.settings.chosen()
    change(value)
    if lost := [other for other in before if other != name and other not in state.settings.chosen()]:
        labels = (f"the {state.spec(other).label[0].lower()}{state.spec(other).label[1:]}" for other in lost)
        st.toast(f"Changing **{state.spec(name).label}** also reset {listed(labels)}.", duration=6)


def control(
    state: AnyState,
    name: str,
    options: Sequence[str] | None = None,
    default: Any = None,
    on_change: Callable[[Any], None] | None = None,
    typed: bool = False,
) -> None:
    """`options` are the choices, where they depend on the data. `default` is shown while the setting is automatic.

    With `typed`, any other text can be entered too.
    """
    spec, value = state.spec(name), state.value(name)
    kind, key = spec.kind, f"{state.key}-{name}"
    change = partial(_apply, state, name, on_change or (lambda new: state.change(**{name: new})))
    about: dict[str, Any] = {"label": spec.label, "help": spec.help}
    item = kind.item if isinstance(kind, Several) else kind
    words = _WORDS if options is None else {}
    options = item.options if options is None and isinstance(item, Choice) else options
    value = default if value is None else value
    if isinstance(kind, Suggested):
        words = {option: f"{meaning} ({option})" for option, meaning in kind.usual.items()}
        options = list(words) if value is None or value in words else [*words, value]

    if typed and options is not None:
        chosen = value if isinstance(kind, Several) else [] if value is None else [value]
        options = list(dict.fromkeys([*options, *chosen]))

    if isinstance(kind, Flag):
        st.checkbox(**about, **bound(key, value, change))
    elif isinstance(kind, Several):
        st.multiselect(
            **about,
            **bound(key, [chosen for chosen in value if options is None or chosen in options], change),
            options=value if options is None else options,
            format_func=lambda option: words.get(option, option),
            accept_new_options=typed or options is None,
            select_all=False,
            placeholder=_PLACEHOLDERS.get(name, "Type one" if options is None else _AUTOMATIC),
        )
    elif options is not None:
        unset = [None] if spec.default is None and default is None and name != "y" else []
        st.selectbox(
            **about,
            **bound(key, value if value in options else None, change),
            options=[*unset, *options],
            format_func=lambda option: _AUTOMATIC if option is None else words.get(option, option),
            accept_new_options=typed,
            placeholder=_AUTOMATIC if unset else "Choose one",
        )
    elif isinstance(kind, Whole):
        # With no bounds of its own, the widget leaves it to the schema to say what is allowed.
        about |= {"value": None, "placeholder": _AUTOMATIC} if spec.default is None else {}
        st.number_input(**about, **bound(key, value, change), step=1)
    else:
        text = "" if value is None else kind.write(value)
        placeholder = _AUTOMATIC if spec.default is None or not isinstance(kind, Real) else ""
        st.text_input(**about, **bound(key, text, lambda new: change(new.strip() or None)), placeholder=placeholder)


def sliding_control(state: AnyState, name: str, stops: Sequence[int], default: int | None = None) -> None:
    """A slider over the usual values of a whole number, under a box that takes any other. With none, only the box."""
    value = state.value(name) or default
    with st.container(key=f"sliding-{name}", gap=None):
        control(state, name, default=default)
        if value and len(options := sorted({*stops, value})) > 1:
            wiring = bound(f"{state.key}-slide-{name}", value, lambda new: state.change(**{name: new}))
            st.select_slider(f"Slide {state.spec(name).label.lower()}", options, label_visibility="collapsed", **wiring)


class Sidebar:
    """The controls wait for the picture, which then reaches the browser sooner, unless the picture is slow to come.

    The few controls of an `exercise` stand above the player instead, where a phone shows them too.
    """

    def __init__(self, controls: Callable[["Sidebar"], None], exercise: bool) -> None:
        self._place = (
            st.container(key="exercise", horizontal=True, vertical_alignment="bottom") if exercise else st.sidebar
        )
        self._controls: Callable[[Sidebar], None] | None = controls
        self._waiting: list[tuple[AbstractContextManager[object], Callable[[], None]]] = []

    def later(self, draw: Callable[[], None]) -> None:
        """Keep a place for a control that describes the result."""
        self._waiting.append((st.container(), draw))

    def begin(self) -> None:
        controls, self._controls = self._controls, None
        if controls:
            with self._place:
                controls(self)

    def finish(self) -> None:
        self.begin()
        for place, draw in self._waiting:
            with place:
                draw()


def drawer(label: str, key: str, expanded: bool = False) -> Any:
    """An expander whose contents are built only while it is open."""
    return st.expander(label, expanded, key=key, on_change="rerun")

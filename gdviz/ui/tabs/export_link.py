"""The Export tab's link, with the controls that it leaves and any exercise that it sets."""

import streamlit as st

from gdviz.errors import InputError
from gdviz.experiment.exercise import EXAMPLES, Exercise
from gdviz.exports.links import exercise_query, is_local, link
from gdviz.settings import View
from gdviz.ui.state.browser_tab import current_tab
from gdviz.ui.state.source import OWN, Source
from gdviz.ui.state.states import READING, AnyState, TableState
from gdviz.ui.tabs.export_parts import copyable, heading
from gdviz.ui.widgets.texts import say

_OTHER_CONTROLS = {"rate": "Learning-rate dial", "start": "Start", "none": "Nothing: only watch"}
_ONLY_FOR_TABLES, _ONLY_FOR_FUNCTIONS = ("axis", "zoom", "residuals", "spread", "plane"), ("basins",)


def control_labels(state: AnyState) -> dict[str, str]:
    """What a link can leave on the page, the likeliest choices first."""
    for_table = isinstance(state, TableState)
    specs = state.settings.specs() | View.specs()
    unused = (*READING, *(_ONLY_FOR_FUNCTIONS if for_table else _ONLY_FOR_TABLES))
    labels = {name: spec.label for name, spec in specs.items() if name not in unused} | _OTHER_CONTROLS
    labels |= {"sample": "Choice of data"} if for_table else {}
    first = ("none", "rate", "start", "epochs", "steps", "batch_size", "standardize", "formula", "sample")
    return {name: labels[name] for name in first if name in labels} | labels


def _exercise(key: str) -> dict[str, list[str]]:
    """The link's task and goal, once they can be read."""
    with st.expander("Make it an exercise"):
        task = st.text_input("Task", key=f"{key}-link-task", placeholder="Find the rate that lands in one step.")
        goal = st.text_input("Goal", key=f"{key}-link-goal", placeholder=EXAMPLES[0])
        try:
            exercise = Exercise.read(task, goal)
        except InputError as error:
            say(str(error), "warning")
            return {}
        if not exercise:
            say(f"A goal is one of: {'; '.join(EXAMPLES)}. Use your own numbers.", "note")
    return exercise_query(task, goal)


def link_card(state: AnyState, source: Source | None) -> None:
    visitor, address, controls = (
        current_tab().session,
        st.context.url or "http://localhost:8501/",
        control_labels(state),
    )
    heading("Link")
    box = st.container()
    chosen = st.multiselect(
        "Controls that the link leaves",
        controls,
        [name for name in visitor.shown_controls or () if name in controls],
        format_func=controls.__getitem__,
        key=f"{state.key}-link-controls",
        help="For an exercise, leave only the controls that it is about.",
        placeholder="All of them",
        select_all=False,
    )
    show = [name for name in chosen if name != "none"] if chosen else None
    query = visitor.query() if state.exercise else visitor.query() | _exercise(state.key)
    with box:
        copyable("link", link(address, query, show))
    if source and source.sample == OWN:
        held = "your filters, with any values that they quote" if "where" in query else "none of their values"
        say(f"The link names the chosen columns and holds {held}. It asks for the table.", "note")
    if source and source.edits:
        say("The link does not hold your edits to the table.", "warning")
    if is_local(address):
        say(
            "This address means “my own computer” to whoever opens it. To serve a class, start gdviz with --address"
            " and open it by this computer's network address.",
            "note",
        )

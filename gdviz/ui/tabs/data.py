"""The Data tab: the table, how it was read, and how to have it read otherwise. It needs no result."""

import streamlit as st

from gdviz.errors import InputError
from gdviz.experiment.compare import read_options
from gdviz.exports.markup import remark, section, tag
from gdviz.tables.derived import ingredients
from gdviz.tables.table import Table
from gdviz.ui.state.states import OVERRIDES, TableState
from gdviz.ui.tabs.data_grid import show_edits, show_grid
from gdviz.ui.tabs.data_left_out import show_left_out
from gdviz.ui.widgets.controls import control
from gdviz.ui.widgets.work import work

_IN_ORDER = (
    "sheet",
    "header_row",
    "separator",
    "decimal",
    "encoding",
    "dates",
    "quotes",
    "missing",
    "keep_rows",
    "skip_rows",
)
_CHOICES = {
    "dates": {"day-first": "Day first: 01/02 is 1 February", "month-first": "Month first: 01/02 is 2 January"},
    "decimal": {"point": "Decimal point: 1,234 is over a thousand", "comma": "Decimal comma: 1,234 is just over one"},
    "quotes": {"plain": "A quote is an ordinary character", "paired": "The quoted cell does go on"},
}
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def data_tab(state: TableState) -> None:
    if (source := state.source) is None:
        return
    try:
        current = work(state.table)
    except InputError as error:  # the page has said why
        offer_choices(state, error.setting)
        with st.container(width=720):
            st.html(tag("div", section("How to read the file"), kind="gd-results"))
            _overrides(state, None)
        return
    offer_choices(state, work(lambda: _undecided(state, current)))
    original = source.original(read_options(state.settings))
    left, right = st.container(key="data-tab").columns([6, 5], gap="medium")
    with left:
        size = f"{current.rows:,} {'row' if current.rows == 1 else 'rows'}, {len(current.columns):,} columns"
        heading = tag("h4", tag("span", source.name, kind="gd-file"), tag("small", size))
        st.html(tag("div", heading, kind="gd-results"))
        show_grid(state, current)
    with right:
        show_edits(state, current, original)
        st.html(work(lambda: _account(original)))
        _overrides(state, original)
    show_left_out(state, current, original)


def _undecided(state: TableState, table: Table) -> str | None:
    """The setting that the first unusable one of the chosen columns waits for."""
    chosen = (table.column(name) for name in ingredients(table, (*state.settings.x, state.settings.y)))
    return next((column.problem[1] for column in chosen if column.problem), None)


def offer_choices(state: TableState, setting: str | None) -> None:
    """One button for each way to settle an ambiguous file."""
    if setting in _CHOICES:
        with st.container(horizontal=True, key=f"{state.key}-choices"):
            for value, label in _CHOICES[setting].items():
                st.button(label, key=f"{state.key}-choose-{value}", on_click=state.change, kwargs={setting: value})


def _account(table: Table) -> str:
    found = table.read_as
    header = None if found.header_row is None else f"line {found.header_row:,}" if found.header_row else "none"
    unsure = {column.problem[1] for column in map(table.glance, table.columns[:100]) if column.problem}
    facts = {
        "Sheet": found.sheet,
        "Header row": header,
        "Separator": found.separator,
        "Decimal mark": "undecided" if "decimal" in unsure else found.decimal or "point",
        "Encoding": found.encoding,
        "Dates": "undecided" if "dates" in unsure else found.dates,
    }
    pairs = (tag("div", tag("dt", name), tag("dd", value)) for name, value in facts.items() if value)
    account = section(
        "How the file was read", tag("dl", *pairs, kind="gd-facts"), remark("If that is wrong, set it here.")
    )
    return tag("div", account, kind="gd-results")


def _applicable(state: TableState, table: Table | None) -> list[str]:
    """The overrides that can matter to this kind of file, and any that is in force."""
    assert state.source
    if bool(table.sheets) if table else (state.source.data or b"").startswith(_WORKBOOK_STARTS):
        idle = {"separator", "encoding", "quotes"}
    elif table and table.options.separator is None:
        idle = {"sheet", "header_row", "separator", "encoding", "quotes"}
    else:
        idle = {"sheet"}
    return [name for name in _IN_ORDER if name not in idle or name in state.settings.chosen()]


def _overrides(state: TableState, table: Table | None) -> None:
    with st.container(horizontal=True, key="overrides"):
        for name in _applicable(state, table):
            control(state, name, table.sheets if name == "sheet" and table and table.sheets else None)
    if chosen := [name for name in OVERRIDES if name in state.settings.chosen()]:
        st.button(
            "Clear these overrides", key=f"{state.key}-clear", on_click=state.change, kwargs=dict.fromkeys(chosen)
        )

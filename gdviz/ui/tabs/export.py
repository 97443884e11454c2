"""The Export tab. No file is built until its button is pressed."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from gdviz.experiment.compare import Comparison
from gdviz.experiment.explore import Exploration
from gdviz.exports import tables
from gdviz.exports.disclosure import contents
from gdviz.exports.offline import has_dial
from gdviz.exports.report import NO_DIAL, report_html
from gdviz.exports.spreadsheet import to_csv
from gdviz.figures.figures import Figures
from gdviz.lessons.presets import SAMPLES
from gdviz.ui.state.authoring import words_holder
from gdviz.ui.state.source import OWN, Source
from gdviz.ui.state.states import AnyState, TableState
from gdviz.ui.tabs.export_code import code_card, script_card
from gdviz.ui.tabs.export_link import control_labels, link_card
from gdviz.ui.tabs.export_own import file_card, words_card
from gdviz.ui.tabs.export_parts import SAVE_ICON, download, heading
from gdviz.ui.widgets.authoring import after_typing
from gdviz.ui.widgets.texts import say

# The player makes the images, so these buttons press its own.
_IMAGE_BUTTONS = """
export default function ({ parentElement, data }) {
  const made = (tag, attributes) => Object.assign(document.createElement(tag), attributes);
  const list = parentElement.querySelector(".gd-images");
  list.replaceChildren(...data.flatMap(([id, title, formats]) => [
    made("span", { textContent: title }),
    ...formats.map((format) => made("button", {
      textContent: format,
      ariaLabel: `Save ${title} as ${format}`,
      onclick: () => [...document.querySelectorAll(`.gd-player [data-panel="${id}"] .gd-save button`)]
        .find((button) => button.textContent === format)?.click(),
    })),
  ]));
}
"""


def _page(race: Comparison | Exploration, figures: Figures, source: Source | None, state: AnyState) -> None:
    credit = SAMPLES[source.name].credit if source and source.sample != OWN else ""
    heading("One page that plays offline")
    say("For anyone with a browser: the player, the dial and the results, in one file.", "note")
    st.download_button(
        "Save the page",
        after_typing(lambda: report_html(race, figures, credit, words_holder(state).words, state.exercise)),
        "gdviz.html",
        "text/html",
        on_click="ignore",
        type="primary",
        icon=SAVE_ICON,
    )
    say(contents(race), "note")
    if not has_dial(race):
        say(NO_DIAL, "warning")


def _about_history(race: Comparison | Exploration) -> str:
    whole = all(map(tables.has_every_update, race.runs))
    when = f"after every {race.problem.unit}" if whole else "along the way. Long runs are thinned"
    return f"Where each run stood {when}"


def _tables(race: Comparison | Exploration) -> None:
    def offer(label: str, table: Callable[[], pd.DataFrame], about: str) -> None:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            download(label, lambda: to_csv(table()), f"gdviz-{label.lower()}.csv", "text/csv")
            say(about, "note")

    heading("Tables, as CSV")
    fits = isinstance(race, Comparison)
    answer = "Each run's coefficients and metrics" if fits else "Each run's verdict and end point"
    offer("Results", lambda: tables.results(race), answer)
    offer("History", lambda: tables.history(race), _about_history(race))
    if isinstance(race, Comparison):
        offer("Predictions", lambda: tables.predictions(race), "Every row used, with its residuals")


def _images(figures: Figures) -> None:
    heading("Images for slides")
    say("Each panel as it stands, paused or zoomed.", "note")
    buttons = st.components.v2.component(
        "gdviz_images", html='<div class="gd-images"></div>', js=_IMAGE_BUTTONS, isolate_styles=False
    )
    images = [[panel.id, panel.title, ["PNG"] if panel.diagram else ["PNG", "SVG"]] for panel in figures.panels]
    buttons(key="image-buttons", data=images)


def export_tab(state: AnyState) -> None:
    assert state.shown
    race, figures = state.shown.race, state.shown.figures
    source = state.source if isinstance(state, TableState) else None
    page, table, image = st.columns([1.15, 1.1, 0.95], border=True)
    with page, st.container(key="export-page"):
        _page(race, figures, source, state)
    with table, st.container(key="export-tables"):
        _tables(race)
    with image, st.container(key="export-images"):
        _images(figures)
    file, words = st.columns([1.15, 1.5], border=True)
    with words, st.container(key="export-words"):
        heading("Your words")
        words_card(state, control_labels(state))
    with file, st.container(key="export-file"):
        heading("Save your work")
        file_card(state)
    left, right = st.columns([1.15, 1.5], border=True)
    with left, st.container(key="export-link"):
        link_card(state, source)
    with right, st.container(key="export-code"):
        code_card(race, source)
    if isinstance(race, Comparison) and source:
        with st.container(border=True, key="export-script"):
            script_card(race, source, state.key)

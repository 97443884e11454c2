"""The Export tab. No file is built until its button is pressed."""

from collections.abc import Callable
from html import escape
from pathlib import Path

import pandas as pd
import streamlit as st

from gdviz.errors import InputError
from gdviz.experiment.compare import Comparison
from gdviz.experiment.exercise import EXAMPLES, Exercise
from gdviz.experiment.explore import Exploration
from gdviz.exports import tables
from gdviz.exports.code import command, python_call
from gdviz.exports.disclosure import contents
from gdviz.exports.links import exercise_query, is_local, link
from gdviz.exports.offline import has_dial
from gdviz.exports.report import NO_DIAL, report_html
from gdviz.exports.scripts import LIBRARIES, script
from gdviz.exports.scripts.reading import CLEANED, File, cleaned_table
from gdviz.exports.spreadsheet import to_csv
from gdviz.figures.figures import Figures
from gdviz.lessons.presets import SAMPLES
from gdviz.settings import CompareSettings, View
from gdviz.tables.formats.frames import edited_parquet
from gdviz.tables.samples import sample_path
from gdviz.ui.state.authoring import words_holder
from gdviz.ui.state.browser_tab import current_tab
from gdviz.ui.state.source import OWN, PASTED, Source
from gdviz.ui.state.states import READING, AnyState, TableState
from gdviz.ui.tabs.export_own import file_card, words_card
from gdviz.ui.widgets.authoring import after_typing
from gdviz.ui.widgets.texts import say

_OTHER_CONTROLS = {"rate": "Learning-rate dial", "start": "Start", "none": "Nothing: only watch"}
_ONLY_FOR_TABLES, _ONLY_FOR_FUNCTIONS = ("axis", "zoom", "residuals", "spread", "plane"), ("basins",)
_OF_THE_FILE = ("sheet", "header_row", "separator", "encoding", "quotes")
_QUICK_BYTES = 5_000_000
_SAVE = ":material/download:"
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
# Browsers offer `navigator.clipboard`, which is all that `st.code` tries, only on https and on this machine.
_COPY_BUTTON = """
export default function ({ parentElement, data }) {
  const button = parentElement.querySelector(".gd-copy");
  const bySelecting = () => {
    const box = Object.assign(document.createElement("textarea"), { value: data.text, className: "gd-unseen" });
    button.after(box);
    box.select();
    const copied = document.execCommand("copy");
    box.remove();
    button.focus();
    return copied;
  };
  button.textContent = data.label;
  button.onclick = async () => {
    const copied = await (navigator.clipboard?.writeText(data.text).then(() => true, bySelecting) ?? bySelecting());
    button.textContent = copied ? "✓ Copied" : "Select it by hand";
    setTimeout(() => { button.textContent = data.label; }, 2000);
  };
}
"""


def _heading(text: str) -> None:
    st.html(f'<div class="gd-export-heading" role="heading" aria-level="3">{escape(text)}</div>')


def _download(label: str, build: Callable[[], bytes], name: str, mime: str, key: str | None = None) -> None:
    st.download_button(label, build, name, mime, key, on_click="ignore", icon=_SAVE)


def _copy_button(what: str, text: str) -> None:
    markup = '<button type="button" class="gd-copy" aria-live="polite"></button>'
    button = st.components.v2.component("gdviz_copy", html=markup, js=_COPY_BUTTON, isolate_styles=False)
    button(key=f"copy-{what}", data={"label": f"Copy {what}", "text": text}, width="content")


def _copyable(what: str, text: str, language: str | None = None) -> None:
    with st.container(horizontal=True, wrap=False, gap="xsmall"):
        st.code(text, language=language, wrap_lines=True)
        _copy_button(what, text)


def _page(race: Comparison | Exploration, figures: Figures, source: Source | None, state: AnyState) -> None:
    credit = SAMPLES[source.name].credit if source and source.sample != OWN else ""
    _heading("One page that plays offline")
    say("For anyone with a browser: the player, the dial and the results, in one file.", "note")
    st.download_button(
        "Save the page",
        after_typing(lambda: report_html(race, figures, credit, words_holder(state).words, state.exercise)),
        "gdviz.html",
        "text/html",
        on_click="ignore",
        type="primary",
        icon=_SAVE,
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
            _download(label, lambda: to_csv(table()), f"gdviz-{label.lower()}.csv", "text/csv")
            say(about, "note")

    _heading("Tables, as CSV")
    fits = isinstance(race, Comparison)
    answer = "Each run's coefficients and metrics" if fits else "Each run's verdict and end point"
    offer("Results", lambda: tables.results(race), answer)
    offer("History", lambda: tables.history(race), _about_history(race))
    if isinstance(race, Comparison):
        offer("Predictions", lambda: tables.predictions(race), "Every row used, with its residuals")


def _images(figures: Figures) -> None:
    _heading("Images for slides")
    say("Each panel as it stands, paused or zoomed.", "note")
    buttons = st.components.v2.component(
        "gdviz_images", html='<div class="gd-images"></div>', js=_IMAGE_BUTTONS, isolate_styles=False
    )
    images = [[panel.id, panel.title, ["PNG"] if panel.diagram else ["PNG", "SVG"]] for panel in figures.panels]
    buttons(key="image-buttons", data=images)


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


def _link(state: AnyState, source: Source | None) -> None:
    visitor, address, controls = (
        current_tab().session,
        st.context.url or "http://localhost:8501/",
        control_labels(state),
    )
    _heading("Link")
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
        _copyable("link", link(address, query, show))
    if source and source.sample == OWN:
        say("The link names the chosen columns and holds none of their values. It asks for the table.", "note")
    if source and source.edits:
        say("The link does not hold your edits to the table.", "warning")
    if is_local(address):
        say(
            "This address means “my own computer” to whoever opens it. To serve a class, start gdviz with --address"
            " and open it by this computer's network address.",
            "note",
        )


def table_file(race: Comparison, source: Source) -> tuple[CompareSettings, str, Callable[[], bytes] | None, str]:
    """The settings and the file that the code needs, how to make the file if the visitor lacks it, and what to say."""
    settings, data = race.settings, source.data
    edits, original, lines = source.edits, race.table.unedited, race.dataset.unedited_lines
    if edits and edits.suit(race.table) and original and lines is not None:
        # Parquet keeps each cell, its type and its line exactly, so the settings that go by line still hold.
        return (
            settings.changed(**dict.fromkeys(_OF_THE_FILE)),
            "edited.parquet",
            lambda: edited_parquet(edits.frame(original), lines),
            "The table was edited here, so the code reads this copy of it, with all its columns.",
        )
    if data is None:
        path = sample_path(source.name)
        return settings, path.name, path.read_bytes, "Save the sample, and run the code in the same folder."
    if source.name == PASTED:
        return settings, "pasted.txt", lambda: data, "The table was pasted, so the code reads this copy of it."
    if source.file.packed:
        return settings, source.name, lambda: data, "The table came in a saved file, so the code reads this copy of it."
    return settings, source.name, None, "Run the code in the folder that holds your file."


def _code(race: Comparison | Exploration, source: Source | None) -> None:
    _heading("The same numbers from code")
    if isinstance(race, Comparison) and source:
        settings, file, build, advice = table_file(race, source)
        texts = command(settings, file), python_call(settings, file)
    else:
        texts, build, advice = (command(race.settings), python_call(race.settings)), None, ""
    _copyable("command", texts[0], "bash")
    _copyable("Python", texts[1], "python")
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        if build:
            _download(file, build, file, "application/octet-stream")
        say(f"{advice} The command is quoted for bash or zsh.".strip(), "note")


def _own_file(race: Comparison, source: Source) -> File | None:
    if race.table.unedited or source.name == PASTED or source.file.packed:
        return None
    path = sample_path(source.name) if source.data is None else None
    return File(path.name, path) if path else File(source.name, source.data or b"")


def _script(race: Comparison, source: Source, key: str) -> None:
    _heading("Code for this run")
    labels = [run.label for run in race.runs]
    with st.container(horizontal=True, vertical_alignment="center"):
        # A script is written only after pandas has read the file, so a large one waits to be asked.
        first = "numpy" if len(source.data or b"") < _QUICK_BYTES else None
        library = st.segmented_control(
            "Library",
            LIBRARIES,
            default=first,
            format_func=LIBRARIES.__getitem__,
            key=f"{key}-script-library",
            label_visibility="collapsed",
        )
        label = st.selectbox("Run", labels, key=f"{key}-script-run", label_visibility="collapsed", width=220)
    if not library:
        say("Choose a library, to get this run as a short script of its own.", "note")
        return
    file = _own_file(race, source)
    try:
        made = script(race, library, labels.index(label), file)
    except InputError as error:
        say(str(error), "warning")
        return
    st.code(made.text, language="python", wrap_lines=True)
    with st.container(horizontal=True, vertical_alignment="center"):
        _copy_button("script", made.text)
        _download(f"descent_{library}.py", made.text.encode, f"descent_{library}.py", "text/x-python")
        if made.reads_cleaned:
            _download(CLEANED, lambda: to_csv(cleaned_table(race.problem.design)), CLEANED, "text/csv")
            advice = f"Save both in one folder. {CLEANED} holds the chosen columns, in the rows that were used."
        elif file and isinstance(file.contents, Path):
            _download(file.path, file.contents.read_bytes, file.path, "text/csv", key="script-sample")
            advice = "Save both in one folder."
        else:
            advice = "Run it in the folder that holds your file."
        say(advice, "note")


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
        _heading("Your words")
        words_card(state, control_labels(state))
    with file, st.container(key="export-file"):
        _heading("Save your work")
        file_card(state)
    left, right = st.columns([1.15, 1.5], border=True)
    with left, st.container(key="export-link"):
        _link(state, source)
    with right, st.container(key="export-code"):
        _code(race, source)
    if isinstance(race, Comparison) and source:
        with st.container(border=True, key="export-script"):
            _script(race, source, state.key)

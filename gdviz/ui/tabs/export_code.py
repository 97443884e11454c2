"""The Export tab's command, Python call and script, and the file that each of them reads."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from gdviz.errors import InputError
from gdviz.experiment.compare import Comparison
from gdviz.experiment.explore import Exploration
from gdviz.exports.code import command, python_call
from gdviz.exports.scripts import LIBRARIES, script
from gdviz.exports.scripts.reading import CLEANED, File, cleaned_table
from gdviz.exports.spreadsheet import to_csv
from gdviz.settings import CompareSettings
from gdviz.tables.formats.frames import edited_parquet
from gdviz.tables.samples import sample_path
from gdviz.ui.state.source import PASTED, Source
from gdviz.ui.tabs.export_parts import copy_button, copyable, download, heading
from gdviz.ui.widgets.texts import say

_OF_THE_FILE = ("sheet", "header_row", "separator", "encoding", "quotes")
_QUICK_BYTES = 5_000_000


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


def code_card(race: Comparison | Exploration, source: Source | None) -> None:
    heading("The same numbers from code")
    if isinstance(race, Comparison) and source:
        settings, file, build, advice = table_file(race, source)
        texts = command(settings, file), python_call(settings, file)
    else:
        texts, build, advice = (command(race.settings), python_call(race.settings)), None, ""
    copyable("command", texts[0], "bash")
    copyable("Python", texts[1], "python")
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        if build:
            download(file, build, file, "application/octet-stream")
        say(f"{advice} The command is quoted for bash or zsh.".strip(), "note")


def _own_file(race: Comparison, source: Source) -> File | None:
    if race.table.unedited or source.name == PASTED or source.file.packed:
        return None
    path = sample_path(source.name) if source.data is None else None
    return File(path.name, path) if path else File(source.name, source.data or b"")


def script_card(race: Comparison, source: Source, key: str) -> None:
    heading("Code for this run")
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
    with st.container(horizontal=True, vertical_alignment="center"):
        copy_button("script", made.text)
        download(f"descent_{library}.py", made.text.encode, f"descent_{library}.py", "text/x-python")
        if made.reads_cleaned:
            download(CLEANED, lambda: to_csv(cleaned_table(race.problem.design)), CLEANED, "text/csv")
            advice = f"Save both in one folder. {CLEANED} holds the chosen columns, in the rows that were used."
        elif file and isinstance(file.contents, Path):
            download(file.path, file.contents.read_bytes, file.path, "text/csv", key="script-sample")
            advice = "Save both in one folder."
        else:
            advice = "Run it in the folder that holds your file."
        say(advice, "note")
    st.code(made.text, language="python", wrap_lines=True)

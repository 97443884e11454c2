"""Predict for a file, under the results: a second table in, a prediction for each of its rows out."""

from typing import Any

import pandas as pd
import streamlit as st

from gdviz.errors import InputError
from gdviz.experiment.predict_table import Predictions, predict_table
from gdviz.exports.spreadsheet import to_csv
from gdviz.exports.tables import new_predictions
from gdviz.figures.table_figures import TableFigures
from gdviz.tables.cells import listing
from gdviz.tables.table import ReadOptions
from gdviz.text import count
from gdviz.ui.state.source import File, Source
from gdviz.ui.state.states import TableState
from gdviz.ui.widgets.controls import drawer
from gdviz.ui.widgets.texts import say
from gdviz.ui.widgets.uploader import uploader
from gdviz.ui.widgets.work import work

_SHOWN_ROWS, _SHOWN_INPUTS, _SHOWN_NOTICES = 1000, 6, 6
_ROW_PIXELS, _ROWS_IN_VIEW = 30, 10


def predict_file(state: TableState, figures: TableFigures) -> None:
    key, rows = f"{state.key}-predict-file", state.source.new_rows if state.source else None
    st.session_state.setdefault(key, bool(rows))
    if not (box := drawer("Predict for a file", key)).open:
        return

    def take(name: str, data: bytes) -> None:
        if state.source:
            state.source.new_rows = Source(File(name, data), to_fit=False)

    def remove() -> None:
        if state.source and state.source.new_rows:
            state.source.new_rows.file.erase()

    with box:
        with st.container(horizontal=True, vertical_alignment="center", key="new-rows"):
            uploader("Upload rows to predict", "upload-new-rows", take)
            if rows is None:
                needed = [feature.name for feature in figures.race.dataset.raw]
                say(f"Give a table that has {listing(needed, 8)}. Its other columns are kept.", "note")
                return
            st.button("✕", key="remove-new-rows", help="Remove this file from gdviz.", on_click=remove)
            heading = st.container(horizontal=True, vertical_alignment="center")

        def compute() -> Predictions:
            return predict_table(figures.race, rows.original(ReadOptions()))

        try:
            found = work(lambda: figures.remember(("new rows", figures.runs, rows.key), compute))
        except InputError as error:
            with heading:
                say(rows.name)
            say(str(error), "error")
            return
        with heading:
            say(f"{rows.name}: {found.predicted:,} of {count(len(found.lines), 'row')} predicted.")
            st.download_button(
                "Save the predictions",
                lambda: to_csv(new_predictions(found)),
                "gdviz-new-predictions.csv",
                "text/csv",
                on_click="ignore",
                type="primary",
                icon=":material/download:",
            )
        with st.container(gap="xsmall", height=240 if len(found.notices) > _SHOWN_NOTICES else "content"):
            for notice in found.notices:
                say(notice.text, "warning" if notice.warning else "note")
        _preview(found)


def _preview(found: Predictions) -> None:
    """The table's first column, which often names the rows, and its inputs. Columns go by position: names may clash."""
    names = dict.fromkeys([next(iter(found.theirs)), *found.inputs[:_SHOWN_INPUTS]])
    columns = [("line", found.lines), *((name, found.theirs[name]) for name in names), *found.ours.items()]
    frame = pd.DataFrame({f"c{place}": values[:_SHOWN_ROWS] for place, (_, values) in enumerate(columns)})
    looks: dict[str, Any] = {}
    for place, ((name, _), (column, values)) in enumerate(zip(columns, frame.items(), strict=True)):
        if values.dtype.kind in "fi":
            # Five digits would turn 394,257 into a false 394260.
            digits = 15 if place <= len(names) else max(5, min(len(f"{values.abs().max():.0f}"), 15))
            looks[str(column)] = st.column_config.NumberColumn(name, format=f"%.{digits}g")
        else:
            frame[column], looks[str(column)] = values.astype("str"), st.column_config.TextColumn(name)
    height = 38 + _ROW_PIXELS * min(len(frame), _ROWS_IN_VIEW)
    st.dataframe(frame, column_config=looks, hide_index=True, height=height, row_height=_ROW_PIXELS, placeholder="")
    remarks = [f"The first {_SHOWN_ROWS:,} rows; the file has them all."] * (len(found.lines) > _SHOWN_ROWS)
    if "95% low" in found.ours:
        remarks.append(
            "95% low and high are the exact fit's prediction interval for one new observation. It assumes that the"
            " model has the right form, and that its errors are independent, normal and equally spread."
        )
    else:
        remarks.append("Prediction intervals need an exact least-squares fit, with no penalty and rows to spare.")
    say(" ".join(remarks), "note")

"""The data, with the rows of one step's batch lit up."""

from dataclasses import replace

import numpy as np

from gdviz.experiment.step import Step
from gdviz.figures.data_panel import OneInput
from gdviz.figures.panel import Panel, Trace, padded, scatter, within_reach
from gdviz.figures.style import Style
from gdviz.figures.table_figures import TableFigures
from gdviz.text import count

_MOST_LIT, _MOST_MISSES = 500, 64


def rows_panel(figures: TableFigures, step: Step, style: Style) -> Panel:
    picture, panel = figures.picture, figures.remember("data", figures.picture.panel)
    rows = step.rows[:: -(-len(step.rows) // _MOST_LIT)]
    inputs, target = picture.rows(rows)
    predicted = within_reach(picture.predicted(step.before[None], inputs, target)[0], picture.y_span)
    traces = [trace | {"showlegend": False, "opacity": 0.55} for trace in panel.traces if trace["name"] != "Exact fit"]

    x, y = picture.shapes(step.before[None])[0].T
    if (places := picture.places(inputs, target)) is None:
        places = np.column_stack([target, predicted])
        traces.append(scatter(x, y, marker={"color": "@dots", "size": 5, "opacity": 0.7}, hoverinfo="skip"))
    else:
        traces.append(scatter(x, y, "before", line={"color": "@ink", "width": 1.8, "dash": "dash"}, hoverinfo="name"))
        x, y = picture.shapes(step.after[None])[0].T
        traces.append(scatter(x, y, "after", line={"color": style.colour, "width": 2.5}, hoverinfo="name"))
    if type(picture) is OneInput and len(rows) <= _MOST_MISSES:
        sticks = np.column_stack([target, predicted, np.full(len(rows), np.nan)]).ravel()
        line = {"color": style.colour, "width": 1.4 if step.sampled else 0.6}
        traces.append(scatter(np.repeat(inputs[:, 0], 3), sticks, line=line, hoverinfo="skip"))
    size = 11 if len(rows) <= 16 else 8 if len(rows) <= 64 else 6
    marker: Trace = {"color": style.colour, "size": size, "line": {"color": "@ink", "width": 1}}
    if picture.classifies:
        marker["symbol"] = picture.symbols(target)
    traces.append(scatter(*places.T, marker=marker, hoverinfo="x+y"))

    frame = dict(panel.layout)
    for name, span, values in (("xaxis", picture.x_span, places[:, 0]), ("yaxis", picture.y_span, places[:, 1])):
        values = values[np.abs(values - span[0]) < 100 * (span[1] - span[0])]
        if ((values < span[0]) | (values > span[1])).any():
            frame[name] = frame[name] | {"range": list(padded(np.r_[values, span]))}
    note = (
        f"{len(step.rows):,} of {figures.problem.rows:,}"
        if step.sampled
        else f"all {count(figures.problem.rows, 'row')}"
    )
    note += f"; {len(rows):,} are drawn" if len(rows) < len(step.rows) else ""
    return replace(panel, id="rows", title="Rows in this batch", traces=traces, layout=frame, note=note, width=0.88)

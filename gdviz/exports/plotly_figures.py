"""The player's panels as Plotly's own figures, for a notebook or a script."""

from plotly.graph_objects import Figure

from gdviz.figures.figures import Figures
from gdviz.figures.style import plain


def plotly_figures(figures: Figures) -> dict[str, Figure]:
    """Each has the title and the legend that, in the player, the page round it provides."""
    made, specs = {}, figures.as_dicts()
    labels = {run.label for run in figures.runs}
    for panel in figures.panels:
        figure = Figure(specs[panel.id])
        named: set[str] = set()
        for trace in figure.data:
            if trace.name in labels:
                trace.update(showlegend=trace.name not in named, legendgroup=trace.name)
                named.add(trace.name)
        note = "" if panel.note.startswith(("click to", "drag to")) else panel.note
        title = {"text": plain(panel.title, 200), "subtitle": {"text": plain(note, 200)}, "x": 0.06}
        figure.update_layout(template="none", title=title, margin={"l": 70, "r": 20, "t": 80, "b": 55}, showlegend=True)
        figure.layout.legend = {}
        if figure.layout.yaxis.scaleanchor or figure.layout.xaxis.scaleanchor:
            # Keep equal scales by narrowing the plot, since the contours end not far outside the frame.
            figure.update_layout(xaxis_constrain="domain", yaxis_constrain="domain")
        made[panel.id] = figure
    return made

"""The 3D tab."""

from gdviz.ui.state.states import TableState
from gdviz.ui.widgets.charts import show_charts
from gdviz.ui.widgets.work import work


def surface_tab(state: TableState) -> None:
    assert state.shown
    panel, tracks = work(state.shown.figures.surface)
    show_charts("surface", [panel], tracks, height=520)

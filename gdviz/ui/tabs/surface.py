"""The 3D tab."""

from gdviz.ui.charts import show_charts
from gdviz.ui.states import TableState
from gdviz.ui.work import work


def surface_tab(state: TableState) -> None:
    assert state.shown
    panel, tracks = work(state.shown.figures.surface)
    show_charts("surface", [panel], tracks, height=520)

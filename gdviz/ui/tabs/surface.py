"""The 3D tab."""

from gdviz.ui.benches import TableBench
from gdviz.ui.charts import show_charts
from gdviz.ui.work import work


def surface_tab(bench: TableBench) -> None:
    assert bench.shown
    panel, tracks = work(bench.shown.stage.surface)
    show_charts("surface", [panel], tracks, height=520)

"""Figures in a tab, drawn like the player's own."""

from collections.abc import Callable, Sequence

from gdviz.figures.panel import Panel, Track
from gdviz.player.packing import pack
from gdviz.player.payload import charts
from gdviz.ui.widgets import component


def show_charts(
    key: str,
    panels: Sequence[Panel],
    tracks: Sequence[Track] = (),
    height: int = 320,
    on_event: Callable[[component.Event], None] | None = None,
) -> None:
    """A row of panels. One whose `click` is "point" sends {"point": {panel, x, y, customdata}}."""
    component.show(key, pack(charts(panels, tracks) | {"height": height}), on_event)

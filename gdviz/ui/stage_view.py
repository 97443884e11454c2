"""The main area of every page: what went wrong or is worth knowing, and the player."""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import nullcontext
from typing import Any

import streamlit as st

from gdviz.errors import InputError
from gdviz.experiment.dial import PRESETS
from gdviz.notices import Notice
from gdviz.player.packing import pack
from gdviz.ui import component, warmup
from gdviz.ui.benches import AnyBench, TableBench
from gdviz.ui.texts import literal, say
from gdviz.ui.work import work

# The browser paints a new picture sooner if the rest of the page does not arrive in the middle of it.
_PAINTING_SECONDS = 0.05


def show_notices(bench: AnyBench, notices: Sequence[Notice], key: str) -> None:
    for index, notice in enumerate(notices):
        with st.container(horizontal=True, vertical_alignment="center"):
            say(notice.text, "warning" if notice.warning else "note")
            if remedy := notice.remedy:
                label = (
                    remedy.label if all(c.isalnum() or c in " -−.," for c in remedy.label) else literal(remedy.label)
                )
                st.button(label, key=f"{key}-{index}", on_click=bench.change, kwargs=remedy.changes)


def show_error(bench: AnyBench, error: InputError) -> None:
    """The cause, and a way back where one setting is to blame."""
    with st.container(horizontal=True, vertical_alignment="center"):
        say(str(error), "error")
        if error.setting in bench.settings.chosen() and error.setting not in ("x", "y", "formula"):
            assert error.setting
            label = f"Reset {bench.spec(error.setting).label.lower()}"
            st.button(label, key=f"{bench.key}-reset", on_click=bench.change, kwargs={error.setting: None})


def _on_event(bench: AnyBench, event: component.Event) -> None:
    if (shown := bench.shown) is None:
        return
    match event:
        case {"rate": rate}:
            bench.change(rate=rate)
        case {"preset": name} if name in PRESETS:
            bench.change()
            bench.preset = name
        case {"place": [int() | float() as x, int() | float() as y]}:
            bench.change(start=shown.stage.start_at(x, y))
        case {"remedy": [int() as run, int() as which]}:
            for remedy in [r for item in shown.race.runs[run : run + 1] for r in item.remedies][which : which + 1]:
                bench.change(**remedy.changes)
        case {"zoom": zoom}:
            bench.change(zoom=zoom)
        case {"keep": wanted}:
            bench.keep(bool(wanted))
        case {"paused": list() as updates}:
            bench.paused = [int(update) for update in updates]


def _restricted(scene: dict[str, Any], live: Collection[str]) -> dict[str, Any]:
    """The scene with only these settings left for the visitor to change."""
    runs = [run | {"remedies": []} for run in scene["runs"]]
    panels = [panel if "start" in live else panel | {"click": ""} for panel in scene["panels"]]
    dial = scene["dial"] | {"presets": [name for name in scene["dial"]["presets"] if name != "Zigzag"]}
    hidden = {} if "rate" in live else {"hideDial": True, "ladder": None}
    return scene | {"runs": runs, "panels": panels, "dial": dial} | hidden


def show_stage(
    bench: AnyBench,
    live: Collection[str] | None = None,
    tab: str | None = None,
    if_slow: Callable[[], None] | None = None,
) -> bool:
    """Compute and draw. False if the settings allow no result.

    `live` limits what can be changed from the player.
    """
    before = bench.shown
    with st.container(key="above"):
        try:
            while not bench.accept(*work(bench.compute, if_slow)):  # type: ignore[arg-type]
                pass
        except InputError as error:
            bench.preset = None
            show_notices(bench, bench.notices, "said")
            show_error(bench, error)
            return False
        assert bench.shown
        notices = [*bench.notices, *bench.shown.race.notices]
        show_notices(bench, [notice for notice in notices if notice.warning], "warning")

    scene = bench.shown.scene | bench.extras()
    if isinstance(bench, TableBench) and bench.shown and bench.shown.race.optimum:
        scene["zoomed"] = bench.view.zoom
    scene["reportPause"] = bench.paused if tab == "This step" else None
    scene["serial"] = f"{scene['serial']} {tab == 'This step'}"
    component.show("player", pack(scene if live is None else _restricted(scene, live)), lambda e: _on_event(bench, e))
    warmup.first_picture.set()
    if before and bench.shown is not before:
        time.sleep(_PAINTING_SECONDS)
    with st.container(key="below"):
        notes = [notice for notice in notices if not notice.warning]
        with st.expander(f"{len(notes)} notes on how the table was read") if len(notes) > 1 else nullcontext():
            show_notices(bench, notes, "note")
    return True

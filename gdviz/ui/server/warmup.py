"""Load the engine while the browser starts, and then the loops that a visitor is likely to want next."""

import importlib
import threading

from gdviz.ui.widgets.component import first_picture


def _warm() -> None:
    from gdviz.api import compare, explore
    from gdviz.lessons.presets import SAMPLES
    from gdviz.tables.samples import sample_path

    study = sample_path("study")
    compare(study)
    importlib.import_module("gdviz.ui.pages.compare")

    first_picture.wait()
    threading.Event().wait(3)  # the first sweep comes before anything that may never be asked for
    explore("x^2").sweep(range(1, 9))
    explore("x^2 + y^2").sweep(range(1, 9))
    compare(study, x=["hours", "sleep"]).sweep(range(1, 9))
    for name in ("curve", "moons"):
        compare(sample_path(name), **SAMPLES[name].settings.chosen() | {"epochs": 1}).sweep(range(1, 9))


def start() -> None:
    threading.Thread(target=_warm, daemon=True, name="gdviz-warmup").start()

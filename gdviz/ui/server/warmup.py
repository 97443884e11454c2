"""Load the engine while the browser starts, and then the loops that a visitor is likely to want next."""

import importlib
import threading
import time

import gdviz
from gdviz.tables.samples import sample_path
from gdviz.ui.server.housekeeping import release_memory
from gdviz.ui.widgets.component import first_picture

_PATIENCE_SECONDS = 10  # for a first visitor, before compiling anyway


def _warm() -> None:
    from gdviz.engine import stand_in
    from gdviz.engine.fast.driver import is_compiled

    # Compiling holds up every other thread, so on the very first launch it waits for the first picture.
    if not is_compiled():
        stand_in.on_duty.set()
    stand_in.relieve()  # a server loads the compiled loop in any case
    try:
        study = sample_path("study")
        gdviz.compare(study)
        importlib.import_module("gdviz.ui.pages.compare")
        first_picture.wait(_PATIENCE_SECONDS)
        time.sleep(2)  # the browser is still drawing it
        gdviz.compare(study, optimizer="momentum").sweep(range(1, 9))  # neither of these is left to the stand-in
    finally:
        stand_in.on_duty.clear()
    time.sleep(2)  # the dial comes before anything that may never be asked for
    gdviz.explore("x^2").sweep(range(1, 9))
    release_memory()


def start() -> None:
    threading.Thread(target=_warm, daemon=True, name="gdviz-warmup").start()

"""Tests do the same on every run and every machine, and lose no time to idle threads or to the garbage collector."""

import gc
import os

from hypothesis import settings

# The tests run side by side on small arrays, where idle BLAS threads would only spin. This must precede NumPy's import.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# No deadline: an example that happens to compile a kernel takes seconds.
settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


def pytest_configure():
    from gdviz.engine import stand_in

    stand_in.relieve()  # or which loop a test ran would depend on the tests before it


def pytest_collection_finish():
    """The libraries and the tests live to the end, so no collection of garbage needs to walk them again."""
    gc.freeze()
    gc.set_threshold(20_000)

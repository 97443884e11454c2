"""A class of thirty on one server: each gets their own results, and the server's memory stays bounded."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import parse_qs

import numpy as np
import psutil
import pytest

from devtools.server import forgetful, running
from devtools.wire import visiting

VISITORS, ROUNDS = 30, 9  # a round is an upload and a change of setting: 540 in all
MEGABYTE = 2**20
_ROWS = 120
_PADDING = "words " * 1400  # makes each table a megabyte, so that a leak shows
# The server reports each temporary file, and has little room for visitors who have left.
_WATCHED = """
import os, sys, tempfile
from gdviz.ui.server import store
store.WAITING_BYTES = 10 * 2**20
folder = tempfile.gettempdir()
def watch(event, given):
    if event in ("open", "tempfile.mkstemp") and folder in (given[0], os.path.dirname(str(given[0]))):
        print("TEMPORARY", flush=True)
sys.addaudithook(watch)
"""


def table(slope):
    rows = (f"{x},{5 + slope * x},{_PADDING}" for x in np.arange(_ROWS) % 11)
    return "\n".join(["x,y,note", *rows]).encode()


def exact_slope(visitor):
    """As the star's hover text gives it."""
    return float(re.search(rb"Optimum</b><br>y = \S+ \+ ([\d.]+) ", visitor.views["player"])[1])


@pytest.fixture(scope="module")
def server():
    with running(forgetful(_WATCHED)) as process:
        yield process
        assert "Traceback" not in process.output()


def megabytes(server):
    launcher = psutil.Process(server.pid)
    return sum(process.memory_info().rss for process in (launcher, *launcher.children(recursive=True))) / MEGABYTE


def test_thirty_visitors_get_their_own_results_in_bounded_memory(server):
    def take_turn(place, turn):
        visitor, slope = visitors[place], 1 + turn * VISITORS + place
        visitor.upload(f"table{slope}.csv", table(slope))
        assert exact_slope(visitor) == slope
        visitor.change("compare-epochs", double_value=(epochs := 2 + (place + turn) % 5))
        assert (exact_slope(visitor), parse_qs(visitor.query)["epochs"]) == (slope, [str(epochs)])

    used = []
    with ExitStack() as stack, ThreadPoolExecutor(VISITORS) as pool:
        visitors = [stack.enter_context(visiting(server, "sample=own")) for _ in range(VISITORS)]
        for turn in range(ROUNDS):
            list(pool.map(take_turn, range(VISITORS), [turn] * VISITORS))
            used.append(megabytes(server))

    # Keeping just the files would add 30 MB a round. The first rounds also load the engine and its loops.
    assert min(used[-2:]) - max(used[:4]) < 60, used
    for _ in range(60):
        if (left := megabytes(server)) < used[-1] - VISITORS:
            break
        time.sleep(0.5)
    print("Megabytes after each round:", np.round(used), "and after all have left:", round(left))
    assert left < used[-1] - VISITORS


def test_an_upload_never_touches_the_disk_and_streamlit_is_left_no_copy(server):
    with visiting(server) as visitor:
        before = server.output().count("TEMPORARY")
        visitor.upload("table.csv", table(3).replace(b"words", b"longer words"))  # past Starlette's own 1 MB
        assert server.output().count("TEMPORARY") == before
        for _ in range(2):
            visitor.change()
            assert exact_slope(visitor) == 3
        assert b"UploadedFileManager" not in server.get("_stcore/metrics?families=cache_memory_bytes").body


def test_the_last_of_many_quick_changes_wins(server):
    with visiting(server, "sample=outlier") as visitor:
        for epochs in np.random.default_rng(0).integers(100, 100_000, 40):
            visitor.send("compare-epochs", double_value=epochs)
            time.sleep(epochs % 7 / 100)
        visitor.send("compare-epochs", double_value=7)
        while not visitor.query.endswith("epochs=7"):
            visitor.wait()
        picture = visitor.views["player"]
        visitor.change()
        assert (visitor.views["player"], visitor.query) == (picture, "sample=outlier&x=hours&y=grade&epochs=7")
        assert b'"last":7.0' in picture

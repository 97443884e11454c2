"""Several visitors on one server: each gets their own results. `benchmarks/crowd.py` measures a whole class."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import parse_qs

import numpy as np
import pytest
import streamlit

from devtools.server import forgetful, running
from devtools.wire import visiting

VISITORS = 3
# The server reports each temporary file and each upload that it frees, and keeps none for visitors who have left.
_WATCHED = """
import os, sys, tempfile
from gdviz.ui.server import store
from gdviz.ui.state.source import File
store.WAITING_BYTES = 0
File.__del__ = lambda file: print("FREED", file.name, flush=True)
folder = tempfile.gettempdir()
def watch(event, given):
    if event in ("open", "tempfile.mkstemp") and folder in (given[0], os.path.dirname(str(given[0]))):
        print("TEMPORARY", flush=True)
sys.addaudithook(watch)
"""


def table(slope, note=""):
    rows = (f"{x},{5 + slope * x},{note}" for x in np.arange(30) % 11)
    return "\n".join(["x,y,note", *rows]).encode()


def exact_slope(visitor):
    """As the star's hover text gives it."""
    return float(re.search(rb"Optimum</b><br>y = \S+ \+ ([\d.]+) ", visitor.views["player"])[1])


@pytest.fixture(scope="module")
def server():
    with running(forgetful(_WATCHED)) as process:
        yield process
        assert "Traceback" not in process.output()


def test_visitors_at_once_get_their_own_results(server):
    def take_turn(place, turn):
        visitor, slope = visitors[place], 1 + turn * VISITORS + place
        visitor.upload("table.csv", table(slope))
        assert exact_slope(visitor) == slope
        visitor.change("compare-epochs", double_value=(epochs := 2 + (place + turn) % 5))
        visitor.tell_player(rate=[0.01])
        assert (exact_slope(visitor), parse_qs(visitor.query)["epochs"]) == (slope, [str(epochs)])
        assert [run["rate"] for run in visitor.player["runs"]] == [0.01] * 3

    with ExitStack() as stack, ThreadPoolExecutor(VISITORS) as pool:
        visitors = [stack.enter_context(visiting(server, "sample=own")) for _ in range(VISITORS)]
        for turn in range(2):
            list(pool.map(take_turn, range(VISITORS), [turn] * VISITORS))
        sweeps = list(pool.map(lambda visitor: server.get(visitor.player["sweep"]).body, visitors))
    assert all(sweeps)
    assert len(set(sweeps)) == VISITORS


def test_the_tables_of_visitors_who_have_left_are_let_go(server):
    with visiting(server, "sample=own") as visitor:
        visitor.upload("leaving.csv", table(3))
        assert "FREED leaving.csv" not in server.output()
    deadline = time.monotonic() + 60
    while "FREED leaving.csv" not in server.output() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert "FREED leaving.csv" in server.output()


def test_streamlits_own_files_are_sent_whole_and_as_what_they_are(server):
    names = re.findall(r'"\./(static/[^"]+)"', server.get("").body.decode())
    replies = [server.get(name) for name in names]
    folder = Path(streamlit.__file__).with_name("static")
    assert [reply.body for reply in replies] == [(folder / name).read_bytes() for name in names]
    kinds = {reply.headers["content-type"].partition(";")[0] for reply in replies}
    assert kinds == {"text/javascript", "text/css", "font/woff2"}


def test_an_upload_never_touches_the_disk_and_streamlit_is_left_no_copy(server):
    with visiting(server) as visitor:
        before = server.output().count("TEMPORARY")
        visitor.upload("table.csv", table(3, "words " * 10_000))  # past Starlette's own 1 MB
        assert server.output().count("TEMPORARY") == before
        for _ in range(2):
            visitor.change()
            assert exact_slope(visitor) == 3
        assert b"UploadedFileManager" not in server.get("_stcore/metrics?families=cache_memory_bytes").body


def test_the_last_of_many_quick_changes_wins(server):
    with visiting(server, "sample=outlier") as visitor:
        for epochs in np.random.default_rng(0).integers(100, 100_000, 15):
            visitor.send("compare-epochs", double_value=epochs)
            time.sleep(epochs % 7 / 100)
        visitor.send("compare-epochs", double_value=7)
        while not visitor.query.endswith("epochs=7"):
            visitor.wait()
        picture = visitor.views["player"]
        visitor.change()
        assert (visitor.views["player"], visitor.query) == (picture, "sample=outlier&x=hours&y=grade&epochs=7")
        assert b'"last":7.0' in picture

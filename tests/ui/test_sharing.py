"""What visitors share, and whose work comes first."""

import asyncio
import threading
import time
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from gdviz import progress
from gdviz.experiment import dial
from gdviz.experiment.compare import read_options
from gdviz.lessons.course import LESSONS
from gdviz.tables.samples import sample_path
from gdviz.ui.server import turns
from gdviz.ui.server.deferred import Deferred, Line, fetch
from gdviz.ui.server.shared import SHARED, Shared
from gdviz.ui.server.turns import Rank
from gdviz.ui.state import sweep
from gdviz.ui.state.edits import Edits
from gdviz.ui.state.slide import slide_state
from gdviz.ui.state.source import PASTED
from gdviz.ui.state.states import FunctionState, TableState


@pytest.fixture
def swept(monkeypatch):
    """The races whose sweeps were made. Each sweep is its own number."""
    races = []
    monkeypatch.setattr(dial, "sweep", races.append)
    monkeypatch.setattr(sweep, "sweep_payload", lambda *_, **__: len(races))
    SHARED.clear()
    yield races
    SHARED.clear()


def sweep_of(state):
    state.accept(*state.compute())
    token = state.controls(state.shown, None, False).sweep.rpartition("/")[2]
    return asyncio.run(fetch(token, AsyncMock(return_value=False)))


def changed(state, **changes):
    state.change(**changes)
    assert not state.notices
    return state


def sample(**changes):
    return changed(TableState("compare"), **changes)


def uploaded(name):
    state = sample()
    state.offer(name, sample_path("study").read_bytes())
    state.take_offer(state.offered, state.offered.table())
    return state


def edited():
    state = sample()
    state.source.edit(Edits(None, state.table().columns, deleted=frozenset({2})), read_options(state.settings))
    return state


@pytest.mark.parametrize(
    "visit", [sample, lambda: FunctionState("functions"), lambda: slide_state(LESSONS["rate"].slides[0])]
)
def test_a_built_in_race_and_its_sweep_are_made_once_for_all(swept, visit):
    one, other = visit(), visit()
    assert sweep_of(one) == sweep_of(other)
    assert swept == [one.shown.race] == [other.shown.race]
    assert one.shown.figures is not other.shown.figures  # they remember what is typed or uploaded to Predict


def test_other_settings_or_another_sample_get_their_own_sweep(swept):
    states = [sample(), sample(epochs=7), sample(gap=True), sample(seed=1), TableState("compare", "outlier")]
    assert len({sweep_of(state) for state in states}) == len(swept) == len(states)


@pytest.mark.parametrize(
    "visit",
    [
        lambda: uploaded("study"),
        lambda: uploaded(PASTED),
        edited,
        lambda: sample(where=["hours < 9"]),
        lambda: sample(skip_rows=["3"]),
        lambda: sample(x=["hours^2"]),
        lambda: sample(missing=["absent"]),
        lambda: changed(FunctionState("functions"), formula="x^2 + 17"),
    ],
)
def test_a_visitors_own_cells_and_words_are_never_shared(swept, visit):
    sample().table()
    one, other = visit(), visit()
    assert sweep_of(one) != sweep_of(other)
    assert one.shown.race is not other.shown.race
    assert len(SHARED) == 1  # the sample as it ships


def test_the_cache_drops_what_was_used_longest_ago():
    cache = Shared(most_bytes=6)
    for key in "abc":
        cache.put(key, b"12")
    cache.get("a")
    cache.put("d", b"123")
    assert [cache.get(key) for key in "abcd"] == [b"12", None, None, b"123"]


def test_the_newest_is_made_first_and_none_for_a_visitor_who_has_moved_on():
    made, all_waiting = [], threading.Event()

    def deferred(name):
        def compute():
            all_waiting.wait()
            made.append(name)
            return b"made"

        return Deferred(compute)

    async def ask():
        line, wanted = Line(), {name: deferred(name) for name in ("first", "older", "changed", "left", "newer")}
        asking = [
            asyncio.create_task(line.serve(own, AsyncMock(return_value=name == "left"))) for name, own in wanted.items()
        ]
        await asyncio.sleep(0)
        wanted["changed"].job.cancelled = True
        all_waiting.set()
        await asyncio.gather(*asking)

    asyncio.run(ask())
    assert made == ["first", "newer", "older"]


@pytest.mark.parametrize(
    ("seconds_apart", "order"), [(0, ["change", "early", "late", "sweep"]), (2, ["early", "change", "late", "sweep"])]
)
def test_changes_come_before_first_pictures_that_can_wait_and_sweeps_last(monkeypatch, seconds_apart, order):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(turns, "time", clock)
    monkeypatch.setattr(turns, "_TURN_SECONDS", 600)
    monkeypatch.setattr(turns, "_AT_ONCE", 1)
    done = []

    def page(rank, name):
        with turns.making_a_page(rank):
            done.append(name)

    threads = [
        threading.Thread(target=Deferred(lambda: progress.report("Sweeping") or done.append("sweep")).make),
        threading.Thread(target=page, args=(Rank.FIRST_PICTURE, "early")),
        threading.Thread(target=page, args=(Rank.FIRST_PICTURE, "late")),
        threading.Thread(target=page, args=(Rank.CHANGE, "change")),
    ]
    with turns.making_a_page(Rank.CHANGE):
        for place, thread in enumerate(threads):
            thread.start()
            while thread.is_alive() and len(turns._waiting) == place:
                time.sleep(0.001)
            clock.now += seconds_apart
    for thread in threads:
        thread.join()
    assert done == order


def test_nobody_waits_for_ever_behind_large_jobs(monkeypatch):
    monkeypatch.setattr(turns, "_TURN_SECONDS", 0.01)
    other = threading.Thread(target=turns.give_way, daemon=True)
    with turns.making_a_page(Rank.CHANGE):
        other.start()
        other.join(60)
        assert not other.is_alive()

"""An interrupted call takes its threads with it."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import gdviz
from gdviz import progress
from gdviz.tables.samples import sample_path


@pytest.fixture
def interrupted(monkeypatch):
    """Makes a call, with Ctrl+C at its first descent. Gives how each of its other threads ended."""
    futures, report, submit = [], progress.report, ThreadPoolExecutor.submit

    def noted(*arguments):
        futures.append(future := submit(*arguments))
        return future

    def interrupt(label, fraction=0.0):
        if label == "Descending" and threading.current_thread() is caller:
            raise KeyboardInterrupt
        report(label, fraction)

    def call(work):
        with pytest.raises(KeyboardInterrupt):
            work()
        return [progress.Cancelled if future.cancelled() else type(future.exception()) for future in futures]

    caller = threading.current_thread()
    monkeypatch.setattr(ThreadPoolExecutor, "submit", noted)
    monkeypatch.setattr(progress, "report", interrupt)
    return call


def test_the_other_methods_are_cut_short(interrupted):
    assert interrupted(lambda: gdviz.compare(sample_path("study"), epochs=50_000_000)) == [progress.Cancelled] * 2


def test_cancelled_work_ends_between_two_blocks():
    job, seen = progress.Job(), []

    def work():
        for rows in progress.blocks(10, 3):
            seen.append(rows)
            job.cancelled = len(seen) == 2

    with pytest.raises(progress.Cancelled):
        job.run(work)
    assert seen == [slice(0, 3), slice(3, 6)]


def test_threads_that_those_threads_started_end_too(interrupted):
    started = threading.Barrier(4)

    def endless(_):
        started.wait()
        while True:
            progress.report("Descending")

    ends = interrupted(lambda: progress.side_by_side(lambda _: progress.side_by_side(endless, "ab"), "ab"))
    assert ends == [progress.Cancelled] * 3

"""Progress and cancelling for long work, without threading a callback through every function."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")


class Cancelled(Exception):
    """Raised inside work whose result is no longer wanted."""


@dataclass
class Job:
    """What a piece of work is doing now. Another thread reads it, and may set `cancelled`."""

    label: str = "Working"
    fraction: float = 0.0
    cancelled: bool = False
    give_way: Callable[[], None] | None = None  # called at each report, to wait for more urgent work

    def run(self, work: Callable[[], Value]) -> Value:
        context = copy_context()
        context.run(_job.set, self)
        return context.run(work)


_job: ContextVar[Job | None] = ContextVar("job", default=None)
# For each `side_by_side` that this work is within: whether its caller has left, as on Ctrl+C.
_abandoned: ContextVar[tuple[threading.Event, ...]] = ContextVar("abandoned", default=())
_WAKE_SECONDS, _PARTING_SECONDS = 0.1, 0.7


def _end_if_cancelled() -> None:
    if ((job := _job.get()) and job.cancelled) or any(event.is_set() for event in _abandoned.get()):
        raise Cancelled


def report(label: str, fraction: float = 0.0) -> None:
    """Tell the current job, if there is one, how far the work is. Cancelled work ends here."""
    _end_if_cancelled()
    if (job := _job.get()) is not None:
        if job.give_way:
            job.give_way()
            _end_if_cancelled()
        job.label, job.fraction = label, fraction


def blocks(count: int, size: int) -> Iterator[slice]:
    """So many rows, `size` at a time. Cancelled work ends between two blocks."""
    for first in range(0, count, size):
        if first:
            _end_if_cancelled()
        yield slice(first, first + size)


def side_by_side(work: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """`work` on each item, in threads that belong to the current job. The compiled loop releases the GIL.

    If the caller is interrupted, or its own item fails, the others end at their next `report`.
    """
    first, *others = items
    abandoned, context = threading.Event(), copy_context()
    context.run(_abandoned.set, (*_abandoned.get(), abandoned))
    pool, futures = ThreadPoolExecutor(max_workers=8), []
    try:
        for item in others:
            futures.append(pool.submit(context.copy().run, work, item))
        own = work(first)
        while wait(futures, _WAKE_SECONDS).not_done:  # on Windows, Ctrl+C cannot break into a wait
            pass
        return [own, *(future.result() for future in futures)]
    finally:
        abandoned.set()
        wait([future for future in futures if not future.cancel()], _PARTING_SECONDS)
        pool.shutdown(wait=all(future.done() for future in futures))  # one that is compiling cannot be stopped

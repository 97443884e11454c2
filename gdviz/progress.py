"""Progress and cancelling for long work, without threading a callback through every function."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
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

    def run(self, work: Callable[[], Value]) -> Value:
        context = copy_context()
        context.run(_job.set, self)
        return context.run(work)


_job: ContextVar[Job | None] = ContextVar("job", default=None)


def report(label: str, fraction: float = 0.0) -> None:
    """Tell the current job, if there is one, how far the work is. Cancelled work ends here."""
    if (job := _job.get()) is not None:
        if job.cancelled:
            raise Cancelled
        job.label, job.fraction = label, fraction


def side_by_side(work: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """`work` on each item, in threads that belong to the current job. The compiled loop releases the GIL."""
    first, *others = items
    with ThreadPoolExecutor(max_workers=8) as pool:
        futures = [pool.submit(copy_context().run, work, item) for item in others]
        return [work(first), *(future.result() for future in futures)]

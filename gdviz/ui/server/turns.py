"""Pictures come before sweeps. Python runs one thread at a time, so a sweep would halve the speed of every page."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_HURRIED_SECONDS = 2.0  # a page that takes longer is on a large job, which must not stop everyone else's dial
_began: dict[int, float] = {}  # by its thread, when each page that is being made was begun, the oldest first
_changed = threading.Condition()


def _begin() -> None:
    with _changed:
        _began[threading.get_ident()] = time.monotonic()


def _end() -> None:
    with _changed:
        _began.pop(threading.get_ident(), None)
        _changed.notify_all()


@contextmanager
def making_a_page() -> Iterator[None]:
    _begin()
    try:
        yield
    finally:
        _end()


def pause_page(seconds: float) -> None:
    _end()
    time.sleep(seconds)
    _begin()


def give_way() -> None:
    """Wait until no page is being made."""
    with _changed:
        while _began and (left := next(reversed(_began.values())) + _HURRIED_SECONDS - time.monotonic()) > 0:
            _changed.wait(left)

"""Whose work comes first. Python runs one thread at a time, so pages that were all made at once would all be late."""

import bisect
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum

_AT_ONCE = 3  # the compiled loop needs no interpreter, so other pages can use it meanwhile
_TURN_SECONDS = 0.5  # a page that takes longer is on a large job. It carries on, but nobody waits for it any more


class Rank(Enum):
    """The seconds in which it is due. What is due first goes first, so changes cannot keep a newcomer out for ever."""

    CHANGE = 1.0
    FIRST_PICTURE = 4.0  # of a visit, or of an uploaded table
    SWEEP = math.inf


_lock = threading.Lock()
_waiting: list[tuple[float, threading.Condition]] = []  # a condition each, or every turn would wake a whole class
_ends: dict[int, float] = {}  # by its thread, when the turn of each page that is being made runs out


def _wake_next() -> None:
    if _waiting:
        _waiting[0][1].notify()


def _wait(rank: Rank, most_turns: int) -> None:
    """Until it is first in line, and no more than so many pages have a turn. The lock must be held."""
    woken = threading.Condition(_lock)
    bisect.insort(_waiting, (time.monotonic() + rank.value, woken), key=lambda place: place[0])
    while True:
        now = time.monotonic()
        left, is_next = [end - now for end in _ends.values() if end > now], _waiting[0][1] is woken
        if is_next and len(left) <= most_turns:
            break
        woken.wait(min(left) if is_next else None)
    del _waiting[0]
    _wake_next()


def _begin(rank: Rank) -> None:
    with _lock:
        _wait(rank, _AT_ONCE - 1)
        _ends[threading.get_ident()] = time.monotonic() + _TURN_SECONDS


def _end() -> None:
    with _lock:
        _ends.pop(threading.get_ident(), None)
        _wake_next()


@contextmanager
def making_a_page(rank: Rank) -> Iterator[None]:
    _begin(rank)
    try:
        yield
    finally:
        _end()


def pause_page(seconds: float) -> None:
    """Others have the turn meanwhile."""
    _end()
    time.sleep(seconds)
    _begin(Rank.CHANGE)


def give_way() -> None:
    """For a sweep: wait until no page has a turn, or is waiting for one."""
    with _lock:
        _wait(Rank.SWEEP, 0)

"""Each tab's work, kept in memory under a secret that only that tab holds.

Streamlit forgets a visitor on a reload, and two minutes after losing touch. Their work waits here for them instead.
"""

import secrets
import threading
import time
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

MOST_WAITING = 1000
WAITING_BYTES = 1000 * 2**20
CLOSED_SECONDS = 600.0  # a closed tab looks just like one that is being reloaded, so its work cannot go at once


@dataclass
class _Entry:
    work: Any
    files: Mapping[Any, int]  # the size of each file that it holds
    precious: bool  # it holds more than settings
    owner: "weakref.ref[Any]"  # while Streamlit still holds the visitor, so that dropping this would free nothing
    closed_at: float | None = None


class Store:
    def __init__(self) -> None:
        self._entries: dict[str, _Entry] = {}  # the least recently used first
        self._lock = threading.Lock()
        self._prefix = secrets.token_hex(4)

    def new_token(self) -> str:
        return self._prefix + secrets.token_urlsafe(24)

    def issued(self, token: str) -> bool:
        """False for a token from before the server was restarted."""
        return token.startswith(self._prefix)

    def save(self, token: str, work: object, files: Mapping[Any, int], precious: bool, owner: object) -> None:
        with self._lock:
            self._entries.pop(token, None)
            self._entries[token] = _Entry(work, files, precious, weakref.ref(owner))

    def get(self, token: str) -> Any:
        entry = self._entries.get(token)
        return entry.work if entry else None

    def discard(self, token: str) -> None:
        with self._lock:
            self._entries.pop(token, None)

    def note_closed(self, token: str) -> None:
        """The next `save` takes this back."""
        if entry := self._entries.get(token):
            entry.closed_at = time.monotonic()

    def tidy(self) -> bool:
        """Drop the work of closed tabs, and keep the rest within bounds. True if anything was dropped."""
        with self._lock:
            before, too_old = len(self._entries), time.monotonic() - CLOSED_SECONDS
            self._entries = {t: e for t, e in self._entries.items() if e.closed_at is None or e.closed_at > too_old}
            waiting = {token: entry for token, entry in self._entries.items() if entry.owner() is None}

            def drop(token: str) -> None:
                del waiting[token], self._entries[token]

            # The largest goes first, so that one huge file cannot cost a whole class its small ones.
            while sum({file: n for e in waiting.values() for file, n in e.files.items()}.values()) > WAITING_BYTES:
                drop(max(waiting, key=lambda token: sum(waiting[token].files.values())))
            for token in sorted(waiting, key=lambda token: waiting[token].precious)[:-MOST_WAITING]:
                drop(token)
            return len(self._entries) < before


STORE = Store()

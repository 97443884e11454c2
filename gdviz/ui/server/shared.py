"""The one cache that visitors share. It holds bytes made from what ships with gdviz, and nothing of a visitor's."""

import threading
from collections.abc import Hashable

MOST_BYTES = 48 * 2**20


class Shared:
    def __init__(self, most_bytes: int = MOST_BYTES) -> None:
        self._most_bytes, self._lock = most_bytes, threading.Lock()
        self._entries: dict[Hashable, bytes] = {}  # the least recently used first

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, key: Hashable) -> bytes | None:
        with self._lock:
            if (found := self._entries.pop(key, None)) is not None:
                self._entries[key] = found
            return found

    def put(self, key: Hashable, value: bytes) -> None:
        with self._lock:
            self._entries[key] = value
            while sum(map(len, self._entries.values())) > self._most_bytes:
                del self._entries[next(iter(self._entries))]

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()


SHARED = Shared()

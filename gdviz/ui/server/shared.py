"""The one cache that visitors share. It holds work on what ships with gdviz, and nothing of a visitor's."""

import threading
from collections.abc import Hashable
from typing import Any

MOST_BYTES = 64 * 2**20


class Shared:
    def __init__(self, most_bytes: int = MOST_BYTES) -> None:
        self._most_bytes, self._lock = most_bytes, threading.Lock()
        self._entries: dict[Hashable, tuple[Any, int]] = {}  # with their sizes, the least recently used first

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, key: Hashable) -> Any:
        with self._lock:
            if key not in self._entries:
                return None
            found = self._entries[key] = self._entries.pop(key)
            return found[0]

    def put(self, key: Hashable, value: Any, size: int | None = None) -> None:
        """Anything but bytes needs its `size`."""
        with self._lock:
            self._entries[key] = value, len(value) if size is None else size
            while sum(size for _, size in self._entries.values()) > self._most_bytes:
                del self._entries[next(iter(self._entries))]

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()


SHARED = Shared()

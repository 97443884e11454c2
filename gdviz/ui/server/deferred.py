"""Payloads that the browser asks for after the first picture, at an address that only its own visitor knows."""

import secrets
import threading
from collections.abc import Callable
from weakref import WeakValueDictionary

from gdviz.progress import Cancelled, Job

DEFERRED_URL = "gdviz/deferred"
_waiting: "WeakValueDictionary[str, Deferred]" = WeakValueDictionary()
_turn = threading.Semaphore(2)  # a class of thirty must not starve the pages that are waiting for a first picture


class Deferred:
    """It can be fetched for as long as its visitor's session holds it."""

    def __init__(self, compute: Callable[[], bytes]) -> None:
        token = secrets.token_urlsafe(24)
        self.url, self.job = f"{DEFERRED_URL}/{token}", Job()
        self._compute, self._lock = compute, threading.Lock()
        self.payload: bytes | None = None
        _waiting[token] = self

    def get(self) -> bytes:
        with self._lock, _turn:
            if self.payload is None:
                self.payload = self.job.run(self._compute)
            return self.payload


def fetch(token: str) -> bytes:
    """Empty if it is no longer wanted."""
    deferred = _waiting.get(token)
    try:
        return b"" if deferred is None or (deferred.job.cancelled and deferred.payload is None) else deferred.get()
    except Cancelled:
        return b""

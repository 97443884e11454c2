"""Payloads that the browser asks for after the first picture, at an address that only its own visitor knows.

They are made one at a time, while no page is, and the newest first. If more are asked for than can be made, that gives
some visitors theirs at once, where a queue would give each of them one for settings that they have since left.
"""

import asyncio
import gzip
import secrets
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from weakref import WeakValueDictionary

from starlette.concurrency import run_in_threadpool

from gdviz.progress import Cancelled, Job
from gdviz.ui.server.shared import SHARED
from gdviz.ui.server.turns import give_way

DEFERRED_URL = "gdviz/deferred"
_offered: "WeakValueDictionary[str, Deferred]" = WeakValueDictionary()


class Deferred:
    """It can be fetched for as long as its visitor's session holds it. Those with one `shared_as` are made once."""

    def __init__(self, compute: Callable[[], bytes], shared_as: Hashable | None = None) -> None:
        token = secrets.token_urlsafe(24)
        self.url, self.job = f"{DEFERRED_URL}/{token}", Job(give_way=give_way)
        self._compute, self._shared_as = compute, shared_as
        self.payload: bytes | None = None
        _offered[token] = self

    def is_settled(self) -> bool:
        """Whether it has been made, for this visitor or another, or is no longer wanted."""
        if self.payload is None and self._shared_as is not None:
            self.payload = SHARED.get(self._shared_as)
        return self.payload is not None or self.job.cancelled

    def make(self) -> None:
        with suppress(Cancelled):
            self.payload = self.job.run(self._compute)
            if self._shared_as is not None:
                SHARED.put(self._shared_as, self.payload)

    def compressed(self) -> bytes:
        """A third of the size, for about 10 ms. What is shared is compressed once."""
        body = SHARED.get(key := ("gzip", self._shared_as)) or gzip.compress(self.payload or b"", 1)
        if self._shared_as is not None:
            SHARED.put(key, body)
        return body


class Line:
    """It waits on the server's event loop, since threads that waited would leave none for files and uploads."""

    def __init__(self) -> None:
        self._waiting: list[Deferred] = []
        self._busy, self._moved = False, asyncio.Condition()

    async def serve(self, deferred: Deferred, has_left: Callable[[], Awaitable[bool]]) -> None:
        def is_next() -> bool:
            return not self._busy and self._waiting[-1] is deferred

        self._waiting.append(deferred)
        try:
            async with self._moved:
                await self._moved.wait_for(lambda: deferred.is_settled() or is_next())
            if not deferred.is_settled():
                self._busy = True
                try:
                    if not await has_left():
                        await run_in_threadpool(deferred.make)
                finally:
                    self._busy = False
        finally:
            self._waiting.remove(deferred)
            async with self._moved:
                self._moved.notify_all()


_line = Line()


async def fetch(token: str, has_left: Callable[[], Awaitable[bool]], compressed: bool = False) -> bytes:
    """Empty if it is no longer wanted."""
    if deferred := _offered.get(token):
        await _line.serve(deferred, has_left)
    if not (deferred and deferred.payload):
        return b""
    return await asyncio.to_thread(deferred.compressed) if compressed else deferred.payload

"""Streamlit's own scripts, styles and fonts, answered from memory.

A first visit fetches some sixty of them. Streamlit opens each anew and reads it 64 kB at a time in another thread,
which costs the server several times as much as making the page does.
"""

import re

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gdviz.ui.server.shared import SHARED

_FILE = re.compile(r"/static/(?:js|css|media)/[\w.-]+$")
_PIECE = 2**18  # a slow visitor holds no more than this in the server's buffers


class FromMemory:
    """Middleware that repeats what Streamlit first answered, if it marked that as never changing."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._headers: dict[str, list[tuple[bytes, bytes]]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        found = scope.get("method") == "GET" and _FILE.search(scope["path"])
        if not found:
            await self._app(scope, receive, send)
        elif (body := SHARED.get(found[0])) is not None and found[0] in self._headers:
            await send({"type": "http.response.start", "status": 200, "headers": self._headers[found[0]]})
            for first in range(0, len(body) or 1, _PIECE):
                piece = body[first : first + _PIECE]
                await send({"type": "http.response.body", "body": piece, "more_body": first + _PIECE < len(body)})
        else:
            await self._remember(found[0], scope, receive, send)

    async def _remember(self, name: str, scope: Scope, receive: Receive, send: Send) -> None:
        sent: list[Message] = []

        async def note(message: Message) -> None:
            sent.append(message)
            await send(message)

        await self._app(scope, receive, note)
        start, *pieces = sent
        headers, body = dict(start["headers"]), b"".join(piece.get("body", b"") for piece in pieces)
        is_whole = start["status"] == 200 and headers.get(b"content-length") == b"%d" % len(body)
        if is_whole and b"immutable" in headers.get(b"cache-control", b"") and b"set-cookie" not in headers:
            self._headers[name] = list(start["headers"])
            SHARED.put(name, body)

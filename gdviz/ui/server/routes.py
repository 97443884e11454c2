"""What the server offers besides the page: Plotly, the player's files, and payloads computed on request.

The URLs are relative, with no slash at either end. Those of files name their content, so browsers keep them for good.
"""

import asyncio
import gzip
import hashlib
from functools import cache
from importlib import metadata, resources
from pathlib import Path

import streamlit as st
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from gdviz.ui.server.deferred import DEFERRED_URL, fetch
from gdviz.ui.server.reach import is_from_this_machine
from gdviz.ui.server.store import STORE

# Python's `mimetypes` reads the Windows registry, which may call a .js file plain text; browsers then refuse to run it.
_MEDIA_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".html": "text/html",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}
_BINARY = "application/octet-stream"
_IMMUTABLE = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
_UNCACHED = {"Cache-Control": "no-store"}
_GZIP = {"Content-Encoding": "gzip"}


def content_hash(files: dict[str, bytes]) -> str:
    """A short name for a set of files, which changes when any of them does."""
    return hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()[:12]


_PLAYER_FOLDER = Path(__file__).parents[2] / "player" / "static"
# Held in memory, so that an edit on disk is never served under the old hash.
_PLAYER_FILES = {path.name: path.read_bytes() for path in _PLAYER_FOLDER.glob("*.*")}

PLOTLY_URL = f"gdviz/plotly-{metadata.version('plotly')}.js"
PLAYER_URL = f"gdviz/player/{content_hash(_PLAYER_FILES)}"
CLOSED_URL = "gdviz/closed"
_PLOTLY = Path(str(resources.files("plotly"))) / "package_data" / "plotly.min.js"
_STREAMLIT_FILES = Path(st.__file__).with_name("static") / "static"  # their names hold a hash too


def page_style() -> str:
    """The style sheets for the Streamlit page round the player."""
    return "".join(text.decode() for name, text in sorted(_PLAYER_FILES.items()) if name.startswith("page"))


def _wants_gzip(request: Request) -> bool:
    """Over loopback, compressing takes longer than sending."""
    return "gzip" in request.headers.get("accept-encoding", "") and not is_from_this_machine(request.headers)


@cache
def _content(path: Path, compressed: bool) -> "asyncio.Task[bytes]":
    """Read once, off the event loop, for the first visitor who asks. Those who ask meanwhile wait for the same."""

    def read() -> bytes:
        return gzip.compress(path.read_bytes(), 6, mtime=0) if compressed else path.read_bytes()

    return asyncio.create_task(asyncio.to_thread(read))


async def _library_file(path: Path, request: Request) -> Response:
    compressed = path.suffix != ".woff2" and _wants_gzip(request)
    body, headers = await asyncio.shield(_content(path, compressed)), _IMMUTABLE | _GZIP if compressed else _IMMUTABLE
    return Response(body, media_type=_MEDIA_TYPES[path.suffix], headers=headers)


async def _player_file(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in _PLAYER_FILES:
        return await _not_found(request)
    return Response(_PLAYER_FILES[name], media_type=_MEDIA_TYPES.get(Path(name).suffix, _BINARY), headers=_IMMUTABLE)


async def _deferred(request: Request) -> Response:
    compressed = _wants_gzip(request)
    payload = await fetch(request.path_params["token"], request.is_disconnected, compressed)
    return Response(payload, media_type=_BINARY, headers=_UNCACHED | _GZIP if payload and compressed else _UNCACHED)


async def _closed(request: Request) -> Response:
    """A tab that is being closed sends its token. Anything longer than one piece of a request is no token."""
    STORE.note_closed((await anext(request.stream())).decode(errors="replace"))
    return Response(status_code=204, headers=_UNCACHED)


async def _not_found(_request: Request) -> Response:
    return Response(status_code=404, headers=_UNCACHED)


def base_path() -> str:
    """`server.baseUrlPath` as "/path", or empty."""
    return f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")


class OwnRoutes:
    """Answers all that lies under `gdviz/`, and for Streamlit's own scripts, styles and fonts.

    Streamlit never compresses those, and reads all sixty from disk for each visitor, which costs more than their page.
    Routes given to `st.App` would not do: they are fixed before the options are read, so miss the base path, and
    would be compressed afresh for each reply.
    """

    def __init__(self, app: ASGIApp) -> None:
        base = base_path()
        self._app, self._prefix = app, f"{base}/gdviz/"
        self._files = {f"{base}/{PLOTLY_URL}": _PLOTLY} | {
            f"{base}/static/{path.parent.name}/{path.name}": path
            for path in _STREAMLIT_FILES.glob("*/*")
            if path.suffix in _MEDIA_TYPES
        }
        self._router = Router(
            [
                Route(f"{base}/{PLAYER_URL}/{{name}}", _player_file),
                Route(f"{base}/{DEFERRED_URL}/{{token}}", _deferred),
                Route(f"{base}/{CLOSED_URL}", _closed, methods=["POST"]),
                # Streamlit answers any unknown path with its page, which a browser would then try to run as a script.
                Route(f"{self._prefix}{{rest:path}}", _not_found),
            ]
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"] if scope["type"] == "http" else ""
        answer = self._router if path.startswith(self._prefix) else self._app
        if path in self._files:
            answer = await _library_file(self._files[path], Request(scope))
        await answer(scope, receive, send)

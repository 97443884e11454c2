"""What the server offers besides the page: Plotly, the player's files, and payloads computed on request.

The URLs are relative, with no slash at either end. Those of files name their content, so browsers keep them for good.
"""

import hashlib
from importlib import metadata, resources
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from gdviz.ui.server.deferred import DEFERRED_URL, fetch
from gdviz.ui.server.store import STORE

# Python's `mimetypes` reads the Windows registry, which may call a .js file plain text; browsers then refuse to run it.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}
_BINARY = "application/octet-stream"
# Naming an encoding turns off Streamlit's gzip, which takes longer than sending the bytes over loopback.
_IMMUTABLE = {"Cache-Control": "public, max-age=31536000, immutable", "Content-Encoding": "identity"}
_UNCACHED = {"Cache-Control": "no-store", "Content-Encoding": "identity"}


class _BigFile(FileResponse):
    chunk_size = 2**20  # each piece is read in another thread, which on a busy server is a wait


def content_hash(files: dict[str, bytes]) -> str:
    """A short name for a set of files, which changes when any of them does."""
    return hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()[:12]


_PLAYER_FOLDER = Path(__file__).parents[2] / "player" / "static"
# Held in memory, so that an edit on disk is never served under the old hash.
_PLAYER_FILES = {path.name: path.read_bytes() for path in _PLAYER_FOLDER.glob("*.*")}

PLOTLY_URL = f"gdviz/plotly-{metadata.version('plotly')}.js"
PLAYER_URL = f"gdviz/player/{content_hash(_PLAYER_FILES)}"
CLOSED_URL = "gdviz/closed"


def page_style() -> str:
    """The style sheets for the Streamlit page round the player."""
    return "".join(text.decode() for name, text in sorted(_PLAYER_FILES.items()) if name.startswith("page"))


async def _plotly(_request: Request) -> Response:
    bundle = resources.files("plotly") / "package_data" / "plotly.min.js"
    return _BigFile(str(bundle), media_type=_MEDIA_TYPES[".js"], headers=_IMMUTABLE)


async def _player_file(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in _PLAYER_FILES:
        return await _not_found(request)
    return Response(_PLAYER_FILES[name], media_type=_MEDIA_TYPES.get(Path(name).suffix, _BINARY), headers=_IMMUTABLE)


async def _deferred(request: Request) -> Response:
    payload = await fetch(request.path_params["token"], request.is_disconnected)
    return Response(payload, media_type=_BINARY, headers=_UNCACHED)


async def _closed(request: Request) -> Response:
    """A tab that is being closed sends its token. Anything longer than one piece of a request is no token."""
    STORE.note_closed((await anext(request.stream())).decode(errors="replace"))
    return Response(status_code=204, headers=_UNCACHED)


async def _not_found(_request: Request) -> Response:
    return Response(status_code=404, headers=_UNCACHED)


ROUTES = (
    Route(f"/{PLOTLY_URL}", _plotly),
    Route(f"/{PLAYER_URL}/{{name}}", _player_file),
    Route(f"/{DEFERRED_URL}/{{token}}", _deferred),
    Route(f"/{CLOSED_URL}", _closed, methods=["POST"]),
    # Streamlit answers any unknown path with its page, which a browser would then try to run as a script.
    Route("/gdviz/{rest:path}", _not_found),
)

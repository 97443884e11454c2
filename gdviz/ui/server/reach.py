"""Who can reach the server, and under which names.

A website can point a name of its own at 127.0.0.1, and so have a browser on this machine talk to a server that only
listens there (DNS rebinding). That name shows in the Host header, and is refused.
"""

import ipaddress
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase

import streamlit as st
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from gdviz.ui.server.private import set_option

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+?)\.?)(?::[0-9]+)?")
_ADDED_BY_PROXIES = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")
_REFUSAL = """gdviz does not answer to the name "{name}".

If you host it under that name, behind a proxy, a tunnel or JupyterHub, start it with

    STREAMLIT_SERVER_ALLOWED_HOSTS={name}

in its environment. That is Streamlit's option server.allowedHosts; put spaces between several names.
"""


def is_loopback(name: str) -> bool:
    try:
        return name.lower() == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def _name_in(host: str) -> str:
    """A Host header without its port. Empty if it is not a host."""
    found = _HOST.fullmatch(host.lower())
    return found[1] or found[2] if found else ""


def _address() -> str:
    return st.get_option("server.address") or ""


def _allowed_names() -> list[str]:
    return [name.strip().lower().rstrip(".") for name in st.get_option("server.allowedHosts")]


def serves_others() -> bool:
    """Whether it listens beyond loopback, or has been given a name by which a proxy brings visitors."""
    return not all(map(is_loopback, [_address(), *_allowed_names()]))


def is_from_this_machine(headers: Mapping[str, str]) -> bool:
    """A proxy on this machine connects from loopback too, and may rewrite Host, so any sign of one counts.

    On a server for others nobody is taken to be local, since anyone can send these headers.
    """
    host = headers.get("host", "")
    hosts = host, headers.get("origin", host).rpartition("//")[2]
    direct = not any(name in headers for name in _ADDED_BY_PROXIES)
    return direct and all(is_loopback(_name_in(own)) for own in hosts) and not serves_others()


class HostGuard:
    """Loopback names and those in `server.allowedHosts` pass. So does any, beyond loopback, while that is empty.

    Streamlit itself applies that option to its websocket alone, and accepts every name by default.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app, named = app, _allowed_names()
        self._patterns = named if named or is_loopback(_address()) else ["*"]
        if named:  # they add to this machine's own names, for Streamlit's check too
            set_option("server.allowedHosts", [*named, "localhost", "127.0.0.1", "::1"])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        name = "localhost" if scope["type"] == "lifespan" else _name_in(Headers(scope=scope).get("host", ""))
        if is_loopback(name) or any(fnmatchcase(name, pattern) for pattern in self._patterns):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})  # before it is accepted, this is a 403
        else:
            headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
            await PlainTextResponse(_REFUSAL.format(name=name), 403, headers)(scope, receive, send)

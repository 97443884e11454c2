"""Drive the installed Firefox by WebDriver BiDi, since Playwright drives only its own build.

`python -m devtools.firefox` installs Debian's if there is none and it can, and fails if it cannot.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from websockets.exceptions import InvalidHandshake
from websockets.sync.client import ClientConnection, connect

from devtools import debian
from devtools.driving import PATIENCE
from devtools.server import HOST, free_port, stopped_afterwards

_PROGRAMS = (
    "firefox-esr",
    "firefox",
    "/Applications/Firefox.app/Contents/MacOS/firefox",
    "C:/Program Files/Mozilla Firefox/firefox.exe",
)
# No name resolves, so neither a page nor the browser itself reaches the network.
_PREFERENCES = 'user_pref("network.dns.disabled", true);'


class Firefox:
    """One tab. `errors` grows with each uncaught exception, and each error that a page logs."""

    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket
        self.errors: list[str] = []
        self._call("session.new", capabilities={})
        self._call("session.subscribe", events=["log.entryAdded"])
        self._tab = self._call("browsingContext.getTree")["contexts"][0]["context"]
        self._call("browsingContext.setViewport", context=self._tab, viewport={"width": 1366, "height": 768})

    def _call(self, method: str, **parameters: object) -> Any:
        self._socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        while (message := json.loads(self._socket.recv(PATIENCE / 1000)))["type"] == "event":
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        if message["type"] == "error":
            raise RuntimeError(f"{method}: {message['message']}")
        return message["result"]

    def _remote(self, expression: str) -> Any:
        reply = self._call("script.evaluate", expression=expression, target={"context": self._tab}, awaitPromise=False)
        if reply["type"] == "exception":
            raise RuntimeError(f"{expression}: {reply['exceptionDetails']['text']}")
        return reply["result"]

    def goto(self, url: str) -> None:
        self._call("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def evaluate(self, expression: str) -> Any:
        return json.loads(self._remote(f"JSON.stringify(({expression}) ?? null)")["value"])

    def wait_for(self, condition: str) -> None:
        deadline = time.monotonic() + PATIENCE / 1000
        while not self.evaluate(f"Boolean({condition})"):
            if time.monotonic() > deadline:
                raise TimeoutError(f"Never true: {condition}. Errors: {self.errors}")
            time.sleep(0.1)

    def click(self, selector: str, across: float = 0.5) -> None:
        """Click an element, so far along its width."""
        box = self.evaluate(f"document.querySelector({json.dumps(selector)}).getBoundingClientRect()")
        x, y = round(box["x"] + across * box["width"]), round(box["y"] + box["height"] / 2)
        actions = [
            {"type": "pointerMove", "x": x, "y": y},
            *({"type": t, "button": 0} for t in ("pointerDown", "pointerUp")),
        ]
        self._call(
            "input.performActions", context=self._tab, actions=[{"type": "pointer", "id": "mouse", "actions": actions}]
        )

    def upload(self, selector: str, file: Path) -> None:
        element = {"sharedId": self._remote(f"document.querySelector({json.dumps(selector)})")["sharedId"]}
        self._call("input.setFiles", context=self._tab, element=element, files=[str(file)])


def find() -> str | None:
    return next(filter(None, map(shutil.which, _PROGRAMS)), None)


def _connected(port: int) -> ClientConnection:
    deadline = time.monotonic() + PATIENCE / 1000
    while True:
        try:
            return connect(f"ws://{HOST}:{port}/session", proxy=None, ping_interval=None)
        except (OSError, InvalidHandshake):  # it is still starting
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


@contextmanager
def launched(program: str) -> Iterator[Firefox]:
    port = free_port()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        Path(profile, "user.js").write_text(_PREFERENCES, encoding="utf-8")
        command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", str(port)]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        with stopped_afterwards(process), _connected(port) as socket:
            yield Firefox(socket)


if __name__ == "__main__":
    if find() is None:
        debian.install("firefox-esr")
    if find() is None:
        sys.exit("Firefox was not found, and could not be installed. Install it and run this again.")

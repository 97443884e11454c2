"""A relay on loopback between a browser and the dashboard, whose connections can be cut."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from devtools.server import HOST


class Relay:
    def __init__(self, listener: socket.socket) -> None:
        self.url = f"http://{HOST}:{listener.getsockname()[1]}"
        self._listener = listener
        self._port: int | None = None
        self._open: list[socket.socket] = []

    def connect(self, port: int) -> None:
        self._port = port

    def cut(self) -> None:
        """Drop every connection, and each new one until `connect`."""
        self._port = None
        while self._open:
            with suppress(OSError):
                self._open.pop().shutdown(socket.SHUT_RDWR)

    def serve(self) -> None:
        with suppress(OSError):  # the listener has been closed
            while True:
                threading.Thread(target=self._join, args=(self._listener.accept()[0],), daemon=True).start()

    def _join(self, browser: socket.socket) -> None:
        with browser, suppress(OSError):
            if port := self._port:
                with socket.create_connection((HOST, port)) as server:
                    self._open += [browser, server]
                    threading.Thread(target=_copy, args=(server, browser), daemon=True).start()
                    _copy(browser, server)


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


@contextmanager
def relaying() -> Iterator[Relay]:
    with socket.create_server((HOST, 0)) as listener:
        relay = Relay(listener)
        threading.Thread(target=relay.serve, daemon=True).start()
        try:
            yield relay
        finally:
            relay.cut()
            with suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)  # which wakes `accept`

"""Start the dashboard in a process of its own, on a free loopback port."""

import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parent.parent
HOST = "127.0.0.1"
# The address is left out on purpose: the project's own defaults must supply it.
STREAMLIT_RUN = (sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py"), "--server.port")
_START_SECONDS = 60


@dataclass(frozen=True)
class Reply:
    status: int
    headers: dict[str, str]
    body: bytes


@dataclass(frozen=True)
class Server:
    port: int
    pid: int
    log: Path
    base: str = ""  # its `server.baseUrlPath`, as "/path"

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}{self.base}"

    def get(self, path: str, headers: Mapping[str, str] | None = None) -> Reply:
        """Fetch a path, given without its leading slash. Header names come back in lower case."""
        connection = HTTPConnection(HOST, self.port, timeout=_START_SECONDS)
        try:
            connection.request("GET", f"{self.base}/{path}", headers=headers or {})
            reply = connection.getresponse()
            return Reply(reply.status, {name.lower(): value for name, value in reply.getheaders()}, reply.read())
        finally:
            connection.close()

    def output(self) -> str:
        """All that the server has printed, tracebacks included."""
        return self.log.read_text(encoding="utf-8", errors="replace")

    def listening_addresses(self) -> set[str]:
        """Every address on which the server accepts connections."""
        launcher = psutil.Process(self.pid)
        return {
            connection.laddr.ip
            for process in (launcher, *launcher.children(recursive=True))
            for connection in process.net_connections()
            if connection.status == psutil.CONN_LISTEN and connection.laddr
        }


def forgetful(setup: str = "") -> tuple[str, ...]:
    """`STREAMLIT_RUN` after the Python in `setup`, with sessions dropped after one second instead of two minutes."""
    python, _, _, *arguments, port = STREAMLIT_RUN
    script = f"{setup}\nimport runpy\nrunpy.run_module('streamlit', run_name='__main__')"
    return python, "-c", script, *arguments, "--server.disconnectedSessionTTL=1", port


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


@contextmanager
def running(command: Sequence[str] = STREAMLIT_RUN, cwd: Path = ROOT, base: str = "") -> Iterator[Server]:
    """Run `command`, with a free port as its last argument, from when it answers until the block ends."""
    port = free_port()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        log = Path(folder) / "server.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                [*command, str(port)], cwd=cwd, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT
            )
        with stopped_afterwards(process):
            server = Server(port, process.pid, log, base)
            _wait_until_healthy(server, process)
            yield server


@contextmanager
def stopped_afterwards(process: subprocess.Popen[bytes]) -> Iterator[None]:
    try:
        yield
    finally:
        process.terminate()
        try:
            process.wait(timeout=5)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def _wait_until_healthy(server: Server, process: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        try:
            if server.get("_stcore/health").status == 200:
                return
        except OSError:
            pass  # Not listening yet.
        time.sleep(0.05)
    raise RuntimeError(f"The server did not start. It printed:\n{server.output()}")

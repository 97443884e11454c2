"""A class on one server: `python -m benchmarks.crowd`, or only `sample`, `upload` or `large`.

Every visitor opens the same link within ten seconds, with an empty cache. In each 15 s after that they let the dial go
at a random rate and, 7.5 s later, change the epochs, the batch size or Standardize at random. The choices are seeded.

A visitor is a thread that fetches every file that Chromium was seen to fetch, on six connections as it does, speaks
Streamlit's protocol, and asks for each new sweep when the player would. Times end when the bytes have arrived.

Left out: the browser's own work, the network (all is on loopback), opening tabs and drawers, and the values of
unchanged widgets, which a browser sends with each change. The visitors use the same cores as the server.
"""

import argparse
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from http.client import HTTPConnection
from urllib.parse import parse_qs

import numpy as np
import psutil

from devtools import chromium, driving
from devtools.server import HOST, Server, forgetful, running
from devtools.wire import Visitor, visiting

ARRIVING_SECONDS, PERIOD_SECONDS = 10, 15
_CONNECTIONS, _SWEEP_WAIT_SECONDS, _PATIENCE_SECONDS = 6, 0.25, 300
# The server holds a closed tab's work for ten minutes. Here it is a second, so that the end can be measured.
_SERVER = forgetful("from gdviz.ui.server import store; store.CLOSED_SECONDS = 1")
# With a name to answer to, it treats every visitor as remote: it compresses for them, and gives each a share.
_CLASS_SERVER = (*_SERVER[:-1], "--server.allowedHosts=class.example.org", _SERVER[-1])


@dataclass(frozen=True)
class Files:
    """The paths that a browser fetches on a first visit."""

    before: Sequence[str]  # it opens its websocket
    after: Sequence[str]


@dataclass
class Times:
    """Seconds, from all the visitors."""

    first_pictures: list[float] = field(default_factory=list)
    changes: list[float] = field(default_factory=list)
    sweeps: list[float] = field(default_factory=list)  # infinite if the visitor moved on before it came


def files_fetched(server: Server, link: str) -> Files:
    before: list[str] = []
    after: list[str] = []
    sockets: list[object] = []
    with chromium.launched() as browser:
        page = browser.new_page()
        page.on("websocket", lambda socket: sockets.append(socket))
        page.on("request", lambda request: (after if sockets else before).append(request.url))
        driving.visit(page, server.url, link)
        driving.wait_for_sweep(page)

    def paths(urls: list[str]) -> list[str]:
        return [url.removeprefix(server.url) for url in urls if url.startswith(server.url) and "/deferred/" not in url]

    return Files(paths(before), paths(after))


def _fetch(server: Server, paths: Sequence[str]) -> int:
    """On one connection. Returns the number of bytes."""
    size = 0
    with closing(HTTPConnection(HOST, server.port, timeout=_PATIENCE_SECONDS)) as connection:
        for path in paths:
            connection.request("GET", path, headers={"Accept-Encoding": "gzip"})
            reply = connection.getresponse()
            if reply.status != 200:
                raise RuntimeError(f"The server answered {path} with status {reply.status}.")
            while piece := reply.read(2**18):
                size += len(piece)
    return size


def _load(server: Server, paths: Sequence[str]) -> None:
    with ThreadPoolExecutor(_CONNECTIONS) as pool:
        list(pool.map(lambda first: _fetch(server, paths[first::_CONNECTIONS]), range(_CONNECTIONS)))


def simulated_table(random: np.random.Generator, rows: int) -> bytes:
    hours = random.uniform(0, 10, rows)
    marks = random.uniform(20, 50) + random.uniform(2, 6) * hours + random.normal(0, 6, rows)
    return "\n".join(["hours,mark", *(f"{x:.2f},{y:.1f}" for x, y in zip(hours, marks, strict=True))]).encode()


def _turn_dial(visitor: Visitor, random: np.random.Generator) -> None:
    rate = np.exp(random.uniform(*np.log(visitor.player["dial"]["span"])))
    visitor.tell_player(rate=[float(f"{rate:.2g}")])


def _change_setting(visitor: Visitor, random: np.random.Generator) -> None:
    name, now = random.choice(["epochs", "batch_size", "standardize"]), parse_qs(visitor.query)
    if name == "standardize":
        visitor.change("compare-standardize", bool_value="standardize" in now)
    else:
        values = range(10, 201) if name == "epochs" else range(2, 33)
        others = [value for value in values if [str(value)] != now.get(name, ["50"])]
        visitor.change(f"compare-{name}", int_value=random.choice(others))


def _close_tab(server: Server, visitor: Visitor) -> None:
    with closing(HTTPConnection(HOST, server.port, timeout=_PATIENCE_SECONDS)) as connection:
        connection.request("POST", "/gdviz/closed", visitor.token)
        connection.getresponse()


@dataclass(frozen=True)
class Class:
    server: Server
    link: str
    files: Files
    uploads: bool
    rounds: int
    bell: threading.Barrier  # all leave together
    times: Times = field(default_factory=Times)

    def attend(self, seed: int) -> None:
        random = np.random.default_rng(seed)
        table = simulated_table(random, int(random.integers(50, 301)))
        time.sleep(random.uniform(0, ARRIVING_SECONDS))
        began = time.monotonic()
        _load(self.server, self.files.before)
        with ThreadPoolExecutor() as browser:
            loading = browser.submit(_load, self.server, self.files.after)
            with visiting(self.server, self.link) as visitor:
                loading.result()
                shown = time.monotonic()
                if self.uploads:
                    visitor.upload("marks.csv", table)
                    shown = visitor.pictured_at
                    visitor.change("compare-model", bool_value=True)  # which holds Standardize after an upload
                self.times.first_pictures.append(shown - began)
                self.times.sweeps.extend([sweep.result() for sweep in self._use(visitor, random, browser)])
                self.bell.wait(_PATIENCE_SECONDS)
                _close_tab(self.server, visitor)

    def _use(self, visitor: Visitor, random: np.random.Generator, browser: ThreadPoolExecutor) -> list[Future[float]]:
        sweeps: dict[str, Future[float]] = {}

        def pause(until: float) -> None:
            if (path := visitor.player["sweep"]) and path not in sweeps:
                sweeps[path] = browser.submit(self._sweep, path)
            time.sleep(max(until - time.monotonic(), 0))

        due = time.monotonic() + random.uniform(0, PERIOD_SECONDS)
        for act in (_turn_dial, _change_setting) * self.rounds:
            pause(due)
            began, due = time.monotonic(), due + PERIOD_SECONDS / 2
            act(visitor, random)
            if visitor.pictured_at < began:
                raise RuntimeError(f"A change brought no picture. The page said: {visitor.said[1:]}")
            self.times.changes.append(visitor.pictured_at - began)
        pause(due)
        return list(sweeps.values())

    def _sweep(self, path: str) -> float:
        began = time.monotonic()
        time.sleep(_SWEEP_WAIT_SECONDS)
        return time.monotonic() - began if _fetch(self.server, [f"/{path}"]) else np.inf


def _megabytes(server: Server) -> float:
    return float(psutil.Process(server.pid).memory_info().rss / 2**20)


@contextmanager
def _measured(server: Server, name: str) -> Iterator[None]:
    """Prints the server's processor time, and its memory before, at the peak, and once the visitors are forgotten."""
    process, over = psutil.Process(server.pid), threading.Event()
    used, worked = [_megabytes(server)], sum(process.cpu_times()[:2])
    began = time.monotonic()

    def watch() -> None:
        while not over.wait(0.1):
            used.append(_megabytes(server))

    threading.Thread(target=watch, daemon=True).start()
    yield
    worked, lasted = sum(process.cpu_times()[:2]) - worked, time.monotonic() - began
    time.sleep(8)
    over.set()
    _say(name, "the server's processor time", "", f"{worked:.0f} s in {lasted:.0f} s")
    _say(name, "memory: before, peak, after", "under 2,048 MB", f"{used[0]:,.0f}, {max(used):,.0f}, {used[-1]:,.0f} MB")


def _say(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def _class(server: Server, files: Files, options: argparse.Namespace, uploads: bool) -> None:
    name, visitors = "uploads" if uploads else "a sample", options.visitors
    lesson = Class(server, options.link, files, uploads, options.rounds, threading.Barrier(visitors))
    with _measured(server, name):
        with ThreadPoolExecutor(visitors) as pool:
            list(pool.map(lesson.attend, range(visitors)))
        first, changes, sweeps = map(np.array, (lesson.times.first_pictures, lesson.times.changes, lesson.times.sweeps))
        _say(name, "first picture: median, slowest", "10 s", f"{np.median(first):.1f}, {first.max():.1f} s")
        _say(name, f"of {len(changes):,} changes, within 1 s", "95%", f"{(changes <= 1).mean():.0%}")
        _say(name, "a change: median, 95th centile", "", "{:.2f}, {:.2f} s".format(*np.quantile(changes, [0.5, 0.95])))
        shares = f"{(sweeps <= 2).mean():.0%}, {(sweeps <= PERIOD_SECONDS / 2).mean():.0%}"
        _say(name, f"of {len(sweeps):,} sweeps, within 2 s, 7.5 s", "", shares)


def _large(server: Server, _files: Files, _options: argparse.Namespace) -> None:
    def visit(seed: int) -> None:
        with visiting(server) as visitor:
            visitor.upload("large.csv", simulated_table(np.random.default_rng(seed), 1_000_000))
            assert len(visitor.player["runs"]) == 3
            _close_tab(server, visitor)

    with _measured(server, "four million-row visits"):
        for seed in range(4):
            visit(seed)


CASES: dict[str, Callable[[Server, Files, argparse.Namespace], None]] = {
    "sample": partial(_class, uploads=False),
    "upload": partial(_class, uploads=True),
    "large": _large,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.crowd")
    parser.add_argument("case", nargs="?", choices=CASES)
    parser.add_argument("--visitors", type=int, default=120)
    parser.add_argument("--rounds", type=int, default=4, help="of 15 s each")
    parser.add_argument("--link", default="", help="a query for the Compare page, such as sample=moons")
    options = parser.parse_args()
    print("| case | measure | target | gdviz |\n| --- | --- | --- | --- |")
    for case in [options.case] if options.case else CASES:
        with running(_SERVER if case == "large" else _CLASS_SERVER) as server:
            files = files_fetched(server, options.link)  # as the teacher, who has the page open before the class
            time.sleep(10)  # the server warms its other loops after the first picture
            CASES[case](server, files, options)
            if "Traceback" in server.output():
                raise RuntimeError(server.output())


if __name__ == "__main__":
    main()

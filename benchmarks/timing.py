"""What the benchmarks share: timing two jobs in turn, and printing the comparison."""

import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from unittest.mock import patch

Job = Callable[[], object]


@dataclass(frozen=True)
class Row:
    work: str
    against: str
    target: float  # how many times faster gdviz should be
    ours: float  # seconds
    theirs: float

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


def seconds(job: Job) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def in_turn(ours: Job, theirs: Job, rounds: int = 5) -> tuple[float, float]:
    """The best wall-clock seconds of each. Taking turns exposes both to the same load on the machine.

    A first call that compiles or imports is simply never the best.
    """
    pairs = [(seconds(ours), seconds(theirs)) for _ in range(rounds)]
    return min(pair[0] for pair in pairs), min(pair[1] for pair in pairs)


@contextmanager
def empty_compile_cache() -> Iterator[None]:
    """Processes started meanwhile find nothing compiled, as after a fresh install."""
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, NUMBA_CACHE_DIR=folder):
        yield


def print_rows(rows: Iterable[Row]) -> None:
    """A Markdown table, a line at a time."""
    print("| work | against | target | gdviz | theirs | ratio |\n| --- | --- | --- | --- | --- | --- |")
    for row in rows:
        times = f"{1000 * row.ours:,.0f} ms | {1000 * row.theirs:,.0f} ms"
        ratio = f"{row.ratio:.1f}x" + ("" if row.ratio >= row.target else " (short)")
        print(f"| {row.work} | {row.against} | {row.target:.2g}x | {times} | {ratio} |", flush=True)

"""How the page's costs grow with the table. Run `python -m benchmarks.scaling`.

The real page runs in this process, without a browser, at its default settings. Each cell gives the processor time
of one action over all threads, and how far the process's memory rose above where it stood. An unreported first pass
compiles and imports. Ten times the rows should cost no more than about ten times as much.

On the largest table the dial has no sweep, the exported page has no dial, and the rate map waits to be asked for.
"""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from streamlit.testing.v1 import AppTest

import gdviz
from benchmarks.timing import Job
from gdviz.experiment import dial
from gdviz.exports import tables
from gdviz.exports.report import report_html
from gdviz.exports.spreadsheet import to_csv
from gdviz.lessons.course import LESSONS, Lesson
from gdviz.player.payload import sweep_payload
from gdviz.ui.pages.compare import TABS
from gdviz.ui.server.housekeeping import release_memory
from gdviz.ui.state.lesson_place import Place
from gdviz.ui.state.states import TableState

SIZES = (100, 100_000, 1_000_000)
PAGE = Path(gdviz.__file__).parent / "ui" / "page.py"
MODELS: dict[str, dict[str, object]] = {
    "two inputs": {"x": ["x", "z"]},
    "a category": {"x": ["x", "group"]},
    "degree 3": {"degree": 3},
    "mae": {"cost": "mae"},
    "huber": {"cost": "huber"},
    "logistic": {"y": "passed"},
    "hinge": {"y": "passed", "cost": "hinge"},
    "network of 8 units": {"hidden": 8},
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{1000 * self.seconds:,.0f} ms, {self.megabytes:,.0f} MB"


def cost(job: Job) -> Cost:
    release_memory()
    process, done = psutil.Process(), threading.Event()
    before = peak = process.memory_info().rss
    watching = 0.0

    def watch() -> None:
        nonlocal peak, watching
        while not done.wait(0.002):
            peak = max(peak, process.memory_info().rss)
        watching = time.thread_time()

    watcher, began = threading.Thread(target=watch), time.process_time()
    watcher.start()
    try:
        job()
    finally:
        done.set()
        watcher.join()
    return Cost(time.process_time() - began - watching, (peak - before) / 2**20)


def table(rows: int) -> bytes:
    rng = np.random.default_rng(0)
    x, z, noise = rng.normal(size=(3, rows))
    y = 0.5 + 2 * x + z + noise
    columns = {"x": x, "z": z, "group": rng.choice(["a", "b"], rows), "passed": 1 * (y > 0), "y": y}
    return to_csv(pd.DataFrame(columns).round(3))


def run(app: AppTest, tab: str = "Results") -> None:
    app.session_state["compare-tab"] = tab
    if app.run().exception:
        raise RuntimeError(app.exception[0].message)


def actions(rows: int) -> Iterator[tuple[str, Job]]:
    """What a visitor does with one table, in order."""
    app = AppTest.from_file(PAGE, default_timeout=600).run()
    state: TableState = app.session_state["session"].compare

    def change(**changes: object) -> None:
        state.change(**changes)
        run(app)

    state.offer("table.csv", table(rows))
    yield "file to first picture", partial(run, app)
    yield "a run with nothing changed", partial(run, app)
    assert state.shown
    race, figures = state.shown.race, state.shown.figures
    yield (
        "the dial's sweep, where there is one",
        lambda: dial.has_sweep(race) and sweep_payload(dial.sweep(race), figures),
    )
    for tab in list(TABS)[1:]:
        yield f"tab: {tab}", partial(run, app, tab)
    yield "tab: Results, again", partial(run, app)
    yield "export: page", partial(report_html, race, figures)
    yield "export: results", lambda: to_csv(tables.results(race))
    yield "export: history", lambda: to_csv(tables.history(race))
    yield "export: predictions", lambda: to_csv(tables.predictions(race))
    for view in ("split", "surface", "gap", "zoom", "residuals", "spread"):
        yield f"view: {view}", partial(change, **{view: True})
        state.change(**{view: False})
    yield "setting: batch size", partial(change, batch_size=10)
    yield "setting: rate", partial(change, rate=0.001)
    plain = {"x": ["x"], "y": "y"} | dict.fromkeys(("degree", "cost", "hidden", "rate", "batch_size"))
    for name, settings in MODELS.items():
        yield f"model: {name}", partial(change, **plain | settings)


def slides(lesson: Lesson) -> list[Cost]:
    app = AppTest.from_file(PAGE, default_timeout=600)
    app.query_params["page"] = "lessons"
    place: Place = app.run().session_state["session"].lessons

    def show(index: int) -> None:
        place.go(lesson, index)
        run(app)

    for index in range(len(lesson.slides)):
        show(index)
    return [cost(partial(show, index)) for index in range(len(lesson.slides))]


def growth(small: Cost, large: Cost) -> str:
    """A rise of under a megabyte is too small to measure, and counts as one."""
    return f"{large.seconds / max(small.seconds, 0.001):.1f}x, {max(large.megabytes, 1) / max(small.megabytes, 1):.1f}x"


def print_table(heads: list[str], rows: list[list[object]]) -> None:
    lines: list[Sequence[object]] = [heads, ["---"] * len(heads), *rows]
    for cells in lines:
        print("|", " | ".join(map(str, cells)), "|")
    print(flush=True)


def main() -> None:
    logging.disable(logging.WARNING)  # Streamlit remarks on each look at its state from outside a run
    for rows in SIZES[:2]:  # a large table has loops of its own
        for _, job in actions(rows):
            job()
    costs = [{name: cost(job) for name, job in actions(rows)} for rows in SIZES]
    print_table(
        ["action", *(f"{rows:,} rows" for rows in SIZES), "growth over the last tenfold"],
        [[name, *(own[name] for own in costs), growth(costs[-2][name], costs[-1][name])] for name in costs[0]],
    )
    lessons: list[list[object]] = []
    for lesson in LESSONS.values():
        each = slides(lesson)
        worst = Cost(max(slide.seconds for slide in each), max(slide.megabytes for slide in each))
        lessons.append([f"{lesson.number}. {lesson.title}", len(each), worst])
    print_table(["lesson", "slides", "the most for one slide"], lessons)


if __name__ == "__main__":
    main()

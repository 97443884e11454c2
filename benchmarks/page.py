"""Time the dashboard in Chromium, against a plain Streamlit page. Run `python -m benchmarks page`.

A change is timed inside the browser, from the key or click to the frame after all three panels show the new runs.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from playwright.sync_api import Browser, Page

from benchmarks.engine import table
from benchmarks.timing import Row, empty_compile_cache
from devtools import chromium, driving
from devtools.server import ROOT, STREAMLIT_RUN, running
from gdviz.ui.server.deferred import DEFERRED_URL

PLAIN = (sys.executable, "-m", "streamlit", "run", str(ROOT / "benchmarks" / "plain_page.py"), "--server.port")
CHANGES = 10
# Each gives a value that changes when new runs have been drawn, or nothing while they are being drawn.
OURS_DRAWN = "() => document.querySelector('.gd-player')?.dataset.ready"
PLAIN_DRAWN = """() => {
  const plots = [...document.querySelectorAll('.js-plotly-plot:has(.trace.scatter)')];
  const stamps = new Set(plots.map((plot) => plot._fullLayout.meta));
  return plots.length === 3 && stamps.size === 1 && [...stamps][0];
}"""
_STOPWATCH = """(source) => {
  const drawn = eval(source), before = drawn();
  window.stopwatch = new Promise((done) => {
    const start = ({ timeStamp }) => {
      const look = () => requestAnimationFrame(() => {
        if ((drawn() || before) === before) look();
        else setTimeout(() => done((performance.now() - timeStamp) / 1000));
      });
      look();
    };
    for (const type of ["keydown", "pointerup"]) addEventListener(type, start, { once: true, capture: true });
  });
}"""
_FRAMES = """async (dragging) => {
  const slider = document.querySelector('.gd-track input');
  if (dragging) slider.dispatchEvent(new PointerEvent('pointerdown'));
  else document.querySelector('.gd-play').click();
  const start = await new Promise(requestAnimationFrame);
  for (let frames = 1; ; frames++) {
    slider.value = Math.abs(((frames * 40) % 4000) - 2000); // to and fro, onto another rate in every frame
    if (dragging) slider.dispatchEvent(new Event('input'));
    const seconds = ((await new Promise(requestAnimationFrame)) - start) / 1000;
    if (seconds > (dragging ? 5 : 11)) return frames / seconds;
  }
}"""


def _new_page(browser: Browser) -> Page:
    return browser.new_context(viewport={"width": 1366, "height": 768}).new_page()


def _change(page: Page, drawn: str, control: str, turn: int) -> float:
    box = page.locator(".st-key-compare-epochs input")
    if control == "epochs":
        box.fill(str(45 + turn + (turn >= 5)))
    page.wait_for_timeout(300)
    page.evaluate(_STOPWATCH, drawn)
    if control == "epochs":
        box.press("Enter")
    else:
        page.locator(".st-key-compare-standardize label").first.click()
    seconds = float(page.evaluate("window.stopwatch"))
    page.wait_for_timeout(500)
    return seconds


def changes(browser: Browser) -> Iterator[Row]:
    """Epochs change only the runs and one axis. Standardizing changes the contours too."""
    with running() as ours, running(PLAIN) as plain, tempfile.TemporaryDirectory() as folder:
        for rows in (100, 100_000):
            path = Path(folder) / f"{rows}.csv"
            table(rows, 1).assign(x0=lambda frame: 5 + 2 * frame.x0).round(4).to_csv(path, index=False)
            mine, other = _new_page(browser), _new_page(browser)
            # No sweep is made, since it would still be running while the other page is timed.
            mine.route(f"**/{DEFERRED_URL}/*", lambda route: route.fulfill(content_type="application/octet-stream"))
            driving.visit(mine, ours.url)
            with driving.new_payload(mine):
                driving.upload(mine, path.name, path.read_bytes())
            mine.locator(".st-key-compare-model summary").click()  # which holds Standardize after an upload
            other.goto(f"{plain.url}/?file={path}")
            other.wait_for_function(PLAIN_DRAWN, timeout=driving.PATIENCE)
            mine.wait_for_timeout(10_000)  # the server warms its other loops after the first picture
            for control in ("epochs", "standardize"):
                pairs = [
                    (_change(mine, OURS_DRAWN, control, turn), _change(other, PLAIN_DRAWN, control, turn))
                    for turn in range(CHANGES)
                ]
                mid = [statistics.median(times) for times in zip(*pairs, strict=True)]
                yield Row(f"a change of {control} to painted panels, {rows:,} rows", "a plain page", 2, mid[0], mid[1])
            mine.context.close()
            other.context.close()


def _launch(browser: Browser, command: Sequence[str], drawn: str) -> float:
    page, began = _new_page(browser), time.perf_counter()
    with running(command) as server:
        page.goto(server.url)
        page.wait_for_function(drawn, timeout=driving.PATIENCE)
        seconds = time.perf_counter() - began
        page.context.close()
    return seconds


def launches(browser: Browser, rounds: int = 3) -> Iterator[Row]:
    def very_first() -> float:
        with empty_compile_cache():
            return _launch(browser, STREAMLIT_RUN, OURS_DRAWN)

    times = [
        (_launch(browser, PLAIN, PLAIN_DRAWN), _launch(browser, STREAMLIT_RUN, OURS_DRAWN), very_first())
        for _ in range(rounds)
    ]
    plain, usual, first = (statistics.median(column) for column in zip(*times, strict=True))
    yield Row("launch to first picture", "a plain page", 1 / 1.2, usual, plain)
    yield Row("the very first launch, with nothing compiled", "a plain page", 1 / 1.2, first, plain)


def spiral_dial(browser: Browser) -> Row:
    with running() as server:
        page = _new_page(browser)
        driving.visit(page, server.url)
        driving.wait_for_sweep(page)
        page.wait_for_timeout(10_000)  # the server warms its other loops after the first picture
        driving.visit(page, server.url, "sample=spiral")
        began = time.perf_counter()
        driving.wait_for_sweep(page)
        seconds = time.perf_counter() - began
        page.context.close()
    return Row("from the spiral's picture to its live dial", "2 s", 1, seconds, 2.0)


def frame_rates(browser: Browser) -> Iterator[tuple[str, float]]:
    with running() as server:
        for subject, query in (
            ("the first sample", ""),
            ("a network", "sample=moons"),
            ("a surface", "formula=x^2%2B3y^2"),
        ):
            page = _new_page(browser)
            driving.visit(page, server.url, query)
            driving.wait_for_sweep(page)
            page.wait_for_timeout(5000)
            yield f"playback, {subject}", page.evaluate(_FRAMES, False)
            page.keyboard.press("End")
            driving.settle(page)
            yield f"dragging the dial, {subject}", page.evaluate(_FRAMES, True)
            page.context.close()


def measure() -> Iterator[Row]:
    with chromium.launched() as browser:
        yield from changes(browser)
        yield from launches(browser)
        yield spiral_dial(browser)


def print_frame_rates() -> None:
    print("\n| work | target | frames a second |\n| --- | --- | --- |")
    with chromium.launched() as browser:
        for work, rate in frame_rates(browser):
            print(f"| {work} | 55 | {rate:.0f}{' (short)' * (rate < 55)} |", flush=True)

"""Using the dashboard in a browser, as a visitor does."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import Frame, Locator, Page
from playwright.sync_api import TimeoutError as TookTooLong

PATIENCE = 60_000  # milliseconds; the first visit may have to compile the loop
_SERIAL = "document.querySelector('.gd-player')?.dataset.ready"
_IDLE = "document.querySelector('[data-testid=stApp]')?.dataset.testScriptState === 'notRunning'"
_CONTROLS = """() => [...document.querySelectorAll("button, input, select, textarea, summary, a[href], [role=tab]")]
  .filter((node) => node.checkVisibility({ visibilityProperty: true }) && node.type !== "file")
  .map((node) => ({ name: node.ariaLabel || node.textContent, ...node.getBoundingClientRect().toJSON() }))
  .filter(({ top, right }) => top < innerHeight && right > 0)"""


def settle(page: Page) -> None:
    """Wait until the script has finished and Plotly holds the runs."""
    page.wait_for_function(f"{_IDLE} && document.querySelector('.gd-player[data-resting]')", timeout=PATIENCE)


def visit(page: Page, server: str, query: str = "") -> None:
    page.goto(f"{server}/?{query}")
    settle(page)


def follow(page: Page, query: str) -> None:
    """Open another link without loading the page again, as Back and Forward do."""
    move = "query => { history.pushState(null, '', `?${query}`); dispatchEvent(new PopStateEvent('popstate')); }"
    with new_payload(page):
        page.evaluate(move, query)


def travel(page: Page, steps: int) -> None:
    """Back or Forward, to another picture."""
    with new_payload(page):
        page.evaluate("steps => history.go(steps)", steps)


def wait_for_sweep(page: Page) -> None:
    page.wait_for_selector(".gd-dial[data-live=true]", timeout=PATIENCE)


@contextmanager
def new_payload(page: Page) -> Iterator[None]:
    """Whatever is done inside must bring a new picture."""
    before = page.evaluate(_SERIAL)
    yield
    page.wait_for_function(f"before => ({_SERIAL} ?? before) !== before", arg=before, timeout=PATIENCE)
    settle(page)


def enter(page: Page, selector: str, text: object) -> None:
    page.locator(selector).fill(str(text))
    page.locator(selector).press("Enter")


def choose(box: Locator, option: str, typed: str = "") -> None:
    """Pick from a box's list. Any scroll closes the list, even one that the page makes as it grows, so try again."""
    wanted = box.page.get_by_role("option", name=option)
    for _ in range(PATIENCE // 3000):
        if box.get_attribute("aria-expanded") != "true":
            box.click()
        if typed:
            box.fill(typed)
        with suppress(TookTooLong):
            wanted.hover(timeout=3000)
            break
    wanted.click()


def upload(page: Page, name: str, content: bytes) -> None:
    page.locator(".st-key-upload input[type=file]").set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": content}
    )


def press(page: Page | Frame, name: str) -> None:
    """Click one of the player's buttons, unfolding the rest of its controls first if need be."""
    wanted = page.get_by_role("button", name=name, exact=True)
    if not wanted.count():
        for folded in page.locator(".gd-unfold[aria-expanded=false]").element_handles():
            folded.click()
    wanted.click()


def link(page: Page) -> dict[str, list[str]]:
    """The page spells out its address just after each run, so give it a moment to."""
    with suppress(TookTooLong):
        page.wait_for_function("history.state && 'table' in history.state", timeout=10_000)
    return parse_qs(urlsplit(page.evaluate("location.href")).query)


def verdicts(page: Page) -> list[str]:
    return list(page.eval_on_selector_all(".gd-card", "cards => cards.map(card => card.dataset.verdict)"))


def traces(page: Page, panel: str) -> list[dict[str, Any]]:
    """What Plotly has drawn in one of the player's panels."""
    script = """plot => plot.data.map(({type, name, mode, uid, x, y, z, marker, showlegend}) =>
        ({type, name, mode, uid, showlegend, symbol: marker?.symbol, x: Array.from(x), y: Array.from(y),
          z: z && Array.from(z)}))"""
    return list(page.eval_on_selector(f".gd-player [data-panel={panel}] .gd-plot", script))


def controls_in_view(page: Page) -> list[dict[str, Any]]:
    """The name and the box of each button, field and tab."""
    return list(page.evaluate(_CONTROLS))


def dial_point(page: Page, share: float) -> tuple[float, float]:
    """The place on the screen that lies so far along the dial."""
    box = page.locator(".gd-bands").bounding_box()
    assert box
    return box["x"] + share * box["width"], box["y"] + box["height"] / 2


def edit_cell(page: Page, row: int, text: str) -> None:
    """Type into the last column of the Data tab's grid, which is a canvas."""
    grid = page.locator(".st-key-data-tab .dvn-scroller")
    box = grid.bounding_box()
    assert box
    grid.click(position={"x": box["width"] - 60, "y": 36 + 30 * row + 15})
    page.wait_for_selector(f".st-key-data-tab td[aria-selected=true][id$='-{row}']", state="attached")
    page.keyboard.press("Enter")
    editor = page.locator("#portal textarea")
    editor.fill(text)
    editor.press("Enter")

"""A student's phone."""

import pytest
from playwright.sync_api import expect

from devtools.driving import controls_in_view, follow, link, new_payload, visit, wait_for_sweep

VIEW = "plot => JSON.stringify([plot.layout.xaxis?.range, plot.layout.scene?.camera])"
WORDS_FIT = """words => words.map((word) => [word, word.parentElement].map((node) => node.getBoundingClientRect()))
  .filter(([word, room]) => word.top < room.bottom - 1).map(([word, room]) => word.width <= room.width)"""
AT_THE_TOP = """async () => {
  const main = document.querySelector(".stMain");
  for (let still = 0; still < 10; still = main.scrollTop ? 0 : still + 1) {  // a swipe glides on for a while
    main.scrollTop = 0;
    await new Promise(requestAnimationFrame);
  }
}"""


@pytest.fixture
def context(laptop):
    with laptop.browser.new_context(viewport={"width": 390, "height": 844}, has_touch=True, is_mobile=True) as phone:
        yield phone


def swipe_up(page, x, y):
    fingers = page.context.new_cdp_session(page)
    fingers.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": x, "y": y}]})
    for step in range(1, 9):
        point = {"x": x + 3 * step, "y": y - 20 * step}
        fingers.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [point]})
    fingers.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_the_plot_shows_at_once_and_a_swipe_on_it_scrolls(page, server):
    visit(page, server)
    wait_for_sweep(page)
    assert [control for control in controls_in_view(page) if control["height"] < 30] == []
    words = page.locator(".gd-word span").evaluate_all(WORDS_FIT)
    assert len(words) >= 3 and all(words)
    expect(page.locator(".gd-panel .gd-note").first).to_have_text("tap to move the start")
    page.get_by_test_id("stExpandSidebarButton").tap()
    expect(page.locator(".stSidebar")).to_be_in_viewport(ratio=0.99)
    assert not page.evaluate("document.elementFromPoint(350, 450).closest('.gd-player')")
    page.touchscreen.tap(350, 450)
    expect(page.locator(".stSidebar")).not_to_be_in_viewport(ratio=0.01)
    with new_payload(page):
        page.touchscreen.tap(300, 450)
    assert link(page)["start"] != ["55,-14"]

    for query in ("formula=x^4%2By^4-4xy", "lesson=1", "surface=true", ""):
        follow(page, query)
        plot = page.locator(".gd-plot").first
        box, before = plot.bounding_box(), (plot.evaluate(VIEW), link(page))
        assert box["y"] <= 300, query
        assert page.evaluate("document.querySelector('.stMain').scrollWidth") <= 390, query
        swipe_up(page, box["x"] + 200, box["y"] + 220)
        page.wait_for_function("document.querySelector('.stMain').scrollTop > 50")
        assert (plot.evaluate(VIEW), link(page)) == before
        page.evaluate(AT_THE_TOP)

    follow(page, "sample=study&method=minibatch&rate=0.1&show=batch_size")
    expect(page.get_by_role("spinbutton", name="Batch size")).to_be_in_viewport()

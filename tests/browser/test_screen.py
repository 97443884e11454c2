"""The first screen, the projector, the phone, and use without a mouse or without sight."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from devtools.driving import PATIENCE, enter, link, new_payload, settle, traces, upload, visit, wait_for_sweep

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
PROJECTOR = {"viewport": {"width": 1024, "height": 768}}
CONTROLS = """() => [...document.querySelectorAll("button, input, select, textarea, summary, a[href], [role=tab]")]
  .filter((node) => node.checkVisibility({ visibilityProperty: true }) && node.type !== "file")
  .map((node) => ({ name: node.ariaLabel || node.textContent, ...node.getBoundingClientRect().toJSON() }))
  .filter(({ top, right }) => top < innerHeight && right > 0)"""
TYPE_SIZES = """(within) => {
  const texts = document.createTreeWalker(document.querySelector(within), NodeFilter.SHOW_TEXT), sizes = {};
  while (texts.nextNode()) {
    const { data, parentElement: node } = texts.currentNode;
    if (data.trim() && node.checkVisibility({ visibilityProperty: true }))
      sizes[data] = Math.min(sizes[data] ?? 99, parseFloat(getComputedStyle(node).fontSize));
  }
  return sizes;
}"""
RANGES = "plot => [...plot.layout.xaxis.range, ...plot.layout.yaxis.range]"


def present(page):
    page.keyboard.press("f")
    page.wait_for_function("document.querySelector('.gd-plot').layout.font.size > 17.9")
    settle(page)


def test_the_first_screen_says_what_is_fitted_with_few_controls(page, server):
    visit(page, server)
    wait_for_sweep(page)
    expect(page.locator("h1")).to_contain_text("exact fit: grade = 40.")
    controls = [control["name"] for control in page.evaluate(CONTROLS)]
    assert "Export" in controls
    assert len(controls) <= 40, controls
    assert page.locator("[data-panel=loss] .xtitle").text_content() == "epochs"

    message = page.locator(".gd-message").first
    expect(message).to_be_hidden()
    page.locator(".gd-summary").first.click()
    expect(message).to_be_visible()
    with new_payload(page):
        page.get_by_role("button", name="Side by side").click()
    assert (page.locator("[data-panel^=paths]").count(), link(page)["split"]) == (3, ["true"])
    with new_payload(page):
        page.get_by_role("slider", name="Slide epochs").press("ArrowRight")
    assert link(page)["epochs"] == ["100"]
    page.get_by_role("button", name="Start lesson 1").click()
    expect(page.locator(".gd-slide-title")).to_contain_text("1. Rolling downhill")


def test_a_failed_run_opens_its_card_and_its_line_leaves_an_arrow(page, server):
    visit(page, server, "method=batch&rate=2.5&start=40,13.8")
    expect(page.locator(".gd-message")).to_be_visible()
    (arrow,) = [trace for trace in traces(page, "data") if trace["symbol"] == "arrow"]
    bottom = page.eval_on_selector("[data-panel=data] .gd-plot", RANGES)[2]
    assert arrow["y"][1] == pytest.approx(bottom, abs=0.5)  # an even number of steps leaves it on the start's side


def test_the_surface_follows_the_player(page, server):
    visit(page, server, "method=batch")
    with new_payload(page):
        page.get_by_role("button", name="3D").click()
    for key in ("Home", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    settle(page)
    path = next(trace for trace in traces(page, "surface") if trace["name"] == "Batch" and trace["showlegend"])
    assert (len(path["x"]), path["x"][0], path["y"][0]) == (3, 55, -14)


def test_the_keys_work_after_any_control(page, server):
    def plays_and_pauses():
        for word in ("Pause", "Play"):
            page.keyboard.press("Space")
            expect(page.locator(".gd-play")).to_have_text(word)

    page.emulate_media(reduced_motion="reduce")
    visit(page, server)
    with new_payload(page):
        page.get_by_text("Standardize", exact=True).click()
    expect(page.get_by_test_id("stToast")).to_contain_text("also reset the learning rate and the start")
    plays_and_pauses()
    assert link(page)["standardize"] == ["false"]
    for box, text in ((".gd-typed", "0.01"), (".st-key-compare-epochs input", "20")):
        with new_payload(page):
            enter(page, box, text)
        plays_and_pauses()
        expect(page.locator(box)).to_have_value(text)
    with new_payload(page):
        page.locator(".st-key-page").get_by_text("Functions").click()
    page.keyboard.press("Home")
    expect(page.locator(".gd-transport output")).to_have_text("step 0")
    page.locator(".st-key-function input").click()
    with new_payload(page):
        page.get_by_role("option", name="Double well").click()
    plays_and_pauses()
    page.keyboard.press("f")
    expect(page.get_by_test_id("stSidebar")).to_be_hidden()


def test_the_keyboard_alone_moves_the_start_and_presses_buttons(page, server):
    visit(page, server)
    page.get_by_label("More presets").focus()
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.locator(".gd-start:focus").count():
            break
    with new_payload(page):
        page.keyboard.press("ArrowUp")
    x, y = map(float, link(page)["start"][0].split(","))
    assert x == 55 and -13 < y < -10
    page.locator(".gd-summary").first.focus()
    page.keyboard.press("Space")
    expect(page.locator(".gd-message").first).to_be_visible()
    expect(page.locator(".gd-play")).to_have_text("Play")


@pytest.mark.parametrize("device", [PROJECTOR])
def test_presenting_has_type_for_the_back_row(page, server):
    for query in ("rate=3", "lesson=5&slide=3"):
        visit(page, server, query)
        page.keyboard.press("a")
        present(page)
        sizes = page.evaluate(TYPE_SIZES, ".stMain")
        assert len(sizes) > 30
        assert {text: size for text, size in sizes.items() if size < 18} == {}
        assert page.locator(".gd-transport").evaluate("bar => bar.getBoundingClientRect().bottom") <= 768
    expect(page.locator(".gd-answer p")).to_be_visible()
    assert min(page.evaluate(TYPE_SIZES, ".gd-slide").values()) >= 24
    page.reload()
    page.set_viewport_size({"width": 1920, "height": 1080})
    settle(page)
    present(page)
    assert min(page.evaluate(TYPE_SIZES, ".gd-slide").values()) >= 32
    assert min(page.evaluate(TYPE_SIZES, ".gd-cards").values()) >= 24


@pytest.mark.parametrize("device", [PHONE])
def test_a_phone_shows_the_plot_at_once_and_a_swipe_on_it_scrolls(page, server):
    fingers = page.context.new_cdp_session(page)
    for query in ("formula=x^4%2By^4-4xy", "lesson=1", "surface=true", ""):
        visit(page, server, query)
        plot = page.locator(".gd-plot").first
        box, before = plot.bounding_box(), link(page)
        assert box["y"] <= 300
        assert page.evaluate("document.querySelector('.stMain').scrollWidth") <= 390
        view = "plot => JSON.stringify([plot.layout.xaxis?.range, plot.layout.scene?.camera])"
        seen, x, y = plot.evaluate(view), box["x"] + 200, box["y"] + 220
        fingers.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": x, "y": y}]})
        for step in range(1, 9):
            point = {"x": x + 3 * step, "y": y - 20 * step}
            fingers.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [point]})
        fingers.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        page.wait_for_function("document.querySelector('.stMain').scrollTop > 50")
        assert (plot.evaluate(view), link(page)) == (seen, before)

    visit(page, server)
    wait_for_sweep(page)
    assert [control for control in page.evaluate(CONTROLS) if control["height"] < 30] == []
    words = page.locator(".gd-word span").evaluate_all(
        """words => words.map((word) => [word, word.parentElement].map((node) => node.getBoundingClientRect()))
            .filter(([word, room]) => word.top < room.bottom - 1).map(([word, room]) => word.width <= room.width)"""
    )
    assert len(words) >= 3 and all(words)
    with new_payload(page):
        page.touchscreen.tap(300, 450)
    assert link(page)["start"] != ["55,-14"]

    visit(page, server, "sample=study&method=minibatch&rate=0.1&show=batch_size")
    expect(page.get_by_role("spinbutton", name="Batch size")).to_be_in_viewport()


@pytest.mark.parametrize("device", [{"color_scheme": "light"}, {"color_scheme": "dark"}])
def test_axe_finds_nothing_serious_and_every_plot_is_described(page, server):
    def check():
        page.mouse.move(0, 0)
        page.wait_for_timeout(400)  # colours fade in
        found = Axe().run(page).response["violations"]
        serious = [item for item in found if item["impact"] in ("serious", "critical")]
        faults = [f"{node['html'][:200]}: {node['failureSummary']}" for item in serious for node in item["nodes"]]
        assert not faults, "\n".join(faults)
        for picture in page.locator(".gd-panel [role=img]").all():
            assert " against " in picture.get_attribute("aria-label")

    for query in ("lesson=5&slide=3", "formula=x^2%2B3y^2", "rate=1.3"):
        visit(page, server, query)
        if "lesson" not in query:
            wait_for_sweep(page)
        check()
    paths, _, data = (picture.get_attribute("aria-label") for picture in page.locator(".gd-player [role=img]").all())
    assert "Batch, converged: from (55, −14) to (65.2, 13.7) in 50 updates." in paths
    assert "SGD, diverging" in paths and "Batch, converged: grade = 40." in data
    with new_payload(page):
        upload(page, "mine.csv", b"a,b,c\n1,2,3\n2,1,5\n3,,6\n4,5,8\n5,3,12\n6,6,13\n")
    for tab in page.get_by_role("tab").all():
        tab.click()
        expect(tab).to_have_attribute("aria-selected", "true", timeout=PATIENCE)
        page.wait_for_timeout(300)
        settle(page)
        check()

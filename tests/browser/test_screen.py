"""The first screen, the projector, and use without a mouse."""

import pytest
from playwright.sync_api import expect

from devtools.driving import (
    choose,
    controls_in_view,
    enter,
    follow,
    link,
    new_payload,
    settle,
    traces,
    visit,
    wait_for_sweep,
)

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
    controls = [control["name"] for control in controls_in_view(page)]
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


def test_a_failed_line_leaves_an_arrow_and_the_surface_follows_the_player(page, server):
    visit(page, server, "method=batch&rate=2.5&start=40,13.8")
    expect(page.locator(".gd-message")).to_be_visible()
    (arrow,) = [trace for trace in traces(page, "data") if trace["symbol"] == "arrow"]
    bottom = page.eval_on_selector("[data-panel=data] .gd-plot", RANGES)[2]
    assert arrow["y"][1] == pytest.approx(bottom, abs=0.5)  # an even number of steps leaves it on the start's side

    follow(page, "method=batch")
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
    with new_payload(page):
        choose(page.locator(".st-key-function input"), "Double well")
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


def test_presenting_has_type_for_the_back_row(page, server):
    def all_is_large():
        sizes = page.evaluate(TYPE_SIZES, ".stMain")
        assert len(sizes) > 30
        assert {text: size for text, size in sizes.items() if size < 18} == {}
        assert page.locator(".gd-transport").evaluate("bar => bar.getBoundingClientRect().bottom") <= 768

    page.set_viewport_size({"width": 1024, "height": 768})
    page.emulate_media(reduced_motion="reduce")  # or the answer starts playback
    visit(page, server, "rate=3")
    present(page)
    expect(page.locator(".gd-message").first).to_be_hidden()  # or three open cards would crowd out the plots
    page.locator(".gd-summary").first.click()
    all_is_large()
    follow(page, "lesson=5&slide=3")
    page.keyboard.press("a")
    expect(page.locator(".gd-answer p")).to_be_visible()
    settle(page)
    all_is_large()
    assert min(page.evaluate(TYPE_SIZES, ".gd-slide").values()) >= 24
    page.set_viewport_size({"width": 1920, "height": 1080})
    for part, least in ((".gd-slide", 32), (".gd-cards", 24)):
        page.wait_for_function(f"Math.min(...Object.values(({TYPE_SIZES})('{part}'))) >= {least}")

"""The Lessons page, as a teacher at a projector uses it."""

import re

from playwright.sync_api import expect

from devtools.driving import follow, new_payload, visit, wait_for_sweep
from gdviz.lessons.course import LESSONS

FITS = """() => {
  const main = document.querySelector(".stMain");
  const heights = [...document.querySelectorAll(".gd-body")].map((body) => body.clientHeight);
  return main.scrollHeight <= main.clientHeight && heights[0] >= 250 && Math.min(...heights) >= 170;
}"""


def press_for_a_new_payload(page, key):
    with new_payload(page):
        page.keyboard.press(key)


def title(page):
    return page.locator(".gd-slide-title h2")


def test_a_clicker_walks_through_every_slide(page, server):
    page.emulate_media(reduced_motion="reduce")  # each answer starts playback, which would take all the processor
    visit(page, server, "page=lessons")
    page.keyboard.press("f")
    player, answer = page.query_selector(".gd-player"), page.locator(".gd-answer p")
    for count, slide in enumerate(slide for lesson in LESSONS.values() for slide in lesson.slides):
        if count:
            press_for_a_new_payload(page, "PageDown")
        expect(title(page)).to_have_text(slide.title)
        expect(answer).to_be_hidden()
        page.keyboard.press("PageDown")
        answer.wait_for()
        assert page.locator(".gd-error, .gd-warning, .stException").count() == 0, slide.title
        page.wait_for_function(FITS)
    expect(page.locator(".st-key-lesson-next button")).to_be_disabled()
    assert player.evaluate("(node) => node.isConnected")


def test_the_link_restores_a_slide_and_the_clicker_works_from_the_dial(page, server):
    visit(page, server, "lesson=4&slide=3")
    page.fill(".gd-typed", "0.5")
    press_for_a_new_payload(page, "Enter")
    expect(page).to_have_url(re.compile(r"lesson=rate&slide=3.*rate=0\.5"))
    visit(page, server, page.url.partition("?")[2])
    expect(title(page)).to_have_text("Overshooting")
    expect(page.locator(".gd-typed")).to_have_value("0.5")
    page.focus(".gd-track input")
    press_for_a_new_payload(page, "PageUp")
    expect(title(page)).to_have_text("About right")
    expect(page.locator(".gd-typed")).to_have_value("0.2")
    page.go_back()
    expect(title(page)).to_have_text("Overshooting")
    assert "slide=3" in page.url


def test_presenting_hides_the_sidebar_and_the_run_waits_for_the_answer(page, server):
    visit(page, server, "lesson=scaling&slide=3")
    sidebar, question = page.get_by_test_id("stSidebar"), page.locator(".gd-question")
    size = "(node) => parseFloat(getComputedStyle(node).fontSize)"
    usual = question.evaluate(size)
    page.wait_for_function(FITS)
    page.keyboard.press("f")
    expect(sidebar).to_be_hidden()
    assert question.evaluate(size) > 1.25 * usual
    page.get_by_text("Standardize", exact=True).first.click()
    readout, verdict = page.locator(".gd-transport output"), page.locator(".gd-verdict")
    expect(verdict).to_contain_text("diverging")
    expect(verdict).to_be_hidden()
    expect(readout).to_have_text("update 0")
    page.keyboard.press("a")
    expect(verdict).to_be_visible()
    expect(readout).not_to_have_text("update 0")

    page.set_viewport_size({"width": 1366, "height": 650})  # a short window still leaves room for the plots
    follow(page, "lesson=5&slide=2")
    page.wait_for_function(FITS)
    page.keyboard.press("f")
    expect(sidebar).to_be_visible()

    follow(page, "lesson=cost&slide=1")  # an answer about the starting line leaves it still
    page.keyboard.press("a")
    page.locator(".gd-answer p").wait_for()
    expect(verdict).to_be_hidden()
    expect(readout).to_have_text("update 0")


def test_words_are_marked_once_a_control_moves_and_hiding_winds_the_run_back(page, server):
    visit(page, server, "lesson=rate&slide=3")
    caveat, readout = page.locator(".st-key-lesson-caveat"), page.locator(".gd-transport output")
    page.keyboard.press("a")
    expect(readout).not_to_have_text("step 0")
    page.keyboard.press("a")
    expect(readout).to_have_text("step 0")
    expect(caveat).to_be_hidden()
    wait_for_sweep(page)
    page.hover(".gd-track input")
    page.mouse.down()
    expect(caveat).to_be_visible()
    page.mouse.up()
    expect(page).to_have_url(re.compile("rate=0"))
    expect(caveat).to_contain_text("for the original: Learning rate 0.9.")
    caveat.get_by_role("button").click()
    expect(page.locator(".gd-typed")).to_have_value("0.9")
    expect(caveat).to_be_hidden()


def test_an_exercise_link_states_its_task_and_knows_when_it_is_solved(page, server):
    visit(page, server, "formula=3x^2&start=4&rate=0.01&goal=arrive+within+1&task=<b>Land</b>+in+one+step.")
    standing = page.locator(".gd-standing")
    expect(page.locator(".gd-task")).to_have_text("<b>Land</b> in one step.")
    expect(standing).to_contain_text("Not yet.")
    expect(page.locator(".gd-presets button:visible")).to_have_count(0)
    for typed, said in [("best", "you choose the rate"), ("1/6", "✓ Solved. It arrives in 1 step.")]:
        page.fill(".gd-typed", typed)
        page.keyboard.press("Enter")
        expect(page.get_by_text(said)).to_be_visible()
    wait_for_sweep(page)
    page.hover(".gd-track input")
    page.mouse.down()
    expect(standing).to_contain_text("Not yet.")

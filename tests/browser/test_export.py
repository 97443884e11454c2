"""Exports, as the person who receives them meets them."""

import io
import struct
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import gdviz
from devtools.driving import choose, press, settle, verdicts
from gdviz.lessons.opening import read_upload
from gdviz.tables.samples import sample_path
from gdviz.ui.offline.course import offline_course

RESTING = ".gd-player[data-resting]"
X, Y = "</script><img src=x onerror=alert(1)><!--", "![a](b.png) **{y}** %{x} $1$"
TABLE = b"name,hours,sleep,grade\n" + b"".join(
    f"Pupil {i},{i % 7},{5 + i % 4},{40 + 5 * (i % 7) + i * 7 % 5}\n".encode() for i in range(24)
)


@pytest.fixture
def open_offline(page, tmp_path):
    """Opens a page from a file with the network off, and fails the test if it asks for anything more."""
    path, requests = tmp_path / "page.html", []

    def open_(html):
        path.write_text(html, encoding="utf-8")
        page.context.set_offline(True)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())

    yield open_
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [path.as_uri()]


def open_export_tab(page):
    settle(page)
    page.get_by_role("tab", name="Export").click()
    page.get_by_role("button", name="Copy Python").wait_for()
    settle(page)


def copied(page, what):
    """What the button puts on the clipboard, read by pasting it."""
    page.get_by_role("button", name=f"Copy {what}").click()
    page.get_by_role("button", name="Copied").first.wait_for()
    page.evaluate("document.body.prepend(Object.assign(document.createElement('textarea'), {id: 'pasted'}))")
    page.locator("#pasted").press("ControlOrMeta+v")
    return page.locator("#pasted").evaluate("box => { box.remove(); return box.value }")


def saved(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path().read_bytes()


@pytest.mark.parametrize("rate", [0.1, 30])
def test_the_page_plays_offline_and_its_dial_is_live(page, open_offline, rate):
    frame = pd.read_csv(sample_path("study")).rename(columns={"hours": X, "grade": Y})
    result = gdviz.compare(frame, x=X, y=Y, rate=rate)
    page.set_viewport_size({"width": 1600, "height": 1200})  # with room for the whole of an axis title
    open_offline(result.to_html())
    page.wait_for_selector(RESTING)
    own = [run.verdict for run in result.runs]
    assert verdicts(page) == own and (own[0] == "diverging") == (rate == 30)
    expect(page.locator("h1")).to_have_text(f"Predicting {Y} from {X}")
    expect(page.locator("[data-panel=data] .ytitle")).to_have_text(Y)
    expect(page.locator(".gd-results")).to_contain_text(X)
    assert page.locator("img").count() == 0

    readout = page.locator(".gd-transport output")
    end = readout.text_content()
    press(page, "Back to the start")
    expect(readout).to_contain_text("epoch 0.00")
    page.get_by_role("button", name="Play", exact=True).click()
    expect(readout).not_to_contain_text("epoch 0.00")
    page.keyboard.press("End")
    expect(readout).to_have_text(end)

    box = page.get_by_label("Learning rate", exact=True).and_(page.locator("[type=range]")).bounding_box()
    middle = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + box["width"] / 2, middle)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"], middle, steps=4)
    assert verdicts(page) == ["diverging"] * 3
    page.mouse.move(box["x"], middle, steps=4)
    page.mouse.up()
    assert verdicts(page) == ["slow"] * 3

    # What is drawn at a rate of the dial is a true run at that rate.
    page.get_by_role("button", name="Good").click()
    page.wait_for_selector(RESTING)
    again = gdviz.compare(frame, x=X, y=Y, rate=page.locator(".gd-typed").input_value())
    ends = page.locator("[data-panel=paths] .gd-plot").evaluate(
        "plot => [0, 1, 2].map(run => plot.data.findLast(t => t.meta === run)).map(t => [t.x.at(-1), t.y.at(-1)])"
    )
    np.testing.assert_allclose(ends, [run.weights for run in again.runs], rtol=1e-5)
    press(page, "As saved")
    assert verdicts(page) == own


def test_a_formulas_page_follows_the_theme_and_saves_its_surface(page, open_offline):
    open_offline(gdviz.explore("x^2 + 3y^2").to_html())
    page.wait_for_selector(RESTING)
    page.emulate_media(color_scheme="dark")
    paper = page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
    assert paper != "rgb(255, 255, 255)"
    expect(page.locator("[data-panel=loss] .main-svg").first).to_have_css("background-color", paper)
    page.locator("[data-panel=surface]").hover()
    image = saved(page, page.locator("[data-panel=surface]").get_by_role("button", name="PNG"))
    assert struct.unpack(">II", image[16:24]) == (1920, 1080)


def test_two_players_in_a_notebook_keep_apart_and_need_no_scrolling(page, open_offline):
    results = gdviz.compare(sample_path("study")), gdviz.explore("x^2", steps=40)
    open_offline('<meta charset="utf-8">' + "".join(result._repr_html_() for result in results))
    first, second = page.main_frame.child_frames
    for frame in (first, second):
        frame.frame_element().scroll_into_view_if_needed()
        frame.wait_for_selector(RESTING)
        frame.get_by_text("Settings", exact=True).click()
        frame.wait_for_function("() => Math.abs(innerHeight - document.body.offsetHeight - 1) <= 1")
    press(first, "Back to the start")
    expect(first.locator(".gd-transport output")).to_contain_text("epoch 0.00")
    expect(second.locator(".gd-transport output")).to_have_text("step 40")


def test_the_tab_saves_the_page_a_table_and_the_paused_panel(page, server):
    page.goto(f"{server}/?sample=penguins&x=bill_length_mm&y=body_mass_g&rate=0.05&split=true")
    open_export_tab(page)
    expect(page.locator(".st-key-export-page")).to_contain_text("“body_mass_g” and “bill_length_mm” in the 342 rows")
    html = saved(page, page.get_by_role("button", name="Save the page")).decode()
    assert "Palmer Station" in html and "<dd>0.05</dd>" in html and "Torgersen" not in html

    results = pd.read_csv(io.BytesIO(saved(page, page.locator(".st-key-export-tables button:visible").first)))
    expected = gdviz.compare(sample_path("penguins"), x="bill_length_mm", y="body_mass_g", rate=0.05)
    assert results.cost[:3].tolist() == pytest.approx([run.cost for run in expected.runs], rel=1e-14)

    tab = page.locator(".st-key-export-script")
    tab.get_by_text("PyTorch").click()
    expect(tab.locator("code")).to_contain_text("rate = 0.05 / 2")
    script = saved(page, tab.get_by_role("button", name="descent_torch.py")).decode()
    assert script == expected.to_code("torch").replace(str(sample_path("penguins")), "penguins.csv")

    button = page.get_by_role("button", name="Save Cost as SVG")
    finished = saved(page, button)
    press(page, "Back to the start")
    page.wait_for_selector(RESTING)
    assert len(saved(page, button)) < len(finished)
    assert {"Cost", "Batch", "Mini-batch", "SGD"} <= set(ElementTree.fromstring(finished).itertext())


def test_a_link_copied_over_plain_http_restores_the_page_with_only_the_chosen_controls(page, server):
    page.add_init_script("delete Navigator.prototype.clipboard")  # as on an address that is not this machine's
    page.goto(f"{server}/?formula=x^2%2B3y^2&start=-2,1&rate=0.3&steps=17")
    open_export_tab(page)
    cards = page.locator(".gd-cards .gd-message").all_text_contents()
    choose(page.get_by_role("combobox", name="Controls that the link leaves"), "Steps")
    page.keyboard.press("Escape")
    expect(page.locator(".st-key-export-link code")).to_contain_text("show=steps")

    page.goto(copied(page, "link"))
    page.wait_for_selector(RESTING)
    assert page.locator(".gd-cards .gd-message").all_text_contents() == cards
    expect(page.locator(".st-key-exercise input")).to_have_value("17")
    expect(page.locator(".gd-dial")).to_be_hidden()


def test_a_link_to_an_uploaded_table_asks_for_it_and_then_applies_the_settings(page, server):
    def upload():
        page.locator("input[type=file]").set_input_files({"name": "marks.csv", "mimeType": "text/csv", "buffer": TABLE})

    page.goto(f"{server}/?sample=own&x=sleep&y=grade&rate=0.02&epochs=9&seed=5")
    upload()
    open_export_tab(page)
    cards, link = page.locator(".gd-cards .gd-message").all_text_contents(), copied(page, "link")
    assert link == f"{server}/?sample=own&rate=0.02&seed=5&x=sleep&y=grade&epochs=9"
    assert copied(page, "command").startswith("gdviz compare marks.csv --x=sleep --y=grade")

    page = page.context.new_page()
    page.goto(link)
    page.get_by_text("Upload or paste the table").wait_for()
    upload()
    page.wait_for_selector(RESTING)
    assert page.locator(".gd-cards .gd-message").all_text_contents() == cards
    assert cards == [
        run.message for run in gdviz.compare(TABLE, x="sleep", y="grade", rate=0.02, epochs=9, seed=5).runs
    ]


COURSE = """
title = "</title><i>Bowls"
settings = { formula = "3x^2", start = 4, rate = 0.01, steps = 20, window = [-5, 5] }

[[slides]]
title = "</template><img src=x onerror=alert(1)>"
text = "A *steep* <script>bowl</script>"
question = "How far?"
answer = "Not far."
live = ["start", "steps"]
choices = { start = [-4, 1, 4], steps = [5, 20] }

[[slides]]
title = "One step"
text = "Try."
answer = "A sixth."
task = "Land in one step."
goal = "arrive within 1"
live = ["rate"]
choices = { rate = ["1/6"] }
"""


def test_a_course_is_taught_offline(page, open_offline):
    def rest(slide):
        page.wait_for_selector(f"[data-slide={slide}] {RESTING}")

    open_offline(offline_course(read_upload("01-bowls.toml", COURSE.encode())).html)
    rest("bowls-1")
    readout, answer, caveat = (page.locator(s) for s in (".gd-position output", ".gd-answer p", "#caveat"))
    expect(page.locator("h2")).to_have_text("</template><img src=x onerror=alert(1)>")
    expect(page.locator(".gd-slide p").first).to_have_text("A steep <script>bowl</script>")
    expect(answer).to_be_hidden()
    expect(page.locator(".gd-verdict")).to_be_hidden()
    page.keyboard.press("PageDown")
    expect(answer).to_be_visible()
    expect(readout).not_to_have_text("step 0")
    page.keyboard.press("a")
    expect(readout).to_have_text("step 0")

    expect(caveat).to_be_hidden()
    page.keyboard.press("End")
    page.get_by_role("group", name="Steps").get_by_role("button", name="5").click()
    expect(readout).to_have_text("step 5")
    rest("bowls-1")
    page.locator(".nsewdrag").first.click(position={"x": 15, "y": 60}, force=True)
    expect(page.locator("#choices [aria-pressed=true]")).to_have_text(["−4", "5"])
    expect(caveat).to_have_text("These words are for the original: Start 4; Steps 20.")
    page.get_by_role("button", name="Go back").click()
    expect(readout).to_have_text("step 20")
    expect(caveat).to_be_hidden()

    page.keyboard.press("n")
    page.keyboard.press("n")
    rest("bowls-2")
    expect(page.locator(".gd-state")).to_have_text("Not yet.")
    page.get_by_label("Type a learning rate").fill("1/6")
    page.keyboard.press("Enter")
    expect(page.locator(".gd-state")).to_have_text("✓ Solved.")
    page.get_by_role("button", name="Start again").click()
    expect(page.locator(".gd-state")).to_have_text("Not yet.")
    assert page.url.endswith("#bowls-2")

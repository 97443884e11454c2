"""The player's pause drives This step, and a click on the rate map loads its setting."""

import re
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from devtools.driving import press


def open_tab(page, url, name):
    page.goto(url)
    page.wait_for_selector(".gd-player[data-resting]")
    page.get_by_role("tab", name=name).click()


def click_at(page, panel, x, y):
    """Click the place on a panel that has these coordinates."""
    plot = page.locator(f"[data-panel={panel}] .gd-plot")
    plot.scroll_into_view_if_needed()
    page.wait_for_selector(f".gd-charts[data-ready] [data-panel={panel}] .main-svg")
    place = """(plot, [x, y]) => {
        const { xaxis, yaxis } = plot._fullLayout, { left, top } = plot.getBoundingClientRect();
        return [left + xaxis._offset + xaxis.c2p(x), top + yaxis._offset + yaxis.c2p(y)];
    }"""
    page.mouse.move(*plot.evaluate(place, [x, y]))
    expect(plot.locator(".hovertext")).to_contain_text(f"rate {x:g}")  # Plotly clicks whatever it last hovered over
    page.mouse.down()
    page.mouse.up()


def first_trace(page, panel):
    page.locator(f"[data-panel={panel}]").scroll_into_view_if_needed()
    page.wait_for_selector(f".gd-charts[data-ready] [data-panel={panel}] .main-svg")
    read = "({ data: [first] }) => ({ y: [...first.y], customdata: first.customdata })"
    return page.locator(f"[data-panel={panel}] .gd-plot").evaluate(read)


def test_pausing_drives_the_step_and_a_typed_step_holds_until_then(page, server):
    open_tab(page, f"{server}/?formula=x^2%2B5&start=6&rate=0.1&steps=50", "This step")
    line, number = page.locator(".gd-sum"), page.get_by_role("spinbutton", name="Step", exact=True)
    expect(number).to_have_value("50")

    page.get_by_role("button", name="Go to step 1").click()
    expect(line).to_have_text("x ← 6 − 0.1 × 12 = 4.8")

    press(page, "Back to the start")
    for _ in range(2):
        page.get_by_role("button", name="Step forward").click()
    expect(line).to_have_text("x ← 4.8 − 0.1 × 9.6 = 3.84")
    expect(page.locator(".gd-steps [aria-current=step] th").first).to_have_text("2")

    number.fill("999")
    number.press("Enter")
    expect(number).to_have_value("50")
    number.fill("1")
    number.press("Enter")
    expect(line).to_have_text("x ← 6 − 0.1 × 12 = 4.8")
    for _ in range(2):
        number.press("ArrowUp")
    expect(line).to_have_text("x ← 3.84 − 0.1 × 7.68 = 3.072")

    second = page.get_by_role("textbox", name="Second rate")
    second.fill("0.25")
    second.press("Enter")
    expected = ["3.84", "7.68", "−0.768", "19.746", "1.5", "3", "−0.75", "7.25"]
    expect(page.locator(".gd-steps [aria-current=step] td")).to_have_text(expected)
    second.fill("fast")
    second.press("Enter")
    expect(page.get_by_text("Type a number above 0.")).to_be_visible()
    expect(line).to_have_text("x ← 3.84 − 0.1 × 7.68 = 3.072")


def test_a_click_on_the_map_loads_its_setting(page, server):
    open_tab(page, f"{server}/?sample=study&batch_size=4", "Rate map")
    rate, size = first_trace(page, "heat")["customdata"][4][20]
    click_at(page, "heat", rate, 4)
    expect(page).to_have_url(re.compile("batch_size=16"))
    assert (size, parse_qs(urlsplit(page.url).query)["rate"]) == (16, [f"0.15,{rate},0.15"])

    expect(page.get_by_role("spinbutton", name="Batch size")).to_have_value("16")
    in_use = "(rate) => document.querySelector('[data-panel=gaps] .gd-plot').data.at(-1).x[1] === rate"
    page.wait_for_function(in_use, arg=rate)
    batch = first_trace(page, "gaps")
    rate, _ = batch["customdata"][26]
    click_at(page, "gaps", rate, batch["y"][26])
    expect(page).to_have_url(re.compile(rf"rate={rate}%2C"))

    page.get_by_role("tab", name="This step").click()
    note = page.locator("[data-panel=rows] .gd-note")
    expect(note).to_have_text("12 of 60")  # the short last batch of 16, 16, 16 and 12
    page.locator(".st-key-step-controls").get_by_text("SGD").click()
    expect(note).to_have_text("1 of 60")


def test_a_long_map_waits_to_be_asked_for_and_can_be_stopped(page, server):
    open_tab(page, f"{server}/?sample=study&epochs=1000000&method=batch", "Rate map")
    start = page.get_by_role("button", name="Make the map")
    start.click()
    page.get_by_role("button", name="Stop", exact=True).click()
    expect(start).to_be_visible()
    expect(page.locator("[data-panel=gaps]")).to_have_count(0)

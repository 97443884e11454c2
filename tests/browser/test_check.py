"""A student pastes what their loop printed, is told the slip, mends it, and uploads the new path."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import gdviz
from devtools.driving import press, visit
from gdviz.tables.samples import sample_path
from tests.audit.student_loops import with_theta


def path(bug):
    table = pd.read_csv(sample_path("study"))
    return with_theta(table[["hours"]].to_numpy(), table["grade"].to_numpy(float), 0.01, 30, 60, False, bug, [0, 0])


def test_a_slip_is_found_and_a_mended_loop_matches(page, server, tmp_path):
    visit(page, server)
    page.get_by_role("tab", name="This step").click()
    page.get_by_text("Check my descent").click()
    box, found = page.get_by_label("that your loop printed"), page.locator(".gd-check")
    box.fill("<b>hello</b>")
    press(page, "Check")
    expect(page.get_by_role("alert")).to_contain_text("no numbers")

    printed = "".join(f"epoch {i}: w={w:.4f}, b={b:.4f}\n" for i, (b, w) in enumerate(path("sequential")[1:]))
    box.fill(printed)
    press(page, "Check")
    expect(found).to_contain_text("updates the intercept before")
    expect(found).to_contain_text("your slope is 3.4789, and the right loop has 3.5103")
    page.locator("[data-panel=check-updates]").scroll_into_view_if_needed()
    expect(page.locator("[data-panel=check-updates] .legendtext")).to_have_text(["Right", "Yours", "First difference"])

    mended = {"name": "path.csv", "mimeType": "text/csv", "buffer": pd.DataFrame(path(None)).to_csv().encode()}
    page.locator(".st-key-upload-path input[type=file]").set_input_files(mended)
    expect(found).to_contain_text("Your path matches")
    page.locator(".st-key-remove-path button:visible").click()
    expect(box).to_have_value(printed)
    assert "3.4789" not in page.url

    gdviz.check(sample_path("study"), np.round(path("sign"), 3), x="hours", y="grade").to_html(tmp_path / "check.html")
    page.goto((tmp_path / "check.html").as_uri())
    page.wait_for_selector(".gd-charts[data-ready] [data-panel=check-paths] .contour")
    expect(found).to_contain_text("wrong sign")

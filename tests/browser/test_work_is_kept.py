"""An analyst's tables, edits and kept runs, through reloads, lost connections, a restart, and Back and Forward."""

import io
import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from devtools.driving import edit_cell, enter, link, new_payload, press, settle, travel, upload, visit
from devtools.relay import relaying
from devtools.server import forgetful, running

MARKS = b"hours,grade\n1,50\n2,55\n3,60\n4,65\n5,70\n"
EDITED = "grade = 61.4 + 0.9 × hours"  # with 70.5 in place of 50
TITLED = b"Spring\nterm,two\nhours,grade\n1,12\n2,14\n3,-999\n4,18\n5,20\n"


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def open_tab(page, name):
    settle(page)
    page.get_by_role("tab", name=name, exact=True).click()
    page.wait_for_selector({"Data": ".gd-facts", "Results": ".gd-predictions", "Export": ".gd-images"}[name])
    settle(page)


def shows(page, equation):
    expect(page.locator(".gd-equation")).to_have_text(equation)
    settle(page)


def do_some_work(page):
    with new_payload(page):
        upload(page, "marks.csv", MARKS)
    open_tab(page, "Data")
    with new_payload(page):
        edit_cell(page, 0, "70,5")
    open_tab(page, "Results")
    enter(page, ".st-key-predict input", 2.5)
    expect(page.get_by_text("= 2.5.")).to_be_visible()
    with new_payload(page):
        press(page, "Keep")
    with new_payload(page):
        enter(page, ".st-key-compare-epochs input", 7)
    has_the_work(page)


def has_the_work(page):
    shows(page, EDITED)
    expect(page.get_by_text("Clear 1", exact=True)).to_be_attached()
    expect(page.locator(".st-key-predict input")).to_have_value("2.5")


def test_work_outlasts_a_reload_and_stays_in_its_own_tab(page, server):
    visit(page, server)
    do_some_work(page)
    page.reload()
    has_the_work(page)
    assert link(page) == {"sample": ["own"], "rate": ["bold"], "x": ["hours"], "y": ["grade"], "epochs": ["7"]}
    stored = page.evaluate("JSON.stringify([sessionStorage, localStorage, history.state, document.cookie])")
    assert not re.search(r"marks|hours|70[.,]5", stored)

    with page.context.new_page() as stranger:
        stranger.goto(page.url)
        expect(stranger.get_by_text("Upload or paste the table")).to_be_visible()

    with page.expect_popup() as opened:  # like a duplicated tab, it starts with a copy of this one's storage
        page.evaluate("void window.open(location.href)")
    twin = opened.value
    has_the_work(twin)
    with new_payload(twin):
        press(twin, "Clear 1")
    page.reload()
    has_the_work(page)

    with new_payload(page):
        click(page, "✕")
    page.locator(".st-key-sample input").click()
    expect(page.get_by_role("option").first).to_be_visible()
    assert "marks.csv" not in page.inner_text("body")
    twin.reload()
    twin.wait_for_function("JSON.parse(Object.values(sessionStorage)[0]).open")  # its work has been looked up
    # If the twin ran again before the reload, it has already moved on to the first sample.
    expect(twin.get_by_text(re.compile("Upload or paste the table|grade = 40.79")).first).to_be_visible()
    expect(twin.locator(".st-key-sample input")).not_to_have_value("marks.csv")


def test_work_outlasts_a_lost_connection_and_a_restart_is_announced(page, problems):
    with relaying() as relay:
        with running(forgetful()) as first:
            relay.connect(first.port)
            visit(page, relay.url)
            do_some_work(page)
            open_tab(page, "Export")
            relay.cut()
            page.wait_for_timeout(2500)  # Streamlit drops the session after one second
            with new_payload(page):
                relay.connect(first.port)
            with page.expect_download() as download:
                page.get_by_role("button", name="Predictions").click()
            assert pd.read_csv(download.value.path())["grade"].tolist() == [70.5, 55, 60, 65, 70]
            open_tab(page, "Results")
            has_the_work(page)
            assert "Traceback" not in first.output()
            relay.cut()
        with running(forgetful("from gdviz.ui.server import store; store.CLOSED_SECONDS = 0")) as second:
            relay.connect(second.port)
            expect(page.get_by_role("alert").filter(has_text="restarted")).to_contain_text("are gone")
            expect(page.locator(".gd-player")).to_have_count(0)
            upload(page, "marks.csv", MARKS)
            shows(page, "grade = 45 + 5 × hours")
            assert link(page)["epochs"] == ["7"]
            page.goto("about:blank")
            page.wait_for_timeout(2500)
            page.go_back()
            expect(page.get_by_role("alert")).to_contain_text("closed for too long")
            assert "Traceback" not in second.output()
            page.close()
    problems[:] = [problem for problem in problems if not re.search("net::ERR_|WebSocket|Client Error", problem)]


def test_back_and_forward_return_to_each_table_with_its_own_overrides(page, server):
    page.goto("about:blank#before")
    visit(page, server)
    first = link(page)
    with new_payload(page):
        upload(page, "titled.csv", TITLED)
    with new_payload(page):
        click(page, "Treat -999 as missing")
    shows(page, "grade = 10 + 2 × hours")

    click(page, "Paste")
    page.locator(".st-key-paste textarea").fill("hours,grade\n1,-999\n2,-998\n3,-997\n")
    page.locator(".gd-brand").click()
    click(page, "Use this table")
    shows(page, "grade = −1,000 + 1 × hours")
    travel(page, -1)
    shows(page, "grade = 10 + 2 × hours")
    travel(page, -1)
    travel(page, -1)
    assert link(page) == first
    page.evaluate("history.back()")
    expect(page).to_have_url("about:blank#before")
    page.evaluate("history.go(4)")
    shows(page, "grade = −1,000 + 1 × hours")

    upload(page, "words.csv", b"name,remark\nAl,came late\nBo,works hard\nCy,was ill\n")
    expect(page.locator(".gd-error")).to_be_visible()
    click(page, "Back to Pasted table")
    shows(page, "grade = −1,000 + 1 × hours")


def test_a_second_table_is_predicted_and_saved(page, server):
    visit(page, server)
    with new_payload(page):
        upload(page, "marks.csv", MARKS)
    page.get_by_text("Predict for a file").click()
    rows = {"name": "new.csv", "mimeType": "text/csv", "buffer": b"id,hours\n007,2.5\n=1+1,9\n009,\n010,4\n"}
    page.locator(".st-key-new-rows input[type=file]").set_input_files(rows)
    expect(page.get_by_text("new.csv: 3 of 4 rows predicted.")).to_be_visible()
    expect(page.get_by_text("“hours” is missing: line 4.")).to_be_visible()
    expect(page.get_by_text("which run from 1 to 5: line 3.")).to_be_visible()
    settle(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Save the predictions").click()
    saved = pd.read_csv(io.BytesIO(download.value.path().read_bytes()), dtype={"id": str})
    assert saved["id"].tolist() == ["007", "'=1+1", "009", "010"]
    np.testing.assert_allclose(saved["Exact prediction"], [57.5, 90, np.nan, 65])

"""Tables, links and settings, through the page."""

import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from devtools.driving import choose, enter, follow, link, new_payload, settle, traces, upload, verdicts, visit

EPOCHS = ".st-key-compare-epochs input"
MINE = b"pupil;Hours;Grade\nA;1,5;50\nB;2;55\nC;;60\nD;4;64\nE;5,5;73\nF;7;78\n"


def dots(page):
    drawn = traces(page, "data")[0]
    return list(zip(drawn["x"], drawn["y"], strict=True))


def test_tables_are_uploaded_and_pasted_and_outlast_bad_files_and_other_pages(page, server):
    visit(page, server)
    with new_payload(page):
        upload(page, "mine.csv", MINE)
    mine = [(1.5, 50), (2, 55), (4, 64), (5.5, 73), (7, 78)]
    assert dots(page) == mine
    assert set(verdicts(page)) <= {"converged", "noisy", "slow"}
    expect(page.get_by_text("Dropped 1 row")).to_be_visible()
    assert link(page) == {"sample": ["own"], "rate": ["bold"], "x": ["Hours"], "y": ["Grade"]}

    with new_payload(page):
        enter(page, EPOCHS, 70)
    for content, cause in [(b"", "empty"), (bytes(range(256)) * 8, "text"), (b"grade\n1\n2\n3\n", "column")]:
        upload(page, "bad.csv", content)
        expect(page.locator(".gd-error")).to_contain_text(cause)
        settle(page)
        assert dots(page) == mine
        assert link(page)["epochs"] == ["70"]

    with new_payload(page):
        upload(page, "other.csv", b"area,price\n50,100\n60,130\n90,170\n")
    assert dots(page) == [(50, 100), (60, 130), (90, 170)]
    expect(page.locator(".gd-error, .gd-warning")).to_have_count(0)

    page.get_by_role("button", name="Paste").click()
    page.locator(".st-key-paste textarea").fill("a\tb\n1\t3\n2\t5\n4\t8\n")
    with new_payload(page):
        page.get_by_role("button", name="Use this table").click()
    assert dots(page) == [(1, 3), (2, 5), (4, 8)]

    for name in ("Functions", "Compare"):
        with new_payload(page):
            page.locator(".st-key-page").get_by_text(name).click()
    for name in ("Pass or fail", "mine.csv"):
        with new_payload(page):
            choose(page.locator(".st-key-sample input"), name)
    assert dots(page) == mine


def test_bad_settings_are_named_and_long_work_can_be_cancelled(page, server, server_process):
    visit(page, server, "sample=study&y=grade&x=huors&epochs=many&rate=-1&start=1,2,3&batch_size=6")
    warnings = " ".join(page.locator(".gd-warning").all_inner_texts())
    assert all(word in warnings for word in ("epochs", "rate", "huors"))
    assert link(page) == {"sample": ["study"], "x": ["hours"], "y": ["grade"], "batch_size": ["6"]}

    enter(page, EPOCHS, 10**9)
    expect(page.locator(".gd-error")).to_contain_text("row visits")
    expect(page.locator(".gd-player")).to_have_count(0)
    page.get_by_role("button", name="Reset “Epochs”").click()
    settle(page)
    assert link(page)["batch_size"] == ["6"]

    enter(page, EPOCHS, 80_000_000)
    expect(page.locator(".stProgress")).to_be_visible()
    process = psutil.Process(server_process.pid)
    busy = {thread.id for thread in process.threads()}
    with new_payload(page):
        enter(page, EPOCHS, 20)
    expect(page.locator(".gd-transport output")).to_contain_text("epoch 20.0")
    assert busy - {thread.id for thread in process.threads()}


def test_column_names_stay_text(page, server):
    names = ["![a](http://example.com/a.png) <img src=http://example.com/b.png>", "<b>%{x}</b> `@ink` $y$"]
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(20, 2)), columns=names)
    page.set_viewport_size({"width": 1600, "height": 1200})  # with room for the whole of an axis title
    visit(page, server)
    with new_payload(page):
        upload(page, "![f](http:f.png).csv", frame.to_csv(index=False).encode())
    with new_payload(page):
        page.get_by_role("button", name="Explodes").click()
    assert page.locator("[data-panel=data] .ytitle").text_content() == names[1]
    assert page.locator("[data-panel=data] .xtitle").text_content().startswith(names[0][:40])
    assert page.locator("img").count() == 0


def test_a_typed_function_is_drawn_and_a_link_can_hide_controls(page, server):
    visit(page, server, "page=functions")
    box = ".st-key-functions-formula input"
    with new_payload(page):
        enter(page, box, "f(t) = (t − 3)² + 1")
    star = next(trace for trace in traces(page, "paths") if trace["symbol"] == "star")
    assert (star["x"], star["y"]) == (pytest.approx([3]), pytest.approx([1]))
    assert verdicts(page) == ["converged"]
    enter(page, box, "x^2 + foo(x)")
    expect(page.locator(".gd-error")).to_contain_text("character 7")
    expect(page.locator(box)).to_have_value("x^2 + foo(x)")

    follow(page, "show=epochs")  # its box and its slider
    expect(page.locator(".stElementContainer:has(input):not(.st-key-player, .stTabs *)")).to_have_count(2)
    expect(page.locator(".gd-dial")).to_be_hidden()
    with new_payload(page):
        enter(page, EPOCHS, 5)
    assert link(page)["show"] == ["epochs"]

    line = "p => p.data.find(trace => trace.name === 'Batch').line.color"
    assert page.eval_on_selector("[data-panel=loss] .gd-plot", line) == "#0b479e"
    page.emulate_media(color_scheme="dark")
    page.wait_for_function(f"({line})(document.querySelector('[data-panel=loss] .gd-plot')) === '#7cc7ff'")

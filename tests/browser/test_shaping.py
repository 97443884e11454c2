"""An analyst shapes a table where its columns are picked."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from devtools.driving import choose, controls_in_view, link, new_payload, settle, travel, upload, visit


def type_into(page, name, text):
    choose(page.locator(f".st-key-compare-{name} input"), f"Add: {text}", typed=text)
    page.keyboard.press("Escape")


def test_a_log_a_formula_a_filter_and_a_prediction(page, server):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"area": rng.lognormal(4, 0.9, 300).round(1), "owner": np.tile(["Ann", "Bo", "Cy"], 100)})
    frame["price"] = (900 * frame.area * rng.lognormal(0, 0.2, 300)).round()
    visit(page, server)
    with new_payload(page):
        upload(page, "flats.csv", frame.to_csv(index=False).encode())
    assert len(controls_in_view(page)) <= 40
    page.get_by_text("2 notes on").click()
    with new_payload(page):
        page.get_by_role("button", name="Use log(price)").click()

    type_into(page, "x", "lg(area)")
    expect(page.get_by_text("is not a function")).to_be_visible()
    settle(page)
    with new_payload(page):
        type_into(page, "x", "sqrt(area)")
    assert (link(page)["x"], link(page)["y"]) == (["area", "sqrt(area)"], ["log(price)"])

    page.get_by_text("Rows and categories").click()
    with new_payload(page):
        type_into(page, "where", "owner != Ann")
    kept = frame[frame.owner != "Ann"]
    weights = np.polyfit(np.sqrt(kept.area), np.log(kept.price), 2)
    expect(page.get_by_text("keeps 200 of 300 rows")).to_be_attached()
    page.wait_for_function("location.search.includes('filters=1') && history.state?.table")
    assert "Ann" not in page.evaluate("location.href")

    travel(page, -1)
    expect(page.locator("h1")).to_contain_text("sqrt")
    expect(page.locator(".st-key-compare-where")).not_to_contain_text("Ann")
    travel(page, 1)
    expect(page.locator(".st-key-compare-where")).to_contain_text("owner != Ann")

    page.get_by_role("tab", name="Results").click()
    box = page.locator(".st-key-predict input")
    box.fill("100")
    box.press("Enter")
    expect(page.locator(".st-key-predict")).to_contain_text("At “area” = 100.")
    shown = page.locator(".gd-predictions tr").last.locator("td").last.text_content()
    assert abs(float(shown.replace(",", "")) / np.exp(np.polyval(weights, 10)) - 1) < 1e-3

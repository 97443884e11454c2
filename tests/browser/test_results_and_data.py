"""The Results and Data tabs, against numbers computed here."""

import re
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from devtools.driving import choose, edit_cell, settle

RANDOM = np.random.default_rng(0)
HOURS = np.arange(1.0, 13.0)
GRADES = (40 + 4 * HOURS + RANDOM.normal(0, 3, 12)).round(1)
STUDY = pd.DataFrame({"hours": HOURS, "grade": GRADES}).to_csv(index=False)


def equation(x, y, names=("hours", "grade")):
    slope, intercept = np.polyfit(x, y, 1)
    return f"{names[1]} = {intercept:.4g} {'−' if slope < 0 else '+'} {abs(slope):.4g} × {names[0]}"


@pytest.fixture
def upload(page, server):
    def upload(text, name="table.csv", **settings):
        page.goto(f"{server}/?{urlencode({'sample': 'own'} | settings, doseq=True)}")
        file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
        page.locator("input[type=file]").set_input_files(file)
        settle(page)

    return upload


def open_tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()
    page.wait_for_selector(".gd-facts" if name == "Data" else ".gd-predictions")
    settle(page)


def type_into(box, text):
    box.fill(text)
    box.press("Enter")


def traces(page, panel):
    page.locator(f"[data-panel={panel}]").scroll_into_view_if_needed()
    page.wait_for_selector(f".gd-charts[data-ready] [data-panel={panel}]")
    read = "plot => plot.data.map(t => ({name: t.name, x: Array.from(t.x), y: Array.from(t.y)}))"
    return page.locator(f"[data-panel={panel}] .gd-plot").evaluate(read)


def test_results_and_predictions_match_numpy_before_and_after_edits(page, upload):
    upload(STUDY)
    line = np.polyfit(HOURS, GRADES, 1)
    misses = GRADES - np.polyval(line, HOURS)
    expect(page.locator(".gd-equation")).to_have_text(equation(HOURS, GRADES))
    expect(page.locator(".gd-metrics .gd-exact td").first).to_have_text(f"{np.mean(misses**2):.4g}")

    (exact,) = (trace for trace in traces(page, "residuals") if trace["name"] == "Exact")
    assert (exact["x"], exact["y"]) == (pytest.approx(HOURS), pytest.approx(misses))
    paths = traces(page, "coefficient1")
    batch = max((trace["y"] for trace in paths if trace["name"] == "Batch"), key=len)
    assert (batch[0], batch[-1]) == pytest.approx((0, line[0]), 1e-3)
    assert pytest.approx([line[0]] * 2) in [trace["y"] for trace in paths]

    box, answer = page.locator(".st-key-predict input"), page.locator(".gd-predictions .gd-exact td")
    type_into(box, "2.5")
    expect(answer).to_have_text(f"{np.polyval(line, 2.5):.5g}")
    expect(page.get_by_text("outside the data")).to_have_count(0)
    type_into(box, "30")
    expect(answer).to_have_text(f"{np.polyval(line, 30):.5g}")
    expect(page.get_by_text("30 lies outside the data, which run from 1 to 12.")).to_be_visible()
    type_into(box, "lots")
    expect(page.get_by_text("must be a number")).to_be_visible()
    type_into(box, "3")

    open_tab(page, "Data")
    grades, fits = GRADES.copy(), page.locator(".gd-edits td")
    for row, grade in (0, 150), (3, 5):
        grades[row] = grade
        edit_cell(page, row, str(grade))
        expect(fits).to_have_text([equation(HOURS, GRADES), equation(HOURS, grades)])
    open_tab(page, "Results")
    expect(page.locator(".gd-equation")).to_have_text(equation(HOURS, grades))

    open_tab(page, "Data")
    grades[5] = 99
    edit_cell(page, 5, "99")
    expect(fits.last).to_have_text(equation(HOURS, grades))
    page.get_by_role("button", name="Undo all edits").click()
    expect(page.locator("#glide-cell-3-0")).to_have_text(f"{GRADES[0]:g}")
    open_tab(page, "Results")
    expect(page.locator(".gd-equation")).to_have_text(equation(HOURS, GRADES))


def test_the_reading_is_explained_and_can_be_overridden(page, upload):
    rows = "".join(f"{x:g};{y}\n".replace(".", ",") for x, y in zip(HOURS, GRADES, strict=True))
    upload(f"Spring term\nhours;grade\n{rows}13;NA\n14;-999\n")
    open_tab(page, "Data")
    expect(page.locator(".gd-facts dd")).to_contain_text(["line 2", "semicolon", "comma"])
    lines = page.locator(".gd-left-out tbody th")
    expect(lines).to_have_text(["1", "15"])
    expect(page.locator(".gd-left-out tbody tr").last).to_contain_text("is missing13 | NA")

    choose(page.get_by_role("combobox", name="Missing-value codes"), "-999", typed="-999")
    expect(lines).to_have_text(["1", "15", "16"])
    page.keyboard.press("Escape")
    type_into(page.get_by_label("Header row", exact=True), "3")
    expect(page.locator(".gd-facts dd").first).to_have_text("line 3")
    open_tab(page, "Results")
    expect(page.locator(".gd-equation")).to_contain_text(equation(HOURS[1:], GRADES[1:], ("", "")))

    open_tab(page, "Data")
    type_into(page.get_by_label("Header row", exact=True), "9999")
    expect(page.get_by_role("alert")).to_contain_text("9999")
    page.get_by_role("button", name="Clear these overrides").click()
    page.wait_for_selector(".gd-player[data-resting]")
    open_tab(page, "Results")
    expect(page.locator(".gd-equation")).to_contain_text("hours")


def test_names_stay_text_and_fetch_nothing(page, upload, server):
    x, y, group = f"![a]({server}/md.png) `b` ``", "<img src=html.png> $y$", "**g** %{x}"
    levels = [f"![c]({server}/level.png)", "=1+1"]
    fetched = []
    page.on("request", lambda request: fetched.append(request.url.partition("?")[0]))
    frame = pd.DataFrame({x: [*HOURS, None, 14], group: levels * 7, y: [*GRADES, 90, 95]})
    upload(frame.to_csv(index=False), "<img src=name.png>.csv", x=[x, group], y=y)

    expect(page.locator(".gd-equation")).to_contain_text(y)
    expect(page.locator(".gd-coefficients tbody th")).to_have_text(["Intercept", x, f"{group}={levels[1]}"])
    expect(page.locator(".st-key-predict label code")).to_have_text([x, group])
    traces(page, "residuals")
    expect(page.locator("[data-panel=residuals] .xtitle")).to_have_text(f"predicted {y}")
    open_tab(page, "Data")
    expect(page.locator(".gd-file")).to_have_text("<img src=name.png>.csv")
    expect(page.locator(".gd-left-out")).to_contain_text(levels[0])
    page.locator(".st-key-data-tab .dvn-scroller").hover()
    expect(page.get_by_role("button", name="Search")).to_be_visible()
    expect(page.get_by_role("button", name="Download")).to_have_count(0)
    assert [url for url in fetched if url.endswith(("md.png", "html.png", "level.png", "name.png"))] == []


def test_a_doubtful_row_and_wrong_letters_are_put_right_on_the_page(page, server):
    text = "čas;známka\n1;3\n2;4\n3;7\n4;8\n10;22\n".encode("cp1250")
    page.goto(f"{server}/?sample=own&encoding=latin-1")
    page.locator("input[type=file]").set_input_files({"name": "t.csv", "mimeType": "text/csv", "buffer": text})
    page.get_by_role("button", name="Leave out this row").click()
    expect(page).to_have_url(re.compile("skip_rows=6"))
    open_tab(page, "Data")
    expect(page.locator(".gd-left-out")).to_contain_text("you asked for this")
    choose(page.get_by_label("Encoding", exact=True), "Central European")
    expect(page).to_have_url(re.compile("encoding=cp1250"))
    open_tab(page, "Results")
    expect(page.locator(".gd-equation")).to_have_text(equation([1, 2, 3, 4], [3, 4, 7, 8], ("čas", "známka")))


def test_an_ambiguous_file_is_settled_with_a_click_for_each_doubt(page, server):
    text = "day;sales\n01/02/2024;1,100\n02/02/2024;1,300\n03/02/2024;1,500\n"
    page.goto(f"{server}/?sample=own&x=day&y=sales")
    page.locator("input[type=file]").set_input_files({"name": "t.csv", "mimeType": "text/csv", "buffer": text.encode()})
    page.get_by_role("button", name="Day first").click()
    page.get_by_role("button", name="Decimal point").click()
    expect(page.locator(".gd-equation")).to_contain_text("sales = 1,100 + 200 × day, with day in days since 2024-02-01")

"""One method at several rates, and the rates that a line search tried."""

from playwright.sync_api import expect

from devtools.driving import dial_point, follow, link, new_payload, settle, verdicts, visit, wait_for_sweep


def test_the_dial_moves_the_last_of_several_rates_and_a_line_search_shows_its_trials(page, server):
    visit(page, server, "method=batch&rate=0.001,0.5,2.5")
    names = page.locator(".gd-card .gd-run")
    expect(names).to_have_text(["Rate 0.001", "Rate 0.5", "Rate 2.5"])
    assert verdicts(page) == ["slow", "converged", "diverging"]
    wait_for_sweep(page)
    expect(page.locator(".gd-band")).to_have_count(1)

    page.mouse.move(*dial_point(page, 0.6))
    page.mouse.down()
    expect(names.last).not_to_have_text("Rate 2.5")
    label, previewed = names.last.inner_text(), verdicts(page)
    with new_payload(page):
        page.mouse.up()
    expect(names).to_have_text(["Rate 0.001", "Rate 0.5", label])
    assert verdicts(page) == previewed
    assert link(page)["rate"] == [f"0.001,0.5,{label.split()[1]}"]

    follow(page, "optimizer=backtracking&rate=6")
    page.get_by_role("tab", name="This step").click()
    page.get_by_role("button", name="Go to update 1").click()
    expect(page.locator("[data-trial] b")).to_have_text(["halve it", "halve it", "take it"])
    settle(page)

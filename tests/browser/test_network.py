"""The network diagram, from the first picture to a saved image."""

from playwright.sync_api import expect

from devtools.driving import dial_point, link, new_payload, settle, visit, wait_for_sweep

PIXELS = "canvas => canvas.toDataURL()"


def test_the_diagram_follows_the_run_the_pointer_and_the_dial(page, server):
    visit(page, server, "sample=xor&epochs=20")
    panel = page.locator("[data-panel=network]")
    canvas = panel.locator("canvas")
    expect(panel).to_contain_text("after update 20")
    seen = [canvas.evaluate(PIXELS)]

    def shows_something_new():
        page.wait_for_function(
            "([canvas, seen]) => !seen.includes(canvas.toDataURL())", arg=[canvas.element_handle(), seen]
        )
        seen.append(canvas.evaluate(PIXELS))

    panel.get_by_role("button", name="SGD").click()
    expect(panel).to_contain_text("after update 4,000")
    shows_something_new()
    page.keyboard.press("Home")
    expect(panel).to_contain_text("at the start")
    shows_something_new()
    page.keyboard.press("End")
    settle(page)
    assert canvas.evaluate(PIXELS) == seen[1]

    box = canvas.bounding_box()
    page.mouse.move(box["x"] + 0.52 * box["width"], box["y"] + 0.42 * box["height"])  # a unit of the second layer
    shows_something_new()
    with page.expect_download() as saved:
        panel.get_by_role("button", name="PNG").click()
    assert saved.value.path().read_bytes().startswith(b"\x89PNG")

    wait_for_sweep(page)
    page.mouse.move(*dial_point(page, 0.1))
    page.mouse.down()
    page.mouse.move(*dial_point(page, 0.2))
    shows_something_new()
    with new_payload(page):
        page.mouse.up()

    with new_payload(page):
        page.get_by_role("button", name="Diagram").click()
    expect(page.locator("[data-panel=paths]")).to_be_visible()
    assert link(page)["diagram"] == ["false"]

"""Use without sight, or with little: every page and tab, light and dark."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from devtools.driving import follow, new_payload, settle, upload, visit, wait_for_sweep

NO_FADING = "*, ::before, ::after { transition: none !important; animation: none !important }"
SERIOUS = """async (options) => (await axe.run({ resultTypes: ["violations"], ...options })).violations
  .filter(({ impact }) => ["serious", "critical"].includes(impact))
  .flatMap(({ nodes }) => nodes.map(({ html, failureSummary }) => `${html.slice(0, 200)}: ${failureSummary}`))"""
TABS = {
    "Results": ".gd-predictions",
    "This step": ".gd-sum",
    "Rate map": "[data-panel=gaps]",
    "Data": ".gd-facts",
    "Export": ".st-key-export-script code",
}


def walk(page, server, options):
    """Yields at each view, once axe has found nothing serious in it."""

    def check():
        page.mouse.move(0, 0)
        assert page.evaluate(SERIOUS, options) == [], page.url

    visit(page, server, "rate=1.3")
    page.add_style_tag(content=NO_FADING)
    page.evaluate(Axe().axe_script)
    wait_for_sweep(page)
    yield check()
    follow(page, "lesson=5&slide=3")
    yield check()
    follow(page, "formula=x^2%2B3y^2")
    wait_for_sweep(page)
    yield check()
    follow(page, "")
    with new_payload(page):
        upload(page, "mine.csv", b"a,b,c\n1,2,3\n2,1,5\n3,,6\n4,5,8\n5,3,12\n6,6,13\n")
    expect(page.get_by_role("tab")).to_have_text(list(TABS))
    for name, content in TABS.items():
        page.get_by_role("tab", name=name).click()
        page.locator(content).first.wait_for(state="attached")
        page.locator(content).first.scroll_into_view_if_needed()
        settle(page)
        yield check()


def test_axe_finds_nothing_serious_and_every_plot_is_described(page, server):
    described = [
        [picture.get_attribute("aria-label") for picture in page.locator(".gd-panel [role=img]").all()]
        for _ in walk(page, server, {})
    ]
    assert all(" against " in text for view in described for text in view)
    paths, _, data = described[0][:3]
    assert "Batch, converged: from (55, −14) to (65.2, 13.7) in 50 updates." in paths
    assert "SGD, diverging" in paths and "Batch, converged: grade = 40." in data


def test_the_dark_theme_has_enough_contrast(page, server):
    page.emulate_media(color_scheme="dark")
    for _ in walk(page, server, {"runOnly": ["color-contrast"]}):
        expect(page.get_by_test_id("stApp")).to_have_css("color-scheme", "dark")

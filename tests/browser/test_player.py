"""The player: playback, the dial, and what is drawn."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import gdviz
from devtools.driving import (
    dial_point,
    follow,
    link,
    new_payload,
    press,
    settle,
    traces,
    travel,
    upload,
    verdicts,
    visit,
    wait_for_sweep,
)
from gdviz.problems.verdict import Verdict
from gdviz.tables.samples import sample_path

CANVAS = "panel => document.querySelector(`.gd-player [data-panel=${panel}] .gd-body > canvas`).toDataURL()"
COLOUR_AT = """([x, y]) => {
  const canvas = document.querySelector("[data-panel=paths] .gd-body > canvas");
  const box = canvas.getBoundingClientRect();
  return Array.from(canvas.getContext("2d").getImageData(x - box.left, y - box.top, 1, 1).data);
}"""
STAR = [0xFF, 0xD2, 0x3F, 255]


def head(page, name, panel="paths"):
    """Where a run stands: its last trace is the marker at its head."""
    last = [trace for trace in traces(page, panel) if trace["name"] == name and trace["uid"]][-1]
    return last["x"][-1], last["y"][-1]


def sent_messages(page):
    """A list that grows with everything the page sends to the server. Call before the visit."""
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", sent.append))
    page.on("request", lambda request: sent.append(request.url))
    return sent


def test_everything_fits_a_small_projector(page, server):
    def fits():
        bar = page.locator(".gd-transport").bounding_box()
        for part in (".gd-dial", ".gd-cards", ".gd-player .gd-panels"):
            box = page.locator(part).bounding_box()
            assert 0 <= box["y"] < box["y"] + box["height"] <= bar["y"], page.url
        assert bar["y"] + bar["height"] <= 768, page.url
        assert page.locator(".gd-player .gd-panel").count() == 3, page.url
        hero = page.locator(".gd-player .gd-body").first.bounding_box()
        assert hero["width"] > hero["height"] >= 400, page.url

    visit(page, server)
    fits()
    for query in ("rate=3", "page=functions", "sample=moons"):
        follow(page, query)
        fits()


def test_playback_and_dragging_the_dial_need_no_server(page, server):
    sent = sent_messages(page)
    visit(page, server)
    wait_for_sweep(page)
    before = len(sent)
    star = page.locator("[data-panel=paths] .scatterlayer .trace").last.locator(".point").bounding_box()
    page.keyboard.press("Space")
    expect(page.locator(".gd-play")).to_have_text("Pause")
    page.wait_for_selector(".gd-moving")
    pictures = {panel: page.evaluate(CANVAS, panel) for panel in ("paths", "loss", "data")}
    assert page.evaluate(COLOUR_AT, [star["x"] + star["width"] / 2, star["y"] + star["height"] / 2]) == STAR
    assert page.locator("[data-panel=paths] [class*=tracerun]:visible").count() == 0
    for panel, picture in pictures.items():
        page.wait_for_function(f"([panel, picture]) => ({CANVAS})(panel) !== picture", arg=[panel, picture])
    page.keyboard.press("Space")
    settle(page)
    assert page.locator(".gd-moving").count() == 0
    assert 0 < head(page, "SGD", "loss")[0] < 50

    page.keyboard.press("End")
    seen, pictures = [], set()
    page.mouse.move(*dial_point(page, 0.02))
    page.mouse.down()
    for share in (0.05, 0.99, 0.5, 0.75):
        page.mouse.move(*dial_point(page, share), steps=3)
        page.evaluate("() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        seen.append(verdicts(page))
        pictures.add(page.evaluate(CANVAS, "paths"))
    assert seen[:2] == [["slow"] * 3, ["diverging"] * 3]
    assert len(pictures) == 4
    assert len(sent) == before

    rate, messages = page.locator(".gd-typed").input_value(), page.locator(".gd-message").all_text_contents()
    with new_payload(page):
        page.mouse.up()
    assert float(link(page)["rate"][0]) == float(rate)
    assert (verdicts(page), page.locator(".gd-message").all_text_contents()) == (seen[-1], messages)


def test_the_arrow_keys_step_through_the_true_iterates_and_a_kept_run_stays(page, server):
    visit(page, server, "sample=study&x=hours&y=grade&rate=0.1&method=sgd")
    (run,) = gdviz.compare(sample_path("study"), x="hours", y="grade", rate=0.1, method="sgd").runs
    page.keyboard.press("Home")
    for key in ["ArrowRight"] * 4 + ["ArrowLeft"]:
        page.keyboard.press(key)
    settle(page)
    assert head(page, "SGD") == tuple(run.history.weights[3])
    expect(page.locator(".gd-transport output")).to_have_text("epoch 0.05")

    page.keyboard.press("End")
    follow(page, "rate=0.1&method=batch")
    kept = next(trace for trace in traces(page, "loss") if trace["name"] == "Batch")
    with new_payload(page):
        press(page, "Keep")
    with new_payload(page):
        page.locator(".gd-typed").fill("0.01")
        page.keyboard.press("Enter")
    drawn = traces(page, "loss")
    faint, live = [trace["y"] for trace in drawn if trace["name"] == "Batch" and len(trace["y"]) > 1]
    assert faint == kept["y"]
    assert live[-1] > 2 * faint[-1]
    assert "kept: rate 0.1" in [trace["name"] for trace in drawn]


def test_the_star_lies_on_the_lowest_point_of_the_contours(page, server):
    """Unscaled and lopsided, so that swapped or transposed axes could not pass."""
    rng = np.random.default_rng(1)
    x = rng.gamma(2.0, 0.6, 80)
    frame = pd.DataFrame({"x": x, "y": 7 - 2 * x + rng.normal(0, 0.5, 80)})
    page.goto(f"{server}/?sample=own&x=x&y=y&standardize=false")
    with new_payload(page):
        upload(page, "lopsided.csv", frame.to_csv(index=False).encode())
    drawn = traces(page, "paths")
    ground, star = drawn[0], next(trace for trace in drawn if trace["symbol"] == "star")
    row, column = np.unravel_index(np.argmin(ground["z"]), np.shape(ground["z"]))
    cell = ground["x"][column + 1] - ground["x"][column]
    slope, intercept = np.polyfit(frame.x, frame.y, 1)
    assert (star["x"][0], star["y"][0]) == pytest.approx((intercept, slope))
    assert (ground["x"][column], ground["y"][row]) == pytest.approx((intercept, slope), abs=1.5 * cell)


def test_paths_move_on_the_surface_where_plotly_has_them(page, server):
    visit(page, server, "formula=x^2%2B3y^2&start=3,2&rate=0.05")
    page.keyboard.press("Home")
    settle(page)
    place = page.evaluate(
        """async () => {
          const sheet = [...document.querySelectorAll("link")].find((link) => link.href.endsWith("player.css"));
          const { screenMap } = await import(new URL("canvas.js", sheet.href));
          const plot = document.querySelector("[data-panel=surface] .gd-plot");
          await Plotly.relayout(plot, { "scene.annotations": [{ x: 3, y: 2, z: 21, text: "o", showarrow: false }] });
          await new Promise((done) => setTimeout(done, 500));
          const [box, mark] = [plot, plot.querySelector(".annotation-text-g")].map((n) => n.getBoundingClientRect());
          const middle = [mark.left + mark.width / 2 - box.left, mark.top + mark.height / 2 - box.top];
          return [screenMap(plot).place(3, 2, 21), middle];
        }"""
    )
    assert place[0] == pytest.approx(place[1], abs=2)


def test_a_click_on_the_contours_moves_the_start(page, server):
    visit(page, server)
    box = page.locator("[data-panel=paths] .nsewdrag").bounding_box()
    ranges = page.eval_on_selector("[data-panel=paths] .gd-plot", "p => [p.layout.xaxis.range, p.layout.yaxis.range]")
    with new_payload(page):
        page.mouse.click(box["x"] + 0.8 * box["width"], box["y"] + 0.1 * box["height"])
    wanted = [low + share * (high - low) for (low, high), share in zip(ranges, (0.8, 0.9), strict=True)]
    start = [float(number) for number in link(page)["start"][0].split(",")]
    assert start == pytest.approx(wanted, abs=0.3)
    paths = [trace for trace in traces(page, "paths") if trace["uid"] and trace["showlegend"]]
    assert [[path["x"][0], path["y"][0]] for path in paths] == [start] * 3


def test_each_remedy_improves_its_verdict(page, server):
    def try_each():
        before = verdicts(page)
        offered = [card.locator(".gd-remedies button").count() for card in page.locator(".gd-card").all()]
        assert all(count or verdict == "converged" for count, verdict in zip(offered, before, strict=True))
        assert sum(offered)
        for run, count in enumerate(offered):
            for which in range(count):
                card = page.locator(".gd-card").nth(run)
                if card.locator("[aria-expanded=false]").count():
                    card.locator(".gd-summary").click()
                with new_payload(page):
                    card.locator(".gd-remedies button").nth(which).click()
                assert Verdict(verdicts(page)[run]).rank > Verdict(before[run]).rank, page.url
                travel(page, -1)
                assert verdicts(page) == before

    visit(page, server, "rate=3")
    try_each()
    for query in ("rate=0.15", "standardize=false&rate=0.02&method=batch", "formula=x^4-3x^2%2Bx&start=2&rate=0.02"):
        follow(page, query)
        try_each()


def test_the_presets_do_what_they_say(page, server):
    visit(page, server)
    frame = "p => [...p.layout.xaxis.range, ...p.layout.yaxis.range]"
    before = page.eval_on_selector("[data-panel=paths] .gd-plot", frame)
    with new_payload(page):
        page.get_by_role("button", name="Explodes").click()
    assert verdicts(page) == ["diverging"] * 3
    expect(page.locator(".gd-card").first).to_contain_text("limit of 2")
    assert page.eval_on_selector("[data-panel=paths] .gd-plot", frame) == pytest.approx(before, rel=0.1)
    assert [trace["symbol"] for trace in traces(page, "paths")].count("arrow") == 3

    page.keyboard.press("Home")
    with new_payload(page):
        page.get_by_role("button", name="Too slow").click()
    expect(page.locator(".gd-transport output")).to_have_text("epoch 50.0")
    assert verdicts(page) == ["slow"] * 3
    with new_payload(page):
        press(page, "Zigzag")
    path = next(trace for trace in traces(page, "paths") if trace["name"] == "Batch" and trace["showlegend"])
    steps = np.diff(path["y"][:12])
    assert (steps[1:] * steps[:-1] < 0).all()
    assert not any(Verdict(verdict).failed for verdict in verdicts(page))
    with new_payload(page):
        page.get_by_role("button", name="Good").click()
    assert set(verdicts(page)) <= {"converged", "noisy"}
    assert "," not in link(page)["rate"][0]

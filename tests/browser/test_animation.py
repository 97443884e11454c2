"""Animations for slides, saved from an offline page and read back by other decoders."""

import numpy as np
from PIL import Image, ImageColor, ImageSequence
from playwright.sync_api import expect

import gdviz
from gdviz.figures.style import THEMES

PANELS, CARDS = np.s_[90:650], np.s_[660:]
VIDEO_FACTS = """video => new Promise((resolve, reject) => {
    video.onerror = () => reject(video.error.message);
    video.onseeked = () => resolve([video.videoWidth, video.videoHeight, video.duration]);
    video.currentTime = 2.9;
})"""


def save(page, path, **choices):
    page.get_by_role("button", name="Animation").click()
    for label, option in ({"Length": {"label": "3 seconds"}} | choices).items():
        page.get_by_role("dialog").get_by_label(label).select_option(**option)
    with page.expect_download(timeout=90_000) as saved:
        page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    path = path / saved.value.suggested_filename
    saved.value.save_as(path)
    return path


def read_gif(path):
    with Image.open(path) as gif:
        assert (gif.size, gif.info["loop"]) == ((1280, 720), 0)
        frames = [(np.asarray(frame.convert("RGB")), frame.info["duration"]) for frame in ImageSequence.Iterator(gif)]
    return zip(*frames, strict=True)


def pixels_in(picture, colour):
    return (np.abs(picture.astype(int) - ImageColor.getrgb(THEMES["light"][colour])).max(axis=-1) < 12).sum()


def test_the_playback_and_the_sweep_are_saved_as_animations(page, tmp_path):
    gdviz.explore("x^2 + 5*y^2", optimizer="plain", steps=40).to_html(tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    page.wait_for_selector("[data-resting]")
    page.get_by_label("More playback controls").click()
    before = page.locator(".gd-player").text_content()

    pictures, durations = read_gif(save(page, tmp_path))
    assert (len(pictures), sum(durations), set(durations[1:-1])) == (35, 3000, {40})
    start, middle, end = (pixels_in(pictures[i][PANELS], "run0") for i in (0, 17, -1))
    assert 0 < start < middle < end
    assert pixels_in(pictures[-1][PANELS], "ground2") > 1000
    assert (pictures[0][CARDS] == pictures[-1][CARDS]).all()

    pictures, durations = read_gif(save(page, tmp_path, Show={"value": "sweep"}, Panels={"value": "paths"}))
    assert sum(durations) == 3000
    assert pixels_in(pictures[0], "diverging") > 100
    assert (pictures[0][PANELS] != pictures[-1][PANELS]).any()
    assert (pictures[0][CARDS] != pictures[-1][CARDS]).any()

    video = save(page, tmp_path, Format={"index": 1})
    assert page.locator(".gd-player").text_content() == before
    (tmp_path / "video.html").write_text(f'<video src="{video.name}"></video>')
    page.goto((tmp_path / "video.html").as_uri())
    assert page.locator("video").evaluate(VIDEO_FACTS) == [1280, 720, 3]

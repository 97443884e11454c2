"""Record the README's moving picture from the real page: `python -m devtools.film`."""

import io

import numpy as np
from PIL import Image

from devtools import chromium, driving
from devtools.server import ROOT, running

FILM = ROOT / "docs" / "dashboard.gif"


def record() -> list[tuple[Image.Image, int]]:
    """Pictures of a playback, a sweep of the dial and the surface, each with the milliseconds to show it for."""
    with running() as server, chromium.launched() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 720})

        def still(milliseconds: int) -> tuple[Image.Image, int]:
            page.wait_for_timeout(60)
            return Image.open(io.BytesIO(page.screenshot())).convert("RGB"), milliseconds

        driving.visit(page, server.url)
        driving.wait_for_sweep(page)
        stills, scrubber = [still(1500)], page.get_by_label("Position in the run")
        for position in [*range(0, 10_000, 300), 10_000]:
            scrubber.fill(str(position))
            scrubber.blur()
            stills.append(still(130))
        page.mouse.move(*driving.dial_point(page, 0.4))
        page.mouse.down()
        for share in np.linspace(0.4, 0.93, 24):
            page.mouse.move(*driving.dial_point(page, share))
            stills.append(still(200))
        with driving.new_payload(page):
            page.mouse.up()
        stills.append(still(2500))
        with driving.new_payload(page):
            page.go_back()
        with driving.new_payload(page):
            driving.press(page, "3D")
        page.mouse.move(640, 0)
        driving.wait_for_sweep(page)
        return [*stills, still(2500)]


if __name__ == "__main__":
    pictures, durations = zip(*record(), strict=True)
    samples = Image.fromarray(np.vstack([pictures[0], *pictures[-2:]]))
    palette = samples.quantize(255, Image.Quantize.FASTOCTREE)
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    first.save(FILM, save_all=True, append_images=rest, duration=durations, loop=0)
    print(f"{FILM.name}: {FILM.stat().st_size / 1e6:.1f} MB")

"""What `streamlit run app.py` serves, and to whom."""

import pytest
from playwright.sync_api import expect

from devtools.server import ROOT
from gdviz.ui.server.deferred import DEFERRED_URL
from gdviz.ui.server.routes import PLAYER_URL, PLOTLY_URL


def test_it_listens_on_loopback_only(server_process):
    assert server_process.listening_addresses() == {"127.0.0.1"}


def test_plotly_is_served_to_be_kept(server_process):
    reply = server_process.get(PLOTLY_URL)
    assert b"plotly.js v" in reply.body[:200]
    assert reply.headers["content-type"].startswith("text/javascript")
    assert "immutable" in reply.headers["cache-control"]


@pytest.mark.parametrize(("pattern", "media_type"), [("*.js", "text/javascript"), ("*.css", "text/css")])
def test_the_player_is_served_to_be_kept(server_process, pattern, media_type):
    files = list((ROOT / "gdviz/player/static").glob(pattern))
    assert files
    for file in files:
        reply = server_process.get(f"{PLAYER_URL}/{file.name}")
        assert reply.body == file.read_bytes()
        assert reply.headers["content-type"].startswith(media_type)
        assert "immutable" in reply.headers["cache-control"]


@pytest.mark.parametrize("path", [f"{PLAYER_URL}/missing.js", "gdviz/plotly-0.0.js"])
def test_what_is_missing_is_not_found_and_not_kept(server_process, path):
    reply = server_process.get(path)
    assert (reply.status, reply.headers["cache-control"]) == (404, "no-store")


def test_a_payload_that_nobody_waits_for_is_empty(server_process):
    reply = server_process.get(f"{DEFERRED_URL}/unknown")
    assert (reply.status, reply.body, reply.headers["cache-control"]) == (200, b"", "no-store")


def test_the_theme_follows_the_system_and_can_be_chosen(page, server):
    page.emulate_media(color_scheme="dark")
    page.goto(server)
    expect(page.get_by_test_id("stApp")).to_have_css("color-scheme", "dark", timeout=30_000)
    page.get_by_test_id("stMainMenu").click()
    page.get_by_role("menuitemradio", name="Light").click()
    expect(page.get_by_test_id("stApp")).to_have_css("color-scheme", "light")

"""What `streamlit run app.py` serves, and to whom."""

import gzip
import re

import pytest
from playwright.sync_api import expect

from devtools.driving import press, settle, upload, wait_for_sweep
from devtools.server import ROOT, STREAMLIT_RUN, running
from gdviz.ui.server.deferred import DEFERRED_URL
from gdviz.ui.server.routes import PLAYER_URL, PLOTLY_URL


def test_it_listens_on_loopback_only(server_process):
    assert server_process.listening_addresses() == {"127.0.0.1"}


@pytest.mark.parametrize("path", ["", "_stcore/health", PLOTLY_URL])
def test_it_answers_to_loopback_names_only(server_process, path):
    assert server_process.get(path, {"Host": "localhost:1"}).status == 200
    reply = server_process.get(path, {"Host": "class.example.org:8501"})
    assert reply.status == 403
    assert b"STREAMLIT_SERVER_ALLOWED_HOSTS=class.example.org\n" in reply.body


def test_remote_visitors_get_the_large_scripts_compressed(server_process):
    page_script = re.search(r'src="\./(static/js/[^"]+)"', server_process.get("").body.decode())[1]
    for path in (PLOTLY_URL, page_script):
        here = server_process.get(path, {"Accept-Encoding": "gzip"})
        there = server_process.get(path, {"Accept-Encoding": "gzip", "X-Forwarded-For": "127.0.0.1"})
        assert "content-encoding" not in here.headers
        assert (there.headers["content-encoding"], there.headers["vary"]) == ("gzip", "Accept-Encoding")
        assert gzip.decompress(there.body) == here.body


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


def test_a_class_is_served_under_a_path_through_a_failing_proxy(page, problems):
    *command, port = STREAMLIT_RUN
    options = "--server.baseUrlPath=gdviz", "--server.allowedHosts=class.example.org"
    with running((*command, *options, port), base="/gdviz") as server:
        assert server.get(PLOTLY_URL, {"Host": "class.example.org"}).status == 200
        replies = [{"status": 504}, {"content_type": "text/html", "body": "<p>Please sign in</p>"}]
        page.route("**/deferred/*", lambda route: route.fulfill(**replies.pop(0)) if replies else route.continue_())
        page.goto(f"{server.url}?epochs=20")
        for words in ("error 504", "a page in its place"):
            expect(page.locator(".gd-failure")).to_contain_text(words)
            with page.expect_response("**/deferred/*") as reply:
                press(page, "Try again")
        wait_for_sweep(page)
        assert reply.value.headers["content-encoding"] == "gzip"
        expect(page.locator(".gd-failure")).to_be_hidden()

        share = page.get_by_text("at most 5 MB. This server gives each visitor that share")
        expect(share).to_be_hidden()
        upload(page, "large.csv", b"1,2\n" * 1_500_000)
        expect(share).to_be_visible()
        settle(page)
        page.get_by_role("tab", name="Export").click()
        expect(page.locator(".st-key-export-link code")).to_contain_text(f"{server.url}/?")

        page.route("**/plotly-*", lambda route: route.fulfill(status=504))
        page.reload()
        expect(page.locator(".st-key-player")).to_contain_text(f"could not load {PLOTLY_URL}")
        page.close()  # or it would complain that the server has gone
        assert "Traceback" not in server.output()
    problems[:] = [problem for problem in problems if "status of 504" not in problem]

"""A running dashboard, and a page that fails its test on any script error or any request that leaves this machine."""

import re

import pytest
from playwright.sync_api import expect

from devtools import chromium
from devtools.driving import PATIENCE
from devtools.server import running

ELSEWHERE = re.compile(r"^(https?|wss?)://(?!(127\.0\.0\.1|localhost)(:\d+)?/)")
expect.set_options(timeout=PATIENCE)  # other tests share the processor


@pytest.fixture(scope="session")
def server_process(tmp_path_factory):
    """`streamlit run app.py`, started from an empty directory."""
    with running(cwd=tmp_path_factory.mktemp("elsewhere")) as process:
        yield process


@pytest.fixture(scope="session")
def server(server_process):
    """The dashboard's URL, without a trailing slash."""
    return server_process.url


@pytest.fixture(autouse=True)
def watch_server_output(request):
    """Fail a test during which the server printed a traceback, since the page shows none."""
    if "server_process" not in request.fixturenames:
        yield
        return
    process = request.getfixturevalue("server_process")
    start = len(process.output())
    yield
    output = process.output()[start:]
    print(output, end="")
    assert "Traceback (most recent call last)" not in output


@pytest.fixture(scope="session")
def browser():
    with chromium.launched() as browser:
        yield browser


@pytest.fixture
def problems():
    """What has gone wrong in `page`. A test that expects an entry asserts on it and removes it."""
    return []


@pytest.fixture
def device():
    """How `page` differs from a laptop's. A test can give its own as a parameter."""
    return {}


@pytest.fixture
def page(browser, problems, device):
    def on_console(message):
        if message.type == "error":
            problems.append(f"console error: {message.text} ({message.location['url']})")

    def on_connection(connection):
        if ELSEWHERE.match(connection.url):
            problems.append(f"request to another machine: {connection.url}")

    with browser.new_context(**{"viewport": {"width": 1366, "height": 768}} | device) as context:
        context.route(ELSEWHERE, lambda route: route.abort())
        context.on("request", on_connection)
        context.on("console", on_console)
        context.on("weberror", lambda event: problems.append(f"page error: {event.error.stack or event.error}"))
        page = context.new_page()
        page.on("websocket", on_connection)
        yield page
    assert problems == []

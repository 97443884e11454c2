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
def laptop(tmp_path_factory):
    """One browser profile for all the tests, so that each need not fetch and compile the scripts again."""
    with chromium.launched_with_cache(tmp_path_factory.mktemp("profile"), {"width": 1366, "height": 768}) as context:
        yield context


@pytest.fixture
def problems():
    """What has gone wrong in `page`. A test that expects an entry asserts on it and removes it."""
    return []


@pytest.fixture
def context(laptop):
    """Where `page` opens. A test of another device gives its own."""
    return laptop


@pytest.fixture
def page(context, problems):
    def on_console(message):
        if message.type == "error":
            problems.append(f"console error: {message.text} ({message.location['url']})")

    def on_connection(connection):  # the browser can reach no other machine, but the page must not even try
        if ELSEWHERE.match(connection.url):
            problems.append(f"request to another machine: {connection.url}")

    def on_error(event):
        problems.append(f"page error: {event.error.stack or event.error}")

    listeners = {"request": on_connection, "console": on_console, "weberror": on_error}
    for event, listener in listeners.items():
        context.on(event, listener)
    context.set_default_timeout(PATIENCE)
    others, page = context.pages, context.new_page()
    page.add_init_script("try { localStorage.clear() } catch {}")  # an earlier test's theme and sidebar
    page.on("websocket", on_connection)
    yield page
    for event, listener in listeners.items():
        context.remove_listener(event, listener)
    for opened in context.pages:
        if opened not in others:
            opened.close()
    context.set_offline(False)
    assert problems == []

"""The names that the server answers to, and who is given the command's file."""

import asyncio

import pytest
import streamlit as st

from gdviz.cli import main
from gdviz.lessons.course import TableFile
from gdviz.ui.server import opened, reach

MARKS = b"hours,grade\n1,50\n2,61\n"
LOCAL = {"host": "localhost:8501", "origin": "http://localhost:8501"}


@pytest.fixture(autouse=True)
def options(monkeypatch):
    options = {"server.address": "127.0.0.1", "server.allowedHosts": []}
    monkeypatch.setattr(st, "get_option", options.__getitem__)
    monkeypatch.setattr(reach, "set_option", options.__setitem__)
    return options


def passes(host, kind):
    passed = []

    async def app(*_):
        passed.append(True)

    async def send(_message):
        pass

    asyncio.run(reach.HostGuard(app)({"type": kind, "headers": [(b"host", host.encode())]}, None, send))
    return bool(passed)


@pytest.mark.parametrize("kind", ["http", "websocket"])
@pytest.mark.parametrize(
    ("address", "named", "accepted", "refused"),
    [
        ("127.0.0.1", [], ["LocalHost.:80", "127.0.0.2", "[::1]:8501"], ["a.test", "127.0.0.1.a.test", "", "a@[::1]"]),
        ("::1", ["Class.test", "*.hub.test"], ["class.test:443", "a.hub.test", "localhost"], ["myclass.test"]),
        ("0.0.0.0", [], ["a.test", "localhost"], []),
        ("0.0.0.0", ["class.test"], ["class.test", "localhost"], ["a.test"]),
    ],
)
def test_the_names_that_are_accepted(options, kind, address, named, accepted, refused):
    options.update({"server.address": address, "server.allowedHosts": named})
    assert [host for host in accepted + refused if passes(host, kind)] == accepted


@pytest.fixture
def marks(tmp_path, monkeypatch):
    monkeypatch.setattr(opened, "_given", [])
    monkeypatch.setattr("gdviz.ui.server.app.serve", lambda *_, **__: None)
    (path := tmp_path / "marks.csv").write_bytes(MARKS)
    return str(path)


def test_the_command_does_not_start_beyond_loopback_with_a_file_that_is_not_shared(marks, monkeypatch, capsys):
    assert main([marks, "--address", "0.0.0.0"]) == 2
    monkeypatch.setenv("STREAMLIT_SERVER_ADDRESS", "0.0.0.0")
    assert main([marks]) == 2
    assert capsys.readouterr().err.count("add --share") == 2
    assert opened.opened_for(LOCAL) is None
    assert main([marks, "--address", "localhost"]) == 0
    assert main([marks, "--share"]) == 0
    assert opened.opened_for({"host": "class.test"}) == TableFile("marks.csv", MARKS)
    assert main([marks + ".gdviz", "--share"]) == 2
    assert "There is no file or folder" in capsys.readouterr().err


def test_the_file_does_not_go_through_a_proxy_on_this_machine(marks, options):
    assert main([marks]) == 0
    assert opened.opened_for(LOCAL) == opened.opened_for({"host": "[::1]:80"}) == TableFile("marks.csv", MARKS)
    for sign in (
        {"host": "127.class.test"},
        {"host": ""},
        {"origin": "https://class.test"},
        {"x-forwarded-for": "::1"},
    ):
        assert opened.opened_for(LOCAL | sign) is None
    options["server.allowedHosts"] = ["class.test"]
    assert opened.opened_for(LOCAL) is None

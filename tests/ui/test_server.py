"""The server's safe defaults."""

import tomllib
from unittest.mock import Mock

import pytest
import streamlit as st
from streamlit import config

from devtools.server import ROOT
from gdviz.ui.server import app as server
from gdviz.ui.server.routes import content_hash


def dotted(table, prefix=""):
    for name, value in table.items():
        if isinstance(value, dict):
            yield from dotted(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def test_the_checkout_and_the_command_have_the_same_defaults():
    config = tomllib.loads((ROOT / ".streamlit/config.toml").read_text(encoding="utf-8"))
    assert dict(dotted(config)) == server.DEFAULTS


@pytest.mark.parametrize(
    ("port", "address", "changes"),
    [(None, None, {}), (None, "", {}), (9000, "::1", {"server.port": 9000, "server.address": "::1"})],
)
def test_the_command_changes_only_what_it_is_told_to(monkeypatch, port, address, changes):
    monkeypatch.setattr(st, "App", app := Mock())
    server.serve(port, address, open_browser=False)
    app.return_value.run.assert_called_once_with(config=server.DEFAULTS | changes)


@pytest.mark.parametrize("option", server.DEFAULTS)
def test_a_variable_wins_over_our_default_and_an_option_over_both(monkeypatch, option):
    monkeypatch.setattr(st, "App", app := Mock())
    monkeypatch.setenv(config.get_config_options()[option].env_var, "1")
    server.serve(open_browser=False)
    assert server.DEFAULTS.keys() - app.return_value.run.call_args.kwargs["config"].keys() == {option}
    server.serve(address="::1", open_browser=False)
    assert app.return_value.run.call_args.kwargs["config"]["server.address"] == "::1"


def test_the_players_url_changes_with_any_name_or_content():
    versions = [{"a.js": b"1"}, {"a.js": b"2"}, {"b.js": b"1"}, {"a.js": b"1", "b.js": b""}]
    assert len({content_hash(files) for files in versions}) == len(versions)

"""Any settings survive the trip to a link and back."""

from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gdviz.exports.links import is_local, link
from gdviz.settings import CompareSettings, ExploreSettings, View
from gdviz.settings.kinds import Choice, Flag, Kind, Layers, Lines, Numbers, Rate, Real, Several, Suggested, Whole

ADDRESS = "http://localhost:8501/"


def values(kind):
    match kind:
        case Flag():
            return st.booleans()
        case Whole(low, high):
            return st.integers(low, high)
        case Real(low, high):
            return st.floats(low, high)
        case Choice(options):
            return st.sampled_from(options)
        case Several(item, at_least):
            return st.lists(values(item), min_size=at_least, max_size=3)
        case Numbers(words):
            return st.one_of(st.lists(st.floats(-1e40, 1e40), min_size=1, max_size=4), *map(st.just, words))
        case Layers():
            return st.lists(st.integers(1, 32), max_size=4)
        case Lines():
            return st.sampled_from([5, "7", "54-56"])
        case Rate():
            return st.lists(st.floats(1e-200, 1e200) | st.sampled_from(["auto", "best"]), min_size=1, max_size=3)
    assert type(kind) in (Kind, Suggested)
    return st.text(max_size=8) | st.text("&=+%#?;, .\n\"'", max_size=6)


def drawn(schema):
    optional = {name: values(spec.kind) for name, spec in schema.specs().items()}
    return st.fixed_dictionaries({}, optional=optional).map(lambda chosen: schema(**chosen))


def query_of(url):
    return parse_qs(urlsplit(url).query, keep_blank_values=True)


@settings(max_examples=200)
@given(drawn(CompareSettings) | drawn(ExploreSettings), drawn(View))
def test_settings_go_to_a_link_and_back(chosen, view):
    url = link(ADDRESS, chosen.to_query() | view.to_query())
    assert url.isascii() and url.split() == [url]
    assert type(chosen)().with_query(query_of(url)) == (chosen, [])
    assert View().with_query(query_of(url)) == (view, [])


@pytest.mark.parametrize("schema", [CompareSettings, ExploreSettings])
def test_no_two_things_in_a_link_share_a_name(schema):
    names = [*schema.specs(), *View.specs(), "page", "sample", "show", "lesson", "embed", "embed_options"]
    assert len(set(names)) == len(names)


@pytest.mark.parametrize(
    ("show", "ending"), [(None, ""), ([], "&show=none"), (["rate", "epochs"], "&show=rate,epochs")]
)
def test_a_link_names_the_controls_to_leave(show, ending):
    query = {"sample": ["study"], "show": ["seed"]}
    assert link("http://localhost:8501?old=1#top", query, show) == f"{ADDRESS}?sample=study{ending}"


def test_a_link_does_not_end_in_punctuation():
    assert link(ADDRESS, {"y": ["no."]}) == f"{ADDRESS}?y=no%2E"


def test_only_loopback_addresses_are_local():
    hosts = ["localhost", "127.0.0.1", "[::1]", "192.0.2.7", "room-12.example"]
    assert [is_local(f"http://{host}:8501/") for host in hosts] == [True, True, True, False, False]

"""Work that waits for its tab stays within bounds."""

import pytest

from gdviz.ui.server import store
from gdviz.ui.server.store import Store


class Visitor:
    pass


def kept(tokens, held):
    held.tidy()
    return [token for token in tokens if held.get(token)]


def test_the_largest_goes_first_and_a_shared_file_counts_once():
    held, present, most = Store(), Visitor(), store.WAITING_BYTES
    held.save("present", "work", {"a": 2 * most}, True, present)
    held.save("small", "work", {"b": most // 2}, True, Visitor())
    held.save("twin", "work", {"b": most // 2}, True, Visitor())
    held.save("large", "work", {"c": most // 2 + 1}, True, Visitor())
    held.save("last", "work", {"d": 5}, True, Visitor())
    assert kept(["present", "small", "twin", "large", "last"], held) == ["present", "small", "twin", "last"]


def test_a_flood_of_visits_does_not_push_out_a_table():
    held, visits = Store(), [str(number) for number in range(store.MOST_WAITING + 50)]
    held.save("analyst", "work", {"file": 10}, True, Visitor())
    for token in visits:
        held.save(token, "work", {}, False, Visitor())
    assert kept(["analyst", *visits], held) == ["analyst", *visits[51:]]


@pytest.mark.parametrize(("seconds", "left"), [(600, ["asleep", "reloaded", "closed"]), (0, ["asleep", "reloaded"])])
def test_only_a_closed_tabs_work_expires(seconds, left, monkeypatch):
    monkeypatch.setattr(store, "CLOSED_SECONDS", seconds)
    held, tokens = Store(), ["asleep", "reloaded", "closed"]
    for token in tokens:
        held.save(token, "work", {}, True, Visitor())
    held.note_closed("reloaded")
    held.note_closed("closed")
    held.save("reloaded", "work", {}, True, Visitor())
    assert kept(tokens, held) == left

"""What belongs to which table, and what becomes of kept runs and typed settings."""

from urllib.parse import parse_qs

import pytest

from gdviz.ui.state.session import Session
from gdviz.ui.state.states import TableState

TABLE = b"x,y\n1,2\n2,5\n3,5\n4,9\n5,11\n6,11\n"


def show(state):
    assert state.accept(*state.compute())
    return state.shown


def give(state, name, data=TABLE):
    state.offer(name, data)
    state.take_offer(state.offered, state.offered.table())
    return state.source


@pytest.fixture
def state():
    state = TableState("compare")
    show(state)
    return state


def test_overrides_and_the_held_out_share_stay_with_their_table(state):
    first = give(state, "a.csv")
    state.change(header_row=1, missing=["9"], holdout=0.25, epochs=7)
    own = show(state).race.settings
    give(state, "a.csv")
    assert show(state).race.settings.chosen() == {"rate": "bold", "x": ("x",), "y": "y", "epochs": 7}
    assert list(state.shelf.titles().values())[:2] == ["a.csv (2)", "a.csv"]
    state.choose_table(first.key)
    assert show(state).race.settings == own


@pytest.mark.parametrize(
    ("link", "key", "applies"),
    [("x=x&y=y&epochs=3", None, True), ("x=x&y=y&missing=9", None, False), ("x=x&y=y", "a removed table", False)],
)
def test_a_link_for_another_table_asks_for_that_table(state, link, key, applies):
    source = give(state, "a.csv")
    show(state)
    state.open_link(parse_qs(f"sample=own&{link}"), key)
    assert state.source is (source if applies else None)


def test_bad_tables_never_push_out_a_good_one_and_a_good_one_leaves_with_a_word(state):
    give(state, "good.csv")
    show(state)
    for name in "abcd":
        give(state, name)
    assert ([source.name for source in state.shelf.own], state.notices) == (["d", "c", "good.csv"], [])
    for name in "ef":
        show(state)
        give(state, name)
    assert "“good.csv” has left the list" in state.notices[0].text


def test_removing_a_table_erases_it_in_every_copy(state):
    source = give(state, "marks.csv")
    show(state)
    state.keep(True)
    twin = state.copy()
    state.remove_table()
    twin.drop_erased()
    for own in state, twin:
        assert (own.files(), own.shelf.own, own.kept.runs, own.shown, own.source.name) == ([], [], (), None, "study")
    assert (source.data, [notice.text for notice in twin.notices]) == (b"", ["“marks.csv” was removed in another tab."])


def test_kept_runs_that_cannot_be_drawn_are_announced_and_come_back(state):
    kept = [run.history.weights.tolist() for run in state.shown.race.runs]
    state.keep(True)
    state.preset = "Zigzag"
    assert list(show(state).figures.kept) == []
    assert state.notices[-1].text.startswith("1 kept run cannot be drawn after this change to Standardize.")
    state = state.copy()
    state.change(standardize=True)
    (back,) = show(state).figures.kept
    assert [run.history.weights.tolist() for run in back.race.runs] == kept


@pytest.mark.parametrize(
    ("methods", "typed", "rate"),
    [
        (3, "1,5", 1.5),
        (3, "0,05", 0.05),
        (2, "0,5", 0.5),
        (2, "1,5", (1, 5)),
        (3, "1,2,3", (1, 2, 3)),
        (2, ["0,5", "auto"], (0.5, "auto")),
        (3, "1,500", None),
        (3, "0.1,0.2", None),
    ],
)
def test_a_typed_rate_is_understood_or_leaves_the_picture(state, methods, typed, rate):
    state.change(method=["batch", "minibatch", "sgd"][:methods], rate=0.25)
    show(state)
    state.change(rate=typed)
    assert show(state).race.settings.rate == (rate or 0.25)
    assert ["left as it was" in notice.text for notice in state.notices] == ([] if rate else [True])


def test_settings_on_a_page_that_is_not_open_are_more_than_the_link_holds():
    session = Session(parse_qs("epochs=7"))
    assert not session.exceeds_link
    session.page = "functions"
    assert session.exceeds_link
    assert session.copy().compare.settings.epochs == 7


def test_back_undoes_a_filter_that_the_address_does_not_spell_out():
    session, history = Session({}), []
    source = give(session.compare, "a.csv")
    for where in ((), ("y != 11",), ("y != 11", "x > 1")):
        session.compare.change(x="x", y="y", where=where)
        history.append((where, session.address()))
    assert "11" not in str([address for _, address in history])
    for where, address in reversed(history):
        session.open_link(address, source.key)
        assert (session.compare.settings.where, session.address()) == (where, address)


def test_epochs_that_one_table_was_given_do_not_follow_to_the_next(state):
    give(state, "a.csv", b"a,b,y\n1,1,2\n2,3,9\n3,3,4\n4,5,12\n5,5,7\n6,6,8\n")
    state.change(x=["a", "b"], y="y")
    assert show(state).race.settings.epochs > 50
    give(state, "b.csv")
    assert show(state).race.settings.epochs == 50

"""Numbers and lists as people read them."""

import pytest

from gdviz.text import apart, at_most, printable


@pytest.mark.parametrize(
    ("one", "other", "written"),
    [(1.0, 2.0, ("1", "2")), (1.23412, 1.23449, ("1.2341", "1.2345")), (0.1 + 0.2, 0.3, ("0.3", "0.3"))],
)
def test_two_numbers_get_the_digits_that_tell_them_apart_unless_only_rounding_does(one, other, written):
    assert apart(one, other) == written


def test_a_long_list_counts_what_it_leaves_out():
    assert at_most(3, list("abc")) == ["a", "b", "c"]
    assert at_most(3, list("abcd")) == ["a", "b", "2 more"]


def test_control_characters_become_spaces():
    assert printable("a\x1b[2J\né") == "a [2J é"

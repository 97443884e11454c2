"""What a setting accepts, and what is said when it does not."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdviz import InputError
from gdviz.settings import CompareSettings, ExploreSettings, View

SPECS = [spec for schema in (CompareSettings, ExploreSettings, View) for spec in schema.specs().values()]


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("epochs", "1e3", 1000),
        ("epochs", np.int64(7), 7),
        ("epochs", None, 50),
        ("rate", " AUTO ", "auto"),
        ("rate", "0.1, best", (0.1, "best")),
        ("rate", [0.1], 0.1),
        ("start", "(−1, 2.5)", (-1.0, 2.5)),
        ("start", np.array([1, 2]), (1.0, 2.0)),
        ("start", "Random", "random"),
        ("method", ["SGD", "mini-batch", "sgd"], ("sgd", "minibatch")),
        ("cost", "half_mse", "half-mse"),
        ("shuffle", "off", False),
        ("x", "a,b", ("a,b",)),
        ("missing", -999, ("-999",)),
        ("keep_rows", [5, "54 - 56", "7-7"], ("5", "54-56", "7")),
        ("keep_rows", ["5,7", "9, 120-121"], ("5", "7", "9", "120-121")),
    ],
)
def test_values_are_read_as_people_write_them(name, given, expected):
    assert getattr(CompareSettings().changed(**{name: given}), name) == expected


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("epochs", 2.5, "epochs must be a whole number from 1 to 5,000,000,000, not “2.5”."),
        ("epochs", True, "not “True”"),
        ("rate", 0, "a number above 0"),
        ("rate", "nan", "a number above 0"),
        ("method", "newton", "batch, minibatch or sgd"),
        ("method", [], "one or more of"),
        ("start", [], "numbers of size at most 1e40"),
        ("holdout", 1, "from 0 to 0.9"),
        ("keep_rows", True, "a line such as 5"),
        ("keep_rows", "1,234", "a line such as 5"),
        ("keep_rows", "9-5", "a range such as 54-56"),
        ("shuffle", "maybe", "true or false"),
        ("x", b"hours", "text, or a list of texts"),
        pytest.param("seed", 10**5000, "a whole number", id="too-long-to-print"),
    ],
)
def test_a_bad_value_is_refused_with_what_is_wanted(name, given, message):
    with pytest.raises(InputError) as caught:
        CompareSettings().changed(**{name: given})
    assert message in str(caught.value)
    assert caught.value.setting == name


def test_a_misspelt_setting_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean batch_size"):
        CompareSettings().changed(batchsize=3)


ATOMS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.binary(max_size=3)


@given(st.recursive(ATOMS, lambda inner: st.lists(inner, max_size=3), max_leaves=4))
def test_any_value_is_either_refused_or_reads_back_as_itself(value):
    for spec in SPECS:
        try:
            parsed = spec.parse(value)
        except InputError:
            continue
        assert spec.parse(parsed) == parsed


def test_a_bad_value_in_a_link_costs_only_that_setting():
    settings, notices = CompareSettings().with_query({"epochs": ["many"], "seed": ["1", "2"], "colour": ["red"]})
    assert settings == CompareSettings(seed=2)
    assert [notice.text.split(" must")[0] for notice in notices] == ["In the link, epochs"]

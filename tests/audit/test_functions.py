"""A small corpus of the audit. `python -m tests.audit` runs any number of problems."""

import inspect
from dataclasses import replace

import pytest

import gdviz
from gdviz.problems.facts import Arrival, Fact
from gdviz.problems.function import facts
from tests.audit.function_corpus import Function
from tests.audit.function_replay import Replay
from tests.audit.functions import CHECKS, audit
from tests.audit.tally import Tally


@pytest.mark.parametrize("first", range(0, 60, 20))
def test_nothing_untrue_is_said_about_a_function(first):
    tally = Tally()
    for seed in range(first, first + 20):
        audit(seed, tally)
    assert tally.untrue == []
    assert tally.checked.total() > 80


def test_every_kind_of_fact_has_a_check():
    kinds = {kind for _, kind in inspect.getmembers(facts, inspect.isclass) if issubclass(kind, Fact)}
    assert kinds - CHECKS.keys() == {Fact}


@pytest.mark.parametrize(
    ("rate", "kind", "field"), [(0.1, Arrival, "update"), (1, facts.Swinging, "widest"), (1.1, facts.Widening, "since")]
)
def test_the_audit_catches_a_wrong_number(rate, kind, field):
    function = Function("x^2 + 5", lambda x: x**2 + 5, lambda x: [2 * x])
    result = gdviz.explore(function.text, start=6, rate=rate)
    fact, replay = result.runs[0].fact(kind), Replay(function, result)
    assert CHECKS[kind](fact, replay)
    assert not CHECKS[kind](replace(fact, **{field: getattr(fact, field) + 1}), replay)

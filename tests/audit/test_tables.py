"""A small corpus of the audit. `python -m tests.audit` runs any number of problems."""

from dataclasses import replace

import pytest

import gdviz
from gdviz.problems.facts import Arrival, Fact, Forecast
from gdviz.problems.table import facts
from tests.audit.table_corpus import problem
from tests.audit.table_replay import Replay
from tests.audit.tables import CHECKS, audit
from tests.audit.tally import Tally


@pytest.mark.parametrize("first", range(0, 40, 10))
def test_nothing_untrue_is_said_about_a_table(first):
    tally = Tally()
    for seed in range(first, first + 10):
        audit(seed, tally)
    assert tally.untrue == []
    assert tally.checked.total() > 80


def test_every_kind_of_fact_has_a_check():
    kinds = {kind for kind in Fact.__subclasses__() if kind.__module__ == facts.__name__}
    assert kinds - CHECKS.keys() == set()


@pytest.mark.parametrize(("rate", "kind", "field"), [(0.5, Arrival, "update"), (0.01, Forecast, "more")])
@pytest.mark.parametrize("times", [0.5, 2])
def test_the_audit_catches_a_wrong_number(rate, kind, field, times):
    frame, _, _ = problem(1)
    result = gdviz.compare(frame, x=frame.columns[0], y="y", cost="half-mse", method="batch", rate=rate)
    fact, replay = result.runs[0].fact(kind), Replay(frame, result, 0)
    assert CHECKS[kind](fact, replay)
    assert not CHECKS[kind](replace(fact, **{field: int(times * getattr(fact, field))}), replay)


def test_a_run_that_reads_slow_again_after_it_has_arrived_gets_no_forecast():
    frame, settings, _ = problem(20020)
    result = gdviz.compare(frame, **settings | {"method": "minibatch", "rate": 0.00069})
    later = [result.changed(epochs=50 + more).runs[0].verdict for more in (0, 1400, 1820, 1900)]
    assert later == ["slow", "noisy", "slow", "noisy"]
    assert result.runs[0].epochs_to_go is None and "more epochs" not in result.runs[0].message

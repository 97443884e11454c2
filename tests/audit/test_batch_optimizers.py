"""The audits again, with Newton's method and backtracking in place of each problem's own optimizer."""

import pytest

from tests.audit import functions, tables
from tests.audit.tally import Tally


@pytest.mark.parametrize("optimizer", ["newton", "backtracking"])
def test_nothing_untrue_is_said(optimizer):
    tally = Tally()
    for seed in range(1, 7):
        functions.audit(seed, tally, optimizer=optimizer, steps=20)
        tables.audit(seed, tally, optimizer=optimizer, method="batch", epochs=15)
    assert tally.untrue == []
    assert tally.checked.total() > 30

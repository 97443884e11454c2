"""A dial is offered only where its whole sweep is affordable, and not just one pass of it."""

import pytest

import gdviz
from gdviz.experiment import dial
from gdviz.exports.offline import has_dial
from gdviz.tables.samples import sample_path


@pytest.mark.parametrize(("row_visits", "offered"), [(5_000_000, True), (50_000_000, False)])
def test_the_passes_for_the_limits_count_too(row_visits, offered):
    race = gdviz.compare(sample_path("study"), epochs=row_visits // 60, rate=0.001).experiment
    assert all(method.sweepable for method in race.methods)
    assert (dial.has_sweep(race), has_dial(race)) == (offered, offered)

from pathlib import Path

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

import gdviz
from gdviz.engine import descent, stand_in
from gdviz.engine.costs import COSTS
from gdviz.engine.models import Linear
from gdviz.engine.plan import Objective, Plan


@pytest.fixture
def first_launch(monkeypatch):
    """From the call on, any use of the compiled loop fails."""

    def begin():
        monkeypatch.setattr(descent, "_pass", None)
        stand_in.on_duty.set()

    yield begin
    stand_in.on_duty.clear()


@pytest.mark.parametrize("batch_size", [1, 9, 40])
@pytest.mark.parametrize("cost", [name for name, cost in COSTS.items() if cost.squared])
@pytest.mark.parametrize(
    ("inputs", "schedule"), [(1, "constant"), (7, "constant"), (1, "exponential"), (2, "step"), (3, "inverse-time")]
)
def test_it_gives_the_compiled_loop_s_bits(first_launch, inputs, schedule, cost, batch_size):
    rng = np.random.default_rng(0)
    objective = Objective(Linear(inputs), rng.normal(size=(40, inputs + 1)), COSTS[cost])
    plan = Plan(tuple(rng.normal(size=inputs + 1)), 40, batch_size, 12, seed=3, schedule=schedule)
    job = objective, plan, [0.001, 0.7, 1e30, 1e300], np.arange(0, plan.updates, 2)
    expected = list(descent.iterates(*job))
    first_launch()
    np.testing.assert_array_equal(list(descent.iterates(*job)), expected)


def test_the_first_picture_needs_nothing_compiled(first_launch):
    first_launch()
    page = AppTest.from_file(str(Path(gdviz.__file__).parent / "ui" / "page.py"), default_timeout=60).run()
    assert not page.exception
    assert page.sidebar.number_input

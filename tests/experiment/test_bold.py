"""`bold` shows three different journeys on any table, and all of them end usable."""

import numpy as np
import pandas as pd
import pytest

import gdviz
from gdviz.ui.state.states import TableState


def table(rows, inputs, shared=0.5):
    rng = np.random.default_rng(rows + inputs)
    x = rng.normal(size=(rows, inputs)) + shared * rng.normal(size=(rows, 1))
    signal = x @ rng.normal(size=inputs)
    return pd.DataFrame(x).add_prefix("x").assign(y=60 + 10 * signal / signal.std() + rng.normal(0, 5, rows))


def turning(run, journey):
    """How far the path strays from side to side on its way in, as the total of its changes of direction."""
    path = run.history.weights[:257]
    steps = np.diff(path[np.linalg.norm(path - journey, axis=1) > 0.1 * np.linalg.norm(journey)], axis=0)
    headings = steps / np.linalg.norm(steps, axis=1, keepdims=True)
    return np.linalg.norm(np.diff(headings, axis=0), axis=1).sum()


@pytest.mark.parametrize(("rows", "inputs"), [(20, 1), (500, 1), (500, 20), (5000, 5), (100_000, 1)])
def test_an_upload_opens_on_three_different_journeys(rows, inputs):
    frame, state = table(rows, inputs), TableState("compare")
    state.offer("upload.csv", frame.to_csv(index=False).encode())
    state.take_offer(state.offered, state.offered.table())
    result = gdviz.compare(frame, **state.settings.chosen() | {"x": list(frame.columns[:-1]), "y": "y"})
    assert [run.verdict for run in result.runs] == ["converged", "noisy", "noisy"]
    batch, minibatch, sgd = (turning(run, result.optimum.weights) for run in result.runs)
    assert 2 * batch < minibatch < sgd / 2
    assert result.runs[2].rate > 3 * result.changed(rate="auto").runs[2].rate


def test_inputs_that_move_together_get_the_epochs_that_batch_needs_until_the_visitor_says_otherwise():
    frame, state = table(500, 20, shared=2), TableState("compare")
    state.offer("upload.csv", frame.to_csv(index=False).encode())
    state.take_offer(state.offered, state.offered.table())

    def shown(**changes):
        state.change(**changes)
        assert state.accept(*state.compute())
        return state.settings.epochs, [run.verdict for run in state.shown.race.runs]

    assert shown(y="y") == (50, ["converged", "noisy", "noisy"])
    assert shown(x=tuple(frame.columns[:-1])) == (200, ["converged", "noisy", "noisy"])
    assert state.notices[-1].text == "It now runs 200 epochs: after 50, Batch is still on its way."
    assert shown(epochs=50) == (50, ["slow", "noisy", "noisy"])

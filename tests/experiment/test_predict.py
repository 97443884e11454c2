import numpy as np
import pandas as pd
import pytest

import gdviz
from gdviz.experiment.predict import outside, predict, predict_classes, written


@pytest.fixture(scope="module")
def shop():
    """sales = 10 + 2 × price + 0.5 × days + 7 in the north, exactly."""
    random = np.random.default_rng(0)
    price, days = np.r_[1.0, 9.0, random.uniform(1, 9, 38)], np.r_[0, 99, random.integers(0, 100, 38)]
    north = np.arange(40) % 2
    frame = pd.DataFrame({"price": price, "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")})
    frame = frame.assign(area=np.where(north, "north", "east"), sales=10 + 2 * price + 0.5 * days + 7 * north)
    return gdviz.compare(frame, x=["price", "day", "area"], y="sales").experiment


@pytest.fixture(scope="module")
def exam():
    random = np.random.default_rng(1)
    hours = random.uniform(0, 10, 80)
    return pd.DataFrame({"hours": hours, "passed": np.where(hours + random.normal(0, 2, 80) > 5, "yes", "no")})


def test_typed_numbers_dates_and_categories_are_encoded_like_the_data(shop):
    new = pd.DataFrame({"AREA": ["North", "east"], "price": ["3", "4.5"], "day": ["2024-01-11", "1 Feb 2024"]}, [7, 3])
    found = predict(shop, new)
    assert list(found.columns) == ["Batch", "Mini-batch", "SGD", "Exact"]
    assert list(found.index) == [7, 3]
    assert found["Exact"].tolist() == pytest.approx([28.0, 34.5])
    for run in shop.runs:
        expected = run.answer.intercept + np.array([[3, 10, 1], [4.5, 31, 0]]) @ list(run.answer.coefficients.values())
        assert found[run.label].tolist() == pytest.approx(expected)


def test_a_missing_value_gives_nan_and_no_rows_give_none(shop):
    new = pd.DataFrame({"price": [np.nan, 3, 3], "day": ["2024-01-11"] * 3, "area": ["east", None, "east"]})
    assert predict(shop, new).isna().all(axis=1).tolist() == [True, True, False]
    assert predict(shop, new.head(0)).shape == (0, 4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"price": "cheap"}, "must be a number"),
        ({"area": "west"}, "must be one of"),
        ({"day": "soon"}, "must be a date"),
    ],
)
def test_a_value_that_cannot_be_read_is_refused(shop, change, message):
    with pytest.raises(gdviz.InputError, match=message):
        predict(shop, pd.DataFrame([{"price": "3", "day": "2024-01-11", "area": "east"} | change]))


def test_new_rows_must_be_a_frame_with_every_input(shop):
    with pytest.raises(gdviz.InputError, match="no column"):
        predict(shop, pd.DataFrame({"price": [3]}))
    with pytest.raises(gdviz.InputError, match="DataFrame, not list"):
        predict(shop, [3])


def test_only_values_beyond_the_data_are_called_outside(shop):
    inside = pd.DataFrame({"price": [1, 9], "day": ["2024-01-01", "2024-04-09"], "area": "east"})
    beyond = pd.DataFrame({"price": [9.5], "day": ["2023-12-31"], "area": ["east"]})
    assert outside(shop, shop.dataset.read(inside)) == []
    price, day = outside(shop, shop.dataset.read(beyond))
    assert price.endswith("= 9.5 lies outside the data, which run from 1 to 9.")
    assert day.endswith("= 2023-12-31 lies outside the data, which run from 2024-01-01 to 2024-04-09.")


def test_a_curve_matches_polyfit():
    x = np.linspace(-2, 3, 30)
    y = x**3 - x + np.random.default_rng(2).normal(0, 0.3, 30)
    race = gdviz.compare(pd.DataFrame({"x": x, "y": y}), degree=3).experiment
    expected = np.polyval(np.polyfit(x, y, 3), [0.5, 10])
    assert predict(race, pd.DataFrame({"x": [0.5, 10]}))["Exact"].tolist() == pytest.approx(expected)


def test_logistic_gives_probabilities_and_classes(exam):
    race, new = gdviz.compare(exam, y="passed").experiment, pd.DataFrame({"hours": [1, 9, 1e9, np.nan]})
    z = race.optimum.intercept + race.optimum.coefficients["hours"] * np.array([1, 9])
    assert predict(race, new)["Exact"].tolist() == pytest.approx([*(1 / (1 + np.exp(-z))), 1, np.nan], nan_ok=True)
    assert predict_classes(race, new)["Exact"].fillna("?").tolist() == ["no", "yes", "yes", "?"]


def test_hinge_gives_scores(exam):
    race = gdviz.compare(exam, y="passed", cost="hinge").experiment
    score = race.optimum.intercept + 20 * race.optimum.coefficients["hours"]
    assert score > 1
    assert predict(race, pd.DataFrame({"hours": [20]}))["Exact"].item() == pytest.approx(score)


def test_a_regression_has_no_classes(shop):
    with pytest.raises(gdviz.InputError, match="predicts a number"):
        predict_classes(shop, pd.DataFrame())


def test_a_network_answers_in_the_targets_units_and_has_no_exact_column():
    frame = pd.DataFrame({"x": np.linspace(0, 4, 40)}).assign(y=lambda frame: 500 + 30 * np.sin(frame.x))
    race = gdviz.compare(frame, hidden=8, activation="relu", method="batch").experiment
    found = predict(race, frame)
    assert list(found.columns) == ["Batch"]
    assert ((found["Batch"] - frame.y) ** 2).mean() == pytest.approx(race.runs[0].answer.metrics["mse"])
    assert predict(race, pd.DataFrame({"x": [np.nan]})).isna().all(axis=None)


def test_a_written_value_reads_back_under_a_decimal_comma():
    race = gdviz.compare(b"x;y\n1,5;3\n2,5;5\n4,25;8,5\n").experiment
    text = written(race.dataset.describe("x"), 2.125)
    assert text == "2,125"
    assert predict(race, pd.DataFrame({"x": [text]}))["Exact"].item() == pytest.approx(4.25)

"""Goals, against closed forms and NumPy."""

import math

import numpy as np
import pandas as pd
import pytest

import gdviz
from gdviz.errors import InputError
from gdviz.experiment.exercise import EXAMPLES, Exercise
from gdviz.experiment.explore import Exploration
from gdviz.exports.offline import figures_for, offline_payload
from gdviz.settings import ExploreSettings, View
from gdviz.tables.samples import sample_path


def standing(goal, race, index=0):
    return Exercise.read("", goal).goal.standing(race.experiment.runs[index])


@pytest.mark.parametrize("rate", ["1/6", " 1 / 6 ", "0.5/3", 0.1667, "0.167"])
def test_the_rate_that_lands_in_one_step(rate):
    race = gdviz.explore("3x^2", start=4, rate=rate)
    found = standing("arrive within 1", race)
    assert (found.met, found.nearness, found.text) == (True, 1, "It arrives in 1 step.")
    assert "overshoot" not in race.runs[0].message


def test_a_fraction_is_written_as_it_was_typed():
    assert ExploreSettings(rate="1/6,1/4,0.1667").to_query() == {"rate": ["1/6,0.25,0.1667"]}
    assert ExploreSettings(rate="1/6").rate == 1 / 6


@pytest.mark.parametrize("rate", ["1/0", "1/2/3", "/6", "1/", "-1/6", "1/inf", "a/b"])
def test_a_bad_fraction_is_refused(rate):
    with pytest.raises(InputError, match="rate must be"):
        ExploreSettings(rate=rate)


@pytest.mark.parametrize("rate", [0.1, 0.2, 0.4, 0.7, 0.9])
def test_arrival_is_where_the_closed_form_has_it(rate):
    steps = math.ceil(math.log(0.005 / 36) / math.log((1 - 2 * rate) ** 2))
    race = gdviz.explore("x^2 + 5", start=6, rate=rate)
    assert standing(f"arrive within {steps} steps", race).met
    missed = standing(f"arrive within {steps - 1}", race)
    assert (missed.met, missed.text) == (False, f"It arrives in {steps} steps.")
    assert 0.5 < missed.nearness < 1


def test_reaching_one_minimum_and_not_another():
    deep, _, shallow = np.sort(np.roots([4, 0, -6, 1]))
    left, right = (gdviz.explore("x^4 - 3x^2 + x", start=start, rate=0.02) for start in (-2, 2))
    assert standing(f"reach {deep} within 0.001", left).met
    assert standing(f"reach {deep} within 0.001", right).text == f"It ends {shallow - deep:.3g} away."
    assert not standing("arrive within 100", right).met


def test_goals_on_a_table_are_in_its_own_units():
    table = pd.read_csv(sample_path("study"))
    slope, intercept = np.polyfit(table.hours, table.grade, 1)
    lowest = np.mean((intercept + slope * table.hours - table.grade) ** 2) / 2
    race = gdviz.compare(table, x="hours", y="grade", method="batch", rate=1)
    assert standing(f"reach ({intercept}, {slope}) within 1e-6", race).met
    assert standing(f"cost below {lowest + 1e-6}", race).met
    assert not standing(f"cost below {lowest - 1e-6}", race).met
    held = gdviz.compare(table, x="hours", y="grade", method="batch", rate=1, holdout=0.3)
    cost = held.runs[0].answer.test_metrics["mse"] / 2
    assert [standing(f"held-out cost below {cost * by}", held).met for by in (0.999, 1.001)] == [False, True]


def test_accuracy_counts_rows():
    race = gdviz.compare(sample_path("moons"), x=["x1", "x2"], y="moon", method="batch", rate=1, epochs=300)
    assert standing("accuracy at least 0.865", race).met
    assert standing("accuracy at least 0.87", race).text == "It gets 173 of 200 right."
    assert not standing("accuracy at least 0.87", race).met


@pytest.mark.parametrize(
    ("goal", "rate", "text"),
    [
        ("held-out cost below 9", 0.1, "No rows are held out."),
        ("accuracy at least 0.5", 0.1, "Accuracy needs a target with classes."),
        ("reach 0,0 within 1", 0.1, "The goal's point needs 1 number here."),
        ("cost below 1e99", 1.01, "It diverges."),
        ("arrive within 500", 1e-4, "It has not arrived after 100 steps."),
    ],
)
def test_a_goal_that_cannot_be_met_says_why(goal, rate, text):
    found = standing(goal, gdviz.explore("x^2", start=1, rate=rate))
    assert (found.met, found.nearness, found.text) == (False, 0, text)


def test_rivals_are_not_judged():
    race = gdviz.explore("x^2 + y^2", start=[1, 1], guess=True, sequential=True)
    assert [standing("cost below 1", race, index) is None for index in range(3)] == [True, False, True]


@pytest.mark.parametrize("goal", ["", "win", "arrive within 0", "arrive within x", "reach within 1", "cost below nan"])
def test_a_bad_goal_is_answered_with_the_good_ones(goal):
    with pytest.raises(InputError, match="needs a goal such as “arrive within 10”"):
        Exercise.read("Do it.", goal)
    assert all(Exercise.read("", example) for example in EXAMPLES)


def test_the_payload_judges_every_rate_of_the_dial_and_offers_no_preset():
    race = Exploration(ExploreSettings(formula="3x^2", start=4, rate=0.001))
    payload = offline_payload(race, figures_for(race, View()), True, 0, Exercise.read("Land.", "arrive within 1"))
    sweep = payload["sweep"]
    assert payload["exercise"] == {"task": "Land.", "goal": "Goal: arrive within 1 step."}
    assert not payload["runs"][0]["standing"]["met"]
    assert [rate for rate, run in zip(sweep["rates"], sweep["runs"][0], strict=True) if run["standing"]["met"]] == [
        0.167
    ]
    assert not sweep["presets"]

"""The sample tables are what data/README.md says they are."""

import runpy

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from gdviz.errors import InputError
from gdviz.tables.samples import sample_path

FOLDER = sample_path("study").parent
REAL = ("penguins", "gpa")


def test_the_script_reproduces_every_simulated_table(tmp_path):
    runpy.run_path(str(FOLDER / "make_samples.py"))["write_all"](tmp_path)
    made = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert made == {path.name: path.read_text() for path in FOLDER.glob("*.csv") if path.stem not in REAL}


def test_the_readme_names_every_table():
    readme = (FOLDER / "README.md").read_text(encoding="utf-8")
    assert [path.name for path in FOLDER.glob("*.csv") if f"`{path.name}`" not in readme] == []


def test_an_hour_of_study_goes_with_five_marks():
    table = pd.read_csv(sample_path("study.csv"))
    slope, intercept = np.polyfit(table["hours"], table["grade"], 1)
    assert (round(intercept), round(slope, 1)) == (41, 5.1)


def test_the_outlier_is_one_row():
    hours = pd.read_csv(sample_path("outlier"))["hours"]
    assert (hours > 10).sum() == 1
    assert hours.max() > 40


@pytest.mark.parametrize("name", ["exam", "moons", "xor", "circle", "spiral"])
def test_no_line_separates_the_classes(name):
    table = pd.read_csv(sample_path(name))
    inputs = np.column_stack([np.ones(len(table)), table.iloc[:, :2]])
    sign = np.where(table.iloc[:, 2] == table.iloc[0, 2], 1, -1)
    search = linprog(np.zeros(3), A_ub=-sign[:, None] * inputs, b_ub=-np.ones(len(table)), bounds=(None, None))
    infeasible = 2
    assert search.status == infeasible


@pytest.mark.parametrize("name", ["iris", "../data/study", ""])
def test_an_unknown_name_lists_the_choices(name):
    with pytest.raises(InputError, match="Choose one of: circle, curve, exam, "):
        sample_path(name)

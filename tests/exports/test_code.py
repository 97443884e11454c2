"""The exported command and Python call give the very numbers that they were exported from."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import gdviz
from gdviz import cli
from gdviz.exports.code import command, python_call
from gdviz.settings import CompareSettings, ExploreSettings

NAMES = ['it\'s "x"\nper day', "-$(touch made) `b` \\", "gräde; 100%"]
SETTINGS = {"rate": [0.1 / 3, "auto", 0.01], "start": [-1, 0.5, 2], "shuffle": False, "holdout": 0.2, "missing": -999}


def numbers(answer):
    return answer | {"runs": [run | {"seconds": 0} for run in answer["runs"]]}


def from_python(settings, file=""):
    scope = {}
    exec(python_call(settings, file), scope)
    return scope["result"].to_dict()


@pytest.mark.skipif(not shutil.which("sh"), reason="needs a POSIX shell")
def test_both_reproduce_a_fit_with_awkward_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = "-my 'table'.csv"
    pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=NAMES).to_csv(file, index=False)
    result = gdviz.compare(file, x=NAMES[:2], y=NAMES[2], **SETTINGS)
    expected = numbers(result.to_dict())
    # The reader tidies a line break out of a name; the code must hold up with one left in, too.
    settings = result.settings.changed(x=NAMES[:2])

    define = f"gdviz() {{ {shlex.quote(sys.executable)} -c 'import gdviz.cli as c; exit(c.main())' \"$@\" --json; }}"
    shell = subprocess.run(["sh", "-c", f"{define}\n{command(settings, file)}"], capture_output=True, check=True)
    assert numbers(json.loads(shell.stdout)) == expected
    assert numbers(from_python(settings, file)) == expected
    assert os.listdir() == [file]


@pytest.mark.parametrize("formula", ["x^2 + 5", "-cos(x)*cos(y)", "--x^2", "-h"])
def test_both_reproduce_a_descent_on_a_formula(formula, capsys):
    result = gdviz.explore(formula, start="random", seed=3, optimizer=["plain", "adam"], guess=True, steps=20)
    _, verb, *words = shlex.split(command(result.settings).replace("\\\n", ""))
    assert cli.main([verb, "--json", *words]) == 0
    assert numbers(json.loads(capsys.readouterr().out)) == numbers(result.to_dict())
    assert numbers(from_python(result.settings)) == numbers(result.to_dict())


def test_only_settings_that_were_changed_are_written():
    assert command(ExploreSettings(steps=7)) == "gdviz explore 'x^2 + 5' --steps=7"
    assert command(CompareSettings(y="b", standardize=False), "t.csv") == "gdviz compare t.csv --y=b --no-standardize"
    assert python_call(CompareSettings(x="a"), "t.csv").splitlines()[2] == "result = gdviz.compare('t.csv', x=['a'])"

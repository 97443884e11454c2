"""The plumbing, and what happens to a copy of the package when one of its rules is edited."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import gdviz
from gdviz.engine.compiling import exp, tanh

GUIDE = Path(__file__).parents[2] / "docs" / "extending.md"
ONE_STEP = """
import numpy as np
from gdviz.engine.descent import replay
from gdviz.engine.fast.driver import loop_for
from gdviz.engine.models import Linear, linear_gradient
from gdviz.engine.plan import Objective, Plan

update = replay(Objective(Linear(1), np.array([[2.0, 3.0]])), Plan((0.0, 0.0), 1, 1, 1), 1.0, 1)
print(*update.after, "loaded" if kernel(linear_gradient, 1, 0, 2, 1).stats.cache_hits else "compiled")
"""


@numba.njit
def in_line(x):
    return np.array([exp(value) for value in x]), np.array([tanh(value) for value in x])


def test_compiled_exp_and_tanh_agree_with_numpy():
    rng = np.random.default_rng(0)
    x = np.r_[rng.uniform(-700, 700, 50_000), rng.normal(size=50_000), rng.normal(size=100) * 1e-9]
    powers, curves = in_line(x)
    assert (np.abs(powers / np.exp(x) - 1) < 3e-16 * (3 + np.abs(x))).all()
    assert np.abs(curves - np.tanh(x)).max() < 1e-15


def test_compiled_exp_and_tanh_saturate_and_pass_on_nan():
    powers, curves = in_line(np.array([0, 710, 1e200, -750, -1e200, np.nan]))
    assert np.array_equal(powers, [1, np.inf, np.inf, 0, 0, np.nan], equal_nan=True)
    assert np.array_equal(curves, [0, 1, 1, -1, -1, np.nan], equal_nan=True)


@pytest.fixture
def copy(tmp_path):
    shutil.copytree(Path(gdviz.__file__).parent, tmp_path / "gdviz", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def python(folder, code, *arguments):
    # Without bytecode files, an edit within the same second as the last import is still seen.
    environment = {**os.environ, "PYTHONPATH": str(folder), "NUMBA_CACHE_DIR": str(folder / "cache")}
    command = [sys.executable, "-B", "-c", code, *arguments]
    return subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert text.count(old) == 1
    path.write_text(text.replace(old, new), encoding="utf-8")


def test_the_cache_serves_the_next_process_until_a_rule_in_another_file_changes(copy):
    assert python(copy, ONE_STEP).split() == ["3.0", "6.0", "compiled"]
    assert python(copy, ONE_STEP).split() == ["3.0", "6.0", "loaded"]
    edit(copy / "gdviz/engine/costs.py", "return z - y\n", "return y - z\n")
    assert python(copy, ONE_STEP).split() == ["-3.0", "-6.0", "compiled"]


def test_the_guide_s_optimizer_reaches_the_command_from_one_file(copy):
    rule, entry = re.findall(r"```python\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL)[:2]
    optimizers = copy / "gdviz/engine/optimizers.py"
    edit(optimizers, "@rule\ndef plain(", f"{rule}\n\n@rule\ndef plain(")
    edit(optimizers, "for optimizer in [\n", f"for optimizer in [\n{entry}")
    x, y = np.array([-1.0, 0, 1, 2, 4]), np.array([2.0, 2.5, 5, 7.5, 11])
    np.savetxt(copy / "line.csv", np.c_[x, y], delimiter=",", header="x,y", comments="")

    w, v, s = np.zeros((3, 2))
    for t in range(1, 21):
        misses = w[0] + w[1] * x - y
        g = np.array([misses.mean(), (misses * x).mean()])
        v, s = 0.9 * v + 0.1 * g, np.maximum(0.999 * s, np.abs(g) + 1e-8)
        w = w - 0.1 / (1 - 0.9**t) * v / s

    words = "compare line.csv --optimizer adamax --method batch --rate 0.1 --epochs 20 --no-standardize --json"
    (run,) = json.loads(python(copy, "import gdviz.cli; raise SystemExit(gdviz.cli.main())", *words.split()))["runs"]
    assert run["optimizer"] == "adamax"
    assert [run["intercept"], run["coefficients"]["x"]] == pytest.approx(w, abs=1e-12)

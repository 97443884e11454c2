"""Whole small jobs, each in a new process: `python -m benchmarks.starting [OTHER_CHECKOUT]`.

Times are processor seconds, the best of five. Given another checkout, this times the two in turn.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.checking import descend
from devtools.server import ROOT

_COMMAND = "import sys; from gdviz.cli import main; sys.exit(main())"
COMMANDS = (
    "compare data/study.csv",
    "compare data/study.csv --json",
    "compare data/exam.csv",
    "explore x^2",
    "check data/study.csv PATH",
    "compare --help",
    "--version",
)
CALLS = ("import gdviz; gdviz.compare('data/study.csv')", "import pandas, sklearn.linear_model")


def seconds(checkout: Path, arguments: list[str]) -> float:
    """NaN if it fails, as a command that the checkout lacks does. The first run writes bytecode, as pip would."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    before = os.times()
    done = subprocess.run([sys.executable, "-c", *arguments], cwd=checkout, env=environment, capture_output=True)
    after = os.times()
    used = after.children_user + after.children_system - before.children_user - before.children_system
    return np.nan if done.returncode else used


def main() -> None:
    checkouts = [ROOT, *map(Path, sys.argv[1:])]
    study = pd.read_csv(ROOT / "data/study.csv")
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "path.txt")
        np.savetxt(path, descend(study[["hours"]].to_numpy(), study["grade"].to_numpy(), 20, False, True))
        jobs = {f"gdviz {line}": [_COMMAND, *(path if w == "PATH" else w for w in line.split())] for line in COMMANDS}
        for name, arguments in (jobs | {call: [call] for call in CALLS}).items():
            best = np.min([[seconds(checkout, arguments) for checkout in checkouts] for _ in range(5)], axis=0)
            print(f"| `{name}` | {' | '.join(f'{each:.2f}' for each in best)} |", flush=True)


if __name__ == "__main__":
    main()

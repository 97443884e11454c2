"""One run as a short script for NumPy, scikit-learn or PyTorch, which needs nothing of gdviz.

A script reads the table (reading.py), scales it (scaling.py), trains (with_*.py) and undoes the scaling. A user's text
enters it only as a string literal, never as a name or in a comment. Nothing here runs what it writes.
"""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from gdviz.engine.batch_optimizers import ALL_OPTIMIZERS
from gdviz.errors import InputError
from gdviz.experiment.compare import Comparison
from gdviz.exports.scripts import scaling, with_numpy, with_sklearn, with_torch
from gdviz.exports.scripts.reading import CLEANED, File, from_cleaned, from_file
from gdviz.exports.scripts.training import Inexpressible, Training
from gdviz.exports.scripts.writing import comment, paragraphs
from gdviz.settings.kinds import Choice, Whole
from gdviz.settings.schema import checked

LIBRARIES = {"numpy": "NumPy", "sklearn": "scikit-learn", "torch": "PyTorch"}
_WRITERS = {"numpy": with_numpy.write, "sklearn": with_sklearn.write, "torch": with_torch.write}
# The settings that the scripts take account of. Any other is refused, unless it is at its default.
KNOWN_SETTINGS = frozenset(
    [
        *("sheet", "header_row", "separator", "decimal", "encoding", "dates", "quotes", "keep_rows", "skip_rows"),
        *("x", "y", "positive", "category", "where", "missing", "holdout"),
        *("standardize", "degree", "interactions", "intercept", "hidden", "activation"),
        *("cost", "huber_delta", "l2", "l1"),
        *("method", "batch_size", "epochs", "shuffle", "seed", "start", "rate", "schedule", "decay_to"),
        *("optimizer", "beta", "rho", "beta2", "epsilon", "step_tolerance", "cost_tolerance"),
    ]
)
_METHODS = {"batch": "Batch", "minibatch": "Mini-batch", "sgd": "Stochastic"}


@dataclass(frozen=True)
class Script:
    text: str
    reads_cleaned: bool  # and not the user's own file


def file_at(path: str | None) -> File | None:
    """None for a pipe, which cannot be read again."""
    place = os.path.expanduser(path or "")
    return File(path, Path(place)) if path and os.path.isfile(place) else None


def script(race: Comparison, library: str, run: int = 0, file: File | None = None, cleaned: str = CLEANED) -> Script:
    """It reads `file` if pandas finds the same numbers there, and otherwise the cleaned table, saved as `cleaned`."""
    library = checked("code", Choice(tuple(LIBRARIES)), library, "numpy")
    chosen = race.runs[checked("run", Whole(0, len(race.runs) - 1), run, 0)]
    training, design = Training(race.problem, chosen), race.problem.design
    try:
        _check_known(race, training)
        imports, trained = _WRITERS[library](training)
    except Inexpressible as reason:
        other = " Try the NumPy script." * (library != "numpy" and _suits_numpy(race, training))
        raise InputError(f"There is no {LIBRARIES[library]} script for this run: {reason}.{other}") from None
    own = from_file(design, file) if file else None
    imports = ["import numpy as np", "import pandas as pd", *imports, *scaling.imports(training)]
    text = paragraphs(
        _introduction(training, LIBRARIES[library]),
        [line for line in imports if line.split()[1] in sys.stdlib_module_names],
        [line for line in imports if line.split()[1] not in sys.stdlib_module_names],
        own or from_cleaned(design, cleaned),
        scaling.scale(design),
        trained,
        scaling.answer(training),
    )
    return Script("\n".join(text) + "\n", own is None)


def _check_known(race: Comparison, training: Training) -> None:
    if unknown := [name for name in race.settings.chosen() if name not in KNOWN_SETTINGS]:
        raise Inexpressible(f"the setting {unknown[0]} cannot be written as code")
    optimizer = training.plan.optimizer
    if ALL_OPTIMIZERS.get(optimizer.name) is not optimizer:
        raise Inexpressible(f"your own rule, {optimizer.name}, cannot be written out")


def _suits_numpy(race: Comparison, training: Training) -> bool:
    try:
        _check_known(race, training)
        with_numpy.write(training)
    except Inexpressible:
        return False
    return True


def _introduction(training: Training, library: str) -> list[str]:
    run, plan = training.run, training.plan
    optimizer = "" if plan.optimizer.name == "plain" else f" with {plan.optimizer.label}"
    notes = []
    if plan.shuffled:
        notes += comment(
            "The rows are shuffled here in a different order from the original run's, so the numbers will differ, as"
            " they would with another seed. With shuffle off, they agree."
        )
    elif training.magnifies_rounding():
        notes += comment(
            "This run magnifies rounding errors: a change in the rate's last digit alters where it ends. So the"
            " numbers here may differ from the original run's."
        )
    if run.blew_up:
        notes += comment("The original run blows up, so expect huge numbers or nan. Try a lower rate.")
    title = f'"""{_METHODS[run.method.name]} gradient descent{optimizer}, in {library}."""'
    return paragraphs([title], notes)

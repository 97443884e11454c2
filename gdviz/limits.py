"""The sizes past which gdviz refuses a job, before it spends time or memory on it.

A server for other people lowers some of them to each visitor's share, so read one when it is needed, not on import.
"""

import math

from gdviz.errors import InputError

FILE_BYTES = 500 * 1024 * 1024
ROWS = 10_000_000
COLUMNS = 2_000
TABLE_CELLS = ROWS * COLUMNS
WORKBOOK_CELLS = 20_000_000
MODEL_INPUTS = 200
HIDDEN_LAYERS, LAYER_UNITS = 4, 32
CLASSES = 10
SOFTMAX_WEIGHTS = 600  # classes × (inputs + 1)
MODEL_VALUES = 200_000_000
ROW_VISITS = 5_000_000_000
# Of counted work: for the runs on screen together, and for a job of many runs, such as a rate map.
RACE_SECONDS = JOB_SECONDS = math.inf
LOWEST_RATE, HIGHEST_RATE = 1e-200, 1e200
RATES_ON_ONE_PLOT = 6  # each needs a colour and a marker of its own
UNCOMPILED_UPDATES = 1_000_000  # in one run of Newton's method, a line search or a user's own rule
OWN_VARIABLES = 2_000
OWN_CALLS = 10_000_000  # of a user's own function, in one run
HISTORY_UPDATES, HISTORY_WEIGHTS = 100_000, 2_000_000  # past either, a run's table of history is thinned
FORMULA_STEPS = 1_000_000
FORMULA_CHARACTERS = 500
TASK_CHARACTERS = 300  # of an exercise
LESSONS, SLIDES = 100, 200  # in a saved file, and in a lesson
LESSON_BYTES = 1024 * 1024
PATH_ROWS, PATH_BYTES = 100_000, 10 * 1024 * 1024  # of a path to be checked
CHECKED_ROWS, CHECKED_VALUES = 100_000, 1_000_000  # of its table

OUT_OF_MEMORY = "This computer has too little free memory for that. Use fewer rows or fewer inputs."

SHARE_VARIABLE = "GDVIZ_VISITOR_SHARE"
_SHARE = {
    "FILE_BYTES": 5 * 1024 * 1024,
    "ROWS": 50_000,  # and so no loop is compiled for one size of model
    "TABLE_CELLS": 500_000,
    "WORKBOOK_CELLS": 250_000,
    "MODEL_VALUES": 500_000,
    "RACE_SECONDS": 2,
    "JOB_SECONDS": 15,
}
_lowered: set[str] = set()


def lower_to_share(times: int) -> None:
    """For the rest of this process, allow no more than so many times a visitor's share."""
    lower = {name: times * share for name, share in _SHARE.items() if times * share < globals()[name]}
    globals().update(lower)
    _lowered.update(lower)


def share_note(name: str) -> str:
    """The end of a refusal by the limit of this name. Empty unless the host can raise it."""
    note = f" This server gives each visitor that share, and its host can raise it with {SHARE_VARIABLE}."
    return note * (name in _lowered)


def check_work(name: str, seconds: float, what: str, advice: str, setting: str | None = None) -> None:
    """Refuse `what` if it would take more seconds than the limit of this name."""
    if seconds > (most := globals()[name]):
        raise InputError(
            f"{what} would take roughly {math.ceil(seconds):,} seconds of work, and at most {most:,} are allowed."
            f" {advice}{share_note(name)}",
            setting,
        )

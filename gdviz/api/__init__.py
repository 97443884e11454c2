"""`gdviz.compare`, `gdviz.explore`, `gdviz.check` and `gdviz.load`. Their results are in results.py.

Tables, figures and exports are imported when first asked for, so that a call waits only for what it uses.
"""

from __future__ import annotations

import os
import sys
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any

from gdviz.api.results import CheckResult, CompareResult, FilePath, Result
from gdviz.console import spell_out_on
from gdviz.errors import InputError
from gdviz.experiment.explore import Exploration
from gdviz.formulas.own_function import Code, own_function
from gdviz.settings import CompareSettings, ExploreSettings
from gdviz.settings.kinds import Whole
from gdviz.settings.schema import checked
from gdviz.tables.samples import sample_path

if TYPE_CHECKING:
    import pandas as pd

    from gdviz.tables.table import Table

spell_out_on(sys.stdout)  # or printing a result, a message or an equation could raise


def _path_of(table: pd.DataFrame | FilePath | bytes) -> str | None:
    return os.fspath(table) if isinstance(table, str | os.PathLike) else None


def _read(table: pd.DataFrame | FilePath | bytes, settings: CompareSettings, name: str | None = None) -> Table:
    from gdviz.experiment.compare import read_options
    from gdviz.tables.reader import read_table

    if name is None:
        name = os.path.basename(_path_of(table) or "")
        if name.lower().endswith(".gdviz"):
            raise InputError(f"“{name}” is a saved file, not a table. Open it with gdviz.load, or with gdviz FILE.")
    return read_table(table, read_options(settings), name)


def compare(table: pd.DataFrame | FilePath | bytes, /, **settings: Any) -> CompareResult:
    """Run batch, mini-batch and stochastic descent on a DataFrame or a file.

    The settings are those of `gdviz compare --help`, with underscores: `x`, `y`, `method`, `rate`, `epochs`,
    `batch_size` and so on. Bad input raises `gdviz.InputError`; a run that diverges is a result.
    """
    from gdviz.experiment.compare import Comparison

    chosen = CompareSettings().changed(**settings)
    return CompareResult(Comparison(_read(table, chosen), chosen), partial(_read, table), _path_of(table))


def explore(formula: str | Code, *, gradient: Code | None = None, **settings: Any) -> Result[Exploration]:
    """Descend a typed function of one or two variables, or a Python function of any number.

    A Python function needs a `start`. Its `gradient` is checked against finite differences, which serve if none is
    given. The settings are those of `gdviz explore --help`.
    """
    if gradient is not None and not (callable(formula) and callable(gradient)):
        raise InputError("gradient must be a Python function, and goes with one. A typed formula has its own.")
    if not callable(formula):
        return Result(Exploration(ExploreSettings().changed(formula=formula, **settings)))
    chosen = ExploreSettings().changed(**settings)
    if not isinstance(chosen.start, tuple):
        raise InputError("A Python function needs a start, with a number for each variable: start=[4, 4].", "start")
    function = own_function(formula, gradient, chosen.start, lone=isinstance(settings["start"], Real))
    return Result(Exploration(chosen.changed(formula=function.text), function=function))


def check(table: pd.DataFrame | FilePath | bytes, path: Any, /, **settings: Any) -> CheckResult:
    """Check the path that your own gradient descent took on this table, and name the slip in it, if there is one.

    `path` has a row for each update, of weights or of the cost: an array, a list, a DataFrame, a file's name, or the
    text that your loop printed. The settings are those of `compare`. Those that you leave out are inferred.
    """
    from gdviz.checking.diagnosis import Diagnosis

    diagnosis = Diagnosis(_read(table, CompareSettings().changed(**settings)), path, settings)
    return CheckResult(diagnosis, _path_of(table))


def load(path: FilePath, /, slide: int = 1) -> Result[Any]:
    """The result that a .gdviz file or a folder of lessons holds. `slide` counts on through all its lessons."""
    from gdviz.experiment.compare import Comparison
    from gdviz.lessons.opening import read_course

    slides = [own for lesson in read_course(path) for own in lesson.slides]
    chosen = slides[checked("slide", Whole(1, len(slides)), slide, 1) - 1]
    result: Result[Any]
    if isinstance(chosen.settings, CompareSettings):
        file = chosen.table.data if chosen.table else sample_path(chosen.sample or "")
        read = partial(_read, file, name=chosen.table.name if chosen.table else "")
        result = CompareResult(Comparison(read(chosen.settings), chosen.settings), read)
    else:
        result = Result(Exploration(chosen.settings))
    result._slide = chosen
    return result

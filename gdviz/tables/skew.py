"""Offering a log for a column with a long tail."""

from collections.abc import Iterator

import numpy as np

from gdviz.notices import Notice, Remedy
from gdviz.tables.cells import Floats, quote
from gdviz.tables.derived import quoted
from gdviz.tables.features import Feature
from gdviz.text import number

_FEWEST_ROWS, _GLANCE = 30, 5000
_STRONG, _MILD = 2.0, 1.0  # skewness, before the log and after it


def _skewness(values: Floats) -> float:
    offsets = (values - values.mean()) / np.ptp(values)
    squares = offsets * offsets
    return float((squares @ offsets / len(values)) / squares.mean() ** 1.5)


def _has_a_tail(values: Floats) -> bool:
    """Whether the bulk of the rows leans too. One stray value gives any column a high skewness."""
    low, middle, high = np.quantile(values[:: -(-len(values) // _GLANCE)], [0.1, 0.5, 0.9])
    return bool(high - middle > 1.5 * (middle - low) > 0)


@np.errstate(all="ignore")
def log_offers(feature: Feature, values: Floats, x: tuple[str, ...], y: str) -> Iterator[Notice]:
    """A notice, if this chosen column is strongly skewed and its log, which drops no row, is not."""
    if feature.kind != "number" or feature.formula or feature.lowest < 0 or len(values) < _FEWEST_ROWS:
        return
    if not (_has_a_tail(values) and (before := _skewness(values)) >= _STRONG):
        return
    has_zero = feature.lowest == 0
    formula = f"log({quoted(feature.name)}{' + 1' * has_zero})"
    if formula in (*x, y) or not abs(after := _skewness(np.log(values + has_zero))) <= max(_MILD, before / 4):
        return
    inputs = tuple(formula if name == feature.name else name for name in x)
    text = f"{quote(feature.name)} has a long tail, so its few largest values weigh heavily in a fit."
    text += f" Its skewness is {number(before, 2)}, and that of its log is {number(after, 2)}."
    yield Notice(text, Remedy(f"Use {formula}", {"y": formula} if feature.name == y else {"x": inputs}))

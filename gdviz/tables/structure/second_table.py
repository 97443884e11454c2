"""A table that follows the first with no empty row between them."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from gdviz.tables.cells import Mask, fold, shape
from gdviz.tables.structure.layout import Pattern, filled
from gdviz.tables.table import Table


def second_tables(table: Table, pattern: Pattern, out: Mask) -> Iterator[tuple[int, bool]]:
    """The first few rows at which another table may start, and whether a title or its numbers bear that out."""
    return islice(_starts(table, pattern, out), 3)


def _starts(table: Table, pattern: Pattern, out: Mask) -> Iterator[tuple[int, bool]]:
    names = [table.columns[at] for at in pattern.values if table.columns[at] != "index"][:12]
    for place in table.column(names[0]).unreadable[:50].tolist() if names else []:
        if out[place] or not 2 <= place < table.rows - 1 or not pattern.is_heading(row := table.row(place)):
            continue
        above, below = table.row(place - 1), table.row(place + 1)
        again = all(fold(row[at]) == fold(table.columns[at]) for at in pattern.values)
        if again or not pattern.fit(below)[0] or np.count_nonzero(~out[:place]) < 2:
            continue
        alone = filled(above) == 1 and shape(above[0]) == "text" and not out[place - 1]
        titled = alone and (0 in pattern.values or filled(below) != pattern.filled)
        sure = titled or (len(names) > 1 and any(_jumps(table, name, place, out) for name in names))
        if sure or len(names) > 1:
            yield place - (alone and sure), sure


def _jumps(table: Table, name: str, place: int, out: Mask) -> bool:
    """Whether a column's values below a row all lie outside the range above it, and do not continue a trend."""
    values = np.where(out, np.nan, table.column(name).values)
    above, below = (part[np.isfinite(part)] for part in (values[:place], values[place + 1 :]))
    if len(above) < 4 or len(below) < 2:
        return False
    outside = max(below.min() - above.max(), above.min() - below.max())
    return bool(outside > 0 and abs(below[0] - above[-1]) > 0.5 * np.ptp(above))

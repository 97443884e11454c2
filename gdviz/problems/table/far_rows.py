"""The few rows that lie so far out that they alone set SGD's limit."""

from collections.abc import Iterator

import numpy as np

from gdviz.tables.design import Design

FAR_OUT = 4  # standard deviations
_MOST_ROWS, _MOST_SHARE = 10, 0.05


def far_rows(design: Design) -> Iterator[list[int]]:
    """Growing sets of lines to leave out. Each but the last at least halves the steepest curvature of any one row.

    Standardizing is done again after each row goes, since one far row swells the spread and so hides the next.
    """
    inputs, lines = design.table[:, :-1], design.dataset.lines[design.rows]
    amounts = ~np.array(design.dataset.indicator)  # a rare level is far out too, but is no mistake
    gone: list[int] = []
    most, offered, before = np.clip(_MOST_SHARE * len(lines), 1, _MOST_ROWS) // 1, 0, np.inf
    while True:
        offsets = inputs - inputs.mean(axis=0)
        deviations = np.sqrt(np.einsum("ij,ij->j", offsets, offsets) / len(inputs)) + 1e-300
        seen = offsets if design.standardized and design.dataset.intercept else inputs
        squares = np.einsum("ij,ij->j", seen, seen) / len(seen) if design.standardized else np.ones(len(amounts))
        lengths = 1 + np.einsum("ij,ij,j->i", seen, seen, 1 / np.maximum(squares, 1e-300))
        row = int(lengths.argmax())
        last = len(gone) == most or not (np.abs(offsets[row] / deviations)[amounts] >= FAR_OUT).any()
        if not gone or last or lengths[row] <= before / 2:
            if len(gone) > offered:
                yield sorted(gone)
            offered, before = len(gone), lengths[row]
        if last:
            return
        gone.append(int(lines[row]))
        inputs, lines = np.delete(inputs, row, axis=0), np.delete(lines, row)

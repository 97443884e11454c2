"""Partial separation: some rows can be classed without a mistake, and without changing the fit to the others."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdviz.engine.compiling import Array
from gdviz.errors import InputError
from gdviz.problems.table import solvers

if TYPE_CHECKING:  # functions use this module too, and need no pandas
    from gdviz.tables.design import Design

Mask = NDArray[np.bool_]

SETTLED_LOSS = 5e-5  # a separable row's loss is below this wherever a solver stops


@dataclass(frozen=True, eq=False)
class Separation:
    rows: Mask  # the training rows that are separated; the rest overlap. With several classes, a row for each
    finite: Array  # weights that fit the overlapping rows, with 0 for each input that they do not need
    direction: Array  # moving the weights this way helps every separated row, and changes no other
    endless: bool  # the loss never reaches 0, so the cost falls for ever along `direction`


class Split(NamedTuple):
    """A separation in an orthonormal basis. The columns of `fixed` and `free` together span it."""

    rows: Mask
    direction: Array
    fixed: Array  # the directions that change an overlapping row
    free: Array


def split_off(
    gram: Callable[[Mask], Array], margins_along: Callable[[Array, Mask], Array], settled: Mask
) -> Split | None:
    """Which of the `settled` rows, whose loss at the optimum is next to nothing, are separated. None if none is.

    Such rows may only be far from the boundary. They are separated if a direction that leaves all the other rows
    alone puts each of them on its own side, and finding that direction is a small logistic regression.

    `gram(rows)` says how much each direction moves all the other rows, and `margins_along(directions, rows)` how much
    each of those columns adds to the margin of each of these rows.
    """
    rows = settled.copy()
    while rows.any():
        sizes, directions = np.linalg.eigh(gram(rows))
        unseen = sizes <= 1e-13 * sizes[-1]
        if not unseen.any():
            break
        free = directions[:, unseen]
        parts = margins_along(free, rows)
        kept = np.abs(parts).max(axis=0) > 1e-6  # the others are tied to overlapping rows
        if kept.all():
            way, _ = solvers.logistic(parts, np.ones(len(kept)), np.zeros((len(parts), len(parts))))
            margins = way @ parts
            if margins.min() > solvers.CLEAR_MARGIN:
                if unseen.all():
                    raise InputError(
                        "With no intercept, the rows whose inputs are all 0 say nothing, and the others can be classed"
                        " without a mistake, so no fit is best. Keep the intercept, or add an L2 penalty.",
                        "intercept",
                    )
                return Split(rows, free @ way, directions[:, ~unseen], free)
            kept = margins > -np.log(SETTLED_LOSS)
        rows[rows] = kept
    return None


class PureGroup(NamedTuple):
    """Training rows that share a level, or lie on one side of a threshold, and all have one class."""

    name: str
    rows: Mask
    positive: bool
    is_level: bool

    @property
    def term(self) -> str:
        """In an equation, where it is 1 for these rows and 0 for the others."""
        return self.name if self.is_level else f"({self.name})"


def pure_groups(design: "Design", separated: Mask) -> list[PureGroup]:
    """The groups, among the separated rows, that one column is enough to describe."""
    dataset, groups = design.dataset, []
    target = dataset.target[design.rows]
    for feature in dataset.features[:-1]:
        values = dataset.inputs[design.rows, design.columns_of(feature).start]
        if feature.kind == "category":
            codes = design.levels_of(feature)
            found = {f"{feature.name}={level}": codes == code for code, level in enumerate(feature.levels)}
        elif np.ptp(overlapping := values[~separated]) == 0:
            edge = float(overlapping[0])
            found = {f"{feature.name} > {feature.show(edge)}": values > edge}
            found[f"{feature.name} < {feature.show(edge)}"] = values < edge
        else:
            continue
        for name, rows in found.items():
            if rows.any() and separated[rows].all() and np.ptp(target[rows]) == 0:
                groups.append(PureGroup(name, rows, bool(target[rows][0]), feature.kind == "category"))
    return groups

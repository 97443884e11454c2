"""A table whose target has several classes: a linear score for each, and softmax to make probabilities of them."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from gdviz.engine.compiling import Array, Indices
from gdviz.engine.costs import softmax
from gdviz.lazy import lazy
from gdviz.notices import Notice, Remedy
from gdviz.problems.table.equation import ClassNotation, Notation
from gdviz.problems.table.notices import notices_of
from gdviz.problems.table.optimum import Optimum
from gdviz.problems.table.problem import TableProblem
from gdviz.problems.table.separation import Mask
from gdviz.problems.table.softmax_optimum import softmax_optimum
from gdviz.text import at_most, count, listed

_MOST_PAIRS_NAMED = 6


class SoftmaxProblem(TableProblem):
    several = True
    reference: Array  # the exact fit's weights or, where the classes are separable, some that make no mistake

    def _find_optimum(self) -> Optimum | None:
        optimum, self.reference = softmax_optimum(self.objective, self.surface.triangle)
        return optimum

    @property
    def goal(self) -> Optimum | None:
        """Under partial separation the optimum is an arbitrary point, far out along nearly every weight."""
        return None if self.optimum and self.optimum.separation else self.optimum

    def named(self, terms: Sequence[str]) -> list[str]:
        return [f"{term} ({name})" for name in self.classes for term in terms]

    def for_all_weights(self, matrix: Array) -> Array:
        """A shift of every class's coefficient alike means nothing, so it is taken out, unless a penalty feels it."""
        classes, penalised = len(self.classes), self.objective.l1 or self.objective.l2
        shiftless = 1 - self.model.penalised[: len(matrix)] * bool(penalised)
        shared = np.kron(np.full((classes, classes), 1 / classes), np.diag(shiftless))
        with np.errstate(all="ignore"):
            return np.asarray(np.kron(np.eye(classes), matrix) @ (np.eye(len(shared)) - shared))

    def likeliest(self, z: Array) -> Indices:
        return np.where(np.isnan(z).any(axis=0), -1, z.argmax(axis=0))

    def chances(self, z: Array) -> dict[str, Array]:
        with np.errstate(all="ignore"):
            return dict(zip(self.classes, softmax(z), strict=True))

    @lazy
    def baseline(self) -> float:
        shares = np.bincount(self.objective.table[:, -1].astype(int)) / self.rows
        return float(-shares @ np.log(shares))

    @lazy
    def notation(self) -> Notation:
        return ClassNotation(self.design, self.objective.cost, self.for_all_weights)

    @lazy
    def notices(self) -> tuple[Notice, ...]:
        others = tuple(notices_of(self.design, self.objective, self.surface.triangle, None))
        if not (self.optimum and self.optimum.separation):
            return others
        text = (
            f"{' '.join(self._separated(self.optimum.separation.rows))} No finite coefficients are best for that, so"
            " the exact fit shown is one of many that come within a billionth of the cost's limit."
        )
        return Notice(text, Remedy("Add an L2 penalty", {"l2": 0.01, "rate": "auto"}), warning=True), *others

    def _separated(self, won: Mask) -> Iterator[str]:
        """`won` says, for each class and each training row, whether the row can rule that class out for certain."""
        y, left, pairs = self.objective.table[:, -1], won.copy(), []
        for a, b in combinations(range(len(self.classes)), 2):
            if won[a, y == b].all() and won[b, y == a].all():
                left[a, y == b] = left[b, y == a] = False
                pairs.append(f"“{self.classes[a]}” from “{self.classes[b]}”")
        pairs = at_most(_MOST_PAIRS_NAMED, pairs, "{} more pairs of classes apart")
        row = "row" if self.design.held_out is None else "training row"
        if pairs:
            yield f"The inputs tell {listed(pairs)} without a mistake in any {row}."
        if left.any():
            ruled_out = listed((f"“{self.classes[k]}”" for k in np.flatnonzero(left.any(axis=1))), "or")
            rows = count(int(left.any(axis=0).sum()), row)
            yield f"In {rows}, the inputs {'also ' * bool(pairs)}rule out {ruled_out} for certain."

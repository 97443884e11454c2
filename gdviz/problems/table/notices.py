"""What the user should know about a table's inputs: why a coefficient is not unique, not finite or not known."""

from collections.abc import Iterable, Iterator

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.engine.models import Linear
from gdviz.engine.plan import Objective
from gdviz.notices import Notice, Remedy
from gdviz.problems.table.algebra import invert, moved
from gdviz.problems.table.optimum import Optimum
from gdviz.problems.table.separation import Mask, Separation, pure_groups
from gdviz.tables.design import Design
from gdviz.text import at_most, count, listed

_MOST_NAMED = 8


def notices_of(design: Design, objective: Objective, triangle: Array, optimum: Optimum | None) -> Iterator[Notice]:
    """`triangle` is `algebra.triangle` of the training rows."""
    if optimum and optimum.separation:
        yield Notice(_separated(design, optimum.separation), warning=True)
    if not invert(triangle[:, int(not objective.intercept) : -1]).flat.size:
        return
    unseen, needed = _unseen_levels(design)
    if unseen:
        verb, them = ("occurs", "it") if len(unseen) == 1 else ("occur", "them")
        yield Notice(
            f"{_named(unseen)} {verb} only in held-out rows, so nothing is learned about {them}.", warning=True
        )
    if not isinstance(objective.model, Linear):
        return

    for source, name in enumerate(design.dataset.names):
        if design.dataset.indicator[source]:
            continue
        powers, values = design.powers[design.powers_of(source)], _different_values(design, source)
        needed[design.powers_of(source)] = powers < values
        if not objective.intercept:
            needed[design.powers_of(source)] = True
        elif values == 1:
            text = f"“{name}” is the same in all the training rows, so nothing is learned about it."
            yield Notice(text, warning=True)
        elif values <= powers.max():
            text = f"“{name}” has only {values} different values in the training rows, too few to settle a curve"
            lower = Remedy(f"Use degree {values - 1}", {"degree": values - 1}) if len(design.dataset.x) == 1 else None
            yield Notice(f"{text} of degree {powers.max()} between them.", lower, True)

    if blurred := blurred_columns(design, triangle):
        yield _blurred(design, blurred)
    elif text := _collinear(design, triangle, needed, objective):
        yield Notice(text, warning=True)


def blurred_columns(design: Design, triangle: Array) -> list[str]:
    """The columns whose powers differ in exact arithmetic, and which floats cannot tell apart."""
    blurred = []
    for source, name in enumerate(design.dataset.names):
        block = triangle[:, np.r_[design.dataset.intercept, design.powers_of(source), False]]
        rank = invert(block).root.shape[1]
        if rank < block.shape[1] and rank < _different_values(design, source) - (not design.dataset.intercept):
            blurred.append(name)
    return blurred


def _different_values(design: Design, source: int) -> int:
    return len(np.unique(design.dataset.inputs[design.rows, source]))


def _named(names: Iterable[str], joint: str = "and") -> str:
    return listed(at_most(_MOST_NAMED, [f"“{name}”" for name in names]), joint)


def _unseen_levels(design: Design) -> tuple[list[str], Mask]:
    """The levels that no training row has, and which of the model's inputs are needed without them."""
    unseen, needed = [], np.ones(len(design.dataset.names), bool)
    for feature in design.dataset.features[:-1]:
        if feature.kind == "category":
            seen = np.bincount(design.levels_of(feature), minlength=len(feature.levels)) > 0
            unseen += [
                f"{feature.name}={level}" for level, there in zip(feature.levels, seen, strict=True) if not there
            ]
            seen[seen.argmax()] = not feature.first  # the level that the others are compared with
            needed[design.columns_of(feature)] = seen[feature.first :]
    return unseen, np.array([needed[list(term)].all() for term in design.terms])


def _blurred(design: Design, columns: list[str]) -> Notice:
    text = f"The {'powers' if design.powers.max() > 1 else 'values'} of {_named(columns)} are too alike for"
    text += " a computer's 16 digits, so the exact fit cannot be worked out."
    if design.standardized:
        return Notice(f"{text} Lower the degree.", warning=True)
    return Notice(text, Remedy("Standardize", {"standardize": True}), True)


def _collinear(design: Design, triangle: Array, needed: Mask, objective: Objective) -> str:
    tied = invert(triangle[:, np.r_[True, needed, False]]).flat[1:].any(axis=1)
    if not tied.any():
        return ""
    penalised, effect = objective.l2 or objective.l1, "their coefficients are not unique"
    if objective.l2:
        effect = "only the L2 penalty makes their coefficients unique"
    elif objective.l1:
        effect = "the data cannot say which of them the L1 penalty should keep"
    if len(design.rows) <= needed.sum():
        return f"{count(len(design.rows), 'training row')} are too few for {len(needed)} inputs, so {effect}."
    names = _named(design.names[j] for j in np.flatnonzero(needed)[tied])
    text = f"{names} are collinear: one can be worked out from the rest, so {effect}."
    return text if penalised else f"{text} Predictions for the training rows are unaffected."


def _separated(design: Design, separation: Separation) -> str:
    dataset, groups = design.dataset, pure_groups(design, separation.rows)
    assert dataset.classes
    row, sentences, others = "row" if design.held_out is None else "training row", [], separation.rows.copy()
    for positive in (True, False):
        if alike := [group for group in groups if group.positive == positive]:
            rows = np.any([group.rows for group in alike], axis=0)
            names = _named((group.name for group in alike), "or")
            outcome = f"{dataset.y}={dataset.classes[positive]}"
            sentences.append(f"Every {row} with {names} ({count(int(rows.sum()), 'row')}) has {outcome}.")
            others &= ~rows
    if others.any():
        inputs = moved(np.eye(len(separation.direction)), separation.direction[:, None])[1:]
        names = _named(name for name, used in zip(design.names, inputs, strict=True) if used)
        amount = count(int(others.sum()), f"more {row}" if sentences else row)
        sentences.append(f"{amount} can be classed without a mistake by {names}.")
    effect = (
        "No finite coefficient is best for them" if separation.endless else "Any large enough coefficient fits them"
    )
    return (
        f"{' '.join(sentences)} {effect}, so the exact fit rests on the other {int((~separation.rows).sum()):,} rows."
    )

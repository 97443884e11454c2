"""A function of one or two variables, typed as people write it.

A formula can arrive in a link, so its text is only ever read by our own parser: it never reaches `eval`.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from gdviz import limits
from gdviz.engine.fast.tape import Floats, Tape, evaluate
from gdviz.engine.models import Model, Typed
from gdviz.errors import InputError
from gdviz.formulas import domain
from gdviz.formulas.calculus import differentiate
from gdviz.formulas.latex import latex, variable_latex
from gdviz.formulas.parser import Parser
from gdviz.formulas.tokens import Scanner
from gdviz.formulas.tree import Node, refusal, values_of_parts, write_tapes
from gdviz.lazy import lazy


class Function(Hashable, Protocol):
    """What can be descended and drawn: a formula, or from Python a user's own code."""

    @property
    def text(self) -> str: ...
    @property
    def variables(self) -> tuple[str, ...]: ...
    @property
    def kinks(self) -> tuple[Tape, ...]: ...
    @property
    def model(self) -> Model: ...
    def value_at(self, points: ArrayLike) -> Floats: ...
    def gradient_at(self, points: ArrayLike) -> Floats: ...
    def hessian_at(self, point: Floats) -> Floats: ...
    def domain_fault(self, point: ArrayLike) -> str | None: ...


@dataclass(frozen=True, eq=False)
class Formula:
    """A formula and its gradient, ready to run and to show. All its tapes share one array of constants.

    The value and the gradient are NaN wherever the formula, as typed, is undefined. The gradient is also NaN at the
    tip of a cone and where the tangent is vertical. The slope of |x| at 0 is 0.
    """

    text: str
    variables: tuple[str, ...]  # As typed.
    value: Tape = field(repr=False)
    gradient: tuple[Tape, ...] = field(repr=False)
    kinks: tuple[Tape, ...] = field(repr=False)  # Where one of these is 0, the formula may have no slope.
    latex: str = field(repr=False)  # The right-hand side alone.
    gradient_latex: tuple[str, ...] = field(repr=False)
    variables_latex: tuple[str, ...] = field(repr=False)
    _tree: Node = field(repr=False)
    _names: tuple[str, ...] = field(repr=False)  # The variables as the tree spells them.

    @property
    def model(self) -> Typed:
        return Typed(self.value, self.gradient)

    def value_at(self, points: ArrayLike) -> Floats:
        """(..., variables) in, (...) out."""
        return evaluate(self.value, points)

    def gradient_at(self, points: ArrayLike) -> Floats:
        """(..., variables) in, (..., variables) out."""
        slopes = np.empty(np.shape(points))
        for axis, tape in enumerate(self.gradient):
            slopes[..., axis] = evaluate(tape, points)
        return slopes

    def hessian_at(self, point: Floats) -> Floats:
        """The second derivatives at one point."""
        return np.array([evaluate(tape, point) for tape in self._hessian]).reshape(len(point), -1)

    @lazy
    def _hessian(self) -> Sequence[Tape]:
        try:
            trees = [differentiate(differentiate(self._tree, a), b) for a in self._names for b in self._names]
        except OverflowError:
            raise refusal(self.text, self._tree.span, "its second derivative is too large to compute with.") from None
        return write_tapes(trees, self._names)

    def domain_fault(self, point: ArrayLike) -> str | None:
        """Why the point is outside the domain, such as "ln(x) needs x above 0". None if it is inside."""
        values = values_of_parts(self._tree, self._names, np.ravel(point).tolist())
        found = domain.fault(self.text, self._tree, values)
        return found[1] if found else None


@lru_cache(maxsize=128)
def parse_formula(text: str) -> Formula:
    """Read a formula, or raise an InputError that points to what is wrong with it."""
    if not text.strip():
        raise InputError("The formula is empty. Type a function such as x^2 + 5.", setting="formula")
    if len(text) > limits.FORMULA_CHARACTERS:
        excess = (limits.FORMULA_CHARACTERS, len(text))
        raise refusal(text, excess, f"it is too long. Use at most {limits.FORMULA_CHARACTERS} characters.")
    scanner = Scanner(text)
    if len(scanner.tokens) == 1:
        raise refusal(text, (0, len(text)), "the function itself is missing, as in f(x) = x^2 + 5.")
    tree = Parser(text, scanner.tokens).parse()
    names = tuple(scanner.variables)
    values = values_of_parts(tree, names)
    domain.refuse_if_wild(text, tree, values)
    if tree.is_constant:
        raise refusal(text, tree.span, "this is a constant, with no slope to descend. Use a variable, as in x^2 + 5.")

    try:
        slopes = [differentiate(tree, name) for name in names]
    except OverflowError:
        raise refusal(text, tree.span, "its derivative is too large to compute with. Use smaller numbers.") from None
    restrictions = domain.restrictions(tree, values)
    guarded = [Node("guard", (slope, *restrictions)) for slope in slopes]
    value, *others = write_tapes([tree, *guarded, *domain.kinks(tree, values)], names)
    return Formula(
        text=text,
        variables=tuple(scanner.variables.values()),
        value=value,
        gradient=tuple(others[: len(names)]),
        kinks=tuple({tape.code.tobytes(): tape for tape in others[len(names) :]}.values()),
        latex=latex(tree),
        gradient_latex=tuple(map(latex, slopes)),
        variables_latex=tuple(map(variable_latex, names)),
        _tree=tree,
        _names=names,
    )

"""A step's arithmetic, and the table of the first steps, as HTML. Whatever the user wrote is escaped here."""

import re
from collections.abc import Sequence
from html import escape
from itertools import zip_longest

from gdviz.engine.batch_optimizers import ENOUGH
from gdviz.engine.compiling import Array
from gdviz.experiment.step import Step
from gdviz.experiment.step_arithmetic import worked, written
from gdviz.figures.function_figures import FunctionFigures
from gdviz.figures.plane import weight_names
from gdviz.figures.step import subscript, symbol
from gdviz.figures.table_figures import TableFigures
from gdviz.text import count, digits_apart

_MOST_PARAMETERS, _MOST_TRIALS = 3, 6
AnyFigures = TableFigures | FunctionFigures


def _shown(step: Step) -> list[int]:
    return step.free[:_MOST_PARAMETERS]


def _powers(text: str) -> str:
    return re.sub(r"\^(\w+|\(.+?\))", r"<sup>\1</sup>", escape(text))


def _heading(figures: AnyFigures, step: Step, j: int, slope: str) -> str:
    """What parameter j is, and its gradient."""
    name = symbol(figures, j)
    if isinstance(figures, FunctionFigures):
        where = f", taken at the new {symbol(figures, 0)}" if step.in_turn and j else ""
        return f"g = {f'f′({name})' if figures.flat else f'∂f/∂{name}'} = {slope}{where}"
    problem = figures.problem
    if not j or (problem.linear and not problem.model.penalised[j]):
        meaning = f"the {weight_names(problem)[j][:40]}" if problem.linear else "the output's bias"
    elif problem.linear:
        meaning = f"the weight of {'standardized ' * problem.design.standardized}{weight_names(problem)[j][:40]}"
    else:
        hidden = problem.model.hidden
        meaning = f"the weight of unit {j}" if j <= hidden[-1] else "the bias of unit 1"
        meaning += f" of layer {len(hidden)}" * (len(hidden) > 1)
    return f"{name}, {meaning}: gradient g = {slope}"


def _guess(figures: AnyFigures, step: Step) -> str:
    assert isinstance(figures, FunctionFigures) and step.guess is not None
    point = ", ".join(written(value, 5) for value in step.guess.tolist())
    value, best = written(float(figures.formula.value_at(step.guess)), 6), written(step.costs[0], 6)
    outcome = f"is below {best}, so the guess is kept" if step.move.any() else f"does not beat {best}, so it is dropped"
    tried = f'<div class="gd-sum">f({point}) = {value}</div>'
    return f"<p>No gradient and no rate: it tries a random point.</p>{tried}<p>That {outcome}.</p>"


def _search(step: Step) -> str:
    """The last few rates that a line search tried, each beside the cost that it had to get below."""
    shown, lines = step.trials[-_MOST_TRIALS:], []
    for trial in shown:
        digits = digits_apart(trial.cost, trial.needed, 5, written)
        test = f"{written(trial.cost, digits)} is {'' if trial.passes else 'not '}below {written(trial.needed, digits)}"
        outcome = "take it" if trial.passes else "stay put" if trial is shown[-1] else "halve it"
        said = f"α = {written(trial.rate, 6)}: {test}, <span>so <b>{outcome}</b></span>"
        lines.append(f'<div class="gd-sum" data-trial>{said}</div>')
    earlier = f" {count(len(step.trials) - len(shown), 'higher rate')} failed first." * (len(step.trials) > len(shown))
    return f"<p>A step must end below {written(step.costs[0], 5)} − {ENOUGH}·α·‖g‖².{earlier}</p>{''.join(lines)}"


def _curvature(step: Step) -> str:
    """The equations that Newton's method solves, as far as they are small enough to write."""
    if len(step.before) > _MOST_PARAMETERS:
        return "<p>The direction d = H⁻¹g solves H·d = g, where H holds the second derivatives.</p>"

    def numbers(values: Array) -> str:
        return ", ".join(written(value, 5) for value in values.tolist())

    hessian = "; ".join(map(numbers, step.method.problem.hessian(step.before)))
    equation = f"[{hessian}]·d = ({numbers(step.gradient)}), <span>d = <b>({numbers(step.outcome[0])})</b></span>"
    return f'<p>Solve H·d = g, with second derivatives H:</p><div class="gd-sum">{equation}</div>'


def _remarks(figures: AnyFigures, step: Step) -> str:
    plan, (before, after) = step.method.plan, step.costs
    digits = digits_apart(before, after, 5, written)
    what = "f" if isinstance(figures, FunctionFigures) else "The cost on all rows"
    first, last = written(before, digits), written(after, digits)
    if last in ("undefined", "overflow"):
        remarks = [f"{what} was {first}, and after this step it has no value that can be computed."]
    elif first == last:
        remarks = [f"{what} stays at {first}."]
    else:
        remarks = [f"{what} {'falls' if after < before else 'rises'} from {first} to {last}."]
    if plan.schedule != "constant":
        share = written(float(step.scheduled_rate / step.rate), 5)
        remarks.append(f"The {plan.schedule} schedule has made α {share} times the rate of {written(step.rate, 15)}.")
    if step.l1.any():
        remarks.append(
            "g leaves out the L1 penalty, which then moves each weight from u towards 0 by d, and stops at 0."
        )
    if step.move.any() and (step.after == step.before).all():
        remarks.append("The step is too small to change the last digit that the computer keeps.")
    if len(step.free) > _MOST_PARAMETERS:
        remarks.append(f"These are the first {_MOST_PARAMETERS} of {len(step.free):,} parameters; all move together.")
    return " ".join(remarks)


def arithmetic(figures: AnyFigures, step: Step) -> str:
    if step.guess is not None:
        return f'<div class="gd-arithmetic"><h6>The arithmetic</h6>{_guess(figures, step)}</div>'
    parts, most = [], 0
    if step.method.plan.optimizer.batch_only:
        parts.append(_search(step) if step.trials else _curvature(step))
    for j in _shown(step):
        sums = worked(step, j)
        most = max(most, len(sums.lines))
        parts.append(f"<p>{escape(_heading(figures, step, j, sums.gradient))}</p>")
        for line in sums.lines:
            mark = subscript(j) if isinstance(figures, TableFigures) else ""
            target = escape(symbol(figures, j) if line.target == "w" else line.target + mark)
            equation = f"{target} ← {_powers(line.working)} <span>= <b>{line.result}</b></span>"
            parts.append(f'<div class="gd-sum" data-target="{line.target}">{equation}</div>')
    rule = step.method.plan.optimizer.equation.replace(
        "w", "θ" if isinstance(figures, TableFigures) else symbol(figures, 0)
    )
    return (
        f'<div class="gd-arithmetic"><h6>The arithmetic <small>{escape(rule)}</small></h6>'
        f'<div class="gd-scrolls" tabindex="0" data-lines="{most}">{"".join(parts)}'
        f'<p class="gd-remarks">{escape(_remarks(figures, step))}</p></div></div>'
    )


def _short(value: float) -> str:
    return written(value, 5 if 0.1 <= abs(value) < 1e7 else 4 if 1e-3 <= abs(value) < 0.1 else 3)


def _cells(step: Step | None, j: int) -> str:
    if step is None:
        return '<td class="gd-first" colspan="4"></td>'
    second = step.gradient[j] if step.guess is None else step.guess[j]
    before, gradient, move = (
        _short(float(value)) for value in (step.before[j], second, step.after[j] - step.before[j])
    )
    cost = "" if j > step.free[0] else _short(step.costs[0])
    return f'<td class="gd-first">{before}</td><td>{gradient}</td><td>{move}</td><td>{cost}</td>'


def first_steps_table(figures: AnyFigures, sides: Sequence[Sequence[Step]], current: int) -> str:
    """Each row has the parameters before that step, the gradient and the cost there, and the step that follows."""
    first, cost = sides[0][0], "f" if isinstance(figures, FunctionFigures) else "cost"
    guessing = first.guess is not None
    titles = ["the best point so far" if guessing else f"rate {written(side[0].rate, 15)}" for side in sides]
    top = "".join(f'<th class="gd-first" colspan="4" scope="colgroup">{title}</th>' for title in titles)
    columns = (
        f'<th class="gd-first">before</th><th>{"guess" if guessing else "gradient"}</th><th>step</th><th>{cost}</th>'
    )
    groups = []
    for number, steps in enumerate(zip_longest(*sides), 1):
        rows = (
            f"<tr><th>{'' if j > first.free[0] else number}</th><th>{escape(symbol(figures, j))}</th>"
            f"{''.join(_cells(step, j) for step in steps)}</tr>"
            for j in _shown(first)
        )
        groups.append(f'<tbody aria-current="{"step" if number == current else "false"}">{"".join(rows)}</tbody>')
    counter = "no." if figures.unit == "step" else figures.unit  # another column is called "step"
    head = f'<tr><th colspan="2"></th>{top}</tr><tr><th colspan="2">{counter}</th>{columns * len(sides)}</tr>'
    return f'<div class="gd-scrolls gd-steps" tabindex="0"><table><thead>{head}</thead>{"".join(groups)}</table></div>'

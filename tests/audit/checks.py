"""Check my descent, on random students' loops: every fact is held against the loop that really made the path."""

import re

import numpy as np

import gdviz
from gdviz.checking import facts
from tests.audit.student_loops import BUGS, case


def _near(a, b, student):
    """As near as the digits that the student printed."""
    return np.isclose(a, b, rtol=5e-3, atol=2e-3 if student.zero_start else 2e-2, equal_nan=True)


def _column(name):
    return {"intercept": 0, "slope": 1}.get(name) if "x" not in name else int(name[-1]) + 1


def _place(update, student):
    """A path that begins with unknown weights is numbered from its first row, unless its labels say otherwise."""
    return [update] if student.zero_start else [update, update + student.updates[0]]


def _difference(fact, student):
    if fact.name == "cost" or fact.of_seeds:
        return fact.theirs != fact.right
    column, places = _column(fact.name), _place(fact.update, student)
    theirs = any(_near(fact.theirs, student.theirs[t, column], student) for t in places)
    return theirs and (not student.zero_start or _near(fact.right, student.right[fact.update, column], student))


def _arithmetic(fact, student):
    lines = [line for line in (fact.right, fact.theirs) if line]
    adds_up = all(np.isclose(before - fact.rate * gradient, after) for before, gradient, after in lines)
    if not student.zero_start:
        return adds_up
    truths = (path[fact.update - 1 : fact.update + 1, _column(fact.name)] for path in (student.right, student.theirs))
    return adds_up and all(_near(line[::2], truth, student).all() for line, truth in zip(lines, truths, strict=False))


def _counts(fact, student):
    return fact.rows <= fact.of == len(student.updates)


def _blows_up(fact, student):
    sizes = np.abs(student.right).max(axis=1)
    return not sizes[-1] < 5 * sizes[:2].max()


# Where the cause that was named is the true one. Advice, and facts about the search itself, have nothing to replay.
CHECKS = {
    facts.Matches: _counts,
    facts.Reproduced: _counts,
    facts.WithinSpread: _counts,
    facts.Difference: _difference,
    facts.Arithmetic: _arithmetic,
    facts.BlowsUp: _blows_up,
    facts.Unchecked: lambda fact, student: 0 < fact.rows < len(student.updates),
    facts.SameSteps: lambda fact, student: "rate" not in student.settings,
    facts.Inferred: lambda fact, student: "rate" not in student.settings or not re.search("rate is", fact.sentence),
}
NOT_REPLAYED = (facts.Mend, facts.Rivals, facts.Unexplained)


def outcome(student, tally):
    """ "named", "passed", "unknown", "refused" or "misnamed". A bug that leaves the path as it was is no bug."""
    with np.errstate(all="ignore"):
        harmless = np.allclose(student.theirs, student.right, 1e-6, 1e-6)
    try:
        found = gdviz.check(student.table, student.path, **student.settings)
    except gdviz.InputError:
        return "refused"
    if harmless:
        tally.record("a right loop is not accused", found.cause in (None, "unknown"), student.about)
    if found.cause == (None if harmless else student.bug):
        said = [fact for fact in found.diagnosis.facts if not isinstance(fact, NOT_REPLAYED)]
        tally.facts(said, CHECKS, student, student.about)
        return "named" if found.cause else "passed"
    return {None: "passed", "unknown": "unknown"}.get(found.cause, "misnamed")


def audit(seed, tally):
    """Two right loops and a wrong one, and for every fourth seed a right one that shuffles."""
    students = [("right", case(2 * seed)), ("right", case(2 * seed + 1)), ("wrong", case(seed, BUGS[seed % len(BUGS)]))]
    for kind, student in students + [("shuffled right", case(seed, shuffled=True))] * (seed % 4 == 0):
        harmless = kind == "wrong" and np.allclose(student.theirs, student.right, 1e-6, 1e-6)
        tally.remarks[f"{'right' if harmless else kind} loops: {outcome(student, tally)}"] += 1

"""A small corpus of students' loops. `python -m tests.audit checks N` runs any number."""

from dataclasses import replace

import gdviz
from gdviz.checking import facts
from gdviz.problems.facts import Fact
from tests.audit.checks import CHECKS, NOT_REPLAYED, audit
from tests.audit.student_loops import case
from tests.audit.tally import Tally


def test_no_right_loop_is_accused_and_most_slips_are_named():
    tally = Tally()
    for seed in range(1, 9):  # each slip, and two shuffled loops
        audit(seed, tally)
    assert tally.untrue == []
    assert tally.remarks["right loops: passed"] >= 15
    assert tally.remarks["wrong loops: named"] >= 7
    assert tally.remarks["wrong loops: misnamed"] == 0


def test_every_kind_of_fact_has_a_check():
    kinds = {kind for kind in Fact.__subclasses__() if kind.__module__ == facts.__name__}
    assert kinds == {*CHECKS, *NOT_REPLAYED}


def test_the_audit_sees_a_wrong_number():
    student = next(s for seed in range(99) if (s := case(seed, "sign")).zero_start and " array " in s.about)
    found = gdviz.check(student.table, student.path, **student.settings)
    (fact,) = (fact for fact in found.diagnosis.facts if isinstance(fact, facts.Difference))
    assert CHECKS[facts.Difference](fact, student)
    assert not CHECKS[facts.Difference](replace(fact, right=fact.right + 1), student)

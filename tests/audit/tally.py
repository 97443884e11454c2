"""Counting the statements that the audit checks, and keeping those that were untrue."""

from collections import Counter

from gdviz.problems.facts import Fact


class Tally:
    def __init__(self):
        self.checked, self.untrue, self.remarks = Counter(), [], Counter()

    def record(self, kind, true, where):
        """`where` says which problem and run this was, well enough to repeat it."""
        self.checked[kind] += 1
        if not true:
            self.untrue.append((kind, where))

    def facts(self, facts, checks, replay, where):
        """`checks` maps each type of fact to a function of the fact and the replay. A type with none is untrue."""
        for fact in facts:
            assert isinstance(fact, Fact)
            check = checks.get(type(fact))
            self.record(type(fact).__name__, check is not None and check(fact, replay), f"{where}: {fact}")

    def report(self):
        wrong = Counter(kind for kind, _ in self.untrue)
        lines = [
            f"{kind:<34}{count:>8,} checked{wrong[kind]:>6} untrue" for kind, count in sorted(self.checked.items())
        ]
        lines.append(f"{'all':<34}{self.checked.total():>8,} checked{wrong.total():>6} untrue")
        lines += [f"{count:,} {remark}" for remark, count in sorted(self.remarks.items())]
        return "\n".join([*(f"{kind}: {where}" for kind, where in self.untrue), *lines])

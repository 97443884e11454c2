"""What gradient descent needs to know about a table or a function, and what gdviz needs in order to judge a run."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from gdviz.engine.compiling import Array, Indices
from gdviz.engine.descent import descend, iterates
from gdviz.engine.history import History
from gdviz.engine.plan import Objective, Plan
from gdviz.notices import Remedy
from gdviz.problems.facts import Fact
from gdviz.problems.verdict import Judgement, Verdict

if TYPE_CHECKING:
    from gdviz.problems.method import Method, Run


class Answer(Protocol):
    """Where a run ended, in the problem's own terms: a fitted line, or a point."""

    def to_dict(self) -> dict[str, Any]: ...


AnswerType = TypeVar("AnswerType", bound=Answer)


class Problem(ABC, Generic[AnswerType]):
    objective: Objective
    unit: str  # what one move of the weights is called: "update" or "step"
    length: str  # the setting that says how long a run is: "epochs" or "steps"
    can_curve_down = False  # of the costs that Newton's method is let loose on

    # The ground.

    @abstractmethod
    def cost(self, weights: Array) -> Array:
        """The cost at each row of `weights`, for pictures. On a large table it may come from a sample."""

    @abstractmethod
    def exact_cost(self, weights: Array) -> Array:
        """The cost at each row of `weights`, for verdicts and messages."""

    @property
    @abstractmethod
    def ordinary_cost(self) -> float:
        """The size of a cost that is poor, but not absurd."""

    def gradient(self, weights: Array) -> Array:
        """At one set of weights."""
        return self.objective.gradient(weights)

    @abstractmethod
    def hessian(self, weights: Array) -> Array:
        """The second derivatives, at one set of weights."""

    @abstractmethod
    def answer(self, run: Run[AnswerType]) -> AnswerType: ...

    # Rates from theory.

    @abstractmethod
    def derived_rate(self, plan: Plan) -> float:
        """A rate that should work."""

    def bold_rate(self, plan: Plan) -> float | None:
        """A rate at which batch descent glides and sampling noise is plain to see, where that applies."""
        return None

    @abstractmethod
    def exact_limit(self, plan: Plan) -> float | None:
        """The rate above which the plan diverges, where there is a closed form for it."""

    @abstractmethod
    def rough_limit(self, plan: Plan) -> float | None:
        """About where the plan starts to fail, if that can be told without a run."""

    def can_explode(self, plan: Plan) -> bool:
        """Whether the plan surely diverges at some rate. Its limit is then that rate, and not where it first swings."""
        return False

    # Runs.

    def histories(self, method: Method[AnswerType], rates: Sequence[float]) -> Iterator[History]:
        return descend(self.objective, method.plan, rates, self.cost)

    def replayed(self, run: Run[AnswerType], updates: Indices) -> Array:
        """The weights after these updates, whether or not the run's history kept them."""
        return next(iterates(self.objective, run.plan, [run.rate], updates))

    def planned(self, plan: Plan) -> int:
        """The last update in the history of a run that neither stops early nor blows up."""
        return plan.updates

    def judging_effort(self, plan: Plan) -> float:
        """Roughly the seconds that one verdict takes, as far as that grows with the problem's size."""
        return 0.0

    @abstractmethod
    def judge(
        self, method: Method[AnswerType], rates: Sequence[float], histories: Iterator[History]
    ) -> Iterator[Judgement]:
        """The verdict on the run at each rate."""

    def onset(self, plan: Plan, judged: Iterable[Judgement], fails: Callable[[Verdict], bool]) -> int | None:
        """Which of these runs, at rising rates, marks the limit."""
        return next((at for at, judgement in enumerate(judged) if fails(judgement.verdict)), None)

    @abstractmethod
    def facts(self, run: Run[AnswerType], seconds: float) -> Iterator[Fact]:
        """What happened and why, in the order to say it. Each fact may take about `seconds` of further runs."""

    @abstractmethod
    def suggestions(self, run: Run[AnswerType]) -> Iterator[Remedy]:
        """Changes that might help, likeliest first. A `rate` among them is meant for this run alone."""

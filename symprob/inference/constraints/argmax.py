"""Which values maximise a score in every distribution that the facts allow."""

from collections.abc import Sequence

from symprob.budget import Undecided
from symprob.inference.constraints.problem import Problem
from symprob.maths.conditions import Condition, Link, Point, every, negated, some
from symprob.maths.numbers import UndefinedValue
from symprob.model.distributions import Values
from symprob.model.log_sums import without_logs
from symprob.model.terms import Aggregate, Value, ValueSymbol, with_values


class Contest:
    """The scores of an `argmax`, compared in each allowed distribution in which their conditions can all happen.

    A score that is undefined there loses. With `zero_loses`, so does a score of 0.
    """

    def __init__(
        self, problem: Problem, term: Aggregate, rows: Sequence[dict[ValueSymbol, Value]], zero_loses: bool
    ) -> None:
        self.problem = problem
        product = without_logs(term.body)
        body = product or term.body
        scores = {tuple(row.values()): problem.terms.quantity(with_values(body, row)) for row in rows}
        self._scores = {key: each for key, each in scores.items() if problem.example(each.defined) is not None}
        self._can_win = [score.requires for score in self._scores.values()]
        if product or zero_loses:  # a log of 0 loses too, but some score must be left to win
            are_positive = [problem.terms.compare(score.value, ">") for score in self._scores.values()]
            self._can_win = list(map(every, zip(self._can_win, are_positive, strict=True)))
        conditions = (some([each.has_its_conditions, negated(each.requires)]) for each in self._scores.values())
        self._defined = every([*conditions, some(self._can_win)])

    def _against(self, a: Values, b: Values, link: Link) -> Condition:
        """Where `a` has a score, and `score of a link score of b`. Any score beats one that is undefined."""
        first, second = self._scores[a], self._scores[b]
        by_value = every([second.requires, self.problem.terms.compare(first.value - second.value, link)])
        return every([first.requires, by_value if link == "=" else some([by_value, negated(second.requires)])])

    def _where(self, *conditions: Condition) -> Point | None:
        return self.problem.example(every([self._defined, *conditions]), plain=True)

    def winners(self) -> tuple[list[Values], list[Point]]:
        """The maximisers if they are always the same; or else two distributions in which they differ."""
        self.problem.require_listed()
        for leader in self._scores:
            rivals = [key for key in self._scores if key != leader]
            leads = every([self._scores[leader].requires, *(self._against(leader, rival, ">=") for rival in rivals)])
            if (first := self._where(leads)) is not None:
                break
        else:
            alone = (every([can, each.defined]) for can, each in zip(self._can_win, self._scores.values(), strict=True))
            if any(map(self.problem.is_possible, alone)):
                raise Undecided("the scores are never all defined at once")
            raise UndefinedValue(
                "in every distribution that the facts allow, a condition is impossible or no score is defined"
            )
        if (beaten := self._where(some(self._against(rival, leader, ">") for rival in rivals))) is not None:
            return [], [self._where(*(self._against(leader, rival, ">") for rival in rivals)) or first, beaten]
        ties = {
            rival: point for rival in rivals if (point := self._where(self._against(rival, leader, "="))) is not None
        }
        for rival, tied in ties.items():
            if (apart := self._where(self._against(leader, rival, ">"))) is not None:
                return [], [apart, tied]
        return [key for key in self._scores if key == leader or key in ties], []

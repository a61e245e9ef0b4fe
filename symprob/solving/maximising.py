"""Which values maximise a score in every allowed distribution."""

from collections.abc import Sequence

from symprob.algebra.conditions import Condition, Link, Point, every, some
from symprob.exact.arithmetic import NoValue
from symprob.limits import Undecided
from symprob.model.draws import Values
from symprob.model.terms import Each, Over, Value, with_values
from symprob.solving.logs import without_logs
from symprob.solving.problem import Problem


class Contest:
    """Ranges over the distributions in which every score that can be defined is. With `zero_loses`, 0 never wins."""

    def __init__(self, problem: Problem, term: Over, rows: Sequence[dict[Each, Value]], zero_loses: bool) -> None:
        self.problem = problem
        product = without_logs(term.body)
        body = product or term.body
        scores = {tuple(row.values()): problem.terms.quantity(with_values(body, row)) for row in rows}
        self._scores = {key: each for key, each in scores.items() if problem.example(each.defined) is not None}
        self._defined = every(score.defined for score in self._scores.values())
        self._can_win = [score.defined for score in self._scores.values()]
        if product or zero_loses:  # a log of 0 loses too, but some score must be left to win
            are_positive = [problem.terms.compare(score.value, ">") for score in self._scores.values()]
            self._defined = every([self._defined, some(are_positive)])
            self._can_win = list(map(every, zip(self._can_win, are_positive, strict=True)))

    def _against(self, a: Values, b: Values, link: Link) -> Condition:
        return self.problem.terms.compare(self._scores[a].value - self._scores[b].value, link)

    def _where(self, *conditions: Condition) -> Point | None:
        return self.problem.example(every([self._defined, *conditions]), plain=True)

    def winners(self) -> tuple[list[Values], list[Point]]:
        """The maximisers if they are always the same; or else two distributions in which they differ."""
        self.problem.require_listed()
        for leader in self._scores:
            rivals = [key for key in self._scores if key != leader]
            leads = every(self._against(leader, rival, ">=") for rival in rivals)
            if (first := self._where(leads)) is not None:
                break
        else:
            if any(map(self.problem.is_possible, self._can_win)):
                raise Undecided("the scores are never all defined at once")
            raise NoValue(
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

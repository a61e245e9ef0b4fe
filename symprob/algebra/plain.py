"""Points that are easy to read: off the boundary, rational, and with small denominators."""

import math

from gmpy2 import lcm

from symprob import budget
from symprob.algebra import sampling
from symprob.algebra.conditions import Condition, Sign, every
from symprob.algebra.presolve import presolved
from symprob.algebra.problems import RatioProblem, holds, is_linear, linear_point, linear_signs
from symprob.algebra.reals import RealPoint, Root
from symprob.algebra.reshaping import straightened
from symprob.algebra.satisfying import solve
from symprob.budget import Turn

_PLAIN_ENOUGH = 50
_PLAIN_DIVES = 8


def _denominator(values: RealPoint) -> float:
    if any(isinstance(each, Root) for each in values.values()):
        return math.inf
    return int(lcm(1, *(each.denominator for each in values.values())))


def solve_plainly(condition: Condition) -> RealPoint | None:
    if is_linear(condition):
        return linear_point(linear_signs(condition), plain=True)
    wishes = [Sign(each.polynomial, ">") for each in RatioProblem(condition).signs if each.link == ">="]
    if (best := solve(condition)) is None:
        return None
    with budget.attempt(Turn.PLAINER_POINT):
        for asked in [wishes, *([each] for each in wishes)]:
            if not holds(every(asked), best):
                found = solve(every([condition, *(each for each in wishes if holds(each, best)), *asked]))
                if found is not None and (_denominator(found) < math.inf or _denominator(best) == math.inf):
                    best = found
    if _denominator(best) > _PLAIN_ENOUGH:
        with budget.attempt(Turn.PLAINER_POINT):
            problem = RatioProblem(every([condition, *(each for each in wishes if holds(each, best))]))
            problem = straightened(presolved(problem))
            for seed in range(_PLAIN_DIVES):
                best = min(best, sampling.dive(problem, seed, plain=True) or best, key=_denominator)
                if _denominator(best) <= _PLAIN_ENOUGH:
                    break
    return best

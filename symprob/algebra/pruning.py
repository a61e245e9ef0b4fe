"""Drop the parts of a condition that the others imply. Each one dropped spares the later methods much work."""

from dataclasses import replace

from symprob import budget
from symprob.algebra.conditions import Sign, every, negated
from symprob.algebra.problems import RatioProblem
from symprob.algebra.satisfying import solve
from symprob.budget import Turn


def pruned(problem: RatioProblem) -> RatioProblem:
    """The condition has no choices. A part is tested only against those of no higher degree, to keep the test cheap."""
    kept = problem.signs
    with budget.attempt(Turn.PRUNING):
        for part in sorted(kept, key=_size, reverse=True):
            rest = [each for each in kept if each != part]
            simpler = [each for each in rest if each.link != "=" and _size(each)[0] <= _size(part)[0]]
            with budget.attempt(Turn.PRUNING_ONE):
                if part.link != "=" and solve(every([*simpler, negated(part)])) is None:
                    kept = rest
    return replace(problem, condition=every(kept))


def _size(part: Sign) -> tuple[int, int]:
    return part.polynomial.degree, len(part.polynomial.terms)

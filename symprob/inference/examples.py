"""Distributions to show beside a verdict."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import product

from symprob import results
from symprob.inference.constraints.problem import Problem
from symprob.inference.constraints.witness import Witness
from symprob.inference.evaluate import Evaluator
from symprob.maths.conditions import Point
from symprob.model.claims import Claim, terms_of
from symprob.model.terms import Term, mentioned
from symprob.model.variables import label

_MOST_ROWS = 32


def example(title: str, distribution: Witness, goal: Claim | Term, others: Sequence[str] = ()) -> results.Example:
    """The joint of the goal's variables and of the others too, as far as they fit in a small table."""
    model, asked = distribution.model, mentioned(*terms_of(goal))
    place = {name: at for at, name in enumerate(model.variables)}
    options = (model.bases([*asked, *others]), model.bases(asked), asked, ())
    names = sorted(next(each for each in options if model.cell_count(each) <= _MOST_ROWS), key=place.__getitem__)
    cells = distribution.joint(names) if names else {}
    combinations = product(*map(model.values, names)) if names else ()
    rows = tuple(results.Row(tuple(map(label, values)), cells.get(values, Fraction(0))) for values in combinations)
    return results.Example(title, tuple(names), rows, tuple(distribution.chosen.items()))


def examples(
    problem: Problem, goal: Claim | Term, points: Sequence[Point], title: Callable[[Evaluator], str]
) -> tuple[results.Example, ...]:
    found = [Witness(problem.knowledge, [(problem, point)]) for point in points]
    return tuple(example(title(Evaluator(each)), each, goal, problem.space.variables()) for each in found)

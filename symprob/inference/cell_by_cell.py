"""Joint tables for the engines that weigh only one event at a time."""

from collections.abc import Iterator
from itertools import product

from symprob.inference.engine import Unsupported
from symprob.inference.evaluate import Evaluator
from symprob.inference.tables import Joint
from symprob.maths.numbers import sign
from symprob.model.distributions import Values
from symprob.model.facts import FactBase
from symprob.model.infinity import few_values
from symprob.model.terms import TRUE, Prob, Term, Terms, all_of, taking


def combinations_of(model: FactBase, terms: Terms) -> Iterator[Values]:
    """Of the values that these random terms may have."""
    domains = [few_values(term, model.variables, model.values) for term in terms]
    if None in domains:
        raise Unsupported("this needs a table, and a variable has infinitely many values")
    return product(*filter(None, domains))


def joint_of_chances(evaluator: Evaluator, targets: Terms, given: Term) -> Joint:
    """What `Evaluator.joint` gives, from the probability of each cell."""
    rows = combinations_of(evaluator.model, targets)
    weights = ((row, evaluator.value(Prob(all_of([taking(targets, row), given]), TRUE), {})) for row in rows)
    return Joint({row: weight for row, weight in weights if sign(weight)}, 1, ())

"""`P(X > k)` for an unknown k. Between two values of X, it does not matter where k lies."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

from symprob.exact.arithmetic import is_rational
from symprob.model.stated import FactBase
from symprob.model.terms import LINKS, Const, Op, Term, all_of, is_random, op, parameters_in, walk
from symprob.solving.terms import replaced

_MOST_VALUES = 200


def threshold_cases(model: FactBase, event: Term) -> list[tuple[Term, Term]]:
    """Each place where the event's first unknown threshold can lie, and the event with a number from there."""
    for test in walk(event):
        if not (isinstance(test, Op) and test.operator in LINKS):
            continue
        for variable, threshold in (test.operands, test.operands[::-1]):
            if parameters_in(threshold) and not is_random(threshold) and (cuts := _cuts(model, variable)):
                places = _places(threshold, cuts)
                return [
                    (where, replaced(event, {test: replaced(test, {threshold: Const(at)})})) for where, at in places
                ]
    return []


def _cuts(model: FactBase, variable: Term) -> list[Fraction]:
    if not is_random(variable) or parameters_in(variable):
        return []
    values = model.circuit.values(model.circuit.key(variable))
    return sorted(set(map(Fraction, values))) if len(values) <= _MOST_VALUES and all(map(is_rational, values)) else []


def _places(threshold: Term, cuts: list[Fraction]) -> Iterator[tuple[Term, Fraction]]:
    yield op("<", threshold, Const(cuts[0])), cuts[0] - 1
    yield op(">", threshold, Const(cuts[-1])), cuts[-1] + 1
    yield from ((op("=", threshold, Const(cut)), cut) for cut in cuts)
    for low, high in pairwise(cuts):
        yield all_of([op(">", threshold, Const(low)), op("<", threshold, Const(high))]), (low + high) / 2

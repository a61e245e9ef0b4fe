"""Conditional entropy and mutual information, as sums of joint entropies, which are all that an engine meets."""

from collections.abc import Iterable

from symprob.model.functions import UNDEFINED
from symprob.model.terms import (
    ONE,
    ZERO,
    Aggregate,
    Const,
    Expanded,
    Moment,
    Op,
    Prob,
    Term,
    Terms,
    Value,
    is_op,
    op,
    taking,
    walk,
    with_children,
)

LOG_2 = op("log", Const(2))


def entropy(terms: Terms, others: Terms, given: Term) -> Term:
    """H(terms | others), where the event `given` happens."""
    if not others:
        return Moment("entropy", terms, given)
    parts = _joint(terms + others, given), op("neg", _joint(others, given))
    return Expanded("+", parts, _written("entropy", (terms, others), given))


def information(left: Terms, right: Terms, others: Terms, given: Term) -> Term:
    """I(left; right | others), where the event `given` happens."""
    taken = [left + right + others, others] if others else [left + right]
    parts = (
        _joint(left + others, given),
        _joint(right + others, given),
        *(op("neg", _joint(its, given)) for its in taken),
    )
    return Expanded("+", parts, _written("information", (left, right, others), given))


def _joint(terms: Terms, given: Term) -> Moment:
    return Moment("entropy", tuple(dict.fromkeys(terms)), given)


def _written(name: str, groups: tuple[Terms, ...], given: Term) -> Moment:
    return Moment(name, tuple(Op("values", each) for each in groups), given)


def by_its_chances(entropy: Moment, values: Iterable[Iterable[Value]]) -> Term:
    """A joint entropy as -Σ p log₂ p, over these combinations of values. It is for engines that have no tables.

    It has no value unless the chances total 1, as those of `W[T]` do not where T may be infinite.
    """
    chances = [Prob(taking(entropy.operands, each), entropy.given) for each in values]
    total = op("+", *(op("if", op("=", each, ZERO), ZERO, op("*", each, log_2(each))) for each in chances))
    return op("if", op("=", op("+", *chances), ONE), op("neg", total), Const(UNDEFINED))


def log_2(number: Term) -> Term:
    """log₂, which is shown as such."""
    return Expanded("/", (op("log", number), LOG_2), op("log2", number))


def has_a_natural_log(line: Term) -> bool:
    """Whether it holds a log that nothing turns into bits."""
    parts = list(walk(line))
    divisors = (each for part in parts if is_op(part, "/") for each in walk(part.operands[1]))
    return any(is_op(part, "log") for part in parts) and not any(is_op(each, "log") for each in divisors)


def with_zero_weights(term: Term) -> Term:
    """The term with 0 log 0 = 0, where the weight is a probability or the number 0."""
    if not isinstance(term, Op | Aggregate) or isinstance(term, Expanded):
        return term
    if is_op(term, "/") and is_op(term.operands[0], "log") and term.operands[1] == LOG_2:
        return log_2(*term.operands[0].operands)
    inner = with_children(term, with_zero_weights)
    if is_op(term, "*") and any(is_op(part, "log") for part in walk(term)):
        factors = (each.operands[0] if is_op(each, "neg") else each for each in term.operands)
        for weight in (each for each in factors if isinstance(each, Prob) or each == ZERO):
            return Expanded("if", (op("=", weight, ZERO), ZERO, inner), inner)
    return inner

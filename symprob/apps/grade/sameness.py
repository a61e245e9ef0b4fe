"""Whether two terms are one quantity written in two ways. Having one value is not enough."""

import math
from fractions import Fraction
from itertools import product

from symprob.maths.numbers import UndefinedValue
from symprob.model.facts import FactBase
from symprob.model.functions import fold
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    FALSE,
    TRUE,
    Const,
    Let,
    Op,
    Prob,
    RandomVar,
    Term,
    children,
    mentioned,
    op,
    with_children,
)

_ORDERLESS = frozenset(["and", "or", "+", "*", "=", "!="])
_NESTING = frozenset(["and", "or", "+", "*"])
_MOST_OUTCOMES = 1_300  # tried to compare two events; four dice have 1,296


def are_one_quantity(model: FactBase, one: Term, other: Term) -> bool:
    """A term may be from a later question, whose facts bring in names that this model lacks."""
    is_known = all(name in model.variables for term in (one, other) for name in mentioned(term))
    return is_known and are_same(model, normal_form(model, one), normal_form(model, other))


def normal_form(model: FactBase, term: Term) -> Term:
    """The term with each `let` written out, and the operands in one order where order means nothing."""
    if isinstance(term, Let):
        return normal_form(model, term.term)
    if isinstance(term, RandomVar) and (definition := without_lets(model, term, once=True)) is not term:
        return normal_form(model, definition)
    match term := with_children(term, lambda part: normal_form(model, part)):
        case Op("not", (Op("not", (inner,)),)):
            return inner
        case Op("/", (Const(int() | Fraction() as top), Const(int() | Fraction() as bottom))) if bottom:
            return Const(Fraction(top) / bottom)
        case Op("=", (RandomVar() as event, Const(bool() as value))):
            return event if value else op("not", event)
        case Op(operator, operands) if operator in _ORDERLESS:
            parts = (part for operand in operands for part in _spliced(operator, operand))
            return Op(operator, tuple(sorted(parts, key=_order)))
    return term


def _spliced(operator: str, operand: Term) -> tuple[Term, ...]:
    is_nested = operator in _NESTING and isinstance(operand, Op) and operand.operator == operator
    return children(operand) if is_nested else (operand,)


def _order(term: Term) -> str:
    """Not `repr`, which also shows how a number or a symbol was written."""
    own = (getattr(term, name, "") for name in ("operator", "kind", "name", "variable", "copy", "value"))
    return f"{type(term).__name__} {' '.join(map(str, own))}({','.join(map(_order, children(term)))})"


def are_same(model: FactBase, one: Term, other: Term) -> bool:
    """Whether two terms in `normal_form` are the same.

    Events are the same if they hold in the same outcomes, as `X > 4` and `X >= 5` may.
    """
    if one == other:
        return True
    if isinstance(one, Prob) and isinstance(other, Prob):
        return _same_event(model, one.given, other.given) and _same_event(model, one.event, other.event)
    if type(one) is not type(other) or with_children(one, lambda _: TRUE) != with_children(other, lambda _: TRUE):
        return False
    left = list(children(other))
    for part in children(one):
        places = range(len(left) if isinstance(one, Op) and one.operator in _ORDERLESS else 1)
        if (at := next((at for at in places if are_same(model, part, left[at])), None)) is None:
            return False
        del left[at]
    return True


def _same_event(model: FactBase, one: Term, other: Term) -> bool:
    if one == other:
        return True
    names = mentioned(one)
    if set(names) != set(mentioned(other)) or not set(model.any_size).isdisjoint(names):
        return False
    values = [model.values(name) for name in names]
    if math.prod(map(len, values)) > _MOST_OUTCOMES:
        return False
    try:
        outcomes = (dict(zip(names, outcome, strict=True)) for outcome in product(*values))
        return all((first := fold(one, each)) in (TRUE, FALSE) and first == fold(other, each) for each in outcomes)
    except UndefinedValue:
        return False

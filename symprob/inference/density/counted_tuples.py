"""`count{a in 1..9, b in 0..9 : …}` as a probability among equally likely tuples, which the finite engine finds."""

import math

from sympy import Expr, Integer, S

from symprob.inference.density.term_values import TermValues
from symprob.inference.engine import Engine
from symprob.maths.numbers import from_sympy, is_integer, to_sympy
from symprob.model.claims import Fact
from symprob.model.distributions import Draw, Uniform
from symprob.model.dummies import free_dummies
from symprob.model.facts import FactBase
from symprob.model.infinity import few_values
from symprob.model.support import Finite
from symprob.model.terms import (
    TRUE,
    Const,
    DummyVariable,
    Op,
    Prob,
    RandomVar,
    SetBuilder,
    Term,
    all_of,
    as_number,
    op,
    with_children,
)
from symprob.model.variables import Kind, Origin, Variable
from symprob.source import NOWHERE

_WIDEST = 2_000  # values of one index; a longer range is left to the rules for series


def tuple_count(term: SetBuilder, finite: Engine, at: TermValues) -> Expr | None:
    """None unless the ranges are short, and the condition is plain arithmetic on the indices."""
    dummies = {each.dummy for each in term.ranges}
    if any(each.name in at.model.names.quantities for each in dummies):
        return None

    def plain(part: Term) -> Term:
        if isinstance(part, DummyVariable) and part in dummies:
            return RandomVar(part.name)
        if not dummies.isdisjoint(free_dummies(part)):
            if not isinstance(part, Op):
                raise _NotPlain
            return with_children(part, plain)
        if isinstance(value := at.value(part), str | bool):
            return Const(value)
        if not (number := to_sympy(value)).is_Rational:
            raise _NotPlain
        return Const(from_sympy(number))

    model, events = FactBase(), list[Term]()
    try:
        for dummy, low, high in term.ranges:
            index, ends = RandomVar(dummy.name), (plain(low), plain(high))
            lows, highs = (_whole_values(model, end) for end in ends)
            if not (values := range(min(lows), max(highs) + 1)):
                return S.Zero
            if values.stop - values.start > _WIDEST:
                return None
            _draw(model, dummy.name, values)
            events += [
                op(link, index, end) for link, end in zip((">=", "<="), ends, strict=True) if type(end) is not Const
            ]
        events.append(plain(term.condition))
    except _NotPlain:
        return None
    chance = finite.under([]).at(model).under(model.facts).evaluator().value(Prob(all_of(events), TRUE), {})
    return to_sympy(as_number(chance)) * Integer(math.prod(len(model.values(name)) for name in model.variables))


class _NotPlain(Exception):
    pass


def _whole_values(model: FactBase, end: Term) -> list[int]:
    values = few_values(end, model.variables, model.values) or ()
    if not values or not all(is_integer(each) for each in values):
        raise _NotPlain
    return [int(each) for each in values]


def _draw(model: FactBase, name: str, values: range) -> None:
    draw = Draw((name,), TRUE, Uniform((Const(values[0]), Const(values[-1]))), False, ())
    model.put_variable(Variable(name, Kind.NUMBER, Finite(tuple(values)), Origin.DRAWN, NOWHERE))
    model.add_node(name)
    model.journal.append_at(model.draws, name, draw)
    model.add_fact(Fact(draw, NOWHERE))

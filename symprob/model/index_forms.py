"""The indices of members and the ends of ranges, as terms and as affine forms."""

from collections.abc import Container
from dataclasses import replace
from fractions import Fraction

from symprob.maths.affine import Affine
from symprob.model.dummies import free_dummies
from symprob.model.terms import (
    ZERO,
    Calculus,
    Const,
    DummyVariable,
    Indexed,
    Member,
    MemberValue,
    Moment,
    Op,
    Param,
    Prob,
    Term,
    joined,
    op,
    parameters_in,
    with_children,
)


def affine(term: Term) -> Affine | None:
    """The index or the size as an affine form in the names of its parameters and dummies, if it is one."""
    match term:
        case Const(int() | Fraction() as number) if number.denominator == 1:
            return Affine.of(int(number))
        case Param(name) | DummyVariable(name):
            return Affine.of(name)
        case Op("+" | "neg" | "*" as operator, operands):
            parts = [part for part in map(affine, operands) if part is not None]
            if len(parts) < len(operands):
                return None
            if operator != "*":
                return sum(parts, Affine()) * (-1 if operator == "neg" else 1)
            if len(parts) == 2 and (factor := min(parts).number) is not None:
                return max(parts) * factor
    return None


def index_of(term: Term) -> Affine:
    """`affine`, for a term that is known to be one."""
    found = affine(term)
    assert found is not None
    return found


def term_of(index: Affine, parameters: Container[str]) -> Term:
    """The term for an affine form. A name in it is a dummy, unless it is one of the parameters."""
    parts: list[Term] = []
    for name, times in sorted([*index.multiples, ("", index.constant)], key=lambda each: each[1] < 0):
        part: Term = Const(abs(times))
        if name:
            named = Param(name) if name in parameters else DummyVariable(name)
            part = named if abs(times) == 1 else op("*", part, named)
        parts += [part if times > 0 else op("neg", part)] if times else []
    return Const(index.constant) if index.number is not None else joined("+", parts, ZERO)


def series_as_indexed(term: Term) -> Term:
    """A series between whole ends as the sum over that range; any other term as it is."""
    if isinstance(term, Calculus) and term.operator == "series" and all(map(affine, term.limits)):
        return Indexed("+", term.dummy, term.limits[0], term.limits[1], term.body)
    return term


def as_a_list(term: Indexed) -> Term | None:
    """For printing, the body with a range in place of each index: `X[2..n] > X[1..n-1]`. None if that would not do."""
    name, parameters, ends = term.dummy.name, parameters_in(term), (term.low, term.high)

    def ranged(part: Term) -> Term:
        if isinstance(part, Member | MemberValue) and (index := affine(part.index)) and index.times(name) == 1:
            shift = index - name
            moved = (end if (at := affine(end)) is None else term_of(at + shift, parameters) for end in ends)
            return replace(part, index=op("..", *moved))
        return part if isinstance(part, Prob | Moment) else with_children(part, ranged)

    listed = ranged(term.body)
    return None if listed == term.body or term.dummy in free_dummies(listed) else listed

"""What in a model takes calculus: variables with infinitely many values, and terms that only their engine knows."""

from collections.abc import Callable, Iterable, Mapping
from itertools import product

from symprob import limits
from symprob.maths.numbers import is_rational
from symprob.model.circuit import spellings
from symprob.model.functions import ASSOCIATIVE, UNDEFINED, on_outcome, outcome_of
from symprob.model.support import EVENT_VALUES, Infinite
from symprob.model.terms import (
    LOGIC,
    MOMENT_KINDS,
    Calculus,
    Const,
    Indexed,
    Member,
    Moment,
    Op,
    Prob,
    RandomVar,
    SetBuilder,
    Term,
    Value,
    has_probability,
    is_argmax,
    is_random,
    walk,
)
from symprob.model.variables import Variable


def takes_calculus(*terms: Term) -> bool:
    """Whether the terms hold a `Calculus`, a set, infinity, a density, a quantile or an approximation."""
    for part in walk(*terms):
        if isinstance(part, Op):
            if part.operator == "oo":
                return True
        elif not isinstance(part, (Const, RandomVar, Prob)) and (
            isinstance(part, Calculus | SetBuilder)
            or (is_argmax(part) and part.symbols[0].is_a_parameter)
            or (isinstance(part, Moment) and part.kind not in (*MOMENT_KINDS, "entropy"))
        ):
            return True
    return False


def few_values(
    term: Term, variables: Mapping[str, Variable], listed: Callable[[str], Iterable[Value]]
) -> tuple[Value, ...] | None:
    """The values of a random term, where its form shows that they are finitely many. Some may never occur.

    `if T < 900 then -2 else 3` has two, though T has infinitely many. `listed` gives those of a finite variable.
    """

    def of(part: Term) -> tuple[Value, ...] | None:
        if isinstance(part, RandomVar):
            variable = variables[part.name]
            if variable.definition:
                return of(variable.definition)
            return None if isinstance(variable.support, Infinite) else tuple(listed(part.name))
        if not is_random(part):
            return None if has_probability(part) or takes_calculus(part) else (outcome_of(part, {}),)
        if isinstance(part, Member) and part.family in variables:  # of a chain
            return of(RandomVar(part.family))
        if isinstance(part, Indexed) and part.operator in LOGIC:
            return EVENT_VALUES
        if not isinstance(part, Op):
            return None
        if part.operator in LOGIC:
            return EVENT_VALUES
        domains = []
        for operand in part.operands[part.operator == "if" :]:
            if (domain := of(operand)) is None:
                return None
            domains.append(domain)
        if part.operator == "if":
            return tuple(dict.fromkeys([*domains[0], *domains[1]]))
        while part.operator in ASSOCIATIVE and len(domains) > 2:
            domains.append(_image(part.operator, [domains.pop(), domains.pop()]))
        return _image(part.operator, domains)

    if (found := of(term)) is None:
        return None
    if chosen := spellings(found):
        found = tuple(dict.fromkeys(chosen.get(each, each) for each in found))
    is_numeric = all(is_rational(each) and not isinstance(each, bool) for each in found)
    return tuple(sorted(found)) if is_numeric else found


def _image(operator: str, domains: list[tuple[Value, ...]]) -> tuple[Value, ...]:
    found: dict[Value, None] = {}
    for values in product(*domains):
        value = on_outcome(operator, *values)
        found[int(value) if isinstance(value, bool) else value] = None
        limits.require("max_values", len(found), "this expression")
    return tuple(value for value in found if value is not UNDEFINED)

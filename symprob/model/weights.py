"""Which factor of a product is the weight of another's condition.

As in textbooks, `P(B | A) P(A)` is 0 where `P(A)` is 0. `P(B | A) P(C)` stays undefined there, even if `P(C)` is 0.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import product

from symprob.model.events import negation
from symprob.model.facts import FactBase
from symprob.model.functions import outcome_of
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    ZERO,
    Aggregate,
    Const,
    Let,
    Op,
    Prob,
    RandomVar,
    Term,
    Terms,
    Value,
    all_of,
    conjuncts,
    measures_in,
    mentioned,
    op,
    replaced,
    walk,
)

_MOST_OUTCOMES = 4096  # past this many, two events are compared one variable at a time


def weights_of(model: FactBase, factors: Sequence[Term], place: int) -> list[int]:
    """The places of the factors that weigh the conditions of this one, or in turn theirs, as the chain rule does."""
    reached, pending = {place}, [place]
    while pending:
        conditions = [each.given for each in measures_in(factors[pending.pop()])]
        fresh = [
            at
            for at, factor in enumerate(factors)
            if at not in reached and any(_weighs(model, factor, condition) for condition in conditions)
        ]
        reached.update(fresh)
        pending += fresh
    return sorted(reached - {place})


def _weighs(model: FactBase, factor: Term, condition: Term) -> bool:
    """Whether the factor is 0 only where the chance of an event that bears on the condition is."""
    match factor:
        case Prob(event):
            return _bears_on(model, event, condition)
        case Op("^" | "/" | "neg" | "sqrt" | "abs", (inner, *_)) | Let(_, inner) | Aggregate(body=inner):
            return _weighs(model, inner, condition)
        case Op("*", parts) | Op("if", (_, *parts)):
            return any(_weighs(model, part, condition) for part in parts)
        case Op("+", parts) if not any(
            isinstance(part, Op) and part.operator == "neg" for part in walk(*parts, stop=(Prob,))
        ):
            return any(_weighs(model, part, condition) for part in parts)
        case Op("+", (Const(1), Op("neg", (Prob(event),)))):
            return _bears_on(model, negation(event), condition)
        case Op("+"):
            event_found = _as_one_event(model, factor)
            return event_found is not None and _bears_on(model, event_found, condition)
    return False


def _as_one_event(model: FactBase, total: Term) -> Term | None:
    """The event whose chance is 0 just where this signed sum is: `A and not B` for `P(A) - P(A, B)`.

    None if the terms could cancel, as those of `P(X = 1) - P(X = 2)` could.
    """
    measures = measures_in(total)
    chances = [each for each in measures if isinstance(each, Prob)]
    if len(chances) < len(measures) or len({each.given for each in chances}) != 1 or not _is_linear(total):
        return None
    counted = without_lets(model, replaced(total, {each: each.event for each in chances}))
    if (outcomes := _outcomes(model, counted)) is None:
        return None
    values = [outcome_of(counted, outcome) for outcome in outcomes]
    numbers = [value for value in values if isinstance(value, int | Fraction)]
    if len(numbers) < len(values) or min(numbers) < 0 < max(numbers):
        return None
    return op("!=", counted, ZERO)


def _is_linear(term: Term) -> bool:
    match term:
        case Op("+" | "neg", parts):
            return all(map(_is_linear, parts))
        case Op("*", (Const(), inner)):
            return _is_linear(inner)
    return isinstance(term, Prob | Const)


def _bears_on(model: FactBase, event: Term, condition: Term) -> bool:
    """Whether the two share a part, or can both hold while all or a part of one implies all or a part of the other."""
    if not set(conjuncts(event)).isdisjoint(conjuncts(condition)):
        return True
    if set(model.bases(mentioned(event))).isdisjoint(model.bases(mentioned(condition))):
        return False
    event, condition = without_lets(model, event), without_lets(model, condition)
    ours, theirs = conjuncts(event), conjuncts(condition)
    if not set(ours).isdisjoint(theirs):
        return True
    if (outcomes := _outcomes(model, all_of([event, condition]))) is None:
        return _may_both_hold(model, event, condition)

    def where(part: Term) -> set[int]:
        return {at for at, outcome in enumerate(outcomes) if outcome_of(part, outcome) is True}

    def sets(parts: Terms) -> list[tuple[set[str], set[int]]]:
        found = [(set(mentioned(part)), where(part)) for part in parts]
        return [(set(mentioned(*parts)), set.intersection(*(each for _, each in found))), *found]

    of_event, of_condition = sets(ours), sets(theirs)
    if of_event[0][1].isdisjoint(of_condition[0][1]):
        return False
    return any(names & others and (a <= b or b <= a) for (names, a), (others, b) in product(of_event, of_condition))


def _outcomes(model: FactBase, term: Term) -> list[dict[str, Value]] | None:
    """Each way for the term's variables to take values. None if they are too many, or it holds anything unknown."""
    names = mentioned(term)
    if not _is_plain(term) or not all(map(model.is_listed, names)) or model.cell_count(names) > _MOST_OUTCOMES:
        return None
    return [dict(zip(names, values, strict=True)) for values in product(*map(model.values, names))]


def _is_plain(term: Term) -> bool:
    return all(isinstance(each, Op | RandomVar | Const) for each in walk(term))


def _may_both_hold(model: FactBase, event: Term, condition: Term) -> bool:
    """Whether the events may happen together. False only if between them they leave some variable no value."""
    parts: dict[str, list[Term]] = {}
    for part in conjuncts(event) + conjuncts(condition):
        if len(names := mentioned(part)) == 1 and _is_plain(part):
            parts.setdefault(names[0], []).append(part)
    shared = set(mentioned(event)).intersection(mentioned(condition), parts)
    return all(
        any(all(outcome_of(part, {name: value}) for part in parts[name]) for value in model.values(name))
        for name in shared
    )

"""Which factor of a product is the weight of another's condition.

As in textbooks, `P(B | A) P(A)` is 0 where `P(A)` is 0. `P(B | A) P(C)` stays undefined there, even if `P(C)` is 0.
"""

from collections.abc import Sequence

from symprob.model.facts import FactBase
from symprob.model.functions import outcome_of
from symprob.model.terms import Const, Let, Op, Prob, RandomVar, Term, conjuncts, measures_in, mentioned, walk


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
    """Whether the factor holds a probability of something that the condition is about, and does not rule out."""
    match factor:  # these are 0 only where one of their own factors is
        case Op("^" | "/" | "neg" | "sqrt" | "abs", (inner, *_)) | Let(_, inner):
            return _weighs(model, inner, condition)
        case Op("*", parts):
            return any(_weighs(model, part, condition) for part in parts)
    if isinstance(factor, Prob) and not _may_both_hold(model, factor.event, condition):
        return not set(conjuncts(factor.event)).isdisjoint(conjuncts(condition))
    events = (each.event for each in measures_in(factor) if isinstance(each, Prob))
    return not set(model.bases(mentioned(*events))).isdisjoint(model.bases(mentioned(condition)))


def _may_both_hold(model: FactBase, event: Term, condition: Term) -> bool:
    """Whether the events may happen together. False only if between them they leave some variable no value."""
    parts: dict[str, list[Term]] = {}
    for part in conjuncts(event) + conjuncts(condition):
        if len(names := mentioned(part)) == 1 and all(isinstance(each, Op | RandomVar | Const) for each in walk(part)):
            parts.setdefault(names[0], []).append(part)
    shared = set(mentioned(event)).intersection(mentioned(condition), parts)
    return all(
        any(all(outcome_of(part, {name: value}) for part in parts[name]) for value in model.values(name))
        for name in shared
    )

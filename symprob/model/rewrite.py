"""Terms written out or with parts replaced, and the parts of a term that can leave it undefined."""

from collections.abc import Mapping, Sequence

from symprob.model.claims import Claim, Disjoint, Independence, terms_of
from symprob.model.facts import FactBase
from symprob.model.functions import outcome_of
from symprob.model.terms import (
    Const,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    conjuncts,
    is_random,
    mentioned,
    op,
    walk,
    with_children,
)

_PARTIAL = frozenset(["/", "mod", "^", "!", "C", "sqrt", "log"])

_MOST_SUMMANDS = 10_000  # lets that each use the one before twice would double it each time


def replaced(term: Term, changes: Mapping[Term, Term]) -> Term:
    return changes[term] if term in changes else with_children(term, lambda part: replaced(part, changes))


def is_partial(term: Term) -> bool:
    """Whether its own operation has no value for some operands."""
    match term:
        case Op("^", (_, Const(int(exponent)))):
            return exponent < 0
    return isinstance(term, Op) and term.operator in _PARTIAL


# § Which variables a quantity or a claim needs the joint distribution of.


def scopes(model: FactBase, goal: Claim | Term) -> list[tuple[str, ...]]:
    if isinstance(goal, Independence | Disjoint):
        return [mentioned(*terms_of(goal))]
    found = []
    for atom in walk(*terms_of(goal)):
        if isinstance(atom, Moment) and atom.kind == "E":
            found += [mentioned(part, atom.given) for part in summands(model, atom.operands[0])]
        elif isinstance(atom, Prob | Moment):
            found.append(mentioned(atom))
    return found


def summands(model: FactBase, term: Term) -> list[Term]:
    """Terms that add up to this one. Expectation is linear, so it needs no joint distribution of them."""
    found: list[Term] = []
    pending = [term]
    while pending and len(found) + len(pending) < _MOST_SUMMANDS:
        match part := pending.pop():
            case Op("+" | "count", parts):
                pending += reversed(parts)
            case RandomVar(name) if _is_a_sum(model, definition := model.variables[name].definition) and definition:
                pending.append(definition)
            case Op("neg", (inner,)) if _is_a_sum(model, inner):
                found += [op("neg", each) for each in summands(model, inner)]
            case Op("/", (inner, divisor)) if _is_a_sum(model, inner) and not is_random(divisor):
                found += [op("/", each, divisor) for each in summands(model, inner)]
            case Op("*", (factor, inner)) if _is_a_sum(model, inner) and not is_random(factor):
                found += [op("*", factor, each) for each in summands(model, inner)]
            case _:
                found.append(part)
    return found + pending


def _is_a_sum(model: FactBase, term: Term | None) -> bool:
    if isinstance(term, RandomVar):
        term = model.variables[term.name].definition
    return isinstance(term, Op) and term.operator in ("+", "count")


# § Which factor of a product is the weight of another's condition. As in textbooks, `P(B | A) P(A)` is 0 where `P(A)`
# is 0. `P(B | A) P(C)` stays undefined there, even if `P(C)` is 0.


def weights_of(model: FactBase, factors: Sequence[Term], place: int) -> list[int]:
    """The places of the factors that weigh the conditions of this one, or in turn theirs, as the chain rule does."""
    reached, pending = {place}, [place]
    while pending:
        conditions = [each.given for each in _quantities(factors[pending.pop()])]
        fresh = [
            at
            for at, factor in enumerate(factors)
            if at not in reached and any(_weighs(model, factor, condition) for condition in conditions)
        ]
        reached.update(fresh)
        pending += fresh
    return sorted(reached - {place})


def _quantities(term: Term) -> list[Prob | Moment]:
    return [part for part in walk(term, stop=(Prob, Moment)) if isinstance(part, Prob | Moment)]


def _weighs(model: FactBase, factor: Term, condition: Term) -> bool:
    """Whether the factor holds a probability of something that the condition is about, and does not rule out."""
    if isinstance(factor, Prob) and not _may_both_hold(model, factor.event, condition):
        return not set(conjuncts(factor.event)).isdisjoint(conjuncts(condition))
    events = (each.event for each in _quantities(factor) if isinstance(each, Prob))
    return not set(model.bases(mentioned(*events))).isdisjoint(model.bases(mentioned(condition)))


def _may_both_hold(model: FactBase, event: Term, condition: Term) -> bool:
    """False only if their parts on some one variable leave it no value."""
    parts: dict[str, list[Term]] = {}
    for part in conjuncts(event) + conjuncts(condition):
        if len(names := mentioned(part)) == 1 and all(isinstance(each, Op | RandomVar | Const) for each in walk(part)):
            parts.setdefault(names[0], []).append(part)
    shared = set(mentioned(event)).intersection(mentioned(condition), parts)
    return all(
        any(all(outcome_of(part, {name: value}) for part in parts[name]) for value in model.values(name))
        for name in shared
    )

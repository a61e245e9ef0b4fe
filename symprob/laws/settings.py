"""What the laws may bring in, read off the terms at hand and the facts."""

from collections.abc import Sequence

from symprob.inference.knowledge import CompiledModel
from symprob.laws.events import negation
from symprob.laws.rewrites import Cases, Setting
from symprob.model.claims import Disjoint
from symprob.model.terms import (
    Const,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    ValueSymbol,
    conjuncts,
    op,
    walk,
    with_children,
)

_MOST_VALUES = 12


def probabilities_in(*terms: Term) -> list[Prob]:
    return list(dict.fromkeys(part for part in walk(*terms, stop=(Prob, Moment)) if isinstance(part, Prob)))


def replaced(term: Term, old: Term, new: Term) -> Term:
    if term == old:
        return new
    return term if isinstance(term, Prob | Moment) else with_children(term, lambda part: replaced(part, old, new))


def cases_for(knowledge: CompiledModel, event: Term) -> list[Cases]:
    """The ways to split the outcomes so that this event is one of the cases."""
    event = negation(event) if isinstance(event, Op) and event.operator in ("not", "!=") else event
    found = []
    match event:
        case Op("=", (RandomVar(name), ValueSymbol() as symbol)) if symbol.variable == name:
            return [Cases.values_of(symbol)]
        case Op("=", (RandomVar(name) as variable, Const())) if len(knowledge.model.values(name)) <= _MOST_VALUES:
            found.append(Cases(tuple(op("=", variable, Const(value)) for value in knowledge.model.values(name))))
    for fact in knowledge.facts:
        if isinstance(claim := fact.content, Disjoint) and event in claim.events:
            found.append(Cases(claim.events, assumes=Disjoint(claim.events, exhaustive=True)))
    return [*found, Cases.either(event)]


def setting_of(knowledge: CompiledModel, terms: Sequence[Term]) -> Setting:
    chances = probabilities_in(*terms)
    groups = list(dict.fromkeys(conjuncts(side) for each in chances for side in (each.event, each.given)))
    events = dict.fromkeys(event for group in groups for event in group)
    orders = []
    for term in terms:  # a chain starts with the factor that has the fewest conditions
        factors = sorted(probabilities_in(term), key=lambda each: len(conjuncts(each.given)))
        for listed in (factors, probabilities_in(term)):
            orders.append(tuple(dict.fromkeys(event for each in listed for event in conjuncts(each.event))))
    cases = dict.fromkeys(each for event in events for each in cases_for(knowledge, event))
    return Setting(list(cases), orders, groups)

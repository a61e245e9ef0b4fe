"""Variables that may have any values, but for which two values settle a question.

Let X occur only as a whole member of independences, and never as a condition or a parent. Replace it by the event
X = x. Each independence that held still holds, and for a suitable x one that failed still fails; no other fact changes.
"""

from collections.abc import Iterator, Sequence

from symprob.model.claims import Edges, Independence, Loaded, Query
from symprob.model.distributions import Draw
from symprob.model.facts import Component, FactBase
from symprob.model.terms import RandomVar
from symprob.model.variables import Origin


def as_good_as_events(model: FactBase, topics: Sequence[Component], said: Sequence[Query]) -> frozenset[str]:
    """Of the undeclared variables in these facts and questions, those that may be taken for events."""
    if not model.any_size:
        return frozenset()
    names = (*(name for topic in topics for name in topic.names), *(n for each in said for n in model.subjects(each)))
    found = {name for name in names if name in model.any_size and model.variables[name].origin is Origin.PROVISIONAL}
    if found:
        contents = (*(fact.content for topic in topics for _, fact in topic.facts), *said)
        found.difference_update(name for each in contents for name in _values_matter(model, each))
    return frozenset(found)


def _values_matter(model: FactBase, said: Query | Edges | Draw | Loaded) -> Iterator[str]:
    """The names that a fact or a question uses other than as a whole member of an independence, or a child."""
    match said:
        case Edges(pairs):
            yield from model.under([parent for parent, _ in pairs])
            yield from model.under([child for _, child in pairs if model.variables[child].definition])
        case Independence(members=members, given=given, condition=condition):
            built = (
                term for term in members if not isinstance(term, RandomVar) or model.variables[term.name].definition
            )
            yield from (name for term in (*built, *given, condition) for name in _values_matter(model, term))
        case _:
            yield from model.subjects(said)

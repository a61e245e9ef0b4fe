"""The part of a model that a graph shows, and what a question marks on it."""

from symprob.maths.separation import Separation, dependency_graph
from symprob.model.claims import Best, Independence, Query, splits, terms_of
from symprob.model.facts import FactBase
from symprob.model.terms import Moment, Prob, RandomVar, conjuncts, mentioned, observed, walk
from symprob.model.variables import MESSAGE_MARK
from symprob.render.svg.graph import Diagram, Parents


def diagram(model: FactBase, query: Query | None = None) -> Diagram:
    """The model's graph, with the nodes that the query asks about, those that it is given, and an open path."""
    parents = {node: list(its) for node, its in model.parents.items() if MESSAGE_MARK not in node}
    if query is None:
        return Diagram(parents)
    asked, given = _roles(query)
    _add_lets(model, parents, [*asked, *given])
    path = _open_path(parents, query) if isinstance(query, Independence) else ()
    return Diagram(parents, frozenset(parents.keys() & asked), frozenset(parents.keys() & given), path)


def _roles(query: Query) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The variables asked about, and those given. Where probabilities have different conditions, none is given."""
    if isinstance(query, Best):
        return query.targets, mentioned(query.evidence)
    if isinstance(query, Independence):
        return mentioned(*query.members), mentioned(*query.given, query.condition)
    terms = terms_of(query)
    conditions = {part.given for part in walk(*terms) if isinstance(part, Prob | Moment)}
    given = mentioned(*conditions) if len(conditions) == 1 else ()
    return tuple(name for name in mentioned(*terms) if name not in given), given


def _add_lets(model: FactBase, parents: Parents, names: list[str]) -> None:
    """Adds each `let` of nodes among the names, as a child of what it is built from."""
    for name in names:
        if name in model.variables and all(base in parents for base in model.bases([name])):
            for part in model.under([name]):
                if definition := model.variables[part].definition:
                    parents.setdefault(part, list(mentioned(definition)))


def _open_path(parents: Parents, claim: Independence) -> tuple[str, ...]:
    """A path that the given nodes leave open, or an empty one.

    None is shown under evidence such as `X > 3`, which does not block a path as knowing X would.
    """
    given = (*claim.given, *map(observed, conjuncts(claim.condition)))
    if not all(isinstance(term, RandomVar) and term.name in parents for term in (*claim.terms[:-1], *given)):
        return ()
    separation = Separation(dependency_graph(parents), mentioned(*given))
    paths = (separation.open_path(mentioned(*left), set(mentioned(*right))) for left, right in splits(claim))
    return tuple(map(str, next(filter(None, paths), ())))

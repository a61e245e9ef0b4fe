"""Which parts of a question bear on each other, read from the graph of the draws or from the facts."""

from collections.abc import Sequence
from itertools import combinations, product

import networkx as nx

from symprob.model.claims import Independence
from symprob.model.facts import FactBase
from symprob.model.terms import TRUE, ZERO, Const, RandomVar, Term, all_of, conjuncts, members_in, mentioned, replaced
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_formulas.drawn_terms import are_members_independent, pinned_variables


def independent_groups(model: FactBase, parts: Sequence[Term], given: Term) -> list[tuple[list[Term], Term]]:
    """The random terms in groups that are independent given the event, each with the conditions that bear on it.

    They are the components of the moral graph, once the variables with given values are taken out of it. The graph
    says nothing of what is not in it, so then there is one group.
    """
    conditions = conjuncts(given)
    if members_in(*parts, given) or model.off_the_graph(mentioned(*parts, given)):
        return [(list(parts), given)]
    fixed = set(mentioned(*pinned_variables(model, given)))
    graph: nx.Graph[str | int] = nx.Graph()
    pending: list[str] = []
    for at, term in enumerate((*parts, *conditions)):  # each is a child of its variables
        graph.add_node(at)
        graph.add_edges_from((at, name) for name in model.bases(mentioned(term)))
        pending += model.bases(mentioned(term))
    seen = set(pending)
    while pending:  # each family hangs on a node of its own, which joins the parents also where the child is fixed
        name = pending.pop()
        parents = list(model.parents.get(name, ()))
        graph.add_edges_from((f"{name} |", each) for each in (name, *parents))
        pending += set(parents) - seen
        seen.update(parents)
    free = graph.subgraph(graph.nodes - fixed)
    groups = []
    for component in nx.connected_components(free):
        if members := [part for at, part in enumerate(parts) if at in component]:
            near = fixed & nx.node_boundary(graph, component)
            bearing = (
                each
                for at, each in enumerate(conditions, len(parts))
                if at in component or (set(mentioned(each)) <= fixed and not near.isdisjoint(mentioned(each)))
            )
            groups.append((members, all_of(bearing)))
    return sorted(groups, key=lambda group: parts.index(group[0][0]))


def groups_by_the_facts(context: Context, parts: Sequence[Term], given: Term) -> list[tuple[list[Term], Term]]:
    """`independent_groups`, also of variables that are off the graph and are stated to be independent."""
    model, conditions = context.model, conjuncts(given)
    if not model.off_the_graph(mentioned(*parts, given)):
        return independent_groups(model, parts, given)
    graph = nx.Graph((each, name) for each in (*parts, *conditions) for name in model.bases(mentioned(each)))
    graph.add_nodes_from((*parts, *conditions))
    apart = [[each for each in (*parts, *conditions) if each in its] for its in nx.connected_components(graph)]
    if not apart[1:] or not are_pairwise_independent(context, list(map(all_of, apart))):
        return [(list(parts), given)]
    groups = (([it for it in parts if it in its], all_of(it for it in conditions if it in its)) for its in apart)
    return [each for each in groups if each[0]]


def relevant_conditions(model: FactBase, term: Term, given: Term) -> Term:
    """The conditions of which the term is not independent, given the others."""
    return independent_groups(model, [term], given)[0][1] if conjuncts(given) else given


def are_known_independent(model: FactBase, terms: Sequence[Term], given: Term) -> bool:
    return len(independent_groups(model, terms, given)) == len(terms)


def are_alike(model: FactBase, terms: list[Term], given: Term) -> bool:
    """Whether they are independent, and one function each of a variable with the same draw."""
    shapes = set()
    for term in terms:
        names = mentioned(term)
        if len(names) != 1 or names[0] in mentioned(given) or not (draws := model.draws.get(names[0])):
            return False
        if any(len(each.targets) > 1 for each in draws):
            return False
        shapes.add((replaced(term, {RandomVar(names[0]): ZERO}), *((each.condition, each.law) for each in draws)))
    groups = independent_groups(model, terms, given)
    return len(shapes) == 1 and len(groups) == len(terms) and len({bearing for _, bearing in groups}) == 1


def are_pairwise_independent(context: Context, terms: Sequence[Term], given: Term = TRUE) -> bool:
    """Whether each two of the terms are independent, given the event. False means not shown."""
    if members_in(*terms, given):
        if given != TRUE or not are_members_independent(context, *terms):
            return False
        pairs = (each for a, b in combinations(terms, 2) for each in product(members_in(a), members_in(b)))
        return all(a.family != b.family or (a != b and type(a.index) is type(b.index) is Const) for a, b in pairs)
    if are_unconnected(context, terms, given):
        return True
    names = [tuple(context.model.bases(mentioned(term))) for term in terms]
    is_stated = context.engine.has_tables and given == TRUE
    return is_stated and all(context.reasons.are_separated(a, b, ()) for a, b in combinations(names, 2))


def are_unconnected(context: Context, terms: Sequence[Term], given: Term) -> bool:
    """Whether nothing in the facts joins the terms, which makes them mutually independent."""
    groups = tuple(tuple(map(RandomVar, context.model.bases(mentioned(term)))) for term in terms)
    are_disjoint = sum(map(len, groups)) == len(set[Term]().union(*groups))
    return are_disjoint and context.evaluator.are_apart(Independence(groups, (), given))

"""Verdicts on independence: from the graph where it can say yes, and from the numbers otherwise."""

from dataclasses import dataclass
from itertools import islice

from symprob import limits
from symprob.inference.finite.compiled import CompiledModel
from symprob.inference.judge import splits
from symprob.maths.separation import Separation, Vertex, dependency_graph
from symprob.model.claims import Independence
from symprob.model.terms import Const, Op, RandomVar, Term, Terms, conjuncts, mentioned
from symprob.model.unparse import text_of

_MOST_PATHS = 4


@dataclass(frozen=True)
class GraphFinding:
    separated: bool
    reason: str


def by_the_graph(knowledge: CompiledModel, claim: Independence) -> GraphFinding | None:
    """None where the claim is about a variable outside the graph."""
    separation = _separation(knowledge, claim)
    if separation is None:
        return None
    for left, right in splits(claim):
        if path := separation.open_path(_nodes(left), set(_nodes(right))):
            return GraphFinding(False, f"the path {separation.describe(path, _name)}")
    return GraphFinding(True, _blocked(separation, claim))


def every_path(knowledge: CompiledModel, claim: Independence, most: int) -> list[str]:
    """Each path between the sides, with what blocks or opens it."""
    separation = _separation(knowledge, claim)
    if separation is None:
        return []
    paths = (path for left, right in splits(claim) for path in separation.paths(_nodes(left), _nodes(right), most + 1))
    lines = [separation.describe(path, _name) for path in islice(paths, most + 1)]
    return lines[:most] + [f"and more; {limits.flag('max_work')} shows more of them"] * (len(lines) > most)


def _separation(knowledge: CompiledModel, claim: Independence) -> Separation | None:
    model = knowledge.model
    names = model.under(mentioned(*claim.terms))
    if any(name not in model.parents and model.variables[name].definition is None for name in names):
        return None
    given = (*claim.given, *map(observed, conjuncts(claim.condition)))
    compound = [term for term in (*claim.terms[:-1], *given) if not isinstance(term, RandomVar)]
    parents: dict[Vertex, tuple[Vertex, ...]] = {node: tuple(its) for node, its in model.parents.items()}
    parents |= {name: mentioned(each) for name in names if (each := model.variables[name].definition)}
    parents |= {term: mentioned(term) for term in compound}
    return Separation(dependency_graph(parents), _nodes(given))


def observed(event: Term) -> Term:
    """`X = 1` and `not X` are observations of X. Any other event is a node of its own."""
    match event:
        case Op("=", (RandomVar() as variable, Const())) | Op("not", (RandomVar() as variable,)):
            return variable
    return event


def _nodes(terms: Terms) -> list[Vertex]:
    return [term.name if isinstance(term, RandomVar) else term for term in terms]


def _name(node: Vertex) -> str:
    return f"({text_of(node)})" if isinstance(node, Term) else text_of(RandomVar(str(node)))


def _blocked(separation: Separation, claim: Independence) -> str:
    pairs = islice(splits(claim), _MOST_PATHS + 1)
    paths = (path for left, right in pairs for path in separation.paths(_nodes(left), _nodes(right)))
    lines = [separation.describe(path, _name) for path in islice(paths, _MOST_PATHS + 1)]
    if not lines:
        return "no path in the graph joins them"
    more = ["and so is every other path"] * (len(lines) > _MOST_PATHS)
    return (
        f"the path {lines[0]}"
        if len(lines) == 1
        else "\n".join(["every path is blocked:", *lines[:_MOST_PATHS], *more])
    )

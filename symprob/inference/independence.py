"""What the graph says of an independence: the paths between its sides, and which of them are blocked."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from symprob.maths.separation import Path, Separation, Vertex, dependency_graph
from symprob.model.claims import Independence, splits
from symprob.model.distributions import StatedPiece
from symprob.model.facts import FactBase
from symprob.model.terms import RandomVar, Terms, conjuncts, mentioned, observed


@dataclass(frozen=True)
class Paths:
    """The paths between the groups of a claim. A vertex is a variable's name, or a compound term."""

    claim: Independence
    separation: Separation

    @cached_property
    def open_path(self) -> Path | None:
        """A shortest path that nothing blocks, or None if the groups are d-separated."""
        paths = (self.separation.open_path(_nodes(left), set(_nodes(right))) for left, right in splits(self.claim))
        return next(filter(None, paths), None)

    def all(self, most: int) -> Iterator[Path]:
        """Up to `most` paths for each of the first `most` splits of the groups, shortest first."""
        for _, (left, right) in zip(range(most), splits(self.claim), strict=False):
            yield from self.separation.paths(_nodes(left), _nodes(right), most)


def paths_between(model: FactBase, claim: Independence) -> Paths | None:
    """None where the claim is about a variable outside the graph."""
    if model.chains.are_run_by(claim):
        return None
    names = model.under(mentioned(*claim.terms))
    if any(name not in model.parents and model.variables[name].definition is None for name in names):
        return None
    if model.calculus_facts and any(
        isinstance(each[0].law, StatedPiece) and name in model.parents for name, each in model.draws.items()
    ):
        return None  # a stated density is a node only so that it can be a parent, and the graph says nothing of it
    given = (*claim.given, *map(observed, conjuncts(claim.condition)))
    compound = [term for term in (*claim.terms[:-1], *given) if not isinstance(term, RandomVar)]
    parents: dict[Vertex, tuple[Vertex, ...]] = {node: tuple(its) for node, its in model.parents.items()}
    parents |= {name: mentioned(each) for name in names if (each := model.variables[name].definition)}
    parents |= {term: mentioned(term) for term in compound}
    return Paths(claim, Separation(dependency_graph(parents), _nodes(given)))


def is_as_stated(model: FactBase, path: Path) -> bool:
    """Whether it takes none of the edges that join the variables of one draw, such as `(X, Y) ~ …`."""
    pairs = (pair for pair in pairwise(path) if all(each in model.draws for each in pair))
    return not any(b in model.draws[str(a)][0].targets for a, b in pairs)


def _nodes(terms: Terms) -> list[Vertex]:
    return [term.name if isinstance(term, RandomVar) else term for term in terms]

"""Graphs whose independences the facts entail, by which a proof or a solution may split a joint probability."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, permutations
from typing import TypeAlias

from symprob import budget
from symprob.budget import Price
from symprob.inference.engine import Engine
from symprob.inference.symbolic.normal_form import Marginals, NotSymbolic
from symprob.maths.quotients import Quotient
from symprob.model.claims import Claim, Relation
from symprob.model.separable import Separable, fewest_parents, separable
from symprob.model.terms import ZERO, Const, Op, Prob, RandomVar, Term, ValueSymbol, conjuncts

_Parents: TypeAlias = Mapping[str, Sequence[str]]
_MOST_ORDERS = 120
_MOST_GRAPHS = 12


def implied_graphs(engine: Engine, names: Sequence[str]) -> Iterator[_Parents]:
    """A few graphs over `names`, as each node's parents, that every allowed distribution obeys. The sparsest is first.

    Each is the stated graph with the other variables added in some order. There are none if no edge or independence
    bears on the names.
    """
    statements = [each for each in independences(engine) if not each.names.isdisjoint(names)]
    stated = {node: list(its) for node, its in engine.model.parents.items()}
    if not statements and not any(name in stated for name in names):
        return
    stated = {node: fewest_parents(node, its, statements) for node, its in stated.items()}
    tied = sorted(
        {name for each in statements for name in each.names},
        key=lambda n: (not any(n in e.given for e in statements), n),
    )
    anchors = [name for name in dict.fromkeys([*names, *tied]) if name in stated]
    last = [name for name in names if name not in stated and name not in tied]
    graphs: dict[tuple[frozenset[str], ...], _Parents] = {}
    for order in islice(permutations(name for name in tied if name not in stated), _MOST_ORDERS):
        added = [*order, *last]
        budget.spend(Price.GRAPH_NODE * len(added) * len(statements))
        parents = {name: fewest_parents(name, [*anchors, *added[:at]], statements) for at, name in enumerate(added)}
        graphs.setdefault(_pattern(parents), stated | parents)
    yield from sorted(graphs.values(), key=lambda graph: sum(map(len, graph.values())))[:_MOST_GRAPHS]


def _pattern(parents: _Parents) -> tuple[frozenset[str], ...]:
    """The same for graphs with the same independences: their edges, and their colliders with parents apart."""
    edges = {frozenset((a, b)) for b, its in parents.items() for a in its}
    colliders = {
        frozenset((a, b, f"→{c}"))
        for c, its in parents.items()
        for a in its
        for b in its
        if a < b and frozenset((a, b)) not in edges
    }
    return tuple(sorted(edges | colliders, key=sorted))


def independences(engine: Engine) -> dict[Separable, Claim]:
    """The independences that the facts state, outright or as an equation, each with the claim that states it."""
    claims = (fact.content for fact in engine.facts if isinstance(fact.content, Claim))
    return {found: claim for claim in claims if (found := separable(claim) or _stated_as_an_equation(engine, claim))}


def _stated_as_an_equation(engine: Engine, content: Claim) -> Separable | None:
    """The independence that `P(x, y | z) = P(x | z) P(y | z)`, or a rearrangement of it, states."""
    match content:
        case Relation(Op("=", (left, right))) if _is_a_product(left) and _is_a_product(right):
            marginals = Marginals(engine.model, None, writes_out=False)
        case _:
            return None
    try:
        ratio: Quotient = marginals.of(left) * marginals.of(right) ** -1
    except NotSymbolic:
        return None
    powers = {marginals.cube_of(factor) or frozenset(): power for factor, power in ratio.powers.items()}
    whole = max(powers, key=len, default=frozenset())
    halves = [cube for cube, power in powers.items() if power == -powers[whole]]
    is_general = all(isinstance(value, ValueSymbol) and value.variable == name for name, value in whole)
    if ratio.scale != 1 or len(halves) != 2 or not is_general or frozenset() in powers or abs(powers[whole]) != 1:
        return None
    shared = halves[0] & halves[1]
    if (
        halves[0] | halves[1] != whole
        or powers.keys() - {whole, *halves} != {shared} - {frozenset()}
        or powers.get(shared, powers[whole]) != powers[whole]
    ):
        return None
    return Separable({name: at for at, half in enumerate(halves) for name, _ in half - shared}, frozenset(dict(shared)))


def _is_a_product(side: Term) -> bool:
    """Whether it is a product of probabilities at each value of their variables, and of numbers other than 0.

    Any other factor may be 0, and then must not cancel.
    """
    match side:
        case Op("*" | "/", parts):
            return all(map(_is_a_product, parts))
        case Prob(event, given):
            return all(map(_is_at_each_value, conjuncts(event) + conjuncts(given)))
    return isinstance(side, Const) and side != ZERO


def _is_at_each_value(event: Term) -> bool:
    match event:
        case Op("=", (RandomVar(name), ValueSymbol(variable))):
            return name == variable
    return False

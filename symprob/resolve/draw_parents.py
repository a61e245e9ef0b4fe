"""The parents of a draw: its condition, their place in the graph, and long sums that stand as one parent."""

import math
from collections.abc import Sequence

from symprob.errors import ModelError, NamingError
from symprob.model.claims import Claim, Edges, Fact, Independence
from symprob.model.distributions import Listed, NamedDistribution, law_terms, with_terms
from symprob.model.facts import FactBase, facts_of
from symprob.model.functions import ASSOCIATIVE
from symprob.model.rewrite import scopes
from symprob.model.support import Derived
from symprob.model.terms import (
    TRUE,
    Op,
    RandomVar,
    Term,
    ValueSymbol,
    all_of,
    conjuncts,
    free_symbols,
    is_observation,
    is_op,
    is_random,
    mentioned,
    parameters_in,
    with_children,
)
from symprob.model.unparse import text_of
from symprob.model.variables import Kind, Origin, Variable
from symprob.resolve import calls
from symprob.resolve.lists import families_in, names_in, plain_name
from symprob.resolve.lookup import bare_variable, exactly
from symprob.resolve.scope import Place, Scope
from symprob.source import Span
from symprob.syntax import ast

# Past so many combinations of its variables' values, a sum, count or extreme becomes a parent of its own.
_MOST_ROWS = 512
# Two conditions are known not to overlap only if they are about the same parents, so these are left alone for longer.
_MOST_ROWS_IN_A_CONDITION = 2**14
_FEWEST_PARENTS = 3


def condition_of(scope: Scope, given: ast.Exprs) -> tuple[Term, tuple[str, ...]]:
    """The condition and the variables in it. `| X` and `| X = x` hold for each value."""
    with scope.at(Place.INSIDE), scope.known_names_only():
        event = calls.events(scope, given)
    if given:
        _refuse_loose_symbols(event, given)
    parts = [scope.filled_in(part, given[0], False) for part in conjuncts(event) if not bare_variable(part)]
    for part in parts:
        if (unknown := parameters_in(part)) and not scope.model.rests_on_infinite(*mentioned(as_variables(part))):
            raise ModelError(f"this needs a number for `{unknown[0]}`", given[0].span, "state it above")
    return as_variables(all_of(parts)), mentioned(as_variables(event))


def without_events_for_both(scope: Scope, given: ast.Exprs, law: NamedDistribution | Listed) -> ast.Exprs:
    """Leaves out each bare event that the distribution uses: `Y | X ~ bernoulli(0.1 + 0.8 X)` gives both rows.

    It may do so through a `let` that is built only from what stands after the bar.
    """
    model, lists = scope.model, [_listed(scope, item) for item in given]
    known = {id(each): _variable_in(scope, each) for parts in lists for each in parts}
    names = list(filter(None, known.values()))
    events = {name for name in names if model.variables[name].kind in (Kind.EVENT, Kind.OPEN)}
    if unused := events.difference(law.variables):
        lets = [name for name in law.variables if set(model.bases([name])) <= set(model.bases(names))]
        events -= unused.difference(model.under(lets))
    kept: list[ast.Expr] = []
    for item, parts in zip(given, lists, strict=True):
        rest = [each for each in parts if known[id(each)] not in events]
        kept += rest if len(rest) < len(parts) else [item]
    return tuple(kept)


def _listed(scope: Scope, item: ast.Expr) -> Sequence[ast.Expr]:
    """The items of `(X1, X2)` or `X[1..2]`. Anything else is one item."""
    match item := ast.lone(item):
        case ast.Group("(", items, ()) if len(items) > 1:
            return [each for part in items for each in _listed(scope, part)]
    return names_in(scope, (item,)) if next(families_in(item), None) is item else [item]


def _variable_in(scope: Scope, item: ast.Expr) -> str:
    """The variable that is all of the item. Empty if there is none."""
    name = plain_name(scope, item)
    known = (name and exactly(scope, name)) or ""
    return known if known in scope.model.variables else ""


def _refuse_loose_symbols(condition: Term, given: ast.Exprs) -> None:
    """`x` is X itself only beside `X = x`, or where it is compared with nothing random. In `Y = x` it is any value."""
    parts = conjuncts(condition)
    for part in parts:
        for symbol in free_symbols(part):
            is_tied = Op("=", (RandomVar(symbol.variable), symbol)) in parts
            if not is_tied and (symbol.copy or is_random(part)):
                written, whole = text_of(symbol), text_of(RandomVar(symbol.variable))
                message = f"`{written}` may be the variable `{whole}`, or each of its values"
                hint = f"write `{whole}` for the variable; for each value, use the `v` of `for v in {whole}:`"
                raise NamingError(message, given[0].span.to(given[-1].span), hint)


def as_variables(term: Term) -> Term:
    if is_observation(term):
        return term
    return RandomVar(term.variable) if isinstance(term, ValueSymbol) else with_children(term, as_variables)


def make_nodes(model: FactBase, parents: Sequence[str], span: Span) -> None:
    """A parent that only facts describe joins the graph, below any nodes that those facts tie it to."""
    if not (outside := model.off_the_graph(parents)):
        return
    described = (name for name in outside if name not in model.draws)  # a stated density is a table of its own
    pairs = [(node, name) for name in described for node in _nodes_tied_to(model, name, outside, span)]
    for parent, child in pairs:
        model.add_edge(parent, child, span)
        model.journal.append_at(model.edge_parents, child, parent)
    if pairs:
        model.add_fact(Fact(Edges(tuple(pairs)), span))


def _nodes_tied_to(model: FactBase, name: str, joining: Sequence[str], span: Span) -> list[str]:
    """The nodes that share a probability with the variable in some fact. Refuses it unless all that do are nodes."""
    message = f"`{name}` is not in the graph, so nothing can be drawn given it"
    ties: dict[str, None] = {}
    for fact in facts_of(model.topics.about([name])):
        claim = fact.content
        for together in map(model.bases, scopes(model, claim) if isinstance(claim, Claim) else ()):
            if name not in together or _is_as_the_graph_says(claim, together, joining):
                continue
            if other := next((each for each in model.off_the_graph(together) if each != name), None):
                hint = f"line {fact.span.line} ties it to `{other}`; give their edges, as in `{name} -> {other}`"
                raise ModelError(message, span, hint)
            ties |= dict.fromkeys(together)
    if name not in ties:
        hint = f"draw `{name}` first, state its probability, or put it in the graph with an edge, as in `{name} -> …`"
        raise ModelError(message, span, hint)
    return [each for each in ties if each != name]


def _is_as_the_graph_says(claim: object, names: Sequence[str], roots: Sequence[str]) -> bool:
    """Whether it only says that some of the new nodes are independent."""
    is_plain = isinstance(claim, Independence) and not claim.given and claim.condition == TRUE
    return is_plain and set(names) <= set(roots)


def require_numbers_in_lets(model: FactBase, parents: Sequence[str], span: Span) -> None:
    """Refuses a parent that is a `let` with an unknown parameter, since each of its values needs a row."""
    for name in model.under(parents):
        definition = model.variables[name].definition
        for parameter in parameters_in(definition) if definition else ():
            hint = f"state it above this draw, as in `{parameter} = 2`"
            raise ModelError(f"the values of `{name}` need a number for `{parameter}`", span, hint)


def summarised(
    model: FactBase, condition: Term, law: NamedDistribution | Listed, parents: tuple[str, ...], span: Span
) -> tuple[Term, NamedDistribution | Listed, tuple[str, ...]]:
    """The condition, distribution and parents, with each long sum, count or extreme made one parent, as by a `let`.

    `B[t] ~ bernoulli((1 + count(B[1..t-1]))/(t + 1))` then has t rows, and not one for each of 2^(t-1) histories.
    """
    if len(parents) < _FEWEST_PARENTS:
        return condition, law, parents
    summaries = _Summaries(model, span)
    condition = all_of(summaries.within(part, _MOST_ROWS_IN_A_CONDITION) for part in conjuncts(condition))
    law = with_terms(law, lambda term: summaries.within(term, _MOST_ROWS))
    listed = (name for name in parents if name not in summaries.covered)
    return condition, law, tuple(dict.fromkeys([*listed, *mentioned(condition, *law_terms(law))]))


class _Summaries:
    def __init__(self, model: FactBase, span: Span) -> None:
        self._model, self._span = model, span
        self.covered: set[str] = set()

    def within(self, term: Term, most: int) -> Term:
        if not is_op(term, *ASSOCIATIVE, "count_distinct") or not self._is_long(term, most):
            return with_children(term, lambda part: self.within(part, most))
        self.covered.update(mentioned(term))
        name = text_of(term)
        if name not in self._model.variables:
            kind = Kind.EVENT if term.operator in ("and", "or") else Kind.NUMBER
            self._model.put_variable(Variable(name, kind, Derived(), Origin.LET, self._span, term))
        return RandomVar(name) if self._model.variables[name].definition == term else term

    def _is_long(self, term: Op, most: int) -> bool:
        if sum(map(is_random, term.operands)) < _FEWEST_PARENTS or parameters_in(term):
            return False
        if self._model.rests_on_infinite(*mentioned(term)):
            return False
        return math.prod(len(self._model.values(name)) for name in mentioned(term)) > most

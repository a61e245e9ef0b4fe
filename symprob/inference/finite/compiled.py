"""The facts sorted into tables for the graph's nodes, groups of variables outside the graph, and constraints."""

from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TypeVar, cast

from symprob import budget
from symprob.budget import Price
from symprob.inference.finite.implied import Implied
from symprob.inference.finite.network import Network
from symprob.inference.tables import CPT, Constraint, StatedEntry, as_entry
from symprob.inference.unroll import symbol_values
from symprob.maths.graphs import Groups
from symprob.maths.numbers import is_rational
from symprob.model.claims import Claim, Edges, Fact, Loaded, Relation
from symprob.model.distributions import Draw
from symprob.model.facts import FactBase
from symprob.model.functions import fold
from symprob.model.rewrite import scopes
from symprob.model.terms import (
    Const,
    Op,
    Param,
    Term,
    Value,
    conjuncts,
    free_symbols,
    has_probability,
    is_op,
    op,
    with_values,
)

_T = TypeVar("_T")


class CompiledModel:
    """Some facts in the form that the evaluator and the solver work from.

    A fact that gives an entry of a node's table goes into `tables`, from which `network` is made. Any other claim is a
    constraint. Variables outside the graph that one probability mentions together are joined in `groups`.
    """

    def __init__(self, model: FactBase, facts: Sequence[Fact]) -> None:
        self.model, self.facts = model, facts
        self.parents: dict[str, dict[str, None]] = {}
        self.tables: dict[str, CPT] = {}
        self.constraints: list[Constraint] = []  # those about no variable outside the graph, or several groups
        self.groups = Groups[str]()
        self._about: dict[str, list[tuple[Constraint, StatedEntry | None]]] = {}  # by a variable outside the graph
        self._anchors: dict[str, dict[str, None]] = {}
        self._implied: dict[tuple[frozenset[str], frozenset[str]], tuple[Implied, Network]] = {}
        self.is_consistent = False  # as far as is known
        self.doubt = ""  # why it is not known that the facts can all hold
        self._derived: dict[object, object] = {}
        claims = [each for fact in facts if isinstance(fact.content, Claim) for each in self._split(fact.content, fact)]
        budget.spend(Price.FACT * (len(facts) + len(claims)))
        self.known = _stated_parameters(claims)
        self._build_graph()
        self._file_claims(claims)
        self.network = Network(model, self.tables)

    def derived(self, kind: Callable[["CompiledModel"], _T]) -> _T:
        """`kind(self)`, made once. This is how the solver keeps its work for as long as these facts are in use."""
        if kind not in self._derived:
            self._derived[kind] = kind(self)
        return cast(_T, self._derived[kind])

    def _split(self, claim: Claim, fact: Fact) -> Iterator[Constraint]:
        """One comparison at a time, for each value of its symbols, with any number on the right."""
        if not isinstance(claim, Relation):
            yield Constraint(claim, (fact.span,))
            return
        for part in _with_common_number(conjuncts(claim.formula)):
            for values in symbol_values(self.model, free_symbols(part)):
                yield Constraint(Relation(with_values(part, values)), (fact.span,))

    def _add_node(self, name: str, parents: Sequence[str]) -> None:
        pending = deque([name, *parents])
        while pending:
            if (node := pending.popleft()) not in self.parents:
                self.parents[node] = dict.fromkeys(parts := self.model.variables[node].parts)
                pending += parts
        self.parents[name].update(dict.fromkeys(parents))

    def _build_graph(self) -> None:
        for fact in self.facts:
            match fact.content:
                case Edges(pairs):
                    for parent, child in pairs:
                        self._add_node(child, [parent])
                case Draw(targets) as draw:
                    for target in targets:
                        self._add_node(target, draw.parents)
                case Loaded(nodes):
                    for node in nodes:
                        self.parents[node.name] = dict.fromkeys(node.parents)
                        self.tables[node.name] = CPT((node.name,), node.parents, loaded=node, spans={fact.span: None})
        for fact in self.facts:
            if isinstance(drawn := fact.content, Draw):
                table = self._table(drawn.targets, drawn.from_urn)
                self.constraints += table.add_draw(self.model, drawn, fact.span, self.known)
        for name in self.parents:
            if self.model.variables[name].definition is None:
                self._table((name,), from_urn=False)

    def _table(self, targets: tuple[str, ...], from_urn: bool) -> CPT:
        if targets[0] not in self.tables:
            parents = dict.fromkeys(
                parent for name in targets for parent in self.parents[name] if parent not in targets
            )
            self.tables.update(dict.fromkeys(targets, CPT(targets, tuple(parents), from_urn)))
        return self.tables[targets[0]]

    def _file_claims(self, claims: list[Constraint]) -> None:
        """Puts each claim in a node's table, under a variable outside the graph, or in `constraints`."""
        entries: dict[str, list[StatedEntry]] = {}
        for claim in claims:
            entry = as_entry(self.model, claim, self.known)
            table = self.tables.get(entry.variable) if entry else None
            if (
                entry
                and table
                and len(table.targets) == 1
                and not table.from_urn
                and entry.given.keys() == set(table.parents)
            ):
                entries.setdefault(entry.variable, []).append(entry)
                continue
            sides = [self.sides(scope) for scope in scopes(self.model, claim.claim)]
            for outside, anchors in sides:
                self.groups.join(outside)
                for name in outside[:1]:
                    self._anchors.setdefault(name, {}).update(dict.fromkeys(anchors))
            if len(sides) == 1 and sides[0][0]:
                self._about.setdefault(sides[0][0][0], []).append((claim, entry))
            else:
                self.constraints.append(claim)
        for name, its in entries.items():
            self.constraints += self.tables[name].add_entries(self.model, its)

    def sides(self, names: Sequence[str], placed: Container[str] = ()) -> tuple[list[str], list[str]]:
        """The variables outside the graph that `names` rest on, and the nodes (or lets of nodes) beside them.

        The variables in `placed` count as nodes.
        """
        outside, inside = {}, {}
        pending, seen = list(reversed(names)), set(names)
        is_off = self._off_the_graph(names, placed)
        while pending:
            variable = self.model.variables[name := pending.pop()]
            if name not in is_off:
                inside[name] = True
            elif variable.definition is None:
                outside[name] = True
            else:
                pending += (fresh := [part for part in reversed(variable.parts) if part not in seen])
                seen.update(fresh)
        return list(outside), list(inside)

    def _off_the_graph(self, names: Sequence[str], placed: Container[str]) -> set[str]:
        """Of these and their parts, the variables outside the graph and the lets that rest on any."""
        pending: list[str] = []
        readers: dict[str, list[str]] = {}
        for name in self.model.under([name for name in names if name not in self.parents]):
            variable = self.model.variables[name]
            for part in variable.parts:
                readers.setdefault(part, []).append(name)
            if not (variable.definition or name in self.parents or name in placed):
                pending.append(name)
        found = set()
        while pending:
            found.add(name := pending.pop())
            pending += readers.pop(name, ())
        return found

    def implied(self, outside: Sequence[str], beside: Sequence[str] = ()) -> tuple[Implied, Network]:
        """Tables for these variables and all that facts tie to them, and the network with those tables added."""
        variables = self.groups.with_all_joined(outside)
        anchors = dict.fromkeys([*(anchor for name in variables for anchor in self._anchors.get(name, ())), *beside])
        key = frozenset(variables), frozenset(anchors)
        if key not in self._implied:
            about = [each for name in variables for each in self._about.get(name, ())]
            entries = [entry for _, entry in about if entry]
            implied = Implied(self.model, variables, list(anchors), [claim for claim, _ in about], entries)
            self._implied[key] = implied, self.network.extended(implied.tables)
        return self._implied[key]

    def facts_about(self, outside: Iterable[str]) -> list[Constraint]:
        """The claims that are filed under these variables outside the graph. Each is under just one variable."""
        return [constraint for name in outside for constraint, _ in self._about.get(name, ())]

    def network_for(self, names: Sequence[str]) -> Network:
        """The network, with the tables that the facts imply for any of these variables that are outside the graph."""
        outside, beside = self.sides(names)
        return self.implied(outside, beside)[1] if outside else self.network

    def all_constraints(self) -> Iterator[Constraint]:
        """Every claim that must be checked, since no table makes it true."""
        yield from self.constraints
        for group in self.groups.all():
            yield from self.implied(group)[0].constraints


def _with_common_number(parts: Sequence[Term]) -> Iterator[Term]:
    """`P(A) = P(B) = 1/4` says that each is 1/4."""
    pairs = [part.operands for part in parts if is_op(part, "=")]
    is_a_chain = len(pairs) == len(parts) and all(a[1] == b[0] for a, b in pairwise(pairs))
    if is_a_chain and pairs:
        chain = [pairs[0][0], *(right for _, right in pairs)]
        numbers = [side for side in chain if not has_probability(side)]
        common = next((side for side in numbers if isinstance(fold(side, {}), Const)), numbers[-1] if numbers else None)
        if common is not None:
            chain.remove(common)
            number = folded if isinstance(folded := fold(common, {}), Const) else common
            yield from (op("=", side, number) for side in chain)
            return
    yield from parts


def _stated_parameters(claims: Sequence[Constraint]) -> dict[str, Value]:
    """The parameters that facts such as `p = 1/3` and `q = 1 - p` set."""
    definitions = []
    for constraint in claims:
        match constraint.claim:
            case Relation(Op("=", sides)):
                definitions += [(a.name, b) for a, b in (sides, sides[::-1]) if isinstance(a, Param)]
    known: dict[str, Value] = {}
    count = -1
    while count < len(known):
        count = len(known)
        for name, definition in definitions:
            if isinstance(value := fold(definition, known), Const) and is_rational(value.value):
                known.setdefault(name, value.value)
    return known

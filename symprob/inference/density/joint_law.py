"""The joint distribution of some terms, from the nodes that they rest on, where the facts give it."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import product

from sympy import Expr, Integer

from symprob import limits
from symprob.inference.density.closure import Ensemble, closed
from symprob.inference.density.linear_normals import without_joint_normals
from symprob.inference.density.members import MemberRow
from symprob.inference.density.needed_independence import require_a_joint
from symprob.inference.density.stated_nodes import CdfNode, DensityNode, StatedNode
from symprob.inference.density.term_values import TermValues
from symprob.inference.density.urn_nodes import UrnNode
from symprob.inference.density.worlds import DrawnNode, Fixed, LawNode, TableNode, Unstated, World
from symprob.inference.engine import Engine
from symprob.inference.evaluate import Evaluator
from symprob.inference.tables import Underdetermined
from symprob.maths.calculus.forms import NoRule
from symprob.maths.graphs import Groups
from symprob.maths.numbers import UndefinedValue, parameters, to_sympy
from symprob.model.claims import Fact, Independence
from symprob.model.distributions import Draw, Listed, NamedDistribution, StatedPiece, Tabulated, Values
from symprob.model.facts import FactBase
from symprob.model.functions import UNDEFINED
from symprob.model.rewrite import without_lets
from symprob.model.support import Integers, Reals
from symprob.model.terms import (
    TRUE,
    Calculus,
    Const,
    Indexed,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    Terms,
    all_of,
    as_number,
    children,
    conjuncts,
    mentioned,
    op,
    taking,
    walk,
    with_children,
)
from symprob.model.unparse import text_of
from symprob.model.variables import Variable, not_listed


def ancestry(model: FactBase, names: Iterable[str]) -> list[str]:
    """The variables that are no `let`s among these and all that they rest on, parents first."""
    found: dict[str, None] = {}
    pending, seen = [(name, False) for name in reversed(list(names))], set[str]()
    while pending:
        name, is_done = pending.pop()
        variable = model.variables[name]
        if is_done:
            found |= {} if variable.definition else {name: None}
        elif name not in seen:
            seen.add(name)
            drawn = (each for draw in model.draws.get(name, ()) for each in (*draw.parents, *draw.targets))
            above = dict.fromkeys([*variable.parts, *model.parents.get(name, ()), *drawn])
            pending += [(name, True), *((each, False) for each in above if each not in seen)]
    return list(found)


def beyond_tables(model: FactBase, names: Iterable[str]) -> set[str]:
    """Of these variables and their ancestors, those with infinitely many values, and those drawn below them."""
    found: set[str] = set()
    for name in ancestry(model, names):
        draws = model.draws.get(name, ())
        above = model.bases([*model.parents.get(name, ()), *(parent for draw in draws for parent in draw.parents)])
        if name in model.infinite or not found.isdisjoint(above) or any(map(model.takes_calculus, draws)):
            found.add(name)
    return found


class JointLaw:
    """The nodes of some facts. The variables that tables describe are left to `finite`, an engine for their facts."""

    def __init__(
        self,
        model: FactBase,
        facts: Sequence[Fact],
        finite: Engine,
        untabled: Collection[str],
        nodes: Mapping[str, LawNode] | None = None,
    ) -> None:
        self._facts = facts
        self.model, self.finite, self.untabled = model, finite, untabled
        self._draws: dict[str, list[Draw]] = {}
        for draw in (fact.content for fact in facts if isinstance(fact.content, Draw)):
            for target in draw.targets:
                self._draws.setdefault(target, []).append(draw)
        self._claims = [fact.content for fact in facts if isinstance(fact.content, Independence)]
        self._nodes = dict(nodes or {})
        self._by_rows: dict[object, str] = {}
        self.member_rows: Sequence[MemberRow] = ()  # the draws of families of unknown size
        subjects = (name for fact in facts for name in model.subjects(fact.content))
        self.parameters = list(dict.fromkeys(name for name in subjects if name not in model.variables))

    def extended(self, variables: dict[str, Variable], nodes: Sequence[LawNode]) -> "JointLaw":
        """The same law with more variables, none of which is a parent of its own."""
        by_name = {name: node for node in nodes for name in node.names}
        parents = {name: [each for each in (*its.parents, *its.names) if each != name] for name, its in by_name.items()}
        model = self.model.with_variables(variables, parents)
        return JointLaw(model, self._facts, self.finite, {*self.untabled, *variables}, self._nodes | by_name)

    def node(self, name: str) -> LawNode:
        """The node of a variable that is beyond the tables, with its `let`s written out."""
        if name not in self._nodes:
            node = self._made(name).rewritten(lambda term: without_lets(self.model, term))
            self._nodes |= dict.fromkeys(node.names, node)
        return self._nodes[name]

    def _made(self, name: str) -> LawNode:
        model, draws = self.model, self._draws.get(name, [])
        given = set(model.under([each for draw in draws for each in (*draw.parents, *draw.targets)]))
        for parent in (parent for parent in model.parents.get(name, ()) if parent not in given):
            hint = f"draw it, as in `{name} | {parent} ~ …`"
            raise Unstated(f"nothing gives the distribution of `{name}` given its parent `{parent}`", hint)
        if not draws:
            raise Unstated(f"nothing gives the distribution of `{name}`", f"draw it, as in `{name} ~ …`")
        if draws[0].from_urn:
            if draws[0].parents or not isinstance(draws[0].law, Listed | NamedDistribution):
                raise NoRule("an urn cannot depend on a variable, beside a parameter or infinitely many values")
            return UrnNode(draws[0].targets, draws[0].law)
        names = draws[0].targets
        if pieces := tuple((draw.condition, draw.law) for draw in draws if isinstance(draw.law, StatedPiece)):
            whole = frozenset(each for each in names if isinstance(model.variables[each].support, Integers))
            return (CdfNode if pieces[0][1].kind == "cdf" else DensityNode)(names, pieces, whole)
        rows = tuple((draw.condition, draw.law) for draw in draws if not isinstance(draw.law, StatedPiece))
        keys = draws[0].parents if isinstance(draws[0].law, Tabulated) else ()
        return DrawnNode(names, rows, tuple(map(RandomVar, keys)))

    def may_be_continuous(self, term: Term) -> bool:
        """Whether the term is built from a variable that can take any real value."""
        return any(isinstance(self.model.variables[name].support, Reals) for name in self.model.bases(mentioned(term)))

    def has_a_density(self, term: Term) -> bool:
        """Whether the term is a variable that is continuous whatever its parents are."""
        return isinstance(term, RandomVar) and term.name in self.untabled and self.node(term.name).has_a_density

    def named_law_of(self, term: Term) -> NamedDistribution | None:
        """The named distribution of a term that is one variable beyond the tables, with no parents."""
        node = self.node(term.name) if isinstance(term, RandomVar) and term.name in self.untabled else None
        return node.only_law if isinstance(node, DrawnNode) and not node.parents else None

    def is_tabled(self, term: Term) -> bool:
        """Whether the engine for finite variables can take the term as it is."""
        return all(map(self._is_plain, walk(term)))

    def _is_plain(self, part: Term) -> bool:
        if isinstance(part, RandomVar):
            return part.name in self.model.variables and part.name not in self.untabled
        if isinstance(part, Const):
            return isinstance(part.value, str) or part.value is UNDEFINED or not parameters(part.value)
        return isinstance(part, Op)

    def representative(self, name: str) -> str:
        """The first variable that has the same distribution and, like this one, no parents."""
        if name not in self.untabled or not isinstance(node := self.node(name), DrawnNode):
            return name
        return name if node.parents or len(node.names) > 1 else self._by_rows.setdefault(node.rows, name)

    def blocks(self, names: Sequence[str]) -> Groups[str]:
        """These variables and their ancestors, in groups that are independent. Raises `Unstated` if that is open."""
        model, above = self.model, ancestry(self.model, names)
        groups = Groups[str]()
        for name in above:
            groups.join([name, *model.bases(self._above(name))])
        outside = [name for name in above if name not in self.untabled and name not in model.parents]
        if outside:  # facts may tie them to each other, and to any node
            groups.join([name for name in above if name not in self.untabled])
        nodes = {name: self.node(name) for name in above if name in self.untabled}
        if nodes and (outside or any(isinstance(node, StatedNode) for node in nodes.values())):
            ancestors = {name: ancestry(model, [name]) for name in above}
            require_a_joint(set(model.bases(names)), ancestors, nodes, outside, groups.all(), self._claims)
        return groups

    def _above(self, name: str) -> list[str]:
        drawn = (each for draw in self._draws.get(name, ()) for each in (*draw.parents, *draw.targets))
        return [*self.model.parents.get(name, ()), *drawn]

    def ensemble(self, terms: Terms, at: TermValues, kept: Collection[str] = ()) -> Ensemble:
        """The nodes that terms without `let`s need, after the closure laws, and the terms in those nodes' variables.

        The variables in `kept` stay as they are.
        """
        names = [*mentioned(*terms), *kept]
        self.blocks(names)
        needed = (self.node(name) for name in ancestry(self.model, names) if name in self.untabled)
        held = (op("abs", RandomVar(name)) for name in kept)  # which no law sees through
        whole = Ensemble({node.names[0]: node for node in needed}, (*terms, *held))
        nodes, terms_left = closed(without_joint_normals(whole, at), at)
        tabled: dict[Term, Term] = {}

        def with_tabled_parts(term: Term) -> Term:
            if mentioned(term) and self.is_tabled(term):
                return tabled.setdefault(term, RandomVar(f"tabled {len(tabled)}"))
            return with_children(term, with_tabled_parts) if isinstance(term, Op | Calculus | Indexed) else term

        terms = tuple(map(with_tabled_parts, terms_left[: len(terms)]))
        nodes = {name: node.rewritten(with_tabled_parts) for name, node in nodes.items()}
        table = {"tabled": TableNode(mentioned(*tabled.values()), self.table(tuple(tabled)))} if tabled else {}
        return Ensemble(table | nodes, terms)

    def from_its_table(self, measure: Prob | Moment, evaluator: Evaluator) -> Expr | None:
        """A tabled probability, or a moment of one tabled variable, which fractions give far sooner than formulas."""
        is_plain = isinstance(measure, Prob) or len(mentioned(measure)) == 1
        if is_plain and all(map(self.is_tabled, children(measure))):
            with suppress(UndefinedValue):
                with suppress(Underdetermined):
                    return to_sympy(as_number(evaluator.value(measure, {})))
                if isinstance(measure, Moment) and measure.given == TRUE and not self.model.unlisted(measure):
                    found = self.finite.solver(measure).values_of(measure)
                    return None if isinstance(found, tuple) else to_sympy(found)
        return None

    def table(self, terms: Terms) -> Mapping[Values, Expr]:
        """The joint distribution of terms that are tabled."""
        for name in self.model.unlisted(*terms):
            raise not_listed(name)
        with suppress(Underdetermined):
            joint = self.finite.evaluator().joint(terms, TRUE)
            return {values: to_sympy(weight) / Integer(joint.denominator) for values, weight in joint.weights.items()}
        circuit, rows = self.model.circuit, {}
        domains = [circuit.values(circuit.key(term)) for term in terms]
        limits.require("max_rows", math.prod(map(len, domains)), "this list of values")
        if any(UNDEFINED in domain for domain in domains):
            raise NoRule(
                "a finite part of it has no value on some outcome, and the facts do not give that outcome's chance"
            )
        solver = self.finite.solver(Prob(taking(terms, [domain[0] for domain in domains]), TRUE))
        for values in product(*domains):
            if isinstance(found := solver.values_of(chance := Prob(taking(terms, values), TRUE)), tuple):
                tests = conjuncts(chance.event)  # the rows `| A` and `| not A` would give `A, not (not A)`
                kept = (each for each in tests if not any(each == Op("not", (Op("not", (it,)),)) for it in tests))
                shown = text_of(Prob(all_of(kept), TRUE))
                raise Unstated(f"this needs `{shown}`, which the facts leave open", "state it")
            rows[values] = to_sympy(found)
        return rows


def worlds_of(
    ensemble: Ensemble, at: TermValues, events: Sequence[Term] = (), fixed: Fixed | None = None
) -> list[World]:
    """The worlds of the nodes in which the events happen. Each is applied as soon as its variables have values."""
    worlds, waiting, known = [World(at)], [(set(mentioned(each)), each) for each in events], set[str]()
    for node in (None, *ensemble.nodes.values()):
        if node:
            worlds = [each for world in worlds for each in node.grown(world, fixed or {})]
            known.update(node.names)
        for _, event in (each for each in waiting if each[0] <= known):
            worlds = [each for world in worlds for each in world.where(event)]
        waiting = [each for each in waiting if not each[0] <= known]
    return worlds

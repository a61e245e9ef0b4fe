"""One distribution that the facts allow, as a network of numbers that the factor engine can check and query."""

import math
import random
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise, product, takewhile
from typing import Any, TypeVar

from symprob import budget, limits
from symprob.budget import Price, Share, Undecided
from symprob.errors import InconsistentError
from symprob.inference.constraints.problem import Problem, pieces_of
from symprob.inference.constraints.unknowns import JointCells, Space, Subproblem, needs_no_filling, written_out
from symprob.inference.evaluate import Evaluator, ImpossibleCondition
from symprob.inference.finite.compiled import CompiledModel
from symprob.inference.finite.cpts import CPT
from symprob.inference.finite.network import Network, Underdetermined
from symprob.inference.judge import judge
from symprob.maths.conditions import Point
from symprob.maths.numbers import (
    Exact,
    Scalar,
    UndefinedValue,
    add,
    divide,
    multiply,
    order,
    power,
    sign,
    subtract,
    tidied,
)
from symprob.maths.polynomial import Polynomial, as_fraction
from symprob.model.claims import Claim, Edges, Fact, Independence, terms_of
from symprob.model.distributions import Draw, Values, WeightRow
from symprob.model.facts import FactBase
from symprob.model.functions import apply
from symprob.model.rewrite import scopes
from symprob.model.terms import TRUE, Const, Param, RandomVar, Term, Value, walk
from symprob.model.variables import Kind, Origin, not_listed

Shares = Callable[[int], Sequence[int]]  # weights for the entries of a row that nothing constrains

T = TypeVar("T")
_OTHER_SIZES = (3, 4, 5, 6, 1)

_FINENESS = (2, 2, 3, 3, 5)  # how many times its number of entries a row's denominator is
_MOST_REJECTIONS = 3
_MOST_CELLS = 20_000  # of a joint table to fill; the solver may still manage, as it leaves out impossible cells


def evenly(count: int) -> list[int]:
    return [1] * count


def _at(weight: Any, point: Point) -> Exact:
    if not isinstance(weight, Polynomial):
        return weight
    budget.spend(Price.FILLED_ENTRY * len(weight.terms))
    total: Scalar = 0
    for monomial, coefficient in weight.terms.items():
        part: Scalar = as_fraction(coefficient)
        for unknown, exponent in monomial:
            part = multiply(part, power(point.get(unknown, 0), exponent))
        total = add(total, part)
    return tidied(total)


class Witness:
    """Each solved problem fixes its own unknowns. `shares` fills in whatever none of them needed."""

    def __init__(
        self,
        knowledge: CompiledModel,
        solved: Sequence[tuple[Problem, Point]],
        shares: Shares = evenly,
        tables: Mapping[str, CPT] | None = None,
        chosen: Mapping[str, Exact] | None = None,
    ) -> None:
        budget.spend(Price.VARIABLE * len(knowledge.model.variables))
        self.model, self._shares = knowledge.model, shares
        self.chosen = dict(chosen or {})  # the parameters that the facts do not give outright
        self.tables = {**knowledge.tables, **(tables or {})}
        self._filled: dict[CPT, CPT] = {}
        for problem, point in solved:
            space = problem.space
            self.chosen |= {name: point.get(unknown, Fraction(0)) for name, unknown in space.parameters.items()}
            self.tables |= space.tables
            for table, filled in space.filled.items():
                rows = {key: {o: _at(w, point) for o, w in row.items()} for key, row in filled.rows.items()}
                self._filled[table] = replace(filled, rows=rows)
            for block in dict.fromkeys(space.blocks.values()):
                self.tables |= dict.fromkeys(block.variables, _table_of(block, point))
        self.known: dict[str, Value] = knowledge.known | self.chosen
        for name, variable in self.model.variables.items():
            if name not in self.tables and variable.definition is None:
                self.tables[name] = CPT((name,), ())
        self._network = Network(self.model, self.tables, self.filled)

    def network_for(self, names: Sequence[str]) -> Network:
        return self._network

    def filled(self, table: CPT) -> CPT:
        if needs_no_filling(self.model, table):
            return table
        if table not in self._filled:
            domains = [self.model.values(name) for name in table.parents + table.targets]
            limits.require("max_values", math.prod(map(len, domains)), f"the open table of `{table.targets[0]}`")
            budget.spend(Price.FILLED_ENTRY * math.prod(map(len, domains)))
            outcomes = list(product(*domains[len(table.parents) :]))
            plain = written_out(self.model, table)
            rows = {key: self._row(plain, key, outcomes) for key in product(*domains[: len(table.parents)])}
            self._filled[table] = replace(plain, rows=rows, partial_rows={}, is_numeric=True)
        budget.spend(Price.ROW * sum(map(len, self._filled[table].rows.values())))  # the query may sum over them all
        return self._filled[table]

    def _row(self, table: CPT, key: Values, outcomes: Sequence[Values]) -> WeightRow:
        stated = table.rows.get(key) or table.partial_rows.get(key, {})
        row = {o: tidied(Evaluator(self).value(w, {})) if isinstance(w, Term) else w for o, w in stated.items()}
        free = [] if key in table.rows else [outcome for outcome in outcomes if outcome not in stated]
        rest, shares = subtract(1, apply("+", 0, *row.values())), self._shares(len(free)) if free else []
        total = sum(shares)
        return row | {o: multiply(rest, Fraction(share, total)) for o, share in zip(free, shares, strict=True)}

    def joint(self, variables: Sequence[str]) -> Mapping[Values, Exact]:
        joint = Evaluator(self).joint(tuple(map(RandomVar, variables)), TRUE)
        return {values: tidied(divide(weight, joint.denominator)) for values, weight in joint.weights.items()}


def _table_of(block: JointCells, point: Point) -> CPT:
    masses: dict[Values, dict[Values, Exact]] = {}
    for cell, unknown in zip(block.cells, block.unknowns, strict=True):
        if sign(point[unknown]):
            masses.setdefault(cell[: len(block.anchors)], {})[cell[len(block.anchors) :]] = point[unknown]
    table = CPT(block.variables, block.anchors)
    for key, row in masses.items():
        total = apply("+", 0, *row.values())
        table.rows[key] = {outcome: tidied(divide(mass, total)) for outcome, mass in row.items()}
    return table


# § Whether the facts can all hold, and if not, which of them conflict.


def consistent(knowledge: CompiledModel) -> CompiledModel:
    """The facts, with enough values for each variable that may have any number. Raises if they conflict."""
    model = knowledge.model
    if not conflicts(knowledge):
        return knowledge
    conflict = _smallest_conflict(model, knowledge.facts)
    if all(model.resized.isdisjoint(model.subjects(fact.content)) for fact in conflict):
        these = "this fact" if len(conflict) == 1 else "these facts together"
        hint = "check its numbers" if len(conflict) == 1 else "without any one of them, the others could hold"
        raise InconsistentError(f"no distribution satisfies {these}", [fact.span for fact in conflict], hint)
    for other in (CompiledModel(model.sized(size), knowledge.facts) for size in _OTHER_SIZES):
        if not conflicts(other):
            return other
    names = (name for fact in conflict for name in model.subjects(fact.content) if name in model.resized)
    raise not_listed(next(names), "and these facts cannot be used until they are", conflict[-1].span)


def conflicts(knowledge: CompiledModel) -> bool:
    """True only if that is proved. What cannot be decided is left in `knowledge.doubt`."""
    evaluator, is_settled = Evaluator(knowledge), True
    for constraint in knowledge.all_constraints():
        try:
            if not is_satisfied(evaluator, constraint.claim):
                return True
        except Underdetermined:
            is_settled = False
    knowledge.is_consistent = is_settled or not _some_piece_conflicts(knowledge)
    return not knowledge.is_consistent


def is_satisfied(evaluator: Evaluator, claim: Claim) -> bool:
    try:
        return judge(evaluator, claim).holds
    except UndefinedValue as fault:
        return isinstance(claim, Independence) and isinstance(fault, ImpossibleCondition)


def _some_piece_conflicts(knowledge: CompiledModel) -> bool:
    from symprob.inference.constraints.problem import Problem, pieces_of

    for piece in pieces_of(knowledge).all():
        constraints = [*piece.constraints, *knowledge.facts_about(piece.outside)]
        try:
            with budget.allow(Share.CONSISTENCY):
                if constraints and not Problem(knowledge, (), piece).is_consistent():
                    return True
        except (Undecided, Underdetermined) as why:
            if _has_a_sample(knowledge, piece):
                continue
            line = constraints[0].spans[0].line
            knowledge.doubt = f"it is undecided whether the facts from line {line} on can all hold: {why}"
    return False


def _has_a_sample(knowledge: CompiledModel, piece: "Subproblem") -> bool:
    """Whether a plain distribution satisfies the facts, as one may where a constant such as π stops the solver."""

    with suppress(UndefinedValue, Undecided, Underdetermined), budget.allow(Share.SAMPLES):
        return any(samples(knowledge, (), piece=piece))
    return False


def _smallest_conflict(model: FactBase, suspects: Sequence[Fact]) -> list[Fact]:
    """Facts that conflict, none of them needless: first no needless line, then no needless statement."""

    def conflict(groups: Sequence[Sequence[Fact]]) -> bool:
        kept = {fact for group in groups for fact in group}
        facts = [fact for fact in suspects if fact in kept]
        return conflicts(CompiledModel(_with_room(model, facts), facts))

    facts = suspects
    for place in (lambda span: (span.source, span.line), lambda span: span):
        groups: dict[Hashable, list[Fact]] = {}
        for fact in sorted(facts, key=lambda each: not isinstance(each.content, Edges)):  # edges go last, if at all
            groups.setdefault(place(fact.span), []).append(fact)
        facts = [fact for group in _minimal(list(groups.values()), conflict) for fact in group]
    return [fact for fact in suspects if fact in facts]


def _minimal(items: list[T], conflict: Callable[[Sequence[T]], bool]) -> list[T]:
    """Drop runs from the end, halving their length, and then single items until none can go."""
    length = max(len(items) // 2, 1)
    while True:
        before, end = len(items), len(items)
        while end > 0:
            start = max(end - length, 0)
            if (rest := items[:start] + items[end:]) and conflict(rest):
                items = rest
            end = start
        if length == 1 and len(items) == before:
            return items
        length = max(length // 2, 1)


def _with_room(model: FactBase, facts: Sequence[Fact]) -> FactBase:
    """Without its draws a variable could have other values, so a conflict that rests on its values names the draw."""
    drawn = {
        name for fact in facts if isinstance(fact.content, Draw) for name in fact.content.targets + fact.content.parents
    }
    claims = [fact.content for fact in facts if isinstance(fact.content, Claim)]
    numbers = [part.value for claim in claims for part in walk(*terms_of(claim)) if isinstance(part, Const)]
    whole = [int(number) for number in numbers if isinstance(number, int)]
    wider: dict[str, tuple[Value, ...]] = {}
    for name in {name for claim in claims for scope in scopes(model, claim) for name in model.under(scope)} - drawn:
        variable = model.variables[name]
        if variable.origin is Origin.DRAWN and variable.kind is not Kind.EVENT:
            spare = (
                [*whole, min(whole, default=0) - 1, max([*whole, *variable.support.positions]) + 1]
                if variable.kind is Kind.NUMBER
                else [""]
            )
            wider[name] = tuple(dict.fromkeys([*variable.support.positions, *spare]))
    return model.with_values(wider)


# § Plain distributions that satisfy the facts, found by filling in what is open and checking. They can only refute.


def _in_parts(chance: random.Random, fineness: int) -> Shares:
    def shares(count: int) -> list[int]:
        if fineness == 2 and count == 2 and chance.random() < 1 / 3:  # even rows keep the joint's fractions small
            return evenly(count)
        cuts = sorted(chance.sample(range(1, fineness * count), count - 1))
        return [high - low for low, high in zip([0, *cuts], [*cuts, fineness * count], strict=True)]

    return shares


def samples(
    knowledge: CompiledModel,
    goals: Sequence[Claim | Term],
    fineness: Sequence[int] = _FINENESS,
    piece: Subproblem | None = None,
) -> Iterator[Witness]:
    """The uniform one first, then ever finer fractions. None has a zero that the facts do not force."""
    piece = piece or pieces_of(knowledge).touched_by(goals)
    space, chance, rejections = Space(knowledge, piece, goals), random.Random(len(fineness)), 0
    names = [each.name for each in piece.unknowns if isinstance(each, Param)]
    for shares in (evenly, *(_in_parts(chance, each) for each in fineness)):
        if shares is not evenly and any(
            knowledge.model.cell_count(a + b) > _MOST_CELLS for a, b in space.loose_groups()
        ):
            return
        tables = dict(space.tables)
        for variables, anchors in space.loose_groups() if shares is not evenly else ():
            tables |= dict.fromkeys(variables, CPT(tuple(variables), tuple(anchors)))
        halves = ((name, shares(2)) for name in names)
        distribution = Witness(knowledge, [], shares, tables, {name: Fraction(a, a + b) for name, (a, b) in halves})
        evaluator = Evaluator(distribution)
        if all(is_satisfied(evaluator, constraint.claim) for constraint in space.constraints):
            yield distribution
        elif (rejections := rejections + 1) == _MOST_REJECTIONS:
            return


def is_seen_to_vary(knowledge: CompiledModel, term: Term, with_parameters: bool) -> bool:
    """Two samples that differ spare the solver a search for the whole range.

    Unless `with_parameters`, samples that choose a parameter show nothing: the quantity may be a formula in it.
    """
    with suppress(UndefinedValue, Undecided, Underdetermined), budget.allow(Share.SAMPLES):
        usable = takewhile(lambda each: with_parameters or not each.chosen, samples(knowledge, [term]))
        return any(order(a, b) for a, b in pairwise(Evaluator(each).value(term, {}) for each in usable))
    return False

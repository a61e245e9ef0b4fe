"""One distribution that the facts allow, as a network of numbers that can be checked and queried.

It comes from a point that the solver found, or from a plain sample. To be shown as a counterexample, it is given small
fractions, and numbers for the whole model.
"""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import combinations_with_replacement, islice, product
from typing import TypeAlias

from symprob import budget
from symprob.budget import Price, Share, Undecided
from symprob.inference.constraints.flows import JointFlows
from symprob.inference.constraints.problem import Problem
from symprob.inference.constraints.subproblems import Subproblem, subproblems_of
from symprob.inference.constraints.unknowns import Space, needs_no_filling, require_fillable, with_gaps_filled
from symprob.inference.engine import Witness
from symprob.inference.evaluate import Evaluator
from symprob.inference.finite.compiled import CompiledModel
from symprob.inference.finite.evaluator import NetworkEvaluator
from symprob.inference.finite.network import Network
from symprob.inference.judge import is_satisfied
from symprob.inference.tables import CPT
from symprob.maths.bignum import as_fraction
from symprob.maths.conditions import Point
from symprob.maths.numbers import Exact, Scalar, add, divide, multiply, real_power, sign, subtract, tidied
from symprob.maths.polynomial import Polynomial
from symprob.model.claims import Goal
from symprob.model.distributions import Values, WeightRow
from symprob.model.facts import FactBase
from symprob.model.functions import apply
from symprob.model.support import Finite
from symprob.model.terms import Param, Term, Value
from symprob.model.variables import Kind, Origin, Variable
from symprob.source import NOWHERE

_Shares: TypeAlias = Callable[[int], Sequence[int]]  # weights for the entries of a row that nothing constrains

_FINENESS = (2, 2, 3, 3, 5)  # how many times its number of entries a row's denominator is
_MOST_REJECTIONS = 3
_MOST_CELLS = 20_000  # of a joint table to fill; the solver may still manage, as it leaves out impossible cells

_MOST_FACTS = 300  # of a model that is completed whole
_MOST_CELLS_TO_SIMPLIFY = 32
_MOST_JOINTS = 30
_COARSE = (2,) * 6
_IRRATIONAL = 10**9  # counts as a denominator that large


def _evenly(count: int) -> list[int]:
    return [1] * count


class NetworkWitness(Witness):
    """A witness from the points that solve some problems. `shares` fills in whatever none of them needed."""

    def __init__(
        self,
        compiled: CompiledModel,
        solved: Sequence[tuple[Problem, Point]],
        shares: _Shares = _evenly,
        tables: Mapping[str, CPT] | None = None,
        chosen: Mapping[str, Exact] | None = None,
        open_variables: Sequence[str] = (),
    ) -> None:
        budget.spend(Price.VARIABLE * len(compiled.model.variables))
        self.model, self._shares, self.open_variables = compiled.model, shares, open_variables
        self.chosen = dict(chosen or {})  # the parameters that the facts do not give outright
        self.tables: dict[str, CPT] = {**compiled.tables, **(tables or {})}
        self._filled: dict[CPT, CPT] = {}
        for problem, point in solved:
            space = problem.space
            self.chosen |= {name: point.get(unknown, Fraction(0)) for name, unknown in space.parameters.items()}
            self.tables |= space.tables
            for table, filled in space.filled.items():
                rows = {key: {o: _at(w, point) for o, w in row.items()} for key, row in filled.rows.items()}
                self._filled[table] = replace(filled, rows=rows)
            for block in dict.fromkeys(space.blocks.values()):
                if isinstance(block, JointFlows):
                    self._add_paths(block, point)
                else:
                    masses = zip(block.cells, map(point.__getitem__, block.unknowns), strict=True)
                    self.tables |= dict.fromkeys(block.variables, _table_of(block.variables, block.anchors, masses))
        self.known: dict[str, Value] = compiled.known | self.chosen
        for name, variable in self.model.variables.items():
            if name not in self.tables and variable.definition is None:
                self.tables[name] = CPT((name,), ())
        self._network = Network(self.model, self.tables, self.filled)

    def _add_paths(self, block: JointFlows, point: Point) -> None:
        """A hidden variable picks a path. The events of a class are then dealt from an urn that holds its count."""
        name, paths = f"path through {block.variables[0]}", dict(enumerate(block.paths(point)))
        hidden = Variable(name, Kind.NUMBER, Finite(tuple(paths)), Origin.DRAWN, NOWHERE)
        self.model = self.model.with_variables({name: hidden}, {})
        masses = (((*block.anchor_values[choices[0]], at), mass) for at, (choices, mass) in paths.items())
        self.tables[name] = _table_of((name,), block.anchors, masses)
        for layer, members in enumerate(block.classes, 1):
            table, values = CPT(members, (name,), from_urn=len(members) > 1), self.model.values(members[0])
            for at, (choices, _) in paths.items():
                if table.from_urn:
                    counts = zip(values, (choices[layer], len(members) - choices[layer]), strict=True)
                    table.rows[at,] = {(value,): count for value, count in counts if count}
                else:
                    table.rows[at,] = {(values[choices[layer]],): Fraction(1)}
            self.tables |= dict.fromkeys(members, table)

    def network_for(self, names: Sequence[str]) -> Network:
        return self._network

    def filled(self, table: CPT) -> CPT:
        """The table with a number in every entry."""
        if needs_no_filling(self.model, table):
            return table
        if table not in self._filled:
            require_fillable(self.model, table)
            budget.spend(Price.FILLED_ENTRY * self.model.cell_count(table.parents + table.targets))
            self._filled[table] = with_gaps_filled(self.model, table, self._row)
        budget.spend(Price.ROW * sum(map(len, self._filled[table].rows.values())))  # the query may sum over them all
        return self._filled[table]

    def _row(self, stated: WeightRow, free: list[Values]) -> WeightRow:
        row = {o: tidied(self.evaluator().value(w, {})) if isinstance(w, Term) else w for o, w in stated.items()}
        rest, shares = subtract(1, apply("+", 0, *row.values())), self._shares(len(free)) if free else []
        total = sum(shares)
        return row | {o: multiply(rest, Fraction(share, total)) for o, share in zip(free, shares, strict=True)}

    def evaluator(self) -> Evaluator:
        return NetworkEvaluator(self)


def _at(weight: Exact | Polynomial, point: Point) -> Exact:
    """The value of a table's entry at the point. An unknown that the point lacks is 0."""
    if not isinstance(weight, Polynomial):
        return weight
    budget.spend(Price.FILLED_ENTRY * len(weight.terms))
    total: Scalar = 0
    for monomial, coefficient in weight.terms.items():
        part: Scalar = as_fraction(coefficient)
        for unknown, exponent in monomial:
            part = multiply(part, real_power(point.get(unknown, 0), exponent))
        total = add(total, part)
    return tidied(total)


def _table_of(targets: tuple[str, ...], parents: tuple[str, ...], cells: Iterable[tuple[Values, Exact]]) -> CPT:
    """The conditional table from the cells of a joint one, in which the parents come first."""
    masses: dict[Values, dict[Values, Exact]] = {}
    for cell, mass in cells:
        if sign(mass):
            masses.setdefault(cell[: len(parents)], {})[cell[len(parents) :]] = mass
    table = CPT(targets, parents)
    for key, row in masses.items():
        total = apply("+", 0, *row.values())
        table.rows[key] = {outcome: tidied(divide(mass, total)) for outcome, mass in row.items()}
    return table


def _in_parts(chance: random.Random, fineness: int) -> _Shares:
    """Random positive shares that add up to `fineness` times their number."""

    def shares(count: int) -> list[int]:
        if fineness == 2 and count == 2 and chance.random() < 1 / 3:  # even rows keep the joint's fractions small
            return _evenly(count)
        cuts = sorted(chance.sample(range(1, fineness * count), count - 1))
        return [high - low for low, high in zip([0, *cuts], [*cuts, fineness * count], strict=True)]

    return shares


def samples(
    compiled: CompiledModel,
    goals: Sequence[Goal],
    fineness: Sequence[int] = _FINENESS,
    subproblem: Subproblem | None = None,
) -> Iterator[Witness]:
    """Plain distributions that satisfy the facts, found by filling in what is open and checking.

    The uniform one comes first, and then ever finer fractions. None has a zero that the facts do not force.
    """
    subproblem = subproblem or subproblems_of(compiled).touched_by(goals)
    space, chance, rejections = Space(compiled, subproblem, goals), random.Random(len(fineness)), 0
    names = [each.name for each in subproblem.unknowns if isinstance(each, Param)]
    open_variables = [*subproblem.outside, *subproblem.nodes]
    for shares in (_evenly, *(_in_parts(chance, each) for each in fineness)):
        loose = [] if shares is _evenly else space.loose_groups()
        if any(compiled.model.cell_count(variables + anchors) > _MOST_CELLS for variables, anchors in loose):
            return
        tables = dict(space.tables)
        for variables, anchors in loose:
            tables |= dict.fromkeys(variables, CPT(tuple(variables), tuple(anchors)))
        halves = ((name, shares(2)) for name in names)
        chosen = {name: Fraction(a, a + b) for name, (a, b) in halves}
        witness = NetworkWitness(compiled, [], shares, tables, chosen, open_variables)
        evaluator = witness.evaluator()
        if all(is_satisfied(evaluator, constraint.claim) for constraint in space.constraints):
            yield witness
        elif (rejections := rejections + 1) == _MOST_REJECTIONS:
            return


def simplest(
    compiled: CompiledModel, witness: Witness, goals: Sequence[Goal], serves: Callable[[Witness], bool]
) -> Witness:
    """Of the witness and some plain distributions that serve as well, the one with the least common denominator."""
    subproblem = subproblems_of(compiled).touched_by(goals)
    names = [name for name in subproblem.names if name in compiled.model.variables]
    if compiled.model.cell_count(names) <= _MOST_CELLS_TO_SIMPLIFY:
        with suppress(Undecided), budget.allow(Share.PLAINER_EXAMPLE):
            found = list(islice(filter(serves, _nearly_even(compiled, subproblem)), 1))
            found = found or list(filter(serves, samples(compiled, goals, _COARSE)))
            return min([*found, witness], key=lambda each: _denominator(each, names))
    return witness


def _nearly_even(compiled: CompiledModel, subproblem: Subproblem) -> Iterator[Witness]:
    """Equally likely outcomes, one in each cell and up to three more: the smallest fractions that have no zero."""
    names = tuple(subproblem.outside)
    if compiled.tables or not names or len(names) < len(subproblem.unknowns):
        return
    claims = [each.claim for each in (*subproblem.constraints, *compiled.facts_about(names))]
    cells = list(product(*map(compiled.model.values, names)))
    extras = (extra for count in range(4) for extra in combinations_with_replacement(cells, count))
    for extra in islice(extras, _MOST_JOINTS):
        table, counts = CPT(names, ()), Counter([*cells, *extra])
        table.rows[()] = {cell: Fraction(count, counts.total()) for cell, count in counts.items()}
        witness = NetworkWitness(compiled, [], tables=dict.fromkeys(names, table))
        if all(is_satisfied(witness.evaluator(), claim) for claim in claims):
            yield witness


def _denominator(witness: Witness, names: Sequence[str]) -> int:
    """The least common denominator of the joint table of `names` and of the chosen parameters."""
    numbers = [*witness.joint(names).values(), *witness.chosen.values()]
    return math.lcm(*(each.denominator if isinstance(each, Fraction) else _IRRATIONAL for each in numbers))


def completed_witness(own: CompiledModel, witness: Witness | None, goals: Sequence[Goal], model: FactBase) -> Witness:
    """The witness, or else the tables of `own`, with numbers for all else that the whole `model`'s facts mention."""
    mine = set(subproblems_of(own).touched_by(goals).names if witness else ())
    found = witness or NetworkWitness(own, [])
    assert isinstance(found, NetworkWitness)
    is_all_tabled = len(model.facts) <= _MOST_FACTS and not model.calculus_facts
    whole = CompiledModel(model, model.facts if is_all_tabled else own.facts)
    solved = []
    for other in subproblems_of(whole).all():
        if mine.isdisjoint(other.names) and (other.constraints or whole.facts_about(other.outside)):
            problem = Problem(whole, (), other)
            if (point := problem.example(plain=True)) is None:
                raise Undecided("the other facts need other numbers of values")
            solved.append((problem, point))
    mine |= found.model.variables.keys() - own.model.variables.keys()  # the hidden ones
    tables = {name: found.filled(found.tables[name]) for name in mine if name in found.tables}
    unset = {name: Fraction(1, 2) for name, each in model.names.quantities.items() if isinstance(each, Param)}
    chosen = {name: value for name, value in unset.items() if name not in whole.known}
    return NetworkWitness(whole, solved, tables=tables, chosen=chosen | found.chosen)

"""One distribution that the facts allow, as a network of numbers that the factor engine can check and query."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import Any

from symprob import budget, limits
from symprob.algebra.conditions import Point
from symprob.algebra.polynomial import Polynomial, as_fraction
from symprob.budget import Price
from symprob.exact.arithmetic import Scalar, add, divide, multiply, power, sign, subtract, tidied
from symprob.exact.numbers import Exact
from symprob.inference.knowledge import CompiledModel
from symprob.inference.network import Network
from symprob.inference.node_tables import CPT
from symprob.inference.quantities import Evaluator
from symprob.model.draws import Values, WeightRow
from symprob.model.operations import apply
from symprob.model.terms import TRUE, RandomVar, Term, Value
from symprob.solving.cells import JointCells
from symprob.solving.problem import Problem
from symprob.solving.urns import needs_no_filling, written_out

Shares = Callable[[int], Sequence[int]]  # weights for the entries of a row that nothing constrains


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

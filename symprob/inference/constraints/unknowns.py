"""The unknowns of one subproblem of the facts, and every probability as a polynomial in them.

A missing row of a table is unknown entries, so independence holds by construction. Variables that no independence
gives a table are unknown cells, tied to the network only through the marginals that they share with it.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import Any

from symprob import budget, limits
from symprob.budget import Price
from symprob.inference.constraints.cells import JointCells, LatestCells, Layout
from symprob.inference.constraints.subproblems import Subproblem
from symprob.inference.finite.compiled import CompiledModel
from symprob.inference.finite.mechanisms import first_draws
from symprob.inference.tables import CPT
from symprob.maths.conditions import Condition, every, sign
from symprob.maths.graphs import Groups
from symprob.maths.polynomial import Polynomial
from symprob.model.claims import Claim, Disjoint, Goal, Relation
from symprob.model.distributions import Values, WeightRow, urn_counts
from symprob.model.facts import FactBase
from symprob.model.rewrite import scopes
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Const,
    Op,
    Prob,
    RandomVar,
    Term,
    all_of,
    has_probability,
    mentioned,
    op,
    parameters_in,
)


class Space:
    """A subproblem's unknowns, numbered from 0, and the conditions that make them a distribution.

    `make_unknowns` must be called before `joint` or `positive`. A table's unknowns are made when it is first needed.
    """

    def __init__(self, compiled: CompiledModel, subproblem: Subproblem, goals: Sequence[Goal]) -> None:
        self.compiled, self.model = compiled, compiled.model
        self.conditions: list[Condition] = []  # these grow as more tables are needed
        self.parameters: dict[str, int] = {}
        self.filled: dict[CPT, CPT] = {}
        self._count = 0
        asked = [scope for goal in goals for scope in scopes(self.model, goal)]
        groups = [compiled.implied(*group)[0] for group in self._tied(subproblem.outside, asked)]
        self.constraints = [*subproblem.constraints, *(each for implied in groups for each in implied.constraints)]
        budget.spend(Price.SPACE + Price.CONSTRAINT * len(self.constraints))
        self.tables = {name: table for implied in groups for name, table in implied.tables.items()}
        self._network = compiled.network.extended(self.tables, self._fill)
        # The facts come first, so that their cells are numbered alike whatever is asked.
        self._scopes = [scope for each in self.constraints for scope in scopes(self.model, each.claim)] + asked
        self.blocks: dict[str, JointCells] = {}

    def new_unknown(self) -> int:
        self._count += 1
        return self._count - 1

    def _chance(self) -> int:
        """A new unknown that is never negative."""
        self.conditions.append(sign(Polynomial.unknown(unknown := self.new_unknown()), ">="))
        return unknown

    def parameter(self, name: str) -> Polynomial:
        if name not in self.parameters:
            self.parameters[name] = self.new_unknown()
        return Polynomial.unknown(self.parameters[name])

    def _tied(self, outside: Sequence[str], asked: Sequence[Sequence[str]]) -> list[tuple[list[str], list[str]]]:
        """The groups of variables outside the graph once the question has tied some, each with the nodes beside it."""
        groups = self.compiled.groups
        sides = [
            *(([first], []) for first in dict.fromkeys(map(groups.first, outside))),
            *map(self.compiled.sides, asked),
        ]
        return _merged([(groups.with_all_joined(loose), beside) for loose, beside in sides])

    def loose_groups(self) -> list[tuple[list[str], list[str]]]:
        """The variables that have no table, in groups that need a joint distribution, each with the nodes beside it."""
        return _merged([self.compiled.sides(scope, self.tables.keys()) for scope in self._scopes])

    def make_unknowns(self, weigh: Callable[[Term], Polynomial]) -> None:
        """Makes the cells of each loose group. `weigh` turns a table's entry with parameters into a polynomial."""
        self._weigh, placed = weigh, self.tables.keys()
        for variables, anchors in self.loose_groups():
            margins = self.joint(tuple(map(RandomVar, anchors)), TRUE)
            events = [event for each in self.constraints for event in _ruled_out(each.claim)]
            inside = {*variables, *anchors}
            sides = ((each, self.compiled.sides(mentioned(each), placed)) for each in events)
            own = [each for each, (loose, beside) in sides if inside.issuperset(loose + beside)]
            layout = Layout(tuple(anchors), tuple(margins), tuple(variables), tuple(own), self._count)
            block = self._cells(layout)
            sums = block.joint(tuple(map(RandomVar, anchors)), TRUE)
            self.conditions += (sign(sums.get(key, 0) - margin, "=") for key, margin in margins.items())
            self.blocks.update(dict.fromkeys(variables, block))

    def _cells(self, layout: Layout) -> JointCells:
        with budget.uncounted():
            block = self.compiled.derived(LatestCells).laid_out(layout)
        budget.spend(Price.NEW_CELL * len(block.cells))
        self._count += len(block.unknowns)
        self.conditions += block.bounds
        return block

    def joint(self, targets: Sequence[Term], given: Term) -> dict[Values, Polynomial]:
        """P(targets = values, given), without the values that cannot occur."""
        loose, _ = self.compiled.sides(mentioned(*targets, given), self.tables.keys())
        if loose:
            return self.blocks[loose[0]].joint(targets, given)
        joint = self._network.joint(targets, given)
        return {key: Polynomial.of(weight) * Fraction(1, joint.denominator) for key, weight in joint.weights.items()}

    def _fill(self, table: CPT) -> CPT:
        if needs_no_filling(self.model, table):
            return table
        if table not in self.filled:
            if not table.is_complete(self.model):
                require_fillable(self.model, table)
            self.filled[table] = filled_in(self.model, table, self._row)
        return self.filled[table]

    def _row(self, stated: WeightRow, unstated: list[Values]) -> WeightRow:
        """Each unstated entry is a new unknown, but for the last, which is what the others leave."""
        row = {outcome: self._weigh(w) if isinstance(w, Term) else w for outcome, w in stated.items()}
        if unstated:
            *free, last = unstated
            row |= {outcome: Polynomial.unknown(self._chance()) for outcome in free}
            row[last] = rest = 1 - Polynomial.sum(row.values())
            self.conditions.append(sign(rest, ">="))
        return row  # type: ignore[return-value]

    def positive(self) -> Condition:
        """The condition that no combination of values has probability 0."""
        nodes = self._network.ancestors(
            [n for scope in self._scopes for n in self.compiled.sides(scope, self.tables.keys())[1]]
        )
        tables = dict.fromkeys(
            self._network.tables[node] for node in nodes if isinstance(node, str) and node in self._network.tables
        )
        weights = [weight for table in tables for weight in self._weights(self._fill(table))]
        for block in dict.fromkeys(self.blocks.values()):
            is_whole = len(block.cells) == self.model.cell_count(block.anchors + block.variables)
            weights += map(Polynomial.unknown, block.unknowns) if is_whole else [0]
        return every(sign(Polynomial.of(weight), ">") for weight in weights)

    def _weights(self, table: CPT) -> Iterable[Any]:
        """Numbers or polynomials that are all positive just when the table gives no outcome probability 0."""
        if table.loaded:
            return [table.loaded.weights.min()]
        if table.from_urn:
            return [count - len(table.targets) + 1 for row in table.rows.values() for count in urn_counts(row).values()]
        size = self.model.cell_count(table.targets)
        return [weight for row in table.rows.values() for weight in (row.values() if len(row) == size else [0])]

    def variables(self) -> list[str]:
        """The variables whose distribution is not known."""
        return [*self.blocks, *self.tables, *(name for table in self.filled for name in table.targets)]


def needs_no_filling(model: FactBase, table: CPT) -> bool:
    """Whether the table is whole and in numbers, or is an urn with a parameter in it, which cannot be filled."""
    return table.is_complete(model) if table.is_numeric else table.from_urn


def require_fillable(model: FactBase, table: CPT) -> None:
    """Raises `LimitError` if the table has too many entries to write them all out."""
    cells = model.cell_count(table.parents + table.targets)
    limits.require("max_values", cells, f"the open table of `{table.targets[0]}`")


def filled_in(model: FactBase, table: CPT, fill_row: Callable[[WeightRow, list[Values]], WeightRow]) -> CPT:
    """The table with every row made by `fill_row`, from its stated entries and the outcomes that have none.

    An urn becomes a plain table of all its sequences of draws, so that its gaps can be filled like any other.
    """
    if table.from_urn:
        require_fillable(model, table)
        drawn = {key: _sequences(contents, len(table.targets)) for key, contents in table.rows.items()}
        table = replace(table, from_urn=False, rows=drawn)
    rows = {}
    for key in product(*map(model.values, table.parents)):
        stated = table.rows.get(key) or table.partial_rows.get(key, {})
        outcomes = () if key in table.rows else product(*map(model.values, table.targets))
        rows[key] = fill_row(stated, [outcome for outcome in outcomes if outcome not in stated])
    return replace(table, rows=rows, partial_rows={}, is_numeric=True)


def _sequences(contents: WeightRow, length: int) -> WeightRow:
    """The probability of each sequence of so many draws from an urn with these contents."""
    kinds, counts = [kind for (kind,) in contents], list(urn_counts(contents).values())
    sequences = first_draws([((at,), count) for at, count in enumerate(counts)], [0] * length)
    total = math.perm(sum(counts), length)
    return {tuple(kinds[at] for at in drawn): Fraction(ways, total) for drawn, ways, _ in sequences}


def _merged(ties: Sequence[tuple[Sequence[str], Sequence[str]]]) -> list[tuple[list[str], list[str]]]:
    """Groups of variables, each with the nodes beside it, merged wherever they share a variable."""
    groups = Groups[str]()
    for variables, _ in ties:
        groups.join(variables)
    beside: dict[str, dict[str, None]] = {}
    for variables, anchors in ties:
        for first in variables[:1]:
            beside.setdefault(groups.first(first), {}).update(dict.fromkeys(anchors))
    return [(group, list(beside[groups.first(group[0])])) for group in groups.all()]


def _ruled_out(claim: Claim) -> list[Term]:
    """Events that the claim gives probability 0."""
    found: list[Term]
    match claim:
        case Disjoint():
            found = claim.ruled_out
        case Relation(Op("=", (Prob(event, given), Const() as number))) if number in (ZERO, ONE):
            found = [all_of([event if number == ZERO else op("not", event), given])]
        case _:
            found = []
    return [event for event in found if not has_probability(event) and not parameters_in(event)]

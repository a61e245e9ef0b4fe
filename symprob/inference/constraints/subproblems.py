"""The facts, cut into subproblems that share no unknown. Each is solved alone, so fifty cost fifty times one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from symprob.inference.finite.compiled import CompiledModel
from symprob.inference.tables import CPT, Constraint
from symprob.maths.graphs import Groups
from symprob.model.claims import Goal, terms_of
from symprob.model.rewrite import scopes
from symprob.model.terms import Param, RandomVar, mentioned, parameters_in

# A parameter, a variable outside the graph, or a table that is not all numbers.
_Open: TypeAlias = Param | RandomVar | CPT


@dataclass(frozen=True)
class Subproblem:
    """Unknowns that the facts tie together, with the constraints on them."""

    unknowns: tuple[_Open, ...]
    constraints: tuple[Constraint, ...]  # beside those of the variables outside the graph

    @property
    def names(self) -> list[str]:
        """The variables and parameters whose numbers are not known."""
        named = [each.name for each in self.unknowns if isinstance(each, RandomVar | Param)]
        return named + self.nodes

    @property
    def nodes(self) -> list[str]:
        """The variables whose tables are open."""
        return [name for table in self.tables for name in table.targets]

    @property
    def outside(self) -> list[str]:
        """The variables that are outside the graph."""
        return [each.name for each in self.unknowns if isinstance(each, RandomVar)]

    @property
    def tables(self) -> list[CPT]:
        return [each for each in self.unknowns if isinstance(each, CPT)]


class Subproblems:
    """The connected components of the unknowns, where a fact joins all those that it rests on."""

    def __init__(self, compiled: CompiledModel) -> None:
        self._compiled = compiled
        model = compiled.model
        tables = dict.fromkeys(compiled.tables.values())
        self._open = {table for table in tables if not (table.is_numeric and table.is_complete(model))}
        self._groups = Groups[_Open]()
        self._constraints: dict[_Open, list[Constraint]] = {}
        for table in tables:
            if table in self._open:
                self._groups.join([table, *self._parameters(table.parameters)])
        for constraint in compiled.constraints:
            self._groups.join(unknowns := self.unknowns_of(constraint.claim))
            for first in unknowns[:1]:
                self._constraints.setdefault(first, []).append(constraint)
        for group in compiled.groups.all():
            claims = (constraint.claim for constraint in compiled.facts_about(group))
            self._groups.join([*map(RandomVar, group), *(each for claim in claims for each in self.unknowns_of(claim))])

    def _parameters(self, names: Iterable[str]) -> list[_Open]:
        return [Param(name) for name in names if name not in self._compiled.known]

    def unknowns_of(self, goal: Goal) -> list[_Open]:
        """The unknowns that a quantity or a claim rests on directly."""
        compiled, model = self._compiled, self._compiled.model
        names = list(dict.fromkeys(name for scope in scopes(model, goal) for name in scope))
        outside, inside = compiled.sides(names)
        nodes = compiled.network.ancestors(inside) if self._open else []
        tables = (table for node in nodes if (table := compiled.tables.get(str(node))) in self._open)
        # Not `names`: the scopes of a mean skip the lets that it is summed over.
        definitions = (model.variables[name].definition for name in model.under(mentioned(*terms_of(goal))))
        parameters = parameters_in(*terms_of(goal), *filter(None, definitions))
        return [*map(RandomVar, outside), *filter(None, dict.fromkeys(tables)), *self._parameters(parameters)]

    def _subproblem(self, unknowns: Sequence[_Open]) -> Subproblem:
        return Subproblem(tuple(unknowns), tuple(each for one in unknowns for each in self._constraints.get(one, ())))

    def touched_by(self, goals: Iterable[Goal]) -> Subproblem:
        """All the components that the goals rest on, as one subproblem."""
        return self._subproblem(self._groups.with_all_joined(each for goal in goals for each in self.unknowns_of(goal)))

    def all(self) -> list[Subproblem]:
        return [self._subproblem(group) for group in self._groups.all()]


def subproblems_of(compiled: CompiledModel) -> Subproblems:
    """The components of these facts, found once."""
    return compiled.derived(Subproblems)

"""One query over mechanisms: by variable elimination, or by a sweep where the plans say that it is cheaper."""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import product as combinations_of

from symprob import budget, limits
from symprob.budget import Price
from symprob.inference.finite.frontier import CELLS_IN_A_STATE, Evidence, SweepPlan, Weights, plan_sweep, sweep
from symprob.inference.finite.mechanisms import Dense, Mechanism, Positions, node_sizes
from symprob.inference.finite.structure import smaller_network
from symprob.maths.factors.components import bearing_on
from symprob.maths.factors.elimination import maximisers, sum_out, sum_out_small
from symprob.maths.factors.factor import (
    MOST_CELLS,
    Factor,
    Key,
    are_integers,
    in_one_call_if_small,
    multiplied,
    with_long_cells,
)
from symprob.maths.factors.ordering import Plan, plan, quick_plan, require_cells

_FEW_TABLES = 12
_FEW_PRODUCTS = 1_000
_MANY_TABLES = 100  # more are pruned without a first plan
_CELLS_TO_START = 20_000
_CELLS_FOR_A_VARIABLE = 150  # what it costs to plan for a variable and sum it out, however small its tables
_FEW_CANDIDATES = 1_000  # for a maximum, these are all weighed


def _is_large(chosen: Plan) -> bool:
    """Whether pruning and a search for a better plan would repay their cost. Otherwise plain elimination is sooner."""
    return chosen.work > _CELLS_TO_START + _CELLS_FOR_A_VARIABLE * len(chosen.order)


def holds_natural_numbers(mechanism: Mechanism) -> bool:
    """Whether its table holds natural numbers, and no formula. This builds the table."""
    return isinstance(mechanism, Dense) or (are_integers(cells := mechanism.factor.cells) and cells.min() >= 0)


def _greatest(weights: Weights) -> Iterator[Positions]:
    most = max(weights.values(), default=0)
    return (positions for positions, weight in weights.items() if weight == most)


class NetworkQuery:
    """The joint weights of some nodes with the evidence, or the combinations at which they are greatest.

    `mechanisms` come parents first, and hold every ancestor of the targets and the evidence.
    """

    def __init__(self, mechanisms: Sequence[Mechanism], targets: Sequence[Key], evidence: Evidence) -> None:
        budget.spend(Price.QUERY + Price.MECHANISM * len(mechanisms))
        self._is_built = set(map(type, mechanisms)) <= {Dense}
        if self._is_built:
            self.sizes = sizes = {each.outputs[0]: each.branching for each in mechanisms}
        else:
            mechanisms, evidence = smaller_network(mechanisms, targets, evidence)
            self.sizes = sizes = node_sizes(mechanisms)
        self.mechanisms, self.targets, self.evidence = mechanisms, targets, evidence
        if 1 in sizes.values():
            self.evidence = {key: (0,) for key, size in sizes.items() if size == 1} | dict(evidence)
        for key, positions in evidence.items():
            sizes[key] = len(positions)
        self.kept = [key for key in targets if sizes[key] > 1]

    def joint(self, in_proportion: bool = False) -> tuple[Weights, int]:
        """The weights of the targets' combinations with the evidence, those of 0 left out, and their denominator.

        `in_proportion` allows the weights to be off by one positive factor.
        """
        if not all(self.evidence.values()):
            return {}, 1
        if not self.mechanisms:
            return {(): 1}, 1
        if self._is_built:
            return self._from_built_tables(in_proportion)
        chosen = self._plan(maximised=())
        if isinstance(chosen, SweepPlan):
            return sweep(chosen, self.targets, self.evidence)
        if _is_large(chosen) and all(map(holds_natural_numbers, self.mechanisms)):
            return self._tuned(self._factors(), chosen, in_proportion)
        return self._eliminated(self._factors(), chosen.order)

    def _from_built_tables(self, in_proportion: bool) -> tuple[Weights, int]:
        """The joint where every table is an array already. Large work is pruned before it is held to the limit."""
        factors, kept, most = self._factors(), self.kept, limits.current().max_cells
        if len(factors) <= _FEW_TABLES:  # with few worlds, it is quickest to weigh them one by one
            hidden = [key for key, size in self.sizes.items() if size > 1 and key not in kept]
            if table := in_one_call_if_small(factors, hidden, min(most, _FEW_PRODUCTS // len(factors))):
                return self._weights(table), table.denominator
        if len(factors) > _MANY_TABLES:
            return self._tuned(factors, None, in_proportion)
        factors = sum_out_small(factors, kept)
        if hidden_left := {key for factor in factors for key in factor.variables}.difference(kept):
            factors = bearing_on(factors, kept) if in_proportion else factors
            quick = quick_plan([factor.variables for factor in factors], self.sizes, [hidden_left])
            if _is_large(quick) or quick.largest > most:
                return self._tuned(factors, None, in_proportion)
            return self._eliminated(factors, quick.order)
        require_cells(math.prod([self.sizes[key] for key in kept]))
        if in_proportion:
            factors = [factor for factor in factors if factor.variables or not factor.cells.item()]
        return self._eliminated(factors, ())

    def _eliminated(self, factors: list[Factor], order: Sequence[Key]) -> tuple[Weights, int]:
        long = with_long_cells(factors)
        table = multiplied(sum_out(long or factors, order) if order else long or factors)
        weights = self._weights(table)
        return {at: int(weight) for at, weight in weights.items()} if long else weights, table.denominator

    def _tuned(self, factors: list[Factor], known: Plan | None, in_proportion: bool) -> tuple[Weights, int]:
        """The joint by the contraction for large networks, which takes only natural numbers."""
        from symprob.maths.factors import contraction  # a small question starts without it

        require_cells(math.prod([self.sizes[key] for key in self.kept]))
        table = contraction.summed(factors, {key: self.sizes[key] for key in self.kept}, known, in_proportion)
        return {at: int(weight) for at, weight in self._weights(table).items()}, table.denominator

    def best(self) -> Iterator[Positions]:
        """The targets' combinations of greatest weight. There are none if the evidence is impossible."""
        if not all(self.evidence.values()):
            return
        sizes = {key: self.sizes[key] for key in self.kept}
        chosen = None if self._is_built else self._plan(maximised=self.kept)
        if isinstance(chosen, SweepPlan):
            yield from _greatest(sweep(chosen, self.targets, self.evidence)[0])
        elif not chosen and math.prod(sizes.values()) <= _FEW_CANDIDATES:
            yield from _greatest(self.joint(in_proportion=True)[0])
        elif not chosen or (_is_large(chosen) and all(map(holds_natural_numbers, self.mechanisms))):
            from symprob.maths.factors.likeliest import likeliest  # a small question starts without it

            yield from map(self._positions, likeliest(self._factors(), sizes))
        else:
            summed = len(chosen.order) - len(self.kept)
            factors = self._factors()
            factors = sum_out(with_long_cells(factors) or factors, chosen.order[:summed])
            yield from map(self._positions, maximisers(factors, chosen.order[summed:]))

    def _weights(self, table: Factor) -> Weights:
        rows = combinations_of(*[self.evidence.get(key) or range(self.sizes[key]) for key in self.targets])
        cells = table.ordered(self.kept).cells if len(self.kept) > 1 else table.cells
        weights: Weights = {}
        for positions, weight in zip(rows, cells.flat, strict=True):
            budget.spend(Price.ROW)
            if weight:
                weights[positions] = weight
        return weights

    def _positions(self, narrowed: dict[Key, int]) -> Positions:
        """The targets' own positions, from their places among those that the evidence allows."""
        found = ((key, narrowed.get(key, 0)) for key in self.targets)
        return tuple(self.evidence[key][at] if key in self.evidence else at for key, at in found)

    def _factors(self) -> list[Factor]:
        return [mechanism.factor.condition(self.evidence) for mechanism in self.mechanisms]

    def _plan(self, maximised: Collection[Key]) -> Plan | SweepPlan:
        unbuilt = [mechanism for mechanism in self.mechanisms if not isinstance(mechanism, Dense)]
        chosen = self._cheaper(maximised, unbuilt) if unbuilt else self._elimination(maximised)
        require_cells(chosen.largest)
        return chosen

    def _elimination(self, maximised: Collection[Key]) -> Plan:
        scopes = [[key for key in each.inputs + each.outputs if self.sizes[key] > 1] for each in self.mechanisms]
        return plan(scopes, self.sizes, [self.sizes.keys() - self.kept, set(maximised)])

    def _cheaper(self, maximised: Collection[Key], unbuilt: list[Mechanism]) -> Plan | SweepPlan:
        """The plan with less work, counting the tables that elimination must build. If neither fits, the smaller."""
        most = min(limits.current().max_cells, MOST_CELLS)
        building = sum(each.cells + each.rows * each.branching * CELLS_IN_A_STATE for each in unbuilt)
        swept = plan_sweep(self.mechanisms, self.targets, self.evidence)
        if swept.largest <= most and swept.work <= building + _CELLS_FOR_A_VARIABLE * len(self.mechanisms):
            return swept
        dense = self._elimination(maximised)
        dense = Plan(dense.order, max(dense.largest, *(each.cells for each in unbuilt)), dense.work + building)
        plans: list[Plan | SweepPlan] = [dense, swept]
        return min(plans, key=lambda each: (max(each.largest, most), each.work))

"""Runs a query over mechanisms: by elimination, or by a sweep where the plans say that it is cheaper."""

from collections.abc import Collection, Iterator, Sequence
from itertools import product as combinations_of

from symprob import limits
from symprob.errors import LimitError
from symprob.inference.mechanisms import Dense, Mechanism, Positions
from symprob.inference.sweep import CELLS_IN_A_STATE, Evidence, SweepPlan, Weights, plan_sweep, sweep
from symprob.tables.cells import MOST_CELLS
from symprob.tables.elimination import maximisers, sum_out
from symprob.tables.factor import Factor, Key, product
from symprob.tables.long_numbers import in_gmp
from symprob.tables.planner import Plan, plan


class Query:
    """`mechanisms` come parents first, and hold every ancestor of the targets and the evidence."""

    def __init__(self, mechanisms: Sequence[Mechanism], targets: Sequence[Key], evidence: Evidence) -> None:
        self.mechanisms, self.targets = mechanisms, targets
        self.sizes = {key: m.shape[at] for m in mechanisms for at, key in enumerate(m.outputs, len(m.inputs))}
        self.evidence = {**{key: (0,) for key, size in self.sizes.items() if size == 1}, **evidence}
        self.sizes.update((key, len(positions)) for key, positions in self.evidence.items())
        self.kept = [key for key in targets if self.sizes[key] > 1]

    def joint(self) -> tuple[Weights, int]:
        """The weights of the targets' combinations with the evidence, those of 0 left out, and their denominator."""
        if not all(self.evidence.values()):
            return {}, 1
        chosen = self._plan(maximised=())
        if isinstance(chosen, SweepPlan):
            return sweep(chosen, self.targets, self.evidence)
        factors = self._factors()
        long = in_gmp(factors)
        table = product(sum_out(long or factors, chosen.order)).ordered(self.kept)
        weights = self._weights(table)
        return {at: int(weight) for at, weight in weights.items()} if long else weights, table.denominator

    def best(self) -> Iterator[Positions]:
        """The targets' combinations of greatest weight. There are none if the evidence is impossible."""
        if not all(self.evidence.values()):
            return
        chosen = self._plan(maximised=self.kept)
        if isinstance(chosen, SweepPlan):
            weights, _ = sweep(chosen, self.targets, self.evidence)
            most = max(weights.values(), default=0)
            yield from (positions for positions, weight in weights.items() if weight == most)
        else:
            summed = len(chosen.order) - len(self.kept)
            factors = self._factors()
            factors = sum_out(in_gmp(factors) or factors, chosen.order[:summed])
            yield from map(self._positions, maximisers(factors, chosen.order[summed:]))

    def _weights(self, table: Factor) -> Weights:
        rows = combinations_of(*(self.evidence.get(key) or range(self.sizes[key]) for key in self.targets))
        weights: Weights = {}
        for positions, weight in zip(rows, table.cells.ravel(), strict=True):
            limits.check_time()
            if weight:
                weights[positions] = weight
        return weights

    def _positions(self, narrowed: dict[Key, int]) -> Positions:
        found = ((key, narrowed.get(key, 0)) for key in self.targets)
        return tuple(self.evidence[key][at] if key in self.evidence else at for key, at in found)

    def _factors(self) -> list[Factor]:
        return [mechanism.factor.condition(self.evidence) for mechanism in self.mechanisms]

    def _plan(self, maximised: Collection[Key]) -> Plan | SweepPlan:
        unbuilt = [mechanism for mechanism in self.mechanisms if not isinstance(mechanism, Dense)]
        chosen = self._cheaper(maximised, unbuilt) if unbuilt else self._elimination(maximised)
        limits.require("max_cells", chosen.largest, "the largest table of this question")
        if chosen.largest > MOST_CELLS:
            raise LimitError("this needs more memory than there is")
        return chosen

    def _elimination(self, maximised: Collection[Key]) -> Plan:
        sizes = self.sizes
        scopes = [[key for key in each.inputs + each.outputs if sizes[key] > 1] for each in self.mechanisms]
        return plan(scopes, sizes, [sizes.keys() - self.kept, set(maximised)])

    def _cheaper(self, maximised: Collection[Key], unbuilt: list[Mechanism]) -> Plan | SweepPlan:
        """Elimination pays for building its tables. Where nothing fits, the smaller."""
        most = min(limits.current().max_cells, MOST_CELLS)
        building = sum(each.cells + each.rows * each.branching * CELLS_IN_A_STATE for each in unbuilt)
        swept = plan_sweep(self.mechanisms, self.targets, self.evidence)
        if swept.largest <= most and swept.work <= building:
            return swept
        dense = self._elimination(maximised)
        dense = Plan(dense.order, max(dense.largest, *(each.cells for each in unbuilt)), dense.work + building)
        plans: list[Plan | SweepPlan] = [dense, swept]
        return min(plans, key=lambda each: (max(each.largest, most), each.work))

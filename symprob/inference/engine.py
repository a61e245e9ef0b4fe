"""Runs a query over mechanisms: by elimination, or by a sweep where the plans say that it is cheaper."""

import math
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from symprob import limits
from symprob.inference.mechanisms import Dense, Mechanism, Positions
from symprob.inference.sweep import Evidence, SweepPlan, Weights, plan_sweep, sweep
from symprob.tables.elimination import maximisers, sum_out
from symprob.tables.factor import Factor, Key, product
from symprob.tables.planner import Plan, plan

_TOO_LITTLE_WORK_TO_COMPARE = 2_000


class Query:
    """`mechanisms` come parents first, and hold every ancestor of the targets and the evidence."""

    def __init__(self, mechanisms: Sequence[Mechanism], targets: Sequence[Key], evidence: Evidence) -> None:
        self.mechanisms, self.targets = mechanisms, targets
        self.sizes = {key: size for m in mechanisms for key, size in zip(m.inputs + m.outputs, m.shape, strict=True)}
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
        table = product(sum_out(self._factors(), chosen.order)).ordered(self.kept)
        cells = (
            (dict(zip(self.kept, at, strict=True)), weight) for at, weight in np.ndenumerate(table.cells) if weight
        )
        return {self._positions(at): weight for at, weight in cells}, table.denominator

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
            factors = sum_out(self._factors(), chosen.order[:summed])
            yield from map(self._positions, maximisers(factors, chosen.order[summed:]))

    def _positions(self, narrowed: dict[Key, int]) -> Positions:
        found = ((key, narrowed.get(key, 0)) for key in self.targets)
        return tuple(self.evidence[key][at] if key in self.evidence else at for key, at in found)

    def _factors(self) -> list[Factor]:
        return [mechanism.factor.condition(self.evidence) for mechanism in self.mechanisms]

    def _plan(self, maximised: Collection[Key]) -> Plan | SweepPlan:
        to_build = [mechanism.cells for mechanism in self.mechanisms if not isinstance(mechanism, Dense)]
        plans: list[Plan | SweepPlan] = []
        if sum(to_build) > _TOO_LITTLE_WORK_TO_COMPARE:
            plans.append(plan_sweep(self.mechanisms, self.targets, self.evidence))
        if not plans or plans[0].work > sum(to_build) or plans[0].largest > limits.current().max_cells:
            scopes = ([key for key in m.inputs + m.outputs if self.sizes[key] > 1] for m in self.mechanisms)
            dense = plan(scopes, self.sizes, [self.sizes.keys() - self.kept, set(maximised)])
            plans.append(Plan(dense.order, max([dense.largest, *to_build]), dense.work + sum(to_build)))
        if len(plans) == 1 and to_build and isinstance(plans[0], Plan) and plans[0].work > _TOO_LITTLE_WORK_TO_COMPARE:
            plans.append(plan_sweep(self.mechanisms, self.targets, self.evidence))
        chosen = min(plans, key=lambda each: each.work if each.largest <= limits.current().max_cells else math.inf)
        limits.require("max_cells", min(each.largest for each in plans), "the largest table of this question")
        return chosen

"""Many variables' posteriors at once.

Variables go in groups, and each group shares one tree of products. One group for the whole network shares the most, but
a small group needs only its own ancestors, whose tables can be far smaller. So the set of leaves is halved for as long
as the plans say that it pays.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from symprob import budget, limits
from symprob.budget import Price
from symprob.inference.finite.frontier import Evidence
from symprob.inference.finite.mechanisms import Dense, Deterministic, Mechanism, Rows, node_sizes
from symprob.inference.finite.query import holds_natural_numbers
from symprob.maths.factors.factor import Factor, Key, sizes_of
from symprob.maths.factors.marginals import tree_marginals
from symprob.maths.factors.ordering import plan
from symprob.progress import Meter

_MOST_CELLS_BUILT = 100_000  # a larger table from draws or gates is mostly zeros, and better swept
_CELLS_FOR_A_TABLE = 1_500  # what handling one costs
_BITS_OF_OVERHEAD = 1_000


class _Group(NamedTuple):
    factors: list[Factor]
    cost: int


def posteriors(
    ancestry: Callable[[Sequence[Key]], Sequence[Mechanism]], targets: Sequence[Key], evidence: Evidence
) -> dict[Key, list[int]]:
    """Weights in proportion to each target's posterior. `ancestry` gives the mechanisms that some nodes rest on.

    It is empty if the evidence is impossible, or if these tables are better asked one question at a time.
    """
    mechanisms = ancestry([*targets, *evidence])
    if not all(evidence.values()) or not all(map(_is_suitable, mechanisms)):
        return {}
    sizes = node_sizes(mechanisms)
    evidence = {**{key: (0,) for key in targets if sizes[key] == 1}, **evidence}
    parents = {key for each in mechanisms for key in each.inputs}

    def factors(leaves: Sequence[Key]) -> list[Factor]:
        return [each.factor.condition(evidence) for each in ancestry([*leaves, *evidence])]

    groups = _groups([key for key in targets if key not in parents], factors)
    meter, pending = Meter(sum(group.cost for group in groups)), set(targets)
    found: dict[Key, list[int]] = {}
    for group in groups:
        wanted = {key: size for key, size in sizes_of(group.factors).items() if key in pending}
        with meter.part(group.cost):
            if (more := tree_marginals(group.factors, wanted)) is None:
                return {}
        found |= more
        pending -= more.keys()
    found |= {key: [1] for key in targets if len(evidence.get(key, ())) == 1}
    return {key: _spread(weights, evidence.get(key), sizes[key]) for key, weights in found.items()}


def _is_suitable(mechanism: Mechanism) -> bool:
    """Whether it has, or can cheaply build, a whole table of natural numbers."""
    if not isinstance(mechanism, Rows | Deterministic):
        return isinstance(mechanism, Dense)
    is_small = mechanism.cells <= min(_MOST_CELLS_BUILT, limits.current().max_cells)
    return is_small and mechanism.is_complete and holds_natural_numbers(mechanism)


def _groups(leaves: Sequence[Key], factors_for: Callable[[Sequence[Key]], list[Factor]]) -> list[_Group]:
    budget.spend(Price.STEP)
    sizes = sizes_of(factors := factors_for(leaves))
    chosen, handling = plan([each.variables for each in factors], sizes, [sizes]), _CELLS_FOR_A_TABLE * len(factors)
    bits = sum(each.denominator.bit_length() for each in factors)
    whole = _Group(factors, (chosen.work + handling) * (bits + _BITS_OF_OVERHEAD))
    fits = chosen.largest <= limits.current().max_cells
    if len(leaves) < 2 or (fits and chosen.work <= handling):
        return [whole]
    middle = len(leaves) // 2
    halves = _groups(leaves[:middle], factors_for) + _groups(leaves[middle:], factors_for)
    return [whole] if fits and whole.cost <= sum(group.cost for group in halves) else halves


def _spread(weights: list[int], allowed: Sequence[int] | None, size: int) -> list[int]:
    """The weights of the allowed positions, with 0 put in at those that the evidence rules out."""
    by_position = dict(zip(allowed or range(size), weights, strict=True))
    return [by_position.get(position, 0) for position in range(size)]

"""The marginals of many variables from one tree: each step's table, and then the product of all outside it.

Each wanted variable gets a leaf of ones, and what lies outside that leaf is the variable's marginal.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from symprob.maths.factors import contraction
from symprob.maths.factors.factor import Factor, Key, sizes_of
from symprob.maths.factors.pruning import possible, shrunk
from symprob.maths.factors.trees import Contraction, parts_first
from symprob.progress import Meter

_FEW_PRODUCTS = 3_000


def tree_marginals(factors: Sequence[Factor], wanted: Mapping[Key, int]) -> dict[Key, list[int]] | None:
    """Weights in proportion to each wanted variable's marginal, or None if the product is 0 throughout.

    The factors hold natural numbers, and `wanted` gives the variables' sizes.
    """
    if (narrowed := possible(factors)) is None:
        return None
    factors = shrunk([factor.condition(narrowed) for factor in factors], wanted)
    if not all(factor.cells.item() for factor in factors if not factor.variables):
        return None
    sizes = sizes_of(tables := [factor for factor in factors if factor.variables])
    ones = [Factor((key,), np.ones(sizes[key], dtype=object)) for key in wanted if key in sizes]
    total, *outsides = _outsides(contraction.planned(tables + ones, ()).root, ones) if tables else [Factor.one()]
    if not total.cells.item():
        return None
    found = {each.variables[0]: each for each in outsides}
    widened = (contraction.widened(found.get(key, Factor.one()), {key: size}, narrowed) for key, size in wanted.items())
    return {each.variables[0]: list(map(int, each.cells)) for each in widened}


def _outsides(root: Contraction, ones: Sequence[Factor]) -> list[Factor]:
    """The root's table, and then what is outside each of these leaves."""
    upward, chosen = parts_first(root), set(ones)
    leaves = [step for step in upward if step.factor in chosen]
    outside = _downward(upward, leaves)
    tables = {step: step.factor for step in [*upward, outside[root]] if step.factor}
    steps = [step for step in [*upward, *outside.values()] if step.parts]
    outputs = [root, *(outside[leaf] for leaf in leaves)]
    core = _core(upward, outside)
    before = [step for step in upward if step.parts and step not in core]
    middle = [step for step in steps if step in core]
    after = [step for step in outside.values() if step.parts and step not in core]
    by_primes = contraction.run_cost(middle, _needed(middle, after, outputs), root.bits)
    costs = [sum(map(contraction.plain_cost, stage)) for stage in (before, middle, after)]
    ways = [contraction.by_integers] * 3
    if by_primes < costs[1]:
        ways[1], costs[1] = contraction.by_residues, by_primes
    meter = Meter(sum(costs))
    for stage, later, way, cost in zip((before, middle, after), (middle + after, after, []), ways, costs, strict=True):
        if made := _needed(stage, later, outputs):
            inputs = {part: tables[part] for step in stage for part in step.parts if part in tables}
            with meter.part(cost):
                tables.update(zip(made, way(inputs, stage, made), strict=True))
    return [tables[step] for step in outputs]


def _downward(upward: Sequence[Contraction], leaves: Collection[Contraction]) -> dict[Contraction, Contraction]:
    """For each step on the way to these leaves, the step that gives what is outside it. Parts come first."""
    on_the_way, root = set(leaves), upward[-1]
    for step in upward:
        if not on_the_way.isdisjoint(step.parts):
            on_the_way.add(step)
    outside = {root: Contraction(frozenset(), 1, 0, factor=Factor.one())}
    for step in reversed(upward):
        for part, other in zip(step.parts, reversed(step.parts), strict=True):
            if part in on_the_way:
                outside[part] = Contraction(
                    part.scope, part.cells, root.bits - part.bits, (outside[step], other), step.products
                )
    return outside


def _core(upward: Sequence[Contraction], outside: Mapping[Contraction, Contraction]) -> set[Contraction]:
    """The large steps and all above them, in both directions. Small ones are not worth running for every prime."""
    core: set[Contraction] = set()
    for step in upward:
        if step.products > _FEW_PRODUCTS or not core.isdisjoint(step.parts):
            core.update([step, *(outside[part] for part in step.parts if part in outside)])
    return core


def _needed(
    stage: Sequence[Contraction], later: Sequence[Contraction], outputs: Sequence[Contraction]
) -> list[Contraction]:
    used = {*outputs, *(part for step in later for part in step.parts)}
    return [step for step in stage if step in used]

"""The sum of a product of large tables of natural numbers: prune, shrink, plan, and then the quickest arithmetic."""

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from functools import reduce
from typing import Any, TypeVar

import numpy as np

from symprob import budget, limits
from symprob.budget import Price
from symprob.maths.factors import threads
from symprob.maths.factors.factor import Factor, Key, as_cells, multiplied, piece_size, sizes_of, with_big_integers
from symprob.maths.factors.modular import MOST_BITS, PRIME_BITS, Doubles, Program, Residues, as_factor
from symprob.maths.factors.ordering import Plan, many_plans, require_cells
from symprob.maths.factors.pruning import possible, shrunk
from symprob.maths.factors.trees import MACHINE_BITS, Contraction, Tree, parts_first
from symprob.progress import Meter

GMP_BITS = 600  # past this, GMP's integers stand in for Python's

_FEW_IN_A_STEP = 600  # products; such a step never runs as residues
_LADDER: Doubles = 1.15 ** np.arange(54, dtype=np.float64)
# Costs are rough nanoseconds.
_TO_START = 80_000
_TO_RECOVER = 70_000
_TO_EXTEND = 70_000
_STEP = 35_000

_FEW_PRODUCTS = 2_000
_FEW_VARIABLES = 52  # `einsum` has no more letters
_EFFORT_WORTH_A_PLAN = 150_000_000  # for each variable
_SHARE_FOR_A_QUICK_PLAN = 0.15
_MOST_PLANS = 30

_Primes = TypeVar("_Primes", float, Doubles)  # a number of primes, or the whole ladder


def summed(factors: Sequence[Factor], kept: Mapping[Key, int], known: Plan | None = None) -> Factor:
    """The product summed over all but the `kept`, given with their sizes. `known` is a plan to fall back on."""
    if (narrowed := possible(factors)) is None:
        return Factor(tuple(kept), np.zeros(tuple(kept.values()), dtype=object))
    factors = shrunk([factor.condition(narrowed) for factor in factors], kept)
    table = multiplied([factor for factor in factors if not factor.variables])
    if tables := [factor for factor in factors if factor.variables]:
        table *= evaluated(planned(tables, kept, known).root)
    return widened(table, kept, narrowed)


def widened(table: Factor, sizes: Mapping[Key, int], narrowed: Mapping[Key, Sequence[int]]) -> Factor:
    """The table over all of `sizes`: 0 at the values that were ruled out, and constant along axes that it lacks."""
    present = sizes_of([table])
    found = table.ordered([key for key in sizes if key in present]).cells.reshape(
        [present.get(key, 1) for key in sizes]
    )
    if sizes:
        found, narrow = np.zeros(tuple(sizes.values()), dtype=object), found
        found[np.ix_(*(narrowed.get(key, range(size)) for key, size in sizes.items()))] = narrow
    return Factor(tuple(sizes), found, table.denominator)


def planned(factors: Sequence[Factor], kept: Collection[Key], known: Plan | None = None) -> Tree:
    """A tree for the sum. The search goes on for a share of the time that the best so far would take."""
    sizes, scopes = sizes_of(factors), [factor.variables for factor in factors]
    stages = [sizes.keys() - kept]
    most, plans = limits.current().max_cells, many_plans(scopes, sizes, stages)
    first = next(plans)
    if first.largest > most:
        first = min([first, next(plans), known or first], key=lambda each: each.largest)
    require_cells(first.largest)
    best, largest = Tree(factors, first.order, kept), first.largest
    effort = best.effort
    for tried in range(_MOST_PLANS):
        if effort < (tried + _SHARE_FOR_A_QUICK_PLAN) * _EFFORT_WORTH_A_PLAN * len(sizes):
            break
        if (other := next(plans)).largest <= most and (tree := Tree(factors, other.order, kept)).effort < effort:
            best, effort, largest = tree, tree.effort, other.largest
    budget.spend(Price.TUNED_TABLE * len(factors) + Price.THOUSAND_OF_EFFORT * effort // 1000)
    best.anneal(largest)
    return best


def evaluated(root: Contraction) -> Factor:
    """The table at the root, with each step in the arithmetic that is quickest for it."""
    steps = parts_first(root)
    last, costs = _residue_runs(steps)
    meter, runs = Meter(sum(costs.values())), dict[Contraction, list[Contraction]]()
    tables: dict[Contraction, Factor | Residues] = {}
    with threads.without_blas_threads() if last else nullcontext():
        for step in steps:
            if step.factor:
                tables[step] = step.factor
            elif step not in last:
                first, second = step.parts
                tables[step] = _plain_product(step, as_factor(tables.pop(first)), as_factor(tables.pop(second)))
                meter.advance(costs[step])
            else:
                runs.setdefault(last[step], []).append(step)
                if last[step] is step:
                    run = runs.pop(step)
                    inputs = {part: tables.pop(part) for each in run for part in each.parts if part in tables}
                    with meter.part(math.fsum(map(costs.__getitem__, run))):
                        (tables[step],) = _one_run(inputs, run, [step])
        return as_factor(tables[root])


def _one_run(
    inputs: Mapping[Contraction, Factor | Residues], steps: Sequence[Contraction], outputs: Sequence[Contraction]
) -> Sequence[Factor | Residues]:
    program = Program(inputs, steps, outputs)
    if program.fits:
        return program.run(Meter(1).advance)
    return by_integers({step: as_factor(table) for step, table in inputs.items()}, steps, outputs)


def by_residues(
    inputs: Mapping[Contraction, Factor], steps: Sequence[Contraction], outputs: Sequence[Contraction]
) -> list[Factor]:
    """The tables of `outputs`, with all the steps run as residues if their numbers fit."""
    with threads.without_blas_threads():
        return list(map(as_factor, _one_run(inputs, steps, outputs)))


def by_integers(
    inputs: Mapping[Contraction, Factor], steps: Sequence[Contraction], outputs: Sequence[Contraction]
) -> list[Factor]:
    """The tables of `outputs`, with all the steps run on integers."""
    tables, meter = dict(inputs), Meter(sum(map(plain_cost, steps)))
    last_uses = {part: step for step in steps for part in step.parts} | dict.fromkeys(outputs)
    for step in steps:
        parts = (tables.pop(part) if last_uses[part] is step else tables[part] for part in step.parts)
        tables[step] = _plain_product(step, *parts)
        meter.advance(plain_cost(step))
    return [tables[step] for step in outputs]


def _plain_product(step: Contraction, first: Factor, second: Factor) -> Factor:
    budget.check_timeout()
    if step.bits > GMP_BITS:
        first, second = with_big_integers(first), with_big_integers(second)
    denominator = first.denominator * second.denominator
    variables = first.variables + second.variables
    if step.products > min(_FEW_PRODUCTS, piece_size(denominator)) or len(variables) > _FEW_VARIABLES:
        return first.contract(second, set(variables) - step.scope)
    label, kept = variables.index, tuple(dict.fromkeys(filter(step.scope.__contains__, variables)))
    operands: list[Any] = [first.cells, range(len(first.variables)), second.cells, [*map(label, second.variables)]]
    return Factor(kept, as_cells(np.einsum(*operands, [*map(label, kept)])), denominator)


def plain_cost(step: Contraction) -> float:
    """The rough nanoseconds that a step takes on Python's or GMP's integers."""
    first, second = (part.bits for part in step.parts)
    if step.bits > GMP_BITS:
        return 5_000 + step.products * (120 + step.bits / 60 + first * second / 6_000)
    return 5_000 + step.products * (40 + step.bits / 14 + first * second / 900)


def _prime_cost(step: Contraction) -> float:
    """The rough nanoseconds that a step takes for one prime."""
    return 0.15 * step.products + 1.2 * (step.cells + sum(part.cells for part in step.parts))


def _way_in(step: Contraction, primes: _Primes) -> _Primes:
    """The cost of converting the step's table to residues."""
    is_short = step.bits <= MACHINE_BITS
    once = 5_000 + 50 * step.cells if is_short else 30_000 + step.cells * (130 + step.bits / 6)
    return once + (0 if is_short else step.cells * (1.5 + step.bits / 250)) * primes


def _way_out(step: Contraction) -> float:
    """The cost of converting the step's residues back to integers."""
    if step.bits <= MACHINE_BITS:
        return 30 * step.cells
    return _TO_RECOVER + step.cells * (250 + step.bits * 0.8 + step.bits**2 / 5_000)


def _way_across(step: Contraction) -> Doubles:
    """The cost of extending the residues at the end of one run to another run, for each rung of that one."""
    if step.bits <= MACHINE_BITS:
        return np.full_like(_LADDER, _way_out(step) + _way_in(step, 1))
    known = step.bits / PRIME_BITS + 1
    return _TO_EXTEND + step.cells * (8 * known + (2 + known / 14) * np.maximum(_LADDER - known, 0))


def run_cost(steps: Sequence[Contraction], outputs: Sequence[Contraction], bits: int) -> float:
    """The rough nanoseconds that all these steps take as residues, for numbers of `bits` bits."""
    primes, inputs = bits / PRIME_BITS + 1, {part for step in steps for part in step.parts}.difference(steps)
    converting = sum(float(_way_in(step, primes)) for step in inputs) + sum(map(_way_out, outputs))
    return _TO_START + converting + sum(_STEP + primes * (3_000 + _prime_cost(step)) for step in steps)


def _rung(step: Contraction) -> int:
    """The place on the ladder of the number of primes that the step needs."""
    return int(_LADDER.searchsorted(step.bits / PRIME_BITS)) if step.bits > MACHINE_BITS else 0


def _residue_runs(steps: Sequence[Contraction]) -> tuple[dict[Contraction, Contraction], dict[Contraction, float]]:
    """For each step that is to run as residues, the last of its run; and each step's cost. Parts come first.

    Residues are quicker than integers, but cost a conversion each way. Every step of a run pays for the primes that its
    last step needs, and going from one run to the next pays for extending them. So the best cuts are found over the
    whole tree, for each of a ladder of prime counts.
    """
    whole: dict[Contraction, float] = {}  # the least cost of having the step's table as integers
    ended: dict[Contraction, float] = {}  # of having it as the end of a run
    within: dict[Contraction, Doubles] = {}  # and of having it within a longer run, by the rung
    ways: dict[Contraction, tuple[Doubles, Doubles, Doubles]] = {}  # into its parent's run, in those three forms
    recovered, costs = set(), {}
    for step in steps:
        if not step.parts:
            whole[step] = 0
            continue
        costs[step] = plain_cost(step)
        whole[step] = costs[step] + whole[step.parts[0]] + whole[step.parts[1]]
        if step.products <= _FEW_IN_A_STEP or step.bits > 0.9 * MOST_BITS:
            continue
        cost = _STEP + _prime_cost(step) * (_LADDER if step.bits > MACHINE_BITS else np.ones_like(_LADDER))
        for part in step.parts:
            converted = whole[part] + _way_in(part, _LADDER)
            if part in within:
                ways[part] = converted, ended[part] + _way_across(part), within.pop(part)
                converted = reduce(np.minimum, ways[part])
            cost += converted
        within[step], ended[step] = cost, float(cost[_rung(step)]) + _TO_START
        if (written_out := ended[step] + _way_out(step)) < whole[step]:
            whole[step] = written_out
            recovered.add(step)
    last = _chosen(steps, recovered, ways)
    return last, costs | {step: _STEP + _prime_cost(step) * end.bits / PRIME_BITS for step, end in last.items()}


def _chosen(
    steps: Sequence[Contraction], recovered: set[Contraction], ways: Mapping[Contraction, Sequence[Doubles]]
) -> dict[Contraction, Contraction]:
    last: dict[Contraction, Contraction] = {}
    for step in reversed(steps):
        if step in recovered:
            last.setdefault(step, step)
        for part in filter(ways.__contains__, step.parts) if step in last else ():
            converted, across, within = (way[_rung(last[step])] for way in ways[part])
            if min(across, within) < converted:
                last[part] = part if across < within else last[step]
    return last

"""The sum of a product of large tables of natural numbers: prune, shrink, plan, and then the quickest arithmetic."""

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np

from symprob import budget, limits
from symprob.budget import Price
from symprob.tables import routes, threads
from symprob.tables.cells import as_cells, piece_size
from symprob.tables.factor import Factor, Key, product, sizes_of
from symprob.tables.planner import Plan, many_plans, require_cells
from symprob.tables.progress import Meter
from symprob.tables.residues import Program, Residues, as_factor
from symprob.tables.shrinking import shrunk
from symprob.tables.support import possible
from symprob.tables.trees import Contraction, Tree, parts_first

_FEW_PRODUCTS = 2_000
_FEW_VARIABLES = 52  # `einsum` has no more letters
_EFFORT_WORTH_A_PLAN = 150_000_000  # for each variable
_SHARE_FOR_A_QUICK_PLAN = 0.15
_MOST_PLANS = 30


def summed(factors: Sequence[Factor], kept: Mapping[Key, int], known: Plan | None = None) -> Factor:
    """The product summed over all but the `kept`, given with their sizes. `known` is a plan to fall back on."""
    if (narrowed := possible(factors)) is None:
        return Factor(tuple(kept), np.zeros(tuple(kept.values()), dtype=object))
    factors = shrunk([factor.condition(narrowed) for factor in factors], kept)
    table = product([factor for factor in factors if not factor.variables])
    if tables := [factor for factor in factors if factor.variables]:
        table *= evaluated(planned(tables, kept, known).root)
    return widened(table, kept, narrowed)


def widened(table: Factor, sizes: Mapping[Key, int], narrowed: Mapping[Key, Sequence[int]]) -> Factor:
    """Zeros back where values were ruled out, and an axis back for each variable that made no difference."""
    present = sizes_of([table])
    found = table.ordered([key for key in sizes if key in present]).cells.reshape(
        [present.get(key, 1) for key in sizes]
    )
    if sizes:
        found, narrow = np.zeros(tuple(sizes.values()), dtype=object), found
        found[np.ix_(*(narrowed.get(key, range(size)) for key, size in sizes.items()))] = narrow
    return Factor(tuple(sizes), found, table.denominator)


def planned(factors: Sequence[Factor], kept: Collection[Key], known: Plan | None = None) -> Tree:
    """The search for a better tree goes on for a share of the time that the best so far would take."""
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
    steps = parts_first(root)
    last, costs = routes.runs(steps)
    meter, runs = Meter(sum(costs.values())), dict[Contraction, list[Contraction]]()
    tables: dict[Contraction, Factor | Residues] = {}
    with threads.without_blas_threads() if last else nullcontext():
        for step in steps:
            if step.factor:
                tables[step] = step.factor
            elif step not in last:
                first, second = step.parts
                tables[step] = plain_product(step, as_factor(tables.pop(first)), as_factor(tables.pop(second)))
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
    with threads.without_blas_threads():
        return list(map(as_factor, _one_run(inputs, steps, outputs)))


def by_integers(
    inputs: Mapping[Contraction, Factor], steps: Sequence[Contraction], outputs: Sequence[Contraction]
) -> list[Factor]:
    tables, meter = dict(inputs), Meter(sum(map(routes.plain_cost, steps)))
    last_uses = {part: step for step in steps for part in step.parts} | dict.fromkeys(outputs)
    for step in steps:
        parts = (tables.pop(part) if last_uses[part] is step else tables[part] for part in step.parts)
        tables[step] = plain_product(step, *parts)
        meter.advance(routes.plain_cost(step))
    return [tables[step] for step in outputs]


def plain_product(step: Contraction, first: Factor, second: Factor) -> Factor:
    budget.check_timeout()
    if step.bits > routes.GMP_BITS:
        first, second = _in_gmp(first), _in_gmp(second)
    denominator = first.denominator * second.denominator
    variables = first.variables + second.variables
    if step.products > min(_FEW_PRODUCTS, piece_size(denominator)) or len(variables) > _FEW_VARIABLES:
        return first.contract(second, set(variables) - step.scope)
    label, kept = variables.index, tuple(dict.fromkeys(filter(step.scope.__contains__, variables)))
    operands: list[Any] = [first.cells, range(len(first.variables)), second.cells, [*map(label, second.variables)]]
    return Factor(kept, as_cells(np.einsum(*operands, [*map(label, kept)])), denominator)


def _in_gmp(factor: Factor) -> Factor:
    import gmpy2

    if type(factor.cells.item(0)) is not int:
        return factor
    return Factor(factor.variables, as_cells(np.frompyfunc(gmpy2.mpz, 1, 1)(factor.cells)), factor.denominator)

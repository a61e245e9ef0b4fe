"""Smaller factors with the same sum: what can be taken out before any two are multiplied."""

import math
from collections.abc import Collection, Sequence
from typing import Any

from symprob import limits
from symprob.tables.cells import as_cells
from symprob.tables.factor import Factor, Key, sizes_of

_SHORT_BITS = 30  # a shorter denominator has too little to cancel
_ALL = slice(None)


def shrunk(factors: Sequence[Factor], kept: Collection[Key]) -> list[Factor]:
    """Factors of integers whose product has the same sum over the variables that are not kept.

    Each of those variables that remains is in two factors or more. A kept one may be in none.
    """
    found, sizes = list(factors), sizes_of(factors)
    holders: dict[Key, set[int]] = {variable: set() for variable in sizes}
    for at, factor in enumerate(found):
        found[at] = factor = _without_idle_axes(factor)
        for variable in factor.variables:
            holders[variable].add(at)
    pending = list(holders)
    while pending:
        variable = pending.pop()
        if variable in kept or variable not in holders or len(holders[variable]) > 1:
            continue
        if not (holder := holders.pop(variable)):
            found.append(Factor((), as_cells(sizes[variable])))
            continue
        summed = found[at := holder.pop()].sum_out(variable)
        found[at] = _without_idle_axes(summed)
        for freed in summed.variables:
            if freed not in found[at].variables:
                holders[freed].remove(at)
                pending.append(freed)
    return list(map(_in_lowest_terms, found))


def _without_idle_axes(factor: Factor) -> Factor:
    """A variable that makes no difference to a factor is no link to its other variables."""
    limits.check_time()
    cells, needed = factor.cells, list[Key]()
    for variable in factor.variables:
        before: Any = (_ALL,) * len(needed)
        line = cells[(0,) * len(needed) + (_ALL,) + (0,) * (cells.ndim - len(needed) - 1)].tolist()
        if line.count(line[0]) == len(line):
            first = cells[(*before, 0, ...)]
            listed = first.tolist()
            if all(cells[(*before, at, ...)].tolist() == listed for at in range(len(line) - 1, 0, -1)):
                cells = first
                continue
        needed.append(variable)
    return factor if cells is factor.cells else Factor(tuple(needed), cells, factor.denominator)


def _in_lowest_terms(factor: Factor) -> Factor:
    """Rows that were rounded each lengthen the denominator, and those that evidence has ruled out need not."""
    if factor.denominator.bit_length() < _SHORT_BITS and factor.variables:
        return factor
    limits.check_time()
    common = math.gcd(factor.denominator, *filter(None, factor.cells.ravel().tolist()))
    if common == 1:
        return factor
    return Factor(factor.variables, as_cells(factor.cells // common), factor.denominator // common)

"""Smaller factors with the same sum: what can be taken out before any two are multiplied."""

import math
from collections.abc import Collection, Sequence

from symprob import budget
from symprob.tables.cells import as_cells
from symprob.tables.factor import Factor, Key, product, sizes_of

_SHORT_BITS = 30  # a shorter denominator has too little to cancel


def shrunk(factors: Sequence[Factor], kept: Collection[Key]) -> list[Factor]:
    """Factors of integers whose product has the same sum over the variables that are not kept.

    Each of those variables that remains is in two factors or more. A kept one may be in none.
    """
    found, sizes = _with_one_number(factors), sizes_of(factors)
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
    return [_in_lowest_terms(each) if each.denominator >> _SHORT_BITS else each for each in found]


def _with_one_number(factors: Sequence[Factor]) -> list[Factor]:
    """Pruning leaves many factors with no variable, and most are 1."""
    numbers = [factor for factor in factors if not factor.variables and factor.cells.item() != factor.denominator]
    return [factor for factor in factors if factor.variables] + [product(numbers)]


def _without_idle_axes(factor: Factor) -> Factor:
    """A variable that makes no difference to a factor is no link to its other variables."""
    budget.check_timeout()
    flat, idle = factor.cells.ravel().tolist(), {}
    stride = len(flat)
    for variable, size in zip(factor.variables, factor.cells.shape, strict=True):
        block, stride = stride, stride // size
        if flat[0] == flat[block - stride] and _repeats(flat, block, stride):
            idle[variable] = (0,)
    return factor.condition(idle) if idle else factor


def _repeats(flat: list[int], block: int, stride: int) -> bool:
    """Whether each block is its first `stride` cells over and over."""
    for start in range(0, len(flat), block):
        if flat[start : start + block - stride] != flat[start + stride : start + block]:
            return False
    return True


def _in_lowest_terms(factor: Factor) -> Factor:
    """Rows that were rounded each lengthen the denominator, and those that evidence has ruled out need not."""
    budget.check_timeout()
    common = math.gcd(factor.denominator, *filter(None, factor.cells.ravel().tolist()))
    if common == 1:
        return factor
    return Factor(factor.variables, as_cells(factor.cells // common), factor.denominator // common)

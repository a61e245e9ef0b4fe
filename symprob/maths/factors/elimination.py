"""Variable elimination: each factor waits in the bucket of its first variable in the order."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial

from symprob import budget, limits
from symprob.budget import Price
from symprob.maths.bignum import LONG_BITS
from symprob.maths.factors.factor import Factor, Key, in_one_call, in_one_call_if_small, multiplied
from symprob.progress import Meter

_FEW_FACTORS = 8
_MOST_IN_A_CALL = 50  # factors or variables
_NARROW = 4  # variables in a product
_FEW_PRODUCTS = 150  # they take as long as one more call to NumPy
_ROUNDS = (100, 1_000)  # the most cells in a product that is made without a plan


def summed_product(bucket: Sequence[Factor], variable: Key) -> Factor:
    """One step of elimination: the product of factors that all hold `variable`, summed over it."""
    if len(bucket) == 1:
        return bucket[0].sum_out(variable)
    if len(bucket) > _FEW_FACTORS:
        bucket = _one_for_each_scope(bucket)
    if 2 < len(bucket) <= _FEW_FACTORS and (
        small := in_one_call_if_small(bucket, (variable,), _FEW_PRODUCTS // (len(bucket) - 2))
    ):
        return small
    return _by_pairs(list(bucket), variable)


def _one_for_each_scope(bucket: Sequence[Factor]) -> list[Factor]:
    alike: dict[frozenset[Key], list[Factor]] = {}
    for factor in bucket:
        alike.setdefault(frozenset(factor.variables), []).append(factor)
    return [multiplied(factors) for factors in alike.values()]


def _by_pairs(bucket: list[Factor], variable: Key) -> Factor:
    """The smallest goes first, into the one that gives the smallest product, and the last product is never built."""
    if len(bucket) > _FEW_FACTORS:
        bucket.sort(key=lambda factor: factor.cells.size)
        bucket[: 1 - _FEW_FACTORS] = [multiplied(bucket[: 1 - _FEW_FACTORS])]
    while len(bucket) > 2:
        bucket.sort(key=lambda factor: factor.cells.size)
        first = bucket.pop(0)
        bucket.remove(second := min(bucket, key=partial(_cost, first)))
        bucket.append(first * second)
    return bucket[0].contract(bucket[1], (variable,)) if len(bucket) == 2 else bucket[0].sum_out(variable)


def _cost(first: Factor, second: Factor) -> tuple[int, int]:
    """The cells of the product, and then their length."""
    cells = second.cells.size
    for axis, variable in enumerate(first.variables):
        if variable not in second.variables:
            cells *= first.cells.shape[axis]
    return cells, second.denominator.bit_length()


def sum_out_small(factors: Sequence[Factor], kept: Collection[Key]) -> list[Factor]:
    """Sums out, in rounds from the smallest, the variables that would take longer to plan for than to sum.

    A step of one call also sums out the variables that no other factor holds.
    A step that would make a wide table wider is left to the planner, since it could make a later one much larger.
    """
    left = dict.fromkeys(factors)
    sizes: dict[Key, int] = {}
    holders: dict[Key, dict[Factor, None]] = {}
    for factor in factors:
        for variable in factor.variables:
            if variable in holders:
                holders[variable][factor] = None
            else:
                holders[variable] = {factor: None}
                sizes[variable] = factor.cells.shape[factor.variables.index(variable)]
    pending = [variable for variable in reversed(holders) if variable not in kept]
    max_cells = limits.current().max_cells
    for most in _ROUNDS:
        if not pending:
            break
        waiting, pending, most = pending, [], min(most, max_cells)
        for variable in waiting:
            if not (bucket := [*holders[variable]]):  # it went with another
                continue
            labels, cells = {variable: 0}, sizes[variable]
            for factor in bucket:
                for other in factor.variables:
                    if other not in labels:
                        labels[other] = len(labels)
                        cells *= sizes[other]
            if cells > most or (
                len(labels) > _NARROW and all(len(each.variables) + 1 < len(labels) for each in bucket)
            ):
                pending.append(variable)
                continue
            budget.spend(Price.BUCKET + Price.PRODUCT * cells)
            ending = []
            for factor in bucket:
                del left[factor]
                for other in factor.variables:
                    del (theirs := holders[other])[factor]
                    if not theirs and other not in kept:
                        ending.append(other)
            if cells * (len(bucket) - 2) <= _FEW_PRODUCTS and len(bucket) + len(labels) <= _MOST_IN_A_CALL:
                summed = in_one_call(bucket, labels, ending)
            else:
                summed = summed_product(bucket, variable)
            if summed.denominator.bit_length() >= LONG_BITS:  # no step that reads such numbers counts as small
                sizes.update(dict.fromkeys(summed.variables, _ROUNDS[-1] + 1))
            left[summed] = None
            for other in summed.variables:
                holders[other][summed] = None
    return list(left)


class _Buckets:
    def __init__(self, factors: Iterable[Factor], order: Sequence[Key]) -> None:
        self._turns = {variable: turn for turn, variable in enumerate(order)}
        self._meter = Meter(len(order))
        self.left: list[Factor] = []
        self._waiting: list[list[Factor]] = [*([] for _ in order), self.left]
        for factor in factors:
            self.put(factor)

    def put(self, factor: Factor) -> None:
        first = never = len(self._turns)
        for variable in factor.variables:
            if (turn := self._turns.get(variable, never)) < first:
                first = turn
        self._waiting[first].append(factor)

    def take(self, variable: Key) -> list[Factor]:
        budget.spend(Price.BUCKET)
        self._meter.advance(1)
        turn = self._turns[variable]
        bucket, self._waiting[turn] = self._waiting[turn], []
        return bucket


def sum_out(factors: Iterable[Factor], order: Sequence[Key]) -> list[Factor]:
    """Factors whose product is that of `factors`, summed over the variables in `order`."""
    buckets = _Buckets(factors, order)
    for variable in order:
        buckets.put(summed_product(buckets.take(variable), variable))
    return buckets.left


def maximisers(factors: Iterable[Factor], order: Sequence[Key]) -> Iterator[dict[Key, int]]:
    """Every assignment at which the product is greatest, or none if it is 0 throughout. `order` holds all variables."""
    buckets = _Buckets(factors, order)
    tables = []
    for variable in order:
        tables.append(multiplied(sorted(buckets.take(variable), key=lambda factor: factor.cells.size)))
        buckets.put(tables[-1].max_out(variable))
    if not all(factor.cells.item() for factor in buckets.left):
        return
    chosen: dict[Key, int] = {}
    pending: list[tuple[int, int]] = [(len(order), 0)]
    while pending:
        budget.spend(Price.BUCKET)
        turn, position = pending.pop()
        if turn < len(order):
            chosen[order[turn]] = position
        if turn == 0:
            yield dict(chosen)
            continue
        table, variable = tables[turn - 1], order[turn - 1]
        scores = table.condition({other: [chosen[other]] for other in table.variables if other != variable}).cells
        best = scores.max()
        pending.extend((turn - 1, place) for place, score in enumerate(scores) if score == best)

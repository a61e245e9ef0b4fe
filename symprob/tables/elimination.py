"""Variable elimination: each factor waits in the bucket of its first variable in the order."""

from collections.abc import Iterable, Iterator, Sequence

from symprob import budget
from symprob.budget import Price
from symprob.tables.buckets import summed_product
from symprob.tables.factor import Factor, Key, product
from symprob.tables.progress import Meter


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
        tables.append(product(sorted(buckets.take(variable), key=lambda factor: factor.cells.size)))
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

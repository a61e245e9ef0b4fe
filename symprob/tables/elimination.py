"""Variable elimination: each factor waits in the bucket of its first variable in the order."""

from collections.abc import Iterable, Iterator, Sequence

from symprob.tables.factor import Factor, Key, product


class _Buckets:
    def __init__(self, factors: Iterable[Factor], order: Sequence[Key]) -> None:
        self._turns = {variable: turn for turn, variable in enumerate(order)}
        self.waiting: list[list[Factor]] = [[] for _ in order]
        self.left: list[Factor] = []
        for factor in factors:
            self.put(factor)

    def put(self, factor: Factor) -> None:
        turns = [self._turns[variable] for variable in factor.variables if variable in self._turns]
        (self.waiting[min(turns)] if turns else self.left).append(factor)

    def take(self, variable: Key) -> list[Factor]:
        turn = self._turns[variable]
        bucket, self.waiting[turn] = self.waiting[turn], []
        return sorted(bucket, key=lambda factor: factor.cells.size)


def sum_out(factors: Iterable[Factor], order: Sequence[Key]) -> list[Factor]:
    """Factors whose product is that of `factors`, summed over the variables in `order`."""
    buckets = _Buckets(factors, order)
    for variable in order:
        *smaller, largest = buckets.take(variable)
        buckets.put(largest.contract(product(smaller), (variable,)) if smaller else largest.sum_out(variable))
    return buckets.left


def maximisers(factors: Iterable[Factor], order: Sequence[Key]) -> Iterator[dict[Key, int]]:
    """Every assignment at which the product is greatest, or none if it is 0 throughout. `order` holds all variables."""
    buckets = _Buckets(factors, order)
    tables = []
    for variable in order:
        tables.append(product(buckets.take(variable)))
        buckets.put(tables[-1].max_out(variable))
    if not all(factor.cells.item() for factor in buckets.left):
        return
    chosen: dict[Key, int] = {}
    pending: list[tuple[int, int]] = [(len(order), 0)]
    while pending:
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

"""Draws that a question sees only through sums and extremes become one table of those results."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeAlias

from symprob import limits
from symprob.inference.folds import Fold
from symprob.inference.mechanisms import Mechanism, Positions, Rows
from symprob.inference.sweep import CELLS_IN_A_STATE
from symprob.inference.tallies import Amounts, Convolution, Tally, hand_states, hands
from symprob.inference.urns import Contents, Urn, first_draws
from symprob.model.domains import Domain, ascending
from symprob.tables.factor import Key

Effects: TypeAlias = tuple[Amounts | None, ...]  # what each value of a draw adds; None where the evidence rules it out
_Weights: TypeAlias = Mapping[tuple[Positions, Amounts], Any]  # by the draws that are kept, and the results

# Past these, stepping through the draws with lumped values is the better hope.
_MOST_WORK = 4 * 10**9
_MOST_BITS = 5 * 10**8
_MOST_BITS_FOR_AN_END = 10**7
_MOST_ROWS = 1000
_MOST_APART = 2


@dataclass(frozen=True)
class PooledDraws:
    mechanisms: Sequence[Mechanism]
    draws: Sequence[Key]  # those that it replaces
    results: Mapping[Fold, Sequence[tuple[Key, Domain]]]  # the terms that stand for them


def separate_draws(
    folds: Sequence[Fold], draws: Mapping[Mechanism, Effects], is_near_an_end: bool
) -> PooledDraws | None:
    """The draws all have the same parents."""
    first = next(iter(draws))
    if first.rows > _MOST_ROWS:
        return None
    columns, operators, effects = _distinct_columns(folds, set(draws.values()))
    sums = {}
    for at in product(*map(range, first.shape[:-1])):
        alike = Counter((tuple(each.outcomes(at)), its) for each, its in draws.items())
        if not all(type(weight) is int and weight > 0 for row, _ in alike for _, weight in row):
            return None
        tallies = [(tally_of([(p, w) for (p,), w in row], effects[its]), times) for (row, its), times in alike.items()]
        sums[at] = Convolution(operators, tallies)
    most_bits = _MOST_BITS_FOR_AN_END if is_near_an_end else _MOST_BITS
    if sum(each.work for each in sums.values()) > _MOST_WORK or sum(each.bits for each in sums.values()) > most_bits:
        return None
    rows: dict[Positions, _Weights] = {
        at: {((), amounts): weight for amounts, weight in each.tally().items()} for at, each in sums.items()
    }
    denominator = math.prod(each.denominator for each in draws)
    return _pool(first, [each.outputs[0] for each in draws], {}, columns, rows, denominator)


def hand(folds: Sequence[Fold], urn: Urn, members: Sequence[Key], its: Effects) -> PooledDraws | None:
    """The members all have the same effects. The urn's others are drawn first, and stay as they are."""
    pooled = set(members)
    apart = {key: at for at, key in enumerate(urn.outputs) if key not in pooled}
    places = [at for at, key in enumerate(urn.outputs) if key in pooled]
    if len(apart) > _MOST_APART or urn.rows > _MOST_ROWS:
        return None
    if any(len({kind[at] for at in places}) > 1 for contents in urn.urns.values() for kind, _ in contents):
        return None
    columns, operators, effects = _distinct_columns(folds, {its})
    dealer = _Dealer(operators, effects[its], places[0], len(members), list(apart.values()))
    if sum(map(dealer.states, urn.urns.values())) * CELLS_IN_A_STATE**2 > limits.current().max_cells:
        return None
    scale = math.lcm(*(dealer.deals(contents) or 1 for contents in urn.urns.values()))
    rows = {at: dealer.weights(contents, scale) for at, contents in urn.urns.items()}
    sizes = {key: urn.shape[len(urn.inputs) + at] for key, at in apart.items()}
    return _pool(urn, members, sizes, columns, rows, scale)


class _Dealer:
    def __init__(self, operators: Sequence[str], effects: Effects, place: int, size: int, apart: list[int]) -> None:
        self._operators, self._effects, self._place, self._size, self._apart = operators, effects, place, size, apart
        self._dealt: dict[frozenset[tuple[Amounts, int]], Tally] = {}

    def _kinds(self, contents: Contents) -> Tally:
        return tally_of([(kind[self._place], count) for kind, count in contents if count], self._effects)

    def states(self, contents: Contents) -> int:
        firsts: int = len(contents) ** len(self._apart)
        return firsts * hand_states(self._operators, self._kinds(contents), self._size)

    def deals(self, contents: Contents) -> int:
        total, first = sum(count for _, count in contents), len(self._apart)
        return math.perm(total, first) * math.comb(max(total - first, 0), self._size)

    def weights(self, contents: Contents, scale: int) -> _Weights:
        found = Counter[tuple[Positions, Amounts]]()
        for positions, ways, left in first_draws(contents, self._apart):
            if (key := frozenset((kinds := self._kinds(left)).items())) not in self._dealt:
                self._dealt[key] = hands(self._operators, kinds, self._size)
            share = ways * (scale // (self.deals(contents) or 1))
            for amounts, count in self._dealt[key].items():
                found[positions, amounts] += count * share
        return found


def tally_of(weights: Sequence[tuple[int, int]], effects: Effects) -> Tally:
    found = Counter[Amounts]()
    for position, weight in weights:
        if (amounts := effects[position]) is not None:
            found[amounts] += weight
    return found


def _distinct_columns(
    folds: Sequence[Fold], effects: set[Effects]
) -> tuple[dict[Fold, int], list[str], dict[Effects, Effects]]:
    """Folds that these draws move alike share one column: each fold's column, their operators, and the effects."""
    every = [amounts for its in effects for amounts in its if amounts is not None]
    firsts: dict[tuple[object, ...], int] = {}
    same = [firsts.setdefault((fold.operator, *(a[at] for a in every)), at) for at, fold in enumerate(folds)]
    kept = list(firsts.values())
    narrowed = {its: tuple(None if a is None else tuple(a[at] for at in kept) for a in its) for its in effects}
    return dict(zip(folds, map(kept.index, same), strict=True)), [folds[at].operator for at in kept], narrowed


def _pool(
    like: Mechanism,
    draws: Sequence[Key],
    apart: Mapping[Key, int],
    columns: Mapping[Fold, int],
    rows: Mapping[Positions, _Weights],
    denominator: int,
) -> PooledDraws | None:
    if not any(rows.values()):
        return None
    keys = [("pooled", draws[0], at) for at in range(max(columns.values()) + 1)]
    domains = [ascending({amounts[at] for row in rows.values() for _, amounts in row}) for at in range(len(keys))]
    places = [{value: at for at, value in enumerate(domain)} for domain in domains]
    outcomes = {
        at: [((*kept, *map(dict.__getitem__, places, amounts)), weight) for (kept, amounts), weight in row.items()]
        for at, row in rows.items()
    }
    shape = (*like.shape[: len(like.inputs)], *apart.values(), *map(len, domains))
    mechanism = Rows(like.inputs, (*apart, *keys), shape, outcomes).over(denominator)
    return PooledDraws([mechanism], draws, {fold: [(keys[at], domains[at])] for fold, at in columns.items()})

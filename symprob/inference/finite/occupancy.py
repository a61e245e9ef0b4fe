"""Occupancy problems: birthdays, coupons, balls in bins, ranks in a hand.

Many folds read the same identically distributed draws, each fold for a value or two, so the joint table of the folds is
vast. Dealt one kind of value at a time, the draws are a chain over how many of them are left.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import TypeAlias

from symprob import budget
from symprob.budget import Price
from symprob.inference.finite.convolution import Amounts, ConvolvedDraws, Effects, Histogram, histogram_of
from symprob.inference.finite.folds import FEWEST_TERMS, Fold
from symprob.inference.finite.mechanisms import Computed, Mechanism, Outcomes, Positions, Rows, Urn
from symprob.maths.factors.factor import Key
from symprob.model.circuit import Gate, WholeDomain, ascending

_Ways: TypeAlias = Callable[[int, int, int], int]  # to take so many of those left from a kind of this weight

_MOST_OUTCOMES = 2_000_000
_FOLDS_FOR_A_KIND = 3  # on average; with more, the chain has to carry many folds at once


def occupancy_of_draws(folds: Sequence[Fold], draws: Mapping[Mechanism, Effects]) -> ConvolvedDraws | None:
    """The chain for draws that are independent given the same parents. None if they differ or it would not pay."""
    first, effects = next(iter(draws.items()))
    if first.rows * len(draws) ** 2 > _MOST_OUTCOMES:
        return None
    rows = {at: first.outcomes(at) for at in product(*map(range, first.shape[:-1]))}
    if any(its != effects or any(each.outcomes(at) != rows[at] for at in rows) for each, its in draws.items()):
        return None
    if not all(type(weight) is int for row in rows.values() for _, weight in row):
        return None
    histograms = {
        at: histogram_of([(position, weight) for (position,), weight in row], effects) for at, row in rows.items()
    }
    keys, denominator = [each.outputs[0] for each in draws], math.prod(each.denominator for each in draws)
    return _chain(folds, first, keys, histograms, lambda left, taken, w: math.comb(left, taken) * w**taken, denominator)


def occupancy_of_a_hand(
    folds: Sequence[Fold], urn: Urn, members: Sequence[Key], effects: Effects
) -> ConvolvedDraws | None:
    """The chain for all the members of one fixed urn, which have these effects. None if it does not apply or pay."""
    if urn.inputs or len(members) < len(urn.outputs) or any(len(set(kind)) > 1 for kind, _ in urn.urns[()]):
        return None
    contents = [(kind[0], copies) for kind, copies in urn.urns[()]]
    deals = math.comb(sum(copies for _, copies in contents), len(members))
    histograms: dict[Positions, Histogram] = {(): histogram_of(contents, effects)}
    return _chain(folds, urn, members, histograms, lambda _, taken, copies: math.comb(copies, taken), deals)


def _chain(
    folds: Sequence[Fold],
    like: Mechanism,
    draws: Sequence[Key],
    histograms: Mapping[Positions, Histogram],
    ways: _Ways,
    denominator: int,
) -> ConvolvedDraws | None:
    """A link for each kind, and gates for what it adds to the folds. None unless many kinds each move few folds.

    A link's rows do not sum to 1, so none may be dropped as needless. A kind that moves no fold therefore goes first,
    where the later links depend on it.
    """
    kinds, count = list(dict.fromkeys(kind for histogram in histograms.values() for kind in histogram)), len(draws)
    if min(len(kinds), len(folds)) < FEWEST_TERMS or len(kinds) * len(histograms) * count**2 // 2 > _MOST_OUTCOMES:
        return None
    if all(fold.operator != "+" for fold in folds) and 2 ** len(folds) <= count:  # lumping leaves fewer states
        return None
    idle = tuple(_idle(fold.operator, amounts) for fold, amounts in zip(folds, zip(*kinds, strict=True), strict=True))
    moves = {kind: [at for at, amount in enumerate(kind) if amount != idle[at]] for kind in kinds}
    if sum(map(len, moves.values())) > _FOLDS_FOR_A_KIND * len(kinds):
        return None
    kinds.sort(key=lambda kind: bool(moves[kind]))
    moves[kinds[-1]] += set(range(len(folds))).difference(*moves.values())  # a fold needs some term
    mechanisms: list[Mechanism] = list(_links(like, draws[0], count, kinds, histograms, ways))
    assert isinstance(mechanisms[0], Rows)
    mechanisms[0].over(denominator)
    results: dict[Fold, list[tuple[Key, WholeDomain]]] = {fold: [] for fold in folds}
    for number, kind in enumerate(kinds):
        for at in moves[kind]:
            added = partial(_added, folds[at].operator, kind[at], idle[at])
            key, domain = ("added", draws[0], number, at), ascending(set(map(added, range(count + 1))))
            mechanisms.append(Computed(key, Gate((("taken", draws[0], number),), added, domain, (range(count + 1),))))
            results[folds[at]].append((key, domain))
    return ConvolvedDraws(mechanisms, draws, results)


def _idle(operator: str, amounts: Sequence[int]) -> int:
    """The amount that makes no difference to a fold of these."""
    return 0 if operator == "+" else min(amounts) if operator == "max" else max(amounts)


def _added(operator: str, amount: int, idle: int, taken: int) -> int:
    """What so many draws of one kind add to a fold."""
    return amount * taken if operator == "+" else amount if taken else idle


def _links(
    like: Mechanism,
    name: Key,
    count: int,
    kinds: Sequence[Amounts],
    histograms: Mapping[Positions, Histogram],
    ways: _Ways,
) -> Iterator[Rows]:
    """Each gives how many draws are of its kind, and how many are left. The last takes all that are left."""
    for number, kind in enumerate(kinds):
        budget.spend(Price.STEP)
        rows: dict[Positions, Outcomes] = {}
        for (at, histogram), left in product(histograms.items(), range(count + 1) if number else [count]):
            takes = [left] if kind is kinds[-1] else range(left + 1)
            row = [((taken, left - taken), ways(left, taken, histogram.get(kind, 0))) for taken in takes]
            rows[(*at, left) if number else at] = row
        before = [("left", name, number - 1)] if number else []
        shape = (*like.shape[: len(like.inputs)], *[count + 1] * (len(before) + 2))
        yield Rows((*like.inputs, *before), (("taken", name, number), ("left", name, number)), shape, rows)

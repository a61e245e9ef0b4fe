"""Draws that a question sees only through sums and extremes become one table of those results."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, count, pairwise, product
from operator import call
from typing import Any, TypeAlias

from symprob import budget, limits
from symprob.budget import Price
from symprob.inference.finite.frontier import CELLS_IN_A_STATE
from symprob.inference.finite.mechanisms import (
    Computed,
    Contents,
    Mechanism,
    Outcomes,
    Positions,
    Rows,
    Urn,
    first_draws,
)
from symprob.maths.factors.factor import Key
from symprob.model.circuit import WIDE_GATE, Domain, Gate, ascending, combined, is_truth
from symprob.model.functions import ON_WHOLE_NUMBERS
from symprob.model.terms import Const

Amounts: TypeAlias = tuple[int, ...]  # one for each fold
Tally: TypeAlias = Mapping[Amounts, int]
Draws: TypeAlias = Sequence[tuple[Tally, int]]  # each with the number of draws that have it
_Packed: TypeAlias = dict[Amounts, Any]

_LONG_BITS = 300_000  # from here GMP repays its import
_BITS_IN_A_CALL = 2000

FEWEST_TERMS = 4
_MOST_SHARED = 4  # a partial result in more folds than this is a term of each, or the terms would be quadratic

Effects: TypeAlias = tuple[Amounts | None, ...]  # what each value of a draw adds; None where the evidence rules it out
_Weights: TypeAlias = Mapping[tuple[Positions, Amounts], Any]  # by the draws that are kept, and the results

# Past these, stepping through the draws with lumped values is the better hope.
_MOST_WORK = 4 * 10**9
_MOST_BITS = 5 * 10**8
_MOST_BITS_FOR_AN_END = 10**7
_MOST_ROWS = 1000
_MOST_APART = 2

_Ways: TypeAlias = Callable[[int, int, int], int]  # to take so many of those left from a kind of this weight

_MOST_OUTCOMES = 2_000_000
_FOLDS_FOR_A_KIND = 3  # on average; with more, the chain has to carry many folds at once


# § The joint weights of sums and extremes over many draws, in whole numbers. A draw's `Tally` gives the weight of
# each thing that it may add to the folds. Separate draws multiply like polynomials. A hand is dealt one kind at a
# time, so the order of its cards never arises.


class Convolution:
    """The widest sum is packed into one long number, a slot for each value, so one product convolves it."""

    def __init__(self, operators: Sequence[str], draws: Draws) -> None:
        self._draws = draws
        widths = [_width(operator, at, draws) for at, operator in enumerate(operators)]
        sums = [at for at, operator in enumerate(operators) if operator == "+"]
        self._packed = max(sums, key=widths.__getitem__, default=None)
        self._functions = [ON_WHOLE_NUMBERS[each] for at, each in enumerate(operators) if at != self._packed]
        self._slots = 1 if self._packed is None else widths.pop(self._packed)
        self._bytes = math.prod(sum(tally.values()) ** times for tally, times in draws).bit_length() // 8 + 1
        self.bits = self._slots * self._bytes * 8
        self._extreme = operators[0] if len(operators) == 1 and not sums else None
        products = widths[0] * len(draws) if self._extreme else math.prod(widths) ** 2
        self.work = products * max(self.bits, _BITS_IN_A_CALL)

    def tally(self) -> Tally:
        if not all(tally for tally, _ in self._draws):
            return {}
        if self._extreme:
            return _extremes(self._draws, is_least=self._extreme == "min")
        parts = [self._power(self._pack(tally), times) for tally, times in self._draws]
        while len(parts) > 1:  # in pairs, so that long numbers meet only at the end
            parts = [*map(self._times, parts[::2], parts[1::2]), *parts[len(parts) // 2 * 2 :]]
        return parts[0] if self._packed is None else self._unpack(parts[0], self._packed)

    def _pack(self, tally: Tally) -> _Packed:
        if (at := self._packed) is None:
            return dict(tally)
        least, size = min(amounts[at] for amounts in tally), self._bytes
        slots: dict[Amounts, dict[int, bytes]] = {}
        for amounts, weight in tally.items():
            slots.setdefault(amounts[:at] + amounts[at + 1 :], {})[amounts[at] - least] = weight.to_bytes(
                size, "little"
            )
        packed, empty = {}, bytes(size)
        for rest, filled in slots.items():
            packed[rest] = int.from_bytes(
                b"".join(filled.get(slot, empty) for slot in range(max(filled) + 1)), "little"
            )
        if self.bits < _LONG_BITS:
            return packed
        import gmpy2

        return {rest: gmpy2.mpz(number) for rest, number in packed.items()}

    def _unpack(self, packed: _Packed, at: int) -> Tally:
        least = sum(min(amounts[at] for amounts in tally) * times for tally, times in self._draws)
        found, size = {}, self._bytes
        for rest, number in packed.items():
            data = int(number).to_bytes(self._slots * size, "little")
            for amount, start in zip(count(least), range(0, len(data), size)):
                if weight := int.from_bytes(data[start : start + size], "little"):
                    found[(*rest[:at], amount, *rest[at:])] = weight
        return found

    def _times(self, left: _Packed, right: _Packed) -> _Packed:
        found = Counter[Amounts]()
        for a, first in left.items():
            for b, second in right.items():
                budget.spend(Price.STEP)
                found[tuple(map(call, self._functions, a, b))] += first * second
        return found

    def _power(self, base: _Packed, times: int) -> _Packed:
        found = base
        for bit in f"{times:b}"[1:]:
            found = self._times(found, found)
            found = self._times(found, base) if bit == "1" else found
        return found


def _extremes(draws: Draws, is_least: bool) -> Tally:
    """The greatest is at most v just when each draw is."""
    found, so_far, before = {}, [0] * len(draws), 0
    for amounts in sorted({amounts for tally, _ in draws for amounts in tally}, reverse=is_least):
        budget.spend(Price.STEP)
        so_far = [weight + tally.get(amounts, 0) for weight, (tally, _) in zip(so_far, draws, strict=True)]
        within = math.prod(weight**times for weight, (_, times) in zip(so_far, draws, strict=True))
        if within > before:
            found[amounts], before = within - before, within
    return found


def _width(operator: str, at: int, draws: Draws) -> int:
    """At most how many values the fold takes."""
    columns = [({amounts[at] for amounts in tally}, times) for tally, times in draws if tally]
    if operator == "+":
        return 1 + sum((max(column) - min(column)) * times for column, times in columns)
    return len({amount for column, _ in columns for amount in column})


def hand_states(operators: Sequence[str], kinds: Tally, size: int) -> int:
    """At most how many partial hands `hands` holds at once."""
    by_amounts = math.prod(_width(operator, at, [(kinds, size)]) for at, operator in enumerate(operators))
    return min(by_amounts * size, math.comb(size + max(len(kinds) - 1, 0), size))


def _extreme_hands(kinds: Tally, size: int, is_least: bool) -> Tally:
    order = sorted(kinds, reverse=is_least)
    within = [math.comb(copies, size) for copies in accumulate(map(kinds.__getitem__, order), initial=0)]
    return {
        amounts: now - before for amounts, (before, now) in zip(order, pairwise(within), strict=True) if now > before
    }


def hands(operators: Sequence[str], kinds: Tally, size: int) -> Tally:
    """The number of hands of this size with each result, from an urn that holds so many of each kind."""
    if len(operators) == 1 and operators[0] != "+":
        return _extreme_hands(kinds, size, is_least=operators[0] == "min")
    functions = [ON_WHOLE_NUMBERS[operator] for operator in operators]
    states: dict[tuple[int, Amounts], int] = {(0, ()): 1}
    left = sum(kinds.values())
    for amounts, copies in kinds.items():
        left -= copies
        pairs = list(zip(operators, amounts, strict=True))
        takes = [
            (math.comb(copies, taken), tuple(amount * taken if each == "+" else amount for each, amount in pairs))
            for taken in range(min(copies, size) + 1)
        ]
        after = Counter[tuple[int, Amounts]]()
        for (held, so_far), ways in states.items():
            budget.spend(Price.STEP)
            for taken in range(max(0, size - held - left), min(copies, size - held) + 1):
                choices, added = takes[taken]
                both = tuple(map(call, functions, so_far, added)) if held and taken else added if taken else so_far
                after[held + taken, both] += ways * choices
        states = after
    return {amounts: ways for (held, amounts), ways in states.items() if held == size}


# § Chains of partial results, read back as the sums and extremes of whole numbers that they are. A count is a sum,
# `any` a maximum and `all` a minimum. Their terms may be taken in any order.


@dataclass(eq=False)
class Fold:
    operator: str  # + min max
    terms: Counter[Key] = field(default_factory=Counter)  # each with its coefficient, which only a sum heeds
    constants: list[int] = field(default_factory=list)

    @property
    def function(self) -> Callable[[int, int], int]:
        return ON_WHOLE_NUMBERS[self.operator]

    def scaled(self, value: int, times: int) -> int:
        return value * times if self.operator == "+" else int(value)


def _link(mechanism: Mechanism) -> Fold | None:
    """One gate as a fold of its own wires."""
    if not isinstance(mechanism, Computed):
        return None
    gate = mechanism.gate
    keys = [wire for wire in gate.wires if not isinstance(wire, Const)]
    constants = [int(wire.value) for wire in gate.wires if gate.operator and isinstance(wire, Const)]
    match gate.operator:
        case "+" | "count":
            return Fold("+", Counter(keys), constants)
        case "neg" | "*" if len(keys) == 1:
            return Fold("+", Counter({keys[0]: -1 if gate.operator == "neg" else constants[0] if constants else 1}))
        case "min" | "max":
            return Fold(gate.operator, Counter(keys), constants)
        case "and" | "or" if not constants and all(map(is_truth, gate.domains)):
            return Fold("min" if gate.operator == "and" else "max", Counter(keys))
    return None


def long_folds(mechanisms: Sequence[Mechanism], goals: Collection[Key]) -> dict[Key, Fold]:
    """The folds of many or wide terms, by their results. A partial result that anything else reads is one term."""
    links = {each.outputs[0]: link for each in mechanisms if (link := _link(each))}
    ends = {*goals}
    for each in mechanisms:
        reader = links.get(each.outputs[0])
        ends.update(
            key for key in each.inputs if key in links and (not reader or reader.operator != links[key].operator)
        )
    folds: dict[Key, Fold] = {}
    shares: dict[Key, Counter[Fold]] = {}
    for key, link in reversed(links.items()):
        within = shares.pop(key, Counter())
        if key in ends or len(within) > _MOST_SHARED:
            for fold, times in within.items():
                fold.terms[key] += times
            within = Counter([folds.setdefault(key, Fold(link.operator))])
        for fold, times in within.items():
            fold.constants += [fold.scaled(constant, times) for constant in link.constants]
            for term, coefficient in link.terms.items():
                if term in links:
                    shares.setdefault(term, Counter())[fold] += times * coefficient
                else:
                    fold.terms[term] += times * coefficient
    wide = {each.outputs[0] for each in mechanisms if each.outputs[0] in folds and each.rows >= WIDE_GATE}
    return {key: fold for key, fold in folds.items() if len(fold.terms) >= FEWEST_TERMS or key in wide}


def rebuilt(key: Key, fold: Fold, terms: Sequence[tuple[Key, Domain, int]], values: Domain) -> Iterator[Computed]:
    """Gates that fold these terms, each with its coefficient, into one of `values`."""
    constant = sum(fold.constants) if fold.operator == "+" else None
    for each in fold.constants if constant is None else ():
        constant = each if constant is None else fold.function(constant, each)
    partial: tuple[Key, Domain] | None = None
    for at, (term, domain, times) in enumerate(terms):
        if times != 1 and fold.operator == "+":
            scaled = ascending({value * times for value in domain})
            yield Computed(("scaled", key, at), Gate((term,), times.__mul__, scaled, (domain,)))
            term, domain = ("scaled", key, at), scaled
        if partial:
            inputs, domains = (partial[0], term), (partial[1], domain)
            term, domain = ("partial", key, at), combined(fold.operator, *domains)
            yield Computed(term, Gate(inputs, fold.function, domain, domains, fold.operator, inputs))
        partial = term, domain
    assert partial
    possible = values if isinstance(values, range) else set(values)

    def finish(value: int) -> int:
        """Terms that depend on each other seem to reach results that cannot occur. Any value serves for those."""
        result = value if constant is None else fold.function(value, constant)
        return result if result in possible else int(values[0])

    yield Computed(key, Gate((partial[0],), finish, values, (partial[1],)))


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
            for amounts, deals in self._dealt[key].items():
                found[positions, amounts] += deals * share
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


# § Alike draws that many folds read, each fold for a value or two: birthdays, coupons, balls in bins, ranks in a
# hand. The joint of those folds is vast. Dealt one kind at a time, the draws are a chain over how many are left.


def occupancy_of_draws(folds: Sequence[Fold], draws: Mapping[Mechanism, Effects]) -> PooledDraws | None:
    """The draws all have the same parents."""
    first, effects = next(iter(draws.items()))
    if first.rows * len(draws) ** 2 > _MOST_OUTCOMES:
        return None
    rows = {at: first.outcomes(at) for at in product(*map(range, first.shape[:-1]))}
    if any(its != effects or any(each.outcomes(at) != rows[at] for at in rows) for each, its in draws.items()):
        return None
    if not all(type(weight) is int for row in rows.values() for _, weight in row):
        return None
    tallies = {at: tally_of([(position, weight) for (position,), weight in row], effects) for at, row in rows.items()}
    keys, denominator = [each.outputs[0] for each in draws], math.prod(each.denominator for each in draws)
    return _chain(folds, first, keys, tallies, lambda left, taken, w: math.comb(left, taken) * w**taken, denominator)


def occupancy_of_a_hand(
    folds: Sequence[Fold], urn: Urn, members: Sequence[Key], effects: Effects
) -> PooledDraws | None:
    """The members all have the same effects."""
    if urn.inputs or len(members) < len(urn.outputs) or any(len(set(kind)) > 1 for kind, _ in urn.urns[()]):
        return None
    contents = [(kind[0], copies) for kind, copies in urn.urns[()]]
    deals = math.comb(sum(copies for _, copies in contents), len(members))
    tallies: dict[Positions, Tally] = {(): tally_of(contents, effects)}
    return _chain(folds, urn, members, tallies, lambda _, taken, copies: math.comb(copies, taken), deals)


def _chain(
    folds: Sequence[Fold],
    like: Mechanism,
    draws: Sequence[Key],
    tallies: Mapping[Positions, Tally],
    ways: _Ways,
    denominator: int,
) -> PooledDraws | None:
    """Its links do not sum to 1 apart, so none may be dropped: a kind that moves no fold goes first."""
    kinds, count = list(dict.fromkeys(kind for tally in tallies.values() for kind in tally)), len(draws)
    if min(len(kinds), len(folds)) < FEWEST_TERMS or len(kinds) * len(tallies) * count**2 // 2 > _MOST_OUTCOMES:
        return None
    if all(fold.operator != "+" for fold in folds) and 2 ** len(folds) <= count:  # lumping leaves fewer states
        return None
    idle = tuple(_idle(fold.operator, amounts) for fold, amounts in zip(folds, zip(*kinds, strict=True), strict=True))
    moves = {kind: [at for at, amount in enumerate(kind) if amount != idle[at]] for kind in kinds}
    if sum(map(len, moves.values())) > _FOLDS_FOR_A_KIND * len(kinds):
        return None
    kinds.sort(key=lambda kind: bool(moves[kind]))
    moves[kinds[-1]] += set(range(len(folds))).difference(*moves.values())  # a fold needs some term
    mechanisms: list[Mechanism] = list(_links(like, draws[0], count, kinds, tallies, ways))
    assert isinstance(mechanisms[0], Rows)
    mechanisms[0].over(denominator)
    results: dict[Fold, list[tuple[Key, Domain]]] = {fold: [] for fold in folds}
    for number, kind in enumerate(kinds):
        for at in moves[kind]:
            added = partial(_added, folds[at].operator, kind[at], idle[at])
            key, domain = ("added", draws[0], number, at), ascending(set(map(added, range(count + 1))))
            mechanisms.append(Computed(key, Gate((("taken", draws[0], number),), added, domain, (range(count + 1),))))
            results[folds[at]].append((key, domain))
    return PooledDraws(mechanisms, draws, results)


def _idle(operator: str, amounts: Sequence[int]) -> int:
    """The amount that makes no difference to a fold of these."""
    return 0 if operator == "+" else min(amounts) if operator == "max" else max(amounts)


def _added(operator: str, amount: int, idle: int, taken: int) -> int:
    return amount * taken if operator == "+" else amount if taken else idle


def _links(
    like: Mechanism, name: Key, count: int, kinds: Sequence[Amounts], tallies: Mapping[Positions, Tally], ways: _Ways
) -> Iterator[Rows]:
    """Each gives how many draws are of its kind, and how many are left. The last takes all that are left."""
    for number, kind in enumerate(kinds):
        budget.spend(Price.STEP)
        rows: dict[Positions, Outcomes] = {}
        for (at, tally), left in product(tallies.items(), range(count + 1) if number else [count]):
            takes = [left] if kind is kinds[-1] else range(left + 1)
            row = [((taken, left - taken), ways(left, taken, tally.get(kind, 0))) for taken in takes]
            rows[(*at, left) if number else at] = row
        before = [("left", name, number - 1)] if number else []
        shape = (*like.shape[: len(like.inputs)], *[count + 1] * (len(before) + 2))
        yield Rows((*like.inputs, *before), (("taken", name, number), ("left", name, number)), shape, rows)

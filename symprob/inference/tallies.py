"""The joint weights of sums and extremes over many draws, in whole numbers.

A draw's `Tally` gives the weight of each thing that it may add to the folds. Separate draws multiply like polynomials.
A hand is dealt one kind at a time, so the order of its cards never arises.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate, count, pairwise
from operator import call
from typing import Any, TypeAlias

from symprob import budget
from symprob.budget import Price
from symprob.model.operations import ON_WHOLE_NUMBERS

Amounts: TypeAlias = tuple[int, ...]  # one for each fold
Tally: TypeAlias = Mapping[Amounts, int]
Draws: TypeAlias = Sequence[tuple[Tally, int]]  # each with the number of draws that have it
_Packed: TypeAlias = dict[Amounts, Any]

_LONG_BITS = 300_000  # from here GMP repays its import
_BITS_IN_A_CALL = 2000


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

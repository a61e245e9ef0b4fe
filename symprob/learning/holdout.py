"""Leave-one-out, in integers. A held-out row leaves the counts; the values and the vocabulary stay as they are."""

from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import prod
from typing import Any

from gmpy2 import mpq

from symprob import budget
from symprob.learning.counts import Counted
from symprob.learning.text import BagOfWords, whole

_PRECISION = 128  # bits


class HeldOut:
    """A naive Bayes model with a positive alpha, which classifies its own rows, each as if it had never seen it."""

    def __init__(self, tables: Sequence[Counted], text: BagOfWords | None) -> None:
        self._prior, *features = tables
        self._text = text
        states = self._prior.states
        self._factors = {
            (state, held): [_column(table, state, held) for table in features] for state in states for held in (0, 1)
        }
        self._odds: dict[tuple[str, str], Any] = {}

    def is_right(self, state: str, values: Sequence[str], bag: Mapping[str, int] | None) -> bool:
        """A tie is a miss."""
        own = self._score(state, values, bag, 1)
        others = (other for other in self._prior.states if other != state)
        return bool(own) and all(
            self._silences(state, other, bag) > self._score(other, values, bag, 0) / own for other in others
        )

    def _score(self, state: str, values: Sequence[str], bag: Mapping[str, int] | None, held: int) -> Any:
        pairs = [column[value] for column, value in zip(self._factors[state, held], values, strict=True)]
        score = mpq(prod([top for top, _ in pairs]), prod([below for _, below in pairs]))
        score *= self._prior.counts[()].get(state, 0) - held + mpq(self._prior.alpha)
        return score if bag is None or self._text is None else score * self._text.change(bag, state, held)

    def _silences(self, state: str, other: str, bag: Mapping[str, int] | None) -> Any:
        """These are very long numbers, so each ratio is worked out once."""
        if bag is None or self._text is None:
            return 1
        if (state, other) not in self._odds:
            self._odds[state, other] = self._text.silence(state, 1) / self._text.silence(other)
        return self._odds[state, other]


def _column(table: Counted, state: str, held: int) -> dict[str, tuple[int, int]]:
    scale, alpha, beta = whole(table.alpha, table.beta)
    counts, below = table.counts.get((state,), {}), (table.total((state,)) - held) * scale + beta
    return {"": (1, 1)} | {value: ((counts.get(value, 0) - held) * scale + alpha, below) for value in table.states}


def likeliest(choices: Mapping[Fraction, Sequence[Counted]]) -> Fraction:
    """The alpha under which the cells are likeliest, each predicted from all the other rows."""
    powers = {alpha: _powers(tables) for alpha, tables in choices.items()}
    best, *others = powers
    for alpha in others:
        quotient = Counter(powers[alpha])
        quotient.subtract(powers[best])
        if _exceeds(+quotient, -quotient):
            best = alpha
    return best


def _powers(tables: Sequence[Counted]) -> Counter[int]:
    powers: Counter[int] = Counter()
    for table in tables:
        scale, alpha, beta = whole(table.alpha, table.beta)
        for counts in table.counts.values():
            total = sum(counts.values())
            powers[(total - 1) * scale + beta] -= total
            for count in counts.values():
                powers[(count - 1) * scale + alpha] += count
    return powers


def _exceeds(left: Mapping[int, int], right: Mapping[int, int]) -> bool:
    """Compares two products of powers. They may have a billion digits, so bounds are tightened only until they part."""
    bits = _PRECISION
    while True:
        if _is_above(_bound(left, bits, False), _bound(right, bits, True)):
            return True
        if not _is_above(_bound(left, bits, True), _bound(right, bits, False)):
            return False
        bits *= 8


def _is_above(left: tuple[int, int], right: tuple[int, int]) -> bool:
    sizes = [number.bit_length() + shift for number, shift in (left, right)]
    if sizes[0] != sizes[1]:
        return sizes[0] > sizes[1]
    least = min(left[1], right[1])
    return left[0] << (left[1] - least) > right[0] << (right[1] - least)


def _bound(powers: Mapping[int, int], bits: int, upper: bool) -> tuple[int, int]:
    """A number and a shift, by squaring and multiplying with every cut made in one direction."""
    number, shift = 1, 0
    for bit in reversed(range(max(powers.values(), default=0).bit_length())):
        budget.check_timeout()
        number, shift = number * number * prod(base for base, times in powers.items() if times >> bit & 1), 2 * shift
        cut = max(number.bit_length() - bits, 0)
        number, shift = -(-number >> cut) if upper else number >> cut, shift + cut
    return number, shift

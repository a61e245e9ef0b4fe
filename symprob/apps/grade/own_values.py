"""Holds the steps in a student's own names against the values that the student gives those names.

A name may have changed its meaning on the way, so this only ever sends a mark to review.
"""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import pairwise

from symprob.apps.grade.candidate import Candidate, is_finite_constant
from symprob.apps.grade.chain_reading import ReadChain, Side
from symprob.apps.grade.event_phrases import EventPhrase, Joined, lone_mention, probability_mentions
from symprob.apps.grade.extract import Passage
from symprob.apps.grade.problem_work import QuestionWork
from symprob.maths.numbers import Scalar, enclosure, is_rational
from symprob.model.terms import free_symbols

_ROUNDINGS = Fraction(1, 10)  # of the smaller side
_LEAST = Fraction(1, 100)  # since `1 - P(A)` loses the digits of a rounded P(A)
_LETTER = re.compile(r"(?<![^\W\d])(?<![\\_])(?:[^\W\d_e]|\\(?:lambda|mu|sigma|theta))(?![\w'’])")


class OwnValues:
    """The values that one question's work states. Those in its part come before those in the rest of its problem."""

    def __init__(self, work: QuestionWork) -> None:
        self._work, self._checker = work, work.checker

    def false_step(self, chain: ReadChain) -> int | None:
        """The first step from or to a side in own names that is too far off for rounding, counted from 1."""
        known = [(at, value) for at, side in enumerate(chain.equal_sides) if (value := self._value(side)) is not None]
        for (start, left), (end, right) in pairwise(known):
            sides = chain.sides[start], chain.sides[end]
            is_judged = all(side.term and not free_symbols(side.term) for side in sides)
            is_a_name = any(_name_of(side.text) for side in sides) and any(side.value is not None for side in sides)
            if not (is_judged or is_a_name) and chain.doubts.isdisjoint([start, end]) and are_far_apart(left, right):
                return end
        return None

    def changed(self, chains: Sequence[Passage]) -> Iterator[str]:
        """The probabilities that one chain leaves at one value, and the next that starts with them takes at another."""
        latest: dict[EventPhrase, Fraction] = {}
        for chain in map(self._checker.read, chains):
            name, values = _name_of(chain.sides[0].text), self.values(chain)
            if isinstance(name, Joined) and values:
                if are_far_apart(latest.get(name, values[0]), values[0]):
                    yield chain.sides[0].text
                latest[name] = values[-1]

    def values(self, chain: ReadChain) -> list[Fraction]:
        """What the sides after its first come to."""
        sure = (side for at, side in enumerate(chain.equal_sides) if at and at not in chain.doubts)
        return [each for each in map(self._value, sure) if each is not None]

    @cached_property
    def _stated(self) -> dict[EventPhrase, Fraction]:
        """Each probability that is given just one value, and each such letter of the part."""
        everywhere = _values_given(self._work.everywhere)
        found: dict[EventPhrase, set[Fraction]] = {k: v for k, v in everywhere.items() if isinstance(k, Joined)}
        stated = {**found, **_values_given(self._work.own)}
        return {name: min(values) for name, values in stated.items() if not are_far_apart(min(values), max(values))}

    def _value(self, side: Side) -> Fraction | None:
        if side.term and not free_symbols(side.term):
            return _roughly(side.value if side.value is not None else self._checker.fixed(side.term))
        text = side.text
        for each in reversed(list(probability_mentions(text))):
            value = self._stated.get(Joined("P", (each.event,)))
            if value is None and (term := self._checker.side(text[each.start : each.end]).term):
                value = _roughly(self._checker.fixed(term))
            if value is None or not 0 <= value < 2:  # a greater one may be a count or a percentage
                return None
            text = f"{text[: each.start]} (({value})) {text[each.end :]}"
        text = _LETTER.sub(lambda each: f" (({self._stated[each[0]]})) " if each[0] in self._stated else each[0], text)
        return _roughly(self._checker.side(text).value) if text != side.text else None


def _name_of(text: str) -> EventPhrase | None:
    """What the text is known by, if it is one probability or one letter."""
    if mention := lone_mention(text):
        return Joined("P", (mention.event,))
    return text if _LETTER.fullmatch(text) else None


def _values_given(candidates: Sequence[Candidate]) -> dict[EventPhrase, set[Fraction]]:
    found: dict[EventPhrase, set[Fraction]] = {}
    for each in candidates:
        if is_rational(each.value) and (name := _name_of(each.name)):
            found.setdefault(name, set()).add(Fraction(each.value))
    return found


def _roughly(value: Scalar | None) -> Fraction | None:
    if value is None or not is_finite_constant(value):
        return None
    return Fraction(value) if is_rational(value) else enclosure(value)[0]


def are_far_apart(one: Fraction, other: Fraction) -> bool:
    """Whether they differ by more than roundings and a missing percent sign explain."""
    low, high = sorted((one, other))
    margin = max(min(_LEAST, abs(low) or _LEAST), _ROUNDINGS * abs(low))
    return all(abs(each - low) > margin for each in (high, high / 100 if high > 1 else high))

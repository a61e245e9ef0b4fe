"""Holds a step in names that could not be matched against the values that its writer gives those probabilities.

A name may have changed its meaning on the way, so this only ever sends a mark to review.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import pairwise

from symprob.apps.grade.candidate import Candidate
from symprob.apps.grade.chain_reading import EQUALITIES, ReadChain, Side
from symprob.apps.grade.event_phrases import EventPhrase, probability_mentions
from symprob.apps.grade.problem_work import QuestionWork
from symprob.maths.numbers import Scalar, is_rational

_ROUNDINGS = Fraction(1, 10)  # of the larger side
_LEAST = Fraction(1, 100)  # since `1 - P(A)` loses the digits of a rounded P(A)


def step_against_own_values(work: QuestionWork, chain: ReadChain) -> int | None:
    """The first step from or to such a formula whose sides are too far apart for rounding, counted from 1."""
    is_a_formula = [side.term is None and bool(_events_in(side.text, alone=False)) for side in chain.sides]
    if not any(is_a_formula):
        return None
    stated = _stated(work.own)
    values = [_value(work, side, stated) for side in chain.sides]
    for step, (link, (left, right)) in enumerate(zip(chain.links, pairwise(values), strict=True), 1):
        is_claimed = link in EQUALITIES and chain.doubts.isdisjoint([step - 1, step])
        if is_claimed and any(is_a_formula[step - 1 : step + 1]) and is_rational(left) and is_rational(right):
            low, high = sorted((Fraction(left), Fraction(right)))
            if all(abs(each - low) > max(_LEAST, _ROUNDINGS * abs(low)) for each in (high, high / 100)):
                return step
    return None


def _events_in(text: str, alone: bool) -> list[EventPhrase]:
    """Those of its probabilities, if the text is just one of them, or else if it is more."""
    found = list(probability_mentions(text))
    is_alone = [(each.start, each.end) for each in found] == [(0, len(text))]
    return [each.event for each in found] if is_alone == alone else []


def _stated(candidates: Sequence[Candidate]) -> dict[EventPhrase, Fraction]:
    """Each probability that is given just one value."""
    found: dict[EventPhrase, set[Fraction]] = {}
    for each in candidates:
        if is_rational(each.value):
            for event in _events_in(each.name, alone=True):
                found.setdefault(event, set()).add(Fraction(each.value))
    return {event: min(values) for event, values in found.items() if len(values) == 1 and 0 <= min(values) <= 1}


def _value(work: QuestionWork, side: Side, stated: Mapping[EventPhrase, Fraction]) -> Scalar | None:
    text, found = side.text, list(probability_mentions(side.text))
    if not found or any(each.event not in stated for each in found):
        return side.value
    for each in reversed(found):
        text = f"{text[: each.start]} (({stated[each.event]})) {text[each.end :]}"
    return work.checker.side(text).value

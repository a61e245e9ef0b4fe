"""Doubts a step between probabilities of events that have only the student's own names.

Such a step may rest on what the student knows of those events: that some are independent, disjoint, a partition, or
inside one another. One that holds under none of these is no law, whatever the events are. That proves nothing about
the student's meaning, so it only ever sends a mark to review.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, permutations, product

from symprob.apps.grade.event_phrases import EventPhrase, Joined, Mention, mentions, phrases_of
from symprob.maths.numbers import Scalar

_MOST_EVENTS = 4
_Outcome = tuple[bool, ...]
_Weights = dict[_Outcome, Fraction]


def is_no_law(left: str, right: str, value_of: Callable[[str], Scalar | None]) -> bool:
    """Whether the two sides differ under every usual assumption. `value_of` works out plain arithmetic."""
    found = [list(mentions(side)) for side in (left, right)]
    named = [{phrase for each in side for phrase in phrases_of(each.event)} for side in found]
    events = sorted(named[0] | named[1])
    is_connected = all(named) and (named[0] <= named[1] or named[1] <= named[0]) and len(events) <= _MOST_EVENTS
    is_plain = all(len(each) < 25 and each.replace("_", "").replace(" ", "").isalnum() for each in events)
    is_compound = any(isinstance(each.event, Joined) for side in found for each in side)
    if not (is_connected and is_plain and is_compound) or any(
        map(str.isdecimal, _outside(left, found[0]) + _outside(right, found[1]))
    ):
        return False
    is_defined = False
    for weights in _distributions(len(events)):
        values = [
            value_of(_filled(text, side, events, weights)) for text, side in zip((left, right), found, strict=True)
        ]
        if None not in values and values[0] == values[1]:
            return False
        is_defined |= None not in values
    return is_defined


def _outside(text: str, found: Sequence[Mention]) -> str:
    """The text around the probabilities, without the 1 of a complement."""
    starts, ends = [0, *(each.end for each in found)], [*(each.start for each in found), len(text)]
    return "".join(text[start:end] for start, end in zip(starts, ends, strict=True)).replace(" ", "").replace("1-", "")


def _filled(text: str, found: Sequence[Mention], events: Sequence[str], weights: _Weights) -> str:
    for mention in reversed(found):
        event, given = mention.event, None
        if isinstance(event, Joined) and event.operator == "|":
            event, given = event.operands[0], Joined("and", event.operands[1:])
        possible = {each: w for each, w in weights.items() if given is None or _holds(given, events, each)}
        top = sum(weight for each, weight in possible.items() if _holds(event, events, each))
        text = f"{text[: mention.start]} (({top})/({sum(possible.values())})) {text[mention.end :]}"
    return text


def _holds(event: EventPhrase, events: Sequence[str], outcome: _Outcome) -> bool:
    if isinstance(event, str):
        return outcome[events.index(event)]
    parts = [_holds(each, events, outcome) for each in event.operands]
    return not parts[0] if event.operator == "not" else any(parts) if event.operator == "or" else all(parts)


def _distributions(count: int) -> Iterator[_Weights]:
    """One in general position for each assumption, the commonest first."""
    outcomes = list(product((False, True), repeat=count))
    groups = [group for size in range(2, count + 1) for group in combinations(range(count), size)]
    supports = [((), outcomes), *(((at,), outcomes) for at in range(count))]
    supports += [(group, [each for each in outcomes if sum(each[at] for at in group) == 1]) for group in groups]
    supports += [((), [each for each in outcomes if sum(each[at] for at in group) <= 1]) for group in groups]
    supports += [((), [each for each in outcomes if each[b] or not each[a]]) for a, b in permutations(range(count), 2)]
    for causes, support in supports:
        yield {each: Fraction(_arbitrary(each, -1)) for each in support}
        yield {each: _independent_given(causes, each) for each in support}


def _independent_given(causes: Sequence[int], outcome: _Outcome) -> Fraction:
    state = tuple(outcome[at] for at in causes)
    chances = {at: Fraction(_arbitrary(state, at), 101) for at in range(len(outcome)) if at not in causes}
    return _arbitrary(state, -1) * math.prod(
        (p if outcome[at] else 1 - p for at, p in chances.items()), start=Fraction(1)
    )


def _arbitrary(state: Sequence[bool], place: int) -> int:
    """A number from 1 to 100 with no simple tie to the others: a power of a primitive root modulo 101."""
    return pow(2, 7 + 13 * place + 17 * sum(bit << at for at, bit in enumerate(state)), 101)

"""Doubts a step between probabilities of events that have only the student's own names.

Such a step may rest on what the student knows of those events: that some are independent, disjoint, a partition,
equally likely, or inside one another. One that holds under none of these is no law, whatever the events are. That
proves nothing about the student's meaning, so it only ever sends a mark to review.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, permutations, product

from symprob.apps.grade.event_phrases import EventPhrase, Joined, phrases_of, probability_mentions, without_mentions
from symprob.maths.numbers import Scalar

_MOST_EVENTS = 4
_Outcome = tuple[bool, ...]
_Weights = dict[_Outcome, Fraction]


def is_no_law(left: str, right: str, value_of: Callable[[str], Scalar | None]) -> bool:
    """Whether the two sides differ under every usual assumption. `value_of` works out plain arithmetic."""
    if not (events := _events_of_a_law(left, right)):
        return False
    is_defined = False
    for weights in _distributions(len(events)):
        values = [value_of(text) for side in (left, right) if (text := _filled(side, events, weights))]
        if len(values) == 2 and None not in values:
            if values[0] == values[1]:
                return False
            is_defined = True
    return is_defined


def _events_of_a_law(left: str, right: str) -> list[str]:
    """The step's events, if it looks like a law: no numbers but a complement's 1, and one side has all its events."""
    found = [[each.event for each in probability_mentions(side)] for side in (left, right)]
    one, other = ({phrase for event in side for phrase in phrases_of(event)} for side in found)
    events = sorted(one | other)
    is_connected = bool(one and other) and (one <= other or other <= one) and len(events) <= _MOST_EVENTS
    is_plain = all(re.fullmatch(r"[\w ]{1,25}", each) for each in events)
    is_compound = any(isinstance(event, Joined) for side in found for event in side)
    has_numbers = re.search(r"[02-9]|1(?!\s*-)", without_mentions(f"{left} {right}")) is not None
    is_plain &= not any(len(each) > 1 and set(each) <= set(events) for each in events)  # `AB` may be `A and B`
    is_plain &= not any(re.sub(r"_?\d$", "", each) in set(events) - {each} for each in events)  # `B` may be `B1`
    return events if is_connected and is_plain and is_compound and not has_numbers else []


def _filled(text: str, events: Sequence[str], weights: _Weights) -> str:
    """The text with a number for each probability; empty if one is 0, or a conditional one is 1, as few are."""
    for mention in reversed(list(probability_mentions(text))):
        event, given = mention.event, None
        if isinstance(whole := mention.event, Joined) and whole.operator == "|":
            event, given = whole.operands[0], Joined("and", whole.operands[1:])
        possible = {each: w for each, w in weights.items() if given is None or _holds(given, events, each)}
        top, total = sum(w for each, w in possible.items() if _holds(event, events, each)), sum(possible.values())
        if not top or (given and top == total):
            return ""
        text = f"{text[: mention.start]} (({top})/({total})) {text[mention.end :]}"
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
        if causes:  # that are equally likely
            yield {each: _independent_given(causes, each, prior=1) for each in support}


def _independent_given(causes: Sequence[int], outcome: _Outcome, prior: int = 0) -> Fraction:
    state = tuple(outcome[at] for at in causes)
    chances = {at: Fraction(_arbitrary(state, at), 101) for at in range(len(outcome)) if at not in causes}
    return (prior or _arbitrary(state, -1)) * math.prod(
        (p if outcome[at] else 1 - p for at, p in chances.items()), start=Fraction(1)
    )


def _arbitrary(state: Sequence[bool], place: int) -> int:
    """A number from 1 to 100 with no simple tie to the others: a power of a primitive root modulo 101."""
    return pow(2, 7 + 13 * place + 17 * sum(bit << at for at, bit in enumerate(state)), 101)

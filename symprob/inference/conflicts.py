"""Facts that cannot all hold, or may not: the fewest that conflict, and what leaves it in doubt."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypeVar

from symprob.errors import InconsistentError
from symprob.model.claims import Fact

_T = TypeVar("_T")


class Doubt(NamedTuple):
    """Why the facts are not known to be consistent. `render.hint_text` words it."""

    about: Literal["facts", "one fact", "both kinds", "parameters", "a missing piece"]
    line: int = 0  # of the fact, or of the first of them
    reason: str = ""


def minimal_conflict(items: list[_T], conflict: Callable[[Sequence[_T]], bool]) -> list[_T]:
    """A sublist that still conflicts, from which no item can go. It drops runs of halving length, from the end."""
    length = max(len(items) // 2, 1)
    while True:
        before, end = len(items), len(items)
        while end > 0:
            start = max(end - length, 0)
            if (rest := items[:start] + items[end:]) and conflict(rest):
                items = rest
            end = start
        if length == 1 and len(items) == before:
            return items
        length = max(length // 2, 1)


def conflict_among(facts: Sequence[Fact]) -> InconsistentError:
    """The error for facts that conflict, none of which is needless."""
    these = "this fact" if len(facts) == 1 else "these facts together"
    hint = "check its numbers" if len(facts) == 1 else "without any one of them, the others could hold"
    return InconsistentError(f"no distribution satisfies {these}", [fact.span for fact in facts], hint)

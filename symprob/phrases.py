"""Names, lists and counts, as a message words them."""

from collections.abc import Sequence

_LONGEST_SHOWN = 60
_MOST_LISTED = 8


def shortened(text: str) -> str:
    """The start of the text, with control characters spelled out. A damaged file may hold a word of any length."""
    start = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text[:_LONGEST_SHOWN])
    return start + "…" if len(text) > _LONGEST_SHOWN else start


def shown(text: str) -> str:
    """The text, shortened, between backquotes."""
    return f"`{shortened(text)}`"


def listed(texts: Sequence[str]) -> str:
    """The first few texts, each `shown`, and how many more there are."""
    more = len(texts) - _MOST_LISTED
    return ", ".join(map(shown, texts[:_MOST_LISTED])) + (f" and {more:,} more" if more > 0 else "")


def with_and(words: Sequence[str]) -> str:
    """`a, b and c`."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def with_or(words: Sequence[str]) -> str:
    """`a, b or c`."""
    return " or ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    """`1 row`, `2,000 rows`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

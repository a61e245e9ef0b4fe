"""Every error that symprob raises. An error holds its place and its facts; `render` draws it."""

import re
from collections.abc import Iterable, Sequence
from typing import ClassVar, NamedTuple

from symprob.source import Span

_LONGEST_QUOTE = 200


class Edit(NamedTuple):
    """Text to write in place of `span`, or, if it `is_a_statement`, before the statement that holds `span`."""

    span: Span
    text: str
    is_a_statement: bool = False

    @staticmethod
    def above(span: Span, statement: str) -> "Edit":
        return Edit(span, statement, is_a_statement=True)


def _abridged(words: str) -> str:
    """The words without the middle of any long number or quotation."""
    if len(words) <= _LONGEST_QUOTE:
        return words
    words = re.sub(r"\d{60,}", lambda run: f"{run[0][:12]}…{run[0][-12:]}", words)
    return "`".join(
        f"{part[:60]} … {part[-60:]}" if at % 2 and len(part) > _LONGEST_QUOTE else part
        for at, part in enumerate(words.split("`"))
    )


class SymprobError(Exception):
    """`hint` is the way forward, and `readings` are the ways to write what ambiguous text may have meant.

    `hinted` are the edits that do just what the hint says. A hint that only shows an example has none.
    """

    code: ClassVar[str]

    def __init__(
        self,
        message: str,
        span: Span | None = None,
        hint: str = "",
        readings: Sequence[str] = (),
        hinted: Sequence[Edit] = (),
    ) -> None:
        self.message = _abridged(message)
        super().__init__(self.message)
        self.span = span
        self.hint = _abridged(hint)
        self.readings = tuple(readings)
        self.hinted = tuple(hinted)

    @property
    def edits(self) -> list[Edit]:
        """Each way forward that is exact. They are alternatives, and only the user can choose."""
        return [*(Edit(self.span, each) for each in self.readings if self.span), *self.hinted]

    @property
    def line(self) -> int | None:
        return self.span.line if self.span else None

    @property
    def column(self) -> int | None:
        return self.span.column if self.span else None

    @property
    def full_message(self) -> str:
        """The message with its way forward, for places that have room for one string."""
        readings = "write " + " or ".join(f"`{reading}`" for reading in self.readings) if self.readings else ""
        return "; ".join(part for part in (self.message, readings, self.hint) if part)

    def __str__(self) -> str:
        place = f"{self.span.source.name}:{self.line}:{self.column}: " if self.span else ""
        return place + self.full_message


class NotationError(SymprobError):
    """Text that cannot be read, or that can be read in two ways."""

    code = "syntax"


class NamingError(SymprobError):
    """A name that stands for nothing, or for several things."""

    code = "name"


class ModelError(SymprobError):
    """A statement that cannot mean anything, such as a cycle."""

    code = "model"


class InconsistentError(SymprobError):
    """Facts that no distribution satisfies. `facts` are their places, in the order stated."""

    code = "inconsistent"

    def __init__(self, message: str, facts: Sequence[Span] = (), hint: str = "") -> None:
        super().__init__(message, facts[-1] if facts else None, hint)
        self.facts = tuple(dict.fromkeys(facts))

    @property
    def lines(self) -> list[int]:
        return sorted({fact.line for fact in self.facts})


class FileError(SymprobError):
    """A file that cannot be opened or understood."""

    code = "file"


class LimitError(SymprobError):
    """Work past one of the `Limits`."""

    code = "limit"


class UnsupportedError(SymprobError):
    """A question that has an answer, which no rule at hand can find and prove. The message names the obstacle."""

    code = "unsupported"


def closest(word: str, known: Iterable[str]) -> list[str]:
    """The known words that `word` may be a slip for, the likeliest first."""
    from difflib import get_close_matches

    folded = {name.casefold(): name for name in known}
    near = (folded[match] for match in get_close_matches(word.casefold()[:100], folded, n=3, cutoff=0.6))
    return [name for name in near if not _is_another_word(word, name)]


def _is_another_word(word: str, name: str) -> bool:
    """As `Female` and `Nonsmoker` are beside `Male` and `Smoker`, and `BoxB` beside `BoxA`: often the very opposite."""
    short, long = sorted((word.casefold(), name.casefold()), key=len)
    has_a_prefix = len(short) > 2 and long.endswith(short) and len(long) - len(short) in (2, 3)
    is_next_in_a_row = word[:-1] == name[:-1] and word[-2:-1].islower() and (word[-1:] + name[-1:]).isupper()
    return (has_a_prefix and long[:2].isalpha()) or is_next_in_a_row


def bug_report(error: Exception) -> str:
    """Words an error that is ours, without its message, which could quote another person's text."""
    return f"symprob failed on it with {type(error).__name__}, which is a bug; please report it"

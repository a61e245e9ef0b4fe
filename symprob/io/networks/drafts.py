"""What the formats' readers share: a network as a file states it, before it is checked, and a cursor over tokens."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from symprob.errors import FileError, closest
from symprob.phrases import listed, shortened, shown
from symprob.source import Source, Span


class DraftName(NamedTuple):
    text: str
    span: Span


class DraftVariable(NamedTuple):
    name: DraftName
    states: tuple[DraftName, ...]


class Heading(NamedTuple):
    """Whose table this is."""

    child: DraftName
    parents: tuple[DraftName, ...]


class DraftFamily(NamedTuple):
    """A heading whose names are known to be variables, with their states."""

    heading: Heading
    states: tuple[str, ...]
    parent_states: tuple[tuple[str, ...], ...]

    @property
    def name(self) -> str:
        return self.heading.child.text

    @property
    def parents(self) -> tuple[str, ...]:
        return tuple(parent.text for parent in self.heading.parents)

    @property
    def parent_sizes(self) -> tuple[int, ...]:
        return tuple(map(len, self.parent_states))

    def row_name(self, position: int) -> str:
        """The row at `position`, counting with the last parent fastest."""
        conditions: list[str] = []
        for parent, states in zip(self.parents[::-1], self.parent_states[::-1], strict=True):
            position, state = divmod(position, len(states))
            conditions.insert(0, f"{shortened(parent)} = {shortened(states[state])}")
        return f"`P({shortened(self.name)}{' | ' if conditions else ''}{', '.join(conditions)})`"


class DraftRow(NamedTuple):
    """The text of one number for each state. `advice` is the format's own idea of why the sum may be wrong."""

    numbers: Sequence[str]
    span: Span
    advice: str = ""


class DraftTable(NamedTuple):
    """`choices` picks one of `rows` for each combination of parents, the last parent fastest.

    Real tables repeat a few rows many times, so each is worked out once.
    """

    family: DraftFamily
    rows: Sequence[DraftRow]
    choices: NDArray[np.intp]


def suggestion(word: str, known: Iterable[str], otherwise: str) -> str:
    """A hint that names the nearest known word, or `otherwise` if none is near."""
    near = closest(word, known)
    return f"did you mean {shown(near[0])}?" if near else otherwise


def not_a_state(word: str, variable: str, states: Sequence[str], span: Span) -> FileError:
    hint = suggestion(word, states, f"its states are {listed(states)}")
    return FileError(f"{shown(word)} is not a state of {shown(variable)}", span, hint)


def unsupported(finding: str, span: Span) -> FileError:
    """The error for a node that is not a discrete chance node."""
    hint = "remove such nodes, or turn them into chance nodes with tables"
    return FileError(f"{finding}, and only networks of discrete chance nodes are read", span, hint)


class Cursor(ABC):
    """The current token's `text`, and its place from `start` to `end`. The `kind` of a mark is the mark itself."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.kind = self.text = ""
        self.start = self.end = 0
        self.advance()

    @abstractmethod
    def advance(self) -> None:
        """Move to the first token after `end`. The last one is empty, and stands at the very end of the text."""

    @property
    def span(self) -> Span:
        return Span(self.source, self.start, self.end)

    def expect(self, mark: str, hint: str) -> Span:
        if self.kind != mark:
            raise self.unexpected(f"`{mark}`", hint)
        span = self.span
        self.advance()
        return span

    def unexpected(self, wanted: str, hint: str) -> FileError:
        if self.start < len(self.source.text):
            return FileError(f"expected {wanted}, but found {shown(self.text)}", self.span, hint)
        last = len(self.source.text.rstrip())
        span = Span(self.source, last - 1, last)
        return FileError(f"the file ends where {wanted} should be", span, "check whether it was cut short")

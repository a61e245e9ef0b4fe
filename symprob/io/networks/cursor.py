"""The current token of a text, which is all that the scanners of BIF and NET have in common."""

from abc import ABC, abstractmethod

from symprob.errors import FileError
from symprob.phrases import shown
from symprob.source import Source, Span


class Cursor(ABC):
    """The current token's `text`, and its place from `start` to `end`."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.text = ""
        self.start = self.end = 0
        self.advance()

    @abstractmethod
    def advance(self) -> None:
        """Move to the first token after `end`. The last one is empty, and stands at the very end of the text."""

    @property
    def span(self) -> Span:
        return Span(self.source, self.start, self.end)

    def unexpected(self, wanted: str, hint: str) -> FileError:
        if self.start < len(self.source.text):
            return FileError(f"expected {wanted}, but found {shown(self.text)}", self.span, hint)
        last = len(self.source.text.rstrip())
        span = Span(self.source, last - 1, last)
        return FileError(f"the file ends where {wanted} should be", span, "check whether it was cut short")

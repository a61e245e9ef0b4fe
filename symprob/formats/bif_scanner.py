"""The tokens of a BIF file. They are read on demand, because a property and a row have rules of their own."""

import re

from symprob import budget, limits
from symprob.errors import FileError
from symprob.formats.cursor import Cursor
from symprob.formats.drafts import DraftName
from symprob.source import Span

# Every repetition is atomic or possessive, so that no pattern backtracks.
# Commas and the bar are optional everywhere, which makes them white space.
_BLANK = r"\s,|\u200b\ufeff"
_GAP = rf"(?>(?:[{_BLANK}]++|//[^\n]*+|/\*(?s:.*?)\*/)*)"
_WORD = rf'(?>(?:[^{_BLANK}(){{}};"“”„/]++|/(?![/*]))+)'
_QUOTED = r'"(?>(?:[^"\\\n]++|\\.)*)"|[“”„](?>(?:[^"“”\\\n]++|\\.)*)["“”]'
_TOKEN = re.compile(
    rf"{_GAP}(?:(?P<word>{_WORD})|(?P<mark>[(){{}};])|(?P<quoted>{_QUOTED})"
    r"|(?P<end>\Z)|(?P<open_comment>/\*)|(?P<open_quote>[^\n]++))"
)
_PROPERTY = re.compile(
    r'(?>(?:[^;"“„/]++|"(?>(?:[^"\\]++|\\.)*)"|[“„](?>(?:[^"“”\\]++|\\.)*)["“”]|/\*[^*\n]*+\*/|/)*);', re.DOTALL
)
_SHORT_LIST = 100
_ESCAPE = re.compile(r"""\\([\\"'“”])""")


class BifScanner(Cursor):
    """`kind`, `text`, `start` and `end` describe the current token. A mark's kind is the mark itself."""

    kind: str

    @property
    def keyword(self) -> str:
        return self.text.lower() if self.kind == "word" else ""

    def advance(self) -> None:
        budget.check_timeout()
        match = _TOKEN.match(self.source.text, self.end)
        assert match and match.lastgroup, "some alternative matches at every position"
        kind = match.lastgroup
        self.text = match[kind]
        self.kind = self.text if kind == "mark" else kind
        self.start, self.end = match.span(kind)
        if kind == "quoted":
            self.text = _ESCAPE.sub(r"\1", self.text[1:-1])
        elif kind == "open_comment":
            raise FileError("this comment never ends", self.span, "close it with `*/`")

    def resume(self, position: int) -> None:
        """Go on after text that was read some other way."""
        self.end = position
        self.advance()

    def expect(self, mark: str, hint: str) -> Span:
        if self.kind != mark:
            raise self.unexpected(f"`{mark}`", hint)
        span = self.span
        self.advance()
        return span

    def names(self) -> list[DraftName]:
        """The words and quoted texts up to the next mark. It stops early once no variable could have so many."""
        names: list[DraftName] = []
        most = max(limits.current().max_values, _SHORT_LIST)
        while self.kind in ("word", "quoted") and len(names) <= most:
            names.append(DraftName(self.text, self.span))
            self.advance()
        return names

    def skip_properties(self) -> None:
        """Spare semicolons go with them."""
        while self.kind == ";" or self.keyword == "property":
            match = _PROPERTY.match(self.source.text, self.start)
            if not match:
                raise FileError("this property never ends", self.span, "close its quotes, and end it with `;`")
            self.resume(match.end())

    def unexpected(self, wanted: str, hint: str) -> FileError:
        if self.kind == "open_quote":
            return FileError("this quote is never closed", self.span, 'end the name with `"` on the same line')
        return super().unexpected(wanted, hint)

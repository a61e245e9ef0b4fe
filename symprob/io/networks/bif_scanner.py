"""The tokens of a BIF file. They are read on demand, because a property and a row have rules of their own."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from symprob import budget, limits
from symprob.errors import FileError
from symprob.io.networks.drafts import Cursor, DraftName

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
_ESCAPE = re.compile(r"""\\([\\"'“”])""")

_COMMENT = re.compile(r"//[^\n]*+|/\*.*?\*/", re.DOTALL)
_SPACES = re.compile(r"[\s\u200b\ufeff]+")
_BRACKET = re.compile(r"[][()]")
_TOKENS_PER_STATE = 5  # enough for `( 0, 5 )` and a word
_FEW_STATES = 100


class BifScanner(Cursor):
    """Apart from a mark, a token's `kind` is `word`, `quoted`, `open_quote` or `end`."""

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

    def names(self) -> list[DraftName]:
        """The words and quoted texts up to the next mark. It stops early once no variable could have so many."""
        names: list[DraftName] = []
        most = max(limits.current().max_values, _FEW_STATES)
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


class StateToken(NamedTuple):
    """A token, and the `gap` of spaces, commas and bars before it."""

    kind: str
    name: DraftName
    gap: str


class _Separator(NamedTuple):
    """What ends a state in one reading of a list."""

    needs_comma: bool
    outside_brackets: bool


_WORDS = _Separator(needs_comma=False, outside_brackets=False)
_PHRASES = _Separator(needs_comma=True, outside_brackets=True)
_INTERVALS = _Separator(needs_comma=False, outside_brackets=True)
_ANY_COMMA = _Separator(needs_comma=True, outside_brackets=False)


def read_pieces(scanner: BifScanner) -> list[StateToken]:
    """The tokens up to the next brace or semicolon. It stops early once no variable could have so many states."""
    pieces: list[StateToken] = []
    most, end = _TOKENS_PER_STATE * max(limits.current().max_values, _FEW_STATES), scanner.start
    while scanner.kind in ("word", "quoted", "(", ")") and len(pieces) <= most:
        gap = _COMMENT.sub(" ", scanner.source.text[end : scanner.start])
        pieces.append(StateToken(scanner.kind, DraftName(scanner.text, scanner.span), gap))
        end = scanner.end
        scanner.advance()
    return pieces


def states_in(pieces: Sequence[StateToken], count: int | None) -> list[DraftName]:
    """The reading that has `count` states. Failing that, commas separate them if there are any, and else spaces do.

    Some programs separate states with spaces alone. Others write `very low, (0, 5]` with no quotes. How many states the
    list must hold tells which it is.
    """
    readings = {}
    for separator in (_WORDS, _PHRASES, _INTERVALS, _ANY_COMMA):
        readings[separator] = _split(pieces, separator)
        if len(readings[separator]) == count:
            return list(map(_joined, readings[separator]))
    return list(map(_joined, readings[_PHRASES if len(readings[_PHRASES]) > 1 else _INTERVALS]))


def _split(pieces: Sequence[StateToken], separator: _Separator) -> list[list[StateToken]]:
    """A quoted text is always a state of its own. Either bracket closes either, as in the interval `(0, 5]`."""
    budget.check_timeout()
    states: list[list[StateToken]] = []
    depth = 0
    for piece in pieces:
        is_apart = "," in piece.gap if separator.needs_comma else bool(piece.gap)
        if not states or "quoted" in (piece.kind, states[-1][-1].kind) or (is_apart and not depth):
            states.append([])
        states[-1].append(piece)
        if separator.outside_brackets and piece.kind != "quoted":
            for bracket in _BRACKET.findall(piece.name.text):
                depth = depth + 1 if bracket in "([" else max(depth - 1, 0)
    return states


def _joined(pieces: Sequence[StateToken]) -> DraftName:
    first, *rest = pieces
    text = first.name.text + "".join(_SPACES.sub(" ", piece.gap) + piece.name.text for piece in rest)
    return DraftName(text, first.name.span.to(pieces[-1].name.span))

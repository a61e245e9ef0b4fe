"""The words and attributes of a Hugin NET file."""

import re

from symprob import budget, limits
from symprob.errors import FileError
from symprob.formats.cursor import Cursor
from symprob.formats.drafts import DraftName
from symprob.phrases import shown
from symprob.source import Span

# Every repetition is atomic or possessive, so that no pattern backtracks.
_COMMENT = r"%[^\n]*+|//[^\n]*+|/\*(?s:.*?)\*/"
_GAP = rf"(?>(?:\s++|{_COMMENT})*)"
_STRING = r'"(?>(?:[^"\\]++|\\(?s:.))*)"'
_TOKEN = re.compile(rf'{_GAP}((?>(?:[^\s(){{}}|=;"%/]++|/(?![/*]))+)|{_STRING}|.|\Z)')
# A bare state may hold a `;`, as in aGrUM's `[0;1[`, so a flat list is tried first.
_FLAT_LIST = rf'\((?>(?:[^()"%/{{}}\n]++|{_STRING}|/(?![/*]))*)\)'
_ATTRIBUTE = re.compile(
    rf'{_GAP}([^\s(){{}}=;"%]++){_GAP}={_GAP}'
    rf'((?>(?:{_FLAT_LIST})?)(?>(?:[^;"%/{{}}=]++|{_STRING}|{_COMMENT}|/(?!\*))*));'
)
_ITEM = re.compile(rf'{_GAP}((?>(?:[^\s()"%/]++|/(?![/*]))+)|{_STRING}|.|\Z)')
_COMMENTS = re.compile(rf"{_COMMENT}|/\*(?s:.*)")  # in a string, each `/*` would start a search for its end
_ESCAPE = re.compile(r'\\(["\\nt])')
_ESCAPED = {"n": "\n", "t": "\t"}
_MARKS = frozenset(["", *'(){}|=;"/'])


class HuginScanner(Cursor):
    """`text` is the current token as it is written, and is empty at the end."""

    @property
    def at_a_name(self) -> bool:
        return self.text not in _MARKS

    def advance(self) -> None:
        budget.check_timeout()
        match = _TOKEN.match(self.source.text, self.end)
        assert match, "some alternative matches at every position"
        self.text = match[1]
        self.start, self.end = match.span(1)

    def expect(self, mark: str, hint: str) -> None:
        if self.text != mark:
            raise self.unexpected(f"`{mark}`", hint)
        self.advance()

    def name(self, hint: str) -> DraftName:
        if not self.at_a_name:
            raise self.unexpected("a name", hint)
        name = _name(self.text, self.span)
        self.advance()
        return name

    def attributes(self, wanted: frozenset[str]) -> dict[str, Span]:
        """Read a block in braces, and give the values of the attributes that are wanted."""
        if self.text != "{":
            raise self.unexpected("`{`", "a block's attributes stand in braces")
        values: dict[str, Span] = {}
        while match := _ATTRIBUTE.match(self.source.text, self.end):
            budget.check_timeout()
            if (key := match[1].lower()) in values:
                raise FileError(f"`{key}` is given twice", Span(self.source, *match.span(1)), "keep one of them")
            if key in wanted:
                values[key] = Span(self.source, *match.span(2))
            self.end = match.end()
        self.advance()
        if self.text == "model_data":
            raise expressions(self.span)
        if self.at_a_name:
            hint = "write `NAME = VALUE;`, and look for a missing `;` or quote, or a file that was cut short"
            raise FileError(f"the attribute {shown(self.text)} cannot be read", self.span, hint)
        self.expect("}", "an attribute is `NAME = VALUE;`, and `}` ends the block")
        return values


def expressions(span: Span) -> FileError:
    hint = "have Hugin generate the table, and remove the expressions"
    return FileError("this table is given by `model_data` expressions, which are not read", span, hint)


def numbers(value: Span) -> list[str]:
    """The brackets only group what the count and the order already say."""
    return _COMMENTS.sub(" ", value.text).replace("(", " ").replace(")", " ").split()


def items(value: Span) -> list[DraftName]:
    """The members of a flat list. It stops early once no variable could have so many."""
    found: list[Span] = []
    position, most = value.start, limits.current().max_values + 4
    while (match := _ITEM.match(value.source.text, position, value.end)) and match[1] and len(found) < most:
        found.append(Span(value.source, *match.span(1)))
        position = match.end()
    texts = [span.text for span in found]
    inner = texts[1:-1]
    is_closed = texts[-1:] == [")"] or len(found) == most
    if texts[:1] != ["("] or not is_closed or any(text in ("(", ")", '"') or text[-1] == "," for text in inner):
        raise FileError("this is not a plain list", value, 'write it with no commas, as in `("yes" "no")`')
    return list(map(_name, inner, found[1:-1]))


def _name(text: str, span: Span) -> DraftName:
    if "\ufffd" in text:
        raise FileError("this name is not UTF-8 text", span, "save the file as UTF-8")
    if text.startswith('"'):
        text = _ESCAPE.sub(lambda found: _ESCAPED.get(found[1], found[1]), text[1:-1])
    return DraftName(text, span)

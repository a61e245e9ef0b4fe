"""Weka's ARFF: a header that declares each attribute, and then dense or sparse rows."""

import re
from collections.abc import Iterator, Sequence
from decimal import Context, Decimal
from itertools import islice
from typing import NamedTuple

from symprob import budget
from symprob.errors import FileError
from symprob.io.data.delimited import TextFile
from symprob.io.data.table import DataTable, Record, clean, number_in_cell
from symprob.phrases import counted, listed, shown

_TOKEN = re.compile(
    r"""(?P<quoted>'(?>(?:[^'\\]++|\\.)*)'|"(?>(?:[^"\\]++|\\.)*)")|(?P<mark>[{},])|(?P<comment>%.*+)"""
    r"""|(?P<word>[^\s{},%'"][^\s{},%]*+)|(?P<open_quote>\S)"""
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_NUMERIC = ("numeric", "real", "integer")
_TEXTUAL = ("string", "date")
_LONGEST_PREAMBLE = 10_000  # lines of comment that are looked through for `@relation`
_EVERY_DIGIT = Context(prec=1000)  # more than `number_in_cell` takes
_ATTRIBUTE_HINT = "write `@attribute NAME {a, b}`, or NAME and then `numeric`, `string` or `date`"
_QUOTE_HINT = "put a value in quotes if it holds a space, a comma, a brace or `%`"


class _Token(NamedTuple):
    """A mark's kind is the mark itself."""

    kind: str
    text: str


class _Attribute(NamedTuple):
    """`kind` is `nominal`, `numeric` or `text`. Only a nominal one has `values`."""

    name: str
    kind: str
    values: dict[str, None]


def starts_as_arff(file: TextFile) -> bool:
    """Whether the first line that is no comment is `@relation`."""
    lines = (line.strip() for line in islice(file.lines(), _LONGEST_PREAMBLE))
    first = next((line for line in lines if line and not line.startswith("%")), "")
    return re.match(r"@relation\s", first, re.IGNORECASE) is not None


class Arff(DataTable):
    unit = "line"

    def __init__(self, file: TextFile) -> None:
        super().__init__(file.name)
        self._file = file
        self._attributes: list[_Attribute] = []
        self._data_line = self._read_header()
        self.name_columns((attribute.name for attribute in self._attributes), self.name)
        self.declared = {index: tuple(each.values) for index, each in enumerate(self._attributes) if each.values}

    def _statements(self, after: int = 0) -> Iterator[tuple[int, list[_Token]]]:
        for number, line in enumerate(self._file.lines(), self._file.first_line):
            budget.check_timeout()
            if number > after and (tokens := self._tokens(number, line)):
                yield number, tokens

    def _tokens(self, number: int, line: str) -> list[_Token]:
        if "\0" in line:
            raise self._file.not_text()
        tokens = []
        for match in _TOKEN.finditer(line):
            kind, text = match.lastgroup, match[0]
            if kind == "open_quote":
                message = f"{self.at(number)}: a quote opens here, and is not closed on this line"
                raise FileError(message, hint="close it; inside quotes, write a quote as `\\'` and a new line as `\\n`")
            if kind == "quoted":
                tokens.append(_Token(kind, _ESCAPE.sub(_unescaped, text[1:-1])))
            elif kind != "comment":
                tokens.append(_Token("word" if kind == "word" else text, text))
        return tokens

    def _read_header(self) -> int:
        """Collect the attributes, and return the number of the line `@data`."""
        for number, (first, *rest) in self._statements():
            keyword = first.text.lower()
            if keyword == "@attribute":
                self._attributes.append(self._attribute(number, rest))
            elif keyword == "@data" and self._attributes and not rest:
                return number
            elif keyword != "@relation":
                message = f"{self.at(number)}: {shown(first.text)} does not belong here in an ARFF header"
                raise FileError(
                    message, hint="it has `@relation`, then each `@attribute`, then `@data` on its own line"
                )
        raise FileError(f"{self.name} has no `@data` line", hint="check that it is ARFF, and all of it")

    def _attribute(self, number: int, tokens: Sequence[_Token]) -> _Attribute:
        match tokens:
            case [_Token("word" | "quoted", name), _Token("{"), *inner, _Token("}")]:
                values = self._values(number, inner)
                return _Attribute(name, "nominal", dict.fromkeys(clean(value.text) for value in values))
            case [_Token("word" | "quoted", name), _Token("word", kind), *_] if kind.lower() in _NUMERIC + _TEXTUAL:
                return _Attribute(name, "numeric" if kind.lower() in _NUMERIC else "text", {})
            case [_Token(_, name), _Token("word", kind), *_]:
                message = f"{self.at(number)}: {shown(name)} has the type {shown(kind)}, which is not read"
                raise FileError(message, hint=f"{_ATTRIBUTE_HINT}; put a name with a space in quotes")
        raise FileError(f"{self.at(number)}: this attribute needs a name and a type", hint=_ATTRIBUTE_HINT)

    def _values(self, number: int, tokens: Sequence[_Token]) -> list[_Token]:
        """As in Weka, commas and spaces both separate values."""
        if any(token.kind in ("{", "}") for token in tokens):
            raise FileError(f"{self.at(number)}: a brace is out of place", hint=_QUOTE_HINT)
        return [token for token in tokens if token.kind != ","]

    def rows(self) -> Iterator[Record]:
        for number, weighted in self._statements(self._data_line):
            match self._without_weight(number, weighted):
                case [_Token("{"), *inner, _Token("}")]:
                    tokens = self._sparse(number, self._values(number, inner))
                case dense:
                    tokens = self._values(number, dense)
            if len(tokens) != len(self.columns):
                found, wanted = counted(len(tokens), "value"), counted(len(self.columns), "attribute")
                message = f"{self.at(number)}: this row has {found}, but the header declares {wanted}"
                raise FileError(message, hint=f"write `?` for a value that is not recorded, and {_QUOTE_HINT}")
            yield number, [self._cell(number, *pair) for pair in zip(self._attributes, tokens, strict=True)]

    def _without_weight(self, number: int, tokens: list[_Token]) -> list[_Token]:
        match tokens:
            case [*row, _Token("{"), _Token("word", weight), _Token("}")] if row:
                if number_in_cell(weight) != 1:
                    message = f"{self.at(number)}: this row has the weight {shown(weight)}, and weights are not read"
                    raise FileError(message, hint="remove it, and repeat the row if it counts more than once")
                return row[:-1] if row[-1].kind == "," else row
        return tokens

    def _sparse(self, number: int, tokens: Sequence[_Token]) -> list[_Token]:
        """`{0 a, 3 b}` gives values by their places. The others are 0, or the first that their attribute declares."""
        given = {place.text: value for place, value in zip(tokens[::2], tokens[1::2], strict=False)}
        places = [str(place) for place in range(len(self._attributes))]
        if 2 * len(given) != len(tokens) or not given.keys() <= set(places):
            message = f"{self.at(number)}: this sparse row does not pair each of its values with a place of its own"
            raise FileError(message, hint=f"write `{{0 a, 2 b}}`, with places from 0 to {places[-1]}")
        return [
            given.get(place) or self._default(number, attribute)
            for place, attribute in zip(places, self._attributes, strict=True)
        ]

    def _default(self, number: int, attribute: _Attribute) -> _Token:
        if attribute.kind == "text":
            message = f"{self.at(number)}: this sparse row leaves out {shown(attribute.name)}, which has no default"
            raise FileError(message, hint="give its value, or `?` if it is not recorded")
        return _Token("quoted", next(iter(attribute.values), "0"))

    def _cell(self, number: int, attribute: _Attribute, token: _Token) -> str:
        """Only a bare `?` is missing. A number is given one spelling, since its attribute says that it is a number."""
        if token == ("word", "?"):
            return ""
        text = token.text
        if attribute.kind == "text" or text in attribute.values or clean(text) in attribute.values:
            return text
        if attribute.kind == "numeric" and "/" not in text and (amount := number_in_cell(text)) is not None:
            return f"{_EVERY_DIGIT.normalize(_EVERY_DIGIT.divide(Decimal(amount.numerator), amount.denominator)):f}"
        wanted = "a number" if attribute.kind == "numeric" else f"among {listed(list(attribute.values))}"
        message = f"{self.at(number)}: {shown(text)} is not {wanted}, as {shown(attribute.name)} is declared to be"
        raise FileError(message, hint="correct the value or its `@attribute`, or write `?` if it is not recorded")


def _unescaped(match: re.Match[str]) -> str:
    escape = match[1]
    if len(escape) == 1:
        return _ESCAPED.get(escape, escape)
    code = int(escape[1:], 16)
    return match[0] if 0xD800 <= code <= 0xDFFF else chr(code)  # half a character could not be printed

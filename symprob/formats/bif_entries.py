"""The entries of a BIF `probability` block: labelled rows, `table` and `default`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from symprob import budget
from symprob.errors import FileError
from symprob.formats.bif_scanner import BifScanner
from symprob.formats.bif_states import StateToken, read_pieces, states_in
from symprob.formats.drafts import Heading
from symprob.phrases import shown
from symprob.source import Span

# Most of a large file is entries with no comment or quote in them. These are taken whole, not token by token.
_PLAIN_ENTRY = re.compile(
    r'\s*+((?:\(([^(){};"“”„/|\u200b\ufeff]*+)\)|(table|default)(?=\s))([-+0-9.eE, \t\n]*+);)',
)
_ENTRIES_PER_CHECK = 100
_ENTRY_HINT = "an entry is `(LABELS) NUMBERS;`, `table NUMBERS;` or `default NUMBERS;`, and `}` ends the block"


class BifEntry(NamedTuple):
    """`kind` is `row`, `table` or `default`. `numbers` stays one text, so that equal rows are cheap to spot."""

    kind: str
    labels: list[str]
    numbers: str
    span: Span


def words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def read_entries(scanner: BifScanner, heading: Heading) -> list[BifEntry]:
    """Read as far as the block's closing brace."""
    entries: list[BifEntry] = []
    scanner.skip_properties()
    while scanner.kind != "}":
        entries += _plain_entries(scanner, heading) or [_entry(scanner, heading)]
        scanner.skip_properties()
    scanner.advance()
    return entries


def _plain_entries(scanner: BifScanner, heading: Heading) -> list[BifEntry]:
    entries = []
    source, position = scanner.source, scanner.start
    while match := _PLAIN_ENTRY.match(source.text, position):
        _, written, keyword, numbers = match.groups("")
        labels = words(written)
        if not keyword and len(labels) != len(heading.parents):
            break
        position = match.end()
        entries.append(BifEntry(keyword or "row", labels, numbers, Span(source, match.start(1), position)))
        if not len(entries) % _ENTRIES_PER_CHECK:
            budget.check_timeout()
    if entries:
        scanner.resume(position)
    return entries


def _entry(scanner: BifScanner, heading: Heading) -> BifEntry:
    start = scanner.span
    kind, labels = _opening(scanner, heading)
    numbers, last = [], start
    while scanner.kind == "word":
        numbers.append(scanner.text)
        last = scanner.span
        scanner.advance()
    if numbers and scanner.kind in ("(", "}"):
        raise FileError(f"a `;` is missing after {shown(last.text)}", last, "end each entry with `;`")
    return BifEntry(kind, labels, " ".join(numbers), start.to(scanner.expect(";", _ENTRY_HINT)))


def _opening(scanner: BifScanner, heading: Heading) -> tuple[str, list[str]]:
    """An entry's kind and labels."""
    if (keyword := scanner.keyword) in ("table", "default"):
        scanner.advance()
        return keyword, []
    if scanner.kind == "(":
        return "row", _labels(scanner, heading)
    # With no parents, bare numbers can be in one order only.
    if not heading.parents and keyword.startswith(tuple(".0123456789")):
        return "table", []
    raise scanner.unexpected(f"an entry for {shown(heading.child.text)}", _ENTRY_HINT)


def _labels(scanner: BifScanner, heading: Heading) -> list[str]:
    """A label may hold brackets and a number never does, so the labels end at the entry's last `)`."""
    scanner.advance()
    pieces = read_pieces(scanner)
    closing = _last_bracket(pieces)
    if closing is None:
        raise scanner.unexpected("`)`", "put a label in double quotes if it holds a brace or a semicolon")
    scanner.resume(pieces[closing].name.span.end)
    return [label.text for label in states_in(pieces[:closing], len(heading.parents))]


def _last_bracket(pieces: Sequence[StateToken]) -> int | None:
    """Where a `;` is missing, the next row starts a line with no comma before it."""
    closing = None
    for index, piece in enumerate(pieces):
        if piece.kind == ")":
            closing = index
        elif piece.kind == "(" and closing is not None and "\n" in piece.gap and "," not in piece.gap:
            break
    return closing

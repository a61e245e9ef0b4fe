"""The blocks of a BIF file (`network`, `variable` and `probability`), and which entry gives each row of a table."""

import math
import re
from collections import deque
from collections.abc import Sequence
from itertools import product
from operator import getitem
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from symprob import budget
from symprob.errors import FileError
from symprob.io.networks.bayes_net import NetworkFile
from symprob.io.networks.bif_scanner import BifScanner, StateToken, read_pieces, states_in
from symprob.io.networks.drafts import DraftFamily, DraftName, DraftRow, DraftTable, DraftVariable, Heading, not_a_state
from symprob.io.networks.validate import assemble, check_structure, read_number, require_few_states, wrong_count
from symprob.phrases import counted, listed, shown
from symprob.source import Source, Span

_ANY = slice(None)
_TABLE_ORDER = "a `table` lists every number for the first state, then every number for the next"

# Most of a large file is entries with no comment or quote in them. These are taken whole, not token by token.
_PLAIN_ENTRY = re.compile(
    r'\s*+((?:\(([^(){};"“”„/|\u200b\ufeff]*+)\)|(table|default)(?=\s))([-+0-9.eE, \t\n]*+);)',
)
_ENTRIES_PER_CHECK = 100
_ENTRY_HINT = "an entry is `(LABELS) NUMBERS;`, `table NUMBERS;` or `default NUMBERS;`, and `}` ends the block"

# Blocks as programs write them, with no comment, quote or slip. One match takes each, in place of a dozen tokens.
_WORD = r'[^\s,|\u200b\ufeff(){};"“”„/]++'
_WORDS = rf"((?>(?:[\s,|]*+{_WORD}){{1,100}}))\s*+"
_VARIABLE = re.compile(
    rf"variable\s++({_WORD})\s*+\{{\s*+type discrete ?\[ ?([0-9]{{1,3}}) ?\]\s*+\{{{_WORDS}\}};\s*+\}}"
)
_HEADING = re.compile(rf"probability\s*+\({_WORDS}\)\s*+\{{")
_NAME = re.compile(_WORD)

_DISCRETE = re.compile(r"discrete(?: ?\[ ?([0-9]++) ?\])?", re.IGNORECASE)
_LONGEST_HEAD = 10_000
_LONGEST_SIZE = 100  # digits
_BLOCK_HINT = "a block starts with `network NAME {`, `variable NAME {` or `probability ( CHILD | PARENTS ) {`"
_TYPE_HINT = "states are declared as in `type discrete [ 2 ] { yes, no };`"
_QUOTE_HINT = "put a name in double quotes if it holds a space, a comma or a bracket"


class _Entry(NamedTuple):
    """`kind` is `row`, `table` or `default`. `numbers` stays one text, so that equal rows are cheap to spot."""

    kind: str
    labels: list[str]
    numbers: str
    span: Span


def read_bif(source: Source) -> NetworkFile:
    """The network in a BIF file."""
    blocks = _Blocks(source)
    blocks.read()
    families = check_structure(source, blocks.variables, blocks.headings)
    return assemble(blocks.variables, map(_lay_out, families, blocks.entries), blocks.notes)


class _Token(NamedTuple):
    kind: str
    keyword: str
    name: DraftName


class _Blocks:
    def __init__(self, source: Source) -> None:
        self.scanner = BifScanner(source)
        self.variables: list[DraftVariable] = []
        self.headings: list[Heading] = []
        self.entries: list[list[_Entry]] = []
        self.notes: list[str] = []

    def read(self) -> None:
        scanner = self.scanner
        while scanner.kind != "end":
            if scanner.kind == ";":
                scanner.advance()
            elif variable := _plain_variable(scanner):
                self.variables.append(variable)
            elif heading := _plain_heading(scanner):
                self._probability(heading)
            else:
                self._text_and_block()

    def _text_and_block(self) -> None:
        """Free text may stand between blocks, so a block is known by the words just before its brace."""
        first, tokens = self.scanner.span, _tokens_before_brace(self.scanner)
        head_length = 0 if self.scanner.kind == "end" else self._block(tokens)
        if len(tokens) > head_length and not self.notes:
            self.notes.append(f"text outside the network's blocks was skipped, first on line {first.line}")

    def _probability(self, heading: Heading) -> None:
        self.headings.append(heading)
        self.entries.append(_read_entries(self.scanner, heading))

    def _block(self, tokens: Sequence[_Token]) -> int:
        """Read the block whose head ends `tokens`, and say how many of them the head took."""
        scanner = self.scanner
        if scanner.kind == "}":
            raise FileError("this `}` closes no block", scanner.span, "look for a missing `{` or a spare `}` above")
        brace = scanner.expect("{", _BLOCK_HINT)
        if heading := _heading(tokens):
            self._probability(heading)
            return len(heading.parents) + 4
        if len(tokens) > 1 and tokens[-2].keyword == "variable" and _is_name(tokens[-1]):
            self.variables.append(_variable(scanner, tokens[-1].name))
            return 2
        keywords = [token.keyword for token in reversed(tokens)]
        if "network" not in keywords:
            raise _unknown_block(tokens, brace)
        scanner.skip_properties()
        scanner.expect("}", f"a `network` block holds only properties; {_BLOCK_HINT}")
        return keywords.index("network") + 1


def _tokens_before_brace(scanner: BifScanner) -> list[_Token]:
    tokens: deque[_Token] = deque(maxlen=_LONGEST_HEAD)
    while scanner.kind not in ("{", "}", "end"):
        if scanner.kind == "open_quote" and ("{" in scanner.text or "}" in scanner.text):
            raise scanner.unexpected("a name", _QUOTE_HINT)
        tokens.append(_Token(scanner.kind, scanner.keyword, DraftName(scanner.text, scanner.span)))
        scanner.advance()
    return list(tokens)


def _is_name(token: _Token) -> bool:
    return token.kind in ("word", "quoted")


def _heading(tokens: Sequence[_Token]) -> Heading | None:
    """From tokens that end in `probability ( CHILD PARENTS )`."""
    if not tokens or tokens[-1].kind != ")":
        return None
    opening = len(tokens) - 2
    while opening > 0 and _is_name(tokens[opening]):
        opening -= 1
    names = [token.name for token in tokens[opening + 1 : -1]]
    if opening < 1 or not names or tokens[opening].kind != "(" or tokens[opening - 1].keyword != "probability":
        return None
    return Heading(names[0], tuple(names[1:]))


def _unknown_block(tokens: Sequence[_Token], brace: Span) -> FileError:
    line = tokens[-1].name.span.line if tokens else brace.line
    head = next((token.name.span for token in tokens if token.name.span.line == line), brace).to(brace)
    return FileError(f"{shown(' '.join(head.text.split()))} starts no block", head, f"{_BLOCK_HINT}; {_QUOTE_HINT}")


def _variable(scanner: BifScanner, name: DraftName) -> DraftVariable:
    scanner.skip_properties()
    if scanner.keyword != "type":
        raise scanner.unexpected(f"the `type` of {shown(name.text)}", _TYPE_HINT)
    size = _declared_size(scanner, name)
    scanner.expect("{", _TYPE_HINT)
    # A size that is too long for `int` fits no list.
    count = int(size) if size is not None and len(size) <= _LONGEST_SIZE else None
    states = tuple(states_in(read_pieces(scanner), count))
    require_few_states(DraftVariable(name, states))
    scanner.expect("}", _QUOTE_HINT)
    if size is not None and count != len(states):
        message = f"{shown(name.text)} has the size {shown(size)}, but lists {counted(len(states), 'state')}"
        raise FileError(message, name.span, f"correct one of the two; {_QUOTE_HINT}")
    scanner.skip_properties()
    scanner.expect("}", "a `variable` block holds one `type` and any properties")
    return DraftVariable(name, states)


def _declared_size(scanner: BifScanner, name: DraftName) -> str | None:
    """Square brackets may be part of a state, so `discrete [ 2 ]` arrives as one to four words."""
    words = scanner.names()
    text = " ".join(word.text for word in words[1:])
    if match := _DISCRETE.fullmatch(text):
        return match[1]
    message = f"{shown(name.text)} has the type {shown(text)}, and only `discrete` is read"
    raise FileError(message, words[0].span.to(words[-1].span), _TYPE_HINT)


def _read_entries(scanner: BifScanner, heading: Heading) -> list[_Entry]:
    """The entries of a `probability` block, read as far as its closing brace."""
    entries: list[_Entry] = []
    scanner.skip_properties()
    while scanner.kind != "}":
        entries += _plain_entries(scanner, heading) or [_entry(scanner, heading)]
        scanner.skip_properties()
    scanner.advance()
    return entries


def _plain_entries(scanner: BifScanner, heading: Heading) -> list[_Entry]:
    entries = []
    source, position = scanner.source, scanner.start
    while match := _PLAIN_ENTRY.match(source.text, position):
        _, written, keyword, numbers = match.groups("")
        labels = _items_in(written)
        if not keyword and len(labels) != len(heading.parents):
            break
        position = match.end()
        entries.append(_Entry(keyword or "row", labels, numbers, Span(source, match.start(1), position)))
        if not len(entries) % _ENTRIES_PER_CHECK:
            budget.check_timeout()
    if entries:
        scanner.resume(position)
    return entries


def _entry(scanner: BifScanner, heading: Heading) -> _Entry:
    start = scanner.span
    kind, labels = _opening(scanner, heading)
    numbers, last = [], start
    while scanner.kind == "word":
        numbers.append(scanner.text)
        last = scanner.span
        scanner.advance()
    if numbers and scanner.kind in ("(", "}"):
        raise FileError(f"a `;` is missing after {shown(last.text)}", last, "end each entry with `;`")
    return _Entry(kind, labels, " ".join(numbers), start.to(scanner.expect(";", _ENTRY_HINT)))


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


def _plain_variable(scanner: BifScanner) -> DraftVariable | None:
    """A `variable` block that one match can take, or None."""
    source = scanner.source
    if not (match := _VARIABLE.match(source.text, scanner.start)):
        return None
    states = _names(source, *match.span(3))
    if len(states) != int(match[2]):
        return None
    scanner.resume(match.end())
    return DraftVariable(DraftName(match[1], Span(source, *match.span(1))), states)


def _plain_heading(scanner: BifScanner) -> Heading | None:
    """A `probability` heading that one match can take, or None. The scanner moves past its brace."""
    if not (match := _HEADING.match(scanner.source.text, scanner.start)):
        return None
    names = _names(scanner.source, *match.span(1))
    scanner.resume(match.end())
    return Heading(names[0], names[1:])


def _names(source: Source, start: int, end: int) -> tuple[DraftName, ...]:
    words = _NAME.finditer(source.text, start, end)
    return tuple([DraftName(word[0], Span(source, *word.span())) for word in words])


def _items_in(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _lay_out(family: DraftFamily, entries: Sequence[_Entry]) -> DraftTable:
    """The table of a block. Labelled rows override `table`, which overrides `default`, wherever each stands."""
    labelled = [entry for entry in entries if entry.kind == "row"]
    rows, row_of_entry = _distinct_rows(family, labelled)
    if len(labelled) == len(entries) and (listed_once := _each_listed_once(family, labelled, row_of_entry)):
        return DraftTable(family, rows, np.array(listed_once, dtype=np.intp))
    choices = np.array([-1, *row_of_entry], dtype=np.intp)[_owners(family, labelled)]
    table, default = _only("table", family, entries), _only("default", family, entries)
    unlisted = choices < 0
    if table:
        choices[unlisted] = len(rows) + np.flatnonzero(unlisted)
        advice, count = _TABLE_ORDER if family.parents else "", len(choices)
        rows += [DraftRow(table.numbers[index::count], table.span, advice) for index in range(count)]
    elif default:
        choices[unlisted] = len(rows)
        rows.append(default)
    elif unlisted.any():
        raise _missing_rows(family, unlisted)
    return DraftTable(family, rows, choices)


def _each_listed_once(family: DraftFamily, entries: Sequence[_Entry], rows: list[int]) -> list[int] | None:
    """The row for each combination of parents, in the usual case that each has one entry of its own."""
    if len(entries) != math.prod(family.parent_sizes):
        return None
    by_labels = {tuple(entry.labels): row for entry, row in zip(entries, rows, strict=True)}
    try:
        return list(map(by_labels.__getitem__, product(*family.parent_states)))
    except KeyError:
        return None


def _distinct_rows(family: DraftFamily, entries: Sequence[_Entry]) -> tuple[list[DraftRow], list[int]]:
    rows: list[DraftRow] = []
    known: dict[str, int] = {}
    for entry in entries:
        if entry.numbers not in known:
            known[entry.numbers] = len(rows)
            rows.append(_row(family, entry))
    return rows, [known[entry.numbers] for entry in entries]


def _row(family: DraftFamily, entry: _Entry) -> DraftRow:
    row = DraftRow(_items_in(entry.numbers), entry.span)
    wanted = len(family.states) * (math.prod(family.parent_sizes) if entry.kind == "table" else 1)
    if len(row.numbers) == wanted:
        return row
    hint = f"give one number for each of {listed(family.states)}"
    if entry.kind == "table" and family.parents:
        hint += ", for each combination of the parents"
    if len(row.numbers) > wanted and "." not in entry.numbers:
        hint += "; write decimals with a point, since a comma separates numbers"
    kind = "table" if entry.kind == "table" else "row"
    raise wrong_count(f"this {kind} of {shown(family.name)}", row, wanted, hint)


def _only(kind: str, family: DraftFamily, entries: Sequence[_Entry]) -> DraftRow | None:
    rows = [_row(family, entry) for entry in entries if entry.kind == kind]
    for row in rows[1:]:
        if not _agree(rows[0], row):
            message = f"{shown(family.name)} has two `{kind}` entries that differ"
            raise FileError(message, row.span, f"remove this one, or the one on line {rows[0].span.line}")
    return rows[0] if rows else None


def _agree(one: DraftRow, other: DraftRow) -> bool:
    for left, right in zip(one.numbers, other.numbers, strict=True):
        (top, bottom), (other_top, other_bottom) = read_number(left, one), read_number(right, other)
        if top * other_bottom != other_top * bottom:
            return False
    return True


def _owners(family: DraftFamily, entries: Sequence[_Entry]) -> NDArray[np.intp]:
    """For each combination of parents, the entry that gives its row, counted from 1, or 0 for none."""
    owners = np.zeros(family.parent_sizes, dtype=np.intp)
    # A state that is itself called `*` takes the place of the wildcard.
    axes = [{"*": _ANY} | {state: index for index, state in enumerate(states)} for states in family.parent_states]
    for number, entry in enumerate(entries, 1):
        budget.check_timeout()
        place = _place(family, axes, entry)
        before = owners[place]
        if type(before) is np.ndarray or before:
            met = np.unique(before[before > 0])
            kept = [owner for owner in met if not _overrides(family, axes, entries[owner - 1], entry)]
            owners[place] = np.where(np.isin(before, kept), before, number)
        else:
            owners[place] = number
    return owners.ravel()


def _place(family: DraftFamily, axes: Sequence[dict[str, int | slice]], entry: _Entry) -> tuple[int | slice, ...]:
    if len(entry.labels) != len(axes):
        found, wanted = counted(len(entry.labels), "label"), counted(len(axes), "parent")
        hint = f"give a state for each of {listed(family.parents)}" if axes else "name its parents after a `|`"
        raise FileError(f"this row has {found}, but {shown(family.name)} has {wanted}", entry.span, hint)
    try:
        return tuple(map(getitem, axes, entry.labels))
    except KeyError:
        axis = next(axis for axis, label in enumerate(entry.labels) if label not in axes[axis])
        raise not_a_state(entry.labels[axis], family.parents[axis], family.parent_states[axis], entry.span) from None


def _overrides(family: DraftFamily, axes: Sequence[dict[str, int | slice]], earlier: _Entry, later: _Entry) -> bool:
    """Whether the later row overrides the earlier, which it does only if it is narrower. Other overlaps must agree."""
    old, new = _place(family, axes, earlier), _place(family, axes, later)
    narrower = old != new and all(wide is _ANY or wide == narrow for wide, narrow in zip(old, new, strict=True))
    if narrower or _agree(_row(family, earlier), _row(family, later)):
        return narrower
    position = 0
    for size, *indices in zip(family.parent_sizes, old, new, strict=True):
        position = position * size + next((index for index in indices if isinstance(index, int)), 0)
    hint = f"remove this one, or the one on line {earlier.span.line}"
    if _ANY in old + new:
        hint += "; a row with `*` goes before the narrower rows that override it"
    raise FileError(f"the row {family.row_name(position)} is given twice, with different numbers", later.span, hint)


def _missing_rows(family: DraftFamily, unlisted: NDArray[np.bool_]) -> FileError:
    others = int(np.count_nonzero(unlisted)) - 1
    message = f"the row {family.row_name(int(unlisted.argmax()))} is missing"
    if others:
        message += f", along with {counted(others, 'other')}"
    hint = "add it, or a `default` row" if family.parents else "add `table` and its numbers"
    return FileError(message, family.heading.child.span, hint)

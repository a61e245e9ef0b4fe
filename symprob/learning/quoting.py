"""Lines to records. A quote that opens by accident would swallow the rows after it, so quoted records are checked."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import count, pairwise, repeat
from typing import NamedTuple

from symprob.learning.cells import clean
from symprob.learning.headers import commonest
from symprob.learning.table import Record

_LONGEST_CELL = 10_000_000
_OPEN_CELL = re.compile(r' *+"((?>(?:[^"]++|"")*))')
_QUOTED_CELL = re.compile(rf'{_OPEN_CELL.pattern}" *+')


class StrayQuote(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


class Dialect(NamedTuple):
    """`tabs` is how many a row of TSV has, and 0 for any other separator."""

    separator: str
    tabs: int


def dialect_of(head: Sequence[str], separator: str) -> Dialect:
    tabs = commonest(line.count("\t") + 1 for line in head) - 1
    return Dialect(separator, tabs if separator == "\t" else 0)


def records(lines: Iterable[str], dialect: Dialect, first: int = 1) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    separator, tabs = dialect
    numbered = _with_next_filled(lines, first) if tabs else zip(count(first), lines, repeat(""))
    for number, line, following in numbered:
        if '"' not in line:
            yield number, line.rstrip("\n").split(separator)
        elif tabs and _is_whole_row(line, following, tabs):
            yield number, [_unquoted(cell) for cell in line.rstrip("\n").split("\t")]
        else:
            yield number, _quoted(number, line, (more for _, more, _ in numbered), separator)


def _with_next_filled(lines: Iterable[str], first: int) -> Iterator[tuple[int, str, str]]:
    """Each line with its number and the next line that is not blank, or with nothing at the end."""
    waiting: list[tuple[int, str]] = []
    for number, line in enumerate(lines, first):
        if not line.isspace():
            yield from ((*each, line) for each in waiting)
            waiting.clear()
        waiting.append((number, line))
    yield from ((*each, "") for each in waiting)


def _is_whole_row(line: str, following: str, tabs: int) -> bool:
    """In TSV, a line with a cell for each column is a row, unless an open quote runs on into a line that is none."""
    may_go_on = bool(following) and following.count("\t") < tabs
    return line.count("\t") == tabs and not (may_go_on and leaves_a_quote_open(line.split("\t")))


def leaves_a_quote_open(cells: Iterable[str]) -> bool:
    return any('"' in cell and _OPEN_CELL.fullmatch(cell) for cell in cells)


def _unquoted(cell: str) -> str:
    """TSV has no quoting of its own, so a quote is text unless a pair encloses the whole cell."""
    match = _QUOTED_CELL.fullmatch(cell)
    return match[1].replace('""', '"') if match else cell


def _quoted(number: int, line: str, rest: Iterator[str], separator: str) -> list[str]:
    taken = [line]

    def lines() -> Iterator[str]:
        yield line
        for more in rest:
            taken.append(more)
            yield more

    try:
        cells = next(csv.reader(lines(), delimiter=separator, skipinitialspace=True))
    except csv.Error:
        raise StrayQuote(number) from None
    if not _well_formed(separator, len(taken) == 1).fullmatch("".join(taken).removesuffix("\n")):
        raise StrayQuote(number)
    return cells


@cache
def _well_formed(separator: str, is_one_line: bool) -> re.Pattern[str]:
    """Within one line no row is at stake, so a cell may go on after a quotation: `"Hello" she said`."""
    mark = re.escape(separator)
    after = rf"(?!\w)[^{mark}\n]*+" if is_one_line else " *+"
    cell = rf' *+(?:"(?>(?:[^"]++|"")*)"{after}|(?!")[^{mark}\n]*+)'
    return re.compile(f"{cell}(?>(?:{mark}{cell})*)")


def hides_a_row(cells: Sequence[str], separator: str, known: Sequence[set[str]]) -> bool:
    """Whether a line break in a cell has the end of one row before it and the start of another after it.

    Two stray quotes make well-formed CSV, so only the values that the other columns are `known` to hold can tell.
    """
    for column, cell in enumerate(cells[: len(known)]):
        lines = [line.split(separator) for line in cell.split("\n")]
        later = len(known) - column - 1
        for before, after in pairwise(lines):
            if len(before) > later and len(after) > column:
                values = [*after[:column], "", *before[len(before) - later :]]
                if any(clean(value) in seen for value, seen in zip(values, known, strict=True)):
                    return True
    return False

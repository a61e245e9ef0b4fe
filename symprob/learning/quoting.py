"""Lines to records. A quote that opens by accident would swallow the rows after it, so quoted records are checked."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise

from symprob.learning.cells import clean
from symprob.learning.table import Record

_LONGEST_CELL = 10_000_000


class StrayQuote(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


def records(lines: Iterable[str], separator: str, first: int = 1) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    numbered = enumerate(lines, first)
    for number, line in numbered:
        if '"' in line:
            yield number, _quoted(number, line, numbered, separator)
        else:
            yield number, line.rstrip("\n").split(separator)


def _quoted(number: int, line: str, rest: Iterator[tuple[int, str]], separator: str) -> list[str]:
    taken = [line]

    def lines() -> Iterator[str]:
        yield line
        for _, more in rest:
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

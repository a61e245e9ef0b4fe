"""CSV and its relatives, from a file or written inline."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import chain, count, islice, pairwise, repeat
from pathlib import Path
from typing import NamedTuple

from symprob.errors import FileError
from symprob.io.data.headers import SAMPLE, HeadedTable, commonest, reach
from symprob.io.data.table import CellCounts, ColumnGroup, Inline, Record, clean, is_blank
from symprob.phrases import counted, shown

_LONGEST_CELL = 10_000_000
_OPEN_CELL = re.compile(r' *+"((?>(?:[^"]++|"")*))')
_QUOTED_CELL = re.compile(rf'{_OPEN_CELL.pattern}" *+')

_ENCODING_HINT = 'name its `encoding`, such as "latin-1", "cp1252", "cp949" or "utf-16", or save it as UTF-8'

_SEPARATORS = "\t,;|"
_DECLARATION = re.compile(r'"?sep=([^\w"\n])"?[,;\t ]*\n?', re.IGNORECASE)
_RULE = re.compile(r":?-+:?")  # a cell of the line under a Markdown table's header
_LARGE = 3_000_000  # bytes; below this, starting DuckDB takes longer than it saves
_MOST_COLUMNS = 200  # DuckDB's answer has a cell for every column in every row
_CHUNK = 1 << 18
_QUOTE_HINT = 'remove the quote, or put the whole cell in quotes and double those inside it: "say ""hi"""'
_SHORT_ROW_HINT = "give the row a cell for each column, empty if need be, or delete it if it is not data"
_LONG_ROW_HINT = "name every column, put quotes round a cell that holds the separator, and delete any title"


class _StrayQuote(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


class _Dialect(NamedTuple):
    """`tabs` is how many a row of TSV has, and 0 for any other separator."""

    separator: str
    tabs: int


def _dialect_of(head: Sequence[str], separator: str) -> _Dialect:
    tabs = commonest(line.count("\t") + 1 for line in head) - 1
    return _Dialect(separator, tabs if separator == "\t" else 0)


def _records(lines: Iterable[str], dialect: _Dialect, first: int = 1) -> Iterator[Record]:
    """The cells of each record, with its first line's number.

    A quote that opens by accident would swallow the rows after it, so a quoted record that is not well formed raises an
    error.
    """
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
    return line.count("\t") == tabs and not (may_go_on and _leaves_a_quote_open(line.split("\t")))


def _leaves_a_quote_open(cells: Iterable[str]) -> bool:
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
        raise _StrayQuote(number) from None
    if not _well_formed(separator, len(taken) == 1).fullmatch("".join(taken).removesuffix("\n")):
        raise _StrayQuote(number)
    return cells


@cache
def _well_formed(separator: str, is_one_line: bool) -> re.Pattern[str]:
    """Within one line no row is at stake, so a cell may go on after a quotation: `"Hello" she said`."""
    mark = re.escape(separator)
    after = rf"(?!\w)[^{mark}\n]*+" if is_one_line else " *+"
    cell = rf' *+(?:"(?>(?:[^"]++|"")*)"{after}|(?!")[^{mark}\n]*+)'
    return re.compile(f"{cell}(?>(?:{mark}{cell})*)")


def _hides_a_row(cells: Sequence[str], separator: str, known: Sequence[set[str]]) -> bool:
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


class WrongEncoding(FileError):
    """A file that may be text in another encoding."""


class TextFile:
    """The lines of a table that is text, in a file or written inline."""

    def __init__(self, source: Path | Inline, encoding: str | None = None) -> None:
        self.source = source
        self.encoding = encoding or "UTF-8"
        self.name = "the table" if isinstance(source, Inline) else str(source)
        self.first_line = source.first_line if isinstance(source, Inline) else 1

    def lines(self) -> Iterator[str]:
        if isinstance(self.source, Inline):
            yield from io.StringIO(self.source.text, newline=None)
            return
        try:
            with self.source.open(encoding=self.encoding) as file:
                yield from chain([file.readline().removeprefix("\ufeff")], file)
        except UnicodeError:
            raise self.not_text(self._first_undecodable(self.source)) from None
        except LookupError:
            raise FileError(f"there is no encoding `{self.encoding}`", hint=_ENCODING_HINT) from None
        except OSError as error:
            raise FileError(f"cannot read {self.name}: {error.strerror}") from None

    def not_text(self, line: int | None = None) -> FileError:
        subject = f"{self.name}, line {line}: this" if line else self.name
        return WrongEncoding(f"{subject} is not {self.encoding} text", hint=_ENCODING_HINT)

    def _first_undecodable(self, path: Path) -> int | None:
        with suppress(UnicodeError), path.open(encoding=self.encoding, errors="replace") as file:
            return next((number for number, line in enumerate(file, 1) if "\ufffd" in line), None)
        return None


class Delimited(HeadedTable):
    """A table whose cells are separated by tabs, commas, semicolons or bars, whichever fits its first lines."""

    unit = "line"

    def __init__(self, file: TextFile, has_header: bool | None = None) -> None:
        super().__init__(file.name)
        self._file = file
        self._known: list[set[str]] = []
        self._first_break = self._first_lone_quote = self._rule_line = 0
        head = list(islice(file.lines(), SAMPLE))
        if any("\0" in line for line in head):
            raise file.not_text()
        declared = _DECLARATION.fullmatch(head[0]) if head else None
        self._skipped = 1 if declared else 0
        self._separator = declared[1] if declared else self._likeliest_separator(head)
        self._dialect = _dialect_of(head[self._skipped :], self._separator)
        self.read_header(has_header)
        self._find_rule()
        whole = [cells for _, cells in self.sample if len(cells) >= self.width]
        self._known = [{clean(cells[index]) for cells in whole} - {""} for index in range(self.width)]

    def _likeliest_separator(self, head: Sequence[str]) -> str:
        fits = {separator: _fit(head, separator) for separator in _SEPARATORS}
        best = [separator for separator, fit in fits.items() if fit == max(fits.values())]
        if not fits[best[0]][0]:
            return ","
        if len(best) > 1 and best[0] != "\t":
            message = f"{self.name}: either `{best[0]}` or `{best[1]}` could be what separates the columns"
            raise FileError(message, hint=f"add a first line that says which, such as `sep={best[1]}`")
        return best[0]

    def _find_rule(self) -> None:
        """In a table with bars, a row of dashes under the first row is Markdown's, and no data."""
        for number, cells in self.sample[1:2] if self.is_numbered else self.sample[:1]:
            if self._separator == "|" and all(map(_RULE.fullmatch, filter(None, map(clean, cells)))):
                self._rule_line = number
                self.note(f"{self.at(number)} is taken as the rule of a Markdown table, and left out")

    def records(self) -> Iterator[Record]:
        lines = islice(self._file.lines(), self._skipped, None)
        try:
            for number, cells in _records(lines, self._dialect, self._file.first_line + self._skipped):
                if self._known and "\n" in "".join(cells):
                    self._check_line_breaks(number, cells)
                if self._dialect.tabs and not self._first_lone_quote and _leaves_a_quote_open(cells):
                    self._first_lone_quote = number
                    self.note(f"{self.at(number)}: a quote that is not closed on its line is read as text")
                if number != self._rule_line:
                    yield number, cells
        except _StrayQuote as stray:
            message = f"{self.at(stray.line)}: a quote opens a cell here, and no quote closes it at the end of a cell"
            raise FileError(message, hint=_QUOTE_HINT) from None

    def _check_line_breaks(self, number: int, cells: Sequence[str]) -> None:
        if number <= self.header_line:
            return
        if _hides_a_row(cells, self._separator, self._known):
            message = f"{self.at(number)}: a quote opens a cell here that runs on over what look like other rows"
            raise FileError(message, hint=f"{_QUOTE_HINT}; if it is one cell, take out its line breaks")
        self._first_break = self._first_break or number
        self.note(f"{self.at(self._first_break)}: a cell in quotes runs over several lines, which are read as one row")

    def fitted(self, number: int, cells: Sequence[str]) -> Sequence[str]:
        """A row may go on under columns that the header has but does not name, unless that shifts its cells."""
        is_short = len(cells) < self.width
        if is_short or (len(cells) > len(self.header) and reach(cells) > self.width) or self._is_shifted(cells):
            found = counted(len(cells) if is_short else reach(cells), "cell")
            wanted = f"the header (line {self.header_line}) names {counted(self.width, 'column')}"
            if self.is_numbered:
                wanted = f"line {self.header_line + 1} has {self.width}"
            message = f"{self.at(number)}: the row that starts {shown(clean(cells[0]))} has {found}, but {wanted}"
            raise FileError(message, hint=_SHORT_ROW_HINT if is_short else _LONG_ROW_HINT)
        return cells[: self.width]

    def _is_shifted(self, cells: Sequence[str]) -> bool:
        """Whether a separator inside a cell has pushed the last column's value out from under its name."""
        if is_blank(cells[self.width :]):
            return False
        own, last = clean(cells[self.width - 1]), clean(cells[reach(cells) - 1])
        return last in self._last_categories and own not in self._last_categories

    @cached_property
    def _last_categories(self) -> set[str]:
        """The values of the last named column, if its cells mostly repeat."""
        values = Counter(clean(cells[self.width - 1]) for _, cells in self.sample if reach(cells) == self.width)
        repeated = sum(count for count in values.values() if count > 1)
        return set(values) if 2 * repeated > values.total() else set()

    def size(self) -> int | None:
        if isinstance(self._file.source, Inline):
            return None
        count = last = 0
        with self._file.source.open("rb") as file:
            while chunk := file.read(_CHUNK):
                if body := chunk.rstrip(b"\r\n"):  # blank lines at the end are no rows
                    last = count + body.count(b"\n") + 1
                    count = last - 1
                count += chunk.count(b"\n", len(body))
        return max(last - self.header_line, 0)

    def tally(self, groups: Sequence[ColumnGroup]) -> list[CellCounts]:
        return self._quick_tally(groups) or super().tally(groups)

    def _quick_tally(self, groups: Sequence[ColumnGroup]) -> list[CellCounts] | None:
        """DuckDB counts a large file. Its counts stand only if each line was one plain row; `rows` judges the rest."""
        path = self._file.source
        if isinstance(path, Inline) or path.stat().st_size < _LARGE or len(self.header) > _MOST_COLUMNS:
            return None
        if (
            self._file.encoding.lower().replace("-", "") != "utf8"
            or len(self.header) > self.width + 1
            or self._rule_line
        ):
            return None
        try:
            from symprob.io.data import database
        except ImportError:  # a browser has no DuckDB
            return None

        placed = [tuple(self.positions[index] for index in group) for group in groups]
        tallies = database.csv_tallies(path, self._separator, self.header_line, self.width, placed)
        if not tallies or tallies[0].total() != self.size():
            return None
        has_header = all(
            tuple(self.header[i] for i in group) in tally for group, tally in zip(placed, tallies, strict=True)
        )
        has_blank = all(any(map(is_blank, tally)) for tally in tallies)
        has_quote = any('"' in cell for tally in tallies for key in tally for cell in key)
        return None if has_header or has_blank or has_quote else tallies


def _fit(head: Sequence[str], separator: str) -> tuple[int, int]:
    """How many of the first lines this separator cuts into the same number of cells, and that number."""
    widths = []
    lines, dialect = iter(head), _dialect_of(head, separator)
    for _ in head:  # a stray quote is reported later, when the separator is known
        with suppress(_StrayQuote):
            for _, cells in _records(lines, dialect):
                widths += [] if is_blank(cells) else [len(cells)]
    width = commonest(widths)
    count = widths.count(width)
    is_table = width > 1 and (widths[0] > 1 or (count > 1 and (widths[-1] > 1 or 2 * count > len(widths))))
    return (count, width) if is_table else (0, 0)

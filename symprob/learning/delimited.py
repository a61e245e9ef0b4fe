"""CSV and its relatives, from a file or written inline."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice

from symprob.errors import FileError
from symprob.learning import quoting
from symprob.learning.cells import clean
from symprob.learning.headers import SAMPLE, HeadedTable, commonest, reach
from symprob.learning.origins import Inline
from symprob.learning.table import CellCounts, ColumnGroup, Record, is_blank
from symprob.learning.text_files import TextFile
from symprob.phrases import counted, shown

_SEPARATORS = "\t,;|"
_DECLARATION = re.compile(r'"?sep=([^\w"\n])"?[,;\t ]*\n?', re.IGNORECASE)
_LARGE = 3_000_000  # bytes; below this, starting DuckDB takes longer than it saves
_MOST_COLUMNS = 200  # DuckDB's answer has a cell for every column in every row
_CHUNK = 1 << 18
_QUOTE_HINT = 'remove the quote, or put the whole cell in quotes and double those inside it: "say ""hi"""'
_SHORT_ROW_HINT = "give the row a cell for each column, empty if need be, or delete it if it is not data"
_LONG_ROW_HINT = "name every column, put quotes round a cell that holds the separator, and delete any title"


class Delimited(HeadedTable):
    unit = "line"

    def __init__(self, file: TextFile, has_header: bool | None = None) -> None:
        super().__init__(file.name)
        self._file = file
        self._known: list[set[str]] = []
        self._first_break = self._first_lone_quote = 0
        head = list(islice(file.lines(), SAMPLE))
        if any("\0" in line for line in head):
            raise file.not_text()
        declared = _DECLARATION.fullmatch(head[0]) if head else None
        self._skipped = 1 if declared else 0
        self._separator = declared[1] if declared else self._likeliest_separator(head)
        self._dialect = quoting.dialect_of(head[self._skipped :], self._separator)
        self.read_header(has_header)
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

    def records(self) -> Iterator[Record]:
        lines = islice(self._file.lines(), self._skipped, None)
        try:
            for number, cells in quoting.records(lines, self._dialect, self._file.first_line + self._skipped):
                if self._known and "\n" in "".join(cells):
                    self._check_line_breaks(number, cells)
                if self._dialect.tabs and not self._first_lone_quote and quoting.leaves_a_quote_open(cells):
                    self._first_lone_quote = number
                    self.note(f"{self.at(number)}: a quote that is not closed on its line is read as text")
                yield number, cells
        except quoting.StrayQuote as stray:
            message = f"{self.at(stray.line)}: a quote opens a cell here, and no quote closes it at the end of a cell"
            raise FileError(message, hint=_QUOTE_HINT) from None

    def _check_line_breaks(self, number: int, cells: Sequence[str]) -> None:
        if number <= self.header_line:
            return
        if quoting.hides_a_row(cells, self._separator, self._known):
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
        if self._file.encoding.lower().replace("-", "") != "utf8" or len(self.header) > self.width + 1:
            return None
        from symprob.learning import database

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
    lines, dialect = iter(head), quoting.dialect_of(head, separator)
    for _ in head:  # a stray quote is reported later, when the separator is known
        with suppress(quoting.StrayQuote):
            for _, cells in quoting.records(lines, dialect):
                widths += [] if is_blank(cells) else [len(cells)]
    width = commonest(widths)
    count = widths.count(width)
    is_table = width > 1 and (widths[0] > 1 or (count > 1 and (widths[-1] > 1 or 2 * count > len(widths))))
    return (count, width) if is_table else (0, 0)

"""CSV and its relatives, from a file or written inline."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from symprob.errors import FileError
from symprob.learning import quoting
from symprob.learning.cells import clean
from symprob.learning.headers import SAMPLE, HeadedTable, commonest
from symprob.learning.origins import Inline
from symprob.learning.table import Group, Record, Tally, is_blank

_SEPARATORS = "\t,;|"
_DECLARATION = re.compile(r'"?sep=([^\w"\n])"?[,;\t ]*\n?', re.IGNORECASE)
_LARGE = 3_000_000  # bytes; below this, starting DuckDB takes longer than it saves
_MOST_COLUMNS = 200  # DuckDB's answer has a cell for every column in every row
_CHUNK = 1 << 18
_ENCODING_HINT = 'name its `encoding`, such as "cp949", "cp1252" or "utf-16", or save it as UTF-8'
_QUOTE_HINT = 'remove the quote, or put the whole cell in quotes and double those inside it: "say ""hi"""'


class Delimited(HeadedTable):
    unit = "line"
    ragged_hint = "name every column, put quotes round a cell that holds the separator, and delete any title"

    def __init__(self, source: Path | Inline, encoding: str | None = None) -> None:
        super().__init__("the table" if isinstance(source, Inline) else str(source))
        self._source = source
        self._encoding = encoding
        self._first = source.first_line if isinstance(source, Inline) else 1
        self._known: list[set[str]] = []
        self._first_break = 0
        head = list(islice(self._lines(), SAMPLE))
        if any("\0" in line for line in head):
            raise FileError(f"{self.name} is not {encoding or 'UTF-8'} text", hint=_ENCODING_HINT)
        declared = _DECLARATION.fullmatch(head[0]) if head else None
        self._skipped = 1 if declared else 0
        self._separator = declared[1] if declared else self._likeliest_separator(head)
        self.read_header()
        whole = [cells for _, cells in self.sample if len(cells) >= self.width]
        self._known = [{clean(cells[index]) for cells in whole} - {""} for index in range(self.width)]

    def _lines(self) -> Iterator[str]:
        if isinstance(self._source, Inline):
            yield from io.StringIO(self._source.text, newline=None)
            return
        try:
            with self._source.open(encoding=self._encoding or "utf-8") as file:
                yield from chain([file.readline().removeprefix("\ufeff")], file)
        except UnicodeError:
            message = f"{self._undecodable(self._source)}: this is not {self._encoding or 'UTF-8'} text"
            raise FileError(message, hint=_ENCODING_HINT) from None
        except LookupError:
            raise FileError(f"there is no encoding `{self._encoding}`", hint=_ENCODING_HINT) from None
        except OSError as error:
            raise FileError(f"cannot read {self.name}: {error.strerror}") from None

    def _undecodable(self, path: Path) -> str:
        with suppress(UnicodeError), path.open(encoding=self._encoding or "utf-8", errors="replace") as file:
            return next((self.at(number) for number, line in enumerate(file, 1) if "\ufffd" in line), self.name)
        return self.name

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
        lines = islice(self._lines(), self._skipped, None)
        try:
            for number, cells in quoting.records(lines, self._separator, self._first + self._skipped):
                if self._known and "\n" in "".join(cells):
                    self._check_line_breaks(number, cells)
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

    def size(self) -> int | None:
        if isinstance(self._source, Inline):
            return None
        count = last = 0
        with self._source.open("rb") as file:
            while chunk := file.read(_CHUNK):
                if body := chunk.rstrip(b"\r\n"):  # blank lines at the end are no rows
                    last = count + body.count(b"\n") + 1
                    count = last - 1
                count += chunk.count(b"\n", len(body))
        return max(last - self.header_line, 0)

    def tally(self, groups: Sequence[Group]) -> list[Tally]:
        return self._quick_tally(groups) or super().tally(groups)

    def _quick_tally(self, groups: Sequence[Group]) -> list[Tally] | None:
        """DuckDB counts a large file. Its counts stand only if each line was one plain row; `rows` judges the rest."""
        path = self._source
        if isinstance(path, Inline) or path.stat().st_size < _LARGE or len(self.header) > _MOST_COLUMNS:
            return None
        if (self._encoding or "utf8").lower().replace("-", "") != "utf8" or len(self.header) > self.width + 1:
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
    lines = iter(head)
    for _ in head:  # a stray quote is reported later, when the separator is known
        with suppress(quoting.StrayQuote):
            for _, cells in quoting.records(lines, separator):
                widths += [] if is_blank(cells) else [len(cells)]
    width = commonest(widths)
    count = widths.count(width)
    is_table = width > 1 and (widths[0] > 1 or (count > 1 and (widths[-1] > 1 or 2 * count > len(widths))))
    return (count, width) if is_table else (0, 0)

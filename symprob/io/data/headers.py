"""Tables that people lay out themselves, where the header has to be found among the first rows."""

import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from itertools import islice, zip_longest

from symprob.errors import FileError
from symprob.io.data.table import DataTable, Record, clean, is_blank, is_free_text, looks_numeric
from symprob.phrases import counted

_DIGITS = re.compile(r"\d+")
_ROWS_PER_VALUE = 5  # in a column that repeats its values so often, a new one is a surprise

SAMPLE = 200

_NO_HEADER_HINT = "if there is no header, set `header` to `false`: the columns are then Column1, Column2, …"


class FirstRow(Enum):
    """Whether a table's first row names its columns, or is data like the rows below it."""

    NAMES = auto()
    MAYBE_DATA = auto()
    DATA = auto()


class _Sign(Enum):
    """What one column says about its first cell."""

    RECURS = auto()  # the cell is a value further down
    ALIKE = auto()  # it is a number above numbers, or D1 above D2
    UNLIKE = auto()  # it is a new value above a few that repeat, or one word above sentences
    WORD_ABOVE_NUMBERS = auto()
    NONE = auto()


def _judge(first: Sequence[str], below: Sequence[Sequence[str]]) -> FirstRow:
    """Each column votes. This is a guess, so it only ever leads to a note, a hint or a suggestion."""
    columns = zip_longest(*below, fillvalue="")
    pairs = zip(first, columns, strict=False)
    signs = Counter(_sign(clean(cell), list(filter(None, map(clean, column)))) for cell, column in pairs)
    if signs[_Sign.RECURS] > signs[_Sign.UNLIKE] and not signs[_Sign.WORD_ABOVE_NUMBERS]:
        return FirstRow.DATA
    if signs[_Sign.RECURS] or (signs[_Sign.ALIKE] and not signs[_Sign.WORD_ABOVE_NUMBERS]):
        return FirstRow.MAYBE_DATA
    return FirstRow.NAMES


def _sign(cell: str, values: Sequence[str]) -> _Sign:
    if not cell or not values:
        return _Sign.NONE
    if cell in values:
        return _Sign.RECURS
    if looks_numeric(cell) or _DIGITS.sub("0", cell) in {_DIGITS.sub("0", value) for value in values}:
        return _Sign.ALIKE
    if any(map(str.isalpha, cell)) and all(map(looks_numeric, values)):
        return _Sign.WORD_ABOVE_NUMBERS
    if len(values) >= _ROWS_PER_VALUE * len(set(values)) or (len(cell.split()) == 1 and is_free_text(values)):
        return _Sign.UNLIKE
    return _Sign.NONE


class NoHeader(FileError):
    """The first row cannot be a header, and looks like data."""


def reach(cells: Sequence[str]) -> int:
    """How many cells there are, up to the last that holds something."""
    return next((index for index in range(len(cells), 0, -1) if clean(cells[index - 1])), 0)


def commonest(widths: Iterable[int]) -> int:
    """The first of the commonest widths above 1, or 1."""
    counts = Counter(width for width in widths if width > 1)
    return max(counts, key=counts.__getitem__, default=1)


def first_records(records: Iterable[Record]) -> list[Record]:
    """The first `SAMPLE` rows that are not blank."""
    return list(islice((record for record in records if not is_blank(record[1])), SAMPLE))


def header_among(sample: Sequence[Record]) -> int:
    """The header's place in the sample: the first row that is no title.

    If that row is plainly data, the header is a narrower row above it, which names only some columns.
    """
    start = _after_titles(sample)
    if start and _judge(sample[start][1], [cells for _, cells in sample[start + 1 :]]) is FirstRow.DATA:
        while start and sample[start - 1][0] + 1 == sample[start][0] and _filled(sample[start - 1][1]) > 1:
            start -= 1
    return start


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(clean(cell)) for cell in cells)


def _after_titles(sample: Sequence[Record]) -> int:
    """A title is much narrower than the table. A row that is nearly as wide may be a header that lacks a name."""
    width = commonest(reach(cells) for _, cells in sample)
    for index, (_, cells) in enumerate(sample[:-1]):
        filled = reach(cells)
        is_title = filled < width and (2 * filled <= width or sample[index + 1][0] > sample[index][0] + 1)
        is_indented_title = width > 2 and _filled(cells) == 1
        if not is_title and not is_indented_title:
            return index
    return len(sample) - 1


class HeadedTable(DataTable):
    """`header` has the cells of the header's row, of which the first `width` reach to the last name."""

    first_row = FirstRow.NAMES

    @abstractmethod
    def records(self) -> Iterator[Record]:
        """Every row, with titles, the header and blank rows."""

    def read_header(self, has_header: bool | None, start: int | None = None) -> None:
        """`start` is the header's place among the rows that are not blank, where that is known."""
        sample = first_records(self.records())
        if not sample:
            raise FileError(f"{self.name} is empty", hint="it needs a header that names the columns, and then rows")
        self.is_numbered = has_header is False
        if self.is_numbered:
            line, cells = sample[0]
            if _after_titles(sample):
                self.note(f"{self.at(line)} is read as data, though it looks like a title; if it is, delete it")
            sample.insert(0, (line - 1, [f"Column{index + 1}" for index in range(self.width_of(cells))]))
            start = 0
        elif start is None:
            start = header_among(sample)
        self.header_line, self.header = sample[start]
        self.width = reach(self.header)
        self.positions = [index for index in range(self.width) if clean(self.header[index])]
        self.sample = sample[start + 1 :]
        if start:
            self._check_title()
        elif has_header is None:
            self.first_row = _judge(self.header, [cells for _, cells in self.sample])
        self._take_names()

    def width_of(self, first: Sequence[str]) -> int:
        """How many columns a table has that starts with this row of data."""
        return len(first)

    def _check_title(self) -> None:
        place = self.at(self.header_line)
        like_data = [self._recurs(index) or looks_numeric(clean(self.header[index])) for index in self.positions]
        if 2 * sum(like_data) >= len(like_data):
            message = f"{place}: this looks like data, but no {self.unit} above it names all {self.width} columns"
            raise FileError(message, hint=f"start the table with a header that names every column; {_NO_HEADER_HINT}")
        self.note(f"{place} is taken as the header, and what is above it as a title")

    def _recurs(self, index: int) -> bool:
        name = clean(self.header[index])
        return any(index < len(cells) and clean(cells[index]) == name for _, cells in self.sample)

    def _take_names(self) -> None:
        place = self.at(self.header_line)
        try:
            self.name_columns((self.header[index] for index in self.positions), place)
        except FileError as error:
            if self.first_row is FirstRow.NAMES:
                raise
            raise NoHeader(f"{error.message}, and this {self.unit} looks like data", hint=_NO_HEADER_HINT) from None
        if self.first_row is not FirstRow.NAMES:
            self.note(f"{place} is taken as the header, though it looks like data; if it is, use `header = false`")
        for index in sorted(set(range(self.width)).difference(self.positions)):
            self.note(f"column {index + 1} of {self.name} has no name, so it is left out")

    def hint_for_column(self, name: str) -> str:
        hint = super().hint_for_column(name)
        is_by_number = re.fullmatch(r"column\d+", name, re.IGNORECASE) and not self.is_numbered
        return f"{hint}; {_NO_HEADER_HINT}" if is_by_number or self.first_row is not FirstRow.NAMES else hint

    def rows(self) -> Iterator[Record]:
        width, has_gaps = self.width, len(self.positions) < self.width
        overflowing: list[int] = []
        for number, cells in self.records():
            if number <= self.header_line or is_blank(cells):
                continue
            if cells == self.header:
                self._repeated_header(number)
            if len(cells) != width:
                fitted = self.fitted(number, cells)
                if not is_blank(cells[width:]):
                    overflowing.append(number)
                if is_blank(cells := fitted):
                    continue
            yield number, [cells[index] for index in self.positions] if has_gaps else cells
        if overflowing:
            rows = f"{counted(len(overflowing), 'row')}, from {self.at(overflowing[0])}"
            self.note(f"cells after the last named column are left out of {rows}")

    def _repeated_header(self, number: int) -> None:
        if self.width > 1 and not self.is_numbered:
            hint = f"delete the {self.unit}, or rename a column if it is data; {_NO_HEADER_HINT}"
            raise FileError(f"{self.at(number)}: this repeats the header", hint=hint)

    @abstractmethod
    def fitted(self, number: int, cells: Sequence[str]) -> Sequence[str]:
        """A row of another width than the header's, cut or filled to that width."""

"""Tables that people lay out themselves, where the header has to be found among the first rows."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from symprob.errors import FileError
from symprob.learning.cells import clean, looks_numeric
from symprob.learning.table import Record, Table, is_blank
from symprob.phrases import counted, shown

SAMPLE = 200


def reach(cells: Sequence[str]) -> int:
    """How many cells there are, up to the last that holds something."""
    return next((index for index in range(len(cells), 0, -1) if clean(cells[index - 1])), 0)


def commonest(widths: Iterable[int]) -> int:
    """The first of the commonest widths above 1, or 1."""
    counts = Counter(width for width in widths if width > 1)
    return max(counts, key=counts.__getitem__, default=1)


class HeadedTable(Table):
    ragged_hint = "give that column a name, or clear the cell"

    @abstractmethod
    def records(self) -> Iterator[Record]:
        """Every row, with titles, the header and blank rows."""

    def read_header(self) -> None:
        sample = list(islice((record for record in self.records() if not is_blank(record[1])), SAMPLE))
        if not sample:
            raise FileError(f"{self.name} is empty", hint="it needs a header that names the columns, and then rows")
        start = self._header_among(sample)
        self.header_line, self.header = sample[start]
        self.width = reach(self.header)
        self.positions = [index for index in range(self.width) if clean(self.header[index])]
        self.name_columns((self.header[index] for index in self.positions), self.at(self.header_line))
        self.sample = sample[start + 1 :]
        self._check_header(start > 0)

    def _header_among(self, sample: Sequence[Record]) -> int:
        """A title is much narrower than the table. A row that is nearly as wide may be a header that lacks a name."""
        width = commonest(reach(cells) for _, cells in sample)
        for index, (_, cells) in enumerate(sample[:-1]):
            filled = reach(cells)
            is_title = filled < width and (2 * filled <= width or sample[index + 1][0] > sample[index][0] + 1)
            is_indented_title = width > 2 and sum(bool(clean(cell)) for cell in cells) == 1
            if not is_title and not is_indented_title:
                return index
        return len(sample) - 1

    def _check_header(self, has_title: bool) -> None:
        place = self.at(self.header_line)
        recurring = [self._recurs(index) or looks_numeric(clean(self.header[index])) for index in self.positions]
        if has_title and 2 * sum(recurring) >= len(recurring):
            message = f"{place}: this looks like data, but no {self.unit} above it names all {self.width} columns"
            raise FileError(message, hint="start the table with a header that names every column")
        if has_title:
            self.note(f"{place} is taken as the header, and what is above it as a title")
        elif all(recurring):
            self.note(f"{place} is taken as the header, though it looks like data; if it is, add a header above it")
        for index in sorted(set(range(self.width)).difference(self.positions)):
            self.note(f"column {index + 1} of {self.name} has no name, so it is left out")

    def _recurs(self, index: int) -> bool:
        name = clean(self.header[index])
        return any(index < len(cells) and clean(cells[index]) == name for _, cells in self.sample)

    def rows(self) -> Iterator[Record]:
        width, has_gaps = self.width, len(self.positions) < self.width
        for number, cells in self.records():
            if number <= self.header_line or is_blank(cells):
                continue
            if cells == self.header:
                self._repeated_header(number)
            if len(cells) != width:
                cells = self.fitted(number, cells)
            yield number, [cells[index] for index in self.positions] if has_gaps else cells

    def _repeated_header(self, number: int) -> None:
        if self.width > 1:
            message = f"{self.at(number)}: this repeats the header"
            raise FileError(message, hint=f"delete the {self.unit}, or rename a column if it is data")

    def fitted(self, number: int, cells: Sequence[str]) -> Sequence[str]:
        """A row of another width than the header's."""
        if len(cells) < self.width or reach(cells) > self.width:
            found = counted(len(cells) if len(cells) < self.width else reach(cells), "cell")
            header = f"the header ({self.unit} {self.header_line}) names {counted(self.width, 'column')}"
            message = f"{self.at(number)}: the row that starts {shown(clean(cells[0]))} has {found}, but {header}"
            short_hint = "give the row a cell for each column, empty if need be, or delete it if it is not data"
            raise FileError(message, hint=short_hint if len(cells) < self.width else self.ragged_hint)
        return cells[: self.width]

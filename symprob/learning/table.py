"""A table of text that can be read more than once, and is never held whole."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeAlias

from symprob import budget
from symprob.errors import FileError, NamingError, closest
from symprob.learning.cells import clean, folded
from symprob.phrases import listed, shown

Record: TypeAlias = tuple[int, Sequence[str]]  # a row's place, and its cells as they are written
ColumnGroup: TypeAlias = tuple[int, ...]
CellCounts: TypeAlias = Counter[tuple[str, ...]]

_BATCH = 500  # small enough to stay in the processor's cache


def is_blank(cells: Sequence[str]) -> bool:
    return not (cells and cells[0].strip().isalnum()) and not any(map(clean, cells))


class DataTable(ABC):
    unit = "row"

    def __init__(self, name: str) -> None:
        self.name = name
        self.columns: tuple[str, ...] = ()
        self.is_numbered = False  # the columns have no names of their own, and go by their places
        self.declared: dict[int, tuple[str, ...]] = {}  # the values that the file itself lists for a column
        self.notes: dict[str, None] = {}
        self._indices: dict[str, int] = {}
        self._alike: dict[str, list[str]] = {}  # by the name with its case folded

    @abstractmethod
    def rows(self) -> Iterator[Record]:
        """Every row that is not blank, with a cell for each column."""

    def size(self) -> int | None:
        """About how many rows there are, where that is cheap to tell."""
        return None

    def tally(self, groups: Sequence[ColumnGroup]) -> list[CellCounts]:
        """For each group of columns, how often each combination of cells occurs."""
        tallies: list[CellCounts] = [Counter() for _ in groups]
        rows = self.rows()
        while batch := [cells for _, cells in islice(rows, _BATCH)]:
            budget.check_timeout()
            columns = list(zip(*batch, strict=True))
            for group, tally in zip(groups, tallies, strict=True):
                tally.update(zip(*(columns[index] for index in group), strict=True))
        return tallies

    def name_columns(self, names: Iterable[str], place: str) -> None:
        self.columns = tuple(" ".join(clean(name).splitlines()) for name in names)
        if twice := [name for name, count in Counter(self.columns).items() if count > 1]:
            hint = "the first row must give each column a name of its own"
            raise FileError(f"{place}: two columns are named {shown(twice[0])}", hint=hint)
        for index, name in enumerate(self.columns):
            self._indices[name] = index
            self._alike.setdefault(folded(name), []).append(name)

    def note(self, text: str) -> None:
        self.notes[text] = None

    def at(self, number: int) -> str:
        return f"{self.name}, {self.unit} {number}"

    def place_of(self, column: int, value: str) -> str:
        """Where a value first stands. Counting keeps no places, so this reads again."""
        return next((self.at(number) for number, cells in self.rows() if clean(cells[column]) == value), self.name)

    def find(self, name: str) -> int | None:
        """The column with this name, exactly or else apart from letter case."""
        name = clean(name)
        if name in self._indices:
            return self._indices[name]
        alike = self._alike.get(folded(name), [])
        if len(alike) > 1:
            message = f"{shown(name)} could be any of the columns {listed(alike)} of {self.name}"
            raise NamingError(message, hint="spell it as the header does")
        return self._indices[alike[0]] if alike else None

    def index(self, name: str) -> int:
        found = self.find(name)
        if found is None:
            raise NamingError(f"{self.name} has no column {shown(name)}", hint=self.hint_for_column(name))
        return found

    def hint_for_column(self, name: str) -> str:
        """The way forward when no column has this name."""
        slips = [] if self.is_numbered else closest(name, self.columns)
        return f"did you mean {shown(slips[0])}?" if slips else f"its columns are {listed(self.columns)}"

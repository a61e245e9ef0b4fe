"""A table of text that can be read more than once, and is never held whole."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from symprob import budget
from symprob.errors import FileError, NamingError, closest
from symprob.phrases import listed, shown
from symprob.source import composed

_UNSEEN = "\ufeff\u200b"
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,3})?|[-+]?[0-9]+/[1-9][0-9]*")
_AMOUNT = re.compile(r"[-+−(]?[$€£₩¥]? ?[0-9.,][0-9.,' \xa0\u202f]*([eE][-+]?[0-9]+)? ?[%$€£)]?")
_LONGEST_NUMBER = 200

# What a spreadsheet shows, and exports, in place of a value that it could not work out.
NO_VALUE = "#N/A"
SPREADSHEET_ERRORS = frozenset(
    [NO_VALUE, "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!"]
)

Record: TypeAlias = tuple[int, Sequence[str]]  # a row's place, and its cells as they are written
ColumnGroup: TypeAlias = tuple[int, ...]
CellCounts: TypeAlias = Counter[tuple[str, ...]]

_BATCH = 500  # small enough to stay in the processor's cache


def clean(cell: str) -> str:
    """The cell's value, without the spaces round it. A spreadsheet's error, such as `#N/A`, is an empty cell."""
    text = composed(cell.strip().strip(_UNSEEN).strip())
    return "" if text in SPREADSHEET_ERRORS else text


def caseless(text: str) -> str:
    """The text without letter case, for comparing."""
    return composed(text.casefold())


def look(text: str) -> str:
    """What a reader sees, who takes no notice of full-width letters, kinds of space or a full stop at the end."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).removesuffix(".")


def number_in_cell(text: str) -> Fraction | None:
    """The number that a cell such as `12`, `-1.5e3` or `2/3` spells, or None."""
    return Fraction(*number) if (number := ratio_in(text)) else None


def is_number(text: str) -> bool:
    return len(text) <= _LONGEST_NUMBER and _NUMBER.fullmatch(text.replace("−", "-")) is not None


def ratio_in(text: str) -> tuple[int, int] | None:
    """As `number_in_cell`, but quicker: a numerator and a positive denominator, which may share a factor."""
    if not is_number(text):
        return None
    top, _, below = text.replace("−", "-").partition("/")
    if below:
        return int(top), int(below)
    mantissa, _, exponent = top.lower().partition("e")
    whole, _, part = mantissa.partition(".")
    shift = int(exponent) - len(part) if exponent else -len(part)
    return (int(whole + part) * 10**shift, 1) if shift > 0 else (int(whole + part), 10**-shift)


def looks_numeric(text: str) -> bool:
    """Also 1,5 and $1,200, which are surely numbers though it is not sure which."""
    return _AMOUNT.fullmatch(text) is not None and any(map(str.isdigit, text))


def is_free_text(cells: Sequence[str], fewest_words: int = 4) -> bool:
    """Whether most cells differ and they average so many words. A date spelt out has too many numbers to pass."""
    pieces = [piece for cell in cells for piece in cell.split()]
    words = sum(not any(map(str.isdigit, piece)) for piece in pieces)
    return words >= fewest_words * len(cells) and 3 * words > 2 * len(pieces) and 2 * len(set(cells)) > len(cells)


def sorted_cells(values: Iterable[str]) -> tuple[str, ...]:
    """Numbers ascending, and then other text."""
    numbers = {value: number_in_cell(value) for value in values}
    return tuple(sorted(numbers, key=lambda value: (numbers[value] is None, numbers[value] or 0, value)))


class Matcher:
    """Finds a cell among known values: exactly, or else apart from letter case, or else as the same number."""

    def __init__(self, states: Iterable[str], keep_case: bool = False) -> None:
        self._states = dict.fromkeys(states)
        self._alike: dict[str | Fraction | None, list[str]] = {}
        for state in self._states:
            if not keep_case:
                self._alike.setdefault(caseless(state), []).append(state)
            if (number := number_in_cell(state)) is not None:
                self._alike.setdefault(number, []).append(state)

    def matches(self, cell: str) -> list[str]:
        if cell in self._states:
            return [cell]
        return self._alike.get(caseless(cell)) or self._alike.get(number_in_cell(cell), [])


def is_blank(cells: Sequence[str]) -> bool:
    return not (cells and cells[0].isalnum()) and not any(map(clean, cells))  # most rows need only the first test


class DataTable(ABC):
    """Named columns of text. Readers add `notes` about what they had to assume."""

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
            self._alike.setdefault(caseless(name), []).append(name)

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
        alike = self._alike.get(caseless(name), [])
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


@dataclass(frozen=True)
class Inline:
    """A table written in a `.prob` file. `first_line` is the line on which its text starts."""

    text: str
    first_line: int = 1


@dataclass(frozen=True, eq=False)
class Frame:
    """A pandas or Polars frame."""

    frame: object
    name: str = "the frame"


TableSource: TypeAlias = Path | Inline | Frame

"""From cells as they are written to counts of variables' values."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from symprob import budget, limits
from symprob.errors import FileError, ModelError, NamingError
from symprob.io.data.counts import Counted, Options, States, beta_for
from symprob.io.data.table import (
    SPREADSHEET_ERRORS,
    CellCounts,
    DataTable,
    Matcher,
    caseless,
    clean,
    look,
    looks_numeric,
    number_in_cell,
    sorted_cells,
)
from symprob.phrases import listed, shown

Declared: TypeAlias = Mapping[str, States | None]

MOST_NUMBERS = 20
_FEWEST_IDENTIFIERS = 10  # fewer values may all differ by chance


class Counting:
    """The columns in use, under their variables' names. A cell that is not recorded becomes the empty string."""

    def __init__(self, table: DataTable, options: Options, declared: Declared) -> None:
        self.table = table
        self.options = options
        self.states: dict[str, States] = {}
        self.indices: dict[str, int] = {}
        self.missing = options.unrecorded
        self._declared = declared
        self._alike: dict[str, list[str]] = {}  # the declared names, by their folded case
        for name in declared:
            self._alike.setdefault(caseless(name), []).append(name)
        self._names: dict[int, str] = {}
        self._values: dict[str, dict[str, str]] = {}

    def column(self, name: str) -> str:
        """Puts a column to use. Its variable is spelled as declared, or else as it is here."""
        index = self.table.index(name)
        if name not in self._declared:
            alike = [other for other in self._alike.get(caseless(name), ()) if self.table.find(other) == index]
            name = alike[0] if len(alike) == 1 else name
        if index in self._names:
            message = f"the column {shown(self._names[index])} of {self.table.name} is used twice"
            raise ModelError(message, hint="name each column once: as the class, the text, a feature or `gaussian`")
        self.indices[name], self._names[index] = index, name
        return name

    def other_columns(self) -> list[str]:
        return [self.column(name) for index, name in enumerate(self.table.columns) if index not in self._names]

    def raw(self, groups: Sequence[Sequence[str]]) -> list[CellCounts]:
        tallies = self.table.tally([tuple(self.indices[name] for name in group) for group in groups])
        if not tallies[0]:
            raise FileError(f"{self.table.name} has a header but no rows", hint="add a row for each observation")
        return tallies

    def is_missing(self, cell: str) -> bool:
        return clean(cell) in self.missing

    def settle(
        self, groups: Sequence[Sequence[str]], tallies: Sequence[CellCounts], blank_is_value: bool = False
    ) -> None:
        """Decides each variable's states from the cells that were met."""
        met: dict[str, set[str]] = {}
        for group, tally in zip(groups, tallies, strict=True):
            for place, name in enumerate(group):
                met.setdefault(name, set()).update(key[place] for key in tally)
        for name, cells in met.items():
            budget.check_timeout()
            limits.require("max_values", len(cells), f"the column {shown(name)} of {self.table.name}")
            cleaned = {cell: "" if self.is_missing(cell) else clean(cell) for cell in cells}
            spellings = sorted_cells(value for value in cleaned.values() if value or blank_is_value)
            declared = self._declared.get(name)
            if declared is None and spellings:
                in_file = self.table.declared.get(self.indices[name], ())
                spellings = sorted_cells([*spellings, *(value for value in in_file if not self.is_missing(value))])
            if errors := sorted(SPREADSHEET_ERRORS.intersection(map(str.strip, cells))):
                self.table.note(f"{listed(errors)} in {shown(name)} is read as a cell that is not recorded")
            meant = self._found(name, spellings) if declared is None else self._matched(name, spellings, declared)
            self.states[name] = sorted_cells(meant.values()) if declared is None else declared
            self._values[name] = {cell: meant.get(value, "") for cell, value in cleaned.items()}

    def value(self, name: str, cell: str) -> str:
        return self._values[name].get(cell, "")

    def valued(self, group: Sequence[str], tally: CellCounts) -> CellCounts:
        values = [self._values[name] for name in group]
        counts: CellCounts = Counter()
        for key, count in tally.items():
            counts[tuple([value.get(cell, "") for value, cell in zip(values, key, strict=True)])] += count
        return counts

    def _place(self, name: str, value: str) -> str:
        return self.table.place_of(self.indices[name], value)

    def _found(self, name: str, spellings: States) -> dict[str, str]:
        meant = {spelling: spelling for spelling in spellings}
        for alike in _clashes((caseless(spelling), spelling) for spelling in spellings):
            if self.options.case is None:
                message = f"{shown(name)} has the values {listed(alike)}, which differ in letter case only"
                hint = "set `case` to `keep` if they are different values, or to `fold` if they are one"
                raise FileError(f"{self._place(name, alike[-1])}: {message}", hint=hint)
            if self.options.case == "fold":
                meant.update(dict.fromkeys(alike, alike[-1].lower()))
        self._note_near_twins(name, dict.fromkeys(meant.values()))
        return meant

    def _note_near_twins(self, name: str, values: Collection[str]) -> None:
        numbers = [(number, value) for value in values if (number := number_in_cell(value)) is not None]
        looks = [(look(value), value) for value in values if value]
        for pairs, likeness in ((numbers, "are one number"), (looks, "look alike")):
            for alike in _clashes(pairs)[:1]:
                fact = f"{shown(name)} has {listed(alike)}, which {likeness}"
                self.table.note(f"{fact} but are counted as different values")

    def _matched(self, name: str, spellings: States, declared: States) -> dict[str, str]:
        matcher, meant = Matcher(declared, self.options.case == "keep"), {}
        for spelling in spellings:
            matches = matcher.matches(spelling)
            if len(matches) != 1:
                cell = shown(spelling) if spelling else "an empty cell"
                fault = f"could be any of {listed(matches)}" if matches else f"is not among {listed(declared)}"
                hint = "correct the cell, or declare the value" + (", or name it as `missing`" if spelling else ' `""`')
                message = f"{self._place(name, spelling)}: {cell} {fault}, which are declared for {shown(name)}"
                raise NamingError(message, hint=hint)
            meant[spelling] = matches[0]
        return meant


def _clashes(pairs: Iterable[tuple[object, str]]) -> list[list[str]]:
    groups: dict[object, list[str]] = {}
    for key, spelling in pairs:
        groups.setdefault(key, []).append(spelling)
    return [group for group in groups.values() if len(group) > 1]


def counted_table(counting: Counting, family: Sequence[str], tally: CellCounts) -> Counted:
    """The last of the family is the child. A row counts if all of the family's cells are recorded."""
    *parents, name = family
    if not counting.states[name]:
        message = f"the column {shown(name)} of {counting.table.name} has no recorded values"
        raise ModelError(message, hint="fill it in, or leave it out")
    counts: dict[States, dict[str, int]] = {}
    for key, count in sorted(counting.valued(family, tally).items()):
        if all(key):
            counts.setdefault(key[:-1], {})[key[-1]] = count
    return Counted(name, counting.states[name], tuple(parents), counts, Fraction(0), Fraction(0))


def recorded(table: Counted) -> int:
    """How many rows the table counts."""
    return sum(map(table.total, table.counts))


def smoothed(table: Counted, alpha: Fraction, options: Options) -> Counted:
    """The table with this alpha, and the beta that goes with it."""
    return replace(table, alpha=alpha, beta=beta_for(alpha, len(table.states), options))


class Profile(NamedTuple):
    """A column's recorded cells, how many different values they hold, and how many of those are numbers.

    A column makes a bad feature if few of its values will ever be seen again.
    """

    cells: int
    values: int
    numbers: int

    @property
    def is_identifier(self) -> bool:
        """Whether it tells the rows apart, as an ID, a name or a timestamp does."""
        return self.values == self.cells >= _FEWEST_IDENTIFIERS

    @property
    def is_nearly_identifier(self) -> bool:
        """Timestamps and messages do repeat now and then."""
        return self.values >= _FEWEST_IDENTIFIERS and 4 * self.values > 3 * self.cells

    @property
    def is_measurement(self) -> bool:
        return self.numbers == self.values > MOST_NUMBERS


def profile(cells: Iterable[tuple[str, int]], is_missing: Callable[[str], bool]) -> Profile:
    """From cells as they are written, each with how often it occurs."""
    counts: Counter[str] = Counter()
    for cell, count in cells:
        if not is_missing(cell):
            counts[clean(cell)] += count
    return Profile(counts.total(), len(counts), sum(map(looks_numeric, counts)))

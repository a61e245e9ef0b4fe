"""What a variable in code can hold, besides a number."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, TypeAlias

from symprob.apps.grade.code.code_tree import CodeNode
from symprob.apps.grade.code.figures import CodeNumber, NotWorkedOut, Storage, exact_integer

MOST_ITEMS = 5_000
_MOST_CHARACTERS = 20_000


@dataclass(frozen=True)
class UnknownValue:
    """Whatever is not worked out."""

    is_random: bool = False
    is_numberless: bool = False  # a plot, or what a setting gives back
    is_data: bool = False  # a file's content
    identities: frozenset[object] = frozenset()  # of the lists that it may be, or hold
    ties: tuple[CodeNumber, ...] = ()  # the two numbers that it may be, after a rounding at a tie


@dataclass(frozen=True)
class PrintedValue:
    """The place of a value in printed text."""

    value: CodeNumber | UnknownValue
    digits: int = 12  # the significant digits that are printed at least
    label: str = ""  # of an entry
    is_one_of_many: bool = False
    name: str = ""


@dataclass(frozen=True)
class CodeText:
    """A string, which remembers the values that were written into it."""

    pieces: tuple[str | PrintedValue, ...]
    is_level: bool = False  # R may hold it in a factor, where it is a number to some functions

    def __post_init__(self) -> None:
        if sum(len(piece) + 1 if isinstance(piece, str) else 20 for piece in self.pieces) > _MOST_CHARACTERS:
            raise NotWorkedOut


Flavour: TypeAlias = Literal["vector", "array", "list", "tuple", "range", "iterator", "dict", "set"]


@dataclass(frozen=True, eq=False)
class CodeItems:
    """R's vector or list, or Python's array, list, tuple, dict or set.

    Nothing is changed in place. Where Python does so, its `identity` is retired, and all that share it are unknown.
    """

    flavour: Flavour
    items: tuple["CodeValue", ...]
    keys: tuple["CodeValue", ...] = ()  # of a dict, or R's names
    identity: object = field(default_factory=object)

    def __post_init__(self) -> None:
        if self.size > 4 * MOST_ITEMS:
            raise NotWorkedOut

    @cached_property
    def size(self) -> int:
        return sum(1 + item.size if isinstance(item, CodeItems) else 1 for item in self.items)

    @cached_property
    def identities(self) -> frozenset[object]:
        own = [] if self.flavour in ("tuple", "range", "vector") else [self.identity]
        return frozenset(own).union(*map(identities_in, self.items))

    @cached_property
    def functions(self) -> "list[OwnFunction]":
        return [function for item in self.items for function in functions_in(item)]

    @cached_property
    def is_random(self) -> bool:
        return any(map(holds_random, self.items))


TableKind: TypeAlias = Literal["frame", "tibble", "matrix"]


@dataclass(frozen=True, eq=False)
class CodeTable:
    """R's data frame, tibble or matrix. Its cells are numbers or strings, and none is random."""

    kind: TableKind
    columns: tuple[tuple["CodeValue", ...], ...]
    names: tuple[str, ...] = ()  # of the columns
    row_names: tuple[str, ...] = ()  # only those that were given as text

    def __post_init__(self) -> None:
        if len(set(map(len, self.columns))) != 1 or self.height * len(self.columns) > 4 * MOST_ITEMS:
            raise NotWorkedOut
        if len(self.names) not in (0, len(self.columns)) or len(self.row_names) not in (0, self.height):
            raise NotWorkedOut
        if any(holds_random(cell) or not is_entry(cell) for cell in self.cells):
            raise NotWorkedOut

    @property
    def height(self) -> int:
        return len(self.columns[0])

    @cached_property
    def cells(self) -> tuple["CodeValue", ...]:
        """Column by column."""
        return tuple(cell for column in self.columns for cell in column)

    def refilled(self, cells: Sequence["CodeValue"]) -> "CodeTable":
        starts = range(0, len(cells), self.height)
        return replace(self, columns=tuple(tuple(cells[at : at + self.height]) for at in starts))


@dataclass(frozen=True, eq=False)
class OwnFunction:
    """A function that the student wrote, with the scopes around it but the outermost."""

    node: CodeNode
    scopes: tuple[dict[str, "CodeValue"], ...]
    defaults: dict[str, "CodeValue"]


@dataclass(frozen=True)
class LibraryName:
    """A module, or something in one, such as `scipy.stats.binom`, with the arguments that froze it."""

    path: str
    frozen: tuple["CodeValue", ...] = ()


CodeValue: TypeAlias = CodeNumber | CodeText | CodeItems | CodeTable | OwnFunction | LibraryName | UnknownValue | None


def is_entry(value: CodeValue) -> bool:
    """Whether it is surely one number or string."""
    return isinstance(value, CodeNumber | CodeText) or (isinstance(value, UnknownValue) and bool(value.ties))


def without_levels(items: Sequence[CodeValue]) -> Sequence[CodeValue]:
    """The entries, for a function that would see a factor's codes."""
    if any(isinstance(item, CodeText) and item.is_level for item in items):
        raise NotWorkedOut
    return items


def identities_in(value: CodeValue) -> frozenset[object]:
    return value.identities if isinstance(value, CodeItems | UnknownValue) else frozenset()


def functions_in(value: CodeValue) -> list[OwnFunction]:
    return value.functions if isinstance(value, CodeItems) else [value] if isinstance(value, OwnFunction) else []


def holds_random(value: CodeValue) -> bool:
    if isinstance(value, CodeText):
        return any(holds_random(piece.value) for piece in value.pieces if isinstance(piece, PrintedValue))
    return isinstance(value, CodeItems | UnknownValue) and value.is_random


def string(text: str) -> CodeText:
    return CodeText((text,))


def plain_text(value: CodeValue) -> str:
    """The characters of a string in which no value was written, but for short whole numbers."""
    if not isinstance(value, CodeText):
        raise NotWorkedOut
    return "".join(piece if isinstance(piece, str) else _digits(piece) for piece in value.pieces)


def _digits(piece: PrintedValue) -> str:
    number = number_in(piece.value)
    if (
        number.storage not in (Storage.INTEGER, Storage.FIXED)
        or number.places is not None
        or abs(exact_integer(number)) > 99_999
    ):
        raise NotWorkedOut
    return str(exact_integer(number))


def number_in(value: CodeValue) -> CodeNumber:
    """The one number that a value is."""
    if isinstance(value, CodeItems) and value.flavour == "vector" and len(value.items) == 1:
        value = value.items[0]
    if not isinstance(value, CodeNumber):
        raise NotWorkedOut
    return value


def r_vector(items: Iterable[CodeValue], keys: tuple[CodeValue, ...] = ()) -> CodeValue:
    """A vector of R. One of a single entry without a name is that entry."""
    listed = tuple(items)
    if len({isinstance(item, CodeText) for item in listed if not isinstance(item, UnknownValue)}) > 1:
        raise NotWorkedOut  # R turns the numbers into text
    if not all(isinstance(item, CodeNumber | CodeText | UnknownValue) for item in listed):
        raise NotWorkedOut
    return listed[0] if len(listed) == 1 and not keys else CodeItems("vector", listed, keys)

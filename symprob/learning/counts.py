"""What is learned from data: counts, and the smoothing that turns them into fractions."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol, TypeAlias

States: TypeAlias = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Counted:
    """P(x | parents) = (N(x, parents) + alpha) / (N(parents) + beta). A row that the data never shows is left out."""

    name: str
    states: States
    parents: tuple[str, ...]
    counts: Mapping[States, Mapping[str, int]]  # by the parents' states; a count of 0 may be left out
    alpha: Fraction
    beta: Fraction  # at least alpha times the number of states

    def total(self, key: States) -> int:
        return sum(self.counts.get(key, {}).values())

    def row(self, key: States) -> dict[str, Fraction] | None:
        """None where nothing is known of it. It sums to less than 1 if beta leaves room for values never seen."""
        below, counts = self.total(key) + self.beta, self.counts.get(key, {})
        return {state: (counts.get(state, 0) + self.alpha) / below for state in self.states} if below else None


@dataclass(frozen=True)
class WordFactor:
    """((count + alpha) / (total + beta)) ** times, or with 1 minus that fraction for a word that is absent."""

    word: str
    count: int
    total: int
    alpha: Fraction
    beta: Fraction
    times: int
    is_absent: bool = False


class TextModel(Protocol):
    """A column of free text, given the class."""

    name: str
    parent: str

    def unknown_words(self, message: str) -> list[str]: ...

    def likelihood(self, message: str, state: str) -> Fraction | None:
        """None where the class has no words to go by."""

    def factors(self, message: str, state: str) -> list[WordFactor]: ...


@dataclass(frozen=True, eq=False)
class Learned:
    """`tables` come parents first. `smoothing` says in words which was used."""

    tables: tuple[Counted, ...]
    text: TextModel | None
    smoothing: str
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class DataRows:
    """Each distinct row with how often it occurs. A missing cell is the empty string."""

    columns: tuple[str, ...]
    states: tuple[States, ...]
    counts: Mapping[States, int]
    notes: tuple[str, ...]

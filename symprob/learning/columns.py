"""Columns that make bad features, since few of their values will ever be seen again."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from symprob.learning.cells import clean, looks_numeric

MOST_NUMBERS = 20
_FEWEST_IDENTIFIERS = 10  # fewer values may all differ by chance


class Profile(NamedTuple):
    """A column's recorded cells, how many different values they hold, and how many of those are numbers."""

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

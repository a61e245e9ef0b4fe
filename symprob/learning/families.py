"""Counts of a variable with its parents, made into a table."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from symprob.errors import ModelError
from symprob.learning import smoothing
from symprob.learning.counting import Counting
from symprob.learning.counts import Counted, States
from symprob.learning.options import Options
from symprob.learning.table import CellCounts
from symprob.phrases import shown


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
    return sum(map(table.total, table.counts))


def smoothed(table: Counted, alpha: Fraction, options: Options) -> Counted:
    return replace(table, alpha=alpha, beta=smoothing.beta_for(alpha, len(table.states), options))

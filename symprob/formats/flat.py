"""Tables that are one run of numbers, the child's states fastest, as in XMLBIF, NET and XDSL."""

import math
from collections.abc import Sequence

import numpy as np

from symprob.errors import FileError
from symprob.formats.drafts import Family, Row, Table, counted, listed, shown
from symprob.formats.rows import read_number
from symprob.source import Span


def flat_table(family: Family, numbers: Sequence[str], span: Span, advice: str = "") -> Table:
    """The last parent runs faster than the first."""
    width = len(family.states)
    hint = f"give one number for each of {listed(family.states)}"
    hint += ", for each combination of the parents" if family.parents else ""
    require_count(
        f"the table of {shown(family.name)}", Row(numbers, span), width * math.prod(family.parent_sizes), hint
    )
    known: dict[tuple[str, ...], int] = {}
    choices = [known.setdefault(row, len(known)) for row in zip(*[iter(numbers)] * width, strict=True)]
    return Table(family, [Row(row, span, advice) for row in known], np.array(choices, dtype=np.intp))


def require_count(subject: str, row: Row, wanted: int, hint: str) -> None:
    if len(row.numbers) != wanted:
        # A stray word explains a wrong count better than the count does.
        for text in row.numbers:
            read_number(text, row)
        raise FileError(f"{subject} has {counted(len(row.numbers), 'number')}, but needs {wanted:,}", row.span, hint)


def with_first_parent_fastest(table: Table) -> Table:
    """The table, had its rows been listed in that order."""
    return table._replace(choices=table.choices.reshape(table.family.parent_sizes[::-1]).T.ravel())

"""Tables that are one run of numbers, the child's states fastest, as in XMLBIF, NET and XDSL."""

import math
from collections.abc import Sequence

import numpy as np

from symprob.formats.drafts import DraftFamily, DraftRow, DraftTable
from symprob.formats.rows import wrong_count
from symprob.phrases import listed, shown
from symprob.source import Span


def flat_table(family: DraftFamily, numbers: Sequence[str], span: Span, advice: str = "") -> DraftTable:
    """The last parent runs faster than the first."""
    width = len(family.states)
    if len(numbers) != (wanted := width * math.prod(family.parent_sizes)):
        hint = f"give one number for each of {listed(family.states)}"
        hint += ", for each combination of the parents" if family.parents else ""
        raise wrong_count(f"the table of {shown(family.name)}", DraftRow(numbers, span), wanted, hint)
    known: dict[tuple[str, ...], int] = {}
    choices = [known.setdefault(row, len(known)) for row in zip(*[iter(numbers)] * width, strict=True)]
    return DraftTable(family, [DraftRow(row, span, advice) for row in known], np.array(choices, dtype=np.intp))


def with_first_parent_fastest(table: DraftTable) -> DraftTable:
    """The table, had its rows been listed in that order."""
    return table._replace(choices=table.choices.reshape(table.family.parent_sizes[::-1]).T.ravel())

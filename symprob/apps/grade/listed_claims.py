"""Gives each of several claims that are answered in one place its own rows, so that a yes or a no is for one claim."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from symprob.apps.grade.labels import atoms_of
from symprob.apps.grade.misgivings import misgiving
from symprob.apps.grade.part_finder import PartRows, is_work
from symprob.apps.grade.rows import TextRow
from symprob.apps.grade.yes_or_no import are_verdicts
from symprob.results import Verdict

_ITEM = re.compile(r"(?<!\S)\((\d|[a-h]|[ivx]{1,4})\)")


def with_claims_apart(stretches: Sequence[PartRows], problem_text: str) -> Iterator[PartRows]:
    """The stretches, with those that have only claims cut by their statement's items, or as a guess by order."""
    for stretch in stretches:
        is_a_list = len(stretch.questions) > 1 and all(isinstance(each.key, Verdict) for each in stretch.questions)
        if not is_a_list or stretch.holds_other_parts or misgiving(stretch.rows, problem_text, False):
            yield stretch
        elif shares := (by_items := _by_items(stretch)) or _by_order(stretch):
            for question, rows in zip(stretch.questions, shares, strict=True):
                yield replace(stretch, questions=(question,), rows=rows, is_sure=stretch.is_sure and bool(by_items))
        else:
            yield stretch


def _by_items(stretch: PartRows) -> list[list[TextRow]]:
    """The rows under each of the statement's `(1)`, `(2)`, …, if there is one for each claim.

    Work before the first, or more of it under the last than under any other, may be for them all.
    """
    items = [atoms_of(each) for each in _ITEM.findall(stretch.questions[0].heading.statement)]
    rows = stretch.rows
    starts = [at for at, row in enumerate(rows) if row.labels and row.labels[-1].atoms in items]
    if len(items) != len(stretch.questions) or [rows[at].labels[-1].atoms for at in starts] != items:
        return []
    shares = [rows[start:end] for start, end in pairwise([*starts, len(rows)])]
    *others, last = (sum(map(is_work, each)) for each in shares)
    is_even = all(others) and 0 < last <= max(others)
    return shares if is_even and not any(map(is_work, rows[: starts[0]])) else []


def _by_order(stretch: PartRows) -> list[list[TextRow]]:
    """A row for each claim, if the work is nothing but as many verdicts."""
    worked = list(filter(is_work, stretch.rows))
    is_one_for_each = len(worked) == len(stretch.questions) and not any(row.labels for row in worked[1:])
    return [[row] for row in worked] if is_one_for_each and are_verdicts(worked) else []

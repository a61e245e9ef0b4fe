"""Which entry of a BIF `probability` block gives each row of the table."""

import math
from collections.abc import Sequence
from itertools import product
from operator import getitem
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from symprob import budget
from symprob.errors import FileError
from symprob.io.networks.drafts import DraftFamily, DraftRow, DraftTable, suggestion
from symprob.io.networks.validate import read_number, wrong_count
from symprob.phrases import counted, listed, shown
from symprob.source import Span

_ANY = slice(None)
_TABLE_ORDER = "a `table` lists every number for the first state, then every number for the next"


class BifEntry(NamedTuple):
    """`kind` is `row`, `table` or `default`. `numbers` stays one text, so that equal rows are cheap to spot."""

    kind: str
    labels: list[str]
    numbers: str
    span: Span


def items_in(text: str) -> list[str]:
    return text.replace(",", " ").split()


def lay_out(family: DraftFamily, entries: Sequence[BifEntry]) -> DraftTable:
    """The table of a block. Labelled rows override `table`, which overrides `default`, wherever each stands."""
    labelled = [entry for entry in entries if entry.kind == "row"]
    rows, row_of_entry = _distinct_rows(family, labelled)
    if len(labelled) == len(entries) and (listed_once := _each_listed_once(family, labelled, row_of_entry)):
        return DraftTable(family, rows, np.array(listed_once, dtype=np.intp))
    choices = np.array([-1, *row_of_entry], dtype=np.intp)[_owners(family, labelled)]
    table, default = _only("table", family, entries), _only("default", family, entries)
    unlisted = choices < 0
    if table:
        choices[unlisted] = len(rows) + np.flatnonzero(unlisted)
        advice, count = _TABLE_ORDER if family.parents else "", len(choices)
        rows += [DraftRow(table.numbers[index::count], table.span, advice) for index in range(count)]
    elif default:
        choices[unlisted] = len(rows)
        rows.append(default)
    elif unlisted.any():
        raise _missing_rows(family, unlisted)
    return DraftTable(family, rows, choices)


def _each_listed_once(family: DraftFamily, entries: Sequence[BifEntry], rows: list[int]) -> list[int] | None:
    """The row for each combination of parents, in the usual case that each has one entry of its own."""
    if len(entries) != math.prod(family.parent_sizes):
        return None
    by_labels = {tuple(entry.labels): row for entry, row in zip(entries, rows, strict=True)}
    try:
        return list(map(by_labels.__getitem__, product(*family.parent_states)))
    except KeyError:
        return None


def _distinct_rows(family: DraftFamily, entries: Sequence[BifEntry]) -> tuple[list[DraftRow], list[int]]:
    rows: list[DraftRow] = []
    known: dict[str, int] = {}
    for entry in entries:
        if entry.numbers not in known:
            known[entry.numbers] = len(rows)
            rows.append(_row(family, entry))
    return rows, [known[entry.numbers] for entry in entries]


def _row(family: DraftFamily, entry: BifEntry) -> DraftRow:
    row = DraftRow(items_in(entry.numbers), entry.span)
    wanted = len(family.states) * (math.prod(family.parent_sizes) if entry.kind == "table" else 1)
    if len(row.numbers) == wanted:
        return row
    hint = f"give one number for each of {listed(family.states)}"
    if entry.kind == "table" and family.parents:
        hint += ", for each combination of the parents"
    if len(row.numbers) > wanted and "." not in entry.numbers:
        hint += "; write decimals with a point, since a comma separates numbers"
    kind = "table" if entry.kind == "table" else "row"
    raise wrong_count(f"this {kind} of {shown(family.name)}", row, wanted, hint)


def _only(kind: str, family: DraftFamily, entries: Sequence[BifEntry]) -> DraftRow | None:
    rows = [_row(family, entry) for entry in entries if entry.kind == kind]
    for row in rows[1:]:
        if not _agree(rows[0], row):
            message = f"{shown(family.name)} has two `{kind}` entries that differ"
            raise FileError(message, row.span, f"remove this one, or the one on line {rows[0].span.line}")
    return rows[0] if rows else None


def _agree(one: DraftRow, other: DraftRow) -> bool:
    for left, right in zip(one.numbers, other.numbers, strict=True):
        (top, bottom), (other_top, other_bottom) = read_number(left, one), read_number(right, other)
        if top * other_bottom != other_top * bottom:
            return False
    return True


def _owners(family: DraftFamily, entries: Sequence[BifEntry]) -> NDArray[np.intp]:
    """For each combination of parents, the entry that gives its row, counted from 1, or 0 for none."""
    owners = np.zeros(family.parent_sizes, dtype=np.intp)
    # A state that is itself called `*` takes the place of the wildcard.
    axes = [{"*": _ANY} | {state: index for index, state in enumerate(states)} for states in family.parent_states]
    for number, entry in enumerate(entries, 1):
        budget.check_timeout()
        place = _place(family, axes, entry)
        before = owners[place]
        if type(before) is np.ndarray or before:
            met = np.unique(before[before > 0])
            kept = [owner for owner in met if not _overrides(family, axes, entries[owner - 1], entry)]
            owners[place] = np.where(np.isin(before, kept), before, number)
        else:
            owners[place] = number
    return owners.ravel()


def _place(family: DraftFamily, axes: Sequence[dict[str, int | slice]], entry: BifEntry) -> tuple[int | slice, ...]:
    if len(entry.labels) != len(axes):
        found, wanted = counted(len(entry.labels), "label"), counted(len(axes), "parent")
        hint = f"give a state for each of {listed(family.parents)}" if axes else "name its parents after a `|`"
        raise FileError(f"this row has {found}, but {shown(family.name)} has {wanted}", entry.span, hint)
    try:
        return tuple(map(getitem, axes, entry.labels))
    except KeyError:
        axis = next(axis for axis, label in enumerate(entry.labels) if label not in axes[axis])
        label, states = entry.labels[axis], family.parent_states[axis]
        hint = suggestion(label, states, f"its states are {listed(states)}")
        raise FileError(f"{shown(label)} is not a state of {shown(family.parents[axis])}", entry.span, hint) from None


def _overrides(family: DraftFamily, axes: Sequence[dict[str, int | slice]], earlier: BifEntry, later: BifEntry) -> bool:
    """Whether the later row overrides the earlier, which it does only if it is narrower. Other overlaps must agree."""
    old, new = _place(family, axes, earlier), _place(family, axes, later)
    narrower = old != new and all(wide is _ANY or wide == narrow for wide, narrow in zip(old, new, strict=True))
    if narrower or _agree(_row(family, earlier), _row(family, later)):
        return narrower
    position = 0
    for size, *indices in zip(family.parent_sizes, old, new, strict=True):
        position = position * size + next((index for index in indices if isinstance(index, int)), 0)
    hint = f"remove this one, or the one on line {earlier.span.line}"
    if _ANY in old + new:
        hint += "; a row with `*` goes before the narrower rows that override it"
    raise FileError(f"the row {family.row_name(position)} is given twice, with different numbers", later.span, hint)


def _missing_rows(family: DraftFamily, unlisted: NDArray[np.bool_]) -> FileError:
    others = int(np.count_nonzero(unlisted)) - 1
    message = f"the row {family.row_name(int(unlisted.argmax()))} is missing"
    if others:
        message += f", along with {counted(others, 'other')}"
    hint = "add it, or a `default` row" if family.parents else "add `table` and its numbers"
    return FileError(message, family.heading.child.span, hint)

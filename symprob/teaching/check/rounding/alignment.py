"""Lays a line over the one before it, to see which part each of its numbers took the place of.

Most honest steps keep the shape of the line, and this reads them at once however long they are. Finding no alignment
shows nothing.
"""

from collections.abc import Callable, Sequence
from functools import cache

from symprob import budget
from symprob.budget import Price
from symprob.teaching.check.rounding.enclosures import Enclosure, may_meet
from symprob.teaching.check.rounding.parts import (
    LONG_LINE,
    LinePart,
    combine,
    factor_parts,
    inverse,
    is_inverse,
    leaves,
    summand_parts,
)
from symprob.teaching.check.rounding.tolerance import Literal, LiteralMeanings

# What the literal means in that part's place, or None if it may not be there.
_StandIn = Callable[[Literal, LinePart], Enclosure | None]

_TERMS_TO_A_SLIP = 6


def aligning_meanings(before: LinePart, after: LinePart, stand_in: _StandIn) -> LiteralMeanings | None:
    """Meanings for the literals of `after` that make it `before` again, piece by piece."""
    budget.spend(Price.STEP)
    if after.operands and after.literals and (found := _piece_by_piece(before, after, stand_in)) is not None:
        return found
    if before.value and after.value and before.value.is_point and may_meet(before.value, after.value):
        return {}
    if after.literal and (meaning := stand_in(after.literal, before)):
        return {after.literal: meaning}
    return None


def kept_in_place(before: LinePart, after: LinePart, stand_in: _StandIn) -> LiteralMeanings:
    """Where a long sum or product follows `before` term by term in all but a few places: the literals of those terms.

    Each, on either line, comes with its meaning there. It is read in no other way, since among so many some other
    choice would explain nearly any slip.
    """
    if before.inside and not before.operands:
        before = before.inside()
    split = summand_parts if after.operator == "+" else factor_parts
    old, new = split(before), split(after)
    if len(old) != len(new) or len(new) < LONG_LINE:
        is_alike = before.operator == after.operator and len(before.operands) == len(after.operands)
        pairs = zip(before.operands, after.operands, strict=True) if is_alike and not after.function else ()
        return {literal: value for pair in pairs for literal, value in kept_in_place(*pair, stand_in).items()}
    kept = [
        (pair, its) for pair in zip(old, new, strict=True) if (its := aligning_meanings(*pair, stand_in)) is not None
    ]
    if len(new) - len(kept) > len(new) // _TERMS_TO_A_SLIP or len(set(after.literals)) < len(after.literals):
        return {}
    parts = ((leaf, meanings) for pair, meanings in kept for term in pair for leaf in leaves(term))
    return {
        leaf.literal: meanings.get(leaf.literal, leaf.value) for leaf, meanings in parts if leaf.literal and leaf.value
    }


def _piece_by_piece(before: LinePart, after: LinePart, stand_in: _StandIn) -> LiteralMeanings | None:
    for operator in ("+", "*"):
        if is_inverse(operator, after):
            return aligning_meanings(inverse(operator, before), inverse(operator, after), stand_in)
    if after.function:  # its operands are only its decimals, which say nothing of its shape
        return None
    if before.inside:
        return _piece_by_piece(before.inside(), after, stand_in)
    if before.operator == after.operator and len(before.operands) == len(after.operands):
        found = _all_aligned(before.operands, after.operands, stand_in)
        if found is not None:
            return found
    if after.operator not in ("+", "*", "/"):
        return None
    operator, split = ("+", summand_parts) if after.operator == "+" else ("*", factor_parts)
    old, new = split(before), split(after)
    if len(new) < 2 or len(new) > len(old):
        return None
    return _in_any_order(old, new, stand_in) if len(old) == len(new) else _run_by_run(operator, old, new, stand_in)


def _all_aligned(old: Sequence[LinePart], new: Sequence[LinePart], stand_in: _StandIn) -> LiteralMeanings | None:
    meanings: LiteralMeanings = {}
    for before, after in zip(old, new, strict=True):
        if (found := aligning_meanings(before, after, stand_in)) is None:
            return None
        meanings |= found
    return meanings


def _in_any_order(old: Sequence[LinePart], new: Sequence[LinePart], stand_in: _StandIn) -> LiteralMeanings | None:
    """One old operand for each new one: a bipartite matching, grown by augmenting paths."""
    taken_by: dict[int, int] = {}

    @cache
    def pairing(place: int, at: int) -> LiteralMeanings | None:
        return aligning_meanings(old[place], new[at], stand_in)

    def can_place(at: int, tried: set[int]) -> bool:
        for place in sorted(range(len(old)), key=lambda each: (each in taken_by, each != at)):
            if place not in tried and pairing(place, at) is not None:
                tried.add(place)
                if place not in taken_by or can_place(taken_by[place], tried):
                    taken_by[place] = at
                    return True
        return False

    if not all(can_place(at, set()) for at in range(len(new))):
        return None
    return {literal: value for pair in taken_by.items() for literal, value in (pairing(*pair) or {}).items()}


def _run_by_run(
    operator: str, old: Sequence[LinePart], new: Sequence[LinePart], stand_in: _StandIn
) -> LiteralMeanings | None:
    """Each new operand for a run of old ones, in their order."""
    covered: dict[int, LiteralMeanings] = {0: {}}  # by how many old operands the new ones so far have used up
    for left_over, after in zip(reversed(range(len(new))), new, strict=True):
        starts, covered = covered, {}
        for start, meanings in starts.items():
            for end in range(start + 1, len(old) - left_over + 1) if left_over else [len(old)]:
                found = (
                    None if end in covered else aligning_meanings(combine(operator, old[start:end]), after, stand_in)
                )
                if found is not None:
                    covered[end] = meanings | found
    return covered.get(len(old))

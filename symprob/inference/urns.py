"""Draws without replacement, as a chain over what has left the urn.

Any k of the draws are distributed like the first k, so only those that a question needs are made.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

from symprob import limits
from symprob.inference.mechanisms import Outcomes, Positions, Rows
from symprob.tables.factor import Key

Contents: TypeAlias = Sequence[tuple[Positions, int]]  # each kind's position among each member's values, and its count
_State: TypeAlias = tuple[int, tuple[int, ...]]  # which urn, and the kinds taken from it, sorted


def chain(
    parents: tuple[Key, ...], members: Sequence[Key], sizes: Mapping[Key, int], urns: Mapping[Positions, Contents]
) -> list[Rows]:
    """`urns` holds the contents under each combination of the parents."""
    distinct = list({id(contents): contents for contents in urns.values()}.values())
    numbers = {id(contents): number for number, contents in enumerate(distinct)}
    states: dict[Positions, _State] = {positions: (numbers[id(contents)], ()) for positions, contents in urns.items()}
    inputs, shape, links = parents, tuple(sizes[parent] for parent in parents), []
    for turn, member in enumerate(members):
        following: dict[_State, int] | None = {} if turn + 1 < len(members) else None
        rows = {at: _row(distinct[state[0]], state, turn, following) for at, state in states.items()}
        left = () if following is None else (("left after", member),)
        after = () if following is None else (max(len(following), 1),)
        links.append(Rows(inputs, (member, *left), (*shape, sizes[member], *after), rows))
        inputs, shape, states = left, after, {(at,): state for state, at in (following or {}).items()}
    return links


def _row(contents: Contents, state: _State, turn: int, following: dict[_State, int] | None) -> Outcomes:
    urn, taken = state
    left = sum(count for _, count in contents) - len(taken)
    row = []
    for kind, (positions, count) in enumerate(contents):
        if count := count - taken.count(kind):
            state = urn, tuple(sorted((*taken, kind)))
            after = () if following is None else (following.setdefault(state, len(following)),)
            row.append(((positions[turn], *after), Fraction(count, left)))
    limits.require("max_values", len(following or ()), "what may be left in this urn")
    return row

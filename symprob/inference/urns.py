"""Draws without replacement, as a chain over what has left the urn.

Any k of the draws are distributed like the first k, so only those that a question needs are made.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import TypeAlias

from symprob import limits
from symprob.inference.mechanisms import Mechanism, Outcomes, Positions, Rows
from symprob.tables.factor import Key

# Each kind's position among each member's values, and its count. At -1 the evidence rules the kind out.
Contents: TypeAlias = Sequence[tuple[Positions, int]]
_State: TypeAlias = tuple[int, tuple[int, ...]]  # which urn, and how many of each kind are left in it
_LEFT = "what may be left in this urn"


class Urn(Mechanism):
    """All the draws at once. It becomes a chain, or a hand, once it is known what the question tells apart."""

    def __init__(
        self, parents: tuple[Key, ...], members: Sequence[Key], shape: Positions, urns: Mapping[Positions, Contents]
    ) -> None:
        """`urns` holds the contents under each combination of the parents."""
        self.inputs, self.outputs, self.shape, self.urns = parents, tuple(members), shape, urns
        self.is_complete = len(urns) == self.rows

    @cached_property
    def denominator(self) -> int:  # type: ignore[override]
        return math.lcm(*map(self._sequences, self.urns.values()))

    def _sequences(self, contents: Contents) -> int:
        return math.perm(sum(count for _, count in contents), len(self.outputs))

    def outcomes(self, positions: Positions) -> Outcomes:
        """Every sequence of draws, for a table that is small enough to write out."""
        contents = self.urns.get(positions, ())
        share = self.denominator // max(self._sequences(contents), 1)
        return [(drawn, ways * share) for drawn, ways, _ in first_draws(contents, range(len(self.outputs)))]

    def links(self) -> list[Rows]:
        distinct = list({id(contents): contents for contents in self.urns.values()}.values())
        limits.require("max_values", sum(_fewest_states(its, len(self.outputs) - 1) for its in distinct), _LEFT)
        numbers = {id(contents): number for number, contents in enumerate(distinct)}
        states = {at: (numbers[id(its)], tuple(count for _, count in its)) for at, its in self.urns.items()}
        totals = {sum(left) for _, left in states.values()}
        inputs, shape, links = self.inputs, self.shape[: len(self.inputs)], []
        for turn, (member, size) in enumerate(zip(self.outputs, self.shape[len(inputs) :], strict=True)):
            following: dict[_State, int] | None = {} if turn + 1 < len(self.outputs) else None
            scale = math.lcm(*(total - turn for total in totals if total > turn))
            rows = {at: _row(distinct[state[0]], state, turn, scale, following) for at, state in states.items()}
            left = () if following is None else (("left after", member),)
            after = () if following is None else (max(len(following), 1),)
            links.append(Rows(inputs, (member, *left), (*shape, size, *after), rows).over(scale))
            inputs, shape, states = left, after, {(at,): state for state, at in (following or {}).items()}
        return links


def chain(
    parents: tuple[Key, ...], members: Sequence[Key], sizes: Mapping[Key, int], urns: Mapping[Positions, Contents]
) -> list[Urn]:
    return [Urn(parents, members, tuple(sizes[key] for key in (*parents, *members)), urns)]


def first_draws(contents: Contents, members: Sequence[int]) -> Iterator[tuple[Positions, int, Contents]]:
    """Each way for these members to be drawn: their positions, how often it arises, and what is left."""
    if not members:
        yield (), 1, contents
        return
    for at, (kind, count) in enumerate(contents):
        left = [*contents[:at], (kind, count - 1), *contents[at + 1 :]]
        for positions, ways, rest in first_draws(left, members[1:]) if count else ():
            yield (kind[members[0]], *positions), count * ways, rest


def _fewest_states(contents: Contents, drawn: int) -> int:
    """How many different things may be left after so many draws, counting only kinds that are never ruled out."""
    ways = [1] + [0] * drawn
    for positions, count in contents:
        if min(positions) >= 0:
            sums = [0, *accumulate(ways)]
            ways = [sums[at + 1] - sums[max(at - count, 0)] for at in range(drawn + 1)]
    return max(ways) if drawn else 0


def _row(contents: Contents, state: _State, turn: int, scale: int, following: dict[_State, int] | None) -> Outcomes:
    urn, left = state
    share, row = scale // max(sum(left), 1), Counter[Positions]()
    for kind, count in enumerate(left):
        if count and (position := contents[kind][0][turn]) >= 0:
            state = urn, (*left[:kind], count - 1, *left[kind + 1 :])
            after = () if following is None else (following.setdefault(state, len(following)),)
            row[position, *after] += count * share
    limits.require("max_values", len(following or ()), _LEFT)
    return list(row.items())

"""How each node of a network gets its value from its inputs: as a dense factor, or one row at a time.

Values appear here only as their positions.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain, compress, product
from operator import getitem
from typing import TYPE_CHECKING, Any, TypeAlias

from symprob import budget, limits
from symprob.budget import Price
from symprob.maths.arrays import np
from symprob.maths.factors.factor import Factor, Key, require_room
from symprob.model.circuit import Gate
from symprob.model.terms import Value

if TYPE_CHECKING:
    from numpy.typing import NDArray

Positions: TypeAlias = tuple[int, ...]
# Those with a weight other than 0. A weight is a number, or anything else that adds and multiplies, like a polynomial.
Outcomes: TypeAlias = Sequence[tuple[Positions, Any]]

# Each kind's position among each member's values, and its count. At -1 the evidence rules the kind out.
Contents: TypeAlias = Sequence[tuple[Positions, int]]
_State: TypeAlias = tuple[int, tuple[int, ...]]  # which urn, and how many of each kind are left in it
_MANY_STATES = 5000
_LEFT = "what may be left in this urn"


class Mechanism:
    """The weights of some nodes' values, the outputs, for each combination of other nodes' values, the inputs."""

    inputs: tuple[Key, ...]
    outputs: tuple[Key, ...]
    shape: tuple[int, ...]  # of the inputs, then the outputs
    denominator = 1
    branching = 1  # the most outcomes in a row
    is_complete = True  # a row that is not given has no outcomes

    def outcomes(self, positions: Positions) -> Outcomes:
        """The row for these positions of the inputs. Each weight is over `denominator`."""
        raise NotImplementedError

    @property
    def cells(self) -> int:
        return math.prod(self.shape)

    @property
    def rows(self) -> int:
        return math.prod(self.shape[: len(self.inputs)])

    @cached_property
    def factor(self) -> Factor:
        """The whole table, with no axis for a node of one value, since there may be more of those than NumPy allows."""
        varies = [size > 1 for size in self.shape]
        require_room(shape := tuple(compress(self.shape, varies)))
        cells = np.zeros(shape, dtype=object)
        for positions in product(*map(range, self.shape[: len(self.inputs)])):
            budget.check_timeout()
            for outcome, weight in self.outcomes(positions):
                cells[tuple(compress(positions + outcome, varies))] = weight
        return Factor(tuple(compress(self.inputs + self.outputs, varies)), cells, self.denominator)


def node_sizes(mechanisms: Sequence[Mechanism]) -> dict[Key, int]:
    """How many values each output has."""
    return {key: each.shape[at] for each in mechanisms for at, key in enumerate(each.outputs, len(each.inputs))}


class Dense(Mechanism):
    """One node's table that is already an array, as a network file's is."""

    def __init__(self, factor: Factor) -> None:
        self.factor = factor
        self.inputs, self.outputs = factor.variables[:-1], factor.variables[-1:]
        self.shape, self.denominator, self.branching = factor.cells.shape, factor.denominator, factor.cells.shape[-1]

    def outcomes(self, positions: Positions) -> Outcomes:
        return [((position,), weight) for position, weight in enumerate(self.factor.cells[positions]) if weight]


class Rows(Mechanism):
    """A table that lists only the outcomes that can occur, and may lack some rows."""

    def __init__(
        self,
        inputs: tuple[Key, ...],
        outputs: tuple[Key, ...],
        shape: tuple[int, ...],
        rows: Mapping[Positions, Outcomes],
    ) -> None:
        """Fractions among the weights are brought over one denominator. Rows may be shared, and stay so."""
        self.inputs, self.outputs, self.shape = inputs, outputs, shape
        distinct = {id(row): row for row in rows.values()}
        scale = math.lcm(*{getattr(weight, "denominator", 1) for row in distinct.values() for _, weight in row})
        scaled = {key: [(at, _times(weight, scale)) for at, weight in row if weight] for key, row in distinct.items()}
        self._rows = {positions: scaled[id(row)] for positions, row in rows.items()}
        self.denominator = scale
        self.branching = max(map(len, scaled.values()), default=1)
        self.is_complete = len(rows) == self.rows

    def outcomes(self, positions: Positions) -> Outcomes:
        return self._rows.get(positions, ())

    def given_rows(self) -> Mapping[Positions, Outcomes]:
        return self._rows

    def over(self, denominator: int) -> Rows:
        """Divides the weights by this, in place, and returns the table. Only for a table that was just made."""
        self.denominator *= denominator
        return self


def _times(weight: Any, scale: int) -> Any:
    return weight.numerator * (scale // weight.denominator) if hasattr(weight, "denominator") else weight * scale


class Deterministic(Mechanism):
    """A gate: its one output is a function of its inputs."""

    def __init__(self, key: Key, gate: Gate) -> None:
        self.inputs, self.outputs, self.gate = gate.inputs, (key,), gate
        self.shape = (*map(len, gate.domains), len(gate.values))

    @cached_property
    def position(self) -> Callable[[Value], int]:
        values = self.gate.values
        if isinstance(self.gate.values, range):
            return values.index
        return {value: position for position, value in enumerate(values)}.__getitem__

    def outcomes(self, positions: Positions) -> Outcomes:
        return [((self.position(self.gate.function(*map(getitem, self.gate.domains, positions))),), 1)]


class Lookup(Mechanism):
    """A function given as an array of positions. At -1 it has no outcome, since the evidence rules that out."""

    def __init__(self, inputs: tuple[Key, ...], key: Key, size: int, table: NDArray[np.int64]) -> None:
        self.inputs, self.outputs, self.shape, self.table = inputs, (key,), (*table.shape, size), table

    def outcomes(self, positions: Positions) -> Outcomes:
        position = self.table.item(positions)
        return [((position,), 1)] if position >= 0 else ()

    @cached_property
    def factor(self) -> Factor:
        varies = [size > 1 for size in self.shape]
        require_room(shape := tuple(compress(self.shape, varies)))
        cells = np.equal.outer(self.table, np.arange(self.shape[-1])).astype(int).astype(object).reshape(shape)
        return Factor(tuple(compress(self.inputs + self.outputs, varies)), cells, 1)


class Urn(Mechanism):
    """Draws without replacement, all at once.

    It becomes a chain of `links`, or a convolved hand, once it is known what the question tells apart. Any k of the
    draws are distributed like the first k, so only those that a question needs are among its outputs.
    """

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

    @cached_property
    def _sieve(self) -> _Sieve | None:
        """The sieve, where it holds fewer states than the plain chain."""
        if not (contents := self.urns.get(())):
            return None
        sieve = _Sieve(self, contents)
        return sieve if sieve.states < _states(contents, len(self.outputs) - 1) else None

    @property
    def is_crowded(self) -> bool:
        """Whether it has no parents, and its links would be slow to write out."""
        states = self._sieve.states if self._sieve else _states(self.urns.get((), ()), len(self.outputs) - 1)
        return states > _MANY_STATES

    def links(self) -> list[Rows]:
        """The draws as a chain: each link gives one draw, and a node for what is then left in the urn."""
        if self._sieve:
            return list(self._sieve.links())
        distinct = list({id(contents): contents for contents in self.urns.values()}.values())
        never_ruled_out = ([each for each in contents if min(each[0]) >= 0] for contents in distinct)
        limits.require("max_values", sum(_states(its, len(self.outputs) - 1) for its in never_ruled_out), _LEFT)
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


class _Sieve:
    """An urn's draws by inclusion and exclusion, where each member tells few kinds from the rest, as with hats.

    A member has its usual value with weight 1, whatever it draws. Each kind that gives it another value corrects that:
    the chance of drawing the kind is added to its own value, and taken from the usual one. Only these corrections take
    anything from the urn, so the chain holds just their number, and the kinds taken that a later member tells apart.
    """

    def __init__(self, urn: Urn, contents: Contents) -> None:
        self._urn, self._contents = urn, contents
        self._usual: list[int] = []
        self._special: list[list[int]] = []  # for each member, the kinds that give it another value
        for member in range(len(urn.outputs)):
            copies = Counter[int]()
            for positions, count in contents:
                copies[positions[member]] += count
            self._usual.append(usual := max(copies, key=copies.__getitem__))
            self._special.append([kind for kind, (its, count) in enumerate(contents) if count and its[member] != usual])
        as_read = list(range(len(urn.outputs)))
        orders = (as_read, sorted(as_read, key=self._special.__getitem__))
        self.states, self._order = min([(self._most_states(order), order) for order in orders])

    def _last_turns(self, order: Sequence[int]) -> dict[int, int]:
        return {kind: turn for turn, member in enumerate(order) for kind in self._special[member]}

    def _most_states(self, order: Sequence[int]) -> int:
        """A bound on the states of one link, if the members are drawn in this order."""
        last, held, most = self._last_turns(order), list[list[int]](), 1
        for turn, member in enumerate(order):
            held = [[kind for kind in kinds if last[kind] > turn] for kinds in (*held, self._special[member]) if kinds]
            by_kind = math.prod(min(n, self._contents[kind][1]) + 1 for kind, n in Counter(chain(*held)).items())
            most = max(most, min(by_kind, math.prod(len(kinds) + 1 for kinds in held)))
        return most * len(order)

    def links(self) -> Iterator[Rows]:
        total, last = sum(count for _, count in self._contents), self._last_turns(self._order)
        states: dict[_State, int] = {(0, ()): 0}  # here the number of corrections, and the kinds that are held
        inputs: tuple[Key, ...] = ()
        for turn, member in enumerate(self._order):
            scale = math.lcm(*{total - taken for taken, _ in states})
            following: dict[_State, int] = {}
            rows: dict[Positions, Outcomes] = {}
            for state, at in states.items():
                budget.spend(Price.STEP)
                row, share = Counter[Positions](), scale // (total - state[0])
                for position, (taken, kinds), weight in self._outcomes(member, state, scale, share):
                    after = taken, tuple(sorted(kind for kind in kinds if last[kind] > turn))
                    if position >= 0 and weight:
                        row[position, following.setdefault(after, len(following))] += weight
                rows[(at,) if inputs else ()] = list(row.items())
                limits.require("max_values", len(following), _LEFT)
            key = self._urn.outputs[member]
            shape = (*[max(len(states), 1)] * len(inputs), self._urn.shape[member], max(len(following), 1))
            yield Rows(inputs, (key, ("left after", key)), shape, rows).over(scale)
            inputs, states = (("left after", key),), following

    def _outcomes(self, member: int, state: _State, scale: int, share: int) -> Iterator[tuple[int, _State, int]]:
        taken, kinds = state
        yield self._usual[member], state, scale
        for kind in self._special[member]:
            positions, count = self._contents[kind]
            after, weight = (taken + 1, (*kinds, kind)), (count - kinds.count(kind)) * share
            yield positions[member], after, weight
            yield self._usual[member], after, -weight


def first_draws(contents: Contents, members: Sequence[int]) -> Iterator[tuple[Positions, int, Contents]]:
    """Each way for these members to be drawn: their positions, how often it arises, and what is left."""
    if not members:
        yield (), 1, contents
        return
    for at, (kind, count) in enumerate(contents):
        left = [*contents[:at], (kind, count - 1), *contents[at + 1 :]]
        for positions, ways, rest in first_draws(left, members[1:]) if count else ():
            yield (kind[members[0]], *positions), count * ways, rest


def _states(contents: Contents, drawn: int) -> int:
    """The most different things that may be left after some number of draws, up to this many."""
    ways = [1] + [0] * drawn
    for _, count in contents:
        sums = [0, *accumulate(ways)]
        ways = [sums[at + 1] - sums[max(at - count, 0)] for at in range(drawn + 1)]
    return max(ways) if drawn else 0


def _row(contents: Contents, state: _State, turn: int, scale: int, following: dict[_State, int] | None) -> Outcomes:
    """One draw from the urn in this state. Each state that it can lead to gets a number in `following`, if given."""
    urn, left = state
    share, row = scale // max(sum(left), 1), Counter[Positions]()
    for kind, count in enumerate(left):
        if count and (position := contents[kind][0][turn]) >= 0:
            state = urn, (*left[:kind], count - 1, *left[kind + 1 :])
            after = () if following is None else (following.setdefault(state, len(following)),)
            row[position, *after] += count * share
    limits.require("max_values", len(following or ()), _LEFT)
    return list(row.items())

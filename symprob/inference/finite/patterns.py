"""Exchangeable draws, dealt as patterns: which of them are equal, or in what order they stand, and not what they show.

Four birthdays have 15 patterns, and five cards have 120 orders. The draws are dealt in turn, and after each the gates
that it completes are run on one outcome of each pattern. A pattern forgets the nodes that no gate still reads. Where
many draws must be held at once, those that are interchangeable are dealt together, so that 20 birthdays have only the
627 partitions of 20.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import compress, groupby
from typing import Any, NamedTuple, TypeAlias

from symprob import budget, limits
from symprob.budget import Price
from symprob.inference.finite.frontier import Evidence
from symprob.inference.finite.mechanisms import Mechanism, Rows
from symprob.inference.finite.symmetry import Cone, Face, faces, interchangeable, whole_draws
from symprob.maths.factors.factor import Key
from symprob.model.circuit import Gate, as_whole, is_whole_domain
from symprob.model.terms import Value

_CELLS_IN_A_DEAL = 50  # what it costs to add a draw to one pattern, as cells of a table
_DEALS_FOR_A_STATE = 10
_MOST_SHARES = 4  # with more to each value of the face, a hand is better dealt one kind at a time
_MOST_HELD = 5  # nodes of the face at once, past which interchangeable draws are looked for
_FEW_STATES = 100  # these are dealt on without asking whether they are settled
_RISING = frozenset(["+", "count", "min", "max", "and", "or"])


class _Shown(NamedTuple):
    """One value of the face that some draws show."""

    orbit: int
    gone: tuple[tuple[int, int], ...]  # the urn and the share of each copy that is drawn
    nodes: tuple[int, ...]  # the places, among the nodes that are held, of those that have this value
    new: tuple[int, ...]  # the share of each draw that is dealt but not yet read


_Pattern: TypeAlias = tuple[_Shown, ...]  # by orbit, and then as the values stand, or sorted if they have no order
_States: TypeAlias = dict[tuple[_Pattern, tuple[Value, ...]], int]  # weights, by the pattern and the other nodes held
_Column: TypeAlias = Sequence[Value]  # a node's value in each state
_Bounds: TypeAlias = tuple[_Column, _Column]  # its least and greatest; one object twice where it is known


class _Turn(NamedTuple):
    """Some draws, the gates that they complete, and the nodes that are held afterwards."""

    draws: Sequence[Key]
    gates: Sequence[Key]
    held: Sequence[Key]


class _TooMany(Exception):
    """The patterns are past the limit, or cost more than plain tables would."""


def as_patterns(
    sources: Sequence[Mechanism],
    mechanisms: Sequence[Mechanism],
    targets: Collection[Key],
    evidence: Evidence,
    is_the_only_way: bool = False,
) -> tuple[list[Mechanism], Evidence] | None:
    """The mechanisms and evidence with one table in place of these draws and their gates. None if it would not pay."""
    cone = Cone(sources, mechanisms, targets, evidence)
    symmetric = [face for face in faces(cone) if len(face.orbits) < face.size]
    face = max(symmetric, key=lambda each: each.size / len(each.orbits), default=None)
    if face is None or max(len(orbit.shares) for orbit in face.orbits) > _MOST_SHARES:
        if not is_the_only_way:
            return None
        face = face or whole_draws(cone)
    read = [key for gate in cone.gates.values() for key in gate.inputs if key not in cone.gates]
    turns, count = _turns(cone, [[draw] for draw in dict.fromkeys([*read, *cone.draws])]), len(cone.draws)
    held = 1 + max(len(face.nodes.intersection(turn.held)) for turn in turns)
    cells = count * face.size**held * (math.comb(count + face.size - 2, count - 1) if cone.urns else 1)
    if held > _MOST_HELD or is_the_only_way:
        turns = _turns(cone, interchangeable(cone))
    most_deals = limits.current().max_values if is_the_only_way else cells // _CELLS_IN_A_DEAL
    if face.is_ordered and not cone.urns and _has_many_ties(face, turns, held, most_deals):
        return None
    sweep = _PatternSweep(cone, face, most_deals)
    try:
        weights = sweep.weights(turns)
    except _TooMany:
        return None
    places = [{value: at for at, value in enumerate(cone.values[key])} for key in cone.outputs]
    row = [((0, *map(dict.__getitem__, places, values)), weight) for values, weight in weights.items()]
    key = ("patterns", cone.draws[0])  # it is observed, since the table holds the evidence and so cannot be dropped
    table = Rows((), (key, *cone.outputs), (1, *map(len, places)), {(): row})
    table.over(math.prod(each.denominator for each in sources))
    others = [each for each in mechanisms if each.outputs[0] not in cone.values]
    return [table, *others], {key: [0]} | {each: its for each, its in evidence.items() if each not in cone.values}


def _has_many_ties(face: Face, turns: Sequence[_Turn], held: int, most_deals: int) -> bool:
    """Whether the orders of separate draws promise too many deals. They must remember how many values have shown."""
    count, most = sum(len(turn.draws) for turn in turns), limits.current().max_values
    by_ranks = 2 * count * math.comb(min(count, face.size) + held, held + 1)
    orders = math.factorial(count) // math.prod(math.factorial(len(turn.draws)) for turn in turns)
    return by_ranks > min(most_deals, _DEALS_FOR_A_STATE * most) and count * orders * 2 ** (count - 1) > most


def _turns(cone: Cone, groups: Sequence[Sequence[Key]]) -> list[_Turn]:
    made = {draw: at for at, draws in enumerate(groups) for draw in draws}
    last = dict(made)
    gates: list[list[Key]] = [[] for _ in groups]
    for key, gate in cone.gates.items():
        at = made[key] = last[key] = max(map(made.__getitem__, gate.inputs))
        gates[at].append(key)
        last.update((each, at) for each in gate.inputs if last[each] < at)
    last.update(dict.fromkeys(cone.outputs, len(groups)))
    turns, held = [], list[Key]()
    for at, draws in enumerate(groups):
        held = [key for key in (*held, *draws, *gates[at]) if last[key] > at]
        turns.append(_Turn(draws, gates[at], held))
    return turns


class _PatternSweep:
    """Deals the draws of a cone, in at most `most_deals` steps from one state to another."""

    def __init__(self, cone: Cone, face: Face, most_deals: int) -> None:
        self._cone, self._face, self._deals_left = cone, face, most_deals
        self._asked = next((at for at, key in enumerate(cone.outputs) if key in face.nodes), None)
        self._found = Counter[
            tuple[tuple[Value, ...], int]
        ]()  # by the results, and the values used in the asked one's orbit
        self._dealt = Counter[int | None]()  # by urn
        self._shown: list[Key] = []  # the nodes that are held, and show the face
        self._others: list[Key] = []

    def weights(self, turns: Sequence[_Turn]) -> Mapping[tuple[Value, ...], int]:
        """The weight of each combination of the outputs' values, with the evidence."""
        states: _States = {((), ()): 1}
        for turn in turns:
            crowd = _FEW_STATES
            for dealt in range(len(turn.draws)):
                if dealt and len(states) > crowd and turn is turns[-1]:
                    states = self._unsettled(states, turn, dealt)
                    crowd = _FEW_STATES + 2 * len(states)
                states = self._with_a_draw(states, self._cone.urns.get(turn.draws[0]))
            if not states:
                break
            states = self._unsettled(states, turn, len(turn.draws)) if turn is turns[-1] else self._read(states, turn)
        weights = Counter[tuple[Value, ...]]()
        for results, weight in self._spread():
            weights[results] += weight
        return weights

    def _with_a_draw(self, states: _States, urn: int | None) -> _States:
        after: _States = {}
        following = cache(lambda pattern: list(self._following(pattern, urn)))
        for (pattern, others), weight in states.items():
            deals = following(pattern)
            budget.spend(Price.STEP * len(deals))
            self._deals_left -= len(deals)
            if self._deals_left < 0 or len(after) > limits.current().max_values:
                raise _TooMany
            for grown, ways in deals:
                after[grown, others] = after.get((grown, others), 0) + weight * ways
        self._dealt[urn] += 1
        return after

    def _following(self, pattern: _Pattern, urn: int | None) -> Iterator[tuple[_Pattern, int]]:
        """The patterns that one more draw can make, with their weights. An order has yet to choose its values."""
        is_ordered, start = self._face.is_ordered, 0
        used = Counter([shown.orbit for shown in pattern])
        for number, orbit in enumerate(self._face.orbits):
            end, unused = start + used[number], len(orbit.values) - used[number]
            # Each is the part of the pattern that a value replaces, and the number of values that give the same.
            places = [(at, at + 1, 1) for at in range(start, end)]
            if not is_ordered:
                runs = (list(run) for _, run in groupby(range(start, end), pattern.__getitem__))
                places = [(run[0], run[0] + 1, len(run)) for run in runs]
            if unused:
                places += [(at, at, 1) for at in range(start, end + 1)] if is_ordered else [(end, end, unused)]
            for left, right, times in places:
                _, gone, nodes, new = pattern[left] if left < right else (number, (), (), ())
                for share, weight in enumerate(orbit.shares):
                    if ways := weight - gone.count((urn, share)):
                        taken = () if urn is None else tuple(sorted((*gone, (urn, share))))
                        shown = _Shown(number, taken, nodes, tuple(sorted((*new, share))))
                        grown = (*pattern[:left], shown, *pattern[right:])
                        yield grown if is_ordered else tuple(sorted(grown)), times * ways
            start = end

    def _count(self, pattern: _Pattern, results: Sequence[Value], weight: int) -> None:
        """Adds the weight of all the outcomes with this pattern, of which one gives the outputs these results."""
        face, used = self._face, Counter([shown.orbit for shown in pattern])
        if face.is_ordered:
            weight *= math.prod(math.comb(len(face.orbits[at].values), size) for at, size in used.items())
        self._found[tuple(results), 0 if self._asked is None else used[face.places[results[self._asked]][0]]] += weight

    def _spread(self) -> Iterator[tuple[tuple[Value, ...], int]]:
        """The results with their weights, where an output that shows the face takes each value of its orbit."""
        face, asked = self._face, self._asked
        for (results, used), weight in self._found.items():
            if asked is None:
                yield results, weight
                continue
            number, below = face.places[results[asked]]
            size = len(values := face.orbits[number].values)
            budget.spend(Price.ROW * size)
            ways = [math.comb(at, below) * math.comb(size - at - 1, used - below - 1) for at in range(size)]
            ways = ways if face.is_ordered else [1] * size
            share = weight // sum(ways)
            for value, its in zip(values, ways, strict=True):
                yield (*results[:asked], value, *results[asked + 1 :]), share * its

    def _outcome(self, draws: Sequence[Key], pattern: _Pattern) -> tuple[Value, ...]:
        """One outcome with the pattern, which uses the first values of each orbit: the nodes shown, then the draws."""
        values: list[Value] = [0] * len(self._shown)
        positions, before, at = list[int](), -1, 0
        for number, _, nodes, new in pattern:
            orbit, at, before = self._face.orbits[number], at + 1 if number == before else 0, number
            for node in nodes:
                values[node] = orbit.values[at]
            positions += map(orbit.positions[at].__getitem__, new)
        return *values, *[self._cone.values[draw][at] for draw, at in zip(draws, positions, strict=True)]

    def _columns(self, states: _States, draws: Sequence[Key]) -> dict[Key, _Column]:
        outcome = cache(partial(self._outcome, draws))
        rows = [outcome(pattern) + others for pattern, others in states]
        return dict(zip([*self._shown, *draws, *self._others], zip(*rows, strict=True), strict=True))

    def _read(self, states: _States, turn: _Turn) -> _States:
        """The states that the evidence allows once the turn's gates are run, with only the nodes that are held."""
        cone, columns = self._cone, self._columns(states, turn.draws)
        for key in turn.gates:
            budget.spend(Price.CELL * len(states))
            gate = cone.gates[key].gate
            columns[key] = list(map(gate.function, *map(columns.__getitem__, gate.inputs)))
        tests = [map(cone.allowed[key].__contains__, columns[key]) for key in columns.keys() & cone.allowed.keys()]
        self._shown = [key for key in turn.held if key in self._face.nodes]
        self._others = [key for key in turn.held if key not in self._face.nodes]
        after: _States = {}
        kept, split = cache(self._kept), len(self._shown)
        rows = zip(states.items(), *(columns[key] for key in (*self._shown, *self._others)), strict=True)
        for ((pattern, _), weight), *values in compress(rows, map(all, zip(states, *tests, strict=True))):
            state = kept(pattern, *values[:split]), tuple(values[split:])
            after[state] = after.get(state, 0) + weight
        return after

    def _kept(self, pattern: _Pattern, *values: Value) -> _Pattern:
        """The pattern in which the nodes shown have these values of its `_outcome`."""
        nodes: dict[Value, tuple[int, ...]] = {}
        for node, value in enumerate(values):
            nodes[value] = (*nodes.get(value, ()), node)
        found = [
            _Shown(number, shown.gone, nodes.get(value, ()), ())
            for number, run in groupby(pattern, lambda shown: shown.orbit)
            for shown, value in zip(run, self._face.orbits[number].values, strict=False)
        ]
        return tuple(found if self._face.is_ordered else sorted([each for each in found if each.gone or each.nodes]))

    def _unsettled(self, states: _States, turn: _Turn, dealt: int) -> _States:
        """Counts the states whose result no further draw of the last turn can change, and returns the rest."""
        cone = self._cone
        bounds = {key: (column, column) for key, column in self._columns(states, turn.draws[:dealt]).items()}
        readers = Counter(
            [*cone.outputs, *cone.allowed, *(each for key in turn.gates for each in cone.gates[key].inputs)]
        )
        for key in turn.gates:
            budget.spend(Price.STEP + Price.CELL * len(states))
            gate = cone.gates[key].gate
            its = _bounds(gate, [bounds.get(each) for each in gate.inputs], len(states))
            if its and (its[0] is its[1] or key not in self._face.nodes):  # one outcome bounds no other's faces
                bounds[key] = its
            for each in gate.inputs:
                readers[each] -= 1
                if not readers[each]:
                    bounds.pop(each, None)
        observed = [key for key in (*turn.draws, *turn.gates) if key in cone.allowed]
        tests = [
            (cache(partial(_verdicts, cone.allowed[key], cone.values[key])), *bounds[key])
            for key in observed
            if key in bounds
        ]
        is_bounded = all(key in bounds for key in (*observed, *cone.outputs))
        total, rest, urn = sum(cone.weights.values()), len(turn.draws) - dealt, cone.urns.get(turn.draws[0])
        ways = total**rest if urn is None else math.perm(total - self._dealt[urn], rest)
        unsettled: _States = {}
        for at, (state, weight) in enumerate(states.items()):
            verdicts = [test(low[at], high[at]) for test, low, high in tests]
            if not all(map(any, verdicts)):
                continue
            ends = [[bounds[key][end][at] for key in cone.outputs] for end in (0, 1)] if is_bounded else None
            if ends and ends[0] == ends[1] and all(map(all, verdicts)):
                self._count(state[0], ends[0], weight * ways)
            else:
                unsettled[state] = weight
        return unsettled


def _bounds(gate: Gate, inputs: Sequence[_Bounds | None], size: int) -> _Bounds | None:
    """Bounds on a gate from those on its inputs, which are None where nothing is known."""
    if not any(inputs):
        return None
    known = [each[0] for each in inputs if each and each[0] is each[1]]
    if len(known) == len(inputs):
        return (column := list(map(gate.function, *known))), column
    if gate.applies == "count_distinct" and known:
        least = [len(set(values)) for values in zip(*known, strict=True)]
        return least, [min(each + len(inputs) - len(known), len(gate.values)) for each in least]
    if gate.operator in _RISING:
        ends = [
            each or ([min(domain)] * size, [max(domain)] * size)
            for each, domain in zip(inputs, map(as_whole, gate.domains), strict=True)
        ]
        lows, highs = zip(*ends, strict=True)
        return list(map(gate.function, *lows)), list(map(gate.function, *highs))
    if gate.operator and is_whole_domain(gate.values) and len(inputs) == 1 and inputs[0]:
        found = list(map(cache(partial(_results, gate.function, gate.domains[0])), *inputs[0]))
        return list(map(min, found)), list(map(max, found))
    return None


def _results(function: Callable[[Value], Value], domain: _Column, low: Any, high: Any) -> set[Value]:
    """What the function gives at the values between two bounds, which are whole numbers if they differ."""
    return {function(low)} if low == high else {function(value) for value in domain if low <= value <= high}


def _verdicts(allowed: Collection[Value], domain: _Column, low: Value, high: Value) -> set[Value]:
    return _results(allowed.__contains__, domain, low, high)

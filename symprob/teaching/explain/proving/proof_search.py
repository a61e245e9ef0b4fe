"""The shortest proof that is found by rewriting both sides of a comparison until they meet."""

import heapq
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from itertools import count, islice
from typing import NamedTuple

from symprob import budget
from symprob.budget import Price, Share, Undecided
from symprob.errors import ModelError
from symprob.inference.tables import Underdetermined
from symprob.maths.numbers import UndefinedValue
from symprob.model.terms import (
    ZERO,
    Aggregate,
    Indexed,
    Op,
    Term,
    all_of,
    free_symbols,
    has_probability,
    measures_in,
    walk,
)
from symprob.teaching import laws
from symprob.teaching.explain.moves import Move, operands_of, quantities
from symprob.teaching.explain.numerals import TooLong, fraction_value
from symprob.teaching.explain.proving import bounding_laws, event_laws, member_laws, moment_laws
from symprob.teaching.explain.proving.event_laws import Moves, moves_by
from symprob.teaching.explain.proving.grounds import Grounds
from symprob.teaching.explain.proving.proof_lines import arranged, rewritable_parts, rewritten, slopes, without_units


class Law(NamedTuple):
    """`cost` is 10 for a plain step. Laws with a `stage`, the lowest first, take any line to a normal form."""

    moves: Moves
    cost: int = 10
    stage: int | None = None
    is_a_bound: bool = False


# Facts, definitions and axioms, which need no proof.
_FIRST_PRINCIPLES = (
    Law(event_laws.given_number, 4, stage=0),
    Law(event_laws.fixed_by_the_facts, 12, stage=0),
    Law(member_laws.as_drawn, 5, stage=0),
    Law(event_laws.by_name, 6, stage=1),
    Law(event_laws.given_equation, 6),
    Law(event_laws.stated_independence, 8, stage=2),
    Law(member_laws.stated_product, 8, stage=2),
    Law(event_laws.definition),
    Law(event_laws.to_joints, stage=5),
    Law(event_laws.factorization, 14),
    Law(event_laws.logic, 6),
    Law(bounding_laws.squaring),
    Law(event_laws.simpler_event, 5, stage=2),
    Law(event_laws.sum_over_outcomes, stage=9),
    Law(event_laws.additivity, 9, stage=6),
    Law(event_laws.in_pieces, 14),
    Law(member_laws.disjoint_union),
    Law(member_laws.of_a_partition),
    Law(member_laws.of_an_extreme, 6, stage=1),
    Law(event_laws.of_a_log, 6, stage=4),
    Law(member_laws.by_induction, 4, stage=1),
    Law(event_laws.regrouping, 5, stage=4),
    Law(moment_laws.definition, 14),
    Law(moment_laws.of_an_event, 6, stage=3),
    Law(moment_laws.mean_as_a_sum, 20, stage=10),
    Law(bounding_laws.non_negativity, is_a_bound=True),
    Law(bounding_laws.among_its_values, is_a_bound=True),
    Law(bounding_laws.stated, 6, is_a_bound=True),
)
# In the order of a book, so that each is proved from those before it.
_THEOREMS = (
    Law(event_laws.without_a_denial, 9, stage=7),
    Law(moves_by(laws.marginalization), 11),
    Law(member_laws.marginalization),
    Law(event_laws.of_a_denial, 6, stage=7),
    Law(event_laws.complement, 8),
    Law(member_laws.opposite),
    Law(bounding_laws.at_most_one, is_a_bound=True),
    Law(bounding_laws.monotonicity, 12, is_a_bound=True),
    Law(event_laws.union_of_two, stage=7),
    Law(event_laws.of_an_intersection, 11),
    Law(event_laws.by_inclusion_exclusion, 22),
    Law(moves_by(laws.product_rule), 9),
    Law(event_laws.joining, 9),
    Law(event_laws.definition_given_more),
    Law(event_laws.from_what_is_stated, 12),
    Law(moves_by(laws.chain_rule), 11),
    Law(member_laws.chain_rule),
    Law(event_laws.summing_out, 19, stage=3),
    Law(moves_by(laws.total_probability), 11),
    Law(member_laws.total_probability),
    Law(moves_by(laws.bayes), 12),
    Law(member_laws.without_other_members),
    Law(member_laws.independent_product),
    Law(member_laws.of_a_few),
    Law(event_laws.without_a_condition),
    Law(moves_by(laws.independence), 13, stage=8),
    Law(moment_laws.linearity, 7, stage=4),
    Law(bounding_laws.spread_at_least_zero, is_a_bound=True),
    Law(moment_laws.independence, stage=4),
    Law(moment_laws.from_means, stage=3),
    Law(moment_laws.to_a_spread, 12),
    Law(moment_laws.tower_rule, stage=4),
    Law(moment_laws.total_expectation, 12),
    Law(moment_laws.uncorrelated, 8),
    Law(moment_laws.symmetry, 4),
    Law(moment_laws.of_a_sum, 12),
    Law(moment_laws.of_a_multiple, 12),
    Law(moment_laws.bilinearity, 12),
    Law(bounding_laws.cauchy_schwarz, is_a_bound=True),
    Law(bounding_laws.markov, is_a_bound=True),
    Law(bounding_laws.chebyshev, is_a_bound=True),
)

STRICT = ("<", ">")

_MOST_EXPANSIONS = 60  # on each side
_MORE_EXPANSIONS = 14  # once there is a proof, in search of a shorter one
_MOST_OPTIONS = 8  # of one law at one place
_MOST_ALIKE = 4  # lines with one key
_MOST_STAGES = 12
_MOST_QUANTITIES = 24  # in a line
_EACH_FURTHER_PLACE = 2
_EACH_STRANGER = 3  # a quantity that a line has and the other side has not, or the reverse
_FROM_THE_RIGHT = 1
_EACH_RESPELLING = 8
_EACH_LONE_SUM = 40
_DEAREST_FOR_A_THEOREM = 120  # past this, it is better cited than proved


@dataclass(frozen=True)
class Reached:
    """A line, and the law that led to it from the one before, with its move at each place."""

    line: Term
    cost: int = 0
    before: "Reached | None" = None
    law: Law | None = None
    moves: dict[Term, Move] = field(default_factory=dict)

    @property
    def is_strict(self) -> bool:
        return any(move.rule in STRICT for step in self.path() for move in step.moves.values())

    def path(self) -> list["Reached"]:
        """The steps from its side of the claim."""
        return [*self.before.path(), self] if self.before else []


class Meeting(NamedTuple):
    """Where the two sides lead: to lines that are equal by algebra, or to numbers that compare as is claimed."""

    left: Reached
    right: Reached
    are_equal: bool = True
    cost: int = 0


def meetings(grounds: Grounds, link: str) -> Iterator[Meeting]:
    """Ever better proofs. One that only cites a theorem is followed by a proof of that theorem."""
    options: dict[tuple[Law, Term], list[Move]] = {}
    theorems: Sequence[Law] = _THEOREMS
    while meeting := _Search(grounds, link, (*_FIRST_PRINCIPLES, *theorems), options).best():
        if theorems is not _THEOREMS and meeting.cost > _DEAREST_FOR_A_THEOREM:
            return
        yield meeting
        steps = [*meeting.left.path(), *meeting.right.path()]
        used = [each.law for each in steps if each.law in theorems]
        if not used or not (is_a_citation(grounds, meeting) or all(each.law and each.law.is_a_bound for each in steps)):
            break
        theorems = theorems[: theorems.index(used[-1])]


def reductions(grounds: Grounds) -> list[Reached]:
    """For each quantity in which alone the first side can be written, the shortest way found. The shortest is first."""
    search = _Search(grounds, "=", (*_FIRST_PRINCIPLES, *_THEOREMS), {})
    search.best()
    found: dict[int, Reached] = {}
    for each in sorted(search.in_one_quantity, key=lambda each: each.cost):
        found.setdefault(grounds.keys.of(measures_in(each.line)[0]), each)
    return [each for each in found.values() if each.before]


def is_a_citation(grounds: Grounds, meeting: Meeting) -> bool:
    """Whether it is one law, on one line, that has no quantities but those of the claim."""
    moves = [move for end in (meeting.left, meeting.right) for step in end.path() for move in step.moves.values()]
    own = set(map(grounds.keys.of, measures_in(*grounds.sides)))
    return len(moves) == 1 and not moves[0].before and own >= set(map(grounds.keys.of, measures_in(moves[0].result)))


class _Search:
    def __init__(
        self, grounds: Grounds, link: str, known: Sequence[Law], options: dict[tuple[Law, Term], list[Move]]
    ) -> None:
        self._grounds, self._link, self._options = grounds, link, options
        self._laws = [law for law in known if link != "=" or not law.is_a_bound]
        self._queues: tuple[list[tuple[int, int, Reached]], ...] = ([], [])
        self._costs: tuple[dict[Term, int], ...] = ({}, {})
        self._expanded: tuple[dict[Term, int], ...] = ({}, {})
        self._by_key: tuple[dict[int, list[Reached]], ...] = ({}, {})
        self._numbers: tuple[dict[Fraction, Reached], ...] = ({}, {})
        self._targets = [self._quantities(side) for side in reversed(grounds.sides)]
        self._free = set(free_symbols(grounds.sides[0])) | set(free_symbols(grounds.sides[1]))
        self._turns, self._places = count(), lru_cache(maxsize=1)(rewritable_parts)
        self._most_quantities = max(_MOST_QUANTITIES, len(measures_in(*grounds.sides)))
        self._wants_numbers = not all(map(has_probability, grounds.sides))
        numbers = (link for link in grounds.comparisons if len(measures_in(link)) == 1)
        self._stated = self._quantities(all_of(numbers))
        self.in_one_quantity: list[Reached] = []  # lines that the left side leads to
        self._best: Meeting | None = None

    def best(self) -> Meeting | None:
        """The best that is found before the budget runs out."""
        with suppress(Undecided), budget.allow(Share.LAW_SEARCH):
            self._run()
        return self._best

    def _run(self) -> None:
        for side, line in enumerate(self._grounds.sides):
            self._add(side, start := Reached(line))
            self._to_normal_form(side, start)
        spare = _MORE_EXPANSIONS
        for _ in range(_MOST_EXPANSIONS):
            for side, queue in enumerate(self._queues):
                while queue and self._best and queue[0][2].cost >= self._best.cost:
                    heapq.heappop(queue)
                if queue:
                    self._expand(side, heapq.heappop(queue)[2])
            for side, end in enumerate((self._best.left, self._best.right) if self._best else ()):
                self._expand(side, end)  # one more step may bring them closer
            if self._best and not (spare := spare - 1):
                break

    def _quantities(self, line: Term) -> set[int]:
        return set(map(self._grounds.keys.of, measures_in(line)))

    def _moves(self, side: int, law: Law, line: Term) -> dict[Term, list[Move]]:
        """The law's moves at each place. A bound must take the line towards the other side."""
        found = {}
        for place in self._places(line):
            if (law, place) not in self._options:
                budget.spend(Price.VALUE)
                self._options[law, place] = []
                with suppress(TooLong, Underdetermined, UndefinedValue, ModelError):
                    moves = islice(law.moves(self._grounds, place), _MOST_OPTIONS)
                    self._options[law, place] = [move for move in moves if not self._hides_a_symbol(move.result)]
            found[place] = self._options[law, place]
            if law.is_a_bound and found[place]:
                upwards = 1 if (self._link[0] == "<") == (side == 0) else -1
                signs = slopes(line, place, self._grounds.is_never_negative)
                wanted = "<" if signs == {upwards} else ">" if signs == {-upwards} else None
                found[place] = [move for move in found[place] if move.rule[0] == wanted]
        return {place: moves for place, moves in found.items() if moves}

    def _hides_a_symbol(self, term: Term) -> bool:
        return any(isinstance(it, Aggregate) and not self._free.isdisjoint(it.symbols) for it in walk(term))

    def _after(self, side: int, start: Reached, law: Law, moves: dict[Term, Move]) -> Reached:
        budget.spend(Price.MOVE)
        sums = [each for each in moves if isinstance(each, Aggregate | Indexed | Op)]
        moves = {it: move for it, move in moves.items() if not any(it in rewritable_parts(each)[1:] for each in sums)}
        line = rewritten(start.line, {place: move.result for place, move in moves.items()})
        cost = law.cost + _EACH_FURTHER_PLACE * (len(moves) - 1) + _FROM_THE_RIGHT * side
        is_tidied = law.is_a_bound or ZERO in operands_of("+", start.line)
        return Reached(without_units(line) if is_tidied else line, start.cost + cost, start, law, moves)

    def _to_normal_form(self, side: int, reached: Reached, last_stage: float = math.inf) -> None:
        staged = sorted(
            (law for law in self._laws if law.stage is not None and law.stage <= last_stage),
            key=lambda law: law.stage or 0,
        )
        seen = {reached.line}

        def following(start: Reached) -> Iterator[Reached]:
            for law in staged:
                if moves := {place: its[0] for place, its in self._moves(side, law, start.line).items()}:
                    yield self._after(side, start, law, moves)

        for _ in range(_MOST_STAGES):
            step = next((each for each in following(reached) if each.line not in seen), None)
            if step is None or len(measures_in(step.line)) > self._most_quantities:
                return
            self._add(side, reached := step)
            seen.add(step.line)

    def _expand(self, side: int, start: Reached) -> None:
        """Each move at one place, and the like moves at all places at once. Numbers go in as soon as they can."""
        if self._expanded[side].setdefault(start.line, start.cost + 1) <= start.cost:
            return
        self._expanded[side][start.line], fresh = start.cost, []
        for law in self._laws:
            if self._best and start.cost + law.cost >= self._best.cost:
                continue
            found = self._moves(side, law, start.line)
            choices = [{place: move} for place, moves in found.items() for move in moves]
            for at in range(2 if len(found) > 1 else 0):
                choices.append({place: moves[min(at, len(moves) - 1)] for place, moves in found.items()})
            for moves in choices:
                if self._add(side, step := self._after(side, start, law, moves)) and self._wants_numbers:
                    fresh.append(step)
        for step in fresh:
            self._to_normal_form(side, step, last_stage=0)

    def _add(self, side: int, reached: Reached) -> bool:
        """Whether the line is new, or is reached more cheaply than before."""
        line, cost = reached.line, reached.cost
        if self._costs[side].get(line, cost + 1) <= cost or len(own := self._quantities(line)) > self._most_quantities:
            return False
        self._costs[side][line] = cost
        rank = cost + _EACH_STRANGER * len((own ^ self._targets[side]) - self._stated)
        heapq.heappush(self._queues[side], (rank, next(self._turns), reached))
        if not side and len(own) == 1 and len(quantities(line)) == 1 and not free_symbols(quantities(line)[0]):
            self.in_one_quantity.append(reached)
        key = self._grounds.keys.of(line)
        alike = self._by_key[side].setdefault(key, [])
        alike[:] = sorted([*alike, reached], key=lambda each: each.cost)[:_MOST_ALIKE]
        for other in self._by_key[1 - side].get(key, ()):
            if self._link not in STRICT or reached.is_strict or other.is_strict:
                self._meet(Meeting(other, reached) if side else Meeting(reached, other))
        if self._link != "=" and not own and (value := fraction_value(line)) is not None:
            self._numbers[side].setdefault(value, reached)
            for its, other in self._numbers[1 - side].items():
                if its != value and (value < its) == ((self._link[0] == "<") == (side == 0)):
                    self._meet(Meeting(other, reached, False) if side else Meeting(reached, other, False))
        return True

    def _meet(self, meeting: Meeting) -> None:
        """Algebra is dearer the less plain it is: where an event is spelled anew, or a sum is not on both lines."""
        if self._best and meeting.left.cost + meeting.right.cost >= self._best.cost:
            return
        lines = meeting.left.line, meeting.right.line
        spellings = [set(map(arranged, measures_in(each))) for each in lines]
        all_spellings, keys = spellings[0] | spellings[1], set.union(*map(self._quantities, lines))
        sums = [
            {self._grounds.keys.of(it) for it in rewritable_parts(each) if isinstance(it, Aggregate | Indexed)}
            for each in lines
        ]
        cost = meeting.left.cost + meeting.right.cost + len(spellings[0] ^ spellings[1])
        cost += _EACH_RESPELLING * len(all_spellings) - _EACH_RESPELLING * len(keys - {0, 1})
        cost += _EACH_LONE_SUM * len(sums[0] ^ sums[1])
        if not self._best or cost < self._best.cost:
            self._best = meeting._replace(cost=cost)

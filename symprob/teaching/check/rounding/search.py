"""The search for a reading of a step's rounded numbers under which it holds exactly.

A number on the right may be read as any of its `Candidates`. One on the left is read as written, or as what it stood
for in the step before. The likeliest readings are tried first, and then all of them, so a step is refuted only when
none is left. A search that runs out of budget raises `Undecided`.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain

from symprob import budget
from symprob.budget import Price, Share, Undecided
from symprob.inference.decide import decide
from symprob.inference.decision import Decision
from symprob.inference.engine import Engine, Witness
from symprob.inference.propositions import Evaluation, Step
from symprob.inference.tables import Underdetermined
from symprob.maths.numbers import Scalar, UndefinedValue, divide, from_sympy, subtract, to_sympy
from symprob.model.functions import apply
from symprob.model.terms import Const, Term, free_symbols, with_children
from symprob.teaching.check.known_values import has_names
from symprob.teaching.check.rounding.alignment import aligning_meanings, kept_in_place
from symprob.teaching.check.rounding.candidates import Candidates
from symprob.teaching.check.rounding.enclosures import Enclosure, least_enclosure, may_meet, point
from symprob.teaching.check.rounding.parts import LinePart, Sample, group_values, leaves, part_values
from symprob.teaching.check.rounding.propagation import LiteralOptions, reaching, value_range
from symprob.teaching.check.rounding.tolerance import Literal, LiteralMeanings, Rule, as_literal, nearest_to


@dataclass(frozen=True)
class LineReading:
    """A line with some of its literals read as what they stand for. `line` is what it then comes to, exactly."""

    meanings: LiteralMeanings
    line: Term

    @property
    def key(self) -> Hashable:
        return frozenset(self.meanings.items()), self.line


@dataclass(frozen=True)
class Rounding:
    """A reading of both sides of a step, with the decision that it holds."""

    before: LineReading
    after: LineReading
    decision: Decision[Evaluation]

    @property
    def new_meanings(self) -> LiteralMeanings:
        """Those of the numbers that this step rounded, and did not copy from the line before."""
        copied = {(literal.spelling, value) for literal, value in self.before.meanings.items()}
        return {each: value for each, value in self.after.meanings.items() if (each.spelling, value) not in copied}


_Method = Callable[[LineReading], Rounding | None]  # finds a reading of the right side, given one of the left


class ReadingSearch:
    """The search for one step. `as_written` is its decision at face value; `previous` is for the step before."""

    def __init__(
        self, candidates: Candidates, as_written: Decision[Evaluation], previous: "ReadingSearch | None"
    ) -> None:
        self.candidates, self.as_written, self.previous = candidates, as_written, previous
        self._step, self._engine = candidates.step, candidates.numbers.engine
        self._left_as_written = LineReading({}, self._step.left)
        self._found: Rounding | None = None
        self._is_refuted = False
        self._by_any_method: dict[Hashable, Rounding | None] = {}
        self._doubt = ""  # why some reading was neither proved nor refuted

    def find(self) -> Rounding | None:
        """A reading that holds, or None if each one is refuted."""
        with suppress(Undecided), budget.allow(Share.LIKELY_READINGS):
            self._read_earlier_steps()
            if self._is_out_of_reach():
                self._is_refuted = True
                return None
        attempts: list[tuple[Iterator[LineReading], _Method]] = [
            (self._likely_uses(), self._by_alignment),
            (self._likely_uses(), self._by_values_at_hand),
            (self._likely_uses(), self._by_any_values),
            (self._mixed_uses(self._earlier(ReadingSearch.likely_readings)), self._by_alignment),
        ]
        for uses, method in attempts:  # each has its own budget, so that a long search cannot starve a short one
            with suppress(Undecided), budget.allow(Share.LIKELY_READINGS):
                if found := next(filter(None, map(method, uses)), None):
                    self._found = found
                    return found
        with budget.allow(Share.VERDICT):
            self._found = next(self.every_reading(), None)
        self._is_refuted = self._found is None
        return self._found

    def find_by_alignment(self) -> Rounding | None:
        """A reading that keeps the shape of the line, if one is found at once."""
        with suppress(Undecided), budget.allow(Share.SIDE_QUESTION):
            return next(iter(self._aligned_readings), None) if self.candidates.literals else None
        return None

    def is_near(self) -> bool:
        """Whether rounding on the right could account for the gap between the sides, whatever the rules allow."""
        with suppress(Undecided), budget.allow(Share.SIDE_QUESTION):
            if self.reach and type(self._step) is Step and self._step.link == "=":
                left, right = self._as_used(self._left_as_written).value, value_range(self._right, self.reach)
                return left is not None and right is not None and may_meet(left, right)
        return False

    # What the search for the next step asks of this one.

    def may_leave_roundings(self) -> bool:
        """Whether a number on the right may stand for something other than itself."""
        if self._is_refuted or not self.reach:
            return False
        is_plain = self.as_written.holds and self._step.link == "=" and self.source is None
        return bool(self._aligned_readings) or not is_plain

    @cached_property
    def reach(self) -> LiteralOptions:
        """For each literal on the right, one range that holds all that it could stand for."""
        return self.candidates.reach(self._earlier_reach)

    def likely_readings(self) -> list[Rounding]:
        """The readings that were found, or that keep the shape of the line."""
        return self._aligned_readings if self._found is None else [self._found, *self._aligned_readings]

    @cached_property
    def _aligned_readings(self) -> list[Rounding]:
        return list(filter(None, map(self._by_alignment, self._likely_uses())))

    def every_reading(self) -> Iterator[Rounding]:
        """One reading that holds for each use of the left side that has any. At the end, any doubt is `Undecided`."""
        for use in _distinct(chain(self._likely_uses(), self._mixed_uses(self._earlier(ReadingSearch.every_reading)))):
            if use.key not in self._by_any_method:
                self._by_any_method[use.key] = self._by_alignment(use) or self._by_a_full_search(use)
            if found := self._by_any_method[use.key]:
                yield found
        if self._doubt:
            raise Undecided(self._doubt)

    # The readings of the left side. Each is called a use.

    def _earlier(self, readings: Callable[["ReadingSearch"], Iterable[Rounding]]) -> Iterator[LineReading]:
        if self.source:
            yield from (each.after for each in readings(self.source) if each.after.meanings)

    @cached_property
    def source(self) -> "ReadingSearch | None":
        """The search for the step before, if it may have left a number in the line that stands for something."""
        return self.previous if self.previous and self.previous.may_leave_roundings() else None

    @property
    def knows_its_source(self) -> bool:
        return "source" in vars(self)

    def _read_earlier_steps(self) -> None:
        """From the first one on, since each needs the one before, and a long chain would recurse too deeply."""
        searches = [self]
        while (previous := searches[-1].previous) and not searches[-1].knows_its_source:
            searches.append(previous)
        for search in reversed(searches):
            _ = search.source

    def _likely_uses(self) -> Iterator[LineReading]:
        """The left side as written, and then with all its numbers as what they stood for."""
        yield from _distinct(chain([self._left_as_written], self._earlier(ReadingSearch.likely_readings)))

    def _mixed_uses(self, earlier: Iterable[LineReading]) -> Iterator[LineReading]:
        """Some numbers as written and some as what they stood for, where that could bring the sides together."""
        for reading in earlier:
            yield reading
            options = {each: [value, point(each.value)] for each, value in reading.meanings.items() if value.is_point}
            kept = self._kept(self._left_as_written) or self._kept(reading)
            options |= {each: [kept[each]] for each in options if each in kept}
            right = value_range(self._right, self.reach)
            wanted = self._wanted(right, value_range(self._left, options), is_on_the_left=True)
            for meanings in reaching(self._left, options, wanted):
                budget.spend(Price.STEP * len(options) ** 2)  # for laying the next line over it
                yield _read_as(self._step.left, meanings)

    # The readings of the right side, given one of the left.

    def _by_alignment(self, use: LineReading) -> Rounding | None:
        meanings = aligning_meanings(
            self._as_used(use), self._right, partial(self.candidates.in_place_of, use.meanings)
        )
        return self._verified(use, meanings or {})

    def _kept(self, use: LineReading) -> LiteralMeanings:
        """The literals that a long line pins. None are if a term is out of place only for repeating a decimal."""
        lenient = replace(self.candidates, waived={*self.candidates.waived, Rule.STATED_DECIMAL})

        def kept(candidates: Candidates) -> LiteralMeanings:
            return kept_in_place(self._as_used(use), self._right, partial(candidates.in_place_of, use.meanings))

        return found if (found := kept(self.candidates)) and found.keys() == kept(lenient).keys() else {}

    def _by_values_at_hand(self, use: LineReading, regrouped: bool = False) -> Rounding | None:
        return self._searched(use, self._part_values(use, regrouped))

    def _by_any_values(self, use: LineReading, regrouped: bool = False) -> Rounding | None:
        """Lets long literals be any value that rounds to them; at first only those that are no value at hand."""
        if not (long := self.candidates.long_literals):
            return None
        values = self._part_values(use, regrouped)
        new = [each for each in long if point(each.value) not in values]
        found = self._searched(use, values, new) if 0 < len(new) < len(long) else None
        return found or self._searched(use, values, long)

    def _by_a_full_search(self, use: LineReading) -> Rounding | None:
        """Tries regrouped parts too. If it holds as written, only an inequality leaves room for roundings."""
        if self.as_written.holds and not use.meanings:
            return None if self._step.link == "=" else self._by_values_at_hand(use)
        found = self._by_values_at_hand(use, regrouped=True) or self._by_any_values(use, regrouped=True)
        return found or self._by_bounds(use)

    def _by_bounds(self, use: LineReading) -> Rounding | None:
        """A lone decimal, after a line that the facts do not fix, but bound so closely that each value rounds to it."""
        step, literal = self._step, as_literal(self._step.right)
        if not literal or literal.is_whole or type(step) is not Step or step.link != "=" or not has_names(use.line):
            return None
        if not self.candidates.in_place_of({}, literal, self._as_used(use)):
            return None
        ends = nearest_to(literal)
        for link, end in ((">=", ends.low), ("<=", ends.high)):
            if not (decision := self._decided(Step(use.line, link, Const(end), within=step.within))).holds:
                return None
        return Rounding(use, LineReading({literal: ends}, use.line), decision)

    def _part_values(self, use: LineReading, regrouped: bool) -> list[Enclosure]:
        line = self._as_used(use)
        if self.candidates.is_lone or not self.candidates.needs_parts:
            return [line.value] if line.value else []
        return part_values(line) + group_values(line, self._right) if regrouped else part_values(line)

    def _searched(self, use: LineReading, parts: list[Enclosure], ranged: Collection[Literal] = ()) -> Rounding | None:
        options = self.candidates.options(use.meanings, parts, self._kept(use), ranged)
        wanted = self._wanted(self._sample.value(use.line), value_range(self._right, options))
        return next(filter(None, (self._verified(use, each) for each in reaching(self._right, options, wanted))), None)

    # Whether a reading holds.

    def _verified(self, use: LineReading, meanings: LiteralMeanings) -> Rounding | None:
        after = _read_as(self._step.right, meanings)
        if not all(value.is_point for value in after.meanings.values()):
            return self._verified_in_ranges(use, after) if type(self._step) is Step else None
        if not use.meanings and not after.meanings:
            return None  # the step as written, which has had its decision
        step = self._step.between(use.line, after.line)
        if type(step) is Step and not _can_hold(self._sample, use.line, step.link, after.line, {}):
            return None
        decision = self._decided(step)
        return Rounding(use, after, decision) if decision.holds else None

    def _decided(self, step: Step) -> Decision[Evaluation]:
        decision = decide(self._engine, step, Share.ONE_READING)
        if decision.verdict == "undecided":
            self._doubt = decision.reason
        return decision

    def _verified_in_ranges(self, use: LineReading, after: LineReading) -> Rounding | None:
        """Some values in the ranges must make it hold, and the same values in every distribution."""
        step, meanings = self._step, after.meanings
        if not _can_hold(self._sample, use.line, step.link, step.right, meanings):
            return None
        left, right = self._sample.value(use.line), self._sample.part(step.right, meanings)
        # A range of values is exact, by the intermediate value theorem, only if no literal in it is used twice.
        is_exact = right.value is not None and len(right.literals) == len(set(right.literals))
        if left and is_exact and all(map(self._is_constant, leaves(right))):
            decision = self._decided(Step(use.line, "=", Const(left.low), within=step.within))
            if step.link == "=":
                return Rounding(use, LineReading(meanings, Const(left.low)), decision) if decision.holds else None
            if decision.holds:
                return Rounding(use, after, decision)
        return self._fitted(use, meanings)

    def _fitted(self, use: LineReading, ranges: LiteralMeanings) -> Rounding | None:
        """Guesses values from the samples so far. Each counterexample to a guess is one more sample."""
        step, seen = self._step, [self._sample]
        while len(seen) <= len(ranges) + 1 and (values := _fit(seen, use.line, step.right, ranges)) is not None:
            after = _read_as(step.right, values)
            decision = self._decided(step.between(use.line, after.line))
            if decision.holds and all(may_meet(ranges[literal], value) for literal, value in values.items()):
                return Rounding(use, after, decision)
            if decision.failure is None:
                break
            seen.append(_where_it_fails(self._engine, decision))
            if not _can_hold(seen[-1], use.line, step.link, step.right, ranges):
                return None
        self._doubt = self._doubt or "no exact values were found for its rounded numbers"
        return None

    def _is_constant(self, leaf: LinePart) -> bool:
        if not has_names(leaf.term):
            return True
        if leaf.function:
            return not free_symbols(leaf.term) and self.candidates.numbers.fixed(leaf.term) is not None
        return leaf.value is not None and self._decided(Step(leaf.term, "=", Const(leaf.value.low))).verdict == "proved"

    # What one distribution shows.

    @property
    def _earlier_reach(self) -> LiteralOptions:
        return self.source.reach if self.source else {}

    def _is_out_of_reach(self) -> bool:
        """Whether the sides stay apart whatever their numbers stand for, as they do after most slips."""
        if not self.reach and not self._earlier_reach:
            return True
        right = value_range(self._right, self.reach)
        return not may_meet(self._wanted(value_range(self._left, self._earlier_reach), right), right)

    def _wanted(
        self, known: Enclosure | None, other: Enclosure | None, is_on_the_left: bool = False
    ) -> Enclosure | None:
        """Where one side must lie for the link to hold, given the range of the far side and its own."""
        link = self._step.link
        if type(self._step) is not Step or link == "!=" or known is None:
            return None
        if link == "=":
            return known
        if other is None:
            return None
        both = least_enclosure([*known, *other])
        is_above = link.startswith("<") != is_on_the_left
        return Enclosure(known.low, both.high) if is_above else Enclosure(both.low, known.high)

    def _as_used(self, use: LineReading) -> LinePart:
        line = self._sample.part(self._step.left, use.meanings) if use.meanings else self._left
        return line if line.value and line.value.is_point else replace(line, value=self._sample.value(use.line))

    @cached_property
    def _left(self) -> LinePart:
        return self._sample.part(self._step.left, {})

    @cached_property
    def _right(self) -> LinePart:
        return self._sample.part(self._step.right, {})

    @cached_property
    def _sample(self) -> Sample:
        """Where the step fails as written. If it fails nowhere, any distribution in which its left side has a value."""
        sample = _where_it_fails(self._engine, self.as_written)
        if self.as_written.failure or all(map(sample.value, self._step.sides)):
            return sample
        with suppress(UndefinedValue, Underdetermined):
            others = (Sample(each.evaluator(), {}) for each in _distributions(self._engine, self._step))
            return next((each for each in others if each.value(self._step.left)), sample)
        return sample


def _distributions(engine: Engine, step: Step) -> Iterator[Witness]:
    """Plain ones that the facts allow, and last one from the solver in which the step is defined."""
    yield from engine.samples(*step.sides)
    if found := engine.solver(*step.sides).where_defined(step):
        yield found


def _where_it_fails(engine: Engine, decision: Decision[Evaluation]) -> Sample:
    return Sample(decision.evaluator(engine), decision.failure.at if decision.failure else {})


def _distinct(uses: Iterable[LineReading]) -> Iterator[LineReading]:
    seen = set()
    for use in uses:
        budget.spend(Price.STEP)
        if use.key not in seen:
            seen.add(use.key)
            yield use


def _read_as(line: Term, meanings: LiteralMeanings) -> LineReading:
    """The line with these meanings put in. A literal whose meaning is a range stays as written."""
    meanings = {literal: value for literal, value in meanings.items() if value != point(literal.value)}

    def put_in(term: Term) -> Term:
        value = meanings.get(literal) if (literal := as_literal(term)) else None
        return Const(value.low) if value and value.is_point else with_children(term, put_in)

    return LineReading(meanings, put_in(line) if meanings else line)


def _can_hold(sample: Sample, left: Term, link: str, right: Term, meanings: LiteralMeanings) -> bool:
    """False if the link fails in this sample for all values in the ranges. True where a side has no value there."""
    known, possible = sample.value(left), sample.part(right, meanings).value
    if known is None or possible is None:
        return True
    return possible.contains(known.low) if link == "=" else any(apply(link, known.low, end) for end in possible)


def _fit(samples: Sequence[Sample], left: Term, right: Term, meanings: LiteralMeanings) -> LiteralMeanings | None:
    """A value for each range that makes the sides equal in all the samples, supposing the right side linear in them.

    It is a guess, which may lie outside the ranges. None if there is no solution.
    """
    import sympy

    shifts = {literal: sympy.Dummy() for literal, value in meanings.items() if not value.is_point}
    start = meanings | {literal: point(meanings[literal].low) for literal in shifts}
    equations = []
    for sample in samples:
        wanted, base = sample.value(left), sample.part(right, start).value
        ends = [sample.part(right, start | {literal: point(meanings[literal].high)}).value for literal in shifts]
        if wanted and base and all(ends):
            gains = (to_sympy(subtract(end.low, base.low)) for end in ends if end)
            gained = sum(gain * shift for gain, shift in zip(gains, shifts.values(), strict=True))
            equations.append(gained - to_sympy(subtract(wanted.low, base.low)))
    for solution in sympy.linsolve(equations, list(shifts.values())) if equations else ():
        shares = (share.subs(dict.fromkeys(shifts.values(), to_sympy(divide(1, 2)))) for share in solution)
        return meanings | {
            literal: point(from_sympy(to_sympy(meanings[literal].low) + share * _width(meanings[literal])))
            for literal, share in zip(shifts, shares, strict=True)
        }
    return None


def _width(values: Enclosure) -> Scalar:
    return to_sympy(subtract(values.high, values.low))

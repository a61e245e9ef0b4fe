"""What each literal of a line may stand for: the rules of rounding, applied to the values that are at hand."""

from collections.abc import Collection, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from symprob import budget
from symprob.budget import Price
from symprob.checking.enclosures import Enclosure, around, point
from symprob.checking.literals import Literal, Spelling, decimals_in, literals_in, lone_literal
from symprob.checking.numbers import Numbers, has_names, quantities_in
from symprob.checking.parts import LinePart
from symprob.checking.reaching import Options
from symprob.checking.reuse import EarlierResults
from symprob.checking.rounding import (
    LiteralPosition,
    Meanings,
    Rule,
    broken_rule,
    may_stand_for_any_value,
    nearest_to,
    reach_of,
)
from symprob.checking.stated_numbers import StatedNumbers
from symprob.checking.steps import SameChoice, Step
from symprob.exact.arithmetic import Scalar, absolute, order
from symprob.model.terms import Aggregate, Term


@dataclass(frozen=True)
class Candidates:
    """For the literals on the right of a step. `lines` are those of the chain up to its left."""

    numbers: Numbers
    facts: StatedNumbers
    step: Step
    lines: Sequence[Term]
    is_about: bool  # the link was written `≈`
    is_last: bool
    from_parts: bool = True  # whether they may stand for the left side and its parts
    from_any_value: bool = True
    waived: Set[Rule] = frozenset()  # to learn which rule a step fails by

    @cached_property
    def literals(self) -> list[Literal]:
        """Those that could be read as something else."""
        step = self.step
        is_a_bound = step.link != "=" and self.is_lone  # 2/3 <= 0.66 is false, whatever 0.66 is near
        is_a_winner = isinstance(step, SameChoice) and not isinstance(step.right, Aggregate)
        if is_a_bound or is_a_winner or step.link == "!=":  # any change at all would make two sides differ
            return []
        return literals_in(step.right)

    @cached_property
    def is_lone(self) -> bool:
        return lone_literal(self.step.right) is not None

    @cached_property
    def position(self) -> LiteralPosition:
        return LiteralPosition(self.is_lone, self.is_last, self.is_about, self._stated_decimals())

    def _stated_decimals(self) -> Set[Spelling]:
        left, right = self.step.sides
        if not has_names(left) and not has_names(right):
            return {literal.spelling for literal in decimals_in(left)}
        puts_numbers_in = not set(quantities_in(left)) <= set(quantities_in(right))
        return self.facts.decimals if puts_numbers_in and any(decimals_in(right)) else frozenset()

    @cached_property
    def _earlier(self) -> EarlierResults:
        return EarlierResults(self.numbers, self.lines)

    def _may_round(self, literal: Literal) -> bool:
        """Whether any value at all could be rounded to it here."""
        return self._meaning(literal, point(literal.value + literal.unit / 1000)) is not None

    def _meaning(self, literal: Literal, value: Enclosure) -> Enclosure | None:
        """As much of the value as the literal may stand for. Only 0 stands for a negative one."""
        if not value.is_point:
            return value.overlap(nearest_to(literal)) if not literal.is_whole and self._may_round(literal) else None
        broken = broken_rule(literal, value.low if literal.value else absolute(value.low), self.position)
        return value if broken in (None, *self.waived) else None

    def in_place_of(self, before: Meanings, literal: Literal, part: LinePart) -> Enclosure | None:
        """What the literal means where the line before has this part, or None if it may not be there."""
        if part.value is None or literal not in self._open:
            return None
        if part.value in _carried(before, literal):
            return part.value
        if self.from_parts and (meaning := self._meaning(literal, part.value)):
            return meaning
        may_be_reused = part.value.is_point and self._may_reuse(literal, part.value.low)
        return part.value if may_be_reused and self._earlier.in_place_of(literal, part.term, part.value.low) else None

    def rule_against(self, literal: Literal, value: Scalar) -> Rule | None:
        """The rule, waived or not, that a meaning which was found for the literal breaks."""
        is_reused = any(absolute(each.exact) == value for each in self._earlier.written_like(literal))
        return broken_rule(literal, absolute(value), self.position, is_reused)

    def _may_reuse(self, literal: Literal, size: Scalar) -> bool:
        return broken_rule(literal, size, self.position, is_reused=True) in (None, *self.waived)

    @cached_property
    def _open(self) -> frozenset[Literal]:
        return frozenset(self.literals)

    @cached_property
    def needs_parts(self) -> bool:
        return self.from_parts and any(map(self._may_round, self.literals))

    @cached_property
    def long_literals(self) -> list[Literal]:
        """Those that may stand for any value that rounds to them.

        A strict inequality has none: `1/8 < 2 * 0.0625` would hold, as would any whose sides are equal.
        """
        if not self.from_any_value or type(self.step) is not Step or self.step.link in ("<", ">"):
            return []
        return [each for each in self.literals if may_stand_for_any_value(each) and self._may_round(each)]

    def options(self, before: Meanings, parts: Sequence[Enclosure], ranged: Collection[Literal] = ()) -> Options:
        """Each literal that may stand for something, with all that it may be. Those in `ranged` may be any value."""
        sizes = list(dict.fromkeys(each for value in parts for each in (value, -value))) if self.from_parts else []
        found = {}
        for literal in self.literals:
            budget.spend(Price.STEP)
            face = point(literal.value)
            values = list(dict.fromkeys([*_carried(before, literal), *self._at_hand(literal, sizes)]))
            if literal in ranged:
                nearest = nearest_to(literal)
                found[literal] = [nearest, *(each for each in values if each.overlap(nearest) != each)]
            elif others := [each for each in values if each != face]:
                found[literal] = [face, *others] if face in values else [*others, face]
        return found

    def _at_hand(self, literal: Literal, sizes: Sequence[Enclosure]) -> Iterator[Enclosure]:
        if self._may_round(literal):
            window = reach_of(literal)
            near = [*(each for each in sizes if each.overlap(window)), *map(point, self.facts.within(window))]
            yield from filter(None, (self._meaning(literal, each) for each in near))
        yield from (point(size) for size in self._earlier.anywhere(literal) if self._may_reuse(literal, size))

    def reach(self, before: Options) -> Options:
        """For each literal one range that holds all that it could stand for, given those of the line before."""
        found = {}
        for literal in self.literals:
            ends = [end for each in before if each.spelling == literal.spelling for end in before[each][0]]
            ends += reach_of(literal) if self._may_round(literal) else ()
            ends += (absolute(result.exact) for result in self._earlier.written_like(literal))
            if any(order(end, literal.value) for end in ends):
                found[literal] = [around([literal.value, *ends])]
        return found


def _carried(before: Meanings, literal: Literal) -> list[Enclosure]:
    """A number that is copied from the line before may go on standing for what it did there."""
    return [meaning for each, meaning in before.items() if each.spelling == literal.spelling]

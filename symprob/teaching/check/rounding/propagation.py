"""Every way to read a line's literals that brings it to a wanted value.

Ten literals have thousands of readings. Most go unseen: the wanted value is carried down the tree, and a part whose
range misses what it must come to is dropped (hull consistency). The second half of a sum or product is looked up in a
table of its values, so the halves meet in the middle. A long one that must come to a fraction goes to `exact_totals`.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import TypeGuard

from symprob import budget
from symprob.budget import Price
from symprob.maths.numbers import is_rational
from symprob.teaching.check.rounding.enclosures import Enclosure, least_enclosure, may_meet, preimage
from symprob.teaching.check.rounding.exact_totals import adding_to_zero, as_logarithms
from symprob.teaching.check.rounding.parts import LinePart, combine, factor_parts, summand_parts
from symprob.teaching.check.rounding.tolerance import Literal, LiteralMeanings

# What each literal may be, the likeliest first. Any other is as written.
LiteralOptions = Mapping[Literal, Sequence[Enclosure]]
_Outcome = tuple[Enclosure | None, LiteralMeanings]  # what a part comes to, and with which meanings

_MOST_IN_A_TABLE = 5_000
_FEWEST_OPERANDS = 8  # with readings, of a sum or product that counts as long


def value_range(line: LinePart, options: LiteralOptions) -> Enclosure | None:
    """A range that holds the line's value under every choice among the options."""
    return _Propagation(line, options).hull(line)


def reaching(line: LinePart, options: LiteralOptions, wanted: Enclosure | None) -> Iterator[LiteralMeanings]:
    """Each choice among the options under which the line can be in `wanted`, or has no value that is known.

    An option that is a range comes back narrowed to what can serve.
    """
    return (meanings for _, meanings in _Propagation(line, options).outcomes(line, wanted, {}))


def _is_a_fraction(value: Enclosure | None) -> TypeGuard[Enclosure]:
    return value is not None and value.is_point and is_rational(value.low)


class _Propagation:
    def __init__(self, line: LinePart, options: LiteralOptions) -> None:
        self._options = options
        occurring = [literal for literal in line.literals if literal in options]
        self._are_parts_independent = len(occurring) == len(set(occurring))
        self._hulls: dict[LinePart, Enclosure | None] = {}
        self._operands: dict[LinePart, Sequence[LinePart]] = {}
        self._tables: dict[LinePart, dict[Enclosure | None, list[LiteralMeanings]] | None] = {}
        self._asked: set[LinePart] = set()
        self._halves: set[LinePart] = set()

    def _is_settled(self, part: LinePart) -> bool:
        return self._options.keys().isdisjoint(part.literals)

    def _split(self, part: LinePart) -> Sequence[LinePart]:
        """Its operands, as two halves if it is a long sum or product."""
        if part.operator not in ("+", "*") or len(part.operands) <= 2:
            return part.operands
        if part not in self._operands:
            middle = len(part.operands) // 2
            self._operands[part] = [combine(part.operator, h) for h in (part.operands[:middle], part.operands[middle:])]
            self._halves.update(set(self._operands[part]) - set(part.operands))
        return self._operands[part]

    def hull(self, part: LinePart) -> Enclosure | None:
        if part not in self._hulls:
            if self._is_settled(part) or part.operator == "argmax":
                self._hulls[part] = part.value
            elif part.literal:
                self._hulls[part] = least_enclosure([end for option in self._options[part.literal] for end in option])
            else:
                self._hulls[part] = part.image([self.hull(each) for each in self._split(part)])
        return self._hulls[part]

    def outcomes(self, part: LinePart, wanted: Enclosure | None, chosen: LiteralMeanings) -> Iterator[_Outcome]:
        """Each value of the part that may be in `wanted`, with `chosen` extended by the meanings that give it."""
        budget.spend(Price.STEP)
        if not may_meet(self.hull(part), wanted):
            return
        if not part.literals or (part.literal and part.literal not in self._options):
            yield part.value, chosen
        elif part.literal:
            for option in [chosen[part.literal]] if part.literal in chosen else self._options[part.literal]:
                if narrowed := option.overlap(wanted):
                    yield narrowed, chosen | {part.literal: narrowed}
        elif _is_a_fraction(wanted) and (table := self._table(part)) is not None:
            yield from ((value, chosen | each) for value in (wanted, None) for each in table.get(value, ()))
        elif (found := self._exactly(part, wanted)) is None:
            yield from self._combined(part, wanted, chosen)
        elif found:  # one is nearly always enough, so the others are left to the slow way
            yield wanted, chosen | found[0]
            yield from self._combined(part, wanted, chosen)

    def _exactly(self, part: LinePart, wanted: Enclosure | None) -> list[LiteralMeanings] | None:
        """One reading that brings a long sum or product of fractions to a fraction, or none. None for other parts."""
        if not (_is_a_fraction(wanted) and self._are_parts_independent) or part in self._halves:
            return None
        operands = summand_parts(part) if part.operator == "+" else factor_parts(part)
        if len(operands) < _FEWEST_OPERANDS or sum(not self._is_settled(each) for each in operands) < _FEWEST_OPERANDS:
            return None
        readings: list[dict[Fraction, LiteralMeanings]] = []
        for operand in operands:
            readings.append({})
            for count, (value, meanings) in enumerate(self.outcomes(operand, None, {})):
                if not _is_a_fraction(value) or count > _MOST_IN_A_TABLE:
                    return None
                readings[-1].setdefault(Fraction(value.low), meanings)
        lists, total = [list(each) for each in readings], Fraction(wanted.low)
        terms = [*lists, [-total]] if part.operator == "+" else total and as_logarithms([*lists, [1 / total]])
        if not terms:
            return None
        if (taken := adding_to_zero(terms)) is None:
            return []
        found = (list(each.values())[its.index(term)] for each, its, term in zip(readings, terms, taken, strict=False))
        return [{literal: value for meanings in found for literal, value in meanings.items()}]

    def _combined(self, part: LinePart, wanted: Enclosure | None, chosen: LiteralMeanings) -> Iterator[_Outcome]:
        operands = self._split(part)
        if len(operands) == 2:
            combinations = self._pairs(part, wanted, chosen)
        else:
            combinations = self._each_way(operands, wanted and -wanted if part.operator == "neg" else None, chosen)
        for values, meanings in combinations:
            value = part.image(values)
            if may_meet(value, wanted):
                yield value, meanings

    def _pairs(
        self, part: LinePart, wanted: Enclosure | None, chosen: LiteralMeanings
    ) -> Iterator[tuple[list[Enclosure | None], LiteralMeanings]]:
        (first, second), hopeless = self._split(part), set()
        for value, so_far in self.outcomes(first, preimage(part.operator, 0, self.hull(second), wanted), chosen):
            if value in hopeless:
                continue
            is_hopeless = self._are_parts_independent
            for other, meanings in self.outcomes(second, preimage(part.operator, 1, value, wanted), so_far):
                is_hopeless = False
                yield [value, other], meanings
            if is_hopeless:
                hopeless.add(value)

    def _each_way(
        self, operands: Sequence[LinePart], wanted: Enclosure | None, chosen: LiteralMeanings
    ) -> Iterator[tuple[list[Enclosure | None], LiteralMeanings]]:
        if not operands:
            yield [], chosen
            return
        for value, so_far in self.outcomes(operands[0], wanted, chosen):
            yield from (([value, *rest], each) for rest, each in self._each_way(operands[1:], wanted, so_far))

    def _table(self, part: LinePart) -> dict[Enclosure | None, list[LiteralMeanings]] | None:
        """The part's readings by their values, from the second time that it is asked for one, if they are few."""
        if part not in self._asked:
            self._asked.add(part)
            return None
        if part not in self._tables:
            self._tables[part] = self._tabulated(part) if self._are_parts_independent else None
        return self._tables[part]

    def _tabulated(self, part: LinePart) -> dict[Enclosure | None, list[LiteralMeanings]] | None:
        if math.prod(len(self._options[each]) for each in part.literals if each in self._options) > _MOST_IN_A_TABLE:
            return None
        table: dict[Enclosure | None, list[LiteralMeanings]] = {}
        for value, meanings in self._combined(part, None, {}):
            if value and not _is_a_fraction(value):
                return None  # only fractions can be looked up: an irrational number has many spellings
            table.setdefault(value, []).append(meanings)
        return table

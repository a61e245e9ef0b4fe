"""What each literal of a line may stand for: the rules of rounding, applied to the values that are at hand.

Those are the parts of the line before, the numbers in the facts, and the results of earlier chains. A rounded result of
one chain may be used in a later one, as written, for the same quantity.
"""

from collections.abc import Collection, Iterator, Sequence, Set
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from symprob import budget
from symprob.budget import Price, Share, Undecided
from symprob.inference.decide import decide
from symprob.inference.engine import Engine
from symprob.inference.propositions import SameChoice, Step
from symprob.inference.tables import CPT
from symprob.maths.numbers import Scalar, absolute, order, subtract
from symprob.model.claims import Claim, RoundedResult, terms_of
from symprob.model.distributions import Draw, law_terms
from symprob.model.terms import Aggregate, Const, Let, Moment, Op, Prob, Term, is_op, mentioned, walk
from symprob.model.variables import shortest_places
from symprob.teaching.check.known_values import Numbers, has_names, quantities_in
from symprob.teaching.check.rounding.enclosures import Enclosure, least_enclosure, point
from symprob.teaching.check.rounding.normal_table import quoted_point
from symprob.teaching.check.rounding.parts import LinePart
from symprob.teaching.check.rounding.propagation import LiteralOptions
from symprob.teaching.check.rounding.tolerance import (
    Literal,
    LiteralMeanings,
    LiteralPosition,
    Rule,
    Spelling,
    broken_rule,
    decimals_in,
    has_strayed,
    literals_in,
    lone_literal,
    may_stand_for_any_value,
    nearest_to,
    reach_of,
)


@dataclass(frozen=True)
class Candidates:
    """What the literals on the right of a step may stand for. `lines` are those of the chain up to its left."""

    numbers: Numbers
    facts: "StatedNumbers"
    step: Step
    lines: Sequence[Term]
    is_about: bool  # the link was written `≈`
    is_last: bool
    from_parts: bool = True  # whether they may stand for the left side and its parts
    from_any_value: bool = True
    waived: Set[Rule] = frozenset()  # to learn which rule a step fails by

    @cached_property
    def literals(self) -> list[Literal]:
        """The literals on the right that could be read as something else."""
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
    def _earlier(self) -> "_EarlierResults":
        return _EarlierResults(self.numbers, self.lines)

    def _may_round(self, literal: Literal) -> bool:
        """Whether any value at all could be rounded to it here."""
        return self._meaning(literal, point(literal.value + literal.unit / 1000)) is not None

    def _meaning(self, literal: Literal, value: Enclosure) -> Enclosure | None:
        """As much of the value as the literal may stand for. Only 0 stands for a negative one."""
        if not value.is_point:
            return value.overlap(nearest_to(literal)) if not literal.is_whole and self._may_round(literal) else None
        broken = broken_rule(literal, value.low if literal.value else absolute(value.low), self.position)
        return value if broken in (None, *self.waived) else None

    def in_place_of(self, before: LiteralMeanings, literal: Literal, part: LinePart) -> Enclosure | None:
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
        """Whether the values of the left side's parts could be of any use."""
        return self.from_parts and any(map(self._may_round, self.literals))

    @cached_property
    def long_literals(self) -> list[Literal]:
        """The literals that may stand for any value that rounds to them.

        A strict inequality has none: `1/8 < 2 * 0.0625` would hold, as would any whose sides are equal.
        """
        if not self.from_any_value or type(self.step) is not Step or self.step.link in ("<", ">"):
            return []
        return [each for each in self.literals if may_stand_for_any_value(each) and self._may_round(each)]

    def options(
        self, before: LiteralMeanings, parts: Sequence[Enclosure], kept: LiteralMeanings, ranged: Collection[Literal]
    ) -> LiteralOptions:
        """Each literal that may stand for something, with all that it may be.

        One in `ranged` may be any value. Any other that is in `kept` has only the meaning there.
        """
        sizes = list(dict.fromkeys(each for value in parts for each in (value, -value))) if self.from_parts else []
        found = {}
        for literal in self.literals:
            budget.spend(Price.STEP)
            face = point(literal.value)
            at_hand = [kept[literal]] if literal in kept else self._at_hand(literal, sizes)
            values = list(dict.fromkeys([*_carried(before, literal), *at_hand]))
            if literal in ranged:
                nearest = nearest_to(literal)
                found[literal] = [nearest, *(each for each in values if each.overlap(nearest) != each)]
            elif literal in kept:
                found[literal] = [kept[literal]]
            elif others := [each for each in values if each != face]:
                found[literal] = [face, *others] if face in values else [*others, face]
        return found

    def _at_hand(self, literal: Literal, sizes: Sequence[Enclosure]) -> Iterator[Enclosure]:
        if self._may_round(literal):
            window = reach_of(literal)
            near = [*(each for each in sizes if each.overlap(window)), *map(point, self.facts.within(window))]
            near += map(point, self._table_points(literal))
            yield from filter(None, (self._meaning(literal, each) for each in near))
        yield from (point(size) for size in self._earlier.anywhere(literal) if self._may_reuse(literal, size))

    def _table_points(self, literal: Literal) -> list[Scalar]:
        """The percentage point that the literal may be quoting, in a chain that could be about a normal."""
        parts = walk(*self.lines, self.step.right)
        could_be = not self.numbers.engine.has_tables or any(is_op(part, "Φ", "Φ⁻¹") for part in parts)
        return [found] if could_be and (found := quoted_point(literal.spelling)) is not None else []

    def reach(self, before: LiteralOptions) -> LiteralOptions:
        """For each literal one range that holds all that it could stand for, given those of the line before."""
        found = {}
        for literal in self.literals:
            ends = [end for each in before if each.spelling == literal.spelling for end in before[each][0]]
            ends += reach_of(literal) if self._may_round(literal) else ()
            ends += self._table_points(literal)
            ends += (absolute(result.exact) for result in self._earlier.written_like(literal))
            if any(order(end, literal.value) for end in ends):
                found[literal] = [least_enclosure([literal.value, *ends])]
        return found


def _carried(before: LiteralMeanings, literal: Literal) -> list[Enclosure]:
    """What a number written like this one stood for in the line before. A copy may go on standing for that."""
    return [meaning for each, meaning in before.items() if each.spelling == literal.spelling]


class StatedNumbers:
    """The numbers of every written fact, and of the tables of the variables in `lines` and of their ancestors.

    A whole network holds nearly every short decimal somewhere, so its other tables are left out.
    """

    def __init__(self, numbers: Numbers, lines: Sequence[Term]) -> None:
        self._numbers, self._lines = numbers, lines
        self._within: dict[Enclosure, list[Scalar]] = {}

    def within(self, window: Enclosure) -> list[Scalar]:
        """The sizes of the stated numbers, and the complements of those up to 1, that lie in the window."""
        if window not in self._within:
            mirrored = Enclosure(1 - window.high, 1 - window.low)
            complements = (subtract(1, each) for each in self._sizes if mirrored.contains(each))
            self._within[window] = list(dict.fromkeys([*filter(window.contains, self._sizes), *complements]))
        return self._within[window]

    @cached_property
    def decimals(self) -> set[Spelling]:
        """The decimals as they were written. Each number of a network file counts as its shortest decimal."""
        loaded = (each for table in self._tables for each in _loaded_numbers(table))
        spelled = {(number, places) for number in loaded if (places := shortest_places(number))}
        return spelled | {literal.spelling for literal in decimals_in(*self._terms)}

    @cached_property
    def _sizes(self) -> list[Scalar]:
        plain = (self._numbers.plain(part) for part in walk(*self._terms) if isinstance(part, Const | Op | Let))
        found = [absolute(value) for value in plain if value is not None]
        for table in self._tables:
            rows = () if table.from_urn else table.rows.values()
            found += (weight for row in rows for weight in row.values() if not isinstance(weight, Term))
            found += _loaded_numbers(table)
        return list(dict.fromkeys(found))

    @cached_property
    def _terms(self) -> list[Term]:
        terms: list[Term] = []
        for fact in self._numbers.engine.model.facts:
            if isinstance(fact.content, Draw):
                terms += (fact.content.condition, *law_terms(fact.content.law))
            elif isinstance(fact.content, Claim):
                terms += terms_of(fact.content)
        return terms

    @cached_property
    def _tables(self) -> list[CPT]:
        engine = self._numbers.engine
        names = list(engine.model.under(mentioned(*self._lines)))
        seen = set(names)
        for name in names:
            names += (fresh := [parent for parent in engine.parents.get(name, ()) if parent not in seen])
            seen.update(fresh)
        return list(dict.fromkeys(engine.tables[name] for name in names if name in engine.tables))


def _loaded_numbers(table: CPT) -> Iterator[Fraction]:
    if node := table.loaded:
        yield from (Fraction(int(weight), node.denominator) for weight in dict.fromkeys(node.weights.flat))


def rounded_results(numbers: Numbers, lines: Sequence[Term], links: Sequence[str]) -> list[RoundedResult]:
    """The new results of a chain whose verdict is `rounded`: each inexact number that is a whole line of it.

    Each is a result for the first line, and for any other line that is one probability or moment.
    """
    end = next((at for at, link in enumerate(links) if link not in ("=", "≈")), len(links)) + 1
    results = [(line, literal) for line in lines[1:end] if (literal := lone_literal(line))]
    if not results or (exact := numbers.fixed(lines[0])) is None:
        return []
    others = (line for line in lines[1:end] if isinstance(line, Prob | Moment) and numbers.fixed(line) == exact)
    quantities = [line for line in (lines[0], *others) if _can_be_named_again(numbers.engine, line)]
    found = (
        RoundedResult(quantity, exact, literal.spelling)
        for line, literal in results
        if order(literal.value, absolute(exact)) and not has_strayed(numbers, line, exact, is_after_about=True)
        for quantity in quantities
    )
    return [result for result in dict.fromkeys(found) if result not in numbers.engine.model.rounded_results]


def _can_be_named_again(engine: Engine, quantity: Term) -> bool:
    """Whether it has names, and the check brought none in: those are gone after it, and may come back as others."""
    model = engine.model
    is_named = has_names(quantity) or any(isinstance(part, Let) for part in walk(quantity))
    return is_named and all(model.topics.about([name]) for name in model.bases(mentioned(quantity)))


class _EarlierResults:
    """What the results of earlier chains may stand for in the line that follows `lines`."""

    def __init__(self, numbers: Numbers, lines: Sequence[Term]) -> None:
        self._numbers, self._lines, self._model = numbers, lines, numbers.engine.model
        self._known_same: dict[tuple[Term, Term], bool] = {}
        self._implied: dict[RoundedResult, bool] = {}

    def written_like(self, literal: Literal) -> list[RoundedResult]:
        found = (result for result in self._model.rounded_results if result.spelling == literal.spelling)
        # A member of a chain is a variable only while a statement names it.
        found = (result for result in found if all(map(self._model.variables.__contains__, mentioned(result.quantity))))
        return [result for result in found if not (result.is_approximated and result.quantity == self._lines[0])]

    def anywhere(self, literal: Literal) -> list[Scalar]:
        """The sizes that the literal may stand for, wherever it is in the line."""
        return [absolute(result.exact) for result in self.written_like(literal) if self._is_implied(result)]

    def in_place_of(self, literal: Literal, term: Term, size: Scalar) -> bool:
        """Whether the literal may stand where the line before has this term, of this size."""
        results = (result for result in self.written_like(literal) if not order(absolute(result.exact), size))
        return any(self._are_the_same(result.quantity, term) or self._is_implied(result) for result in results)

    def _is_implied(self, result: RoundedResult) -> bool:
        """Whether the number can only be for its own quantity, though no line need name that.

        The chain must be about its variables, and must name nothing else that happens to have the same value.
        """
        if result not in self._implied:
            names = set(self._names_in(result.quantity))
            is_at_hand = bool(names) and names <= self._subjects and self._still_holds(result)
            rivals = (each for each in quantities_in(*self._lines) if self._has_value(each, result.exact))
            self._implied[result] = is_at_hand and all(self._are_the_same(result.quantity, each) for each in rivals)
        return self._implied[result]

    def _names_in(self, term: Term) -> list[str]:
        return [name for name in self._model.subjects(term) if not self._is_a_let(name)]

    def _is_a_let(self, name: str) -> bool:
        return name in self._model.variables and self._model.variables[name].definition is not None

    @cached_property
    def _subjects(self) -> set[str]:
        return {name for line in self._lines for name in self._names_in(line)}

    def _still_holds(self, result: RoundedResult) -> bool:
        return _is_true(self._numbers.engine, Step(result.quantity, "=", Const(result.exact)))

    def _has_value(self, quantity: Term, value: Scalar) -> bool:
        return (fixed := self._numbers.fixed(quantity)) is not None and not order(fixed, value)

    def _are_the_same(self, quantity: Term, term: Term) -> bool:
        """Whether they are equal whatever the facts, as `P(A, B)` and `P(B, A)` are. Having one value is not enough."""
        if quantity == term or not (has_names(quantity) and has_names(term)):
            return quantity == term
        if set(self._names_in(quantity)).isdisjoint(self._names_in(term)):
            return False
        if not self._numbers.engine.has_tables:  # without its facts a variable has no distribution, so value must do
            return set(self._names_in(quantity)) == set(self._names_in(term)) and type(quantity) is type(term)
        if (quantity, term) not in self._known_same:
            self._known_same[quantity, term] = _is_true(
                self._numbers.engine.under([], quantity, term), Step(quantity, "=", term)
            )
        return self._known_same[quantity, term]


def _is_true(engine: Engine, step: Step) -> bool:
    """Raises `Undecided` if it is neither proved nor refuted."""
    decision = decide(engine, step, Share.ONE_READING)
    if decision.verdict == "undecided":
        raise Undecided(decision.reason)
    return decision.holds

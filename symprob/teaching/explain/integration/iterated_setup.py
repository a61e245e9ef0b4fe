"""A term times a joint density, over the region of an event, as iterated integrals or sums with their limits."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import permutations, product
from typing import NamedTuple

from sympy import Expr, Symbol, count_ops

from symprob import results
from symprob.maths.calculus.forms import NoRule
from symprob.maths.calculus.regions import Region, cases
from symprob.model.dummies import with_dummies
from symprob.model.events import negation
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Calculus,
    Const,
    DummyVariable,
    Prob,
    Term,
    children,
    mentioned,
    minus,
    replaced,
    walk,
)
from symprob.phrases import with_and
from symprob.teaching.explain.integration.areas import by_areas
from symprob.teaching.explain.integration.carrying_out import has_cases, steps_from
from symprob.teaching.explain.integration.formula_reading import FormulaReader, signed_sum
from symprob.teaching.explain.integration.in_pieces import THE_REGION
from symprob.teaching.explain.integration.iterated_limits import NestedLimits, nests
from symprob.teaching.explain.integration.joint_weights import WeightFactor
from symprob.teaching.explain.moves import Move, Reason, WorkingLine
from symprob.teaching.explain.numerals import TooLong, over, times, worked_text

_MOST_DUMMIES = 3
_MOST_NESTS = 4


class _Body(NamedTuple):
    """What is added up: with the densities by their names, and with their formulas."""

    by_name: Term
    in_full: Term


@dataclass(frozen=True)
class WeightedTotal:
    """The operand times the factors where the event holds, added up over the dummies, and then divided."""

    rule: str
    dummies: Sequence[Term]
    factors: Sequence[WeightFactor]
    operand: Term = ONE
    event: Term = TRUE
    divisor: Term = ONE
    is_out_of_one: bool = False  # it is a probability, and the factors add up to 1
    reason: str = ""
    has_constants: bool = False  # which were worked out before

    def lines(self, outer: FormulaReader, inner: FormulaReader) -> list[WorkingLine]:
        """The set-up with the fewest integrals that the rules can carry out, and then its steps."""
        if len(self.dummies) > _MOST_DUMMIES:
            raise TooLong
        options = sorted(self._options(outer, inner), key=lambda each: self._cost(*each))
        for order, found, is_complement in options:
            with suppress(NoRule, TooLong):
                if len(found) <= _MOST_NESTS:
                    if areas := self._by_areas(inner, order, found, is_complement):
                        return areas
                    lines = self._set_up(outer, inner, order, found, is_complement)
                    return [*lines, *steps_from(outer, lines[-1].result)]
        raise TooLong

    def set_up(self, outer: FormulaReader, inner: FormulaReader) -> list[WorkingLine]:
        """Only the set-up with the fewest integrals: with the densities by name, and then with their formulas."""
        for option in sorted(self._options(outer, inner), key=lambda each: self._cost(*each)):
            return self._set_up(outer, inner, *option)
        raise TooLong

    def _by_areas(
        self, inner: FormulaReader, order: Sequence[Symbol], found: list[NestedLimits[_Body]], is_complement: bool
    ) -> list[WorkingLine]:
        """Empty unless it is a probability for two independent uniforms."""
        flat = [it for it in self.factors if it.sources == ("uniform",) and children(it.symbol)[-1] == TRUE]
        if not (self.is_out_of_one and found and len(flat) == len(self.factors) == len(order) == 2):
            return []
        if not all(it.pieces and not it.is_as_written for it in flat):
            return []
        point = ", ".join(mentioned(*(it.symbol for it in flat)))
        sides, strips = [1 / inner.of(it.pieces[0][1]) for it in flat], [each.limits for each in found]
        ranges = [
            ", ".join(_range(x, *map(inner.short, its)) for x, its in zip(order, it, strict=True)) for it in strips
        ]
        return by_areas(point, sides, order[0], strips, _region_in_words(ranges, is_complement), is_complement)

    def _options(
        self, outer: FormulaReader, inner: FormulaReader
    ) -> Iterator[tuple[Sequence[Symbol], list[NestedLimits[_Body]], bool]]:
        symbols = [inner.of(each) for each in self.dummies]
        for is_complement in (False, True) if self.is_out_of_one and symbols else (False,):
            event = negation(self.event) if is_complement else self.event
            parts = list(self._parts(inner, event))
            for order in permutations(symbols):
                with suppress(NoRule):
                    yield order, nests(parts, order, outer.region), is_complement

    def _cost(
        self, order: Sequence[Symbol], found: list[NestedLimits[_Body]], is_complement: bool
    ) -> tuple[int, bool, int]:
        ends = [end for nest in found for segment in nest.limits for end in segment]
        return (
            len(found),
            is_complement,
            sum(not end.is_polynomial() and count_ops(end) for end in ends if end.free_symbols),
        )

    def _parts(self, inner: FormulaReader, event: Term) -> Iterator[tuple[Region, _Body]]:
        """The regions on which the event holds and each factor has one formula."""
        for pieces in product(*(each.pieces or [(TRUE, each.symbol)] for each in self.factors)):

            def body(region: Region, pieces: Sequence[tuple[Term, Term]] = pieces) -> _Body | None:
                return self._body(inner.on(region), event, pieces)

            yield from ((region, found) for region, found in cases(inner.region, body) if found)

    def _body(self, at: FormulaReader, event: Term, pieces: Sequence[tuple[Term, Term]]) -> _Body | None:
        if not all(at.of(where) for where, _ in pieces):
            return None
        formulas = [
            _simplified(at, formula, factor.is_as_written and bool(factor.pieces))
            for factor, (_, formula) in zip(self.factors, pieces, strict=True)
        ]
        if ZERO in formulas or not at.of(event) or (operand := _simplified(at, self.operand, True)) == ZERO:
            return None
        if at.region.solved and at.of(operand) == 0:  # a single value that adds nothing
            return None
        names = [each.symbol for each in self.factors]
        step = -1 if any(children(each)[-1] != TRUE for each in names) else 1  # f(y | x) f(x), but f(x) f(y)
        return _Body(times(operand, *names[::step]), times(operand, *formulas[::step]))

    def _set_up(
        self,
        outer: FormulaReader,
        inner: FormulaReader,
        order: Sequence[Symbol],
        found: list[NestedLimits[_Body]],
        is_complement: bool,
    ) -> list[WorkingLine]:
        if not found:
            result = ONE if is_complement else ZERO
            reason = "it is certain" if is_complement else "no value that can occur counts"
            return [Move("event-logic", result, Reason(reason)).line]
        said = (self.event, self.operand, *(where for each in self.factors for where, _ in each.pieces))
        decimals: dict[Term, Term] = {each: each for each in walk(*said) if _is_a_decimal(each)}

        def end(formula: Expr) -> Term:
            term = replaced(inner.term(formula), decimals)
            return inner.short(formula) if formula.is_polynomial() and not any(map(_is_a_decimal, walk(term))) else term

        def total(bodies: Iterator[Term]) -> Term:
            parts = []
            for nest, body in zip(found, bodies, strict=True):
                for x, (low, high) in reversed(list(zip(order, nest.limits, strict=True))):
                    dummy, operator = DummyVariable(x.name), "series" if x in inner.region.axes.whole else "integral"
                    if low == high:
                        body = with_dummies(body, {dummy: end(low)})
                    else:
                        body = Calculus(operator, dummy, (end(low), end(high)), body)
                parts.append(body)
            return minus(ONE, signed_sum(parts)) if is_complement else signed_sum(parts)

        first, second = total(each.content.by_name for each in found), total(each.content.in_full for each in found)
        if self.divisor != ONE:
            first, second = over(first, self.divisor), over(second, outer.short(outer.of(self.divisor)))
        is_a_region = len(set(order) - inner.region.axes.whole) > 1
        ranges = [
            ", ".join(_range(x, *map(end, its)) for x, its in zip(order, each.limits, strict=True)) for each in found
        ]
        shown = (results.Prose(_region_in_words(ranges, is_complement)),) if is_a_region else ()
        moves = [Move("complement", first)] * is_complement + [Move(self.rule, first, Reason(self.reason, shown))]
        if sum(children(each.symbol)[-1] == TRUE for each in self.factors) > 1:
            moves.append(Move("independence", first))
        is_stated = [bool(each.pieces) for each in self.factors]
        is_certain = self.divisor == ONE or (isinstance(self.divisor, Prob) and outer.of(self.divisor) == 1)
        uses_earlier = self.has_constants or not is_certain or not all(is_stated)
        sources = list(dict.fromkeys(name for each in self.factors if each.pieces for name in each.sources))
        named = [each for each in sources if each != "given"]
        cited = f"the {with_and(named)} {'formulas' if named[1:] else 'formula'}" if named else ""
        cited = f"given; {cited}" if named and named != sources else cited
        given = (Move("given", second, Reason(cited)),) if any(is_stated) else ()
        return [WorkingLine(first, tuple(moves)), WorkingLine(second, given, uses_earlier)]


def _is_a_decimal(term: Term) -> bool:
    return isinstance(term, Const) and isinstance(term.value, Fraction) and "." in term.written


def _simplified(at: FormulaReader, term: Term, is_as_written: bool) -> Term:
    """The term with the numbers that the facts fix, as one formula on the region."""
    if not is_as_written or has_cases(term):
        return at.short(at.of(term))
    return at.with_known_values(term)


def _range(x: Symbol, low: Term, high: Term) -> str:
    first, last = map(worked_text, (low, high))
    if last == "∞":
        return f"any {x}" if first == "-∞" else f"{x} > {first}"
    return f"{x} < {last}" if first == "-∞" else f"{first} < {x} < {last}"


def _region_in_words(ranges: Sequence[str], is_complement: bool) -> str:
    subject = THE_REGION + (" of the complement" if is_complement else "")
    if len(ranges) == 1:
        return f"{subject} is {ranges[0]}."
    return f"{subject} has {len(ranges)} parts: {'; '.join(ranges[:-1])}; and {ranges[-1]}."

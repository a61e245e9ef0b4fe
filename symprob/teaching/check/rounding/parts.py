"""A line as a tree of parts, each with its value in one distribution that the facts allow.

One distribution is enough to suggest what a number stands for, and to rule a reading out. It proves nothing.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

from symprob import budget
from symprob.budget import Price, Undecided
from symprob.inference.engine import Unsupported
from symprob.inference.evaluate import Evaluator, Symbols
from symprob.inference.tables import Underdetermined
from symprob.inference.unroll import term_by_term
from symprob.maths.numbers import Scalar, UndefinedValue, from_sympy, is_rational, parameters, to_sympy
from symprob.model.dummies import free_dummies
from symprob.model.facts import FactBase
from symprob.model.rewrite import factors_and_divisors
from symprob.model.terms import (
    APPROXIMATIONS,
    ONE,
    TRUE,
    Aggregate,
    Calculus,
    Const,
    Let,
    Moment,
    Op,
    Prob,
    Term,
    children,
    free_symbols,
    is_argmax,
    is_op,
    is_random,
    minus,
    op,
)
from symprob.teaching.check.rounding.enclosures import Enclosure, interval_image, least_enclosure, point
from symprob.teaching.check.rounding.tolerance import Literal, LiteralMeanings, as_literal, literals_in, with_literal
from symprob.teaching.check.thresholds import thresholds_in

LONG_LINE = 12  # terms or factors

_FEW_OPERANDS = 6
_MOST_GROUPS = 10_000
_MOST_CORNERS = 16
_MOST_SUBFORMULAS = 60


@dataclass(frozen=True, eq=False)
class LinePart:
    """An operator with its operands, or a leaf. `inside` writes out a leaf that is a `let` or a sum over values.

    An integral or a probability with decimals in it has them as its operands, and a `function` from their values to its
    own. What is `inside` it are the numbers that working it out would meet.
    """

    term: Term
    value: Enclosure | None  # a range where it holds a literal whose meaning is one
    operator: str = ""
    operands: tuple["LinePart", ...] = ()
    literal: Literal | None = None
    inside: Callable[[], "LinePart"] | None = None
    function: Callable[[Sequence[Scalar]], Enclosure | None] | None = None

    def image(self, operands: Sequence[Enclosure | None]) -> Enclosure | None:
        """Its values where its operands have these. A `function` is taken to be monotone across a last digit."""
        if self.function is None:
            return None if self.operator == "argmax" else interval_image(self.operator, operands)
        ends = [dict.fromkeys(each) for each in operands if each]
        if len(ends) < len(operands) or math.prod(map(len, ends)) > _MOST_CORNERS:
            return None
        corners = list(map(self.function, product(*ends)))
        return None if None in corners else least_enclosure([each.low for each in corners if each])

    @cached_property
    def literals(self) -> tuple[Literal, ...]:
        """The literals in it, once for each time that they occur: a sum over values repeats those in its body."""
        return (self.literal,) if self.literal else tuple(each for part in self.operands for each in part.literals)


_ONE = LinePart(ONE, point(1))


def combine(operator: str, operands: Sequence[LinePart]) -> LinePart:
    """The part that applies the operator to these. A sum or product of one part is that part."""
    if len(operands) == 1 and operator in ("+", "*"):
        return operands[0]
    term = Op(operator, tuple(part.term for part in operands))
    value = None if operator == "argmax" else interval_image(operator, [part.value for part in operands])
    return LinePart(term, value, operator, tuple(operands))


@dataclass(frozen=True)
class Sample:
    """The facts, or one distribution that they allow, with values for symbols. Any other symbol takes its first."""

    evaluator: Evaluator
    at: Symbols

    def value(self, term: Term) -> Enclosure | None:
        """The term's value here, as a point; None where it has no number for its value."""
        if is_argmax(term) or free_dummies(term):
            return None
        model = self.evaluator.model
        first: Symbols = {
            each: 1 if model.is_endless(each) else (each.among or model.values(each.variable))[0]
            for each in free_symbols(term)
        }
        with suppress(UndefinedValue, Underdetermined, Unsupported):
            value = self.evaluator.value(term, first | self.at)
            return None if isinstance(value, str) or parameters(value) else point(value)
        return None

    def part(self, term: Term, meanings: LiteralMeanings) -> LinePart:
        """The term with these of its literals read as what they stand for."""
        match term:
            case Const() if term.occurrence and (literal := as_literal(term)):
                return LinePart(term, meanings.get(literal, point(literal.value)), literal=literal)
            case Op(operator, operands):
                return combine(operator, [self.part(operand, meanings) for operand in operands])
            case Aggregate("argmax", _, body):
                return combine("argmax", [self.part(body, meanings)])
            case Aggregate() if literals_in(term):
                return self._written_out(term, meanings)
            case Aggregate() | Let():
                return LinePart(term, self.value(term), inside=lambda: self._written_out(term, meanings))
            case Calculus() | Prob() | Moment() if self.evaluator.model.takes_calculus(term):
                return self._by_calculus(term, meanings)
            case Const(value) if not isinstance(value, str) and not is_rational(value):
                return LinePart(term, self.value(term), inside=lambda: _listing(_subformulas(value)))
        return LinePart(term, self.value(term))

    def _by_calculus(self, term: Calculus | Prob | Moment, meanings: LiteralMeanings) -> LinePart:
        value, decimals = self.value(term), [each for each in literals_in(term) if not each.is_whole]

        def inside() -> LinePart:
            written = (self.part(each, meanings) for each in _numbers_in(term))
            scores = (self.value(each) for each in _standard_scores(self.evaluator.model, term))
            found = [*(_subformulas(value.low) if value else ()), *(each.low for each in scores if each)]
            return combine("argmax", [*written, *_listing(found).operands])

        def function(values: Sequence[Scalar]) -> Enclosure | None:
            filled: Term = term
            for literal, its in zip(decimals, values, strict=True):
                filled = with_literal(filled, literal, its)
            return self.value(filled)

        if not decimals:
            return LinePart(term, value, inside=inside)
        operands = tuple(
            LinePart(Const(each.value), meanings.get(each, point(each.value)), literal=each) for each in decimals
        )
        found = LinePart(term, value, "calculus", operands, inside=inside, function=function)
        is_as_written = meanings.keys().isdisjoint(decimals)
        return found if is_as_written else replace(found, value=found.image([each.value for each in operands]))

    def _written_out(self, term: Aggregate | Let, meanings: LiteralMeanings) -> LinePart:
        return self.part(term.term if isinstance(term, Let) else term_by_term(self.evaluator.model, term), meanings)


def _listing(values: Iterable[Scalar]) -> LinePart:
    """A part with no value of its own, which holds these."""
    return combine("argmax", [LinePart(Const(each), point(each)) for each in dict.fromkeys(values)])


def _subformulas(value: Scalar) -> list[Scalar]:
    """The parts of a closed form, such as the z of Φ(z)."""
    found = [] if is_rational(value) else [to_sympy(value)]
    for each in found:
        if len(found) < _MOST_SUBFORMULAS and (each.is_Add or each.is_Mul or each.is_Pow or each.is_Function):
            found += each.args
    return [from_sympy(each) for each in found if getattr(each, "is_number", False)]


def _numbers_in(term: Term) -> Iterator[Term]:
    """The largest parts of an integral or a probability that are numbers. Those of `x^2 / 9` include 1/9."""
    for part in children(term):
        if not is_random(part) and not free_dummies(part):
            yield from () if part == TRUE else [part]
        elif is_op(part, "*", "/"):
            factors = factors_and_divisors(part)
            constants = [op("/", ONE, f) if is_below else f for f, is_below in factors if _is_constant(f)]
            yield from [Op("*", tuple(constants))] if constants else ()
            yield from _numbers_in(part)
        else:
            yield from _numbers_in(part)


def _is_constant(term: Term) -> bool:
    return not is_random(term) and not free_dummies(term)


def _standard_scores(model: FactBase, term: Term) -> Iterator[Term]:
    """The mean, the SD and the z of each comparison in a probability that a normal table may be used for."""
    if not isinstance(term, Prob) and not (isinstance(term, Moment) and term.kind in APPROXIMATIONS):
        return
    for each in thresholds_in(model, children(term)[0]):
        mean, sd = (Moment(kind, (each.subject,), TRUE) for kind in ("E", "SD"))
        yield from (mean, sd, op("/", minus(each.bound, mean), sd))


def inverse(operator: str, part: LinePart) -> LinePart:
    """The negative of a part for `+`, and its reciprocal for `*`."""
    if is_inverse(operator, part):
        return part.operands[-1]
    return combine("neg", [part]) if operator == "+" else combine("/", [_ONE, part])


def is_inverse(operator: str, part: LinePart) -> bool:
    """Whether the part is a negative for `+`, or a reciprocal for `*`."""
    return part.operator == "neg" if operator == "+" else part.operator == "/" and part.operands[0] is _ONE


def summand_parts(part: LinePart) -> list[LinePart]:
    """The terms of a sum, however it is bracketed. Any other part is its own one term."""
    if part.operator == "neg":
        return [inverse("+", each) for each in summand_parts(part.operands[0])]
    return [each for operand in part.operands for each in summand_parts(operand)] if part.operator == "+" else [part]


def factor_parts(part: LinePart) -> list[LinePart]:
    """The factors of a product or a quotient, with a reciprocal for each divisor. A fraction such as 2/7 is one."""
    found: list[LinePart] = []
    for factor in _all_factors(part):
        if found and _is_whole(found[-1]) and is_inverse("*", factor) and _is_whole(factor.operands[1]):
            found[-1] = combine("/", [found[-1], factor.operands[1]])
        else:
            found.append(factor)
    return found


def _all_factors(part: LinePart) -> list[LinePart]:
    if part.operator == "*":
        return [each for operand in part.operands for each in _all_factors(operand)]
    if part.operator != "/":
        return [] if part is _ONE else [part]
    top, bottom = part.operands
    below = [bottom] if bottom.operator == "/" else factor_parts(bottom)
    return [*_all_factors(top), *(inverse("*", each) for each in below)]


def _is_whole(part: LinePart) -> bool:
    return isinstance(part.term, Const) and isinstance(part.term.value, int)


def leaves(part: LinePart) -> Iterator[LinePart]:
    if not part.operands or part.function:
        yield part
    else:
        yield from (leaf for operand in part.operands for leaf in leaves(operand))


def _subparts(part: LinePart) -> Iterator[LinePart]:
    """The part and all that is in it, in the order written."""
    pending, opened = [part], set()
    while pending:
        budget.spend(Price.STEP)
        yield (part := pending.pop())
        if part.inside and part.term not in opened:
            opened.add(part.term)
            pending.append(part.inside())
        pending += reversed(part.operands)


def part_values(line: LinePart) -> list[Enclosure]:
    """The values of the line and of each part that is written in it."""
    parts = (each for part in _subparts(line) for each in (part, *_operands("*", part)))
    return [value for value in dict.fromkeys(part.value for part in parts) if value]


def group_values(line: LinePart, following: LinePart) -> list[Enclosure]:
    """The values of the groups that the next line may have made of the terms of a sum, or the factors of a product.

    Of a few, any choice is a group. Of many, a group must leave one over for each other term of the next line, since
    thousands of groups would explain nearly any slip.
    """
    found: dict[Enclosure | None, int] = {}
    for operator in ("+", "*"):
        old, new = ([_operands(operator, part) for part in _subparts(each)] for each in (line, following))
        unmatched = Counter(map(len, old)) - Counter(map(len, new))
        for operands in old:
            is_still_there = len(operands) >= LONG_LINE and len(operands) not in unmatched
            shortest = len(operands) if is_still_there else min(map(len, filter(None, new)), default=1)
            most = len(operands) if len(operands) <= _FEW_OPERANDS else len(operands) - shortest + 1
            subtracted = [inverse(operator, each) for each in operands if is_inverse(operator, each)]
            found |= _groups(operator, operands, most) | _groups(operator, subtracted, most)
    return [value for value in found if value]


def _operands(operator: str, part: LinePart) -> list[LinePart]:
    """Its terms if it is a sum, or its factors if it is a product; whichever the operator asks for."""
    if operator == "+":
        return summand_parts(part) if part.operator == "+" else []
    return factor_parts(part) if part.operator in ("*", "/") else []


def _groups(operator: str, operands: Sequence[LinePart], most: int) -> dict[Enclosure | None, int]:
    """What each choice of up to `most` operands comes to, with the fewest that give it."""
    sizes: dict[Enclosure | None, int] = {}
    for operand in operands:
        for value, size in [each for each in sizes.items() if each[1] < most]:
            budget.spend(Price.STEP)
            grown = interval_image(operator, [value, operand.value])
            sizes[grown] = min(size + 1, sizes.get(grown, most))
        sizes[operand.value] = 1
        if len(sizes) > _MOST_GROUPS:
            raise Undecided("its terms can be grouped in too many ways")
    return sizes

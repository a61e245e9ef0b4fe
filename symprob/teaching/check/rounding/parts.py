"""A line as a tree of parts, each with its value in one distribution that the facts allow.

One distribution is enough to suggest what a number stands for, and to rule a reading out. It proves nothing.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from symprob import budget
from symprob.budget import Price
from symprob.inference.evaluate import Evaluator, Symbols
from symprob.inference.tables import Underdetermined
from symprob.inference.unroll import term_by_term
from symprob.maths.numbers import UndefinedValue, parameters
from symprob.model.terms import ONE, Aggregate, Const, Let, Op, Term, free_symbols, is_argmax
from symprob.teaching.check.rounding.enclosures import Enclosure, interval_image, point
from symprob.teaching.check.rounding.tolerance import Literal, LiteralMeanings, as_literal, literals_in

_FEW_OPERANDS = 6


@dataclass(frozen=True, eq=False)
class LinePart:
    """An operator with its operands, or a leaf. `inside` writes out a leaf that is a `let` or a sum over values."""

    term: Term
    value: Enclosure | None  # a range where it holds a literal whose meaning is one
    operator: str = ""
    operands: tuple["LinePart", ...] = ()
    literal: Literal | None = None
    inside: Callable[[], "LinePart"] | None = None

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
        if is_argmax(term):
            return None
        first = {each: (each.among or self.evaluator.model.values(each.variable))[0] for each in free_symbols(term)}
        with suppress(UndefinedValue, Underdetermined):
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
        return LinePart(term, self.value(term))

    def _written_out(self, term: Aggregate | Let, meanings: LiteralMeanings) -> LinePart:
        return self.part(term.term if isinstance(term, Let) else term_by_term(self.evaluator.model, term), meanings)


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
    if not part.operands:
        yield part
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
        shortest = min((len(its) for part in _subparts(following) if (its := _operands(operator, part))), default=1)
        for operands in (_operands(operator, part) for part in _subparts(line)):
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
    return sizes

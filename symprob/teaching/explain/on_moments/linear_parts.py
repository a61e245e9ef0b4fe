"""Random terms as sums of multiples, and products of sums multiplied out."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from symprob.maths.numbers import is_rational
from symprob.model.functions import fold
from symprob.model.terms import ONE, ZERO, ConditionalMoment, Const, Op, Term, is_op, is_random, joined, op, walk
from symprob.teaching.explain.numerals import TooLong, as_decimal, over, times

_HIGHEST_POWER = 4
_MOST_MONOMIALS = 16


class Multiple(NamedTuple):
    """A random term times a number. The sign is kept apart, so that a line can subtract it."""

    subject: Term
    size: Term = ONE
    is_negative: bool = False


def varies(term: Term) -> bool:
    """Whether it is a function of the outcome, as a conditional moment is too."""
    return (
        is_random(term)
        or isinstance(term, ConditionalMoment)
        or (isinstance(term, Op) and any(isinstance(each, ConditionalMoment) for each in walk(term)))
    )


def sum_of_multiples(parts: Iterable[Multiple]) -> Term:
    signed: list[Term] = []
    for subject, size, is_negative in parts:
        part = times(size, subject)
        if is_negative and not signed and is_op(part, "*"):
            part = op("*", op("neg", part.operands[0]), *part.operands[1:])
        elif is_negative:
            part = op("neg", part)
        signed.append(part)
    return joined("+", signed, ZERO)


def linearly(term: Term, change: Callable[[Term], Term]) -> Term:
    """The term with its signs, constants and constant factors as they are, and `change` applied to what they act on."""
    match term:
        case _ if not varies(term):
            return term
        case Op("neg", (inner,)):
            return op("neg", linearly(inner, change))
        case Op("/", (inner, divisor)) if not varies(divisor):
            return op("/", linearly(inner, change), divisor)
        case Op("*", factors) if not all(map(varies, factors)):
            constants = (each for each in factors if not varies(each))
            return times(*constants, linearly(joined("*", filter(varies, factors), ONE), change))
    return change(term)


def multiples(term: Term, opened: Callable[[Term], Term]) -> list[Multiple]:
    """The random terms of a linear combination, each once. `opened` may put a definition in place of a name."""
    found: dict[Term, list[Multiple]] = {}
    for each in _multiples(Multiple(term), opened):
        found.setdefault(each.subject, []).append(each)
    merged = (its[0] if len(its) == 1 else _merged(its) for its in found.values())
    return [each for each in merged if each.size != ZERO]


def _merged(parts: list[Multiple]) -> Multiple:
    return _signed(parts[0].subject, fold(sum_of_multiples(each._replace(subject=ONE) for each in parts), {}))


def _signed(subject: Term, size: Term, is_negative: bool = False) -> Multiple:
    if isinstance(size, Const) and is_rational(size.value) and size.value < 0:
        return Multiple(subject, Const(-size.value, size.written.lstrip("-")), not is_negative)
    return (
        _signed(subject, size.operands[0], not is_negative)
        if is_op(size, "neg")
        else Multiple(subject, size, is_negative)
    )


def _multiples(part: Multiple, opened: Callable[[Term], Term]) -> Iterator[Multiple]:
    match term := opened(part.subject):
        case _ if not varies(term):
            return
        case Op("+" | "count", terms):
            inner = [part._replace(subject=each) for each in terms]
        case Op("neg", (only,)):
            inner = [Multiple(only, part.size, not part.is_negative)]
        case Op("/", (only, divisor)) if not varies(divisor):
            inner = [part._replace(subject=only, size=op("/", part.size, divisor))]
        case Op("*", factors) if not all(map(varies, factors)):
            part = part._replace(subject=joined("*", filter(varies, factors), ONE))
            for factor in (_signed(ONE, each) for each in factors if not varies(each)):
                part = Multiple(part.subject, times(part.size, factor.size), part.is_negative != factor.is_negative)
            inner = [part]
        case _:
            yield part._replace(subject=term)
            return
    for each in inner:
        yield from _multiples(each, opened)


_Monomial = frozenset[tuple[Term, int]]


def expanded_term(term: Term) -> Term:
    """The term as a sum of products of powers. Raises `TooLong` if that has many terms."""
    is_in_decimals = any(isinstance(each, Const) and "." in each.written for each in walk(term))
    parts = []
    for product, size in monomials_of(term).items():
        part = times(as_decimal(abs(size)) if is_in_decimals else Const(abs(size.numerator)), product)
        is_whole = is_in_decimals or size.denominator == 1
        parts.append(Multiple(part if is_whole else over(part, size.denominator), ONE, size < 0))
    return sum_of_multiples(parts)


def monomials_of(term: Term) -> dict[Term, Fraction]:
    """The coefficient of each product of powers. Its factors keep the order in which they were written."""
    place = {each: at for at, each in reversed(list(enumerate(walk(term))))}

    def product(monomial: _Monomial) -> Term:
        powers = sorted(monomial, key=lambda each: (varies(each[0]), place[each[0]]))
        return times(*(base if power == 1 else op("^", base, Const(power)) for base, power in powers))

    return {product(monomial): size for monomial, size in _monomials(term).items()}


def _monomials(term: Term) -> dict[_Monomial, Fraction]:
    found: dict[_Monomial, Fraction] = {}
    match term:
        case Const(value) if is_rational(value):
            found[frozenset()] = Fraction(value)
        case Op("neg", (inner,)):
            return _monomials(op("*", Const(-1), inner))
        case Op("/", (inner, Const(value))) if is_rational(value) and value:
            return _monomials(op("*", Const(1 / Fraction(value)), inner))
        case Op("^", (base, Const(int(power)))) if 0 < power <= _HIGHEST_POWER:
            return _monomials(Op("*", (base,) * power))
        case Op("+", parts):
            for monomial, size in (each for part in parts for each in _monomials(part).items()):
                found[monomial] = found.get(monomial, 0) + size
        case Op("*", (first, *rest)):
            others = _monomials(joined("*", rest, ONE))
            for own, size in _monomials(first).items():
                for other, its in others.items():
                    monomial = frozenset((Counter(dict(own)) + Counter(dict(other))).items())
                    found[monomial] = found.get(monomial, 0) + size * its
        case _:
            found[frozenset([(term, 1)])] = Fraction(1)
    if len(found) > _MOST_MONOMIALS:
        raise TooLong
    return {monomial: size for monomial, size in found.items() if size}

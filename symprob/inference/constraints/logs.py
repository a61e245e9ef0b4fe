"""What can be said exactly about logs and unknown exponents, because they are monotone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction

from symprob.maths.conditions import End, Interval
from symprob.maths.numbers import divide, logarithm, sign, subtract, tidied
from symprob.maths.polynomial import Polynomial, as_fraction
from symprob.model.terms import ONE, ZERO, Aggregate, Const, Let, Op, Prob, Term, children, op, walk

_HIGHEST_MULTIPLE = 100


def logs_in(term: Term, times: int = 1) -> list[tuple[Term, int]] | None:
    """If the term is a sum of whole multiples of logs: each argument with its multiple."""
    match term:
        case Const(0):
            return []
        case Op("log", (argument,)):
            return [(argument, times)] if abs(times) <= _HIGHEST_MULTIPLE else None
        case Op("neg", (inner,)):
            return logs_in(inner, -times)
        case Op("*", (Const(int() | Fraction() as multiple), inner)) if multiple.denominator == 1:
            return logs_in(inner, times * int(multiple))
        case Op("+", parts):
            found = [logs_in(part, times) for part in parts]
            return None if None in found else [each for logs in found for each in logs or ()]
    return None


def product_of_logs(term: Term) -> Term | None:
    """If the term is a sum of natural logs: the product that it is the log of, wherever it is defined."""
    return _product(term, None, lambda argument: argument)


def without_logs(score: Term) -> Term | None:
    """If the score is a sum of logs to one base: a product with the same maximisers, in which a loser has 0."""
    bases = dict.fromkeys(part for part in walk(score) if _is_a_base(part))
    return next(filter(None, (_product(score, base, _at_least_zero) for base in (None, *bases))), None)


def _product(term: Term, base: Term | None, factor: Callable[[Term], Term]) -> Term | None:
    """Each log must stand over `base`, if there is one."""
    match term:
        case Op("log", (argument,)) if base is None:
            return factor(argument)
        case Op("/", (inner, divisor)) if divisor == base:
            return _product(inner, None, factor)
        case Op("+", parts):
            factors = [_product(part, base, factor) for part in parts]
            return None if None in factors else Op("*", tuple(filter(None, factors)))
        case Op("neg", (inner,)) if product := _product(inner, base, factor):
            return op("/", ONE, product)
        case Op("*", (Const(int(times)), inner)) if times and (product := _product(inner, base, factor)):
            return op("^", product, Const(times))
        case Aggregate("sum", symbols, body) if product := _product(body, base, factor):
            return Aggregate("prod", symbols, product)
    return None


def _is_a_base(term: Term) -> bool:
    match term:
        case Op("log", (Const(int() | Fraction() as base),)):
            return base > 1
    return False


def _at_least_zero(argument: Term) -> Term:
    """Two negative arguments have no logs, but would have a positive product."""
    return argument if _is_never_negative(argument) else op("max", argument, ZERO)


def _is_never_negative(term: Term) -> bool:
    match term:
        case Prob() | Op("+", (Const(1), Op("neg", (Prob(),)))):
            return True
        case Const(int() | Fraction() as number):
            return number >= 0
        case Op("+" | "*" | "/" | "^" | "sqrt") | Aggregate() | Let():
            return all(map(_is_never_negative, children(term)))
    return False


def logs_of(parts: list[Interval]) -> Iterator[Interval]:
    """The logs of the positive numbers in these intervals."""
    for part in parts:
        low, high = part.low, part.high
        if high.value is None or sign(high.value) > 0:
            low = End(None, None) if low.value is None or sign(low.value) <= 0 else End(logarithm(low.value), low.point)
            yield Interval(low, high if high.value is None else End(logarithm(high.value), high.point))


@dataclass(frozen=True)
class UnknownPower:
    """The unknown `result` stands for `base ** exponent`, where the exponent is linear in one unknown."""

    base: Fraction
    exponent: Polynomial
    result: int

    @property
    def unknown(self) -> int:
        return min(self.exponent.unknowns)

    def solutions(self, results: list[Interval]) -> list[Interval]:
        """The values of the exponent's unknown that give these results."""
        slope, offset = as_fraction(self.exponent.terms[((self.unknown, 1),)]), as_fraction(self.exponent.constant)

        def solved(end: End) -> End:
            if end.value is None:
                return end
            return End(tidied(divide(subtract(divide(end.value, logarithm(self.base)), offset), slope)), end.point)

        parts = [Interval(solved(part.low), solved(part.high)) for part in logs_of(results)]
        is_rising = (self.base > 1) == (slope > 0)
        return parts if is_rising else [Interval(part.high, part.low) for part in reversed(parts)]

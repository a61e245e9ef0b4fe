"""What can be said exactly about logs and unknown exponents, because they are monotone."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from symprob.maths.bignum import as_fraction
from symprob.maths.conditions import End, Interval
from symprob.maths.numbers import divide, logarithm, sign, subtract, tidied
from symprob.maths.polynomial import Polynomial
from symprob.model.terms import Const, Op, Term

_HIGHEST_MULTIPLE = 100


def logs_in(term: Term, times: int = 1) -> list[tuple[Term, int]] | None:
    """Each argument with its multiple, if the term is a sum of whole multiples of logs. Otherwise None."""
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

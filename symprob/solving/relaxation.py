"""What the facts say of a parameter that is inside a log or a power, which the solver cannot see into.

The solver gets a stand-in for each such term: a new unknown, with no tie to the term's operands. That relaxes the
facts. What they then fix is truly fixed, but what they leave free may not be: `2^n = 8` seems to say nothing of n.
"""

from collections.abc import Sequence
from contextlib import suppress

from gmpy2 import mpq

from symprob import budget
from symprob.algebra import decide
from symprob.algebra.conditions import Condition, Interval, Point, every, sign
from symprob.algebra.operations import at
from symprob.algebra.polynomial import Polynomial
from symprob.budget import Share, Undecided
from symprob.exact.arithmetic import is_rational, order
from symprob.exact.numbers import Exact
from symprob.solving.quotients import Quotient
from symprob.solving.translation import Translation


def fixed_parameter(terms: Translation, name: str) -> Exact | None:
    """The only value that the facts leave the parameter, by its own bounds and those of its powers; or None."""
    if (unknown := terms.space.parameters.get(name)) is None:
        return None
    with suppress(Undecided), budget.allow(Share.OPERAND):
        powers = (power for power in terms.powers.values() if power.unknown == unknown)
        ranges = [_range(terms, _quotient(unknown))]
        ranges += [power.solutions(_range(terms, _quotient(power.result))) for power in powers]
        lows = [parts[0].low.value for parts in ranges if parts and parts[0].low.value is not None]
        highs = [parts[-1].high.value for parts in ranges if parts and parts[-1].high.value is not None]
        # Bounds that cross leave no value, and then the facts conflict with this one too. A fraction shows that best.
        ends = [end for low in lows for high in highs if order(low, high) >= 0 for end in (low, high)]
        return next(filter(is_rational, ends), ends[0] if ends else None)
    return None


def varies_with(terms: Translation, quantity: Quotient, names: Sequence[str]) -> bool:
    """Whether the quantity and each parameter range over an interval, with the stand-ins that cannot move held still.

    This chooses between a formula and a refusal. The formula is true either way, but it must not hide a number.
    """
    point = decide.satisfy(every(terms.space.conditions), plain=True)
    if point is None:
        return False
    stand_ins = {_quotient(unknown): operands for unknown, operands in terms.operands.items()}
    held: list[Quotient] = []

    def moves(value: Quotient, still: Sequence[Quotient]) -> bool:
        parts = _range(terms, value, *(_holding(each, point) for each in still))
        return any(part.low.value is None or part.low.value != part.high.value for part in parts)

    for result, operands in stand_ins.items():
        # If the other stand-ins and its operands settle it, then the facts are an equation for those operands.
        if not moves(result, [*operands, *(each for each in stand_ins if each is not result)]):
            held += [result, *operands]
    for result, operands in stand_ins.items():
        if not any(moves(operand, held) for operand in operands if operand.powers):
            held.append(result)
    unknowns = (terms.space.parameters[name] for name in names if name in terms.space.parameters)
    return all(moves(each, held) for each in (*map(_quotient, unknowns), quantity))


def _quotient(unknown: int) -> Quotient:
    return Quotient.of(Polynomial.unknown(unknown))


def _range(terms: Translation, value: Quotient, *conditions: Condition) -> list[Interval]:
    return decide.image(every([*terms.space.conditions, *conditions]), value.numerator, value.denominator)


def _holding(value: Quotient, point: Point) -> Condition:
    """That the value is what it is at the point. An unknown that no condition holds is taken as 1 there."""
    top, bottom = value.numerator, value.denominator
    values = {unknown: point.get(unknown, 1) for unknown in top.unknowns | bottom.unknowns}
    if not all(map(is_rational, values.values())):
        raise Undecided("a log or a power is taken of an irrational unknown")
    numbers = {unknown: mpq(number) for unknown, number in values.items()}
    return sign(top * at(bottom, numbers) - bottom * at(top, numbers), "=")

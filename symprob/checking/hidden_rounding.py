"""Whether a wrong result is what rounding on the way, in work that was not written down, would have given."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import count, islice, product

from symprob.checking.literals import as_literal
from symprob.checking.numbers import Numbers
from symprob.checking.rounding import rounds
from symprob.checking.steps import Step
from symprob.exact.arithmetic import Scalar, UndefinedValue, absolute
from symprob.model.operations import apply
from symprob.model.terms import Const, Op, Term, walk

_MOST_PARTS = 40


def is_rounded_on_the_way(numbers: Numbers, step: Step) -> bool:
    """Whether rounding parts of the left side to 2, 3 or 4 digits gives the decimal that is the right side."""
    line, final = numbers.filled(step.left), as_literal(step.right)
    if final is None or final.is_whole or numbers.plain(line) is None:
        return False
    parts = list(enumerate(islice(walk(line), _MOST_PARTS)))
    choices = [
        {at for at, _ in parts},
        *({at for at, part in parts if isinstance(part, kind)} for kind in (Const, Op)),
        *({at} for at, _ in parts),
    ]
    for digits, significant, places in product((2, 3, 4), (False, True), choices):
        with suppress(UndefinedValue):
            value = _rounded_at(line, count(), places, lambda number: _rounded(number, digits, significant))  # noqa: B023
            if rounds(final, absolute(value)):
                return True
    return False


def _rounded_at(term: Term, turns: Iterator[int], places: set[int], change: Callable[[Fraction], Fraction]) -> Scalar:
    """The term's value with the parts at these places, counted in the order written, rounded."""
    place = next(turns)
    if isinstance(term, Op):
        value = apply(term.operator, *(_rounded_at(part, turns, places, change) for part in term.operands))
    else:
        value = term.value if isinstance(term, Const) else 0
    return change(value) if place in places and isinstance(value, Fraction) and value.denominator > 1 else value


def _rounded(number: Fraction, digits: int, significant: bool) -> Fraction:
    """To that many places or significant digits, with halves away from 0."""
    size, scale = abs(number), Fraction(10) ** digits
    while significant and size and size * scale < 10 ** (digits - 1):
        scale *= 10
    while significant and size * scale >= 10**digits:
        scale /= 10
    return math.floor(size * scale + Fraction(1, 2)) / scale * (1 if number >= 0 else -1)

"""The step between the values of a term, where its form allows more values than can occur."""

import math
from collections.abc import Callable
from fractions import Fraction

from symprob.inference.engine import Unsupported
from symprob.model.terms import ZERO, Const, Term, minus, op
from symprob.model.unparse import text_of

_REACH = 12  # in steps, on each side of the first value that is tried


def widest_lattice(
    term: Term, near: Fraction, step: Fraction, can_occur: Callable[[Term], bool]
) -> tuple[Fraction, Fraction]:
    """A value of the term, and the widest step that leads to all the others. It is 0 if there are none.

    Each value must be a whole number of steps from `near`. Those around it suggest the step, which is then proved.
    """
    first, width = None, 0
    for place in sorted(range(-_REACH, _REACH + 1), key=abs):
        if can_occur(op("=", term, Const(near + place * step))):
            first = place if first is None else first
            if (width := math.gcd(width, place - first)) == 1:
                return near, step
    if first is not None:
        start = near + first * step
        steps = op("/", minus(term, Const(start)), Const(step))
        if not can_occur(op("!=", op("mod", steps, Const(width)) if width else steps, ZERO)):
            return start, width * step
    raise Unsupported(f"no rule finds the steps between the values of `{text_of(term)}`")

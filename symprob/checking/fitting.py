"""What sample distributions say of a step whose rounded numbers are known only to lie in ranges."""

from collections.abc import Sequence

from symprob.checking.enclosures import Enclosure, point
from symprob.checking.parts import Sample
from symprob.checking.rounding import Meanings
from symprob.exact.arithmetic import Scalar, divide, subtract
from symprob.exact.numbers import from_sympy, to_sympy
from symprob.model.operations import apply
from symprob.model.terms import Term


def can_hold(sample: Sample, left: Term, link: str, right: Term, meanings: Meanings) -> bool:
    """False if the link fails in this sample for all values in the ranges. True where a side has no value there."""
    known, possible = sample.value(left), sample.part(right, meanings).value
    if known is None or possible is None:
        return True
    return possible.holds(known.low) if link == "=" else any(apply(link, known.low, end) for end in possible)


def fitted(samples: Sequence[Sample], left: Term, right: Term, meanings: Meanings) -> Meanings | None:
    """A value for each range that makes the sides equal in all the samples, supposing the right side linear in them.

    It is a guess, which may lie outside the ranges. None if there is no solution.
    """
    import sympy

    shifts = {literal: sympy.Dummy() for literal, value in meanings.items() if not value.is_point}
    start = meanings | {literal: point(meanings[literal].low) for literal in shifts}
    equations = []
    for sample in samples:
        wanted, base = sample.value(left), sample.part(right, start).value
        ends = [sample.part(right, start | {literal: point(meanings[literal].high)}).value for literal in shifts]
        if wanted and base and all(ends):
            gains = (to_sympy(subtract(end.low, base.low)) for end in ends if end)
            gained = sum(gain * shift for gain, shift in zip(gains, shifts.values(), strict=True))
            equations.append(gained - to_sympy(subtract(wanted.low, base.low)))
    for solution in sympy.linsolve(equations, list(shifts.values())) if equations else ():
        shares = (share.subs(dict.fromkeys(shifts.values(), to_sympy(divide(1, 2)))) for share in solution)
        return meanings | {
            literal: point(from_sympy(to_sympy(meanings[literal].low) + share * _width(meanings[literal])))
            for literal, share in zip(shifts, shares, strict=True)
        }
    return None


def _width(values: Enclosure) -> Scalar:
    return to_sympy(subtract(values.high, values.low))

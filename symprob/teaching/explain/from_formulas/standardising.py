"""The probability of intervals under a normal, by z-scores and Φ."""

from collections.abc import Sequence

from symprob.maths.numbers import parameters, sign, tidied
from symprob.model.infinite_distributions import Normal
from symprob.model.terms import ONE, TRUE, ZERO, Const, Op, Prob, Term, joined, minus, op, parameters_in
from symprob.render.decimals import decimal_of
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_formulas.number_line import Bounds, in_decimals, is_proved_that, union_of, worked_out
from symprob.teaching.explain.moves import Move, Reason
from symprob.teaching.explain.numerals import number_term

READ_OFF = "normal-CDF"  # the rule of the first line in Φ


def normal_steps(
    context: Context, law: Normal, intervals: Sequence[Bounds], subject: Term | None = None, given: Term = TRUE
) -> list[Move]:
    """Standardises, reads Φ, and turns a negative z round. With no subject, the first line is in Φ already."""
    sd = _sd(context, law)

    def standardised(x: Term) -> Term:
        centred = x if law.centre == ZERO else minus(x, law.centre)
        return centred if sd == ONE else op("/", centred, sd)

    written = [_with_ends(each, {x: standardised(x) for x in each[:2] if x}) for each in intervals]
    scores = {z: context.value(z) for each in written for z in each[:2] if z}
    numbers = {z: score for z, score in scores.items() if score is not None and not parameters(score)}
    plain = {z: in_decimals(numbers[z]) if z in numbers else worked_out(z) for z in scores}
    worked = [_with_ends(each, plain) for each in written]
    decimals = [decimal_of(tidied(each)) for each in numbers.values()]
    is_rounded = any(each and not each.exact for each in decimals)
    table = Reason(f"z ≈ {' and '.join(each.text for each in decimals if each)}" if is_rounded else "")
    if subject:
        first = Move("standardising", Prob(union_of(standardised(subject), written), given))
        steps = [first, Move(READ_OFF, _by_phi(worked, {}), table)]
    else:
        steps = [Move("standardising", _by_phi(written, {})), Move("standardising", _by_phi(worked, {}), table)]
    if sizes := {plain[z]: in_decimals(-score) for z, score in numbers.items() if sign(score) < 0}:
        steps.append(Move("symmetry", _by_phi(worked, sizes), Reason("Φ(-z) = 1 - Φ(z)")))
    return steps


def _sd(context: Context, law: Normal) -> Term:
    match law.spread:
        case Op("^", (root, Const(2))) if law.reading == "var" and is_proved_that(context, root, ">", ZERO):
            return root
    if law.reading == "sd":
        return law.sd
    root = op("sqrt", law.var)
    return number_term(context.fixed(root)) if parameters_in(root) else worked_out(root)


def _with_ends(interval: Bounds, ends: dict[Term, Term]) -> Bounds:
    return interval._replace(low=interval.low and ends[interval.low], high=interval.high and ends[interval.high])


def _by_phi(intervals: Sequence[Bounds], sizes: dict[Term, Term]) -> Term:
    """The sum over the intervals. A z that is in `sizes` is written by its size."""

    def below(z: Term) -> Term:
        return minus(ONE, op("Φ", sizes[z])) if z in sizes else op("Φ", z)

    def within(low: Term | None, high: Term | None) -> Term:
        if low and not high and low in sizes:
            return op("Φ", sizes[low])
        top = below(high) if high else ONE
        return minus(top, below(low)) if low else top

    return joined("+", (within(*each[:2]) for each in intervals), ZERO)

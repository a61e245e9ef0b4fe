"""The chance that a uniform point of a rectangle lies in a region with straight sides, as a ratio of areas."""

from collections.abc import Sequence
from fractions import Fraction

from sympy import Expr, Symbol

from symprob.maths.calculus.cells import Segment
from symprob.maths.calculus.forms import linear, with_symbols_set
from symprob.model.terms import ONE, ZERO, Const, Term, joined, minus, op
from symprob.phrases import with_and
from symprob.teaching.explain.moves import Move, WorkingLine, saying
from symprob.teaching.explain.numerals import over, worked_text

_TWO = Const(2)


def by_areas(
    point: str, sides: Sequence[Expr], x: Symbol, strips: Sequence[Sequence[Segment]], region: str, is_complement: bool
) -> list[WorkingLine]:
    """Each strip is a range of x, and two lines in x. Empty unless those are straight and every length is a number."""
    shapes = list(filter(None, (_shape(x, *each) for each in strips)))
    if not shapes or len(shapes) < len(strips) or not all(each.is_Rational for each in sides):
        return []
    width, height = map(_length, sides)
    whole = f"{worked_text(width)} × {worked_text(height)} {'square' if width == height else 'rectangle'}"
    names = list(dict.fromkeys(name for name, _ in shapes))
    kinds = f"Each is {names[0]}" if shapes[1:] and not names[1:] else ""
    kinds = kinds or f"{'These are' if shapes[1:] else 'This is'} {with_and([name for name, _ in shapes])}"
    said = (
        f"The point ({point}) has independent coordinates, so it is uniform on a {whole}. "
        "A probability is then a share of its area.",
        f"{region} {kinds}.",
    )
    total = joined("+", (area for _, area in shapes), ZERO)
    share = total if width == height == ONE else over(total, op("*", width, height))
    result, reason = minus(ONE, share) if is_complement else share, saying(*said)
    return [WorkingLine(result, (*[Move("complement", result)] * is_complement, Move("areas", result, reason)))]


def _length(number: Expr) -> Const:
    return Const(Fraction(number.p, number.q))


def _shape(x: Symbol, across: Segment, up: Segment) -> tuple[str, Term] | None:
    """Its name, and its area."""
    lengths = [across.high - across.low, *(with_symbols_set(up.high - up.low, {x: end}) for end in across)]
    if not all(it.is_Rational for it in lengths) or not all(it.is_Rational or linear(it, x) for it in up):
        return None
    width, short, long = map(_length, (lengths[0], *sorted(lengths[1:])))
    w, a, b = map(worked_text, (width, short, long))
    is_level = [each.is_Rational for each in up]
    if short == long:
        name = f"a {w} × {b} rectangle" if all(is_level) else f"a parallelogram with base {b} and height {w}"
        return name, op("*", width, long)
    if short == ZERO:
        name = (
            f"a right triangle with legs {w} and {b}" if any(is_level) else f"a triangle with base {b} and height {w}"
        )
        return name, over(op("*", width, long), _TWO)
    return f"a trapezoid with parallel sides {a} and {b}, {w} apart", over(op("*", width, op("+", short, long)), _TWO)

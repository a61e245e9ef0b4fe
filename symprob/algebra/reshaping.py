"""Leave fewer products and fewer unknowns: change coordinates, and project away unknowns that are only bounded."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from gmpy2 import isqrt, mpq

from symprob import budget
from symprob.algebra import linear
from symprob.algebra.conditions import Sign, every, sign, signs
from symprob.algebra.operations import ONE, coefficients, degree_of, derivative, monic, nonlinear_unknowns, replaced
from symprob.algebra.polynomial import Monomial, Polynomial
from symprob.algebra.problems import Bounded, RatioProblem, linear_signs, unknowns_of
from symprob.algebra.tidying import tidied
from symprob.budget import Price

_MOST_FORMS = 8
_MOST_NEW_BOUNDS = 2


def straightened(problem: RatioProblem, kept: Sequence[int] = ()) -> RatioProblem:
    """Make sums that are multiplied into unknowns, so that a product of two marginals is one term."""
    while True:
        curved = [*problem.ratio, *(each.polynomial for each in signs(problem.condition))]
        curved = [each for each in curved if each.degree > 1]
        products = _products(curved)
        for unknown, value in _changes(curved, kept):
            if _products([replaced(each, unknown, (value, ONE)) for each in curved]) < products:
                problem = problem.solving(unknown, (value, ONE))
                break
        else:
            return problem


def _products(polynomials: list[Polynomial]) -> int:
    """A square weighs more than a product of two unknowns, which is linear in each."""
    budget.spend(Price.TERM_SCAN * sum(len(each.terms) for each in polynomials))
    return sum(n * n for each in polynomials for monomial in each.terms if degree_of(monomial) > 1 for _, n in monomial)


def _changes(curved: list[Polynomial], kept: Sequence[int]) -> Iterator[tuple[int, Polynomial]]:
    forms = (form for each in sorted(curved, key=lambda each: each.degree) for form in _forms(each))
    for form in islice(forms, _MOST_FORMS):
        free = sorted(form.unknowns.difference(kept))
        for unknown in dict.fromkeys(free[-1:] + free[:1]):
            yield unknown, _inverse(form, unknown)


def _inverse(form: Polynomial, unknown: int) -> Polynomial:
    """What to put for `unknown` so that `form` becomes that unknown."""
    rest, slope = coefficients(form, unknown)
    return (Polynomial.unknown(unknown) - rest) * Polynomial.of(1 / slope.constant)


def _forms(polynomial: Polynomial) -> list[Polynomial]:
    """The linear derivatives of the part of highest degree. A linear factor of that part is usually among them."""
    budget.spend(Price.TERM_SCAN * len(polynomial.terms))
    degree = polynomial.degree
    found: dict[Monomial, dict[Monomial, Any]] = {}
    for monomial, coefficient in polynomial.terms.items():
        for unknown, power in monomial if degree_of(monomial) == degree else ():
            rest = tuple((u, n - (u == unknown)) for u, n in monomial if (u, n) != (unknown, 1))
            found.setdefault(rest, {})[((unknown, 1),)] = coefficient * power
    forms = dict.fromkeys(monic(Polynomial(terms)) for terms in found.values() if len(terms) > 1)
    return [*(_factors(polynomial) if degree == 2 else ()), *sorted(forms, key=lambda form: len(form.terms))[:3]]


def _squared(polynomial: Polynomial) -> int | None:
    return min((monomial[0][0] for monomial in polynomial.terms if monomial and monomial[0][1] == 2), default=None)


def _factors(quadratic: Polynomial) -> list[Polynomial]:
    """The linear factors of the part of degree 2, if it has a square and they are rational."""
    if (x := _squared(quadratic)) is None:
        return []
    part = Polynomial({monomial: each for monomial, each in quadratic.terms.items() if degree_of(monomial) == 2})
    c, b, a = coefficients(part, x)
    discriminant = b * b - a * c * 4
    if (y := _squared(discriminant)) is None:
        return []
    square = discriminant.terms[((y, 2),)]
    scale = mpq(isqrt(abs(square.numerator)), isqrt(square.denominator))
    root = derivative(discriminant, y) * (1 / (2 * scale))
    forms = [derivative(part, x) + root * side for side in (1, -1)] if root * root == discriminant else []
    return [monic(form) for form in forms if len(form.terms) > 1]


def lumped(problem: RatioProblem) -> RatioProblem:
    """Make one unknown of the ratio's terms that are in no product, so that the others can be projected away."""
    curved = [*problem.ratio, *(each.polynomial for each in signs(problem.condition))]
    taken = {unknown for each in curved for unknown in nonlinear_unknowns(each)}
    for place in (0, 1):
        form = Polynomial({m: each for m, each in problem.ratio[place].terms.items() if m and m[0][0] not in taken})
        if form:
            taken.add(unknown := max(form.unknowns))
            problem = problem.solving(unknown, (_inverse(form, unknown), ONE))
    return problem


def projected(problem: RatioProblem) -> RatioProblem:
    """Fourier-Motzkin elimination, for as long as it hardly adds inequalities."""
    while True:
        steps = list(_bounded(problem))
        best = min(steps, key=_growth, default=None)
        if best is None or _growth(best) > _MOST_NEW_BOUNDS:
            return problem
        unknown, lows, highs = best
        rest = [each for each in problem.parts if each not in lows and each not in highs]
        pairs = (
            sign(_bound(high, unknown) - _bound(low, unknown), ">" if ">" in (low.link, high.link) else ">=")
            for low in lows
            for high in highs
        )
        step = Bounded(unknown, *(tuple(_bound(each, unknown) for each in side) for side in (lows, highs)))
        problem = RatioProblem(tidied(every([*rest, *pairs])), problem.ratio, (*problem.steps, step))


def _growth(step: tuple[int, list[Sign], list[Sign]]) -> int:
    _, lows, highs = step
    return len(lows) * len(highs) - len(lows) - len(highs)


def _bound(part: Sign, unknown: int) -> Polynomial:
    rest, slope = coefficients(part.polynomial, unknown)
    return rest * Polynomial.of(-1 / slope.constant)


def _bounded(problem: RatioProblem) -> Iterator[tuple[int, list[Sign], list[Sign]]]:
    """The unknowns that only inequalities hold, and in no product, with their lower and upper bounds."""
    barred = problem.asked
    sides: dict[int, tuple[list[Sign], list[Sign]]] = {}
    for part in problem.parts:
        if not isinstance(part, Sign) or part.link in ("=", "!="):
            barred |= unknowns_of(part)
            continue
        part.polynomial.spend_on_terms()
        barred.update(nonlinear_unknowns(part.polynomial))
        for monomial, coefficient in part.polynomial.terms.items():
            if degree_of(monomial) == 1:
                sides.setdefault(monomial[0][0], ([], []))[int(coefficient < 0)].append(part)
    return ((unknown, *sides[unknown]) for unknown in sorted(sides.keys() - barred))


def boxed(problem: RatioProblem) -> RatioProblem:
    """State the bounds that the linear parts put on each unknown in a product, before solving hides them."""
    rows = linear_signs(problem.condition)
    curved = [*problem.ratio, *(each.polynomial for each in signs(problem.condition))]
    found = []
    for x in map(Polynomial.unknown, sorted({unknown for each in curved for unknown in nonlinear_unknowns(each)})):
        extent = linear.image(rows, x, ONE)
        for end, side in [(extent[0].low, 1), (extent[-1].high, -1)] if extent else ():
            if end.value is not None:
                found.append(sign((x - end.value) * side, ">" if end.point is None else ">="))
    return problem.given(*found)

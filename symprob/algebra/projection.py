"""The values of a ratio by Lazard's projection: complete, but quick only for a few unknowns.

Between two neighbouring roots of the projection, either every value is taken or none is.
"""

from collections.abc import Iterable
from itertools import combinations

from symprob.algebra import line, reals, rings
from symprob.algebra.conditions import signs
from symprob.algebra.levels import attaining, inside, spare
from symprob.algebra.line import RealInterval
from symprob.algebra.operations import coefficients, degree_in, derivative
from symprob.algebra.polynomial import Polynomial
from symprob.algebra.problems import RatioProblem
from symprob.algebra.reals import Real
from symprob.budget import Undecided

_MOST_POLYNOMIALS = 150


def _basis(polynomials: Iterable[Polynomial]) -> list[Polynomial]:
    return list(dict.fromkeys(factor for each in dict.fromkeys(polynomials) for factor, _ in rings.factors(each)))


def _project(basis: list[Polynomial], unknown: int) -> list[Polynomial]:
    involved = [each for each in basis if unknown in each.unknowns]
    if len(involved) > _MOST_POLYNOMIALS:
        raise Undecided("the polynomials are too large")
    found = [rings.resultant(a, b, unknown) for a, b in combinations(involved, 2)]
    for each in involved:
        parts = coefficients(each, unknown)
        found += [parts[-1], next(part for part in parts if part)]
        if len(parts) > 2:
            found.append(rings.resultant(each, derivative(each, unknown), unknown))
    return list(dict.fromkeys([*(each for each in basis if each not in involved), *_basis(found)]))


def _cost(basis: list[Polynomial], unknown: int) -> tuple[int, ...]:
    degrees = [degree_in(each, unknown) for each in basis]
    return max(degrees), sum(degrees), unknown


def _critical_values(problem: RatioProblem) -> list[Real]:
    top, bottom = problem.ratio
    level = spare(problem)
    basis = _basis([Polynomial.unknown(level) * bottom - top, *(each.polynomial for each in signs(problem.condition))])
    while unknowns := {unknown for each in basis for unknown in each.unknowns} - {level}:
        basis = _project(basis, min(unknowns, key=lambda unknown: _cost(basis, unknown)))
    return line.cuts(basis)


def image_by_projection(problem: RatioProblem) -> list[RealInterval]:
    points = _critical_values(problem)
    taken = [attaining(problem, reals.between(*gap)) is not None for gap in line.gaps(points)]
    spans = [RealInterval(*gap) for gap, is_taken in zip(line.gaps(points), taken, strict=True) if is_taken]
    for place, point in enumerate(points):
        if not (taken[place] or taken[place + 1]) and _is_clear(problem, points, place):
            continue
        if (values := attaining(problem, point)) is not None:
            spans.append(RealInterval(point, point, values, values))
    return line.union(spans)


def _is_clear(problem: RatioProblem, points: list[Real], place: int) -> bool:
    """Rule out an irrational value by a rational interval around it, which is far cheaper."""
    point = points[place]
    return isinstance(point, reals.Root) and inside(problem, RealInterval(point.low, point.high), (True, True)) is None

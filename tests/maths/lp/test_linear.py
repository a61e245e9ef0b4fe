"""Linear programming against Z3, on small problems full of ties."""

from fractions import Fraction
from itertools import pairwise
from unittest.mock import patch

import z3
from hypothesis import given
from hypothesis import strategies as st

from symprob.maths.conditions import Sign
from symprob.maths.lp.linear import image, implied_equalities, satisfy
from symprob.maths.lp.simplex import Basis
from symprob.maths.polynomial import Polynomial

X = [Polynomial.unknown(unknown) for unknown in (7, 2, 40, 3)]
NUMBERS = st.sampled_from([0, 0, 0, 1, 1, -1, -1, 2, -3, Fraction(1, 2), Fraction(-2, 3)])
LINKS = st.sampled_from([">=", ">=", ">=", ">", "=", "!="])


def substituted(polynomial, values):
    """The polynomial is linear."""
    unknowns = {((unknown, 1),): value for unknown, value in values.items()}
    terms = polynomial.terms.items()
    return Polynomial.sum(Polynomial.of(unknowns.get(key, Polynomial({key: 1}))) * scale for key, scale in terms)


def compare(value, link):
    return {"=": value == 0, "!=": value != 0, ">": value > 0, ">=": value >= 0}[link]


def meets(signs, point):
    values = [(substituted(each.polynomial, point), each.link) for each in signs]
    return all(value.is_constant and compare(value.constant, link) for value, link in values)


def term(polynomial):
    parts = (z3.RealVal(str(c)) * (z3.Real(f"x{m[0][0]}") if m else 1) for m, c in polynomial.terms.items())
    return z3.Sum(z3.RealVal(0), *parts)


def possible(signs, *more):
    solver = z3.SimpleSolver()
    solver.add(*(compare(term(each.polynomial), each.link) for each in signs), *more)
    verdict = solver.check()
    assert verdict != z3.unknown
    return verdict == z3.sat


@st.composite
def problems(draw):
    unknowns = X[: draw(st.integers(1, 4))]

    def linear():
        return Polynomial.sum(each * draw(NUMBERS) for each in [*unknowns, 1])

    signs = [Sign(each, draw(st.sampled_from([">=", ">=", ">"]))) for each in unknowns if draw(st.booleans())]
    if draw(st.booleans()):
        signs.append(Sign(1 - Polynomial.sum(unknowns), draw(LINKS)))
    signs += [Sign(linear(), draw(LINKS)) for _ in range(draw(st.integers(0, 4)))]
    if signs and draw(st.booleans()):
        signs.append(Sign(-draw(st.sampled_from(signs)).polynomial, ">="))
    above, below = linear(), linear() if draw(st.booleans()) else Polynomial.of(1)
    signs += [Sign(above - below * draw(NUMBERS), "!=") for _ in range(draw(st.integers(0, 2)))]
    return draw(st.permutations(signs)), above, below


@st.composite
def joints(draw):
    """Facts that are true of a joint distribution with many zeros, and a conditional."""
    random, size = draw(st.randoms(use_true_random=True)), draw(st.sampled_from([8, 16, 48]))
    weights = [1] + [random.choice([0, 0, 0, 1, 2, 5]) for _ in range(size - 1)]
    truth = {cell: Fraction(weight, sum(weights)) for cell, weight in enumerate(weights)}

    def mass(cells):
        return Polynomial.sum(map(Polynomial.unknown, cells))

    def conditional():
        given = random.sample(range(size), random.randint(1, size))
        return mass(given[: random.randint(0, len(given))]), mass(given)

    signs = [*(Sign(mass([cell]), ">=") for cell in truth), Sign(mass(truth) - 1, "=")]
    for _ in range(random.randint(1, 8)):
        both, given = conditional()
        if chance := substituted(given, truth).constant:
            value = substituted(both, truth).constant / chance
            signs += [Sign(both - given * value, random.choice(["=", "=", ">="])), Sign(given, ">")]
    return signs, *conditional()


PROBLEMS = st.one_of(problems(), problems(), problems(), problems(), joints())


def check_image(signs, above, below):
    intervals = image(signs, above, below)
    signs = [*signs, Sign(below, "!=")]

    def beyond(value, side):
        excess = term((above - below * value) * side)
        return z3.If(term(below) > 0, excess > 0, excess < 0)

    def outside(end, side):
        return (
            False
            if end.value is None
            else beyond(end.value, side)
            if end.point is not None
            else ~beyond(end.value, -side)
        )

    assert not possible(signs, *(z3.Or(outside(each.low, -1), outside(each.high, 1)) for each in intervals))
    for each in intervals:
        for end in (each.low, each.high):
            assert end.point is None or meets([*signs, Sign(above - below * end.value, "=")], end.point)
        for value in samples(each):
            assert possible([*signs, Sign(above - below * value, "=")])
    for first, second in pairwise(intervals):
        is_hole = first.high.point is None and second.low.point is None
        assert first.high.value < second.low.value or (first.high.value == second.low.value and is_hole)


def samples(interval):
    """Values just inside each end, and those at which the problems cut holes."""
    low = -(10**30) if interval.low.value is None else interval.low.value
    high = 10**30 if interval.high.value is None else interval.high.value
    assert low < high or (low == high and None not in (interval.low.point, interval.high.point))
    step = Fraction(high - low, 10**60)
    cuts = (0, 1, -1, 2, -3, Fraction(1, 2), Fraction(-2, 3))
    return [low + step, high - step, *(cut for cut in cuts if low < cut < high)]


@given(PROBLEMS)
def test_the_image_is_exact(problem):
    check_image(*problem)


@given(PROBLEMS)
def test_a_point_is_found_just_if_there_is_one(problem):
    signs = problem[0]
    points = [satisfy(signs), satisfy(signs, plain=True)]
    if possible(signs):
        assert all(meets(signs, point) for point in points)
    else:
        assert points == [None, None]


@given(PROBLEMS)
def test_only_implied_equalities_are_tight_at_a_plain_point(problem):
    signs = problem[0]
    weak = [each.polynomial for each in signs if each.link == ">="]
    point = satisfy(signs, plain=True)
    if point is None:
        assert not possible(signs) and implied_equalities(signs) == weak
    else:
        tight = [each for each in weak if not substituted(each, point)]
        assert implied_equalities(signs) == tight
        assert meets(signs, point)
        assert not possible(signs, z3.Or(*(term(each) > 0 for each in tight)))


@given(PROBLEMS)
def test_blands_rule_alone_is_enough(problem):
    with patch.object(Basis, "_nudge", lambda basis: None):
        check_image(*problem)


@given(problems(), st.integers(10**200, 10**201))
def test_long_coefficients(problem, long):
    signs, above, below = problem
    stretch = {7: X[0] * Fraction(long, 3**400), 2: X[1] * long + X[0] + Fraction(1, long)}
    signs = [Sign(substituted(each.polynomial, stretch), each.link) for each in signs]
    check_image(signs, substituted(above, stretch), substituted(below, stretch))

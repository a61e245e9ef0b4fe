"""Random problems: the methods agree with each other, with plain Z3 and with sampled points."""

import itertools
import math
from collections import Counter
from contextlib import contextmanager
from fractions import Fraction
from functools import wraps

import sympy
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from symprob import Limits, budget, limits
from symprob.budget import Undecided
from symprob.maths import algebraic
from symprob.maths.bignum import Rational
from symprob.maths.conditions import NEVER, every, has_sign, some
from symprob.maths.nra import ranges, smt
from symprob.maths.nra.ranges import image_by_covering, image_by_projection
from symprob.maths.nra.solve import formula, image, satisfy
from symprob.maths.nra.systems import RatioProblem, holds_at
from symprob.maths.polynomial import Polynomial, at
from symprob.maths.rings import expression

LIMITS = Limits(solver_time=3, timeout=3600)
OUTCOMES = Counter()
FEWER = settings(max_examples=settings().max_examples // 3)
X = [Polynomial.unknown(n) for n in range(4)]
GRID = [Rational(0), Rational(1, 3), Rational(1, 2), Rational(1)]
LINKS = st.sampled_from(["=", "!=", ">", ">="])


def polynomials(count, degree=2, distinct=False):
    monomials = st.lists(st.sampled_from(X[:count]), max_size=degree, unique=distinct)
    terms = st.builds(lambda c, m: math.prod(m, start=Polynomial.of(c)), st.sampled_from([1, -1, 2, -2, 3]), monomials)
    return st.lists(terms, min_size=1, max_size=3).map(Polynomial.sum)


def boxes(count):
    sides = [side for x in X[:count] for side in (x, 1 - x)]
    links = st.lists(st.sampled_from([">=", ">=", ">"]), min_size=len(sides), max_size=len(sides))
    return links.map(lambda drawn: every(map(has_sign, sides, drawn)))


def conditions(count, most, choices=True):
    signs = st.builds(has_sign, polynomials(count).filter(lambda each: not each.is_constant), LINKS)
    parts = st.one_of(signs, signs, st.lists(signs, min_size=2, max_size=2).map(some)) if choices else signs
    frames = st.one_of(boxes(count), boxes(count - 1))
    return st.builds(lambda frame, rest: every([frame, *rest]), frames, st.lists(parts, max_size=most))


def problems(condition, polynomial):
    drawn = st.builds(
        lambda c, n, d: RatioProblem(c, (n, d)).given(has_sign(d, "!=")), condition, polynomial, polynomial
    )
    return drawn.filter(lambda each: each.condition != NEVER and each.asked)


@contextmanager
def if_decided():
    OUTCOMES["tried"] += 1
    try:
        with limits.applied(LIMITS), budget.allow(1):
            yield
    except Undecided as error:
        assert "failed its check" not in str(error)
        give_up()


def give_up():
    """Hypothesis draws another problem in place of this one."""
    OUTCOMES["given up"] += 1
    reject()


def gives_up_on_at_most(percent):
    def capped(test):
        @wraps(test, assigned=("__name__",), updated=())
        def run():
            OUTCOMES.clear()
            test()
            assert OUTCOMES["tried"] and 100 * OUTCOMES["given up"] <= percent * OUTCOMES["tried"], OUTCOMES

        return run

    return capped


def shape(spans):
    return [(span.low, span.high, span.at_low is None, span.at_high is None) for span in spans]


def is_in(value, interval):
    low, high = interval.low, interval.high
    above = low.value is None or (low.value < value if low.point is None else low.value <= value)
    return above and (high.value is None or (value < high.value if high.point is None else value <= high.value))


def sampled(problem, count):
    for numbers in itertools.product(GRID, repeat=count):
        if holds_at(problem.condition, values := dict(enumerate(numbers))):
            top, bottom = (at(each, values).constant for each in problem.ratio)
            yield values, algebraic.exact(top / bottom)


@gives_up_on_at_most(5)
@given(conditions(4, 4), st.booleans())
def test_satisfy_agrees_with_plain_z3(condition, plain):
    with if_decided():
        assert (satisfy(condition, plain) is None) == (smt.solve(condition) is None)


@gives_up_on_at_most(5)
@FEWER
@given(problems(conditions(3, 2), polynomials(3)))
def test_sampled_values_are_in_the_image_and_closed_ends_are_attained(problem):
    with if_decided():
        found = image(problem.condition, *problem.ratio)
    assert all(any(is_in(value, each) for each in found) for _, value in sampled(problem, 3))
    for end in (end for each in found for end in (each.low, each.high) if end.point is not None):
        if all(isinstance(value, Fraction) for value in end.point.values()):
            values = {unknown: Rational(value) for unknown, value in end.point.items()}
            assert holds_at(problem.condition, values)
            assert at(problem.ratio[0] - problem.ratio[1] * end.value, values) == 0


@gives_up_on_at_most(5)
@FEWER
@given(problems(conditions(3, 2), polynomials(3)))
def test_z3_takes_just_the_values_in_the_image(problem):
    top, bottom = problem.ratio
    with if_decided():
        spans = ranges.image(problem)
        ends = [end for span in spans for end in (span.low, span.high) if end is not None]
        near = [
            each + step
            for end in ends
            for each in algebraic.rational_bounds(end)
            for step in (0, Rational(1, 99), Rational(-1, 99))
        ]
        for value in dict.fromkeys([*GRID, *near]):
            is_taken = smt.solve(every([problem.condition, has_sign(top - bottom * value, "=")])) is not None
            assert is_taken == any(is_in(algebraic.exact(value), span.interval()) for span in spans)


@gives_up_on_at_most(5)
@FEWER
@given(problems(conditions(2, 2), polynomials(2)))
def test_the_chosen_method_agrees_with_projection(problem):
    with if_decided():
        assert shape(ranges.image(problem)) == shape(image_by_projection(problem))


@gives_up_on_at_most(15)
@FEWER
@given(problems(conditions(2, 1, choices=False), polynomials(2)))
def test_covering_agrees_with_projection(problem):
    with if_decided(), budget.allow(Fraction(1, 3)):  # where it has not ended by then, it seldom does
        assert shape(image_by_covering(problem)) == shape(image_by_projection(problem))


@gives_up_on_at_most(10)
@given(problems(boxes(3), polynomials(3, 3, distinct=True)))
def test_vertices_agree_with_projection(problem):
    with if_decided():
        if (spans := ranges.image_by_vertices(problem)) is None:
            give_up()
        assert shape(spans) == shape(image_by_projection(problem))


@gives_up_on_at_most(35)
@FEWER
@given(st.lists(st.integers(-1, 3), min_size=12, max_size=12), st.sampled_from([">", ">="]))
def test_vertices_of_a_triangle_and_an_interval_agree_with_covering(weights, link):
    sides = [X[0], X[1], 1 - X[0] - X[1], X[2], 1 - X[2]]
    cells = [a * b for a in sides[:3] for b in sides[3:]]
    top = Polynomial.sum(cell * weight for cell, weight in zip(cells, weights[:6], strict=True))
    bottom = Polynomial.sum(cell * max(weight, 0) for cell, weight in zip(cells, weights[6:], strict=True))
    problem = RatioProblem(every(has_sign(each, link) for each in sides), (top, bottom)).given(has_sign(bottom, "!="))
    with if_decided():
        if not bottom:
            give_up()
        assert shape(ranges.image_by_vertices(problem)) == shape(image_by_covering(problem))


@gives_up_on_at_most(65)
@given(problems(conditions(3, 2), polynomials(3)))
def test_a_formula_is_right_at_sampled_points(problem):
    symbols = {0: sympy.Symbol("p"), 1: sympy.Symbol("q")}
    with if_decided():
        found = formula(problem.condition, *problem.ratio, {0: "p", 1: "q"})
    if found is None:  # most of these ratios depend on the third unknown too
        give_up()
    for values, value in sampled(problem, 3):
        assert found.subs({symbol: algebraic.exact(values[unknown]) for unknown, symbol in symbols.items()}) == value


@gives_up_on_at_most(0)
@given(polynomials(1, 4), polynomials(1, 3), polynomials(3))
def test_arithmetic_on_roots_agrees_with_sympy(first, second, polynomial):
    found = [*algebraic.roots(first * X[0] - 1), *algebraic.roots(second * X[0] - 2), *algebraic.roots(X[0] * X[0] - 2)]
    values = dict(enumerate([found[0], found[len(found) // 2], found[-1]]))
    with if_decided():
        value = algebraic.value_at(polynomial, values)
    expected = expression(polynomial, {u: sympy.N(algebraic.exact(each), 30) for u, each in values.items()})
    assert abs(sympy.N(algebraic.exact(value), 30) - expected) < 1e-15

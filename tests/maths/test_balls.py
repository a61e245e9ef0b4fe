import math
from fractions import Fraction

import flint
import mpmath
import pytest
import sympy
from sympy import E, Integral, Piecewise, Rational, Sum, atan, binomial, exp, factorial, gamma, log, oo, pi, sqrt

from symprob import budget
from symprob.errors import LimitError
from symprob.maths import balls, numbers, quadrature
from symprob.maths.ball_functions import BallCompiler
from symprob.maths.growth import FAR, HalfLine
from symprob.maths.numbers import UndefinedValue
from symprob.maths.special import Phi, Phi_inv

x, y, k, j, p = sympy.symbols("x y k j p")
half, third = Rational(1, 2), Rational(1, 3)


def by_mpmath(expression):
    with mpmath.workdps(30):
        return Fraction(str(expression.evalf(25)))


def assert_encloses(constant, value, digits=15):
    low, high = balls.bounds(constant, 50)
    slack = abs(value) / 10**20
    assert low - slack <= value <= high + slack
    assert (high - low) * 10**digits <= abs(value) * 2


@pytest.mark.parametrize(
    "constant",
    [
        *(1 - 5 * exp(-2), Phi(2) - half, Phi_inv(Rational(39, 40)), atan(2) / pi, sympy.asin(third), sympy.tan(2)),
        *(gamma(third), binomial(pi, 2 * third), sympy.lowergamma(third, 2), sympy.polygamma(1, third), sympy.zeta(3)),
        *(sympy.betainc(third, 3 * half, 0, half), sympy.Ei(-1), sympy.Ei(2), exp(-1000), (1 - exp(-1)) ** 50),
        *(sympy.CRootOf(x**5 - 4 * x - 1, index) for index in range(3)),
    ],
    ids=str,
)
def test_closed_forms(constant):
    assert_encloses(constant, by_mpmath(constant))


@pytest.mark.parametrize("mean", [100, 290, 300, 310, 600])
def test_incomplete_functions_of_large_numbers_agree_with_their_sums(mean):
    poisson = sum(Rational(mean**n, math.factorial(n)) for n in range(300)) * exp(-mean)
    share = sympy.lowergamma(300, mean, evaluate=False) / math.factorial(299)
    assert_encloses(1 - share, by_mpmath(poisson))
    assert_encloses(share, Fraction(str((1 - poisson).evalf(25, maxn=500))))
    tail = sum(math.comb(999, n) * mean**n * (1000 - mean) ** (999 - n) for n in range(300, 1000))
    share = sympy.betainc(300, 700, 0, Rational(mean, 1000)) * 300 * math.comb(999, 300)
    assert_encloses(share, Fraction(tail, 1000**999))


@pytest.mark.parametrize("z", [10, 40, 200])
def test_far_tails(z):
    tail = by_mpmath(sympy.erfc(z / sqrt(2)) / 2)
    assert_encloses(1 - Phi(z), tail)
    assert_encloses(1 - Phi(z) ** 2, 2 * tail)


ITERATED = [
    (Integral(x**x, (x, 0, 1)), sum(Rational((-1) ** (n + 1), n**n) for n in range(1, 30))),
    (Integral((1 - exp(-x)) / x, (x, 0, 1)), sympy.EulerGamma - sympy.Ei(-1)),
    (Integral((1 - sympy.cos(x)) / x**2, (x, 0, 1)), sympy.Si(1) + sympy.cos(1) - 1),
    (
        Integral(Phi(x) ** 4 * exp(-(x**2) / 2) * x, (x, -oo, oo)),
        sqrt(2) / 4 * (1 + 6 * sympy.asin(third) / pi),
    ),
    (Integral(exp(-x) / (1 + x**2), (x, 0, oo)), sympy.Ci(1) * sympy.sin(1) + (pi / 2 - sympy.Si(1)) * sympy.cos(1)),
    (Integral(1 / sqrt(1 - x**2), (x, -1, 1)), pi),
    (Integral(log(x) ** 2 / (1 + x**2), (x, 0, oo)), pi**3 / 8),
    (Integral(x ** Rational(-99, 100) * exp(-x), (x, 0, oo)), gamma(Rational(1, 100))),
    (Integral(sqrt(x), (x, 4, 1)), Rational(-14, 3)),
    (Integral(log(abs(x - third)), (x, 0, 1)), log(third) / 3 + 2 * log(2 * third) / 3 - 1),
    (Integral(sympy.betainc(half, third, 0, x), (x, 0, 1)), sympy.beta(half, 4 * third)),
    (Integral(exp(-x) * Sum(x**k, (k, 0, 3)), (x, 0, oo)), Rational(10)),
    (Integral(1 - Phi(x), (x, 0, oo)), 1 / sqrt(2 * pi)),
    (Integral(exp(-((x - 170) ** 2) / 50), (x, -oo, oo)), sqrt(50 * pi)),
    (Integral(exp(-(x**2) / 2), (x, 30, oo)), sqrt(pi / 2) * sympy.erfc(30 / sqrt(2))),
    (Integral(exp(-(log(x) ** 2) / 2), (x, 0, oo)), sqrt(2 * pi * E)),
    (Integral(x * exp(-x - exp(-x)), (x, -oo, oo)), sympy.EulerGamma),
    (Integral(1 - (1 - exp(-x)) ** 5, (x, 0, oo)), Rational(137, 60)),
    (Integral(Piecewise((x, x < third), (1, True)), (x, 0, 1)), Rational(13, 18)),
    (Integral(exp(x * y), (y, 0, x), (x, 0, 1)), (sympy.Ei(1) - sympy.EulerGamma) / 2),
    (Sum(2**k / factorial(k) ** 2, (k, 0, oo)), sympy.besseli(0, 2 * sqrt(2))),
    (Sum(sqrt(k) * 3**k / factorial(k), (k, 0, oo)), sum(sqrt(n) * 3**n / factorial(n) for n in range(60))),
    (
        Sum(sympy.lowergamma(k + 1, 2) / factorial(k) ** 2, (k, 0, oo)),
        E - exp(-2) * sum(2**m / (factorial(n) * factorial(m)) for n in range(30) for m in range(n + 1)),
    ),
    (Sum(Sum(2**j / factorial(j), (j, 0, k)) / 2**k, (k, 0, oo)), 2 * E),
    (Sum(Sum(binomial(k, j) * j, (j, 0, k)) / factorial(k), (k, 0, oo)), E**2),
    (Sum(Sum(1 / j, (j, 1, k)) / 2**k, (k, 1, oo)), 2 * log(2)),
    (Sum(Sum(1 / factorial(j), (j, k, oo)) / 2**k, (k, 0, oo)), 2 * E - sqrt(E)),
    (Sum((-half) ** k / (k + 1), (k, 0, oo)), 2 * log(3 * half)),
    (Sum(Rational(99, 100) ** k / k, (k, 1, oo)), log(100)),
    (Sum(1 / (1 + k**2), (k, -oo, oo)), pi / sympy.tanh(pi)),
    (Sum(k ** (-3 * half), (k, 1, oo)), sympy.zeta(3 * half)),
    (Sum(1 / k, (k, 1, 10**9)), log(10**9) + sympy.EulerGamma + half / 10**9 - Rational(1, 12 * 10**18)),
    (Sum(binomial(2000, k), (k, 0, 999)), (2**2000 - binomial(2000, 1000)) / 2),
]


@pytest.mark.parametrize(("iterated", "value"), ITERATED, ids=[str(each) for each, _ in ITERATED])
def test_integrals_and_sums(iterated, value):
    assert_encloses(iterated, by_mpmath(value), digits=12)
    assert balls.is_certified(iterated)


@pytest.mark.parametrize(
    "constant",
    [Integral(1 / x, (x, 0, 1)), Integral(x**-2, (x, -1, 1)), Integral(x / (1 + x**2), (x, 0, oo)), sqrt(-2), p],
    ids=str,
)
def test_what_has_no_value_has_no_digits(constant):
    assert not balls.is_certified(constant)
    assert numbers.to_float(constant) is None


@pytest.mark.parametrize(
    "function",
    [
        *(1 - exp(-1 / x), log(1 + 1 / x), sympy.sin(1 / x) - 1 / x, 1 - Phi(x), Phi(3 - x), pi / 2 - atan(x)),
        *(gamma(2 * x - 3), binomial(2 * x, x), (1 + 1 / x) ** x, x**-x, exp(-sqrt(x**2 + 1)), exp(x - exp(x / 9))),
        *(log(x + 5) / (x - 2), sympy.floor(x / 3), sympy.lowergamma(third, 1 / x), sympy.Max(x, 40), sympy.Ei(-x)),
        *(sympy.betainc(half, third, 0, 1 / x), sympy.harmonic(x)),
    ],
    ids=str,
)
def test_a_bound_holds_on_its_whole_half_line(function):
    with flint.ctx.workprec(12_000):
        compiler = BallCompiler(None)
        ball, order = HalfLine(32, compiler.constant).growth(function.subs(x, FAR))
        for point in map(Rational, ("32", "65/2", "50", "100")):
            scales = (c * (point**r * log(point) ** m if r or m else log(log(point))) for (r, m), c in order.items())
            ratio = compiler.constant(function.subs(x, point)) / compiler.constant(sympy.Add(*scales)).exp()
            assert ratio.rel_accuracy_bits() > 50 and ball.overlaps(ratio)


@pytest.mark.parametrize(
    "zero",
    [
        (1 - exp(-1)) ** 2 - 1 + 2 / E - exp(-2),
        1 / (E - 1) - exp(-1) / (1 - exp(-1)),
        Phi(1 - sqrt(2)) + Phi(sqrt(2) - 1) - 1,
        sympy.erf(1) + 1 - 2 * Phi(sqrt(2)),
        gamma(7 * third) - 4 * gamma(third) / 9,
        gamma(third) * gamma(2 * third) - 2 * pi / sqrt(3),
        log(1 - exp(-1)) - log(E - 1) + 1,
        log(6 * pi) - log(2 * pi) - log(3),
        atan(half) + atan(third) - pi / 4,
        4 * atan(Rational(1, 5)) - atan(Rational(1, 239)) - pi / 4,
        sympy.asin(Rational(3, 5)) - atan(Rational(3, 4)),
        sympy.sin(1) ** 2 + sympy.cos(1) ** 2 - 1,
        Integral(x**x, (x, 0, 1)) - Integral(y**y, (y, 0, 1)),
    ],
    ids=str,
)
def test_a_normal_form_proves_equality(zero):
    assert numbers.sign(zero) == 0
    if not zero.has(Integral):
        assert numbers.sign(zero + exp(-300)) == 1
        assert numbers.tidied(zero + half) == Fraction(1, 2)


def test_overlapping_balls_prove_nothing():
    with pytest.raises(LimitError):
        numbers.sign(Integral(x, (x, 0, 1)) - half)


def test_the_cache_changes_no_count_and_the_precision_is_put_back():
    def work():
        with budget.uncounted():
            numbers.sign(Integral(x**x, (x, 0, 3)) - 7)
            return budget.spent()

    before = flint.ctx.prec
    assert work() == work() > 0
    assert flint.ctx.prec == before


def test_a_quadrature_stops_when_its_steps_or_its_time_run_out(monkeypatch):
    with pytest.raises(budget.Timeout), budget.statement(1, -1):
        numbers.to_float(Integral(x**x, (x, 1, 5)))
    monkeypatch.setattr(quadrature, "_MOST_STEPS", 20)
    assert not quadrature.enclosing_ball(Integral(x**x, (x, 1, 5)), 64)[0].is_finite()


def test_infinities():
    assert [numbers.order(*pair) for pair in [(oo, oo), (-oo, oo), (oo, Phi(2)), (3, -oo)]] == [0, -1, 1, 1]
    assert numbers.multiply(oo, Phi(1) - 1) == numbers.divide(oo, -2) == numbers.subtract(Phi(1), oo) == -oo
    assert numbers.divide(3, oo) == numbers.real_power(E, -oo) == numbers.real_power(Fraction(-1, 2), oo) == 0
    assert numbers.real_power(2, oo) == numbers.real_power(-oo, 2) == numbers.logarithm(oo) == oo
    assert numbers.to_float(oo) is None and numbers.tidied(oo) == numbers.plainest(oo) == oo
    for operation, a, b in [("subtract", oo, oo), ("multiply", 0, oo), ("divide", oo, oo), ("real_power", -1, oo)]:
        with pytest.raises(UndefinedValue):
            getattr(numbers, operation)(a, b)


def test_whole_parts_and_floats():
    assert numbers.floor(exp(pi * sqrt(163))) == 262537412640768743
    assert (numbers.floor(Phi(50)), numbers.ceiling(exp(-(10**9)))) == (0, 1)
    assert numbers.to_float(sqrt(2)) == math.sqrt(2)
    low, high = numbers.enclosure(pi)
    assert (low, high) == (Fraction("3.14159265358979"), Fraction("3.14159265358980"))


@pytest.mark.parametrize(
    "whole",
    [
        *(Phi(5 * half) ** 100, (1 - exp(-1)) ** 50, 1 - (1 - Phi(2)) ** 10**6, 1 - 5 * exp(-2), 1 - exp(-p * x)),
        *(Integral((1 - exp(-x)) / x, (x, 0, 1)) / 2, Sum((k + 1) ** 2 / factorial(k), (k, 0, oo)), -oo),
        *(Piecewise((1 - exp(-x), x > 0), (oo, True)), p * (1 - p) ** (k - 1), exp(-p) * p**k / factorial(k)),
    ],
    ids=str,
)
def test_tidying_leaves_a_textbook_form(whole):
    assert numbers.tidied(whole) == whole


def test_tidying_shortens():
    assert numbers.tidied(10 + 512 * 2 ** (1 - log(1024) / log(2))) == 11
    assert numbers.tidied(sqrt(sqrt(2) - 1) * sqrt(sqrt(2) + 1) * log(3)) == log(3)
    assert numbers.tidied((exp(2) - 5) * exp(-2)) == 1 - 5 * exp(-2)
    assert numbers.tidied(p * exp(-x) * (1 / p + (1 - p) / p**2)) == exp(-x) / p
    assert numbers.tidied(Piecewise(((x**2 - x) / x, x > 1))) == Piecewise((x - 1, x > 1))


def test_dummy_variables_are_no_parameters_and_get_free_names():
    dummy = sympy.Dummy("x")
    formula = Integral(dummy**x, (dummy, 0, 1))
    assert numbers.parameters(formula) == ["x"]
    assert numbers.exact_text(formula) == "Integral(t**x, (t, 0, 1))"
    assert numbers.exact_text(E * sympy.Symbol("lambda")) == "exp(1)*λ"

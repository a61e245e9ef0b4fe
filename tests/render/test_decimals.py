import decimal
from fractions import Fraction

import pytest
import sympy
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from symprob.render.decimals import decimal_of, round_to_digits

_scaled = st.builds(
    lambda top, bottom, power: Fraction(top, bottom) * Fraction(10) ** power,
    st.integers(-(10**30), 10**30),
    st.integers(1, 10**30) | st.sampled_from([1, 2, 8, 20, 3125]),
    st.integers(-400, 400) | st.integers(-6, 6),
)
_near_one = st.builds(lambda step, power: 1 + Fraction(step, 10**power), st.integers(-99, 99), st.integers(0, 40))
_halves = st.builds(lambda whole, power: Fraction(10 * whole + 5, 10**power), st.integers(-999, 999), st.integers(0, 8))


@seed(1)
@settings(max_examples=2000, deadline=None, database=None)
@given(_scaled | _near_one | _halves, st.integers(1, 6) | st.integers(1, 50))
def test_rounding_agrees_with_the_decimal_module(number, count):
    context = decimal.Context(prec=count, rounding=decimal.ROUND_HALF_UP)
    expected = context.divide(number.numerator, number.denominator)
    shown = round_to_digits(number, count)
    assert decimal.Decimal(shown.text) == expected
    assert shown.exact == (not context.flags[decimal.Inexact])
    assert shown.exact or len(decimal.Decimal(shown.text).as_tuple().digits) == count


@seed(2)
@settings(max_examples=500, deadline=None, database=None)
@given(_near_one, st.integers(1, 14))
def test_only_one_is_shown_as_one(number, count):
    shown = decimal_of(number, count)
    read = sum(map(Fraction, shown.text.replace("- ", "-").replace("+ ", "").split()))
    assert (read < 1, read > 1) == (number < 1, number > 1)
    assert shown.exact == (read == number)


@pytest.mark.parametrize(
    ("number", "count", "text", "exact"),
    [
        ("8/9", 4, "0.8889", False),
        ("1/4", 4, "0.25", True),
        ("1/32", 3, "0.0313", False),
        ("-1/32", 3, "-0.0313", False),
        ("0.50001", 4, "0.5000", False),
        ("0.00012345", 4, "0.0001235", False),
        ("0.000012345", 4, "1.235e-5", False),
        ("9999.6", 4, "1.000e4", False),
        ("1234.4", 4, "1234", False),
        ("1/3", 25, "0." + "3" * 25, False),
        ("1e-400", 4, "1e-400", True),
        ("0.99999", 4, "0.99999", True),
        ("299999/300000", 4, "0.999997", False),
        ("1.00001", 4, "1.00001", True),
        ("0." + "9" * 30, 4, "1 - 1e-30", True),
        ("0", 4, "0", True),
    ],
)
def test_spelling(number, count, text, exact):
    shown = decimal_of(Fraction(number), count)
    assert (shown.text, shown.exact) == (text, exact)


def test_more_digits_than_python_will_print():
    assert decimal_of(Fraction(1, 3 * 10**20_000)).text == "3.333e-20001"
    assert decimal_of(Fraction(2, 3), 5000).text == "0." + "6" * 4999 + "7"


@pytest.mark.parametrize("count", [1, 4, 17, 60])
@pytest.mark.parametrize("square", [2, 105, 999_999])
def test_roots_agree_with_the_decimal_module(square, count):
    shown = round_to_digits(-sympy.sqrt(square), count)
    assert decimal.Decimal(shown.text) == decimal.Context(prec=count).sqrt(square).copy_negate()
    assert not shown.exact


def test_an_irrational_number_beside_a_tie_rounds_to_its_own_side():
    nudge = sympy.sqrt(2) / 10**60
    assert round_to_digits(sympy.Rational(1, 8) - nudge, 2).text == "0.12"
    assert round_to_digits(sympy.Rational(1, 8) + nudge, 2).text == "0.13"
    assert decimal_of(1 - nudge).text == "1 - 1.414e-60"


def test_no_decimal_where_none_can_be_proved():
    hidden_zero = sympy.log(6) - sympy.log(2) - sympy.log(3)
    for number in (sympy.Symbol("p"), sympy.oo, sympy.sqrt(-2), hidden_zero, sympy.exp(10**20)):
        assert decimal_of(number) is None


def test_latex_uses_a_power_of_ten():
    assert decimal_of(Fraction(1, 3 * 10**9)).latex == r"3.333 \times 10^{-10}"

"""Long numbers come out the same from GMP and from Python's own integers."""

import math
from decimal import Decimal
from fractions import Fraction

import pytest

from symprob.maths import bignum

LONG = [7**3500, 7**3600, 10**5000, 10**9001 - 1, 10**12000 + 1, 2**40000, 3**30001]
NUMBERS = [0, 12, -12, *LONG, *(-each for each in LONG)]


@pytest.fixture(params=["installed", "python"], autouse=True)
def library(request, monkeypatch):
    if request.param == "python":
        monkeypatch.setattr(bignum, "_library", lambda: bignum._PYTHON)


def test_digits_go_both_ways_past_python_s_limit():
    for number in NUMBERS:
        text = str(Decimal(number))
        assert bignum.digits(number) == text
        assert bignum.integer_of(text) == number and type(bignum.integer_of(text)) is int


def test_a_long_text_may_start_with_a_sign_and_zeros():
    assert [bignum.integer_of(f"{sign}{'0' * 7000}12") for sign in ("", "+", "-")] == [12, 12, -12]


def test_a_ratio_is_in_lowest_terms_and_of_python_s_integers():
    found = bignum.ratio(6**9000, -(10**9000))
    assert found == Fraction(-(3**9000), 5**9000) and math.gcd(found.numerator, found.denominator) == 1
    assert (type(found), type(found.numerator), type(found.denominator)) == (Fraction, int, int)


def test_the_text_of_either_kind_of_fraction():
    for kind in (Fraction, bignum._library().Rational):
        assert bignum.fraction_text(kind(-3, 10**5000)) == "-3/1" + "0" * 5000
        assert bignum.fraction_text(kind(10, 2)) == "5"

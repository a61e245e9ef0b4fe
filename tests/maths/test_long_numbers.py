"""Roots, logs and other functions of very long numbers are answered or refused by size. A fault shows as a hang."""

import math

import pytest

from symprob import Model, SymprobError

LONG = "(10^20000 + 1)"


@pytest.mark.parametrize(
    "text",
    [
        f"sqrt{LONG}",
        f"(1/{LONG})^(2/3)",
        f"sqrt(pi {LONG})",
        f"p^2 = {LONG}; p",
        f"X ~ exponential(1); P(X^2 < {LONG})",
        f"X ~ exponential(1); SD({LONG} X + X^2)",
    ],
)
def test_an_irrational_root_of_a_long_number_is_refused(text):
    with pytest.raises(SymprobError, match="too long to take a root of"):
        Model(text)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (f"({LONG}^3)^(1/3) - 10^20000", 1),
        ("sqrt(10^20001) / 10^10000", math.sqrt(10)),
        ("log2(2^100000)", 100_000),
        (f"log{LONG}", 20_000 * math.log(10)),
        ("log(5000!)", math.lgamma(5001)),
        (f"arctan(Phi{LONG} - 1/2)", math.atan(1 / 2)),
    ],
)
def test_what_needs_no_factors_is_answered(text, wanted):
    assert Model().ask(text).decimal == pytest.approx(wanted)


def test_long_logs_are_still_seen_to_be_equal():
    assert Model().ask(f"log2(4 * {LONG}) = 2 + log2{LONG}?").verdict == "yes"


@pytest.mark.parametrize(
    "text",
    [
        "(sqrt(2) * 10^90000)^1000",
        " * ".join(["(pi * 2^400000)"] * 300),
        "X ~ uniform(0, 1); E[" + " * ".join(["(X * 2^400000)"] * 300) + "]",
        "X ~ gamma(1/2, rate = 3); E[X^(10^8)]",
        "1 - phi(10^100000)",
    ],
    ids=lambda text: text[:30],
)
def test_too_long_a_coefficient_is_refused_by_its_digits(text):
    with pytest.raises(SymprobError, match="digits in a number"):
        Model(text)


def test_a_series_whose_terms_rise_beyond_reach_is_given_up():
    with pytest.raises(SymprobError, match="could not be proved"):
        Model("X ~ geometric(1/2, counting = trials); E[X^(10^8)]")

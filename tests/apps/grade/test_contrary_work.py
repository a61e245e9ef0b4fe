"""Work that bears against the mark that its last number would get."""

import pytest

from apps.grade.marked import statuses

SPREAD = """
problem 1 "A seed sprouts with probability 0.8, and 25 are sown. Find the standard deviation of the number that sprout."
X ~ binomial(25, 0.8)
SD(X)
"""

BAG = """
problem 1 "A ticket is drawn from a bag with the numbers 1, 1, 1, 2 and 14."
X ~ {1: 0.6, 2: 0.2, 14: 0.2}
part a "Find the distribution of X."
P(X)
part b "Find the mean of X."
E[X]
"""

PAIR = """
problem 1 "The joint distribution of X and Y is given. Are they independent?"
(X, Y) ~ {(0, 0): 1/8, (0, 1): 3/8, (1, 0): 2/8, (1, 1): 2/8}
X ⊥ Y?
"""


@pytest.mark.parametrize(("first", "second", "expected"), [(" ", "x", "c"), ("x", "x", "r"), ("x", " ", "r")])
def test_a_tick_on_another_option_is_a_second_answer(first, second, expected):
    work = f"Problem 1\n\n- [{first}] 4\n- [{second}] 2\n\nSD(X) = sqrt(25 * 0.8 * 0.2) = 2"
    assert statuses(work, SPREAD) == expected


@pytest.mark.parametrize(("chances", "expected"), [(("0.5", "0.25", "0.25"), "r"), (("0.6", "0.2", "0.2"), "w")])
def test_a_mean_may_carry_the_error_of_a_table(chances, expected):
    rows = "\n\n".join(f"P(X = {value}) = {chance}" for value, chance in zip((1, 2, 14), chances, strict=True))
    work = f"Problem 1\n\n(a)\n\n{rows}\n\n(b)\n\nE[X] = 1 * 0.5 + 2 * 0.25 + 14 * 0.25 = 4.5"
    assert statuses(work, BAG)[1] == expected


@pytest.mark.parametrize(("fraction", "expected"), [("1/3", "c"), ("1/5", "r")])
def test_a_wrong_fraction_in_the_reason_for_a_no_goes_to_review(fraction, expected):
    work = f"Problem 1\n\nNot independent.\n\nP(X = 0 | Y = 0) = {fraction}\n\nP(X = 0) = 1/2"
    assert statuses(work, PAIR) == expected

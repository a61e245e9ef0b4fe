"""Several questions under one label, or under none."""

from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.grade.marked import OVENS, marks, statuses
from symprob.apps.grade.guessing import heaviest_pairs

DICE = """
problem 1 "Two dice are rolled."
A, B ~ Uniform(1..6)
part a "How likely are a sum of 7, two odd numbers, and a sum of at most 10?"
P(A + B = 7)
P(A in {1, 3, 5}, B in {1, 3, 5})
P(A + B <= 10)
"""
STEPS = "0.4 * 0.15 = 0.06\n\n0.6 * 0.05 = 0.03\n\nSo 0.06 + 0.03 = {} are burnt.\n\n0.06 / {} = {}\n\n"


def test_results_among_steps():
    text = "Problem 2\n\n" + STEPS
    assert statuses(text.format(0.09, 0.09, 0.667)) == "cc"
    assert statuses(text.format(0.19, 0.19, 0.316)) == "rr"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Event | Chance\n--- | ---\nA sum of 7 shows | 0.17\nTwo odd numbers | 0.25\nA sum at most 10 | 0.92", "ccc"),
        ("```{r}\nc(6, 9, 33) / 36\n```", "ccc"),
        ("```{r}\nc(6, 18, 33) / 36\n```", "crc"),
        ("```{r}\nc(33, 9, 6) / 36\n```", "rcr"),
    ],
)
def test_a_guess_earns_credit_but_is_never_wrong(text, expected):
    assert statuses(f"Problem 1\n\n(a)\n\n{text}", DICE, "work.Rmd") == expected


@pytest.mark.parametrize("second_try", ["0.2", "The answer is 0.2.", "0.09 * 2 = 0.18", "0.092"])
def test_a_guess_earns_nothing_beside_a_second_try(second_try):
    text = f"Problem 2\n\nSo 0.06 + 0.03 = 0.09\n\n{second_try}\n\nP(X, Y) = 0.06\n\nP(Y) = 0.7\n\nP(Gas | Burnt) = 2/3"
    assert statuses(text)[0] == "r"


def test_a_slip_costs_only_its_own_question():
    text = "Problem 2\n\nP(Gas, Burnt) = 0.4 * 0.15 = 0.6\n\nP(Burnt) = 0.09\n\nP(Gas | Burnt) = 0.06 / 0.09 = 2/3"
    assert statuses(text) == "rc"


@settings(max_examples=40)
@given(st.lists(st.sampled_from(["0.09", "0.06/0.09 = 2/3", "So 0.36.", "P(X | Y) = 0.25", "1/6"]), max_size=5))
def test_the_key_has_no_part_in_a_guess(lines):
    sheets = [OVENS.replace("P(Gas) = 0.4", f"let unused = 0.4 + 0.7; P(Gas) = {each}") for each in ("0.4", "0.7")]
    text = "\n\n".join(["Problem 2", *lines])
    one, other = ([(mark.answer, mark.line) for mark in marks(text, sheet)] for sheet in sheets)
    assert one == other


@given(st.lists(st.lists(st.integers(-2, 5), min_size=4, max_size=4), min_size=1, max_size=3))
def test_no_rising_pairs_are_heavier(weights):
    pairs = heaviest_pairs(weights)
    every = [
        tuple(zip(rows, columns, strict=True))
        for count in range(4)
        for rows in combinations(range(len(weights)), count)
        for columns in combinations(range(4), count)
    ]
    sums = {each: sum(weights[row][column] for row, column in each) for each in every}
    assert sums[pairs] == max(sums.values())


TOTALS = """
problem 1 "Two dice are rolled. Find the chance of each total."
A, B ~ Uniform(1..6)
part a "Exactly 12"
P(A + B = 12)
part b "No more than 5"
P(A + B <= 5)
part c "{}"
P({})
"""
LISTED = "Problem 1\n\n(a) Exactly 12\n\n(b) No more than 5\n\n(c) {}\n\nP(12) = 1/36\n\n{}"


@pytest.mark.parametrize(
    ("statement", "event"), [("Score divisible by 2 and 3", "(A + B) mod 6 = 0"), ("Score 2 or 3", "A + B in {2, 3}")]
)
@pytest.mark.parametrize("name", ["P(score = 5)", "P(score = 7)"])
def test_stray_numbers_do_not_give_a_value_to_an_unanswered_part(statement, event, name):
    work = f"This score comes from pairs such as (2, 3) and (3, 2).\n\n{name} = 4/36 = 1/9"
    assert statuses(LISTED.format(statement, work), TOTALS.format(statement, event)) == "crr"


def test_stray_numbers_do_not_make_up_for_a_statements_words():
    statement = "Score divisible by 2 and 3"
    sheet, work = TOTALS.format(statement, "(A + B) mod 6 = 0"), "P(score {} 2 and 3) = 4/36"
    assert statuses(LISTED.format(statement, work.format("made of")), sheet)[2] == "r"
    assert statuses(LISTED.format(statement, work.format("divisible by")), sheet)[2] == "w"


def test_values_in_turn_are_not_wrong_if_they_are_of_other_events():
    sheet = TOTALS.format("A double", "A = B")
    assert statuses(LISTED.format("A double", "P(score = 4) = 3/36\n\nP(score = 9) = 4/36"), sheet) == "crr"


def test_each_turn_of_a_loop_is_marked_with_its_parameter_set():
    sheet = 'problem 1 "Two tosses."\nX ~ binomial(2, p)\nfor p in {0.5, 0.1}: P(X = 2)'
    assert statuses("Problem 1\n\n$P(X = 2) = 0.25$ and $P(X = 2) = 0.01$", sheet) == "cc"

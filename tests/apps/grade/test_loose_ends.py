"""A right number beside work that contradicts it or leads nowhere, each with the sound work that looks like it."""

import pytest

from apps.grade.marked import statuses

SEEDS = """
problem 1 "Each of 4 seeds sprouts with probability 0.3, independently."
Sprouts ~ binomial(4, 0.3)
part a "What is the probability that some seed sprouts?"
P(Sprouts >= 1)
"""
RIGHT = "P(Sprouts >= 1) = 1 - 0.7^4 = 0.7599"
CODE = "```{r}\n1 - dbinom(0, 4, 0.3)\n```"


@pytest.mark.parametrize(
    ("flawed", "sound"),
    [
        (f"If just one is meant: P(Sprouts = 1) = 4*0.3*0.7^3\n\nIf any number: {RIGHT}", RIGHT),
        ("P(K) = 0.62\n\nP(K) = 1 - 0.7^4 = 0.7599", "P(K) = 0.76\n\nP(K) = 1 - 0.7^4 = 0.7599"),
        ("Chance = 0.62\n\nChance = 1 - 0.7^4", "Chance = 0.76\n\nChance = 1 - 0.7^4"),
        (f"$$g(4) = 1 - 0.7^3$$\n\n{CODE}", f"$$g(4) = 1 - 0.7^4$$\n\n{CODE}"),
        (f"q = 0.7\n\n$$P(K) = 1 - q^2$$\n\n{CODE}", f"q = 0.7\n\n$$P(K) = 1 - q^4$$\n\n{CODE}"),
        (
            "P(N) = 0.7^4 = 0.2401\n\nP(K) = 1 + P(N)\n\nP(K) = 1 - 0.2401 = 0.7599",
            "P(N) = 0.7^4 = 0.2401\n\nP(K) = 1 - P(N)\n\nP(K) = 1 - 0.2401 = 0.7599",
        ),
        ("1 = 0.7^2 + x\n\nx = 0.7599", "1 = 0.7^4 + x\n\nx = 0.7599"),
        (
            "Dud tray 0.7^3 = 0.2401 overall 1 - 0.2401 = 0.7599",
            "Dud tray 0.7^4 = 0.2401 overall 1 - 0.2401 = 0.7599",
        ),
    ],
)
def test_a_flaw_beside_the_right_number_goes_to_review(flawed, sound):
    assert [statuses(f"Problem 1\n\n(a)\n\n{each}", SEEDS) for each in (flawed, sound)] == ["r", "c"]


@pytest.mark.parametrize(("first", "expected"), [("7^4", "r"), ("7^4/10^4", "c")])
def test_a_probability_above_the_parts_keeps_one_value(first, expected):
    text = f"Problem 1\n\nP(N) = {first}\n\nP(N) = 0.2401\n\n(a) P(K) = 1 - P(N) = 0.7599"
    assert statuses(text, SEEDS) == expected


@pytest.mark.parametrize(
    ("terms", "expected"),
    [("0.41 + 0.265 + 0.076 + 0.0081 = 0.7591", "c"), ("0.4 + 0.26 + 0.075 + 0.0081 = 0.7431", "r")],
)
def test_terms_that_are_cut_short_may_move_an_answer_only_a_little(terms, expected):
    rows = "P(Sprouts = 1) + P(Sprouts = 2) + P(Sprouts = 3) + P(Sprouts = 4)"
    assert statuses(f"Problem 1\n\n(a) P(Sprouts >= 1) = {rows} = {terms}", SEEDS) == expected


@pytest.mark.parametrize(
    ("work", "expected"),
    [
        ("0.3 * 0.7 = 0.21\n\nso about three quarters", "r"),
        ("0.3 * 0.7 = 0.21", "w"),
    ],
)
def test_a_value_on_the_way_is_not_marked_wrong(work, expected):
    assert statuses(f"Problem 1\n\n(a)\n\n{work}", SEEDS) == expected

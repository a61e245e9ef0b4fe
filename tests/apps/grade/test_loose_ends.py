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


@pytest.mark.parametrize("side", ["0.3^2 = 0.09", "P(Sprouts = 4) = 0.3^4", "P(K) = 0.3^4 = 0.0081", "Pairs = 6/16"])
@pytest.mark.parametrize("answer", [RIGHT, CODE])
def test_a_true_side_result_does_no_harm(side, answer):
    assert statuses(f"Problem 1\n\n(a)\n\n{side}\n\n{answer}", SEEDS) == "c"


@pytest.mark.parametrize(
    ("work", "expected"),
    [
        ("0.3 * 0.7 = 0.21\n\nso about three quarters", "r"),
        ("0.3 * 0.7 = 0.21", "w"),
    ],
)
def test_a_value_on_the_way_is_not_marked_wrong(work, expected):
    assert statuses(f"Problem 1\n\n(a)\n\n{work}", SEEDS) == expected


PLANTS = """
problem 1 "30% of the seeds are old. Of those 20% sprout, and 60% of the new ones."
P(Old) = 0.3; P(Sprouts | Old) = 0.2; P(Sprouts | not Old) = 0.6
part a "What share of the seeds sprouts?"
P(Sprouts)
part b "A seed sprouts. How likely is it to be old?"
P(Old | Sprouts)
"""


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("K", "it was old | it sprouted", "cc"),
        ("not K", "it was old | it sprouted", "rc"),
        ("K", "it sprouted | it was old", "cr"),
        ("K", "O | S", "cc"),
        ("K", "S | O", "cr"),
    ],
)
def test_a_right_number_under_the_name_of_another_event(first, second, expected):
    text = f"Problem 1\n\n(a) P({first}) = 0.06 + 0.42 = 0.48\n\n(b) P({second}) = 0.06/0.48 = 0.125"
    assert statuses(text, PLANTS) == expected

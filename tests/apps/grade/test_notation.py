"""Ways of writing that are not ours, each beside the mistaken work that reading it must not reward."""

import pytest

from apps.grade.marked import marks, statuses

TEAMS = 'problem 1 "A club has 40 members. How many teams of 5 are there?"\nC(40, 5)'
TOTAL = """
problem 1 "Two dice are rolled. What is the probability that the total is 5, 6 or 7?"
A, B ~ uniform(1..6)
P(A + B in 5..7)
"""
WAYS = 'problem 1 "Two dice are rolled. In how many outcomes is the total 5, 6 or 7?"\n4 + 5 + 6'
SHELF = 'problem 1 "Four books are shelved at random. What is the probability that they are in order?"\n1/4!'
ORDERS = 'problem 1 "Four books are shelved. Find the probability of one order. How many orders are there?"\n4!'
UNION = 'problem 1 "Find the probability of A or B."\nP(A) = 0.5; P(B) = 0.4; P(A, B) = 0.1\nP(A or B)'
GAME = 'problem 1 "A game pays 0, 10 or 50. Find the expected payout."\nX ~ {0: 0.5, 10: 0.3, 50: 0.2}\nE[X]'
SPREAD = """
problem 1 "A game pays 0, 10 or 50. Find the variance of the payout."
X ~ {0: 0.5, 10: 0.3, 50: 0.2}
Var(X)
"""
FLAW = """
problem 1 "One weld in 10,000 is cracked. A scan is right 98% of the time. It flags a weld. Is that cracked?"
P(Cracked) = 0.0001; P(Flag | Cracked) = 0.98; P(Flag | not Cracked) = 0.02
P(Cracked | Flag)
"""
WAIT = 'problem 1 "Find the mean wait."\nT ~ exponential(rate = a)\nE[T]'
CENTRED = 'problem 1 "Find the mean of the centred score."\nX ~ uniform(1..5)\nE[X - 3]'


def status(text, sheet, name="work.md"):
    return statuses(f"# Problem 1\n\n{text}", sheet, name)


@pytest.mark.parametrize(
    ("sheet", "text", "expected"),
    [
        (TEAMS, r"$C(40, 5) = 658\,008 \space_\blacksquare$", "c"),
        (TEAMS, r"$40^5 = 102\,400\,000$", "w"),
        (TEAMS, "C(40, 5) = 658 008", "c"),
        (TEAMS, "sizes = 658 008 12", "r"),
        (TEAMS, "40C5 = 658008(Answer)", "c"),
        (TEAMS, "40P5 = 78960960", "w"),
        (TOTAL, "P = 5 120", "r"),
        (TOTAL, "答：概率为5/12", "c"),
        (TOTAL, "Ans: 12/36 i.e. 33.3%", "w"),
        (TOTAL, "3/36 + 4/36 + 5/36 => 12/36 => 0.333", "w"),
        (GAME, "E(X) = 0 + 3 + 10 = ₹13", "c"),
        (GAME, "E(X) = 0 + 3 + 10 = 13€", "c"),
        (GAME, "E(X) = (0 + 10 + 50)/3 = Rs 20/-", "w"),
        (UNION, "P(AUB) = P(A) + P(B) - P(AnB) = 0.5 + 0.4 - 0.1 = 0.8", "c"),
        (UNION, "P(AUB) = P(A) + P(B) + P(AnB) = 0.8", "r"),
        (UNION, "P(AnB) = 0.8", "r"),
        (UNION, "$P(A) = 0.5 \\& P(B) = 0.4$\n\n$P(A \\cup B) = 0.8$", "c"),
        (SPREAD, "E(X^2) - [E(X)]^2 = 530 - 169 = 361", "c"),
        (SPREAD, "E(X^2) - [E(X)]^2 = 530 - 13 = 517", "w"),
        (WAIT, r"$E[T] = (-\infty - 1/a) e^{-a\infty} + 1/a = 1/a$", "c"),
        (WAIT, r"$E[T] = (-\infty - 1/a) e^{-a\infty} + 2/a = 1/a + 1/a = 1/a$", "r"),
    ],
)
def test_spellings(sheet, text, expected):
    assert status(text, sheet) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("P(A) + P(B) = 0.5 + 0.4 = 0.9 ---- (1)\n\nP(A or B) = 0.9 - 0.1 = 0.8", "c"),
        ("P(A) + P(B) = 0.5 + 0.4 = 0.7 ---- (1)\n\nP(A or B) = 0.8", "r"),
        ("P(A or B) = (1) - (2) = 0.9 - 0.1 = 0.8", "c"),
        ("P(A or B) = (1) - (2) = 0.9 - 0.3 = 0.8", "r"),
    ],
)
def test_numbered_equations(text, expected):
    assert status(text, UNION) == expected


@pytest.mark.parametrize(
    ("sheet", "text", "expected"),
    [
        (WAYS, "There are 15 outcomes where the total of the 2 dice is 5, 6 or 7.", "c"),
        (WAYS, "There are 11 outcomes where the total is 5, 6 or 7.", "w"),
        (WAYS, "There are 15 or 7 outcomes.", "r"),
        (WAYS, "The total is 5, 6 or 7.", "r"),
        (TOTAL, "Total outcomes = 36\n\n= 15/36\n\n= 5/12", "c"),
        (TOTAL, "Total outcomes = 36\n\n= 12/36\n\n= 1/3", "w"),
        (TOTAL, "Total outcomes = 30\n\n= 15/36", "r"),
        (TOTAL, "Total probability = 15\n\n= 15/36", "r"),
        (TOTAL, "Totals = 5,6,7\n\nP(total) = 9/36", "w"),
        (SHELF, "The probability is 0.04167. We divide 1 by the number of orders, which is 24.", "c"),
        (SHELF, "The probability is 24.", "w"),
        (ORDERS, "The probability is 0.04167. The number of orders is 24.", "r"),
    ],
)
def test_counts_beside_the_answer(sheet, text, expected):
    assert status(text, sheet) == expected


@pytest.mark.parametrize(
    ("sheet", "text", "expected"),
    [
        (TOTAL, "P = 15/36 = 0.41666666666666674", "c"),
        (TOTAL, "P = 15/37 = 0.41666666666666674", "r"),
        (FLAW, "P(Cracked | Flag) = 0.000098/(0.000098 + 0.9999 * 0.02) = 0.0049", "c"),
        (FLAW, "P(Cracked | Flag) = (0.0001 * 0.98)/(0.0001 * 0.98 + 0.999 * 0.02) = 0.0049", "r"),
        (CENTRED, "E[X - 3] = 3 - 3 = 0", "c"),
        (CENTRED, "E[X - 3] = 7 q - 7 w = 0", "r"),
    ],
)
def test_digits_that_are_noise_and_numbers_that_are_right_by_luck(sheet, text, expected):
    assert status(text, sheet) == expected


def test_small_factorials_of_scipy_are_exact():
    code = "from scipy.special import factorial as f\nprint(f(6) // (f(2) * f({})))"
    found = [marks(f"# Problem 1\n{code.format(n)}", WAYS, "work.py")[0] for n in (4, 3)]
    assert [(each.answer, each.status == "correct") for each in found] == [("15", True), ("60", False)]


def test_environments_of_a_package_that_is_not_handed_in():
    sheet = f"{GAME}\n{SPREAD.replace('problem 1', 'problem 2')}"
    text = r"\begin{hwprob}\points{2} $\E{X} = 13$\end{hwprob} \begin{hwprob}\points{3} $\Var{X} = 530$\end{hwprob}"
    assert statuses(text, sheet, "work.tex") == "cw"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$f(y) = 2y, y \\in [0,1]$", "c"),
        ("$f(y) = 2y, y \\in (0,2)$", "r"),
        ("$g(y) = 2y$ for $y \\in (0,1)$", "c"),
        ("g(y) = y^2 for 0 < y < 1", "r"),
        ("3y^2", "r"),
        ("G(y) = 2y for 0 < y < 1", "r"),
        ("g(y) = 2y for 0 < y < 1\n\nh(y) = 3y for 0 < y < 1", "r"),
    ],
)
def test_a_density_under_another_letter(text, expected):
    sheet = 'problem 1 "Find the density of the root."\nX ~ uniform(0, 1); let Y = sqrt(X)\nf_Y(y)'
    assert status(text, sheet) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("P(prime) = 5/9 = 0.556", "w"),
        ("P(not prime) = 5/9 = 0.556", "r"),
        ("P(composite) = 5/9 = 0.556", "r"),
        ("P(prime) = 5/9 = 0.556, and we subtract that from one", "r"),
        ("P(prime) = 4/81 root\n\n= 4/9", "c"),
    ],
)
def test_the_complement_is_wrong_if_it_is_called_the_event_asked(text, expected):
    sheet = 'problem 1 "Cards 1 to 9 are mixed. How likely is a prime?"\nC ~ uniform(1..9)\nP(C in {2, 3, 5, 7})'
    assert status(text, sheet) == expected


def test_a_large_poisson_mean_in_code():
    sheet = 'problem 1 "A site has 200 visits a day. How likely are over 230?"\nV ~ poisson(200)\nP(V > 230)'
    assert [status(f"1 - ppois({k}, 200)", sheet, "work.R") for k in (230, 229)] == ["c", "w"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("P(X = 3) = 8 C 3 * 0.3^3 * 0.7^5 = 0.2541", "c"),
        ("P(X = 3) = 56 . 0,027 . 0,16807 = 0,2541", "c"),
        ("P(X = 3) = 56 . 0,027 . 0,2 = 0,2541", "r"),
        ("P(X = 3) = 0.0045 + 0.0045 + … + 0.0045 = 0.254", "c"),
        ("P(X = 3) = 0.25 + … + 0.004", "r"),
        ("Probability of X = 3 = 0.254", "c"),
        ("Probability of X = 3 = 0.136", "w"),
        ("Probability of a hit = 3/8 = 0.254", "r"),
        ("There is a 25.4% chance that she makes 3 out of 8 shots.", "c"),
        ("There is a 13.6% chance that she makes 3 out of 8 shots.", "w"),
        ("P = 0.254, so the answer is 3 out of 8.", "r"),
        ("P = 0.254\n\nSee https://example.org/1.2/3, read on 10/12/2021", "c"),
    ],
)
def test_numbers_that_are_not_values(text, expected):
    sheet = 'problem 1 "She makes 30% of 8 shots. How likely are exactly 3?"\nX ~ binomial(8, 0.3)\nP(X = 3)'
    assert status(text, sheet) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"$P(A \cap B) = 0.5 \cdot 0.4 = \boxed{0.2}$", "w"),
        ("P(A or not B) = 0.5 + 0.6 - 0.5 = 0.6 Ans", "w"),
        ("P(A or not B) = 0.5 + 0.6 - 0.4 = 0.7", "r"),
        ("$P(A^c \\cap B^c) = 0.6 - 0.4 = \\boxed{0.2}$\n\nWe want all but those.", "r"),
        (r"$P(B^c \mid A) = 0.4/0.5 = \boxed{0.8}$", "r"),
    ],
)
def test_another_quantity_that_is_set_off_as_the_answer(text, expected):
    assert status(text, UNION) == expected


@pytest.mark.parametrize(
    ("call", "output", "expected"),
    [
        ("round(share(dice), 3)", "0.417", "c"),
        ("round(share(dice), 2)", "0.42", "r"),
        ("round(share(dice), 3)", "0.333", "r"),
        ("round(simulate(dice), 3)", "0.417", "r"),
        ("round(share(sample(dice)), 3)", "0.417", "r"),
    ],
)
def test_the_rounded_output_of_a_library(call, output, expected):
    assert status(f"```r\n> {call}\n[1] {output}\n```", TOTAL) == expected

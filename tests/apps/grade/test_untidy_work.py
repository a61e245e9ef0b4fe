"""Work that is laid out or worded untidily, each beside the careless work that looks like it."""

import pytest

from apps.grade.marked import OVENS, grader, statuses
from made_documents import pdf_file, pdf_text

FIRST = "Problem 2\n(a) P(Burnt) = 0.4*0.15 + 0.6*0.05 = 0.09\n"
DICE = """
problem "4.1" "Two fair dice are rolled once. What is the chance that the sum is seven?"
D1, D2 ~ uniform(1..6)
P(D1 + D2 = 7)
problem "4.2" "Two fair dice are rolled once. What is the chance of a double five or six?"
D1, D2 ~ uniform(1..6)
P(D1 = D2, D1 > 4)
"""
EVENTS = """
problem 1 "Let P(A) = 0.5, P(B) = 0.4 and P(A ∩ B) = 0.1."
P(A) = 0.5; P(B) = 0.4; P(A, B) = 0.1
part a "Find P(A | B')."
P(A | not B)
part b "Are A and B independent? Justify your answer."
A ⊥ B?
"""
SOCKS = "Sock[1..2] ~ draws {red: 5, grey: 15}\nP(Sock1 = red, Sock2 = red)"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(b)\n\nWhat is the chance of two sixes with two dice?\n1/6 * 1/6 = 1/36", "cr"),
        ("(b) skipped\n\nUrn A has 2 white balls and 3 black.\nP(W) = 2/5 = 0.4\nSo the answer is 0.4", "cr"),
        ("(b)\n\nImagine a tray with 200 warm rolls on it.\nP(G|B) = 0.4 * 0.15 = 0.06", "cw"),
        ("(b)\nP(Gas | Burnt) = 0.15", "cw"),
        ("P(Gas | Burnt) = 0.4 * 0.15 = 0.06\n(b)", "cr"),
        ("(b) P(Gas | Burnt) = 0.06/0.09 = 0.667\nThe top is both together, 0.4*0.15 = 0.06.", "cc"),
        ("(b) P(Gas | Burnt) = 0.06/0.09 = 0.667\nSo the probability is 0.4*0.15 = 0.06.", "cr"),
        ("(b) P(Gas | Burnt) = Approximately 66.7%", "cc"),
    ],
)
def test_what_follows_a_part(text, expected):
    assert statuses(FIRST + text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(a) P (b) = 0.4*0.15 + 0.6*0.05 = 0.09\n(b) 2/3", "cc"),
        ("(a) P(Burnt)\n(b) P(Gas | Burnt)\n(a) 0.09\n(b) 0.15", "cw"),
        ("(a) See below for this.\n(b) And for this.\n\n(a) 0.09\n(b) 0.5", "cr"),
        ("(a) 0.2\n(b) 0.5\n\n(a) 0.09\n(b) 2/3", "rr"),
    ],
)
def test_labels_that_stand_twice(text, expected):
    assert statuses(f"Problem 2\n{text}") == expected


def test_a_list_of_cases_in_comments_gives_no_part_all_the_work():
    sheet = "problem 1\nBall[1..2] ~ draws {red: 4, black: 6}\nP(all(Ball = red))\nP(all(Ball = black))"
    code = "# 1. both balls come out red\n# 2. both balls come out black\n4/10 * 3/9\n6/10 * 5/9"
    assert statuses(f"Problem 1\n\n```{{r}}\n{code}\n```", sheet, "work.Rmd") == "cc"


@pytest.mark.parametrize("titles", [("4.1 (4 pts)", "4.2 (2 + 3 = 5 pts)"), ("Day 4: Seven", "Day 4: Doubles")])
def test_problems_that_open_alike(titles):
    opening = "Two fair dice are rolled once. What is the chance"
    text = f"## {titles[0]}\n\n{opening} that the sum is seven?\n\nAns: 6/36\n\n"
    text += f"## {titles[1]}\n\n{opening} of a double five or six?\n\nAns: 2/36"
    assert statuses(text, DICE) == "cc"


def test_a_chapter_with_the_problems_number():
    setup = "40% of a bakery's loaves come from the gas oven. 15% of those are burnt, and 5% of the others."
    text = f"## Part 2: Exercises\n\n1. Toss a coin.\n(a) 0.5\n(b) 0.25\n\n2. {setup}\n(a) 0.09\n(b) 2/3"
    assert statuses(text) == "cc"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(a) P(A ∩ B') / P(B')\n0.4/0.6", "c"),
        ("(a) P(A | B') / P(B')\n0.4/0.6", "r"),
        ("(a) Answer: it comes to 0.35/0.4 = 0.875", "w"),
    ],
)
def test_a_formula_above_its_numbers(text, expected):
    assert statuses(f"Problem 1\n{text}", EVENTS)[0] == expected


@pytest.mark.parametrize(
    ("reason", "expected"),
    [
        ("P(A ∩ B) is not equal to 0", "r"),
        ("they can happen together", "r"),
        ("they are not mutually exclusive", "r"),
        ("0.1 is not 0.2", "c"),
        ("their covariance is not 0", "c"),
    ],
)
def test_dependent_for_the_wrong_reason(reason, expected):
    assert statuses(f"Problem 1\n(b) They are not independent because {reason}.", EVENTS)[1] == expected


@pytest.mark.parametrize(("formula", "expected"), [("P(u) P(v)", "c"), ("P(u) + P(v)", "r")])
def test_a_step_in_unknown_names_is_held_against_their_values(formula, expected):
    assert statuses(f"P(u) = 1/4\nP(v) = 4/19\nP(pair) = {formula} = 1/19", SOCKS) == expected


@pytest.mark.parametrize(("second", "expected"), [("4/19 ≈ 0.21", "c"), ("0.21", "r"), ("3/14 ≈ 0.21", "r")])
def test_a_rounding_in_unknown_names_is_used_again(second, expected):
    assert statuses(f"P(u) = 5/20 = 0.25\nP(v) = {second}\nP(pair) = 0.25 * 0.21 = 0.0525", SOCKS) == expected


@pytest.mark.parametrize(("value", "expected"), [("T) = 3/4", "c"), ("T) = 1/2", "w"), ("F) = 3/4", "r")])
def test_true_and_false_for_1_and_0(value, expected):
    assert statuses(f"P(B = {value}", "B ~ counts {0: 1, 1: 3}\nP(B = 1)") == expected


def test_a_mean_square_is_a_step_to_the_variance():
    sheet = "problem 1\nX ~ {1: 0.5, 4: 0.5}\nE[X]\nVar(X)"
    text = "Problem 1\nE(Cash) = 0.5 + 2 = 2.5\nE(Cash^2) = 0.5 + 8 = 8.5\nVar(Cash) = 8.5 - 6.25 = 2.25"
    assert statuses(text, sheet) == "cc"


def test_a_proof_in_the_statements_symbols_is_no_copy_of_it():
    sheet = 'problem 1 "Show that P(A | B) P(B) = P(B | A) P(A)."\nevent A, B\nP(A | B) P(B) = P(B | A) P(A)?'
    assert statuses("Problem 1\nWe have P(A | B) P(B) = P(A, B) = P(B | A) P(A)", sheet) == "c"


def test_a_step_that_holds_only_at_the_root_of_a_quartic():
    sheet = "problem 1\nf(x) = c x for 0 < x < 4\nc"
    assert statuses("Problem 1\nc = 1/8\nf(x) = (6x^2 + x^4)/(2 + x^2)^2", sheet) == "r"


@pytest.mark.parametrize(("printed", "expected"), [("0.09", "correct"), ("0.2", "review")])
def test_a_knitted_pdf(printed, expected):
    lines = ["# Problem 2", "# (a)", "gas <- 0.4", "gas*0.15 + (1 - gas)*0.05", f"## [1] {printed}"]
    data = pdf_file("".join(pdf_text(100, 700 - 12 * at, line) for at, line in enumerate(lines)))
    assert grader(OVENS).grade("work.pdf", data).marks[0].status == expected


MAIL = """
problem 1 "A message has the word prize."
Kind ~ {spam: 0.3, ham: 0.7}; P(Prize | spam) = 0.6; P(Prize | ham) = 0.1
part a "Which class is predicted?"
map(Kind | Prize)
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Spam", "c"),
        ("Kind = spam", "c"),
        ("spam: 0.3*0.6 = 0.18\nham: 0.7*0.1 = 0.07\nSo spam is more likely than ham.", "c"),
        ("P(spam | Prize) ∝ 0.3*0.6 = 0.18\nP(ham | Prize) ∝ 0.7*0.1 = 0.07\nPrediction: spam", "c"),
        ("P(spam | Prize) ∝ 0.3*0.6 = 0.28\nPrediction: spam", "r"),
        ("spam: 0.3*0.1 = 0.03\nham: 0.7*0.6 = 0.42\nSo the class is ham.", "w"),
        ("Ham", "w"),
        ("Ham\n0.07\nSpam", "r"),
        ("ham: 0.07\nspam:", "r"),
        ("The prior of ham is higher", "r"),
        ("The likelihood for spam is higher", "r"),
        ("I start with the score when the class is spam", "r"),
    ],
)
def test_a_class_is_chosen(text, expected):
    assert statuses(f"Problem 1\n(a) {text}", MAIL) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Guaranteed to be true", "c"),
        ("Conditionally independent, because the path is blocked.", "c"),
        ("B ⊥ C | A holds", "c"),
        ("Not guaranteed", "w"),
        ("B ⊥ C | A holds only if A is false", "r"),
    ],
)
def test_verdicts_on_a_network(text, expected):
    sheet = 'problem 1\nA -> B, C\npart a "Are B and C independent given A?"\nB ⊥ C | A?'
    assert statuses(f"Problem 1\n(a) {text}", sheet) == expected


@pytest.mark.parametrize(("below", "expected"), [("0.36", "w"), ("0.45", "r")])
def test_a_result_under_its_arithmetic(below, expected):
    assert statuses(f"Problem 2\n(a) 0.4*0.15 + 0.6*0.5\n{below}")[0] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Homework 4.1\n\n6/36 = 1/6\n\nHomework 4.2\n\n2/36 = 1/18", "cc"),
        ("Homework 4.1\n\n2/36 = 1/18\n\nHomework 4.2\n\n6/36 = 1/6", "rr"),
        ("Homework 4.1\n\n5/36\n\nHomework 4.3\n\n0.3", "wm"),
        ("Homework 4.2\n\n5/36", "rr"),  # it may be the title
        ("Homework 4.2\n\nProblem 4.1\n\n6/36 = 1/6\n\nProblem 4.2\n\n2/36 = 1/18", "cc"),
    ],
)
def test_problems_that_are_called_homework(text, expected):
    assert statuses(text, DICE) == expected


@pytest.mark.parametrize(
    ("headings", "cells", "expected"),
    [
        ("Independent? | Why", "Yes | blocked", "c"),
        ("Independent? | Why", "False | open", "w"),
        ("Dependent? | Why", "No | blocked", "c"),
        ("Dependent? | Why", "Yes | open", "w"),
        ("Not independent | Why", "True | open", "w"),
        ("Open path? | Why", "Yes | through A", "r"),
        ("Independent? | Why", "Maybe | blocked", "r"),
        ("Independent? | And given A?", "No | Yes", "r"),
        ("Independent? | Independent given A?", "Yes | not at all", "r"),
    ],
)
def test_a_verdict_in_a_table_is_read_by_its_heading(headings, cells, expected):
    sheet = 'problem 1\nA -> B, C\npart a "Are B and C independent given A?"\nB ⊥ C | A?'
    table = f"| Claim | {headings} |\n|---|---|---|\n| (a) B ⊥ C \\| A | {cells} |"
    assert statuses(f"Problem 1\n\n{table}", sheet) == expected


RARE = 'problem 1 "Each of 4 fuses fails with probability 0.12."\nN ~ binomial(4, 0.12)\npart a "Find it."\n'
SPREAD = 'problem 1\nX ~ normal(0, sd = 2)\npart a "Wie wahrscheinlich ist X unter 1,25?"\nP(X < 1.25)'
LAMP = "problem 1\nf(x) = x^2/9 for 0 <= x <= 3\npart a\nF_X(x)"
DEFINED = "$F(x) = \\int_{-\\infty}^x f(t) dt$\n\n"
WORKS = "We ask whether fuse 1 is sound or not.\n\n```{r}\n"


@pytest.mark.parametrize(
    ("sheet", "text", "expected"),
    [
        (f"{RARE}P(N = 4)", "The probability is 2.073610^{-4}", "c"),
        (f"{RARE}P(N = 4)", "The probability is 2.073610^{-3}", "w"),
        (f"{RARE}P(N > 2)", f"{WORKS}1 - pbinom(2, 4, 0.12)\n```", "c"),
        (f"{RARE}P(N > 2)", f"{WORKS}1 - pbinom(3, 4, 0.12)\n```", "w"),
        (f"{RARE}E[N]", "With $p = 0.12$ and $n = 4$ we get $E(K) = 4 * 0.12 = 0.48$.", "c"),
        (f"{RARE}E[N]", "$E(K) = 4 * 0.12 = 0.48$ or $m = 4$.", "r"),
        (f"{RARE}E[N]", "$E(K) = 4 * 0.12 = 0.48$ and $mean = 4$.", "r"),
        (SPREAD, "1.25\n\n0.734", "c"),
        (SPREAD, "0.266\n\n0.734", "r"),
        (LAMP, f"{DEFINED}$F(x) = x^3/27$", "c"),
        (LAMP, f"{DEFINED}$F(x) = x^3/9$", "w"),
        (LAMP, f"$F(x) = x^3/27$\n\n{DEFINED}", "r"),
    ],
)
def test_what_stands_beside_an_answer_is_no_rival(sheet, text, expected):
    assert statuses(f"Problem 1\n\n(a) {text}", sheet, "work.Rmd") == expected

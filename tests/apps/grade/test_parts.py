"""Finding the problem and its parts."""

import pytest

from apps.grade.marked import OVENS, marks, statuses

SETUP = "40% of a bakery's loaves come from the gas oven. 15% of those are burnt, and 5% of the others."
A, B = "What share of the loaves is burnt?", "A loaf is burnt. How likely is the gas oven?"
DIE = "## Problem 3\n\nA die is rolled twice.\n\n(a) 1/6\n\n(b) 5/36\n\n"


@pytest.mark.parametrize(
    "text",
    [
        "Problem 2\n(a) 0.09\n(b) 2/3",
        "2a) 0.09\n2b) 2/3\n3a) 0.5",
        "2. (a) 0.09 (b) 2/3",
        "# Problem Statement 2:\n\n(a) 0.09\n\n(b) 2/3\n\n# Problem Statement 3:\n\n0.5",
        "Problem 2\n\nBoth is 0.4 * 0.15 = 0.06.\n\n- P(Burnt)\n= 0.09\n- P(Gas | Burnt)\n= 0.06 / 0.09",
        "(2)(a) 0.09\n(2)(b) 2/3",
        "2 - Loaves from two ovens\n\n(a) 0.09\n\n(b) 2/3",
        "# Part A - Q2\n\n```{r}\n# Q2 A: burnt\n0.06 + 0.03\n# Q2 B: gas\n0.06/0.09\n```",
        f"# Problem 2\n\n{SETUP} {A} {B}\n\n{A}\n\n0.09\n\n{B}\n\n2/3",
        "(a) 0.09\n(b) 2/3",
        "Q2\n\nb. 2/3\n\na. 0.09",
        f"{DIE}## Problem 2\n\n(a) 0.09\n\n(b) 2/3\n\n{DIE.replace('3', '4')}",
        f"## Problem 7\n\n{SETUP}\n\n(a) 0.09\n\n(b) 2/3",
        f"{SETUP}\n\n{A}\n\n0.09\n\n{B}\n\n2/3",
        f"# Problem 2\n\n{SETUP}\n\n(a) {A}\n(b) {B}\n\n# Solution\n\n(a) 0.09\n\n(b) 2/3",
        f"# Problem 2\n\n(a) {A}\n(b) {B}\n\n0.06 + 0.03 = 0.09\n\n0.06 / 0.09 = 2/3",
        "# Problem 2\n\n```{r}\n# (a)\n0.4*0.15 + 0.6*0.05\n# (b)\n0.06/0.09\n```",
        "# Problem 2\n\n| part | answer |\n|---|---|\n| a | 0.09 |\n| b | 2/3 |",
        "1. x\n\n2. Ovens\n\n(a) In steps:\n\n1. 0.4*0.15 = 0.06\n2. 0.6*0.05 = 0.03\n"
        "3. 0.06 + 0.03 = 0.09\n\n(b) 2/3\n\n3. 0.5",
    ],
)
def test_layouts(text):
    assert statuses(text) == "cc"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Problem 2\n(a) 0.09", "cm"),
        (f"Problem 2\n\n(a) {A}\n\n(b) 2/3", "mc"),
        ("Problem 2\n(a) 0.09\n\n0.06/0.15 = 0.4", "rr"),
        ("Problem 2\n(a) 0.09\n\n![](page.jpg)", "cr"),
        ("Problem 2\n(a) 2/3\n(b) 0.09", "rr"),
        ("Problem 5\n(a) 0.09\n(b) 2/3", "rr"),
        ("Problem 2\n(a) 0.3\n(b) 0.5\n\nProblem 3\n(a) 0.09\n(b) 2/3", "wr"),
        ("", "mm"),
    ],
)
def test_what_stands_elsewhere_never_counts(text, expected):
    assert statuses(text) == expected


def test_a_problem_is_missing_only_if_all_the_work_is_under_other_labels():
    sheet = f"{OVENS}\nproblem 3\nD ~ uniform(1..6)\nP(D = 6)"
    assert statuses("Problem 3\n1/6", sheet) == "mmc"
    assert statuses("0.4 * 0.3 = 0.12\n\nProblem 3\n1/6", sheet) == "rrc"


def test_the_work_of_a_mark_is_its_own_part():
    first, second = marks("Problem 2\n\n(a) 0.09\n\n(b) 0.5\n\n![](page.jpg)")
    assert [block.text for block in first.work] == ["(a) 0.09"]
    assert [block.kind for block in second.work] == ["text", "picture"]


def test_labels_may_be_words():
    steps = OVENS.replace("part a", 'part "Step 1"').replace("part b", 'part "Step 2"')
    assert statuses("Problem 2\n\nStep 1. 0.09\n\nStep 2. 2/3", steps) == "cc"
    coins = 'problem "Coins (I)" "Toss a coin."\n1/2\nproblem "Coins (II)" "Toss a coin twice."\n1/4'
    assert statuses("# Coins (I)\n\nToss a coin.\n\n1/2\n\n# Coins (II)\n\nToss a coin twice.\n\n1/4", coins) == "cc"


def test_a_label_outweighs_numbers_that_another_problem_shares():
    sheet = f'{OVENS}\nproblem 3 "The same bakery."\nP(A) = 0.4; P(B) = 0.15; A ⊥ B\nP(A, B)'
    assert statuses(f"Problem 2\n{SETUP}\n(a) 0.09\n(b) 2/3\nProblem 3\n0.06", sheet) == "ccc"


def test_each_problem_of_a_template_letters_its_parts_afresh():
    part = r"\newcounter{myPart}\renewenvironment{part}{\stepcounter{myPart}\par(\alph{myPart}) }{}"
    first = r"\begin{question}\begin{part}0.5\end{part}\end{question}"
    second = r"\begin{question}\begin{part}Answer: 0.09\end{part}\begin{part}Answer: 2/3\end{part}\end{question}"
    assert statuses(rf"{part}\begin{{document}}{first}{second}\end{{document}}", name="a.tex") == "cc"


@pytest.mark.parametrize(
    "work",
    [
        "(c) 0.09\n(d) 0.5",
        "| Asked | Share |\n|---|---|\n| first one | 0.31 |\n| second one | 0.52 |",
        "P(Burnt) = 0.31\n\n0.52",
    ],
)
def test_what_may_be_an_answer_is_never_missing(work):
    assert "m" not in statuses(f"Problem 2\n\n{work}")


def test_a_scan_is_called_a_picture():
    assert {mark.reason for mark in marks("GIF89a", name="scan.gif")} == {"the file is only a picture"}


def test_a_later_part_may_bring_in_new_names():
    sheet = "problem 1\nP(A) = 0.3\npart a\nP(not A)\npart b\nX ~ uniform(1..4)\nP(X > 1)"
    assert statuses("Problem 1\n(a) P(not A) = 0.7\n(b) P(X > 1) = 0.75", sheet) == "cc"


def test_a_second_answer_may_be_for_the_same_event_given_more():
    sheet = "problem 1\nP(A) = 0.3; P(B | A) = 0.5; P(B | not A) = 0.2\nP(not A)\nP(not A | B)"
    assert statuses("Problem 1\nP(not A) = 0.7\n\nP(not A) = 0.14/0.29 = 0.483", sheet) == "rr"


def test_a_chain_under_another_part_makes_no_part_with_its_own_work_wrong():
    assert statuses("Problem 2\n(a) About one in eleven.\n(b) 2/3\n(c) Now let P(Burnt) = 0.5.")[0] == "r"

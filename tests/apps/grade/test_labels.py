import pytest

from symprob.apps.grade.labels import leading_labels


def read(text, is_prominent=False):
    labels, rest = leading_labels(text, is_prominent, [("4", "3")])
    return [".".join(label.atoms) for label in labels], rest.strip()


@pytest.mark.parametrize(
    ("text", "labels", "rest"),
    [
        ("Problem 2", ["2"], ""),
        ("Q3: 0.25", ["3"], "0.25"),
        ("Exercise 2.08 (b) Ovens", ["2.8.b"], "Ovens"),
        ("Question two", ["2"], ""),
        ("문제 3", ["3"], ""),
        ("(a) 0.35", ["a"], "0.35"),
        ("B) 1/2", ["b"], "1/2"),
        ("a.- so", ["a"], "so"),
        ("iv. P(A) = 1", ["iv"], "P(A) = 1"),
        ("б) 0,5", ["б"], "0,5"),
        ("2. (a) 0.35", ["2", "a"], "0.35"),
        ("2b 0.35", ["2.b"], "0.35"),
        ("1.5.7) Pitches", ["1.5.7"], "Pitches"),
        ("2M1. Grids", ["2.m.1"], "Grids"),
        ("Part C: 0.1", ["c"], "0.1"),
        ("Answer to (b): 0.1", ["b"], "0.1"),
        ("[20 points] Problem 1", ["1"], ""),
        ("Ovens (4.7, p. 92) A bakery", ["4.7"], "Ovens  A bakery"),
        ("4.3", ["4.3"], ""),
        ("Step 2: add", [], "add"),
    ],
)
def test_labels(text, labels, rest):
    assert read(text) == (labels, rest)


@pytest.mark.parametrize(
    "text",
    [
        "10.4",
        "0.35.",
        "4.5",
        "Answer: 3",
        "q1 = 0.3",
        "A: it is",
        "(1) * 0.3",
        "4/36",
        "Part a shows that it is",
        "2 x 3",
    ],
)
def test_what_is_no_label(text):
    assert read(text) == ([], text)


@pytest.mark.parametrize(
    ("text", "labels"),
    [("Chapter 3 Problem 18", ["18"]), ("Solution 1.13", ["1.13"]), ("2.6 Dice", ["2.6"]), ("ch2_p15c", ["2.15.c"])],
)
def test_a_heading_has_more_kinds(text, labels):
    assert read(text, is_prominent=True)[0] == labels
    assert read(text)[0] == []

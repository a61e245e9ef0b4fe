"""Several claims that are answered in one place."""

import pytest

from apps.grade.marked import statuses

MODEL = """problem 1 "A fair die is rolled. A is an even number, B a number up to 2, and C a number up to 3."
D ~ {1: 1/6, 2: 1/6, 3: 1/6, 4: 1/6, 5: 1/6, 6: 1/6}
let A = D in {2, 4, 6}; let B = D <= 2; let C = D <= 3
"""
ITEMS = MODEL + 'part a "Which pairs are independent? (i) A, B (ii) A, C (iii) B, C"\nA ⊥ B?\nA ⊥ C?\nB ⊥ C?'
ASKED = ["Are A and B independent?", "Is an even roll independent of C?", "Are the two low events independent?"]
PARTS = MODEL + "".join(
    f'part {label} "{asked}"\n{claim}?\n'
    for label, asked, claim in zip("abc", ASKED, ["A ⊥ B", "A ⊥ C", "B ⊥ C"], strict=True)
)


@pytest.mark.parametrize(
    ("work", "expected"),
    [
        ("(i) A, B\nIndependent\n(ii) A, C\nDependent\n(iii) B, C\nDependent", "ccc"),
        ("(i) yes\n(ii) yes\n(iii) no", "cwc"),
        ("(i) A, B\n(ii) A, C\n(iii) B, C\nOnly the first are independent.", "rrr"),
        ("(i) yes\n(iii) no", "rrr"),
        ("(i) yes, and only these\n(ii)\n(iii)", "rrr"),
        ("(i) yes\n(ii) yes\n(iii) no\n(ii) no", "rrr"),
        ("(i) yes\n(ii) no\n(iii) no. Ignore that, my first answer is wrong.", "rrr"),
        ("Yes\nNo\nNo", "ccc"),
        ("No\nNo\nNo", "rcc"),
        ("Yes\nNo", "rrr"),
        ("Yes\nDependent\nNo", "rrr"),
        ("B and C are dependent.\nA and B are independent.\nC and A are not independent.", "ccc"),
        ("B and C are independent.\nA and B are independent.\nA and C are dependent.", "ccw"),
        ("A and B are independent.\nThey are dependent.", "rrr"),
        ("A and B are independent given C.\nB and C are dependent.", "rrr"),
        ("A and B are independent of C.", "rrr"),
        ("A and B are dependent.\nFalse, as 1/6 = 1/6.\nA and C are dependent.\nTrue.", "rrr"),
        ("A and B are independent. F\nA and C are independent. F", "rrr"),
        ("A, B and C are independent.", "rrr"),
    ],
)
def test_claims_under_one_label(work, expected):
    assert statuses(f"Problem 1\n(a)\n{work}", ITEMS, "work.txt") == expected


@pytest.mark.parametrize(
    ("work", "expected"),
    [
        ("Yes\nNo, since 1/6 is not 1/4\nNo", "ccc"),
        ("Yes\nYes\nNo", "crc"),
        ("Yes\nThey are independent.\nThis is since the die is fair.", "rrr"),
    ],
)
def test_verdicts_after_a_list_of_statements(work, expected):
    listed = "\n".join(f"({label}) {asked}" for label, asked in zip("abc", ASKED, strict=True))
    assert statuses(f"Problem 1\n{listed}\n\n{work}", PARTS, "work.txt") == expected

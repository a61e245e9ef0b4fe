"""The student's own names for events."""

import pytest

from apps.grade.marked import marks

GIVENS = "P(X) = 0.4, P(Y|X) = 0.15, P(Y|X') = 0.05\n"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("P(gas oven | loaf is burnt)", "`gas oven` as Gas, `loaf is burnt` as Burnt"),
        ("Prob{gas given burnt}", "`gas` as Gas, `burnt` as Burnt"),
        (f"{GIVENS}P(X|Y)", "`X` as Gas, `Y` as Burnt"),
        (
            "Let U be the event that it came from the gas oven, and V that it is burnt.\nP(U|V)",
            "`U` as Gas, `V` as Burnt",
        ),
        ("K: not from the gas oven\nP(~K | Burnt)", "`K` as not Gas"),
        ("P(Gas = T | Burnt = T)", ""),
    ],
)
def test_a_chain_in_other_names_counts_anywhere_in_its_problem(text, names):
    mark = marks(f"Problem 2\n{text} = 0.06/0.09 = 2/3\n(a) 0.09")[1]
    assert (mark.status, mark.names) == ("correct", names)


def test_a_matched_name_has_its_steps_checked():
    mark = marks(f"Problem 2\n{GIVENS}(b) P(X|Y) = P(Y|X)/P(X) = 2/3")[1]
    assert (mark.status, mark.first_wrong) == ("review", 1)


def test_a_chain_for_another_quantity_is_not_the_answer():
    assert marks(f"Problem 2\n{GIVENS}(b) P(Y|X) = 0.06/0.09 = 2/3")[1].status == "review"


@pytest.mark.parametrize("phrase", ["only burnt", "both burnt", "2 burnt"])
def test_a_word_that_makes_another_event_is_not_matched(phrase):
    assert marks(f"Problem 2\n(a) P({phrase}) = 0.06 + 0.03 = 0.09")[0].names == ""


def test_the_answer_is_no_evidence_for_a_matching():
    sheet = "P(Left) = 1/2; P(Gold | Left) = 0.85; P(Gold | not Left) = 0.15\nP(Left | Gold)"
    text = "P(X) = P(Y) = 1/2\nP(Z|X) = 0.85\nP(Z|Y) = 0.15\nP(X|Z) = 0.425/0.5 = 0.85"
    mark = marks(text, sheet)[0]
    assert mark.status == "review" and "several ways" in mark.reason

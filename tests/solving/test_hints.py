import pytest

from symprob import Limits, Model

ALARM = "P(B) = 0.1; P(E) = 0.2; P(A | B, E) = 1; P(A | B, ~E) = 0.9; P(A | ~B, E) = 0.3; P(A | ~B, ~E) = 0"


@pytest.mark.parametrize(
    ("facts", "question", "hint"),
    [
        ("P(A) = 1/2; P(B) = 1/3", "P(A, B)", "1/6 if A ⊥ B"),
        ("P(A) = 1/3; P(B | A) = 0.8", "P(A | B)", "the tables lack P(B | not A)"),
        ("A -> B -> C; P(A) = 1/2; P(B | A) = 1; P(B | ~A) = 0; P(C | B) = 0.8", "P(C)", "lack P(C | not B)"),
        (ALARM, "P(A)", "these facts are a full network: add `B, E -> A`"),
    ],
)
def test_a_range_says_what_would_settle_it(facts, question, hint):
    answer = Model(facts).ask(question)
    assert answer.kind == "range"
    assert any(hint in note for note in answer.notes), answer.notes


def test_a_verdict_out_of_time_is_undecided():
    answer = Model("event A, B, C", limits=Limits(solver_time=1e-9)).ask("P(A, B, C) >= P(A) + P(B) + P(C) - 2?")
    assert answer.verdict == "undecided"
    assert "--solver-time" in answer.reason

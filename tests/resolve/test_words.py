"""A question with a shorthand in it is shown as text that reads back, and its work holds up."""

import pytest

from teaching.explain.worked import assert_holds_up, patient_model

FACTS = """
D[1..3] ~ uniform(1..4); C1, C2 ~ uniform({girl, boy}); Pick ~ uniform(1..2); Day[1..23] ~ uniform(1..365)
Rank[1..2], Suit[1..2] ~ deck; P(A) = 1/5; P(B | A) = 0.9; P(B | not A) = 0.2
for i in 1..10: X[i] ~ bernoulli(i/10)
N ~ uniform(1..10)
"""
QUESTIONS = [
    "P(all_different(D))",
    "P(not all_different(Day))",
    "P(all_different(C1, boy))",
    "E[count_distinct(C)]",
    "V(mean(D))",
    "ρ(D1, sum(D))",
    "odds(A | B)",
    "E[floor(D1 / 2) + ceil(D2 / 3)]",
    "perm(5, 2) / multinomial(2, 1, 1)",
    "P(C1 = girl | C[Pick] = girl)",
    "P(C[Pick] = C[3 - Pick])",
    "P(C2 = C[Pick])",
    "E[X[N]]",
    "P(Rank1 = King, Suit2 = hearts)",
    "P(any(Rank = ace))",
]


@pytest.fixture(scope="module")
def model():
    return patient_model(FACTS)


@pytest.mark.parametrize("question", QUESTIONS)
def test_the_question_reads_back(model, question):
    answer = model.ask(question)
    assert model.ask(answer.query).exact == answer.exact


@pytest.mark.parametrize("question", QUESTIONS)
def test_the_work_holds_up(model, question):
    assert_holds_up(model, model.ask(f"explain {question}"), question)


def test_birthdays_are_counted(model):
    assert "perm(365, 23) / 365^23" in str(model.ask("explain P(not all_different(Day))"))

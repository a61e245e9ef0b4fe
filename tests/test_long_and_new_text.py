"""Long sums and quotations are shown in short, and a wrong step says which of its names mean nothing yet."""

import pytest

from symprob import Model, SymprobError


def answer_to(program):
    return Model().run(program)[-1].to_dict()


@pytest.mark.parametrize(
    ("question", "shown"),
    [
        ("sum_{k=1}^{500} k", "1 + 2 + ⋯ + 500"),
        ("prod_{k=1}^{50} (1 - k/99)", "(1 - 1/99) * (1 - 2/99) * ⋯ * (1 - 50/99)"),
    ],
)
def test_a_long_run_is_shown_with_dots_that_read_back(question, shown):
    answer = answer_to(question)
    assert answer["query"] == shown
    assert answer_to(shown)["exact"] == answer["exact"]


def test_a_long_run_with_no_even_step_is_shown_whole():
    text = " + ".join(str(k * k % 17) for k in range(60))
    assert answer_to(text)["query"] == text


def test_an_error_leaves_out_the_middle_of_a_long_number():
    with pytest.raises(SymprobError, match="is not between 0 and 1") as raised:
        Model().run("X ~ binomial(200, 0.123); Y ~ bernoulli(P(X > 25) + 1)")
    assert len(raised.value.full_message) < 200


def test_a_wrong_step_names_what_is_new_on_one_side():
    (note,) = answer_to("P(A) = 0.3; check P(A) = P(B)")["notes"]
    assert note.startswith("`B` is new here")
    assert answer_to("X ~ binomial(10, 0.3); check E[a X] = 4a")["notes"] == []


@pytest.mark.parametrize(
    ("facts", "chain", "name", "meaning"),
    [
        ("X ~ binomial(10, 0.3)", "E[X] = np", "np", "10 * 0.3"),
        ("X ~ binomial(10, 0.3)", "np = E[X]", "np", "10 * 0.3"),
        ("X ~ binomial(n, p)", "Var(X) = n p (1 - p) = n p q", "q", "1 - p"),
        ("X[1..n] ~ bernoulli(p)", "Var(sum(X)) = n p q", "q", "1 - p"),
        ("X ~ exponential(rate = 2)", "P(X > 3) = e^(-3λ)", "λ", "2"),
        ("var X", "E[(X - μ)^2] = E[X^2] - μ^2", "μ", "E[X]"),
    ],
)
def test_a_step_with_a_letter_that_was_never_explained_gets_no_mark(facts, chain, name, meaning):
    with pytest.raises(SymprobError, match=f"`{name}` has no value here"):
        Model().run(f"{facts}; check {chain}")
    assert answer_to(f"{facts}; let {name} = {meaning}; check {chain}")["verdict"] == "correct"
    assert answer_to(f"{facts}; param {name}; check {chain}")["verdict"] == "wrong"


@pytest.mark.parametrize("chain", ["E[aX + b] = a E[X]", "E[X + b] = E[X] + b = E[X]", "(a + b)^2 = a^2"])
def test_a_letter_that_is_dropped_is_a_wrong_step(chain):
    assert answer_to(f"check {chain}")["verdict"] == "wrong"


@pytest.mark.parametrize("right", ["α P(B | A) P(A)", "P(B | A) P(A) / Z"])
def test_a_normalizing_constant_is_shown_the_sign_for_proportion(right):
    with pytest.raises(SymprobError) as raised:
        Model().ask(f"check P(A | B) = {right}")
    assert "write `∝` for `=`" in raised.value.full_message


def test_a_counting_identity_is_told_to_declare_its_whole_numbers():
    identity = "check C(n, k) = C(n, n - k)"
    (note,) = Model().ask(identity).notes
    assert Model(note.split("`")[-2]).ask(identity).verdict == "correct"

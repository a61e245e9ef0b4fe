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
    (note,) = answer_to("X ~ binomial(10, 0.3); check E[X] = np")["notes"]
    assert note.startswith("`np` is new here")
    assert answer_to("X ~ binomial(10, 0.3); check E[a X] = 4a")["notes"] == []


@pytest.mark.parametrize("right", ["α P(B | A) P(A)", "P(B | A) P(A) / Z"])
def test_a_normalizing_constant_is_shown_the_sign_for_proportion(right):
    (note,) = Model().ask(f"check P(A | B) = {right}").notes
    assert note.endswith("write `∝` for `=`")


def test_a_counting_identity_is_told_to_declare_its_whole_numbers():
    identity = "check C(n, k) = C(n, n - k)"
    (note,) = Model().ask(identity).notes
    assert Model(note.split("`")[-2]).ask(identity).verdict == "correct"

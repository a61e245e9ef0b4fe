import pytest

from casebook import results_of


def last_step(text):
    return results_of(text)[-1]["steps"][-1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("check 18/67 = 207/1000", "18/67 (about 0.26866) and the right side is 207/1000 (0.207)"),
        ("check 1 - 1/10^7 = 1", "9999999/10000000 (0.9999999) and the right side is 1"),
        ("check 1/10^400 = 0", "(1e-400)"),
        ("check sqrt(2) = 1.5", "sqrt(2) (about 1.4142)"),
        ("P(A) = 2/3; check P(A) = 0.66", "0.66 stands for 2/3; cut off rather than rounded"),
        ("P(A) = 2/3; check P(A) = 0.7", "0.7 stands for 2/3; only one significant digit"),
        ("P(A) = 2/3; check P(A) = 0.6", "0.6 cannot stand for 2/3 here: a number that is cut off must keep two"),
        ("check 0.05 * 0.98 = 0.05", "0.05 cannot stand for 0.049 here: it is read as the 0.05 in the line before"),
        ("X ~ binomial(10, 0.3); check P(X = 3) = 120 * 0.027 * 0.082", "keep three significant digits"),
        ("check 2/9 = 0.333 * 0.667", "it holds for values that round to 0.333 and 0.667"),
        ("check 0.018 / 0.067 = 0.02 / 0.07", "so the chain ends at 2/7, over 5% from the exact 18/67"),
        ("P(A) = 1/3; check 3 P(A) = 3 * 0.33 = 0.99", "the result has drifted: exactly, it is 1"),
        ("check P(A, B) = P(A) P(B)", "it would be true with the fact `A ⊥ B`"),
        ("check P(A - B) = P(A) - P(B)", "it would be true with the fact `P(B, not A) = 0`"),
        ("check P(A - B | C) = P(A | C) - P(B | C)", "it would be true with the fact `P(B, not A, C) = 0`"),
        ("check P(not A, not B) = 1 - P(A) - P(B)", "it would be true with the fact `disjoint A, B`"),
        ("check P(A | A or B) = P(A)", "it would be true with the fact `P(A or B) = 1`"),
        ("event A, B; let Any = A or B; check P(A | Any) = P(A)", "it would be true with the fact `P(Any) = 1`"),
        ("var D in 1..6; check P(D = 6 | D > 3) = P(D = 6)", "it would be true with the fact `P(D > 3) = 1`"),
        (
            "var X, Y; check P(x | y) ∝ P(y | x)",
            "not in proportion: they are 2/3 and 2/3 at X = 1, but 1/3 and 1/2 at X = 2",
        ),
    ],
)
def test_a_message_says(text, words):
    assert words in last_step(text)["message"]


def test_no_fact_is_offered_that_the_others_rule_out():
    step = last_step("P(A) = 1/2; P(B) = 1/2; P(A, B) = 1/3; check P(A, B) = P(A) P(B)")
    assert step["mistakes"] == ["assumed-independence"]
    assert "would be true" not in step["message"]


def test_no_independence_is_offered_between_events_about_one_variable():
    step = last_step("P(A or B) = 0.9; check P(A | A or B) = P(A)")
    assert step["mistakes"][0] == "assumed-independence"
    assert "would be true" not in step["message"]


def test_equal_sides_are_not_blamed_on_a_law():
    assert last_step("P(A) = 1/2; check P(A) != 1 - 0.5")["mistakes"] == []


def test_a_counterexample_has_the_smallest_fractions_with_no_zero():
    example = last_step("check P(A | B) = P(B | A)")["counterexample"]
    assert example["model"].count("/5,") == 4


def test_a_proportion_gives_its_sides_at_the_value_written():
    sides = "P(no | Wind)", "P(Wind | no)"
    example = last_step(f"var Play in {{yes, no}}; check {' ∝ '.join(sides)}")["counterexample"]
    replayed = results_of(example["model"] + "\n".join(sides))
    assert [each["exact"] for each in replayed] == [example["left"], example["right"]]


@pytest.mark.parametrize(
    ("text", "mistake"),
    [("check -1/3 = 0.33", "early-rounding"), ("P(A) = 1/3; check P(A) >= 0.334 * 1", "dropped-prior")],
)
def test_a_mistake_that_does_not_fit_is_not_named(text, mistake):
    step = last_step(text)
    assert step["verdict"] == "wrong" and mistake not in step["mistakes"]

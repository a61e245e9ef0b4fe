"""Answers that are reached in the student's own names or layout, each beside a wrong one that looks alike."""

import pytest

from apps.grade.marked import statuses

PUMP = """
problem 1 "One pump in five is worn. A worn pump leaks on 70% of days, and a sound one on 10%. One is run for 3 days."
Worn ~ bernoulli(0.2)
Leaks | Worn ~ binomial(3, 0.7); Leaks | not Worn ~ binomial(3, 0.1)
part a "It leaks on two days. How likely is it to be worn?"
P(Worn | Leaks = 2)
"""
BAYES = """P(K | J) = 3 * 0.7^2 * 0.3 = 0.441

P(K | J') = 3 * 0.1^2 * 0.9 = 0.027

P(J | K) = P(K | J) P(J) / P(K) = """

GAME = """
problem 1 "Ana wins a rally with probability 0.7. The first to lead by two rallies wins the game."
P(Ana) = 49/58
part a "How likely is Ana to win the game?"
P(Ana)
"""
LEVEL = "P(T_1) = 0.7^2 = 0.49\n\nP(T_2) = 2 * 0.7 * 0.3 = 0.42\n\nP(G) = P(T_1) + P(T_2) P(G)\n\n"

SPINNER = """
problem 1 "A spinner is spun twice, and its scores are added. It shows 1, 2 or 3 with chances 0.2, 0.3 and 0.5."
First, Second ~ {1: 0.2, 2: 0.3, 3: 0.5}
part a "How likely is a total below 4 or above 5?"
P(First + Second < 4 or First + Second > 5)
"""
TAILS = "P(t < 4) = 0.16\n\nP(t > 5) = 0.25\n\n"

COINS = """
problem 1 "A coin is fair, or has two heads, with equal chances. It is tossed four times."
P(Fair) = 0.5
Head[1..4] | Fair ~ bernoulli(0.5); Head[1..4] | not Fair ~ bernoulli(1)
part a "The first two tosses are a head and a tail. How likely is the coin to be fair?"
P(Fair | Head1, not Head2)
part b "The coin is fair. How likely is it to show head, tail, head, head?"
P(Head1, not Head2, Head3, Head4 | Fair)
"""

CLUB = """
problem 1 "Of a club's members, 60% row, 30% sail, and 12% do both."
P(Row) = 0.6; P(Sail) = 0.3; P(Row, Sail) = 0.12
part a "How likely is a member to row or sail?"
P(Row or Sail)
"""
SAILORS = """
problem 1 "30% of a club's members sail, and 40% of those row."
P(Sail) = 0.3; P(Row | Sail) = 0.4
part a "How likely is a member to do both?"
P(Row, Sail)
"""
SOLVED = "P(Row | Sail) = P(Row, Sail) {} P(Sail)\n\nP(Row, Sail) = 0.12"


@pytest.mark.parametrize(
    ("sheet", "work", "expected"),
    [
        (PUMP, f"{BAYES}0.8033", "c"),
        (PUMP, f"{BAYES}0.9046", "w"),
        (GAME, f"{LEVEL}P(G) = 0.8448", "c"),
        (GAME, f"{LEVEL}P(G) = 0.91", "w"),
        (SPINNER, f"{TAILS}P(t < 4) + P(t > 5) = 0.41", "c"),
        (SPINNER, "P(t < 4) = 0.26\n\nP(t > 5) = 0.25\n\nP(t < 4) + P(t > 5) = 0.41", "r"),
        (SPINNER, "P(t < 4) = 0.41\n\nP(t > 5) = 0.25\n\nP(t < 4) + P(t > 5) = 0.66", "r"),
        (CLUB, "P(K) = 0.3 - 0.12 = 0.18\n\nSince P(J) = 0.6 we get the probability to be 0.78.", "c"),
        (CLUB, "P(K) = 0.9 - 0.12 = 0.78\n\nSince P(J) = 0.6 we get the probability to be 0.18.", "r"),
        (SAILORS, SOLVED.format("/"), "c"),
        (SAILORS, SOLVED.format("*"), "r"),
        (COINS, "The odd coin has two heads, so P(H | B) = 1.", "r"),
    ],
)
def test_the_result_is_told_from_its_steps(sheet, work, expected):
    assert statuses(f"Problem 1\n\n(a)\n\n{work}", sheet)[0] == expected


@pytest.mark.parametrize(("work", "expected"), [("0.5^4 = 0.0625", "c"), ("0.5^3 = 0.125", "w")])
def test_a_sequence_of_outcomes_may_leave_its_condition_unsaid(work, expected):
    assert statuses(f"Problem 1\n\n(b) P(H, T, H, H) = {work}", COINS)[1] == expected


def test_a_range_is_not_matched_with_one_value_by_its_probability():
    sheet = SPINNER + 'part b "And if one spin is doubled instead?"\nP(2 First < 4 or 2 First > 5)'
    doubled = "P(t > 5) = 0.5\n\nP(t > 5) + P(t = 2) = 0.7"
    assert statuses(f"Problem 1\n\n(a) {TAILS}P(t < 4) + P(t > 5) = 0.41\n\n(b) {doubled}", sheet) == "cc"


@pytest.mark.parametrize(
    ("word", "true", "false"), [("intersect", 0.12, 0.78), ("union", 0.78, 0.12), ("u", 0.78, 0.12)]
)
def test_events_may_be_joined_by_words(word, true, false):
    sheet = CLUB.replace("Row or Sail", "Row, not Sail").replace("or sail", "but not sail")
    texts = (f"Problem 1\n\n(a) P(Row {word} Sail) = {each}\n\nP(Row, not Sail) = 0.48" for each in (true, false))
    assert [statuses(each, sheet) for each in texts] == ["c", "r"]


@pytest.mark.parametrize(("after", "expected"), [("", "w"), ("\n\nThat leaves us with 0.3 for them.", "r")])
def test_a_given_that_is_stated_after_a_wrong_number_may_be_the_answer(after, expected):
    sheet = CLUB.replace("0.12", "0.18").replace("12%", "18%").replace("Row or Sail", "Sail | Row")
    sheet = sheet.replace("a member to row or sail", "a rower to sail")
    assert statuses(f"Problem 1\n\n(a) P(Sail | Row) = 0.18/0.25 = 0.72{after}", sheet) == expected


@pytest.mark.parametrize(("later", "expected"), [("f(x) = 3x^2", "c"), ("f(x) = x^4/4", "r")])
def test_a_later_formula_is_doubted_where_parts_share_their_rows(later, expected):
    sheet = 'problem 1 "X has density 3x^2 on [0, 1]. Find its CDF and its mean."\n'
    sheet += "f_X(x) = 3 x^2 for 0 < x < 1\nP(X <= x)\nE[X]"
    assert statuses(f"Problem 1\n\nF(x) = x^3\n\n{later}\n\nE[X] = 3/4", sheet)[0] == expected


PAIRS = """
problem 1 "A die is rolled. A is an even number, B is at most 2, and C is at most 3."
Die ~ uniform(1..6)
let A = Die mod 2 = 0; let B = Die <= 2; let C = Die <= 3
part a "Which pairs are independent?"
A ⊥ B?
A ⊥ C?
"""


@pytest.mark.parametrize(
    ("work", "expected"),
    [
        ("A and C are not independent.¶B and A are independent.", "cc"),
        ("Dependent¶A, B¶Independent¶A, C", "rr"),
        ("A, B¶Independent¶A, C¶Dependent¶So they are all independent.", "rr"),
        ("A, B¶Independent¶B, C¶Dependent", "rr"),
        ("A and B are independent given an odd roll.¶A and C are dependent.", "rr"),
        ("A and B are independent.¶A and a six are dependent.", "rr"),
        ("A and B are independent, and A and C are too.", "rr"),
        ("A, B¶Independent¶A, C¶Dependent¶I am not sure of the first.", "rr"),
    ],
)
def test_each_pair_of_events_gets_its_own_yes_or_no(work, expected):
    assert statuses(f"Problem 1¶(a)¶{work}".replace("¶", "\n\n"), PAIRS) == expected


MARGINS = """
problem 1 "Two doses, X and Y, are chosen together."
(X, Y) ~ {(0.5, 0.5): 0.1, (0.5, 2): 0.2, (2, 0.5): 0.3, (2, 2): 0.4}
part a "Find both marginal distributions."
P(X)
P(Y)
"""


@pytest.mark.parametrize(
    ("first", "second", "expected"), [("x", "y", "cc"), ("y", "x", "rr"), ("x | y", "y", "rc"), ("s", "t", "rr")]
)
def test_tables_in_one_part_are_told_apart_by_their_headings(first, second, expected):
    table = "| dose | 0.50 | 2.0 |\n|---|---|---|\n| P({}) | {} | {} |\n\n"
    text = table.format(first.replace("|", "given"), 0.3, 0.7) + "And:\n\n" + table.format(second, 0.4, 0.6)
    assert statuses(f"Problem 1\n\n(a)\n\n{text}", MARGINS) == expected


def test_a_wrong_step_beside_such_tables_goes_to_review():
    text = "Problem 1\n\n(a) 0.1 + 0.2 = 0.8\n\n| x | 0.5 | 2 |\n|---|---|---|\n| P(x) | 0.3 | 0.7 |"
    assert [statuses(each, MARGINS)[0] for each in (text, text.replace("0.8", "0.3"))] == ["r", "c"]


@pytest.mark.parametrize(("row", "expected"), [("2/10 3/10 5/10", "c"), ("3/10 2/10 5/10", "r"), ("2/10 3/10", "r")])
def test_a_table_may_have_only_spaces_between_its_cells(row, expected):
    sheet = SPINNER.replace("First + Second < 4 or First + Second > 5", "First")
    assert statuses(f"Problem 1\n\n(a)\n\nx 1 2 3\nP(x) {row}", sheet, "work.txt") == expected


@pytest.mark.parametrize(("work", "expected"), [("K = 1/8", "c"), ("K = 1/4", "w")])
def test_a_constant_may_be_written_as_a_capital(work, expected):
    sheet = 'problem 1 "X has the density kx on [0, 4]. Find k."\nf_X(x) = k x for 0 < x < 4\nk'
    assert statuses(f"Problem 1\n\n16K = 2\n\n{work}", sheet) == expected

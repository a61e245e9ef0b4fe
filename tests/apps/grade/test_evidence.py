"""What `wrong`, `missing` and `correct` each rest on, and the forms that earn a mark with no review."""

import pytest

from apps.grade.marked import marks, statuses

COMMITTEE = 'problem 1 "A club has 20 members. How many committees of 4 are there?"\nC(20, 4)'
WAIT = 'problem 1 "Calls come at 4 per hour. Find the mean wait."\nT ~ exponential(rate = 4)\nE[T]'
DICE = 'problem 1 "Two dice are rolled. How likely is a sum under 5?"\nA, B ~ uniform(1..6)\nP(A + B < 5)'
COINS = 'problem 1 "A coin is tossed twice."\nHeads ~ binomial(2, 1/2)\nP(Heads)'
PRIZES = 'problem 1 "Which prize is most likely?"\nPrize ~ {0: 0.2, 10: 0.5, 50: 0.3}\nmode(Prize)'
HEIGHT = 'problem 1 "Heights have mean 170 and SD 10."\nH ~ normal(170, sd = 10)\nP(H > 185)'
TEA = 'problem 1 "Are they independent?"\nP(Tea) = 0.5; P(Cake) = 0.4; P(Tea, Cake) = 0.3\nTea ⊥ Cake?'
CLAIM = "P(A or B) = P(A) + P(B) - P(A, B)"
PIECES = "P(A or B) = P(A - B) + P(B - A) + P(A, B)"
UNION = f'problem 1 "Prove it."\nevent A, B\n{CLAIM}?'
SHOTS = """
problem 1 "A player makes 80% of her 10 shots."
Made ~ binomial(10, 0.8)
part a "How likely are exactly 8?"
P(Made = 8)
part b "How likely are at least 9?"
P(Made >= 9)
part c "Find the mean and the standard deviation."
E[Made]
SD(Made)
"""


@pytest.mark.parametrize(
    ("sheet", "text", "expected"),
    [
        (COMMITTEE, "C(20, 4) = 4.845", "r"),
        (COMMITTEE, "C(20, 4) = 4,845", "c"),
        (COMMITTEE, "C(20, 4) = 4548", "w"),
        (COMMITTEE, "20 - 4 = 16 are left out, so the number is", "r"),
        (WAIT, "0.25 hours", "c"),
        (WAIT, "E[T] = 15 mins", "r"),
        (WAIT, "E[T] = 4 hours", "w"),
        (DICE, "Number of ways to get less than 5 = 6\n\n6/36", "c"),
        (DICE, "Chance of sum < 5 = 6/36", "c"),
        (DICE, "Chance of a sum under 5 = 10/36", "w"),
        (HEIGHT, "(185 - 170)/10 = 1.5", "r"),
        (HEIGHT, "P(X < 185) = 0.9332\n\nP(X > 185) = 0.0668", "c"),
        (HEIGHT, "z = 1.5\n\nP(X > 185) = 0.9332", "w"),
        (COINS, "p(0) = 0.25, p(1) = 0.5, p(2) = 0.25", "c"),
        (COINS, "P(Y = 0) = 1/4\n\nP(Y = 1) = 2/4\n\nP(Y = 2) = 1/2 * 1/2", "c"),
        (COINS, "$$f(y) = \\begin{cases} 1/4 & y = 0 \\\\ 1/2 & y = 1 \\\\ 1/4 & y = 2 \\end{cases}$$", "c"),
        (COINS, "P(X = k) = C(2, k)/4 for k = 0, 1, 2", "c"),
        (COINS, "P(X = k) = C(2, k)/4 for k = 1, 2", "r"),
        (COINS, "x | ways | chance\n-|-|-\n0 | 1 | 1/4\n1 | 2 | 2/4 = 1/2\n2 | 1 | 1/4", "c"),
        (COINS, "P(0) = 1/3\n\nP(1) = 1/3\n\nP(2) = 1/3", "w"),
        (COINS, "P(0) = 1/4\n\nP(1) = 3/4\n\nP(2) = 1", "r"),
        (COINS, "P(0) = 1/4, P(1) = 1/2, P(2) = 1/4, P(3) = 1/8", "r"),
        (COINS, "P(Heads = 0) = 1/4, P(Heads = 1) = 1/2, P(Heads = 2) = 1/4, P(Heads = 3) = 1/8", "r"),
        (COINS, "P(0) = 1/4, P(1) = 1/2, P(2) = 1/4\n\nMy friend gave me these.", "r"),
        (PRIZES, "The most likely prize is 10, with probability 0.5.", "c"),
        (PRIZES, "The most likely prize is 50.", "r"),
        (PRIZES, "Answer: 100\n\nThe most likely prize is 10.", "r"),
        (TEA, "Dependent, as 0.3 != 0.2", "c"),
        (TEA, "They can't be independent, since 0.2 is not 0.3.", "c"),
        (TEA, "No, because they can both happen.", "r"),
        (TEA, "They are not independent because they are disjoint.", "r"),
        (TEA, "At first they look independent.\n\n0.5 * 0.4 = 0.2", "r"),
        (TEA, "They are not independent, since tea affects not only cake, but also fruit.", "c"),
        (DICE, "P(E) = 6/36\n\n1 + 1 = 2, 1 + 2 = 3", "c"),
        (DICE, "The probability is 1/4, because there are 12 sums.", "w"),
        (DICE, "P(E or F) = P(E) + P(F) - P(E, F) P(E or F) = 1/6", "r"),
        (DICE, "A. 1/12\nB. 1/9\nC. 1/4\nD. 1/6\n\nAnswer: B", "r"),
        (HEIGHT, "About 1 in 15.", "r"),
        ("problem 1\nX ~ poisson(2)\nP(X = x)", "15%", "r"),
        (WAIT, "In minutes, the mean wait is 15.", "r"),
        (WAIT, "The mean wait in minutes is 15.", "r"),
        (DICE, "P(low) = 6/36\n\nP(low) + P(high) = 1/6 + 5/6 = 1", "c"),
        (TEA, 'The statement "tea says nothing of cake" is false, since 0.5 * 0.4 = 0.2.', "c"),
        (DICE, "Impossible.", "r"),
        (DICE.replace("5", "2"), "Not possible: the least sum is 2.", "c"),
        (DICE.replace("5", "2"), "It is impossible to say.", "r"),
        (DICE, "P(E) = (6/9)(1/4) = 1/6\n\nP(F) = 1/4, as both dice are low", "c"),
        (DICE, "P(E|L) = P(L|E)P(E)/(P(L|E)P(E) + P(L|M)P(M)) = P(L|E)/(P(L|E) + P(L|M)) = 1/6", "c"),
        (UNION, f"P(A) = P(A - B) + P(A, B)\n\nP(B) = P(B - A) + P(A, B)\n\n{PIECES}\n\nSo {CLAIM}", "c"),
        (UNION, f"P(A, B) = P(A | B) P(B)\n\nSo {CLAIM}", "r"),
        (UNION, f"P(A or B) + P(A, B) = P(A) + P(B)\n\nSo {CLAIM}", "r"),
        (UNION, "If they are disjoint, P(A or B) = P(A) + P(B) = P(A) + P(B) - P(A, B).", "r"),
        (UNION, "P(A or B) = P(A) + P(B) = P(A) + P(B) - P(A, B).", "w"),
        (UNION, "Suppose that P(A or B) = P(A) + P(B) = 1 - P(A') + P(B).", "r"),
    ],
)
def test_one_question(sheet, text, expected):
    assert statuses(f"Problem 1\n\n{text}", sheet) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2/3, because the oven and burning are independent.", "r"),
        ("Since Gas and Burnt are mutually exclusive, the answer is 2/3.", "r"),
        ("The events are not independent, so 0.06/0.09 = 2/3", "c"),
        ("The two cases are mutually exclusive, so 0.06/(0.06 + 0.03) = 2/3", "c"),
        ("The chance that it is burnt given that it is from the gas oven is 0.667.", "r"),
        ("66.7% chance it is gas, 33.3% chance it isn't.", "c"),
        ("33.3% chance it is gas, 66.7% chance it isn't.", "r"),
        ("P(G | B) = 0.667, P(O | B) = 0.333", "c"),
        ("0.06/0.15 = 0.4\n\nCorrection: 0.06/0.09 = 2/3", "c"),
        ("Top: 0.4 * 0.15 = 0.06\n\nBottom: 0.09", "r"),
        ("0.4 * 0.15 = 0.06\n\nI ran out of time here.", "r"),
        ("60% come from the other oven.", "r"),
        ("1 in 1.5", "r"),
        ("0.06/0.15 = 0.4\n\nAlternatively, 0.06/0.09 = 0.667", "r"),
        ("60/90 = 2/3\n\nAlternatively, 0.06/0.09 = 0.667", "c"),
        ("0.4 * 0.15 = 0.06\n\nOfficial solution:\n\n0.06/0.09 = 0.667", "r"),
        ("0.06/0.09 = 0.667\n\nSo there is a 0.667% chance.", "r"),
        ("P(Gas | Burnt) = 0.06 (unnormalised)", "r"),
    ],
)
def test_the_words_around_a_number(text, expected):
    assert statuses(f"Problem 2\n\n(a) 0.09\n\n(b) {text}")[1] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(a) 0.302\n\n(b)\n\n(c) μ = 8, σ = 1.26", "cmcc"),
        ("(a) 0.302\n\n(b) 0.376\n\n(c) standard deviation = 1.6\n\nexpected number = 8", "cccw"),
        ("(a) 0.302\n\nProblem 2\n\n0.77", "cmmm"),
        ("(a) 0.302\n\nThe rest is on paper.", "crrr"),
        ("(a) 0.302\n\n(b)\n\n(c) mean = 8, sd = 1.26\n\nhttps://example.com/b.png", "crcc"),
        ("(a)\n\n(b)\n\n(c)\n\n0.312\n\n0.366\n\nmean = 8, sd = 1.26", "rrcc"),
        ("(a) 0.302\n\n# Tails\n\n0.5 + 0.1 = 0.6", "crrr"),
        ("P(X = 8) = 0.302\n\nP(X >= 9) = 0.276\n\nE(X) = 8\n\nSD(X) = 1.26", "cwcc"),
        ("(b) P(X > 8) = 0.3758\n\nwhere P(X = 9) = 0.2684 and P(X = 10) = 0.1074", "mcmm"),
        ("(a) 0.302\n\n(b) P(9) = 0.2684\n\nP(10) = 0.1074\n\nAdding gives 0.3758.\n\n(c) μ = 8, σ = 1.26", "cccc"),
        ("(b) P(X >= 9) = 1 - P(X <= 9) = 0.3758", "mrmm"),
    ],
)
def test_several_parts(text, expected):
    assert statuses(f"# Problem 1\n\n{text}", SHOTS) == expected


def test_feedback_says_how_a_variable_was_read():
    assert marks("Problem 1\n\n(a) P(X = 8) = 0.302", SHOTS)[0].names == "`X` as Made"

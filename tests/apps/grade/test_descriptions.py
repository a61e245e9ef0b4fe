"""What the words around a value say that it is: the answer, another event, a step or an input."""

import pytest

from apps.grade.marked import statuses

BOLT = """
problem 1 "An old machine makes 30% of the bolts, and a new one the rest. Of the old machine's bolts 10% are faulty, \
and of the new one's 2%. A bolt is faulty. What is the probability that the old machine made it?"
P(Old) = 0.3; P(Faulty | Old) = 0.1; P(Faulty | not Old) = 0.02
P(Old | Faulty)
"""
DICE = 'problem 1 "Two dice are rolled. How likely is a sum less than 5?"\nA, B ~ uniform(1..6)\nP(A + B < 5)'
URN = """
problem 1 "Two of 5 red and 3 blue balls are drawn. What is the probability that at least one is blue?"
Blue ~ hypergeometric(population = 8, successes = 3, draws = 2)
P(Blue >= 1)
"""
HEIGHT = 'problem 1 "Heights have mean 170 and SD 10. Who is taller than 185?"\nH ~ normal(170, sd = 10)\nP(H > 185)'
SPINNER = """
problem 1 "A spinner pays 0, 2 or 5, with probabilities 0.5, 0.3 and 0.2. Find the {} of the payout."
X ~ {{0: 0.5, 2: 0.3, 5: 0.2}}
{}
"""
VARIANCE, MOMENTS = SPINNER.format("variance", "Var(X)"), SPINNER.format("mean and variance", "E[X]\nVar(X)")
CLUB = 'problem 1 "A club has 7 women and 5 men. How many teams of 3 women and 2 men are there?"\nC(7, 3) * C(5, 2)'
DRINKS = """
problem 1 "60% drink coffee, 45% tea, and 20% both. How many drink at least one? How many drink neither?"
P(Coffee) = 0.6; P(Tea) = 0.45; P(Coffee, Tea) = 0.2
P(Coffee or Tea)
P(not Coffee, not Tea)
"""
SHOTS = 'problem 1 "She makes 70% of 3 shots. Find the chances of 0 and 2."\nN ~ binomial(3, 0.7)\nP(N = 0)\nP(N = 2)'
TEA = 'problem 1 "Are they independent?"\nP(Tea) = 0.5; P(Cake) = 0.4; P(Tea, Cake) = 0.3\nTea ⊥ Cake?'
SCREEN = """
problem 1 "2% are ill. The test finds 90% of them, and is positive for 5% of the others."
P(Ill) = 0.02; P(Positive | Ill) = 0.9; P(Positive | not Ill) = 0.05
P(Ill | Positive)
P(not Ill | Positive)
"""


def marked(text, sheet):
    return statuses(f"Problem 1\n\n{text}".replace(" // ", "\n\n"), sheet)


@pytest.mark.parametrize(
    ("sheet", "text", "expected"),
    [
        (DICE, "P(sum <= 4) = 6/36", "c"),
        (DICE, "The probability of a sum of 4 or less is 1/6.", "c"),
        (DICE, "P(sum = 7) = 6/36", "r"),
        (DICE, "P(sum <= 5) = 6/36", "r"),
        (DICE, "The probability that the sum is at least 10 is 1/6.", "r"),
        (DICE, "P(sum < 5) = 10/36", "w"),
        (DICE, "P(sum = 2) = 1/36 // P(sum = 3) = 2/36", "r"),
        (DICE, "P(sum < 5) = 6/36, as P(sum = 2) = 1/36, P(sum = 3) = 2/36 and P(sum = 4) = 3/36.", "c"),
        (DICE, "P(sum < 5) = 6/36 // So the probability that the sum is at most 5 is 10/36.", "r"),
        (URN, "P(no blue) = 5/8 * 4/7 = 5/14 // P(at least one blue) = 1 - 5/14 = 9/14", "c"),
        (URN, "P(exactly one blue) = 9/14", "r"),
        (HEIGHT, "P(Z < -1.5) = 0.0668", "c"),
        (HEIGHT, "P(X ≥ 185) = 0.0668", "c"),
        (HEIGHT, "6.68% of people are below 185.", "r"),
        (BOLT, "The probability that the new machine made it is 0.03/0.044 = 0.682.", "r"),
        (HEIGHT, "6.68% of a curve with mean = 170 lie there.", "c"),
        (BOLT, "Chance of old: 0.682 // Chance that it is not old: 0.318", "c"),
        (BOLT, "Chance of old: 0.318 // Chance that it is not old: 0.682", "r"),
        (BOLT, "0.682, since being faulty does not depend on the machine.", "r"),
        (BOLT, "0.682, since being faulty depends on the machine.", "c"),
        (BOLT, "P(E and F)/P(F) = 0.03/0.044", "c"),
    ],
)
def test_a_value_that_is_said_of_another_event(sheet, text, expected):
    assert marked(text, sheet) == expected


@pytest.mark.parametrize(
    ("sheet", "text", "expected"),
    [
        (BOLT, "The probability that a bolt is faulty is 0.3*0.1 + 0.7*0.02 = 0.044.", "r"),
        (BOLT, "0.3*0.1 + 0.7*0.02 = 0.044 // Now we apply Bayes' theorem.", "r"),
        (BOLT, "0.3 * 0.1 = 0.03", "w"),
        (BOLT, "P(A | B) = 0.3 * 0.1 = 0.03", "w"),
        (BOLT, "So the chance for the old machine is 0.3 * 0.1 = 0.03.", "w"),
        (DICE, "Total outcomes = 36", "r"),
        (URN, "The probability that both are red is 5/8 * 4/7 = 5/14.", "r"),
        (URN, "P(first is blue) = 3/8", "r"),
        (VARIANCE, "The second moment is 4*0.3 + 25*0.2 = 6.2", "r"),
        (VARIANCE, "variance = 4*0.3 + 25*0.2 = 6.2", "w"),
        (CLUB, "C(7,3) = 35 // C(5,2) = 10", "r"),
        (DICE, "S = 6 * 6 = 36 // P = 4/36", "w"),
        (DICE, "P(king) = 4/52", "r"),
    ],
)
def test_a_step_is_not_taken_for_a_wrong_answer(sheet, text, expected):
    assert marked(text, sheet) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.03/0.044 = 0.682 // Here d = 0.03 + 0.014 = 0.044.", "c"),
        ("P(O|F) = 0.03/0.044 = 0.682, and P(N|F) = 0.318.", "c"),
        ("0.03/0.044 = 0.682 or 0.03", "r"),
        ("0.03 or 0.03/0.044 = 0.682", "r"),
        ("0.03/0.044 = 0.682 // So it is 0.03.", "r"),
        ("0.03/0.044 = 0.682 // The old machine made it with probability 0.03.", "r"),
        ("P(A|B) = 0.03/0.044 = 0.682 // P(A|B) = 0.03", "r"),
        ("P(A|B) = 0.318 and P(C|B) = 0.682", "r"),
        ("0.5 // 0.341 // 0.682", "r"),
        ("It is between 0.5 and 0.682.", "r"),
    ],
)
def test_an_input_is_no_second_answer_unless_it_is_put_forward(text, expected):
    assert marked(text, BOLT) == expected


@pytest.mark.parametrize(
    ("sheet", "text", "expected"),
    [
        (DRINKS, "15% drink neither and 85% drink at least one.", "cc"),
        (DRINKS, "85% drink neither and 15% drink at least one.", "rr"),
        (DRINKS, "Neither: 0.85 // At least one: 0.15", "rr"),
        (DRINKS, "0.85 and 0.15", "cc"),
        (DRINKS, "0.15 and 0.85", "rr"),
        (SHOTS, "P(2 made) = 0.441 // P(0 made) = 0.027", "cc"),
        (SHOTS, "P(2 made) = 0.027 // P(0 made) = 0.441", "rr"),
        (MOMENTS, "The mean and variance are 1.6 and 3.64, respectively.", "cc"),
        (MOMENTS, "The variance and mean are 1.6 and 3.64.", "rr"),
        (MOMENTS, "La varianza es 3.64 y la esperanza es 1.6.", "cc"),
        (MOMENTS, "Varianz: 1.6 // Erwartungswert: 3.64", "rr"),
        (MOMENTS, "M(X) = 1.6 // M(X^2) = 6.2 // D(X) = 6.2 - 1.6^2 = 3.64", "cc"),
        (SCREEN, "P(I+) = 0.02, P(T+|I+) = 0.9, P(T+|I-) = 0.05 // P(I-|T+) = 0.731 // P(I+|T+) = 0.269", "cc"),
        (SCREEN, "P(Ill = no | Positive = yes) = 0.731 // P(Ill = yes | Positive = yes) = 0.269", "cc"),
        (SCREEN, "P(Ill_c | +) = 0.731 // P(Ill | +) = 0.269", "cc"),
    ],
)
def test_captions_outweigh_the_order_of_answers(sheet, text, expected):
    assert marked(text, sheet) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No, because P(Tea) is not equal to P(Cake).", "r"),
        ("No, since P(Tea and Cake) ≠ P(Tea) + P(Cake).", "r"),
        ("No, since P(Tea and Cake) ≠ P(Tea) P(Cake).", "c"),
        ("No, since 0.75 ≠ 0.5.", "c"),
        ("They are not independent, for some guests fall into both groups.", "r"),
        ("They are not independent: a guest with cake is more likely to take tea.", "c"),
        ("Ans: No. They are dependent.", "c"),
        ("They are independent, as tea does not stop anybody from having cake.", "w"),
        ("You would say they are independent. They are not.", "r"),
        ("They are independent. The product is not equal to 0.3.", "r"),
    ],
)
def test_the_reason_for_a_yes_or_no(text, expected):
    assert marked(text, TEA) == expected


@pytest.mark.parametrize(
    ("work", "expected"),
    [
        ("(a) 6/36 // (b) 7/36", "cw"),
        ("(a) 5/36 // 6/36 // (b) 7/36", "rr"),
        ("(a) P(A + B < 5) = 1/6 // (b) 1/6 // (c) By the normal curve, P(A + B < 5) ≈ 0.15", "cc"),
        ("(a) P(A + B < 5) = 1/6 // (b) 1/6 // (c) Oops, P(A + B < 5) = 0.15", "rc"),
    ],
)
def test_what_another_part_holds_is_no_doubt(work, expected):
    sheet = 'problem 1 "Two dice are rolled."\nA, B ~ uniform(1..6)\npart a\nP(A + B < 5)\npart b\nP(A = B)'
    assert marked(work, sheet) == expected

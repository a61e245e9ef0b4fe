"""Facts about an unknown exponent, read from a hidden one. An answer admits the truth, and hides no fixed number."""

import os
from collections import Counter
from fractions import Fraction
from random import Random

from symprob import Model
from symprob.errors import LimitError
from symprob.maths.numbers import order

PROBLEMS = 1500 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 40
TERMS = {
    "2^-n": lambda n: Fraction(1, 2**n),
    "3^n": lambda n: 3**n,
    "1 - (5/6)^n": lambda n: 1 - Fraction(5, 6) ** n,
    "2^(2 n - 1)": lambda n: 2 ** (2 * n - 1),
    "2^n + 3^n": lambda n: 2**n + 3**n,
    "n 2^n": lambda n: n * 2**n,
    "2^(n^3)": lambda n: 2 ** (n**3),
    "3 n + 1": lambda n: 3 * n + 1,
}  # each takes its value at a positive n nowhere else, so an equation fixes n


def problem(chance):
    """The facts, the question, the hidden exponent, and whether the facts fix it."""
    n, facts, is_fixed = chance.randint(1, 3), ["param n"], False
    for name in "abc"[: chance.randint(1, 3)]:
        text, (link, slack) = chance.choice(list(TERMS)), chance.choice([("=", 0), (">", -1), ("<=", 1), (None, 0)])
        facts += [f"{name} = {text}", f"{name} {link} {TERMS[text](n) + slack}"] if link else [f"{name} = {text}"]
        is_fixed |= link == "="
    return "\n".join(facts), chance.choice(list(TERMS)), n, is_fixed


def is_inside(number, part):
    above = part.low is None or order(number, part.low) >= 1 - part.low_included
    return above and (part.high is None or order(part.high, number) >= 1 - part.high_included)


def outcome(facts, question, n, is_fixed):
    try:
        answer, truth = Model(facts).ask(question), TERMS[question](n)
    except LimitError as error:
        assert "is not a polynomial" in error.message
        return "refused"
    if answer.kind == "range":
        assert not is_fixed and any(is_inside(truth, part) for part in answer.parts), (facts, question)
        return "range"
    if isinstance(answer.exact, Fraction):
        assert answer.exact == truth, (facts, question)
        return "number"
    values = {"n": n} | {line[0]: TERMS[line[4:]](n) for line in facts.splitlines() if line[4:] in TERMS}
    assert not is_fixed and answer.exact.subs(values) == truth, (facts, question)
    return "formula"


def test_an_unknown_exponent_gives_the_truth_or_a_limit_error():
    outcomes = Counter(outcome(*problem(Random(seed))) for seed in range(PROBLEMS))
    assert outcomes["refused"] <= PROBLEMS * 3 // 10, outcomes
    assert min(outcomes["number"], outcomes["formula"]) >= PROBLEMS // 8, outcomes

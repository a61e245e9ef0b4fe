"""The order of factors, terms and sides never changes a reading, and nor does a `let` or another name."""

import re

from hypothesis import given
from hypothesis import strategies as st

from symprob import Model, SymprobError

FACTS = """
X ~ uniform(1..3); Y ~ {1: 1/4, 2: 3/4}; D[1..2] ~ uniform(1..2); let S = X + Y
A ~ bernoulli(1/3); B ~ bernoulli(1/4); W ~ {sun: 0.6, rain: 0.4}; var V in 1..3
"""
MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<=", "+": "+", "*": "*", "and": "and"}


def written(part, random=None):
    """A part is text, a pattern with the part that fills it, or two parts round a sign. `random` swaps some."""
    if isinstance(part, str):
        return part
    if len(part) == 2:
        return part[0].format(written(part[1], random))
    left, sign, right = part
    if random and random.random() < 0.6:
        left, sign, right = right, MIRRORED[sign], left
    return f"{written(left, random)} {sign} {written(right, random)}"


def term(random, names):
    name = random.choice(names)
    return random.choice([name, name, name, ("({})", (name, random.choice("+*"), random.choice([*names, "2"])))])


def comparison(random, names):
    return term(random, names), random.choice(["=", "=", "!=", "<", "<="]), random.choice([term(random, names), "2"])


def quantity(random, names, events, outside):
    event = random.choice([comparison(random, names), comparison(random, names), random.choice(events)])
    both = ("P({})", (event, "and", comparison(random, names)))
    return random.choice([("P({})", event), both, ("E[{}]", term(random, names)), random.choice(outside)])


def expression(random, *names):
    parts = [quantity(random, *names) for _ in range(random.choice([2, 2, 3]))]
    pair = (parts[0], random.choice("+*"), parts[1])
    return (("({})", pair), random.choice("+*"), parts[2]) if len(parts) > 2 else pair


def question(random):
    names = random.choice([["X", "x"], ["X", "x", "Y", "y"], ["S", "s", "x", "X"], ["D1", "d1", "D[2]", "d_2", "A"]])
    return expression(random, names, ["A", "a", "X", "x", "sun", "w", ("W", "=", "w")], [*names[1::2], "e", "2"])


def meaning(facts, text):
    """What the answer says, whatever the order of its columns. An error says nothing."""
    try:
        answer = Model(facts).ask(text)
    except SymprobError:
        return "refused"
    if answer.kind == "table":
        return {
            frozenset(zip(answer.variables, row.values, strict=True)): row.exact or row.parts for row in answer.rows
        }
    return answer.kind, getattr(answer, "exact", None), getattr(answer, "parts", None), getattr(answer, "verdict", None)


@given(st.randoms())
def test_a_question_in_any_order(random):
    asked = question(random)
    assert meaning(FACTS, written(asked, random)) == meaning(FACTS, written(asked))


@given(st.randoms())
def test_a_question_with_other_names(random):
    def renamed(text):
        return re.sub(r"\b[XxYy]\b", lambda name: {"X": "Face", "x": "face", "Y": "Ω", "y": "ω"}[name[0]], text)

    text = written(question(random))
    found = meaning(FACTS, text)
    if isinstance(found, dict):
        found = {frozenset((renamed(name), value) for name, value in key): cell for key, cell in found.items()}
    assert meaning(renamed(FACTS), renamed(text)) == found


@given(st.randoms())
def test_a_fact_with_new_names_in_any_order(random):
    weight = random.choice(["kv", "k v", ("k", "*", "v"), ("({})", ("v", "+", "k")), "kv^2", "k", "v/6"])
    fact = (("P({})", random.choice(["V", "v", ("V", "=", "v"), ("V", "<=", "v"), ("V", ">", "k")])), "=", weight)
    assert meaning(f"{FACTS}{written(fact, random)}", "E[V]") == meaning(f"{FACTS}{written(fact)}", "E[V]")


@given(st.randoms())
def test_a_check_with_new_names_in_any_order(random):
    parts = [
        "P(G)",
        "P(GH)",
        "P(H)",
        "E[G]",
        "E[G^2]",
        "E[cG]",
        "c",
        "E[GH]",
        "P(G = 1)",
        "P(g)",
        "P(G = true)",
        "e",
        "g",
    ]
    step = (tuple(random.choice(each) for each in (parts, "+*", parts)), "=", random.choice(parts))
    assert meaning("", f"check {written(step, random)}") == meaning("", f"check {written(step)}")


@given(st.randoms())
def test_a_random_number_in_a_let(random):
    def part(depth):
        if not depth:
            return random.choice(["A", "B", "-A", "X", "2", "(X > 1)"])
        return random.choice(["({} + {})", "({} - {})", "{} * {}", "-({} · {})"]).format(
            part(depth - 1), part(depth - 1)
        )

    number = random.choice(["{} * X", "X - {}", "{} + 1"]).format(part(random.randrange(3)))
    direct = meaning(FACTS, f"E[{number}]")
    assert direct != "refused"
    assert meaning(f"{FACTS}let L = {number}", "E[L]") == direct


def test_the_generated_questions_are_mostly_answered():
    from random import Random

    found = [meaning(FACTS, written(question(Random(seed)))) for seed in range(100)]
    assert found.count("refused") < 45
    assert sum(isinstance(each, dict) for each in found) > 25

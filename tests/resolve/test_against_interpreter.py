"""`let`s, value symbols and parameters that are set late, against a plain interpreter of the same text."""

from hypothesis import given
from hypothesis import strategies as st

from interpreter import Interpreter, Undefined
from symprob import Model

DRAWS = [
    "X ~ uniform(1..3)\nY ~ uniform(0..2)",
    "X ~ uniform(1..3)\nY ~ uniform(1..X)",
    "X, Y ~ draws 0..2",
]


def number(random, names, depth=2):
    """Never logic: a sign or a product always has a variable that is no event."""
    if not depth or random.random() < 0.15:
        return random.choice(names)
    a, b = number(random, names, depth - 1), random.choice([number(random, names, depth - 1), "a", "2", "A", "-A"])
    forms = [f"({a} + {b})", f"({a} - {b})", f"({b} * {a})", f"max({a}, {b})", f"min({a}, {b})", f"abs({a})"]
    rare = [f"(a * {a} / a)", f"({a} / Y)", f"(if X > {random.choice('a13')} then {random.choice(names)} else {a})"]
    return random.choice(forms + rare)


def program(random):
    lets = [f"let R = {number(random, ['X', 'Y'])}", f"let S = {number(random, ['X', 'Y', 'R'])}"]
    lets.insert(random.randrange(3), f"a = {random.choice(['0', '1', '2', '-1', '1/2'])}")
    return "\n".join([random.choice(DRAWS), "A ~ bernoulli(1/3)", "param a", *lets])


def outcome_of(work):
    try:
        return work()
    except Undefined:
        return None


@given(st.randoms())
def test_values(random):
    text = program(random)
    model, plain = Model(text), Interpreter(text)
    questions = ["E[S]", "E[R * S | X > 1]", "P(R < S)", "P(S = 1 | Y = 1)"]
    for name in (name for name in "RS" if plain.values(name)):
        symbol = name.lower()
        forms = ["sum_r 1", "sum_r r", "sum_r P(R = r)^2", "sum_r P(r < R)", "sum_r (P(R <= r) - P(R <= r - 1)) * r"]
        questions += [form.replace("r", symbol).replace("R", name) for form in forms]
    for question in questions:
        expected = outcome_of(lambda question=question: plain.answer(question))
        assert getattr(model.ask(question), "exact", None) == expected, f"{text}\n{question}"


@given(st.randoms())
def test_tables_and_maximisers(random):
    text = program(random)
    model, plain = Model(text), Interpreter(text)
    body = random.choice(["P(S <= s)", "P(s < S) + s", "-P(S = s)", "E[X - s] * P(s = S)"])
    scores = outcome_of(lambda: {value: plain.answer(body, s=value) for value in plain.values("S")})
    table = model.ask(body)
    if not scores:
        assert table.kind == "undefined", text
        return
    assert {row.values: row.exact for row in table.rows} == {(str(key),): each for key, each in scores.items()}, text
    best = {(str(key),) for key, each in scores.items() if each == max(scores.values())}
    assert set(model.ask(f"argmax_s {body}").best) == best, text

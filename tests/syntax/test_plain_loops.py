"""The short ways of reading a plain question give what the general ones do."""

from random import Random

import pytest

from symprob import Model
from symprob.resolving import calls, comparisons, drawing, lists
from symprob.source import Source
from symprob.syntax import tree
from symprob.syntax.parser import parse
from symprob.syntax.plain import plain_question

WORDS = ["A", "a", "B", "x", "X", "not", "1", "0,5", "true", "a | b", "x, y", "(", "{", "#", "=", "P", "X_1", " ", "$"]
MODEL = """
A ~ {x: 1/4, "X": 1/4, "not": 1/4, "B": 1/4}
B ~ {0: 1/3, 1: 2/3}
"a | b" ~ bernoulli(1/3)
X1 ~ {"x, y": 1/2, a: 1/2}
let P = if B = 1 then "x" else "("
"""


def question(random, variables, values):
    def space():
        return " " * random.randint(0, 2)

    def pairs():
        each = (f'"{random.choice(variables)}"{space()}={space()}"{random.choice(values)}"' for _ in range(5))
        return f"{space()},{space()}".join(list(each)[: random.choice([1, 1, 2, 5])])

    return f"P({pairs()}{random.choice(['', f'{space()}|{space()}{pairs()}'])})"


@pytest.mark.parametrize("seed", range(40))
def test_the_pattern_gives_the_parsers_tree(seed):
    source = Source(question(Random(seed), WORDS, WORDS))
    short, (general,) = plain_question(source), parse(source)
    assert short == general
    assert [node.span for node in tree.walk(short)] == [node.span for node in tree.walk(general)]


@pytest.mark.parametrize("text", ['P("A" = "x") = 1', 'P("A\\"" = "x")', 'P("A" = "x")\nP(B)', 'P("A" = "x" |)'])
def test_anything_else_is_left_to_the_parser(text):
    assert plain_question(Source(text)) is None


def results(text):
    return [result.to_dict() for result in Model(MODEL).stream(Source(text))]


@pytest.mark.parametrize("variable", ["A", "a", "B", "a | b", "X_1", "P", "x"])
def test_an_observation_resolves_as_any_comparison_does(variable, monkeypatch):
    text = "\n".join(f'P("{variable}" = "{value}" | "B" = "1")' for value in WORDS)
    short = results(text)
    monkeypatch.setattr(calls, "observation", lambda *_: None)
    assert results(text) == short


def test_an_index_resolves_as_any_number_does(monkeypatch):
    text = "Y[0..9] ~ bernoulli(1/3)\nfor i in 1..3: P(Y[i], Y[i + 1], Y[9 - i - i + 1], Y[03]); P(Y[i - 2])"
    short = results(text)
    monkeypatch.setattr(lists, "_plain_number", lambda *_: None)
    assert results(text) == short


@pytest.mark.parametrize("between", ["", "; let rain = i", "; rain ~ uniform(1..2)"])
def test_a_loop_of_draws_resolves_as_its_turns_do_alone(between, monkeypatch):
    rows = "W[i] | W[i-1] = sun ~ {sun: 0.9, rain: 0.1}; W[i] | W[i-1] != sun ~ {sun: 1/(i + 1), rain: i/(i + 1)}"
    text = f"W0 ~ uniform({{sun, rain}})\nfor i in 1..3: {rows}{between}\nP(W0 | W[3] = rain)"
    short = results(text)
    monkeypatch.setattr(comparisons, "_member_and_label", lambda *_: None)
    monkeypatch.setattr(drawing, "_is_only_a_label", lambda *_: False)
    assert results(text) == short

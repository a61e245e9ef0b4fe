"""A plain question on a loaded network takes a short way. It must give all that the general way gives."""

from random import Random
from unittest.mock import patch

import pytest

import symprob
from symprob import runner
from symprob.limits import Limits
from symprob.source import Source
from symprob.syntax.plain import plain_pairs

WORDS = [
    *("A", "a", "B", "x", "X", "U", "P", "p", "E", "C", "AB", "X1", "X_1", "x_y", "yes", "Yes", "true", "False", "e3"),
    *("not", "Given", "in", "where", "log", "sum", "sum_y", "Prod_1", "argmax_c", "max", "check", "var", "data"),
    *("0", "1", "2", "01", "1.0", "0.5", "0,5", "-1", "a | b", "x, y", "(", "#", "=", "$", "a b", "<5"),
]
LATER = ["", "", "param yes", "var Other in {yes, A}", "var Open", "let Z = 2", "P(New) = 1/3"]


def network(chance, path):
    states = {name: chance.sample(WORDS, chance.randint(1, 3)) for name in chance.sample(WORDS, 4)}
    lines = []
    for at, (name, its) in enumerate(states.items()):
        parents = chance.sample(list(states)[:at], min(at, chance.randint(0, 2)))
        rows = 1
        for parent in parents:
            rows *= len(states[parent])
        choices = {1: ["1"], 2: ["1 0", ".3 .7", ".6 .401"], 3: ["0 .5 .5", ".1 .2 .7"]}[len(its)]
        lines += [f"<VARIABLE><NAME>{name}</NAME>", *(f"<OUTCOME>{state}</OUTCOME>" for state in its), "</VARIABLE>"]
        lines += [f"<DEFINITION><FOR>{name}</FOR>", *(f"<GIVEN>{parent}</GIVEN>" for parent in parents)]
        lines += [f"<TABLE>{' '.join(chance.choices(choices, k=rows))}</TABLE></DEFINITION>"]
    path.write_text(f"<BIF><NETWORK>{''.join(lines).replace('<5', '&lt;5')}</NETWORK></BIF>")
    return states


def question(chance, states):
    def written(word):
        word = chance.choice(WORDS) if chance.random() < 0.03 else word
        return (
            " " * chance.randint(0, 1) + (word if chance.random() < 0.4 else f'"{word}"') + " " * chance.randint(0, 1)
        )

    names = chance.sample([*states, next(iter(states))], chance.randint(1, 3))
    first, *given = (f"{written(name)}={written(chance.choice(states[name]))}" for name in names)
    return f"P({first}{'|' * bool(given)}{','.join(given)})" + chance.choice(["", " ", "\n"])


def results(path, texts, limits):
    model, found = symprob.load(path), []
    model._runner.limits = limits
    for text in texts:
        for result in model.stream(Source(text)):
            shown = (result.reading.latex, result.span[1:]) if hasattr(result, "reading") else ()
            found.append((text, result.to_dict(), *shown))
    return found


@pytest.mark.parametrize("seed", range(60))
def test_the_short_way_agrees_with_the_general_one(seed, tmp_path):
    chance, path = Random(seed), tmp_path / "network.xml"
    states, limits = network(chance, path), Limits(max_cells=2 if seed % 10 == 0 else 1000)
    texts = [chance.choice(LATER), *(question(chance, states) for _ in range(40))]
    with patch.object(runner, "plain_answer", wraps=runner.plain_answer) as short_way:
        short = results(path, texts, limits)
    assert short_way.called
    with patch.object(runner, "plain_posterior", lambda *_: None):
        assert results(path, texts, limits) == short


@pytest.mark.parametrize(
    "text", ["P(A=x|B=y,C)", "P(A=x|B=y,C=)", "P(A=x|)", "P(A_=x)", 'P("A\\"" = "x")', "P(A=x) = 1", "P(A=x)\nP(B=y)"]
)
def test_anything_else_is_left_to_the_parser(text):
    assert plain_pairs(text) == []

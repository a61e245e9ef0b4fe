"""A converted model answers as the model does, or the conversion says what is missing."""

import pytest

import symprob
from symprob.apps.export import convert
from symprob.errors import SymprobError
from symprob.limits import Limits

CHAIN = "P(A) = 1/3; P(B | A) = 0.8; P(B | not A) = 5%\n"
WHOLE = {
    "chain rule": (CHAIN, "A, B"),
    "joint facts": ("P(A) = 1/2; P(B) = 1/3; P(A, B) = 1/7", "A, B"),
    "independence": ("P(A) = 1/2; P(B) = 1/3; P(C) = 1/5; independent A, B, C", "A, B, C"),
    "edges": ("A -> B -> C\n" + CHAIN + "P(C | B) = 0.1; P(C | not B) = 0.3", "A, B, C"),
    "a row that follows": ("A -> B; P(A) = 1/2; P(B | A) = 1/3; P(B) = 1/4", "A, B"),
    "a row that cannot matter": ("A -> B; P(A) = 1; P(B | A) = 1/3", "A, B"),
    "outside the graph": ("A ~ bernoulli(1/3); P(B | A) = 0.8; P(B | not A) = 0.1", "A, B"),
    "joint table": ("(T, W) ~ {(hot, sun): 0.4, (hot, rain): 0.1, (cold, rain): 0.5}", "T, W"),
    "joint rows": (
        "S ~ uniform(1..2); (T, W) | S = 1 ~ {(h, s): 1/3, (c, r): 2/3}; (T, W) | S = 2 ~ {(h, r): 1}",
        "S, T, W",
    ),
    "urn": ("C[1..3] ~ draws {ace: 1, king: 2, other: 4}", "C1, C2, C3"),
    "lets": ("D1, D2 ~ uniform(1..3); let S = D1 + D2; let T = S - 1; H ~ binomial(T, 1/3)", "D1, S, H"),
    "a let that is no parent": ("D1, D2 ~ uniform(1..3); let Big = D1 + D2 > 4", "D1, Big"),
    "a known parameter": ("A ~ bernoulli(p); p = 1/7", "A"),
    "a solved parameter": ("A, B ~ bernoulli(p); P(A, B) = 1/9", "A, B"),
    "partition": ("partition A, B, C; P(A) = 1/2; P(B) = 1/3", "A, B, C"),
    "data": ('data """\nSex,Route\nm,early\nf,late\nf,early\nf,early\n"""', "Sex, Route"),
    "naive Bayes": ('naive_bayes Y from """\nX,Y\na,p\nb,q\na,q\n""" with smoothing = 1', "X, Y"),
}


def converted(tmp_path, text, name="a.xml"):
    (tmp_path / "in.prob").write_text(text, "utf-8")
    return convert(tmp_path / "in.prob", tmp_path / name, Limits())


def joint(path, names):
    question = ", ".join(f"{name} = {name.lower()}" for name in names.split(", "))
    rows = symprob.load(path).ask(f"P({question})").to_dict()["rows"]
    return {tuple(row["values"]): row["exact"] for row in rows if row["exact"] != "0"}


@pytest.mark.parametrize(("text", "names"), WHOLE.values(), ids=WHOLE)
@pytest.mark.parametrize("name", ["a.net", "a.prob"])
def test_whole_networks(tmp_path, text, names, name):
    converted(tmp_path, text, name)
    assert joint(tmp_path / name, names) == joint(tmp_path / "in.prob", names)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no variables"),
        ("P(A) = 1/2; P(B) = 1/3", "with edges"),
        (CHAIN + "P(C | B) = 0.1; P(C | not B) = 0.3", r"needs `P\(C \| "),
        ("A, B ~ bernoulli(1/2); P(C | A) = 0.1; P(C | not A) = 0.3", r"needs `P\(C \| "),
        ("A -> B; P(A) = 1/2; P(B | A) = 1/3", r"needs `P\(B \| not A\)`"),
        ("A ~ bernoulli(p)", r"needs `P\(A\)`"),
        ("A, B ~ bernoulli(p); P(A, B) = 1/2", "not a fraction"),
        ("var X", "not listed"),
        ("P(A) = 1/2; P(A) = 1/3", "no distribution"),
        ("D ~ uniform(0..1); let R = 1 / D; X | R = 1 ~ bernoulli(1/2)", "undefined"),
        ("C[1..20] ~ draws 1..52", "--max-cells"),
        ("D[1..100] ~ uniform(1..2); let S = sum(D[1..100]); X ~ bernoulli(S / 200)", "100 parents"),
    ],
)
def test_what_is_missing(tmp_path, text, words):
    with pytest.raises(SymprobError, match=words):
        converted(tmp_path, text)
    assert [path.name for path in tmp_path.iterdir()] == ["in.prob"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("P(A) = 1/2", "events became"),
        ("X ~ {1/2: 1/2, 1: 1/2}", "load as labels"),
        ("D ~ uniform(0..1); let R = 1 / D", "left out if it is large or can be undefined: `R`"),
        ("let n = 4; D ~ uniform(1..n)", "left out: `n`"),
        ("D ~ uniform(1..2); P(D = 1)", "questions"),
        (WHOLE["a row that cannot matter"][0], "cannot occur"),
    ],
)
def test_what_is_lost(tmp_path, text, words):
    assert any(words in note for note in converted(tmp_path, text))

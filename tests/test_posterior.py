"""`Model.posterior` against the same question as text."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import symprob
from symprob import Model, ModelError, NamingError
from worlds import networks

BIF = """network n {}
variable Level { type discrete [3] { 0, 1, 2.50 }; }
variable Alarm { type discrete [2] { True, False }; }
probability (Level) { table 0.5, 0.25, 0.25; }
probability (Alarm | Level) { (0) 0, 1; (1) 0.5, 0.5; (2.50) 1, 0; }
"""


@given(networks(), st.data())
def test_it_is_the_table_of_the_typed_question(world, data):
    model, names = Model(world.text), list(world.sizes)
    target = data.draw(st.sampled_from(names))
    observed = data.draw(st.lists(st.sampled_from(names), unique=True))
    evidence = {name: data.draw(st.integers(0, world.sizes[name] - 1)) for name in observed}
    condition = " and ".join(f"{name} = {value}" for name, value in evidence.items()) or "1 = 1"
    typed = model.ask(f"P({target} | {condition})")
    if typed.kind == "undefined":
        with pytest.raises(ModelError, match="is undefined"):
            model.posterior(target, evidence)
    else:
        assert model.posterior(target, evidence) == {int(row.values[0]): row.exact for row in typed.rows}


def test_a_state_is_given_as_itself_or_as_its_text(tmp_path):
    (path := tmp_path / "alarm.bif").write_text(BIF)
    model = symprob.load(path)
    expected = {0: 0, 1: Fraction(1, 3), Fraction(5, 2): Fraction(2, 3)}
    assert model.posterior("Level", {"Alarm": "True"}) == model.posterior("Level", {"Alarm": True}) == expected
    for level in ("2.50", Fraction(5, 2)):
        assert model.posterior("Alarm", {"Level": level}) == {"True": 1, "False": 0}
    chances = model.posterior("Level")
    assert [chances[text] for text in ("0", "1", "2.50")] == list(chances.values())
    with pytest.raises(KeyError):
        chances["3"]
    assert model.posterior("Alarm", {"Level": 1}) == model.posterior("Alarm", {"Level": "1"})


def test_it_follows_the_model_as_that_changes():
    model = Model("X ~ uniform(1..2); Y ~ uniform(1..X); Z ~ uniform(1..2)")
    assert model.posterior("X", {"Y": 1}) == {1: Fraction(2, 3), 2: Fraction(1, 3)}
    assert model.posterior("X", {"Z": 1}) == model.posterior("Z") == {1: Fraction(1, 2), 2: Fraction(1, 2)}
    model.run("P(A) = p; P(B | A) = 1; P(B | not A) = 1/2")
    assert model.ask("P(A) where p = 1/3").exact == Fraction(1, 3)
    with pytest.raises(ModelError, match="as fractions"):
        model.posterior("A")
    model.run("p = 1/2")
    assert model.posterior("A", {"B": True}) == {True: Fraction(2, 3), False: Fraction(1, 3)}


def test_lets_and_facts_that_only_the_solver_can_use():
    model = Model("X, Y ~ uniform(1..2); let Gap = max(X, Y) - min(X, Y); P(A) = 1/2; P(A or B) = 3/4; A ⊥ B")
    assert model.posterior("Gap", {"X": 1}) == {0: Fraction(1, 2), 1: Fraction(1, 2)}
    assert model.posterior("B", {"A": True}) == {True: Fraction(1, 2), False: Fraction(1, 2)}


@pytest.mark.parametrize(
    ("target", "evidence", "error", "words"),
    [
        ("Rian", {}, NamingError, "did you mean `Rain`"),
        ("Rain", {"Wett": True}, NamingError, "no variable `Wett`"),
        ("Rain", {"Sky": "red"}, ModelError, "`blue`, `grey`"),
        ("Rain", {"Die": True}, ModelError, "not a value of `Die`"),
        ("Rain", {"Sky": "grey"}, ModelError, "is undefined"),
        ("Wet", {}, ModelError, "as fractions"),
        ("Coin", {}, ModelError, "as fractions"),
        ("Open", {}, ModelError, "not listed"),
    ],
)
def test_what_is_no_dict_of_fractions_is_an_error(target, evidence, error, words):
    model = Model("P(Rain) = 0.2; event Wet; Sky ~ {blue: 1, grey: 0}; Die ~ uniform(1..6); var Open")
    model.run("Coin ~ bernoulli(p)")
    with pytest.raises(error) as raised:
        model.posterior(target, evidence)
    assert words in raised.value.full_message


def test_a_name_may_be_spelled_with_or_without_its_underscore(tmp_path):
    (tmp_path / "one.bif").write_text(
        "network one {}\nvariable X_1 { type discrete [2] { a, b }; }\nprobability (X_1) { table 0.25, 0.75; }\n"
    )
    model = symprob.load(tmp_path / "one.bif")
    assert model.posterior("X1") == model.posterior("X_1") == {"a": Fraction(1, 4), "b": Fraction(3, 4)}


def test_marginals_pass_over_a_whole_chain():
    found = Model("W[0..] ~ markov({a, b}, [[1/2, 1/2], [1, 0]]); W[0] ~ {a: 1}; let Y = W[2] = a").marginals()
    assert "W" not in found
    assert [row.exact for row in found["Y"].rows] == [Fraction(3, 4), Fraction(1, 4)]


def test_evidence_that_is_undefined_somewhere_is_an_error():
    with pytest.raises(symprob.ModelError, match="undefined on some outcome"):
        Model("X ~ uniform(0..2); let Y = 1/X; Z ~ bernoulli(1/2)").posterior("Z", {"Y": 1})

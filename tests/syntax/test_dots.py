"""Dots against the same terms written out, and odd text made of the newer spellings."""

from hypothesis import given, settings
from hypothesis import strategies as st

from symprob.api import Model
from symprob.source import Source
from symprob.syntax.parser import parse

TERMS = ["X{0}", "X_{0}", "X[{0}]", "P(A{0} | B{1})", "(a{0} x^{1})", r"\frac{{{0}}}{{{1} + y}}"]
PIECES = """
    ... , + 1 2 X1 X3 X_n n = for all x : in 1..3 choose ^ _ C_2 { } ( ) P P_X are is independent and of given ? .
    problem part points vary sheet "a" where explain check argmax_ sum_ := ~ | ; \\sum \\forall Y -> if
"""


@given(
    st.sampled_from(TERMS),
    st.sampled_from([" + ", " * ", ", ", " or "]),
    st.sampled_from(["...", "…", r"\cdots"]),
    st.tuples(st.integers(0, 9), st.integers(1, 3)),
    st.integers(3, 8),
)
def test_dots_are_the_terms_written_out(term, sign, dots, start_and_step, count):
    start, step = start_and_step
    terms = [term.format(start + at * step, at + 1) for at in range(count)]
    short, whole = (f"P({sign.join(each)})" for each in ([*terms[:2], dots, terms[-1]], terms))
    assert list(parse(Source(short))) == list(parse(Source(whole)))


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES.split()), min_size=1, max_size=9))
def test_odd_text_gets_an_answer_or_an_error_with_a_place(pieces):
    for result in Model("X, X1, X2, X3 ~ uniform(1..2)").stream(Source(" ".join(pieces))):
        assert result.kind != "error" or result.error.span

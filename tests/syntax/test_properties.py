"""Properties of the front end, over random programs and random text."""

import json
from functools import cache

from hypothesis import assume, given
from hypothesis import strategies as st
from lark import Lark
from lark.parsers.lalr_analysis import LALR_Analyzer

from symprob.api import Model
from symprob.errors import SymprobError
from symprob.limits import Limits
from symprob.results import Answer, Failure
from symprob.source import Source
from symprob.syntax.lalr import grammar_text, terminals
from symprob.syntax.parser import parse
from symprob.syntax.printer import to_latex, to_text

MODEL = """A ~ bernoulli(1/2); B | A ~ bernoulli(1/3); B | not A ~ bernoulli(1/5)
D ~ uniform(1..3); W ~ {sun: 0.6, rain: 0.4}; X[1..2] ~ bernoulli(1/7); let k = 2
"""
WORDS = r"""A B D W X1 X[1..2] AB sun d w k p x U C E P P( E[ Var( map( sum( any( ( ) [ ] { } | , ; : ? = != < <= in ..
+ - * / ^ ! ' ~ & · ² % 0 1 2 0.5 1/2 50% not and or given if then else where for let var event param check explain
independent disjoint -> <- ⊥ ≈ sum_ prod_ argmax_ _ log sqrt uniform( bernoulli( counts draws true "a" " \frac \bar
\mid \text{ \\ $ # Ā"""
soup = st.lists(st.sampled_from([*WORDS.split(), " ", " ", "\n"]), max_size=12).flatmap(
    lambda words: st.sampled_from([" ".join(words), "".join(words)])
)


def filled(forms, parts):
    """One of the forms, with a part in place of each `@`."""

    def fill(form):
        first, *rest = form.split("@")
        return st.tuples(*[parts] * len(rest)).map(lambda each: first + "".join(map(str.__add__, each, rest)))

    return st.sampled_from(forms.split("; ")).flatmap(fill)


def nested(atoms, forms):
    return st.recursive(st.sampled_from(atoms.split("; ")), lambda parts: filled(forms, parts), max_leaves=6)


expressions = nested(
    r'A; B; D; d; k; X_1; X[2]; sun; "a b"; 비; θ; 0; 2; 0.50; 35%; ½',
    r"(@); [@]; {@, @}; P(@); P(@ | @, @); E[@]; @ + @; @ - @; @ * @; @·@; @ @; @ / @; @ mod @; -@; not @; @'; @!; "
    r"@^@; @²; @ = @; @ <= @; @ in @..@; @ and @; @ or @; if @ then @ else @; sum_d @; \prod_{i=1}^{@} @; "
    r"argmax_d @; log @; \frac{@}{@}; \binom{@}{@}; \sqrt{@}; \overline{@}; max(@, @)",
)
statements = filled(
    "@; @?; @ = @; explain @ where @; @ ⊥ @ | @; independent @, @?; partition @, @; @ -> @, @; @ | @ ~ {@: @}; "
    "Y ~ counts {@: @}; Y ~ binomial(@, @); var Y in @; let Y = @; check @ = @; for i in 1..2: @",
    expressions,
)
events = nested(
    "A; B; X1; sun; D = 2; D > k; D in {1, 3}; W != rain; A + B = 1; any(X[1..2]); 1 < D <= 2",
    "(@); not @; (@)'; @ and @; @ or @; (@) - (@); (@)(@); count(@, @) = 1; if @ then @ else @",
)
numbers = nested(
    "2; 0.5; 1/3; k; E[D]; Var(D); sum_d d P(d); P(A | B); P(w)",
    r"(@); @ + @; @ - @; @ * @; @ / @; (@)(@); -@; (@)^2; \frac{@}{@}; min(@, @); sum_d @; if @ < @ then @ else @",
)
questions = filled("P(@); P(@ | @); E[D | @]; P(W, @); @ ⊥ @?; disjoint @, @?; map(D | @)", events) | numbers


def parsed(text):
    try:
        return list(parse(Source(text)))
    except SymprobError:
        return []


@given(statements)
def test_print_then_parse_is_the_identity(text):
    for statement in parsed(text):
        for printed in (to_text(statement), to_latex(statement)):
            assert list(parse(Source(printed))) == [statement], printed


@given(st.text(max_size=30) | soup | statements)
def test_any_text_gives_results_or_our_errors(text):
    for result in Model(limits=Limits(timeout=2)).stream(Source(MODEL + text)):
        json.dumps(result.to_dict())
        assert result.error.span if isinstance(result, Failure) else result.reading.latex


@given(questions)
def test_a_query_asks_the_same_again(text):
    model = Model(MODEL)
    (first,) = model.stream(Source(text))
    assume(isinstance(first, Answer))
    for pasted in (first.query, first.reading.latex):
        again = model.ask(pasted + "?").to_dict()
        assert all(again.get(key) == first.to_dict().get(key) for key in ("kind", "exact", "rows", "verdict", "best"))


@cache
def plain_lark():
    return Lark(grammar_text(), parser="lalr", lexer="basic", start=["start", "lexeme"])


@given(st.text(max_size=30) | soup | statements)
def test_the_lexer_agrees_with_lark(text):
    ours = [(found.lastgroup, found.group()) for found in terminals().finditer(text) if found.lastgroup != "BLANK"]
    theirs = plain_lark().lex(text)
    assert ours == [(token.type, token.value) for token in theirs]


def test_the_grammar_has_no_conflicts():
    setup = plain_lark().parser.parser_conf
    LALR_Analyzer(setup, strict=True).compute_lalr()  # raises on any conflict

import re

import pytest
import sympy
from hypothesis import assume, given, seed, settings
from hypothesis import strategies as st
from sympy import Rational, log, sqrt

from symprob import Model
from symprob.model.unparse import Unparsed
from symprob.render.formulas import formula_latex, formula_text
from symprob.teaching.explain.numerals import TooLong, number_term

p, q, rate, e1, p2 = sympy.symbols("p q rate e1 p2")


@pytest.mark.parametrize(
    ("formula", "text"),
    [
        (16 * p / (15 * p + 1), "16p/(15p + 1)"),
        (sqrt(105) / 6, "√105/6"),
        (1 - sqrt(2) / 2, "1 - √2/2"),
        (2 * sqrt(3), "2√3"),
        (sqrt(2) * p, "√2·p"),
        (sqrt(p + 1), "√(p + 1)"),
        (1 / (2 * p), "1/(2p)"),
        (p / (q * (p + 1)), "p/(q(p + 1))"),
        (sympy.factor(p - p**2), "p(1 - p)"),
        (sympy.factor(p**2 * (1 - p) ** 3), "p^2·(1 - p)^3"),
        (q * (p - 1), "q(p - 1)"),
        (p + p**2 - p**3, "p + p^2 - p^3"),
        (p * q, "p·q"),
        (rate * (1 - p), "rate·(1 - p)"),
        (2 * e1, "2·e1"),
        (Rational(1, 2) ** p, "(1/2)^p"),
        ((-2) ** p, "(-2)^p"),
        (p ** (q**p), "p^(q^p)"),
        (log(Rational(2, 3)), "log(2/3)"),
        (sympy.factorial(p + 1), "(p + 1)!"),
        (sympy.E, "exp(1)"),
        (sympy.Symbol("a + b") / 2, '"a + b"/2'),
    ],
)
def test_text(formula, text):
    assert formula_text(formula) == text


@pytest.mark.parametrize(
    ("formula", "latex"),
    [
        (16 * p / (15 * p + 1), r"\frac{16p}{15p + 1}"),
        (-sqrt(105) / 6, r"-\frac{\sqrt{105}}{6}"),
        (p2**10, "p_{2}^{10}"),
        (sympy.Symbol("a_b%"), r"\text{\symbol{34}a\_b\%\symbol{34}}"),
    ],
)
def test_latex(formula, latex):
    assert formula_latex(formula) == latex


def test_a_long_quotient_is_not_stacked():
    assert r"\frac" not in formula_latex(sympy.expand((1 + p) ** 20) / (q + 1))


def _combined(parts):
    operations = [sympy.Add, sympy.Mul, lambda a, b: a - b, lambda a, b: a / b, lambda a, b: sympy.factor(a * b - a)]
    powers = st.sampled_from([2, 3, -1, -2, Rational(1, 2), Rational(-1, 2), Rational(2, 3), q])
    pairs = st.builds(lambda operation, a, b: operation(a, b), st.sampled_from(operations), parts, parts)
    return pairs | st.builds(sympy.Pow, parts, powers)


_leaves = st.sampled_from([p, q, rate, e1, sqrt(2), log(3), *map(Rational, ["1", "2", "-3", "1/2", "-5/7"])])


@seed(3)
@settings(max_examples=400, deadline=None, database=None)
@given(st.recursive(_leaves, _combined, max_leaves=6))
def test_text_read_by_the_usual_rules_has_the_same_value(formula):
    assume(not formula.has(sympy.zoo, sympy.nan))
    python = re.sub(r"√(\w+)", r"√(\1)", formula_text(formula))
    python = re.sub(r"(?<=[0-9)])(?=[pq(√])|(?<=\b[pq])(?=\()|(?<=[0-9][pq])(?=\()", "*", python)
    read = sympy.sympify(python.replace("√", "sqrt").replace("·", "*"))
    point = {p: Rational(3, 11), q: Rational(5, 13), rate: Rational(17, 7), e1: Rational(19, 23)}
    assert complex(read.subs(point)) == pytest.approx(complex(formula.subs(point)))


def test_a_worked_solution_ends_in_the_form_of_its_answer():
    answer = Model("param p; P(A) = p - p^2 + p^4").ask("explain P(not A)")
    last = answer.work.parts[-1].lines[-1].expression.text
    assert last == formula_text(answer.exact) == "1 - p + p^2 - p^4"


@pytest.mark.parametrize(
    ("formula", "line"),
    [
        (-4 * p / 3, "-4 * p / 3"),
        (-2 * p - 1, "-1 - 2 * p"),
        (q - p * q / 2, "q - p * q / 2"),
        (sympy.factor(p**2 * (1 - p) ** 3), "p^2 * (1 - p)^3"),
        (log(3) / sqrt(p), "log(3) / sqrt(p)"),
    ],
)
def test_a_line_of_working(formula, line):
    assert Unparsed(number_term(formula), is_worked=True).text == line


def test_a_number_with_no_notation_is_shown_in_an_answer_and_kept_out_of_working():
    root = sympy.CRootOf(p**5 - p - 3, 0)
    assert formula_text(2 * root).startswith("2·CRootOf(")
    with pytest.raises(TooLong):
        number_term(2 * root)

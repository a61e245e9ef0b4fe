"""Generated programs: our values against what Python itself prints, and our formulas against our own language."""

import contextlib
import io
import math
from fractions import Fraction

from hypothesis import given, settings
from hypothesis import strategies as st

import symprob
from symprob.apps.grade.code.computed import Computed
from symprob.apps.grade.code.session import CodeSession
from symprob.io.documents.blocks import Block

NUMBERS = st.sampled_from(["0.1", ".25", "0.3", "0.125", "1e-2", "1", "2", "3", "7", "10", "2.5", "a", "b"])
FORMS = [
    *(f"{{}} {sign} {{}}" for sign in ("+", "-", "*", "/", "//", "%")),
    *("({})", "-{}", "({})**2", "({})**-1", "abs({})", "round({}, 2)", "round({})", "max({}, {})", "f({})"),
    *("sum([{}, {}])", "sum(k * ({}) for k in range(3))", "({} if {} < 0.3 else 1)", "comb(5, 2) * {}", "v[0] * {}"),
    *("int({})", "sum(v) + {}", "sum(w) + {}", "({} == {})", "perm(4, 2) / factorial(3) / {}", "len(v) * {}"),
]
EXPRESSIONS = st.recursive(
    NUMBERS, lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner), max_leaves=6
)
STATEMENTS = st.builds(
    str.format,
    st.sampled_from(
        [
            *("a = {}", "b += {}", "a, b = b, {}", "print({})", "print('x', {}, 'and', {})", "print(f'{{{}:.3f}}')"),
            *("print('%.1f%%' % ({}))", "print('{{:.1%}}'.format({}))", "v.append({})", "w = v", "w = v[:]"),
            *("w[0] = {}", "v += [{}]", "v.reverse()", "g(w)", "h()", "for i in range(3):\n    a = a / 2 + {}"),
            *("if {} > 1:\n    b = {}", "for row in [v, w]:\n    row.insert(0, {})", "w = v if hash(a) else w"),
            *("try:\n    a = {}\nfinally:\n    pass", "b = [a := 3, {}][0]", "u = [v]\nu[0].append({})"),
        ]
    ),
    EXPRESSIONS,
    EXPRESSIONS,
)
START = """from math import comb, perm, factorial
a, b, v, w = 0.4, 3, [0.5, 2], [1]
def f(x, k=2):
    if x > 1:
        return x / k
    return 1 - x
def g(items):
    items.append(5)
def h():
    global a
    a = 9
"""


def values(text, language="python", output=None):
    found = CodeSession().read(Block("code", text, 1, language=language, is_run=True, output=output))
    return [each for each in found if isinstance(each, Computed) and each.is_shown]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(STATEMENTS, min_size=1, max_size=6))
def test_every_value_is_what_python_prints(statements):
    text = START + "\n".join(statements) + "\nprint(a, b, sum(v), sum(w), v[0], w[0])"
    printed = io.StringIO()
    try:
        with contextlib.redirect_stdout(printed):
            exec(text, {})
    except (ArithmeticError, ValueError):
        assert values(text)
        return
    words = [word.rstrip("%") for word in printed.getvalue().split() if word not in ("x", "and")]
    ours = values(text)
    assert len(ours) == len(words)
    for value, word in zip(ours, words, strict=True):
        if isinstance(value.value, bool):
            assert str(value.value) == word
        elif value.value is not None:
            assert math.isclose(value.value, float(word), rel_tol=1e-9, abs_tol=1e-12)
    assert [each.printed for each in values(text, output=printed.getvalue())] == words


@settings(max_examples=100, derandomize=True, deadline=None)
@given(EXPRESSIONS)
def test_a_formula_is_the_value_in_our_language(expression):
    (found,) = values(START + expression)
    if found.value is not None and not isinstance(found.value, bool):
        exact = Fraction(symprob.Model().ask(found.formula).exact)
        assert abs(exact - found.value) <= (0 if found.places is None else Fraction(1, 2 * 10**found.places))


PIECES = """x y f c sum rep seq round paste print cat range np.array sapply dbinom format list function if else for in
( ( ( ) ) ) [ ] [[ { } , , = <- + - * / ^ ** %% : $ . ; 1 0 2.5 1e999 "a" '%d' " # ! TRUE None lambda def \\ |>"""


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*PIECES.split(), "\n", "\n ", "\0"]), max_size=14), st.sampled_from(["r", "python", ""])
)
def test_bad_code_raises_nothing(pieces, language):
    text = " ".join(pieces)
    assert all(0 <= each.line <= text.count("\n") for each in values(text, language, "[1] 0.5"))

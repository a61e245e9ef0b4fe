"""The algebra of moments, against the same questions where every variable has a table or every size a number."""

from fractions import Fraction
from itertools import product

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from symprob.api import Model
from symprob.maths.numbers import to_sympy

_OF_THREE = [
    "Var(2X - Y + Z)",
    "Cov(X + Z, X Y - 3)",
    "E[(X - E[X])^2 Z]",
    "Var(X Z + Y)",
    "E[(X + Y + Z)^3]",
    "Var(X Y Z)",
]
_OF_A_SAMPLE = [
    "Var(mean(X))",
    "E[sum(X)^3]",
    "Var(sum(X)^2)",
    "E[sum_{i=1}^n (X_i - mean(X))^2]",
    "Cov(X_1 sum(X), sum_{i=1}^n X_i^2)",
    "Var(E[sum(X) | X_1])",
]


def values(text, questions):
    return [to_sympy(each.exact) for each in Model().run("\n".join([text, *questions]))]


weights = st.lists(st.integers(1, 4), min_size=4, max_size=4)


@settings(max_examples=8)
@given(weights, weights)
def test_stated_moments_give_what_the_tables_do(pair, single):
    cells = ", ".join(f"({x}, {y}): {w}/{sum(pair)}" for (x, y), w in zip(product((0, 2), (-1, 3)), pair, strict=True))
    faces = ", ".join(f"{z}: {w}/{sum(single)}" for z, w in zip((-1, 0, 1, 4), single, strict=True))
    tables = f"(X, Y) ~ {{{cells}}}; Z ~ {{{faces}}}"
    moments = [f"E[X^{i} * Y^{j}]" for i, j in product(range(4), repeat=2) if 0 < i + j <= 4]
    moments += [f"E[Z^{k}]" for k in (1, 2, 3)]
    facts = (f"{each} = {value}" for each, value in zip(moments, values(tables, moments), strict=True))
    assert values("; ".join(["var X, Y, Z; (X, Y) ⊥ Z", *facts]), _OF_THREE) == values(tables, _OF_THREE)


def test_a_formula_in_n_is_what_that_many_draws_give():
    law = {0: Fraction(1, 2), 1: Fraction(1, 3), 4: Fraction(1, 6)}
    stated = "; ".join(f"E[X_i^{k}] = {sum(w * x**k for x, w in law.items())}" for k in (1, 2, 3, 4))
    formulas = values(f"independent X[1..n]\nfor i in 1..n: {stated}", _OF_A_SAMPLE)
    for n in (1, 2, 3, 5):
        drawn = values(f"n = {n}; X[1..n] ~ {{0: 1/2, 1: 1/3, 4: 1/6}}", _OF_A_SAMPLE)
        assert [each.subs(sympy.Symbol("n"), n) for each in formulas] == drawn


@pytest.mark.parametrize("question", ["Var(S)", "E[S^3]", "Cov(S, N^2)", "E[S | N > 1]", "E[Var(S | N)]", "E[S / N]"])
def test_a_random_sum_is_what_listed_members_give(question):
    length = "N ~ {1: 1/2, 2: 1/6, 3: 1/3}"
    endless = values(f"{length}; X[1..] ~ exponential(1); S = sum(X[1..N])", [question])
    assert endless == values(f"{length}; X[1..3] ~ exponential(1); S = sum(X[1..N])", [question])


@settings(max_examples=8)
@given(st.lists(st.integers(0, 3), min_size=6, max_size=6).filter(any))
def test_a_conditional_moment_is_its_table_read_at_the_outcome(counts):
    cells = {cell: Fraction(n, sum(counts)) for cell, n in zip(product((0, 1, 3), (1, 2)), counts, strict=True) if n}
    masses = {y: sum(w for (_, its), w in cells.items() if its == y) for _, y in cells}
    means = {y: sum(w * x for (x, its), w in cells.items() if its == y) / mass for y, mass in masses.items()}
    expected = [
        sum(w * means[y] ** 2 for (_, y), w in cells.items()),
        sum(w for (x, y), w in cells.items() if x > means[y]),
        sum(w * (x - means[y]) ** 2 * y for (x, y), w in cells.items()),
    ]
    text = f"(X, Y) ~ {{{', '.join(f'{cell}: {w}' for cell, w in cells.items())}}}"
    assert values(text, ["E[E[X | Y]^2]", "P(X > E[X | Y])", "E[Y Var(X | Y)]"]) == expected


def test_a_counterexample_may_be_a_constant():
    (step,) = Model("var W").ask("check Var(W) > 0").steps
    assert Model(step.counterexample.model).ask("Var(W)").exact == 0

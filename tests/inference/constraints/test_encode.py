"""Quantities as polynomials in the solver's unknowns."""

import pytest

from symprob.budget import Undecided
from symprob.inference.constraints.encode import Algebra
from symprob.model.terms import ONE, ZERO, Calculus, DummyVariable, op


class NoProbabilities(Algebra):
    def atom(self, term):
        raise AssertionError(term)


@pytest.mark.parametrize("operator", ["integral", "series"])
def test_an_integral_or_a_series_is_left_undecided(operator):
    t = DummyVariable("t")
    with pytest.raises(Undecided, match="not a polynomial in the unknowns"):
        NoProbabilities().quantity(op("+", ONE, Calculus(operator, t, (ZERO, ONE), t)))

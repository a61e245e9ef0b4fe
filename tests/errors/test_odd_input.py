"""Bad programs whose text or message would not sit well in an `.errors` file."""

import pytest

from symprob import Model, SymprobError


@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("event X[-10^5000]", "cannot be negative"),
        ("for i in 10^5000..1: i", "runs backwards"),
        ("X ~ hypergeometric(1, 10^5000, 1)", "more than the total"),
        ("check 1 = 1.5 * 10^(10^5000)", "digits in a number"),
        ('P("a\0b") = 0.3', "U\\+0000"),
        ("\x1b[32mP(A) = 0.3\x1b[0m", "colour code"),
    ],
)
def test_is_refused_with_its_cause(program, words):
    with pytest.raises(SymprobError, match=words):
        Model(program)

"""A line of a solution has a book's signs, which never touch a name or change how the line reads."""

import pytest

from symprob.source import Source
from symprob.syntax.parser import parse
from symprob.syntax.printer import to_print


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("2 * sqrt(3) / 4 + sqrt(x) + sqrt(2)^3", "2 × √3/4 + √(x) + √(2)^3"),
        ("int_0^oo x^2 / 2 dx", "∫_{0}^{∞} x^2/2 dx"),
        ("abs(x - 1) + abs(P(A | B)) + Phi_inv(p)", "|x - 1| + abs(P(A | B)) + Φ⁻¹(p)"),
        ("a / b / 2", "a / b / 2"),
        ("2^n / 3", "2^n / 3"),
        ('int_rate + A1oo + "a * b"', 'int_rate + A1oo + "a * b"'),
    ],
)
def test_printed_signs(typed, printed):
    (question,) = parse(Source(typed))
    assert to_print(question.claim) == printed

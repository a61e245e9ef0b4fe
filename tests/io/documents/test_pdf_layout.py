"""Glyphs and rules that are placed as TeX places them."""

from symprob.io.documents.pdf_layout import Glyph, PageRule, page_lines, without_equation_numbers


def placed(text, left, baseline, size=12):
    return [
        Glyph(each, left + at * size / 2, left + (at + 1) * size / 2, baseline, size) for at, each in enumerate(text)
    ]


def test_a_fraction_of_fractions():
    glyphs = placed("=", 88, 200)
    for digit, baseline in zip("2757", (213.5, 204.7, 196.2, 187.3), strict=True):
        glyphs += placed(digit, 101, baseline, 8)
    rules = [PageRule(101, 105, 211.8), PageRule(99.8, 106.2, 203), PageRule(101, 105, 194.5)]
    assert [line.text for line in page_lines(glyphs, rules)] == [r"= \frac{\frac{2}{7}}{\frac{5}{7}}"]


def test_only_a_number_that_stands_apart_at_the_right_is_an_equations():
    formula, label = placed("x=2", 200, 500), placed("(1)", 60, 450)
    factor, fraction = placed("4(2)", 520, 400), placed("(3)", 520, 308) + placed("5", 526, 292)
    kept = [*formula, *label, *factor, *fraction]
    assert without_equation_numbers([*placed("(12)", 540, 506), *kept], 600) == kept

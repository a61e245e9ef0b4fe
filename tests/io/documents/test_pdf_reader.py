"""PDF files, whose lines are put together from the places of their characters."""

import pytest

from made_documents import pdf_file, pdf_rule, pdf_sign, pdf_text, shown
from symprob.io.documents.reading import read_document

STACK = pdf_text(100, 700, "p =") + pdf_text(130, 707, "3") + pdf_text(127, 693, "10") + pdf_text(145, 700, "= 0.3")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (pdf_text(100, 688, "b") + pdf_text(100, 700, "a") + pdf_text(100, 600, "c"), "a\nb ¶ c"),
        (STACK + pdf_rule(127, 139, 702.5), r"p = \frac{3}{10} = 0.3"),
        (STACK + pdf_rule(122.5, 143.5, 702.5), r"p = \frac{3}{10} = 0.3"),
        (
            pdf_text(100, 700, "p =")
            + pdf_text(127, 707, "t")
            + pdf_text(133, 711, "2", 7)
            + pdf_text(129, 693, "4")
            + pdf_rule(127, 137, 702.5),
            r"p = \frac{t^{2}}{4}",
        ),
        (STACK, "3\np =   = 0.3\n10"),
        (pdf_text(100, 700, "2") + pdf_text(106, 704, "10", 7), "2^{10}"),
        (pdf_text(100, 700, "1") + pdf_text(106, 704, "1", 7) + pdf_text(106, 697, "2", 7), "1_{2}^{1}"),
        (
            pdf_text(100, 700, "so 12 of") + pdf_rule(118, 130, 698) + pdf_text(100, 688, "of 34 it"),
            "so 12 of\nof 34 it",
        ),
        (pdf_text(100, 700, "12") + pdf_rule(100, 112, 698) + pdf_text(100, 688, "34"), "12\n34"),
        (pdf_text(100, 700, "P[A]") + pdf_rule(112, 118, 708.5), r"P[\overline{A}]"),
        (pdf_text(100, 700, "0.2 0.3") + pdf_rule(100, 118, 703), "0.3"),
        (pdf_text(100, 700, "a") + pdf_text(300, 40, "1"), "a"),
        ("q 90 0 0 90 100 500 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q", "picture:picture on page 1"),
    ],
)
def test_a_page(content, expected):
    assert shown("a.pdf", pdf_file(content)) == expected


TALL = pdf_sign(120, 714.1, 18) + pdf_sign(140, 714.1, 19)  # round brackets
TWO_LINES = pdf_text(130, 707, "5") + pdf_text(130, 693, "2")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (TALL + TWO_LINES, r"\binom{5}{2}"),
        (TALL + TWO_LINES + pdf_rule(130, 136, 702.5) + pdf_text(146, 711, "3", 7), r"(\frac{5}{2})^{3}"),
        (
            pdf_sign(122, 714.1, 114) + pdf_rule(128, 138, 714.3) + TWO_LINES + pdf_rule(130, 136, 702.5),
            r"\sqrt{\frac{5}{2}}",
        ),
        (pdf_sign(122, 713.6, 90) + pdf_text(128, 691, "0", 7) + pdf_text(131, 711, "1", 7), r"\int_{0}^{1}"),
        (pdf_sign(122, 709.5, 88) + pdf_text(119, 688, "k=1", 7) + pdf_text(123, 712, "n", 7), r"\sum_{k=1}^{n}"),
        (
            pdf_text(132, 707, "5") + pdf_text(130, 693, "x") + pdf_text(136, 691, "1", 7) + pdf_rule(130, 140, 702.5),
            r"\frac{5}{x_{1}}",
        ),
    ],
)
def test_large_signs_and_their_scripts(content, expected):
    assert shown("a.pdf", pdf_file(pdf_text(100, 700, "p =") + content)).split() == ["p", "=", expected]


def test_writing_on_a_page_is_a_picture():
    assert shown("a.pdf", pdf_file("", page_keys="/Annots[<</Subtype/Ink>>]")) == "picture:notes on page 1"


def test_formulas_are_flagged_as_loose():
    assert read_document("a.pdf", pdf_file(STACK)).has_loose_formulas

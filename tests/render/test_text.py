from fractions import Fraction

import pytest
import sympy

from render.made import choice, table, undefined, value, verdict
from symprob.render.screen import Screen
from symprob.render.text import TextWriter

LONG = Fraction(3**900, 2**1430)
TERMINAL = Screen(columns=80)


def shown(answer, screen=None):
    return TextWriter(screen or Screen()).answer(answer).splitlines()


@pytest.mark.parametrize(
    ("answer", "line"),
    [
        (value("8/9", "P(Poison | Pain)"), "P(Poison | Pain) = 8/9 ≈ 0.8889"),
        (value("1/4"), "P(A) = 1/4 = 0.25"),
        (value(0), "P(A) = 0"),
        (value(2598960, "C(52, 5)"), "C(52, 5) = 2598960"),
        (value(2**64, "2^64"), "2^64 = 18446744073709551616 ≈ 1.845e19"),
        (value("1/3", "1/3"), "1/3 ≈ 0.3333"),
        (value("1/4", "0.25"), "0.25 = 1/4"),
        (value("1/2", "P(A) where P(B) = 1"), "P(A) where P(B) = 1: 1/2 = 0.5"),
        (value(1, 'P("a where b")'), 'P("a where b") = 1'),
        (value(sympy.sqrt(105) / 6, "SD(D)"), "SD(D) = √105/6 ≈ 1.708"),
        (value(1 - sympy.Symbol("p")), "P(A) = 1 - p"),
        (choice([("a", "b, c")], ("X", "Y"), "map(X, Y)"), 'map(X, Y): X = a, Y = "b, c"'),
    ],
)
def test_one_line_answers(answer, line):
    assert shown(answer) == [line]


def test_a_table_is_aligned_with_wide_names():
    assert shown(table({"맑음": "1/3", "drizzle": "1/6", "눈": "1/2", "": 0}, ("날씨",), "P(날씨)")) == [
        "P(날씨)",
        "  날씨     exact  decimal",
        "  맑음     1/3    ≈ 0.3333  ██████▋",
        "  drizzle  1/6    ≈ 0.1667  ███▎",
        "  눈       1/2    = 0.5     ██████████",
        '  ""       0',
    ]


@pytest.mark.parametrize("other", ["-1/2", "3/2", sympy.Symbol("p"), sympy.sqrt(2)])
def test_no_bars_unless_every_number_is_between_0_and_1(other):
    assert "█" not in "".join(shown(table({"a": "1/2", "b": other})))


def test_only_0_has_no_bar_and_only_1_a_full_one():
    _, _, tiny, nearly, whole = shown(table({"a": "1e-9", "b": "0.999999999", "c": 1}))
    assert tiny.endswith(" ▏")
    assert nearly.endswith(" " + "█" * 19 + "▉")
    assert whole.endswith(" " + "█" * 20)


def test_bars_shrink_to_fit_a_narrow_terminal():
    lines = shown(table({"a rather long name": 1}), Screen(columns=40))
    assert len(lines[-1]) == 40
    assert lines[-1].endswith("█")


def test_ties_are_listed():
    assert shown(choice([("a",), ("b",)])) == ["map(X): a tie between 2", "  X", "  a", "  b"]


def test_reasons_are_indented():
    assert shown(verdict("no", "open:\n  A → B")) == ["A ⊥ B: no", "  open:", "    A → B"]
    assert shown(undefined("P(B) is 0")) == ["P(A | B): undefined", "  P(B) is 0"]


def test_tall_answers_are_set_apart():
    writer = TextWriter()
    text = "".join(map(writer.answer, [value(0), value(1), undefined("why"), value(1)]))
    assert text == "P(A) = 0\nP(A) = 1\n\nP(A | B): undefined\n  why\n\nP(A) = 1\n"


def test_a_long_fraction_is_shortened_on_a_terminal_only():
    terminal, pipe = TextWriter(TERMINAL), TextWriter()
    assert terminal.answer(value(LONG)) == "P(A) = 256524…[430 digits]/297093…[431 digits] ≈ 0.08634\n"
    assert pipe.answer(value(LONG)) == f"P(A) = {LONG} ≈ 0.08634\n"
    assert (terminal.shortened, pipe.shortened) == (True, False)


def test_a_long_query_is_shortened_on_a_terminal_only():
    query = "P(" + ", ".join(f"X{index}" for index in range(200)) + ")"
    (line,) = shown(value(1, query), TERMINAL)
    assert line.startswith("P(X0, X1") and line.endswith("X199) = 1") and "characters]" in line and len(line) < 160
    assert shown(value(1, query)) == [f"{query} = 1"]


def test_a_decimal_is_never_shortened():
    assert TextWriter(TERMINAL, 300).answer(value("1/3")) == f"P(A) = 1/3 ≈ 0.{'3' * 300}\n"


def test_long_fractions_go_last_in_a_piped_table():
    _, head, row = shown(table({"a": LONG}))
    assert (head.split(), row.split()) == (["X", "decimal", "exact"], ["a", "≈", "0.08634", "█▋", str(LONG)])


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_poor_encoding_gets_plain_spellings(encoding):
    screen = Screen(encoding)
    assert shown(value(sympy.sqrt(105) / 6), screen) == ["P(A) = sqrt(105)/6 ~= 1.708"]
    assert shown(verdict("yes", "A → B"), screen) == ["A _|_ B: yes", "  A -> B"]
    assert shown(table({"눈": "1/3", "b": "1/2"}), screen)[2:] == [
        r"  \ub208  1/3    ~= 0.3333  ######.",
        r"  b       1/2    = 0.5      ##########",
    ]


def test_control_characters_are_spelled_out():
    name = "\x1b[2J\x07\x9b\u202e\r"
    for answer in (value(1, name), table({name: 1}, (name,)), choice([(name,)]), verdict("no", name + ".")):
        text = TextWriter().answer(answer)
        assert r"\x1b[2J\x07\x9b\u202e\r" in text
        assert text.replace("\n", "").isprintable()


def test_colour_marks_the_answer():
    assert shown(value("1/3"), Screen(colour=True)) == ["P(A) = \x1b[1m1/3\x1b[0m ≈ 0.3333"]

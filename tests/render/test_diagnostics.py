from hypothesis import given, seed, settings
from hypothesis import strategies as st

from symprob.errors import FileError, InconsistentError, NamingError, NotationError
from symprob.render.error_text import error_text
from symprob.render.screen import Screen, is_hidden, width
from symprob.source import NOWHERE, Source, Span


def span_of(source, part):
    source = Source(source, "a.prob") if isinstance(source, str) else source
    start = source.text.index(part)
    return Span(source, start, start + len(part))


def drawn(text, part, screen=None):
    return error_text(NamingError("no", span_of(text, part)), screen or Screen()).split("\n")[1:]


def test_place_line_carets_readings_and_hint():
    span = span_of("P(A) = 1/2\nP(B) = 0,8\n", "0,8")
    assert error_text(NotationError("two readings", span, "use a point", ["0.8", "0, 8"])).split("\n") == [
        "a.prob:2:8: error: two readings",
        "  2 | P(B) = 0,8",
        "    |        ^^^",
        "  write: 0.8",
        "     or: 0, 8",
        "  hint: use a point",
    ]


def test_an_error_with_no_place():
    assert error_text(FileError("no file", hint="check it")) == "error: no file\n  hint: check it"
    assert error_text(FileError("no file", NOWHERE)) == "error: no file"
    assert error_text(InconsistentError("they conflict")) == "error: they conflict"


def test_carets_line_up_under_wide_characters_tabs_and_accents():
    assert drawn("\tP(날씨 = x̄, 맑음)", "맑음") == ["  1 |     P(날씨 = x̄, 맑음)", "    |                 ^^^^"]


def test_carets_line_up_under_what_is_spelled_out():
    assert drawn("\x1b[0m bad", "bad") == [r"  1 | \x1b[0m bad", "    |         ^^^"]
    assert drawn("눈 ⊥ bad", "bad", Screen("ascii")) == [r"  1 | \ub208 _|_ bad", "    |            ^^^"]


def test_an_empty_span_at_the_end_has_one_caret():
    assert error_text(NotationError("no", Span(Source("P(A"), 3, 3))).endswith("  1 | P(A\n    |    ^")


def test_a_long_line_gets_a_window():
    text, carets = drawn("가나 + " * 50_000 + "bad" + " + 1" * 50_000, "bad")
    assert text.startswith("  1 | ...") and text.endswith("...") and width(text) <= 106
    assert width(text[: text.index("bad")]) == carets.index("^")
    assert carets.count("^") == 3
    assert "가나 + bad + 1" in text


def test_a_span_of_many_lines_shows_its_ends():
    text = "\n" * 7 + "X ~ {\n  a: 1,\n  b: 2,\n  c: 3,\n  d: 4,\n} # end\n"
    assert drawn(text, text[text.index("{") : text.index("}") + 1]) == [
        "   8 | X ~ {",
        "     |     ^",
        "   9 |   a: 1,",
        "     |   ^^^^^",
        " ...",
        "  12 |   d: 4,",
        "     |   ^^^^^",
        "  13 | } # end",
        "     | ^",
    ]


def test_conflicting_facts_are_shown_together():
    source = Source("P(A) = 0.2; P(C) = 1; P(B) = 0.3\n\nP(A or B) = 0.9", "a.prob")
    facts = [span_of(source, fact) for fact in ("P(A) = 0.2", "P(B) = 0.3", "P(A or B) = 0.9")]
    assert error_text(InconsistentError("these conflict", facts)).split("\n") == [
        "a.prob:3:1: error: these conflict",
        "  1 | P(A) = 0.2; P(C) = 1; P(B) = 0.3",
        "    | ^^^^^^^^^^            ^^^^^^^^^^",
        "  3 | P(A or B) = 0.9",
        "    | ^^^^^^^^^^^^^^^",
    ]


def test_facts_from_several_sources_name_each():
    facts = [span_of("P(A) = 0", "P(A) = 0"), span_of(Source("P(A) = 1", "-e"), "P(A) = 1")]
    lines = error_text(InconsistentError("these conflict", facts)).split("\n")
    assert (lines[1:3], lines[4:6]) == (["  in a.prob:", "  1 | P(A) = 0"], ["  in -e:", "  1 | P(A) = 1"])


@seed(6)
@settings(max_examples=500, deadline=None, database=None)
@given(st.text("ab \t\n눈\x1b\u0301\u200b≈", min_size=1), st.integers(1, 30), st.data())
def test_any_span_fits_the_terminal_and_has_a_caret(text, times, data):
    source = Source(text * times, "\x07")
    start = data.draw(st.integers(0, len(source.text)))
    span = Span(source, start, data.draw(st.integers(start, len(source.text))))
    screen = Screen(data.draw(st.sampled_from(["utf-8", "ascii"])), columns=60)
    report = error_text(NotationError("\x1b", span, "\x1b", ["\x1b"]), screen)
    assert "^" in report and screen.can_show(report)
    assert all(width(line) <= 60 and not any(map(is_hidden, line)) for line in report.split("\n"))

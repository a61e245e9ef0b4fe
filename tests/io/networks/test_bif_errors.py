"""BIF files that are refused, each with its place and a way forward."""

import pytest

from symprob import limits
from symprob.errors import FileError, LimitError
from symprob.io.networks.bif import read_bif
from symprob.source import Source

GOOD = """variable Rain { type discrete [ 2 ] { yes, no }; }
variable Wet { type discrete [ 2 ] { soaked, dry }; }
probability ( Rain ) { table 0.2, 0.8; }
probability ( Wet | Rain ) {
  (yes) 0.9, 0.1;
  (no) 0.3, 0.7;
}
"""


def refusal(text, kind=FileError, **changed_limits):
    with pytest.raises(kind) as caught, limits.applied(limits.Limits(**changed_limits)):
        read_bif(Source(text))
    assert caught.value.hint
    return caught.value


def wide_table(parents):
    names = [f"P{index}" for index in range(parents)]
    blocks = [f"variable {name} {{ type discrete [2] {{ a b }}; }}" for name in [*names, "Child"]]
    blocks += [f"probability ({name}) {{ table 1 0; }}" for name in names]
    return "\n".join([*blocks, f"probability (Child | {' '.join(names)}) {{ default 1 0; }}"])


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("variable Wet", "variable Rain", 2, "`Rain` is declared twice"),
        ("variable Wet", "varible Wet", 2, "`varible Wet {` starts no block"),
        ("variable Wet", "variable Wet grass", 2, "double quotes"),
        ("variable Wet", 'variable ""', 2, "empty name"),
        ("variable Wet", 'variable "Wet', 2, "never closed"),
        ("soaked, dry", "dry, dry", 2, "the state `dry` twice"),
        ("soaked, dry", "very wet, damp, dry", 2, "lists 3 states"),
        ("soaked, dry", "(0, 5], (5, 9], (9, 12]", 2, "lists 3 states"),
        ("(no)", "(no", 6, "expected `)`"),
        ("(no)", "(not at all)", 6, "`not at all` is not a state of `Rain`"),
        ("[ 2 ] { soaked, dry }", "[ 0 ] { }", 2, "no states"),
        ("discrete [ 2 ] { soaked, dry }", "continuous", 2, "the type `continuous`"),
        ("type discrete [ 2 ] { soaked, dry };", "", 2, "the `type` of `Wet`"),
        ("| Rain", "| Rian", 4, "did you mean `Rain`?"),
        ("| Rain", "| Rain, Rain", 4, "the parent `Rain` twice"),
        ("| Rain", "| Wet", 4, "cycle `Wet` -> `Wet`"),
        ("( Rain )", "( Rain | Wet )", 3, "cycle `Rain` -> `Wet` -> `Rain`"),
        ("probability ( Rain ) { table 0.2, 0.8; }", "", 1, "`Rain` has no table"),
        ("0.8; }", "0.8; } probability (Rain) { table .3 .7; }", 3, "two tables"),
        ("0.8; }", "0.8; table .3 .7; }", 3, "two `table` entries"),
        ("table 0.2, 0.8;", "", 3, "`P(Rain)` is missing"),
        ("(no) 0.3, 0.7;", "", 4, "`P(Wet | Rain = no)` is missing"),
        ("(no)", "(yes)", 6, "`P(Wet | Rain = yes)` is given twice"),
        ("(no)", "(*)", 6, "goes before"),
        ("(no)", "(*) .9 .1; (yes)", 6, "given twice"),
        ("(no)", "(No)", 6, "did you mean `no`?"),
        ("(no)", "(no, no)", 6, "2 labels, but `Wet` has 1 parent"),
        ("(no)", "", 6, "an entry for `Wet`"),
        ("(no)", "table", 6, "has 2 numbers, but needs 4"),
        ("(no) 0.3, 0.7", "table .9 .1 .3 .7", 6, "every number for the first state"),
        ("0.3, 0.7", "0,3, 0,7", 6, "with a point"),
        ("0.3, 0.7", "-0.3, 1.3", 6, "`-0.3` is negative"),
        ("0.3, 0.7", "0.3, 0.6899", 6, "`P(Wet | Rain = no)` sums to 0.9899"),
        ("0.3, 0.7", "0.3, 0.7101", 6, "sums to 1.0101"),
        ("0.3, 0.7", "0, 0", 6, "sums to 0"),
        ("0.3, 0.7", "1e5000, 0", 6, "far more than 1"),
        *[("0.7", bad, 6, "not a number") for bad in ["NaN", "inf", "7/10", ".", "0.7.0", "0.7_0", "٠.٧", "1e"]],
        ("0.1;", "0.1", 5, "`;` is missing"),
        ("0.1;", "0.1; /*", 5, "comment never ends"),
        ("0.1;", '0.1; property "a;', 5, "property never ends"),
        ("0.1;", "0.1; }", 7, "closes no block"),
        ("0.7;\n}", "0.7;", 6, "the file ends"),
    ],
)
def test_a_fault_is_named_at_its_line(old, new, line, words):
    assert old in GOOD
    error = refusal(GOOD.replace(old, new))
    assert words in error.full_message
    assert error.line == line


@pytest.mark.parametrize("text", ["", "network empty { }", "404: not found"])
def test_no_variables(text):
    assert "declares no variables" in refusal(text).message


def test_a_file_cut_anywhere_is_refused():
    for length in range(len(GOOD.rstrip())):
        refusal(GOOD[:length])


@pytest.mark.parametrize("number", ["1e999999999", "1e-999999999", "1e" + "9" * 5000], ids=["large", "small", "long"])
def test_a_huge_exponent(number):
    error = refusal(GOOD.replace("0.7", number), LimitError)
    assert (error.span.text, error.hint) == (number, "--max-digits raises it")


def test_a_default_row_over_too_many_cells():
    assert "the table of `Child`" in refusal(wide_table(40), LimitError).message


def test_tables_that_are_too_large_together():
    assert "every table" in refusal(GOOD, LimitError, max_cells=5).message


def test_numbers_too_long_to_hold():
    assert "so long" in refusal(GOOD.replace("0.3, 0.7", "1, 1e-900"), LimitError, max_cells=50).message


def test_too_many_parents():
    assert "64 parents" in refusal(wide_table(64), LimitError).message


@pytest.mark.parametrize("count", [3, 500])
def test_too_many_states(count):
    text = GOOD.replace("[ 2 ] { soaked, dry", f"[ {count} ] {{ " + " ".join(map(str, range(count))))
    assert "`Wet` has too many states" in refusal(text, LimitError, max_values=2).message


def test_a_message_stays_short_and_printable():
    message = refusal(GOOD.replace("0.7", "\x1b" + "x" * 10_000)).message
    assert len(message) < 100
    assert message.isprintable()

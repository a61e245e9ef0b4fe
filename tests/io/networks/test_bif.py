"""BIF files that are read, in the spellings of their many writers."""

import unicodedata
from fractions import Fraction
from pathlib import Path

import pytest

from symprob.io.networks.bif import read_bif
from symprob.io.networks.formats import read_network
from symprob.source import Source

SAMPLES = Path(__file__).parents[2] / "cases" / "formats"
PARENTS = """
variable A { type discrete [ 2 ] { t, f }; }
variable B { type discrete [ 3 ] { x, y, z }; }
variable C { type discrete [ 2 ] { on, off }; }
probability ( A ) { table 0.5, 0.5; }
probability ( B ) { table 0.2, 0.3, 0.5; }
"""
CLEAN = """network garden {
}
variable Rosée {
  type discrete [ 2 ] { "very wet", dry };
}
variable Moss {
  type discrete [ 2 ] { yes, no };
}
probability ( Moss | Rosée ) {
  ("very wet") 0.75, 0.25;
  (dry) 0.1, 0.9;
}
probability ( Rosée ) {
  table 0.3, 0.7;
}
"""


def read(text):
    return read_bif(Source(text))


def facts(network):
    return [(n.name, n.states, n.parents, n.weights.tolist(), n.denominator) for n in network.nodes]


def test_a_clean_file():
    network = read(CLEAN)
    assert facts(network) == [
        ("Rosée", ("very wet", "dry"), (), [3, 7], 10),
        ("Moss", ("yes", "no"), ("Rosée",), [[15, 5], [2, 18]], 20),
    ]
    assert network.notes == ()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("network", "\ufeffnetwork"),
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", ""),
        ("\n", ' // a; (b | "c {\n'),
        (", ", " /* ; ( | \n } */ "),
        (", ", "\xa0"),
        (", ", ",\u200b"),
        (" | ", " "),
        ('"very wet"', "“very wet”"),
        ("( Rosée )", unicodedata.normalize("NFD", "( Rosée )")),
        ("( Moss", '( "Moss"'),
        ("variable", "VARIABLE"),
        ("probability", "Probability"),
        ("type discrete [ 2 ]", "TYPE Discrete[2]"),
        ("[ 2 ]", ""),
        ("table", "TABLE"),
        ("table", "default"),
        ("table", ""),
        ("table", "()"),
        ("(dry)", "default"),
        ("0.3, 0.7", "+.3, 7.0E-1"),
        ("};", "}"),
        ("\n}", "\n};"),
        ("{\n", '{ property "a = b; }" ;\n'),
        ("\n}", "\nproperty url http://example.org/a's; property a = (1, 2) /* ; */;\n}"),
        ("network garden {\n}", ""),
        ("garden", "my garden"),
        ("(dry) 0.1, 0.9;", "(dry) 0.1, 0.9; (dry) .10, 9e-1;"),
        ("network garden {\n}", "probability(Rosée){table .3 .7;}"),
    ],
)
def test_other_spellings_read_the_same(old, new):
    assert old in CLEAN
    network = read(CLEAN.replace(old, new))
    assert (facts(network), network.notes) == (facts(read(CLEAN)), ())


def test_free_text_is_skipped_with_a_note():
    network = read(CLEAN.replace("variable Moss", 'This variable has a probability (of 5" moss).\nvariable Moss'))
    assert facts(network) == facts(read(CLEAN))
    assert network.notes == ("text outside the network's blocks was skipped, first on line 6",)


@pytest.mark.parametrize("state", ["<5", "12+", ">=7.5", "Asy/Patch", "Transp.", "0", "table", "property", "[a]", "*"])
def test_a_bare_state_is_text(state):
    rosee, moss = read(CLEAN.replace("dry", state)).nodes
    assert (rosee.states[1], moss.weights.tolist()) == (state, [[15, 5], [2, 18]])


UNQUOTED = [
    ("very low", "very high"),
    ("low", "not so low"),
    ("(0_5]", "(5_9]"),
    ("[0_5)", "[5_9)"),
    ("[0,5]", "(5,9]"),
    ("(-inf, 0.5)", "[0.5, inf)"),
    ("mild (grade 1)", "bad (grades 2, 3)"),
    ("1 to 5", "6"),
    ("(a)", "a"),
    ("a)", "b)"),
    ("(a", "(b"),
]


@pytest.mark.parametrize("states", UNQUOTED, ids=" ".join)
@pytest.mark.parametrize("comma", [", ", ",", " ,\n  ", ", /* ), */ "])
def test_states_with_spaces_or_brackets_need_no_quotes(states, comma):
    one, other = states
    network = read(f"""
        probability ( C | A, B, D ) {{
          ({other}{comma}{one}{comma}2) 0.3, 0.7;
          ({one}{comma}{one}{comma}2) 0.1, 0.9;
          ( {one}{comma}{other}{comma}2 ) 0.2, 0.8; ({other}{comma}{other}{comma}2) 0.4, 0.6;
        }}
        variable A {{ type discrete [ 2 ] {{ {one}{comma}{other} }}; }}
        variable B {{ type discrete [ 2 ] {{{one}{comma}{other}}}; }}
        variable C {{ type discrete [ 2 ] {{ on off }}; }}
        variable D {{ type discrete [ 1 ] {{ 2 }}; }}
        probability ( A ) {{ table 0.5, 0.5; }}
        probability ( B ) {{ table 0.5, 0.5; }}
        probability ( D ) {{ table 1; }}
    """)
    nodes = {node.name: node for node in network.nodes}
    assert nodes["A"].states == nodes["B"].states == states
    assert nodes["C"].weights[:, :, 0, 0].tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("declared", "states"),
    [
        ("[ 3 ] { a b, c }", ("a", "b", "c")),
        ("[ 2 ] { a b, c }", ("a b", "c")),
        ("[ 1 ] { a b }", ("a b",)),
        ("[ 2 ] { [0,5] (5,9] }", ("[0,5]", "(5,9]")),
        ('[ 2 ] { "a, b", c d }', ("a, b", "c d")),
        ("{ a b, c }", ("a b", "c")),
        ("{ a b }", ("a", "b")),
    ],
)
def test_the_size_tells_what_separates_states(declared, states):
    table = " ".join(["1", *["0"] * (len(states) - 1)])
    (node,) = read(f"variable A {{ type discrete {declared}; }} probability (A) {{ table {table}; }}").nodes
    assert node.states == states


def test_escapes_and_comment_marks_in_quotes():
    assert read(CLEAN.replace("very wet", r"a\"b\\ // /* ;")).nodes[0].states[0] == 'a"b\\ // /* ;'


@pytest.mark.parametrize(
    ("entries", "tenths"),
    [
        ("table .1 .2 .3 .4 .5 .6  .9 .8 .7 .6 .5 .4;", [[1, 2, 3], [4, 5, 6]]),
        ("(f, x) .7 .3; table .1 .2 .3 .4 .5 .6  .9 .8 .7 .6 .5 .4;", [[1, 2, 3], [7, 5, 6]]),
        ("table 0 .2 .3 .4 .5 .6  0 .8 .7 .6 .5 .4; (t, x) .1 .9;", [[1, 2, 3], [4, 5, 6]]),
        ("(t, y) .3 .7; default .1 .9;", [[1, 3, 1], [1, 1, 1]]),
        ("(*, *) .1 .9; (f, *) .2 .8; (f, z) .3 .7;", [[1, 1, 1], [2, 2, 3]]),
        ("default 0 0; (t, *) .1 .9; (f, *) .2 .8;", [[1, 1, 1], [2, 2, 2]]),
    ],
)
def test_the_layout_of_a_table(entries, tenths):
    child = read(PARENTS + f"probability ( C | A, B ) {{ {entries} }}").nodes[2]
    assert (child.weights[..., 0].tolist(), child.denominator) == (tenths, 10)


def test_rows_near_one_are_divided_by_their_own_sums():
    network = read(PARENTS + "probability ( C | A ) { (t) 0.5 0.49; (f) 0.5 0.51; }")
    child = network.nodes[2]
    assert [Fraction(top, child.denominator) for top in child.weights[:, 0]] == [Fraction(50, 99), Fraction(50, 101)]
    assert network.notes == ("2 rows of `C` summed to nearly 1 and were divided by their sums",)


@pytest.mark.parametrize(
    ("row", "weights"), [("1e-20000 1", [1, 10**20000]), ("0 0." + "9" * 5000, [0, 1])], ids=["long", "cancelling"]
)
def test_very_long_numbers_stay_exact_python_ints(row, weights):
    child = read(PARENTS + f"probability ( C ) {{ table {row}; }}").nodes[2]
    assert child.weights.tolist() == weights
    assert {type(number) for number in [*child.weights, child.denominator]} == {int}


def test_a_chain_longer_than_the_stack():
    blocks = (
        f"variable V{i} {{ type discrete [1] {{ s }}; }} probability (V{i} | V{i + 1}) {{ (s) 1; }}"
        for i in range(1500)
    )
    last = "variable V1500 { type discrete [1] { s }; } probability (V1500) { table 1; }"
    assert len(read("\n".join([*blocks, last])).nodes) == 1501


@pytest.mark.parametrize(
    ("sample", "last_node"),
    [
        ("comma_states", ("Pupil", ("yes", "no"), ("Age",), [[9, 1], [1, 9]], 10)),
        ("rounded_row", ("Level", ("low", "mid", "high"), (), [1, 1, 1], 3)),
        ("rows_by_label", ("C", ("t", "f"), ("A", "B"), [[[9, 1], [6, 4]], [[3, 7], [1, 9]]], 10)),
        ("utf8_names", ("Größe", ("groß", "小"), (), [3, 7], 10)),
    ],
)
def test_samples(sample, last_node):
    assert facts(read_network(SAMPLES / f"own_{sample}.bif"))[-1] == last_node

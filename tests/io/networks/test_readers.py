"""XMLBIF, NET and XDSL: each test changes one thing in a small file."""

import gzip
import random
from collections import Counter
from fractions import Fraction
from itertools import product
from math import prod
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from symprob import limits
from symprob.errors import FileError, LimitError
from symprob.io.networks.formats import network_in, read_network

FOLDER = Path(__file__).parents[2] / "cases" / "formats"
NAMES = {
    "net": "own_garden.net",
    "xdsl": "own_fever.xdsl",
    "xml": "own_table_order.xml",
    "bif": "own_rows_by_label.bif",
}
TEXTS = {kind: (FOLDER / name).read_text("utf-8") for kind, name in NAMES.items()}


def read(kind, old="", new=""):
    assert old in TEXTS[kind]
    return network_in(TEXTS[kind].replace(old, new).encode(), Path(f"a.{kind}"))


def tables(network):
    return [(n.name, n.states, n.parents, n.weights.tolist(), n.denominator) for n in network.nodes]


@pytest.mark.parametrize("kind", TEXTS)
@pytest.mark.parametrize("name", ["a.bif", "a.xml", "a.net.gz", "a.xdsl"])
def test_the_content_decides(tmp_path, kind, name):
    (tmp_path / name).write_bytes(gzip.compress(b"\xef\xbb\xbf" + TEXTS[kind].replace("\n", "\r\n").encode()))
    assert tables(read_network(tmp_path / name)) == tables(read(kind))


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("xml", "<BIF ", '<!DOCTYPE BIF [<!ELEMENT BIF (NETWORK)*>]>\n<BIF xmlns="urn:bif" '),
        ("xml", "<TABLE>", "<TABLE> <!-- 1 2 3 --> "),
        ("xml", "<?xml", "\n <?xml"),
        ("xml", "OUTCOME", "outcome"),
        ("net", "experience = 40;", "model_nodes = (); model_data = ( );"),
    ],
)
def test_changes_that_do_not_matter(kind, old, new):
    assert tables(read(kind, old, new)) == tables(read(kind))


@pytest.mark.parametrize("kind", ["xml", "xdsl"])
def test_xml_cut_anywhere_is_refused(kind):
    """A comment makes Expat hand over the text of an element that is still open."""
    text = TEXTS[kind].replace("</", "<!-- --></").rstrip()
    for length in range(len(text)):
        with pytest.raises(FileError):
            network_in(text[:length].encode(), Path(f"a.{kind}"))


def test_utf_16_xml():
    assert tables(network_in(TEXTS["xml"].encode("utf-16"), Path("a.xml"))) == tables(read("xml"))


def test_a_legacy_encoding_in_a_net_file_matters_only_in_names():
    assert network_in(TEXTS["net"].replace("made up", "früh").encode("latin-1"), Path("a.net"))
    with pytest.raises(FileError, match="not UTF-8"):
        network_in(TEXTS["net"].replace('"no"', '"früh"').encode("latin-1"), Path("a.net"))


@pytest.mark.parametrize(
    ("kind", "old", "new", "words"),
    [
        ("net", "discrete node", "continuous node", "`continuous node`"),
        ("net", "node Hose", "decision Hose", "`decision`"),
        ("net", "node Hose", "utility Hose", "`utility`"),
        ("net", "net {", "class C {", "`class`"),
        ("net", "experience = 40;", "model_data = (Normal (0, 1));", "`model_data`"),
        ("net", "experience = 40;", "model_data = (if (A == 1, 2, 3));", "`model_data`"),
        ("net", "data = (30 10);", "", "has no `data`"),
        ("net", "(30 10);", "(30 10)", "`data` cannot be read"),
        ("net", "(30 10)", "(0 0)", "sums to 0"),
        ("net", "(30 10)", "(30 -10)", "negative"),
        ("net", "(30 10)", "(30 10 5)", "has 3 numbers, but needs 2"),
        ("net", "(30 10)", '("/* /* ")', "not a number"),
        ("net", "(30 10)", "(1e-99999999 1 one)", "`one` is not a number"),
        ("net", "(off on)", "(off, on)", "no commas"),
        ("net", "(0 1 5 infinity)", "(0 1)", "do not fit"),
        ("net", "experience = 40;", "data = (1 1);", "given twice"),
        ("net", "net {", "% symprob names: [1]\nnet {", "list of names is damaged"),
        ("net", "net {", '% symprob names: {"Rain":["Hose",{}]}\nnet {', "no longer fits"),
        ("xml", 'TYPE="nature"', 'TYPE="decision"', "`decision`"),
        ("xml", "DEFINITION", "PROBABILITY", "XMLBIF 0.2"),
        ("xml", "GIVEN", "GIVN", "`<GIVN>` is not read"),
        ("xml", "</BIF>", "", "still open"),
        ("xml", "BIF", "html", "web page"),
        ("xml", "<BIF ", '<!DOCTYPE BIF [<!ENTITY a "b">]><BIF ', "entities are not expanded"),
        ("xml", "<BIF ", '<!DOCTYPE BIF [<!ENTITY % a SYSTEM "a.dtd">]><BIF ', "entities are not expanded"),
        ("xml", "<BIF ", '<!DOCTYPE BIF SYSTEM "a.dtd"><BIF a="&b;" ', "entities are not expanded"),
        ("xml", "<NETWORK>", "<a>" * 2000, "nested too deeply"),
        *(("xdsl", "noisymax", tag, f"`{tag}`") for tag in ("noisyadder", "equation", "decision", "utility", "mau")),
        ("xdsl", "</nodes>", '</nodes><dynamic numslices="3"/>', "`dynamic`"),
        ("xdsl", "2 1 0 0 1", "2 1 1 0 1", "not an order of the states of `Flu`"),
        ("xdsl", "2 1 0 0 1", "2 1 0", "has 3 numbers, but needs 5"),
        ("xdsl", "0.01 0.09 0.9", "0.01 0.09 0.5", "the leak of `Fever` sums to 0.6"),
        ("xdsl", "0.5 0 0 1", "0.5 0 1 0", "`Flu = none` is not `0 … 0 1`"),
        ("xdsl", "go go go", "go go", "5 resulting states"),
        ("xdsl", "go go go", "go go goo", "did you mean `go`"),
        ("xdsl", '<state id="go" />', "<state />", "has no `id`"),
    ],
)
def test_refusals(kind, old, new, words):
    with pytest.raises(FileError, match=words) as caught:
        read(kind, old, new)
    assert caught.value.span and caught.value.hint


@pytest.mark.parametrize("encoding", ["klingon", "hex", "UTF-16", "idna", "undefined", "unicode_escape", "utf-7"])
def test_encodings_that_do_not_fit(encoding):
    data = f'<?xml version="1.0" encoding="{encoding}"?><BIF>\\ud800 +2AA- .xn--</BIF>'.encode()
    with pytest.raises(FileError):
        network_in(data, Path("a.xml"))


def test_a_place_counts_characters():
    with pytest.raises(FileError) as caught:
        network_in(TEXTS["xml"].replace("<TABLE>", "<!-- 小小小 --><TABLE>oops ").encode(), Path("a.xml"))
    assert caught.value.span.text == "oops"


def test_agrum_runs_the_first_parent_fastest_in_xdsl():
    states = '<state id="a"/><state id="b"/>'
    roots = "".join(f'<cpt id="{name}">{states}<probabilities>1 0</probabilities></cpt>' for name in "AB")
    child = f'<cpt id="C">{states}<parents>A B</parents><probabilities>.1 .9 .2 .8 .3 .7 .4 .6</probabilities></cpt>'
    text = f"<smile><nodes>{roots}{child}</nodes></smile>"
    plain, agrum = (network_in(f"<!-- created by {by} -->{text}".encode(), Path("a.xdsl")) for by in ("me", "pyAgrum"))
    assert (plain.nodes[2].weights[0, 1, 0], plain.notes) == (2, ())
    assert agrum.nodes[2].weights[0, 1, 0] == 3 and "aGrUM's order" in agrum.notes[0]


def test_row_comments_in_another_order_get_a_note():
    network = read("net", "(dry;\n         (1 2 0))", '\n (1 2 0)) % Rain=yes, "a lot" Hose=off')
    assert not any("comments" in note for note in network.notes)
    text = TEXTS["net"].replace(r"yes, \"a lot\"", "yes").replace("(1 2 0))", "(1 2 0)) % Rain=yes Hose=off")
    assert any("comments" in note for note in network_in(text.encode(), Path("a.net")).notes)


def noisy_max_file(orders, rows):
    def states(count):
        return "".join(f'<state id="s{at}"/>' for at in range(count))

    roots = (
        f'<cpt id="P{at}">{states(len(order))}<probabilities>1{" 0" * (len(order) - 1)}</probabilities></cpt>'
        for at, order in enumerate(orders)
    )
    return (
        f'<smile><nodes>{"".join(roots)}<noisymax id="C">{states(len(rows[0]))}'
        f"<parents>{' '.join(f'P{at}' for at in range(len(orders)))}</parents>"
        f"<strengths>{' '.join(str(state) for order in orders for state in order)}</strengths>"
        f"<parameters>{' '.join(f'{tenths}e-1' for row in rows for tenths in row)}</parameters>"
        "</noisymax></nodes></smile>"
    ).encode()


@pytest.mark.parametrize("seed", range(20))
def test_noisy_max_against_enumeration(seed):
    rng = random.Random(seed)
    width, sizes = rng.randint(1, 4), [rng.randint(1, 3) for _ in range(rng.randint(0, 3))]
    orders = [rng.sample(range(size), size) for size in sizes]

    def row(is_inactive):
        counts = Counter([width - 1] * 10 if is_inactive else rng.choices(range(width), k=10))
        return [counts[at] for at in range(width)]

    causes, leak = [{state: row(state == order[-1]) for state in order} for order in orders], row(False)
    data = noisy_max_file(orders, [*(row for cause in causes for row in cause.values()), leak])
    node = network_in(data, Path("a.xdsl")).nodes[-1]
    for key in product(*map(range, sizes)):
        chosen, expected = [*(cause[state] for cause, state in zip(causes, key, strict=True)), leak], [0] * width
        for drawn in product(range(width), repeat=len(chosen)):
            expected[min(drawn)] += prod(Fraction(row[at], 10) for row, at in zip(chosen, drawn, strict=True))
        assert [Fraction(weight, node.denominator) for weight in node.weights[key]] == expected


def test_a_huge_noisy_max_is_refused_before_it_is_built():
    with pytest.raises(LimitError, match="--max-cells"):
        network_in(noisy_max_file([[0, 1]] * 50, [[5, 5], [0, 10]] * 50 + [[1, 9]]), Path("a.xdsl"))


def test_a_noisy_max_with_long_numbers():
    node = read("xdsl", "0.01 0.09 0.9", "1e-4000 0 1").nodes[2]
    assert {type(number) for number in (*node.weights.flat, node.denominator)} == {int}
    assert Fraction(node.weights[0, 1, 0], node.denominator) == Fraction(1, 10**4000 + 1)


@pytest.mark.parametrize("long", ["1e-9000", "1e9000"])
@pytest.mark.parametrize(
    ("kind", "old"), [("bif", "0.25, 0.75"), ("net", "30 10"), ("xml", "0.25 0.75"), ("xdsl", "0.09 0.9")]
)
def test_a_long_number_is_weighed_before_the_next_is_read(kind, old, long):
    with limits.applied(limits.Limits(max_cells=100)), pytest.raises(LimitError, match="so long"):
        read(kind, old, f"{long} -1")


@pytest.mark.parametrize(("kind", "state"), [("xml", "<OUTCOME>f</OUTCOME>"), ("xdsl", '<state id="bad" />')])
def test_too_many_states_are_refused_before_the_rest_is_read(kind, state):
    with limits.applied(limits.Limits(max_values=5)), pytest.raises(LimitError, match="too many states"):
        read(kind, state, state * 6 + "</broken>")


@pytest.mark.parametrize("name", ["a.xml.gz", "a.net.gz", "a.xdsl"])
def test_a_gzip_bomb_meets_the_limit(tmp_path, name):
    (tmp_path / name).write_bytes(gzip.compress(b" " * 3_000_000))
    with limits.applied(limits.Limits(max_network_bytes=100_000)), pytest.raises(LimitError, match="unpacks"):
        read_network(tmp_path / name)


SCRAPS = [b"", b"&a;", b"/*", b"<!-- -->", b"1e999", *(bytes([mark]) for mark in b'<>&"(){};%\\|=')]
EDITS = st.tuples(st.integers(0, 2000), st.integers(0, 30), st.sampled_from(SCRAPS) | st.binary(max_size=3) | st.none())


@pytest.mark.parametrize("kind", TEXTS)
@given(edits=st.lists(EDITS, min_size=1, max_size=3))
def test_damage_gives_only_our_errors(kind, edits):
    data = TEXTS[kind].encode()
    for place, length, scrap in edits:
        at = place % (len(data) + 1)
        data = data[:at] + (data[at : at + length] * 2 if scrap is None else scrap) + data[at + length :]
    try:
        nodes = network_in(data, Path(f"a.{kind}")).nodes
    except (FileError, LimitError) as error:
        assert str(error) and error.hint
    else:
        assert all(sum(row) == node.denominator for node in nodes for row in node.weights.reshape(-1, len(node.states)))


@pytest.mark.parametrize(("observation", "notes"), [("<OBS>t</OBS>", 1), ("<obs> t </obs>", 1), ("<OBS/>", 0)])
def test_a_saved_observation_is_not_evidence(observation, notes):
    network = read("xml", "</VARIABLE>", f"{observation}</VARIABLE>")
    assert tables(network) == tables(read("xml"))
    assert ["`A = t`, `B = t` is not assumed" in note for note in network.notes] == [True] * notes

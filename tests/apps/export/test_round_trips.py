"""Random networks with awkward names, written in each format and read back by us and by pyAgrum."""

import random
from fractions import Fraction
from itertools import product
from math import lcm, prod

import numpy as np
import pytest

import symprob
from symprob.apps.export import convert, write_network
from symprob.io.networks.bayes_net import NetworkFile, NetworkNode
from symprob.io.networks.formats import read_network
from symprob.io.networks.stand_ins import BIF, NET, XDSL, XMLBIF, respelled
from symprob.limits import Limits

SPELLABLE = [
    *[
        "A",
        "a",
        "B",
        "AB",
        "x",
        "P",
        "E",
        "sum",
        "not",
        "in",
        "for",
        "given",
        "load",
        "e",
        "X1",
        "table",
        "default",
        "node",
        "data",
        "network",
        "property",
        "Größe",
        "小",
        "λ",
    ],
    *[
        "<5",
        ">=7.5",
        "12+",
        "5-12",
        "a/b",
        "(0,18]",
        "0",
        "1",
        "007",
        "-1",
        "0.5",
        "1/2",
        "1e3",
        "*",
        "None",
        "s1",
        "v",
        "it's",
        "35%",
        "#1",
        "//",
        "/*",
        "-->",
        "]]>",
        "&amp;",
        "<b>",
    ],
    *["a b", " a", 'say "hi"', "back\\", "“curly”", "a;b", "{a}", "a|b", '"; load "x"', "created by pyAgrum"],
]
UNSPELLABLE = [
    "X_1",
    "lt_5",
    "two\nlines",
    "tab\t",
    "\x1b[2J",
    "\u0338x",
    "e\u0301",
    "a\xa0b",
    "\ufffd",
    "\u2028",
    "\U0001f600\u200d",
]
ODD_STATES = ["", "true", "TRUE", "false", "1.0", "-0"]
RULES = {"bif": BIF, "bifxml": XMLBIF, "net": NET, "xdsl": XDSL}


def random_network(seed, names, odd_states=(), fewest_states=1, most_parents=3):
    rng, nodes = random.Random(seed), []
    for name in rng.sample(names, rng.randint(2, 6)):
        states = rng.sample([*names, *odd_states * 4], rng.randint(fewest_states, 4))
        states = tuple(dict.fromkeys(states))
        parents = rng.sample(nodes, rng.randint(0, min(len(nodes), most_parents)))
        sizes = [len(parent.states) for parent in parents]
        rows = [[rng.choice([0, 1, 1, 2, 5, rng.getrandbits(40)]) for _ in states] for _ in range(prod(sizes))]
        rows = [row if any(row) else [1] * len(row) for row in rows]
        bottom = lcm(*map(sum, rows))
        weights = np.array([[each * bottom // sum(row) for each in row] for row in rows], dtype=object)
        nodes.append(
            NetworkNode(name, states, tuple(each.name for each in parents), weights.reshape(*sizes, -1), bottom)
        )
    rng.shuffle(nodes)
    return NetworkFile(tuple(nodes), ())


def tables(network):
    return {n.name: (n.states, n.parents, [Fraction(w, n.denominator) for w in n.weights.flat]) for n in network.nodes}


@pytest.mark.parametrize("kind", [*RULES, "xml.gz"])
def test_networks_survive(tmp_path, kind):
    for seed in range(60):
        network = random_network(seed, SPELLABLE + UNSPELLABLE, ODD_STATES)
        write_network(network, path := tmp_path / f"{seed}.{kind}")
        assert tables(read_network(path)) == tables(network), seed


@pytest.mark.parametrize("seed", range(40))
def test_networks_survive_as_prob(tmp_path, seed):
    network = random_network(seed, SPELLABLE)
    assert write_network(network, tmp_path / "a.prob") == []
    convert(tmp_path / "a.prob", tmp_path / "a.bif", Limits())
    assert tables(read_network(tmp_path / "a.bif")) == tables(network)


@pytest.mark.parametrize("seed", range(40))
def test_prob_reports_any_change(tmp_path, seed):
    network = random_network(seed, SPELLABLE[:24] + UNSPELLABLE, ODD_STATES, fewest_states=2)
    notes = write_network(network, tmp_path / "a.prob")
    convert(tmp_path / "a.prob", tmp_path / "a.bif", Limits())
    after = read_network(tmp_path / "a.bif")
    assert notes or tables(after) == tables(network)
    if not any("events" in note for note in notes):
        assert [table[2] for table in tables(after).values()] == [table[2] for table in tables(network).values()]


def posterior(nodes, target, evidence):
    """Given that `evidence` has its likeliest state, which is returned too."""
    joint = np.zeros((len(evidence.states), len(target.states)), dtype=object)
    for picks in product(*(range(len(node.states)) for node in nodes)):
        at = {node.name: pick for node, pick in zip(nodes, picks, strict=True)}
        weight = prod(node.weights[tuple(at[name] for name in (*node.parents, node.name))] for node in nodes)
        joint[at[evidence.name], at[target.name]] += weight
    state = max(range(len(joint)), key=lambda at: sum(joint[at]))
    return evidence.states[state], [weight / sum(joint[state]) for weight in joint[state]]


@pytest.mark.parametrize("kind", RULES)
def test_pyagrum_gives_the_same_posteriors(tmp_path, kind):
    gum = pytest.importorskip("pyagrum")
    for seed in range(25):
        # pyAgrum runs the parents of an XDSL table in the other order from GeNIe and pgmpy.
        network = random_network(seed, SPELLABLE, fewest_states=2, most_parents=1 if kind == "xdsl" else 3)
        write_network(network, path := tmp_path / f"{seed}.{kind}")
        nodes = respelled(network.nodes, RULES[kind]).nodes
        state, expected = posterior(nodes, nodes[0], nodes[1])
        engine = gum.LazyPropagation(loaded := gum.loadBN(str(path)))
        engine.setEvidence({nodes[1].name: nodes[1].states.index(state)})
        assert loaded.size() == len(nodes)
        assert engine.posterior(nodes[0].name).tolist() == pytest.approx(expected, abs=1e-5), seed


@pytest.mark.parametrize("kind", RULES)
def test_we_read_what_pyagrum_writes(tmp_path, kind):
    gum = pytest.importorskip("pyagrum")
    gum.initRandom(1)
    theirs = gum.fastBN("A[2]->D[2]<-B[3];C[4]->D")
    gum.saveBN(theirs, str(path := tmp_path / f"a.{kind}"))
    node = next(node for node in read_network(path).nodes if node.name == "D")
    for key in np.ndindex(node.weights.shape[:-1]):
        row = theirs.cpt("D")[dict(zip(node.parents, key, strict=True))]
        assert list(row) == pytest.approx(list(node.weights[key] / node.denominator), abs=1e-5)


def test_a_third_is_reported_and_comes_back(tmp_path):
    (tmp_path / "a.prob").write_text("X ~ {a: 1/3, b: 2/3}\nY ~ {a: 1/8, b: 7/8}")
    (note,) = convert(tmp_path / "a.prob", tmp_path / "a.bif", Limits())
    assert "cannot hold `1/3` of `X`;" in note
    text = (tmp_path / "a.bif").read_text()
    assert "table 0.3333333333333333, 0.6666666666666666;" in text and "table 0.125, 0.875;" in text
    assert symprob.load(tmp_path / "a.bif").ask("P(X = a)").to_dict()["exact"] == "1/3"

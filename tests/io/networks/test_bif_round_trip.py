"""Random networks, written in each of BIF's layouts, come back exactly."""

import math
from contextlib import suppress
from fractions import Fraction
from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from symprob.errors import FileError, LimitError
from symprob.io.networks.bif import read_bif
from symprob.source import Source

QUICK = settings(max_examples=60, derandomize=True, database=None, deadline=None)
NAMES = st.text("ab1é<.-", min_size=1, max_size=3) | st.text('a ,;(){}|/"\\', min_size=1, max_size=3)


@st.composite
def rows(draw, size):
    """Thousandths that sum to within 1% of 1."""
    total = draw(st.just(1000) | st.integers(990, 1010))
    cuts = sorted(draw(st.lists(st.integers(0, total), min_size=size - 1, max_size=size - 1)))
    return [high - low for low, high in zip([0, *cuts], [*cuts, total], strict=True)]


@st.composite
def networks(draw):
    nodes = {}
    for name in draw(st.lists(NAMES, min_size=1, max_size=4, unique=True)):
        states = draw(st.lists(NAMES, min_size=1, max_size=3, unique=True))
        parents = draw(st.permutations(list(nodes)))[: draw(st.integers(0, 2))]
        table = {labels: draw(rows(len(states))) for labels in product(*(nodes[parent][0] for parent in parents))}
        nodes[name] = (states, parents, table)
    return nodes


def spelled(names):
    escaped = (name.replace("\\", "\\\\").replace('"', '\\"') for name in names)
    return ", ".join(name if set(name) <= set("ab1é<.-") else f'"{name}"' for name in escaped)


def numbers(row, random):
    return ", ".join(random.choice([f"{n // 1000}.{n % 1000:03}", f"{n}e-3"]) for n in row)


def entries(table, random):
    if random.random() < 0.3:
        return [f"table {numbers([n for column in zip(*table.values(), strict=True) for n in column], random)}"]
    shuffled = random.sample(list(table), len(table))
    heads = [f"({spelled(labels)})" for labels in shuffled]
    if random.random() < 0.3:
        heads[0] = "default"
    return [f"{head} {numbers(table[labels], random)}" for head, labels in zip(heads, shuffled, strict=True)]


def written(nodes, random, end=";"):
    blocks = []
    for name, (states, parents, table) in nodes.items():
        blocks.append(f"variable {spelled([name])} {{ type discrete [ {len(states)} ] {{ {spelled(states)} }}{end} }}")
        body = "\n".join(entry + end for entry in entries(table, random))
        blocks.append(f"probability ( {spelled([name])} | {spelled(parents)} ) {{\n{body}\n}}")
    return "\n".join(random.sample(blocks, len(blocks)))


@QUICK
@given(networks(), st.randoms(use_true_random=True))
def test_round_trip(nodes, random):
    # The comment keeps every entry off the fast path.
    for end in (";", "/**/;"):
        network = read_bif(Source(written(nodes, random, end)))
        assert {node.name for node in network.nodes} == set(nodes)
        for node in network.nodes:
            states, parents, table = nodes[node.name]
            assert (node.states, node.parents) == (tuple(states), tuple(parents))
            assert node.weights.shape == (*(len(nodes[parent][0]) for parent in parents), len(states))
            expected = [Fraction(n, sum(row)) for row in table.values() for n in row]
            assert [Fraction(weight, node.denominator) for weight in node.weights.flat] == expected
            assert math.gcd(*node.weights.flat) == 1


@QUICK
@given(networks(), st.randoms(use_true_random=True))
def test_damage_gives_a_network_or_one_of_our_errors(nodes, random):
    text = written(nodes, random)
    for _ in range(20):
        at = random.randrange(len(text))
        damaged = text[:at] + random.choice(["", *'(){};"*/\\-e9 ', "/*"]) + text[at + random.randrange(4) :]
        with suppress(FileError, LimitError):
            for node in read_bif(Source(damaged)).nodes:
                assert {sum(row) for row in node.weights.reshape(-1, len(node.states))} == {node.denominator}

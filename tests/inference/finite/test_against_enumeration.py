from fractions import Fraction
from itertools import permutations, product

import networkx as nx
from hypothesis import given
from hypothesis import strategies as st

from symprob import Model
from symprob.maths.separation import Separation, dependency_graph
from symprob.render.evidence import path_text
from worlds import distributions, events, networks, numbers


def taking(names, values):
    return lambda outcome: all(outcome[name] == value for name, value in zip(names, values, strict=True))


def combinations_of(world, names):
    return product(*(range(world.sizes[name]) for name in names))


@given(networks(), st.data())
def test_any_event_given_any_other(world, data):
    event, condition = data.draw(events(world)), data.draw(events(world))
    answer = Model(world.text).ask(f"P({event.text} | {condition.text})")
    if world.chance(condition):
        assert answer.exact == world.chance(event, condition) / world.chance(condition)
    else:
        assert answer.kind == "undefined"


@given(networks(), st.data())
def test_moments(world, data):
    x, y = data.draw(numbers(world)), data.draw(numbers(world))

    def mean(function):
        return sum(function(outcome) * chance for outcome, chance in world.outcomes())

    model = Model(f"{world.text}\nlet X = {x.text}")
    assert model.ask("E[X]").exact == mean(x)
    assert model.ask("Var(X)").exact == mean(lambda outcome: (x(outcome) - mean(x)) ** 2)
    assert model.ask(f"Cov(X, {y.text})").exact == mean(lambda outcome: x(outcome) * y(outcome)) - mean(x) * mean(y)


@given(networks(), st.data())
def test_tables_and_their_maximisers(world, data):
    names = data.draw(st.lists(st.sampled_from(list(world.sizes)), min_size=1, max_size=3, unique=True))
    condition = data.draw(events(world).filter(world.chance))
    cells = {
        tuple(map(str, values)): world.chance(taking(names, values), condition) / world.chance(condition)
        for values in combinations_of(world, names)
    }
    model, question = Model(world.text), f"({', '.join(names)} | {condition.text})"
    assert {row.values: row.exact for row in model.ask(f"P{question}").rows} == cells
    assert set(model.ask(f"map{question}").best) == {key for key, cell in cells.items() if cell == max(cells.values())}


@given(networks(least=1), st.data())
def test_the_chain_rule_holds_in_any_order(world, data):
    order = data.draw(st.permutations(list(world.sizes)))
    values = data.draw(st.sampled_from(list(world.joint)))
    parts = [f"{name} = {values[list(world.sizes).index(name)]}" for name in order]
    factors = [f"P({part} | {', '.join(parts[:at])})" if at else f"P({part})" for at, part in enumerate(parts)]
    assert Model(world.text).ask(" ".join(factors)).exact == world.joint[values]


@given(st.integers(2, 4).flatmap(lambda n: st.tuples(st.permutations(range(n)), distributions(2**n, 1))), st.randoms())
def test_chain_rule_facts_in_any_order_give_back_the_joint(drawn, random):
    order, cells = drawn
    joint = dict(zip(product([True, False], repeat=len(order)), cells, strict=True))

    def chance(fixed):
        return sum(cell for values, cell in joint.items() if all(values[at] == value for at, value in fixed.items()))

    def text(fixed):
        return ", ".join(f"{'not ' * (not value)}E{at}" for at, value in fixed.items())

    lines = []
    for place, at in enumerate(order):
        for values in product([True, False], repeat=place):
            before = dict(zip(order, values, strict=False))
            lines.append(
                f"P(E{at}{' | ' * bool(before)}{text(before)}) = {chance(before | {at: True}) / chance(before)}"
            )
    random.shuffle(lines)
    model = Model("\n".join(lines))
    assert all(model.ask(f"P({text(dict(enumerate(values)))})").exact == cell for values, cell in joint.items())


def is_independent(world, x, y, known):
    return all(
        world.chance(taking([x, y, *known], (a, b, *z))) * world.chance(taking(known, z))
        == world.chance(taking([x, *known], (a, *z))) * world.chance(taking([y, *known], (b, *z)))
        for a, b, *z in combinations_of(world, [x, y, *known])
    )


@given(networks(most_nodes=4), st.data())
def test_separation_implies_independence_and_the_verdict_follows_the_numbers(world, data):
    x, y, *rest = data.draw(st.permutations(list(world.sizes)))
    known = [name for name in rest if data.draw(st.booleans())]
    in_the_numbers = is_independent(world, x, y, known)
    assert in_the_numbers or Separation(dependency_graph(world.parents), known).open_path([x], {y})
    verdict = Model(world.text).ask(f"{x} ⊥ {y}{' | ' * bool(known)}{', '.join(known)}?").verdict
    assert verdict == ("yes" if in_the_numbers else "no")


@given(st.integers(2, 8), st.data())
def test_separation_agrees_with_networkx(size, data):
    graph = dependency_graph({at: [each for each in range(at) if data.draw(st.booleans())] for at in range(size)})
    x, y, *rest = data.draw(st.permutations(range(size)))
    known = {node for node in rest if data.draw(st.booleans())}
    separation = Separation(graph, known)
    path = separation.open_path([x], {y})
    assert (path is None) == nx.is_d_separator(graph, x, y, known)
    if path is None:
        assert all("is blocked" in path_text(separation, each, str) for each in separation.paths([x], [y]))
    else:
        assert (path[0], path[-1]) == (x, y)
        assert "is open" in path_text(separation, path, str)


@given(st.lists(st.integers(0, 2), min_size=3, max_size=6), st.integers(0, 2), st.integers(0, 2))
def test_draws_from_an_urn(balls, first, count):
    model = Model(f"B[1..3] ~ draws {{{', '.join(map(str, balls))}}}")
    hands = list(permutations(balls, 3))
    hits = sum(hand[2] == first and hand.count(1) == count for hand in hands)
    assert model.ask(f"P(B3 = {first}, count(B[1..3] = 1) = {count})").exact == Fraction(hits, len(hands))
    assert model.ask("P(B3 > B1)").exact == Fraction(sum(hand[2] > hand[0] for hand in hands), len(hands))

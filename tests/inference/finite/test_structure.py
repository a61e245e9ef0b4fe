"""Convolution, lumping and the other uses of structure, against plain enumeration on small seeded models."""

import math
import os
from collections import Counter
from fractions import Fraction
from itertools import permutations, product
from random import Random

import pytest

from symprob import Model
from symprob.inference import judge
from symprob.inference.finite import convolution, folds, frontier, means, structure
from symprob.inference.finite.query import NetworkQuery
from symprob.model import circuit
from symprob.model.circuit import combined_domain
from symprob.model.claims import Independence
from symprob.model.terms import ONE, TRUE, RandomVar, op
from symprob.resolve import draw_parents

SIZE = 5


@pytest.fixture(autouse=True)
def every_fast_path(monkeypatch):
    monkeypatch.setattr(structure, "FEWEST_ROWS", 0)
    monkeypatch.setattr(structure, "_MOST_PAIRS", 0)


def weights_of(random, values):
    return {value: random.randint(1, 3) for value in values}


def listed(weights):
    return "{" + ", ".join(f"{value}: {weight}" for value, weight in weights.items()) + "}"


def chance(weights, value):
    return Fraction(weights.get(value, 0), sum(weights.values()))


def random_world(random):
    """The text of a model of H and X[1..SIZE], and the weight of each outcome (h, x1, …)."""
    values = sorted(random.sample(range(-2, 6), 3))
    shape = random.choice(["separate", "star", "urn", "urns", "chain"])
    lines, joint = ["H ~ {0: 1/3, 1: 2/3}", f"var X[1..{SIZE}] in {{{', '.join(map(str, values))}}}"][::-1], Counter()
    rows = [weights_of(random, values) for _ in values]
    if shape.startswith("urn"):
        rows = [{value: count + 1 for value, count in row.items()} for row in rows]
    if shape == "chain":
        lines.append(f"X1 ~ counts {listed(rows[0])}")
        for value, row in zip(values, rows, strict=True):
            lines.append(f"for t in 2..{SIZE}: X[t] | X[t-1] = {value} ~ counts {listed(row)}")
    else:
        way = "draws" if shape.startswith("urn") else "counts"
        given = [" | H = 0", " | H = 1"] if shape in ("star", "urns") else [""]
        lines += [f"X[1..{SIZE}]{each} ~ {way} {listed(row)}" for each, row in zip(given, rows, strict=False)]
    for h, *xs in product((0, 1), *[values] * SIZE):
        row, weight = dict(rows[h if shape in ("star", "urns") else 0]), Fraction(h + 1, 3)
        for x in xs:
            weight *= chance(row, x) if weight else 0
            row = rows[values.index(x)] if shape == "chain" else row
            if shape.startswith("urn"):
                row[x] -= 1
        joint[h, *xs] = weight
    scale = math.lcm(*(weight.denominator for weight in joint.values()))
    return "\n".join(lines), {outcome: int(weight * scale) for outcome, weight in joint.items() if weight}


def random_number(random):
    """A term, and its value on an outcome."""
    first, last = random.choice([(1, SIZE), (1, SIZE), (2, SIZE), (1, SIZE - 1), (1, 2)])
    xs, k, at = f"X[{first}..{last}]", random.randint(0, 3), random.randint(1, SIZE)
    text, function = random.choice(
        [
            (f"sum({xs})", lambda o, s: sum(s)),
            (f"max({xs})", lambda o, s: max(s)),
            (f"min({xs}, {k})", lambda o, s: min(*s, k)),
            (f"count({xs} > {k})", lambda o, s: sum(x > k for x in s)),
            (f"count({xs} = X{at})", lambda o, s: s.count(o[at])),
            (f"sum({xs} mod 3)", lambda o, s: sum(x % 3 for x in s)),
            (f"sum({xs} / 2)", lambda o, s: Fraction(sum(s), 2)),
            (f"(2 * sum({xs}) - X{at} + {k})", lambda o, s: 2 * sum(s) - o[at] + k),
            (f"(H - sum({xs}))", lambda o, s: o[0] - sum(s)),
            (f"(max({xs}) - min({xs}))", lambda o, s: max(s) - min(s)),
            (f"(if any({xs} = {k}) then 2 else H)", lambda o, s: 2 if k in s else o[0]),
            (f"(if all({xs} >= {k}) then 1 else 0)", lambda o, s: int(min(s) >= k)),
            (f"(if not any({xs} < {k}) then H else 3)", lambda o, s: o[0] if min(s) >= k else 3),
            (f"X{at}", lambda o, s: o[at]),
            (f"(X{at} * H)", lambda o, s: o[at] * o[0]),
        ]
    )
    return text, lambda outcome: function(outcome, outcome[first : last + 1])


def random_event(random, joint):
    (left, a), (right, b) = random_number(random), random_number(random)
    value = a(random.choice(list(joint)))
    return random.choice(
        [
            (f"{left} = {value}", lambda o: a(o) == value),
            (f"{left} >= {value}", lambda o: a(o) >= value),
            (f"{left} > {right}", lambda o: a(o) > b(o)),
            (f"{left} <= {value}, X2 >= 0", lambda o: a(o) <= value and o[2] >= 0),
        ]
    )


@pytest.mark.parametrize("seed", range(300 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 45))
def test_questions_about_many_draws(seed, monkeypatch):
    random = Random(seed)
    if seed % 4 == 0:  # lumping alone
        monkeypatch.setattr(convolution, "_MOST_ROWS", 0)
    if seed % 3 == 0:
        monkeypatch.setattr(frontier, "WIDE", 0)
    for module in (circuit, folds, structure) if seed % 7 < 2 else ():
        monkeypatch.setattr(module, "WIDE_GATE", 4)
    if seed % 5 < 2:
        monkeypatch.setattr(means, "_LONG_SUM", 3)
        monkeypatch.setattr(means, "_MOST_PRODUCTS", 0)
    text, joint = random_world(random)
    (x_text, x), (y_text, y) = random_number(random), random_number(random)
    model = Model(f"{text}\nlet A = {x_text}")
    for _ in range(3):
        (event_text, event), (given_text, given) = random_event(random, joint), random_event(random, joint)
        kept = {outcome: weight for outcome, weight in joint.items() if given(outcome)}
        answer = model.ask(f"P({event_text} | {given_text})")
        if not kept:
            assert answer.kind == "undefined"
            continue

        def mean(function, kept=kept):
            return Fraction(sum(function(outcome) * weight for outcome, weight in kept.items()), sum(kept.values()))

        assert answer.exact == mean(event)
        assert model.ask(f"E[A | {given_text}]").exact == mean(x)
        assert model.ask(f"Var({y_text} | {given_text})").exact == mean(lambda o: y(o) ** 2) - mean(y) ** 2
        covariance = mean(lambda o: x(o) * y(o)) - mean(x) * mean(y)
        assert model.ask(f"Cov(A, {y_text} | {given_text})").exact == covariance
        cells = Counter()
        for outcome, weight in kept.items():
            cells[str(x(outcome)),] += weight
        assert {
            row.values: row.exact * cells.total() for row in model.ask(f"P(A | {given_text})").rows if row.exact
        } == cells
        best = {key for key, cell in cells.items() if cell == max(cells.values())}
        assert set(model.ask(f"map(A | {given_text})").best) == best


@pytest.mark.parametrize("seed", range(30))
def test_both_sweeps_agree_with_the_plan_that_was_chosen(seed, monkeypatch):
    chosen = NetworkQuery.joint

    def joint(query, in_proportion=False):
        weights, denominator = chosen(query)
        if not all(query.evidence.values()):
            return weights, denominator
        plan = frontier.plan_sweep(query.mechanisms, query.targets, query.evidence)
        for wide in (0, math.inf):
            monkeypatch.setattr(frontier, "WIDE", wide)
            swept, scale = frontier.sweep(plan, query.targets, query.evidence)
            assert {at: Fraction(weight, scale) * denominator for at, weight in swept.items()} == weights
        return weights, denominator

    monkeypatch.setattr(NetworkQuery, "joint", joint)
    random = Random(seed)
    text, world = random_world(random)
    model = Model(text)
    model.ask("P(X1, H | X3 <= 2, X2 >= 0)")
    for _ in range(3):
        model.ask(f"P({random_event(random, world)[0]} | {random_event(random, world)[0]})")


@pytest.mark.parametrize("seed", range(40))
def test_the_values_of_sums_and_extremes(seed):
    random = Random(seed)

    def numbers():
        start, step = random.randint(-5, 5), random.randint(1, 4)
        return random.choice([range(start, start + step * random.randint(1, 5), step), random.sample(range(-9, 9), 4)])

    a, b = numbers(), numbers()
    for name, function in (("+", int.__add__), ("min", min), ("max", max)):
        assert list(combined_domain(name, a, b)) == sorted({function(x, y) for x in a for y in b})


@pytest.mark.parametrize("p", [Fraction(0), Fraction(1), Fraction(1, 2), Fraction(3, 10), Fraction(5, 12)])
@pytest.mark.parametrize("n", [1, 2, 16, 27])
def test_binomial_chances_are_in_lowest_terms(n, p):
    rows = Model(f"X ~ binomial({n}, {p})").ask("P(X)").rows
    assert [row.exact for row in rows] == [math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n + 1)]


def test_a_draw_through_a_summary_of_its_parents(monkeypatch):
    text = """B1 ~ bernoulli(1/2)
    for t in 2..7: B[t] ~ bernoulli((1 + count(B[1..t-1]))/(t + 2))
    Y | count(B[1..7]) > 3 ~ bernoulli(1/3)
    Y | count(B[1..7]) <= 3 ~ bernoulli(count(B[2..6])/9)"""
    questions = ["P(B2 | B7, not B4)", "P(B3 | Y)", "Var(count(B[1..7]) | Y)"]
    plain = [Model(text).ask(question).exact for question in questions]
    monkeypatch.setattr(draw_parents, "_MOST_ROWS", 1)
    monkeypatch.setattr(draw_parents, "_MOST_ROWS_IN_A_CONDITION", 1)
    assert [Model(text).ask(question).exact for question in questions] == plain


def test_each_two_draws_from_an_urn_are_joined():
    model = Model("B[1..4] ~ draws {1, 1, 2, 3, 3}")
    assert {frozenset(edge) for edge in model.graph.edges} == {*map(frozenset, permutations(model.graph, 2))}
    with pytest.raises(Exception, match="cycle"):
        model.run("B4 -> B1")


@pytest.mark.parametrize("seed", range(30))
def test_independence_without_the_joint(seed, monkeypatch):
    random = Random(seed)
    facts = "P(H = 1) = 1/3\nfor i in 1..5: P(X[i] = 1 | H = 1) = 1/(i + 1); P(X[i] = 1 | H = 0) = 1/2"
    stated = f"var H, X[1..5] in 0..1\n{facts}\nindependent X[1..5] | H"
    engine_for = Model(stated if seed % 3 == 0 else random_world(random)[0]).workspace.about
    names = [RandomVar(name) for name in random.sample(["H", *(f"X{at + 1}" for at in range(SIZE))], 6)]
    groups = (names[0], op("=", names[1], ONE)), *((name,) for name in names[2 : random.randint(3, 4)])
    claim = Independence(groups, tuple(names[4 : random.randint(4, 6)]), TRUE)
    plain = judge.judge(engine_for(claim).evaluator(), claim).holds
    monkeypatch.setattr(judge, "FEW_TERMS", 0)
    assert judge.judge(engine_for(claim).evaluator(), claim).holds == plain


@pytest.mark.parametrize("statement", ["independent F[1..4] | H", "F1, F2 ⊥ F3, F4 | H\nF1 ⊥ F2 | H\nF3 ⊥ F4 | H"])
def test_a_star_from_an_independence_statement(statement):
    model = Model(f"P(H) = 1/3\nfor i in 1..4: P(F[i] | H) = 1/(i + 1); P(F[i] | not H) = 1/2\n{statement}")
    assert model.ask("P(H | F[1..4])").exact == Fraction(1, 120) / (Fraction(1, 120) + Fraction(2, 16))

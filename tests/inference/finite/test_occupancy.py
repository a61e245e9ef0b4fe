"""Draws dealt one kind at a time, against plain enumeration and against formulas."""

import math
from collections import Counter
from fractions import Fraction
from itertools import product
from random import Random
from unittest.mock import patch

from symprob import Model
from symprob.inference.finite import convolution, structure

DRAWS, FACES = 4, range(1, 6)
XS = f"X[1..{DRAWS}]"
NUMBERS = {
    "max(N[1..5])": lambda h, xs: max(map(xs.count, FACES)),
    "count(N[1..5] = 1)": lambda h, xs: [*map(xs.count, FACES)].count(1),
    "count(S[1..5])": lambda h, xs: len(set(xs)),
    "count(S[2..5]) + H": lambda h, xs: len(set(xs) - {1}) + h,
    "count(M[1..4])": lambda h, xs: 4 - len(set(xs) - {5}),
    "N1 - N2 + N4 * N5": lambda h, xs: xs.count(1) - xs.count(2) + xs.count(4) * xs.count(5),
    f"sum({XS}) - N3": lambda h, xs: sum(xs) - xs.count(3),
    f"min({XS}) + N5": lambda h, xs: min(xs) + xs.count(5),
    f"count({XS} = 9) + count(any({XS} > 0))": lambda h, xs: 1,
}
CONDITIONS = {"1 = 1": lambda xs: True, f"all({XS} != 2)": lambda xs: 2 not in xs, "X1 != 2": lambda xs: xs[0] != 2}


def world(chance):
    """The text of a model, and the chance of each outcome."""
    shape = chance.choice(["separate", "star", "urn"])
    rows = [{face: chance.randint(face < 5, 3) for face in FACES} for _ in range(2)]
    lines = ["H ~ {0: 1/3, 1: 2/3}"]
    for given, row in zip([" | H = 0", " | H = 1"] if shape == "star" else [""], rows, strict=False):
        lines.append(f"{XS}{given} ~ {'draws' if shape == 'urn' else 'counts'} {row}")
    lines.append(f"for f in 1..5: let N[f] = count({XS} = f); let S[f] = any({XS} = f); let M[f] = all({XS} != f)")
    joint = {}
    for h, *xs in product((0, 1), *[FACES] * DRAWS):
        row, weight = Counter(rows[h * (shape == "star")]), Fraction(h + 1, 3)
        for x in xs:
            weight *= Fraction(max(row[x], 0), row.total() or 1)
            row[x] -= shape == "urn"
        joint[h, tuple(xs)] = weight
    return "\n".join(lines), {outcome: weight for outcome, weight in joint.items() if weight}


def test_counts_of_each_value_against_enumeration():
    with (
        patch.object(structure, "FEWEST_ROWS", 0),
        patch.object(convolution, "_links", wraps=convolution._links) as links,
    ):
        for seed in range(60):
            chance = Random(seed)
            (text, joint), (condition, holds) = world(chance), chance.choice(list(CONDITIONS.items()))
            (a_text, a), (b_text, b) = chance.sample(list(NUMBERS.items()), 2)
            kept = {outcome: weight for outcome, weight in joint.items() if holds(outcome[1])}
            if not kept:
                continue
            least, due = b(*chance.choice(list(kept))), Counter()
            for outcome, weight in kept.items():
                due[str(a(*outcome))] += weight * (b(*outcome) >= least)
            answer = Model(f"{text}\nlet A = {a_text}").ask(f"P(A | {b_text} >= {least}, {condition})")
            found = {row.values[0]: row.exact for row in answer.rows if row.exact}
            assert found == {value: weight / due.total() for value, weight in due.items() if weight}, seed
    assert links.call_count > 20


def test_shared_birth_weeks():
    model = Model("B[1..9] ~ uniform(1..52); for w in 1..52: let N[w] = count(B[1..9] = w)")
    assert model.ask("P(max(N[1..52]) >= 2)").exact == 1 - Fraction(math.perm(52, 9), 52**9)


def test_every_coupon_is_collected():
    model = Model("B[1..40] ~ uniform(1..25); for c in 1..25: let Has[c] = any(B[1..40] = c)")
    due = sum((-1) ** k * math.comb(25, k) * Fraction(25 - k, 25) ** 40 for k in range(26))
    assert model.ask("P(all(Has[1..25]))").exact == due


def test_four_of_a_kind_in_a_bridge_hand():
    ranks = dict.fromkeys(range(1, 14), 4)
    model = Model(f"R[1..13] ~ draws {ranks}; for r in 1..13: let N[r] = count(R[1..13] = r)")
    hands = sum((-1) ** (k + 1) * math.comb(13, k) * math.comb(52 - 4 * k, 13 - 4 * k) for k in (1, 2, 3))
    assert model.ask("P(any(N[1..13] = 4))").exact == Fraction(hands, math.comb(52, 13))

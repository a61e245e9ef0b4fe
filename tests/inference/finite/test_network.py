"""Queries by each route against plain enumeration, and the limits on them."""

import itertools
from collections import Counter
from fractions import Fraction
from unittest.mock import patch

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from maths.factors.plain import as_fractions, enumerated, filled, networks
from symprob import budget, limits
from symprob.errors import LimitError
from symprob.inference.finite.frontier import CELLS_IN_A_STATE, SweepPlan, plan_sweep, sweep
from symprob.inference.finite.mechanisms import Dense, Deterministic, Rows, Urn
from symprob.inference.finite.query import NetworkQuery
from symprob.limits import Limits
from symprob.maths import bignum
from symprob.model.circuit import Gate

COIN = [((0,), Fraction(1, 3)), ((1,), Fraction(2, 3))]


class Eliminating(NetworkQuery):
    def _plan(self, maximised):
        return self._elimination(maximised)


class Sweeping(NetworkQuery):
    def _plan(self, maximised):
        return plan_sweep(self.mechanisms, self.targets, self.evidence)


ROUTES = pytest.mark.parametrize("route", [NetworkQuery, Eliminating, Sweeping])


@ROUTES
@given(networks(), st.sampled_from([0, 10**6]))
def test_joint_and_best(route, network, long_bits):
    expected = enumerated(*network)
    with patch.object(bignum, "LONG_BITS", long_bits):
        weights, denominator = route(*network).joint()
        best = sorted(route(*network).best())
    assert as_fractions(weights, denominator) == expected
    assert set(map(type, [denominator, *weights.values()])) == {int}
    assert best == sorted(at for at, chance in expected.items() if chance == max(expected.values()))


@given(networks())
def test_the_sweep_agrees_with_elimination_and_stays_within_its_plan(network):
    _, targets, evidence = network
    chosen = plan_sweep(*network)
    assert as_fractions(*sweep(chosen, targets, evidence)) == as_fractions(*Eliminating(*network).joint())
    live = set()
    for end, step in enumerate(chosen.steps, 1):
        live = live.union(step.mechanism.outputs) - step.dropped
        states, _ = sweep(SweepPlan(chosen.steps[:end], 0, 0), list(live), evidence)
        assert len(states) * CELLS_IN_A_STATE <= chosen.largest


@ROUTES
@pytest.mark.parametrize("size", [2, 25])
@pytest.mark.parametrize("scale", [1, 2**20_000], ids=["short", "long"])
def test_polynomials_pass_through(route, size, scale):
    _, p = sympy.ring("p", sympy.ZZ)
    coin = Rows((), ("x",), (size,), {(): [((0,), p), ((1,), 1 - p)]})
    ones = Dense(filled("xy", (size, size), [scale] * size**2, scale))
    steps = Dense(filled("xyz", (size, size, 2), [cell for x in range(size) for cell in [x, 1] * size]))
    weights, denominator = route([coin, ones, steps], ["z"], {}).joint()
    assert (weights, denominator) == ({(0,): (1 - p) * size * scale, (1,): p**0 * size * scale}, scale)


@ROUTES
@given(st.lists(st.lists(st.integers(0, 2), min_size=3, max_size=3), min_size=2, max_size=2), st.integers(1, 4))
def test_the_urn_chain_against_permutations(route, counts, draws):
    counts = [[first + draws // 2, second + (draws + 1) // 2, third] for first, second, third in counts]
    members = [f"draw {turn}" for turn in range(draws)]
    contents = {(urn,): [((kind,) * draws, n) for kind, n in enumerate(row)] for urn, row in enumerate(counts)}
    drawn = Urn(("urn",), members, (2, *[3] * draws), contents)
    expected = {}
    for ((urn,), chance), row in zip(COIN, counts, strict=True):
        hands = Counter(itertools.permutations([kind for kind, n in enumerate(row) for _ in range(n)], draws))
        expected |= {(urn, *hand): chance * ways / hands.total() for hand, ways in hands.items()}
    query = route([Rows((), ("urn",), (2,), {(): COIN}), drawn], ["urn", *members], {})
    assert as_fractions(*query.joint()) == expected


def coins(count):
    return [Rows((), (key,), (2,), {(): COIN}) for key in range(count)]


def test_a_sum_is_swept_and_a_star_is_eliminated():
    adding, total = coins(1), 0
    for key, coin in enumerate(coins(40)[1:], 1):
        gate = Gate((total, key), lambda a, b: a + b, tuple(range(key + 2)), (range(key + 1), range(2)))
        adding += [coin, Deterministic(total := f"sum {key}", gate)]
    assert isinstance(NetworkQuery(adding, [total], {})._plan(()), SweepPlan)
    middle = [Rows((0,), (key,), (2, 2), {(0,): COIN, (1,): COIN}) for key in range(1, 20)]
    leaves = [Rows((key,), (-key,), (2, 2), {(0,): COIN, (1,): COIN}) for key in range(1, 20)]
    assert not isinstance(NetworkQuery(coins(1) + middle + leaves, [0], {})._plan(()), SweepPlan)


@pytest.mark.parametrize("max_cells", [Limits().max_cells, 10**40])
def test_a_table_too_large_is_refused_before_any_is_built(max_cells):
    mechanisms = coins(70)
    with pytest.raises(LimitError), limits.applied(Limits(max_cells=max_cells)):
        NetworkQuery(mechanisms, range(70), {}).joint()
    assert not any("factor" in vars(mechanism) for mechanism in mechanisms)


@ROUTES
def test_nodes_with_one_value_take_no_axis(route):
    constants = [Rows((), (key,), (1,), {(): [((0,), 1)]}) for key in range(70)]
    coin = Rows(tuple(range(70)), ("x",), (1,) * 70 + (2,), {(0,) * 70: COIN})
    weights, _ = route([*constants, coin], [*range(70), "x"], {}).joint()
    assert weights == {(0,) * 71: 1, (0,) * 70 + (1,): 2}


@pytest.mark.parametrize("work", [lambda f: f * f, lambda f: f.sum_out("a"), lambda f: f.contract(f, "ab")])
def test_long_array_work_looks_at_the_clock_more_than_once(work):
    factor = filled("ab", (1100, 1000), [1] * 1_100_000)
    with patch.object(budget, "check_timeout", side_effect=[None, TimeoutError]), pytest.raises(TimeoutError):
        work(factor)

"""Factors and networks drawn at random, and the same things as plain dictionaries of Fractions."""

import itertools
import math
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st

from symprob.inference.finite.mechanisms import Dense, Deterministic, Rows
from symprob.maths.factors.factor import Factor
from symprob.model.circuit import Gate

SIZES = {"a": 2, "b": 3, "c": 1, "d": 2, ("e", 1): 4, 5: 2}
NUMBERS = st.sampled_from([0, 1, 1, 2, 3, -2, 2**31, 2**63 - 1, 2**63, 10**40])
TIES = st.sampled_from([0, 1, 1, 1, 2, 2])


def filled(variables, shape, numbers, denominator=1):
    cells = np.empty(math.prod(shape), dtype=object)
    cells[:] = list(numbers)
    return Factor(tuple(variables), cells.reshape(shape), denominator)


@st.composite
def factors(draw, numbers=NUMBERS, holding=()):
    others = draw(st.lists(st.sampled_from([key for key in SIZES if key not in holding]), unique=True, max_size=3))
    variables = draw(st.permutations([*holding, *others]))
    shape = [SIZES[key] for key in variables]
    cells = draw(st.lists(numbers, min_size=math.prod(shape), max_size=math.prod(shape)))
    return filled(variables, shape, cells, draw(st.integers(1, 9)))


def assignments(sizes):
    return (dict(zip(sizes, at, strict=True)) for at in itertools.product(*map(range, sizes.values())))


def table(*given):
    """The product, from each assignment as a set of pairs to its value."""
    sizes = {key: size for each in given for key, size in zip(each.variables, each.cells.shape, strict=True)}
    return {
        frozenset(at.items()): math.prod(
            Fraction(int(each.cells[tuple(at[key] for key in each.variables)]), each.denominator) for each in given
        )
        for at in assignments(sizes)
    }


def without(values, variables, combine=sum):
    groups = {}
    for at, value in values.items():
        groups.setdefault(frozenset(pair for pair in at if pair[0] not in variables), []).append(value)
    return {at: combine(group) for at, group in groups.items()}


@st.composite
def networks(draw):
    """Mechanisms of all three kinds, parents first; targets; and evidence."""
    sizes, mechanisms = {}, []
    for node in range(draw(st.integers(1, 5))):
        inputs = tuple(draw(st.lists(st.sampled_from(list(sizes)), unique=True, max_size=3))) if sizes else ()
        make = draw(st.sampled_from([_dense, _rows, _computed]))
        mechanisms.append(made := make(draw, node, inputs, tuple(sizes[key] for key in inputs)))
        sizes.update(zip(made.inputs + made.outputs, made.shape, strict=True))
    keys = st.lists(st.sampled_from(list(sizes)), unique=True, max_size=3)
    evidence = {key: draw(st.lists(st.integers(0, sizes[key] - 1), unique=True, min_size=1)) for key in draw(keys)}
    return mechanisms, draw(keys), evidence


def _dense(draw, node, inputs, shape):
    shape = (*shape, draw(st.integers(1, 3)))
    return Dense(filled((*inputs, node), shape, [draw(TIES) for _ in range(math.prod(shape))], 7))


def _rows(draw, node, inputs, shape):
    outputs, sizes = draw(
        st.sampled_from([((node,), (3,)), ((node, f"{node}'"), (2, 1)), ((node, f"{node}'"), (2, 2))])
    )
    rows = {
        at: [(outcome, Fraction(draw(TIES), 3)) for outcome in np.ndindex(sizes)]
        for at in np.ndindex(shape)
        if draw(st.integers(0, 9)) < 9
    }
    return Rows(inputs, outputs, shape + sizes, rows)


def _computed(draw, node, inputs, shape):
    modulus = draw(st.integers(1, 3))
    gate = Gate(inputs, lambda *values: sum(values) % modulus, tuple(range(modulus)), tuple(map(range, shape)))
    return Deterministic(node, gate)


def enumerated(mechanisms, targets, evidence):
    """The joint of the targets with the evidence, world by world."""
    worlds = [({}, Fraction(1))]
    for each in mechanisms:
        worlds = [
            (world | dict(zip(each.outputs, outcome, strict=True)), chance * Fraction(weight, each.denominator))
            for world, chance in worlds
            for outcome, weight in each.outcomes(tuple(world[key] for key in each.inputs))
        ]
    joint = {}
    for world, chance in worlds:
        if all(world[key] in allowed for key, allowed in evidence.items()):
            at = tuple(world[key] for key in targets)
            joint[at] = joint.get(at, 0) + chance
    return joint


def as_fractions(weights, denominator):
    return {at: Fraction(weight, denominator) for at, weight in weights.items()}

"""A parameter in a root's table, carried through the elimination of a network."""

import random
from fractions import Fraction
from itertools import product

import pytest

from symprob import Model

PARENTS = {
    "Leak": [],
    "Surge": [],
    "Pressure": ["Leak"],
    "Pump": ["Leak", "Surge"],
    "Flow": ["Pressure", "Pump"],
    "Heat": ["Pump"],
    "Valve": ["Surge", "Flow"],
    "Gauge": ["Pressure", "Valve"],
    "Steam": ["Heat", "Flow"],
    "Siren": ["Gauge", "Steam"],
    "Lamp": ["Heat"],
    "Call": ["Siren", "Lamp"],
}


def plant(prior):
    chance, lines = random.Random(1), [f"Leak ~ bernoulli({prior})"]
    for name, parents in list(PARENTS.items())[1:]:
        for row in product(*((parent, f"not {parent}") for parent in parents)):
            lines.append(f"{name}{' | ' * bool(row)}{', '.join(row)} ~ bernoulli({chance.randint(1, 99)}%)")
    return Model("\n".join(lines))


@pytest.mark.parametrize("question", ["P(Leak | Call, not Lamp)", "P(Valve | Siren, Heat, not Pressure)"])
def test_a_posterior_is_a_formula_that_gives_the_number_back(question):
    formula = plant("p").ask(question).exact
    assert {symbol.name for symbol in formula.free_symbols} == {"p"}
    for prior in (Fraction(0), Fraction(1, 20), Fraction(5, 7), Fraction(1)):
        assert formula.subs("p", prior) == plant(prior).ask(question).exact

"""The short ways through the resolver read a statement just as the long ways do, and refuse it in the same words."""

import re
from contextlib import ExitStack
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from casebook import results_of
from symprob.resolve import cues

# Names, labels and numbers that are spelt alike, and like constants, truth values and functions.
MODELS = """
W ~ {sun: 1/2, rain: 1/4, w: 1/4} # W ~ {Sun: 1/2, sun: 1/2} # var W in {true, false, e} # var W # event W
X ~ uniform(1..3) # X ~ {sun: 1/3, X: 1/3, x: 1/3} # X ~ {0: 1/2, 0.5: 1/2} # X ~ geometric(1/2) # let X = W = sun
Sun ~ bernoulli(1/3) # e ~ {f: 1/2, p: 1/2} # param p # n = 1 # X_1, X_2 ~ {x_n: 1/2, x1: 1/2} # P(A) = 1/4
(R1, S1) ~ deck # "f" ~ {"sin x": 1/2, "a_i..b": 1/2}
"""
VARIABLES = ["W", "X", "w", "Sun", "e", "X_1", "X1", "X_n", "A", "R1", "S1", "f", "sun", "New"]
VALUES = [*VARIABLES, "rain", "true", "False", "x", "p", "1", "0.5", "x_n", "x1", "King", "hearts", "sin x", "a_i..b"]
FORMS = """
P({0}) # P({0} | {1}) # P({0} ∩ {1}) = 1/8 # P({0} or not {1}) # E[count({0}, {1})] # P({0}) + x # P({0}, {2})
let L = {0} # N | {0} ~ bernoulli(1/2) # check P({0}) = P({1}) # sum_x P({0}) # P({0}) <= p? # disjoint {0}, {2}
"""
LONG_WAYS = {
    "symprob.resolve.expression.observation": lambda *_: None,
    "symprob.resolve.roles._is_settled": lambda *_: False,
    "symprob.resolve.cues.A_SHORTHAND": re.compile(""),
    "symprob.model.distributions._narrowed": lambda _, domains, __: domains,
}


def listed(text):
    return [each for line in text.strip().splitlines() for each in line.split(" # ")]


def program(random):
    def name(names):
        return random.choice(["{}", '"{}"']).format(random.choice(names[: random.choice([2, None])]))

    def event():
        return f"{name(VARIABLES)} = {name(random.choice([VALUES, ['sun', 'rain', 'x', '1']]))}"

    lines = listed(MODELS)
    facts = [random.choice(lines[:5]), random.choice(lines[5:10]), *random.sample(lines[10:], random.randrange(3))]
    facts = [fact for fact in facts if "geometric" not in fact or random.random() < 0.2]
    return "\n".join([*facts, *(random.choice(listed(FORMS)).format(event(), event(), name(VALUES)) for _ in range(4))])


@given(st.randoms(use_true_random=True))
def test_the_long_ways_agree(random):
    text = program(random)
    found = results_of(text)
    with ExitStack() as stack:
        for place, instead in LONG_WAYS.items():
            stack.enter_context(patch(place, instead))
        assert results_of(text) == found, text


@given(st.one_of([st.from_regex(each.pattern, fullmatch=True) for each in cues.SHORTHANDS]))
def test_the_quick_search_finds_every_shorthand(text):
    assert cues.A_SHORTHAND.search(text)

"""An index that lists all of a variable's values means what the index without a list does."""

from hypothesis import given
from hypothesis import strategies as st

from symprob import Model

FACTS = """
C ~ bernoulli(1/3); A ~ bernoulli(1/5)
{0} | C ~ {1}; {0} | not C ~ {2}
Y ~ uniform(1..2)
"""
# The values as a list, two rows, and a value to compare with. The label A is also the name of an event.
KINDS = [
    ("{true, false}", "bernoulli(1/4)", "bernoulli(5/7)", "true"),
    ("{sun, rain}", "{sun: 1/4, rain: 3/4}", "{sun: 5/7, rain: 2/7}", "rain"),
    ('{"A", "B"}', '{"A": 1/4, "B": 3/4}', '{"A": 5/7, "B": 2/7}', '"A"'),
    ("1..3", "{1: 1/4, 2: 1/4, 3: 1/2}", "{1: 4/7, 2: 2/7, 3: 1/7}", "2"),
]
# A variable, and the spellings of an index that is named after it.
NAMES = [("V", ["v"]), ("V1", ["v1", "v_1", "v_{1}"]), ("Vis", ["vis"])]
WITH_THE_INDEX = [
    "P({i})",
    "P({V} = {i})",
    "P({i} = {V}, C)",
    "P(C | {i})",
    "P({V} != {i} | C)",
    "P({i}, Y = 1)",
    "E[Y + C | {i}]",
    "(if {i} = {value} then 2 else 3)",
    "(if {value} = {i} then 5 else 7)",
]
WITH_THE_VARIABLE = ["P({V})", "P(C | {V})", "P({V}, C)", "E[Y + C | {V}]", "P({V} = {value})"]


@st.composite
def programs(draw):
    """The facts, the variable, the index, the list of all its values, and a body."""
    listed, *rows, value = draw(st.sampled_from(KINDS))
    variable, spellings = draw(st.sampled_from(NAMES))
    primes = draw(st.sampled_from(["", "", "'"]))
    is_an_event = value == "true"
    if primes:
        factors = WITH_THE_INDEX
    elif is_an_event:  # a bare event beside its index has two readings
        factors = draw(st.sampled_from([WITH_THE_INDEX, WITH_THE_VARIABLE]))
    else:
        factors = WITH_THE_INDEX + WITH_THE_VARIABLE
    indices = st.sampled_from(spellings).map(lambda name: name + primes)
    chosen = draw(st.lists(st.sampled_from(factors), min_size=1, max_size=3))
    body = " * ".join(each.format(i=draw(indices), V=variable, value=value) for each in chosen)
    return FACTS.format(variable, *rows), variable, draw(indices), listed, body


@given(programs())
def test_a_listed_index_means_what_an_unlisted_one_does(program):
    facts, variable, index, listed, body = program
    model = Model()
    model.run(facts)

    def answers(text):
        return model.run(text)

    # An `argmax` whose index no factor uses is refused.
    is_unused = all(factor.startswith(f"P({variable} = ") for factor in body.split(" * "))
    score = f"P({variable} = {index})" if is_unused else body
    (total,), (best,) = answers(f"sum_{{{index}}} {body}"), answers(f"argmax_{{{index}}} {score}")
    for values in (listed, variable):
        assert answers(f"sum_{{{index} in {values}}} {body}")[0].exact == total.exact
        assert set(answers(f"argmax_{{{index} in {values}}} {score}")[0].best) == set(best.best)
        if "'" not in index and "{" not in index:
            assert sum(each.exact for each in answers(f"for {index} in {values}: {body}")) == total.exact

"""Draw a distribution, state some facts that are true of it, and see what the solver makes of them."""

from fractions import Fraction
from functools import cache
from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from symprob import Limits, Model, limits
from symprob.maths.numbers import order
from symprob.resolve import statements
from symprob.source import Source
from symprob.syntax.parser import parse
from worlds import World, distributions, events, networks

# Each example runs the solver several times.
FEWER = settings(max_examples=settings().max_examples // 3)


@st.composite
def joints(draw):
    """V0 and V1 are independent in half of these."""
    sizes = {"V0": 2, "V1": 2, "V2": draw(st.integers(2, 3))}
    cells = list(product(*map(range, sizes.values())))
    chances = draw(distributions(len(cells)))
    text = "\n".join(f"var {name} in 0..{size - 1}" for name, size in sizes.items())
    if draw(st.booleans()):
        a, b = draw(distributions(2)), draw(distributions(2))
        rows = {key: draw(distributions(sizes["V2"])) for key in product(range(2), repeat=2)}
        chances = [a[x] * b[y] * rows[x, y][z] for x, y, z in cells]
        text += f"\nV0 ⊥ V1\nP(V0 = 0) = {a[0]}"
    return World(text, sizes, {}, dict(zip(cells, chances, strict=True)))


@cache
def events_over(names):
    """Hypothesis takes longer to build a recursive strategy than the solver takes to answer."""
    return events(World("", dict.fromkeys(names), {}, {}))


@st.composite
def chances(draw, world):
    """A probability as text, with the events in it."""
    event, condition = (draw(events_over(tuple(world.sizes))) for _ in range(2))
    condition = condition if draw(st.booleans()) and world.chance(condition) else None
    return f"P({event.text} | {condition.text})" if condition else f"P({event.text})", event, condition


def value_in(world, event, condition):
    return world.chance(event, condition) / world.chance(condition) if condition else world.chance(event)


@st.composite
def problems(draw):
    world, facts = draw(joints()), []
    for _ in range(draw(st.integers(1, 4))):
        text, event, condition = draw(chances(world))
        link, slack = draw(st.sampled_from([("=", 0), ("=", 0), ("<=", 0), (">", -1), ("<", 1)]))
        facts.append((text, event, condition, link, value_in(world, event, condition) + Fraction(slack, 5)))
    program = "\n".join([world.text, *(f"{text} {link} {number}" for text, _, _, link, number in facts)])
    return world, program, facts, draw(chances(world))


def holds_number(part, number):
    above = part.low is None or order(number, part.low) >= 1 - part.low_included
    return above and (part.high is None or order(part.high, number) >= 1 - part.high_included)


def solver_for(program, question):
    workspace = Model(program).workspace
    term = statements.query(workspace.scope({}, may_create=False), next(parse(Source(question))).claim)
    return workspace.about(term).solver(term), term


@FEWER
@given(problems())
def test_true_facts_are_consistent_and_the_true_value_is_in_the_answer(drawn):
    world, program, _, (question, event, condition) = drawn
    answer, truth = Model(program).ask(question), value_in(world, event, condition)
    assert answer.exact == truth if answer.kind == "value" else any(holds_number(part, truth) for part in answer.parts)


@FEWER
@given(problems())
def test_each_closed_end_is_attained(drawn):
    world, program, facts, (question, event, condition) = drawn
    with limits.applied(Limits()):
        solver, term = solver_for(program, question)
        ends = {value: witness.joint(list(world.sizes)) for value, witness in solver.ends_of(term).items() if witness}
    for value, joint in ends.items():
        found = World("", world.sizes, {}, joint)
        assert min(joint.values()) >= 0 and order(found.chance(), 1) == 0
        assert order(value_in(found, event, condition), value) == 0
        for _, its_event, its_condition, link, number in facts:
            side = order(value_in(found, its_event, its_condition), number)
            assert side in {"=": [0], "<=": [-1, 0], ">": [1], "<": [-1]}[link]


@FEWER
@given(networks(most_nodes=3), st.data())
def test_the_solver_agrees_with_the_tables(world, data):
    question, event, condition = data.draw(chances(world))
    declared = [f"var {name} in 0..{size - 1}" for name, size in world.sizes.items()]
    cells = [", ".join(f"{name} = {value}" for name, value in outcome.items()) for outcome, _ in world.outcomes()]
    as_facts = "\n".join(declared + [f"P({cell}) = {p}" for cell, p in zip(cells, world.joint.values(), strict=True)])
    expected = Model(world.text).ask(question).exact
    assert expected == value_in(world, event, condition) == Model(as_facts).ask(question).exact
    with limits.applied(Limits()):
        solver, term = solver_for(world.text, question)
        assert solver.values_of(term) == expected


@FEWER
@given(networks(most_nodes=4, least=1), st.data())
def test_a_formula_gives_the_number_when_its_parameter_is_put_back(world, data):
    question, event, condition = data.draw(chances(world))
    prior = [world.chance(lambda outcome, at=at: outcome["V0"] == at) for at in range(world.sizes["V0"])]
    rest = ", ".join(f"{at}: (1 - p) * ({share / (1 - prior[0])})" for at, share in enumerate(prior) if at)
    lines = [line for line in world.text.splitlines() if not line.startswith(("V0 ~", "P(V0 ="))]
    at = len(world.sizes)
    formula = Model("\n".join([*lines[:at], f"V0 ~ {{0: p, {rest}}}", *lines[at:]])).ask(question).exact
    number = formula if isinstance(formula, Fraction) else formula.subs("p", prior[0])
    assert number == value_in(world, event, condition)


def test_depends_shows_a_distribution_of_each_kind():
    holds, fails = Model("P(A) = 1/2; P(B) = 1/3").ask("A ⊥ B?").examples
    for example, is_independent in [(holds, True), (fails, False)]:
        cells = {row.values: row.exact for row in example.rows}
        assert cells["true", "true"] + cells["true", "false"] == Fraction(1, 2)
        assert cells["true", "true"] + cells["false", "true"] == Fraction(1, 3)
        assert (cells["true", "true"] == Fraction(1, 6)) == is_independent

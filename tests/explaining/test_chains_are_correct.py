"""Our own checker accepts the work, for random models and for the questions in the case files."""

import os
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import worlds
from casebook import MARK, read_cases
from explaining.worked import assert_holds_up, patient_model
from symprob.source import Source

IS_QUICK = os.environ.get("HYPOTHESIS_PROFILE", "quick") == "quick"
FEWER = settings(max_examples=settings().max_examples // 3)
CASES = [case for case in read_cases() if case[0].split("/")[0] in ("models", "facts", "data", "explain")]
# The checker leaves steps undecided here: logs and powers of unknowns, and any number of values.
PAST_THE_CHECKER = ("facts/logs/", "facts/any_size/", "facts/more/functions-of-open")
CASES = [case for case in CASES if not case[0].startswith(PAST_THE_CHECKER)]
FACTS = ["A", "B", "A and B", "A or B", "A and not B", "not A and not B", "A | B", "B | A", "B | not A", "A or not B"]


def explained(text, question):
    model = patient_model(text)
    answer = model.ask(f"explain {question}")
    if answer.kind == "value":
        assert_holds_up(model, answer, question)
    return answer


@FEWER
@given(st.data())
def test_a_question_about_a_network(data):
    world = data.draw(worlds.networks(most_nodes=4))
    names = data.draw(st.permutations(list(world.sizes)))[: data.draw(st.integers(1, 3))]
    parts = [f"{name} = {data.draw(st.integers(0, world.sizes[name] - 1))}" for name in names]
    cut = data.draw(st.integers(1, len(parts)))
    explained(world.text, f"P({' | '.join(filter(None, [', '.join(parts[:cut]), ', '.join(parts[cut:])]))})")


@FEWER
@given(st.data())
def test_any_event_or_moment(data):
    world = data.draw(worlds.networks(most_nodes=3))
    events, numbers = worlds.events(world), worlds.numbers(world)
    forms = [("P({})", [events]), ("P({} | {})", [events, events]), ("E[{}]", [numbers]), ("Var({})", [numbers])]
    form, holes = data.draw(st.sampled_from(forms))
    explained(world.text, form.format(*(data.draw(hole).text for hole in holes)))


@FEWER
@given(worlds.distributions(4, least=1), st.permutations(FACTS))
def test_any_three_facts_about_two_events(cells, order):
    joint = dict(zip(product((True, False), repeat=2), cells, strict=True))

    def chance(text):
        return sum((p for (a, b), p in joint.items() if eval(text, {"A": a, "B": b})), Fraction(0))

    def value(text):
        event, _, condition = text.partition(" | ")
        return chance(f"({event}) and ({condition or True})") / chance(condition or "True")

    facts = "".join(f"P({each}) = {value(each)}\n" for each in order[:3])
    answer = explained(f"event A, B\n{facts}", f"P({order[3]})")
    assert answer.kind == "range" or answer.exact == value(order[3])


def value_questions(text, folder):
    """Each with the model as it stands at its line."""
    model, pending = patient_model(), []
    for line in text.splitlines():
        question, _, expected = line.partition(MARK)
        if expected.strip().startswith("error"):
            return
        if not expected or question.startswith((" ", "check", "for")) or ";" in question or " where " in question:
            pending.append(line)
            continue
        asked = "explain " + question.removeprefix("explain ")
        *_, answer = model.stream(Source("\n".join([*pending, asked]), "case.prob", folder))
        pending = []
        assert answer.kind != "error", answer
        if answer.kind == "value":
            yield model, answer


@pytest.mark.parametrize(
    ("text", "folder"), [pytest.param(*rest, id=name) for name, *rest in (CASES[::20] if IS_QUICK else CASES)]
)
def test_the_questions_of_a_case(text, folder):
    for model, answer in value_questions(text, folder):
        assert_holds_up(model, answer, answer.query)

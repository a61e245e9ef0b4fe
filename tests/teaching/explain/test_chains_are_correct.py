"""Our own checker accepts the work, for random models and for the questions in the case files."""

import os
from fractions import Fraction
from itertools import product
from zlib import crc32

from hypothesis import given, settings
from hypothesis import strategies as st

import worlds
from casebook import read_cases
from teaching.explain.survey import explained_questions, fault_in
from teaching.explain.worked import assert_holds_up, patient_model

IS_QUICK = os.environ.get("HYPOTHESIS_PROFILE", "quick") == "quick"
FEWER = settings(max_examples=settings().max_examples // 3)
# The checker leaves a step of these undecided, since it holds a log or a power of an unknown.
UNDECIDED = {
    ("facts/logs/logs-of-open-quantities", "-P(A) * log(P(A))"),
    ("facts/logs/logs-of-fixed-quantities", "-P(A) * log(P(A)) - P(not A) * log(P(not A))"),
    ("facts/logs/logs-of-fixed-quantities", "2^(P(A))"),
    ("facts/logs/an-exponent-that-is-fixed-only-in-the-question", "P(A)^n"),
    ("facts/logs/an-irrational-exponent", "P(B)"),
    ("facts/more/functions-of-open-quantities", "1 - P(A)^n"),
}
FACTS = ["A", "B", "A and B", "A or B", "A and not B", "not A and not B", "A | B", "B | A", "B | not A", "A or not B"]


def explained(text, question, otherwise):
    """The answer, which is that of the plain question: a value whose work holds up, or of the kind `otherwise`."""
    model = patient_model(text)
    answer, plain = model.ask(f"explain {question}"), model.ask(question)
    assert answer.kind == plain.kind and answer.kind in ("value", otherwise)
    if answer.kind == "value":
        assert answer.exact == plain.exact
        assert_holds_up(model, answer, question)
    return answer


@FEWER
@given(st.data())
def test_a_question_about_a_network(data):
    world = data.draw(worlds.networks(most_nodes=4))
    names = data.draw(st.permutations(list(world.sizes)))[: data.draw(st.integers(1, 3))]
    parts = [f"{name} = {data.draw(st.integers(0, world.sizes[name] - 1))}" for name in names]
    cut = data.draw(st.integers(1, len(parts)))
    sides = filter(None, [", ".join(parts[:cut]), ", ".join(parts[cut:])])
    explained(world.text, f"P({' | '.join(sides)})", "undefined" if parts[cut:] else "value")


@FEWER
@given(st.data())
def test_any_event_or_moment(data):
    world = data.draw(worlds.networks(most_nodes=3))
    events, numbers = worlds.events(world), worlds.numbers(world)
    forms = [("P({})", [events]), ("P({} | {})", [events, events]), ("E[{}]", [numbers]), ("Var({})", [numbers])]
    form, holes = data.draw(st.sampled_from(forms))
    explained(
        world.text, form.format(*(data.draw(hole).text for hole in holes)), "undefined" if "|" in form else "value"
    )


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
    answer = explained(f"event A, B\n{facts}", f"P({order[3]})", "range")
    bounds = [(part.low, part.high) for part in answer.parts] if answer.kind == "range" else [(answer.exact,) * 2]
    assert any(low <= value(order[3]) <= high for low, high in bounds)


def is_sampled(name):
    """By name, so that a new case does not change which others are taken. The large problems are too slow."""
    return crc32(name.encode()) % 25 == 0 and name.split("/")[0] not in ("heavy", "scale")


def cases():
    found = [case for case in read_cases() if case[0].split("/")[0] not in ("faults", "check")]
    return [case for case in found if not IS_QUICK or is_sampled(case[0]) or case[0] in dict(UNDECIDED)]


def test_most_questions_of_the_cases_get_a_derivation_and_check_accepts_every_one():
    faults = {
        (name, each.answer.to_dict().get("query")): fault_in(each)
        for name, text, folder in cases()
        for each in explained_questions(text, folder)
        if each.is_counted
    }
    refused = {key: fault for key, fault in faults.items() if fault and fault.startswith("check")}
    assert all(key in UNDECIDED and "`undecided`" in fault for key, fault in refused.items()), refused
    assert len(faults) > 50 and list(faults.values()).count(None) >= 0.8 * len(faults), faults

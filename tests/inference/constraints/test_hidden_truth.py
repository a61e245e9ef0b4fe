"""Every answer must admit the distribution that the facts were read from, and admit nothing that breaks a fact."""

import os
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from random import Random

import pytest

from inference.constraints.truths import SURE, Expression, Impossible, Story, Truth, Undefined, chance
from symprob import Limits, Model, budget, limits
from symprob.budget import Undecided
from symprob.errors import LimitError
from symprob.inference.constraints.problem import Problem
from symprob.inference.constraints.witness import NetworkWitness
from symprob.inference.finite.compiled import CompiledModel
from symprob.maths.conditions import every, has_sign, negated_condition
from symprob.maths.numbers import order
from symprob.model.terms import TRUE, Const, Op, Param, Prob, RandomVar, op
from symprob.resolve import statements
from symprob.source import Source
from symprob.syntax.parser import parse

SEEDS = range(1000 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 24)
LIMITS = Limits(solver_time=1, timeout=120)
BUDGETS_FOR_A_PROBLEM = 5  # a value has none of its own, and only the clock would end a hard one


def value_in(truth, phrase):
    with suppress(Undefined):
        return phrase(truth)
    return None


def is_inside(number, part):
    above = part.low is None or order(number, part.low) >= 1 - part.low_included
    return above and (part.high is None or order(part.high, number) >= 1 - part.high_included)


def admits(exact, parts, number, truth):
    if exact is None:
        return any(is_inside(number, part) for part in parts)
    if isinstance(exact, Fraction):
        return exact == number
    exact = exact.subs({symbol: truth.parameters[symbol.name] for symbol in exact.free_symbols})
    return exact.is_finite and order(exact, number) == 0


def asked(story, question):
    """Now and then the last fact is only supposed."""
    text = story.text
    if story.facts and story.random.random() < 0.2:
        text, _, last = text.rpartition("\n")
        question = f"{question} where {last}"
    answer = Model(text).ask(question)
    if getattr(answer, "verdict", "") == "undecided":
        raise Undecided(answer.reason)
    return answer


def whole_problem(story, question):
    """With all the variables and parameters in one problem, a point of it is a whole distribution."""
    workspace = Model(story.text).workspace
    goal = statements.query(workspace.scope({}, may_create=False), next(parse(Source(question))).claim)
    everything = Prob(op(">", Op("+", tuple(map(RandomVar, story.names))), Const(0)), TRUE)
    goals = [goal, everything, *map(Param, story.truth.parameters)]
    engine = workspace.about(*goals)
    return Problem(CompiledModel(engine.instance, engine.facts), goals), goal


def allowed_truth(story, problem, point):
    """The distribution at a rational point, which must satisfy each fact."""
    if not all(isinstance(value, Fraction) for value in point.values()):
        return None
    found = NetworkWitness(problem.compiled, [(problem, point)])
    outcomes = [(dict(zip(story.names, key, strict=True)), p) for key, p in found.joint(story.names).items() if p]
    truth = Truth(outcomes, dict.fromkeys(story.truth.parameters, 0) | found.known)
    assert all(p > 0 for _, p in outcomes) and sum(p for _, p in outcomes) == 1
    for fact in story.facts:
        holds = value_in(truth, fact)
        assert holds or (holds is None and ("⊥" in fact.text or "given" in fact.text or story.nodes)), fact.text
    return truth


def check_a_quantity(story):
    quantity = story.quantity()
    if story.truth.parameters and story.random.random() < 0.2:
        name = story.random.choice(list(story.truth.parameters))
        quantity = Expression(name, lambda truth: truth.parameters[name])
    print(story.text, quantity.text, sep="\n")
    answer, number = asked(story, quantity.text), value_in(story.truth, quantity)
    exact, parts = getattr(answer, "exact", None), getattr(answer, "parts", ())
    assert number is None or admits(exact, parts, number, story.truth), (number, answer)
    if "H" not in story.values:  # no one problem covers every number of values
        problem, term = whole_problem(story, quantity.text)
        intervals = problem.range_of(term)
        assert bool(intervals) == (answer.kind != "undefined"), answer
        ends = [end for each in intervals for end in (each.low, each.high)]
        closed = [is_closed for part in parts for is_closed in (part.low_included, part.high_included)]
        assert not parts or closed == [end.point is not None for end in ends], answer
        for end in (each for each in ends if each.point is not None):
            if truth := allowed_truth(story, problem, end.point):
                assert value_in(truth, quantity) == end.value and admits(exact, parts, end.value, truth), answer
        encoded = problem.terms.quantity(term)
        top, bottom = encoded.value.numerator, encoded.value.denominator
        if any(end.value is None for end in ends):
            far_out = every([encoded.defined, has_sign(top * top - bottom * bottom * 100, ">")])
            allowed_truth(story, problem, problem.example(far_out))
    return number is not None


def check_a_claim(story):
    claim = story.claim()
    print(story.text, claim.text + "?", sep="\n")
    answer, holds = asked(story, claim.text + "?"), value_in(story.truth, claim)
    verdict = getattr(answer, "verdict", "undefined")
    assert holds is None or verdict in ("depends", "yes" if holds else "no"), answer
    if "H" not in story.values:
        problem, goal = whole_problem(story, claim.text + "?")
        defined, true = problem.terms.claim(goal)
        for kind, condition in [(True, true), (False, negated_condition(true))]:
            point = problem.example(every([defined, condition]))
            assert (point is not None) == (verdict in ("depends", "yes" if kind else "no")), answer
            if point is not None and (truth := allowed_truth(story, problem, point)):
                assert value_in(truth, claim) == kind
    return holds is not None


def check_a_choice(story):
    name, evidence = story.random.choice(story.names), story.event(1)
    each = f"{name} = v"  # an index named after it would bind its bare name in the evidence
    in_logs = f"argmax_v log(P({each})) + log(P({evidence.text} | {each}))"
    question = story.random.choice([f"map({name} | {evidence.text})", f"mle({name} | {evidence.text})", in_logs])
    print(story.text, question, sep="\n")
    answer, takings = asked(story, question), {str(v).lower(): story.taking(name, v) for v in story.values[name]}
    pairs = {label: (evidence, it) if "mle" in question else (it, evidence) for label, it in takings.items()}
    try:
        story.truth.mean(SURE, evidence)
        scores = {label: chance(*pair)(story.truth) for label, pair in pairs.items()}
    except Impossible:
        return False
    if answer.kind == "verdict":
        assert answer.verdict == "depends" and len({each.title for each in answer.examples}) == 2, answer
    else:
        assert set(answer.best) == {(label,) for label, score in scores.items() if score == max(scores.values())}
    return True


def check_a_table(story):
    name, given = story.random.choice(story.names), story.condition()
    if name not in "XY":
        return check_a_quantity(story)
    print(story.text, question := chance(story.variable(name), given).text, sep="\n")
    answer = asked(story, question)
    numbers = {value: value_in(story.truth, chance(story.taking(name, value), given)) for value in story.values[name]}
    for value in (each for each in numbers if numbers[each] is not None):
        (row,) = (each for each in answer.rows if each.values == (str(value),))
        assert admits(row.exact, row.parts, numbers[value], story.truth), answer
    return None not in numbers.values()


def outcome(check, seed):
    """A check returns whether the question has a value in the hidden distribution, to hold the answer to."""
    story = Story(Random(f"{check.__name__} {seed}"), hidden=seed % 8 == 7)
    try:
        with limits.applied(LIMITS), budget.allow(BUDGETS_FOR_A_PROBLEM):
            return "compared" if check(story) else "undefined there"
    except Undecided as why:  # which a limit error becomes, inside a budget
        assert "failed its check" not in str(why)
        return "gave up"
    except LimitError:  # the timeout: about one problem in 2,000 has steps of Z3 that take minutes
        return "gave up"


@pytest.mark.parametrize("check", [check_a_quantity, check_a_claim, check_a_choice, check_a_table])
def test_an_answer_admits_the_truth(check):
    outcomes = Counter(outcome(check, seed) for seed in SEEDS)
    assert outcomes["gave up"] <= len(SEEDS) // 8, outcomes  # most of all where a variable has unlisted values
    assert outcomes["compared"] >= len(SEEDS) * 2 // 3, outcomes

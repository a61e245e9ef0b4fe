"""The rules that a true step about moments used, where there is no distribution to sum or integrate over."""

from collections.abc import Callable, Iterator

from symprob.errors import ModelError
from symprob.inference.engine import Engine
from symprob.inference.propositions import Step
from symprob.model.claims import Independence, Relation
from symprob.model.distributions import Draw
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    ONE,
    TRUE,
    ConditionalMoment,
    Const,
    Indexed,
    Moment,
    Op,
    Prob,
    Term,
    is_op,
    is_random,
    measures_in,
    minus,
    op,
    walk,
)
from symprob.teaching.check.rules import agree_by_algebra
from symprob.teaching.laws import probabilities_in

_IsTrue = Callable[[Step], bool]


def rules_of_moments(engine: Engine, step: Step, rests_on: str, is_true: _IsTrue) -> list[str]:
    """Keys of `laws.NAMES`. `rests_on` is that of its `Proof`, and `is_true` says whether the facts entail a step."""
    if agree_by_algebra(engine, *step.sides):
        return ["algebra"]
    before, after = (set(measures_in(side)) for side in step.sides)
    changed = [without_lets(engine.model, each) for each in (before ^ after) - _stated(engine)]
    if step.link in ("<", "<=", ">", ">=") and changed:
        small, large = step.sides if step.link[0] == "<" else step.sides[::-1]
        if isinstance(small, Prob) and isinstance(large, Prob):
            return ["monotone" if rests_on == "nothing" else "given"]
        if found := _of_a_tail(engine, small, large, is_true) or _of_an_inequality(changed, rests_on):
            return [found]
    found_rules = list(dict.fromkeys(_of_an_equation(changed))) if step.link == "=" else []
    has_independence = any(isinstance(fact.content, Independence) for fact in engine.facts)
    needs_independence = rests_on == "independence" or (
        has_independence and "variance" in found_rules and rests_on != "nothing" and _needs_independence(engine, step)
    )
    found_rules += ["independence"] * needs_independence + ["given"] * (rests_on == "numbers")
    return found_rules or ["expectation" if before | after else "algebra"]


def _stated(engine: Engine) -> set[Prob | Moment]:
    claims = (fact.content.formula for fact in engine.facts if isinstance(fact.content, Relation))
    return set(measures_in(*claims))


def _needs_independence(engine: Engine, step: Step) -> bool:
    others = engine.under([fact for fact in engine.facts if not isinstance(fact.content, Independence)])
    try:
        return others.solver(*step.goals).can_fail(step)
    except ModelError:  # without it, an approximation has no variance
        return True


def _of_an_equation(changed: list[Term]) -> Iterator[str]:
    parts = list(walk(*changed))
    conditional = [each.measure for each in parts if isinstance(each, ConditionalMoment)]
    kinds = {each.kind for each in (*parts, *conditional) if isinstance(each, Moment)}
    is_by_cases = {each.given == TRUE for each in changed if isinstance(each, Moment)} == {True, False}
    if conditional or is_by_cases:
        yield "tower-rule" if kinds <= {"E"} else "total-variance"
    elif any(isinstance(each, Moment) and isinstance(each.operands[0], Op | Indexed) for each in changed):
        yield "linearity" if kinds == {"E"} else "variance"
    elif kinds - {"E"} and len(changed) > 1:
        yield "variance"


def _of_an_inequality(changed: list[Term], rests_on: str) -> str | None:
    moments = [each for each in changed if isinstance(each, Moment)]
    if any(isinstance(each, ConditionalMoment) for each in walk(*changed)):
        return "total-variance" if any(each.kind != "E" for each in moments) else "jensen"
    if any(each.kind == "Cov" or _joins_variables(each.operands[0]) for each in moments):
        return "cauchy-schwarz"
    if any(each.kind == "E" and isinstance(each.operands[0], Op) for each in moments):
        return "jensen"
    return "variance" if moments and rests_on == "nothing" else None


def _joins_variables(term: Term) -> bool:
    return is_op(term, "*", "+") and sum(map(is_random, term.operands)) > 1


def _of_a_tail(engine: Engine, small: Term, large: Term, is_true: _IsTrue) -> str | None:
    """The first of the classical bounds that is enough for the step."""
    is_above = bool(probabilities_in(small))
    chances = probabilities_in(small if is_above else large)
    if len(chances) != 1 or not (
        tests := [each for each in walk(chances[0].event) if is_op(each, "<", "<=", ">", ">=")]
    ):
        return None
    subject, bound = sorted(tests[0].operands, key=lambda each: not is_random(each))
    if chances[0] not in (small, large) or is_random(bound):
        return "markov" if len(tests) == 1 and not _has_a_spread(engine, small, large) else "chebyshev"
    allowed = large if is_above else minus(ONE, small)
    mean, variance = (Moment(kind, (subject,), TRUE) for kind in ("E", "Var"))
    is_two_sided = len(tests) > 1 or is_op(subject, "abs")
    if not _has_a_spread(engine, small, large):
        return "markov"
    if is_two_sided:
        return "chebyshev"
    if is_true(Step(Prob(op(">=", subject, Const(0)), TRUE), "=", ONE)) and is_true(
        Step(op("/", mean, bound), "<=", allowed)
    ):
        return "markov"
    return (
        "chebyshev"
        if is_true(Step(op("/", variance, op("^", minus(bound, mean), Const(2))), "<=", allowed))
        else "cantelli"
    )


def _has_a_spread(engine: Engine, *sides: Term) -> bool:
    """Whether the step or a fact speaks of a variance, or a draw gives one."""
    if any(isinstance(fact.content, Draw) for fact in engine.facts):
        return True
    moments = (each for each in (*_stated(engine), *measures_in(*sides)) if isinstance(each, Moment))
    return any(each.kind != "E" or (each in _stated(engine) and is_op(each.operands[0], "^")) for each in moments)

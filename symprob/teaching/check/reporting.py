"""Judged steps as results, each with its rules or its mistakes and counterexample."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from symprob import budget, results
from symprob.budget import Share, Undecided
from symprob.inference.decide import decide
from symprob.inference.engine import Engine
from symprob.inference.propositions import Step
from symprob.model.terms import TRUE, Term, has_entropy, has_probability, is_op, walk
from symprob.model.unparse import Unparsed
from symprob.source import Span
from symprob.teaching.check.chain import Judged, judge_chain
from symprob.teaching.check.counterexamples import counterexample, shrink
from symprob.teaching.check.feedback import advice, are_fixed, drift_notes, why_false, why_true
from symprob.teaching.check.known_values import Numbers
from symprob.teaching.check.mistakes import diagnose
from symprob.teaching.check.rules import rules_of

_WHERE_NO_LAW_FITS = (["given"], ["axioms"])


def check(
    engine: Engine,
    lines: Sequence[Term],
    links: Sequence[str],
    spans: Sequence[Span],
    hints: bool = False,
    within: Term = TRUE,
) -> list[results.CheckedStep]:
    """Judges a chain, and reports on each step. `spans` has the place of each line in the source.

    With `hints` the verdicts, rules and mistakes are the same, but no step has a value or a counterexample. `within` is
    the range that the chain is claimed for.
    """
    numbers = Numbers(engine)
    judged = judge_chain(numbers, lines, links, within)
    flags = drift_notes(numbers, lines, judged, hints)
    return [
        checked_step(numbers, each, link, span, flags if each is judged[-1] else [], hints)
        for each, link, span in zip(judged, links, spans[1:], strict=True)
    ]


def checked_step(
    numbers: Numbers, judged: Judged, link: str, span: Span, flags: list[str], hints: bool
) -> results.CheckedStep:
    """One judged step as a result. `flags` are further lines for its message."""
    engine, step = numbers.engine, judged.across or judged.step
    decision = judged.decision if judged.across else shrink(engine, step, judged.decision)
    judged = replace(judged, decision=decision)
    with numbers.guessing() as spare:
        rules = _rules(spare.engine, judged) if decision.holds and not judged.across else []
    diagnosis = diagnose(numbers, judged)
    words = [*why_true(numbers, judged, rules, hints), *why_false(numbers, judged, hints)]
    words += [*advice(judged, diagnosis, hints), *flags]
    is_shown = decision.failure and not hints
    approximation = judged.approximation if decision.holds and not hints else None
    error = approximation.error if approximation else None
    return results.CheckedStep(
        span=span,
        link=link,
        expression=Unparsed(judged.step.right),
        verdict=decision.verdict,
        rules=tuple(rules or ()),
        mistakes=tuple(diagnosis.mistakes),
        message="\n".join(words),
        rests_on=decision.proof.rests_on if decision.proof and decision.holds else None,
        counterexample=counterexample(engine, step, decision, are_fixed(numbers, judged)) if is_shown else None,
        error=Fraction(error) if isinstance(error, int) else error,
    )


def _rules(engine: Engine, judged: Judged) -> list[str] | None:
    """The rules that a true step used, or None if the budget ran out before they were found."""
    proof, rounding, gave_up = judged.decision.proof, judged.rounding, False
    if judged.approximation:
        return [judged.approximation.rule]
    if proof and proof.theorem:
        return [proof.theorem]
    if judged.is_looked_up:
        return ["normal-table"]
    step = judged.step.between(rounding.before.line, rounding.after.line) if rounding else judged.step
    rests_on = proof.rests_on if proof else "numbers" if engine.facts else "nothing"

    def is_entailed(assumed: Step) -> bool:
        nonlocal gave_up
        decision = decide(engine, assumed, Share.SIDE_QUESTION)
        gave_up |= decision.verdict == "undecided"
        return decision.holds

    if engine.model.entropies and type(step) is Step and has_entropy(*judged.step.sides):
        from symprob.teaching.check.entropy_rules import rules_of_entropy

        return rules_of_entropy(judged.step, rests_on)
    with suppress(Undecided), budget.allow(Share.RULES):
        if not engine.has_distributions and type(step) is Step and any(map(has_probability, step.sides)):
            from symprob.teaching.check.moment_rules import rules_of_moments

            return rules_of_moments(engine, step, rests_on, is_entailed)
        if not engine.has_tables or any(is_op(part, "Φ", "Φ⁻¹") for part in walk(*step.sides)):
            from symprob.teaching.check.calculus_rules import rules_with_calculus

            return rules_with_calculus(engine, judged.step, step, is_entailed)
        rules = rules_of(engine, step, rests_on, is_entailed)
        return None if gave_up and rules in _WHERE_NO_LAW_FITS else rules
    return None

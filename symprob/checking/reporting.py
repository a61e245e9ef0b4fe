"""Judged steps in words."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from symprob import limits, results
from symprob.checking.counterexamples import counterexample, plainest, side_text
from symprob.checking.deciding import decide
from symprob.checking.decimals import written
from symprob.checking.derivation import Judged, judge_chain
from symprob.checking.diagnosis import Diagnosis, diagnose
from symprob.checking.faults import WORDS
from symprob.checking.naming import rules_of
from symprob.checking.numbers import Numbers
from symprob.checking.proving import Proof
from symprob.checking.steps import Proportion, SameChoice, Step
from symprob.exact.arithmetic import Number, tidied
from symprob.exact.numbers import to_float
from symprob.inference.judging import shown
from symprob.inference.knowledge import Knowledge
from symprob.laws.rewrites import NAMES
from symprob.limits import Undecided
from symprob.model.terms import Each, Term, has_probability, mentioned
from symprob.model.variables import label
from symprob.model.wording import Wording, text_of
from symprob.source import Span

_BASES = {"nothing": "", "independence": " with the stated independence", "numbers": " with these particular facts"}


def check(
    knowledge: Knowledge, lines: Sequence[Term], links: Sequence[str], spans: Sequence[Span]
) -> list[results.Step]:
    """`spans` are those of the lines."""
    numbers = Numbers(knowledge)
    judged = judge_chain(numbers, lines, links)
    drift = _drift(numbers, lines, judged)
    return [
        _reported(numbers, each, link, span, drift if each is judged[-1] else [])
        for each, link, span in zip(judged, links, spans[1:], strict=True)
    ]


def _reported(numbers: Numbers, judged: Judged, link: str, span: Span, flags: list[str]) -> results.Step:
    knowledge, step = numbers.knowledge, judged.across or judged.step
    ruling = judged.ruling if judged.across else plainest(knowledge, step, judged.ruling)
    judged = replace(judged, ruling=ruling)
    rules = _rules(knowledge, judged) if ruling.holds and not judged.across else []
    diagnosis = (
        diagnose(numbers, step, ruling)
        if ruling.verdict == "wrong" and ruling.failure and not judged.across
        else Diagnosis()
    )
    words = [*_why_true(knowledge, judged, rules), *_why_false(numbers, judged), *_advice(diagnosis), *flags]
    return results.Step(
        span=span,
        link=link,
        expression=Wording(judged.step.right),
        verdict=ruling.verdict,
        rules=tuple(rules),
        mistakes=tuple(diagnosis.mistakes),
        message="\n".join(words),
        rests_on=ruling.proof.rests_on if ruling.proof and ruling.holds else None,
        counterexample=counterexample(knowledge, step, ruling, _is_fixed(numbers, judged)) if ruling.failure else None,
    )


def _rules(knowledge: Knowledge, judged: Judged) -> list[str]:
    proof = judged.ruling.proof
    step = judged.roundings[0].step if judged.ruling.verdict == "rounded" else judged.step
    with suppress(Undecided), limits.solver_budget(1 / 2):
        return rules_of(
            knowledge, step, proof.rests_on if proof else "numbers", lambda each: decide(knowledge, each, 1 / 10).holds
        )
    return ["given" if knowledge.facts else "axioms"]


def _listed(words: Sequence[str]) -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"


def _why_true(knowledge: Knowledge, judged: Judged, rules: Sequence[str]) -> Iterator[str]:
    if rules:
        yield f"by {_listed([NAMES[rule] for rule in rules])}{_scope(knowledge, judged.step, judged.ruling.proof)}"
    for rounding in judged.roundings[:1] if judged.ruling.verdict == "rounded" else ():
        meanings = {
            (decimal.text, shown(value)): (decimal, value)
            for decimal, value in (rounding.before | rounding.after).values()
        }
        for (text, exact), (decimal, value) in meanings.items():
            flags = ["cut off rather than rounded"] * (not decimal.rounds(value))
            flags += ["only one significant digit"] * (decimal.significant_digits <= 1)
            yield f"{text} stands for {exact}" + f" ({_listed(flags or [''])})" * bool(flags)


def _scope(knowledge: Knowledge, step: Step, proof: Proof | None) -> str:
    if proof is None or not any(map(has_probability, step.sides)):
        return ""
    is_open = not knowledge.model.resized.isdisjoint(mentioned(*step.sides))
    if is_open:
        return f"; true for any number of values{_BASES[proof.rests_on]}"
    return f"; true{_BASES[proof.rests_on] or ' in every distribution'}"


def _is_fixed(numbers: Numbers, judged: Judged) -> bool:
    sides = (judged.across or judged.step).sides
    return judged.ruling.distribution is None or all(numbers.fixed(side) is not None for side in sides)


def _why_false(numbers: Numbers, judged: Judged) -> Iterator[str]:
    ruling, step, failure = judged.ruling, judged.across or judged.step, judged.ruling.failure
    if judged.across:
        yield "this line can divide by 0, and there the two ends of the chain differ"
    if ruling.verdict == "provided":
        yield "it holds provided that no combination of values has probability 0"
    if ruling.reason:
        yield ruling.reason
    if failure is None:
        return
    is_fixed = _is_fixed(numbers, judged)
    values = ", ".join(_setting(symbol, value) for symbol, value in failure.at.items())
    where = f"at {values}, " if values else ""
    zero = "with such a zero" if ruling.verdict == "provided" else "that the facts allow"
    opening = "" if is_fixed else f"in one distribution {zero}, "
    left, right = (side_text(each) if isinstance(each, list) else shown(each) for each in (failure.left, failure.right))
    if isinstance(step, Proportion):
        yield f"{opening}{where}the ratio of the sides changes from one value to the next"
    elif isinstance(step, SameChoice):
        yield f"{opening}{where}the left side picks {left} and the right side picks {right}"
    else:
        left, right = left + _about(failure.left), right + _about(failure.right)
        yield f"{opening}{where}the left side is {left} and the right side is {right}"


def _about(number: Number) -> str:
    """A decimal to compare by eye, where the fraction is not plain."""
    exact = tidied(number)
    is_plain = isinstance(exact, Fraction) and exact.denominator <= 12
    return "" if is_plain or (decimal := to_float(exact)) is None else f" ({decimal:.5g})"


def _setting(symbol: Each, value: object) -> str:
    return f"{text_of(symbol)} = {label(value)}"


def _advice(diagnosis: Diagnosis) -> Iterator[str]:
    for name in diagnosis.mistakes[:1]:
        yield f"it looks like {WORDS[name]}"
    if diagnosis.assumption:
        yield f"it would be true with the fact `{text_of(diagnosis.assumption)}`"


def _drift(numbers: Numbers, lines: Sequence[Term], judged: Sequence[Judged]) -> list[str]:
    """Roundings that are each fine can add up to a final number that is not."""
    final, is_sound = written(lines[-1]), all(each.ruling.holds and each.step.link == "=" for each in judged)
    if final and is_sound and any(each.ruling.verdict == "rounded" for each in judged):
        exact = numbers.fixed(lines[0])
        if exact is not None and not final.may_stand_for(exact):
            return [f"the result has drifted: exactly, it is {shown(exact)}{_about(exact)}"]
    return []

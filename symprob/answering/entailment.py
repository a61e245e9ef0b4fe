"""Verdicts where the facts leave the distribution open."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from symprob import results
from symprob.algebra.conditions import every, negated
from symprob.answering.drafts import Asking, Draft
from symprob.answering.examples import example
from symprob.answering.values import fixed_value, with_thresholds
from symprob.exact.arithmetic import NoValue
from symprob.inference.judging import judge
from symprob.inference.knowledge import Knowledge
from symprob.inference.quantities import Evaluator
from symprob.limits import Undecided
from symprob.model.claims import Claim, Independence, Relation
from symprob.solving.distribution import Distribution
from symprob.solving.problem import pieces_of
from symprob.solving.sampling import samples

_SIZES = (2, 3, 4)


def by_the_solver(asking: Asking, claim: Claim, path: str) -> Draft:
    if isinstance(claim, Relation):
        claim = Relation(with_thresholds(asking.knowledge, claim.formula))
    found = _sampled(asking, claim)
    is_general = True
    for each in _instances(asking) if len(found) < 2 else ():
        problem = each.problem(claim)
        defined, holds = problem.terms.claim(claim)
        for wanted in (False, True):
            condition = every([defined, holds if wanted else negated(holds)])
            if wanted not in found and (point := problem.example(condition, plain=True)) is not None:
                found[wanted] = Distribution(each.knowledge, [(problem, point)]), problem.space.variables()
        is_general = not (problem.unlisted or each.unlisted(claim))
        if is_general or len(found) == 2:
            break
    findings = {holds: judge(Evaluator(distribution), claim) for holds, (distribution, _) in found.items()}
    assert all(finding.holds == holds for holds, finding in findings.items()), "the engine must confirm the solver"
    if len(found) == 2:
        titles = {True: "holds", False: "fails"}
        shown = tuple(example(titles[holds], found[holds][0], claim, found[holds][1]) for holds in titles)
        reason = "\n".join(filter(None, ["the facts allow a distribution of each kind", path]))
        return partial(results.Verdict, verdict="depends", reason=reason, examples=shown)
    if not is_general:
        raise Undecided(f"it goes one way for up to {_SIZES[-1]} values, which proves nothing for more")
    if not found:
        raise NoValue("in every distribution that the facts allow, a condition is impossible or a divisor is 0")
    (finding,) = findings.values()
    is_fixed = finding.quoted and all(
        fixed_value(asking.knowledge, term, 1 / 20) is not None for term in finding.quoted
    )
    reason = finding.reason if is_fixed else _in_general(claim, finding.holds, finding.reason)
    reason = "\n".join(filter(None, [reason, path and "though " * finding.holds + path]))
    return partial(results.Verdict, verdict="yes" if finding.holds else "no", reason=reason)


def _in_general(claim: Claim, holds: bool, instance: str) -> str:
    if not holds:
        return f"it fails in every distribution that the facts allow; in one of them, {instance}"
    subject = (
        "in every cell, the joint probability is the product of its parts,"
        if isinstance(claim, Independence)
        else "it holds"
    )
    return f"{subject} in every distribution that the facts allow"


def _instances(asking: Asking) -> Iterator[Asking]:
    yield asking
    for size in _SIZES[1:] if asking.model.resized else ():
        yield Asking(Knowledge(asking.model.sized(size), asking.knowledge.facts), [])


def _sampled(asking: Asking, claim: Claim) -> dict[bool, tuple[Distribution, list[str]]]:
    """Filling in what is open often finds both kinds, in a graph of any size."""
    piece = pieces_of(asking.knowledge).touched_by([claim])
    names = [*piece.outside, *(name for table in piece.tables for name in table.targets)]
    found: dict[bool, tuple[Distribution, list[str]]] = {}
    for distribution in samples(asking.knowledge, [claim]):
        with suppress(NoValue):
            found.setdefault(judge(Evaluator(distribution), claim).holds, (distribution, names))
        if len(found) == 2:
            break
    return found

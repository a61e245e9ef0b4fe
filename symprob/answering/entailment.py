"""Verdicts where the facts leave the distribution open."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial

from symprob import results
from symprob.algebra.conditions import every, negated
from symprob.answering.any_size import without_any_size
from symprob.answering.drafts import Asking, Draft
from symprob.answering.examples import example
from symprob.answering.proved import is_proved
from symprob.answering.values import fixed_value, with_thresholds
from symprob.budget import Share, Undecided
from symprob.exact.arithmetic import UndefinedValue
from symprob.inference.judging import Finding, judge
from symprob.inference.knowledge import CompiledModel
from symprob.inference.quantities import Evaluator
from symprob.model.claims import Claim, Independence, Relation
from symprob.solving.distribution import Witness
from symprob.solving.problem import Problem, pieces_of
from symprob.solving.sampling import samples

Witnesses = dict[bool, tuple[Witness, list[str]]]  # by whether the claim holds, with the variables to show
_SIZES = (2, 3, 4)


def by_the_solver(asking: Asking, claim: Claim, path: str) -> Draft:
    if isinstance(claim, Relation):
        claim = Relation(with_thresholds(asking.knowledge, claim.formula))
    found = _witnesses(asking, claim)
    findings = [judge(Evaluator(distribution), claim) for distribution, _ in found.values()]
    if [finding.holds for finding in findings] != list(found):
        raise Undecided("the solver's example failed its check in fractions")
    if not found:
        raise UndefinedValue("in every distribution that the facts allow, a condition is impossible or a divisor is 0")
    if len(found) == 2:
        titles = {True: "holds", False: "fails"}
        shown = tuple(example(titles[holds], found[holds][0], claim, found[holds][1]) for holds in titles)
        reason = "\n".join(filter(None, ["the facts allow a distribution of each kind", path]))
        return partial(results.Verdict, verdict="depends", reason=reason, examples=shown)
    (finding,) = findings
    reason = "\n".join(filter(None, [_reason(asking, claim, finding), path and "though " * finding.holds + path]))
    return partial(results.Verdict, verdict="yes" if finding.holds else "no", reason=reason)


def _witnesses(asking: Asking, claim: Claim) -> Witnesses:
    """A distribution in which the claim holds and one in which it fails. Any that is missing does not exist."""
    found = _sampled(asking, claim)
    is_complete = cache(lambda *kinds: len(kinds) == 2 or any(is_proved(asking, claim, kind) for kind in kinds))
    for each in () if is_complete(*found) else _instances(asking):
        problem = each.problem(claim)
        defined, holds = problem.terms.claim(claim)
        for wanted in (kind for kind in (True, False) if kind not in found):
            if (
                point := problem.example(every([defined, holds if wanted else negated(holds)]), plain=True)
            ) is not None:
                found[wanted] = Witness(each.knowledge, [(problem, point)]), problem.space.variables()
            if is_complete(*found):
                return found
        if not (problem.unlisted or each.unlisted(claim)):
            return found
        if found and _is_settled_by_fewer_facts(asking, claim, *found):
            return found
    if not is_complete(*found):
        raise Undecided(f"it goes one way for up to {_SIZES[-1]} values, which proves nothing for more")
    return found


def _is_settled_by_fewer_facts(asking: Asking, claim: Claim, holds: bool) -> bool:
    if asking.unlisted(claim):
        return False
    problem = Problem(without_any_size(asking.knowledge), [claim])
    defined, true = problem.terms.claim(claim)
    return not problem.is_possible(every([defined, negated(true) if holds else true]))


def _reason(asking: Asking, claim: Claim, finding: Finding) -> str:
    values = (fixed_value(asking.knowledge, term, Share.QUOTED_VALUE) for term in finding.quoted)
    if finding.quoted and all(value is not None for value in values):
        return finding.reason
    if not finding.holds:
        return f"it fails in every distribution that the facts allow; in one of them, {finding.reason}"
    what = "each joint probability is the product of its parts" if isinstance(claim, Independence) else "it holds"
    return f"{what} in every distribution that the facts allow"


def _instances(asking: Asking) -> Iterator[Asking]:
    yield asking
    for size in _SIZES[1:] if asking.model.resized else ():
        yield Asking(CompiledModel(asking.model.sized(size), asking.knowledge.facts), [])


def _sampled(asking: Asking, claim: Claim) -> Witnesses:
    """Filling in what is open often finds both kinds, in a graph of any size."""
    piece = pieces_of(asking.knowledge).touched_by([claim])
    names = [*piece.outside, *(name for table in piece.tables for name in table.targets)]
    found: Witnesses = {}
    for distribution in samples(asking.knowledge, [claim]):
        with suppress(UndefinedValue):
            found.setdefault(judge(Evaluator(distribution), claim).holds, (distribution, names))
        if len(found) == 2:
            break
    return found

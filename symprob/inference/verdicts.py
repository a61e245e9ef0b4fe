"""Whether a claim holds: by the graph, then by the tables, then by the solver."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial

from symprob import budget, results
from symprob.budget import Share, Undecided
from symprob.inference.answers import fixed_value, with_thresholds
from symprob.inference.asking import Asking, Draft
from symprob.inference.constraints.any_size import without_any_size
from symprob.inference.constraints.problem import Problem, pieces_of
from symprob.inference.constraints.witness import Witness, samples
from symprob.inference.evaluate import Evaluator
from symprob.inference.examples import example
from symprob.inference.finite.compiled import CompiledModel
from symprob.inference.finite.network import Underdetermined
from symprob.inference.judge import Finding, judge, splits
from symprob.maths.conditions import every, negated
from symprob.maths.numbers import UndefinedValue
from symprob.model.claims import Claim, Independence, Relation
from symprob.model.terms import (
    LINKS,
    TRUE,
    Op,
    Prob,
    RandomVar,
    Term,
    Terms,
    ValueSymbol,
    all_of,
    conjuncts,
    mentioned,
    op,
)

Comparison = tuple[Term, str, Term]
_OPPOSITES = {"!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}

Witnesses = dict[bool, tuple[Witness, list[str]]]  # by whether the claim holds, with the variables to show
_SIZES = (2, 3, 4)


def verdict(asking: Asking, claim: Claim) -> Draft:
    path = ""
    if isinstance(claim, Independence):
        from symprob.inference.independence import by_the_graph

        if graph := by_the_graph(asking.knowledge, claim):
            path = graph.reason
        if graph and graph.separated:
            _require_possible(asking, claim)
            return partial(results.Verdict, verdict="yes", reason=path)
        asking.require_distinct_values(mentioned(*claim.terms))
    with suppress(Underdetermined):
        if not asking.unlisted(claim):
            finding = judge(asking.evaluator, claim)
            reason = "\n".join(filter(None, [finding.reason, path and "though " * finding.holds + path]))
            return partial(results.Verdict, verdict="yes" if finding.holds else "no", reason=reason)

    try:
        with budget.allow(Share.VERDICT):
            return by_the_solver(asking, claim, path)
    except Undecided as why:
        return partial(results.Verdict, verdict="undecided", reason="\n".join(filter(None, [str(why), path])))


def _require_possible(asking: Asking, claim: Independence) -> None:
    """Impossible evidence leaves a question undefined, even where the graph separates."""
    certainty = Prob(TRUE, claim.condition)
    try:
        asking.evaluator.value(certainty, {})
    except Underdetermined:
        if not (problem := asking.problem(certainty)).may_be_defined(certainty):
            problem.require_listed()
            raise UndefinedValue("its condition is impossible in every distribution that the facts allow") from None


# § Verdicts by symbolic proof, which holds for any number of values.


def is_proved(asking: Asking, claim: Claim, holds: bool) -> bool:
    """Whether the claim goes this way in every allowed distribution, given that it does in one."""
    prover, comparisons = asking.prover, _that_make(claim) if holds else _that_break(claim)
    with suppress(Undecided), budget.allow(Share.PROOF):
        if prover and comparisons:
            return all(prover(asking.knowledge, *each) for each in comparisons)
    return False


def _that_make(claim: Claim) -> list[Comparison]:
    if isinstance(claim, Independence):
        are_variables = all(isinstance(term, RandomVar) for term in claim.terms[:-1])
        return [_product_rule(claim, *sides) for sides in splits(claim)] if are_variables else []
    parts = conjuncts(claim.formula) if isinstance(claim, Relation) else ()
    found = [each for each in map(_comparison, parts) if each and each[1] != "!="]
    return found if len(found) == len(parts) else []


def _that_break(claim: Claim) -> list[Comparison]:
    if isinstance(claim, Relation) and (found := _comparison(claim.formula)) and found[1] in _OPPOSITES:
        return [(found[0], _OPPOSITES[found[1]], found[2])]
    return []


def _comparison(term: Term) -> Comparison | None:
    match term:
        case Op(link, (left, right)) if link in LINKS:
            return left, link, right
    return None


def _product_rule(claim: Independence, left: Terms, right: Terms) -> Comparison:
    """P(a, b, z) P(z) = P(a, z) P(b, z), which has no divisor."""

    def chance(*terms: Term) -> Term:
        values = (
            op("=", term, ValueSymbol(term.name)) for term in (*terms, *claim.given) if isinstance(term, RandomVar)
        )
        return Prob(all_of([*values, claim.condition]), TRUE)

    joint = chance(*left, *right)
    whole = op("*", joint, chance()) if claim.given or claim.condition != TRUE else joint
    return whole, "=", op("*", chance(*left), chance(*right))


# § Verdicts where the facts leave the distribution open.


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

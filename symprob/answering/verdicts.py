"""Whether a claim holds: by the graph, then by the tables, then by the solver."""

from contextlib import suppress
from functools import partial

from symprob import budget, results
from symprob.answering.drafts import Asking, Draft
from symprob.budget import Share, Undecided
from symprob.exact.arithmetic import UndefinedValue
from symprob.inference.judging import judge
from symprob.inference.network import Underdetermined
from symprob.model.claims import Claim, Independence
from symprob.model.terms import TRUE, Prob, mentioned


def verdict(asking: Asking, claim: Claim) -> Draft:
    path = ""
    if isinstance(claim, Independence):
        from symprob.answering.independence import by_the_graph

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
    from symprob.answering.entailment import by_the_solver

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

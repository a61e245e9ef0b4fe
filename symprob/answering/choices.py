"""`map`, `mle` and `argmax`: all the maximisers, where the facts fix them."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from symprob import budget, results
from symprob.answering.drafts import Asking, Draft, heading
from symprob.budget import Share, Undecided
from symprob.errors import ModelError
from symprob.exact.arithmetic import UndefinedValue, order, sign
from symprob.inference.knowledge import symbol_values
from symprob.inference.network import Underdetermined
from symprob.inference.quantities import Evaluator, ImpossibleCondition
from symprob.model.claims import Best
from symprob.model.draws import Values
from symprob.model.terms import TRUE, Aggregate, Prob, RandomVar, free_symbols, mentioned
from symprob.model.variables import label
from symprob.model.wording import text_of


def _choice(variables: Sequence[str], best: Sequence[Values]) -> Draft:
    return partial(results.Choice, variables=tuple(variables), best=tuple(tuple(map(label, each)) for each in best))


def best(asking: Asking, query: Best) -> Draft:
    asking.require_distinct_values(query.targets)
    evaluator = asking.evaluator
    with suppress(Underdetermined):
        evidence = evaluator.random(query.evidence, {})
        if query.method == "mle":
            evaluator.value(Prob(TRUE, evidence), {})
        else:
            evaluator.require_defined(tuple(map(RandomVar, query.targets)), evidence)
            network = asking.knowledge.network_for([*query.targets, *mentioned(evidence)])
            found, tables = network.best(query.targets, evidence)
            if not found:
                raise ImpossibleCondition(f"its condition is impossible: {text_of(Prob(evidence, TRUE))} = 0")
            evaluator.tables_used.append(tables)
            return _choice(query.targets, found)
    return argmax(asking, query.as_argmax(), zero_loses=query.method == "mle")


def argmax(asking: Asking, term: Aggregate, zero_loses: bool = False) -> Draft:
    """Likelihoods that are all 0 mean that the evidence is impossible, and are no tie."""
    if symbols := free_symbols(term):
        raise ModelError(f"`{symbols[0].variable}` needs a value here", hint=f"write `{symbols[0].variable} = …`")
    asking.require_distinct_values(symbol.variable for symbol in term.symbols if not symbol.among)
    headings = [heading(symbol) for symbol in term.symbols]
    with suppress(Underdetermined):
        found = maximisers(asking.evaluator, term)
        if zero_loses and not sign(asking.evaluator.value(term.body, dict(zip(term.symbols, found[0], strict=True)))):
            raise ImpossibleCondition("its condition is impossible for each value")
        return _choice(headings, found)
    from symprob.answering.examples import examples
    from symprob.solving.maximising import Contest

    try:
        with budget.allow(Share.VERDICT):
            contest = Contest(asking.problem(term), term, list(symbol_values(asking.model, term.symbols)), zero_loses)
            found, points = contest.winners()
            if found:
                return _choice(headings, found)
            shown = examples(contest.problem, term, points, lambda each: _winners(each, term))
    except Undecided as why:
        return partial(results.Verdict, verdict="undecided", reason=str(why))
    return partial(results.Verdict, verdict="depends", reason="the facts do not fix which is greatest", examples=shown)


def _winners(evaluator: Evaluator, term: Aggregate) -> str:
    return " or ".join(", ".join(map(label, values)) for values in maximisers(evaluator, term)) + " wins"


def maximisers(evaluator: Evaluator, term: Aggregate) -> list[Values]:
    """A value whose score is undefined, or the log of 0, loses."""
    found: list[Values] = []
    most: Any = None
    fault = UndefinedValue("there is nothing to choose from")
    for values in symbol_values(evaluator.model, term.symbols):
        try:
            score = evaluator.value(term.body, values)
        except UndefinedValue as undefined:
            fault = undefined
            continue
        if most is None or (change := order(score, most)) > 0:
            most, found = score, [tuple(values.values())]
        elif change == 0:
            found.append(tuple(values.values()))
    if not found:
        raise fault
    return found

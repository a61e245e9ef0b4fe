"""A resolved question to its answer. The tables are tried first; the solver is imported only where they fall short."""

from functools import partial

from symprob import results
from symprob.answering import choices, values, verdicts
from symprob.answering.drafts import Asking, Draft, Prover, Suspects
from symprob.answering.notes import independence_used
from symprob.budget import Undecided
from symprob.errors import LimitError, ModelError
from symprob.exact.arithmetic import NoValue
from symprob.inference.knowledge import Knowledge
from symprob.inference.network import Unsettled
from symprob.model.claims import Best, Claim, Query
from symprob.model.terms import Over, free_symbols


def answer(
    knowledge: Knowledge, query: Query, notes: list[str], prover: Prover | None = None, suspects: Suspects = list
) -> Draft:
    asking = Asking(knowledge, notes, prover, suspects)
    try:
        draft = _draft(asking, query)
    except NoValue as fault:
        draft = partial(results.Undefined, reason=fault.reason)
    except Unsettled as gap:
        raise ModelError(str(gap), hint="give a draw for each value of its parents") from None
    except Undecided as why:
        raise LimitError(f"the solver could not settle this exactly: {why}", hint="state more of the numbers") from None
    notes += independence_used(knowledge, asking.evaluator.tables_used)
    return draft


def _draft(asking: Asking, query: Query) -> Draft:
    if isinstance(query, Claim):
        return verdicts.verdict(asking, query)
    asking.require_listed_values(query)
    if isinstance(query, Best):
        return choices.best(asking, query)
    if isinstance(query, Over) and query.operator == "argmax":
        return choices.argmax(asking, query)
    return values.table(asking, query) if free_symbols(query) else values.value(asking, query)

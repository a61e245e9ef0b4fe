"""Whether the facts can all hold."""

from symprob.errors import InconsistentError, ModelError
from symprob.exact.arithmetic import NoValue
from symprob.inference.judging import judge
from symprob.inference.knowledge import Knowledge
from symprob.inference.network import Unsettled
from symprob.inference.quantities import Evaluator


def require_consistent(knowledge: Knowledge) -> None:
    for constraint in knowledge.all_constraints():
        evaluator = Evaluator(knowledge)
        try:
            holds = judge(evaluator, constraint.claim).holds
        except NoValue:
            holds = False
        except Unsettled:
            hint = "give a table for each variable, as `P(A)`, `P(B | A)` and `P(B | not A)` do"
            raise ModelError("this fact is not part of a table", constraint.spans[-1], hint) from None
        if not holds:
            used = {span for tables in evaluator.tables_used for table in tables for span in table.spans}
            spans = [fact.span for fact in knowledge.facts if fact.span in used or fact.span in constraint.spans]
            raise InconsistentError("no distribution satisfies these facts", spans)

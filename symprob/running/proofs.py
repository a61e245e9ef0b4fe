"""Lends the checker's proofs to verdicts, which sit below it."""

from symprob.answering.drafts import Asking
from symprob.inference.knowledge import CompiledModel
from symprob.model.terms import Term, op


def proves(knowledge: CompiledModel, left: Term, link: str, right: Term) -> bool:
    from symprob.checking.deciding import decide
    from symprob.checking.proving import prove
    from symprob.checking.steps import Step

    step = Step(left, link, right)
    if (proof := prove(knowledge, step)) and not proof.needs_positive:
        return True
    # With listed values, the rest of the checker's search is the solver, which the verdict runs itself.
    is_unlisted = bool(Asking(knowledge, []).unlisted(op("=", left, right)))
    return is_unlisted and decide(knowledge, step).verdict == "proved"

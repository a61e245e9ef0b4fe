"""What stands behind a verdict or a range: paths, the quantities compared, and a distribution at each end."""

from collections.abc import Sequence
from contextlib import suppress

from symprob import limits, results
from symprob.answering.drafts import Asking
from symprob.answering.examples import example
from symprob.answering.independence import every_path
from symprob.budget import Undecided
from symprob.exact.arithmetic import UndefinedValue
from symprob.exact.quoting import shown
from symprob.explaining.context import Context
from symprob.inference.judging import judge
from symprob.inference.knowledge import CompiledModel
from symprob.inference.network import Underdetermined
from symprob.model.claims import Claim, Independence, Relation
from symprob.model.terms import LINKS, Const, Op, Prob, Term, all_of, conjuncts, free_symbols, has_probability
from symprob.model.wording import text_of


def paths(knowledge: CompiledModel, claim: Claim, reason: str) -> list[results.WorkPart]:
    """Nothing if the verdict's reason has them all."""
    found = every_path(knowledge, claim, limits.current().max_work) if isinstance(claim, Independence) else []
    if all(path in reason for path in found):
        return []
    return [results.Prose("\n".join(["The paths between them:", *(f"  {path}" for path in found)]))]


def compared(context: Context, claim: Claim) -> list[Term]:
    """The quantities whose values decide the claim."""
    if Asking(context.knowledge, []).unlisted(claim):
        return []
    quoted: Sequence[Term] = ()
    with suppress(Underdetermined, UndefinedValue):
        quoted = judge(context.evaluator, claim).quoted
    return [term for term in quoted or _sides(context, claim) if not isinstance(term, Const)]


def left_open(context: Context, claim: Claim) -> list[results.WorkPart]:
    """Where the facts fix only one of two quantities that are compared, what that means for the other."""
    sides = [] if Asking(context.knowledge, []).unlisted(claim) else _sides(context, claim)
    unfixed = [side for side in sides if free_symbols(side) or context.value(side) is None]
    if len(sides) != 2 or len(unfixed) != 1 or free_symbols(term := unfixed[0]):
        return []
    if not has_probability(fixed := sides[1 - sides.index(term)]):
        return []
    words = f"That is to be compared with {text_of(term)}"
    if isinstance(claim, Independence) and len(claim.groups) == 2:
        words = f"They are independent exactly when {text_of(term)} is {shown(context.fixed(fixed))} too"
    with suppress(Undecided):
        parts = Asking(context.knowledge, []).problem(term).range_of(term)
        if len(parts) == 1 and None not in (parts[0].low.value, parts[0].high.value):
            low, high = parts[0].low, parts[0].high
            first, second = ("<" if end.point is None else "<=" for end in (low, high))
            bounds = f"{shown(low.value)} {first} {text_of(term)} {second} {shown(high.value)}"
            return [results.Prose(f"{words}, and the facts give only {bounds}.")]
    return [results.Prose(f"{words}.")]


def _sides(context: Context, claim: Claim) -> list[Term]:
    if isinstance(claim, Relation):
        links = (part for part in conjuncts(claim.formula) if isinstance(part, Op) and part.operator in LINKS)
        return list(dict.fromkeys(side for link in links for side in link.operands))
    if not isinstance(claim, Independence) or claim.given or any(len(group) > 1 for group in claim.groups):
        return []
    events, circuit = [group[0] for group in claim.groups], context.model.circuit
    if not all(circuit.values(circuit.key(each))[0] is True for each in events):
        return []
    return [Prob(all_of(events), claim.condition), Op("*", tuple(Prob(each, claim.condition) for each in events))]


def ends(knowledge: CompiledModel, term: Term) -> list[results.WorkPart]:
    from symprob.solving.distribution import Witness

    problem = Asking(knowledge, []).problem(term)
    found = {
        end.value: end for part in problem.range_of(term) for end in (part.low, part.high) if end.value is not None
    }
    parts: list[results.WorkPart] = []
    columns = []
    for value, end in found.items():
        if end.point is None:
            parts.append(results.Prose(f"The facts allow values as near to {shown(value)} as you like, but not that."))
        else:
            distribution = Witness(knowledge, [(problem, end.point)])
            columns.append(example(f"gives {shown(value)}", distribution, term, problem.space.variables()))
    if columns:
        parts += [results.Prose("The facts hold in each of these distributions:"), results.Listing(tuple(columns))]
    return parts

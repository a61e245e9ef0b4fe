"""Where no route fits on a page: the tables of an elimination, or words for what was computed."""

from contextlib import suppress
from dataclasses import replace

from symprob import results
from symprob.explaining.context import Context
from symprob.explaining.elimination import eliminations
from symprob.explaining.moves import Move, Reason, Route, quantities
from symprob.explaining.networks import by
from symprob.explaining.numerals import number_term
from symprob.inference.network import Underdetermined
from symprob.laws import rewrites as laws
from symprob.model.claims import Claim
from symprob.model.terms import TRUE, Moment, Prob, Term
from symprob.model.wording import text_of

MOST_SUMS_IN_CHAINS = 2
_MOST_SUMS_TO_TRY = 10
_MOST_FACTS = 12


def is_for_tables(context: Context, term: Term) -> bool:
    """Whether so many variables must be summed out that chains would be longer than tables, or would not fit."""
    if not isinstance(term, Prob) or not context.has_tables(term) or not context.model.parents:
        return False
    with suppress(Underdetermined):
        if found := eliminations(context, term):
            return found.summed_out > (MOST_SUMS_IN_CHAINS if found.is_whole else _MOST_SUMS_TO_TRY)
    return False


def summary(context: Context, term: Term) -> Route:
    if not isinstance(term, Prob | Moment) or not context.has_tables(term):
        return {term: _solved(context, term)}
    tables = None
    with suppress(Underdetermined):
        tables = eliminations(context, term) if isinstance(term, Prob) else None
    is_shown = tables is not None and tables.is_whole
    reason = Reason("from the last table" if is_shown else "summed over every outcome", tables.parts if tables else ())

    def summed(part: Term) -> Move:
        return Move("marginalization", number_term(context.fixed(part)), reason, is_derivation=is_shown)

    if not isinstance(term, Prob) or term.given == TRUE:
        return {term: summed(term)}
    quotient = replace(by(laws.definition, term), reason=Reason(shown=reason.shown))
    return {part: summed(part) for part in quantities(quotient.result)} | {term: quotient}


def _solved(context: Context, term: Term) -> Move:
    claims = [fact.content for fact in context.knowledge.facts if isinstance(fact.content, Claim)]
    lines = ["No short route was found. The answer is the only value that the axioms of probability allow"]
    if len(claims) < len(context.knowledge.facts):
        lines[0] += " with the edges and draws, and these facts:" if claims else " with the edges and draws."
    else:
        lines[0] += " with these facts:" if claims else "."
    lines += [f"  {text_of(claim)}" for claim in claims[:_MOST_FACTS]]
    if len(claims) > _MOST_FACTS:
        lines.append(f"  and {len(claims) - _MOST_FACTS:,} more")
    reason = Reason("solving the facts together", (results.Prose("\n".join(lines)),))
    return Move("given", number_term(context.fixed(term)), reason, is_derivation=False)

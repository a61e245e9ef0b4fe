"""One argument for all the rows of a table, where they go alike."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from symprob import results
from symprob.inference.tables import Underdetermined
from symprob.model.terms import TRUE, Op, Prob, Term, ValueSymbol, conjuncts, free_symbols, mentioned
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_tables.count_terms import free_index
from symprob.teaching.explain.from_tables.counting import OutcomeCounter
from symprob.teaching.explain.from_tables.independent_parts import are_separate
from symprob.teaching.explain.from_tables.tails import masses_in, possible_values
from symprob.teaching.explain.moves import quantities
from symprob.teaching.explain.numerals import worked_text

_LEAST_SORTED = 5  # rows


def for_every_value(context: Context, term: Term, rows: Sequence[Term]) -> list[results.WorkPart]:
    """The formula or the list that gives each row, if there is one. It leads on to an example."""
    if len(rows) > 2 and all(isinstance(it, Prob) and context.has_tables(it) for it in quantities(rows[1])):
        for way in (_of_a_statistic, _as_products, _by_counting):
            with suppress(Underdetermined):
                if parts := list(way(context, term, rows)):
                    return parts
    return []


def _of_a_statistic(context: Context, term: Term, rows: Sequence[Term]) -> Iterator[results.WorkPart]:
    match term, rows[0]:
        case Prob(Op("=", (subject, ValueSymbol())), given), Prob() as row if not free_symbols(Prob(subject, given)):
            masses, k = masses_in(context, subject, row), free_index(context, "kj")
        case _:
            return
    if masses and masses.is_for_any_k and not (move := masses.at(k)).uses:
        formula = f"{worked_text(Prob(Op('=', (subject, k)), given))} = {worked_text(move.result)}"
        reach = f"for {k.name} from {masses.values[0]} to {masses.values[-1]}"
        yield from move.reason.shown
        yield results.Prose(f"By {move.reason.text or 'counting'}, {formula} {reach}. For instance:")
    elif given == TRUE and len(rows) >= _LEAST_SORTED:
        listed = OutcomeCounter(context, row).by_value(subject, possible_values(context, subject, given))
        yield from map(results.Prose, (listed, "Divide each count by the total. For instance:") if listed else ())


def _as_products(context: Context, term: Term, rows: Sequence[Term]) -> Iterator[results.WorkPart]:
    """The joint table of independent variables whose own probabilities are given."""
    if not isinstance(term, Prob) or term.given != TRUE or len(parts := conjuncts(term.event)) < 2:
        return
    factors = (Prob(part, TRUE) for row in rows if isinstance(row, Prob) for part in conjuncts(row.event))
    if are_separate(context, parts, TRUE) and all(map(context.givens.look_up, factors)):
        product = Op("*", tuple(Prob(part, TRUE) for part in parts))
        yield results.Prose(f"By independence, each entry is the product {worked_text(product)}. For instance:")


def _by_counting(context: Context, term: Term, rows: Sequence[Term]) -> Iterator[results.WorkPart]:
    """Events about one variable whose values are equally likely, with the same condition in each."""
    chances = [each for each in quantities(term) if isinstance(each, Prob)]
    if len({each.given for each in chances}) != 1 or free_symbols(given := chances[0].given):
        return
    is_of_one = len(context.model.bases(mentioned(rows[1]))) == 1
    if is_of_one and (found := OutcomeCounter(context, rows[1]).possible(given)):
        opening, total = found
        yield opening
        yield results.Prose(f"For each probability, count those that fit, and divide by {total:,}. For instance:")

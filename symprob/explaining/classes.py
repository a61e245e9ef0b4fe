"""Scores side by side: for a choice, and for the classes of naive Bayes."""

from collections.abc import Sequence
from itertools import islice

from symprob import limits, results
from symprob.answering.counted import tabulated
from symprob.answering.drafts import heading
from symprob.exact.arithmetic import logarithm, sign, tidied
from symprob.exact.numbers import parameters
from symprob.explaining.context import Context
from symprob.inference.knowledge import symbol_values
from symprob.model.terms import (
    TRUE,
    Prob,
    RandomVar,
    Term,
    ValueSymbol,
    all_of,
    free_symbols,
    mentioned,
    op,
    with_values,
)
from symprob.model.variables import label


def scores(context: Context, title: str, symbols: Sequence[ValueSymbol], score: Term) -> results.Example:
    """Rows that the facts do not fix are left out."""
    rows = []
    for values in islice(symbol_values(context.model, symbols), limits.current().max_work):
        if (value := context.value(with_values(score, values))) is not None:
            rows.append(results.Row(tuple(map(label, values.values())), tidied(value)))
    return results.Example(title, tuple(map(heading, symbols)), tuple(rows))


def logs(column: results.Example) -> list[results.Example]:
    """Nothing if any score has no log."""
    numbers = {row.values: row.exact for row in column.rows if row.exact is not None}
    if any(parameters(number) or sign(number) <= 0 for number in numbers.values()):
        return []
    rows = tuple(results.Row(values, logarithm(number)) for values, number in numbers.items())
    return [results.Example("log", column.variables, rows)]


def class_asked(context: Context, query: Term) -> str | None:
    """The variable, if the question is about a class that was learned from counts, given its features."""
    if not isinstance(query, Prob) or query.given == TRUE or free_symbols(query.given):
        return None
    names = mentioned(query.event)
    law = tabulated(context.model, names[0]) if len(names) == 1 else None
    is_a_root = law is not None and law.counted is not None and not law.counted.parents
    features = mentioned(query.given)
    return names[0] if is_a_root and all(names[0] in context.model.parents.get(each, ()) for each in features) else None


def how_counted(context: Context, query: Prob) -> results.Prose:
    laws = (tabulated(context.model, name) for name in mentioned(query))
    is_smoothed = any(law and law.counted and law.counted.alpha for law in laws)
    factor = "a count over a total, with any smoothing added to each" if is_smoothed else "a count over a total"
    return results.Prose(f"Each class's product is its prior times a factor for each feature. A factor is {factor}.")


def class_scores(context: Context, query: Prob, name: str) -> list[results.WorkPart]:
    symbol = ValueSymbol(name)
    chosen = op("=", RandomVar(name), symbol)
    products = scores(context, "product", [symbol], Prob(all_of([chosen, query.given]), TRUE))
    shares = scores(context, "normalized", [symbol], Prob(chosen, query.given))
    return [
        results.Prose("Dividing each product by their sum normalizes them:"),
        results.Listing((products, *logs(products), shares), with_decimals=True),
    ]

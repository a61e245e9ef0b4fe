"""A probability or a mean given the value of a function of one continuous variable."""

from collections.abc import Iterator

from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    FALSE,
    TRUE,
    ZERO,
    Calculus,
    DummyVariable,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    children,
    is_random,
    joined,
    mentioned,
    op,
    replaced,
)
from symprob.phrases import with_and
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_formulas.number_line import on_the_line, union_of, worked_out
from symprob.teaching.explain.from_formulas.solved_events import EventSolver
from symprob.teaching.explain.integration.joint_weights import is_continuous_term
from symprob.teaching.explain.moves import Move, quantities, saying
from symprob.teaching.explain.numerals import number_term, over, times, worked_text


def over_the_roots(context: Context, term: Term) -> Iterator[Move]:
    """Given g(X) = c, each root x has a weight in proportion to f(x) / |g'(x)|."""
    match term:
        case Prob(_, Op("=", (function, level))) | Moment("E", _, Op("=", (function, level))) if not is_random(level):
            asked, function = (without_lets(context.model, each) for each in (children(term)[0], function))
        case _:
            return
    variable, *others = map(RandomVar, mentioned(asked, function) or [""])
    if others or function == variable or quantities(asked) or not is_continuous_term(context.model, function):
        return
    found = on_the_line(context, EventSolver(context, TRUE).event(term.given))
    if not found or found[0] != variable or not found[1] or not all(each.is_a_point for each in found[1]):
        return
    values = {each.low: worked_out(replaced(asked, {variable: each.low})) for each in found[1] if each.low}
    if isinstance(term, Prob):
        if not set(values.values()) <= {TRUE, FALSE}:
            return
        values = {root: number_term(int(truth == TRUE)) for root, truth in values.items()}
    said = f"The condition means that {worked_text(union_of(*found))}."
    if len(values) == 1:
        yield Move("given", next(iter(values.values())), saying(said, text="put in that value"))
        return
    x = DummyVariable(next(each for each in "xtuy" if each not in context.model.names.quantities))
    body = replaced(function, {variable: x})
    slopes = {root: context.value(op("abs", Calculus("derivative", x, (root,), body))) for root in values}
    sizes = {root: number_term(slope) for root, slope in slopes.items() if slope}
    if len(sizes) < len(values) or context.value(Prob(term.given, TRUE)) != 0:
        return
    weights: dict[Term, Term] = {root: Moment("density", (op("=", variable, root),), TRUE) for root in sizes}
    if not (cancels := len(set(sizes.values())) == 1):
        weights = {root: over(weights[root], size) for root, size in sizes.items()}
    at = with_and([f"{worked_text(size)} at {worked_text(root)}" for root, size in sizes.items()])
    said += (
        f" That has probability 0, so each root is weighted by the density there over |g'|, where "
        f"g({x.name}) = {worked_text(body)}. Here |g'| is {at}{', so it cancels' if cancels else ''}."
    )
    top = joined("+", (times(values[root], weights[root]) for root in values if values[root] != ZERO), ZERO)
    yield Move("definition", over(top, op("+", *weights.values())), saying(said))

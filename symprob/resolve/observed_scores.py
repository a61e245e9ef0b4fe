"""In an `argmax` among listed values, an observed value of something continuous counts by its density."""

from functools import partial
from itertools import product

from symprob import limits
from symprob.model.functions import UNDEFINED
from symprob.model.names import canonical
from symprob.model.terms import (
    Aggregate,
    Let,
    Moment,
    Prob,
    Term,
    conjuncts,
    free_symbols,
    is_op,
    with_children,
    with_values,
)
from symprob.resolve.continuity import is_continuous
from symprob.resolve.parameter_indices import with_parameters_set
from symprob.resolve.scope import Scope
from symprob.source import Span


def with_observations_weighed(scope: Scope, series: Aggregate, span: Span) -> Aggregate:
    """An `argmax` with a density or a likelihood for each probability of an observation that is 0 at every candidate.

    One that is positive at some candidate stays, since an atom outweighs any density.
    """
    if series.operator != "argmax" or any(map(scope.model.is_endless, series.symbols)):
        return series

    def weighed(term: Term) -> Term:
        if not isinstance(term, Prob):
            return term if isinstance(term, Moment | Let) else with_children(term, weighed)
        events = conjuncts(term.event)
        is_observed = any(is_op(each, "=") and any(map(is_dense, each.operands)) for each in events)
        is_weighed = is_observed and {*free_symbols(term)} <= {*series.symbols} and _is_nil(scope, term, series, span)
        are_points = all(is_op(each, "=") and is_dense(each.operands[0]) for each in events)
        return Moment("density" if are_points else "likelihood", events, term.given) if is_weighed else term

    is_dense = partial(is_continuous, scope.model)
    return Aggregate(series.operator, series.symbols, weighed(series.body))


def _is_nil(scope: Scope, chance: Prob, series: Aggregate, span: Span) -> bool:
    domains = [each.among or scope.facts.attained(each.variable) for each in series.symbols]
    for count, values in enumerate(product(*domains), 1):
        limits.require("max_rows", count, "this `argmax`", span)
        at = dict(zip(series.symbols, values, strict=True))
        settings = {canonical(each.written): value for each, value in at.items() if not each.copy > 0}
        if scope.facts.fixed(with_parameters_set(scope, with_values(chance, at), span, settings)) not in (0, UNDEFINED):
            return False
    return True

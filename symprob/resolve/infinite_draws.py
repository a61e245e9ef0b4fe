"""A draw whose rows cannot be listed: its distribution, a parent or its target has infinitely many values."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from symprob import budget, limits
from symprob.errors import ModelError
from symprob.maths.numbers import is_integer, parameters
from symprob.model.distributions import Draw, Listed, NamedDistribution, NoRow, Values, law_terms
from symprob.model.facts import FactBase
from symprob.model.functions import UNDEFINED, fold
from symprob.model.infinite_distributions import InfiniteDistribution
from symprob.model.infinity import few_values, takes_calculus
from symprob.model.support import Finite, Infinite, Integers, Reals, Support
from symprob.model.terms import TRUE, Const, Term, Terms, Value, conjuncts, is_random, mentioned, parameters_in
from symprob.source import Span


def is_beyond_rows(model: FactBase, law: NamedDistribution | Listed, names: Sequence[str]) -> bool:
    """Whether a draw from this distribution, with these parents and known targets, has no table."""
    if isinstance(law, NamedDistribution) and law.has_an_open_size:
        return True
    return isinstance(law, InfiniteDistribution) or model.rests_on_infinite(*names) or takes_calculus(*law_terms(law))


def supports_of(model: FactBase, made: Draw) -> list[Support]:
    """What the draw may give each target. Raises `NoRow` if no values of its parents make a distribution."""
    law, width = made.law, len(made.targets)
    assert isinstance(law, NamedDistribution | Listed)
    _check_constants(made)
    if isinstance(law, InfiniteDistribution):
        return [law.support()] * width
    if isinstance(law, NamedDistribution):
        return [_named_support(model, law, made.condition)] * width
    columns = [[keys[0 if made.from_urn else at] for keys, _ in law.outcomes] for at in range(width)]
    return [_listed_support(model, column, made.condition) for column in columns]


def _check_constants(made: Draw) -> None:
    """Whatever is random or unknown is left for the engine to hold to its range."""
    law = made.law
    if isinstance(law, InfiniteDistribution):
        law.at({})
    elif isinstance(law, NamedDistribution):
        for parameter, term in zip(law.parameters.values(), law.arguments, strict=True):
            if not (is_random(term) or takes_calculus(term) or parameters_in(term)):
                parameter.checked(fold(term, {}))
    elif isinstance(law, Listed) and not law.variables and not made.has_open_contents:
        (row,) = Draw(made.targets, TRUE, law, made.from_urn, ()).rows(lambda _: ()).values()
        if isinstance(row, NoRow):
            raise row


def _named_support(model: FactBase, law: NamedDistribution, condition: Term) -> Support:
    """Only the sizes decide which values there are, so `binomial(5, Θ)` has six."""
    sizes = {at: law.arguments[at] for at, each in enumerate(law.parameters.values()) if not each.may_be_unknown}
    if law.has_an_open_size or (combinations := _combinations(model, tuple(sizes.values()), condition)) is None:
        return Integers()
    found: dict[Value, None] = {}
    fault = None
    for values in combinations:
        known = dict(zip(sizes, map(Const, values), strict=True))
        try:
            its = type(law)(tuple(known.get(at, term) for at, term in enumerate(law.arguments))).at({})
            found |= dict.fromkeys(its.support().positions)
        except NoRow as no_row:
            fault = no_row
    if fault and not found:
        raise fault
    return _finite(found)


def _listed_support(model: FactBase, keys: Sequence[Term], condition: Term) -> Support:
    found: dict[Value, None] = {}
    for key in keys:
        if (combinations := _combinations(model, (key,), condition)) is None:
            return Reals()
        found |= {value: None for (value,) in combinations if value is not UNDEFINED}
    return _finite(found)


def _finite(values: Mapping[Value, None]) -> Finite:
    if not values:
        raise NoRow("no values of the parents give this a value")
    return Finite(tuple(values))


def _combinations(model: FactBase, terms: Terms, condition: Term) -> list[Values] | None:
    """The values that the terms may take together where the condition holds. None if there is no end to them."""
    found: dict[Values, None] = {}
    for values in _listed_parents(model, terms, condition):
        domains = [few_values(fold(term, values), model.variables, model.values) for term in terms]
        if None in domains:
            return None
        found |= dict.fromkeys(product(*(domain or () for domain in domains)))
        limits.require("max_cells", len(found), "this draw")
    numbers = (each for values in found for each in values if not isinstance(each, str) and each is not UNDEFINED)
    for parameter in (name for number in numbers for name in parameters(number)):
        hint = f"state it above, as in `{parameter} = 2`"
        raise ModelError(f"the values of this draw need a number for `{parameter}`", hint=hint)
    return list(found)


def _listed_parents(model: FactBase, terms: Terms, condition: Term) -> Iterator[dict[str, Value]]:
    """Each way to give values to the finite variables in the terms, but for those that the condition rules out."""
    domains = {name: model.values(name) for name in mentioned(*terms) if not model.rests_on_infinite(name)}
    limits.require("max_cells", math.prod(map(len, domains.values())), "this draw")
    for combination in product(*domains.values()):
        budget.check_timeout()
        values = dict(zip(domains, combination, strict=True))
        if not any(_fails(part, values) for part in conjuncts(condition)):
            yield values


def _fails(event: Term, values: Mapping[str, Value]) -> bool:
    return isinstance(known := fold(event, values), Const) and known.value is not True


def may_hold(model: FactBase, condition: Term) -> bool:
    """False if a part of the condition is about one finite variable, and no value of that meets the condition."""
    alone = (part for part in conjuncts(condition) if len(mentioned(part)) == 1)
    return all(next(_listed_parents(model, (part,), condition), None) is not None for part in alone)


def widest(first: Support, second: Support) -> Infinite:
    """The support of a mixture of the two, of which at least one is infinite."""

    return Integers() if is_all_whole(first) and is_all_whole(second) else Reals()


def is_all_whole(support: Support) -> bool:
    return isinstance(support, Integers | Finite) and all(map(is_integer, support.positions))


def holds(whole: Support, part: Support) -> bool:
    """Whether each value of the second support is in the first."""
    if isinstance(whole, Infinite):
        return widest(whole, part) == whole
    return isinstance(part, Finite) and all(value in whole.positions for value in part.values)


def refuse_same_rows(model: FactBase, made: Draw, span: Span) -> None:
    """Refuses an overlap that the form of two conditions shows. The engine finds any other."""
    target, parts = made.targets[0], set(conjuncts(made.condition))
    for earlier in model.draws.get(target, ()):
        if (its := set(conjuncts(earlier.condition))) <= parts or parts <= its:
            message = f"line {line_of(model, earlier)} already draws `{target}`"
            raise ModelError(message, span, "the conditions of two draws must not overlap")


def line_of(model: FactBase, made: Draw) -> int:
    facts = (fact for topic in model.topics.about(made.targets) for _, fact in topic.facts)
    return next(fact.span.line for fact in facts if fact.content is made)


def hand_over_facts(model: FactBase, name: str) -> None:
    """The facts above that are about a variable take calculus from the moment that it has infinitely many values."""
    for topic in model.topics.about([name]):
        for _, fact in topic.facts:
            if fact not in model.calculus_facts and model.takes_calculus(fact.content):
                model.journal.put(model.calculus_facts, fact, None)

"""The joint density or mass of some variables, as the product of what the facts give for each."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from symprob.maths.calculus.forms import NoRule
from symprob.model.distributions import Bernoulli, Draw, Listed, NamedDistribution, StatedPiece
from symprob.model.facts import FactBase
from symprob.model.infinite_distributions import Continuous, JointNormal
from symprob.model.rewrite import without_lets
from symprob.model.support import Reals
from symprob.model.terms import (
    FALSE,
    TRUE,
    Const,
    DummyVariable,
    Moment,
    Param,
    Prob,
    RandomVar,
    Term,
    ValueSymbol,
    all_of,
    is_op,
    mentioned,
    op,
    replaced,
)
from symprob.teaching.explain.integration.formula_reading import FormulaReader, signed_sum

GivenValues: TypeAlias = Mapping[Term, Term]  # the value of each variable, which may hold dummies


class WeightFactor(NamedTuple):
    """A density or a mass, with its formula on each range, and 0 elsewhere. One with no pieces is worked out apart."""

    symbol: Term
    pieces: tuple[tuple[Term, Term], ...] = ()
    is_as_written: bool = False  # or else the formulas are to be simplified
    sources: tuple[str, ...] = ()  # the named distribution of each piece, or "given"


def is_continuous_term(model: FactBase, term: Term) -> bool:
    is_of_reals = any(isinstance(model.variables[name].support, Reals) for name in model.bases(mentioned(term)))
    return is_of_reals and not (isinstance(term, RandomVar) and is_op(without_lets(model, term), "floor", "ceil"))


def equation(variable: Term, value: Term) -> Term:
    if value in (TRUE, FALSE) and isinstance(value, Const) and isinstance(value.value, bool):
        return variable if value.value else op("not", variable)
    return op("=", variable, value)


def likelihood(model: FactBase, values: GivenValues, given: Term = TRUE) -> Prob | Moment:
    """The probability of these values, or their density if one is continuous."""
    if any(is_continuous_term(model, each) for each in values):
        return Moment("density", tuple(op("=", *pair) for pair in values.items()), given)
    return Prob(all_of(equation(*pair) for pair in values.items()), given)


def lower_case_symbol(variable: RandomVar) -> ValueSymbol:
    return ValueSymbol(variable.name, 0, variable.name.lower())


def point_for(formulas: FormulaReader, subject: Term) -> Term:
    """The symbol at which the subject's density or CDF is worked out."""
    return lower_case_symbol(subject) if isinstance(subject, RandomVar) else Param(formulas.new_name("t"))


def with_parents(model: FactBase, names: Iterable[str], stop: Iterable[str] = ()) -> list[str]:
    """The variables with all that their draws need, parents first, up to those in `stop`."""
    found, seen = list[str](), set(stop)

    def visit(name: str) -> None:
        if name not in seen:
            seen.add(name)
            draws = model.draws.get(name, ())
            for parent in model.bases([*model.parents.get(name, ()), *(each for it in draws for each in it.parents)]):
                visit(parent)
            for target in draws[0].targets if draws and not draws[0].from_urn else (name,):
                seen.add(target)
                found.append(target)

    for each in model.bases(list(names)):
        visit(each)
    return found


def is_upstream(model: FactBase, observed: Iterable[str], names: Iterable[str]) -> bool:
    """Whether the observed variables bear on these only as their parents or earlier ancestors, or not at all."""
    observed = list(observed)
    return set(with_parents(model, names, observed)).isdisjoint(with_parents(model, observed))


def dummies_for(formulas: FormulaReader, variables: Iterable[Term]) -> tuple[FormulaReader, dict[Term, Term]]:
    """A dummy for each variable, named after it, and the formulas with an axis for each."""
    found: dict[Term, Term] = {}
    for variable in variables:
        is_whole = not is_continuous_term(formulas.engine.model, variable)
        name = variable.name.lower() if isinstance(variable, RandomVar) else "k" if is_whole else "t"
        name = formulas.new_name(name if re.fullmatch(r"\w\d*", name) else name[0], is_whole)
        formulas, found[variable] = formulas.with_dummy(name, is_whole), DummyVariable(name)
    return formulas, found


def factors_for(model: FactBase, names: Sequence[str], values: GivenValues) -> list[WeightFactor]:
    """A factor for each of these variables given its parents, where all have their values."""
    found: dict[tuple[str, ...], WeightFactor] = {}
    for name in names:
        draws = model.draws.get(name, ())
        if any(each.from_urn or isinstance(each.law, JointNormal) for each in draws):
            raise NoRule("the draw has no density of its own")
        if (targets := draws[0].targets if draws else (name,)) not in found:
            above = model.bases([*model.parents.get(name, ()), *(each for draw in draws for each in draw.parents)])
            parents = [RandomVar(each) for each in above if each not in targets]
            given = all_of(equation(each, values[each]) for each in parents)
            symbol = likelihood(model, {each: values[each] for each in map(RandomVar, targets)}, given)
            pieces = [_piece(model, draw, values) for draw in draws]
            is_as_written = not any(isinstance(draw.law, Continuous) for draw in draws)
            sources = tuple(it.law.title if isinstance(it.law, NamedDistribution) else "given" for it in draws)
            formulas = tuple(filter(None, pieces)) if all(pieces) else ()
            found[targets] = WeightFactor(symbol, formulas, is_as_written, sources)
    return list(found.values())


def _piece(model: FactBase, draw: Draw, values: GivenValues) -> tuple[Term, Term] | None:
    law, value = draw.law, values[RandomVar(draw.targets[0])]
    if isinstance(law, StatedPiece) and law.kind != "cdf" and not law.is_relative:
        where, formula = law.range, law.formula
    elif isinstance(law, Continuous):
        where, formula = law.covers(value), law.density(value)
    elif isinstance(law, NamedDistribution) and law.has_formulas_for_its_ends():
        where, formula = law.covers(value), law.mass(value)
    elif isinstance(law, Bernoulli) and draw.parents and isinstance(value, Const):
        where, formula = TRUE, law.mass(value)
    elif isinstance(law, Listed) and draw.parents and not law.relative and len(draw.targets) == 1:
        if not all(isinstance(each, Const) for each in (value, *(key for (key,), _ in law.outcomes))):
            return None
        where, formula = TRUE, signed_sum(weight for (key,), weight in law.outcomes if key == value)
    else:
        return None
    where, formula = (without_lets(model, each) for each in (all_of([draw.condition, where]), formula))
    return replaced(where, values), replaced(formula, values)

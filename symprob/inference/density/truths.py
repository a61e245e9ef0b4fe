"""Where a claim about quantities holds, over the parameters and the symbols that stand for infinitely many values."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TypeAlias

from sympy import Expr, S, Symbol

from symprob.inference.density.term_values import TermValues, symbol_for
from symprob.inference.unroll import symbol_values
from symprob.maths.calculus.forms import NoRule
from symprob.maths.calculus.iterated import Patch, totalled, value_on
from symprob.maths.calculus.least_points import least_point
from symprob.maths.calculus.regions import Region, cases
from symprob.maths.calculus.signs import NIL
from symprob.maths.numbers import UndefinedValue
from symprob.model.facts import FactBase
from symprob.model.terms import Moment, RandomVar, Term, Value, ValueSymbol, free_symbols, walk, with_values
from symprob.model.whole_terms import is_whole_by_form

Truths: TypeAlias = list[tuple[Region, bool | UndefinedValue]]


def endless_symbols(model: FactBase, term: Term) -> dict[ValueSymbol, Symbol]:
    return {symbol: symbol_for(model, symbol) for symbol in free_symbols(term) if model.is_endless(symbol)}


def with_symbols(region: Region, model: FactBase, term: Term) -> Region:
    """The region with an axis for each of the term's symbols that stands for infinitely many values."""
    axes = region.axes
    for symbol, x in endless_symbols(model, term).items():
        axes = axes.adding(x, is_whole=is_whole_by_form(model, RandomVar(symbol.variable)))
    return region if axes is region.axes else region.on(axes)


def instances(model: FactBase, formula: Term) -> Iterator[tuple[dict[ValueSymbol, Value], Term]]:
    """The formula at each value of its symbols that have finitely many."""
    listed = [symbol for symbol in free_symbols(formula) if not model.is_endless(symbol)]
    return ((values, with_values(formula, values)) for values in symbol_values(model, listed))


def truth_cases(formula: Term, at: TermValues) -> Truths:
    """Whether it holds, or why it is undefined, in each case. Its only symbols have infinitely many values."""

    def truth(region: Region) -> bool | UndefinedValue:
        try:
            return at.on(region).holds(formula)
        except UndefinedValue as fault:
            return fault

    found = cases(with_symbols(at.region, at.model, formula), truth)
    if not (spread := _spread_symbols(at.model, formula)):
        return found
    if not any(holds is True and not _is_thin(region, spread) for region, holds in found):
        return found
    return [(region, holds) for region, holds in found if holds is not False or not _is_thin(region, spread)]


def _spread_symbols(model: FactBase, formula: Term) -> list[Symbol]:
    """The real symbols at which it takes a density. That may have any value on a set of no volume, such as an edge."""
    densities = (part for part in walk(formula) if isinstance(part, Moment) and part.kind == "density")
    found = {each: x for density in densities for each, x in endless_symbols(model, density).items()}
    return [x for each, x in found.items() if not is_whole_by_form(model, RandomVar(each.variable))]


def _is_thin(region: Region, symbols: Sequence[Symbol]) -> bool:
    return any(signs == NIL and each.has_free(*symbols) for each, signs in region.brackets)


def points_where(wanted: bool, found: Truths, symbols: Sequence[Symbol]) -> Iterator[dict[Symbol, Expr]]:
    """A point of each case whose truth is as wanted. Raises `NoRule` at the end, if one may have been missed."""
    is_open = False
    regions = sorted((region for region, truth in found if truth is wanted), key=lambda each: len(each.solved))
    sizes = [each for each in symbols if regions and each in regions[0].axes.whole - set(regions[0].axes.inner)]
    points = (least_point(region, symbols, sizes) for region in regions)
    for point, is_settled in sorted(points, key=lambda each: _total_size(each[0], sizes)) if sizes else points:
        is_open |= not is_settled
        yield from [] if point is None else [point]
    if is_open:
        raise NoRule("no rule proves it, and no counterexample was found")


def _total_size(point: dict[Symbol, Expr] | None, sizes: Sequence[Symbol]) -> int:
    return sum(int(point[each]) for each in sizes) if point else 0


def holds_for_each_value(formula: Term, at: TermValues) -> bool:
    """Whether a fact holds at each value of its symbols at which it is defined, and is defined at some."""
    is_defined = False
    for _, instance in instances(at.model, formula):
        if not (symbols := list(endless_symbols(at.model, instance).values())):
            value = at.or_nan(instance)
            is_defined, holds = is_defined or value is not S.NaN, value != 0
        else:
            found = truth_cases(instance, at)
            is_defined |= any(truth is True for _, truth in found)
            # A single value may be past deciding, so the wide cases come first.
            failing = sorted(
                (region for region, truth in found if truth is False), key=partial(_is_thin, symbols=symbols)
            )
            holds = not any(_has_a_point(region, symbols, at.region) for region in failing)
        if not holds:
            return False
    return is_defined


def _has_a_point(region: Region, symbols: Sequence[Symbol], outer: Region) -> bool:
    """Whether the region has volume in its real symbols, or a point in its whole ones, throughout the outer one."""
    if value_on(outer, totalled(Patch(region, S.Infinity), symbols)) != 0:
        return True
    if _is_thin(region, symbols) and not region.axes.whole.issuperset(symbols) and not region.is_empty():
        raise NoRule("it may fail at a single value")
    return False

"""A point of a region at which its sizes are least, or a proof that it has none."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import count, islice

from sympy import Expr, Symbol

from symprob.maths.calculus.cells import Segment, inside, segments
from symprob.maths.calculus.forms import INFINITE, NoRule, linear, with_symbols_set
from symprob.maths.calculus.regions import Axes, Region, cases
from symprob.maths.calculus.sample_points import points_of
from symprob.maths.calculus.sequences import Progression, solutions
from symprob.maths.calculus.signs import NEGATIVE, NIL, NONNEGATIVE, NONPOSITIVE, Bracket

_MOST_SIZES = 12  # that are tried, where other symbols are bounded too


def least_point(
    region: Region, symbols: Sequence[Symbol], sizes: Sequence[Symbol]
) -> tuple[dict[Symbol, Expr] | None, bool]:
    """A point if one is found, and whether that or its absence is settled. `sizes` are whole, and should be small."""
    n = next((each for each in sizes if each not in region.solved), None)
    if sizes and region.is_empty():
        return None, True
    if n is not None and (runs := _values_of(n, region)) is not None:
        values = sorted(value for run in runs for value in _first_values(run))
        is_all = len(values) < _MOST_SIZES
        for value in values[:_MOST_SIZES]:
            point, is_settled = least_point(
                Region(region.axes, [Bracket(n - value, NIL), *region.brackets]), symbols, sizes
            )
            if point is not None:
                return point, True
            is_all &= is_settled
        if is_all or _is_empty_by_induction(region, n, values[0]):
            return None, True
    point = next(points_of(region, symbols), None)
    return point, point is not None or region.is_empty() or _has_a_broken_size(region, sizes)


def solved_for_a_size(region: Region) -> list[Region]:
    """The region in parts, with plain bounds on a whole symbol in place of conditions such as 2^n > 5 n."""
    for n in sorted(region.axes.whole - region.solved.keys(), key=str):
        own = [each for each in region.brackets if region.reduced(each.expression).free_symbols == {n}]
        hard = [each for each in own if not _is_a_bound(region.reduced(each.expression), n)]
        if not hard or any(each.expression.free_symbols != {n} for each in hard):
            continue
        runs = _values_of(n, region, is_exact=True)
        if runs is not None and all(run.step == 1 or run.first == run.last for run in runs):
            rest = Region(region.axes, (each for each in region.brackets if each not in hard))
            return [
                part for first, last, _ in _joined(runs) for part in solved_for_a_size(_between(rest, n, first, last))
            ]
    return [region]


def _joined(runs: Sequence[Progression]) -> list[Progression]:
    found: list[Progression] = []
    for run in sorted(runs):
        found.append(run._replace(first=found.pop().first) if found and found[-1].last + 1 == run.first else run)
    return found


def _between(region: Region, n: Symbol, first: Expr, last: Expr) -> Region:
    return region.where(n - first, NIL) if first == last else inside(region, n, Segment(first, last))


def _is_a_bound(expression: Expr, n: Symbol) -> bool:
    return (line := linear(expression, n)) is not None and all(each.is_Rational for each in line)


def _has_a_broken_size(region: Region, sizes: Sequence[Symbol]) -> bool:
    values = (region.reduced(each) for each in sizes)
    return any(not value.free_symbols and not region.has(value - region.floor(value), NIL) for value in values)


def _values_of(n: Symbol, region: Region, is_exact: bool = False) -> list[Progression] | None:
    """The values that the brackets on n alone leave it; or, unless `is_exact`, those that its bounds do."""
    reduced = (Bracket(region.reduced(each), signs) for each, signs in region.brackets)
    own = [each for each in reduced if each.expression.free_symbols == {n}]
    with suppress(NoRule):
        lines = [each for each in own if _is_a_bound(each.expression, n)]
        if not (parts := segments(n, lines, Region(Axes()), is_whole=True)):
            return []
        if parts[0].low in INFINITE:
            return None
        with suppress(NoRule):
            return solutions(own, n, Segment(parts[0].low, parts[-1].high))
        return None if is_exact else [Progression(*each, 1) for each in parts]
    return None


def _first_values(run: Progression) -> list[Expr]:
    return [value for value in islice(count(run.first, run.step), _MOST_SIZES) if value <= run.last]


def _is_empty_by_induction(region: Region, n: Symbol, first: Expr) -> bool:
    """Whether one of its brackets fails at the first n, and its expression only moves away as n grows."""
    for expression, signs in region.brackets:
        others = (each for each in region.brackets if n not in each.expression.free_symbols)
        wide = Region(region.axes, [*others, Bracket(n - first, NONNEGATIVE)])
        for side in (side for side in (1, -1) if -side not in signs and expression.has_free(n)):
            start = NEGATIVE if 0 in signs else NONPOSITIVE
            rise = with_symbols_set(expression, {n: n + 1}) - expression
            with suppress(NoRule):
                if _always(wide, side * with_symbols_set(expression, {n: first}), start) and _always(
                    wide, side * rise, NONPOSITIVE
                ):
                    return True
    return False


def _always(region: Region, expression: Expr, signs: frozenset[int]) -> bool:
    found = cases(region, lambda part: part.defines(expression) and part.has(part.settled(expression), signs))
    return all(holds or part.is_empty() for part, holds in found)

"""The values that a formula takes over some regions."""

from collections.abc import Iterable, Iterator
from functools import cmp_to_key

import sympy
from sympy import Expr, S, Symbol

from symprob.maths.calculus.cells import WHOLE_LINE, Cell, cut_up
from symprob.maths.calculus.feasibility import polynomial_image
from symprob.maths.calculus.forms import INFINITE, NoRule, linear, with_symbols_set
from symprob.maths.calculus.iterated import Patch
from symprob.maths.calculus.regions import Axes, Region
from symprob.maths.calculus.sample_points import points_of
from symprob.maths.calculus.signs import POSITIVE, Bracket
from symprob.maths.conditions import End, Interval
from symprob.maths.numbers import from_sympy, order


def image_of(patches: Iterable[Patch]) -> list[Interval]:
    """The values that the patches take, each on its own region: ascending, and not touching."""
    lines: dict[Symbol, list[list[Bracket]]] = {}
    parts = [part for each in patches if not each.region.is_empty() for part in _values_on(each, lines)]
    parts += (part for x, cases in lines.items() for part in _on_a_line(x, cases))
    found: list[Interval] = []
    for part in sorted(parts, key=cmp_to_key(_by_lower_end)):
        last = found[-1] if found else None
        gap = (
            -1
            if last is None or last.high.value is None or part.low.value is None
            else order(part.low.value, last.high.value)
        )
        if last is None or gap > 0 or (gap == 0 and part.low.point is None and last.high.point is None):
            found.append(part)
        elif _compared(part.high, last.high, 1) > 0:
            found[-1] = Interval(last.low, part.high)
    return found


def _by_lower_end(a: Interval, b: Interval) -> int:
    return _compared(a.low, b.low, -1)


def _compared(a: End, b: End, outwards: int) -> int:
    """The order of two lower ends, or with an `outwards` of 1, of two upper ones."""
    if a.value is None or b.value is None:
        return outwards * ((a.value is None) - (b.value is None))
    return order(a.value, b.value) or outwards * ((a.point is not None) - (b.point is not None))


def _values_on(patch: Patch, lines: dict[Symbol, list[list[Bracket]]]) -> list[Interval]:
    """The brackets on a lone symbol go to `lines` instead, since several patches may be needed to fill an interval."""
    region, formula = patch
    brackets = [Bracket(region.reduced(each), signs) for each, signs in region.brackets]
    own = [each for each in brackets if not each.expression.free_symbols.isdisjoint(formula.free_symbols)]
    is_alone = formula.is_Symbol and all(each.expression.free_symbols == {formula} for each in own)
    is_whole = any(not region.axes.whole.isdisjoint(each.free_symbols) for each in (formula, *dict(own)))
    if is_whole:
        raise NoRule("its values follow those of a whole number, and so are no interval")
    if (is_alone or not formula.free_symbols) and formula not in INFINITE:
        others = Region(region.axes, (each for each in brackets if each not in own))
        if next(points_of(others, ()), None) is not None:
            if not is_alone:
                return [_point(formula)]
            lines.setdefault(formula, []).append(own)
            return []
    elif (found := polynomial_image(formula, brackets)) is not None:
        return found
    raise NoRule("no rule solves the facts for the parameters")


def _point(value: Expr) -> Interval:
    return Interval(end := End(from_sympy(value), {}), end)


def _on_a_line(x: Symbol, cases: list[list[Bracket]]) -> Iterator[Interval]:
    """Where the brackets of some case all hold. Cases may differ by whether one u is whole, as for `X < u`."""
    ground, tests = Region(Axes()), {each.expression for case in cases for each in case}
    floors = {its: floor.args[0] for its in tests for floor in its.atoms(sympy.floor) if _is_its_rest(its, floor)}
    inner = set(floors.values())
    u = inner.pop() if len(inner) == 1 and linear(next(iter(inner)), x) else None

    def holds_with(cell: Cell, rest: Expr) -> bool:
        """Where u is this much above a whole number."""
        fixed = {} if u is None else {its: its.xreplace({sympy.floor(u): u - rest}).expand() for its in floors}
        return any(cell.meets(Bracket(fixed.get(its, its), signs) for its, signs in case) for case in cases)

    def holds(cell: Cell) -> bool:
        is_allowed = holds_with(cell, S.Half)
        if u is not None and holds_with(cell, S.Zero) != is_allowed:
            if not INFINITE.isdisjoint(cell.segment):
                raise NoRule("its values are infinitely many points or intervals")
            below = ground.floor(with_symbols_set(u, {x: sum(cell.segment) / 2}))
            cell.meets([Bracket(u - below, POSITIVE), Bracket(below + 1 - u, POSITIVE)])  # which cuts it there
        return is_allowed

    for segment, is_allowed in cut_up(Cell(ground, x, WHOLE_LINE), holds):
        if is_allowed:
            yield Interval(*(End(None if end in INFINITE else from_sympy(end), None) for end in segment))
        at_the_cut = (
            (Bracket(with_symbols_set(its, {x: segment.low}), signs) for its, signs in case) for case in cases
        )
        if segment.low not in INFINITE and any(map(ground.meets, at_the_cut)):
            yield _point(segment.low)


def _is_its_rest(test: Expr, floor: Expr) -> bool:
    """Whether the test is a multiple of u - floor(u)."""
    return bool(((test / (floor.args[0] - floor)).cancel()).is_Rational)

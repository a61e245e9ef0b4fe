"""Integrals and sums over many symbols, done one symbol at a time, in the first order that the rules can finish.

Any order gives the same result if the integrand never changes sign, or is absolutely integrable (Tonelli and Fubini).
The caller sees to that.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple, TypeAlias

import sympy
from sympy import Add, Expr, Integer, Mul, S, Symbol

from symprob.maths.calculus.asymptotics import Beside, limit
from symprob.maths.calculus.cells import segments
from symprob.maths.calculus.forms import INFINITE, NoRule, coefficients, fresh, linear, multiplied_out, with_symbols_set
from symprob.maths.calculus.integrals import Leeway, extended_sum, integral
from symprob.maths.calculus.regions import Axes, Region, cases
from symprob.maths.calculus.series import series
from symprob.maths.calculus.signs import NIL, NONNEGATIVE, NONZERO, POSITIVE, Bracket
from symprob.maths.graphs import Groups

_Step: TypeAlias = Callable[[], Iterable["Patch"]]

_MOST_RESIDUES = 1_000
_FEW_VALUES = 12  # of a whole symbol, which are put in one by one before any rule is tried
_MOST_VALUES = 500  # and these after all have failed


class Patch(NamedTuple):
    """A formula on a region, and 0 elsewhere. Several patches stand for their sum, so they may overlap.

    The formula may be an infinity, or NaN where the function is undefined.
    """

    region: Region
    formula: Expr

    def changed(self, values: dict[Symbol, Expr]) -> "Patch":
        """The patch after a change of variables, with no Jacobian."""
        plain = Region(self.region.axes)
        brackets = (
            Bracket(plain.reduced(with_symbols_set(each, values)), signs) for each, signs in self.region.brackets
        )
        return Patch(Region(plain.axes, brackets), plain.reduced(with_symbols_set(self.formula, values)))

    def floors(self) -> list[Expr]:
        holders = (self.formula, *(each.expression for each in self.region.brackets))
        return sorted({floor for each in holders for floor in each.atoms(sympy.floor)}, key=sympy.default_sort_key)


def is_special(formula: Expr) -> bool:
    return formula in INFINITE or formula is S.NaN


def value_on(region: Region, patches: Iterable[Patch]) -> Expr:
    """The sum of the patches throughout the region, which is split where one of them ends."""
    return extended_sum([region.reduced(each.formula) for each in patches if region.meets(each.region.brackets)])


def value_beside(patches: Iterable[Patch], x: Symbol, end: Expr, side: int, outer: Region) -> Expr:
    """The formula for the sum of the patches just above an end, or with a `side` of -1 just below it."""
    beside, own = Beside(outer, x, end, side), set(outer.brackets)
    inside = (each for each in patches if beside.meets(b for b in each.region.brackets if b not in own))
    return extended_sum([outer.reduced(each.formula) for each in inside])


def limit_of(patches: Iterable[Patch], x: Symbol, end: Expr, side: int, outer: Region) -> Expr:
    """The limit of the sum of the patches from one side."""
    formula = value_beside(patches, x, end, side, outer)
    return formula if is_special(formula) else limit(formula, x, end, side, outer)


def totalled(patch: Patch, symbols: Sequence[Symbol], converges: bool = False) -> list[Patch]:
    """The patch integrated over the symbols, or summed over those that are whole. Later ones are tried first.

    What has no closed form in any order may stay as an `Integral` or a `Sum`, where it is proved to converge,
    or the caller knows that it does.
    """
    patch, symbols = _without_floors_of_reals(patch, symbols)
    found = [patch]
    for block in _blocks(patch, symbols):
        found = gathered(part for each in found for part in _over_a_block(each, block, converges))
    return found


def gathered(patches: Iterable[Patch]) -> list[Patch]:
    """The same sum, with one patch for each region."""
    alike: dict[frozenset[Bracket], list[Patch]] = {}
    for patch in patches:
        alike.setdefault(frozenset(patch.region.brackets), []).append(patch)
    sums = (Patch(each[0].region, extended_sum([part.formula for part in each])) for each in alike.values())
    return [each for each in sums if each.formula != 0]


def _without_floors_of_reals(patch: Patch, symbols: Sequence[Symbol]) -> tuple[Patch, list[Symbol]]:
    """floor(g) becomes a whole k that is summed, with k <= g < k + 1."""
    listed = list(symbols)
    while floor := next((each for each in patch.floors() if _is_of_reals(each, listed, patch.region)), None):
        k = fresh("k#floor", patch.formula, *listed, *(each for each, _ in patch.region.brackets))
        region, formula = patch.changed({floor: k})
        ends = Bracket(floor.args[0] - k, NONNEGATIVE), Bracket(k + 1 - floor.args[0], POSITIVE)
        patch = Patch(Region(region.axes.adding(k, is_whole=True), (*region.brackets, *ends)), formula)
        listed.insert(0, k)
    return patch, listed


def _is_of_reals(floor: Expr, symbols: Sequence[Symbol], region: Region) -> bool:
    return any(floor.has_free(each) and each not in region.axes.whole for each in symbols)


def _blocks(patch: Patch, symbols: Sequence[Symbol]) -> list[list[Symbol]]:
    """The symbols in groups that no factor or bracket ties together."""
    groups = Groups[Symbol]()
    for part in (*symbols, *Mul.make_args(patch.formula), *(each.expression for each in patch.region.brackets)):
        if tied := [each for each in symbols if each in part.free_symbols] if not part.is_Symbol else [part]:
            groups.join(tied)
    blocks = ([each for each in symbols if each in group] for group in map(set, groups.all()))
    return [block for block in blocks if block]


def _over_a_block(patch: Patch, symbols: Sequence[Symbol], converges: bool) -> list[Patch]:
    try:
        return _in_some_order(patch, symbols, Leeway(False, converges))
    except NoRule:
        return _in_some_order(patch, symbols, Leeway(True, converges))


def _in_some_order(patch: Patch, symbols: Sequence[Symbol], leeway: Leeway) -> list[Patch]:
    obstacle: NoRule | None = None
    for x, step in _first_steps(patch, symbols, leeway):
        rest = [each for each in symbols if each != x]
        try:
            parts = gathered(step())
            return gathered(each for part in parts for each in _in_some_order(part, rest, leeway)) if rest else parts
        except NoRule as why:
            obstacle = obstacle or why
    assert obstacle
    raise obstacle


def _first_steps(patch: Patch, symbols: Sequence[Symbol], leeway: Leeway) -> Iterator[tuple[Symbol, _Step]]:
    """Ways to be rid of one symbol, the likeliest to succeed first. Only a finite sum may stay inside another."""
    ranges = ((x, values) for x in symbols if (values := _few_values(patch.region, x)) is not None)
    shortest = cache(lambda: sorted(ranges, key=lambda each: len(each[1]))[:1])

    def by_value() -> Iterator[tuple[Symbol, _Step]]:
        return ((x, partial(_at_each, patch, x, values)) for x, values in shortest())

    is_first = len(symbols) > 1 and any(len(values) <= _FEW_VALUES for _, values in shortest())
    yield from by_value() if is_first else ()
    for x in sorted(symbols, key=lambda each: (_difficulty(patch, each) if symbols[1:] else 0, -symbols.index(each))):
        yield x, partial(_without, patch, x, leeway, is_last=len(symbols) == 1)
    yield from () if is_first else by_value()


def _few_values(region: Region, n: Symbol) -> range | None:
    """A short range that holds all the values of a whole symbol, if the brackets on it alone give one."""
    if n not in region.axes.whole:
        return None
    own = [each for each in region.brackets if each.expression.free_symbols == {n}]
    with suppress(NoRule):
        plain = [each for each in own if not each.expression.has(sympy.floor, sympy.Integral, sympy.Sum)]
        parts = segments(n, plain, Region(Axes()), True)
        low, high = (parts[0].low, parts[-1].high) if parts else (S.One, S.Zero)
        return range(low, high + 1) if high - low < _MOST_VALUES else None
    return None


def _at_each(patch: Patch, n: Symbol, values: range) -> Iterator[Patch]:
    own, ground = [each for each in patch.region.brackets if each.expression.free_symbols == {n}], Region(Axes())
    rest = Patch(Region(patch.region.axes, (each for each in patch.region.brackets if each not in own)), patch.formula)
    for value in map(Integer, values):
        is_allowed = ground.meets(Bracket(with_symbols_set(each, {n: value}), signs) for each, signs in own)
        if is_allowed and not (part := rest.changed({n: value})).region.is_plainly_empty:
            yield part


def _difficulty(patch: Patch, x: Symbol) -> tuple[bool, int, bool, int]:
    """Equations go first. Then a symbol with plain bounds, a real one before a whole one, and one with few cases."""
    lines = [(linear(each, x), signs) for each, signs in patch.region.brackets if each.has_free(x)]
    is_whole = x in patch.region.axes.whole
    is_fixed = any(line and signs == NIL and (abs(line[0]) == 1 or not is_whole) for line, signs in lines)
    curved = sum(not line or bool(line[0].free_symbols) for line, _ in lines)
    return not is_fixed, curved, is_whole, len(lines)


def _without(patch: Patch, x: Symbol, leeway: Leeway, is_last: bool) -> Iterator[Patch]:
    """The patch integrated or summed over one symbol."""
    for part in _by_residue(patch, x) if x in patch.region.axes.whole else [patch]:
        if not (outer := part.region.without(x)).is_plainly_empty:
            yield from map(Patch._make, cases(outer, partial(_total, part, x, leeway, is_last)))


def _total(patch: Patch, x: Symbol, leeway: Leeway, is_last: bool, outer: Region) -> Expr:
    is_whole, own = (
        x in patch.region.axes.whole,
        [each for each in patch.region.brackets if each.expression.has_free(x)],
    )
    if is_whole and (total := _less_single_points(patch, x, own, leeway, outer)) is not None:
        return total
    if not (found := segments(x, own, outer, is_whole)):
        return S.Zero
    if is_special(patch.formula):
        return patch.formula
    scale, body = _factors_apart(outer.reduced(patch.formula), x)
    if scale == 0:
        return S.Zero
    if not (is_last or (is_whole and not any(end in INFINITE for segment in found for end in segment))):
        leeway = leeway._replace(may_stay=False)
    try:
        value = extended_sum([(series if is_whole else integral)(body, x, each, outer, leeway) for each in found])
    except NoRule:
        _split_by_value(outer, [body, *(end for segment in found for end in segment)])
        raise
    if not is_special(value):
        return scale * value
    return sign * value if (sign := outer.sign(scale)) else S.Zero


def _less_single_points(patch: Patch, n: Symbol, own: Sequence[Bracket], leeway: Leeway, outer: Region) -> Expr | None:
    """A polynomial's sum over n ≠ a, as the whole sum less its term at a. That needs no cases for where a lies."""
    lines = {each: linear(outer.reduced(each.expression), n) for each in own if each.signs == NONZERO}
    holes = {each: -line[1] * line[0] for each, line in lines.items() if line and abs(line[0]) == 1}
    holes = {each: point for each, point in holes.items() if point.free_symbols and outer.is_whole(point)}
    formula, others = outer.reduced(patch.formula), [each for each in own if each not in holes]
    if not holes or is_special(formula) or not all(linear(each.expression, n) for each in others):
        return None
    if not (of := coefficients(formula, n)) or not all(map(outer.defines, of)):
        return None
    parts, points = segments(n, others, outer, is_whole=True), list[Expr]()
    if any(end in INFINITE for part in parts for end in part):
        return None
    for point in holes.values():
        is_inside = outer.meets(Bracket(with_symbols_set(each, {n: point}), signs) for each, signs in others)
        points += [point] if is_inside and all(outer.has(point - each, NONZERO) for each in points) else []
    whole = (series(formula, n, part, outer, leeway) for part in parts if formula != 0)
    return Add(*whole, *(-with_symbols_set(formula, {n: point}) for point in points))


def _split_by_value(outer: Region, obstacles: Sequence[Expr]) -> None:
    """If a whole symbol in these has few values on the region, split the region, so that the rule meets numbers."""
    for n in sorted(set().union(*(each.free_symbols for each in obstacles)), key=str):
        for value in _few_values(outer, n) or ():
            outer.has(n - value, NIL)


def _factors_apart(formula: Expr, x: Symbol) -> tuple[Expr, Expr]:
    """The factors that do not hold x, and the rest."""
    if not formula.has_free(x):
        return formula, S.One
    scale, body = formula.as_independent(x, as_Add=False)
    return scale, body


def _by_residue(patch: Patch, n: Symbol) -> list[Patch]:
    """Where n is in floor(n/3), one patch each for 3n, 3n + 1 and 3n + 2."""
    terms = (term for each in patch.floors() for term in Add.make_args(multiplied_out(each.args[0])))
    modulus = math.lcm(*(term.as_coeff_Mul()[0].q for term in terms if term.has_free(n)))
    if modulus > _MOST_RESIDUES:
        raise NoRule(f"a sum would be split into {modulus} residues")
    return [patch.changed({n: modulus * n + residue}) for residue in range(modulus)] if modulus > 1 else [patch]

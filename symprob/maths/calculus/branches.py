"""Cases as one formula with as few branches as will do, each under a short condition."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import sympy
from sympy import Expr, S, Symbol

from symprob.maths.calculus.forms import NoRule, linear, multiplied_out
from symprob.maths.calculus.iterated import Patch, is_special
from symprob.maths.calculus.regions import Region, cases
from symprob.maths.calculus.short_forms import is_zero_on, short_form
from symprob.maths.calculus.signs import (
    ANY_SIGN,
    NEGATIVE,
    NIL,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    Signs,
    scaled,
)

T = TypeVar("T")

_RELATIONS = {
    POSITIVE: sympy.Gt,
    NONNEGATIVE: sympy.Ge,
    NEGATIVE: sympy.Lt,
    NONPOSITIVE: sympy.Le,
    NIL: sympy.Eq,
    NONZERO: sympy.Ne,
}


@dataclass(eq=False)
class _Case:
    region: Region
    formula: Expr
    signs: dict[Expr, Signs] = field(default_factory=dict)  # of each tested expression that is defined on it
    _fits: dict[Expr, bool] = field(default_factory=dict)

    def fits(self, formula: Expr) -> bool:
        """Whether another case's formula is right here too. Where this is undefined, that must be as well."""
        if formula not in self._fits:
            self._fits[formula] = formula == self.formula or (not is_special(formula) and self._agrees(formula))
        return self._fits[formula]

    @staticmethod
    def _is_zero(region: Region, gap: Expr) -> bool:
        """By algebra, or by an equation of the region that is solved for no symbol, such as (1 - p)^n = 1."""
        unsolved = any(signs == NIL and region.reduced(test) != 0 for test, signs in region.brackets)
        return is_zero_on(region, gap) or (unsolved and region.defines(gap, False) and region.surely(gap, NIL))

    def _agrees(self, formula: Expr) -> bool:
        if (
            not self.region.solved
            and not is_special(self.formula)
            and not self._is_zero(self.region, formula - self.formula)
        ):
            return False

        def agrees(region: Region) -> bool:
            there = region.settled(formula)
            if self.formula is S.NaN:
                return there in (S.NaN, S.ComplexInfinity)
            powers = (each for each in formula.atoms(sympy.Pow) if each.free_symbols <= formula.free_symbols)
            divisions = (each for each in powers if each.exp.is_negative)
            return (
                region.defines(there)
                and all(region.defines(region.settled(each)) for each in divisions)  # one may have cancelled there
                and not is_special(self.formula)
                and self._is_zero(region, there - region.settled(self.formula))
            )

        with suppress(NoRule):
            return all(holds or region.is_empty() for region, holds in cases(self.region, agrees))
        return False


def as_one_formula(patches: Sequence[Patch], arguments: Collection[Symbol] = ()) -> Expr:
    """Disjoint patches as a formula, or a `Piecewise` with no branch for where it is NaN. Elsewhere anything serves.

    Conditions are written as bounds on the `arguments` where they can be.
    """
    if len({each.formula for each in patches}) > 1:
        patches = [each for each in patches if not each.region.is_empty()]
        patches = list(map(_pinned, patches))
    found = [_Case(region, short_form(formula, region)) for region, formula in patches]
    tests = list(dict.fromkeys(bracket.expression for each in found for bracket in each.region.brackets))
    defined = sorted((each for each in found if each.formula is not S.NaN), key=lambda each: len(each.region.solved))
    for formula in dict.fromkeys(each.formula for each in defined):
        if all(each.fits(formula) for each in found):
            return formula
    if not defined:
        return S.NaN
    branches, is_whole = _branches(found, defined, tests)
    return _piecewise(branches, is_whole, arguments)


def conditions_for(groups: Mapping[T, Sequence[Region]], arguments: Collection[Symbol]) -> list[tuple[T, Expr]]:
    """Conjunctions that tell each group of regions from the others, from left to right, and open where diffuse."""
    keys = list(groups)
    found = [_Case(region, S(at)) for at, key in enumerate(keys) for region in groups[key]]
    tests = list(dict.fromkeys(bracket.expression for each in found for bracket in each.region.brackets))
    diffuse, conditions = found[0].region.axes.diffuse, []
    for at, hull in sorted(_branches(found, found, tests)[0], key=lambda branch: _place(branch[1], arguments)):
        opened = {test: signs - NIL or NIL if test.has_free(*diffuse) else signs for test, signs in hull.items()}
        conditions.append((keys[at], sympy.And(*[_relation(*pair, arguments) for pair in opened.items()])))
    return conditions


def _branches(
    found: list[_Case], defined: list[_Case], tests: Sequence[Expr]
) -> tuple[list[tuple[Expr, dict[Expr, Signs]]], bool]:
    """Each formula with the signs under which it holds, and whether they leave no case out."""
    for case in found:
        own = {bracket.expression for bracket in case.region.brackets}
        known = (each for each in tests if each in own or case.region.defines(case.region.reduced(each), False))
        case.signs = {each: case.region.possible(each) for each in known}
    found, defined = ([case for case in each if all(case.signs.values())] for each in (found, defined))  # not empty
    for test in tests:  # one that tells no case from another is a fact about the parameters, and no condition
        if len({case.signs.get(test) for case in found}) == 1:
            for case in found:
                case.signs.pop(test, None)
    branches: list[tuple[Expr, dict[Expr, Signs]]] = []
    waiting = sorted(defined, key=lambda each: (bool(each.region.solved), each.formula == 0))
    while waiting:
        group = _group_around(waiting, found)
        branches.append((waiting[0].formula, _loosened(_hull(group), [each for each in found if each not in group])))
        waiting = [each for each in waiting if each not in group]
    branches = [(formula, _in_whole_steps(hull, found[0].region)) for formula, hull in branches]
    return branches, len(defined) == len(found)


def _pinned(patch: Patch) -> Patch:
    """The patch with an equation for each bound on whole numbers that the others leave no room in."""
    region, formula = patch
    for test, signs in region.brackets if region.axes.whole else ():
        if signs != NIL and region.is_whole(test) and region.possible(test) == NIL:
            region = region.where(test, NIL)
    return patch if region is patch.region else Patch(region, region.settled(formula))


def _group_around(waiting: Sequence[_Case], every: Sequence[_Case]) -> list[_Case]:
    """Cases that the first one's formula fits, and that one conjunction tells from all the others."""
    group, joinable = [waiting[0]], [each for each in waiting[1:] if each.fits(waiting[0].formula)]
    outside = [each for each in every if each not in (*group, *joinable)]
    for case in joinable * 2:  # one that was out of reach may lie beside a later one
        if case not in group and all(map(partial(_misses, _hull([*group, case])), outside)):
            group.append(case)
    return group


def _hull(group: Sequence[_Case]) -> dict[Expr, Signs]:
    """The conditions that hold on all the cases."""
    shared = (test for test in group[0].signs if all(test in each.signs for each in group))
    hull = {test: frozenset().union(*(each.signs[test] for each in group)) for test in shared}
    return {test: signs for test, signs in hull.items() if signs != ANY_SIGN}


def _misses(hull: dict[Expr, Signs], case: _Case) -> bool:
    return any(test in case.signs and signs.isdisjoint(case.signs[test]) for test, signs in hull.items())


def _loosened(hull: dict[Expr, Signs], others: Sequence[_Case]) -> dict[Expr, Signs]:
    """The conditions without those that are not needed to keep the others out. Longer ones go first."""
    for test in sorted(hull, key=sympy.count_ops, reverse=True):
        fewer = {each: signs for each, signs in hull.items() if each != test}
        if all(_misses(fewer, each) for each in others):
            hull = fewer
    return hull


def _in_whole_steps(hull: dict[Expr, Signs], region: Region) -> dict[Expr, Signs]:
    """n ≥ 4 in place of n > 7/2."""
    found: dict[Expr, Signs] = {}
    for test, signs in hull.items():
        shift, n = test.as_coeff_Add()
        if n in region.axes.whole and not shift.is_Integer and len(sides := signs - NIL) == 1:
            test, signs = n + (sympy.floor(shift) if sides == POSITIVE else sympy.ceiling(shift)), sides | NIL
        found[test] = found.get(test, ANY_SIGN) & signs
    return found


def _piecewise(branches: list[tuple[Expr, dict[Expr, Signs]]], is_whole: bool, arguments: Collection[Symbol]) -> Expr:
    branches.sort(key=lambda branch: _place(branch[1], arguments))
    otherwise = None
    if is_whole:
        formulas = [formula for formula, _ in branches]
        thick = [formula for formula, hull in branches if NIL not in hull.values()] or formulas
        is_a_step = thick[0] == 0 and thick[-1] == 1  # a CDF reads from left to right
        otherwise = next((each for each in (S.Zero, S.Infinity) if each in formulas and not is_a_step), thick[-1])
    conditions: dict[Expr, list[Expr]] = {}
    for formula, hull in (branch for branch in branches if branch[0] != otherwise):
        relations = [_relation(test, signs, arguments) for test, signs in hull.items()]
        conditions.setdefault(formula, []).append(sympy.And(*relations))
    pairs = [(formula, sympy.Or(*its)) for formula, its in conditions.items()]
    return sympy.Piecewise(*pairs, *([] if otherwise is None else [(otherwise, True)]), evaluate=False)


def _main_symbol(test: Expr, arguments: Collection[Symbol]) -> tuple[Symbol, Expr, Expr] | None:
    """A symbol that the test bounds, with its slope and the bound."""
    for symbol in sorted(test.free_symbols, key=lambda each: (each in arguments, each.name), reverse=True):
        if (line := linear(test, symbol)) and line[0].is_Rational:
            return symbol, line[0], multiplied_out(-line[1] / line[0])
    return None


def _place(hull: dict[Expr, Signs], arguments: Collection[Symbol]) -> tuple[int, float]:
    """Sorts branches from left to right. The float only orders the display."""
    lows = []
    for test, signs in hull.items():
        if (found := _main_symbol(test, arguments)) and -1 not in scaled(signs, 1 if found[1] > 0 else -1):
            lows.append(
                float(found[2].xreplace(dict.fromkeys(found[2].free_symbols, S.One)).evalf(5).as_real_imag()[0])
            )
    return (1, max(lows)) if lows else (0, 0.0)


def _relation(test: Expr, signs: Signs, arguments: Collection[Symbol]) -> Expr:
    if found := _main_symbol(test, arguments):
        left, right, signs = found[0], found[2], scaled(signs, 1 if found[1] > 0 else -1)
    else:
        terms = sympy.Add.make_args(test)
        right = -sympy.Add(*[each for each in terms if each.could_extract_minus_sign()])
        left = test + right
    return _RELATIONS[signs](left, right, evaluate=False)

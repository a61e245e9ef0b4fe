"""`lim`, `min{…}`, `max{…}` and `count{…}`. An index that is a parameter takes the values that the facts allow it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count

from sympy import Expr, Integer, S, Symbol

from symprob import budget
from symprob.budget import Price, Turn
from symprob.inference.density.central_limit import as_normal_limit
from symprob.inference.density.counted_tuples import tuple_count
from symprob.inference.density.joint_law import JointLaw
from symprob.inference.density.term_values import TermValues
from symprob.maths.calculus.asymptotics import Beside
from symprob.maths.calculus.cells import Segment, inside, is_below, segments_in
from symprob.maths.calculus.forms import INFINITE, NoRule, has_floor
from symprob.maths.calculus.iterated import Patch, limit_of
from symprob.maths.calculus.regions import Region, cases
from symprob.maths.calculus.sequences import Progression, limit_of_patches, solutions
from symprob.maths.calculus.short_forms import are_equal
from symprob.maths.calculus.signs import NIL, Bracket
from symprob.maths.numbers import UndefinedValue
from symprob.model.terms import ONE, ZERO, Calculus, DummyVariable, Param, RandomVar, SetBuilder, Term, mentioned, op

_WHOLE_LETTERS = frozenset("ijkmn")


class _Index:
    """A term as a function of an index x, on the region of `at`."""

    def __init__(self, dummy: DummyVariable, is_whole: bool, allowed: Sequence[Region], at: TermValues) -> None:
        self._dummy, self._at = dummy, at
        self.x, self._line = at.new_symbol(dummy.name, is_whole)
        self.is_a_parameter = isinstance(at.model.names.quantities.get(dummy.name), Param)
        self._own, self._is_whole, self._allowed = Symbol(dummy.name), is_whole, allowed
        if self.is_a_parameter and all(self._own in each.solved for each in allowed):
            raise NoRule(f"the index `{dummy.name}` is a parameter, and the facts leave it no values to run over")

    def patches(self, term: Term, within: Segment) -> list[Patch]:
        """The term wherever the index may be in the segment."""
        if not self.is_a_parameter:
            return self._at.as_patches(term, self._dummy, inside(self._line, self.x, within), self.x)
        return self._by_the_facts(term, lambda region: inside(region, self._own, within), self.x)

    def _by_the_facts(self, term: Term, narrowed: Callable[[Region], Region], index: Expr) -> list[Patch]:
        """The term on some allowed values, with `index` for the parameter and formulas for those tied to it."""
        found = []
        for allowed in self._allowed:
            tied = {each: value for each, value in allowed.solved.items() if value.has_free(self._own)}
            if not (part := narrowed(self._freed(allowed))).is_plainly_empty:
                for case in cases(part, lambda region: self._at.on(region).or_nan(term)):
                    region, formula = Patch(*case).changed(tied).changed({self._own: index})
                    found.append(Patch(Region(self._line.axes, region.brackets), formula))
        return found

    def _freed(self, allowed: Region) -> Region:
        """The allowed values, with what is known here of the symbols that do not move with the parameter."""
        region, own = self._at.region, self._own
        moving = {own, *(each for each, value in allowed.solved.items() if value.has_free(own))}
        fixed = (each for each in region.brackets if moving.isdisjoint(each.expression.free_symbols))
        axes = region.axes.making_whole(own) if self._is_whole else region.axes
        return Region(axes, dict.fromkeys([*allowed.brackets, *fixed]))

    def holds_at(self, condition: Term, k: Expr, region: Region) -> bool:
        """Whether the index may be k, and the condition holds there."""
        if not self.is_a_parameter:
            return bool(self._at.on(region, {self._dummy: k}).or_nan(condition) == 1)
        return any(region.meets(each.region.brackets) for each in self.patches_at(condition, k) if each.formula == 1)

    def patches_at(self, term: Term, value: Expr) -> list[Patch]:
        """The term where the parameter has this value. There are none if the facts rule that out."""
        return self._by_the_facts(term, lambda region: region.where(self._own - value, NIL), value)


def value_with_setting(term: Calculus, allowed: Sequence[Region], at: TermValues) -> Expr:
    """The body where a parameter has one value."""
    name, value = term.dummy.name, at.number(term.limits[0])
    found = _Index(term.dummy, False, allowed, at).patches_at(term.body, value)
    if not (found := [each for each in found if at.region.meets(each.region.brackets)]) or (
        name in at.model.whole and not value.is_Integer
    ):
        raise NoRule(f"this index sets the parameter `{name}`, and the facts rule out `{name} = {value}`")
    if found[0].formula is S.NaN:
        raise UndefinedValue(f"it has no value where {name} = {value}")
    return found[0].formula


def limit_value(law: JointLaw, term: Calculus, allowed: Sequence[Region], at: TermValues) -> Expr:
    """A limit: of a sequence if the index is a whole number, and else from each side on which there are values."""
    with suppress(NoRule):
        if normal := as_normal_limit(law, term, allowed, at):
            return _limit(normal, allowed, at)
    return _limit(term, allowed, at)


def _limit(term: Calculus, allowed: Sequence[Region], at: TermValues) -> Expr:
    name, point, region = term.dummy.name, at.number(term.limits[0]), at.region
    is_named_so = name in _WHOLE_LETTERS and point is S.Infinity
    index = _Index(term.dummy, is_whole := name in at.model.whole or is_named_so, allowed, at)
    if is_whole and point is not S.Infinity:
        raise NoRule(f"`{name}` is a whole number, so it can tend only to infinity")
    patches, x = index.patches(term.body, Segment(S.One if is_whole else S.NegativeInfinity, S.Infinity)), index.x
    if is_whole:
        if all(each.region.is_empty() for each in patches):
            raise UndefinedValue(f"the facts allow no `{name}` above 0")
        if any(has_floor(test) for each in allowed for test, _ in each.brackets if test.has_free(Symbol(name))):
            return _along_some_sizes(patches, x, region)
        if limit_of_patches([Patch(each.region, S.One) for each in patches], x, region) != 1:
            raise NoRule(f"the facts rule out large `{name}`, or tie it to a parameter in a way that no rule follows")
        found = [limit_of_patches(patches, x, region)]
    else:
        defined = [each for each in patches if each.formula is not S.NaN]
        sides = [-1] if point is S.Infinity else [1] if point in INFINITE else [1, -1]
        near = {side: Beside(region, x, point, side) for side in sides}
        if not any(it.meets(each.region.brackets) for it in near.values() for each in patches):
            raise NoRule(f"the facts keep `{name}` away from this point")
        sides = [side for side in sides if any(near[side].meets(each.region.brackets) for each in defined)]
        found = [limit_of(defined, x, point, side, region) for side in sides] or [S.NaN]
    if found[0] is S.NaN or not are_equal(found[0], found[-1], region):
        raise UndefinedValue("it does not converge")
    return found[0]


def _along_some_sizes(patches: Sequence[Patch], n: Symbol, outer: Region) -> Expr:
    """The limit where only some n are allowed, as when n/2 must be whole. One along all n is one along those."""
    wider = [
        Patch(Region(outer.axes, (each for each in region.brackets if not has_floor(each.expression))), formula)
        for region, formula in patches
    ]
    is_one_case = limit_of_patches([Patch(each.region, S.One) for each in wider], n, outer) == 1
    if not is_one_case or (found := limit_of_patches(wider, n, outer)) is S.NaN:
        raise NoRule("no rule finds the limit along the sizes that the facts allow")
    return found


def set_value(law: JointLaw, term: SetBuilder, allowed: Sequence[Region], at: TermValues) -> Expr:
    """The count, the least or the greatest of the indices that meet the condition."""
    (dummy, low, high), *others = term.ranges
    if term.operator == "count" and (found := tuple_count(term, law.finite, at)) is not None:
        return found
    index, ends = _Index(dummy, True, allowed, at), Segment(at.number(low), at.number(high))
    if others and not index.is_a_parameter:
        rest = SetBuilder("count", tuple(others), term.condition)
        return at.number(Calculus("series", dummy, (low, high), rest))
    if others or not all(end in INFINITE or at.region.is_whole(end) for end in ends):
        raise NoRule("the ends of a range must be whole numbers, and only a lone index may be a parameter")
    start, stop = ends[::-1] if term.operator == "max" else ends
    if not start.is_Integer or stop.free_symbols or (term.operator == "count" and stop in INFINITE):
        return _by_formula(term, index, ends, at)
    ways = (
        [_by_formula, _one_by_one] if index.is_a_parameter or term.operator == "count" else [_one_by_one, _by_formula]
    )
    names = mentioned(term.condition)  # a table has a case for each value, so its formula is no shorter
    is_likelier = ways[0] is _by_formula or (names and all(law.is_tabled(RandomVar(name)) for name in names))
    with suppress(NoRule), budget.attempt(Turn.FORMULA_IN_AN_INDEX if is_likelier else Turn.FIRST_INDICES):
        return ways[0](term, index, ends, at)
    if dummy.name not in at.model.families.sizes:
        return ways[1](term, index, ends, at)
    with budget.attempt(Turn.FIRST_INDICES):  # further on, the members are better written out
        return _one_by_one(term, index, ends, at)
    raise NoRule(f"its condition has no formula in `{dummy.name}`")


def _by_formula(term: SetBuilder, index: _Index, ends: Segment, at: TermValues) -> Expr:
    region, x, runs = at.region, index.x, list[Progression]()
    for case in (each.region for each in index.patches(term.condition, ends) if each.formula == 1):
        own = [Bracket(region.reduced(each), signs) for each, signs in case.brackets if each.has_free(x)]
        if not ends.low.is_Integer or ends.high.free_symbols or any(each.free_symbols - {x} for each, _ in own):
            if term.operator == "count" and not index.is_a_parameter:
                (dummy, low, high), *_ = term.ranges
                return at.number(Calculus("series", dummy, (low, high), op("if", term.condition, ONE, ZERO)))
            runs += (Progression(*each, 1) for each in segments_in(case, x, region))
        elif region.meets(each for each in case.brackets if not each.expression.has_free(x)):
            runs += solutions(own, x, ends)
    return _of_runs(term.operator, runs, region)


def _of_runs(operator: str, runs: Sequence[Progression], region: Region) -> Expr:
    if operator == "count":
        return sum(((last - first) / step + 1 for first, last, step in runs), S.Zero)
    if operator == "max" and not runs:
        raise UndefinedValue("no number meets the condition")
    side, least = 1 if operator == "min" else -1, S.Infinity
    for end in (side * (each.first if side > 0 else each.last) for each in runs):
        least = end if is_below(end, least, region) else least
    if least is S.NegativeInfinity:
        raise UndefinedValue(f"there is no {'least' if side > 0 else 'greatest'} number that meets the condition")
    return side * least


def _one_by_one(term: SetBuilder, index: _Index, ends: Segment, at: TermValues) -> Expr:
    """From the end that is wanted. With no other end, only the budget stops it."""
    (start, stop), step = (ends[::-1], -1) if term.operator == "max" else (ends, 1)
    runs = []
    for k in map(Integer, count(int(start), step) if stop in INFINITE else range(start, stop + step, step)):
        budget.spend(Price.CASE)
        holds = partial(index.holds_at, term.condition, k)
        if stop in INFINITE and len({each for part, each in cases(at.region, holds) if not part.is_empty()}) > 1:
            raise NoRule("it depends on a parameter, and no rule gives it as a formula")  # its cases might never end
        if holds(at.region):
            runs.append(Progression(k, k, 1))
            if term.operator != "count":
                break
    return _of_runs(term.operator, runs, at.region)

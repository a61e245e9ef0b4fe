"""Find a point where a condition holds, or prove that there is none. The cheap methods go first."""

import math
from collections import Counter
from dataclasses import replace
from random import Random

from symprob import budget
from symprob.budget import Price, Turn
from symprob.maths import algebraic
from symprob.maths.algebraic import RationalPoint, Real, RealPoint, Root
from symprob.maths.bignum import Rational, lcm
from symprob.maths.conditions import (
    NEVER,
    Condition,
    Link,
    Sign,
    every,
    has_sign,
    negated_condition,
    signs,
    some,
    unknowns_of,
)
from symprob.maths.lp import linear
from symprob.maths.nra import intervals
from symprob.maths.nra.intervals import RealInterval
from symprob.maths.nra.presolve import equations, flattened, pivot_cases, presolved, projected, simplified, straightened
from symprob.maths.nra.systems import RatioProblem, holds_at, is_linear, linear_point, linear_signs, unlinked_groups
from symprob.maths.polynomial import ONE, Polynomial, at, nonlinear_unknowns

_GRIDS = (4, 4, 8, 8, 10, 20, 20, 40, 40, 100, 100, 1000, 1000)
_PLAIN_GRIDS = (8, 10, 16, 20)
_MOST_UNKNOWNS_TO_WALK = 300

_MOST_CASES = 256
_DIVES = 3

_PLAIN_ENOUGH = 50
_PLAIN_DIVES = 8


def solve(condition: Condition) -> RealPoint | None:
    """A value for every unknown at which the condition holds, or None if there is none."""
    if is_linear(condition):
        return linear_point(linear_signs(condition))
    return _solve(RatioProblem(condition))


def _solve(problem: RatioProblem) -> RealPoint | None:
    free = dict.fromkeys(sorted(unknowns_of(problem.condition)), Rational(0))
    problem = simplified(problem)
    if problem.condition == NEVER:
        return None
    values: dict[int, Real] = {}
    for piece in sorted(unlinked_groups(problem.parts), key=len):
        if (found := _solve_piece(every(piece))) is None:
            return None
        values.update(found)
    return {**free, **problem.restored(values)}


def _first(cases: list[RatioProblem]) -> RealPoint | None:
    """A point of any of the cases. One that is too hard is put off, so that it hides no point in the next."""
    hard = []
    for place, case in enumerate(cases, 1):
        hard.append(case)
        with budget.attempt(Turn.LAST_CASE if place == len(cases) else Turn.CASE):
            if (values := _solve(case)) is not None:
                return values
            hard.pop()
    return next((values for case in hard if (values := _solve(case)) is not None), None)


def _solve_piece(condition: Condition) -> RealPoint | None:
    start = linear_point(linear_signs(condition))
    if start is None or is_linear(condition):
        return start
    problem = RatioProblem(condition)
    if not equations(problem) and (values := _walk(condition, start)) is not None:
        return values
    if len(unknowns := unknowns_of(condition)) == 1:
        return intervals.solve(condition, min(unknowns))
    if choices := problem.choices:
        choice = min(choices, key=lambda each: len(each.parts))
        cases = [problem.choosing(choice, option) for option in choice.parts]
        if math.prod(len(each.parts) for each in choices) <= max(_MOST_CASES, len(choices[0].parts)):
            return _first(cases)
        if all(each.degree <= 1 for each in problem.polynomials):  # a case then rules out most of the other choices
            with budget.attempt(Turn.CASE):
                return _first(cases)
    return _solve_curved(problem)


def _solve_curved(problem: RatioProblem) -> RealPoint | None:
    problem = straightened(problem)
    if (values := _dive(problem, 0)) is not None:
        return values
    smaller = projected(flattened(problem, degree=math.inf))
    if len(smaller.steps) > len(problem.steps) or smaller.condition == NEVER:
        return _solve(smaller)
    for seed in range(1, _DIVES):
        if (values := _dive(problem, seed)) is not None:
            return values
    return _ask_z3(smaller)


def _ask_z3(problem: RatioProblem) -> RealPoint | None:
    from symprob.maths.nra import smt

    if cases := pivot_cases(problem):
        with budget.attempt(Turn.Z3_BEFORE_DIVIDING):
            return _restored(problem, smt.solve(problem.condition, turns=2))
        with budget.attempt(Turn.DIVIDED_CASES):
            return _first(cases)
    return _restored(problem, smt.solve(problem.condition))


def _restored(problem: RatioProblem, values: RealPoint | None) -> RealPoint | None:
    return None if values is None else problem.restored(values)


def _inside(low: Rational | None, high: Rational | None, random: Random, fineness: int) -> Rational:
    """A plain number from one of `fineness` equal parts of an interval."""
    low = low if low is not None else Rational(-3) if high is None else high - 4
    step = ((low + 6 if high is None else high) - low) / Rational(fineness)
    start = low + step * random.randrange(fineness)
    return algebraic.between(start, start + step) if step else start


def _marks(low: Rational, high: Rational, grid: int) -> range:
    """The multiples of `1 / grid` strictly inside an interval, by their numerators."""
    return range(int(low * grid // 1) + 1, -int(-high * grid // 1))


def _walk(condition: Condition, start: RationalPoint) -> RationalPoint | None:
    """Wander along the axes inside the linear parts, which `start` satisfies, until the other parts hold too.

    Finding no point proves nothing.
    """
    values = {unknown: start.get(unknown, Rational(0)) for unknown in sorted(unknowns_of(condition))}
    if holds_at(condition, values):
        return values
    if len(values) > _MOST_UNKNOWNS_TO_WALK:
        return None
    rows = [each for each in linear_signs(condition) if each.link != "!="]
    values |= linear_point(rows, plain=True) or {}
    slacks = [at(row.polynomial, values).constant for row in rows]
    slopes = {u: [(i, s) for i, row in enumerate(rows) if (s := row.polynomial.terms.get(((u, 1),)))] for u in values}
    random = Random(0)
    for grid in _GRIDS:
        if holds_at(condition, values):
            return values
        for unknown, old in values.items():
            budget.spend(Price.SIGN * len(slopes[unknown]))
            low = max((old - slacks[i] / slope for i, slope in slopes[unknown] if slope > 0), default=old - 3)
            high = min((old - slacks[i] / slope for i, slope in slopes[unknown] if slope < 0), default=old + 3)
            # A long step up would leave no room for the unknowns that share a sum with this one.
            high = min(high, 2 * old - low + Rational(1, grid))
            if marks := _marks(low, high, grid):
                values[unknown] = Rational(random.randrange(marks.start, marks.stop), grid)
            for i, slope in slopes[unknown]:
                slacks[i] += slope * (values[unknown] - old)
    return None


def _dive(problem: RatioProblem, seed: int, plain: bool = False) -> RealPoint | None:
    """Fix one unknown after another, until what is left is linear or has one unknown.

    Finding no point proves nothing.
    """
    random = Random(seed)
    while (problem := presolved(problem)).condition != NEVER:
        if is_linear(problem.condition):
            return _restored(problem, linear_point(problem.signs, plain))
        if len(unknowns := unknowns_of(problem.condition)) == 1:
            return _restored(problem, intervals.solve(problem.condition, min(unknowns)))
        if choice := problem.choice:
            problem = problem.choosing(choice, random.choice(choice.parts))
            continue
        unknown = busiest(equations(problem) or [each.polynomial for each in signs(problem.condition)], random)
        spans = linear.image(linear_signs(problem.condition), Polynomial.unknown(unknown), ONE)
        if not spans:
            break
        span = random.choice(spans)
        low, high = (None if end.value is None else Rational(end.value) for end in (span.low, span.high))
        value = _inside(low, high, random, 1 + seed)
        if plain and low is not None and high is not None:
            # Marks of one grid keep the denominators alike, and low ones leave room for the other unknowns.
            grid = _PLAIN_GRIDS[seed % len(_PLAIN_GRIDS)]
            marks = _marks(low, high, grid)[:3]
            value = Rational(random.choice(marks), grid) if marks else value
        problem = problem.solving(unknown, (Polynomial.of(value), ONE))
    return None


def busiest(polynomials: list[Polynomial], random: Random) -> int:
    """An unknown that is in many products, picked with some chance. There must be a product."""
    uses = Counter(unknown for each in polynomials for unknown in nonlinear_unknowns(each))
    return max(sorted(uses), key=lambda unknown: uses[unknown] * random.randint(2, 6))


def _denominator(values: RealPoint) -> float:
    denominators = [each.denominator for each in values.values() if not isinstance(each, Root)]
    return int(lcm(1, *denominators)) if len(denominators) == len(values) else math.inf


def solve_plainly(condition: Condition) -> RealPoint | None:
    """As `solve`, but the point is off the boundary, rational and with small denominators, as far as can be found."""
    if is_linear(condition):
        return linear_point(linear_signs(condition), plain=True)
    wishes = [Sign(each.polynomial, ">") for each in RatioProblem(condition).signs if each.link == ">="]
    if (best := solve(condition)) is None:
        return None
    with budget.attempt(Turn.PLAINER_POINT):
        for asked in [wishes, *([each] for each in wishes)]:
            if not holds_at(every(asked), best):
                found = solve(every([condition, *(each for each in wishes if holds_at(each, best)), *asked]))
                if found is not None and (_denominator(found) < math.inf or _denominator(best) == math.inf):
                    best = found
    if _denominator(best) > _PLAIN_ENOUGH:
        with budget.attempt(Turn.PLAINER_POINT):
            problem = RatioProblem(every([condition, *(each for each in wishes if holds_at(each, best))]))
            problem = straightened(presolved(problem))
            for seed in range(_PLAIN_DIVES):
                best = min(best, _dive(problem, seed, plain=True) or best, key=_denominator)
                if _denominator(best) <= _PLAIN_ENOUGH:
                    break
    return best


def pruned(problem: RatioProblem) -> RatioProblem:
    """The problem without the parts that the others imply, which spares the later methods much work.

    The condition has no choices. A part is tested only against those of no higher degree, to keep the test cheap.
    """
    kept = problem.signs
    with budget.attempt(Turn.PRUNING):
        for part in sorted(kept, key=_size, reverse=True):
            rest = [each for each in kept if each != part]
            simpler = [each for each in rest if each.link != "=" and _size(each)[0] <= _size(part)[0]]
            with budget.attempt(Turn.PRUNING_ONE):
                if part.link != "=" and solve(every([*simpler, negated_condition(part)])) is None:
                    kept = rest
    return replace(problem, condition=every(kept))


def _size(part: Sign) -> tuple[int, int]:
    return part.polynomial.degree, len(part.polynomial.terms)


def spare(problem: RatioProblem) -> int:
    """The first of the unknowns that are not in use."""
    return 1 + max({0, *problem.unknowns, *(step.unknown for step in problem.steps)})


def pinned(value: Real, unknown: int) -> tuple[Polynomial, Condition]:
    """A polynomial that equals `value` where the condition holds. `unknown` stands for an irrational one."""
    if not isinstance(value, Root):
        return Polynomial.of(value), every(())
    x, (low, high) = Polynomial.unknown(unknown), value.isolation  # on long numbers, one step of Z3 can take minutes
    return x, every([has_sign(value.polynomial(unknown), "="), has_sign(x - low, ">"), has_sign(high - x, ">")])


def _own(problem: RatioProblem, condition: Condition) -> RealPoint | None:
    """A point of the problem that also meets `condition`, without the spare unknowns of that."""
    if (values := solve(every([problem.condition, condition]))) is None:
        return None
    first = spare(problem)
    own = {unknown: each for unknown, each in values.items() if unknown < first}
    return RatioProblem(problem.condition, problem.ratio).restored(own)


def attaining(problem: RatioProblem, value: Real) -> RealPoint | None:
    """A point where the ratio has this value, or None."""
    top, bottom = problem.ratio
    level, pin = pinned(value, spare(problem))
    return _own(problem, every([pin, has_sign(top - level * bottom, "=")]))


def point_between(problem: RatioProblem, span: RealInterval, closed: tuple[bool, bool]) -> RealPoint | None:
    """A point where the ratio is between the ends of `span`, or at one that is `closed`."""
    top, bottom = problem.ratio
    pins: list[Condition] = []
    margins: list[tuple[Polynomial, Link]] = []
    for place, (end, side) in enumerate([(span.low, 1), (span.high, -1)]):
        if end is not None:
            level, pin = pinned(end, spare(problem) + place)
            pins.append(pin)
            margins.append(((top - level * bottom) * side, ">=" if closed[place] else ">"))
    cases = (every([has_sign(bottom * s, ">"), *(has_sign(each * s, link) for each, link in margins)]) for s in (1, -1))
    return _own(problem, every([*pins, some(cases)]))

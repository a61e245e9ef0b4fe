"""Conditions on the value of a problem's ratio."""

from symprob.algebra.conditions import Condition, Link, every, sign, some
from symprob.algebra.line import RealInterval
from symprob.algebra.polynomial import Polynomial
from symprob.algebra.problems import RatioProblem, unknowns_of
from symprob.algebra.reals import Real, RealPoint, Root
from symprob.algebra.satisfying import solve


def spare(problem: RatioProblem) -> int:
    """The first of the unknowns that are not in use."""
    return 1 + max({0, *problem.asked, *unknowns_of(problem.condition), *(step.unknown for step in problem.steps)})


def pinned(value: Real, unknown: int) -> tuple[Polynomial, Condition]:
    """A polynomial that equals `value` where the condition holds. `unknown` stands for an irrational one."""
    if not isinstance(value, Root):
        return Polynomial.of(value), every(())
    x, (low, high) = Polynomial.unknown(unknown), value.isolation  # on long numbers, one step of Z3 can take minutes
    return x, every([sign(value.polynomial(unknown), "="), sign(x - low, ">"), sign(high - x, ">")])


def _own(problem: RatioProblem, condition: Condition) -> RealPoint | None:
    values = solve(every([problem.condition, condition]))
    first = spare(problem)
    return (
        None
        if values is None
        else RatioProblem(problem.condition, problem.ratio).restored(
            {unknown: each for unknown, each in values.items() if unknown < first}
        )
    )


def attaining(problem: RatioProblem, value: Real) -> RealPoint | None:
    top, bottom = problem.ratio
    level, pin = pinned(value, spare(problem))
    return _own(problem, every([pin, sign(top - level * bottom, "=")]))


def inside(problem: RatioProblem, span: RealInterval, closed: tuple[bool, bool]) -> RealPoint | None:
    """A point where the ratio is between the ends of `span`, or at one that is `closed`."""
    top, bottom = problem.ratio
    pins: list[Condition] = []
    margins: list[tuple[Polynomial, Link]] = []
    for place, (end, side) in enumerate([(span.low, 1), (span.high, -1)]):
        if end is not None:
            level, pin = pinned(end, spare(problem) + place)
            pins.append(pin)
            margins.append(((top - level * bottom) * side, ">=" if closed[place] else ">"))
    cases = (every([sign(bottom * s, ">"), *(sign(each * s, link) for each, link in margins)]) for s in (1, -1))
    return _own(problem, every([*pins, some(cases)]))

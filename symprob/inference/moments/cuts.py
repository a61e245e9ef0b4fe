"""Events that compare one random term, their subject, with numbers; and the intervals into which they cut its line."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple, TypeAlias

from symprob.inference.engine import Unsupported
from symprob.inference.moments.ring import Ring, both, either
from symprob.inference.moments.tail_bounds import NumberInterval
from symprob.maths.numbers import Scalar
from symprob.maths.polynomial import Polynomial, constant_ratio, leading
from symprob.model.functions import apply
from symprob.model.terms import LINKS, MIRRORED, TRUE, Const, Op, Term, is_op, is_random, op

SignsOf: TypeAlias = Callable[[Polynomial], set[int]]  # those that a quantity may have

_LINK_OF_SIGN = {-1: "<", 0: "=", 1: ">"}
_MOST_ORDERS = 30


def threshold_event(ring: Ring, signs: SignsOf, difference: Polynomial, link: str) -> Term:
    """`difference link 0`, in comparisons that each have a subject on the left and a quantity on the right."""
    parts = ring.by_monomial(difference)
    constant = parts.pop((), Polynomial({}))
    if not parts:
        return ring.compared(constant, link)
    top = max(parts, key=lambda each: (sum(power for _, power in each), each))
    scale = parts[top]
    is_common = all(constant_ratio(each, scale) is not None for each in parts.values())
    if not is_common or len(possible := signs(scale)) != 1 or 0 in possible:
        scale = Polynomial.of(leading(scale))
        possible = signs(scale)
    inverse, link = ring.reciprocal(scale), link if 1 in possible else MIRRORED[link]
    subject, bound = ring.product([difference - constant, inverse]), ring.product([-constant, inverse])
    (atom, power), *others = top
    x = Polynomial.unknown(atom)
    if subject == x and is_op(magnitude := ring.terms[atom], "abs"):
        return _of_a_magnitude(ring, signs, ring.read(magnitude.operands[0]), link, bound)
    if power == 2 and not others and parts.keys() <= {top, ((atom, 1),)} and ring.by_monomial(subject)[top] == 1:
        shift = ring.by_monomial(subject).get(((atom, 1),), Polynomial({})) * (1 / Polynomial.of(2).constant)
        if (possible := signs(square := ring.reduced(bound + shift * shift))) == {-1}:
            return Const(apply(link, 0, -1))
        if -1 not in possible:
            return _of_a_magnitude(ring, signs, x + shift, link, ring.root(square))
    return op(link, ring.term(subject), ring.term(bound))


def _of_a_magnitude(ring: Ring, signs: SignsOf, inner: Polynomial, link: str, bound: Polynomial) -> Term:
    def sides(link: str) -> list[Term]:
        return [threshold_event(ring, signs, each - bound, link) for each in (inner, -inner)]

    if link in ("=", "!="):
        equal = both([either(sides(">=")), *sides("<=")])
        return equal if link == "=" else op("not", equal)
    return both(sides(link)) if link[0] == "<" else either(sides(link))


def atomic_events(event: Term) -> Iterator[Term]:
    if is_op(event, "and", "or", "not"):
        yield from (each for part in event.operands for each in atomic_events(part))
    else:
        yield event


def subject_of(event: Term) -> Term | None:
    """The one term that all the comparisons of a threshold event are about, if there is one."""
    found = {each.operands[0] if is_op(each, *LINKS) else each for each in atomic_events(event)}
    return only if len(found) == 1 and is_random(only := found.pop()) and only not in atomic_events(event) else None


class SymbolicInterval(NamedTuple):
    """An interval, which may be one point. An end is None where there is no bound."""

    low: Polynomial | None
    has_low: bool
    high: Polynomial | None
    has_high: bool

    def in_numbers(self, value_of: Callable[[Polynomial], Scalar]) -> NumberInterval:
        low, high = (None if end is None else value_of(end) for end in (self.low, self.high))
        return NumberInterval(low, self.has_low, high, self.has_high)


class CutLine(NamedTuple):
    """A line cut at `points`, which ascend where `supposing` holds.

    Its places are numbered from 0: the even ones lie between the points, and the odd ones are the points.
    """

    points: Sequence[Polynomial]
    places: Mapping[Term, int]  # of the bounds
    supposing: Term

    def holds(self, event: Term, place: int) -> bool:
        if isinstance(event, Const):
            return bool(event.value)
        assert isinstance(event, Op)
        if event.operator in LINKS:
            return bool(apply(event.operator, place, self.places[event.operands[1]]))
        return bool(apply(event.operator, *(self.holds(each, place) for each in event.operands)))

    def where(self, *events: Term) -> list[int]:
        return [at for at in range(2 * len(self.points) + 1) if all(self.holds(each, at) for each in events)]

    def stretches(self, places: Sequence[int]) -> list[SymbolicInterval]:
        ends = [None, *self.points, None]
        runs = ([at for _, at in run] for _, run in groupby(enumerate(places), lambda each: each[1] - each[0]))
        return [
            SymbolicInterval(ends[(r[0] + 1) // 2], r[0] % 2 == 1, ends[r[-1] // 2 + 1], r[-1] % 2 == 1) for r in runs
        ]


def lines_of(ring: Ring, signs: SignsOf, events: Sequence[Term]) -> list[CutLine]:
    """The line that these events cut, once for each order that their bounds may be in."""
    links = (each for event in events for each in atomic_events(event) if is_op(each, *LINKS))
    lines = [CutLine((), {}, TRUE)]
    for bound in dict.fromkeys(each.operands[1] for each in links):
        lines = [longer for line in lines for longer in _with_bound(ring, signs, line, bound)]
        if len(lines) > _MOST_ORDERS:
            raise Unsupported("the facts leave too many orders to the bounds in these events")
    return lines


def _with_bound(ring: Ring, signs: SignsOf, line: CutLine, bound: Term) -> Iterator[CutLine]:
    point, count = ring.read(bound), len(line.points)
    gaps = [point - each for each in line.points]
    possible = list(map(signs, gaps))
    for place in range(2 * count + 1):
        needed = [(place > 2 * at + 1) - (place < 2 * at + 1) for at in range(count)]
        if all(sign in its for sign, its in zip(needed, possible, strict=True)):
            open_ones = (at for at in range(count) if len(possible[at]) > 1)
            supposing = both(
                [line.supposing, *(ring.compared(gaps[at], _LINK_OF_SIGN[needed[at]]) for at in open_ones)]
            )
            if place % 2:
                yield CutLine(line.points, {**line.places, bound: place}, supposing)
            else:
                points = [*line.points[: place // 2], point, *line.points[place // 2 :]]
                places = {each: at + 2 * (at > place) for each, at in line.places.items()}
                yield CutLine(points, places | {bound: place + 1}, supposing)

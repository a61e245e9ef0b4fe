"""Plain points of a region, for counterexamples. There is no promise that one is found."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from sympy import Expr, Rational, S, Symbol

from symprob.maths.calculus.cells import Segment, segments
from symprob.maths.calculus.forms import INFINITE, NoRule, has_floor, with_symbols_set
from symprob.maths.calculus.regions import Axes, Region
from symprob.maths.calculus.signs import Bracket
from symprob.maths.numbers import floor, order

_PLAIN = [
    Rational(*each)
    for each in ((1, 1), (2, 1), (1, 2), (3, 1), (1, 3), (3, 2), (-1, 1), (0, 1), (-2, 1), (5, 1), (-1, 2))
]
_MOST_TRIES = 300
_EACH = 4  # values of one symbol that are tried


def points_of(region: Region, symbols: Sequence[Symbol]) -> Iterator[dict[Symbol, Expr]]:
    """Values for these symbols, and for all in the brackets, at which the brackets hold."""
    every = dict.fromkeys([*symbols, *(s for each, _ in region.brackets for s in sorted(each.free_symbols, key=str))])
    free = [each for each in every if each not in region.solved]
    ground = Region(Axes(whole=region.axes.whole))
    brackets = [Bracket(region.reduced(each), signs) for each, signs in region.brackets]
    for values in filter(None, islice(_tries(free, brackets, ground, {S.One: S.One}), _MOST_TRIES)):
        values = {symbol: with_symbols_set(region.solved.get(symbol, symbol), values) for symbol in every}
        are_whole = all(value.is_Integer for symbol, value in values.items() if symbol in region.axes.whole)
        if are_whole and ground.meets(
            Bracket(with_symbols_set(each, values), signs) for each, signs in region.brackets
        ):
            yield values


def _tries(
    symbols: Sequence[Symbol], brackets: Sequence[Bracket], ground: Region, chosen: dict[Symbol, Expr]
) -> Iterator[dict[Symbol, Expr] | None]:
    """Points, and None for each dead end, so that the caller can count the tries."""
    if not symbols:
        yield chosen
        return
    x = symbols[0]
    own = [each for each in brackets if each.expression.free_symbols == {x}]
    own, values = [each for each in own if not (x in ground.axes.whole and has_floor(each.expression))], _PLAIN
    with suppress(NoRule):
        values = [
            value
            for each in segments(x, own, ground, x in ground.axes.whole)
            for value in _inside(each, x in ground.axes.whole)
        ]
        values += (end for each in own for end in _ends(x, each, ground))
    yield None
    for value in sorted(dict.fromkeys(values), key=lambda each: each in chosen.values()):
        left = [Bracket(with_symbols_set(each, {x: value}), signs) for each, signs in brackets]
        if ground.meets(each for each in left if not each.expression.free_symbols):
            yield from _tries(
                symbols[1:], [each for each in left if each.expression.free_symbols], ground, chosen | {x: value}
            )


def _ends(x: Symbol, bracket: Bracket, ground: Region) -> list[Expr]:
    """The points at which a bracket that allows 0 is just met."""
    parts = (
        segments(x, [Bracket(bracket.expression, frozenset([1]))], ground)
        if 0 in bracket.signs and x not in ground.axes.whole
        else []
    )
    return [end for part in parts for end in part if end not in INFINITE]


def _inside(segment: Segment, is_whole: bool) -> list[Expr]:
    low, high = segment
    if is_whole:
        first = low if low not in INFINITE else S.One if high in INFINITE else high - _EACH + 1
        return [first + step for step in (1, 2, 0, 3) if high in INFINITE or first + step <= high]

    def is_inside(value: Expr) -> bool:
        return (low in INFINITE or order(low, value) < 0) and (high in INFINITE or order(value, high) < 0)

    found = list(filter(is_inside, _PLAIN))
    for scale in (1, 2, 4, 10, 100, 10**4, 10**8, 10**16):
        if len(found) >= _EACH:
            break
        near = (
            Rational(floor(end * scale) + step, scale) for end in segment if end not in INFINITE for step in (1, -1, 2)
        )
        found += (each for each in near if is_inside(each) and each not in found)
    return found[:_EACH]

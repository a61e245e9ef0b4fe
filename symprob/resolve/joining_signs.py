"""Signs of arithmetic that people also write between events, where they stand beside a comparison.

To the parser, `X = 2 / X + Y = 4` is one chain of comparisons and `A · X <= 3` compares a product.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise

from symprob.errors import NotationError
from symprob.model.functions import function_called
from symprob.model.terms import LOGIC
from symprob.model.variables import Kind
from symprob.resolve.lists import families_in, holds_a_variable, plain_name
from symprob.resolve.lookup import is_known, variable_named
from symprob.resolve.new_names import factors_of, is_a_symbol
from symprob.resolve.scope import Scope, Want
from symprob.source import Span
from symprob.syntax import ast

# What each sign means between events, how that is written, and what it means between numbers.
_MEANINGS = {
    "/": ("given", "|", "divide"),
    "·": ("and", "and", "times"),
    " ": ("and", "and", "times"),
    "^": ("and", "and", "a power"),
    "+": ("or", "or", "plus"),
}


def split_at_dot(scope: Scope, expr: ast.Comparison) -> tuple[ast.Expr, ast.Expr] | None:
    """The two events of `X = 1 · Y = 2`; None for one event, such as `2 < X · Y < 5`."""
    for at, middle in enumerate(expr.operands[1:-1], 1):
        if not isinstance(middle, ast.Product) or isinstance(expr.operands[at - 1], ast.Number):
            continue
        if middle.operators == ("·",) and not _is_ordered(expr, at) and not _may_multiply(scope, expr, middle):
            first = replace(expr, operands=(*expr.operands[:at], middle.operands[0]), operators=expr.operators[:at])
            rest = middle.operands[1], *expr.operands[at + 1 :]
            return first, replace(expr, operands=rest, operators=expr.operators[at:])
        ends = middle.operands[0], expr.operands[at + 1]
        may_be_two = not _is_ordered(expr, at) or all(isinstance(each, ast.Number) for each in ends)
        if may_be_two and (" " in middle.operators or middle.operators == ("·",)):
            hint = "separate them with a comma, or write `*` for a product"
            raise NotationError("these comparisons run together", middle.span, hint)
    return None


def _may_multiply(scope: Scope, chain: ast.Comparison, middle: ast.Product) -> bool:
    """Whether its dot is as likely times, as in `Z = X · Y = 2`, `2·X = 3·Y = 6` and `X = 2·Y = 4`."""
    left, right = middle.operands
    is_tighter = _gap(left, right).text == "·" and chain.span.source.text[middle.span.start - 1].isspace()
    is_times_before = any(sign == "·" for sign, _ in _flat(chain.operands[0]))
    return holds_a_variable(scope, left) or isinstance(right, ast.Number) or is_tighter or is_times_before


def refuse_not_over_two(scope: Scope, negation: ast.Prefix) -> None:
    """In `not X = 1 · Y = 2`, the parser has put `not` over both events."""
    if isinstance(negation.operand, ast.Comparison) and split_at_dot(scope, negation.operand):
        raise NotationError("`not` may be about the first of these events, or both", negation.span, "add brackets")


def refuse_factorial_for_not(scope: Scope, factorial: ast.Suffix) -> None:
    """The spacing of `X !< 2`, `X ! = 2` and `X !in {1, 2}` shows a `not`."""
    span, operand = factorial.span, factorial.operand
    is_before_a_link = span.source.text.startswith(("<", ">", "≤", "≥", "in ", "∈", " ="), span.end)
    if is_before_a_link and span.text.endswith(" !") and _kind(scope, operand):
        readings = [f"not {operand.span.text} ", f"{operand.span.text}! "]
        raise NotationError("this `!` may mean not, or a factorial", span, readings=readings)


def refuse_caret_before_c(scope: Scope, power: ast.Power) -> None:
    """Beside an event C, the spacing of `A ^ C` shows an `and`, where `A^C` is a complement."""
    if power.span.text.endswith(" ^ C") and _kind(scope, power.exponent) is Kind.EVENT:
        base = power.base.span.text
        raise NotationError("this may mean and, or a complement", power.span, readings=[f"{base} and C", f"{base}'"])


def refuse_wedge_for_least(scope: Scope, expr: ast.Conjunction, want: Want) -> None:
    """Books write `X ∧ Y` for the smaller of two numbers. As an `and`, a bare X would stand for each of its values."""
    for before, after in pairwise(expr.operands):
        left = before.operands[-1] if isinstance(before, ast.Comparison) else before
        right = after.operands[0] if isinstance(after, ast.Comparison) else after
        bare = (left is before) + (right is after)
        is_a_number = bare == 1 or (bare == 2 and (scope.is_averaging or want is not Want.EVENT))
        is_a_wedge = _gap(left, right).text.strip() in ("∧", r"\wedge")
        if is_a_number and is_a_wedge and _kind(scope, left) is _kind(scope, right) is Kind.NUMBER:
            span, both = left.span.to(right.span), (left.span.text, right.span.text)
            readings = ["min({}, {})".format(*both), "{} and {}".format(*both)]
            raise NotationError("this may mean the smaller number, or and", span, readings=readings)


def refuse_joining_signs(scope: Scope, expr: ast.Comparison) -> None:
    """Refuses a comparison in which some sign may as well end one event and start another."""
    signs = [[sign for sign, _ in _flat(operand)] for operand in expr.operands]
    if not any(sign in _MEANINGS for each in signs for sign in each):
        return
    sides = [_Side(scope, operand) for operand in expr.operands]
    middles = (
        chain(_between_comparisons(expr, sides, at), _before_bounds(expr, sides, at)) for at in range(1, len(sides) - 1)
    )
    for side, cuts in zip(sides, (_after_an_event(sides), *middles, _before_an_event(sides)), strict=True):
        over_events = (at for at, sign in enumerate(side.signs) if sign == "/" and side.kinds[at] is Kind.EVENT)
        for cut in chain(cuts, over_events):
            raise _two_readings(expr, side, cut)


def refuse_slash_in_a_moment(scope: Scope, item: ast.Expr) -> None:
    """`E[X / Y = 1]` is more likely a conditional mean than the chance that a ratio is 1. So is `E[X / 2 < X < 5]`."""
    if isinstance(item, ast.Comparison):
        side = _Side(scope, item.operands[0])
        for cut, sign in enumerate(side.signs):
            if sign == "/" and (side.kinds[cut] or len(item.operands) > 2) and any(side.kinds[:cut]):
                raise _two_readings(item, side, cut)


def refuse_slash_before_an_event(scope: Scope, item: ast.Expr) -> None:
    """The `X/A` of `E[X/A]` is more likely a condition than a division by 1 or 0."""
    item = ast.lone(item)
    if not any(sign == "/" for sign, _ in _flat(item)):
        return
    side = _Side(scope, item)
    for cut, sign in enumerate(side.signs):
        if sign == "/" and side.kinds[cut] is Kind.EVENT and any(side.kinds[:cut]):
            divisor = side.parts[cut].span
            readings = [
                item.span.replacing(side.gap(cut), " | "),
                item.span.replacing(divisor, f"(1 * {divisor.text})"),
            ]
            raise NotationError("this `/` may mean given, or divide", item.span, readings=readings)


def refuse_slash_for_a_bar(scope: Scope, item: ast.Expr, even_between_numbers: bool) -> None:
    """Some books write `H(X/Y)` and `A ⊥ B/C` with a slash for the bar. A ratio there needs brackets of its own."""
    refuse_slash_in_a_moment(scope, item)
    for (_, before), (sign, divisor) in pairwise(_flat(item)):
        if sign != "/" or isinstance(before, ast.Number) or not (name := plain_name(scope, divisor)):
            continue
        kind = _kind(scope, divisor)
        is_new = name.text[0].isupper() and not is_known(scope, name)
        if is_new or (kind and (even_between_numbers or kind is not Kind.NUMBER)):
            readings = [item.span.replacing(_gap(before, divisor), " | "), f"({item.span.text})"]
            raise NotationError("this `/` may mean given, or divide", item.span, readings=readings)


class _Side:
    """One operand of a comparison as a row of parts, each after its sign. A cut is the place of such a sign."""

    def __init__(self, scope: Scope, operand: ast.Expr) -> None:
        self.span = operand.span
        self.signs, self.parts = zip(*_flat(operand), strict=True)
        self.kinds = [_kind(scope, part) for part in self.parts]
        self.random_parts = {part.span.text for part, kind in zip(self.parts, self.kinds, strict=True) if kind}
        self.is_random = bool(self.random_parts)

    def gap(self, cut: int) -> Span:
        return _gap(self.parts[cut - 1], self.parts[cut])

    def is_tight(self, cut: int) -> bool:
        """Whether it has no spaces, like the signs of `X/2` and `X^2`."""
        return self.gap(cut).text in ("/", "^")

    def is_in_two_terms(self, cut: int) -> bool:
        """Whether another term has the sign too, which shows arithmetic: `A · X + B · Y`."""
        places = [at for at, sign in enumerate(self.signs) if sign == self.signs[cut]]
        return not {"+", "-"}.isdisjoint(self.signs[places[0] : places[-1]])


def _two_readings(expr: ast.Comparison, side: _Side, cut: int) -> NotationError:
    sign, whole = side.signs[cut], expr.operands[0].span.to(expr.operands[-1].span)
    of_events, written, of_numbers = _MEANINGS[sign]
    readings = [whole.replacing(side.gap(cut), f" {written} "), whole.replacing(side.span, f"({side.span.text})")]
    shown = "space" if sign == " " else f"`{sign}`"
    return NotationError(f"this {shown} may mean {of_events}, or {of_numbers}", whole, readings=readings)


def _flat(expr: ast.Expr, sign: str = "") -> Iterator[tuple[str, ast.Expr]]:
    """The terms, factors, bases and exponents that no brackets hold, each after its sign."""
    match expr:
        case ast.Sum(operands, operators) | ast.Product(operands, operators):
            for operator, operand in zip((sign, *operators), operands, strict=True):
                yield from _flat(operand, operator)
        case ast.Power(base, exponent) if _gap(base, exponent).text.strip() == "^" and not _is_a_complement(expr):
            yield from ((sign, base), *_flat(exponent, "^"))
        case ast.IntegerRange(first, last):
            yield from (*_flat(first, sign), *_flat(last, ".."))
        case _:
            yield sign, expr


def _gap(before: ast.Expr, after: ast.Expr) -> Span:
    return Span(before.span.source, before.span.end, after.span.start)


def _is_a_complement(power: ast.Power) -> bool:
    return power.exponent in (ast.Name("c"), ast.Name("C"))


def _after_an_event(sides: list[_Side]) -> Iterator[int]:
    """The cut in `A · X <= 3`, `A' / X + Y = 4` and `A/2 < X`."""
    first, *rest = sides
    cut = next((at for at, sign in enumerate(first.signs) if sign not in ast.BESIDE), 0)
    if set(first.kinds[:cut]) != {Kind.EVENT} or first.is_in_two_terms(cut):
        return
    is_random = any(first.kinds[cut:]) or any(side.is_random for side in rest)
    match first.signs[cut]:
        case "·" if _holds_more_than_events(sides):
            yield cut
        case "/" | "^" if first.kinds[cut] or (is_random and (len(rest) > 1 or first.gap(cut).text != "^")):
            yield cut


def _before_an_event(sides: list[_Side]) -> Iterator[int]:
    """The cut in `X <= 3 · A` and `X > 2 ^ A`."""
    last = sides[-1]
    cut = max((at for at, sign in enumerate(last.signs) if sign not in ast.BESIDE), default=0)
    if set(last.kinds[cut:]) != {Kind.EVENT} or last.is_in_two_terms(cut):
        return
    if last.signs[cut] in ("·", "^") and _holds_more_than_events(sides) and not last.is_tight(cut):
        yield cut


def _between_comparisons(expr: ast.Comparison, sides: list[_Side], at: int) -> Iterator[int]:
    """The cuts in `X = 2 / X + Y = 4`, `X = 1 ^ Y = 2` and `X > a Y > b`. There is none in `2 < X / Y < 5`."""
    before, middle, after = sides[at - 1 : at + 2]
    is_ordered = _is_ordered(expr, at)
    if is_ordered and not before.is_random:
        return
    random = [place for place, kind in enumerate(middle.kinds) if kind]
    for cut, sign in enumerate(middle.signs):
        if sign == "+":
            if random[:1] == [cut] and not after.is_random:
                yield cut
        elif sign in _MEANINGS:
            is_random = after.is_random or (bool(random) and random[-1] > cut)
            if middle.kinds[cut] or (is_random and not is_ordered and not middle.is_tight(cut)):
                yield cut


def _before_bounds(expr: ast.Comparison, sides: list[_Side], at: int) -> Iterator[int]:
    """The cuts in `X < 3/1 < X < 5`, `2 < X/X < 5` and `X = 2/2X + Y = 7`. There is none in `X < 1/2 < Y`."""
    before, middle, after = sides[at - 1 : at + 2]
    goes_on = at + 2 < len(sides)
    random = [place for place, kind in enumerate(middle.kinds) if kind]
    is_repeated = not after.random_parts.isdisjoint(before.random_parts | middle.random_parts)
    for cut, sign in enumerate(middle.signs):
        if sign not in _MEANINGS:
            continue
        follows_a_bound = before.is_random and (not random or cut <= random[0])
        if random and cut <= random[-1]:
            is_over_itself = sign == "/" and 2 * cut == len(middle.parts) and middle.parts[:cut] == middle.parts[cut:]
            if is_over_itself or (follows_a_bound and sign != "+" and not _is_ordered(expr, at)):
                yield cut
        elif after.is_random:
            stands_apart = follows_a_bound and sign != "+" and (goes_on or not middle.is_tight(cut))
            if stands_apart or (is_repeated and (goes_on or follows_a_bound)):
                yield cut


def _is_ordered(expr: ast.Comparison, at: int) -> bool:
    return {link[0] for link in expr.operators[at - 1 : at + 1]} in ({"<"}, {">"})


def _holds_more_than_events(sides: list[_Side]) -> bool:
    return any(kind not in (None, Kind.EVENT) for side in sides for kind in side.kinds)


def _kind(scope: Scope, part: ast.Expr) -> Kind | None:
    """The kind of a part that is random, as far as its names show. None for any other."""
    match part:
        case ast.Suffix("'", inner) | ast.Prefix("not", inner) | ast.Group(_, (inner,), ()):
            return _kind(scope, inner)
        case ast.Power(inner, _) if _is_a_complement(part):
            return _kind(scope, inner)
        case ast.Conjunction() | ast.Disjunction() | ast.Comparison():
            return Kind.EVENT
        case ast.Call(callee) if (function := function_called(callee.text)) and function.name in LOGIC:
            return Kind.EVENT
        case ast.Name() | ast.Call() if not any(families_in(part)) and (name := plain_name(scope, part)):
            letters = [] if name.quoted or is_known(scope, name) else factors_of(scope, name.text)
            kinds = {_kind_of_name(scope, each) for each in [*map(ast.Name, letters)] or [name]}
            return kinds.pop() if len(kinds) == 1 else Kind.NUMBER
    return Kind.NUMBER if holds_a_variable(scope, part) else None


def _kind_of_name(scope: Scope, name: ast.Name) -> Kind | None:
    if is_a_symbol(scope, name.text) or name.text in scope.names.quantities:
        return None
    if variable := variable_named(scope, name):
        return scope.model.variables[variable].kind
    return Kind.EVENT if scope.names.values_in_any_case(name.text) else None

"""Writes out `X1, …, X9`, `1 + 2 + … + 10` and `P(a_1) ⋯ P(a_n)`.

The terms round the dots must be alike but for numbers and subscripts, each of which goes in even steps.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias, TypeVar

from symprob import limits
from symprob.deferred import regex
from symprob.errors import NotationError, SymprobError
from symprob.source import Span
from symprob.syntax import ast

_N = TypeVar("_N", bound=ast.Node)
_End: TypeAlias = Callable[[ast.Expr], int | None]  # the number that a last term names, or None if it is not known yet

_NUMBER = regex(r"(?:\d{1,30}(?:\.\d{1,30})?|\.\d{1,30})%?")
_NUMBERED = regex(r"(.*?\D)(0|[1-9]\d{0,8})")
_LONGEST_RUN = 40  # terms that are shown one by one
_MORE = "write one more term before the dots"
_RULES: dict[str, Callable[[int], int]] = {
    "as squares": lambda k: k * k,
    "as odd squares": lambda k: (2 * k - 1) ** 2,
    "as even squares": lambda k: (2 * k) ** 2,
    "as cubes": lambda k: k**3,
    "as `k(k + 1)`": lambda k: k * (k + 1),
}
_HINT = "the terms on both sides may differ only in numbers that go in even steps, as in `X1 + X2 + … + X9`"


class _Unlike(Exception):
    """Two terms differ in more than their numbers."""


class _Slot(NamedTuple):
    """A number in a term, and what another term has in its place."""

    value: Fraction
    other: ast.Expr
    is_a_subscript: bool


def without_dots(node: _N, end: _End = lambda _: None) -> _N:
    """The tree with its dots written out, but for those whose end is a name that `end` does not know."""
    return ast.rebuilt(node, lambda part: _written_out(part, end))


def with_dots(run: ast.Run) -> ast.Run:
    """A long sum or product with dots for its middle, if they read back as the same terms."""
    if len(run.operands) > _LONGEST_RUN:
        short = replace(run, operands=(*run.operands[:2], ast.Dots(), run.operands[-1]), operators=run.operators[:3])
        with suppress(SymprobError):
            if without_dots(short) == run:
                return short
    return run


def without_plain_dots(node: _N) -> _N:
    """`without_dots`, but with no refusal where what the dots leave out may depend on the model."""
    try:
        return without_dots(node)
    except NotationError:
        if any(map(_has_a_lettered_subscript, ast.walk(node))):
            return node
        raise


def _has_a_lettered_subscript(node: ast.Node) -> bool:
    """Whether it is like `X_n`, `Xn` or `X[n - 1]`."""
    if isinstance(node, ast.Call) and _is_a_member(node):
        return bool(ast.names_under(node.group))
    return isinstance(node, ast.Name) and re.fullmatch(r".+_[^\W\d]|[A-Za-z][nmkpd]", node.text) is not None


def stray_dots(dots: ast.Node) -> NotationError:
    hint = "a list must end, as `1, 2, …, 6` and `X1 + … + X9` do; a series is `sum_{k=0}^{oo} p q^k`"
    return NotationError("dots need a term before them, and a last one", dots.span, hint)


def _written_out(node: ast.Node, end: _End) -> ast.Node:
    if isinstance(node, ast.Sum):
        _refuse_open_products(node)
    if isinstance(node, ast.Run):
        first, *rest = node.operands
        # In `-1 - 2 - … - 5`, the first `-` joins its term as the others do.
        head = _without_minus(first) if isinstance(node, ast.Sum) and node.operators[0] == "-" else first
        try:
            operands, operators = _terms((head, *rest), ("", *node.operators), node, end)
        except NotationError:
            from symprob.syntax.geometric_dots import geometric_sum

            if isinstance(node, ast.Sum) and (summed := geometric_sum(node)):
                return summed
            raise
        operands = (first, *operands[1:])
        return replace(node, operands=operands, operators=operators[1:]) if operands[1:] else operands[0]
    if isinstance(node, ast.Edges):
        groups = tuple(
            ast.Group("", _terms(layer, [","] * len(layer), node, end)[0], span=node.span) if layer[1:] else layer[0]
            for layer in node.layers
        )
        groups, arrows = _terms(groups, ("", *node.arrows), node, end)
        layers = tuple(each.items if isinstance(each, ast.Group) and not each.bracket else (each,) for each in groups)
        return replace(node, layers=layers, arrows=arrows[1:])
    if isinstance(node, ast.Draw) and (family := _without_end(node.targets)):
        node = replace(node, targets=(family,))
    for part in vars(node).values():
        if isinstance(part, ast.Dots):
            raise stray_dots(part)
    lists: dict[str, Any] = {
        name: _terms(items, [","] * len(items), node, end)[0]
        for name, items in vars(node).items()
        if isinstance(items, tuple) and ast.Dots() in items
    }
    return replace(node, **lists) if lists else node


def _without_end(targets: ast.Exprs) -> ast.Call | None:
    """`X[1..]`, for `X_1, X_2, …`."""
    *names, last = targets
    found = [re.fullmatch(r"(.*[^\d_])_?(\d{1,9})", it.text) if isinstance(it, ast.Name) else None for it in names]
    members = [(each[1], int(each[2])) for each in found if each]
    if not isinstance(last, ast.Dots) or len(names) < 2 or not members:
        return None
    (family, first), span = members[0], names[0].span.to(last.span)
    if members != [(family, first + at) for at in range(len(names))]:
        return None
    times = ast.IntegerRange(ast.whole(first, span), ast.Name("∞", span=last.span), span=span)
    return ast.Call(ast.Name(family, span=names[0].span), ast.Group("[", (times,), span=span), span=span)


def _without_minus(term: ast.Expr) -> ast.Expr:
    if isinstance(term, ast.Product):
        return replace(term, operands=(_without_minus(term.operands[0]), *term.operands[1:]))
    return term.operand if isinstance(term, ast.Prefix) and term.operator == "-" else term


def _refuse_open_products(whole: ast.Sum) -> None:
    """The last factor of `1 * 2 * … * n - 1` may be `n - 1`."""
    for term, following in pairwise(whole.operands):
        match term:
            case ast.Product((*_, before, ast.Dots(), ast.Name() as last)) if _literal(before) is not None:
                if _literal(following) is not None or isinstance(following, ast.Name):
                    raise _open_end(term.operands[0], last, following)


def _open_end(first: ast.Expr, last: ast.Expr, following: ast.Expr) -> NotationError:
    whole = first.span.to(following.span)
    parts = (last.span.to(following.span), first.span.to(last.span))
    readings = [whole.replacing(part, f"({part.text})") for part in parts]
    return NotationError("it is not clear where these dots end", whole, readings=readings)


def _terms(written: ast.Exprs, signs: Sequence[str], whole: ast.Node, end: _End) -> tuple[ast.Exprs, tuple[str, ...]]:
    """The terms with the sign before each."""
    terms: list[ast.Expr] = []
    before: list[str] = []
    at = fresh = 0  # a run goes back no further than the end of the one before it
    while at < len(written):
        dots = written[at]
        if isinstance(dots, ast.Dots):
            if not terms or at + 1 == len(written) or ast.Dots() in (written[at - 1], written[at + 1]):
                raise stray_dots(dots)
            start = len(terms) - 1
            while start > fresh and _shape(terms[start - 1]) == _shape(terms[-1]):
                start -= 1
            run = _Run(terms[start:], written[at + 1], terms[start - 1] if start else None, dots.span)
            sign = run.sign([*before[start or 1 :], *signs[at : at + 2]], whole)
            if written[at + 2 :]:
                run.refuse_open_end(signs[at + 2], written[at + 2])
            beside = [(terms[-2], terms[-1]), (terms[-1], terms[-2])] if 0 < fresh == len(terms) - 1 else []
            beside += [(run.last, written[at + 2])] if written[at + 2 :] and signs[at + 2] == signs[at + 1] else []
            if (found := run.terms(whole, end)) is not None:
                run.refuse_step_of_neighbours(found, beside)
                if sign == "+" and not found[1:]:  # a sum of one event is a number too
                    found.append(ast.whole(0, run.last.span))
                terms[start:], before[start + 1 :] = found, [sign] * (len(found) - 1)
                at, fresh = at + 2, len(terms) - 1
                continue
        terms.append(dots)
        before.append(signs[at])
        at += 1
    return tuple(terms), tuple(before)


class _Run(NamedTuple):
    """The like terms before some dots, the term after them, and any unlike term that stands before all these."""

    first: Sequence[ast.Expr]
    last: ast.Expr
    unlike: ast.Expr | None
    dots: Span

    def _refused(self, message: str, hint: str = _HINT) -> NotationError:
        return NotationError(message, self.first[0].span.to(self.last.span), hint)

    def sign(self, signs: Sequence[str], whole: ast.Node) -> str:
        """The one sign that joins the terms."""
        if not isinstance(whole, ast.Product):
            if len(set(signs)) > 1:
                raise self._refused("the signs round these dots differ", "write out the terms, or use `sum_{i=1}^{9}`")
            return signs[0]
        if not set(signs) <= set(ast.TIMES):
            raise self._refused("it is not clear what these dots repeat", "put each factor in brackets")
        if sign := max(signs, key=ast.TIMES.index).strip():
            return sign
        is_centred = any(mark in self.dots.text for mark in ("cdots", "⋯", "·"))
        is_plain = isinstance(self.last, ast.Name | ast.Number) or _is_a_member(self.last)
        if isinstance(self.last, ast.Number) or (is_plain and len(self.first) == 1 and not is_centred):
            hint = "write a list as `X1, …, X9`, a range as `1..9`, and a product as `X1 * … * X9`"
            raise self._refused("these dots may stand for a list, or a product", hint)
        return " "

    def refuse_open_end(self, sign: str, following: ast.Expr) -> None:
        """What follows may belong to the last term, as in `1 + 2 + … + n - 1` and `1 * … * 2n`."""
        if _literal(self.first[0]) is None:
            return
        is_named, is_a_number = _literal(self.last) is None, _literal(following) is not None
        is_added = sign in ("+", "-") and (is_a_number or isinstance(following, ast.Name))
        if sign == "" or (is_named and (is_added or (sign == "/" and is_a_number))):
            raise _open_end(self.first[0], self.last, following)

    def refuse_step_of_neighbours(self, found: Sequence[ast.Expr], pairs: Sequence[tuple[ast.Expr, ast.Expr]]) -> None:
        """After a single term, two others may show the step, as in `1 + … + 97 + 99` and `2, 4, …, 10, …, 20`."""
        for one, other in pairs if len(self.first) == 1 else ():
            if _shape(one) == _shape(other) == _shape(found[0]):
                moves = zip(_step(found[0], found[-1]), _step(one, other), strict=True)
                counts = {way / step if step else Fraction(0) for way, step in moves if way or step}
                if len(counts) == 1 and (count := counts.pop()).denominator == 1 and 1 < count < len(found) - 1:
                    raise self._refused("these dots may go by 1, or by the step of the terms beside them", _MORE)

    def terms(self, whole: ast.Node, end: _End) -> list[ast.Expr] | None:
        """All of them, or None if the end is not known yet."""
        try:
            slots = _slots(self.first[0], self.last)
        except _Unlike:
            raise self._refused("it is not clear what these dots leave out") from None
        ends = [_literal(slot.other) for slot in slots]
        is_named = None in ends
        ends = [end(slot.other) if value is None else value for slot, value in zip(slots, ends, strict=True)]
        if len(known := [Fraction(value) for value in ends if value is not None]) < len(ends):
            return None
        steps = self._steps(slots, known)
        moving = [each for each in zip(slots, steps, known, strict=True) if each[1] or each[0].value != each[2]]
        counts = {(last - slot.value) / step if step else Fraction(-1) for slot, step, last in moving}
        count = counts.pop() if len(counts) == 1 else Fraction(-1)
        if count.denominator != 1 or count < (0 if is_named else len(self.first)):
            raise self._refused("even steps from the first terms do not reach the last one")
        if any(not slot.is_a_subscript for slot, _, _ in moving):
            self._refuse_other_rules(moving, whole)
        if len(self.first) == 1 and any(_is_a_multiple(slot.other, slot.value) for slot, _, _ in moving):
            raise self._refused("the step of these dots is not clear", _MORE)
        if len(self.first) == 1 and not isinstance(whole, ast.Product | ast.Edges):
            self._refuse_pairs([slot for slot, step, _ in moving if step > 0])
        limits.require("max_values", (int(count) + 1) * len(slots), "this list", self.dots)
        return [
            _with_numbers(self.first[0], [slot.value + at * step for slot, step in zip(slots, steps, strict=True)])
            for at in range(int(count) + 1)
        ]

    def _steps(self, slots: Sequence[_Slot], ends: Sequence[Fraction]) -> list[Fraction]:
        """Those from the first term to the second. With one term, a number that changes goes by 1."""
        found = {_step(*pair) for pair in pairwise(self.first)}
        if len(found) > 1:
            raise self._refused("the terms before these dots do not go in even steps")
        if found:
            return list(found.pop())
        return [
            Fraction(1 if _literal(slot.other) is None else (last > slot.value) - (last < slot.value))
            for slot, last in zip(slots, ends, strict=True)
        ]

    def _refuse_pairs(self, rising: Sequence[_Slot]) -> None:
        """`(1, 1), …, (6, 6)` and `P(A1 A2) + … + P(A3 A4)` may stand for every pair."""
        groups = (node.items for node in ast.walk(self.last) if isinstance(node, ast.Group))
        in_a_tuple = any(
            sum(any(item.span.holds(slot.other.span) for slot in rising) for item in items) > 1 for items in groups
        )
        if in_a_tuple or len({slot.value for slot in rising if slot.is_a_subscript}) > 1:
            hint = "to rise together, write one more term before the dots; for every pair, use two indices"
            raise self._refused("these numbers may rise together, or stand for every pair", hint)

    def _refuse_other_rules(self, moving: Sequence[tuple[_Slot, Fraction, Fraction]], whole: ast.Node) -> None:
        """Where numbers change, and not just subscripts, the writer may have had another rule in mind."""
        if isinstance(whole, ast.Comparison):
            raise self._refused("dots cannot stand for steps that are left out", "write the steps, or remove the dots")
        is_plain = _literal(self.last) is not None
        rules = [_other_rule(slot.value, step, last, is_plain) for slot, step, last in moving]
        if len(self.first) == 2 and all(rules):
            hint = f"for even steps, {_MORE}; otherwise use an index, as in `sum_{{i=1}}^{{6}} 2^i`, or list the terms"
            raise self._refused(f"these terms may go by adding, or {rules[0]}", hint)
        if len(self.first) == 1 and any(_has_places(slot.other) for slot, _, _ in moving):  # as in `0.0, …, 1.0`
            raise self._refused("the step of these dots is not clear", _MORE)
        if is_plain:
            return
        first = self.first[0]
        for slot, step, _ in moving:
            is_a_count = not isinstance(whole, ast.Run) and step == 1 and slot.value <= 1  # as in `{1, …, n^2}`
            if not (slot.is_a_subscript or is_a_count) and len(self.first) < _terms_needed(slot.other):
                hint = f"for even steps, {_MORE}; otherwise use an index, as in `sum_{{i=1}}^{{n}} 2^i`"
                raise self._refused("these terms may go in even steps, or follow the formula in the last one", hint)
        if len(self.first) == 1 and self.unlike is not None and any(slot.value > 1 for slot, _, _ in moving):
            is_second = any(slot.is_a_subscript and slot.value <= 2 for slot, _, _ in moving)  # as in `X1 + 2 X2 + …`
            if not is_second and first != ast.Power(self.unlike, ast.Number("2")):  # as in `x + x^3 + … + x^9`
                raise self._refused("the step of these dots is not clear", _MORE)


def _is_a_multiple(end: ast.Expr, first: Fraction) -> bool:
    """Whether the end is a name times the first number, as in `X_2, …, X_{2n}`."""
    match ast.lone(end):
        case ast.Product((factor, ast.Name()), (sign,)) if sign in ast.TIMES:
            return 1 < first == _literal(factor)
    return False


def _terms_needed(end: ast.Expr) -> int:
    """How many terms show that the steps up to this end are even: one for `n - 1`, two for `2n`, three for `2^n`."""
    match end := ast.lone(end):
        case ast.Sum(terms):
            return max(map(_terms_needed, terms))
        case ast.Prefix(_, operand):
            return _terms_needed(operand)
        case ast.Product(factors) if sum(_literal(each) is None for each in factors) <= 1:
            return max(2, *map(_terms_needed, factors))
    return 1 if isinstance(end, ast.Name | ast.Number) or _is_a_member(end) else 3


def _other_rule(first: Fraction, step: Fraction, last: Fraction, is_plain: bool) -> str:
    """Another rule that the first two numbers and the last fit, and that leaves the dots something to stand for.

    Plain multiples and odd numbers are so usual that a ratio must stand for two terms, as it does in `2, 4, …, 32`.
    """
    second = first + step
    if abs(step) == 1 or min(first, second, last) <= 0:
        return ""
    ratio, rest, turns = max(second / first, first / second), max(last / first, first / last), 0
    while rest.numerator % ratio.numerator == 0:
        rest, turns = rest / ratio, turns + 1
    if rest == 1 and turns > 2 + (is_plain and step in (first, 2)):
        return "by multiplying"
    for name, rule in _RULES.items():
        places = [_place_of(int(number), rule) for number in (first, second, last)]
        are_in_turn = abs(places[1] - places[0]) == 1 and abs(places[2] - places[1]) > 1
        if are_in_turn and list(map(rule, places)) == [first, second, last]:
            return name
    return ""


def _place_of(number: int, rule: Callable[[int], int]) -> int:
    """The first place, from 1, at which the rule reaches the number. `bisect` stops at 2^31 in a browser."""
    before = 0
    for bit in reversed(range(60)):
        before += 2**bit * (rule(before + 2**bit) < number)
    return before + 1


def _step(term: ast.Expr, following: ast.Expr) -> tuple[Fraction, ...]:
    """How much each number changes between two like terms."""
    pairs = zip(_slots(term, term), _slots(following, following), strict=True)
    return tuple(after.value - before.value for before, after in pairs)


def _is_a_member(expr: ast.Expr) -> bool:
    return isinstance(expr, ast.Call) and expr.group.bracket == "[" and expr.name.text not in ("P", "Pr", "E")


def _literal(expr: ast.Expr) -> Fraction | int | None:
    """The value of a number with or without a sign. A percentage counts in per cent."""
    is_negative = isinstance(expr, ast.Prefix) and expr.operator == "-"
    number = expr.operand if isinstance(expr, ast.Prefix) and is_negative else expr
    if not isinstance(number, ast.Number) or not _NUMBER.fullmatch(number.text):
        return None
    return Fraction(number.text.removesuffix("%")) * (-1 if is_negative else 1)


def _is_a_percentage(expr: ast.Expr) -> bool:
    return any(isinstance(node, ast.Number) and node.text.endswith("%") for node in ast.walk(expr))


def _has_places(expr: ast.Expr) -> bool:
    """Whether it is a decimal or a percentage, for which 1 is no obvious step."""
    return _literal(expr) is not None and not all(
        node.text.isdecimal() for node in ast.walk(expr) if isinstance(node, ast.Number)
    )


def _numeral(value: Fraction, like: ast.Expr) -> ast.Expr:
    places = 0
    while (scaled := abs(value) * 10**places).denominator != 1:
        places += 1
    whole, part = divmod(scaled.numerator, 10**places)
    text = (f"{whole}.{part:0{places}}" if places else str(whole)) + ("%" if _is_a_percentage(like) else "")
    number = ast.Number(text, span=like.span)
    return ast.Prefix("-", number, span=like.span) if value < 0 else number


def _subscript(family: str, other: object) -> ast.Expr:
    """The `9` of `X9`, the `n` of `X_n` and `Xn`, or the `n - 1` of `X[n - 1]`."""
    match other:
        case ast.Name(text, False) if found := re.fullmatch(rf"{re.escape(family)}_?(\d+|[^\W\d_])", text):
            return (ast.Number if found[1].isdecimal() else ast.Name)(found[1], span=other.span)
        case ast.Call(ast.Name(text, False), ast.Group("[", (index,), ())) if text == family:
            return index
    raise _Unlike


def _paired(term: Any, other: Any, number: Callable[[_Slot], Fraction], is_a_subscript: bool = False) -> Any:
    """The term with a new number in each slot. Raises unless the other term is like it."""
    if isinstance(term, ast.Expr) and (value := _literal(term)) is not None:
        if _is_a_percentage(term) != _is_a_percentage(other):
            raise _Unlike
        return _numeral(number(_Slot(Fraction(value), other, is_a_subscript)), term)
    if isinstance(term, ast.Name) and not term.quoted and (found := _NUMBERED.fullmatch(term.text)):
        index = number(_Slot(Fraction(found[2]), _subscript(found[1].removesuffix("_"), other), True))
        return replace(term, text=f"{found[1]}{index}")
    if isinstance(term, ast.Node) and type(term) is type(other):
        is_a_subscript |= isinstance(term, ast.Expr) and _is_a_member(term)
        names = (name for name in vars(term) if name != "span")
        return replace(term, **{at: _paired(vars(term)[at], vars(other)[at], number, is_a_subscript) for at in names})
    if isinstance(term, tuple) and len(term) == len(other):
        return tuple(_paired(*pair, number, is_a_subscript) for pair in zip(term, other, strict=True))
    if term != other:
        raise _Unlike
    return term


def _slots(term: ast.Expr, other: ast.Expr) -> list[_Slot]:
    slots: list[_Slot] = []

    def noted(slot: _Slot) -> Fraction:
        slots.append(slot)
        return slot.value

    _paired(term, other, noted)
    return slots


def _with_numbers(term: ast.Expr, numbers: Sequence[Fraction]) -> ast.Expr:
    rest = iter(numbers)
    changed: ast.Expr = _paired(term, term, lambda _: next(rest))
    return changed


def _shape(term: ast.Expr) -> ast.Expr:
    """The term with 0 for each number, and `X_1` as `X1`."""
    zeroed = _paired(term, term, lambda _: Fraction(0))
    shape: ast.Expr = ast.rebuilt(
        zeroed, lambda node: replace(node, text=node.text.replace("_0", "0")) if isinstance(node, ast.Name) else node
    )
    return shape

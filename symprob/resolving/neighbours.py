"""Things side by side that are more likely a slip, or prose, than a product."""

import re
from itertools import pairwise
from typing import TypeAlias

from symprob.errors import NamingError, NotationError
from symprob.resolving.lookup import is_constant, is_known, run_together, spelled_out
from symprob.resolving.scope import Place, Scope
from symprob.source import Span
from symprob.syntax import tree

_Factors: TypeAlias = list[tuple[str, tree.Expr]]  # each after the operator that stands before it
BESIDE = ("", " ")

_PROSE = """about also approx approximately assume calculate compute find given hence if is it know now of out percent
since so suppose that the then therefore thus times we what"""
_WORDS = frozenset(_PROSE.split())
_JOINING_LETTERS = {"n": "and", "v": "or", "u": "or"}


def _is_new(scope: Scope, expr: tree.Expr) -> bool:
    return isinstance(expr, tree.Name) and not is_known(scope, spelled_out(scope, expr))


def refuse_new_ones(scope: Scope, flat: _Factors) -> None:
    """A fact would make a new event or parameter of each of these, and so mean something else."""
    for (_, before), (operator, piece) in pairwise(flat):
        if operator not in BESIDE:
            continue
        _refuse_glued_x(scope, before, piece)
        if _is_new(scope, before):
            _refuse_unknown_function(before, piece)
        if scope.place in (Place.INSIDE, Place.LET):
            _refuse_phrase(scope, flat, before, piece)
        else:
            _refuse_prose(scope, before, piece)


def _refuse_glued_x(scope: Scope, before: tree.Expr, piece: tree.Expr) -> None:
    if isinstance(before, tree.Name) or not _is_new(scope, piece) or not re.fullmatch(r"x(\d+|[A-Z])", piece.span.text):
        return
    hint = f"for times, write `*`; for an unknown number, declare `param {piece.span.text}`"
    raise NamingError("this `x` may mean times, or start a name", piece.span, hint)


def _refuse_unknown_function(name: tree.Expr, piece: tree.Expr) -> None:
    shown = name.span.text
    if isinstance(piece, tree.Number):
        hint = "for times, write `*`; a function takes brackets, as in `sqrt(4)`; put any other phrase in quotes"
        raise NamingError(f"`{shown}` is not known, and a number follows it", name.span.to(piece.span), hint)
    is_called = isinstance(piece, tree.Group) and name.span.end == piece.span.start
    if is_called and (len(shown) > 2 or re.fullmatch(r"\([A-Z]\w*\)", piece.span.text)):
        hint = f"a probability is `P( )` and a variance `Var( )`; for a product, write `{shown} * {piece.span.text}`"
        raise NamingError(f"`{shown}` is not a function", name.span, hint)


def _refuse_prose(scope: Scope, before: tree.Expr, piece: tree.Expr) -> None:
    hint = "leave it out, or make it a comment with `#`"
    for word in (before, piece):
        if _is_new(scope, word) and word.span.text.lower() in _WORDS:
            raise NamingError(f"`{word.span.text}` is a word of prose, not a known number", word.span, hint)
    starts_its_line = isinstance(before, tree.Group) and before.span.column == 1 and before.span.end < piece.span.start
    if starts_its_line and re.fullmatch(r"\(([a-h]|[ivx]+)\)", before.span.text) and _is_new(scope, tree.lone(before)):
        raise NamingError(f"`{before.span.text}` looks like a label", before.span, hint)


def _refuse_phrase(scope: Scope, flat: _Factors, before: tree.Expr, piece: tree.Expr) -> None:
    if not isinstance(piece, tree.Name):
        return
    span = flat[0][1].span.to(flat[-1][1].span)
    if isinstance(before, tree.Suffix) and piece.text == "s" and _is_new(scope, piece):
        raise NamingError("a name with an apostrophe needs quotes", span, readings=[f'"{span.text}"'])
    are_factors = scope.is_averaging and len(piece.text) == 1 and len(before.span.text) == 1
    if isinstance(before, tree.Name) and not are_factors and (_is_new(scope, before) or _is_new(scope, piece)):
        words = span.text.split()
        if before.text.lower() in ("no", "non"):
            likeliest = f"not {piece.text}"
        elif len(words) == 3 and words[1] in _JOINING_LETTERS:
            likeliest = f"{words[0]} {_JOINING_LETTERS[words[1]]} {words[2]}"
        else:
            likeliest = " and ".join(each.span.text for _, each in flat)
        raise NamingError(f"`{span.text}` may be one name or several", span, readings=[likeliest, f'"{span.text}"'])


def refuse_hyphenated(scope: Scope, expr: tree.Sum) -> None:
    """`non-smoker` and `X-ray` are no differences, unless their parts are known."""
    if not re.fullmatch(r"[^\W\d]\w*(-\w+)+", expr.span.text):
        return
    names = (each for each in expr.operands if isinstance(each, tree.Name) and len(each.text.rstrip("0123456789")) > 1)
    if any(_is_new(scope, name) and not run_together(scope, name) for name in names):
        first, _, rest = expr.span.text.partition("-")
        negated = [f"not {rest}"] if first.lower() in ("no", "non") else []
        raise NamingError("a name with a hyphen needs quotes", expr.span, readings=[*negated, f'"{expr.span.text}"'])


def refuse_backslash(events: _Factors) -> None:
    """`\\ ` is a space in LaTeX, and a set difference everywhere else."""
    for (_, before), (operator, piece) in pairwise(events):
        gap = Span(before.span.source, before.span.end, piece.span.start)
        if operator == " " and gap.text.strip() == "\\":
            readings = [f"{before.span.text} {word} {piece.span.text}" for word in ("-", "and")]
            raise NotationError("this `\\` may mean but not, or a space", before.span.to(piece.span), readings=readings)


def refuse_negated_factor(numbers: _Factors) -> None:
    """`P(D = 1 ~A)` lacks a comma; it does not multiply 1 by `not A`."""
    for operator, piece in numbers[1:]:
        if operator == " " and isinstance(piece, tree.Prefix) and piece.operator == "not":
            hint = "put a comma before it for one more event, or `*` for a product"
            raise NotationError("this follows a number with nothing between", piece.span, hint)


def _is_bare(power: tree.Power) -> bool:
    """Whether the exponent was written without brackets, which the tree does not show."""
    return power.span.source.text[power.span.start : power.exponent.span.start].rstrip().endswith(("^", "*"))


def refuse_unclear_exponent(scope: Scope, power: tree.Power) -> None:
    """LaTeX raises one letter in `p^kq`, and a reader of plain text may take both."""
    letters = re.match(r"-?([^\W\d_]\w+)", power.exponent.span.text)
    if letters and _is_bare(power) and run_together(scope, tree.Name(letters[1])):
        hint = "put the exponent in brackets, as in `p^(k) q` or `p^(k q)`"
        raise NotationError("it is not clear where this exponent ends", power.exponent.span, hint)


def refuse_factor_in_exponent(power: tree.Power, factors: list[tree.Expr]) -> None:
    """In `2^-n(n + 1)`, where the exponent is these factors, the bracket may be no part of it."""
    group = next((node for node in tree.walk(factors[-1]) if isinstance(node, tree.Group)), None)
    if len(factors) > 1 and group and _is_bare(power):
        base, exponent = power.base.span.text, power.exponent.span
        cut = group.span.start - exponent.start
        readings = [f"{base}^({exponent.text[:cut].strip()}) {exponent.text[cut:]}", f"{base}^({exponent.text})"]
        raise NotationError("it is not clear where this exponent ends", power.span, readings=readings)


def refuse_factor_after_exponent(scope: Scope, flat: _Factors) -> None:
    """`p^2q` ends at the 2, but people write `e^-2x` for `e^(-2x)`."""
    for (_, before), (operator, piece) in pairwise(flat):
        power = before.operand if isinstance(before, tree.Prefix) else before
        if not (isinstance(power, tree.Power) and isinstance(power.base, tree.Name) and is_constant(scope, power.base)):
            continue
        is_glued = operator in BESIDE and power.span.end == piece.span.start and not isinstance(piece, tree.Group)
        if power.base.text == "e" and is_glued and power.span.text[-1].isdecimal():
            exponent, factor = power.exponent.span.text, piece.span.text
            readings = [f"e^({exponent}{factor})", f"e^({exponent}) {factor}"]
            raise NotationError(
                "it is not clear where this exponent ends", power.base.span.to(piece.span), "", readings
            )


def refuse_unclear_divisors(flat: _Factors) -> None:
    for at in range(1, len(flat) - 1):
        (_, top), (operator, bottom), (following, after) = flat[at - 1 : at + 2]
        if operator == following == "/" and _is_tight_fraction(bottom, after) and not _is_tight(top, bottom):
            raise _two_readings(flat[0][1], top, operator, bottom, after)
        bare = top.operand if isinstance(top, tree.Prefix) else top
        is_fraction = operator == "/" and isinstance(bare, tree.Number) and isinstance(bottom, tree.Number)
        if operator in ("/", "mod") and following in BESIDE and not is_fraction:
            end = next((place for place in range(at + 1, len(flat)) if flat[place][0] not in BESIDE), len(flat))
            raise _two_readings(flat[0][1], top, operator, bottom, flat[end - 1][1])


def _is_tight(top: tree.Expr, bottom: tree.Expr) -> bool:
    return top.span.source.text[top.span.end : bottom.span.start] == "/"


def _is_tight_fraction(top: tree.Expr, bottom: tree.Expr) -> bool:
    """The spacing of `1/6 / 1/2` shows one fraction over another."""
    return isinstance(top, tree.Number) and isinstance(bottom, tree.Number) and _is_tight(top, bottom)


def _two_readings(first: tree.Expr, top: tree.Expr, operator: str, bottom: tree.Expr, last: tree.Expr) -> NotationError:
    above, below = first.span.to(top.span).text, bottom.span.to(last.span).text
    readings = [f"{above} {operator} ({below})"]
    if rest := below.removeprefix(bottom.span.text).strip():  # the letters of `AB` share one span
        readings.append(f"({above} {operator} {bottom.span.text}) {rest}")
    return NotationError("it is not clear how much is under the line", first.span.to(last.span), readings=readings)

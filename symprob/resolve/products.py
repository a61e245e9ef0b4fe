"""Things side by side: a product of numbers, or an intersection of events.

Most of this refuses what is more likely a slip or prose than a product, or leaves unclear where a divisor or an
exponent ends.
"""

import re
from dataclasses import replace
from itertools import pairwise
from typing import TypeAlias

from symprob.errors import Edit, NamingError, NotationError
from symprob.model.functions import function_called
from symprob.model.terms import ONE, Term, all_of, is_op, is_random, joined, op
from symprob.model.variables import Kind
from symprob.resolve import constants
from symprob.resolve.calls import glued_factor, is_function, may_pick_a_value
from symprob.resolve.choose import count_in_a_name, ends_like_a_count
from symprob.resolve.lists import holds_a_variable, is_member
from symprob.resolve.lookup import is_constant, is_known, run_together
from symprob.resolve.new_names import is_a_symbol, one_name_or, require_one_role_for_x
from symprob.resolve.scope import Place, Scope, Want
from symprob.resolve.subscripts import spelled_out
from symprob.source import Span
from symprob.syntax import ast
from symprob.syntax.latex_text import GREEK
from symprob.syntax.printer import to_text

_Factors: TypeAlias = list[tuple[str, ast.Expr]]  # each after the operator that stands before it

_PROSE = """about also approx approximately assume calculate compute find given hence if is it know now of out percent
since so suppose that the then therefore thus times we what"""
_WORDS = frozenset(_PROSE.split())
_LOGARITHMS = ("lg", "lb", "ld")
_OTHER_FUNCTIONS = ("tg", "Φ", "Γ")  # those of three letters or more need no list
_UNKNOWN_FUNCTIONS = ("sinh", "cosh", "tanh", "sech", "sec", "csc", "cosec", "cot", "arccos", "erf", "sgn")
_JOINING_LETTERS = {"n": "and", "v": "or", "u": "or"}


def pieces(scope: Scope, expr: ast.Expr, want: Want) -> list[ast.Expr]:
    """The factors that one operand really is: `p(1-p)^2` is `p` and `(1-p)^2`, and `AB'` is `A` and `B'`."""
    match expr:
        case ast.Name():
            return [count] if (count := count_in_a_name(scope, expr)) else run_together(scope, expr) or [expr]
        case ast.Call() if want is not Want.EVENT and (glued := glued_factor(scope, expr)):
            return list(glued)
        case ast.Call(name, group) if not is_member(scope, expr) and not is_function(scope, expr, want):
            return [*pieces(scope, name, want), group]
        case ast.Power(ast.Name() as base, _) if split := _with_glued_e(scope, base):
            return [*split[:-1], replace(expr, base=split[-1])]
        case ast.Power(inner, _) | ast.Suffix(_, inner) if len(parts := pieces(scope, inner, want)) > 1:
            last = replace(expr, base=parts[-1]) if isinstance(expr, ast.Power) else replace(expr, operand=parts[-1])
            return [*parts[:-1], last]
        case ast.Prefix(_, inner) if len(parts := pieces(scope, inner, want)) > 1:
            if expr.span.text.lower().startswith("not"):
                first, *rest = map(to_text, parts)
                readings = [f"not ({inner.span.text})", " ".join([f"(not {first})", *rest])]
                raise NotationError("it is not clear how far this `not` reaches", expr.span, readings=readings)
            return [replace(expr, operand=parts[0]), *parts[1:]]
    return [expr]


def _with_glued_e(scope: Scope, base: ast.Name) -> list[ast.Expr] | None:
    """The factors of the `λe` in `λe^(-λ)`. With a new letter, as in `se^2`, it is refused."""
    head = ast.Name(base.text[:-1], span=Span(base.span.source, base.span.start, base.span.end - 1))
    if base.quoted or not base.text.endswith("e") or not head.text:
        return None
    if is_known(scope, base) or not constants.is_free(scope, "e"):
        return None
    if len(head.text) == 1 and not is_known(scope, head):
        raise one_name_or(f"{head.text} * e", base)
    if not (factors := [head] if len(head.text) == 1 else run_together(scope, head)):
        return None
    scope.roles.constants.add(span := Span(base.span.source, head.span.end, base.span.end))
    return [*factors, ast.Name("e", span=span)]


def product(scope: Scope, factors: list[tuple[str, list[ast.Expr]]], want: Want) -> Term:
    """The product, or the intersection if every factor is an event and a number is not wanted.

    `factors` are the pieces of each operand, after the operator that stands before it.
    """
    flat = [(operator if at == 0 else "", piece) for operator, parts in factors for at, piece in enumerate(parts)]
    flat = flat if scope.is_in_a_formula else _with_x_as_times(scope, flat)
    _refuse_new_ones(scope, flat)
    _refuse_unclear_divisors(scope, flat)
    _refuse_fraction_of_a_percent(flat)
    _refuse_factor_after_exponent(scope, flat)
    divides = any(operator in ("/", "mod") for operator, _ in flat)
    is_arithmetic = want is Want.NUMBER or divides or any(isinstance(piece, ast.Number) for _, piece in flat)
    words = _new_words_between(scope, flat)  # before resolving makes them known
    terms = [scope.resolve(piece, Want.NUMBER if is_arithmetic else want) for _, piece in flat]
    if not is_arithmetic and all(scope.kind(term) is Kind.EVENT for term in terms):
        _refuse_backslash(flat)
        for word in words.values():
            raise _joining_word(word, "event")
        return all_of(terms)
    for at, word in words.items():
        beside, is_a_letter = (terms[at - 1], terms[at + 1]), len(word.text) == 1 or word.text in GREEK
        if all(scope.kind(each) is Kind.EVENT or (is_random(each) and not is_a_letter) for each in beside):
            raise _joining_word(word, "param")
    _refuse_negated_factor(flat)
    _refuse_factor_after_c(flat, terms)
    multiplied: list[Term] = []
    for (operator, piece), term in zip(flat, terms, strict=True):
        scope.as_number(term, piece)
        if operator in ("/", "mod"):
            multiplied = [op(operator, joined("*", multiplied, ONE), term)]
        else:
            multiplied.append(term)
    return joined("*", multiplied, ONE)


def may_be_times(scope: Scope) -> bool:
    """Whether `x` has no other role, and so may be the sign for times."""
    if scope.is_in_a_formula:
        return False
    if scope.roles.x_is_times and "x" not in scope.bound:
        return True
    return "x" in scope.new_parameters or not is_known(scope, ast.Name("x"))


def _with_x_as_times(scope: Scope, flat: _Factors) -> _Factors:
    """The factors, with `*` for each `x` that stands between two of them as the sign for times."""
    kept: _Factors = []
    is_times = False
    for at, (operator, piece) in enumerate(flat):
        between = 0 < at < len(flat) - 1 and operator in ast.BESIDE and flat[at + 1][0] in ast.BESIDE and not is_times
        glued = between and operator == "" and isinstance(flat[at - 1][1], ast.Number)
        is_a_sign = between and not glued and piece == ast.Name("x")
        if (is_a_sign and _may_be_times_or_a_value(scope, flat[at - 1][1], flat[at + 1][1])) or (
            glued and _is_glued_between_numbers(scope, piece, flat[at + 1][1])
        ):
            hint = "for times, write `*` in its place; for the value, write `*` on each side of it"
            raise NotationError("this `x` may mean times, or a value", piece.span, hint)
        if is_a_sign and may_be_times(scope):
            is_times, scope.times_x = True, piece
            require_one_role_for_x(scope)
        else:
            kept.append(("*" if is_times else operator, piece))
            is_times = False
    return kept


def _may_be_times_or_a_value(scope: Scope, before: ast.Expr, after: ast.Expr) -> bool:
    """Whether an `x` between these factors has both readings. In `k x (x + 1)` and `c x y` it is plainly a value."""
    if may_be_times(scope):
        return scope.roles.x_is_times and isinstance(after, ast.Name) and scope.roles.is_a_value(after.text)
    if not ("x" in scope.bound or scope.roles.is_a_value("x")) or before.span == after.span:
        return False
    names = ast.names_under(after.base if isinstance(after, ast.Power) else after)
    if not names or all(is_a_symbol(scope, name) for name in names):
        return not names
    if any(isinstance(node, ast.Call) or node == ast.Name("x") for node in ast.walk(before)):
        return True
    return isinstance(after, ast.Call) and "x" not in scope.bound


def refuse_times_before_a_sign(scope: Scope, expr: ast.Sum) -> None:
    """The spacing of `0.5 x -0.3` shows a product with a negative number."""
    if (
        "x" in scope.bound
        or scope.is_in_a_formula
        or ("x" in scope.names.quantities and "x" not in scope.new_parameters)
    ):
        return
    for before, after in pairwise(expr.operands):
        if isinstance(before, ast.Product) and before.operators[-1] == " " and before.operands[-1] == ast.Name("x"):
            gap = Span(before.span.source, before.span.end, after.span.start).text
            if gap[:1].isspace() and not gap[-1].isspace():
                head, sign = before.span.to(before.operands[-2].span).text, gap.strip()
                readings = [f"{head} * {sign}{after.span.text}", f"{head} * x {sign} {after.span.text}"]
                raise NotationError("this `x` may mean times, or a value", before.span.to(after.span), "", readings)


def _is_glued_between_numbers(scope: Scope, piece: ast.Expr, after: ast.Expr) -> bool:
    """Whether it is the `x` of `2x(1/3)`, and no index or known number."""
    is_free = "x" not in scope.bound and ("x" in scope.new_parameters or not scope.names.spelled("x"))
    return piece == ast.Name("x") and is_free and piece.span.end == after.span.start and not ast.names_under(after)


def _is_new(scope: Scope, expr: ast.Expr) -> bool:
    return isinstance(expr, ast.Name) and not is_known(scope, spelled_out(scope, expr))


def _refuse_new_ones(scope: Scope, flat: _Factors) -> None:
    """Refuse new names side by side that are more likely a phrase, prose or a function than factors."""
    for (_, before), (operator, piece) in pairwise(flat):
        if operator not in ast.BESIDE:
            continue
        _refuse_glued_x(scope, before, piece)
        _refuse_process(scope, before, piece)
        if _is_new(scope, before):
            _refuse_unknown_function(before, piece)
        if scope.place in (Place.INSIDE, Place.LET):
            _refuse_phrase(scope, flat, before, piece)
        else:
            _refuse_prose(scope, before, piece)


def _refuse_process(scope: Scope, name: ast.Expr, piece: ast.Expr) -> None:
    """Books write `N(t)` for the count of a Poisson process at time t, and not for N times t."""
    if not (isinstance(name, ast.Name) and name.text in scope.model.infinite and name.span.end == piece.span.start):
        return
    time = ast.lone(piece)
    if piece.span.text[:1] == "(" and isinstance(time, ast.Name | ast.Number) and not holds_a_variable(scope, time):
        hint = "for a count in each stretch of time, draw a variable of its own, as in `N2 ~ poisson(2 λ)`"
        message = f"this may be `{name.text}` at a time, or a product"
        raise NotationError(message, name.span.to(piece.span), hint, [f"{name.text} * {time.span.text}"])


def _refuse_glued_x(scope: Scope, before: ast.Expr, piece: ast.Expr) -> None:
    if isinstance(before, ast.Name) or not _is_new(scope, piece) or not re.fullmatch(r"x(\d+|[A-Z])", piece.span.text):
        return
    hint = f"for times, write `*`; for an unknown number, declare `param {piece.span.text}`"
    source, start, _ = piece.span
    edits = [Edit(Span(source, start, start + 1), "*"), Edit.above(piece.span, f"param {piece.span.text}")]
    raise NamingError("this `x` may mean times, or start a name", piece.span, hint, hinted=edits)


def _refuse_unknown_function(name: ast.Expr, piece: ast.Expr) -> None:
    shown = name.span.text
    if isinstance(piece, ast.Number):
        hint = "for times, write `*`; a function takes brackets, as in `sqrt(4)`; put any other phrase in quotes"
        raise NamingError(f"`{shown}` is not known, and a number follows it", name.span.to(piece.span), hint)
    function = function_called(shown) if len(shown) > 2 and shown not in GREEK else None
    if not isinstance(piece, ast.Group) and (shown in _UNKNOWN_FUNCTIONS or (function and function.arity == 1)):
        hint = f"write `{shown}({piece.span.text})`" if function else "write it with `e`, `sin`, `cos` or `tan`"
        message = f"`{shown}` takes brackets" if function else f"`{shown}` is not a function"
        raise NamingError(message, name.span, f"{hint}; for an unknown number, declare `param {shown}`")
    is_called = isinstance(piece, ast.Group) and name.span.end == piece.span.start
    if is_called and shown in _LOGARITHMS:
        hint = "books differ on its base, so write `log2( )` or `log10( )`; for a product, write `*`"
        raise NamingError(f"`{shown}` is not a function", name.span, hint)
    takes_a_number = shown != "p" and shown.isalpha() and isinstance(ast.lone(piece), ast.Number)
    is_a_count = ends_like_a_count(name.span)
    # A product would need no brackets round a name. Whether `p(k)` is one has been settled by `is_function`.
    takes_a_name = isinstance(ast.lone(piece), ast.Name) and shown != "p"
    if is_called and (len(shown) > 2 or takes_a_number or takes_a_name or is_a_count or shown in _OTHER_FUNCTIONS):
        hint = f"a probability is `P( )` and a variance `Var( )`; for a product, write `{shown} * {piece.span.text}`"
        raise NamingError(f"`{shown}` is not a function", name.span, hint)


def _refuse_prose(scope: Scope, before: ast.Expr, piece: ast.Expr) -> None:
    hint = "leave it out, or make it a comment with `#`"
    for word in (before, piece):
        if _is_new(scope, word) and word.span.text.lower() in _WORDS:
            raise NamingError(f"`{word.span.text}` is a word of prose, not a known number", word.span, hint)
    starts_its_line = isinstance(before, ast.Group) and before.span.column == 1 and before.span.end < piece.span.start
    if starts_its_line and re.fullmatch(r"\(([a-h]|[ivx]+)\)", before.span.text) and _is_new(scope, ast.lone(before)):
        raise NamingError(f"`{before.span.text}` looks like a label", before.span, hint)


def _refuse_phrase(scope: Scope, flat: _Factors, before: ast.Expr, piece: ast.Expr) -> None:
    if not isinstance(piece, ast.Name):
        return
    span = flat[0][1].span.to(flat[-1][1].span)
    if isinstance(before, ast.Suffix) and piece.text == "s" and _is_new(scope, piece):
        raise NamingError("a name with an apostrophe needs quotes", span, readings=[f'"{span.text}"'])
    if not isinstance(before, ast.Name):
        return
    are_factors = scope.is_averaging and len(piece.text) == len(before.text) == 1 and not before.quoted
    if not are_factors and (_is_new(scope, before) or _is_new(scope, piece)):
        words = span.text.split()
        if "for" in words:
            raise NotationError("`for` cannot stand here", span, "write a sum over an index as `sum_{i=1}^{9} …`")
        if before.text.lower() in ("no", "non"):
            likeliest = f"not {piece.text}"
        elif len(words) == 3 and words[1] in _JOINING_LETTERS:
            likeliest = f"{words[0]} {_JOINING_LETTERS[words[1]]} {words[2]}"
        elif before.span == piece.span and len(flat) == 2 and piece.text in scope.bound:
            likeliest = f"{before.text}_{piece.text}"
        else:
            likeliest = (" * " if scope.is_averaging else " and ").join(to_text(each) for _, each in flat)
        raise NamingError(f"`{span.text}` may be one name or several", span, readings=[likeliest, f'"{span.text}"'])


def _new_words_between(scope: Scope, flat: _Factors) -> dict[int, ast.Name]:
    """By place, the new words between two factors, like the `xor` of `(X > 2) xor (Y > 3)`."""
    words = {}
    for at, ((left, piece), (right, _)) in enumerate(pairwise(flat[1:]), 1):
        if left == " " and right in ast.BESIDE and isinstance(piece, ast.Name) and not piece.quoted:
            is_a_word = piece.text in (*_JOINING_LETTERS, "Δ") or (len(piece.text) > 1 and piece.text.isalpha())
            if is_a_word and _is_new(scope, piece):
                words[at] = piece
    return words


def _joining_word(word: ast.Name, keyword: str) -> NamingError:
    meant = f"write `{_JOINING_LETTERS[word.text]}`" if word.text in _JOINING_LETTERS else "write `and`, `or` or `not`"
    joins, new = ("events", "event") if keyword == "event" else ("terms", "number")
    hint = f"to join events, {meant}; if it is a new {new}, declare `{keyword} {word.text}`"
    message = f"`{word.text}` may join these {joins}, or be a new one"
    return NamingError(message, word.span, hint, hinted=[Edit.above(word.span, f"{keyword} {word.text}")])


def refuse_hyphenated(scope: Scope, expr: ast.Sum) -> None:
    """`non-smoker` and `X-ray` are no differences, unless their parts are known."""
    if not re.fullmatch(r"[^\W\d]\w*(-\w+)+", expr.span.text):
        return
    names = (each for each in expr.operands if isinstance(each, ast.Name) and len(each.text.rstrip("0123456789")) > 1)
    if any(_is_new(scope, name) and not run_together(scope, name) for name in names):
        first, _, rest = expr.span.text.partition("-")
        negated = [f"not {rest}"] if first.lower() in ("no", "non") else []
        raise NamingError("a name with a hyphen needs quotes", expr.span, readings=[*negated, f'"{expr.span.text}"'])


def _refuse_backslash(events: _Factors) -> None:
    """`\\ ` is a space in LaTeX, and a set difference everywhere else."""
    for (_, before), (operator, piece) in pairwise(events):
        gap = Span(before.span.source, before.span.end, piece.span.start)
        if operator == " " and gap.text.strip() == "\\":
            readings = [f"{before.span.text} {word} {piece.span.text}" for word in ("-", "and")]
            raise NotationError("this `\\` may mean but not, or a space", before.span.to(piece.span), readings=readings)


def _refuse_negated_factor(numbers: _Factors) -> None:
    """`P(D = 1 ~A)` lacks a comma; it does not multiply 1 by `not A`."""
    for operator, piece in numbers[1:]:
        if operator == " " and isinstance(piece, ast.Prefix) and piece.operator == "not":
            hint = "put a comma before it for one more event, or `*` for a product"
            raise NotationError("this follows a number with nothing between", piece.span, hint)


def _refuse_unclear_divisors(scope: Scope, flat: _Factors) -> None:
    for at in range(1, len(flat) - 1):
        (_, top), (operator, bottom), (following, after) = flat[at - 1 : at + 2]
        if operator == "/" and _may_be_one_divisor(flat, at):
            raise _two_readings(flat[0][1], top, operator, bottom, after)
        bare = top.operand if isinstance(top, ast.Prefix) else top
        is_fraction = operator == "/" and isinstance(bare, ast.Number) and isinstance(bottom, ast.Number)
        is_fraction = is_fraction and not (_is_tight(top, bottom) and _may_be_under_the_line(scope, bottom, after))
        if operator in ("/", "mod") and following in ast.BESIDE and not is_fraction:
            end = next((place for place in range(at + 1, len(flat)) if flat[place][0] not in ast.BESIDE), len(flat))
            raise _two_readings(flat[0][1], top, operator, bottom, flat[end - 1][1])


def _may_be_one_divisor(flat: _Factors, at: int) -> bool:
    """Whether this divisor and the next factor look like one number, as in `1/6 / 1/2` and `0.001 / 2.5 × 10^-3`."""
    (before, top), (_, bottom), (following, after) = flat[at - 1 : at + 2]
    if not isinstance(bottom, ast.Number):
        return False
    if following == "/":
        is_under_a_fraction = before == "/" and _is_tight_fraction(flat[at - 2][1], top)
        stands_apart = not _is_tight(top, bottom) or bottom.text == "1" or is_under_a_fraction
        return stands_apart and _is_tight_fraction(bottom, after)
    if "." in bottom.text and isinstance(after, ast.Group) and bottom.span.end == after.span.start:  # `0.2/0.5(0.4)`
        return True
    exponent = _exponent_of_ten(after) if following in ast.TIMES else None
    is_small = isinstance(exponent, ast.Prefix) and not _is_tight_fraction(top, bottom)
    return exponent is not None and (is_small or "." in bottom.text or _exponent_of_ten(top) is not None)


def _exponent_of_ten(factor: ast.Expr) -> ast.Expr | None:
    """The `-3` of `10^-3`. None unless it is a plain number."""
    match factor:
        case ast.Power(ast.Number("10"), exponent) if not ast.names_under(exponent):
            return ast.lone(exponent)
    return None


def _may_be_under_the_line(scope: Scope, bottom: ast.Expr, factor: ast.Expr) -> bool:
    """True for the constant of `1/2π`, `9/2e^3`, `1/2λ`, `1/2n` or `1/2√x`, but not for `3/8x^2` or `1/2e^-x`."""
    if bottom.span.end != factor.span.start:
        return False
    name = factor.base if isinstance(factor, ast.Power) else factor
    if not isinstance(name, ast.Name):
        return factor.span.text.startswith(("√", "sqrt", "\\sqrt"))
    if name.text in constants.CONSTANTS and constants.is_free(scope, name.text):
        return name.text != "e" or factor is name or _has_a_plain_exponent(factor)
    if is_a_symbol(scope, name.text) or holds_a_variable(scope, name):
        return False
    is_a_size = name.text in ("n", "N") or name.text in scope.model.whole
    return scope.is_in_a_formula or is_a_size or (bool(scope.model.infinite) and name.text in GREEK.values())


def _has_a_plain_exponent(factor: ast.Expr) -> bool:
    return isinstance(factor, ast.Power) and isinstance(ast.lone(factor.exponent), ast.Number)


def _refuse_fraction_of_a_percent(flat: _Factors) -> None:
    """Books write `1/2%` for half of one percent."""
    for (_, top), (operator, bottom) in pairwise(flat):
        if operator == "/" and isinstance(top, ast.Number) and isinstance(bottom, ast.Number):
            found = re.fullmatch(r"([1-9])/([2-9])%", f"{top.text}/{bottom.text}")
            if found and found[1] < found[2] and _is_tight(top, bottom):
                readings = [f"({found[1]}/{found[2]} * 1%)", f"{found[1]} / {found[2]}%"]
                message = "this may be a fraction of one percent, or a division by a percentage"
                raise NotationError(message, top.span.to(bottom.span), readings=readings)


def _is_tight(top: ast.Expr, bottom: ast.Expr) -> bool:
    return top.span.source.text[top.span.end : bottom.span.start] == "/"


def _is_tight_fraction(top: ast.Expr, bottom: ast.Expr) -> bool:
    return isinstance(top, ast.Number) and isinstance(bottom, ast.Number) and _is_tight(top, bottom)


def _two_readings(first: ast.Expr, top: ast.Expr, operator: str, bottom: ast.Expr, last: ast.Expr) -> NotationError:
    above, below = first.span.to(top.span).text, bottom.span.to(last.span).text
    readings = [f"{above} {operator} ({below})"]
    if rest := below.removeprefix(bottom.span.text).strip():  # the letters of `AB` share one span
        readings.append(f"({above} {operator} {bottom.span.text}) {rest}")
    return NotationError("it is not clear how much is under the line", first.span.to(last.span), readings=readings)


def _is_bare(power: ast.Power) -> bool:
    """Whether the exponent was written without brackets, which the tree does not show."""
    return power.span.source.text[power.span.start : power.exponent.span.start].rstrip().endswith(("^", "*"))


def refuse_unclear_exponent(scope: Scope, power: ast.Power) -> None:
    """LaTeX raises one letter in `p^kq`, and a reader of plain text may take both."""
    letters = re.match(r"-?([^\W\d_]\w+)", power.exponent.span.text)
    if letters and _is_bare(power) and run_together(scope, ast.Name(letters[1])):
        hint = "put the exponent in brackets, as in `p^(k) q` or `p^(k q)`"
        raise NotationError("it is not clear where this exponent ends", power.exponent.span, hint)


def refuse_power_of_a_mean(power: ast.Power) -> None:
    """Books write `E(X - 2)^2` for the mean of the square, where the brackets belong to the sum."""
    match power.base:
        case ast.Call(ast.Name("E", False), ast.Group("(", (ast.Sum() as inside,), ())):
            exponent = to_text(power.exponent)
            readings = [f"E[({inside.span.text})^{exponent}]", f"E[{inside.span.text}]^{exponent}"]
            span = power.base.span.to(power.span)
            raise NotationError("this may be the mean of a power, or a power of the mean", span, readings=readings)


def refuse_factor_in_exponent(power: ast.Power, factors: list[ast.Expr]) -> None:
    """In `2^-n(n + 1)`, where the exponent is these factors, the bracket may be no part of it."""
    group = next((node for node in ast.walk(factors[-1]) if isinstance(node, ast.Group)), None)
    if len(factors) > 1 and group and _is_bare(power):
        base, exponent = power.base.span.text, power.exponent.span
        cut = group.span.start - exponent.start
        readings = [f"{base}^({exponent.text[:cut].strip()}) {exponent.text[cut:]}", f"{base}^({exponent.text})"]
        raise NotationError("it is not clear where this exponent ends", power.span, readings=readings)


def _refuse_factor_after_exponent(scope: Scope, flat: _Factors) -> None:
    """`p^2q` ends at the 2, but people write `e^-2x` for `e^(-2x)` and `(1/2)^2n` for `(1/2)^(2n)`."""
    for (_, before), (operator, piece) in pairwise(flat):
        power = before.operand if isinstance(before, ast.Prefix) else before
        if isinstance(power, ast.Power) and operator == "/" and _may_divide_the_exponent(scope, power, piece, flat):
            whole, short = power.span.to(piece.span), power.exponent.span
            readings = [whole.replacing(part, f"({part.text})") for part in (short.to(piece.span), short)]
            raise NotationError("it is not clear where this exponent ends", whole, "", readings)
        if not isinstance(power, ast.Power) or operator not in ast.BESIDE or isinstance(piece, ast.Group):
            continue
        is_glued = power.span.end == piece.span.start and power.span.text[-1].isdecimal()
        if is_glued and _may_be_in_the_exponent(scope, power.base, piece):
            base, exponent, factor = power.base.span.text, power.exponent.span.text, piece.span.text
            readings = [f"{base}^({exponent}{factor})", f"{base}^({exponent}) {factor}"]
            raise NotationError(
                "it is not clear where this exponent ends", power.base.span.to(piece.span), "", readings
            )


def _refuse_factor_after_c(numbers: _Factors, terms: list[Term]) -> None:
    """The parser cuts `^cX` after the `c`, as for the complement in `A^cB`. In `e^cX` that is a guess."""
    for ((_, power), (_, piece)), term in zip(pairwise(numbers), terms, strict=False):
        is_cut = power.span.text.endswith("^c") and power.span.end == piece.span.start and piece.span.text[:1].isupper()
        if is_cut and is_op(term.operands[0] if is_op(term, "neg") else term, "^"):
            hint = "put the exponent in brackets, as in `e^(c X)` or `e^(c) X`"
            raise NotationError("it is not clear where this exponent ends", power.span.to(piece.span), hint)


def _may_divide_the_exponent(scope: Scope, power: ast.Power, divisor: ast.Expr, flat: _Factors) -> bool:
    """True for `e^-3/2`, `e^-x^2/2` and `x^1/2`, but not for the Poisson chances `e^-λ/k!` and `λ^2 e^-λ/2`."""
    base, exponent = power.base, power.exponent
    is_of_e = isinstance(base, ast.Name) and base.text == "e" and is_constant(scope, base)
    is_tight = power.span.end + 1 == divisor.span.start and not isinstance(divisor, ast.Suffix | ast.Call)
    is_first_power = exponent.span.text.lstrip("-−") == "1" and _is_bare(power) and power.span.text[-1] == "1"
    if is_tight and is_first_power and isinstance(divisor, ast.Number) and not is_of_e:
        return divisor.text == "2" or bool(ast.names_under(base))  # `2^1/14` may put 1 into a formula
    if not (is_of_e and is_tight and _is_bare(power) and exponent.span.text[:1] in ("-", "−")):
        return False
    mean = exponent.span.text[1:]
    is_raised = any(isinstance(each, ast.Power) and each.base.span.text == mean for _, each in flat)
    return not is_raised or is_a_symbol(scope, mean) or mean in scope.model.variables  # `x^2 e^-x/2` is a density


def _may_be_in_the_exponent(scope: Scope, base: ast.Expr, factor: ast.Expr) -> bool:
    """Anything may after `e`. After any other fixed number, a count may, unlike the `y` of `x^2y`."""
    if isinstance(base, ast.Name) and base.text == "e" and is_constant(scope, base):
        return True
    if not isinstance(factor, ast.Name) or holds_a_variable(scope, base):
        return False
    is_a_count = factor.text == "n" or may_pick_a_value(scope, factor)
    is_a_count |= factor.text in scope.model.variables and not ast.names_under(base)  # `2^2X`, unlike `σ^2X`
    return is_a_count and not any(is_a_symbol(scope, name) for name in ast.names_under(base))

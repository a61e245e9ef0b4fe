"""`5C2`, `nCk` and `4P2`, as calculators write them. To the parser they are products and names."""

import re
from dataclasses import replace

from symprob.deferred import regex
from symprob.errors import NotationError
from symprob.resolve.lookup import is_known
from symprob.resolve.new_names import is_a_symbol
from symprob.resolve.scope import Scope
from symprob.source import Span
from symprob.syntax import ast

_TAIL = r"([CP])_?(\d+|[a-z])"  # all but the first number
_COUNT = regex(f"([a-z]){_TAIL}")
_REACH = 30  # characters before a count that may belong to it
_BEFORE_A_LETTER = regex(r"(?<![\w.])(\d+|([a-z][-+−])+)\Z")  # `2nCn`, `m+nCk`
_BEFORE_A_NUMBER = regex(r"(?<!\w)([a-z][-+−])+\Z")  # `n-2Ck`
_BEFORE_ONE = regex(r"(?<!\w)([a-z] ?[-+−] ?)+\Z")  # `n - 1Ck`
_AFTER_A_LETTER = regex(r"[-+−](\d+|[a-z])(?![\w(^/.])")  # `nCn-k`
_A_DIVISOR = regex(r"/\d+(?![\w(^.])")  # `nCn/2`


def ends_like_a_count(name: Span) -> bool:
    """Whether the text ends here as it does before the bracket of `nC(k - 1)`."""
    return re.fullmatch("[a-z]C", name.source.text[max(name.end - 2, 0) : name.end]) is not None


def count_in_a_name(scope: Scope, name: ast.Name) -> ast.Expr | None:
    """What `nCk` or `nC2` stands for, where its letters are numbers."""
    found = None if name.quoted else _COUNT.fullmatch(name.text)
    if not found or is_known(scope, name) or is_known(scope, ast.Name(name.text[1:])):
        return None
    total, letter, chosen = found.groups()
    if not (_is_a_number(scope, total) and _is_a_number(scope, chosen)):
        raise NotationError("this may be one name, or a count", name.span, "", [_as_text(total, letter, chosen)])
    _refuse_glued_arithmetic(name.span, total, chosen)
    return _count(ast.Name(total, span=name.span), letter, chosen, name.span)


def with_counts_joined(scope: Scope, product: ast.Product) -> ast.Expr:
    """The product with each `5C2` in it as one factor."""
    operands, operators = [product.operands[0]], []
    for operator, operand in zip(product.operators, product.operands[1:], strict=True):
        factors = _after_a_number(scope, operands[-1], operand) if operator in ("", " ") else None
        if factors is None:
            operands.append(operand)
            operators.append(operator)
        else:
            operands[-1:] = factors
            operators += [" "] * (len(factors) - 1)
    if len(operands) == 1:
        return operands[0]
    return (
        product
        if tuple(operands) == product.operands
        else replace(product, operands=tuple(operands), operators=tuple(operators))
    )


def _after_a_number(scope: Scope, before: ast.Expr, operand: ast.Expr) -> list[ast.Expr] | None:
    """The factors that these two are, if the first ends in the 5 of `5C2` and the second starts with its `C2`."""
    name, rest = _head(operand)
    if name and not name.quoted and isinstance(before, ast.Group) and before.span.end == name.span.start:
        _refuse_count_after_brackets(scope, before, name, operand)
    if name is None or name.quoted or not before.span.text[-1:].isdecimal() or not re.match(r"[CP]_?\w", name.text):
        return None
    found, is_glued = re.fullmatch(_TAIL, name.text), before.span.end == name.span.start
    if (is_known(scope, name) and not is_glued) or not (found or (is_glued and name.text[1].isdecimal())):
        return None
    if found and not _is_a_number(scope, found[2]):
        return None
    total = before.operand if isinstance(before, ast.Prefix) else before
    if isinstance(total, ast.Number) and not total.text.isdecimal():
        return None
    span = total.span.to(name.span)
    if not (found and is_glued and isinstance(total, ast.Number) and rest is not None) or _may_be_a_name(scope, name):
        counted = [_as_text(total.span.text, found[1], found[2])] if found else []
        if not found and (longer := re.fullmatch(r"([CP])(\d+)([^\W\d_]\w*)", name.text)):  # `10C2p^2`
            counted = [f"{_as_text(total.span.text, longer[1], longer[2])} * {longer[3]}"]
        hint = "" if counted else "write a count as `C(5, 2)`"
        raise NotationError(
            "this may be a count, or a product", span, hint, [*counted, f"{total.span.text} * {name.text}"]
        )
    _refuse_glued_arithmetic(span, total.text, found[2])
    count = _count(total, found[1], found[2], span)
    return [replace(before, operand=count) if isinstance(before, ast.Prefix) else count, *rest]


def _refuse_glued_arithmetic(count: Span, total: str, chosen: str) -> None:
    """In `2nCn`, `n-1Ck` and `nCn-k`, what touches the count may be part of one of its two numbers."""
    source, start, end = count
    leading = _BEFORE_ONE if total == "1" else _BEFORE_A_NUMBER if total.isdecimal() else _BEFORE_A_LETTER
    before = leading.search(source.text, max(start - _REACH, 0), start)
    after = None if chosen.isdecimal() else _AFTER_A_LETTER.match(source.text, end)
    if total == chosen and not total.isdecimal():  # nobody writes `nCn` for 1
        after = after or _A_DIVISOR.match(source.text, end)
    if before or after:
        whole = Span(source, before.start() if before else start, after.end() if after else end)
        first, second = Span(source, whole.start, start).text + total, chosen + Span(source, end, whole.end).text
        function = "C" if "C" in count.text else "perm"
        readings = [f"{function}({first}, {second})", whole.replacing(count, f" {function}({total}, {chosen})").strip()]
        raise NotationError("it is not clear how much this count takes", whole, readings=readings)


def _refuse_count_after_brackets(scope: Scope, total: ast.Group, name: ast.Name, operand: ast.Expr) -> None:
    """`(n + 1)C2` and `(n - 1)C(k - 1)`, where nothing else is called `C2` or `C`."""
    found = re.fullmatch(_TAIL, name.text)
    takes_one = name.text == "C" and isinstance(operand, ast.Call) and len(operand.group.items) == 1
    if (takes_one or (found and _is_a_number(scope, found[2]))) and not _may_be_a_name(scope, name, but=name.text):
        hint = "write a count as `C(n + 1, 2)`, or a product with `*`"
        raise NotationError("this may be a count, or a product", total.span.to(operand.span), hint)


def _may_be_a_name(scope: Scope, name: ast.Name, but: str = "") -> bool:
    """Whether `P1` is known, or one of its family other than `but` stands in the statement, as in `2P1 + P2 = 1`."""
    others = scope.roles.names - {but}
    return is_known(scope, name) or any(re.fullmatch(name.text[0] + r"\d+", each) for each in others)


def _head(operand: ast.Expr) -> tuple[ast.Name | None, list[ast.Expr] | None]:
    """The name that starts an operand, and the factors after it: `C2` and `(1/2)^2` for `C2(1/2)^2`.

    The factors are None if a power or a mark is on the name itself.
    """
    match operand:
        case ast.Name():
            return operand, []
        case ast.Call(name, group) if group.bracket != "[":
            return name, [group]
        case ast.Power(inner, _) | ast.Suffix(_, inner):
            head, rest = _head(inner)
            if not rest:
                return head, None
            return head, [
                replace(operand, base=rest[0]) if isinstance(operand, ast.Power) else replace(operand, operand=rest[0])
            ]
    return None, None


def _is_a_number(scope: Scope, text: str) -> bool:
    return text.isdecimal() or is_a_symbol(scope, text) or text in scope.names.quantities


def _as_text(total: str, letter: str, chosen: str) -> str:
    return f"C({total}, {chosen})" if letter == "C" else f"(C({total}, {chosen}) * {chosen}!)"


def _count(total: ast.Expr, letter: str, chosen: str, span: Span) -> ast.Expr:
    taken = ast.Number(chosen, span=span) if chosen.isdecimal() else ast.Name(chosen, span=span)
    ways = ast.Call(ast.Name("C", span=span), ast.Group("(", (total, taken), span=span), span=span)
    if letter == "C":
        return ways
    return ast.bracketed(ast.Product((ways, ast.Suffix("!", taken, span=span)), ("*",), span=span))

"""Runs of tokens that would parse, but likely not as their writer meant."""

import re
from itertools import pairwise

from symprob.errors import NotationError
from symprob.source import Span
from symprob.syntax import tree
from symprob.syntax.words import Token

_TWO_NUMBERS = r"(?<![\w.])\d+,\d+(?![\w.])"
_HEAD_OF_A_NUMBER = re.compile(r"(?:(?<![\w.])|(?<=\.\.))[1-9][0-9]{0,2}$")
_THREE_DIGITS = re.compile(r"[0-9]{3}(?![0-9])")
_PAIRS = re.compile(r".\s*-?\d+,\d+(?:, +-?\d+,\d+)+\s*.")


def refuse_slips(tokens: list[Token]) -> None:
    first = tokens[0]
    if first.type in ("LINK", "TIMES", "DOT", "DIVIDE") or (first.type, first.text) == ("SIGN", "+"):
        hint = "a statement takes one line; only a `check` goes on into the next"
        raise NotationError(f"a line cannot start with `{first.span.text}`", first.span, hint)
    opened: list[int] = []
    for at, token in enumerate(tokens):
        match token.type:
            case "OPEN":
                opened.append(at)
            case "CLOSE":
                start = opened.pop()
                if not opened:
                    _after_brackets(tokens, start, at)
            case "NUMBER":
                _after_a_number(token, tokens[at + 1 : at + 3], len(opened))
            case "FACTORIAL" if tokens[at - 1].type == "FACTORIAL":
                span, hint = tokens[at - 1].span.to(token.span), "write `(3!)!`, or a product such as `5 * 3 * 1`"
                raise NotationError("this may be two factorials, or a double factorial", span, hint)
            case "SQRT" if tokens[at + 1 : at + 2] and tokens[at + 1].text == "[":
                raise NotationError("only square roots have a sign", token.span, "write a cube root as `x^(1/3)`")


def _after_brackets(tokens: list[Token], start: int, end: int) -> None:
    if end + 1 < len(tokens) and (start == 0 or tokens[start - 1].type != "CALLED"):
        _refuse_factorial_or_unequal(tokens[start].span.to(tokens[end].span), tokens[end + 1])


def _refuse_factorial_or_unequal(operand: Span, link: Token) -> None:
    if link.span.text == "!=" and operand.end == link.span.start:
        readings = [f"{operand.text}! =", f"{operand.text} !="]
        raise NotationError("this may be a factorial or `!=`", operand.to(link.span), readings=readings)


def _after_a_number(number: Token, ahead: list[Token], depth: int) -> None:
    match [token.type for token in ahead]:
        case ["LINK", *_]:
            _refuse_factorial_or_unequal(number.span, ahead[0])
        case ["COMMA", "NUMBER"] if depth == 0 and number.touches(ahead[0]) and ahead[0].touches(ahead[1]):
            raise decimal_comma(number.span.to(ahead[1].span))
        case ["NAME" | "OPEN", *_] if _may_be_a_remainder(number, ahead[0]):
            hint = "for a percentage, write `*` after it; a remainder is `mod`, and a comment starts with `#`"
            raise NotationError("this `%` has several readings", number.span.to(ahead[0].span), hint)


def _may_be_a_remainder(number: Token, following: Token) -> bool:
    """`10 % n` and `10%n`, but not `10% n` or `10 % x 3`."""
    if not number.text.endswith("%") or "\\" in number.span.text or following.text == "x":
        return False
    return number.span.text.endswith(" %") or (following.type == "NAME" and number.touches(following))


def decimal_comma(span: Span) -> NotationError:
    whole, _, part = span.text.partition(",")
    readings = [f"{whole}.{part}", *([whole + part] if len(part) == 3 and whole != "0" else [])]
    return NotationError("a number cannot hold a comma", span, readings=readings)


def refuse_decimal_comma(span: Span) -> None:
    """Call this where a comma left something unusable, to name the likeliest cause."""
    if found := re.search(r"(?<![\w.])0,\d+(?![\w.])", span.text) or re.search(_TWO_NUMBERS, span.text):
        raise decimal_comma(Span(span.source, span.start + found.start(), span.start + found.end()))


def refuse_thousands(items: tree.Exprs) -> None:
    """In a list that may have any length, `1,000` may be one number or two."""
    for before, after in pairwise(items):
        source, comma = before.span.source, before.span.end
        if source.text[comma : after.span.start] != "," or not _THREE_DIGITS.match(source.text, comma + 1):
            continue
        if head := _HEAD_OF_A_NUMBER.search(source.text, max(comma - 3, 0), comma):
            span = Span(source, head.start(), comma + 4)
            readings = [span.text.replace(",", ""), span.text.replace(",", ", ")]
            raise NotationError("this comma may be inside a number, or between two", span, readings=readings)


def refuse_list_of_decimal_commas(brackets: Span) -> None:
    """The spacing of `{0,5, 1,5}` shows two numbers, not four."""
    if _PAIRS.fullmatch(brackets.source.text, brackets.start, brackets.end):
        refuse_decimal_comma(brackets)


def number_after_number(first: Span, second: Span) -> NotationError:
    before, after = first.text, second.text
    if before.endswith("%"):
        readings = [f"{before.rstrip(' %')} mod {after}", f"{before} * {after}"]
    elif re.fullmatch(r"\d{3}", after) and before.isdecimal():
        readings = [before + after, *([f"{before} * {after}"] if after[0] != "0" else [])]
    else:
        readings = [f"{before} + {after}", f"{before} * {after}"]
    return NotationError("a number cannot follow a number", first.to(second), readings=readings)

"""Syntax errors that say what to write: for a token that is never right, and for one out of place."""

import re
import unicodedata
from collections.abc import Collection
from itertools import pairwise

from symprob.errors import NotationError, closest
from symprob.source import Span
from symprob.syntax.context import KEYWORDS
from symprob.syntax.lexer import Token

_STRAY = {
    '"': "close the quotes on the same line",
    "“": "close the quotes on the same line",
    ".": "a range is written `1..6`, and a statement ends without a full stop",
    "…": "a range is written `1..6`",
    "%": "a percent sign follows a number; for a remainder write `mod`",
    "\\": "for `A` but not `B`, write `A - B`",
    "⊂": "say that `A` is inside `B` with `P(A, not B) = 0`",
    "⊆": "say that `A` is inside `B` with `P(A, not B) = 0`",
    "`": "quote a name with double quotes",
}
_COMMANDS = "frac binom sqrt cap cup mid neg overline cdot times le ge ne in sum prod perp approx setminus text Pr log"
_EXPECTED = {
    "NUMBER": "a number, a name or a bracket",
    "NAME": "a name",
    "STRING": "a file's name in quotes",
    "THEN": "`then`",
    "ELSE": "`else`",
    "COLON": "`:`",
    "CLOSE": "a closing bracket",
    "DRAWN": "`~` and a distribution",
    "FROM": "`from`",
    "IN": "`in`",
    "LINK": "`=`",
}


def refuse_slips(tokens: list[Token]) -> None:
    first = tokens[0]
    if first.type in ("LINK", "TIMES", "DOT", "DIVIDE") or (first.type, first.text) == ("SIGN", "+"):
        hint = "a statement takes one line; only a `check` goes on into the next"
        raise NotationError(f"a line cannot start with `{first.span.text}`", first.span, hint)
    depth = 0
    for at, token in enumerate(tokens):
        depth += (token.type == "OPEN") - (token.type == "CLOSE")
        if token.type in ("UNKNOWN", "COMMAND", "LONG_OVERLINE"):
            raise _stray(token)
        if token.type == "NUMBER":
            _after_a_number(token, tokens[at + 1 : at + 3], depth)
        elif token.type == "SQRT" and tokens[at + 1 : at + 2] and tokens[at + 1].text == "[":
            raise NotationError("only square roots have a sign", token.span, "write a cube root as `x^(1/3)`")


def _stray(token: Token) -> NotationError:
    if token.type == "LONG_OVERLINE":
        letters = re.findall(r"[A-Z]\d*", unicodedata.normalize("NFD", token.text))
        readings = [f"not ({' and '.join(letters)})", " and ".join(f"not {letter}" for letter in letters)]
        return NotationError("this may be one bar, or a bar on each letter", token.span, readings=readings)
    if token.type == "COMMAND":
        near = closest(token.text[1:], _COMMANDS.split())
        hint = "a range is written `1..6`" if "dots" in token.text else f"did you mean `\\{near[0]}`?" if near else ""
        return NotationError(f"unknown command `{token.text}`", token.span, hint or "write it in plain notation")
    shown = f"`{token.span.text}`" if token.span.text.isprintable() else f"character U+{ord(token.span.text):04X}"
    return NotationError(
        f"unexpected {shown}", token.span, _STRAY.get(token.text, "a name with this in it needs quotes")
    )


def _after_a_number(number: Token, ahead: list[Token], depth: int) -> None:
    match [token.type for token in ahead]:
        case ["LINK", *_] if ahead[0].span.text == "!=" and number.touches(ahead[0]):
            readings = [f"{number.text}! = …", f"{number.text} != …"]
            raise NotationError("this may be a factorial or `!=`", number.span.to(ahead[0].span), readings=readings)
        case ["COMMA", "NUMBER"] if depth == 0 and number.touches(ahead[0]) and ahead[0].touches(ahead[1]):
            raise decimal_comma(number.span.to(ahead[1].span))


def decimal_comma(span: Span) -> NotationError:
    whole, _, part = span.text.partition(",")
    readings = [f"{whole}.{part}", *([whole + part] if len(part) == 3 and whole != "0" else [])]
    return NotationError("a number cannot hold a comma", span, readings=readings)


def refuse_decimal_comma(span: Span) -> None:
    """Call this where a comma left something unusable, to name the likeliest cause."""
    if found := re.search(r"(?<![\w.])\d+,\d+(?![\w.])", span.text):
        raise decimal_comma(Span(span.source, span.start + found.start(), span.start + found.end()))


def number_after_number(first: Span, second: Span) -> NotationError:
    before, after = first.text, second.text
    if before.endswith("%"):
        readings = [f"{before.rstrip(' %')} mod {after}", f"{before} * {after}"]
    elif re.fullmatch(r"\d{3}", after) and before.isdecimal():
        readings = [before + after, *([f"{before} * {after}"] if after[0] != "0" else [])]
    else:
        readings = [f"{before} + {after}", f"{before} * {after}"]
    return NotationError("a number cannot follow a number", first.to(second), readings=readings)


def unexpected(tokens: list[Token], at: int, expected: Collection[str]) -> NotationError:
    wanted = _wanted(expected)
    hint = _likely_cause(tokens, at)
    if at == len(tokens):
        source, _, end = tokens[-1].span
        return NotationError(f"expected {wanted} after `{tokens[-1].span.text}`", Span(source, end, end + 1), hint)
    return NotationError(f"expected {wanted}, but found `{tokens[at].span.text[:40]}`", tokens[at].span, hint)


def _wanted(expected: Collection[str]) -> str:
    if "NUMBER" in expected and "PLUS" not in expected:
        return _EXPECTED["NUMBER"]
    if "$END" in expected or "PLUS" in expected:
        return "an operator, or the end of the expression"
    return next((words for kind, words in _EXPECTED.items() if kind in expected), "something else")


def _likely_cause(tokens: list[Token], at: int) -> str:
    found = tokens[at].type if at < len(tokens) else ""
    before = tokens[at - 1].type if at else ""
    bars = sum(token.type == "BAR" for token in tokens[: at + 1])
    if found == "PRIME":
        return "quote a name with double quotes"
    if found == "BAR":
        return (
            "one bar is enough: `P(A | B, C)`; an absolute value is `abs(x)`" if bars > 1 else "for |x| write `abs(x)`"
        )
    if before == "LINK" and found == "LINK":
        return "the comparisons are `=`, `!=`, `<`, `<=`, `>` and `>=`"
    if not found and bars and not any(token.type in ("OPEN", "PERP", "DRAWN") for token in tokens):
        return "a conditional probability is written `P(A | B)`"
    if tokens[0].type == "FOR":
        return "a loop is written `for i in 1..3: …`, on one line"
    if tokens[0].type == "LET":
        return "a definition is written `let S = D1 + D2`"
    if tokens[0].type == "LOAD":
        return 'write `load "file.prob"`'
    return misspelt_keyword(tokens)


def misspelt_keyword(tokens: list[Token]) -> str:
    """Two words side by side at the start of a statement are most likely a keyword and its subject."""
    for first, second in pairwise(tokens[:2]):
        near = closest(first.text, KEYWORDS) if first.type == "NAME" and len(first.text) > 2 else []
        if near and near[0] != first.text.lower() and second.type in ("NAME", "CALLED", "STRING"):
            return f"did you mean `{near[0]}`?"
    return ""

"""Integrals, brackets of end values and `d/dx`, as tokens in which each part has brackets of its own.

`∫_0^1 x dx` becomes `∫ (0) (1) (x) dx`, and `x^2 |_0^1` becomes an `EVALUATION` before `(x^2) (0) (1)`.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from symprob import limits
from symprob.errors import NotationError
from symprob.source import Span
from symprob.syntax.latex_text import GREEK
from symprob.syntax.postlexer import ENDS_OPERAND
from symprob.syntax.tokens import Token, enclosed, outside_brackets, with_bars_paired, with_infinity_spelt_out

_LETTER = r"[^\W\d_](?:_?\d+)?"
_VARIABLE = re.compile("|".join([*GREEK, _LETTER]))
_DIFFERENTIAL = re.compile(f"d({_VARIABLE.pattern})")
_DIFFERENTIALS = re.compile(f"(?P<factor>\\w{{0,3}}?)(?:{_DIFFERENTIAL.pattern}){{1,9}}")
_DERIVATIVE = re.compile(
    rf"(?:d(?:\^(?P<a>[2-9]))?/d(?P<x>{_VARIABLE.pattern})(?(a)\^(?P=a))"
    rf"|frac\{{d(?:\^(?P<b>[2-9]))?\}}\{{d(?P<y>{_VARIABLE.pattern})(?(b)\^(?P=b))\}})"
)
_FACTOR_AND_DENSITY = re.compile(r"(?!if$)[^\W\d_][fF](?:_\w+)?")  # the `xf` of `xf(x)`
_FUNCTION_LETTERS = ("F", "G", "H", "M", "N", "P", "Q", "S", "f", "g", "h", "Φ", "Phi", "μ", "mu")  # as in `dF(x)`
_LONGEST_DERIVATIVE = 16  # tokens
_LONGEST_MARKUP = 60  # characters
_ARGUMENTS = {"FRAC": 2, "SQRT": 1, "PLUS": 1, "MINUS": 1}
_STARTS_AN_OPERAND = ("NAME", "NUMBER", "OPEN", "FRAC", "SQRT", "BINOM", "VULGAR", "INTEGRAL", "SERIES")
_MARKS = ("SUBSCRIPT", "POWER")
_ENDS = ("|", "]", ")")  # what the limits of an evaluation may follow
_FORM = "write `int_0^1 x^2 dx`, with brackets round any limit that is more than one number or name"


def with_calculus(words: list[Token]) -> list[Token]:
    """The tokens, with brackets round the parts of each integral and evaluation, and one token for each `d/dx`."""
    kinds = {word.type for word in words}
    if any(word.text == "d" for word in words):
        words = _with_derivatives(words)
    if "INTEGRAL" in kinds:
        words = _with_integrals(_with_differentials(words))
    if kinds.isdisjoint(_MARKS) or not any(a.text in _ENDS and b.type in _MARKS for a, b in pairwise(words)):
        return words
    return _with_evaluations(words)


def _with_derivatives(words: list[Token]) -> list[Token]:
    found: list[Token] = []
    at = 0
    while at < len(words):
        is_a_divisor = bool(found) and found[-1].type in ("DIVIDE", *_MARKS)
        signs, end = ([], at) if is_a_divisor else _derivative_at(words, at)
        found += signs or [words[at]]
        at = max(end, at + 1)
    return found


def _derivative_at(words: list[Token], start: int) -> tuple[list[Token], int]:
    """A token for each time that the `d/dx` or `\\frac{d^2}{dx^2}` here differentiates, and the place after it."""
    spelt = ""
    if words[start].type == "FRAC" or (words[start].type, words[start].text) == ("NAME", "d"):
        for end, word in enumerate(words[start : min(start + _LONGEST_DERIVATIVE, len(words) - 1)], start + 1):
            spelt += "frac" if word.type == "FRAC" else word.text.replace("²", "^2").replace("³", "^3")
            found = _DERIVATIVE.fullmatch(re.sub(r"\^\{(\d)\}", r"^\1", spelt))
            if found and (words[end].type in _STARTS_AN_OPERAND or _is_a_sign(word, words[end : end + 2])):
                span, order = words[start].span.to(word.span), int(found["a"] or found["b"] or 1)
                return [Token("DERIVATIVE", found["x"] or found["y"], span) for _ in range(order)], end
    return [], start


def _is_a_sign(before: Token, ahead: list[Token]) -> bool:
    """Whether the spacing is that of `d/dx -x`."""
    return len(ahead) == 2 and ahead[0].type == "MINUS" and ahead[0].touches(ahead[1]) and not before.touches(ahead[0])


def _with_differentials(words: list[Token]) -> list[Token]:
    """`xdx` and `d x` may be a name and a product, so they count only where an integral would otherwise have no end."""
    wanted = sum(word.type == "INTEGRAL" for word in words)
    plain = _differentials(words, is_strict=True)
    return plain if sum(word.type == "DIFFERENTIAL" for word in plain) >= wanted else _differentials(words, False)


def _differentials(words: list[Token], is_strict: bool) -> list[Token]:
    found: list[Token] = []
    unended = 0
    for word in words:
        unended += word.type == "INTEGRAL"
        before = found[-1] if found else word
        if word.type != "NAME" or not unended:
            found.append(word)
        elif (before.type, before.text) == ("NAME", "d") and _VARIABLE.fullmatch(word.text):
            is_apart = is_strict and _between(before.span, word.span).isspace()
            found[-1:] = [before, word] if is_apart else [Token("DIFFERENTIAL", word.text, before.span.to(word.span))]
            unended -= not is_apart
        elif _FACTOR_AND_DENSITY.fullmatch(word.text) and not _DIFFERENTIAL.fullmatch(word.text):
            found += word.split(1, "NAME", "NAME")
        elif (glued := _DIFFERENTIALS.fullmatch(word.text)) and not (is_strict and glued["factor"]):
            if glued["factor"]:
                factor, word = word.split(len(glued["factor"]), "NAME", "NAME")
                found.append(factor)
            names = _DIFFERENTIAL.findall(word.text)
            found += [Token("DIFFERENTIAL", name, word.span) for name in names]
            unended = max(unended - len(names), 0)
        else:
            found.append(word)
    return found


def _between(first: Span, second: Span) -> str:
    return first.source.text[first.end : second.start]


class _Limits(NamedTuple):
    lower: list[Token]
    upper: list[Token]
    end: int  # the place after them


def _limits_at(words: list[Token], at: int) -> _Limits:
    """The `_0^1` or `^1_0` that starts here. A limit that is not written is empty."""
    parts: dict[str, list[Token]] = {}
    while at < len(words) and (mark := words[at].type) in _MARKS and mark not in parts:
        end = _end_of_limit(words, at + 1)
        parts[mark], at = words[at + 1 : end], end
        last = words[end - 1]
        is_last = len(parts) == 1 and not (at < len(words) and words[at].type in _MARKS)
        if mark == "POWER" and is_last and last.type == "NAME" and (both := re.fullmatch(r"(\w)_(\w+)", last.text)):
            upper, lower = last.split(
                2, "NAME", "NUMBER" if both[2].isdecimal() else "NAME"
            )  # `^b_a` lexes as one name
            parts[mark][-1:], parts["SUBSCRIPT"] = [Token("NAME", both[1], upper.span)], [lower]
    lower_limit, upper_limit = (with_infinity_spelt_out(parts.get(mark, [])) for mark in _MARKS)
    return _Limits(lower_limit, upper_limit, at)


def _refuse_longer_limit(words: list[Token], end: int, sign: Token) -> None:
    """A limit is one token, but what touches it may be meant as more of it: `int_0^1-x 2 dy`, `[sin x]_0^pi/2`.

    In LaTeX it never is. There the `12` of `\\int_0^12x dx` prints as a limit 1 and a factor 2.
    """
    last, following = words[end - 1], words[end : end + 2]
    if not following or last.type == "CLOSE" or not last.touches(first := following[0]):
        return
    source, is_an_integral = sign.span.source, sign.type == "INTEGRAL"
    if sign.span.text.startswith("\\") or (not is_an_integral and "\\" in source.line_text(sign.span.line)):
        if is_an_integral and re.fullmatch(r"\d\d+", last.text) and first.type in _STARTS_AN_OPERAND:
            readings = [f"{{{last.text}}}", f"{last.text[0]} {last.text[1:]}"]
            raise NotationError("this limit may be all these digits, or only the first", last.span, readings=readings)
        return
    second = following[-1]
    if first.type in ("PLUS", "MINUS"):
        goes_on = is_an_integral or second.type == "NAME"
    elif first.type == "NAME":
        is_set_off = second.type in _STARTS_AN_OPERAND and not first.touches(second)
        goes_on = is_set_off or first.text in ("pi", "π") or not is_an_integral
    else:
        goes_on = first.type in ("DIVIDE", "POWER")
    if goes_on:
        hint = "put brackets round the whole limit, as in `^(1 - x)`, or leave a space after it"
        raise NotationError("it is not clear where this limit ends", last.span.to(first.span), hint)


def _end_of_limit(words: list[Token], at: int) -> int:
    """The place after one token or group. A sign, a root and a `\\frac` go with what they take."""
    depth, wanted = 0, 1
    while at < len(words) and wanted:
        kind = words[at].type
        if not depth and kind not in (*_ARGUMENTS, "NAME", "NUMBER", "VULGAR", "OPEN"):
            break
        depth += (kind == "OPEN") - (kind == "CLOSE")
        wanted += 0 if depth else _ARGUMENTS.get(kind, 0) - 1
        at += 1
    return at


class _Unended(NamedTuple):
    sign: Token
    start: int  # of its integrand, among the tokens so far
    depth: int


def _with_integrals(words: list[Token]) -> list[Token]:
    found: list[Token] = []
    unended: list[_Unended] = []
    at = depth = 0
    while at < len(words):
        word, at = words[at], at + 1
        is_level = bool(unended) and unended[-1].depth == depth
        if word.type == "INTEGRAL":
            lower, upper, at = _limits_at(words, at)
            if not (lower and upper):
                hint = f"{_FORM}; for the whole line, write `int_{{-oo}}^{{oo}}`"
                raise NotationError("an integral needs both its limits", word.span, hint)
            _refuse_longer_limit(words, at, word)
            found += [word, *enclosed(lower), *enclosed(upper)]
            unended.append(_Unended(word, len(found), depth))
            limits.require("max_nesting", len(unended), "this integral", word.span)
        elif word.type == "DIFFERENTIAL" and is_level:
            _refuse_longer_differential(word, words[at : at + 1])
            start = unended.pop().start
            integrand = found[start:] or _one(word, words[at : at + 1])
            found[start:] = [*enclosed(with_bars_paired(integrand)), word]
        elif word.type == "FRAC" and is_level and (last := _differential_above(words, at)):
            numerator = words[at + 1 : last.place] or [Token("NUMBER", "1", words[last.place].span)]
            fraction = [word, words[at], *numerator, *words[last.place + 1 : last.end]]
            start = unended.pop().start
            differential = Token("DIFFERENTIAL", words[last.place].text, words[last.end - 1].span)
            found[start:], at = [*enclosed(with_bars_paired(found[start:] + fraction)), differential], last.end
        elif word.type == "DIFFERENTIAL":
            hint = "put it last, outside all brackets, as in `int_1^2 (1/x) dx`"
            raise NotationError(f"`d{word.text}` must end an integrand", word.span, hint)
        elif is_level and word.type in ("CLOSE", "LINK"):
            break
        else:
            depth += (word.type == "OPEN") - (word.type == "CLOSE")
            found.append(word)
    if unended:
        raise NotationError("this integral has no `dx` to end it", unended[-1].sign.span, _FORM)
    return found


def _refuse_longer_differential(differential: Token, following: list[Token]) -> None:
    """Books write `dF(x)`, `de^x` and `dx^2` for the differential of a function, which is no factor or power."""
    for after in following:
        is_applied = after.text == "(" and differential.touches(after) and differential.text in _FUNCTION_LETTERS
        if is_applied or after.type in ("POWER", "SUPERSCRIPT"):
            hint = "write out its derivative, as in `f(x) dx` for `dF(x)`"
            hint += "" if is_applied else "; for a power of the integral, put that in brackets"
            span = differential.span.to(after.span)
            raise NotationError("an integral is taken over a variable, and not over a function", span, hint)


class _Above(NamedTuple):
    place: int  # of the differential
    end: int  # the place after the fraction


def _differential_above(words: list[Token], at: int) -> _Above | None:
    """The `dx` of `\\frac{2 dx}{x}`, whose arguments start here, if it ends a product that is all of the numerator."""
    middle = _end_of_limit(words, at)
    numerator = words[at + 1 : middle - 1]
    kinds = [numerator[place].type for place in outside_brackets(numerator)]
    if kinds[-1:] != ["DIFFERENTIAL"] or not {"INTEGRAL", "PLUS", "MINUS", "DIFFERENTIAL"}.isdisjoint(kinds[:-1]):
        return None
    return _Above(middle - 2, _end_of_limit(words, middle))


def _one(differential: Token, following: list[Token]) -> list[Token]:
    """The integrand of `∫_0^1 dx`. Some books put it after the `dx`, where its end is not marked."""
    if following and following[0].type in (*_STARTS_AN_OPERAND, "DIVIDE"):
        message = f"what follows `d{differential.text}` may be the integrand, or stand outside the integral"
        raise NotationError(message, differential.span, f"put the integrand first, even if it is 1: {_FORM}")
    return [Token("NUMBER", "1", differential.span)]


@dataclass
class _Side:
    """What has been read of one side of a link, or of what a bracket holds. Places are among the tokens so far."""

    start: int
    term: int  # where its last term starts
    has_loose_term: bool = False  # an earlier one that no limits or `dx` have ended
    lefts: list[int] = field(default_factory=list)  # where each `\left.` stands that waits for its bar


def _with_evaluations(words: list[Token]) -> list[Token]:
    found: list[Token] = []
    sides, ended, read_to, at = [_Side(0, 0)], -1, _start_of_markup(words[0].span), 0
    while at < len(words):
        word, side, at = words[at], sides[-1], at + 1
        if word.span.end > max(read_to, word.span.start):
            side.lefts += [len(found)] * word.span.source.text.count("\\left.", read_to, word.span.start)
            read_to = word.span.end
        ends = _end_values_at(words, at) if word.type in ("BAR", "CLOSE") and word.text in _ENDS else None
        if ends:
            _refuse_longer_limit(words, ends.end, word)
        if ends and word.type == "BAR":
            start = side.lefts.pop() if side.lefts else _reach_of_a_bar(found, side, words[ends.end - 1])
            _evaluate(found, start, found[start:], ends, word)
            at, ended = ends.end, len(found)
            continue
        found.append(word)
        if word.type == "OPEN":
            sides.append(_Side(len(found), len(found)))
        elif word.type == "CLOSE":
            opened = _opening_of(found) if ends else 0
            del sides[max(len(sides) - 1, 1) :]
            if ends and (
                word.text == "]" or not opened or found[opened - 1].type != "NAME" or opened == sides[-1].term
            ):
                _evaluate(found, opened, found[opened + 1 : -1], ends, word)
                at, ended = ends.end, len(found)
        elif word.type in ("LINK", "COMMA") or (
            word.type == "NAME" and word.text.lower() in ("check", "explain", "where")
        ):
            sides[-1] = _Side(len(found), len(found))
        elif (
            word.type in ("PLUS", "MINUS") and len(found) - 1 > side.term and found[-2].type in (*ENDS_OPERAND, "BANG")
        ):
            side.has_loose_term |= len(found) - 1 != ended and found[-2].type != "DIFFERENTIAL"
            side.term = len(found)
    return found


def _start_of_markup(first: Span) -> int:
    """Where the LaTeX starts that stands before a statement's first token."""
    before = first.source.text[max(first.start - _LONGEST_MARKUP, 0) : first.start]
    return first.start - len(re.split("[\n;](?<!\\\\;)", before)[-1])


def _end_values_at(words: list[Token], at: int) -> _Limits | None:
    """Both limits, or a lone one that names its variable, as `_{t=0}` does."""
    if at == len(words) or words[at].type not in _MARKS:
        return None
    ends = _limits_at(words, at)
    return ends if ends.lower and (ends.upper or any(word.text == "=" for word in ends.lower)) else None


def _opening_of(words: list[Token]) -> int:
    """The place of the bracket that the last token closes."""
    depth = 0
    for at in reversed(range(len(words))):
        depth += (words[at].type == "CLOSE") - (words[at].type == "OPEN")
        if not depth:
            return at
    return 0


def _reach_of_a_bar(found: list[Token], side: _Side, last: Token) -> int:
    """Where the expression starts that a bar with limits ends. In `1 - x^2 |_0^1`, that is not clear."""
    is_bracketed = bool(found) and found[-1].type == "CLOSE" and _opening_of(found) == side.term
    if side.has_loose_term and not is_bracketed and side.term < len(found):
        whole = found[side.start].span.to(last.span)
        hint = "put square brackets round what the limits apply to, as in `[x^2 - x]_0^1`"
        raise NotationError("these limits may apply to the last term, or to all of them", whole, hint)
    return side.term


def _evaluate(found: list[Token], start: int, body: list[Token], ends: _Limits, mark: Token) -> None:
    if not body:
        raise NotationError("there is nothing to put these limits into", mark.span, "write `[x^2]_0^1`")
    limits.require("max_nesting", sum(word.type in ("EVALUATION", "AT_A_POINT") for word in body), "this", mark.span)
    sign = Token("EVALUATION" if ends.upper else "AT_A_POINT", "", found[start].span)
    parts = (with_bars_paired(body), ends.lower, ends.upper)
    found[start:] = [sign, *(word for part in parts if part for word in enclosed(part))]

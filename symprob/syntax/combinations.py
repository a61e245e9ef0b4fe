"""`7 choose 2` and `^7C_2`, as the tokens of `{7 \\choose 2}`."""

import re

from symprob.errors import NotationError
from symprob.source import Span
from symprob.syntax.postlexer import ENDS_OPERAND, KEYWORDS
from symprob.syntax.tokens import Token

_LETTER = re.compile(r"([a-z]?)([CP])(?:_?(\d+)|_([a-z]))?")
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_OPERANDS = ENDS_OPERAND | {"BANG"}
_RAISING = frozenset(["POWER", "SUBSCRIPT", "SUPERSCRIPT"])
_SCALING = ("TIMES", "DOT", "DIVIDE")
_LONGEST_OPERAND = 200  # tokens


def _stacked(total: list[Token], chosen: list[Token], first: Span, last: Span) -> list[Token]:
    return [Token("OPEN", "{", first), *total, Token("CHOOSE", "choose", last), *chosen, Token("CLOSE", "}", last)]


def operand_at(words: list[Token], at: int, step: int = 1) -> list[Token]:
    """The number, name or brackets that start at `at`, or with a `step` of -1 end there; or none."""
    depth = 0
    for end in range(at, len(words) if step > 0 else -1, step)[:_LONGEST_OPERAND]:
        depth += step * ((words[end].type == "OPEN") - (words[end].type == "CLOSE"))
        if depth <= 0:
            is_one = end != at or (words[at].type in ("NUMBER", "NAME") and words[at].text.lower() not in KEYWORDS)
            return words[min(at, end) : max(at, end) + 1] if is_one else []
    return []


def _unbraced(operand: list[Token]) -> list[Token]:
    return operand[1:-1] if len(operand) > 2 and operand[0].text == "{" else operand


def with_raised_counts(words: list[Token]) -> list[Token]:
    """After an operand, `^7` is its power, unless `{}` stands between or that operand is such a count itself."""
    if _RAISING.isdisjoint([word.type for word in words]):
        return words
    found: list[Token] = []
    at, counted = 0, 0
    while at < len(words):
        word = words[at]
        if word.type in _RAISING:
            has_a_stand = [each.type for each in found[-2:]] == ["OPEN", "CLOSE"]
            opens = len(found) == 1 and found[0].text.lower() in ("check", "explain") and not found[0].touches(word)
            is_free = has_a_stand or opens or len(found) == counted or found[-1].type not in _OPERANDS
            if is_free and (count := _raised_count(words, at)):
                found[len(found) - 2 * has_a_stand :], at = count
                counted = len(found)
                continue
        found.append(word)
        at += 1
    return found


def _raised_count(words: list[Token], start: int) -> tuple[list[Token], int] | None:
    """The count that starts at this `^` or `_`, and the place after it."""
    mark, at = words[start], start + 1
    if mark.type == "SUPERSCRIPT":
        total = (
            [Token("NUMBER", digits, mark.span)] if (digits := mark.text.translate(_SUPERSCRIPTS)).isdecimal() else []
        )
    elif at < len(words) and words[at].type == "NAME" and len(words[at].text) > 1:
        total = []  # the `n` is the start of the name `nC_k`
    else:
        at += len(total := operand_at(words, at))
    if at == len(words) or words[at].type != "NAME" or not (letter := _LETTER.fullmatch(words[at].text)):
        return None
    span, at = words[at].span, at + 1
    if bool(total) == bool(letter[1]):
        return None
    if letter[3] or letter[4]:
        chosen = [Token("NUMBER" if letter[3] else "NAME", letter[3] or letter[4], span)]
    elif at < len(words) and words[at].type == "SUBSCRIPT" and (chosen := operand_at(words, at + 1)):
        at += 1 + len(chosen)
    else:
        return None
    last, chosen = chosen[-1].span, _unbraced(chosen)
    count = _stacked(_unbraced(total) or [Token("NAME", letter[1], span)], chosen, mark.span, last)
    if letter[2] == "P":
        again = [Token(each.type, each.text, last) for each in chosen]
        orders = [Token("OPEN", "(", last), *again, Token("CLOSE", ")", last), Token("FACTORIAL", "!", last)]
        count = [Token("OPEN", "(", mark.span), *count, Token("TIMES", "*", last), *orders, Token("CLOSE", ")", last)]
    return count, at


def with_choose_stacked(words: list[Token]) -> list[Token]:
    """`choose` takes one operand on each side, and is refused beside a sign that may belong to either."""
    found: list[Token] = []
    at, counted = 0, -2
    while at < len(words):
        word = words[at]
        total, chosen = (
            (operand_at(found, len(found) - 1, -1), operand_at(words, at + 1)) if _is_choose(word) else ([], [])
        )
        if not (total and chosen):
            found.append(word)
            at += 1
            continue
        del found[-len(total) :]
        at += 1 + len(chosen)
        joins_counts = _is_choose(*words[at + 1 + len(operand_at(words, at + 1)) :][:1])
        is_left_open = len(found) - counted not in (0, 1) and found and _may_bind(found[-1], total[0], is_before=True)
        is_right_open = words[at : at + 1] and not joins_counts and _may_bind(words[at], chosen[-1], is_before=False)
        is_idle = total[0].type == "NAME" and total[0].text == chosen[0].text  # as in `2 * n choose n`
        is_scaled = any(each.type in _SCALING for each in (*found[-1:], *words[at : at + 1]))
        if is_left_open or is_right_open or (is_idle and is_scaled):
            span, hint = total[0].span.to(chosen[-1].span), "to take in more than one operand, write `C(n + 1, k - 1)`"
            raise NotationError("it is not clear how far this `choose` reaches", span, hint, [f"({span.text})"])
        found += _stacked(total, chosen, total[0].span, chosen[-1].span)
        counted = len(found)
    return found


def _is_choose(word: Token | None = None) -> bool:
    return word is not None and word.type == "NAME" and word.text.lower() == "choose"


def _may_bind(neighbour: Token, operand: Token, is_before: bool) -> bool:
    """Whether it may make one operand with this one, as in `n + 1 choose 2`, `2n choose n` and `n choose n/2`."""
    is_tight = neighbour.touches(operand) if is_before else operand.touches(neighbour)
    if neighbour.type in _SCALING or (neighbour.type == "OPEN" and operand.type == "NAME" and not is_before):
        return is_tight
    if neighbour.type in ("NAME", "NUMBER"):
        return is_tight or _is_choose(neighbour) or (is_before and neighbour.text.lower() not in KEYWORDS)
    return neighbour.type in ("PLUS", "MINUS", "POWER", "SUPERSCRIPT", "BANG", "SUBSCRIPT")

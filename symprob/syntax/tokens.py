"""Joins and splits tokens where the lexer's idea of a word is not the writer's: `X_{3}`, `\\frac13`, `A^cB`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from symprob.source import Span

_PROBABILITY = frozenset(["P", "Pr", "PR", "pr", "p", "Prob"])
INFINITY = ("oo", "∞")
_INFINITY_IN_WORDS = ("inf", "infty", "infinity")
_TAKES_A_BAR = re.compile(r"(?:[fFpP]|Pr|Prob)(?:_.*)?|E|Var|SD|Cov")
_DEEPER = {"OPEN": 1, "CLOSE": -1}
TO_REJOIN = frozenset(["SUBSCRIPT", "POWER", "SERIES", "ARGMAX", "ELLIPSIS", "DOTS", "LIMIT", "FRAC", "BINOM", "xp"])
_BEFORE_AN_OPERAND = frozenset(["OPEN", "COMMA", "LINK", "AND", "OR", "PLUS", "MINUS", "TIMES", "DOT", "DIVIDE"])


@dataclass(slots=True)
class Token:
    """`type` is a terminal of the grammar, and `text` the canonical spelling of what `span` covers."""

    type: str
    text: str
    span: Span

    def touches(self, following: "Token") -> bool:
        return self.span.end == following.span.start

    def split(self, at: int, first_type: str, second_type: str) -> tuple["Token", "Token"]:
        source, start, end = self.span
        middle = min(start + at, end)
        return (
            Token(first_type, self.text[:at], Span(source, start, middle)),
            Token(second_type, self.text[at:], Span(source, middle, end)),
        )


def marks_in(words: list[Token]) -> set[str]:
    """Each name in lower case, and the type of each other token. Most passes have no work without some mark."""
    return {word.text.lower() if word.type == "NAME" else word.type for word in words}


def rejoined(tokens: list[Token]) -> list[Token]:
    """The tokens with `X_{3}` joined into one name, and `\\frac13` and `A^cB` cut apart."""
    words: list[Token] = []
    pending = tokens[::-1]
    while pending:
        token = pending.pop()
        match token.type:
            case "SUBSCRIPT" if words and words[-1].type == "NAME" and (index := _take_plain_index(pending)):
                token = _subscripted(words.pop(), *index)
            case "SUBSCRIPT" if words and words[-1].text == "log" and pending and pending[-1].text in ("2", "10"):
                token = _subscripted(words.pop(), pending[-1], pending.pop())
            case "POWER" | "SUBSCRIPT" if words and (sign := _take_lone_sign(words[-1], pending)):
                token = Token("SUPERSCRIPT", sign.text, token.span.to(sign.span))
            case "SUBSCRIPT" if len(pending) > 3 and pending[-1].text == "{":
                pending += reversed(_as_a_range(_take_argument(pending)))
            case "SERIES" | "ARGMAX" if _is_a_name(token, pending):
                last = pending.pop()
                token = Token("NAME", token.span.text + last.text, token.span.to(last.span))
            case "SERIES" if pending and pending[-1].type == "POWER":
                _put_lower_bound_first(pending)
            case "ELLIPSIS" if words and pending:
                _supply_separator(words, pending)
            case "DOTS" if words and _ends_a_range(words, pending):
                pending.append(Token("NAME", "∞", token.span))
            case "LIMIT":
                _enclose_approach(pending)
            case "FRAC" | "BINOM":
                _split_arguments(pending)
            case "NAME" if words and (at := _glued_at(words[-1], token, pending)):
                token, rest = token.split(at, "NAME", "NAME")
                pending.append(rest)
        words.append(token)
    return words


def outside_brackets(words: list[Token]) -> Iterator[int]:
    """The places of the tokens that no bracket holds. A closing bracket stands for its whole group."""
    depth = 0
    for at, word in enumerate(words):
        if word.type in _DEEPER:
            depth += _DEEPER[word.type]
        if depth == 0:
            yield at


def enclosed(words: list[Token]) -> list[Token]:
    """The tokens in brackets that were not written."""
    source, start, _ = words[0].span
    return [Token("OPEN", "(", Span(source, start, start)), *words, Token("CLOSE", ")", words[-1].span)]


def with_infinity_spelt_out(words: list[Token]) -> list[Token]:
    """In a limit or a range, where a new name would be a finite number, `inf` is `∞`."""
    return [
        Token("NAME", "∞", word.span) if word.type == "NAME" and word.text.lower() in _INFINITY_IN_WORDS else word
        for word in words
    ]


def _ends_a_range(words: list[Token], pending: list[Token]) -> bool:
    """Whether the dots are those of `n in 0..` or `W[0..]`, which have no last number."""
    is_last = not pending or pending[-1].type in ("CLOSE", "COMMA", "BAR", "COLON")
    return is_last and any(word.type == "IN" or word.text in ("in", "=", "[") for word in words[-4:])


def _enclose_approach(pending: list[Token]) -> None:
    """Put brackets round the `n -> oo` after `lim` if it has none, and spell its infinity as `∞`."""
    if pending[-1].type == "OPEN":
        approach = _take_argument(pending)
    else:
        length = 3 + (len(pending) > 3 and pending[-3].type in ("PLUS", "MINUS"))
        approach = enclosed([pending.pop() for _ in range(min(length, len(pending)))])
    pending += reversed(with_infinity_spelt_out(approach))


def _as_a_range(subscript: list[Token]) -> list[Token]:
    """`{<i}` as `{1..i - 1}`, `{>i}` as `{i + 1..∞}`, and `{1:n}` as `{1..n}`. Any other subscript as it is."""
    start, first, *rest, end = subscript if len(subscript) > 3 else [subscript[0]] * 3

    def made(*spellings: tuple[str, str]) -> list[Token]:
        return [Token(kind, text, first.span) for kind, text in spellings]

    one, dots = ("NUMBER", "1"), ("DOTS", "..")
    if first.type == "LINK" and first.text in ("<", "<="):
        return [start, *made(one, dots), *rest, *(made(("MINUS", "-"), one) if first.text == "<" else ()), end]
    if first.type == "LINK" and first.text in (">", ">="):
        return [start, *rest, *(made(("PLUS", "+"), one) if first.text == ">" else ()), *made(dots, ("NAME", "∞")), end]
    return [Token(*dots, word.span) if word.type == "COLON" else word for word in subscript]


def _take_lone_sign(before: Token, pending: list[Token]) -> Token | None:
    """The sign of `(X - d)^+` or `X^{+}`, which starts no exponent."""
    if before.type not in ("NAME", "CLOSE"):
        return None
    match [word.type for word in pending[-1:-4:-1]]:
        case ["OPEN", "PLUS" | "MINUS", "CLOSE"]:
            _, sign, close = pending.pop(), pending.pop(), pending.pop()
            return Token(sign.type, sign.text, close.span)
        case ["PLUS" | "MINUS", "NAME" | "NUMBER" | "OPEN" | "FRAC" | "SQRT" | "VULGAR", *_]:
            is_an_exponent = pending[-1].touches(pending[-2]) or before.text == "e"
            return None if is_an_exponent or pending[-1].type == "MINUS" else pending.pop()
        case ["PLUS" | "MINUS", *_]:
            return pending.pop()
    return None


def _take_argument(pending: list[Token]) -> list[Token]:
    """The next token, or the next brackets with all that they hold."""
    taken: list[Token] = []
    depth = 0
    while pending and (depth or not taken):
        taken.append(pending.pop())
        depth += (taken[-1].type == "OPEN") - (taken[-1].type == "CLOSE")
    return taken


def _put_lower_bound_first(pending: list[Token]) -> None:
    """`\\sum^{3}_{i=1}` as `\\sum_{i=1}^{3}`."""
    upper = [pending.pop(), *_take_argument(pending)]
    has_lower = bool(pending) and pending[-1].type == "SUBSCRIPT" and bool(pending.pop())
    pending += reversed([*(_take_argument(pending) if has_lower else ()), *upper])


def _supply_separator(words: list[Token], pending: list[Token]) -> None:
    """Books leave out one of the signs round dots, as in `1, 2, … 6`."""
    before, after, signs = words[-1], pending[-1], ("COMMA", "PLUS", "OR", "AND")
    if before.type in signs and after.type in ("NAME", "NUMBER", "OPEN", "FRAC") and after.text not in ("for", "and"):
        pending.append(Token(before.type, before.text, before.span))
    elif after.type in signs and before.type in ("NAME", "NUMBER", "CLOSE") and "." not in before.text:
        words.append(Token(after.type, after.text, after.span))


def _take_plain_index(pending: list[Token]) -> tuple[Token, Token] | None:
    if len(pending) < 3 or pending[-1].text != "{" or pending[-3].text != "}" or pending[-1].type != "OPEN":
        return None
    index, close = pending[-2], pending[-3]
    if not (index.type == "NAME" or (index.type == "NUMBER" and index.text.isdecimal())):
        return None
    del pending[-3:]
    return index, close


def subscripted_name(base: str, index: str) -> str:
    """`X3` for `X` and `3`; with `_` between where the two would run together, as in `X_i` and `X1_2`."""
    return base + index if index.isdecimal() and not base[-1:].isdecimal() else f"{base}_{index}"


def _subscripted(base: Token, index: Token, close: Token) -> Token:
    return Token("NAME", subscripted_name(base.text, index.text), base.span.to(close.span))


def _is_a_name(series: Token, pending: list[Token]) -> bool:
    """`sum_total` with nothing to sum, or `Sum_2`."""
    if not pending or not series.touches(pending[-1]) or not re.fullmatch(r"\w+", series.span.text):
        return False
    if pending[-1].type == "NUMBER":
        return pending[-1].text.isdecimal()
    following = pending[-2] if len(pending) > 1 else None
    ends = ("LINK", "IN", "CLOSE", "COMMA", "BAR", "TILDE", "ARROW", "PERP", "QUESTION", "AND", "OR", "COLON", "PLUS")
    if following is None or following.type in (*ends, "TIMES", "DIVIDE"):
        return pending[-1].type == "NAME"
    return pending[-1].type == "NAME" and following.type == "NAME" and following.text in ("in", "and", "or", "given")


def _split_arguments(pending: list[Token]) -> None:
    """Without braces, LaTeX gives a command one character for each argument."""
    for place in (1, 2):
        if len(pending) < place or pending[-place].type not in ("NUMBER", "NAME"):
            return
        argument = pending[-place]
        if len(argument.text) > 1 and argument.text.isalnum() and argument.span.text == argument.text:
            rest = "NUMBER" if argument.text[1:].isdecimal() else "NAME"
            at = len(pending) - place
            pending[at : at + 1] = reversed(argument.split(1, argument.type, rest))


def _glued_at(before: Token, name: Token, pending: list[Token]) -> int:
    """Where to cut `cB` in `A^cB`, `yP` in `\\sum_yP(y)` or `^yP(`, and `xP` in `P(A)xP(B)`; or 0."""
    if before.type == "POWER" and re.fullmatch(r"c[A-Z]\w*", name.text):
        return 1
    called = bool(pending) and pending[-1].type == "OPEN" and re.fullmatch("[a-z]P", name.text)
    return (
        1
        if called and (before.type in ("SERIES", "ARGMAX", "POWER") or (before.type, name.text) == ("CLOSE", "xP"))
        else 0
    )


def without_outer_brackets(tokens: list[Token]) -> list[Token]:
    """Some books write an independence as `(X ⊥ Y | Z)`."""
    if tokens[0].type != "OPEN":
        return tokens
    depth, is_independence = 0, False
    for at, token in enumerate(tokens):
        depth += (token.type == "OPEN") - (token.type == "CLOSE")
        is_independence |= depth == 1 and token.type == "PERP"
        if depth == 0:
            is_whole = all(each.type == "QUESTION" for each in tokens[at + 1 :])
            return tokens[1:at] + tokens[at + 1 :] if is_independence and is_whole else tokens
    return tokens


def with_absolute_values(tokens: list[Token]) -> list[Token]:
    """Inside brackets, a bar where no operand has ended cannot mean "given", so `|X - 2|` is `abs(X - 2)`.

    Outside brackets, only one after an `=` or before a moment is read so, as in `|Cov(X, Y)|`.
    """
    if not any(_may_open(tokens[at - 1 : at], token) for at, token in enumerate(tokens) if token.type == "BAR"):
        return tokens
    words: list[Token] = []
    opened: list[list[int]] = [[]]  # for each open bracket, the places of the bars that wait for their pair
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        if token.type == "OPEN":
            opened.append([])
        elif token.type == "CLOSE":
            del opened[max(len(opened) - 1, 1) :]
        elif token.type == "BAR":
            is_after_equals = any(word.text == "=" for word in words)
            if _may_open(words[-1:], token) and (
                opened[1:] or is_after_equals or (following and following.text in ("E", "Cov", "Corr", "ρ"))
            ):
                opened[-1].append(len(words))
            elif opened[-1]:
                at = opened[-1].pop()
                words[at : at + 1] = Token("NAME", "abs", words[at].span), Token("OPEN", "(", words[at].span)
                token = Token("CLOSE", ")", token.span)
        words.append(token)
    return words


def with_bars_paired(tokens: list[Token]) -> list[Token]:
    """In a formula, `c|x|` is `c abs(x)`: a bar means "given" only in the brackets of a call such as `P( )`."""
    words: list[Token] = []
    opened: list[list[int] | None] = [[]]  # as above, but None for such a call
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        if token.type == "OPEN":
            is_a_call = bool(words) and _TAKES_A_BAR.fullmatch(words[-1].text) is not None
            opened.append(None if is_a_call or (words and words[-1].text == "}" and token.text == "(") else [])
        elif token.type == "CLOSE":
            del opened[max(len(opened) - 1, 1) :]
        elif token.type == "BAR" and (bars := opened[-1]) is not None:
            if bars and not _awaits_an_operand(words[-1], token):
                at = bars.pop()
                words[at : at + 1] = Token("NAME", "abs", words[at].span), Token("OPEN", "(", words[at].span)
                token = Token("CLOSE", ")", token.span)
            elif following and following.type != "SUBSCRIPT":
                bars.append(len(words))
        words.append(token)
    return words


def _may_open(before: list[Token], bar: Token) -> bool:
    return not before or before[0].text in ("check", "explain") or _awaits_an_operand(before[0], bar)


def _awaits_an_operand(before: Token, bar: Token) -> bool:
    if before.type == "BAR":
        return not before.touches(bar)
    return before.type in _BEFORE_AN_OPERAND or (before.type == "NAME" and before.text in ("and", "or", "given"))


def is_word(word: Token, *texts: str) -> bool:
    """Whether the token is one of these words, in any letter case."""
    return word.type == "NAME" and word.text.lower() in texts


def is_probability(name: str) -> bool:
    """Whether the name is a spelling of the `P` in `P(A)`."""
    return name in _PROBABILITY


def read_slashes_as_bars(tokens: list[Token]) -> None:
    """A lone `/` in a `P( )` that has no bar and no comparison means "given"."""
    open_groups: list[list[Token]] = [[]]
    for token in tokens:
        if token.type == "OPEN":
            open_groups.append([])
        elif token.type == "CLOSE" and len(open_groups) > 1:
            inside, before = open_groups.pop(), open_groups[-1][-1:]
            slashes = [each for each in inside if each.type == "DIVIDE"]
            plain = len(slashes) == 1 and not any(each.type in ("BAR", "LINK", "IN", "NUMBER") for each in inside)
            if plain and before and before[0].type == "CALLED" and is_probability(before[0].text):
                slashes[0].type = "BAR"
            open_groups[-1].append(token)
        else:
            open_groups[-1].append(token)

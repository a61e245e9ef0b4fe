"""A bracket that is never closed, and where it most likely should be."""

from symprob.errors import NotationError
from symprob.syntax.words import Token, is_probability

CLOSERS = {"(": ")", "[": "]", "{": "}"}

_OPERATORS = frozenset(["LINK", "PLUS", "MINUS", "TIMES", "DOT", "DIVIDE", "POWER", "AMPERSAND"])
_SEPARATORS = frozenset(["COMMA", "BAR", "AND", "OR"])
_SEPARATING_WORDS = ("and", "or", "given")
_MOMENTS = ("E", "Var", "SD", "Cov", "Corr")
_LONGEST_QUOTE = 60


def never_closed(tokens: list[Token], opened: Token) -> NotationError:
    """`tokens` run from the start of the statement to the end of the text."""
    at = next(at for at, token in enumerate(tokens) if token is opened)
    closer, last = CLOSERS[opened.text], _likely_last(tokens, at)
    while last > at and tokens[last].type in _OPERATORS:
        last -= 1
    message = f"this `{opened.text}` is never closed"
    if last == at:
        return NotationError(message, opened.span, f"add `{closer}`")
    end = tokens[last].span
    inside = tokens[at - _is_a_call(tokens, at - 1)].span.to(end).text.rpartition("\n")[2].strip()
    shown = inside if len(inside) <= _LONGEST_QUOTE else "…" + inside[-_LONGEST_QUOTE:]
    hint = f"it most likely closes in line {end.line}, column {end.column + len(end.text)}: `{shown}{closer}`"
    return NotationError(message, opened.span, hint)


def _likely_last(tokens: list[Token], start: int) -> int:
    """The place of the last token that can still be inside the bracket at `start`."""
    holds_events = _is_a_call(tokens, start - 1)
    depth, comparisons = 0, 0
    for at in range(start + 1, len(tokens)):
        token, before = tokens[at], tokens[at - 1]
        if token.span.line > before.span.line and before.type not in ("COMMA", "OPEN") and token.type != "CLOSE":
            goes_on = before.type in _OPERATORS or token.type in _OPERATORS
            if token.type == "LINK" or not goes_on:
                return at - 1
        if depth == 0 and (token.type == "SEMICOLON" or (holds_events and _is_a_probability(tokens, at))):
            return at - 1
        if depth == 0 and token.type == "LINK":
            if not holds_events or _ends_the_event(tokens, at, comparisons):
                return at - 1
            comparisons += token.text == "="
        elif token.type in _SEPARATORS or token.text in _SEPARATING_WORDS:
            comparisons = 0
        depth += (token.type == "OPEN") - (token.type == "CLOSE")
    return len(tokens) - 1


def _is_a_call(tokens: list[Token], at: int) -> bool:
    return at >= 0 and tokens[at].type == "NAME" and (is_probability(tokens[at].text) or tokens[at].text in _MOMENTS)


def _is_a_probability(tokens: list[Token], at: int) -> bool:
    return is_probability(tokens[at].text) and at + 1 < len(tokens) and tokens[at + 1].type == "OPEN"


def _ends_the_event(tokens: list[Token], at: int, comparisons: int) -> bool:
    """Whether the link at `at` gives the probability its value, as in `P(A = 0.3` and `P(X = 1 = 1/6`."""
    if tokens[at].text != "=":
        return tokens[at].text in ("≈", "∝")
    following = tokens[at + 1 : at + 3]
    is_a_number = bool(following) and following[0].type in ("NUMBER", "FRAC", "VULGAR")
    is_a_fraction = is_a_number and not (
        following[0].text.isdecimal() and following[-1].type not in _OPERATORS - {"LINK"}
    )
    is_second = comparisons > 0 or tokens[at - 2].type == "LINK"
    return is_a_fraction or is_second

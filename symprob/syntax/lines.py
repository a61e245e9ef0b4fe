"""Where one statement ends and the next begins."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from symprob import limits
from symprob.errors import NotationError, SymprobError
from symprob.syntax.diagnostics import CLOSERS, STRAYS, never_closed, stray
from symprob.syntax.postlexer import opening_keyword
from symprob.syntax.tokens import Token

_JOINERS = frozenset(["LINK", "PLUS", "MINUS", "TIMES", "DOT", "DIVIDE", "POWER"])


class _Line(NamedTuple):
    """A line's statements. With an `error`, the last is the one that it cut short, and may be empty."""

    statements: list[list[Token]]
    error: SymprobError | None = None


def lines(tokens: Iterable[Token]) -> Iterator[list[list[Token]]]:
    """The statements of each line. A line goes on while a bracket is open, and a `check` across its links."""
    held: list[list[Token]] = []  # a line that ends in a check, which the next line may carry on
    for line, error in _bracketed_lines(tokens):
        # A sign that we cannot read may well be a link, and half a chain must get no verdict.
        if held and (not line[0] or _carries_on(held[-1], line[0])):
            held[-1].extend(line[0])
            line = held + line[1:]
        elif held:
            yield held
        if error:
            if line[:-1]:
                yield line[:-1]
            raise error
        held = line if _is_a_check(line[-1]) else []
        if not held:
            yield line
    if held:
        yield held


def end_of_loop_header(words: list[Token]) -> int | None:
    """The place after the colon, if the statement is a loop."""
    depth = 0
    for at, word in enumerate(words if opening_keyword(words) == "FOR" else ()):
        depth += (word.type == "OPEN") - (word.type == "CLOSE")
        if word.type == "COLON" and depth == 0:
            return at + 1
    return None


def _is_a_check(words: list[Token]) -> bool:
    """Also as the body of loops."""
    for _ in range(limits.current().max_nesting):
        if (colon := end_of_loop_header(words)) is None or colon == len(words):
            break
        words = words[colon:]
    return opening_keyword(words) == "CHECK"


def _carries_on(check: list[Token], following: list[Token]) -> bool:
    """So does a line that starts with a sign for a link that we do not read, such as `~=`, `->` or `:=`."""
    first, second, *_ = [*(token.type for token in following if token.type != "AMPERSAND"), "", ""]
    is_another_link = first in ("ARROW", "COLON") or (first == "TILDE" and second in ("LINK", "NUMBER", "TILDE"))
    return len(check) == 1 or check[-1].type in _JOINERS or first in _JOINERS or is_another_link


def _bracketed_lines(tokens: Iterable[Token]) -> Iterator[_Line]:
    line: list[list[Token]] = [[]]
    brackets: list[Token] = []
    try:
        for token in tokens:
            if token.type == "NEWLINE":
                if not brackets and any(line):
                    yield _Line([statement for statement in line if statement])
                    line = [[]]
            elif token.type == "SEMICOLON" and not brackets:
                line += [[]] if line[-1] else []
            elif token.type in STRAYS:
                raise stray(token)  # at once, since lexing on from each unclosed quote would be quadratic
            else:
                _follow_brackets(token, brackets)
                line[-1].append(token)
        if brackets:
            raise never_closed(line[-1], brackets[0])
    except SymprobError as error:
        yield _Line(line, error)
        return
    if any(line):
        yield _Line([statement for statement in line if statement])


def _follow_brackets(token: Token, brackets: list[Token]) -> None:
    if token.type == "OPEN":
        brackets.append(token)
        limits.require("max_nesting", len(brackets), "this expression", token.span)
    elif token.type == "CLOSE":
        if not brackets:
            raise NotationError(f"this `{token.text}` closes nothing", token.span, "remove it, or open it further left")
        opened = brackets.pop()
        if CLOSERS[opened.text] != token.text:
            message = f"the `{opened.text}` in column {opened.span.column} is closed by `{token.text}`"
            raise NotationError(message, token.span, f"write `{CLOSERS[opened.text]}`")

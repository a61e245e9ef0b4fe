"""Source text to statements, one at a time, so that an error keeps the results above it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from symprob import limits
from symprob.errors import NotationError, SymprobError
from symprob.source import Source
from symprob.syntax import ast
from symprob.syntax.diagnostics import misspelt_keyword, refuse_slips, unexpected
from symprob.syntax.lalr import lark
from symprob.syntax.lexer import tokens
from symprob.syntax.lines import end_of_loop_header, lines
from symprob.syntax.postlexer import PostLexer
from symprob.syntax.tokens import Token, read_slashes_as_bars, rejoined, with_absolute_values, without_outer_brackets

# § Steps through Lark's LALR tables. Lark's own loop makes a call for each of the dozen levels that a lone operand
# passes through, which costs more than answering a small question. Here a level that adds nothing to the tree only
# changes the state.


class _Reduce(NamedTuple):
    name: str
    size: int
    build: Callable[[list[Any]], Any] | None  # None where the rule's value is its one part


class _Row(dict[str, int | _Reduce]):
    """One state's actions: the state to shift to, or the rule to reduce by. Each is translated on first use."""

    def __init__(self, actions: dict[str, Any], callbacks: dict[Any, Any]) -> None:
        self.actions, self.callbacks = actions, callbacks

    def __missing__(self, symbol: str) -> int | _Reduce:
        _, rule = self.actions[symbol]
        if not isinstance(rule, int):
            parts = rule.expansion
            passes = rule.options.expand1 and len(parts) == 1 and not rule.alias and not parts[0].name.startswith("_")
            rule = _Reduce(str(rule.origin.name), len(parts), None if passes else self.callbacks[rule])
        self[symbol] = rule
        return self[symbol]


@cache
def _tables() -> tuple[dict[int, _Row], int, int]:
    setup: Any = lark().parse_interactive("", "start").parser_state.parse_conf
    rows = {state: _Row(actions, setup.callbacks) for state, actions in setup.states.items()}
    return rows, setup.start_state, setup.end_state


def drive(words: Sequence[Token]) -> Any:
    rows, start, end = _tables()
    states: list[Any] = [start]
    values: list[Any] = []
    for at, word in enumerate([*words, Token("$END", "", words[-1].span)]):
        kind = word.type
        while states[-1] != end or kind != "$END":
            row = rows[states[-1]]
            if kind not in row.actions:
                raise unexpected(list(words), at, row.actions)
            action = row[kind]
            if not isinstance(action, _Reduce):
                states.append(action)
                values.append(word)
                break
            name, size, build = action
            if build is None:
                states[-1] = rows[states[-2]][name]
                continue
            first = len(values) - size
            values[first:] = [build(values[first:])]
            states[first + 1 :] = [rows[states[first]][name]]
    return values[0]


def parse(source: Source) -> Iterator[ast.Statement]:
    for line in lines(tokens(source)):
        yield from _statements(line, 0)


def _statements(line: list[list[Token]], loops: int) -> Iterator[ast.Statement]:
    for place, words in enumerate(line):
        colon = end_of_loop_header(words)
        if colon is None:
            yield _statement(words)
            continue
        header = _statement(words[:colon])
        assert isinstance(header, ast.Loop)
        limits.require("max_nesting", loops + 1, "this loop", header.span)
        body = tuple(_statements([rest for rest in (words[colon:], *line[place + 1 :]) if rest], loops + 1))
        if not body:
            raise NotationError("this loop repeats nothing", header.span, "`for` repeats the rest of its own line")
        yield replace(header, body=body, span=header.span.to(body[-1].span))
        return


def _statement(words: list[Token]) -> ast.Statement:
    span = words[0].span.to(words[-1].span)
    words = PostLexer(rejoined(with_absolute_values(without_outer_brackets(words)))).settle()
    if not words:
        raise NotationError("there is no statement here", span, "remove it")
    if any(word.type == "DIVIDE" for word in words):
        read_slashes_as_bars(words)
    refuse_slips(words)
    try:
        statement: ast.Statement = drive(words)
    except SymprobError as error:
        if hint := misspelt_keyword(words):
            raise NotationError(f"`{words[0].text}` does not start a statement", words[0].span, hint) from error
        raise
    return replace(statement, span=span)

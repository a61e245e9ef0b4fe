"""Source text to statements, one at a time, so that an error keeps the results above it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from symprob import limits
from symprob.errors import NotationError, SymprobError
from symprob.source import Source
from symprob.syntax import ast
from symprob.syntax.diagnostics import misspelt_keyword, refuse_slips
from symprob.syntax.headings import as_sheet_line, with_varies_ahead
from symprob.syntax.lalr import tree_of
from symprob.syntax.lexer import tokens
from symprob.syntax.lines import end_of_loop_header, lines
from symprob.syntax.postlexer import PostLexer
from symprob.syntax.tokens import Token, read_slashes_as_bars, rejoined, with_absolute_values, without_outer_brackets


def parse(source: Source) -> Iterator[ast.Statement]:
    """The statements in order. A syntax error is raised once those above it have been given."""
    return with_varies_ahead(statement for line in lines(tokens(source)) for statement in _statements(line, 0))


def _statements(line: list[list[Token]], loops: int) -> Iterator[ast.Statement]:
    """The statements of one line, inside this many loops. A loop takes the rest of the line as its body."""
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
    if (heading := as_sheet_line(words)) is None:
        return _plain_statement(words)
    line, otherwise = tree_of(heading), None
    assert isinstance(line, ast.SheetLine)
    if not any(word.type == "PROSE" for word in heading):
        with suppress(NotationError):
            otherwise = _plain_statement(words)
    return replace(line, span=words[0].span.to(words[-1].span), otherwise=otherwise)


def _plain_statement(words: list[Token]) -> ast.Statement:
    span = words[0].span.to(words[-1].span)
    words = PostLexer(rejoined(with_absolute_values(without_outer_brackets(words)))).settle()
    if not words:
        raise NotationError("there is no statement here", span, "remove it")
    if any(word.type == "DIVIDE" for word in words):
        read_slashes_as_bars(words)
    refuse_slips(words)
    try:
        statement = tree_of(words)
    except SymprobError as error:
        if hint := misspelt_keyword(words):
            raise NotationError(f"`{words[0].text}` does not start a statement", words[0].span, hint) from error
        raise
    return replace(statement, span=span)

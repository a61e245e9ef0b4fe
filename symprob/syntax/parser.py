"""Source text to statements, one at a time, so that an error keeps the results above it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from symprob import limits
from symprob.errors import Edit, NotationError, SymprobError
from symprob.source import Source
from symprob.syntax import ast
from symprob.syntax.combinations import with_choose_stacked
from symprob.syntax.diagnostics import misspelt_keyword, refuse_slips
from symprob.syntax.dots import without_plain_dots
from symprob.syntax.headings import as_sheet_line, with_varies_ahead
from symprob.syntax.indicators import with_indicators
from symprob.syntax.lalr import tree_of
from symprob.syntax.lexer import tokens
from symprob.syntax.lines import end_of_loop_header, lines
from symprob.syntax.piecewise import with_a_range, with_masses_joined
from symprob.syntax.postlexer import PostLexer, opening_keyword
from symprob.syntax.quantifiers import quantified, split_quantifier, with_for_supplied
from symprob.syntax.radicals import with_degrees_enclosed
from symprob.syntax.tokens import (
    TO_REJOIN,
    Token,
    marks_in,
    outside_brackets,
    read_slashes_as_bars,
    rejoined,
    with_absolute_values,
    without_outer_brackets,
)
from symprob.syntax.wording import in_symbols, with_parities, without_a_last_iid


def parse(source: Source) -> Iterator[ast.Statement]:
    """The statements in order. A syntax error is raised once those above it have been given."""
    statements = (statement for line in lines(tokens(source)) for statement in _statements(line, 0))
    return with_varies_ahead(with_masses_joined(statements))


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
    if ranged := with_a_range(words, _plain_statement):
        return ranged
    marks = marks_in(words := with_for_supplied(words))
    return _written_out(_sheet_line(words) or _quantified(words, marks, 0), marks)


def _written_out(statement: ast.Statement, marks: set[str]) -> ast.Statement:
    return without_plain_dots(statement) if "ELLIPSIS" in marks else statement


def _sheet_line(words: list[Token]) -> ast.SheetLine | None:
    if (heading := as_sheet_line(words)) is None:
        return None
    line, otherwise = tree_of(heading), None
    assert isinstance(line, ast.SheetLine)
    if not any(word.type == "PROSE" for word in heading):
        with suppress(NotationError):
            otherwise = _plain_statement(words)
    return replace(line, span=words[0].span.to(words[-1].span), otherwise=otherwise)


def _quantified(words: list[Token], marks: set[str], depth: int) -> ast.Statement:
    if marks.isdisjoint(("for", "FORALL")) or (parts := split_quantifier(words)) is None:
        return _with_definitions(words, marks)
    span, (indices, body, *_) = words[0].span.to(words[-1].span), parts
    limits.require(
        "max_nesting", depth + sum(word.type in ("IN", "LINK", "FORALL") for word in indices), "this loop", span
    )
    head = tree_of(PostLexer(rejoined(indices)).settle())
    assert isinstance(head, ast.ForAll)
    inner = _quantified(body, marks_in(body), depth + 1) if body else _plain_statement(words)
    return replace(quantified(head, replace(inner, span=span), parts), span=span)


def _with_definitions(words: list[Token], marks: set[str]) -> ast.Statement:
    """The statement, with each `let` that it may be. One that can be nothing else is that `let`."""
    as_a_let = _as_a_let(words)
    try:
        statement = _written_out(_plain_statement(words), marks)
    except NotationError:
        if as_a_let and (only := _let_or_none(as_a_let)):
            return only
        raise
    match statement:
        case ast.Relation(ast.Comparison((left, right), ("=",))):
            lets = tuple([ast.Let(*pair) for pair in ((left, right), (right, left)) if _may_be_named(pair[0])])
            return replace(statement, definitions=lets) if lets else statement
    longer = as_a_let and _let_or_none(as_a_let)
    return replace(statement, definitions=(longer,)) if longer else statement


def _may_be_named(side: ast.Expr) -> bool:
    return isinstance(side, ast.Name) or (isinstance(side, ast.Call) and side.group.bracket == "[")


def _as_a_let(words: list[Token]) -> list[Token]:
    """Fresh tokens with `let` before them, if they start as `Y =`, `Y[i] =` or `Y :=` does; otherwise none."""
    if words[0].type != "NAME" or len(words) < 3 or words[1].text == "(" or opening_keyword(words):
        return []
    link = next((at for at in outside_brackets(words) if words[at].type in ("LINK", "BAR")), 0)
    if words[link].text != "=":
        return []
    name = words[: link - (words[link - 1].type == "COLON")]
    return [Token("NAME", "let", words[0].span), *map(replace, (*name, *words[link:]))]


def _let_or_none(words: list[Token]) -> ast.Let | None:
    with suppress(NotationError):
        if isinstance(let := _plain_statement(words), ast.Let) and _may_be_named(let.name):
            return let
    return None


def _with_calculus(words: list[Token], marks: set[str]) -> list[Token]:
    """Most statements have no integral, no `d` and no lower limit, and need not load what reads those."""
    has_a_limit = "SUBSCRIPT" in marks or ("POWER" in marks and any("_" in word.text for word in words))
    if not (has_a_limit or "INTEGRAL" in marks or ("d" in marks and any(word.text == "d" for word in words))):
        return words
    from symprob.syntax.calculus_tokens import with_calculus

    return with_calculus(words)


def _in_plain_spelling(words: list[Token]) -> list[Token]:
    """The tokens after each pass that one of their marks calls for."""
    marks = marks_in(words)
    if "SUBSCRIPT" in marks:
        marks = marks_in(words := with_indicators(words))
    if "SEMICOLON" in marks:
        from symprob.syntax.semicolons import with_groups_bracketed

        marks = marks_in(words := with_groups_bracketed(words))
    if "TILDE" in marks:
        words = without_a_last_iid(words)
    if "is" in marks or "are" in marks:
        words = in_symbols(words)
    words = without_outer_brackets(words)
    if "BAR" in marks:
        words = with_absolute_values(words)
    if "even" in marks or "odd" in marks:
        words = with_parities(words)
    if not TO_REJOIN.isdisjoint(marks):
        marks = marks_in(words := rejoined(words))
    if "SQRT" in marks:
        words = with_degrees_enclosed(words)
    words = _with_calculus(words, marks)
    return with_choose_stacked(words) if "choose" in marks else words


def _plain_statement(words: list[Token]) -> ast.Statement:
    span = words[0].span.to(words[-1].span)
    words = PostLexer(_in_plain_spelling(words)).settle()
    if not words:
        raise NotationError("there is no statement here", span, "remove it")
    if "DIVIDE" in [word.type for word in words]:
        read_slashes_as_bars(words)
    refuse_slips(words)
    try:
        statement = tree_of(words)
    except SymprobError as error:
        if meant := misspelt_keyword(words):
            message, edit = f"`{words[0].text}` does not start a statement", Edit(words[0].span, meant)
            raise NotationError(message, edit.span, f"did you mean `{meant}`?", hinted=[edit]) from error
        raise
    return ast.placed(statement, span)

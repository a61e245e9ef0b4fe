"""Fits an error's edit to its place, so that the text then means what the error says."""

import re
from contextlib import suppress
from functools import lru_cache

from symprob.errors import Edit, SymprobError
from symprob.source import Source, Span
from symprob.syntax import ast
from symprob.syntax.parser import parse

_SUBJECT = re.compile(r"`(\w+)` ")
_LOOSE = (ast.Disjunction, ast.Conjunction, ast.Comparison, ast.Sum, ast.Prefix)


def exact_replacement(edit: Edit, error: SymprobError) -> Edit | None:
    """A plain replacement that does it, if one is sure to."""
    if edit.span == error.span and not _is_written_out(error.message, edit.span):
        return None
    statement = next((each for each in _statements(edit.span.source) if each.span.holds(edit.span)), None)
    if edit.is_a_statement:
        return _before(statement.span, edit.text) if statement else None
    text = _as_one_operand(statement, edit.span, edit.text) if statement else edit.text
    return Edit(edit.span, _apart(edit.span, text)) if text else None


def _is_written_out(message: str, span: Span) -> bool:
    """False if the message is about a name that its place only implies: the `a` of `aX`, or the `X3` of `X[i]`."""
    subject = _SUBJECT.match(message)
    return subject is None or subject[1] in re.findall(r"\w+", span.text)


@lru_cache(maxsize=1)  # one text may have many errors
def _statements(source: Source) -> list[ast.Statement]:
    found: list[ast.Statement] = []
    with suppress(SymprobError):
        found.extend(parse(source))
    return found


def _before(statement: Span, text: str) -> Edit:
    """On a line of its own, unless the statement shares its line, perhaps with its `problem`."""
    indent = statement.source.line_text(statement.line)[: statement.column - 1]
    return Edit(statement._replace(end=statement.start), text + ("; " if indent.strip() else f"\n{indent}"))


def _as_one_operand(statement: ast.Statement, span: Span, text: str) -> str | None:
    """In brackets, where a neighbour would take a part of it: `A or B` for the `A + B` of `A + B and C`."""
    if not any(node.span == span for node in ast.walk(statement)) or _parsed_in_place(statement, span, text):
        return text
    group = _parsed_in_place(statement, span, f"({text})")
    inside = ast.lone(group) if group else None
    if isinstance(inside, ast.Product) and span.source.text[: span.start].rstrip().endswith(("/", "^", "_")):
        return None  # neither `1/a * b^2` nor `1/(a * b)^2` is what `1/ab^2` means
    return f"({text})" if isinstance(inside, _LOOSE) else text


def _parsed_in_place(statement: ast.Statement, span: Span, text: str) -> ast.Expr | None:
    """The expression that the text would be in place of the span, if it would be one."""
    source, start = Source(statement.span.replacing(span, text)), span.start - statement.span.start
    with suppress(SymprobError):
        nodes = (node for each in parse(source) for node in ast.walk(each) if isinstance(node, ast.Expr))
        return next((node for node in nodes if node.span == (source, start, start + len(text))), None)
    return None


def _apart(span: Span, text: str) -> str:
    """With a space where it would run into a letter beside it, as `P(…)` for the `p(x)` of `xp(x)` would."""
    before, after = span.source.text[span.start - 1 : span.start], span.source.text[span.end : span.end + 1]
    joins_before = before.isalpha() and text[0].isalnum() and text[0] != span.text[:1]
    joins_after = text[-1].isalnum() and after.isalnum() and text[-1] != span.text[-1:]
    return f"{' ' if joins_before else ''}{text}{' ' if joins_after else ''}"

"""The lines that lay out a sheet: `sheet`, `problem`, `part` and `vary`. Each of these words may also be a name."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from symprob.errors import SymprobError
from symprob.syntax import ast
from symprob.syntax.postlexer import INFIX_WORDS, PostLexer
from symprob.syntax.tokens import Token, rejoined

FORMS = {
    "sheet": 'write `sheet "Week 3"`',
    "problem": 'write `problem 2 "The statement."`',
    "part": 'write `part a "The question." points 2`',
    "points": 'it ends the line of its part, as in `part a "The question." points 2`',
    "vary": "write `vary g in {0.3, 0.4}` or `vary n in 5..9`",
}

_QUOTED = ("STRING", "TABLE")
_OF_A_FACT = frozenset(["LINK", "PERP", "ARROW", "TILDE", "QUESTION"])


def as_sheet_line(words: list[Token]) -> list[Token] | None:
    """Copies of the tokens with their final types, if the statement has the shape of such a line."""
    keyword = words[0].text.lower() if words[0].type == "NAME" else ""
    if keyword not in FORMS or len(words) == 1 or _OF_A_FACT.intersection(word.type for word in words):
        return None
    first, rest = Token(keyword.upper(), keyword, words[0].span), [replace(word) for word in words[1:]]
    if keyword == "vary":
        is_a_choice = rest[0].type == "NAME" and any(word.type == "IN" or word.text == "in" for word in rest[1:])
        return [first, *PostLexer(rejoined(rest)).settle()] if is_a_choice else None
    if keyword == "sheet":
        return [first, *_after_the_label(rest)] if rest[0].type in _QUOTED else None
    if keyword == "points" or (labelled := _labelled(first, rest)) is None:
        return None
    label, rest = labelled
    if rest and rest[0].type == "COLON":
        rest = rest[1:]
    is_a_heading = not rest or rest[0].type in _QUOTED or _is_points(rest[0]) or _is_points(rest[-1])
    return [first, label, *_after_the_label(rest)] if is_a_heading else None


def _labelled(keyword: Token, words: list[Token]) -> tuple[Token, list[Token]] | None:
    """The label as it is spelt, though `2M1` and `1.2-17` are several tokens, and what follows it."""
    if words[0].type == "STRING":
        return Token("LABEL", words[0].text, words[0].span), words[1:]
    is_bracketed = words[0].text == "(" and not keyword.touches(words[0])
    start = end = int(is_bracketed)
    if start == len(words) or words[start].type not in ("NAME", "NUMBER"):
        return None
    if words[1:] and words[0].text.lower() in INFIX_WORDS:
        return None
    while words[end + 1 : end + 2] and words[end].touches(words[end + 1]):
        if words[end + 1].type not in ("NAME", "NUMBER", "MINUS", *(() if is_bracketed else ("OPEN", "CLOSE"))):
            break
        end += 1
    if is_bracketed and [word.type for word in words[end + 1 : end + 2]] != ["CLOSE"]:
        return None
    span = words[start].span.to(words[end].span)
    return Token("LABEL", span.text, span), words[end + 1 + is_bracketed :]


def _is_points(word: Token) -> bool:
    return word.type == "NAME" and word.text.lower() in ("points", "point")


def _after_the_label(words: list[Token]) -> Iterator[Token]:
    for word in words:
        if word.type == "TABLE":
            yield Token("PROSE", word.text.strip(), word.span)
        elif word.type == "STRING":  # its backslashes are LaTeX's
            yield Token("PROSE", word.span.text[1:-1].replace('\\"', '"').strip(), word.span)
        else:
            yield Token("POINTS", "points", word.span) if _is_points(word) else word


def with_varies_ahead(statements: Iterable[ast.Statement]) -> Iterator[ast.Statement]:
    """Each heading gets the `vary` lines of its problem, since its words may show a number that is picked below it."""
    held: list[ast.Statement] = []
    try:
        for statement in statements:
            if isinstance(statement, ast.ProblemLine | ast.TitleLine):
                yield from _released(held)
            if held or isinstance(statement, ast.ProblemLine | ast.PartLine):
                held.append(statement)
            else:
                yield statement
    except SymprobError:
        yield from _released(held)
        raise
    yield from _released(held)


def _released(held: list[ast.Statement]) -> list[ast.Statement]:
    varies = tuple(each for each in held if isinstance(each, ast.Vary))
    released = [
        replace(each, varies=varies) if isinstance(each, ast.ProblemLine | ast.PartLine) else each for each in held
    ]
    held.clear()
    return released

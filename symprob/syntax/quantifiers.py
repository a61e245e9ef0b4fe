"""The parts of a statement that say for which values it holds: `for n = 1..5` after it, and `for all x, y:` before."""

from dataclasses import replace
from typing import NamedTuple

from symprob.errors import NotationError
from symprob.syntax import ast
from symprob.syntax.tokens import Token, outside_brackets

FORM = "write `for n = 1..5` or `for n in {1, 2}` after a statement, or `for all x, y:` before it"


class Quantified(NamedTuple):
    """The tokens of the indices, and those of the statement under them."""

    indices: list[Token]
    body: list[Token]
    says_all: bool
    is_trailing: bool


def _is_word(word: Token, *texts: str) -> bool:
    return word.type == "NAME" and word.text.lower() in texts


def _after_quantifier(words: list[Token], at: int) -> int | None:
    """The place after `∀`, `for all` or `for each`, if one stands here before a name."""
    if words[at].type == "FORALL":
        return at + 1
    match words[at : at + 3]:
        case [first, second, third] if _is_word(first, "for") and _is_word(second, "all", "each", "every"):
            return at + 2 if third.type == "NAME" and not _is_word(third, "in") else None
    return None


def starts_with_a_quantifier(words: list[Token]) -> bool:
    return _after_quantifier(words, 0) is not None


def split_quantifier(words: list[Token]) -> Quantified | None:
    if (start := _after_quantifier(words, 0)) is not None:
        colon = next((at for at in outside_brackets(words) if words[at].type == "COLON"), len(words))
        if colon + 1 >= len(words):
            raise NotationError(
                "expected `:` and a statement after these names", words[0].span.to(words[-1].span), FORM
            )
        return Quantified(_indices(words[0], words[start:colon]), words[colon + 1 :], True, False)
    if not any(word.type == "FORALL" or _is_word(word, "for") for word in words[1:]):
        return None
    outside = list(outside_brackets(words))
    for at in outside[1:]:
        start = _after_quantifier(words, at)
        if start is not None or _starts_a_range(words, at):
            ends = (
                end for end in outside if end > at and (words[end].type == "QUESTION" or _is_word(words[end], "where"))
            )
            end = next(ends, len(words))
            body = words[: at - (words[at - 1].type == "COMMA")]
            indices = _indices(words[at], words[start or at + 1 : end])
            return Quantified(indices, body + words[end:], start is not None, True)
    return None


def _starts_a_range(words: list[Token], at: int) -> bool:
    """`for` is a name unless it stands between the end of a statement and an index."""
    before, index = words[at - 1], words[at + 1 : at + 3]
    is_after_an_operand = before.type in ("NAME", "NUMBER", "CLOSE", "STRING", "COMMA", "QUESTION", "PRIME", "BANG")
    if not _is_word(words[at], "for") or not (is_after_an_operand or before.type in ("VULGAR", "SUPERSCRIPT")):
        return False
    is_an_index = len(index) == 2 and index[0].type in ("NAME", "NUMBER") and not _is_word(index[0], "in", "and", "or")
    return is_an_index and (index[1].type in ("LINK", "IN", "COMMA") or _is_word(index[1], "in"))


def _indices(first: Token, words: list[Token]) -> list[Token]:
    """With commas alone between the indices."""
    outside, found = set(outside_brackets(words)), [Token("FORALL", "for", first.span)]
    for at, word in enumerate(words):
        if at not in outside or not (word.type in ("COMMA", "FORALL") or _is_word(word, "and", "for")):
            found.append(word)
        elif found[-1].type != "COMMA":
            found.append(Token("COMMA", ",", word.span))
    return found


def ranges_in(items: ast.Exprs) -> list[tuple[ast.Name, ast.Expr | None]]:
    """Each index with its values, if it has any: `x, y in 1..2`, or `n = 1, 2, …, 5, k = 1..n`."""
    ranges: list[tuple[ast.Name, list[ast.Expr]]] = []
    names: list[ast.Name] = []
    is_listing = False
    for item in items:
        match item:
            case ast.Comparison((ast.Name() as name, values), ("=" | "in" as link,)):
                listed, is_listing = [values], link == "=" and not isinstance(values, ast.IntegerRange | ast.Group)
                ranges += [(each, listed) for each in (*names, name)]
                names = []
            case ast.Comparison():
                raise NotationError("a range lists its values", item.span, "for whole numbers, write `n = 1..5`")
            case _ if is_listing:
                ranges[-1][1].append(item)
            case ast.Name():
                names.append(item)
            case _:
                raise NotationError("expected an index", item.span, FORM)
    return [*((name, _as_a_set(listed)) for name, listed in ranges), *((name, None) for name in names)]


def _as_a_set(items: list[ast.Expr]) -> ast.Expr:
    if len(items) == 1 and isinstance(items[0], ast.IntegerRange | ast.Group | ast.Name | ast.Call):
        return items[0]
    return ast.Group("{", tuple(items), span=items[0].span.to(items[-1].span))


def quantified(head: ast.ForAll, body: ast.Statement, written: Quantified) -> ast.Statement:
    """Under `for all`, a claim is one claim. Any other statement is repeated for each value."""
    claim = body.claim if isinstance(body, ast.Question) else body
    is_a_claim = isinstance(claim, ast.Relation) and ast.is_a_claim(claim.expression)
    is_listed = all(values is not None for _, values in head.ranges)
    if written.says_all and isinstance(claim, ast.Relation) and is_a_claim and (claim is not body or not is_listed):
        whole = replace(head, claim=claim, span=claim.span)
        return replace(body, claim=whole) if isinstance(body, ast.Question) else whole
    for name, values in reversed(head.ranges):
        if values is None:
            hint = f"give its values, as in `{name.text} in 1..5`; only an equation or an inequality needs none"
            raise NotationError(f"it is not clear what `{name.text}` ranges over", name.span, hint)
        body = ast.Loop(name, values, (body,), lists_values=written.is_trailing, span=body.span)
    return body

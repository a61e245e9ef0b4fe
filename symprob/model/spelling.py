"""How names and values are written back: in quotes where they need them, and a run over a family as `X[1..9]`."""

import re
from contextlib import suppress
from functools import cache

from symprob.errors import NotationError
from symprob.model.terms import LINKS, Const, Op, RandomVar, Term, Terms
from symprob.source import Source
from symprob.syntax import tree
from symprob.syntax.context import KEYWORDS
from symprob.syntax.lexer import tokens
from symprob.syntax.parser import parse

SHORTEST_RUN = 5
_MEMBER = re.compile(r"(.*[^\d_])(0|[1-9][0-9]{0,8})")


@cache
def name_node(text: str) -> tree.Name:
    """The name, in quotes unless it reads back without."""
    if text.isascii():
        is_plain = re.fullmatch(r"(?!(?i:sum|prod|argmax)_)[A-Za-z](_*[A-Za-z0-9])*", text) is not None
    else:
        is_plain = [(token.type, token.text) for token in tokens(Source(text))] == [("NAME", text)]
    return tree.Name(text, not is_plain or text.lower() in KEYWORDS)


def formula_node(exact_text: str) -> tree.Expr:
    """An irrational value. Python's notation for it, such as `2**(1/3) + log(2)`, is also ours."""
    with suppress(NotationError):
        match list(parse(Source(exact_text))):
            case [tree.Question(tree.Relation(formula))]:
                return formula
    return tree.Name(exact_text, True)


def is_negated_family(item: tree.Expr) -> bool:
    return isinstance(item, tree.Prefix) and isinstance(item.operand, tree.Call) and item.operand.group.bracket == "["


def _member_in(term: Term) -> tuple[str, int, object] | None:
    """For `X3`, `not X3` or `X3 = a`: the family, the index, and the rest of the term."""
    if isinstance(term, Op) and not term.operands:
        return None
    subject, rest = (term.operands[0], (term.operator, term.operands[1:])) if isinstance(term, Op) else (term, None)
    is_simple = not isinstance(term, Op) or (
        term.operator in (*LINKS, "in", "not") and all(isinstance(each, Const) for each in term.operands[1:])
    )
    found = _MEMBER.fullmatch(subject.name) if is_simple and isinstance(subject, RandomVar) else None
    return (found[1], int(found[2]), rest) if found and not name_node(found[1]).quoted else None


def _follows(before: Term, term: Term) -> bool:
    first, second = _member_in(before), _member_in(term)
    return first is not None and second == (first[0], first[1] + 1, first[2])


def runs(terms: Terms) -> list[tuple[Term, int]]:
    """The first term and the length of each long run over a family. Any other term is a run of one."""
    found: list[tuple[Term, int]] = []
    start = 0
    for end in range(1, len(terms) + 1):
        if end == len(terms) or not _follows(terms[end - 1], terms[end]):
            found += (
                [(terms[start], end - start)]
                if end - start >= SHORTEST_RUN
                else [(term, 1) for term in terms[start:end]]
            )
            start = end
    return found


def spread(worded: tree.Expr, first: Term, count: int) -> tree.Expr:
    found = _member_in(first)
    assert found
    indices = tree.IntegerRange(tree.Number(str(found[1])), tree.Number(str(found[1] + count - 1)))
    family = tree.Call(tree.Name(found[0]), tree.Group("[", (indices,)))
    if isinstance(worded, tree.Comparison):
        return tree.Comparison((family, *worded.operands[1:]), worded.operators)
    return tree.Prefix("not", family) if isinstance(worded, tree.Prefix) else family

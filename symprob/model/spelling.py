"""How names are written back: in quotes where they need them, and a run over a family as `X[1..9]`."""

import re
from functools import cache

from symprob.model.terms import LINKS, Const, Op, Ref, Term
from symprob.source import Source
from symprob.syntax import tree
from symprob.syntax.context import KEYWORDS
from symprob.syntax.lexer import tokens

_MEMBER = re.compile(r"(.*[^\d_])(0|[1-9][0-9]{0,8})")


@cache
def name_node(text: str) -> tree.Name:
    """The name, in quotes unless it reads back without."""
    if text.isascii():
        is_plain = re.fullmatch(r"(?!(?i:sum|prod|argmax)_)[A-Za-z](_*[A-Za-z0-9])*", text) is not None
    else:
        is_plain = [(token.type, token.text) for token in tokens(Source(text))] == [("NAME", text)]
    return tree.Name(text, not is_plain or text.lower() in KEYWORDS)


def is_negated_family(item: tree.Expr) -> bool:
    return isinstance(item, tree.Prefix) and isinstance(item.operand, tree.Call) and item.operand.group.bracket == "["


def _member_in(term: Term) -> tuple[str, int, object] | None:
    """For `X3`, `not X3` or `X3 = a`: the family, the index, and the rest of the term."""
    subject, rest = (term.operands[0], (term.operator, term.operands[1:])) if isinstance(term, Op) else (term, None)
    is_simple = not isinstance(term, Op) or (
        term.operator in (*LINKS, "in", "not") and all(isinstance(each, Const) for each in term.operands[1:])
    )
    found = _MEMBER.fullmatch(subject.name) if is_simple and isinstance(subject, Ref) else None
    return (found[1], int(found[2]), rest) if found and not name_node(found[1]).quoted else None


def follows(before: Term, term: Term) -> bool:
    first, second = _member_in(before), _member_in(term)
    return first is not None and second == (first[0], first[1] + 1, first[2])


def spread(worded: tree.Expr, first: Term, count: int) -> tree.Expr:
    found = _member_in(first)
    assert found
    indices = tree.Range(tree.Number(str(found[1])), tree.Number(str(found[1] + count - 1)))
    family = tree.Call(tree.Name(found[0]), tree.Group("[", (indices,)))
    if isinstance(worded, tree.Comparison):
        return tree.Comparison((family, *worded.operands[1:]), worded.operators)
    return tree.Prefix("not", family) if isinstance(worded, tree.Prefix) else family

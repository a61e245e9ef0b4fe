"""The question that programs ask, `P("A" = "x" | "B" = "y", …)`, read by one pattern.

On a small network the lexer and the parser would take as long as the answer. This gives the tree that they would.
"""

import re

from symprob.source import Source, Span
from symprob.syntax import tree

_QUOTED = r'"[ !#-\[\]-~]+"'  # printable ASCII, with no escapes
_PAIR = re.compile(f"({_QUOTED}) *= *({_QUOTED})")
_PAIRS = f"{_QUOTED} *= *{_QUOTED}(?: *, *{_QUOTED} *= *{_QUOTED})*+"
_QUESTION = re.compile(rf"P\(({_PAIRS})(?: *\| *({_PAIRS}))?\)")


def plain_question(source: Source) -> tree.Question | None:
    """None unless the whole text is such a question."""
    found = _QUESTION.fullmatch(source.text)
    if found is None:
        return None
    whole = Span(source, 0, found.end())
    given = _comparisons(source, *found.span(2)) if found[2] else ()
    group = tree.Group("(", _comparisons(source, *found.span(1)), given, span=Span(source, 1, whole.end))
    call = tree.Call(tree.Name("P", span=Span(source, 0, 1)), group, span=whole)
    return tree.Question(tree.Relation(call, span=whole), span=whole)


def _comparisons(source: Source, start: int, end: int) -> tree.Exprs:
    found = []
    for pair in _PAIR.finditer(source.text, start, end):
        variable = tree.Name(pair[1][1:-1], True, span=Span(source, *pair.span(1)))
        value = tree.Name(pair[2][1:-1], True, span=Span(source, *pair.span(2)))
        found.append(tree.Comparison((variable, value), ("=",), span=Span(source, *pair.span())))
    return tuple(found)

"""Terms written out or with parts replaced, and the parts of a term that can leave it undefined."""

from collections.abc import Mapping

from symprob.model.terms import Const, Op, Term, with_children

_PARTIAL = frozenset(["/", "mod", "^", "!", "C", "sqrt", "log"])


def replaced(term: Term, changes: Mapping[Term, Term]) -> Term:
    return changes[term] if term in changes else with_children(term, lambda part: replaced(part, changes))


def is_partial(term: Term) -> bool:
    """Whether its own operation has no value for some operands."""
    match term:
        case Op("^", (_, Const(int(exponent)))):
            return exponent < 0
    return isinstance(term, Op) and term.operator in _PARTIAL

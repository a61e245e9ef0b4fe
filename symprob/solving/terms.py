"""Terms written out or with parts replaced, and the parts of a term that can leave it undefined."""

from collections.abc import Mapping

from symprob.inference.knowledge import symbol_values
from symprob.model.stated import Stated
from symprob.model.terms import Const, Op, Over, Term, with_children, with_values

_PARTIAL = frozenset(["/", "mod", "^", "!", "C", "sqrt", "log"])


def term_by_term(model: Stated, term: Over) -> Op:
    """A sum or product over values, with one operand for each."""
    bodies = (with_values(term.body, values) for values in symbol_values(model, term.symbols))
    return Op("+" if term.operator == "sum" else "*", tuple(bodies))


def replaced(term: Term, changes: Mapping[Term, Term]) -> Term:
    return changes[term] if term in changes else with_children(term, lambda part: replaced(part, changes))


def is_partial(term: Term) -> bool:
    """Whether its own operation has no value for some operands."""
    match term:
        case Op("^", (_, Const(int(exponent)))):
            return exponent < 0
    return isinstance(term, Op) and term.operator in _PARTIAL

"""Sums over values written out, and the parts of a term that can leave it undefined."""

from symprob.inference.knowledge import symbol_values
from symprob.model.stated import Stated
from symprob.model.terms import Op, Over, Term, with_values

_PARTIAL = frozenset(["/", "mod", "^", "!", "C", "sqrt", "log"])


def term_by_term(model: Stated, term: Over) -> Op:
    """A sum or product over values, with one operand for each."""
    bodies = (with_values(term.body, values) for values in symbol_values(model, term.symbols))
    return Op("+" if term.operator == "sum" else "*", tuple(bodies))


def is_partial(term: Term) -> bool:
    """Whether its own operation has no value for some operands."""
    return isinstance(term, Op) and term.operator in _PARTIAL

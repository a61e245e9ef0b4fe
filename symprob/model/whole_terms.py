"""Random terms whose values are all whole numbers."""

from symprob.maths.numbers import is_integer
from symprob.model.facts import FactBase
from symprob.model.support import Integers
from symprob.model.terms import LOGIC, Const, Indexed, Member, Param, RandomVar, SetBuilder, Term, as_number, is_op
from symprob.model.variables import Variable

_KEEP_WHOLE = ("+", "*", "neg", "min", "max", "abs", "mod", "count", "order_statistic")


def is_whole_by_form(model: FactBase, term: Term) -> bool:
    """Whether the form of a term shows that all its values are whole numbers."""
    if isinstance(term, Param):
        return term.name in model.whole
    if isinstance(term, RandomVar | Member):
        name, families = term.name if isinstance(term, RandomVar) else term.family, model.families
        sized = families.by_name.get(name) if isinstance(term, Member) else None
        variable = sized.member if sized else model.variables.get(name, families.lets.get(name))
        if not isinstance(variable, Variable):
            return False
        if variable.definition:
            return is_whole_by_form(model, variable.definition)
        values = variable.support.positions
        return isinstance(variable.support, Integers) or (
            bool(values) and all(isinstance(each, int) for each in values)
        )
    if isinstance(term, SetBuilder | Indexed):
        return isinstance(term, SetBuilder) or term.operator.startswith("count") or is_whole_by_form(model, term.body)
    if isinstance(term, Const):
        return is_integer(term.value)
    if is_op(term, "^"):
        return (
            all(is_whole_by_form(model, each) for each in term.operands)
            and isinstance(term.operands[1], Const)
            and as_number(term.operands[1].value) >= 0
        )
    if is_op(term, "floor", "ceil", *LOGIC):
        return True
    parts = term.operands[1:] if is_op(term, "if") else term.operands if is_op(term, *_KEEP_WHOLE) else ()
    return bool(parts) and all(is_whole_by_form(model, part) for part in parts)

"""What the form of a random term shows of its values: whether they are whole numbers, or may fill an interval."""

from functools import cache

from symprob.errors import NotationError
from symprob.maths.numbers import is_integer
from symprob.model.facts import FactBase
from symprob.model.support import Finite, Integers, Reals
from symprob.model.terms import (
    LOGIC,
    ONE,
    ZERO,
    Const,
    Indexed,
    Let,
    Member,
    Op,
    Param,
    RandomVar,
    SetBuilder,
    Term,
    children,
    is_op,
    mentioned,
    op,
    walk,
)
from symprob.model.unparse import text_of
from symprob.model.whole_terms import is_whole_by_form
from symprob.syntax import ast

COUNTS = ("i", "j", "k", "m", "n")  # letters that books keep for whole numbers
_ALWAYS_WHOLE = (*LOGIC, "floor", "ceil", "count", "count_distinct")
_KEEPS_WHOLE = ("+", "*", "neg", "min", "max", "abs", "mod", "if", "order_statistic", "!", "C")


def is_whole(model: FactBase, term: Term) -> bool:
    """Whether the term takes only whole numbers."""

    @cache
    def variable_is(name: str) -> bool:
        variable = model.variables[name]
        if isinstance(support := variable.support, Finite):
            return all(map(is_integer, support.values))
        return of(variable.definition) if variable.definition else isinstance(support, Integers)

    def of(part: Term) -> bool:
        match part:
            case Const(value):
                return is_integer(value)
            case RandomVar(name):
                return variable_is(name)
            case Param(name):
                return name in model.whole
            case Member() | Indexed() | SetBuilder():
                return is_whole_by_form(model, part)
            case Let(_, inner) | Op("^", (inner, Const(int(0 | 1 | 2 | 3 | 4)))):
                return of(inner)
            case Op(operator, operands):
                return operator in _ALWAYS_WHOLE or (operator in _KEEPS_WHOLE and all(map(of, operands)))
        return False

    return of(term)


def is_continuous(model: FactBase, term: Term) -> bool:
    """Whether a continuous variable passes into the term's value, and not just through a test or a rounding."""
    pending, seen = [term] if model.infinite else [], set()
    while pending:
        part = pending.pop()
        if isinstance(part, Op) and part.operator not in _ALWAYS_WHOLE:
            pending += children(part)
        elif isinstance(part, Indexed) and part.operator not in _ALWAYS_WHOLE:
            pending.append(part.body)
        elif isinstance(part, Member) and part.family in model.chains:
            pending.append(RandomVar(part.family))
        elif isinstance(part, RandomVar) and part.name not in seen:
            seen.add(part.name)
            if isinstance((variable := model.variables[part.name]).support, Reals):
                return True
            pending += filter(None, [variable.definition])
    return False


def is_endless(model: FactBase, term: Term) -> bool:
    """Whether a variable with infinitely many values stands in the term."""
    return bool(model.infinite) and any(map(model.has_infinitely_many, mentioned(term)))


def refuse_two_continuous_sides(model: FactBase, condition: Term, given: ast.Exprs) -> None:
    """`X - Y = 0` and `X/Y = 1` are one event and two conditions, so `X = Y` may stand for either."""
    for part in walk(condition) if model.infinite else ():
        if is_op(part, "=") and all(is_continuous(model, side) for side in part.operands):
            if any(isinstance(side, Indexed) and side.operator in ("min", "max") for side in part.operands):
                continue  # that a member is the greatest has a chance
            written = [node for item in given for node in ast.walk(item) if isinstance(node, ast.Comparison)]
            equations = [node for node in written if "=" in node.operators]
            left, right = (
                text_of(side) if isinstance(side, RandomVar) else f"({text_of(side)})" for side in part.operands
            )
            readings = [f"{left} - {right} = 0", f"({left} / {right}) = 1"]
            alike = (each for each in equations if set(mentioned(part)) <= ast.names_under(each))
            span = next(alike, equations[0] if equations else given[0]).span
            message = "between continuous variables, this may say that a difference is 0 or that a ratio is 1"
            raise NotationError(message, span, "the two conditions give different answers", readings)


def being_whole(term: Term) -> Op:
    """The event or claim that the term is a whole number."""
    return op("=", op("mod", term, ONE), ZERO)

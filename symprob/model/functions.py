"""What each operator does to values."""

import operator
from collections.abc import Callable, Mapping
from enum import Enum
from fractions import Fraction
from functools import partial, reduce

from symprob.maths import numbers
from symprob.maths.numbers import UndefinedValue, is_rational, order
from symprob.model.terms import Const, Let, Op, Param, RandomVar, Term, Value, with_children


class _Missing(Enum):
    UNDEFINED = "undefined"

    def __str__(self) -> str:
        return self.value


UNDEFINED = _Missing.UNDEFINED  # what `X / Y` is on an outcome where Y is 0


def equal(a: Value, b: Value) -> bool:
    if isinstance(a, str) or isinstance(b, str):
        return isinstance(a, str) and isinstance(b, str) and a == b
    return order(a, b) == 0


def constant(sympy_name: str) -> Value:
    import sympy

    return getattr(sympy, sympy_name)


# Those that take any number of operands are given for two.
ASSOCIATIVE: dict[str, Callable[[Value, Value], Value]] = {
    "+": numbers.add,
    "count": operator.add,
    "*": numbers.multiply,
    "and": lambda a, b: bool(a and b),
    "or": lambda a, b: bool(a or b),
    "min": lambda a, b: a if order(a, b) <= 0 else b,
    "max": lambda a, b: a if order(a, b) >= 0 else b,
}
OPERATIONS: dict[str, Callable[..., Value]] = {
    **ASSOCIATIVE,
    "e": partial(constant, "E"),
    "pi": partial(constant, "pi"),
    "neg": operator.neg,
    "/": numbers.divide,
    "^": numbers.power,
    "mod": numbers.remainder,
    "!": numbers.factorial,
    "C": numbers.choose,
    "sqrt": numbers.square_root,
    "log": numbers.logarithm,
    "abs": numbers.absolute,
    "not": operator.not_,
    "=": equal,
    "!=": lambda a, b: not equal(a, b),
    "<": lambda a, b: order(a, b) < 0,
    "<=": lambda a, b: order(a, b) <= 0,
    ">": lambda a, b: order(a, b) > 0,
    ">=": lambda a, b: order(a, b) >= 0,
    "in": lambda value, *members: any(equal(value, member) for member in members),
    "if": lambda condition, then, otherwise: then if condition else otherwise,
}
# What some of them come to on two whole numbers, with none of the checks that other values need.
ON_WHOLE_NUMBERS: dict[str, Callable[[Value, Value], Value]] = {
    "+": operator.add, "count": operator.add, "min": min, "max": max,
    "=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip


def apply(name: str, *operands: Value) -> Value:
    """Raises `UndefinedValue` where the result is undefined."""
    if name in ASSOCIATIVE:
        return reduce(ASSOCIATIVE[name], operands, *([0] if name == "count" else []))
    return OPERATIONS[name](*operands)


def on_outcome(name: str, *operands: Value) -> Value:
    """Like `apply`, but `UNDEFINED` is a value, which `and`, `or` and `if` may have no need of."""
    if len(operands) == 2 and type(operands[0]) is type(operands[1]) is int and name in ON_WHOLE_NUMBERS:
        return ON_WHOLE_NUMBERS[name](*operands)
    if name == "=" and type(operands[0]) is type(operands[1]) in (str, bool):
        return operands[0] == operands[1]
    if any(operand is UNDEFINED for operand in operands):
        known = [operand for operand in operands if operand is not UNDEFINED]
        if name == "if" and operands[0] is not UNDEFINED:
            return operands[1] if operands[0] else operands[2]
        return False if name == "and" and not all(known) else True if name == "or" and any(known) else UNDEFINED
    try:
        value = apply(name, *operands)
    except UndefinedValue:
        return UNDEFINED
    return value.numerator if type(value) is Fraction and value.denominator == 1 else value


def outcome_of(term: Term, values: Mapping[str, Value]) -> Value:
    """The value of a term with no probability in it, where its variables have these values."""
    if isinstance(term, Const):
        return term.value
    if isinstance(term, RandomVar):
        return values[term.name]
    if isinstance(term, Op):
        return on_outcome(term.operator, *[outcome_of(operand, values) for operand in term.operands])
    match term:
        case Let(_, inner):
            return outcome_of(inner, values)
        case Param(name):
            import sympy

            return values[name] if name in values else sympy.Symbol(name)
    raise TypeError(term)


def fold(term: Term, values: Mapping[str, Value]) -> Term:
    """The term with these variables and parameters filled in, and all that is then rational worked out."""
    if isinstance(term, Const):
        return term
    match term:
        case RandomVar(name) | Param(name) if name in values:
            return Const(values[name])
        case Let(_, inner):
            return fold(inner, values)
        case Op("if", (condition, then, otherwise)) if isinstance(known := fold(condition, values), Const):
            return known if known.value is UNDEFINED else fold(then if known.value else otherwise, values)
        case Op():
            folded = with_children(term, lambda part: fold(part, values))
            assert isinstance(folded, Op)
            known_operands = [part.value for part in folded.operands if isinstance(part, Const)]
            if len(known_operands) < len(folded.operands):
                return folded
            value = on_outcome(folded.operator, *known_operands)
            return Const(value) if is_rational(value) or isinstance(value, str | _Missing) else folded
    return term

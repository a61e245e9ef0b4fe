"""The functions and operators of the language, each defined once in `FUNCTIONS`, and the evaluation of terms by them.

A new function of numbers is one more entry there. An operator with a sign of its own also needs a rule in the grammar,
and its brackets in `unparse`. `P`, `E` and the moments take random terms and not values, so they are not here.
"""

import operator
from collections.abc import Callable, Mapping
from enum import Enum
from fractions import Fraction
from functools import cmp_to_key, partial, reduce
from typing import Any

from symprob.maths import numbers
from symprob.maths.numbers import UndefinedValue, is_rational, order
from symprob.model.cards import SUITS, rank_of, suit_of
from symprob.model.terms import (
    ONE,
    ZERO,
    Const,
    Let,
    Op,
    Param,
    RandomVar,
    Term,
    Terms,
    Value,
    all_of,
    as_number,
    op,
    with_children,
)
from symprob.records import record


class _Missing(Enum):
    UNDEFINED = "undefined"

    def __str__(self) -> str:
        return self.value


UNDEFINED = _Missing.UNDEFINED  # what `X / Y` is on an outcome where Y is 0


@record
class Function:
    """A function or operator: how it is written, what it takes, and its exact value."""

    name: str  # the `operator` of an `Op`
    value: Callable[..., Value]  # on exact values, which may be SymPy expressions
    arity: int | None  # None for a list of any length
    spellings: tuple[str, ...] = ()  # the names that call it; the first is how it is written back
    summary: str = ""  # a few words, for completion
    hint: str = ""  # for a call with the wrong number of arguments
    is_reserved: bool = True  # if so, a call is read in any letter case, and no name of the model hides it
    is_partial: bool = False  # whether `value` raises `UndefinedValue` for some operands
    is_monotone: bool = False  # continuous where it is defined, and monotone in each operand on either side of 0
    is_associative: bool = False
    takes_events: bool = False
    takes_labels: bool = False  # as well as numbers
    labels: tuple[str, ...] = ()  # its values, where those are no numbers
    empty: Value | None = None  # its value on an empty list, if it has one
    on_whole_numbers: Callable[[int, int], int] | None = None  # `value` on two of them, with none of its checks
    means: Callable[..., Term] | None = None  # the term for a call, where that is not the plain `Op`

    @property
    def written(self) -> str:
        return self.spellings[0] if self.spellings else self.name

    def term(self, *operands: Term) -> Term:
        """What a call with these arguments resolves to."""
        if self.means:
            return self.means(*operands)
        if not operands and self.empty is not None:
            return Const(self.empty)
        if self.is_associative and len(operands) == 1:
            return operands[0]
        return Op(self.name, operands)


def _shorthand(
    spellings: tuple[str, ...], means: Callable[..., Term], summary: str, arity: int | None = 1, **traits: Any
) -> Function:
    """A function that is written out in others, so that no engine meets it."""

    def value(*operands: Value) -> Value:
        return outcome_of(means(*map(Const, operands)), {})

    return Function(spellings[0], value, arity, spellings, summary, means=means, **traits)


def _of_all(of_two: Callable[[Value, Value], Value]) -> Callable[..., Value]:
    return lambda *operands: reduce(of_two, operands)


def _equal(a: Value, b: Value) -> bool:
    if isinstance(a, str) or isinstance(b, str):
        return isinstance(a, str) and isinstance(b, str) and a == b
    return order(a, b) == 0


def _comparison(link: str, test: Callable[[int, int], bool]) -> Function:
    return Function(link, lambda a, b: test(order(a, b), 0), 2, on_whole_numbers=test)


def _constant(sympy_name: str) -> Value:
    import sympy

    return getattr(sympy, sympy_name)


def _analytic(name: str, *spellings: str, summary: str, **traits: Any) -> Function:
    """A function of one number that `maths.analytic` has under this name."""

    def value(number: Value) -> Value:
        from symprob.maths import analytic

        return analytic.analytic_value(name, as_number(number))

    return Function(name, value, 1, spellings, summary, is_reserved=False, **traits)


def _order_statistic(rank: Value, *members: Value) -> Value:
    if rank not in range(1, len(members) + 1):
        raise UndefinedValue(f"the rank of an order statistic must be from 1 to {len(members)}")
    return sorted(members, key=cmp_to_key(order))[int(rank) - 1]


def _log_to(base: int, number: Term) -> Term:
    return op("/", op("log", number), op("log", Const(base)))


def _mean(*members: Term) -> Term:
    return op("/", FUNCTIONS["+"].term(*members), Const(len(members)))


def _median(*members: Term) -> Term:
    """The middle one of a list, or the average of the two in the middle."""
    ranks = dict.fromkeys([(len(members) + 1) // 2, len(members) // 2 + 1])
    middle = [op("order_statistic", Const(rank), *members) for rank in ranks]
    return _mean(*middle) if middle[1:] else middle[0]


def _all_different(*members: Term) -> Term:
    if len(members) == 2:
        return op("!=", *members)
    return op("=", FUNCTIONS["count_distinct"].term(*members), Const(len(members)))


def is_plain(value: Value) -> bool:
    """Whether it is a label or a fraction, so that Python's `==` tells exactly what it equals."""
    return isinstance(value, str) or is_rational(value)


def _count_distinct(*values: Value) -> int:
    if all(map(is_plain, values)):
        return len(set(values))
    return sum(not any(_equal(value, earlier) for earlier in values[:at]) for at, value in enumerate(values))


def count_of_new_ones(members: Terms) -> Term:
    """`count_distinct` of two or more terms in plain comparisons: how many differ from all those before them."""
    are_new = (all_of(op("!=", each, earlier) for earlier in members[:at]) for at, each in enumerate(members) if at)
    return op("+", ONE, op("count", *are_new))


# fmt: off
_DEFINITIONS = (
    Function("e", partial(_constant, "E"), 0),
    Function("pi", partial(_constant, "pi"), 0, ("π",)),
    Function("oo", partial(_constant, "oo"), 0, ("oo", "∞")),

    Function("+", _of_all(numbers.add), None, ("sum",), "the sum of a list",
             is_associative=True, empty=0, on_whole_numbers=operator.add),
    Function("*", _of_all(numbers.multiply), None, ("prod",), "the product of a list",
             is_associative=True, empty=1, is_monotone=True),
    Function("min", _of_all(lambda a, b: a if order(a, b) <= 0 else b), None, ("min",), "the least of a list",
             is_associative=True, is_monotone=True, on_whole_numbers=min),
    Function("max", _of_all(lambda a, b: a if order(a, b) >= 0 else b), None, ("max",), "the greatest of a list",
             is_associative=True, is_monotone=True, on_whole_numbers=max),
    Function("neg", operator.neg, 1),
    Function("/", numbers.divide, 2, is_partial=True, is_monotone=True),
    Function("^", numbers.real_power, 2, is_partial=True, is_monotone=True),
    Function("mod", numbers.remainder, 2, is_partial=True),
    Function("!", numbers.factorial, 1, is_partial=True),
    Function("C", numbers.choose, 2, ("C",), "n choose k", is_reserved=False, is_partial=True),
    Function("perm", numbers.arrangements, 2, ("perm",), "k of n, in order", is_reserved=False, is_partial=True),
    Function("multinomial", numbers.multinomial, None, ("multinomial",), "splits into groups of these sizes",
             is_reserved=False, is_partial=True),
    Function("floor", numbers.floor, 1, ("floor",), "rounded down", is_reserved=False),
    Function("ceil", numbers.ceiling, 1, ("ceil", "ceiling"), "rounded up", is_reserved=False),
    Function("abs", numbers.absolute, 1, ("abs",), "absolute value", is_monotone=True),
    Function("sqrt", numbers.square_root, 1, ("sqrt",), "square root", is_partial=True, is_monotone=True),
    Function("log", numbers.logarithm, 1, ("log", "ln"), "natural logarithm",
             hint="for another base, write `log(8) / log(2)`", is_partial=True, is_monotone=True),
    _shorthand(("log2", "log_2"), partial(_log_to, 2), "logarithm to base 2"),
    _shorthand(("log10", "log_10"), partial(_log_to, 10), "logarithm to base 10"),
    _shorthand(("exp",), partial(op, "^", op("e")), "e to a power", is_reserved=False),
    _shorthand(("mean",), _mean, "the average of a list", None, is_reserved=False),
    _shorthand(("median",), _median, "the middle of a distribution, or of a list", None, is_reserved=False),
    Function("order_statistic", _order_statistic, None, ("order_statistic",), "the k-th least of a list",
             is_reserved=False, is_partial=True),

    _analytic("sin", "sin", summary="sine"),
    _analytic("cos", "cos", summary="cosine"),
    _analytic("tan", "tan", summary="tangent", is_partial=True),
    _analytic("arctan", "arctan", "atan", summary="inverse tangent", is_monotone=True),
    _analytic("arcsin", "arcsin", "asin", summary="inverse sine", is_partial=True, is_monotone=True),
    _analytic("Γ", "Γ", "Gamma", summary="the gamma function", is_partial=True),
    _analytic("Φ", "Φ", "Phi", summary="the standard normal CDF", is_monotone=True),
    _analytic("Φ⁻¹", "Phi_inv", summary="the standard normal quantile", is_partial=True, is_monotone=True),
    _analytic("φ", "φ", "ϕ", "phi", summary="the standard normal density"),

    Function("count_distinct", _count_distinct, None, ("count_distinct",), "how many values a list shows",
             is_reserved=False, takes_labels=True, empty=0),
    _shorthand(("all_different",), _all_different, "no two of a list are equal", None,
               is_reserved=False, takes_labels=True, empty=True),
    Function("rank_of", rank_of, 1, ("rank_of",), "the rank of a card",
             is_reserved=False, is_partial=True, takes_labels=True),
    Function("suit_of", suit_of, 1, ("suit_of",), "the suit of a card",
             is_reserved=False, is_partial=True, takes_labels=True, labels=SUITS),

    Function("=", _equal, 2, on_whole_numbers=operator.eq),
    Function("!=", lambda a, b: not _equal(a, b), 2, on_whole_numbers=operator.ne),
    _comparison("<", operator.lt),
    _comparison("<=", operator.le),
    _comparison(">", operator.gt),
    _comparison(">=", operator.ge),
    Function("in", lambda value, *members: any(_equal(value, member) for member in members), None),

    Function("not", operator.not_, 1, takes_events=True),
    Function("if", lambda condition, then, otherwise: then if condition else otherwise, 3),
    Function("and", lambda *events: all(events), None, ("all",), "every event of a list",
             is_associative=True, takes_events=True, empty=True),
    Function("or", lambda *events: any(events), None, ("any",), "some event of a list",
             is_associative=True, takes_events=True, empty=False),
    Function("count", lambda *events: sum(events), None, ("count",), "how many events happen",
             is_associative=True, takes_events=True, empty=0, on_whole_numbers=operator.add,
             means=lambda *events: Op("count", events) if events else ZERO),  # of one event, it is still a number
)
# fmt: on
FUNCTIONS = {each.name: each for each in _DEFINITIONS}

# Single fields, for loops that read them once an outcome.
ASSOCIATIVE = frozenset(each.name for each in _DEFINITIONS if each.is_associative)
ON_WHOLE_NUMBERS = {each.name: each.on_whole_numbers for each in _DEFINITIONS if each.on_whole_numbers}


def function_called(written: str) -> Function | None:
    """The function that `written(…)` calls. A constant takes no brackets, so `π(1 - π)` calls none."""
    lowered = written.lower()
    for function in FUNCTIONS.values():
        if (lowered if function.is_reserved else written) in function.spellings and function.arity != 0:
            return function
    return None


def labels_given_by(name: str) -> tuple[str, ...]:
    """The values of the function with this name, if they are labels."""
    return FUNCTIONS[name].labels if name in FUNCTIONS else ()


def apply(name: str, *operands: Value) -> Value:
    """The exact value of a function. Raises `UndefinedValue` where it has none."""
    return FUNCTIONS[name].value(*operands)


def on_outcome(name: str, *operands: Value) -> Value:
    """Like `apply`, but `UNDEFINED` is a value, which `and`, `or` and `if` may have no need of."""
    if len(operands) == 2 and type(operands[0]) is int and type(operands[1]) is int and name in ON_WHOLE_NUMBERS:
        return ON_WHOLE_NUMBERS[name](operands[0], operands[1])
    if name == "=" and type(operands[0]) is type(operands[1]) in (str, bool):
        return operands[0] == operands[1]
    if any(operand is UNDEFINED for operand in operands):
        known = [operand for operand in operands if operand is not UNDEFINED]
        if name == "if" and operands[0] is not UNDEFINED:
            return operands[1] if operands[0] else operands[2]
        return False if name == "and" and not all(known) else True if name == "or" and any(known) else UNDEFINED
    try:
        value = FUNCTIONS[name].value(*operands)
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

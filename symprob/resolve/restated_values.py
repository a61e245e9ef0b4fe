"""An `=` that says the same value again, as in `poisson(λ = 2 * 3 = 6)` and `Z = (X - 4)/2 = X/2 - 2`.

Taken as a comparison it would be an event that is certain, and so the number 1.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import count, product

from symprob.errors import NotationError
from symprob.maths.numbers import is_rational
from symprob.model.functions import UNDEFINED, fold, outcome_of
from symprob.model.terms import (
    ONE,
    TRUE,
    Const,
    Let,
    RandomVar,
    Term,
    children,
    conjuncts,
    is_op,
    is_random,
    mentioned,
    minus,
    op,
    walk,
    with_children,
)
from symprob.model.variables import Kind
from symprob.resolve.new_names import is_a_symbol
from symprob.resolve.scope import Scope
from symprob.syntax import ast

_ALGEBRA = ("+", "neg", "*", "/", "^", "sqrt", "e", "pi", "log", "mean", "abs", "min", "max", "order_statistic")
_MOST_EVENTS = 10
_ROUNDING = Const(Fraction(1, 100))


def refuse_comparison_of_numbers(scope: Scope, expr: ast.Expr, term: Term) -> None:
    """Refuses a comparison with no brackets round it, and no variable or index in it."""
    if isinstance(expr, ast.Comparison) and not is_random(term) and not _has_an_index(scope, expr):
        raise _value_or_event(expr)


def refuse_restated_definition(scope: Scope, expr: ast.Expr, term: Term) -> None:
    """Refuses an equation with no brackets round it, whose sides are one formula in its variables, but for rounding."""
    if not isinstance(expr, ast.Comparison) or _has_an_index(scope, expr):
        return
    if all(isinstance(side, ast.Name) for side in expr.operands):
        return
    for link in (each for each in conjuncts(term) if is_op(each, "=")):
        has_same_variables = len({frozenset(scope.model.bases(mentioned(side))) for side in children(link)}) == 1
        if has_same_variables and (_is_a_tautology(scope, link) or _are_alike(scope, children(link))):
            raise _value_or_event(expr)


def refuse_restated_event(scope: Scope, expr: ast.Expr) -> None:
    """In `A - B = A B'` the sides would be numbers, and in `A ∩ B' = A - B` the `=` would bind before the `∩`."""
    parts = expr.operands if isinstance(expr, ast.Conjunction | ast.Disjunction) else (expr,)
    for equation in (each for each in parts if isinstance(each, ast.Comparison) and each.operators == ("=",)):
        if any(isinstance(node, ast.Number | ast.Call) for node in ast.walk(equation)):
            continue
        fewer, more = sorted((ast.names_under(side) for side in equation.operands), key=len)
        variables = [scope.model.variables.get(name) for name in more]
        if fewer <= more and all(each and each.kind is Kind.EVENT for each in variables):
            hint = "define it once; to compare the sides, put brackets round the whole equation"
            raise NotationError("this `=` may say the same event again, or compare two", equation.span, hint)


def _is_a_tautology(scope: Scope, equation: Term) -> bool:
    """Whether it is about a few events, and holds whichever of them happen."""
    events = mentioned(equation)
    if len(events) > _MOST_EVENTS or any(scope.model.variables[name].kind is not Kind.EVENT for name in events):
        return False
    rows = product((False, True), repeat=len(events))
    return all(fold(equation, dict(zip(events, row, strict=True))) == TRUE for row in rows)


def _are_alike(scope: Scope, sides: Sequence[Term]) -> bool:
    """Whether they agree at points on each side of every number in them, so that each `min` and `abs` turns."""
    parts = walk(*(_at_a_point(scope, side, defaultdict(lambda: ONE)) for side in sides))
    numbers = (part.value for part in parts if isinstance(part, Const) and is_rational(part.value))
    far = 2 + 2 * max((abs(int(number)) for number in numbers), default=0)
    agreements = (_agree(scope, sides, scale, power) for scale in (1, -1, far, -far) for power in (1, -1))
    return bool(next(agreements)) and False not in agreements


def _agree(scope: Scope, sides: Sequence[Term], scale: int, power: int) -> bool | None:
    """Whether they are nearly equal with an unremarkable number for each unknown part. None if one is undefined."""
    numbers = (Const(scale * Fraction(17 + 11 * at**2, 13) ** power) for at in count())
    point: Mapping[Term, Const] = defaultdict(numbers.__next__)
    left, right = (_at_a_point(scope, side, point) for side in sides)
    if any(outcome_of(side, {}) is UNDEFINED for side in (left, right)):
        return None
    return outcome_of(op("<=", op("abs", minus(left, right)), op("*", _ROUNDING, op("abs", left))), {}) is True


def _at_a_point(scope: Scope, term: Term, point: Mapping[Term, Const]) -> Term:
    """The formula with the number that `point` gives for each unknown part."""
    if isinstance(term, RandomVar) and (definition := scope.model.variables[term.name].definition):
        return _at_a_point(scope, definition, point)
    if isinstance(term, Let):
        return _at_a_point(scope, term.term, point)
    if isinstance(term, Const) or is_op(term, *_ALGEBRA):
        return with_children(term, lambda part: _at_a_point(scope, part, point))
    if not is_random(term) and (value := scope.facts.fixed(term)) is not None:
        return Const(value)
    return point[term]


def _has_an_index(scope: Scope, expr: ast.Expr) -> bool:
    return any(is_a_symbol(scope, part) for name in ast.names_under(expr) for part in (name, *name.split("_")))


def _value_or_event(expr: ast.Comparison) -> NotationError:
    is_an_equation = set(expr.operators) == {"="}
    value = expr.operands[-1 if is_an_equation else len(expr.operands) > 2]
    message = "this may describe one value, or be a comparison that counts as 1 or 0"
    return NotationError(message, expr.span, readings=[value.span.text, f"({expr.span.text})"])

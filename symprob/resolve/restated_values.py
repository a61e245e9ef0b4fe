"""An `=` that says the same value again, as in `poisson(λ = 2 * 3 = 6)` and `Z = (X - 4)/2 = X/2 - 2`.

Taken as a comparison it would be an event that is certain, and so the number 1.
"""

from fractions import Fraction

from symprob.errors import NotationError
from symprob.model.functions import UNDEFINED, fold
from symprob.model.terms import Const, Let, RandomVar, Term, conjuncts, is_op, is_random, mentioned, with_children
from symprob.resolve.new_names import is_a_symbol
from symprob.resolve.scope import Scope
from symprob.syntax import ast

_ALGEBRA = ("+", "neg", "*", "/", "^", "sqrt", "mean")


def refuse_comparison_of_numbers(scope: Scope, expr: ast.Expr, term: Term) -> None:
    """Refuses a comparison with no brackets round it, and no variable or index in it."""
    if isinstance(expr, ast.Comparison) and not is_random(term) and not _has_an_index(scope, expr):
        raise _value_or_event(expr)


def refuse_restated_definition(scope: Scope, expr: ast.Expr, term: Term) -> None:
    """Refuses an equation with no brackets round it, whose sides are one formula in its variables."""
    if not isinstance(expr, ast.Comparison) or _has_an_index(scope, expr):
        return
    if all(isinstance(side, ast.Name) for side in expr.operands):
        return
    for sides in (link.operands for link in conjuncts(term) if is_op(link, "=")):
        if len({frozenset(scope.model.bases(mentioned(side))) for side in sides}) == 1:
            point: dict[Term, Const] = {}
            left, right = (fold(_at_a_point(scope, side, point), {}) for side in sides)
            if isinstance(left, Const) and left == right and left.value is not UNDEFINED:
                raise _value_or_event(expr)


def _at_a_point(scope: Scope, term: Term, point: dict[Term, Const]) -> Term:
    """The formula with an unremarkable number for each unknown part. `point` gathers those numbers."""
    if isinstance(term, RandomVar) and (definition := scope.model.variables[term.name].definition):
        return _at_a_point(scope, definition, point)
    if isinstance(term, Let):
        return _at_a_point(scope, term.term, point)
    if isinstance(term, Const) or is_op(term, *_ALGEBRA):
        return with_children(term, lambda part: _at_a_point(scope, part, point))
    if not is_random(term) and (value := scope.facts.fixed(term)) is not None:
        return Const(value)
    return point.setdefault(term, Const(Fraction(997 + len(point) ** 2, 991)))


def _has_an_index(scope: Scope, expr: ast.Expr) -> bool:
    return any(is_a_symbol(scope, part) for name in ast.names_under(expr) for part in (name, *name.split("_")))


def _value_or_event(expr: ast.Comparison) -> NotationError:
    is_an_equation = set(expr.operators) == {"="}
    value = expr.operands[-1 if is_an_equation else len(expr.operands) > 2]
    message = "this may describe one value, or be a comparison that counts as 1 or 0"
    return NotationError(message, expr.span, readings=[value.span.text, f"({expr.span.text})"])

"""Things side by side: a product of numbers, or an intersection of events."""

from dataclasses import replace

from symprob.errors import NamingError
from symprob.model.terms import ONE, Term, all_of, joined, op
from symprob.model.variables import Kind
from symprob.resolving import constants, counting, neighbours
from symprob.resolving.calls import glued_factor, is_function
from symprob.resolving.lists import is_member
from symprob.resolving.lookup import is_known, run_together
from symprob.resolving.neighbours import BESIDE, _Factors
from symprob.resolving.newcomers import require_one_role_for_x
from symprob.resolving.scope import Scope, Want
from symprob.source import Span
from symprob.syntax import tree


def pieces(scope: Scope, expr: tree.Expr, want: Want) -> list[tree.Expr]:
    """The factors that one operand really is: `p(1-p)^2` is `p` and `(1-p)^2`, and `AB'` is `A` and `B'`."""
    match expr:
        case tree.Name():
            return [choose] if (choose := counting.from_name(scope, expr)) else run_together(scope, expr) or [expr]
        case tree.Call() if want is not Want.EVENT and (glued := glued_factor(scope, expr)):
            return list(glued)
        case tree.Call(name, group) if not is_member(scope, expr) and not is_function(scope, expr, want):
            return [*pieces(scope, name, want), group]
        case tree.Power(tree.Name() as base, _) if split := _with_glued_e(scope, base):
            return [*split[:-1], replace(expr, base=split[-1])]
        case tree.Power(inner, _) | tree.Suffix(_, inner) if len(parts := pieces(scope, inner, want)) > 1:
            last = replace(expr, base=parts[-1]) if isinstance(expr, tree.Power) else replace(expr, operand=parts[-1])
            return [*parts[:-1], last]
        case tree.Prefix(_, inner) if len(parts := pieces(scope, inner, want)) > 1:
            return [replace(expr, operand=parts[0]), *parts[1:]]
    return [expr]


def _with_glued_e(scope: Scope, base: tree.Name) -> list[tree.Expr] | None:
    """The `λe` of `λe^(-λ)`. With a new letter, as in `se^2`, it may as well be one name."""
    head = tree.Name(base.text[:-1], span=Span(base.span.source, base.span.start, base.span.end - 1))
    if base.quoted or not base.text.endswith("e") or not head.text:
        return None
    if is_known(scope, base) or not constants.is_free(scope, "e"):
        return None
    if len(head.text) == 1 and not is_known(scope, head):
        hint = f"for one unknown number, declare `param {base.text}`"
        raise NamingError(f"`{base.text}` may be one name, or a product", base.span, hint, [f"{head.text} * e"])
    if not (factors := [head] if len(head.text) == 1 else run_together(scope, head)):
        return None
    scope.roles.constants.add(span := Span(base.span.source, head.span.end, base.span.end))
    return [*factors, tree.Name("e", span=span)]


def product(scope: Scope, factors: list[tuple[str, list[tree.Expr]]], want: Want) -> Term:
    """`factors` are the pieces of each operand, after the operator that stands before it."""
    flat = [(operator if at == 0 else "", piece) for operator, parts in factors for at, piece in enumerate(parts)]
    flat = _with_x_as_times(scope, flat)
    neighbours.refuse_new_ones(scope, flat)
    neighbours.refuse_unclear_divisors(flat)
    neighbours.refuse_factor_after_exponent(scope, flat)
    divides = any(operator in ("/", "mod") for operator, _ in flat)
    is_arithmetic = want is Want.NUMBER or divides or any(isinstance(piece, tree.Number) for _, piece in flat)
    terms = [scope.resolve(piece, Want.NUMBER if is_arithmetic else want) for _, piece in flat]
    if not is_arithmetic and all(scope.kind(term) is Kind.EVENT for term in terms):
        neighbours.refuse_backslash(flat)
        return all_of(terms)
    neighbours.refuse_negated_factor(flat)
    multiplied: list[Term] = []
    for (operator, piece), term in zip(flat, terms, strict=True):
        scope.as_number(term, piece)
        if operator in ("/", "mod"):
            multiplied = [op(operator, joined("*", multiplied, ONE), term)]
        else:
            multiplied.append(term)
    return joined("*", multiplied, ONE)


def may_be_times(scope: Scope) -> bool:
    """Whether `x` stood for nothing before this statement."""
    return "x" in scope.new_parameters or not is_known(scope, tree.Name("x"))


def _with_x_as_times(scope: Scope, flat: _Factors) -> _Factors:
    kept: _Factors = []
    is_times = False
    for at, (operator, piece) in enumerate(flat):
        between = 0 < at < len(flat) - 1 and operator in BESIDE and flat[at + 1][0] in BESIDE and not is_times
        glued = between and operator == "" and isinstance(flat[at - 1][1], tree.Number)
        if between and not glued and piece == tree.Name("x") and may_be_times(scope):
            is_times, scope.times_x = True, piece
            require_one_role_for_x(scope)
        else:
            kept.append(("*" if is_times else operator, piece))
            is_times = False
    return kept

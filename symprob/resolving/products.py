"""Things side by side: a product of numbers, or an intersection of events."""

from dataclasses import replace

from symprob.model.terms import ONE, Term, all_of, joined, op
from symprob.model.variables import Kind
from symprob.resolving import neighbours
from symprob.resolving.calls import is_function
from symprob.resolving.lists import is_member
from symprob.resolving.lookup import is_known, run_together
from symprob.resolving.neighbours import BESIDE, Factors
from symprob.resolving.scope import Scope, Want
from symprob.source import Span
from symprob.syntax import tree


def pieces(scope: Scope, expr: tree.Expr, want: Want) -> list[tree.Expr]:
    """The factors that one operand really is: `p(1-p)^2` is `p` and `(1-p)^2`, and `AB'` is `A` and `B'`."""
    match expr:
        case tree.Name():
            return run_together(scope, expr) or [expr]
        case tree.Call() if want is not Want.EVENT and (split := _with_glued_factor(scope, expr)):
            return split
        case tree.Call(name, group) if not is_member(scope, expr) and not is_function(scope, expr, want):
            return [*pieces(scope, name, want), group]
        case tree.Power(inner, _) | tree.Suffix(_, inner) if len(parts := pieces(scope, inner, want)) > 1:
            last = replace(expr, base=parts[-1]) if isinstance(expr, tree.Power) else replace(expr, operand=parts[-1])
            return [*parts[:-1], last]
        case tree.Prefix(_, inner) if len(parts := pieces(scope, inner, want)) > 1:
            return [replace(expr, operand=parts[0]), *parts[1:]]
    return [expr]


def _with_glued_factor(scope: Scope, call: tree.Call) -> list[tree.Expr] | None:
    """`kP(X = k)`, `nE[X]` and `nC(4, 2)`, where the first letter is a known number."""
    name = call.name
    if len(name.text) != 2 or name.quoted or name.text[1] not in "PEC" or is_known(scope, name):
        return None
    letter = name.text[0]
    if letter not in scope.bound and letter not in scope.symbols and letter not in scope.names.quantities:
        return None
    source, start, end = name.span
    function = tree.Name(name.text[1], span=Span(source, start + 1, end))
    return [
        tree.Name(letter, span=Span(source, start, start + 1)),
        tree.Call(function, call.group, span=function.span.to(call.span)),
    ]


def product(scope: Scope, factors: list[tuple[str, list[tree.Expr]]], want: Want) -> Term:
    """`factors` are the pieces of each operand, after the operator that stands before it."""
    flat = [(operator if at == 0 else "", piece) for operator, parts in factors for at, piece in enumerate(parts)]
    flat = _with_x_as_times(scope, flat)
    neighbours.refuse_new_ones(scope, flat)
    neighbours.refuse_unclear_divisors(flat)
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


def _with_x_as_times(scope: Scope, flat: Factors) -> Factors:
    kept: Factors = []
    is_times = False
    for at, (operator, piece) in enumerate(flat):
        between = 0 < at < len(flat) - 1 and operator in BESIDE and flat[at + 1][0] in BESIDE and not is_times
        glued = between and operator == "" and isinstance(flat[at - 1][1], tree.Number)
        if between and not glued and piece == tree.Name("x") and not is_known(scope, tree.Name("x")):
            is_times, scope.times_x = True, piece
        else:
            kept.append(("*" if is_times else operator, piece))
            is_times = False
    return kept

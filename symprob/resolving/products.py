"""Things side by side: a product of numbers, or an intersection of events."""

from dataclasses import replace

from symprob.errors import NamingError, NotationError
from symprob.model.terms import ONE, Term, all_of, joined, op
from symprob.model.variables import Kind
from symprob.resolving.calls import is_function
from symprob.resolving.lists import is_member
from symprob.resolving.lookup import is_known, run_together, spelled_out
from symprob.resolving.scope import Place, Scope, Want
from symprob.syntax import tree
from symprob.syntax.printer import to_text

_BESIDE = ("", " ")


def pieces(scope: Scope, expr: tree.Expr, want: Want) -> list[tree.Expr]:
    """The factors that one operand really is: `p(1-p)^2` is `p` and `(1-p)^2`, and `AB'` is `A` and `B'`."""
    match expr:
        case tree.Name():
            return run_together(scope, expr) or [expr]
        case tree.Call(name, group) if not is_member(scope, expr) and not is_function(scope, expr, want):
            return [*pieces(scope, name, want), group]
        case tree.Power(inner, _) | tree.Suffix(_, inner) if len(parts := pieces(scope, inner, want)) > 1:
            last = replace(expr, base=parts[-1]) if isinstance(expr, tree.Power) else replace(expr, operand=parts[-1])
            return [*parts[:-1], last]
        case tree.Prefix(_, inner) if len(parts := pieces(scope, inner, want)) > 1:
            return [replace(expr, operand=parts[0]), *parts[1:]]
    return [expr]


def product(scope: Scope, factors: list[tuple[str, list[tree.Expr]]], want: Want) -> Term:
    """`factors` are the pieces of each operand, after the operator that stands before it."""
    flat = [(operator if at == 0 else "", piece) for operator, parts in factors for at, piece in enumerate(parts)]
    flat = _with_x_as_times(scope, flat)
    _refuse_new_neighbours(scope, flat)
    _refuse_two_readings(flat)
    divides = any(operator in ("/", "mod") for operator, _ in flat)
    is_arithmetic = want is Want.NUMBER or divides or any(isinstance(piece, tree.Number) for _, piece in flat)
    terms = [scope.resolve(piece, Want.NUMBER if is_arithmetic else want) for _, piece in flat]
    if not is_arithmetic and all(scope.kind(term) is Kind.EVENT for term in terms):
        return all_of(terms)
    multiplied: list[Term] = []
    for (operator, piece), term in zip(flat, terms, strict=True):
        scope.as_number(term, piece)
        if operator in ("/", "mod"):
            multiplied = [op(operator, joined("*", multiplied, ONE), term)]
        else:
            multiplied.append(term)
    return joined("*", multiplied, ONE)


def _with_x_as_times(scope: Scope, flat: list[tuple[str, tree.Expr]]) -> list[tuple[str, tree.Expr]]:
    kept: list[tuple[str, tree.Expr]] = []
    is_times = False
    for at, (operator, piece) in enumerate(flat):
        between = 0 < at < len(flat) - 1 and operator in _BESIDE and flat[at + 1][0] in _BESIDE and not is_times
        glued = between and operator == "" and isinstance(flat[at - 1][1], tree.Number)
        if between and not glued and piece == tree.Name("x") and not is_known(scope, tree.Name("x")):
            is_times, scope.times_x = True, piece
        else:
            kept.append(("*" if is_times else operator, piece))
            is_times = False
    return kept


def _refuse_new_neighbours(scope: Scope, flat: list[tuple[str, tree.Expr]]) -> None:
    for at, (operator, piece) in enumerate(flat):
        if at == 0 or operator not in _BESIDE or not isinstance(before := flat[at - 1][1], tree.Name):
            continue
        is_new = not is_known(scope, spelled_out(scope, before))
        if is_new and isinstance(piece, tree.Group) and before.span.end == piece.span.start and len(before.text) > 2:
            hint = f"the functions are listed in the language reference; for a product, write `{before.text} * (…)`"
            raise NamingError(f"`{before.text}` is not a function", before.span, hint)
        is_an_event = scope.place in (Place.INSIDE, Place.LET)
        if is_an_event and isinstance(piece, tree.Name) and (is_new or not is_known(scope, spelled_out(scope, piece))):
            raise _phrase(flat, before, piece)


def _phrase(flat: list[tuple[str, tree.Expr]], before: tree.Name, name: tree.Name) -> NamingError:
    span = flat[0][1].span.to(flat[-1][1].span)
    words = span.text.split()
    if before.text.lower() in ("no", "non"):
        likeliest = f"not {name.text}"
    else:
        likeliest = " and ".join(word for word in words if word != "n")
    return NamingError(f"`{span.text}` may be one name or several", span, readings=[likeliest, f'"{span.text}"'])


def _refuse_two_readings(flat: list[tuple[str, tree.Expr]]) -> None:
    for at in range(1, len(flat) - 1):
        (_, top), (operator, bottom), (following, _) = flat[at - 1 : at + 2]
        top = top.operand if isinstance(top, tree.Prefix) else top
        is_fraction = operator == "/" and isinstance(top, tree.Number) and isinstance(bottom, tree.Number)
        if operator in ("/", "mod") and following in _BESIDE and not is_fraction:
            end = next((place for place in range(at + 1, len(flat)) if flat[place][0] not in _BESIDE), len(flat))
            raise _two_readings(flat[0][1], flat[at - 1][1], operator, [piece for _, piece in flat[at:end]])


def _two_readings(first: tree.Expr, top: tree.Expr, operator: str, below: list[tree.Expr]) -> NotationError:
    above, (bottom, *rest) = first.span.to(top.span).text, map(to_text, below)
    readings = [f"{above} {operator} ({bottom} {' '.join(rest)})", f"({above} {operator} {bottom}) {' '.join(rest)}"]
    return NotationError(
        "it is not clear how much is under the line", below[0].span.to(below[-1].span), readings=readings
    )

"""The lines of a derivation."""

import re

from symprob.errors import NotationError
from symprob.exact.digits import digits
from symprob.exact.numbers import read_decimal
from symprob.model.claims import Best
from symprob.model.operations import fold
from symprob.model.terms import ONE, Aggregate, Const, Op, RandomVar, Term, joined, with_children
from symprob.resolving import calls
from symprob.resolving.claims import asked
from symprob.resolving.comparisons import other_side
from symprob.resolving.roles import settle_roles
from symprob.resolving.scope import Place, Scope
from symprob.syntax import tree


def chain(scope: Scope, statement: tree.Check) -> list[Term]:
    """Each line is a number; or each is an `argmax`, and the last may be the values that win."""
    scope.is_a_claim = scope.may_create
    settle_roles(scope, statement)
    lines, links = statement.chain.operands, statement.chain.operators
    for link, line in zip(links, lines[1:], strict=True):
        if link in ("in", "not in") or (link != "=" and _is_a_choice(lines[0])):
            raise NotationError(f"`{link}` cannot link these lines", line.span, "write `=`")
    if not _is_a_choice(lines[0]):
        return [_with_exponents_joined(scope.number(line)) for line in lines]
    terms: list[Term] = []
    for line in lines:
        terms.append(_choice(scope, line) if _is_a_choice(line) else _winners(scope, line, terms[0]))
    return terms


def _with_exponents_joined(term: Term) -> Term:
    """`2.14 × 10^-3` is one decimal, which may stand for a rounded value as `2.14e-3` does."""
    term = with_children(term, _with_exponents_joined)
    if not isinstance(term, Op) or term.operator != "*":
        return term
    factors: list[Term] = []
    for factor in term.operands:
        match factors[-1:], factor:
            case [Const(_, written)], Op("^", (Const(10), power)) if re.fullmatch(r"\d*\.?\d+", written):
                exponent = fold(power, {})
                is_whole = isinstance(exponent, Const) and isinstance(exponent.value, int)
                if isinstance(exponent, Const) and is_whole and ("." in written or exponent.value < 0):
                    text = f"{written}e{digits(exponent.value)}"
                    factors[-1] = Const(read_decimal(text), text)
                    continue
        factors.append(factor)
    return joined("*", factors, ONE)


def _is_a_choice(line: tree.Expr) -> bool:
    match tree.lone(line):
        case tree.Call(tree.Name(name, False)):
            return name.lower() in calls.CHOICES
        case tree.Aggregate(operator):
            return operator == "argmax"
    return False


def _choice(scope: Scope, line: tree.Expr) -> Term:
    choice = asked(scope, tree.Relation(line))
    choice = choice.as_argmax() if isinstance(choice, Best) else choice
    assert isinstance(choice, Aggregate)
    return choice


def _winners(scope: Scope, line: tree.Expr, choice: Term) -> Term:
    assert isinstance(choice, Aggregate)
    items = line.items if isinstance(line, tree.Group) else (line,)
    if len(items) != len(choice.symbols):
        raise NotationError("expected an `argmax`, or a value for each of its variables", line.span, "write `(a, b)`")
    values = []
    with scope.at(Place.INSIDE), scope.known_names_only():
        for symbol, item in zip(choice.symbols, items, strict=True):
            is_a_variable = symbol.variable in scope.model.variables
            value = other_side(scope, RandomVar(symbol.variable), item) if is_a_variable else scope.number(item)
            values.append(fold(value, {}))
    if not all(isinstance(value, Const) for value in values):
        raise NotationError("expected an `argmax`, or the value that wins", line.span, "write `argmax_c` on both sides")
    return values[0] if len(values) == 1 else Op("values", tuple(values))

"""`E[X | Y]` inside another moment, a probability or a `let`, where it is a random variable."""

from dataclasses import replace
from itertools import product

from symprob.errors import ModelError
from symprob.model.functions import function_called
from symprob.model.known_by_moments import is_drawn, used_as_numbers
from symprob.model.terms import (
    TRUE,
    ZERO,
    ConditionalMoment,
    Const,
    Let,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    Terms,
    all_of,
    free_symbols,
    is_random,
    mentioned,
    op,
    taking,
    with_children,
)
from symprob.model.variables import Kind
from symprob.resolve.lists import is_member, plain_name
from symprob.resolve.lookup import exactly, index_named_after, is_known
from symprob.resolve.scope import Place, Scope, Want
from symprob.syntax import ast


def given_at_random(scope: Scope, items: ast.Exprs, may_be_new: bool) -> tuple[Terms, ast.Exprs]:
    """What stands after a bar and is no event, and the items that are events."""
    with scope.at(Place.INSIDE):
        found = [(item, _as_a_variable(scope, item, may_be_new)) for item in items]
    return tuple(term for _, term in found if term), tuple(item for item, term in found if term is None)


def _as_a_variable(scope: Scope, item: ast.Expr, may_be_new: bool) -> Term | None:
    if name := plain_name(scope, item):
        variable = scope.model.variables.get(exactly(scope, name) or "")
        if name.text in scope.bound or (variable and index_named_after(scope, variable.name)):
            return None
        is_new = scope.may_create and name.text[:1].isupper() and not is_known(scope, name)
        is_open = is_new or bool(variable and scope.model.provisional(variable.name))
        if not (may_be_new if is_open else variable):
            return None
    elif isinstance(item, ast.Call):
        function = None if is_member(scope, item) else function_called(item.name.text)
        if function is None or function.name in ("and", "or"):
            return None
    elif not isinstance(item, ast.Sum | ast.Product | ast.Power) or not _has_a_number(scope, item):
        return None
    term = scope.resolve(item, Want.ANY)
    return term if is_random(term) and scope.kind(term) is not Kind.EVENT and not free_symbols(term) else None


def _has_a_number(scope: Scope, item: ast.Expr) -> bool:
    """Whether it is arithmetic on variables that are no events."""
    if any(isinstance(node, ast.Comparison) for node in ast.walk(item)):
        return False
    names = (exactly(scope, node) for node in ast.walk(item) if isinstance(node, ast.Name))
    variables = [scope.model.variables[name] for name in names if name in scope.model.variables]
    return any(each.kind in (Kind.NUMBER, Kind.OPEN) and not scope.model.provisional(each.name) for each in variables)


def conditional(scope: Scope, measure: Prob | Moment, on: Terms, expr: ast.Call) -> Term:
    """The random variable. In a `let` it is written out where the facts fix it, so that it is like any other."""
    model = scope.model
    model.journal.put(model.conditionals, found := ConditionalMoment(measure, on), None)
    if scope.place is not Place.LET or free_symbols(measure) or not is_drawn(model, Op("+", on)):
        return found
    is_endless = model.rests_on_infinite(*mentioned(*on))
    written = scope.facts.function(found) if is_endless else _by_cases(scope, measure, on, expr)
    model.journal.put(model.conditionals, found, None if is_endless else written)
    return written or found


def with_open_moments(scope: Scope, term: Term, expr: ast.Expr) -> Term:
    """A `let` with its quantities filled in, but for moments that the facts leave open, as in `(X - E[X])/SD(X)`."""
    try:
        return scope.filled_in(term, expr, keep_parameters=False)
    except ModelError:
        if not any(used_as_numbers(scope.model, term)):
            raise
    if isinstance(term, Prob | Moment):
        scope.model.journal.put(scope.model.conditionals, term, None)
        return term
    if isinstance(term, Let):
        return with_open_moments(scope, term.term, expr)
    return with_children(term, lambda part: with_open_moments(scope, part, expr))


def _by_cases(scope: Scope, measure: Prob | Moment, on: Terms, expr: ast.Call) -> Term | None:
    facts = scope.facts
    domains = (facts.attained(t.name) if isinstance(t, RandomVar) else facts.attained_by(t, expr.span) for t in on)
    cases = []
    for case in (taking(on, values) for values in product(*domains)):
        if (value := facts.fixed(replace(measure, given=all_of([case, measure.given])))) is not None:
            cases.append(op("if", case, Const(value), ZERO))
        elif facts.fixed(Prob(case, TRUE)) != 0:
            return None
    return Op("+", (ZERO, *cases))

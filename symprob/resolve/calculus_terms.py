"""Integrals, brackets of end values, derivatives and approximations, from their trees."""

from symprob.errors import NamingError, NotationError
from symprob.model.dummies import with_dummies
from symprob.model.terms import Calculus, Const, Let, Moment, Prob, Term, with_children
from symprob.resolve import integrands, new_names
from symprob.resolve.lookup import is_known
from symprob.resolve.parameter_indices import refuse_hidden_names
from symprob.resolve.scope import Scope
from symprob.resolve.subscripts import index_name
from symprob.syntax import ast


def calculus(scope: Scope, expr: ast.Calculus) -> Term:
    """The term for an integral, a bracket or a derivative. A bracket with one limit is its body at that point."""
    assert expr.variable
    name = index_name(scope, expr.variable)
    if expr.operator == "derivative" and not is_known(scope, name):
        new_names.new_parameter(scope, name)
    if name.text in scope.model.variables:
        hint = "give the variable of integration a name of its own, in lower case"
        raise NamingError(f"`{name.text}` is a random variable, so it cannot also run between limits", name.span, hint)
    limits = tuple(map(scope.number, expr.limits or (name,)))
    if expr.operator == "bracket" and name.text in scope.model.families.sizes and [*map(type, limits)] == [Const]:
        return Calculus("setting", integrands.dummy_for(name), limits, scope.number(expr.body))
    with integrands.in_a_formula(scope, [name]):
        integrands.prepare(scope, expr.body)
        body = scope.number(expr.body)
    refuse_hidden_names(scope, name, body)
    dummy = integrands.dummy_for(name)
    if expr.operator == "bracket" and len(limits) == 1:
        return with_dummies(body, {dummy: limits[0]})
    return Calculus(expr.operator, dummy, limits, body)


def approximation(scope: Scope, expr: ast.Approximation) -> Term:
    """The body, with each probability that it does arithmetic on approximated."""

    def approximated(term: Term) -> Term:
        if isinstance(term, Prob):
            return Moment(expr.method, (term.event,), term.given)
        return term if isinstance(term, Moment | Let) else with_children(term, approximated)

    if "approx" in scope.names.quantities:
        hint = "for a product, write `approx * …`; otherwise give that number another name"
        raise NamingError("`approx` is a number of the model, and also asks for an approximation", expr.span, hint)
    exact = scope.number(expr.body)
    if ast.is_a_claim(expr.body) or (found := approximated(exact)) == exact:
        hint = "write `approx P(S > 90)`; to have your own approximation marked, write `check P(S > 90) ≈ …`"
        raise NotationError("`approx` takes a probability", expr.body.span, hint)
    return found

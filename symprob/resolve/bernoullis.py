"""Where a Bernoulli variable reads differently as a number and as an event: after a bar, and beside `-`."""

from collections.abc import Sequence

from symprob.errors import NamingError
from symprob.model.distributions import Bernoulli
from symprob.model.names import canonical, family_of
from symprob.model.terms import TRUE, Indexed, Member, RandomVar, Term, conjuncts, is_op
from symprob.resolve.real_variables import MOSTLY_EVENTS, MOSTLY_VARIABLES
from symprob.resolve.scope import Scope
from symprob.resolve.sizes import stands_for_members
from symprob.syntax import ast

_MOMENTS = {"E", "V", "Var", "var", "SD", "sd", "Cov", "cov", "Corr", "corr"}


def may_be_a_number(scope: Scope, event: Term, by_any_name: bool = False) -> bool:
    """Whether it is a Bernoulli variable with a name such as X or `Y2`; or with any but those kept for events.

    A `let` such as `W = X Y`, of variables with such names, is one too.
    """
    event = event.body if isinstance(event, Indexed) else event
    if not isinstance(event, RandomVar | Member):
        return False
    model, name = scope.model, event.name if isinstance(event, RandomVar) else event.family
    family = family_of(name.partition("[")[0])
    is_a_member = family in model.chains or stands_for_members(model, name)
    is_drawn = any(isinstance(each.law, Bernoulli) for each in model.draws.get(name, ()))
    definition = model.variables[name].definition if name in model.variables else None
    is_a_product = definition is not None and all(
        isinstance(each, RandomVar) and each.name in model.draws and may_be_a_number(scope, each)
        for each in conjuncts(definition) or (definition,)
    )
    if not (is_a_member or is_drawn or is_a_product):
        return False
    if by_any_name:
        return name not in MOSTLY_EVENTS or canonical(name) in scope.roles.averaged
    return family in MOSTLY_VARIABLES


def refuse_given_a_bernoulli(
    scope: Scope, inner: Sequence[tuple[ast.Expr, Term]], outer: Term, by_any_name: bool = False
) -> None:
    """In `Var(E[X | Y])`, Y is meant as a variable, though it is an event too.

    `inner` is what stands after the inner bars. The readings agree where the `outer` condition has the event too.
    """
    for item, event in inner:
        parts = [part for part in conjuncts(event) if part not in conjuncts(outer)]
        if isinstance(item, ast.Sum):
            parts = [part.operands[0] if is_op(part, "not") else part for part in parts]
        if not parts or not all(may_be_a_number(scope, part, by_any_name) for part in parts):
            continue
        if isinstance(item, ast.Each | ast.Sum | ast.Product) or parts[1:]:
            hint = "for the event, compare each with 1 or 0; for the variables, list their indicators, as in `1_X, 1_Y`"
            raise NamingError("these may be the variables here, or one event", item.span, hint)
        text = item.span.text
        message = f"`{text}` may be the variable here, or the event that it is 1"
        raise NamingError(message, item.span, readings=[f"1_{{{text}}}", f"{text} = 1"])


def refuse_bernoulli_in_a_definition(
    scope: Scope, name: ast.Expr, definition: ast.Expr, is_random: bool = False
) -> None:
    """The Z of `Z = E[X | Y]`, with its capital, is likely to be meant as a variable, and `X - E[X | Y]` is one."""
    is_a_capital = isinstance(name, ast.Name) and name.text[:1].isupper()
    if is_random or (is_a_capital and ast.names_under(definition) & _MOMENTS):
        given = [each for each in scope.bare_conditions if definition.span.holds(each[0].span)]
        refuse_given_a_bernoulli(scope, given, TRUE)

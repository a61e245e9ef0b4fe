"""`entropy(X | Y)` and `information(X, Y)`, which books write `H(X | Y)` and `I(X; Y)`."""

from symprob.errors import NamingError, NotationError
from symprob.model.information import entropy, information
from symprob.model.terms import Term, Terms, all_of
from symprob.model.variables import Kind
from symprob.resolve import calls
from symprob.resolve.families import with_members
from symprob.resolve.joining_signs import refuse_slash_for_a_bar
from symprob.resolve.lists import holds_a_variable, plain_name, spread
from symprob.resolve.lookup import is_each_value, run_together
from symprob.resolve.scope import Place, Scope
from symprob.resolve.statements import member_term
from symprob.syntax import ast


def entropy_term(scope: Scope, call: ast.Call) -> Term:
    """The term for a call of `entropy` or `information`, in either spelling."""
    group = call.group
    _refuse_other_readings(scope, call)
    values = [item for item in group.given if is_each_value(scope, item)]
    scope.model.journal.put(scope.model.entropies, call.span, None)
    with scope.at(Place.INSIDE):
        events = tuple(item for item in group.given if _is_an_event(item) or item in values)
        others = _members(scope, tuple(item for item in group.given if item not in events), are_given=True)
        given = calls.conditions(scope, events) if events else all_of(())
        if call.name.text in ("H", "entropy"):
            return entropy(_members(scope, group.items), others, given)
        sides = group.items if len(group.items) == 2 else [(each,) for each in _members(scope, group.items)]
        if len(sides) != 2 or len(group.items) > 2:
            hint = "write `I(X; Y)`; for lists, write `I(X, Y; Z)`"
            raise NotationError("mutual information is between two sides", group.span, hint)
        left, right = (_members(scope, (side,)) if isinstance(side, ast.Expr) else side for side in sides)
        return information(left, right, others, given)


def _refuse_other_readings(scope: Scope, call: ast.Call) -> None:
    """Books also write `I(A, B)` for an indicator, `H(X)` for a function of X, and `H(y | x)` for `H(Y | X)`."""
    name, group = call.name.text, call.group
    for item in () if group.given else (each for side in group.items for each in _items_of(side)):
        with scope.at(Place.INSIDE):
            refuse_slash_for_a_bar(scope, item, even_between_numbers=name in ("H", "I"))
    if name == "I" and ";" not in call.span.text and not group.given and group.items[1:]:
        with scope.at(Place.INSIDE):
            are_events = all(scope.kind(each) is Kind.EVENT for each in _members(scope, group.items))
        if are_events:
            parts = [item.span.text for item in group.items]
            readings = [f"1_{{{' and '.join(parts)}}}", f"I({'; '.join(parts)})"]
            raise NotationError("this may be an indicator, or a mutual information", call.span, readings=readings)
    if name in ("H", "I") and scope.place is Place.INSIDE:
        hint = f"write `{'entropy' if name == 'H' else 'information'}( )`; for a function, write out its formula"
        raise NotationError(f"here `{name}` may be a function of what follows, or a number of bits", call.span, hint)
    if any(is_each_value(scope, item) for item in group.items):
        for item in (each for each in group.given if is_each_value(scope, each)):
            hint = "write the variables with their own names, and a value as in `H(Y | X = x)`"
            raise NotationError(f"`{item.span.text}` may be a variable, or each of its values", item.span, hint)


def _refuse_names_side_by_side(scope: Scope, item: ast.Expr) -> None:
    """Books write `H(XY)` for the entropy of the pair."""
    parts = run_together(scope, item) if isinstance(item, ast.Name) else None
    if isinstance(item, ast.Product) and ast.BESIDE.issuperset(item.operators):
        parts = list(item.operands)
    names = [plain_name(scope, part) for part in parts or ()]
    if names and all(name and holds_a_variable(scope, name) for name in names):
        shown = [name.text for name in names if name]
        readings = [", ".join(shown), " * ".join(shown)]
        raise NotationError("this may be a list of variables, or their product", item.span, readings=readings)


def _items_of(side: ast.Expr) -> ast.Exprs:
    """The `Y` and `Z` of `I(X; Y, Z)`, which the parser groups. What has brackets of its own is one item."""
    return side.items if isinstance(side, ast.Group) and side.span.text[:1] not in "([" else (side,)


def _is_an_event(item: ast.Expr) -> bool:
    item = ast.lone(item)
    is_marked = isinstance(item, ast.Prefix | ast.Suffix) and item.operator in ("not", "+", "'")
    return is_marked or isinstance(item, ast.Comparison | ast.Conjunction | ast.Disjunction)


def _members(scope: Scope, items: ast.Exprs, are_given: bool = False) -> Terms:
    def one(item: ast.Expr) -> Term:
        if isinstance(item, ast.Number):
            hint = "draw a variable, as in `X ~ {a: 0.3, b: 0.7}`, and ask for `entropy(X)`"
            raise NamingError("an entropy is that of something random, and this is a number", item.span, hint)
        term = member_term(scope, item, at_any_time=True)
        _refuse_names_side_by_side(scope, item)
        if are_given and scope.kind(term) is Kind.EVENT:
            name = plain_name(scope, item)
            shown = name.text if name else item.span.text
            message = f"`{shown}` is an event, so this may average over whether it happens, or suppose that it does"
            raise NotationError(message, item.span, readings=[f"1_{shown}", f"{shown} = true"])
        return term

    listed = (
        each for item in items for each in (item.items if isinstance(item, ast.Group) and not item.given else (item,))
    )
    return tuple(dict.fromkeys(spread(scope, with_members(scope, tuple(listed)), one)))

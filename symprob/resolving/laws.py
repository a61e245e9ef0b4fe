"""The right side of `~`."""

from symprob.errors import ModelError, NamingError, NotationError, closest
from symprob.model.draws import Listed, NamedDistribution
from symprob.model.terms import ONE, Term, parameters_in
from symprob.resolving.calls import require_arguments
from symprob.resolving.newcomers import is_a_symbol
from symprob.resolving.scope import Place, Scope
from symprob.resolving.values import as_truth_values, refuse_repeats, set_items, value_terms
from symprob.syntax import tree
from symprob.syntax.slips import refuse_decimal_comma, refuse_thousands

# For each argument, whether it may stay a parameter: a chance may, but a size decides which values there are.
_ARGUMENTS = {"bernoulli": (True,), "binomial": (False, True), "hypergeometric": (False, False, False)}
_FAMILIES = ["uniform", *_ARGUMENTS]
_ENDLESS = ("geometric", "geom", "poisson", "pois", "normal", "gaussian", "exponential", "beta", "gamma")
_SHORT = {"bern": "bernoulli", "ber": "bernoulli", "bin": "binomial", "binom": "binomial", "unif": "uniform"}


def law(scope: Scope, statement: tree.Draw, width: int) -> NamedDistribution | Listed:
    """`width` is the number of variables that one outcome covers."""
    expr = statement.distribution
    with scope.at(Place.LAW):
        if isinstance(expr, tree.Group) and any(isinstance(item, tree.Entry) for item in expr.items):
            return _weighted(scope, expr, width, statement.urn)
        if statement.urn:
            return _equally_likely(scope, set_items(expr), expr, width, repeats=True)
        if isinstance(expr, tree.Call) and not expr.group.given:
            return _family(scope, expr, width)
    hint = "write weights, `{heads: 1/2, tails: 1/2}`, or one of " + ", ".join(f"`{name}(…)`" for name in _FAMILIES)
    raise NotationError("expected a distribution", expr.span, hint)


def _argument(scope: Scope, expr: tree.Expr, may_stay_unknown: bool) -> Term:
    match expr:
        case tree.Comparison((tree.Name(name), value), ("=",)) if not _is_random_or_bound(scope, name):
            raise NotationError("arguments go by position, not by name", expr.span, readings=[value.span.text])
    term = scope.filled_in(scope.number(expr), expr, may_stay_unknown)
    if not may_stay_unknown and (unknown := parameters_in(term)):
        raise ModelError(
            f"this needs a number for `{unknown[0]}`", expr.span, f"state it above, as in `{unknown[0]} = 5`"
        )
    return term


def _is_random_or_bound(scope: Scope, name: str) -> bool:
    return is_a_symbol(scope, name) or any(known in scope.model.variables for known in scope.names.spelled(name))


def _family(scope: Scope, call: tree.Call, width: int) -> NamedDistribution | Listed:
    name, items = _SHORT.get(call.name.text.lower(), call.name.text.lower()), call.group.items
    if name in _ENDLESS:
        hint = "only finitely many are supported; you can still work out its formula, or `check` your arithmetic"
        raise NamingError(f"`{call.name.text}` has infinitely many values", call.name.span, hint)
    if name not in _FAMILIES:
        near = closest(name, _FAMILIES)
        hint = f"did you mean `{near[0]}`?" if near else f"there are {', '.join(_FAMILIES)}, and lists of weights"
        raise NamingError(f"`{call.name.text}` is not a known distribution", call.name.span, hint)
    if name == "uniform":
        members = items if call.group.bracket == "{" else _uniform_members(call)
        if len(members) > 1 or not isinstance(members[0], tree.IntegerRange) or width > 1:
            return _equally_likely(scope, members, call, width, repeats=False)
        return NamedDistribution(
            name, (_argument(scope, members[0].first, False), _argument(scope, members[0].last, False))
        )
    if width > 1:
        raise ModelError(
            f"`{name}` gives one value, not {width}", call.span, "for separate draws, leave out the brackets"
        )
    require_arguments(call, len(items), len(_ARGUMENTS[name]))
    return NamedDistribution(name, tuple(_argument(scope, *each) for each in zip(items, _ARGUMENTS[name], strict=True)))


def _uniform_members(call: tree.Call) -> tree.Exprs:
    items = call.group.items
    if len(items) == 1:
        return set_items(items[0])
    if len(items) > 2 or isinstance(items[0], tree.IntegerRange):
        refuse_thousands(items)
    if len(items) == 2 and any(map(_may_be_an_end, items)):
        hint = "only finitely many values are supported: a die is `uniform(1..6)`, and a coin `uniform({heads, tails})`"
        raise NotationError("books write this for every real number between two ends", call.span, hint)
    return items


def _may_be_an_end(item: tree.Expr) -> bool:
    """The `0` of `uniform(0, 60)` or the `a` of `uniform(a, b)`, unlike the `heads` of `uniform(heads, tails)`."""
    if isinstance(item, tree.Name):
        return not item.quoted and len(item.text) == 1 and item.text.islower()
    return not isinstance(item, tree.Group) or isinstance(tree.lone(item), tree.Product)


def _outcomes(scope: Scope, keys: tree.Exprs, width: int) -> list[tuple[Term, ...]]:
    if width == 1:
        if isinstance(keys[0], tree.Group) and len(keys[0].items) > 1:
            hint = "for a joint table, put the variables in brackets: `(X, Y) ~ …`"
            raise ModelError("each variable is drawn by itself here, so it takes one value", keys[0].span, hint)
        return list(zip(as_truth_values(value_terms(scope, keys)), strict=True))
    cells = []
    for key in keys:
        if not isinstance(key, tree.Group) or len(key.items) != width or key.given:
            raise ModelError(
                f"each cell needs {width} values in brackets", key.span, "one for each variable left of `~`"
            )
        cells.append(key.items)
    columns = [as_truth_values(value_terms(scope, column)) for column in zip(*cells, strict=True)]
    if any(len(column) != len(keys) for column in columns):
        raise NotationError("a cell cannot hold a range", keys[0].span.to(keys[-1].span), "list each cell")
    return list(zip(*columns, strict=True))


def _equally_likely(scope: Scope, members: tree.Exprs, expr: tree.Expr, width: int, repeats: bool) -> Listed:
    outcomes = _outcomes(scope, members, width)
    if not repeats:
        refuse_repeats(outcomes, expr)
    return Listed(tuple((outcome, ONE) for outcome in outcomes), relative=True)


def _weighted(scope: Scope, group: tree.Group, width: int, urn: str) -> Listed:
    entries = [item for item in group.items if isinstance(item, tree.Entry)]
    if len(entries) < len(group.items) or group.given:
        bare = next((item for item in group.items if not isinstance(item, tree.Entry)), group)
        refuse_decimal_comma(group.span)
        raise NotationError("this value has no weight", bare.span, "write `value: weight`")
    outcomes = _outcomes(scope, tuple(entry.key for entry in entries), width)
    if len(outcomes) != len(entries):
        raise NotationError("a weight goes with one value", group.span, "list each value of the range")
    refuse_repeats(outcomes, group)
    weights = (_argument(scope, entry.weight, may_stay_unknown=urn != "draws") for entry in entries)
    return Listed(tuple(zip(outcomes, weights, strict=True)), relative=bool(urn))

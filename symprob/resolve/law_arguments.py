"""The arguments of a named distribution: their places, their names, and their terms."""

from dataclasses import replace

from symprob.errors import ModelError, NamingError, NotationError
from symprob.model.distributions import Chance, NamedDistribution
from symprob.model.infinite_distributions import Beta, ContinuousUniform, InfiniteDistribution, LogNormal, Unbounded
from symprob.model.terms import Calculus, Const, Term, free_symbols, is_op, parameters_in, walk
from symprob.phrases import with_and
from symprob.resolve import conventions
from symprob.resolve.calls import require_arguments
from symprob.resolve.lists import holds_a_variable
from symprob.resolve.new_names import is_a_symbol, letters, one_name_or
from symprob.resolve.restated_values import refuse_comparison_of_numbers
from symprob.resolve.scope import Scope
from symprob.syntax import ast
from symprob.syntax.latex_text import GREEK


def argument_term(scope: Scope, expr: ast.Expr, may_stay_unknown: bool, may_be_a_size: bool = False) -> Term:
    """The term for an argument or a weight, with numbers for the quantities that the facts above fix."""
    if (named := as_named(expr)) and not _is_random_or_bound(scope, named[0].text):
        raise NotationError("a weight has no name", expr.span, readings=[named[1].span.text])
    refuse_comparison_of_numbers(scope, expr, term := scope.number(expr))
    if isinstance(term := scope.filled_in(term, expr, may_stay_unknown), Const):
        return term
    for symbol in (each for each in free_symbols(term) if each.copy):
        hint = "for a draw at each value, start the line with a loop"
        raise NamingError(f"a draw cannot hold a second value of `{symbol.variable}`", expr.span, hint)
    if not (may_stay_unknown or may_be_a_size) and (unknown := parameters_in(term)):
        raise ModelError(
            f"this needs a number for `{unknown[0]}`", expr.span, f"state it above, as in `{unknown[0]} = 5`"
        )
    if any(is_op(part, "oo") for part in walk(term, stop=(Calculus,))):
        raise ModelError("a distribution takes only finite numbers", expr.span, "write a number or a parameter")
    return term


def refuse_glued_factors(scope: Scope, call: ast.Call) -> None:
    """As one new parameter, the `aX` of `N(aX + b, 1)` would cut the draw off from X, and `nσ^2` would square n."""
    for name in (node for node in ast.walk(call.group) if isinstance(node, ast.Name) and not node.quoted):
        parts = letters(name.text)
        if name.text not in scope.new_parameters or not 1 < len(parts) <= 3 or name.text in GREEK:
            continue
        has_a_variable = any(part in scope.model.variables and part[0].isupper() for part in parts[1:])
        has_a_letter = any(part[0] in GREEK.values() for part in parts[1:])
        is_known = [part in scope.names.quantities for part in parts]
        if has_a_variable or has_a_letter or (len(parts) == 2 and any(is_known) and not name.text.isupper()):
            raise one_name_or(" ".join(parts), name)


def as_named(item: ast.Expr) -> tuple[ast.Name, ast.Expr] | None:
    """The two sides of `p = 1/2`. The name in `σ^2 = 4` is `var`."""
    match item:
        case ast.Comparison((ast.Name() as name, value), ("=",)):
            return name, value
        case ast.Comparison((ast.Power(ast.Name(text)) as square, value), ("=",)) if conventions.is_a_square(square):
            if conventions.without_subscript(text).lower() in ("σ", "sigma", "sd"):
                return ast.Name("var", span=square.span), value
    return None


def by_position(
    scope: Scope, family: type[NamedDistribution], call: ast.Call, given: ast.Exprs
) -> tuple[ast.Call, str]:
    """`binomial(p = 1/2, n = 4)` as `binomial(4, 1/2)`, and the reading that its names choose, if any."""
    call, reading = _without_counting(family, call)
    _refuse_swapped_letters(family, call)
    is_infinite = issubclass(family, InfiniteDistribution)
    if not is_infinite and not _has_names(scope, family, call, given):
        _refuse_compared_variables(scope, family, call, given)
        return call, reading
    require_arguments(call, len(call.group.items), len(family.parameters), f"write `{family.signature()}`")
    placed: dict[int, ast.Expr] = {}
    is_only_spelt = False
    for at, item in enumerate(call.group.items):
        place = at
        if named := as_named(item):
            name, value = named
            if (found := _place_of(family, name.text)) is not None:
                scope.model.journal.put(scope.names.argument_names, name.text, item.span)
                place, item = found, value
            elif not _is_random_or_bound(scope, name.text):
                raise _no_such_argument(family, name)
            if family is LogNormal and name.text.lower() == "mean":
                scope.notes.append("the `mean` of a `lognormal` is that of its log")
            if chosen := _reading_named(family, name.text):
                if conventions.may_name_a_power(scope, name, call):
                    readings = [f"{each} = {value.span.text}" for each in conventions.readings_of(family)]
                    raise NotationError(f"`{name.span.text}` may hold a subscript, or a power", item.span, "", readings)
                # Some books call an exponential's mean λ, while none calls a variance σ.
                reading, is_only_spelt = chosen, chosen == "rate" and name.text.lower() != "rate"
        if place in placed:
            which = "last argument" if conventions.readings_of(family) and place == len(family.parameters) - 1 else ""
            message = f"the {which or f'argument `{list(family.parameters)[place]}`'} is given twice"
            raise NotationError(message, call.group.span, f"write `{family.signature()}`")
        placed[place] = item
    call = replace(call, group=replace(call.group, items=tuple(placed[at] for at in sorted(placed))))
    _refuse_compared_variables(scope, family, call, given)
    if is_only_spelt:
        conventions.require_agreement(scope, family, call, reading)
    return call, reading


def _refuse_swapped_letters(family: type[NamedDistribution], call: ast.Call) -> None:
    """Some books write `Bin(p, n)` or `gamma(λ, α)`. But `beta(b, a)` and `uniform(b, a)` are plain."""
    places = [_place_of(family, item.text) if isinstance(item, ast.Name) else None for item in call.group.items]
    if places == [1, 0] and family not in (Beta, ContinuousUniform) and len(family.parameters) == 2:
        first, second = (item.span.text for item in call.group.items)
        named = f"{next(iter(family.parameters))} = {first}"
        hint = f"write `{second}` first; if this order is meant, write `{named}`"
        raise NotationError(f"`{first}` is usually the second argument, and `{second}` the first", call.span, hint)


def _refuse_compared_variables(scope: Scope, family: type[NamedDistribution], call: ast.Call, given: ast.Exprs) -> None:
    """The `Λ = 2` of `poisson(Λ = 2)` more likely says what the argument is, than that it is 1 or 0.

    An event may well be a chance, as in `bernoulli(X = 1)`, unless it is the row's own or its value is like a chance.
    """
    for item, kind in zip(call.group.items, family.parameters.values(), strict=False):
        if (named := as_named(item)) and holds_a_variable(scope, named[0]):
            value = named[1].span.text
            if not isinstance(kind, Chance) or item in given or not {*value}.isdisjoint("./%"):
                message = f"`{named[0].text}` may name this argument, or be compared with a value"
                raise NotationError(message, item.span, readings=[value, f"({item.span.text})"])


def _without_counting(family: type[NamedDistribution], call: ast.Call) -> tuple[ast.Call, str]:
    """The call without its `counting = trials`, and what that says."""
    if not issubclass(family, Unbounded) or not family.readings:
        return call, ""
    for at, item in enumerate(items := call.group.items):
        if (named := as_named(item)) and named[0].text.lower() == conventions.COUNTING:
            word = named[1].text if isinstance(named[1], ast.Name) else ""
            if (reading := conventions.reading_called(family, word)) is None:
                readings = [f"{conventions.COUNTING} = {each}" for each in family.readings]
                raise NotationError(f"`{family.name}` cannot count `{named[1].span.text}`", item.span, "", readings)
            return replace(call, group=replace(call.group, items=items[:at] + items[at + 1 :])), reading
    return call, ""


def _reading_named(family: type[NamedDistribution], name: str) -> str | None:
    """The reading that the last argument has under this name. `Σ` and `Λ` are not `σ` and `λ`."""
    if issubclass(family, Unbounded) or (len(name) == 1 and name.isupper()):
        return None
    return conventions.reading_called(family, conventions.without_subscript(name))


def _place_of(family: type[NamedDistribution], name: str) -> int | None:
    if _reading_named(family, name):
        return len(family.parameters) - 1
    place = family.place_of(name)
    is_infinite = issubclass(family, InfiniteDistribution)
    return family.place_of(conventions.without_subscript(name)) if place is None and is_infinite else place


def _no_such_argument(family: type[NamedDistribution], name: ast.Name) -> NamingError:
    symbols = [f"`{(*parameter.symbols, own)[0]}`" for own, parameter in family.parameters.items()]
    if readings := conventions.readings_of(family):
        if issubclass(family, Unbounded):
            symbols.append(f"`{conventions.COUNTING}`")
        else:
            symbols[-1] = "either " + " or ".join(f"`{each}`" for each in readings)
    message = f"`{family.signature().partition('(')[0]}` has no argument `{name.span.text}`"
    return NamingError(message, name.span, f"it has {with_and(symbols)}")


def _has_names(scope: Scope, family: type[NamedDistribution], call: ast.Call, after_bar: ast.Exprs) -> bool:
    """Whether some argument is named. In `bernoulli(X = 1)`, a variable or an index is compared with a value.

    No size is such a comparison. Beside a variable or an index `p`, the chance in `bernoulli(p = 1/2)` may be either.
    """
    if not any(map(as_named, call.group.items)):
        return False
    given = ast.names_under(*after_bar)
    given |= {name.lower() for name in given}
    parameters = list(family.parameters.values())
    unclear = None
    for at, item in enumerate(call.group.items):
        if not (named := as_named(item)):
            continue
        name, value = named
        in_value = {node.text.lower() for node in ast.walk(value) if isinstance(node, ast.Name)}
        if not (name.text in given or _is_random_or_bound(scope, name.text)):
            return True
        if (place := family.place_of(name.text)) is None or at >= len(parameters):
            continue
        if name.text.lower() in in_value or not parameters[at].may_be_unknown:  # `p = 1 - p`
            return True
        if place == at:
            message = f"`{name.text}` may name this argument, or be compared with a value"
            unclear = NotationError(message, item.span, readings=[value.span.text, f"({item.span.text})"])
    if unclear:
        raise unclear
    return False


def _is_random_or_bound(scope: Scope, name: str) -> bool:
    return is_a_symbol(scope, name) or any(known in scope.model.variables for known in scope.names.spelled(name))

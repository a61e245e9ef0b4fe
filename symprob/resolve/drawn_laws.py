"""Reads the right side of `~`: a named distribution, or a list of values."""

from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

from symprob.errors import Edit, ModelError, NamingError, NotationError, closest
from symprob.model.distributions import (
    DISTRIBUTIONS,
    Chance,
    Hypergeometric,
    Listed,
    NamedDistribution,
    Uniform,
    WholeNumber,
    distribution_called,
    law_terms,
    with_terms,
)
from symprob.model.infinite_distributions import ContinuousUniform, InfiniteDistribution, JointNormal, Normal, Pareto
from symprob.model.terms import ONE, Const, DummyVariable, Term, is_op, parameters_in
from symprob.resolve import conventions
from symprob.resolve.calls import require_arguments
from symprob.resolve.draw_parents import as_variables
from symprob.resolve.joint_normal import is_joint, joint_normal, means_first
from symprob.resolve.law_arguments import argument_term, as_named, by_position, refuse_glued_factors
from symprob.resolve.lists import numbers_in
from symprob.resolve.scope import Place, Scope
from symprob.resolve.sizes import hold_counts_whole, hold_sizes_whole, open_range
from symprob.resolve.subscripts import spelled_out
from symprob.resolve.uniform_ends import interval_of, offer_a_list
from symprob.resolve.values import (
    as_truth_values,
    refuse_lone_family,
    refuse_padded_repeats,
    refuse_repeats,
    set_items,
    value_terms,
)
from symprob.syntax import ast
from symprob.syntax.diagnostics import refuse_decimal_comma, refuse_thousands


class PlainDraw(NamedTuple):
    """A draw with its arguments by position, and what their names and their form have settled."""

    statement: ast.Draw
    family: type[NamedDistribution] | None = None
    reading: str = ""


def plain_draw(scope: Scope, statement: ast.Draw) -> PlainDraw:
    """Takes the names off the arguments, so that none of them is given a role."""
    call = statement.distribution
    if statement.urn or not isinstance(call, ast.Call) or call.group.given:
        return PlainDraw(statement)
    if (family := distribution_called(call.name.text)) is None:
        raise _unknown_distribution(call.name)
    reading, is_one_table = "", isinstance(ast.lone(statement.targets[0]), ast.Group)
    if family is Uniform and (ends := interval_of(scope, call, is_one_table)):
        family, call = ContinuousUniform, replace(call, group=ends)
    if family is Pareto:
        _refuse_shape_first(call)
    if family is Hypergeometric and not scope.names.spelled("n"):
        _refuse_sample_first(call)
    if family.on_the_order:
        _require_a_named_argument(family, call)
    if family is Normal and is_joint(call):
        family, call = JointNormal, means_first(call)
    elif family is not Uniform:
        call, reading = by_position(scope, family, call, statement.given)
    if family in (Uniform, ContinuousUniform) and call.name.text != family.name:  # the name tells `uses` which it is
        call = replace(call, name=replace(call.name, text=family.name))
    is_changed = call is not statement.distribution
    return PlainDraw(replace(statement, distribution=call) if is_changed else statement, family, reading)


def _refuse_shape_first(call: ast.Call) -> None:
    """Actuaries write `Pareto(α, θ)`, with the shape first."""
    match call.group.items:
        case (ast.Name("α" | "alpha") as first, second) if not as_named(second):
            name, shape, other = call.name.span.text, first.span.text, second.span.text
            readings = [f"{name}({other}, {shape})", f"{name}(minimum = {shape}, α = {other})"]
            raise NotationError(f"the minimum comes first, and `{shape}` is usually the shape", call.span, "", readings)


def _refuse_sample_first(call: ast.Call) -> None:
    """Some books write `(n, N, m)` or `(n, N_1, N_0)`, with the number drawn first."""
    match call.group.items:
        case (ast.Name("n"), *rest) if any(isinstance(it, ast.Name) and it.text.startswith("N") for it in rest):
            hint = f"write `{call.name.span.text}(total, good, n)`; if `n` is the total, name it: `population = n`"
            raise NotationError("the total comes first, and `n` is usually the number drawn", call.span, hint)


def _require_a_named_argument(family: type[NamedDistribution], call: ast.Call) -> None:
    """Books give some pairs of arguments in either order, as they do a Weibull's shape and scale."""
    if len(call.group.items) == 2 and not any(map(as_named, call.group.items)):
        first, second = (each.span.text for each in call.group.items)
        orders = permutations(family.parameters)
        readings = [f"{call.name.span.text}({one} = {first}, {other} = {second})" for one, other in orders]
        message = f"books disagree on the arguments of a {family.name.capitalize()}"
        raise NotationError(message, call.span, family.on_the_order, readings)


def law_of(scope: Scope, written: ast.Draw, plain: PlainDraw, width: int) -> NamedDistribution | Listed:
    """The distribution. `width` is the number of variables that one outcome covers.

    In a loop, one of plain numbers and labels that reads no index is resolved once.
    """
    if earlier := scope.laws.get((id(written), width)):
        _, names, found = earlier
        if all(_names_nothing(scope, name) for name in names):
            return found
    reads = scope.bound.reads
    found = with_terms(_distribution(scope, plain, width), as_variables)
    is_plain = scope.bound.reads == reads and all(isinstance(term, Const) for term in law_terms(found))
    if scope.bound and not earlier and is_plain:
        nodes = list(ast.walk(plain.statement.distribution))
        names = [node for node in nodes if isinstance(node, ast.Name)]
        has_calls = any(isinstance(node, ast.Call) or ast.indices_of(node) for node in nodes[1:])
        if not has_calls and all(_names_nothing(scope, name) for name in names):
            scope.laws[id(written), width] = written, names, found
    return found


def _distribution(scope: Scope, plain: PlainDraw, width: int) -> NamedDistribution | Listed:
    expr, urn = plain.statement.distribution, plain.statement.urn
    with scope.at(Place.LAW):
        if isinstance(expr, ast.Group) and any(isinstance(item, ast.Entry) for item in expr.items):
            return _weighted(scope, expr, width, urn)
        if urn:
            return (urn == "draws" and open_range(scope, set_items(expr))) or _equally_likely(
                scope, set_items(expr), width
            )
        if plain.family and isinstance(expr, ast.Call):
            return _named(scope, plain.family, expr, plain.reading, width)
    hint = "write weights, `{heads: 1/2, tails: 1/2}`, or one of " + ", ".join(f"`{name}(…)`" for name in _names())
    raise NotationError("expected a distribution", expr.span, hint)


def _names() -> list[str]:
    """The distributions as they are written, where `uniform` stands for two."""
    return list(dict.fromkeys(each.signature().partition("(")[0] for each in DISTRIBUTIONS.values()))


def _unknown_distribution(name: ast.Name) -> NamingError:
    near = closest(name.text.lower(), _names())
    hint = f"did you mean `{near[0]}`?" if near else f"there are {', '.join(_names())}, and lists of weights"
    edits = [Edit(name.span, each) for each in near[:1] if each != "uniform"]
    if near[:1] == ["uniform"]:
        hint = "write `uniform(1..6)` for whole numbers, or `uniform(0, 1)` for an interval"
    return NamingError(f"`{name.span.text}` is not a known distribution", name.span, hint, hinted=edits)


def _named(
    scope: Scope, family: type[NamedDistribution], call: ast.Call, reading: str, width: int
) -> NamedDistribution | Listed:
    items = call.group.items
    if family is JointNormal:
        joint = joint_normal(scope, call, width)
        refuse_glued_factors(scope, call)
        return joint
    if family is Uniform:  # the one that takes a set or a range, and not arguments
        members = items if call.group.bracket == "{" else _uniform_members(items)
        if len(members) > 1 or not isinstance(members[0], ast.IntegerRange) or width > 1:
            return _equally_likely(scope, members, width)
        items = members[0].first, members[0].last
    if width > 1:
        hint = "for separate draws, leave out the brackets"
        raise ModelError(f"`{family.signature().partition('(')[0]}` gives one value, not {width}", call.span, hint)
    require_arguments(call, len(items), len(family.parameters))
    arguments = []
    for item, parameter in zip(items, family.parameters.values(), strict=True):
        arguments.append(argument_term(scope, item, parameter.may_be_unknown, family.has_formulas_for_its_ends()))
        if is_op(arguments[-1], "pi", "e") and isinstance(parameter, Chance | WholeNumber):
            hint = f"for an unknown number, declare `param {item.span.text}` above"
            raise NamingError(f"`{item.span.text}` is the constant here, which is no chance or count", item.span, hint)
    if issubclass(family, InfiniteDistribution):
        refuse_glued_factors(scope, call)
    law = family(tuple(arguments), reading or conventions.reading_of(scope, family, call, arguments[-1]))
    hold_sizes_whole(scope, law, call.span)
    if isinstance(law, ContinuousUniform) and not any(name in scope.bound for name in ast.names_under(call.group)):
        offer_a_list(scope, law)
    return law


def _uniform_members(items: ast.Exprs) -> ast.Exprs:
    if len(items) == 1:
        match items[0]:
            case ast.Group("[", (ast.Number() | ast.Name() as last,), ()):
                readings = [f"1..{last.span.text}", f"{{{last.span.text}}}"]
                raise NotationError("this may be a range from 1, or one value", items[0].span, readings=readings)
        return set_items(items[0])
    if len(items) > 2 or isinstance(items[0], ast.IntegerRange):
        refuse_thousands(items)
    return items


def _outcomes(scope: Scope, keys: ast.Exprs, width: int) -> list[tuple[Term, ...]]:
    if width == 1:
        if isinstance(keys[0], ast.Group) and len(keys[0].items) > 1:
            hint = "for a joint table, put the variables in brackets: `(X, Y) ~ …`"
            raise ModelError("each variable is drawn by itself here, so it takes one value", keys[0].span, hint)
        return list(zip(as_truth_values(value_terms(scope, keys)), strict=True))
    cells = []
    for key in keys:
        if not isinstance(key, ast.Group) or len(key.items) != width or key.given:
            hint = "one for each variable left of `~`"
            raise ModelError(f"each cell needs {width} values in brackets", key.span, hint)
        cells.append(key.items)
    columns = [as_truth_values(value_terms(scope, column)) for column in zip(*cells, strict=True)]
    if any(len(column) != len(keys) for column in columns):
        raise NotationError("a cell cannot hold a range", keys[0].span.to(keys[-1].span), "list each cell")
    return list(zip(*columns, strict=True))


def _equally_likely(scope: Scope, members: ast.Exprs, width: int) -> Listed:
    """Each member counts, so a value that two of them have is twice as likely."""
    outcomes = _outcomes(scope, members, width)
    refuse_lone_family(scope, members)
    refuse_padded_repeats(outcomes, members[0].span.to(members[-1].span))
    return Listed(tuple((outcome, ONE) for outcome in outcomes), relative=True)


def _weighted(scope: Scope, group: ast.Group, width: int, urn: str) -> Listed:
    entries = [item for item in group.items if isinstance(item, ast.Entry)]
    if len(entries) < len(group.items) or group.given:
        bare = next((item for item in group.items if not isinstance(item, ast.Entry)), group)
        refuse_decimal_comma(group.span)
        raise NotationError("this value has no weight", bare.span, "write `value: weight`")
    outcomes = _outcomes(scope, tuple(entry.key for entry in entries), width)
    sizes = [len(numbers_in(scope, each.key)) if isinstance(each.key, ast.IntegerRange) else 1 for each in entries]
    if len(outcomes) != sum(sizes):
        raise NotationError("a weight goes with one value, or with each of a range", group.span, "list the values")
    is_a_rule = any(isinstance(each, DummyVariable) for each in scope.bound.values())
    if not is_a_rule or all(isinstance(each.key, ast.Name | ast.Number) for each in entries):
        refuse_repeats(outcomes, group)  # but in a chain, `max(i - 1, 0)` may meet `i`, and the weights then add
    weights = [argument_term(scope, entry.weight, urn != "draws", may_be_a_size=True) for entry in entries]
    if urn == "draws":
        hold_counts_whole(scope, weights, group.span)
    if not urn and max(sizes) > 1 and parameters_in(*weights):  # plain weights can sum to 1 in only one of the two ways
        message = "a weight may go with each value of its range, or with all of them together"
        raise NotationError(message, group.span, "list each value of the range")
    repeated = (weight for weight, size in zip(weights, sizes, strict=True) for _ in range(size))
    return Listed(tuple(zip(outcomes, repeated, strict=True)), relative=bool(urn))


def _names_nothing(scope: Scope, name: ast.Name) -> bool:
    """Whether the model has no such name, which a later turn of the loop may give it."""
    text = spelled_out(scope, name).text
    return not (scope.names.spelled(text) or scope.names.variables_in_any_case(text))

"""Families and lists: `X[3]` is the name X3, and an item that holds `X[1..5]` stands for five items."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import TypeVar

from symprob import budget, limits
from symprob.errors import Edit, ModelError, NamingError, NotationError
from symprob.maths.bignum import digits
from symprob.model.distributions import whole_numbers
from symprob.model.functions import function_called
from symprob.model.names import family_of, member
from symprob.model.terms import Const, DummyVariable, Term
from symprob.model.variables import Kind
from symprob.resolve.faces import refuse_high_ace
from symprob.resolve.scope import Place, Scope, index_key
from symprob.resolve.subscripts import has_members, member_for_truth, spelled_out
from symprob.source import Span
from symprob.syntax import ast
from symprob.syntax.tokens import is_probability

_T = TypeVar("_T")
THROUGH_A_LENGTH = {"mean": "+", "all_different": "count_distinct"}  # what `over_a_length` is given for each
_ALSO_FUNCTIONS = ("V", "var", "sd", "cov", "corr", "H")


def is_member(scope: Scope, call: ast.Call) -> bool:
    """Whether these square brackets hold a fixed index, as opposed to an event, a random term or a factor."""
    return _holds_an_index(scope, call) and not _has_a_random_index(scope, call)


def is_a_random_member(scope: Scope, call: ast.Call) -> bool:
    """Whether it is like `C[Pick]`, where Pick is a variable."""
    return _holds_an_index(scope, call) and _has_a_random_index(scope, call)


def _has_a_random_index(scope: Scope, call: ast.Call) -> bool:
    if call.name.text in scope.model.chains:
        return not _has_range(call) and is_an_open_time(scope, call.group)
    return _any_holds_a_variable(scope, call.group.items) and not _has_range(call)


def is_an_open_time(scope: Scope, expr: ast.Expr) -> bool:
    """Whether an index of a chain is random or unknown, or holds a dummy variable."""
    for text in ast.names_under(expr):
        if (bound := scope.bound.meaning(text)) is not None:
            if isinstance(bound, DummyVariable):
                return True
        elif text in scope.model.variables or (
            text in scope.names.quantities and scope.facts.fixed(scope.names.quantities[text]) is None
        ):
            return True
    return False


def _any_holds_a_variable(scope: Scope, parts: ast.Exprs) -> bool:
    for part in parts:  # noqa: SIM110, since a generator would cost more than the test
        if holds_a_variable(scope, part):
            return True
    return False


def holds_a_variable(scope: Scope, expr: ast.Expr) -> bool:
    """Whether a known variable stands in it, outside `P( )`, `E[ ]` and the like."""
    match expr:
        case ast.Name():
            if isinstance(scope.bound.meaning(expr.text), Term) and not expr.quoted:
                return False
            return any(name in scope.model.variables for name in scope.names.spelled(spelled_out(scope, expr).text))
        case ast.Number():
            return False
        case ast.Run():
            return _any_holds_a_variable(scope, expr.operands)
        case ast.Call(name, group) if _holds_an_index(scope, expr):
            return is_a_random_family(scope, name.text) or name.text in scope.model.chains
        case ast.Call(name, group):
            names = (part.text for part in listed_parts(group) if isinstance(part, ast.Name))
            families = [*(each.name.text for each in families_in(group)), *names]
            holds_one = holds_a_variable(scope, group) or any(is_a_random_family(scope, each) for each in families)
            return function_called(name.text) is not None and holds_one
        case ast.Group():
            return _any_holds_a_variable(scope, expr.items)
        case ast.Prefix(_, inner) | ast.Suffix(_, inner) | ast.Power(inner, _) | ast.Conditional(inner):
            return holds_a_variable(scope, inner)
    return False


def is_a_random_family(scope: Scope, family: str) -> bool:
    """Whether variables such as `X1` are known, in this letter case."""
    return family in map(family_of, scope.names.members_in_any_case(family))


def is_a_family(scope: Scope, family: str) -> bool:
    """Whether variables or numbers such as `X1` are known, in this letter case."""
    return is_a_random_family(scope, family) or any(member(family, (at,)) in scope.names.quantities for at in range(3))


def may_be_random(scope: Scope, expr: ast.Expr) -> bool:
    """Whether it has a variable in it, or a new capital, which inside `E[ ]` would be one."""
    nodes, quantities = list(ast.walk(expr)), scope.names.quantities
    called = {id(node.name) for node in nodes if isinstance(node, ast.Call) and node.group.bracket != "["}
    names = (node.text for node in nodes if isinstance(node, ast.Name) and id(node) not in called)
    free = (name for name in names if name not in scope.bound and name not in quantities)
    return holds_a_variable(scope, expr) or any(name != name.lower() and name not in "EP" for name in free)


def is_applied_to_variables(scope: Scope, call: ast.Call) -> bool:
    """Whether its square brackets are like those of `V[X]` or `H[X]`, and cannot pick a member."""
    return not has_members(scope, call.name.text) and not _has_range(call) and may_be_random(scope, call.group)


def _holds_an_index(scope: Scope, call: ast.Call) -> bool:
    if call.group.bracket != "[" or call.group.given:
        return False
    family, (source, _, end) = call.name.text, call.name.span
    if family in scope.model.chains or source.text.startswith(
        "_", end
    ):  # `p_{n - 1}`, which the tree holds as `p[n - 1]`
        return True
    if _picks_by_a_variable(scope, call):
        return True
    if _is_a_factor(scope, call):
        return False
    may_be_a_function = family in _ALSO_FUNCTIONS or (family == "I" and len(call.group.items) > 1)
    if may_be_a_function and is_applied_to_variables(scope, call):
        return False
    has_another_use = (
        is_probability(family) or family in ("E", "Var", "SD", "Cov", "Corr") or bool(scope.names.spelled(family))
    )
    if has_another_use and not all(_may_be_in_an_index(scope, node, family) for node in ast.walk(call.group)):
        return False
    if is_probability(family) and family != "p" and _holds_a_value_of_a_variable(scope, call):
        return _is_a_known_member(scope, call)
    is_expectation = family in ("E", "Var", "SD") and scope.place is Place.OUTSIDE and not call.name.quoted
    return not is_expectation or _has_range(call) or _is_a_known_member(scope, call)


def _picks_by_a_variable(scope: Scope, call: ast.Call) -> bool:
    """Whether it is `D[K]` or `p[K]`, for a family and a variable K, whatever else `D` or `p` may be.

    Refuses `D[K + 1]` where D is known too, since that may as well be a product.
    """
    family, items = call.name.text, call.group.items
    if scope.place is Place.OUTSIDE or len(items) != 1 or family in ("E", "Var", "SD"):
        return False
    if not is_a_family(scope, family) or not _has_a_random_index(scope, call):
        return False
    if isinstance(index := items[0], ast.Name):
        variable = scope.model.variables.get(index.text)
        return not is_probability(family) or (variable is not None and variable.kind in (Kind.NUMBER, Kind.LABEL))
    if scope.names.spelled(family) and not is_probability(family):
        raise _product_or_member(call)
    return False


def _product_or_member(call: ast.Call) -> NotationError:
    family = call.name.text
    readings = [f"{family} * {call.group.span.text}", f"{family}_{{{call.group.items[0].span.text}}}"]
    return NotationError(f"this may be a product, or a member of `{family}`", call.span, readings=readings)


def _is_a_factor(scope: Scope, call: ast.Call) -> bool:
    """Whether it is a number times a bracket, as `k[1 + 2 + 3]` is. Refuses what may as well be a member."""
    family, inside = call.name.text, call.group.items[0] if call.group.items else None
    is_a_number = family in scope.names.quantities or isinstance(scope.bound.meaning(family), Term)
    if inside is None or len(call.group.items) > 1 or _has_range(call) or call.name.quoted:
        return False
    is_arithmetic = not isinstance(inside, (ast.Number, ast.Name))
    if not is_a_number and not (is_arithmetic and family.islower() and scope.place is Place.OUTSIDE):
        return False
    names = [node.text for node in ast.walk(inside) if isinstance(node, ast.Name)]
    if not is_a_number:
        is_unclear = not names and not is_probability(family) and not has_members(scope, family)
    elif not all(_may_be_in_an_index(scope, node, family) for node in ast.walk(inside)):
        return not has_members(scope, family)
    elif not is_arithmetic:
        is_unclear = scope.is_a_claim and not has_members(scope, family)
    elif has_members(scope, family):
        is_unclear = not names
    else:
        is_unclear = not scope.is_a_claim and scope.may_create and any(name in scope.bound for name in names)
        if not is_unclear:
            return True
    if is_unclear:
        raise _product_or_member(call)
    return False


def _holds_a_value_of_a_variable(scope: Scope, call: ast.Call) -> bool:
    """Whether it is the `P[x]` of `sum_{x=1}^{3} P[x]`, where X is a variable."""
    match call.group.items:
        case (ast.Name(text, False),):
            index = scope.over.get(index_key(text))
            is_declared = bool(index and index.symbol.alias and index.symbol.alias.names_its_variable)
            return is_declared or bool(scope.names.variables_in_any_case(text))
    return False


def _is_a_known_member(scope: Scope, call: ast.Call) -> bool:
    try:
        return bool(scope.names.spelled(member_name(scope, call).text))
    except (ModelError, NamingError):  # `E[-1]` and `E[1/2]` hold no index
        return False


def _may_be_in_an_index(scope: Scope, node: ast.Node, family: str) -> bool:
    match node:
        case ast.Number(text):
            return text.isdecimal()
        case ast.Name(text):
            is_a_number = text in scope.names.quantities and family not in scope.names.quantities
            bound = scope.bound.meaning(text)
            if (isinstance(bound, Const) and scope.kind(bound) is not Kind.LABEL) or (
                is_a_number and scope.place is not Place.OUTSIDE
            ):
                return True
            may_pick = family == "p" and (is_a_number or scope.roles.is_a_value(text))
            return may_pick and not scope.names.spelled(family) and has_members(scope, family)
    return isinstance(node, ast.Group | ast.Sum | ast.Product | ast.IntegerRange | ast.Prefix)


def _has_range(call: ast.Call) -> bool:
    return ast.IntegerRange in map(type, call.group.items)


def member_name(scope: Scope, call: ast.Call) -> ast.Name:
    """The name that `X[i + 1]` picks. Inside `spread`, `X[1..5]` picks the member whose turn it is."""
    name = _member_name(scope, call)
    if scope.model.chains:
        from symprob.model.chain_members import bring_in_member

        bring_in_member(scope.model, name.text, call.span)
    return name


def _member_name(scope: Scope, call: ast.Call) -> ast.Name:
    family = spelled_out(scope, call.name)
    if id(call) in scope.picks:
        return ast.Name(member(family.text, scope.picks[id(call)]), family.quoted, span=call.span)
    if (index := plain_number(scope, call.group.items[0])) is not None and index >= 0 and len(call.group.items) == 1:
        return ast.Name(member(family.text, (index,)), family.quoted, span=call.span)
    if _has_range(call):
        hint = "use it in a list, or inside `sum`, `count`, `min`, `max`, `any` or `all`"
        raise NotationError(f"`{call.span.text}` is a list, and one thing belongs here", call.span, hint)
    match call.group.items:
        case (ast.Name(text, False),):
            match scope.bound.meaning(text):
                case Const(bool(truth), word):
                    return ast.Name(member_for_truth(scope, family.text, truth, word), span=call.span)
                case ast.Name(label) | Const(str(label)):
                    return ast.Name(f"{family.text}_{label}", span=call.span)
    return ast.Name(
        member(family.text, tuple(_index(scope, each) for each in call.group.items)), family.quoted, span=call.span
    )


def _index(scope: Scope, expr: ast.Expr) -> int:
    try:
        index = known_whole_number(scope, expr)
    except NamingError as error:
        match expr:
            case ast.Sum((ast.Name(t) as time, ast.Number())) if error.span == time.span and t != "n":
                row = f"for {t} in 1..: X[{t}] | X[{t}-1] = a ~ {{a: 0.9, b: 0.1}}"
                error.hint = f"start the line with `for {t} in 1..5:`; for a chain without end, give rows: `{row}`"
        raise
    if index < 0:
        raise NamingError(
            f"an index cannot be negative, and this one is {digits(index)}", expr.span, "start the loop later"
        )
    return index


def known_whole_number(scope: Scope, expr: ast.Expr) -> int:
    """The whole number that the facts fix for an index or a bound. Raises if there is none."""
    if (number := plain_number(scope, expr)) is not None:
        return number
    with scope.at(Place.LAW), scope.known_names_only():
        try:
            return scope.whole_number(expr)
        except NamingError as error:
            letter = error.span.text if error.span else ""
            if len(letter) == 1 and letter.islower() and not scope.names.variables_in_any_case(letter):
                error.hint = f"state its value above, as in `{letter} = 5`"  # a bare `param` would not do here
            raise


def plain_number(scope: Scope, expr: ast.Expr) -> int | None:
    """A short way to the value of `3`, `t` or `t - 1`, which a long loop meets in each turn; or None."""
    if isinstance(expr, ast.Name):
        bound = None if expr.quoted else scope.bound.meaning(expr.text)
        return bound.value if isinstance(bound, Const) and type(bound.value) is int else None
    if isinstance(expr, ast.Number):
        return int(expr.text) if expr.text.isdecimal() and len(expr.text) < 10 else None
    if not isinstance(expr, ast.Sum):
        return None
    total = 0
    for sign, operand in zip(("+", *expr.operators), expr.operands, strict=True):
        if sign not in "+-" or (number := plain_number(scope, operand)) is None:
            return None
        total += number if sign == "+" else -number
    return total


def numbers_in(scope: Scope, span: ast.IntegerRange) -> range:
    """The numbers of a range. `3..2` is empty, as a loop may need; anything further reversed is refused."""
    first, last = known_whole_number(scope, span.first), known_whole_number(scope, span.last)
    if last < first:
        refuse_high_ace(scope, span.last, Const(last))
    if last < first - 1:
        high, low = digits(first), digits(last)
        edits = [Edit(span.span, f"{low}..{high}")] if span.span.text == f"{high}..{low}" else []
        raise ModelError(f"the range {high}..{low} runs backwards", span.span, f"write `{low}..{high}`", hinted=edits)
    return whole_numbers(first, last)


def at_least_zero(length: ast.Expr) -> ast.Expr:
    """A range that runs backwards is empty, though the length that its ends give is negative."""
    span = length.span
    return ast.Call(ast.Name("max", span=span), ast.Group("(", (ast.whole(0), length), span=span), span=span)


def over_a_length(function: str, whole: ast.Expr, length: ast.Expr, span: Span) -> ast.Expr:
    """A function of a list of unknown length, given its sum for `mean` and its distinct values for `all_different`."""
    if function == "mean":
        return ast.fraction(whole, length, span)
    return ast.bracketed(ast.Comparison((whole, length), ("=",), span=span)) if function == "all_different" else whole


def at_one_index(item: ast.Expr, lists: Sequence[ast.Call], index: ast.Expr) -> ast.Expr:
    """The item with one member in place of each of these lists. A list that is only spelt alike stays."""
    return ast.replaced(item, {id(each): replace(each, group=replace(each.group, items=(index,))) for each in lists})


def is_from_the_start(first: ast.Expr) -> bool:
    """Whether it is the lower end that `x_{<i}` leaves out, which the parser gives as 1."""
    return isinstance(first, ast.Number) and first.span.text.startswith(("<", "≤", "⩽", "≦", "＜", "\\l"))


def from_the_first_member(scope: Scope, node: ast.Node) -> ast.Node:
    """`X[0..i - 1]` for `X_{<i}`, where X is a chain or a family that starts at 0. Any other node as it is."""
    match node:
        case ast.Call(name, ast.Group("[", (ast.IntegerRange(first) as ends,)) as group) if is_from_the_start(first):
            start = ast.whole(_first_number(scope, name.text), first.span)
            return replace(node, group=replace(group, items=(replace(ends, first=start),)))
    return node


def _first_number(scope: Scope, family: str) -> int:
    if chain := scope.model.chains.get(family):
        from symprob.model.chain_members import first_time

        return chain.first if chain.is_complete else first_time(scope.model, chain)
    return 0 if scope.names.is_like_a_name(member(family, (0,))) else 1


def length_of(ends: ast.IntegerRange) -> ast.Expr:
    """How many numbers the range has, unless it runs backwards."""
    if ends.first == ast.Number("1"):
        return ends.last
    return ast.Sum((ast.bracketed(ends.last), ast.bracketed(ends.first), ast.whole(1)), ("-", "+"), span=ends.span)


def families_in(expr: ast.Expr) -> Iterator[ast.Call]:
    """Each `X[1..5]` in the item that no function inside it takes as its own list."""
    return (part for part in listed_parts(expr) if isinstance(part, ast.Call))


def listed_parts(expr: ast.Expr) -> list[ast.Call | ast.Name]:
    """What `families_in` gives, and each name that stands where such a family could."""
    found: list[ast.Call | ast.Name] = []
    pending = [expr]
    while pending:
        if isinstance(part := pending.pop(), ast.Name):
            found.append(part)
        elif isinstance(part, ast.Comparison) and ("in" in part.operators or "not in" in part.operators):
            pending += [operand for at, operand in enumerate(part.operands) if not is_a_set(part, at)][::-1]
        elif isinstance(part, ast.Run):
            pending += part.operands[::-1]
        elif isinstance(part, ast.Call):
            if part.group.bracket == "[" and not part.group.given and _has_range(part):
                found.append(part)
            elif (function := function_called(part.name.text)) and function.arity == len(part.group.items):
                pending.append(part.group)
        elif not isinstance(part, ast.Number):
            pending += _inner_parts(part)[::-1]
    return found


def _inner_parts(expr: ast.Expr) -> ast.Exprs:
    match expr:
        case ast.Group(_, items, ()):
            return items
        case ast.Prefix(_, inner) | ast.Suffix(_, inner):
            return (inner,)
        case ast.Power(base, exponent):
            return base, exponent
        case ast.Conditional(condition, then, otherwise):
            return condition, then, otherwise
    return ()


def is_a_set(comparison: ast.Comparison, at: int) -> bool:
    """Whether this operand follows `in`, and so takes the families in it as its own list."""
    return at > 0 and comparison.operators[at - 1] in ("in", "not in")


def with_sets_written_out(scope: Scope, comparison: ast.Comparison) -> ast.Comparison:
    """The comparison with `X in {D[1..3]}` as `X in {D1, D2, D3}`."""

    def written_out(item: ast.Expr) -> Sequence[ast.Expr]:
        return names_in(scope, (item,)) if isinstance(item, ast.Call) and _has_range(item) else (item,)

    operands = list(comparison.operands)
    for at, operand in enumerate(operands):
        if is_a_set(comparison, at) and isinstance(operand, ast.Group) and any(families_in(operand)):
            operands[at] = replace(operand, items=tuple(each for item in operand.items for each in written_out(item)))
            comparison = replace(comparison, operands=tuple(operands))
    return comparison


def _members(scope: Scope, call: ast.Call) -> list[tuple[int, ...]]:
    indices = [
        numbers_in(scope, each) if isinstance(each, ast.IntegerRange) else [_index(scope, each)]
        for each in call.group.items
    ]
    limits.require("max_values", math.prod(map(len, indices)), "this family", call.span)
    if any(each and each[0] < 0 for each in indices):
        raise NamingError("an index cannot be negative", call.span, "start the range at 0 or later")
    return list(product(*indices))


def spread(scope: Scope, items: ast.Exprs, resolve: Callable[[ast.Expr], _T]) -> list[_T]:
    """Resolve the items, and one that holds families once for each member. Two families run in step."""
    resolved: list[_T] = []
    for item in items:
        families = [each for each in listed_parts(item) if isinstance(each, ast.Call) and id(each) not in scope.picks]
        if not families:
            budget.check_timeout()
            resolved.append(resolve(item))
            continue
        members = [_members(scope, family) for family in families]
        if len(set(map(len, members))) > 1:
            raise ModelError("these lists have different lengths", item.span, "they are paired member by member")
        for picks in zip(*members, strict=True):
            budget.check_timeout()
            scope.picks.update(zip(map(id, families), picks, strict=True))
            resolved.append(resolve(item))
        for family in families:
            scope.picks.pop(id(family), None)
    return resolved


def plain_name(scope: Scope, expr: ast.Expr) -> ast.Name | None:
    """The name, if the expression is only a name or a member of a family."""
    if isinstance(expr, ast.Name):
        return spelled_out(scope, expr)
    return member_name(scope, expr) if isinstance(expr, ast.Call) and is_member(scope, expr) else None


def names_in(scope: Scope, items: ast.Exprs) -> list[ast.Name]:
    """The names that the items list, with each family written out. Refuses anything but names."""

    def name(expr: ast.Expr) -> ast.Name:
        is_indexed = isinstance(expr, ast.Call) and expr.group.bracket == "[" and not expr.group.given
        found = member_name(scope, expr) if isinstance(expr, ast.Call) and is_indexed else plain_name(scope, expr)
        if found is None:
            hint = "separate names with commas, and put one that holds a space or a sign in quotes"
            if isinstance(expr, ast.Comparison):
                hint = "give one list of values a statement, as in `var X, Y in {a, b}`"
            elif isinstance(expr, ast.Call) and is_probability(expr.name.text):
                hint = f"a fact needs no keyword: `{expr.span.text} = 0.3`"
            raise NotationError(f"expected a name, but found `{expr.span.text}`", expr.span, hint)
        return found

    return spread(scope, items, name)

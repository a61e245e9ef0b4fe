"""`sum`, `prod` and `argmax` with a subscript.

A sum of probabilities over a variable's values stays one term. One over listed values is written out, since names such
as `X_i` depend on the index.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import count, pairwise

from symprob import budget, limits
from symprob.errors import ModelError, NamingError, NotationError
from symprob.model.distributions import whole_numbers
from symprob.model.facts import FactBase
from symprob.model.names import canonical, family_of
from symprob.model.terms import (
    LINKS,
    ONE,
    ZERO,
    Aggregate,
    Alias,
    Calculus,
    Const,
    DummyVariable,
    Indexed,
    Let,
    RandomVar,
    Term,
    Terms,
    Value,
    ValueSymbol,
    all_of,
    any_of,
    children,
    free_symbols,
    has_probability,
    is_op,
    is_random,
    joined,
    walk,
    with_children,
    with_values,
)
from symprob.model.unparse import text_of
from symprob.model.variables import Kind
from symprob.resolve.continuity import is_whole
from symprob.resolve.endless_sums import WHOLE_LINE, open_limits, refuse_missed_values, whole_or_between, written_limits
from symprob.resolve.faces import refuse_high_ace
from symprob.resolve.families import by_cases
from symprob.resolve.index_ranges import (
    at_once,
    bindings,
    bindings_in_turn,
    in_each_range,
    index_symbol,
    known_number,
    listed_turns,
    lone_variable,
    refuse_wider_sides,
    turns_over,
)
from symprob.resolve.index_uses import (
    as_one_name,
    comparisons_in,
    families_with_index,
    is_the_index,
    is_used,
    is_weighted,
    member_numbers,
    picks_members,
    subscripted_by,
    the_only,
    values_compared_with,
    values_or_members,
    variable_of_index,
    variables_compared_with,
)
from symprob.resolve.lists import families_in, known_whole_number, plain_name, spread
from symprob.resolve.lookup import exactly, value_of, variable_named, without_primes
from symprob.resolve.observed_scores import with_observations_weighed
from symprob.resolve.parameter_indices import (
    is_a_parameter,
    over_parameters,
    refuse_hidden_let,
    refuse_hidden_names,
    with_parameters_set,
)
from symprob.resolve.product_ends import factors_apart
from symprob.resolve.scope import Binding, Meaning, Over, Place, Scope, index_key
from symprob.resolve.subscripts import INDEX_LETTERS, has_members, index_name
from symprob.source import Span
from symprob.syntax import ast
from symprob.syntax.quantifiers import refuse_interval

_OF_EVENTS = {"⋃": any_of, "⋂": all_of}


_CELLS_IN_A_TERM = 100  # how a part of a term counts against the limit on cells


def aggregate_term(scope: Scope, expr: ast.Aggregate) -> Term:
    """The term for a `sum`, `prod` or `argmax` with a subscript."""
    if expr.operator == "argmin":
        negated = ast.Prefix("-", ast.bracketed(expr.body), span=expr.body.span)
        expr = replace(expr, operator="argmax", body=negated)
    if expr.upper is not None and len(expr.indices) > 1:
        raise NotationError("an upper bound goes with one index", expr.span, "write one sum inside another")
    _refuse_shared_range(expr)
    _refuse_quotient_of_products(expr)
    sets_a_parameter = any(is_a_parameter(scope.model, name) for name in ast.bound_by(expr))  # in any factor
    if not sets_a_parameter and (apart := factors_apart(scope, expr, ast.bracketed)):
        return scope.number(apart)
    indices = spread(scope, expr.indices, lambda index: plain_name(scope, index) or index)
    term = _over(scope, expr, indices)
    if isinstance(term, Aggregate):
        term = over_parameters(scope, with_observations_weighed(scope, term, expr.span), expr.span)
    term = _with_aliases_numbered(term)
    return term if expr.operator in _OF_EVENTS else scope.as_a_total(term)


def require_indices_used(argmax: Aggregate, span: Span) -> None:
    """An index that makes no difference would tie at every value, and is more likely a slip."""
    for symbol in (each for each in argmax.symbols if each not in free_symbols(argmax.body) and len(each.among) != 1):
        name = symbol.written or symbol.variable
        hint = f"use it there, as in `P(X = {name})`"
        raise NamingError(f"the index `{name}` has no part in what follows it, so all its values tie", span, hint)


def _refuse_shared_range(expr: ast.Aggregate) -> None:
    """In `sum_{x, y in 1..2}` the range may be that of both indices, or of the last alone."""
    for bare, index in pairwise(expr.indices):
        if isinstance(bare, ast.Comparison) or not isinstance(index, ast.Comparison):
            continue
        values = index.operands[-1]
        is_listed = isinstance(values, ast.IntegerRange | ast.Group) or any(families_in(values))
        if index.operators in (("in",), ("=",)) and is_listed and bare not in ast.walk(values):
            both = expr.span.replacing(bare.span, f"{bare.span.text} in {values.span.text}")
            last = expr.span.replacing(bare.span.to(index.span), f"{index.span.text}, {bare.span.text}")
            message = "this range may go with both indices, or only with the last"
            raise NotationError(message, expr.span, readings=[both, last])


def _refuse_quotient_of_products(expr: ast.Aggregate) -> None:
    """In `prod_i a_i / prod_j b_j` the divisor may divide once, or each factor. One that needs `i` divides each."""
    body = expr.body
    if expr.operator != "prod" or not isinstance(body, ast.Product):
        return
    for before, sign, divisor in zip(body.operands, body.operators, body.operands[1:], strict=False):
        inner = [node for node in ast.walk(divisor) if isinstance(node, ast.Aggregate) and node.operator == "prod"]
        if sign != "/" or not inner:
            continue
        used = {part for node in ast.walk(divisor) if isinstance(node, ast.Name) for part in node.text.split("_")}
        if used.isdisjoint(ast.bound_by(expr) - ast.bound_by(*inner)):
            top = Span(expr.span.source, expr.span.start, before.span.end)
            readings = [expr.span.replacing(part, f"({part.text})") for part in (top, body.span)]
            raise NotationError("this `/` may divide the whole product, or each factor", expr.span, readings=readings)


def _over(scope: Scope, expr: ast.Aggregate, indices: Sequence[ast.Expr]) -> Term:
    """The body under these indices, the first outermost."""
    if not indices:
        return scope.event(expr.body) if expr.operator in _OF_EVENTS else scope.number(expr.body)
    if expr.operator != "argmax" and (endless := _as_a_series(scope, expr, indices[0])):
        dummy = DummyVariable(canonical(endless[0].text))
        with scope.binding({index_key(dummy.name): dummy}):
            body = _over(scope, expr, indices[1:])
        refuse_hidden_names(scope, endless[0], body)
        if isinstance(index := indices[0], ast.Comparison) and index.operators[0] not in ("=", "in"):
            refuse_missed_values(scope.model, dummy, body, index)
        low, high = endless[1]
        return (
            Calculus("series", dummy, (low, high), body)
            if expr.operator == "sum"
            else Indexed("*", dummy, low, high, body)
        )
    written, ranges_over = _index(scope, expr, indices[0])
    if isinstance(ranges_over, ValueSymbol) and expr.operator == "argmax" and picks_members(scope, written, expr.body):
        return _best_member(scope, expr, indices, written, ranges_over)
    if isinstance(ranges_over, ValueSymbol):
        with scope.binding({written: at_once(scope, written, ranges_over, expr.body)}):
            body = _over(scope, expr, indices[1:])
        is_open = not isinstance(indices[0], ast.Comparison) and not ranges_over.among
        if is_open and not is_weighted(scope, written, ranges_over.variable, expr.body):
            sides = _sides_facing(ranges_over, body, ("=",) if expr.operator == "argmax" else LINKS)
            refuse_wider_sides(scope, written, ranges_over.variable, sides, indices[0].span)
        is_random_text = scope.place is Place.INSIDE and not has_probability(body)
        if expr.operator in _OF_EVENTS or (expr.operator != "argmax" and is_random_text):
            return _written_out(scope, expr, ranges_over, body)
        if len(indices) > 1 and isinstance(body, Aggregate) and body.operator == expr.operator:
            return Aggregate(expr.operator, (ranges_over, *body.symbols), body.body)
        return Aggregate(expr.operator, (ranges_over,), body)
    return _joined(expr, _term_by_term(scope, expr, indices, written, ranges_over))


def _term_by_term(
    scope: Scope, expr: ast.Aggregate, indices: Sequence[ast.Expr], key: str, turns: Sequence[Binding]
) -> list[Term]:
    """The body under the later indices, in each turn of the first."""
    terms, sets_a_parameter = [], expr.operator != "argmax" and is_a_parameter(scope.model, key)
    with scope.repeating(len(turns), f"this `{expr.operator}`", expr.span):
        for turn in turns:
            budget.check_timeout()
            with scope.binding({key: turn}):
                term = _over(scope, expr, indices[1:])
                terms.append(with_parameters_set(scope, term, expr.span) if sets_a_parameter else term)
    return terms


def _as_a_series(scope: Scope, expr: ast.Aggregate, index: ast.Expr) -> tuple[ast.Name, Terms] | None:
    """The index and its limits, if it runs over infinitely many whole numbers, or over an unknown number of them."""
    if written := written_limits(index, expr.upper):
        name, ends = written
        own = None if ends[1:] else variable_of_index(scope, name, expr.body)
        is_a_condition = own and not scope.model.has_infinitely_many(own)  # as in `sum_{d > 3} P(d)`
        limits = None if is_a_condition else open_limits(scope, index, ends)
        if limits and expr.operator != "sum" and limits[1] == WHOLE_LINE[1]:
            return None
        return (index_name(scope, name), limits) if limits and not subscripted_by(scope, name.text, expr.body) else None
    match index:
        case ast.Name() if scope.model.infinite and expr.upper is None:
            name = index_name(scope, index)
            variable = variable_of_index(scope, name, expr.body)
        case ast.Comparison((ast.Name() as name, values), ("in",)) if scope.model.infinite:
            variable = lone_variable(scope, values)
        case _:
            return None
    if variable is None or not scope.model.has_infinitely_many(variable):
        return None
    if not is_whole(scope.model, RandomVar(variable)):
        hint = f"for a continuous variable, write `int_{{-oo}}^{{oo}} … d{variable.lower()}`"
        raise ModelError(
            f"`{variable}` may take more than whole numbers, so `{expr.operator}` cannot run over them",
            index.span,
            hint,
        )
    if (
        expr.operator != "sum"
        or name.text == variable
        or not is_weighted(scope, index_key(name.text), variable, expr.body)
    ):
        hint = f"give the limits, as in `{expr.operator}_{{k=0}}^{{{'oo' if expr.operator == 'sum' else 9}}}`"
        raise ModelError(f"`{variable}` has infinitely many values, and this needs them listed", index.span, hint)
    return name, WHOLE_LINE


def _best_member(scope: Scope, expr: ast.Aggregate, indices: Sequence[ast.Expr], key: str, symbol: ValueSymbol) -> Term:
    """`argmax_i P(A_i)`, whose body is another term for each value."""
    values = symbol.among or scope.facts.attained(symbol.variable)
    turns: list[Binding] = [Const(value) for value in values]
    if symbol.variable in scope.model.variables:
        turns = bindings_in_turn(
            scope, key, replace(symbol, among=()), [Const(value) for value in values], (expr.body,)
        )
    terms = _term_by_term(scope, expr, indices, key, turns)
    inner = [term for term in terms if isinstance(term, Aggregate) and indices[1:]]
    if len({term.symbols for term in inner}) > 1:
        raise ModelError("the later indices must have the same values in each turn", expr.span, "list them")
    bodies = [term.body for term in inner] or terms
    symbols = (symbol, *(inner[0].symbols if inner else ()))
    return Aggregate("argmax", symbols, by_cases(scope, symbol, list(zip(values, bodies, strict=True))))


def _written_out(scope: Scope, expr: ast.Aggregate, symbol: ValueSymbol, body: Term) -> Term:
    """Inside an event, a sum with no probability in it is plain arithmetic, as in `P(D > sum_f f / 6)`."""
    values = scope.facts.attained(symbol.variable)
    terms_in_body = sum(1 for _ in walk(body))
    limits.require("max_cells", len(values) * terms_in_body * _CELLS_IN_A_TERM, f"this `{expr.operator}`", expr.span)
    return _joined(expr, [with_values(body, {symbol: value}) for value in values])


def _joined(expr: ast.Aggregate, terms: list[Term]) -> Term:
    if expr.operator in _OF_EVENTS:
        return _OF_EVENTS[expr.operator](terms)
    return joined("+", terms, ZERO) if expr.operator == "sum" else joined("*", terms, ONE)


def _index(scope: Scope, expr: ast.Aggregate, index: ast.Expr) -> tuple[str, ValueSymbol | list[Binding]]:
    """The index as written, and what it ranges over."""
    name, listed = _bounds(scope, expr, index)
    bare, copy = without_primes(name)
    if not (own := index_name(scope, bare) if isinstance(bare, ast.Name) else plain_name(scope, bare)):
        raise NotationError("expected an index", index.span, "write `sum_y`, `sum_{y, z}` or `sum_{i=1}^{3}`")
    name, written, body = own, index_key(own.text, copy), (expr.body,)
    refuse_hidden_let(scope, written, name, body)
    if isinstance(index, ast.Comparison) and index.operators == ("<=", "<="):
        _refuse_bounds_on_fractions(scope, written, name, index, expr)
    if isinstance(listed, str):
        symbol = index_symbol(scope, listed, name, Alias(copy, names_its_variable=True))
        if symbol.alias and not is_used(scope, written, body) and is_used(scope, index_key(listed), body):
            hint = f"write `{listed} = {written}`, or name the index after `{listed}`"
            raise NamingError(f"`{listed}` may or may not take the value of the index `{written}`", index.span, hint)
        may_pick = expr.operator != "argmax" and scope.kind(symbol) is Kind.NUMBER
        if may_pick and any(
            each and has_members(scope, each) for each in families_with_index(scope, name.text, expr.body)
        ):
            return written, bindings_in_turn(scope, written, symbol, turns_over(scope, listed), body)
        return written, symbol
    variable = variable_named(scope, name) or the_only(variables_compared_with(scope, written, body))
    if listed is None and variable is None:
        listed = values_compared_with(scope, written, expr) or (
            [Const(number) for number in member_numbers(scope, name, expr.body)] if expr.operator == "argmax" else None
        )
    if listed is not None and expr.operator == "argmax":
        among = tuple(dict.fromkeys(_candidate(scope, variable, binding) for binding in listed))
        if not among:
            raise ModelError("there is nothing to choose from", index.span, "the range is empty")
        symbol = (
            index_symbol(scope, variable, name, Alias(copy, False))
            if variable
            else ValueSymbol(name.text, copy, name.text)
        )
        return written, replace(symbol, among=among)
    if listed is not None:
        turns = listed_turns(scope, name, copy, listed, body)
        _refuse_repeats(scope, turns, index.span)
        return written, turns
    if variable:
        _refuse_lacking_values(scope, written, name, variable, expr)
    families = families_with_index(scope, name.text, expr.body) if expr.operator != "argmax" else []
    if variable and not families:
        return written, index_symbol(scope, variable, name, Alias(copy, False))
    if variable and scope.model.variables[variable].kind is Kind.NUMBER:
        values = turns_over(scope, variable)
        if not any(is_used(scope, key, body, as_a_subscript=False) for key in (written, index_key(variable))):
            _refuse_other_members(scope, name, variable, expr.body)
        return written, bindings_in_turn(
            scope, written, index_symbol(scope, variable, name, Alias(copy, False)), values, body
        )
    return written, [Const(number) for number in member_numbers(scope, name, expr.body)]


def _refuse_bounds_on_fractions(
    scope: Scope, key: str, name: ast.Name, bounds: ast.Comparison, expr: ast.Aggregate
) -> None:
    """`0 <= p <= 1` takes whole numbers only, so it is refused where the numbers between them may be meant too."""
    variable = variable_named(scope, name) or the_only(variables_compared_with(scope, key, (expr.body,)))
    listed = () if variable else values_compared_with(scope, key, expr)
    if variable and scope.model.has_infinitely_many(variable):
        if is_whole(scope.model, RandomVar(variable)):
            return
        raise whole_or_between(key, bounds)
    values = scope.model.values(variable) if variable else [each.value for each in listed if isinstance(each, Const)]
    first, _, last = bounds.operands
    low, high = known_whole_number(scope, first), known_whole_number(scope, last)
    has_fractions = any(isinstance(each, Fraction) and each.denominator > 1 and low < each < high for each in values)
    counts = values or key in INDEX_LETTERS or subscripted_by(scope, key, expr.body)
    if has_fractions or (expr.operator == "argmax" and not counts):
        raise whole_or_between(key, bounds)


def _refuse_repeats(scope: Scope, turns: Sequence[Binding], span: Span) -> None:
    """A known number counts as its value, unless the list is all members of families, such as `p[1..3]`."""
    are_members = all(isinstance(turn, ast.Name) and family_of(turn.text) != turn.text for turn in turns)
    seen: set[Meaning] = set()
    for each in (turn.at if isinstance(turn, Over) else turn for turn in turns):
        if isinstance(each, ast.Name) and not are_members and canonical(each.text) in scope.names.quantities:
            value = scope.facts.fixed(scope.names.quantities[canonical(each.text)])
            each = each if value is None else Const(value)
        if each in seen:
            shown = each.text if isinstance(each, ast.Name) else text_of(each)
            raise ModelError(f"`{shown}` is listed twice, and may count once or twice", span, "list each value once")
        seen.add(each)


def _refuse_other_members(scope: Scope, index: ast.Name, variable: str, body: ast.Expr) -> None:
    """`sum_i X_i` is over the members of X, or over the values of a variable I. They must be the same."""
    if set(member_numbers(scope, index, body)) != set(scope.facts.attained(variable)):
        raise values_or_members(index, variable)


def _bounds(scope: Scope, expr: ast.Aggregate, index: ast.Expr) -> tuple[ast.Expr, list[Meaning] | str | None]:
    """The index's name; and its listed values, the variable whose values it takes, or None."""
    match index, expr.upper:
        case ast.Comparison((name, first), ("=",)), ast.Expr() as last:
            pass
        case ast.Comparison((first, name, last), ("<=", "<=")), None:
            pass
        case ast.Comparison((name, values), ("in",)), None if variable := lone_variable(scope, values):
            return name, variable
        case ast.Comparison((name, values), ("in",)) | ast.Comparison(
            (name, ast.IntegerRange() as values), ("=",)
        ), None:
            refuse_interval(values)
            return name, bindings(scope, values)
        case _, None:
            return index, None
        case _:
            raise NotationError("this upper bound has no lower one", index.span, "write `sum_{i=1}^{3}`")
    low, high = known_whole_number(scope, first), known_whole_number(scope, last)
    if high < low:
        refuse_high_ace(scope, last, Const(high))
    return name, [Const(n) for n in whole_numbers(low, high)]


def _candidate(scope: Scope, variable: str | None, binding: Meaning) -> Value:
    """One of the values that an `argmax` lists. A name is read as it would be after `X =`."""
    if not isinstance(binding, ast.Name):
        return binding.value if isinstance(binding, Const) else binding
    if variable and (value := value_of(scope, variable, binding)):
        return value.value
    return known_number(scope, binding).value if exactly(scope, binding) in scope.names.quantities else binding.text


def _refuse_lacking_values(scope: Scope, key: str, name: ast.Name, variable: str, expr: ast.Aggregate) -> None:
    """The `x` of `sum_x x P(Y = x)` is named after X and compared with Y. It must not matter which it runs over."""
    others = variables_compared_with(scope, key, (expr.body,))
    for each in () if expr.operator == "argmax" else comparisons_in(scope, key, (expr.body,)):
        # The `s` of `P(Y = s - x)` says by its name what it runs over, and is no value of Y.
        nodes = each.operands if variable_named(scope, name) else ast.walk(each)
        parts = [as_one_name(scope, node) for node in nodes if isinstance(node, ast.Expr)]
        if any(is_the_index(scope, key, part) for part in parts):
            others.update(exactly(scope, part) for part in parts if isinstance(part, ast.Name))
    for other in sorted(each for each in others if each and each != variable and each in scope.model.variables):
        if not is_weighted(scope, key, variable, expr.body) and _may_lack_values(scope.model, variable, other):
            message = f"`{key}` may range over the values of `{variable}`, or over those of `{other}`"
            raise NamingError(message, name.span, readings=in_each_range(key, name.span, variable, other))


def _may_lack_values(model: FactBase, variable: str, other: str) -> bool:
    """Whether the variable may have some of the other's values, but not all."""
    if model.variables[variable].kind is Kind.OPEN or model.variables[other].kind is Kind.OPEN:
        return True
    if model.has_infinitely_many(variable) or model.has_infinitely_many(other):
        return True
    ours, theirs = set(model.values(variable)), set(model.values(other))
    return bool(theirs & ours and theirs - ours)


def _sides_facing(symbol: ValueSymbol, term: Term, links: Sequence[str]) -> Iterator[Term]:
    """The random terms that the symbol is compared with, as a whole side."""
    if is_op(term, *links) and symbol in term.operands:
        yield from filter(is_random, term.operands)
    if not (isinstance(term, Let) or (isinstance(term, Aggregate) and symbol in term.symbols)):
        for part in children(term):
            yield from _sides_facing(symbol, part, links)


def _with_aliases_numbered(term: Term) -> Term:
    """Give each alias the first copy that its body leaves free: `sum_k P(X = k)` is then `sum_x P(x)`."""
    for symbol in term.symbols if isinstance(term, Aggregate) else ():
        if symbol.copy < 0:
            used = (each for part in walk(term) for each in (part.symbols if isinstance(part, Aggregate) else (part,)))
            taken = {each.copy for each in used if isinstance(each, ValueSymbol) and each.variable == symbol.variable}
            term = _renamed(term, symbol, replace(symbol, copy=next(copy for copy in count() if copy not in taken)))
    return with_children(term, _with_aliases_numbered)


def _renamed(term: Term, old: ValueSymbol, new: ValueSymbol) -> Term:
    if isinstance(term, Aggregate):
        term = replace(term, symbols=tuple(new if symbol == old else symbol for symbol in term.symbols))
    return new if term == old else with_children(term, lambda part: _renamed(part, old, new))

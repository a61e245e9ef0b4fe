"""`sum`, `prod` and `argmax` with a subscript, and what the index of a loop ranges over.

A sum of probabilities over a variable's values stays one term. One over listed values is written out, since names such
as `X_i` depend on the index.

An index that is named after a variable, is compared with one or ranges over one is an `Over`, whether its values are
listed or not, so each use of it in the body means the same either way.

An index may have a name of its own, an alias: in `sum_{a, b} P(X = a) P(X = b)`, two symbols range over one variable.
It cannot hide a parameter of the model: `argmax_{p in {0.2, 0.7}} P(X = 7)` sets that `p`. Nor can it hide
a `let` that is a number, which may have gone into the model.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import count, pairwise, product
from typing import TypeAlias

from symprob import budget, limits
from symprob.errors import ModelError, NamingError, NotationError
from symprob.maths.numbers import read_decimal
from symprob.model.distributions import whole_numbers
from symprob.model.facts import FactBase
from symprob.model.functions import UNDEFINED, function_called, outcome_of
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
    Param,
    RandomVar,
    Term,
    Terms,
    Value,
    ValueSymbol,
    WorkedOut,
    all_of,
    any_of,
    children,
    free_symbols,
    has_probability,
    is_op,
    is_random,
    joined,
    mentioned,
    minimised,
    op,
    parameters_in,
    walk,
    with_children,
    with_values,
)
from symprob.model.unparse import text_of
from symprob.model.variables import Kind
from symprob.resolve.chain_statements import is_endless_range
from symprob.resolve.continuity import is_whole
from symprob.resolve.endless_sums import WHOLE_LINE, open_limits, refuse_missed_values, whole_or_between, written_limits
from symprob.resolve.faces import refuse_high_ace
from symprob.resolve.families import by_cases, values_of_members
from symprob.resolve.lists import families_in, known_whole_number, numbers_in, plain_name, plain_number, spread
from symprob.resolve.lookup import exactly, is_truth_value, unknown, value_of, variable_named, without_primes
from symprob.resolve.new_names import letters, new_variable
from symprob.resolve.scope import Binding, Meaning, Over, Place, Scope, Want, index_key
from symprob.resolve.sizes import bears_on_members
from symprob.resolve.subscripts import INDEX_LETTERS, has_members, index_name, indices_in
from symprob.source import Span
from symprob.syntax import ast
from symprob.syntax.quantifiers import interval_or_pair, refuse_interval
from symprob.syntax.tokens import is_probability

_Body: TypeAlias = Sequence[ast.Node]  # what an index is in force for

_OF_EVENTS = {"⋃": any_of, "⋂": all_of}
_CELLS_IN_A_TERM = 100  # how a part of a term counts against the limit on cells


def series(scope: Scope, expr: ast.Aggregate) -> Term:
    """The term for a `sum`, `prod` or `argmax` with a subscript."""
    if expr.operator == "argmin":
        negated = ast.Prefix("-", ast.bracketed(expr.body), span=expr.body.span)
        expr = replace(expr, operator="argmax", body=negated)
    if expr.upper is not None and len(expr.indices) > 1:
        raise NotationError("an upper bound goes with one index", expr.span, "write one sum inside another")
    _refuse_shared_range(expr)
    _refuse_quotient_of_products(expr)
    indices = spread(scope, expr.indices, lambda index: plain_name(scope, index) or index)
    term = _over(scope, expr, indices)
    if isinstance(term, Aggregate):
        term = _over_parameters(scope, term, expr.span)
    return _with_aliases_numbered(term)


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
    if isinstance(ranges_over, ValueSymbol) and expr.operator == "argmax" and _picks_members(scope, written, expr.body):
        return _best_member(scope, expr, indices, written, ranges_over)
    if isinstance(ranges_over, ValueSymbol):
        with scope.binding({written: _at_once(scope, written, ranges_over, expr.body)}):
            body = _over(scope, expr, indices[1:])
        is_open = not isinstance(indices[0], ast.Comparison) and not ranges_over.among
        if is_open and not _is_weighted(scope, written, ranges_over.variable, expr.body):
            sides = _sides_facing(ranges_over, body, ("=",) if expr.operator == "argmax" else LINKS)
            _refuse_wider_sides(scope, written, ranges_over.variable, sides, indices[0].span)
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
                terms.append(_with_parameters_set(scope, term, expr.span) if sets_a_parameter else term)
    return terms


def _as_a_series(scope: Scope, expr: ast.Aggregate, index: ast.Expr) -> tuple[ast.Name, Terms] | None:
    """The index and its limits, if it runs over infinitely many whole numbers, or over an unknown number of them."""
    if written := written_limits(index, expr.upper):
        name, ends = written
        own = None if ends[1:] else _variable_of(scope, name, expr.body)
        is_a_condition = own and not scope.model.has_infinitely_many(own)  # as in `sum_{d > 3} P(d)`
        limits = None if is_a_condition else open_limits(scope, index, ends)
        if limits and expr.operator != "sum" and limits[1] == WHOLE_LINE[1]:
            return None
        return (index_name(scope, name), limits) if limits and not _subscripts(scope, name.text, expr.body) else None
    match index:
        case ast.Name() if scope.model.infinite and expr.upper is None:
            name = index_name(scope, index)
            variable = _variable_of(scope, name, expr.body)
        case ast.Comparison((ast.Name() as name, values), ("in",)) if scope.model.infinite:
            variable = _one_variable(scope, values)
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
        or not _is_weighted(scope, index_key(name.text), variable, expr.body)
    ):
        hint = f"give the limits, as in `{expr.operator}_{{k=0}}^{{{'oo' if expr.operator == 'sum' else 9}}}`"
        raise ModelError(f"`{variable}` has infinitely many values, and this needs them listed", index.span, hint)
    return name, WHOLE_LINE


def ranges_over_values(scope: Scope, index: ast.Name, body: ast.Expr) -> bool:
    """Whether the body shows that the index takes the values of something random, or picks members of a family."""
    key = index_key(index.text)
    return bool(_compared_with(scope, key, (body,)) or _picks_members(scope, key, body))


def _variable_of(scope: Scope, index: ast.Name, body: ast.Expr) -> str | None:
    return variable_named(scope, index) or _one_of(_compared_with(scope, index_key(index.text), (body,)))


def refuse_hidden_names(scope: Scope, dummy: ast.Name, body: Term) -> None:
    """A dummy variable cannot set a parameter or a `let` of its name that has gone into the model."""
    key = index_key(dummy.text)
    is_a_let = isinstance(scope.names.quantities.get(key), Let) and has_probability(body)
    if is_a_let or may_depend_on(scope, body, key):
        message = f"`{dummy.text}` is a number of the model, and here it may be meant to vary or to stay fixed"
        raise NamingError(message, dummy.span, "write out the formula in it, or give the dummy variable another name")


def _picks_members(scope: Scope, key: str, body: ast.Expr) -> bool:
    """Whether the index is the subscript of some family, and not just part of a known name such as `p_x`."""
    uses = _subscripts(scope, key, body)
    return any(has_members(scope, family) or not scope.names.spelled(f"{family}_{key}") for family, _ in uses)


def _best_member(scope: Scope, expr: ast.Aggregate, indices: Sequence[ast.Expr], key: str, symbol: ValueSymbol) -> Term:
    """`argmax_i P(A_i)`, whose body is another term for each value."""
    values = symbol.among or scope.facts.attained(symbol.variable)
    turns: list[Binding] = [Const(value) for value in values]
    if symbol.variable in scope.model.variables:
        turns = _in_turn(scope, key, replace(symbol, among=()), [Const(value) for value in values], (expr.body,))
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
    _refuse_hidden_let(scope, written, name, body)
    if isinstance(index, ast.Comparison) and index.operators == ("<=", "<="):
        _refuse_bounds_on_fractions(scope, written, name, index, expr)
    if isinstance(listed, str):
        symbol = _index_symbol(scope, listed, name, Alias(copy, names_its_variable=True))
        if symbol.alias and not _is_used(scope, written, body) and _is_used(scope, index_key(listed), body):
            hint = f"write `{listed} = {written}`, or name the index after `{listed}`"
            raise NamingError(f"`{listed}` may or may not take the value of the index `{written}`", index.span, hint)
        may_pick = expr.operator != "argmax" and scope.kind(symbol) is Kind.NUMBER
        if may_pick and any(each and has_members(scope, each) for each in _families(scope, name.text, expr.body)):
            return written, _in_turn(scope, written, symbol, _values_of(scope, listed), body)
        return written, symbol
    variable = variable_named(scope, name) or _one_of(_compared_with(scope, written, body))
    if listed is None and variable is None:
        listed = _values_compared_with(scope, written, expr) or (
            [Const(number) for number in _members(scope, name, expr.body)] if expr.operator == "argmax" else None
        )
    if listed is not None and expr.operator == "argmax":
        among = tuple(dict.fromkeys(_candidate(scope, variable, binding) for binding in listed))
        if not among:
            raise ModelError("there is nothing to choose from", index.span, "the range is empty")
        symbol = (
            _index_symbol(scope, variable, name, Alias(copy, False))
            if variable
            else ValueSymbol(name.text, copy, name.text)
        )
        return written, replace(symbol, among=among)
    if listed is not None:
        turns = _listed_turns(scope, name, copy, listed, body)
        _refuse_repeats(scope, turns, index.span)
        return written, turns
    if variable:
        _refuse_lacking_values(scope, written, name, variable, expr)
    families = _families(scope, name.text, expr.body) if expr.operator != "argmax" else []
    if variable and not families:
        return written, _index_symbol(scope, variable, name, Alias(copy, False))
    if variable and scope.model.variables[variable].kind is Kind.NUMBER:
        values = _values_of(scope, variable)
        if not any(_is_used(scope, key, body, as_a_subscript=False) for key in (written, index_key(variable))):
            _refuse_other_members(scope, name, variable, expr.body)
        return written, _in_turn(scope, written, _index_symbol(scope, variable, name, Alias(copy, False)), values, body)
    return written, [Const(number) for number in _members(scope, name, expr.body)]


def _refuse_bounds_on_fractions(
    scope: Scope, key: str, name: ast.Name, bounds: ast.Comparison, expr: ast.Aggregate
) -> None:
    """`0 <= p <= 1` takes whole numbers only, so it is refused where the numbers between them may be meant too."""
    variable = variable_named(scope, name) or _one_of(_compared_with(scope, key, (expr.body,)))
    listed = () if variable else _values_compared_with(scope, key, expr)
    if variable and scope.model.has_infinitely_many(variable):
        if is_whole(scope.model, RandomVar(variable)):
            return
        raise whole_or_between(key, bounds)
    values = scope.model.values(variable) if variable else [each.value for each in listed if isinstance(each, Const)]
    first, _, last = bounds.operands
    low, high = known_whole_number(scope, first), known_whole_number(scope, last)
    has_fractions = any(isinstance(each, Fraction) and each.denominator > 1 and low < each < high for each in values)
    counts = values or key in INDEX_LETTERS or _subscripts(scope, key, expr.body)
    if has_fractions or (expr.operator == "argmax" and not counts):
        raise whole_or_between(key, bounds)


def _values_compared_with(scope: Scope, key: str, expr: ast.Aggregate) -> list[Meaning]:
    """The values of `X + Y` in `sum_k k P(X + Y = k)`, if the index is equated with that formula and no other."""
    sides = [
        ast.lone(each.operands[_is_the_index(scope, key, each.operands[0])])
        for each in _comparisons(scope, key, (expr.body,))
        if each.operators == ("=",) and any(_is_the_index(scope, key, side) for side in each.operands)
    ]
    sides = [side for side in sides if any(isinstance(node, ast.Name) for node in ast.walk(side))]
    unbound = ast.bound_by(*(node for node in ast.walk(expr) if isinstance(node, ast.Aggregate)))
    if not sides or _subscripts(scope, key, expr.body):
        return []
    if any(_is_used(scope, name, sides) for name in unbound if name == key or name not in scope.bound):
        return []
    with scope.at(Place.INSIDE), scope.known_names_only():
        if values := values_of_members(scope, sides):
            return [Const(value) for value in values]
        first, *others = (scope.number(side) for side in sides)
    if not is_random(first) or free_symbols(first) or has_probability(first) or parameters_in(first):
        return []
    if scope.model.unlisted(first) or scope.kind(first) is not Kind.NUMBER or isinstance(first, RandomVar):
        return []
    values = scope.facts.attained_by(first, expr.span)
    are_alike = all(_operands(other) == _operands(first) for other in others)
    return [Const(value) for value in values] if are_alike else []


def _operands(term: Term) -> object:
    """The same for `X + Y` and `Y + X`."""
    if is_op(term, "+", "*", "min", "max"):
        return term.operator, frozenset(Counter(map(_operands, term.operands)).items())
    return term


def is_an_open_parameter(scope: Scope, index: ast.Name) -> bool:
    """Whether the index has the name of a parameter whose value neither the facts nor an outer index fix."""
    key = index_key(index_name(scope, index).text)
    return is_a_parameter(scope.model, key) and key not in scope.bound and scope.facts.fixed(Param(key)) is None


def quantifier_turns(
    scope: Scope, index: ast.Name, values: ast.Expr | None, body: ast.Relation
) -> tuple[str, list[Binding]]:
    """The name of an index of `for all`, and what it stands for: a symbol for its variable, or each value in turn."""
    name = index_name(scope, index)
    key, whole = index_key(name.text), ast.Aggregate("sum", (index,), None, body.expression, span=body.span)
    if scope.names.spelled(key) and key not in scope.model.variables:
        hint = "rename the index"
        if values is not None and is_an_open_parameter(scope, index):
            hint = f"to set it to each value in turn, write `for {key} in {values.span.text}:`; otherwise {hint}"
        raise NamingError(f"`{key}` is a number, so `for all` cannot run over it", index.span, hint)
    if values is None and key in scope.model.variables and scope.model.variables[key].kind is Kind.EVENT:
        hint = f"for any event, ask it of new names without `for all`; for both values, write `for all {key} in {key}:`"
        raise NamingError(f"`{key}` may be any event, or each value of the event `{key}`", index.span, hint)
    if values is not None and not _one_variable(scope, values):
        return loop_turns(scope, ast.Loop(index, values, (body,)))
    variable = (values and _one_variable(scope, values)) or variable_named(scope, name)
    variable = variable or _one_of(_alike(scope, _compared_with(scope, key, (body,))))
    picks = _picks_members(scope, key, body.expression)
    if variable is None and picks:
        return key, [Const(number) for number in _members(scope, name, body.expression)]
    if variable is None and _names_a_new_variable(scope, key, body):
        variable = new_variable(scope, ast.Name(key.upper(), span=index.span)).name
    if variable is None and (listed := _values_compared_with(scope, key, whole)):
        return key, list(listed)
    if variable is None:
        hint = f"name it after a variable, or give its values, as in `for all {key} in 1..5:`"
        raise NamingError(f"it is not clear what `{key}` ranges over", index.span, hint)
    if values is None:
        _refuse_wider_sides(scope, key, variable, _unweighted_sides(scope, key, variable, body), index.span)
    symbol = _index_symbol(scope, variable, name, Alias(0, names_its_variable=values is not None))
    kind = scope.model.variables[variable].kind
    if (
        picks
        or kind is Kind.EVENT
        or (symbol.alias and kind is not Kind.OPEN and not scope.model.has_infinitely_many(variable))
    ):
        return key, _in_turn(scope, key, symbol, _values_of(scope, variable), (body,))
    if symbol.copy < 0:  # past any copy that primes give
        symbol = replace(
            symbol,
            copy=sum(node.operator == "'" for node in ast.walk(body) if isinstance(node, ast.Suffix))
            + len(scope.bound)
            + 1,
        )
    return key, [_at_once(scope, key, symbol, body.expression)]


def _unweighted_sides(scope: Scope, key: str, variable: str, claim: ast.Relation) -> list[Term]:
    """The random terms that the index is compared with, unless the claim is `0 = 0` at any value that X lacks."""
    whole, sides = ast.lone(claim.expression), []
    if isinstance(whole, ast.Comparison) and all(_is_weighted(scope, key, variable, each) for each in whole.operands):
        return []
    for each in _comparisons(scope, key, (claim,)):
        others = [side for side in each.operands if not _is_the_index(scope, key, side)]
        for side in others if len(others) < len(each.operands) else ():
            # A side that needs a later index, or a new name, cannot be read yet.
            with scope.at(Place.INSIDE), scope.known_names_only(), suppress(ModelError, NamingError, NotationError):
                sides.append(scope.resolve(side, Want.ANY))
    return list(filter(is_random, sides))


def _alike(scope: Scope, variables: set[str | None]) -> set[str | None]:
    """One of the variables, if they all have the same listed values; otherwise all."""
    names = sorted(filter(None, variables))
    are_listed = len(names) == len(variables) and not any(map(scope.model.unlisted, map(RandomVar, names)))
    are_listed = are_listed and not any(map(scope.model.has_infinitely_many, names))
    are_alike = are_listed and len({frozenset(scope.facts.attained(name)) for name in names}) == 1
    return {names[0]} if are_alike else variables


def _names_a_new_variable(scope: Scope, key: str, body: ast.Relation) -> bool:
    """Whether the `x` of `P(x)` or `P(X = x)` is named after a variable that is not known yet."""
    calls = (node for node in ast.walk(body) if isinstance(node, ast.Call) and is_probability(node.name.text))
    events = [event for call in calls for event in _conjoined(call.group.items + call.group.given)]
    own = {ast.Name(key), ast.Name(key.upper())}
    is_named = any(
        each == ast.Name(key) or (isinstance(each, ast.Comparison) and set(each.operands) == own) for each in events
    )
    return is_named and key.islower() and not scope.names.spelled(key.upper())


def loop_turns(scope: Scope, loop: ast.Loop) -> tuple[str, list[Binding]]:
    """The name of the loop's index, and what it stands for in each turn."""
    name = index_name(scope, loop.index)
    if is_endless_range(loop.values):
        from symprob.resolve.chain_rules import every_time

        return index_key(name.text), [every_time(scope, loop)]
    key, values = index_key(name.text), bindings(scope, loop.values)
    _refuse_hidden_let(scope, key, name, loop.body)
    _refuse_whole_interval(scope, loop.values)
    if loop.lists_values or key in scope.model.variables:
        _refuse_idle_range(scope, key, name, loop)
    if variable := _one_variable(scope, loop.values):
        symbol = _index_symbol(scope, variable, name, Alias(0, names_its_variable=True))
        return key, _in_turn(scope, key, symbol, values, loop.body)
    return key, _listed_turns(scope, name, 0, values, loop.body)


def _refuse_idle_range(scope: Scope, key: str, name: ast.Name, loop: ast.Loop) -> None:
    """`E[Y] for X = 2` is meant as a condition, and as a range it would change nothing."""
    if is_a_parameter(scope.model, key) or _is_used(scope, key, loop.body):
        return
    if any(key in (*letters(text), *indices_in(text)) for text in ast.names_under(*loop.body)):
        return
    variable = variable_named(scope, name)
    for node in (node for each in loop.body for node in ast.walk(each)):
        events = node.given if isinstance(node, ast.Group | ast.Draw | ast.Independence) else ()
        events += node.group.items if isinstance(node, ast.Call) and is_probability(node.name.text) else ()
        if variable and any(_is_the_index(scope, variable, each) for each in _conjoined(events)):
            return
    hint = f"a condition goes after the bar, as in `E[Y | {variable or 'X'} = 2]`"
    raise NamingError(f"`{key}` has no part in this statement, so its range changes nothing", name.span, hint)


def _at_once(scope: Scope, key: str, symbol: ValueSymbol, body: ast.Expr) -> Binding:
    """What an index stands for that stays a symbol in the term."""
    variable = scope.model.variables.get(symbol.variable)
    if variable is None or (variable.kind is Kind.EVENT and not set(symbol.among) <= {0, 1}):
        return symbol
    return Over(symbol, symbol, variable.kind is Kind.EVENT and _is_used(scope, key, (body,)))


def _in_turn(
    scope: Scope, key: str, symbol: ValueSymbol, values: Sequence[Meaning], body: _Body, is_unclear: bool = False
) -> list[Binding]:
    """What an index stands for at each of these values of the symbol's variable.

    A bare event also means that it is true, so it is unclear wherever the body could have written the index instead.
    """
    if scope.kind(symbol) in (Kind.EVENT, Kind.OPEN):
        is_unclear = is_unclear or _is_used(scope, key, body)
    return [Over(value, symbol, is_unclear) if isinstance(value, Const) else value for value in values]


def _listed_turns(scope: Scope, name: ast.Name, primes: int, listed: list[Meaning], body: _Body) -> list[Binding]:
    """The turns of an index with a list. It runs over its variable, if it has one that could take what is listed."""
    key = index_key(name.text, primes)
    if is_a_parameter(scope.model, key):  # it takes numbers, even where the list names them
        listed = [known_number(scope, each) if isinstance(each, ast.Name) else each for each in listed]
    listed = [
        Const(each.text.lower() == "true", each.text)
        if isinstance(each, ast.Name) and not each.quoted and is_truth_value(scope, each)
        else each
        for each in listed
    ]
    compared = _compared_with(scope, key, body)
    if (variable := variable_named(scope, name) or _one_of(compared)) is None:
        return list(listed)
    values = [_as_value_of(scope, variable, each) for each in listed]
    if not any(values) or (scope.model.variables[variable].kind is not Kind.LABEL and not all(values)):
        return list(listed)
    has_another_job = bool(compared - {variable, None}) or any(_families(scope, name.text, each) for each in body)
    symbol = _index_symbol(scope, variable, name, Alias(primes, False))
    turns = _in_turn(
        scope,
        key,
        symbol,
        [value or each for value, each in zip(values, listed, strict=True)],
        body,
        has_another_job or not all(values),
    )
    return [turn if value else each for turn, value, each in zip(turns, values, listed, strict=True)]


def _as_value_of(scope: Scope, variable: str, listed: Meaning) -> Const | None:
    """What is listed, if it is of a kind that the variable takes."""
    kind = scope.model.variables[variable].kind
    if isinstance(listed, ast.Name):
        if kind is Kind.NUMBER and not listed.quoted and exactly(scope, listed) in scope.names.quantities:
            value = scope.facts.fixed(scope.names.quantities[canonical(listed.text)])
            return None if value is None else Const(value)
        return value_of(scope, variable, listed) if kind in (Kind.LABEL, Kind.EVENT) else None
    if not isinstance(listed, Const) or kind is Kind.TEXT:
        return None
    if kind is Kind.NUMBER:
        return None if isinstance(listed.value, str) else listed
    return listed if kind is Kind.OPEN or listed.value in scope.model.values(variable) else None


def _is_used(scope: Scope, key: str, body: _Body, as_a_subscript: bool = True) -> bool:
    """Whether the name stands in the body, by itself or else as in `X_i` and `X[i]`."""
    bare, nodes = key.rstrip("'"), [node for part in body for node in ast.walk(part)]
    members = (node for node in nodes if isinstance(node, ast.Call) and _is_a_member(scope, node))
    subscripts = set() if as_a_subscript else {id(node) for each in members for node in ast.walk(each.group)}
    return any(
        index_key(index_name(scope, node).text) == bare or (as_a_subscript and bare in node.text.split("_")[1:])
        for node in nodes
        if isinstance(node, ast.Name) and id(node) not in subscripts
    )


def _is_a_member(scope: Scope, call: ast.Call) -> bool:
    return call.group.bracket == "[" and not call.group.given and _is_a_family(scope, call.name.text)


def _refuse_hidden_let(scope: Scope, key: str, name: ast.Name, body: _Body) -> None:
    """The `let` may have gone into any other known name, so only arithmetic that has none is safe from it."""
    if not isinstance(scope.names.quantities.get(key), Let):
        return
    nodes = [node for part in body for node in ast.walk(part)]
    others = (node.text for node in nodes if isinstance(node, ast.Name) and index_key(node.text) != key)
    if any(isinstance(node, ast.Call) for node in nodes) or any(map(scope.names.spelled, others)):
        hint = f"give the index another name; an index can set `{name.text}` only if that is a parameter"
        raise NamingError(f"`{name.text}` is a `let`, so it cannot be an index", name.span, hint)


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
    if set(_members(scope, index, body)) != set(scope.facts.attained(variable)):
        message = f"`{index.text}` may range over the values of `{variable}`, or over all the members"
        hint = f"write `{index.text} in {variable}` under the sign, or give bounds"
        raise NamingError(message, index.span, hint)


def _bounds(scope: Scope, expr: ast.Aggregate, index: ast.Expr) -> tuple[ast.Expr, list[Meaning] | str | None]:
    """The index's name; and its listed values, the variable whose values it takes, or None."""
    match index, expr.upper:
        case ast.Comparison((name, first), ("=",)), ast.Expr() as last:
            pass
        case ast.Comparison((first, name, last), ("<=", "<=")), None:
            pass
        case ast.Comparison((name, values), ("in",)), None if variable := _one_variable(scope, values):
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


def bindings(scope: Scope, values: ast.Expr) -> list[Meaning]:
    """What an index takes in turn: a range, a set of numbers or names, or the values of a variable."""
    if variable := _one_variable(scope, values):
        return _values_of(scope, variable)
    if isinstance(values, ast.Name) and not exactly(scope, values):
        raise unknown(scope, values)
    if not isinstance(values, ast.IntegerRange | ast.Group | ast.Call):
        raise NotationError("expected a range or a set", values.span, "write `1..3` or `{a, b}`")
    found = spread(
        scope, values.items if isinstance(values, ast.Group) else (values,), lambda item: _listed(scope, item)
    )
    return [binding for part in found for binding in part]


def _refuse_whole_interval(scope: Scope, values: ast.Expr) -> None:
    """The `[1, 5]` of a loop may be two numbers, or the whole numbers from one to the other."""
    if isinstance(values, ast.Group) and values.bracket != "{" and len(values.items) == 2:
        try:
            first, last = (known_whole_number(scope, each) for each in values.items)
        except (ModelError, NamingError, NotationError):
            return
        if last > first + 1:
            raise interval_or_pair(values)


def _one_variable(scope: Scope, expr: ast.Expr) -> str | None:
    """The variable in `x in X` or `x in X[2]`, as opposed to the list of variables in `v in X[1..3]`."""
    name = None if any(families_in(expr)) else plain_name(scope, expr)
    return variable_named(scope, name) if name else None


def _values_of(scope: Scope, variable: str) -> list[Meaning]:
    return [Const(value) for value in scope.facts.attained(variable)]


def _candidate(scope: Scope, variable: str | None, binding: Meaning) -> Value:
    """One of the values that an `argmax` lists. A name is read as it would be after `X =`."""
    if not isinstance(binding, ast.Name):
        return binding.value if isinstance(binding, Const) else binding
    if variable and (value := value_of(scope, variable, binding)):
        return value.value
    return known_number(scope, binding).value if exactly(scope, binding) in scope.names.quantities else binding.text


def _listed(scope: Scope, item: ast.Expr) -> list[Meaning]:
    if isinstance(item, ast.IntegerRange):
        return [Const(number) for number in numbers_in(scope, item)]
    if name := plain_name(scope, item):
        bound = None if name.quoted else scope.bound.meaning(name.text)
        return [bound if isinstance(bound, Const) else name]
    return [known_number(scope, item)]


def known_number(scope: Scope, item: ast.Expr) -> Const:
    """The item of a list, which must be a number that the facts fix."""
    with scope.at(Place.LAW):
        term = scope.filled_in(scope.number(item), item, keep_parameters=False)
    if is_random(term) or parameters_in(term):
        raise ModelError(f"`{item.span.text}` must be a known number", item.span, "state its value above")
    if (value := outcome_of(term, {})) is UNDEFINED:
        raise ModelError(f"`{item.span.text}` is undefined", item.span, "leave it out of the list")
    return Const(value)


def _compared_with(scope: Scope, key: str, body: _Body) -> set[str | None]:
    """Each X for which the body says `X = index`, and None for any other name or formula in the place of X."""
    found: set[str | None] = set()
    for each in _comparisons(scope, key, body):
        others = [_named(scope, side) for side in each.operands if not _is_the_index(scope, key, side)]
        for other in others if set(each.operators) == {"="} and len(others) < len(each.operands) else ():
            if isinstance(other, ast.Name):
                if not _is_a_label(scope, other):
                    found.add(variable_named(scope, other))
            elif any(isinstance(node, ast.Name) for node in ast.walk(other)):
                found.add(None)
    return found


def _named(scope: Scope, expr: ast.Expr) -> ast.Expr:
    """The name `X2` for `(X2)`, `X_2` and `X[2]`; anything else as it is."""
    match expr := ast.lone(expr):
        case ast.Name(_, False):
            return index_name(scope, expr)
        case ast.Call(_, group) if _is_a_member(scope, expr):
            is_fixed = all(plain_number(scope, item) is not None for item in group.items)
            return (is_fixed and plain_name(scope, expr)) or expr
    return expr


def _comparisons(scope: Scope, key: str, body: _Body) -> Iterator[ast.Comparison]:
    """Those in the body, except under the signs of inner indices and where one of them hides this index."""
    hidden: set[int] = set()
    for node in (node for part in body for node in ast.walk(part) if id(node) not in hidden):
        if isinstance(node, ast.Aggregate | ast.Loop):
            indices = node.indices if isinstance(node, ast.Aggregate) else (node.index,)
            parts = (node,) if any(_is_the_index(scope, key, name) for name in ast.indices_of(node)) else indices
            hidden.update(id(each) for part in parts for each in ast.walk(part))
        elif isinstance(node, ast.Comparison):
            yield node


def _is_the_index(scope: Scope, key: str, expr: ast.Expr) -> bool:
    name, primes = without_primes(ast.lone(expr))
    return isinstance(name, ast.Name) and not name.quoted and index_key(index_name(scope, name).text, primes) == key


def _refuse_lacking_values(scope: Scope, key: str, name: ast.Name, variable: str, expr: ast.Aggregate) -> None:
    """The `x` of `sum_x x P(Y = x)` is named after X and compared with Y. It must not matter which it runs over."""
    others = _compared_with(scope, key, (expr.body,))
    for each in () if expr.operator == "argmax" else _comparisons(scope, key, (expr.body,)):
        # The `s` of `P(Y = s - x)` says by its name what it runs over, and is no value of Y.
        nodes = each.operands if variable_named(scope, name) else ast.walk(each)
        parts = [_named(scope, node) for node in nodes if isinstance(node, ast.Expr)]
        if any(_is_the_index(scope, key, part) for part in parts):
            others.update(exactly(scope, part) for part in parts if isinstance(part, ast.Name))
    for other in sorted(each for each in others if each and each != variable and each in scope.model.variables):
        if not _is_weighted(scope, key, variable, expr.body) and _may_lack_values(scope.model, variable, other):
            message = f"`{key}` may range over the values of `{variable}`, or over those of `{other}`"
            raise NamingError(message, name.span, readings=_with_ranges(key, name.span, variable, other))


def _with_ranges(key: str, index: Span, *variables: str) -> list[str]:
    """The index with each range, as it must be written at its place."""
    is_bare = index.source.text.endswith("_", 0, index.start)
    return [f"{{{key} in {each}}}" if is_bare else f"{key} in {each}" for each in variables]


def _may_lack_values(model: FactBase, variable: str, other: str) -> bool:
    """Whether the variable may have some of the other's values, but not all."""
    if model.variables[variable].kind is Kind.OPEN or model.variables[other].kind is Kind.OPEN:
        return True
    if model.has_infinitely_many(variable) or model.has_infinitely_many(other):
        return True
    ours, theirs = set(model.values(variable)), set(model.values(other))
    return bool(theirs & ours and theirs - ours)


def _refuse_wider_sides(scope: Scope, key: str, variable: str, sides: Iterable[Term], span: Span) -> None:
    """The same guard for the terms that the index is compared with, as in `X + Y = x`, `Y_i = x` and `v = x`."""
    for side in dict.fromkeys(sides):
        if _may_be_wider(scope.model, side, variable):
            other = text_of(side)
            message = f"`{key}` may range over the values of `{variable}`, or over those of `{other}`"
            if isinstance(side, RandomVar):
                raise NamingError(message, span, readings=_with_ranges(key, span, variable, other))
            hint = f"write `{key} in {variable}` for the index, or name `{other}` with a `let` and range over that"
            raise NamingError(message, span, hint)


def _sides_facing(symbol: ValueSymbol, term: Term, links: Sequence[str]) -> Iterator[Term]:
    """The random terms that the symbol is compared with, as a whole side."""
    if is_op(term, *links) and symbol in term.operands:
        yield from filter(is_random, term.operands)
    if not (isinstance(term, Let) or (isinstance(term, Aggregate) and symbol in term.symbols)):
        for part in children(term):
            yield from _sides_facing(symbol, part, links)


def _may_be_wider(model: FactBase, side: Term, variable: str) -> bool:
    """Whether the random term may take a value that the variable lacks."""
    if side in (RandomVar(variable), model.variables[variable].definition):
        return False
    if model.rests_on_infinite(variable, *mentioned(side)):
        return True
    if model.unlisted(side, RandomVar(variable)) or free_symbols(side) or has_probability(side) or parameters_in(side):
        return True
    return not set(model.circuit.values(model.circuit.key(side))) <= {*model.values(variable), UNDEFINED}


def _is_weighted(scope: Scope, key: str, variable: str, body: ast.Expr) -> bool:
    """Whether each term has a factor such as `P(X = x)`, which is 0 for any value that X lacks."""
    match ast.lone(body):
        case ast.Sum(terms):
            return all(_is_weighted(scope, key, variable, term) for term in terms)
        case ast.Product(factors, operators):
            signed = zip(("*", *operators), factors, strict=True)
            return any(
                _is_weighted(scope, key, variable, factor) for sign, factor in signed if sign not in ("/", "mod")
            )
        case ast.Power(base, exponent):
            is_positive = all(
                isinstance(node, ast.Group | ast.Product) or (isinstance(node, ast.Number) and node.text.strip("0."))
                for node in ast.walk(exponent)
            )
            return is_positive and _is_weighted(scope, key, variable, base)
        case ast.Aggregate(operator="sum" | "prod", body=inner) | ast.Prefix("-" | "+", inner):
            return _is_weighted(scope, key, variable, inner)
        case ast.Call(name, group) if is_probability(name.text) or name.text in ("p", f"{key}P", f"{key}p"):
            events = list(_conjoined(group.items))
            is_bare = any(_is_the_index(scope, each, event) for event in events for each in (key, variable))
            equations = [event for event in events if isinstance(event, ast.Comparison)]
            return is_bare or variable in _compared_with(scope, key, equations)
        case ast.Call(name, group) if name.text in ("sqrt", "abs") or function_called(name.text) is None:
            return _is_weighted(scope, key, variable, group)
    return False


def _conjoined(events: ast.Exprs) -> Iterator[ast.Expr]:
    for event in map(ast.lone, events):
        yield from _conjoined(event.operands) if isinstance(event, ast.Conjunction) else (event,)


def _is_a_label(scope: Scope, name: ast.Name) -> bool:
    """Whether it is the `sun` of `w = sun`, or the `"A"` of `g = "A"`."""
    is_a_value = any(value == name.text for _, value in scope.names.values_in_any_case(name.text))
    return is_a_value and (name.quoted or variable_named(scope, name) is None)


def _one_of(variables: set[str | None]) -> str | None:
    return next(iter(variables)) if len(variables) == 1 else None


def _families(scope: Scope, index: str, body: ast.Node) -> list[str | None]:
    """The families that the index picks members of; None where it does so through arithmetic."""
    families: list[str | None] = []
    for node in ast.walk(body):
        match node:
            case ast.Name(text, False) if text.endswith(f"_{index}"):
                families.append(text.removesuffix(f"_{index}"))
            case ast.Call(ast.Name(family), ast.Group("[", items, ())) if _is_a_family(scope, family):
                if items == (ast.Name(index),):
                    families.append(family)
                elif family not in ("P", "Pr", "E") and any(
                    part == ast.Name(index) for item in items for part in ast.walk(item)
                ):
                    families.append(None)
    return families


def _is_a_family(scope: Scope, name: str) -> bool:
    return name not in ("P", "Pr", "E") or bool(scope.names.spelled(f"{name}1"))


def families_picked(scope: Scope, index: str, body: ast.Node) -> set[str]:
    """The families that have the index in a subscript."""
    return {family for family, _ in _subscripts(scope, index, body)}


def _subscripts(scope: Scope, index: str, body: ast.Node) -> list[tuple[str, ast.Exprs]]:
    """Each family that has the index in a subscript, with all its subscripts."""
    found: list[tuple[str, ast.Exprs]] = []
    for node in ast.walk(body):
        match node:
            case ast.Name(text, False) if index in (parts := text.split("_"))[1:]:
                at = parts.index(index, 1)
                while at > 1 and (parts[at - 1] in scope.bound or parts[at - 1].isdecimal()):
                    at -= 1
                subscripts = (ast.Number(part) if part.isdecimal() else ast.Name(part) for part in parts[at:])
                found.append(("_".join(parts[:at]), tuple(subscripts)))
            case ast.Call(ast.Name(family), ast.Group("[", items, ())) if _is_a_family(scope, family):
                is_inside = any(part == ast.Name(index) for item in items for part in ast.walk(item))
                if ast.Name(index) in items or (is_inside and family not in ("P", "Pr", "E")):
                    found.append((family, items))
    return found


def _members(scope: Scope, index: ast.Name, body: ast.Node) -> list[int]:
    """The index's numbers among the known members, which must be the same in each family that it picks from."""
    known = [canonical(name) for name in (*scope.model.variables, *scope.names.quantities)]

    def pattern(subscript: ast.Expr) -> str:
        fixed = plain_number(scope, subscript)
        return "([0-9]+)" if subscript == ast.Name(index.text) else "[0-9]+" if fixed is None else str(fixed)

    def numbers(family: str, subscripts: ast.Exprs) -> tuple[int, ...]:
        whole = re.escape(f"{family}_" if family[-1:].isdecimal() else family) + "_".join(map(pattern, subscripts))
        for flags in (0, re.IGNORECASE) if ast.Name(index.text) in subscripts else ():
            matches = (re.fullmatch(whole, name, flags) for name in known)
            if found := sorted({int(read_decimal(match[1])) for match in matches if match}):
                return tuple(found)
        return ()

    ranges = {numbers(*use) for use in _subscripts(scope, index.text, body)}
    if len(ranges) != 1 or ranges == {()}:
        hint = f"declare `var {index.text.capitalize()}` above, or give bounds, as in `sum_{{{index.text}=1}}^{{3}}`"
        raise NamingError(f"it is not clear what `{index.text}` ranges over", index.span, hint)
    return list(ranges.pop())


def _index_symbol(scope: Scope, variable: str, name: ast.Name, alias: Alias) -> ValueSymbol:
    """The symbol for an index over a variable. Until its body is read, an alias has a negative copy."""
    if variable_named(scope, name) == variable:
        return ValueSymbol(variable, alias.primes, name.text)
    copies = [bound.copy for bound in scope.bound.values() if isinstance(bound, ValueSymbol)]
    return ValueSymbol(variable, min([0, *copies]) - 1, name.text, alias=alias)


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


def is_a_parameter(model: FactBase, name: str) -> bool:
    return isinstance(model.names.quantities.get(canonical(name)), Param)


def parameters_set(model: FactBase, bound: Mapping[str, Binding]) -> dict[str, Value]:
    """The numbers that these indices give to parameters."""
    meanings = {name: to.at if isinstance(to, Over) else to for name, to in bound.items()}
    return {
        canonical(name): to.value
        for name, to in meanings.items()
        if isinstance(to, Const) and is_a_parameter(model, name)
    }


def require_only_questions(model: FactBase, loop: ast.Loop) -> None:
    """Refuse a loop over a parameter that states facts, which would have to hold for all values at once."""
    if is_a_parameter(model, loop.index.text) and not only_asks(loop):
        message = f"`{loop.index.text}` is a parameter, so a loop that states facts cannot run over it"
        raise NamingError(message, loop.index.span, "give the index another name")


def only_asks(statement: ast.Statement) -> bool:
    """Whether it is a question or a `check`, or a loop of nothing else."""
    return all(isinstance(each, ast.Question | ast.Check) for each in ast.innermost(statement))


def may_depend_on(scope: Scope, term: Term, name: str) -> bool:
    """Whether the term may depend on the parameter `name`.

    One that the facts fix may have gone into any draw or `let` as a plain number, and left no trace in it.
    """
    model = scope.model
    if not is_a_parameter(model, name):
        return False
    if model.families and bears_on_members(model, term, name):
        return True
    subjects = model.subjects(term)
    if not subjects and not any(isinstance(part, Let) for part in walk(term)):
        return False
    own = model.topics.about([name])
    is_tied = name in subjects or any(topic in own for topic in model.topics.about(subjects))
    return is_tied or (bool(own) and scope.facts.fixed(Param(name)) is not None)


def _with_parameters_set(scope: Scope, term: Term, span: Span, more: Mapping[str, Value] | None = None) -> Term:
    """One term of a written-out sum or product, as a number if its indices set parameters that bear on it."""
    settings = {**parameters_set(scope.model, scope.bound), **(more or {})}
    if not (settings := {name: value for name, value in settings.items() if may_depend_on(scope, term, name)}):
        return term
    if (
        scope.model.families
        and not is_random(term)
        and any(bears_on_members(scope.model, term, name) for name in settings)
    ):
        scope.notes.append(f"the index `{next(iter(settings))}` sets the parameter of that name")
        for name, setting in settings.items():  # its members have no draws until the statement is resolved
            term = Calculus("setting", DummyVariable(name), (Const(setting),), term)
        return term
    value = None if free_symbols(term) or is_random(term) else scope.facts.value_where(term, settings, span)
    if value is None:
        message = f"this index sets the parameter `{next(iter(settings))}`, and each term must then be one number"
        raise ModelError(message, span, "state the other numbers; for an index of its own, use another name")
    scope.notes.append(f"the index `{next(iter(settings))}` sets the parameter of that name")
    return Const(value)


def _over_parameters(scope: Scope, series: Aggregate, span: Span) -> Aggregate:
    """The series with its body worked out for each value, if its symbols set parameters that bear on it."""
    setting = [
        each
        for each in series.symbols
        if not each.copy > 0 and may_depend_on(scope, series.body, canonical(each.written))
    ]
    if not setting:
        return series
    domains = [each.among or scope.facts.attained(each.variable) for each in series.symbols]
    score, cases = minimised(series) or series.body, list[Term]()
    for values in product(*domains):
        limits.require("max_rows", len(cases) + 1, f"this `{series.operator}`", span)
        at: dict[ValueSymbol, Value] = dict(zip(series.symbols, values, strict=True))
        number = _with_parameters_set(
            scope, with_values(score, at), span, {canonical(each.written): at[each] for each in setting}
        )
        cases.append(op("if", all_of(op("=", each, Const(value)) for each, value in at.items()), number, ZERO))
    body = WorkedOut("+", tuple(cases), score)
    return Aggregate(series.operator, series.symbols, op("neg", body) if minimised(series) else body)

"""Values as they are listed in a declaration or a draw."""

import re
from collections.abc import Iterable, Sequence

from symprob import limits
from symprob.errors import Edit, ModelError, NamingError, NotationError
from symprob.maths.numbers import is_rational
from symprob.model.functions import fold
from symprob.model.support import EVENT_VALUES
from symprob.model.terms import Const, Term, Value, free_symbols, is_random
from symprob.model.variables import Kind, Numeral, label
from symprob.resolve.lists import families_in, is_a_random_family, is_member, numbers_in, plain_name, spread
from symprob.resolve.lookup import TRUTH, exactly, value_symbol
from symprob.resolve.new_names import is_a_symbol
from symprob.resolve.restated_values import refuse_comparison_of_numbers
from symprob.resolve.scope import Place, Scope, Want
from symprob.source import Span
from symprob.syntax import ast


def value_terms(scope: Scope, items: ast.Exprs) -> list[Term]:
    """A term for each value in a list, with ranges and families written out.

    A bare name is a label, as in `{sun, rain}`. Alone or beside a number, as in `{0, n}`, a known one is itself.
    """
    among_numbers = len(items) == 1 or not all(_may_be_a_label(scope, item) for item in items)
    if not among_numbers and all(_is_a_number(scope, item) for item in items):
        hint = "put them in quotes for values with these names, or each in brackets for the numbers"
        raise NamingError("these are known numbers, and may also be new values", items[0].span.to(items[-1].span), hint)
    found = spread(scope, items, lambda item: _terms(scope, item, among_numbers, items))
    limits.require("max_values", sum(map(len, found)), "this list")
    return [term for terms in found for term in terms]


def _may_be_a_label(scope: Scope, item: ast.Expr) -> bool:
    """Whether it is a name or a member, as opposed to a formula such as `sqrt(n)`, or an index over numbers."""
    if isinstance(item, ast.Call):
        return item.group.bracket == "[" and (any(families_in(item)) or is_member(scope, item))
    if not isinstance(item, ast.Name):
        return False
    index = None if item.quoted else scope.bound.meaning(item.text) or value_symbol(scope, item)
    return not (isinstance(index, Term) and scope.kind(index) is Kind.NUMBER)


def _is_a_number(scope: Scope, item: ast.Expr) -> bool:
    name = None if any(families_in(item)) else plain_name(scope, item)
    return name is not None and not name.quoted and exactly(scope, name) in scope.names.quantities


def _terms(scope: Scope, item: ast.Expr, among_numbers: bool, items: ast.Exprs) -> list[Term]:
    if isinstance(item, ast.IntegerRange):
        return [Const(number) for number in numbers_in(scope, item)]
    name = plain_name(scope, item)
    if name and (name.quoted or not _stands_for_a_value(scope, name, among_numbers, items)):
        return [Const(name.text)]
    if (
        isinstance(item, ast.Product)
        and " " in item.operators
        and all(isinstance(each, ast.Name) for each in item.operands)
    ):
        raise NamingError("a value with a space in it needs quotes", item.span, readings=[f'"{item.span.text}"'])
    if ast.is_hyphenated(item):  # an age group
        hint = "for a subtraction, put spaces round the sign"
        raise NotationError("this may be one name, or a subtraction", item.span, hint, [f'"{item.span.text}"'])
    try:
        with scope.at(Place.LAW), scope.known_names_only():
            term = scope.filled_in(scope.resolve(item, Want.ANY), item, keep_parameters=False)
    except NamingError as error:
        error.hint = f'if this is one value, write `"{item.span.text}"`'
        error.hinted = (Edit(item.span, f'"{item.span.text}"'),)
        raise
    refuse_comparison_of_numbers(scope, item, term)
    return [term if is_random(term) or free_symbols(term) else _constant(term, item)]


def _constant(term: Term, item: ast.Expr) -> Const:
    known = fold(term, {})
    if not isinstance(known, Const) or not (is_rational(known.value) or isinstance(known.value, str)):
        raise ModelError(f"`{item.span.text}` cannot be a value", item.span, "a value is a name or a known fraction")
    if isinstance(known.value, str):
        return known
    digits = item.operand if isinstance(item, ast.Prefix) else item
    if isinstance(digits, ast.Number) and known.value.denominator != 1:
        return Const(Numeral.of(known.value, f"-{digits.text}" if known.value < 0 else digits.text))
    if isinstance(item, ast.Number) and re.fullmatch(r"0\d+", item.text):  # a string of bits
        return Const(Numeral.of(known.value, item.text))
    return known


def _stands_for_a_value(scope: Scope, name: ast.Name, among_numbers: bool, items: ast.Exprs) -> bool:
    """Whether the name is an index, number or variable whose value is meant, and not a new label."""
    if is_a_symbol(scope, name.text):
        return True
    known = exactly(scope, name)
    variable = scope.model.variables.get(known or "")
    is_in_a_mixed_list = among_numbers and len(items) > 1
    if known is None:
        alike = scope.names.variables_in_any_case(name.text) if is_in_a_mixed_list else []
        if alike and scope.model.variables[alike[0]].kind is Kind.NUMBER:
            message = f"`{name.text}` may be the variable `{alike[0]}`, or a new value"
            raise NamingError(message, name.span, readings=[alike[0], f'"{name.text}"'])
        return False
    if variable and variable.kind is Kind.EVENT:
        if not is_in_a_mixed_list:
            return False
        formulas = (item for item in items if not isinstance(item, ast.Name | ast.Call))
        if any(isinstance(node, ast.Name) for item in formulas for node in ast.walk(item)):  # `{A, 1 - A}`
            return True
    elif among_numbers or variable is None:
        return among_numbers
    hint = f'write `"{name.text}"` for a value with that name, or `({name.text})` for the variable'
    edits = [Edit(name.span, each) for each in (f'"{name.text}"', f"({name.text})")]
    raise NamingError(f"`{name.text}` is a variable, and may also be a new value", name.span, hint, hinted=edits)


def as_truth_values(terms: Sequence[Term]) -> list[Term]:
    """The terms as truth values if they are all the labels `true` and `false`, and otherwise unchanged."""
    labels = [term.value if isinstance(term, Const) and isinstance(term.value, str) else "" for term in terms]
    are_truth_values = all(text.lower() in TRUTH for text in labels)
    return [Const(TRUTH[text.lower()], text) for text in labels] if are_truth_values else list(terms)


def as_label(term: Term) -> Term:
    """The label that `as_truth_values` made a truth value of. Any other term is unchanged."""
    is_truth_value = isinstance(term, Const) and isinstance(term.value, bool)
    return Const(term.written) if isinstance(term, Const) and is_truth_value and term.written else term


def refuse_repeats(outcomes: Iterable[Sequence[Term]], expr: ast.Expr) -> None:
    """Raises `ModelError` if an outcome made of constants is listed twice."""
    seen = set()
    for outcome in map(tuple, outcomes):
        if outcome in seen and all(isinstance(term, Const) for term in outcome):
            shown = ", ".join(label(term.value) for term in outcome if isinstance(term, Const))
            raise ModelError(
                f"`{shown}` is listed twice", expr.span, "list each value once, with `counts` if it weighs more"
            )
        seen.add(outcome)


def refuse_padded_repeats(outcomes: Iterable[Sequence[Term]], span: Span) -> None:
    """Where repeats count, the `0` and `00` of a roulette wheel may be one number twice, or two pockets."""
    spelt: dict[tuple[Term, ...], list[str]] = {}
    for outcome in map(tuple, outcomes):
        shown = [label(term.value) for term in outcome if isinstance(term, Const)]
        for pair in zip(spelt.setdefault(outcome, shown), shown, strict=True):
            short, long = sorted(pair, key=len)
            if short != long and re.fullmatch(r"0\d+", long):
                hint = f'write `"{long}"` for a value of its own, or `{short}` for the number'
                raise ModelError(f"`{long}` and `{short}` may be one value, or two", span, hint)


def refuse_lone_family(scope: Scope, items: ast.Exprs) -> None:
    """Beside D1 and D2, the only name of `uniform({D})` may be a new value, or all the members."""
    names = [item for item in items if isinstance(item, ast.Name)]
    if len(names) != 1 or (name := names[0]).quoted or name.text in scope.bound or exactly(scope, name):
        return
    if is_a_random_family(scope, name.text) and not scope.names.values_in_any_case(name.text):
        hint = f'write `"{name.text}"` for a value, or give the range of the members, as in `{name.text}[1..3]`'
        raise NamingError(f"`{name.text}` may be a new value, or all the members of a family", name.span, hint)


def set_items(expr: ast.Expr) -> ast.Exprs:
    """The members of `{a, b}` or `1..6`."""
    match expr:
        case ast.Group("{", items, ()) | ast.Group(_, (_,) as items, ()):
            if not any(isinstance(item, ast.Entry) for item in items):
                return items
    if isinstance(expr, ast.IntegerRange):
        return (expr,)
    raise NotationError("expected a set or a range", expr.span, "write `{sun, rain}` or `1..6`")


def listed_values(scope: Scope, expr: ast.Expr) -> tuple[Value, ...]:
    """The values that `var X in …` declares."""
    terms = as_truth_values(value_terms(scope, set_items(expr)))
    refuse_repeats(zip(terms, strict=True), expr)
    values = tuple(term.value for term in terms if isinstance(term, Const))
    if not values or len(values) < len(terms):
        raise ModelError("a variable needs a fixed list of values", expr.span, "write `{sun, rain}` or `1..6`")
    return EVENT_VALUES if isinstance(values[0], bool) else values

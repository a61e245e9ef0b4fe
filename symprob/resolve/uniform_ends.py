"""Tells the interval of `uniform(0, 60)` from the list of `uniform(heads, tails)`."""

import re
from collections.abc import Iterable
from enum import Enum, auto

from symprob.errors import NotationError
from symprob.maths.numbers import exact_text
from symprob.model.functions import fold
from symprob.model.infinite_distributions import ContinuousUniform
from symprob.model.terms import Const, Param, ValueSymbol
from symprob.model.variables import Kind
from symprob.resolve.lookup import exactly
from symprob.resolve.scope import Scope
from symprob.resolve.subscripts import spelled_out
from symprob.syntax import ast
from symprob.syntax.printer import to_text


class _Look(Enum):
    MEMBER = auto()  # in quotes, a range or a cell, which no interval ends in
    FORMULA = auto()  # a number or a formula, beside which any name is a number too
    NUMBER = auto()  # a name that is one, or a new lower-case letter
    WORD = auto()  # a label, unless it is beside a number
    CAPITAL = auto()  # the same, but too short to tell by itself
    UNCLEAR = auto()


def interval_of(scope: Scope, call: ast.Call, is_one_table: bool) -> ast.Group | None:
    """The two ends, if this `uniform` is continuous. For a joint table, what stands in brackets is a cell."""
    group = call.group
    match group:
        case ast.Group("(", (ast.Group("[", (_, _), ()) as inner,)) if not is_one_table:
            group = inner
    _refuse_ends_in_braces(call)
    if group.bracket == "{" or len(group.items) != 2:
        return None
    if is_one_table and all(map(_is_in_square_brackets, group.items)):
        cells = ", ".join(f"({item.span.text[1:-1]})" for item in group.items)
        hint = f"for a rectangle, draw each variable by itself; for two cells, write `uniform({{{cells}}})`"
        raise NotationError("these may be the sides of a rectangle, or two cells of a table", call.span, hint)
    looks = {_look(scope, item) for item in group.items}
    if _Look.MEMBER in looks or (_Look.WORD in looks and looks <= {_Look.WORD, _Look.CAPITAL}):
        return None
    if _Look.FORMULA in looks or looks == {_Look.NUMBER}:
        return group
    name, (low, high) = call.name.text, map(to_text, group.items)
    readings = [f"{name}({{{low}, {high}}})", f"{name}(min = {low}, max = {high})"]
    raise NotationError("these may be two values, or the ends of an interval", call.span, readings=readings)


def are_like_labels(scope: Scope, ends: Iterable[ast.Expr]) -> bool:
    """Whether they are all words or capitals that name no number, as in `[sun, rain]` and `[H, T]`."""
    return {_look(scope, each) for each in ends} <= {_Look.WORD, _Look.CAPITAL}


def _refuse_ends_in_braces(call: ast.Call) -> None:
    """Some books write `U{1, 6}` or `U{1, n}` for a die."""
    match call.group:
        case ast.Group("{", (ast.Number(low), ast.Number(high) | ast.Name(high))) if call.name.text != "uniform":
            are_apart = (low + high).isdecimal() and len(low + high) < 30 and int(high) - int(low) > 1
            if are_apart or (low in ("0", "1") and high in ("n", "N", "m", "k")):
                readings = [f"uniform({low}..{high})", f"uniform({{{low}, {high}}})"]
                raise NotationError("these may be the ends of a range, or two values", call.span, readings=readings)


def _is_in_square_brackets(item: ast.Expr) -> bool:
    """Whether it is a pair such as `[0, 1]`, which does not start with a label."""
    match item:
        case ast.Group("[", (ast.Number() | ast.Prefix(), _)):
            return item.span.text.startswith("[")
    return False


def _look(scope: Scope, item: ast.Expr) -> _Look:
    inner = ast.lone(item)
    if isinstance(inner, ast.IntegerRange | ast.Group | ast.Entry) or (isinstance(inner, ast.Name) and inner.quoted):
        return _Look.MEMBER
    if not isinstance(inner, ast.Name):
        return _Look.FORMULA
    if inner is not item:  # brackets are how a list names a variable
        return _Look.UNCLEAR
    name = spelled_out(scope, inner)
    if isinstance(index := scope.bound.meaning(name.text), Const | ValueSymbol):
        return _Look.WORD if scope.kind(index) is Kind.LABEL else _Look.NUMBER
    if known := exactly(scope, name):
        variable = scope.model.variables.get(known)
        if variable is None or variable.kind in (Kind.NUMBER, Kind.OPEN):
            return _Look.NUMBER
    elif name.text == "pi" or re.fullmatch(r"[α-ω]_?\d+", name.text):
        return _Look.NUMBER
    elif len(name.text) == 1 and name.text.islower():
        is_a_label = any(value == name.text for _, value in scope.names.values_in_any_case(name.text))
        return _Look.UNCLEAR if is_a_label else _Look.NUMBER
    if re.fullmatch(r"[a-z]_?\d+", name.text):
        return _Look.UNCLEAR
    return _Look.CAPITAL if len(name.text) == 1 and name.text.isupper() else _Look.WORD


def _may_be_labels(scope: Scope, low: str, high: str) -> bool:
    are_new = {low, high} <= set(scope.new_parameters)
    return are_new and re.fullmatch("[a-z]{2}", low + high) is not None and (low, high) != ("a", "b")


def offer_a_list(scope: Scope, law: ContinuousUniform) -> None:
    """Between two whole numbers a die may have been meant, and by two new letters such as `h` and `t`, a coin."""
    match fold(law.low, {}), fold(law.high, {}):
        case Param(low), Param(high) if _may_be_labels(scope, low, high):
            scope.notes.append(
                f"`uniform({low}, {high})` is continuous; for two values only, write `uniform({{{low}, {high}}})`"
            )
        case Const(int(first)), Const(int(last)):
            low, high = exact_text(first), exact_text(last)
            scope.notes.append(
                f"`uniform({low}, {high})` is continuous; for whole numbers only, write `uniform({low}..{high})`"
            )

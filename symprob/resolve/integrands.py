"""Formulas in dummy variables, such as an integrand or a stated density, and the ranges that go with them.

In one, `x` is never times, and letters that run into a dummy are factors: `cxy`, `θx`, `λe^(-λx)`.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from symprob.errors import Edit, NamingError, NotationError
from symprob.model.dummies import free_dummies
from symprob.model.functions import function_called
from symprob.model.names import canonical
from symprob.model.terms import DummyVariable, Term, all_of, conjuncts, free_symbols, is_op, op, parameters_in
from symprob.resolve import constants, new_names
from symprob.resolve.lookup import is_known
from symprob.resolve.scope import Scope, Want, index_key
from symprob.syntax import ast
from symprob.syntax.latex_text import GREEK

_WHOLE_LINE = ast.Name("R")
_INFINITY, _MINUS_INFINITY = op("oo"), op("neg", op("oo"))


def dummy_for(name: ast.Name) -> DummyVariable:
    return DummyVariable(canonical(name.text))


@contextmanager
def in_a_formula(scope: Scope, names: Sequence[ast.Name]) -> Iterator[None]:
    """Inside, each name is a dummy variable."""
    before, scope.is_in_a_formula = scope.is_in_a_formula, True
    try:
        with scope.binding({index_key(name.text): dummy_for(name) for name in names}):
            yield
    finally:
        scope.is_in_a_formula = before


def factors_in(scope: Scope, name: ast.Name, is_raised: bool) -> list[str]:
    """The letters that a name in a formula multiplies. Empty if it is one name."""
    text, parts = name.text, new_names.letters(name.text)
    if not parts or name.quoted or text in constants.CONSTANTS or function_called(text) or is_known(scope, name):
        return []
    if is_raised and parts[-1] == "e" and constants.is_free(scope, "e"):
        return parts if len(parts) == 2 or new_names.may_multiply_symbols(scope, parts[:-1]) else []
    return parts if new_names.may_multiply_symbols(scope, parts) else []


def prepare(scope: Scope, formula: ast.Expr) -> None:
    """Refuse `2e-2x` and `sinx`, and add the new coefficients that stand only inside longer names."""
    nodes = list(ast.walk(formula))
    bases = (node.base for node in nodes if isinstance(node, ast.Power))
    raised, inner = set(map(id, bases)), ast.bound_by(*nodes)
    for node in nodes:
        if isinstance(node, ast.Product):
            _refuse_power_of_ten(node)
        elif isinstance(node, ast.Sum):
            _refuse_lowered_exponent(scope, node)
        elif isinstance(node, ast.Name) and not node.quoted and not is_known(scope, node):
            _refuse_hidden_dummy(scope, node, nodes)
        parts = factors_in(scope, node, id(node) in raised) if isinstance(node, ast.Name) and scope.may_create else []
        for part in (ast.Name(text, span=node.span) for text in parts if text.islower() and text not in inner):
            if not is_known(scope, part) and not constants.is_free(scope, part.text):
                _refuse_lookalike(scope, part)
                new_names.new_parameter(scope, part)


def _dummies(scope: Scope) -> list[str]:
    return [each.name for each in scope.bound.values() if isinstance(each, DummyVariable)]


def _refuse_hidden_dummy(scope: Scope, name: ast.Name, nodes: Sequence[ast.Node]) -> None:
    """As a new constant, `sinx`, `pix` or `x2` would take the variable out of the formula."""
    text = name.text
    for dummy in () if function_called(text) or text in GREEK else _dummies(scope):
        head, found, power = text.rpartition(dummy)
        words = (head[at:] for at in range(min(len(head), 2)) if found and not power)  # after any coefficient
        word = next((each for each in words if len(each) > 1 and (function_called(each) or each in GREEK)), "")
        if word:
            factor = f"{word}({dummy})" if function_called(word) else f"{GREEK[word]} {dummy}"
            meant = f"{head.removesuffix(word)} {factor}".lstrip()
        elif found and len(head) < 2 and re.fullmatch("[2-9]", power) and "_" not in name.span.text:
            if ast.Name(f"{head}{dummy}{int(power) - 1}") in nodes:  # the ends `x1` and `x2`
                continue
            meant = f"{head} {dummy}^{power}".lstrip()
        else:
            continue
        hint = f"for one unknown number, declare `param {text}`"
        edits = [Edit.above(name.span, f"param {text}")]
        raise NamingError(f"`{text}` is new, and looks like `{meant}`", name.span, hint, [meant], edits)


def _refuse_lowered_exponent(scope: Scope, terms: ast.Sum) -> None:
    """`ce-x` and `e-2x` may have lost their raised places too."""
    for before, sign, after in zip(terms.operands, terms.operators, terms.operands[1:], strict=False):
        last = before.operands[-1] if isinstance(before, ast.Product) else before
        last = last.operand if isinstance(last, ast.Prefix) else last
        if sign != "-" or before.span.end + 1 != after.span.start or not isinstance(last, ast.Name):
            continue
        ends_in_e = last.text.endswith("e") and len(last.text) <= 3 and constants.is_free(scope, "e")
        letters = {part for name in ast.names_under(after) for part in new_names.letters(name) or [name]}
        if ends_in_e and not (last.text != "e" and is_known(scope, last)) and not letters.isdisjoint(_dummies(scope)):
            head, rest = " ".join(last.text), after.span.text
            readings = [f"{head}^(-{rest})", f"{head} - {rest}"]
            raise NotationError("this may be a power of `e`, or a difference", last.span.to(after.span), "", readings)


def _refuse_lookalike(scope: Scope, name: ast.Name) -> None:
    for variable in scope.names.variables_in_any_case(name.text):
        if variable in scope.model.infinite:
            raise new_names.lookalike(name.text, variable, name.span)


def _refuse_power_of_ten(product: ast.Product) -> None:
    """Text that is copied from a page loses its raised places, so `2e-2x` may be `2e^(-2x)`."""
    for before, operator, factor in zip(product.operands, product.operators, product.operands[1:], strict=False):
        number = before.operand if isinstance(before, ast.Prefix) else before
        found = re.fullmatch(r"([\d.]+)e([-+]?[\d.]+)", number.text) if isinstance(number, ast.Number) else None
        if found and operator in ("", " "):
            (head, exponent), rest = found.groups(), factor.span.text
            readings = [f"{head} e^({exponent}{rest})", f"{head} * 10^({exponent}) {rest}"]
            raise NotationError(
                "this `e` may be the constant, or a power of 10", number.span.to(factor.span), "", readings
            )


def plain_conditions(conditions: ast.Exprs) -> ast.Exprs:
    """The conditions of a range, with `x in [0, 1]` as inequalities, and without `x in R`."""
    found: list[ast.Expr] = []
    for condition in (part for each in conditions for part in ast.joined_by_and(each)):
        match condition:
            case ast.Comparison((name, ast.Group("(" | "[", (low, high), ()) as interval), ("in",)):
                found.append(ast.Comparison((low, name, high), ast.links_of(interval), span=condition.span))
            case ast.Comparison((_, ast.Name() as values), ("in",)):
                if values != _WHOLE_LINE:
                    hint = "write its ends, as in `x > 0`, `n in 0..` or `n in 1..`"
                    raise NamingError(f"it is not clear which numbers `{values.text}` holds", values.span, hint)
            case _:
                found.append(condition)
    return tuple(found)


def as_whole_range(condition: ast.Expr) -> tuple[ast.Expr, ast.Expr | None]:
    """`1 <= n <= 5` and the `n` that must be whole, for `n in 1..5`. Any other condition is as it was."""
    match condition:
        case ast.Comparison((name, ast.IntegerRange(first, last)), ("in" | "=",)):
            return ast.Comparison((first, name, last), ("<=", "<="), span=condition.span), name
    return condition, None


def require_a_whole_start(scope: Scope, first: ast.Expr) -> None:
    """The range `1/2..` may step from 1/2, or take the whole numbers from 1."""
    start = scope.filled_in(scope.number(first), first, keep_parameters=True)
    if not (start == _MINUS_INFINITY or parameters_in(start) or free_dummies(start) or free_symbols(start)):
        scope.whole_number(first)


def condition_term(scope: Scope, condition: ast.Expr) -> Term:
    """One condition of a range, without the bounds at infinity, which every number meets."""
    term = scope.as_event(scope.resolve(condition, Want.ANY), condition)
    return all_of(part for part in conjuncts(term) if not _is_a_bound_at_infinity(part))


def _is_a_bound_at_infinity(link: Term) -> bool:
    if not is_op(link, "<", "<=", ">", ">="):
        return False
    low, high = link.operands[:: 1 if link.operator.startswith("<") else -1]
    return low != high and (low == _MINUS_INFINITY or high == _INFINITY)

"""Functions that the parser takes for factors, as in `sin x`, `cos^2(x)`, `Φ^{-1}(0.9)` and `f_{X,Y}(x, y)`."""

from dataclasses import replace
from typing import NamedTuple

from symprob.errors import NotationError
from symprob.model.functions import function_called
from symprob.resolve.calls import MOMENTS, function_name, is_of_events
from symprob.resolve.densities import INVERSE, Densities
from symprob.resolve.families import bare_families
from symprob.resolve.lists import families_in, holds_a_variable
from symprob.resolve.scope import Scope
from symprob.source import Span
from symprob.syntax import ast

_TAKE_NO_BRACKETS = ("sin", "cos", "tan", "arctan", "arcsin")
_INVERSES = {"Φ": "Phi_inv", "Phi": "Phi_inv", "tan": "arctan", "sin": "arcsin"}
_HALF = ast.Product((ast.Number("1"), ast.Number("2")), ("/",))


def may_be_applied(name: str) -> bool:
    """Whether `Applications` has anything to do where this name stands."""
    return name[:1] in ("f", "F") or name in (*_TAKE_NO_BRACKETS, *_INVERSES, "median", "mode")


class Applications(NamedTuple):
    """Writes out such calls in one statement, along with its densities, medians and modes."""

    scope: Scope
    densities: Densities

    def written_out(self, node: ast.Node) -> ast.Node:
        match node:
            case ast.Product():
                return self._product(node)
            case ast.Density():
                return node
            case ast.Call(ast.Name("median", False) as name, ast.Group(_, (item,)) as group) if self._is_free(name):
                if not self._is_a_list(item):
                    group = replace(group, items=(item, _HALF))
                    return replace(node, name=replace(name, text="quantile"), group=group)
            case ast.Call(ast.Name("mode", False) as name, ast.Group("(", (item,))) if self._is_free(name):
                if holds_a_variable(self.scope, item) and not self._is_a_list(item):
                    return replace(node, name=replace(name, text="map"))
            case ast.Call(name, group):
                return self.densities.applied(name, group) or node
        return node

    def _is_a_list(self, item: ast.Expr) -> bool:
        is_listed = isinstance(item, ast.Group) and len(item.items) > 1
        return is_listed or any(families_in(item)) or any(bare_families(self.scope, item))

    def _is_free(self, name: ast.Name) -> bool:
        names = self.scope.names
        is_taken = name.text in self.scope.bound or names.spelled(name.text) or names.values_in_any_case(name.text)
        return not (name.quoted or is_taken or name.text in self.densities.alone)

    def _product(self, product: ast.Product) -> ast.Expr:
        """From the right, so that in `sin x cos x` the cosine is one factor by the time that the sine is read."""
        rest: list[tuple[str, ast.Expr]] = []  # the factors so far, the leftmost last, each with the sign before it
        for operator, operand in zip(("*", *product.operators)[::-1], product.operands[::-1], strict=True):
            callee = operand.operand if isinstance(operand, ast.Prefix) else operand
            call = self._applied(callee, rest) if rest and rest[-1][0] == " " else None
            if call and isinstance(operand, ast.Prefix):
                call = replace(operand, operand=call, span=operand.span.to(call.span))
            rest.append((operator, call or operand))
        operators, operands = zip(*rest[::-1], strict=True)
        return replace(product, operands=operands, operators=operators[1:]) if operators[1:] else operands[0]

    def _applied(self, callee: ast.Expr, rest: list[tuple[str, ast.Expr]]) -> ast.Expr | None:
        """The call that starts with `callee`, if it is a function. Its argument is taken off `rest`."""
        following = rest[-1][1]
        argument = (
            following.base if isinstance(following, ast.Power) and isinstance(following.base, ast.Group) else following
        )
        call: ast.Expr | None = self.densities.applied(callee, argument)
        name, exponent = (callee.base, callee.exponent) if isinstance(callee, ast.Power) else (callee, None)
        if call is None and isinstance(name, ast.Name) and self._is_a_function(name, exponent, argument):
            if not isinstance(argument, ast.Group):
                following = argument = self._bare_argument(callee, rest)
            if exponent == INVERSE:
                name, exponent = replace(name, text=_INVERSES[name.text]), None
            group = argument if isinstance(argument, ast.Group) else ast.bracketed(argument)
            call = ast.Call(name, group, span=callee.span.to(argument.span))
            call = ast.Power(call, exponent, span=call.span) if exponent else call
        if call is None:
            return None
        rest.pop()
        return (
            ast.Power(call, following.exponent, span=call.span.to(following.span))
            if isinstance(following, ast.Power) and following is not argument
            else call
        )

    def _is_a_function(self, name: ast.Name, exponent: ast.Expr | None, argument: ast.Expr) -> bool:
        if exponent == INVERSE:
            return name.text in _INVERSES and self._is_free(name)
        is_a_power = exponent is None or (isinstance(exponent, ast.Number) and exponent.text.isdecimal())
        return name.text in _TAKE_NO_BRACKETS and is_a_power and self._is_free(name)

    def _bare_argument(self, callee: ast.Expr, rest: list[tuple[str, ast.Expr]]) -> ast.Expr:
        """The `x` of `sin x` or the `2x` of `sin 2x`, which is left as the last of `rest`."""
        if len(rest) > 1 and rest[-2][0] == "" and isinstance(number := rest[-1][1], ast.Number):
            letter = rest[-2][1]
            rest[-2:] = [(" ", ast.Product((number, letter), ("",), span=number.span.to(letter.span)))]
        argument = rest[-1][1]
        last = argument.operands[-1] if isinstance(argument, ast.Product) else argument
        last = last.base if isinstance(last, ast.Power) else last
        operator, after = rest[-2] if len(rest) > 1 else ("*", argument)
        goes_on = operator == "/" or (operator in ast.BESIDE and not _is_a_call(after))
        if isinstance(last, ast.Call) and last.group.bracket == "(" and not _is_a_call(last):
            hint = f"put its argument in brackets, as in `{callee.span.text}(x)`"
            raise NotationError(
                f"it is not clear how far this `{callee.span.text}` reaches", callee.span.to(last.span), hint
            )
        if goes_on and not (operator == "/" and _is_a_call(after)):
            whole = callee.span.to(after.span)
            readings = [
                whole.replacing(part, f"({part.text})") for part in (argument.span.to(after.span), argument.span)
            ]
            raise NotationError(f"it is not clear how far this `{callee.span.text}` reaches", whole, readings=readings)
        return argument


def _is_a_call(factor: ast.Expr) -> bool:
    factor = factor.base if isinstance(factor, ast.Power) else factor
    return isinstance(factor, ast.Density) or (isinstance(factor, ast.Call) and bool(function_called(factor.name.text)))


def random_parts(nodes: list[ast.Node]) -> list[Span]:
    """The places among these nodes in which a variable stands for itself: a `let`, a probability or a moment."""
    held = (node.group for node in nodes if isinstance(node, ast.Call) and _takes_variables(node))
    return [each.span for each in (*held, *(node.definition for node in nodes if isinstance(node, ast.Let)))]


def _takes_variables(call: ast.Call) -> bool:
    return is_of_events(call) or function_name(call) in (*MOMENTS, "quantile", "median")


def names_alone(nodes: list[ast.Node]) -> set[str]:
    """The names among these nodes that stand somewhere with nothing after them to take as an argument."""
    applied = {id(node.name) for node in nodes if isinstance(node, ast.Call)}
    for product in (node for node in nodes if isinstance(node, ast.Product)):
        for operand, operator in zip(product.operands, product.operators, strict=False):
            callee = operand.operand if isinstance(operand, ast.Prefix) else operand
            if operator == " ":
                applied.add(id(callee.base if isinstance(callee, ast.Power) else callee))
    return {node.text for node in nodes if isinstance(node, ast.Name) and id(node) not in applied}

"""The variable of a bracket such as `[x^3/3]_0^1`, and how far a `d/dx` reaches."""

from dataclasses import replace
from typing import NamedTuple

from symprob.errors import NotationError
from symprob.model.functions import function_called
from symprob.resolve import calls, constants
from symprob.resolve.new_names import letters
from symprob.resolve.scope import Scope
from symprob.source import Span
from symprob.syntax import ast
from symprob.syntax.latex_text import GREEK

_USUAL_VARIABLES = frozenset("stuvwxyz")


class Brackets(NamedTuple):
    """Names the variable of each bracket in one statement."""

    scope: Scope
    binders: list[ast.Node]  # its sums, integrals, derivatives and loops, in the order written

    def written_out(self, node: ast.Node) -> ast.Node:
        match node:
            case ast.Calculus("bracket", None):
                return replace(node, variable=ast.Name(self._variable_of(node), span=node.span))
            case ast.Calculus("derivative", ast.Name(variable), _, ast.Product((ast.Group() as first, *rest))):
                if first.span.text[:1] in "([" and any(variable in self._names(each) for each in rest):
                    raise _unclear_reach(node, first.span, node.body.span)
            case ast.Sum(terms):
                self._refuse_loose_terms(terms)
        return node

    def _refuse_loose_terms(self, terms: ast.Exprs) -> None:
        """`d/dx 1 - e^(-x)` may be meant of both terms. `d/dx (x^2) + x` and `d/dx F(x) + x` are not."""
        for at, term in enumerate(terms[:-1]):
            while isinstance(term, ast.Product | ast.Prefix):
                term = term.operands[-1] if isinstance(term, ast.Product) else term.operand
            if not (_is(term, "derivative") and isinstance(term, ast.Calculus) and term.variable):
                continue
            is_closed = isinstance(term.body, ast.Call | ast.Calculus) or (
                isinstance(term.body, ast.Group) and term.body.span.text[:1] in "(["
            )
            if not is_closed and not any(_is(node, "derivative") for node in ast.walk(terms[at + 1])):
                raise _unclear_reach(term, term.body.span, term.body.span.to(terms[-1].span))

    def _names(self, body: ast.Expr) -> list[str]:
        """The names of numbers in it, each letter of a product by itself, without those that it binds."""
        scope, nodes = self.scope, list(ast.walk(body))
        inner = [node for node in nodes if not _is(node, "derivative")]
        bound = ast.bound_by(*inner)
        functions = {id(node.name) for node in nodes if isinstance(node, ast.Call) and _is_a_function(scope, node)}
        texts = [node.text for node in nodes if isinstance(node, ast.Name) and id(node) not in functions]
        are_whole = (text in GREEK or text in constants.CONSTANTS or scope.names.spelled(text) for text in texts)
        parts = (
            part
            for text, whole in zip(texts, are_whole, strict=True)
            for part in ([] if whole else letters(text)) or [text]
        )
        names = (part for part in parts if part not in bound and part not in scope.model.variables)
        return list(dict.fromkeys(name for name in names if not constants.is_free(scope, name)))

    def _variable_of(self, bracket: ast.Calculus) -> str:
        """Its one free name, or else the variable of the integral before it."""
        around = (each for each in self.binders if each.span.holds(bracket.span) and each.span != bracket.span)
        bound = ast.bound_by(*around)
        names = [name for name in self._names(bracket.body) if name not in bound and name not in self.scope.bound]
        free = [name for name in names if name not in self.scope.names.quantities]
        if free and _USUAL_VARIABLES.isdisjoint(free):  # a new `c` is no likelier than a declared `x`
            free = [name for name in names if name in free or name in _USUAL_VARIABLES]
        before = [name for name in self._integrated_before(bracket.span) if name not in bound]
        shared = [name for name in before if name in names]
        for candidates in (shared, free, before if not free else [], names):
            if len(candidates) == 1:
                return candidates[0]
        lower, upper = (limit.span.text for limit in bracket.limits)
        body = bracket.body.span.text
        readings = [f"[{body}]_{{{name} = {lower}}}^{{{upper}}}" for name in (shared or free or names)[:3]]
        hint = "" if readings else "name it in the lower limit, as in `[x^2]_{x=0}^{1}`"
        raise NotationError("it is not clear which name these limits are for", bracket.span, hint, readings)

    def _integrated_before(self, place: Span) -> list[str]:
        """The variables of the integrals in the nearest earlier step that has any."""
        integrals = [each for each in self.binders if _is(each, "integral") and each.span.end <= place.start]
        last = max(integrals, key=lambda each: (each.span.end, -each.span.start), default=None)
        start = last.span.source.text.rfind("=", 0, last.span.start) if last else 0
        near = (each for each in integrals if each.span.end > start)
        return sorted(ast.bound_by(*near))


def _is(node: ast.Node, operator: str) -> bool:
    return isinstance(node, ast.Calculus) and node.operator == operator


def _is_a_function(scope: Scope, call: ast.Call) -> bool:
    text = call.name.text
    is_named = function_called(text) or calls.function_name(call) in (*calls.MOMENTS, "quantile") or text in ("P", "Pr")
    return isinstance(call, ast.Density) or (bool(is_named) and text not in scope.names.quantities)


def _unclear_reach(derivative: ast.Calculus, near: Span, far: Span) -> NotationError:
    whole = derivative.span.to(far)
    narrow = derivative.span.to(near)
    readings = [whole.replacing(far, f"({far.text})"), whole.replacing(narrow, f"({narrow.text})")]
    return NotationError("it is not clear how far this derivative reaches", whole, readings=readings)

"""Spellings whose meaning depends on the model: dots that end in a name, `P_X(1)`, `f(x)`, and `Y = X + 10`."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

from symprob.deferred import regex
from symprob.errors import ModelError, NamingError, NotationError
from symprob.model.functions import function_called
from symprob.model.variables import Kind, Variable
from symprob.resolve import cues
from symprob.resolve.applications import Applications, may_be_applied, names_alone, random_parts
from symprob.resolve.brackets import Brackets
from symprob.resolve.densities import Densities, value_for
from symprob.resolve.lists import from_the_first_member, known_whole_number, plain_name
from symprob.resolve.lookup import exactly, is_known, variable_named
from symprob.resolve.new_names import letters
from symprob.resolve.observed_lists import with_lists_observed
from symprob.resolve.sample_notation import RankedMembers, has_a_rank
from symprob.resolve.scope import Scope
from symprob.resolve.statistic_names import StatisticNames
from symprob.resolve.uses import Position, uses_in
from symprob.source import Span
from symprob.syntax import ast
from symprob.syntax.dots import without_dots

_N = TypeVar("_N", bound=ast.Node)

_MASS = regex(r"(?:Pr?|p)_([^\W\d_]\w*)")
_COUNTING_UP = [[ast.Number(str(start + at)) for at in range(terms)] for start in (0, 1) for terms in (1, 2, 3, 4)]


def in_full(scope: Scope, node: _N) -> _N:
    """The tree with its dots written out, `P(X = 1)` for `P_X(1)`, and each function and density as a call."""
    if (text := node.span.unquoted) and not scope.model.chains and not cues.A_SHORTHAND.search(text):
        return node
    node = _written_out(scope, node)
    if scope.model.chains.totals:
        from symprob.resolve.chain_times import without_totals

        node = without_totals(scope, node)
    if cues.A_RANDOM_END.search(node.span.text):
        from symprob.resolve.random_sums import with_random_sums

        node = with_random_sums(scope, node)
    if scope.model.chains:
        from symprob.resolve.chain_times import with_times_read

        return with_times_read(scope, node)
    return node


def _written_out(scope: Scope, node: _N) -> _N:
    if "_" in node.span.text and cues.A_NUMBERED_VALUE.search(node.span.text):
        from symprob.resolve.numbered_values import with_plain_values

        node = with_plain_values(scope, node)
    if cues.A_LEFT_OUT_START.search(node.span.text):
        node = ast.rebuilt(node, partial(from_the_first_member, scope))
    if not node.span.text or cues.A_CALL.search(node.span.text):
        node = _with_calls_written_out(scope, node)
    if cues.AN_OBSERVED_LIST.search(node.span.text):
        node = with_lists_observed(scope, node)
    if node.span.text and not cues.A_MASS_OR_DOTS.search(node.span.text):
        return node
    nodes = list(ast.walk(node))
    called = {id(each.name) for each in nodes if isinstance(each, ast.Call)}
    alone = {each.text for each in nodes if isinstance(each, ast.Name) and id(each) not in called}
    binders = [each for each in nodes if ast.indices_of(each)]
    node = ast.rebuilt(node, _Masses(scope, alone, ast.bound_by(*binders)).written_out)
    if ast.Dots() not in nodes:
        return node
    node = ast.rebuilt(node, partial(_with_an_open_range, scope, binders))
    return without_dots(node, partial(_end, scope, binders))


def _with_an_open_range(scope: Scope, binders: list[ast.Node], node: ast.Node) -> ast.Node:
    """`{1..n}` for `{1, 2, …, n}`, where n has no known value. A new capital may be a label, as a card's K is."""
    match node:
        case ast.Group("{", (*first, ast.Dots(), last), ()) if first in _COUNTING_UP:
            match ast.lone(last):
                case (ast.Name() as size) | ast.Sum((ast.Name() as size, ast.Number())):
                    if (len(size.text) == 1 and size.text.islower()) or is_known(scope, size):
                        try:
                            _end(scope, binders, last)
                        except ModelError:
                            whole = ast.IntegerRange(first[0], last, span=first[0].span.to(last.span))
                            return replace(node, items=(whole,))
    return node


def _with_calls_written_out(scope: Scope, node: _N) -> _N:
    nodes = list(ast.walk(node))
    if any(isinstance(each, ast.Piecewise) for each in nodes):  # its head is no density yet
        return node
    node = ast.rebuilt(node, StatisticNames(scope, node).written_out)
    if any(map(has_a_rank, nodes)):
        node = ast.rebuilt(node, RankedMembers(scope, node).written_out)
    if any(isinstance(each, ast.Name) and may_be_applied(each.text) for each in nodes):
        node = ast.rebuilt(
            node, Applications(scope, Densities(scope, names_alone(nodes), random_parts(nodes))).written_out
        )
    if any(isinstance(each, ast.Calculus) for each in nodes):
        node = ast.rebuilt(node, Brackets(scope, [each for each in nodes if ast.indices_of(each)]).written_out)
    return node


def _end(scope: Scope, binders: list[ast.Node], expr: ast.Expr) -> int | None:
    """None if it depends on an index of a loop or a `for all`, whose turns write the dots out."""
    for binder in (each for each in reversed(binders) if each.span.holds(expr.span) or isinstance(each, ast.Statement)):
        if indices := ast.bound_by(binder) & ast.names_under(expr):
            if isinstance(binder, ast.Statement):
                return None
            hint = f"write a range, as in `X[1..{min(indices)}]`, or a sum inside this one"
            raise ModelError(f"dots cannot end in `{min(indices)}`, which is an index here", expr.span, hint)
    try:
        return known_whole_number(scope, expr)
    except (ModelError, NamingError, NotationError):
        hint = "state its value above, as in `n = 5`, or end the dots with a number"
        raise ModelError("the end of these dots must be a known whole number", expr.span, hint) from None


class _Masses(NamedTuple):
    """Reads the mass functions of one statement."""

    scope: Scope
    alone: set[str]  # the names that stand somewhere without brackets, as in `p_A (1 - p_A)`, and so are numbers
    indices: set[str]  # those that the statement binds

    def written_out(self, node: ast.Node) -> ast.Node:
        if isinstance(node, ast.Product):
            return self._joint(node)
        if not isinstance(node, ast.Call) or node.name.quoted or not (found := _MASS.fullmatch(node.name.text)):
            return node
        if node.name.text in self.alone or is_known(self.scope, node.name):
            return node
        names = letters(found[1]) if len(node.group.items) > 1 else [found[1]]
        variables = ast.Group("[", tuple(ast.Name(name, span=node.name.span) for name in names))
        return self._mass(node.name, variables, node.group) or node

    def _joint(self, product: ast.Product) -> ast.Expr:
        """To the parser, `P_{X,Y}(1, 2)` and `P_{X|Y}(1 | 2)` are a member times a bracket."""
        operands, operators = [product.operands[0]], []
        for operator, operand in zip(product.operators, product.operands[1:], strict=True):
            match operands[-1], operator, operand.base if isinstance(operand, ast.Power) else operand:
                case ast.Call(ast.Name("P" | "p" | "Pr") as name, variables), " ", ast.Group() as values:
                    if variables.bracket == "[" and name.span.source.text.startswith("_", name.span.end):
                        inner = variables.items[0]
                        if mass := self._mass(name, inner if isinstance(inner, ast.Group) else variables, values):
                            operands[-1] = replace(operand, base=mass) if isinstance(operand, ast.Power) else mass
                            continue
            operands.append(operand)
            operators.append(operator)
        return replace(product, operands=tuple(operands), operators=tuple(operators)) if operators else operands[0]

    def _mass(self, name: ast.Name, variables: ast.Group, values: ast.Group) -> ast.Call | None:
        are_alike = (len(variables.items), len(variables.given)) == (len(values.items), len(values.given))
        if values.bracket != "(" or not are_alike:
            return None
        pairs = list(zip(variables.items + variables.given, values.items + values.given, strict=True))
        span = name.span.to(values.span)
        if not all(isinstance(each, ast.Name) and self._may_take(each, value, span) for each, value in pairs):
            return None
        events = tuple(ast.Comparison((it, value_for(it, value)), ("=",), span=value.span) for it, value in pairs)
        group = replace(values, items=events[: len(values.items)], given=events[len(values.items) :])
        return ast.Call(ast.Name("P", span=name.span), group, span=span)

    def _may_take(self, variable: ast.Name, value: ast.Expr, span: Span) -> bool:
        """False where the brackets are more likely a factor, as in `p_A (1 - q)`."""
        scope = self.scope
        if variable.text in scope.names.quantities:
            return False
        known = scope.model.variables.get(exactly(scope, variable) or "")
        if known and not (isinstance(value, ast.Name) and value.text in self.indices):
            _refuse_random_value(scope, known, value, span)
        if isinstance(value.operand if isinstance(value, ast.Prefix) else value, ast.Number | ast.Name):
            return known is not None or variable.text[0].isupper()
        names = (node for node in ast.walk(value) if isinstance(node, ast.Name) and node.text not in self.indices)
        is_a_value = all(is_known(scope, each) or variable_named(scope, each) for each in names)
        return known is not None and known.kind is not Kind.EVENT and is_a_value


def _refuse_random_value(scope: Scope, variable: Variable, value: ast.Expr, span: Span) -> None:
    """Some books write `P_B(A)` for `P(A | B)`, and `P_X(X > 1)` for `P(X > 1)`."""
    is_new = isinstance(value, ast.Name) and value.text[:1].isupper() and not is_known(scope, value)
    if is_random_text(scope, value) or (variable.kind is Kind.EVENT and is_new):
        shown = value.span.text
        reading = f"P({shown} | {variable.name})" if variable.kind is Kind.EVENT else f"P({shown})"
        message = f"a mass function takes a value of `{variable.name}`, and `{shown}` is random"
        raise NotationError(message, span, readings=[reading])


def as_definition(scope: Scope, statement: ast.Statement) -> ast.Let | None:
    """The `let` that an equation is, if one side is a new name and the other is random."""
    for candidate in statement.definitions:
        with suppress(ModelError, NamingError, NotationError):  # the equation will give the same error
            name = plain_name(scope, candidate.name)
            if name is None or is_known(scope, name):
                continue
            if not is_random_text(scope, candidate.definition) and not _is_a_prediction(scope, name, candidate):
                continue
            if (other := plain_name(scope, ast.lone(candidate.definition))) and _may_be_a_value(scope, name, other):
                continue
            return replace(candidate, span=statement.span)
    return None


def _is_a_prediction(scope: Scope, name: ast.Name, let: ast.Let) -> bool:
    """Whether it is like `G = E[X | Y]`, with a capital on the left and a variable that is no event after the bar."""
    has_a_bar = any(isinstance(node, ast.Group) and node.given for node in ast.walk(let.definition))
    if not (has_a_bar and name.text[:1].isupper()) or name.span.start > let.definition.span.start:
        return False
    given = (use for use in uses_in(scope, ast.Relation(let.definition)) if use.is_given)
    variables = filter(None, (scope.model.variables.get(use.key) for use in given))
    return any(each.kind is not Kind.EVENT and not scope.model.provisional(each.name) for each in variables)


def _may_be_a_value(scope: Scope, name: ast.Name, variable: ast.Name) -> bool:
    """`Weather = Snow` and `X = k` look like evidence, and define nothing."""
    known = scope.model.variables.get(exactly(scope, variable) or "")
    return known is not None and (known.kind is Kind.LABEL or not name.text[:1].isupper())


def is_random_text(scope: Scope, expr: ast.Expr) -> bool:
    """Whether a variable stands in it outside `P( )` and `E[ ]`, or a family of them does under a function."""
    variables, names = scope.model.variables, scope.names
    if not variables or isinstance(expr, ast.Number):
        return False
    lists = [node.group.span for node in ast.walk(expr) if isinstance(node, ast.Call) and _takes_a_list(node)]
    for use in uses_in(scope, ast.Relation(in_full(scope, expr))):
        if use.position is not Position.NUMBER or use.key in names.quantities:
            continue
        family, parts = use.key.removesuffix("[]"), letters(use.key)
        is_listed = family != use.key or any(span.holds(use.name.span) for span in lists)
        members = [each for each in names.members_in_any_case(family) if each.startswith(family)] if is_listed else []
        factors = parts if all(map(names.spelled, parts)) else []
        if any(name in variables for name in (*names.spelled(use.key), *members, *factors)):
            return True
    return False


def _takes_a_list(call: ast.Call) -> bool:
    return (function := function_called(call.name.text)) is not None and function.arity is None

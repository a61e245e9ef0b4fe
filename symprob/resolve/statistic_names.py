"""What books call a statistic without defining it: the sample mean `\\bar{X}`, and the moments `μ_X` and `σ_X`.

As new names they would be free, and so make a true step wrong.
"""

from typing import NamedTuple

from symprob.deferred import regex
from symprob.model.names import canonical
from symprob.model.variables import Kind
from symprob.resolve.families import members_of
from symprob.resolve.lookup import is_known
from symprob.resolve.sample_notation import A_BAR
from symprob.resolve.scope import Scope
from symprob.syntax import ast

_MOMENT = regex(r"(?:(?P<mean>μ|mu)|σ|sigma)_(?P<variable>[A-Z]\w*)")


class StatisticNames(NamedTuple):
    """Writes out those of one statement."""

    scope: Scope
    statement: ast.Node

    def written_out(self, node: ast.Node) -> ast.Node:
        match node:
            case ast.Prefix("not", operand) | ast.Suffix("'", operand) if A_BAR.search(node.span.text):
                if isinstance(name := ast.lone(operand), ast.Name) and self._is_a_sample(name):
                    return _call("mean", name.text, node)
            case ast.Name(text, False) if found := _MOMENT.fullmatch(text):
                if self._is_a_moment(node, canonical(found["variable"])):
                    return _call("E" if found["mean"] else "SD", found["variable"], node)
        return node

    def _is_a_sample(self, name: ast.Name) -> bool:
        """Whether it is a family of numbers, which have no complement."""
        members = [self.scope.model.variables.get(each) for each in members_of(self.scope, name).values()]
        return bool(members) and all(each and each.kind is Kind.NUMBER for each in members)

    def _is_a_moment(self, name: ast.Name, variable: str) -> bool:
        """In a fact, as in `E[X] = μ_X`, it is a new parameter."""
        scope, statement = self.scope, self.statement
        if isinstance(statement, ast.Let):
            may_be_one = statement.name != name
        else:
            may_be_one = scope.is_a_claim or (isinstance(statement, ast.Relation) and not scope.may_create)
        if not may_be_one or is_known(scope, name) or variable in scope.names.quantities:
            return False
        return variable in scope.model.variables or variable in ast.names_under(statement)


def _call(function: str, operand: str, written: ast.Node) -> ast.Call:
    span = written.span
    return ast.Call(
        ast.Name(function, span=span), ast.Group("(", (ast.Name(operand, span=span),), span=span), span=span
    )

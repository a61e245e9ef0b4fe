"""What books call a statistic without defining it: the sample mean `\\bar{X}`, and the moments `μ_X` and `σ_X`.

As new names they would be free, and so make a true step wrong.
"""

from typing import NamedTuple

from symprob.deferred import regex
from symprob.errors import NamingError
from symprob.model.names import canonical
from symprob.model.variables import Kind
from symprob.resolve.families import members_of
from symprob.resolve.lists import is_a_family
from symprob.resolve.lookup import is_known
from symprob.resolve.new_names import letters
from symprob.resolve.sample_notation import A_BAR
from symprob.resolve.scope import Scope
from symprob.source import Span
from symprob.syntax import ast
from symprob.syntax.printer import to_text

_MOMENT = regex(r"(?P<letter>(?P<mean>μ|mu)|σ|sigma)_(?P<variable>[A-Z]\w*)")
_OTHER_SPELLING = {"μ": "mu", "mu": "μ", "σ": "sigma", "sigma": "σ"}


class StatisticNames(NamedTuple):
    """Writes out those of one statement."""

    scope: Scope
    statement: ast.Node

    def written_out(self, node: ast.Node) -> ast.Node:
        match node:
            case ast.Prefix("not", operand) | ast.Suffix("'", operand) if A_BAR.search(node.span.text):
                if isinstance(name := ast.lone(operand), ast.Name) and self._is_a_sample(name):
                    return _call("mean", name.text, node)
            case ast.Name(text, False) if pair := self._pair(node):
                readings = [f"Cov({', '.join(pair)})", f"SD({' '.join(pair)})"]
                raise NamingError(f"`{text}` may be a covariance, or the SD of a product", node.span, readings=readings)
            case ast.Name(text, False) if found := _MOMENT.fullmatch(text):
                if self._is_a_moment(node, canonical(found["variable"])):
                    moment = _call("E" if found["mean"] else "SD", found["variable"], node)
                    if rival := self._rival(found["letter"], found["variable"], node.span):
                        message = f"`{text}` may be a moment of `{found['variable']}`, or the model's own"
                        raise NamingError(message, node.span, readings=[to_text(moment), rival])
                    return moment
        return node

    def _pair(self, name: ast.Name) -> list[str]:
        """The two variables of `σ_XY`; otherwise empty."""
        found = _MOMENT.fullmatch(name.text)
        if not found or found["mean"] or self.scope.names.spelled(found["variable"]):
            return []
        pair = letters(found["variable"])
        names = [each for each in pair if self._is_a_moment(name, canonical(each))]
        return pair if len(pair) == 2 and (names == pair or self._is_a_moment(name, found["variable"])) else []

    def _rival(self, letter: str, variable: str, span: Span) -> str | None:
        """What else `μ_K` may be: the model's `mu_K`, or the one of `μ_1`, `μ_2`, … that K picks."""
        scope, model = self.scope, self.scope.model
        if scope.names.spelled(other := f"{_OTHER_SPELLING[letter]}_{variable}"):
            return other
        is_endless = letter in model.families.by_name or letter in model.chains
        has_members = is_endless or is_a_family(scope, letter) or members_of(scope, ast.Name(letter, span=span))
        return f"{letter}[{variable}]" if has_members else None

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

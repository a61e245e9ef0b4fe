"""The variable that an identity sums out: the new `Y` of `check P(A) = sum_y P(A, Y = y)`."""

from dataclasses import replace

from symprob.model.variables import Origin
from symprob.resolve.index_uses import comparisons_in, is_the_index
from symprob.resolve.lookup import is_known, variable_named
from symprob.resolve.new_names import new_variable
from symprob.resolve.scope import Scope, index_key
from symprob.syntax import ast


def declare_summed_out(scope: Scope, claim: ast.Node) -> None:
    """As `var Y` would, for each new capital that is equated with an index that has no range.

    It is for a claim with no facts above it. Below facts, a new name is more likely a slip for a known one.
    """
    sums = (node for node in ast.walk(claim) if isinstance(node, ast.Aggregate) and node.operator == "sum")
    for series, index in ((each, index) for each in sums for index in each.indices if isinstance(index, ast.Name)):
        key = index_key(index.text)
        for comparison in comparisons_in(scope, key, (series.body,)):
            match comparison.operators, [side for side in comparison.operands if not is_the_index(scope, key, side)]:
                case ("=",), [ast.Name(text, False) as name] if text[0].isupper() and "_" not in text:
                    if not is_known(scope, name) and variable_named(scope, index) is None:
                        variable = scope.model.variables[new_variable(scope, name).name]
                        scope.model.put_variable(replace(variable, origin=Origin.DECLARED))
